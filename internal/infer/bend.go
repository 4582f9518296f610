package infer

import (
	"math"
	"slices"

	"example.com/riata/internal/each"
	"example.com/riata/internal/family"
	"example.com/riata/internal/kernel"
)

// Under a curved link one Newton step falls short of a large effect, and the curvature there is not the lasso's. So each
// end of an interval moves to where the true standardised score has fallen as far as the straight one had. For a single
// unpenalised term that gives Rao's score interval.

// A line is the linear predictors along which one effect changes.
type line struct {
	*target
	// direction is the change in each row's for a unit of the effect, and slope that in the score, without its sign.
	direction, u []float64
	slope        float64
}

// bend returns the change in the effect that a straight one stands for, or NaN if the rows set it no limit.
func (l line) bend(straight float64) float64 {
	const (
		negligible = 0.01 // of the linear predictor, over which no curvature changes by more
		farthest   = 16   // times the straight change
		steps      = 4    // of false position, which take the error far below an interval's own
	)
	if math.Abs(straight)*max(-slices.Min(l.direction), slices.Max(l.direction)) < negligible {
		return straight
	}
	start := kernel.Dot(l.target.u, l.residual)
	// excess rises from -1 at no change, and is 0 at the one sought.
	excess := func(times float64) float64 { return (start-l.score(times*straight))/(l.slope*straight) - 1 }
	lo, below, hi, above := 0.0, -1.0, 1.0, excess(1)
	for ; above < 0; above = excess(hi) {
		if hi == farthest {
			return math.NaN()
		}
		lo, below, hi = hi, above, 2*hi
	}
	if above-above != 0 { // the curvature has vanished or overflowed on the way
		return hi * straight
	}
	for range steps {
		next := lo + (hi-lo)*min(max(below/(below-above), 0.1), 0.9) // an end that stays put would stall it
		if value := excess(next); value < 0 {
			lo, below = next, value
		} else {
			hi, above = next, value
		}
	}
	return (lo + (hi-lo)*below/(below-above)) * straight
}

// score returns the target's after a change in the effect, with each set's constant fitted again, and scaled to the
// information that it had before.
func (l line) score(change float64) float64 {
	resid, curvature := l.moved(change)
	weights, means := make([]float64, len(l.setWeight)), make([]float64, len(l.setWeight))
	for at, k := range l.set {
		weights[k] += curvature[at]
		means[k] += curvature[at] * l.u[at]
	}
	var score, information float64
	for at, k := range l.set {
		u := l.u[at]
		if weights[k] > 0 && !l.Uncentred {
			u -= means[k] / weights[k]
		}
		score, information = score+u*resid[at], information+u*u*curvature[at]
	}
	return score * math.Sqrt(l.count*l.length/information)
}

// moved returns the mean loss's residuals and curvatures in the region's rows, after a change in the effect.
func (l line) moved(change float64) (resid, curvature []float64) {
	eta := each.Pick(l.eta, l.rows)
	kernel.Axpy(change, l.direction, eta)
	if l.Loss.Traits().Joint {
		whole := slices.Clone(l.eta)
		for at, i := range l.rows {
			whole[i] = eta[at]
		}
		resid, curvature = make([]float64, len(whole)), make([]float64, len(whole))
		derivatives(l.Loss, 0, whole, resid, curvature)
		return each.Pick(resid, l.rows), each.Pick(curvature, l.rows)
	}
	resid, curvature = make([]float64, len(eta)), make([]float64, len(eta))
	l.eachCell(func(g, from, to int) { derivatives(l.Loss, g, eta[from:to], resid[from:to], curvature[from:to]) })
	return resid, curvature
}

func derivatives(loss family.Loss, g int, eta, resid, curvature []float64) {
	loss.Eval(g, eta, resid)
	loss.Curvature(g, eta, curvature)
}
