package engine

import (
	"context"
	"slices"

	"example.com/riata/internal/coef"
	"example.com/riata/internal/levels"
	"example.com/riata/internal/model"
	"example.com/riata/internal/solve"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/tune"
)

// A Runner can solve a path on the rows outside any fold, and tell each fold's own score. ByRuns makes
// a Backend of it.
type Runner interface {
	Support() spec.Support
	LargestLambdas(ctx context.Context, f *Fitter, taus []float64) ([]float64, error)
	// Pilot solves on all rows, and sums up the residuals.
	Pilot(ctx context.Context, p *Pilot) (*levels.Residuals, error)
	// Solve does every run, in any order or all at once.
	Solve(ctx context.Context, f *Fitter, stage Stage, runs []Run) error
}

// A Stage says what runs are for.
type Stage int

// The stages of a fit, in order.
const (
	// Searching runs serve a choice. Only their overall scores, or their selected terms, are kept.
	Searching Stage = iota
	// Tracing runs are the chosen curve on all rows, and the chosen setting in each fold, scored by group.
	Tracing
	// Concluding runs give the caller's result, by the solver that the caller asked for.
	Concluding
)

// AllRows is the fold of a fit that holds nothing out.
const AllRows = -1

// A Run is a path to solve on the rows outside one fold.
type Run struct {
	Fold    int
	Tau     float64
	Lambdas []float64
	Start   *solve.Solution
	// Slack is that of solve.Settings. A runner may ignore it.
	Slack float64
	// Relaxations, if not nil, starts with 0 and asks for a relaxed fit at each of the others.
	Relaxations []float64
	// Radii, if not nil, selects the constrained form, with a radius for each block.
	Radii []float64
	// Emit receives the solutions, one call at a time. Different runs may call theirs concurrently.
	Emit func(s Solved) error
}

// Solved is one solution of a run, on the standardised scale.
type Solved struct {
	// Index and Relaxation are positions in the run's Lambdas and Relaxations.
	Index, Relaxation int
	Solution          *solve.Solution
	// Score judges the held-out rows of one group, or of design.All, during the call to Emit.
	Score func(g int) tune.Score
	// Problem and Eta, the linear predictor during the call to Emit, are nil where the runner has none.
	Problem *solve.Problem
	Eta     []float64
}

// ErrEnough, from the Emit of a Searching run, ends that run alone. Only Splits is ever sent it.
var ErrEnough = solve.ErrEnough

// ByRuns is a Runner as a Backend.
type ByRuns struct{ Runner }

// local reports whether the solver has the rows at hand, so that a further call costs no pass over a file and no
// round trip.
func (b ByRuns) local() bool {
	_, local := b.Runner.(Splits)
	return local
}

// Fit implements Backend.
//
// By Lagrange duality, a solution of the penalised form solves the constrained form at the radii that it
// attains. So a search over lambda and tau was one over radii, with a radius for each group.
func (b ByRuns) Fit(ctx context.Context, f *Fitter, c Choice) (*Result, error) {
	var traced Result
	run := c.Run(AllRows)
	if c.CV != nil {
		if err := b.trace(ctx, f, c, &traced); err != nil {
			return nil, err
		}
		if b.local() && f.Family.Squared && c.Relaxation == 0 && !f.Options.Constrained && spec.HasDefaultSolver(f.Options) { // there is nothing left to solve
			return &traced, f.Certify(traced.Solution)
		}
		run.Start = traced.Solution
	}
	run.Radii = f.radii
	if f.Options.Constrained && run.Radii == nil {
		penalised, err := b.Last(ctx, f, Searching, run)
		if err != nil {
			return nil, err
		}
		run.Start, run.Radii = penalised.Solution, f.attained(penalised)
	}
	if f.Options.Solver == spec.Dasher {
		run.Start = nil
	}
	result, err := b.Last(ctx, f, Concluding, run)
	if err != nil {
		return nil, err
	}
	result.Path, result.Errors = traced.Path, traced.Errors
	return result, nil
}

// Run returns a run whose last solution is the choice's, on the rows outside a fold.
func (c Choice) Run(fold int) Run {
	return Run{Fold: fold, Tau: c.Tau, Lambdas: []float64{c.Lambda}, Relaxations: slices.Compact([]float64{0, c.Relaxation})}
}

// Last returns a run's last solution, or a ConvergenceError if any of them missed the tolerance.
func (b ByRuns) Last(ctx context.Context, f *Fitter, stage Stage, run Run) (*Result, error) {
	var last *Result
	run.Emit = func(s Solved) error {
		last = &Result{Solution: s.Solution, Problem: s.Problem, Eta: slices.Clone(s.Eta), Radii: run.Radii}
		return f.Certify(s.Solution)
	}
	err := b.Solve(ctx, f, stage, []Run{run})
	return last, err
}

// Path returns the solution at every lambda of one tau.
func (b ByRuns) Path(ctx context.Context, f *Fitter) (*model.Path, error) {
	if err := spec.CheckSparse(f.Options, "a path"); err != nil {
		return nil, err
	}
	tau, err := f.SoleTau()
	if err != nil {
		return nil, err
	}
	lambdas, err := f.lambdas(ctx, b, []float64{tau})
	if err != nil {
		return nil, err
	}
	c := f.givenChoice(tau, 0)
	path := &model.Path{Base: f.Described(), Solutions: make([]coef.Solution, len(lambdas[0]))}
	run := c.Run(AllRows)
	run.Lambdas, run.Radii = lambdas[0], f.radii
	run.Emit = func(s Solved) error {
		if s.Relaxation == len(run.Relaxations)-1 {
			c.Lambda = run.Lambdas[s.Index]
			path.Solutions[s.Index] = f.solution(s.Solution, c)
			f.Meter.Add(1, 0)
		}
		return nil
	}
	f.Meter.Add(0, len(run.Lambdas))
	if err := b.Solve(ctx, f, Concluding, []Run{run}); err != nil {
		return nil, err
	}
	return path, nil
}
