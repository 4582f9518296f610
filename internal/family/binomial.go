package family

import (
	"math"

	"example.com/riata/internal/kernel"
)

type binomial struct {
	rows
	saturated float64
}

// Binomial returns the logistic loss, the weighted sum of log(1 + e^z) - y z with z = offset + eta.
// y is between 0 and 1.
func Binomial(y, offset, weights []float64, starts []int) Dual {
	l := &binomial{rows: newRows(y, offset, weights, starts)}
	// The kernel's stand-in for a probability of 0 leaves a trace, which solvers would take for the loss's scale.
	const trace = 1e-190
	if saturated := l.atOutcome(l); math.Abs(saturated) > trace {
		l.saturated = saturated
	}
	return l
}

func (l *binomial) Traits() Traits { return Traits{Saturated: l.saturated} }

func (l *binomial) Eval(g int, eta, resid []float64) float64 {
	lo, hi := l.starts[g], l.starts[g+1]
	return kernel.Logistic(eta[:hi-lo], l.offset[lo:], l.y[lo:], l.weights[lo:], resid)
}

func (l *binomial) Curvature(g int, eta, w []float64) {
	lo, hi := l.starts[g], l.starts[g+1]
	w, weights := w[:hi-lo], l.weights[lo:hi]
	for i, offset := range l.offset[lo:hi] {
		w[i] = -offset - eta[i]
		if w[i] > -kernel.LeastLogit {
			w[i] = -kernel.LeastLogit
		}
	}
	kernel.Exp(w, w)
	for i, odds := range w {
		p := 1 / (1 + odds)
		w[i] = weights[i] * p * (odds * p)
	}
}

// Dual is the entropy of the probabilities y - scale*resid/weight, less the offset's share.
func (l *binomial) Dual(g int, resid []float64, scale float64) float64 {
	lo, hi := l.starts[g], l.starts[g+1]
	resid = resid[:hi-lo]
	value, least := kernel.Entropy(-scale, resid, l.inverse[lo:], l.y[lo:], l.weights[lo:])
	if least < -rounding {
		return math.Inf(-1)
	}
	return value - scale*kernel.Dot(resid, l.offset[lo:])
}
