package validate

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/outcome"
)

// A Cell sums up the rows that are in the same groups, each by its weight.
type Cell struct {
	// Groups lists those groups. Y sums the outcome, and Exposure the family's mean at the offset alone.
	Groups              []int
	Weight, Y, Exposure float64
}

// NullLevels fits the model that a fit must beat, and returns its intercept and then each group's level. A level has
// the variance rhos[g] over the noise's, and groupings lists the bounds of each grouping's groups.
//
// A cell's rows share one offset, which gives their mean exactly under the identity and log links.
func NullLevels(f *outcome.Family, cells []Cell, rhos []float64, groupings []int) []float64 {
	const mostSweeps, settled = 100, 1e-7
	var all Cell
	for _, c := range cells {
		all = Cell{Weight: all.Weight + c.Weight, Y: all.Y + c.Y, Exposure: all.Exposure + c.Exposure}
	}
	found := make([]float64, 1+len(rhos))
	levels := found[1:]
	found[0] = f.Link(all.Y/all.Weight) - f.Link(all.Exposure/all.Weight)
	if math.IsInf(found[0], 0) { // the rows are all of one kind
		const remote = 12 // a chance of about 1e-5, the least that any score counts
		found[0] = math.Copysign(remote, found[0])
		return found
	}
	slopes, curvatures := make([]float64, len(rhos)), make([]float64, len(rhos))
	for sweep, moved := 0, true; sweep < mostSweeps && moved; sweep++ {
		moved = false
		for k, lo := range groupings[:len(groupings)-1] {
			clear(slopes)
			clear(curvatures)
			for _, c := range cells {
				if c.Weight > 0 {
					slope, curvature := c.derivatives(f, found)
					slopes[c.Groups[k]] += slope
					curvatures[c.Groups[k]] += curvature
				}
			}
			hi := groupings[k+1]
			shift, steps := newtonStep(levels[lo:hi], slopes[lo:hi], curvatures[lo:hi], rhos[lo])
			size := math.Abs(shift) + floats.Norm(steps, math.Inf(1))
			taken := 1.0
			if !f.Squared {
				taken = min(1, 1/size) // a longer step may overshoot
			}
			found[0] += taken * shift
			floats.AddScaled(levels[lo:hi], taken, steps)
			moved = moved || size > settled*floats.Norm(found, math.Inf(1))
		}
	}
	return found
}

// derivatives returns those of the cell's log-likelihood in its linear predictor, the second without its sign.
func (c Cell) derivatives(f *outcome.Family, found []float64) (slope, curvature float64) {
	const h = 1e-4
	eta := found[0] + f.Link(c.Exposure/c.Weight)
	for _, g := range c.Groups {
		eta += found[1+g]
	}
	slope = c.Y - c.Weight*f.Mean(eta)
	if f.Squared {
		return slope, c.Weight
	}
	return slope, c.Weight * (f.Mean(eta+h) - f.Mean(eta-h)) / (2 * h)
}

// newtonStep returns the joint step of the intercept and of one grouping's levels.
func newtonStep(levels, slopes, curvatures []float64, rho float64) (shift float64, steps []float64) {
	var slope, curvature float64
	for g, level := range levels {
		kept := 1 / (1 + rho*curvatures[g])
		slope, curvature = slope+kept*(slopes[g]+curvatures[g]*level), curvature+kept*curvatures[g]
	}
	shift, steps = slope/curvature, make([]float64, len(levels))
	for g, level := range levels {
		steps[g] = (rho*(slopes[g]-curvatures[g]*shift) - level) / (1 + rho*curvatures[g])
	}
	return shift, steps
}
