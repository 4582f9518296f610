package levels

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// This file finds a rho for each of several groupings, which several classes may share. The Residuals' groups are then
// cells: the distinct combinations of the groupings' labels.

// A Grouping divides the cells among its groups.
type Grouping struct {
	// OfCell holds each cell's group, of so many Groups. Nested says that each lies in one group of the grouping before.
	OfCell []int32
	Groups int
	Nested bool
	// Rho is the latest estimate, and stays as it is if Known.
	Rho   float64
	Known bool
}

// A Column is a pilot's residuals in one linear predictor. Its Levels are each cell's sum of those in ByGrouping.
type Column struct {
	Residuals
	// ByGrouping holds, by grouping and then by cell, the level of the cell's group.
	ByGrouping [][]float64
	// Scale is the variance of these levels over that of the model's.
	Scale float64
}

// Contrast turns each class's levels into those of its log odds against the rest, to first order at the classes' overall
// shares. That is what a class's own curvature and slope measure. The classes' likelihoods are then added up, as
// a composite likelihood (Lindsay 1988), which for two classes is the binomial one.
func Contrast(classes []Column, shares []float64) {
	for g, byCell := range classes[0].ByGrouping {
		for cell := range byCell {
			mean := 0.0
			for k, share := range shares {
				mean += share * classes[k].ByGrouping[g][cell]
			}
			for k, share := range shares {
				level := &classes[k].ByGrouping[g][cell]
				*level = (*level - mean) / (1 - share)
			}
		}
	}
	for k, share := range shares {
		classes[k].Scale = 1 + (floats.Dot(shares, shares)-share*share)/((1-share)*(1-share))
		clear(classes[k].Levels)
		for _, byCell := range classes[k].ByGrouping {
			floats.Add(classes[k].Levels, byCell)
		}
	}
}

// mostCrossed bounds the groups that are crossed with the largest grouping in one likelihood, whose work is their cube.
const mostCrossed = 400

// EstimateEach moves the groupings' rhos to the likeliest on the grid or, if exact, between its points too, and returns the noise.
// Where two crossed groupings both have very many groups, each is measured with the other's levels as they were fitted.
func (s Sample) EstimateEach(groupings []Grouping, columns []Column, exact bool) (noise float64) {
	chains := chainsOf(groupings)
	size := func(chain []int) (groups int) {
		for _, g := range chain {
			groups += groupings[g].Groups
		}
		return groups
	}
	slices.SortStableFunc(chains, func(a, b []int) int { return size(b) - size(a) })
	small, total := len(chains), 0
	for ; small > 1 && total+size(chains[small-1]) <= mostCrossed; small-- {
		total += size(chains[small-1])
	}
	crossed := slices.Concat(chains[small:]...)
	for _, chain := range slices.Backward(chains[:small]) {
		var likelihoods []*nestedLikelihood
		for k := range columns {
			likelihoods = append(likelihoods, s.newNestedLikelihood(groupings, chain, crossed, &columns[k]))
		}
		noise = s.climb(groupings, slices.Concat(chain, crossed), likelihoods, exact)
	}
	return noise
}

// chainsOf lists each run of nested groupings, the outermost first.
func chainsOf(groupings []Grouping) (chains [][]int) {
	for g := range groupings {
		if !groupings[g].Nested {
			chains = append(chains, nil)
		}
		chains[len(chains)-1] = append(chains[len(chains)-1], g)
	}
	return chains
}

// climb moves the listed groupings' rhos by a pattern search on the grid, and returns the noise.
func (s Sample) climb(groupings []Grouping, listed []int, likelihoods []*nestedLikelihood, exact bool) (noise float64) {
	const (
		widest = 4 * StepsPerDoubling
		// mostRho keeps half of the digits in sums from which the levels' squares are taken away.
		mostRho = 0x1p26
		// A change in the likelihood below this share of the rows is rounding error, as where two groupings are the same.
		rounding = 1e-14
	)
	listed = slices.DeleteFunc(slices.Clone(listed), func(g int) bool { return groupings[g].Known })
	rhos := make([]float64, len(groupings))
	at := func() (value, noise float64) {
		for _, l := range likelihoods {
			own, ownNoise := l.at(rhos)
			value, noise = value+own, ownNoise
		}
		return value, noise
	}
	last, steps, firsts := s.Step(mostRho*s.FirstRho()), make([]float64, len(groupings)), make([]float64, len(groupings))
	if !s.Family.Squared {
		last = s.Step(widestLink / likelihoods[0].dispersion)
	}
	set := func(g int, step float64) {
		steps[g], rhos[g] = min(max(step, firsts[g]), last), 0
		if steps[g] > firsts[g] {
			rhos[g] = s.Rho(steps[g])
		}
	}
	curvature := 0.0
	for _, l := range likelihoods {
		curvature += floats.Sum(l.curvatures) / float64(len(likelihoods))
	}
	for g := range groupings {
		rhos[g], firsts[g] = groupings[g].Rho, s.FirstStep(curvature/float64(groupings[g].Groups))
	}
	for _, g := range listed {
		set(g, s.Step(rhos[g]*(1-rounding)))
	}
	least, _ := at()
	// try makes a move in one grouping, and its opposite in another, if that is likelier.
	try := func(width float64, up, down int) bool {
		before, beforeRhos := slices.Clone(steps), slices.Clone(rhos)
		set(up, steps[up]+width)
		if down != up {
			set(down, steps[down]-width)
		}
		if value, _ := at(); value < least-rounding*s.Count {
			least = value
			return true
		}
		copy(steps, before)
		copy(rhos, beforeRhos)
		return false
	}
	finest := 1.0
	if exact {
		finest = 0x1p-14 // a smaller move is lost in the likelihood's rounding
	}
	for width := float64(widest); width >= finest; {
		moved := false
		for i, g := range listed {
			for _, other := range listed[max(0, i-1) : i+1] {
				moved = try(width, g, other) || try(-width, g, other) || moved
			}
		}
		if !moved {
			width /= 2
		}
	}
	for _, g := range listed {
		groupings[g].Rho = rhos[g]
	}
	_, noise = at()
	return noise
}

// Errors returns the standard deviation of each group's level, by grouping, given the rows and all other terms but the
// levels of the groups within it. It takes the classes' mean curvature.
func (s Sample) Errors(groupings []Grouping, columns []Column, noise float64) [][]float64 {
	errors := make([][]float64, len(groupings))
	for _, chain := range chainsOf(groupings) {
		passed := make([]float64, len(groupings[0].OfCell)) // by cell: its part of the curvature that reaches the grouping
		for _, c := range columns {
			floats.AddScaled(passed, s.Weight/float64(len(columns)), c.Curvatures)
		}
		for _, g := range slices.Backward(chain) {
			rho, curvatures := groupings[g].Rho, make([]float64, groupings[g].Groups)
			for cell, group := range groupings[g].OfCell {
				curvatures[group] += passed[cell]
			}
			for cell, group := range groupings[g].OfCell {
				passed[cell] /= 1 + rho*curvatures[group]
			}
			for _, curvature := range curvatures {
				errors[g] = append(errors[g], math.Sqrt(rho*noise/(1+rho*curvature)))
			}
		}
	}
	return errors
}
