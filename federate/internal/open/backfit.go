package open

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/each"
	"example.com/riata/internal/engine/memory"
	"example.com/riata/internal/family"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/numeric"
	"example.com/riata/internal/solve"
	"example.com/riata/internal/tune"
)

// A backfit solves one path of a column split by backfitting. A sweep has each site k in turn set
//
//	b_k = argmin loss(X_k b_k + sum of the other sites' X_m b_m) + lambda * penalty(b_k).
//
// This is Dykstra's alternating projection onto the sites' dual sets (Tibshirani 2017). The multiplier of a
// site's projection is its own coefficients, so no product of two sites' columns is ever needed.
//
// A sweep depends only on the linear predictors of the sites after the conductor. The conductor
// extrapolates those, from sweep to sweep and from lambda to lambda, and the sites need not know.
type backfit struct {
	*track
	columns *columns
	fold    *memory.Fold
	loss    family.Dual
	// others is the order in which a sweep visits the other sites.
	others []int

	nullObjective, nullGradient float64
	// last and earlier hold the latest solutions: the others' predictors end to end, in that order.
	last, earlier warmStart
	// mixer weighs the entries of a step by roots, so that held-out rows do not count.
	mixer  numeric.Anderson
	roots  []float64
	latest *sweep
}

// A sweep is the point after every site has solved once, and the sites' summaries on one dual point.
type sweep struct {
	state, eta, intercepts  []float64
	loss, objective, bound  float64
	freeSlope               float64
	lambdaMax, nullGradient float64
}

func (c *columns) begin(t *track) pathSolver {
	b := &backfit{track: t, columns: c, fold: c.fold(int(t.header.Fold))}
	b.loss = b.fold.Loss(make([]float64, c.Layout.Rows)).(family.Dual)
	// Folds start at different sites, so that all the sites compute at once.
	others := len(c.Study.Sites) - 1
	for k := range others {
		b.others = append(b.others, 1+(k+int(t.header.Fold)+1)%others)
	}
	b.last.state = make([]float64, c.length())
	const remembered = 8 // sweeps
	weights := slices.Repeat(b.fold.X.Weights, others)
	b.mixer.Reset(remembered, weights)
	b.roots = each.Map(weights, math.Sqrt)
	return b
}

func (b *backfit) sweep(state []float64, lambda, accuracy float64) (*sweep, error) {
	rows := b.fold.X.Rows
	b.header.Lambda, b.header.Accuracy = lambda, accuracy
	defer func() { b.header.Fresh = false }()
	total := make([]float64, rows)
	for own := range slices.Chunk(state, rows) {
		kernel.Axpy(1, own, total)
	}
	r, dualPoint, err := b.columns.fitOwn(b.ctx, b.subproblem(b.header), b.header, backfitRequest{Offset: total})
	if err != nil {
		return nil, err
	}
	kernel.Axpy(1, r.Linear, total)
	dualEta := slices.Clone(total)
	addIntercepts(1, r.Intercepts, b.fold.X.Starts, dualEta)

	s, all := &sweep{state: make([]float64, 0, len(state))}, r.Summary
	for k, site := range b.others {
		kernel.Axpy(-1, state[k*rows:][:rows], total)
		replies, err := ask[backfitReply](b.track, backfitRequest{total, dualPoint}, site)
		if err != nil {
			return nil, err
		}
		r = replies[0]
		if len(r.Linear) != rows || len(r.Intercepts) != 1+b.fold.X.Groups() {
			return nil, b.Malformed(site)
		}
		kernel.Axpy(1, r.Linear, total)
		s.state = append(s.state, r.Linear...)
		all.add(r.Summary)
	}
	addIntercepts(1, r.Intercepts, b.fold.X.Starts, total)
	s.eta, s.intercepts, s.loss, s.objective = total, r.Intercepts, r.Summary.Loss, r.Summary.Loss+all.Penalty+r.Summary.InterceptPenalty
	s.freeSlope, s.lambdaMax, s.nullGradient = all.FreeSlope, all.LambdaMax, all.NullGradient
	b.latest = s
	s.bound = b.dual(dualPoint, dualEta, 1/all.Ratio) - all.Conjugate - all.Inner/all.Ratio
	return s, nil
}

// dual returns the dual objective of the residual at eta, once scaled.
func (b *backfit) dual(resid, eta []float64, scale float64) (bound float64) {
	for g := range b.fold.X.Groups() {
		lo, hi := b.fold.X.Span(g)
		bound += b.loss.Dual(g, resid[lo:hi], scale)
	}
	if !math.IsInf(bound, -1) {
		return bound
	}
	// Rounding has put a saturated row's residual outside the conjugate's domain. The dual objective is
	// concave in the scale, and its ends are known.
	spare := make([]float64, len(eta))
	bound = 0
	for g := range b.fold.X.Groups() {
		lo, hi := b.fold.X.Span(g)
		bound += b.loss.Eval(g, eta[lo:hi], spare[lo:hi])
	}
	return scale*(bound+kernel.Dot(spare, eta)) + (1-scale)*b.loss.Traits().Saturated
}

// descend sweeps until done says so. An extrapolation is kept only if the objective then falls.
func (b *backfit) descend(state []float64, lambda float64, done func(from []float64, s *sweep) (gap float64, stop bool)) (*sweep, error) {
	b.mixer.Resume()
	var best *sweep
	for gap := 1.0; ; {
		s, err := b.sweep(state, lambda, accuracy(gap))
		if err != nil {
			return nil, err
		}
		latest, stop := done(state, s)
		if stop {
			return s, nil
		}
		gap = latest
		switch {
		case b.plain:
			state = s.state
		case best != nil && s.objective > best.objective+solve.Rounding*math.Abs(best.objective):
			state, best = best.state, nil
			b.mixer.Restart()
		default:
			step := floats.SubTo(make([]float64, len(state)), s.state, state)
			floats.Mul(step, b.roots)
			state, best = slices.Clone(s.state), s
			b.mixer.Step(state, step)
		}
	}
}

func (b *backfit) null() (float64, error) {
	const settled, patience = 1e-11, 1000 // a relative change near rounding error, and sweeps for a fit that has no end
	sweeps := 0
	s, err := b.descend(b.last.state, math.Inf(1), func(from []float64, s *sweep) (float64, bool) {
		sweeps++
		rounding := solve.Rounding * floats.Norm(s.eta, 2) // all that a state holds where only intercepts are fitted
		return 0, floats.Distance(from, s.state, 2) <= settled*floats.Norm(s.state, 2)+rounding || sweeps == patience
	})
	if err != nil {
		return 0, err
	}
	b.mixer.Restart()
	b.nullObjective, b.nullGradient = nullObjective(s.objective, b.loss.Traits().Saturated), s.nullGradient
	b.last = warmStart{s.lambdaMax, s.state}
	return s.lambdaMax, nil
}

func (b *backfit) solve(lambda float64, stop func(gap float64, iterations int) bool) (*solve.Solution, scores, error) {
	solution, bound := &solve.Solution{}, b.loss.Traits().Saturated
	state := b.last.state
	if !b.plain {
		state = extrapolate(b.earlier, b.last, lambda)
	}
	s, err := b.descend(state, lambda, func(_ []float64, s *sweep) (float64, bool) {
		// A bound outlives its sweep, unless it takes unpenalised coefficients as they were then.
		bound = max(bound, s.bound)
		if s.freeSlope > 0 {
			bound = s.bound
		}
		solution.Gap = max(0, (s.objective-bound)/b.nullObjective, s.freeSlope/b.nullGradient)
		solution.Iterations++
		return solution.Gap, stop(solution.Gap, solution.Iterations)
	})
	if err != nil {
		return nil, nil, err
	}
	b.earlier, b.last = b.last, warmStart{min(lambda, b.last.lambda), s.state}
	solution.Loss, solution.Objective = s.loss, s.objective
	solution.Intercept, solution.GroupIntercepts = s.intercepts[0], s.intercepts[1:]
	if b.header.Keep == keepChosen {
		b.columns.chosenEta = s.eta
	}
	return solution, func(g int) tune.Score { return b.fold.Score(g, s.eta) }, nil
}
