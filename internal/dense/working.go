package dense

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/family"
	"example.com/riata/internal/kernel"
)

const (
	// A quadratic stands for a likelihood only nearby, so no row's predictor moves further in one step.
	longestMove = 2
	// A row's curvature is at least this share of the mean, so that its residual can be divided by it.
	leastCurvature = 1e-6
)

// working is the loss's quadratic approximation at eta, as the squares of z - eta under the weights w.
// Both z and the forms' fits are measured from the constant base.
type working struct {
	*Problem
	// counted is the number of rows that have weight.
	counted, base float64
	eta, w, z     []float64
	// parts bounds the rows that the loss takes at once.
	parts []int
}

// newWorking starts from the best constant.
func newWorking(p *Problem) *working {
	all := newMatrix(3, p.columns()*p.rows())
	a := &working{Problem: p, eta: all[0], w: all[1], z: all[2], parts: family.Parts(p.Loss, p.Starts)}
	if p.Classes > 0 {
		a.parts = []int{0, len(a.eta)}
	}
	for _, weight := range p.Weights {
		if weight > 0 {
			a.counted++
		}
	}
	traits := p.Loss.Traits()
	const steps, near = 400, 0.01 // enough to reach any logarithm; the fit itself does the rest
	for k := 0; k < steps && p.Intercept && !traits.ShiftInvariant && p.Classes == 0; k++ {
		a.setCurvature()
		move := floats.Sum(a.residuals()) / floats.Sum(a.w)
		if !traits.Quadratic {
			move = min(max(move, -longestMove), longestMove)
		}
		a.base += move
		floats.AddConst(move, a.eta)
		if traits.Quadratic || math.Abs(move) < near {
			break
		}
	}
	a.setCurvature()
	a.setResponse()
	return a
}

// setCurvature gives a class its row's weight times its probability, from which the form makes the Hessian.
func (a *working) setCurvature() {
	if a.Classes > 0 {
		family.Probabilities(a.eta, a.Classes, a.w)
		for class := range slices.Chunk(a.w, a.rows()) {
			kernel.Mul(class, a.Weights, class)
		}
	} else {
		for g, hi := range a.parts[1:] {
			a.Loss.Curvature(g, a.eta[a.parts[g]:hi], a.w[a.parts[g]:hi])
		}
	}
	kernel.Scale(a.counted, a.w)
	least := leastCurvature * floats.Sum(a.w)
	for at, w := range a.w {
		a.w[at] = max(w, least*a.Weights[at%a.rows()])
	}
}

// residuals overwrites z with minus the gradient of the summed loss.
func (a *working) residuals() []float64 {
	for g, lo := range a.parts[:len(a.parts)-1] {
		hi := a.parts[g+1]
		a.Loss.Eval(g, a.eta[lo:hi], a.z[lo:hi])
	}
	kernel.Scale(a.counted, a.z)
	return a.z
}

func (a *working) setResponse() {
	for i, residual := range a.residuals() {
		a.z[i] = 0
		if a.w[i] > 0 {
			a.z[i] = a.eta[i] - a.base + residual/a.w[i]
		}
	}
}

// follow moves eta towards a form's fit, and returns the weighted sum of squares of the way there.
func (a *working) follow(f form) float64 {
	fitted := slices.Clone(a.eta)
	f.predict(fitted)
	distance := 0.0
	for i, eta := range fitted {
		move := eta + a.base - a.eta[i]
		distance += a.w[i] * move * move
		a.eta[i] += min(max(move, -longestMove), longestMove)
	}
	return distance
}
