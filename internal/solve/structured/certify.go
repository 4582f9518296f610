package structured

import (
	"cmp"
	"math"
	"slices"

	"example.com/riata/internal/each"
	"example.com/riata/internal/family"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/solve"
	"example.com/riata/penalty"
)

// mostProfiled is the most free columns in one block that are worth profiling out of a residual.
const mostProfiled = 128

// huge is beyond any honest value, and its square is still finite.
const huge = 1e100

// A certificate is a point's objective, and its gap as a Solution reports it.
type certificate struct{ objective, gap float64 }

// A checker certifies points. It gives the duality gap over the null objective wherever the loss and the
// structures have conjugates, and otherwise the norm of the optimality conditions' violation over that
// of the null gradient.
type checker struct {
	*engine
	scale, nullGradient float64
	leastScale          float64 // the objective of a fit that is as good as exact

	hasGap   bool
	dual     family.Dual     // nil if the loss has no conjugate
	profiler *solve.Profiler // nil if nothing is free
	own      pending
}

// newChecker takes its scales from the engine, which is at the null fit.
func newChecker(e *engine) *checker {
	saturated := e.problem.Loss.Traits().Saturated
	c := &checker{engine: e, hasGap: true, scale: e.loss - saturated}
	for _, p := range e.parts {
		if p.fixed > 0 {
			c.scale += p.fixed * p.f.Value(p.coef)
			continue // the term balances this gradient
		}
		c.nullGradient = math.Hypot(c.nullGradient, p.norm(p.gradient))
	}
	// Where the null fit is exact, what is left of its objective is rounding error, and no scale.
	const etaRounding, gradientRounding = 1e-20, 1e-8 // the first is of a square
	// A log-likelihood only approaches an exact fit. It is of size 1, unless its counts are tiny.
	const nearlyExact = 1e-9
	c.leastScale = solve.Rounding * math.Abs(saturated)
	for i, eta := range e.eta {
		c.leastScale += etaRounding * e.x.Weights[i] * eta * eta
	}
	if !e.problem.Loss.Traits().Quadratic {
		c.leastScale = max(c.leastScale, nearlyExact*min(1, cmp.Or(math.Abs(saturated), 1)))
	}
	c.scale = max(c.scale, c.leastScale, solve.Tiny)
	c.nullGradient = max(c.nullGradient, gradientRounding*math.Sqrt(c.scale))

	c.dual, _ = e.problem.Loss.(family.Dual)
	free := make([][]int, e.blocks())
	for _, id := range e.parts[0].ids {
		s := e.locate(id)
		free[s] = append(free[s], e.column(s, id))
		c.hasGap = c.hasGap && c.dual != nil && len(free[s]) <= mostProfiled
	}
	if len(e.parts[0].ids) > 0 {
		c.profiler = solve.NewProfiler(e.x, free[0], free[1:], e.problem.LevelRidge)
	}
	for _, p := range e.parts[1:] {
		c.hasGap = c.hasGap && p.hasDual() && (c.dual != nil || p.constrained())
	}
	return c
}

// norm returns the length of a gradient in the coefficients' own terms, without their factors.
func (p *part) norm(gradient []float64) float64 {
	squares := 0.0
	for k, g := range gradient {
		g /= p.gains[k]
		squares += g * g
	}
	return math.Sqrt(squares)
}

// hasDual reports whether the part's term has a finite conjugate at a gradient, or at a multiple of it.
func (p *part) hasDual() bool {
	finite := func(of func([]float64) float64) bool {
		probe := slices.Repeat([]float64{huge}, len(p.ids))
		up := of(probe)
		kernel.Axpy(-2, probe, probe)
		return !math.IsInf(up+of(probe), 1)
	}
	switch f := p.f.(type) {
	case penalty.Norm:
		return finite(f.DualNorm)
	case penalty.Conjugator:
		return p.constrained() || p.fixed > 0 || p.weight > 0 && finite(f.Conjugate)
	}
	return false
}

// values returns each part's f.
func (e *engine) values() []float64 {
	values := make([]float64, len(e.parts))
	e.eachPart(func(i int, p *part) { values[i] = p.f.Value(p.coef) })
	return values
}

func (e *engine) objective(values []float64) float64 {
	objective := e.loss
	for i, p := range e.parts {
		if values[i] > 0 && (p.weight > 0 || p.fixed > 0) {
			objective += p.price(e.lambda) * values[i]
		}
	}
	return objective
}

// A pending certificate is as much of one as can be had without a pass over the design.
type pending struct {
	objective float64
	hasGap    bool
	dualPoint []float64 // the residual, with the free columns profiled out if there is to be a gap
}

// prepare takes the residual to make a dual point of. Any will do, and one near the optimum's does best.
func (c *checker) prepare(h *pending, resid []float64) {
	const binding = 0.01 // share of a radius
	values := c.values()
	h.objective, h.hasGap = c.objective(values), c.hasGap
	for i, p := range c.parts[1:] {
		// A radius far from binding would multiply the gradient's rounding error.
		h.hasGap = h.hasGap && (p.constrained() && values[i+1] >= binding*p.radius || !p.constrained() && (c.lambda > 0 || p.fixed > 0))
	}
	if !h.hasGap {
		resid = c.resid
	}
	h.dualPoint = append(h.dualPoint[:0], resid...)
	if h.hasGap && c.profiler != nil {
		if c.work.meanCurvature[0] == 0 || c.settings.Dasher {
			c.work.takeCurvature()
		}
		c.profiler.Project(c.work.curvature, h.dualPoint, c.centredLevels())
	}
}

// certify makes a pass for the current point.
func (c *checker) certify(resid []float64) certificate {
	c.prepare(&c.own, resid)
	c.multiplyT([][]float64{c.own.dualPoint}, [][]float64{c.gradient}, nil)
	return c.complete(&c.own, c.gradient)
}

// complete finishes the current point's certificate, given the gradient of its dual point, which the parts keep.
func (c *checker) complete(h *pending, gradient []float64) certificate {
	c.distribute(gradient)
	c.measured = !h.hasGap || c.profiler == nil
	if h.hasGap {
		if bound := c.lowerBound(h.dualPoint); bound > math.Inf(-1) {
			return certificate{h.objective, max(0, h.objective-max(bound, c.problem.Loss.Traits().Saturated)) / c.scale}
		}
	}
	if h.hasGap {
		c.measure(c.resid)
		c.measured = true
	}
	return certificate{h.objective, c.violation() / c.nullGradient}
}

// violation returns the norm of the optimality conditions' violation, by the parts' gradients.
func (e *engine) violation() float64 {
	squares := make([]float64, len(e.parts))
	e.eachPart(func(i int, p *part) { squares[i] = math.Pow(p.norm(p.violations(p.gradient, e.lambda)), 2) })
	return math.Sqrt(sum(squares))
}

// lowerBound returns the Fenchel dual objective at the residual r, shrunk by s as far as the penalised norms need:
//
//	min over eta of (loss(eta) + s r'eta) - sum over the parts of their terms' conjugates at s X'r.
func (c *checker) lowerBound(resid []float64) float64 {
	parts := c.parts[1:]
	duals := make([]float64, len(parts))
	c.spread(len(parts), c.size(), func(_, i int) {
		if norm, ok := parts[i].f.(penalty.Norm); ok {
			duals[i] = norm.DualNorm(parts[i].gradient)
		}
	})
	shrink := 1.0
	for i, p := range parts {
		if !p.constrained() && duals[i] > 0 {
			shrink = min(shrink, c.lambda*p.weight/duals[i])
		}
	}
	c.spread(len(parts), c.size(), func(_, i int) { duals[i] = parts[i].conjugate(duals[i], shrink, c.lambda) })
	if c.dual == nil {
		return c.loss + kernel.Dot(resid, c.eta) - sum(duals) // by convexity, as nothing was shrunk or profiled
	}
	bounds := make([]float64, c.x.Groups())
	c.eachGroup(func(g int) { bounds[g] = c.dual.Dual(g, c.rows(resid, g), shrink) })
	return sum(bounds) - sum(duals)
}

// conjugate returns that of the part's term, at shrink times its gradient.
func (p *part) conjugate(dualNorm, shrink, lambda float64) float64 {
	if _, ok := p.f.(penalty.Norm); ok {
		if p.constrained() {
			return p.radius * shrink * dualNorm
		}
		return 0
	}
	weighted := func(weight float64) float64 {
		p.moves = each.Resize(p.moves, len(p.ids))
		clear(p.moves)
		kernel.Axpy(shrink/weight, p.gradient, p.moves)
		return weight * p.f.(penalty.Conjugator).Conjugate(p.moves)
	}
	if !p.constrained() {
		return weighted(p.price(lambda))
	}
	size := penalty.LInf{}.Value(p.gradient)
	if size == 0 {
		return 0
	}
	// Any Lagrange multiplier gives a bound, and the bound is convex in it.
	const widest = 30 // a ratio of e^30 to the gradient is near the limit of float64
	return minimum(-widest, widest, func(exponent float64) float64 {
		multiplier := size * math.Exp(exponent)
		return multiplier*p.radius + weighted(multiplier)
	})
}

// minimum returns the least value of a function that falls and then rises, by golden section.
func minimum(lo, hi float64, f func(float64) float64) float64 {
	inner := func(from, to float64) float64 { return from + (to-from)/math.Phi }
	a, b := inner(hi, lo), inner(lo, hi)
	fa, fb := f(a), f(b)
	const width = 1e-12 // near the rounding error of the ends
	for hi-lo > width {
		if fa < fb {
			hi, b, fb = b, a, fa
			a = inner(hi, lo)
			fa = f(a)
		} else {
			lo, a, fa = a, b, fb
			b = inner(lo, hi)
			fb = f(b)
		}
	}
	return min(fa, fb)
}
