package spec

import (
	"cmp"
	"math"
	"slices"

	"example.com/riata/internal/tune"
)

// These rules are functions, since methods of Options would be public.

// CrossValidates reports whether Fit has a choice to make.
func CrossValidates(o Options) bool {
	several := len(o.Taus) > 1
	for _, own := range o.TausBy {
		several = several || len(own) > 1
	}
	return o.Blend || o.Radii == nil && (len(o.Lambdas) != 1 || several)
}

// ExtendsPath reports whether the path's end is the default, and so may move.
func ExtendsPath(o Options) bool { return len(o.Lambdas) == 0 && o.MinRatio == 0 }

// Path returns the given lambdas in descending order, or else the default path down from largest.
func Path(o Options, largest float64) []float64 {
	if len(o.Lambdas) == 0 {
		return tune.Lambdas(largest, cmp.Or(o.PathLength, tune.PathLength), cmp.Or(o.MinRatio, tune.MinRatio))
	}
	return slices.SortedFunc(slices.Values(o.Lambdas), func(a, b float64) int { return cmp.Compare(b, a) })
}

// GroupWeight returns s_g for a group with the given share of the rows' weight.
func GroupWeight(o Options, label string, share float64) float64 {
	switch {
	case share == 0:
		return 1 // any positive weight holds an empty group's terms at 0
	case len(o.GroupWeights) > 0:
		return o.GroupWeights[label]
	}
	return math.Sqrt(share)
}

// OfVersion1 returns the options of a stored model, plan or study with the treatment of the groups' intercepts
// written out. Only version 1 of those formats left it out, and it had other defaults.
func OfVersion1(o Options) Options {
	treatment := Shrunk
	if o.constrained() || o.Estimator == Independent {
		treatment = Free
	}
	o.GroupIntercepts = cmp.Or(o.GroupIntercepts, treatment)
	return o
}
