// Package family holds the losses: squared, binomial, Poisson, Cox and conditional logistic.
package family

// Loss is a mean loss of the linear predictor, as a sum over groups of rows.
//
// A Loss is built from the outcome, offsets and weights of rows ordered by group. The weights sum
// to 1, and a row of weight 0 takes no part. Each method sees only group g's rows, and eta
// excludes the offset. Any calls may run concurrently.
type Loss interface {
	// Eval returns the group's part of the loss, and sets resid to minus its gradient in eta.
	Eval(g int, eta, resid []float64) float64

	// Curvature sets w to the diagonal of the Hessian in eta, or to a close bound on it.
	Curvature(g int, eta, w []float64)

	// Traits reports what a solver may assume.
	Traits() Traits
}

// Dual is a Loss with a convex conjugate in closed form, so that its fits have a duality gap.
type Dual interface {
	Loss

	// Dual returns the group's part of min over eta of loss(eta) + scale*resid'eta, or minus
	// infinity where that is unbounded.
	Dual(g int, resid []float64, scale float64) float64
}

// Coupled is a Loss whose Hessian in eta is not diagonal.
type Coupled interface {
	Loss

	// Hessian returns a function, for one goroutine at a time, that multiplies a vector in place by the
	// group's Hessian at eta, plus extra times the row weights on its diagonal.
	Hessian(g int, eta []float64, extra float64) func(v []float64)
}

// JointHessian is a Loss that is Joint, with its Hessian over all rows. See Coupled.
type JointHessian interface {
	Loss
	JointHessian(eta []float64, extra float64) func(v []float64)
}

// Parts returns the bounds of the rows that a loss's methods take, given those of the groups.
func Parts(l Loss, starts []int) []int {
	if l.Traits().Joint {
		return []int{0, starts[len(starts)-1]}
	}
	return starts
}

// Hazard is a Loss of survival times, which can estimate the baseline that it leaves out.
type Hazard interface {
	// Baseline returns the group's event times, and its cumulative hazard at each where eta is 0.
	Baseline(g int, eta []float64) (times, hazard []float64)
}

// Traits are the properties of a Loss that change how it is best solved.
type Traits struct {
	// Quadratic means that the curvature is exact and the same at every eta.
	Quadratic bool
	// ShiftInvariant means that adding a constant to a group's eta changes nothing.
	ShiftInvariant bool
	// Joint means that the loss is no sum over groups, because its strata cross them. Its methods take one
	// group, 0, of all rows. Adding a constant to all of eta changes nothing.
	Joint bool
	// Saturated is the least value that the loss can take. Objectives less this value are half
	// deviances, which are never negative and so can scale a tolerance.
	Saturated float64
}
