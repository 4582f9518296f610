// Package infer draws conclusions from a lasso's solution that its selection does not spoil: intervals for the
// selected effects, and a test of whether the groups differ. It needs only the residuals and curvatures of the
// solution's rows, and so serves every family. docs/evidence.md has the measurements.
package infer

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/design"
	"example.com/riata/internal/family"
	"example.com/riata/internal/kernel"
)

// Rows describes the rows of a fit, in the design's order. The design's groups are called cells here.
// A row is one observation whatever its weight, since whole numbers are as often a survey's weights as counts.
type Rows struct {
	X    *design.Design
	Loss family.Loss
	// Clusters and Strata number each row's, and may be nil.
	Clusters, Strata []int32
	// GroupOf holds each cell's group, in each of one or more groupings.
	GroupOf [][]int32
	// Events says that each row is an event or not, so that the loss's Hessian is the variance of its score.
	Events bool
	// Uncentred says that the model has no intercept, and nothing in its place.
	Uncentred bool
	// Features lists those that the model could use.
	Features []int
	Threads  int
}

// A Fit is a linear predictor of some Rows.
type Fit struct {
	Rows
	eta []float64
	// score and curvature are minus the gradient of the summed loss in eta, and its Hessian's diagonal.
	score, curvature []float64
	// count is the rows that take part, and dispersion the scores' variance over the curvature.
	count, dispersion float64
	// leastDispersion is what events must have. Their residuals show less where the fit nearly separates them, and in
	// small strata, where they cancel each other.
	leastDispersion float64
}

// NewFit takes the linear predictor without the offset.
func NewFit(r Rows, eta []float64) *Fit {
	f := &Fit{Rows: r, eta: eta, score: make([]float64, len(eta)), curvature: make([]float64, len(eta))}
	f.count = countRows(r.X.Weights)
	parts := family.Parts(r.Loss, r.X.Starts)
	for g, lo := range parts[:len(parts)-1] {
		hi := parts[g+1]
		derivatives(r.Loss, g, eta[lo:hi], f.score[lo:hi], f.curvature[lo:hi])
	}
	kernel.Scale(f.count, f.score)
	kernel.Scale(f.count, f.curvature)
	f.dispersion = kernel.Dot(f.score, f.score) / floats.Sum(f.curvature)
	if r.Events {
		f.leastDispersion = f.count * kernel.Dot(r.X.Weights, f.curvature) / floats.Sum(f.curvature)
	}
	return f
}

func countRows(weights []float64) float64 {
	return float64(floats.Count(func(w float64) bool { return w > 0 }, weights))
}

// everyCell lists the cells that have rows.
func (f *Fit) everyCell() (cells []int) {
	for g, share := range f.X.Shares {
		if share > 0 {
			cells = append(cells, g)
		}
	}
	return cells
}

// coupling returns u'Hu over u'Wu, where W is the diagonal that stands in for the Hessian H. u covers the cells' rows.
func (f *Fit) coupling(cells []int, u []float64) float64 {
	var whole []float64
	joint, isJoint := f.Loss.(family.JointHessian)
	coupled, isCoupled := f.Loss.(family.Coupled)
	if isJoint {
		whole = make([]float64, len(f.eta))
	} else if !isCoupled {
		return 1
	}
	form := func(multiply func([]float64), v []float64) float64 {
		product := slices.Clone(v)
		multiply(product)
		return kernel.Dot(v, product) * f.count
	}
	var exact, diagonal float64
	for _, g := range cells {
		lo, hi := f.X.Span(g)
		for at, v := range u[:hi-lo] {
			diagonal += f.curvature[lo+at] * v * v
		}
		if isJoint {
			copy(whole[lo:hi], u)
		} else {
			exact += form(coupled.Hessian(g, f.eta[lo:hi], 0), u[:hi-lo])
		}
		u = u[hi-lo:]
	}
	if isJoint {
		exact = form(joint.JointHessian(f.eta, 0), whole)
	}
	return exact / diagonal
}
