package solve

import (
	"context"
	"math"
	"slices"

	"example.com/riata/internal/design"
	"example.com/riata/internal/family"
)

// A Resolver solves one Problem over and over as its offset changes, as one site of a
// study must. It keeps its working set and its factors between calls, and uses one thread.
type Resolver struct {
	s     *solver
	found [][]variable
}

// An Answer is a Resolver's solution, with its part of the larger problem's certificate.
type Answer struct {
	// Solution has no Gap, since the larger problem has its own.
	Solution *Solution
	// Eta is the linear predictor, and Resid the dual point that was judged. Both are valid until the next call.
	Eta, Resid []float64
	// Ratio is the largest gradient over its bound, or at least 1. Resid over Ratio is feasible for this Problem.
	Ratio float64
	// Conjugate is what the ridge terms take from the dual objective, and LevelConjugate what random levels do.
	Conjugate, LevelConjugate float64
	// FreeSlope is the largest gradient of an unpenalised feature, and FreeInner the sum of those gradients
	// times their coefficients.
	FreeSlope, FreeInner float64
	// LambdaMax and NullGradient are those of the last solution at an infinite lambda.
	LambdaMax, NullGradient float64
}

// NewResolver prepares the problem.
func NewResolver(ctx context.Context, problem *Problem) (*Resolver, error) {
	r := &Resolver{s: newSolver(problem, Settings{}, nil)}
	return r, r.fitNull(ctx)
}

func (r *Resolver) fitNull(ctx context.Context) error {
	if err := r.s.fitNull(ctx); err != nil {
		return err
	}
	r.s.proposeNull()
	design.Screen(nil, &r.s.checker.query)
	r.s.acceptNull()
	r.s.start()
	return nil
}

// Resolve solves at a positive lambda, under a loss that differs from the Problem's only in its offset,
// until no violation exceeds accuracy times its bound. It judges probe as a dual point or, if that is nil,
// the solution's own residual. An infinite lambda fits the unpenalised terms, and may only come first.
func (r *Resolver) Resolve(ctx context.Context, loss family.Loss, lambda, accuracy float64, probe []float64) (*Answer, error) {
	s := r.s
	s.loss = loss
	s.dual, _ = loss.(family.Dual)
	if math.IsInf(lambda, 1) {
		if err := r.fitNull(ctx); err != nil {
			return nil, err
		}
		if probe == nil {
			probe = s.nullResid
		}
		return r.answer(s.null, certificate{loss: s.nullCertificate.loss, objective: s.nullCertificate.objective}, Answer{Resid: probe, Ratio: 1}), nil
	}
	p := s.last
	if lambda != p.lambda && r.found != nil {
		s.rebuild(r.found, false, p)
	}
	const rough = 1e-2 // the accuracy of a solution that is only a start for the next
	for s.tooWide(p.lambda, lambda) {
		if _, err := r.solve(ctx, p.lambda*widestStep, rough, nil); err != nil {
			return nil, err
		}
		s.rebuild(r.found, false, p)
	}
	return r.solve(ctx, lambda, accuracy, probe)
}

// solve solves on the working set, and widens it until nothing outside is in violation.
func (r *Resolver) solve(ctx context.Context, lambda, accuracy float64, probe []float64) (*Answer, error) {
	const patience = 20 // less than a path has, since the larger problem will ask again
	s, c, p := r.s, r.s.checker, r.s.last
	p.lambda, p.iterations = lambda, 0
	for {
		target := goal{floor: accuracy * lambda, iterations: DefaultMaxIterations, patience: patience}
		if err := s.newton.solve(ctx, s.set, p, target); err != nil {
			return nil, err
		}
		loss, resid := c.dualPoint(0, s.set, p)
		scales, judged := []float64{1 / lambda}, 0
		if probe != nil {
			c.resid[1], scales, judged = probe, append(scales, 1/lambda), 1
			resid = probe
		}
		if violated := r.screen(scales, accuracy); violated {
			s.rebuild(r.found, true, p)
			continue
		}
		a := Answer{Resid: resid, Ratio: 1}
		for t := range c.findings {
			a.Ratio = max(a.Ratio, c.findings[t].ratio[judged])
			a.Conjugate += lambda * c.findings[t].conjugate[judged]
		}
		return r.answer(p, certificate{loss: loss, objective: loss + lambda*s.set.penalty(p.coef) + s.set.levelTerm(p.coef)}, a), nil
	}
}

// screen makes a pass for the residuals, and reports whether the first has a violation outside the working set.
func (r *Resolver) screen(scales []float64, accuracy float64) (violated bool) {
	c := r.s.checker
	c.propose(r.s.set, scales, nil)
	c.query.Visit = func(task, g, j int, gradient *[lanes]float64) float64 {
		before := len(c.findings[task].variables)
		c.record(task, g, j, gradient)
		if l1, _ := c.penalty(g+1, j); !violated && len(c.findings[task].variables) > before && math.Abs(gradient[0]) > l1*(1+accuracy) {
			violated = c.set.find(g+1, j) < 0
		}
		return 1
	}
	design.Screen(nil, &c.query)
	r.found = c.found()
	return violated
}

// answer adds the solution and the unpenalised features' gradients to a.
func (r *Resolver) answer(p *point, c certificate, a Answer) *Answer {
	s := r.s
	a.LambdaMax, a.NullGradient = s.lambdaMax, s.checker.nullGradient
	a.LevelConjugate = s.levelConjugate(a.Resid)
	if slices.Contains(s.common, 0) {
		for _, v := range s.set.variables(func(k int) bool { return s.set.free(k) && s.set.cols[k] != s.ones }) {
			block, j, slope := int(v.block), int(v.col), make([]float64, 1)
			lo, hi := s.x.Span(groupOf(block))
			s.x.MulT(groupOf(block), []int{j}, a.Resid[lo:hi], slope)
			a.FreeSlope, a.FreeInner = max(a.FreeSlope, math.Abs(slope[0])), a.FreeInner+slope[0]*p.coef[s.set.find(block, j)]
		}
	}
	a.Solution, a.Eta = s.solution(p, c)
	return &a
}
