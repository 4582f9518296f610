package infer

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A gapped is an observation of a normal variable that could not have been seen within a gap below it. All is in
// standard deviations, and measured from the observation: the gap runs from -far to -near.
type gapped struct{ near, far float64 }

// below returns the chance of a smaller observation, where the variable has the given mean.
func (g gapped) below(mean float64) float64 {
	under, over, above := logTail(g.far+mean), logTail(-g.near-mean), logTail(-mean)
	return 1 - math.Exp(above-floats.LogSumExp([]float64{under, over}))
}

// mean returns the one at which a smaller observation has the given chance, which falls as the mean rises.
func (g gapped) mean(chance float64) float64 {
	const margin, steps = 40, 60 // no normal tail reaches so far, and the steps exhaust a float64
	lo, hi := -g.far-margin, float64(margin)
	for range steps {
		if middle := (lo + hi) / 2; g.below(middle) > chance {
			lo = middle
		} else {
			hi = middle
		}
	}
	return (lo + hi) / 2
}

// logTail is the logarithm of the chance that a standard normal variable exceeds x.
func logTail(x float64) float64 {
	const far = 30 // erfc underflows soon after
	if x < far {
		return math.Log(math.Erfc(x/math.Sqrt2) / 2)
	}
	return -x*x/2 - math.Log(x*math.Sqrt(2*math.Pi)) + math.Log1p(-1/(x*x))
}
