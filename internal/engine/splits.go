package engine

import (
	"context"
	"errors"
	"slices"

	"example.com/riata/internal/design"
	"example.com/riata/internal/family"
	"example.com/riata/internal/parallel"
	"example.com/riata/internal/solve"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/tune"
)

// A Split is the rows outside one fold, ready for the solver.
type Split struct {
	X    *design.Design
	Loss family.Loss
	// Score judges the fold's rows of group g, or of design.All. It is nil for AllRows.
	Score func(g int, s *solve.Solution, eta []float64) tune.Score
	// Flat, if not nil, is the linear predictor to score in place of a fit, because the training
	// outcome is all of one kind and so no fit is finite.
	Flat []float64
}

// Splits is a Runner that can give the solver any fold's split. Calls may run concurrently.
type Splits func(fold int) *Split

// Support implements Runner.
func (Splits) Support() spec.Support { return spec.Everything }

// LargestLambdas implements Runner.
func (get Splits) LargestLambdas(ctx context.Context, f *Fitter, taus []float64) ([]float64, error) {
	largest, whole := make([]float64, len(taus)), get(AllRows)
	return largest, parallel.Share(ctx, f.Options.Threads, len(taus), func(ctx context.Context, k, threads int) (err error) {
		t := f.Task(threads)
		t.Tau = taus[k]
		largest[k], err = f.LargestLambda(ctx, whole.Problem(f, t.Tau), t)
		return err
	})
}

// Solve implements Runner.
func (get Splits) Solve(ctx context.Context, f *Fitter, stage Stage, runs []Run) error {
	// Fold by fold, so that only a few splits are alive at a time.
	runs = slices.SortedStableFunc(slices.Values(runs), func(a, b Run) int { return a.Fold - b.Fold })
	companies := get.companies(f, stage, runs)
	return parallel.Share(ctx, f.Options.Threads, len(companies), func(ctx context.Context, k, threads int) error {
		var together []solve.Run
		for _, r := range companies[k] {
			s, t := get(r.Fold), f.Task(threads)
			t.Stage, t.Tau, t.Radii, t.Start, t.Slack = stage, r.Tau, r.Radii, r.Start, r.Slack
			problem := s.Problem(f, r.Tau)
			emit := s.emitter(ctx, f, problem, r, t)
			var err error
			switch {
			case s.Flat != nil:
				err = s.emitFlat(problem, r)
			case len(companies[k]) == 1:
				err = f.SolvePath(ctx, problem, r.Lambdas, t, emit)
			default:
				together = append(together, solve.Run{Problem: problem, Lambdas: r.Lambdas, Settings: t.Settings, Emit: emit})
			}
			if err != nil && !errors.Is(err, ErrEnough) {
				return err
			}
		}
		if err := solve.Paths(ctx, together, threads); !errors.Is(err, ErrEnough) {
			return err
		}
		return nil
	})
}

// mostInCompany is how many paths share their passes on one thread. The pass is by then bound by arithmetic, and more
// would only take memory.
const mostInCompany = 3

// companies cuts runs into lists that share their passes over X, as many for each thread as for any other.
func (get Splits) companies(f *Fitter, stage Stage, runs []Run) (companies [][]Run) {
	count := len(runs)
	if threads := parallel.Threads(f.Options.Threads); count > threads && f.IsArrow() && f.l1Solver(Task{Stage: stage, Tau: runs[0].Tau, Radii: runs[0].Radii}) &&
		get(AllRows).X.BoundByMemory() && get(AllRows).X.SharesStore(get(runs[0].Fold).X) {
		count = min(count, threads*((count-1)/(threads*mostInCompany)+1))
	}
	for k := range count {
		companies = append(companies, runs[k*len(runs)/count:(k+1)*len(runs)/count])
	}
	return companies
}

// Problem returns the objective at one tau, on the split's rows.
func (s *Split) Problem(f *Fitter, tau float64) *solve.Problem {
	return f.Problem(s.X, s.Loss, s.X.Shares, tau)
}

func (s *Split) solved(problem *solve.Problem, index, relaxation int, solution *solve.Solution, eta []float64) Solved {
	return Solved{index, relaxation, solution, func(g int) tune.Score { return s.Score(g, solution, eta) }, problem, eta}
}

func (s *Split) emitFlat(problem *solve.Problem, r Run) error {
	for i, lambda := range r.Lambdas {
		for k := range max(1, len(r.Relaxations)) {
			if err := r.Emit(s.solved(problem, i, k, &solve.Solution{Lambda: lambda, Converged: true}, s.Flat)); err != nil {
				return err
			}
		}
	}
	return nil
}

// emitter passes a path's solutions to a run, each followed by its relaxed fits.
func (s *Split) emitter(ctx context.Context, f *Fitter, problem *solve.Problem, r Run, t Task) solve.Emit {
	return func(i int, solution *solve.Solution, eta []float64) error {
		if err := r.Emit(s.solved(problem, i, 0, solution, eta)); err != nil || len(r.Relaxations) < 2 {
			return err
		}
		return f.relax(ctx, problem, solution, r.Relaxations[1:], t, func(k int, relaxed *solve.Solution, eta []float64) error {
			return r.Emit(s.solved(problem, i, k+1, relaxed, eta))
		})
	}
}

// relax solves again for the terms that s selected, at lambda times 1 less each relaxation. This is the
// relaxed lasso of Meinshausen (2007).
func (f *Fitter) relax(ctx context.Context, p *solve.Problem, s *solve.Solution, relaxations []float64, t Task, emit solve.Emit) error {
	within := *p
	within.Within, t.Start = s, s
	lambdas := make([]float64, len(relaxations))
	for k, relaxation := range relaxations {
		lambdas[k] = s.Lambda * (1 - relaxation)
	}
	return f.SolvePath(ctx, &within, lambdas, t, emit)
}
