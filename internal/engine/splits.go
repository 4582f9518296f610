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
	companies := get.companies(f, runs)
	return parallel.Share(ctx, f.Options.Threads, len(companies), func(ctx context.Context, k, threads int) error {
		var together []solve.Run
		for _, r := range companies[k] {
			t := f.Task(threads)
			t.Stage, t.Tau, t.Radii, t.Start, t.Slack, t.company = stage, r.Tau, r.Radii, r.Start, r.Slack, &together
			if err := get(r.Fold).solve(ctx, f, r, t); err != nil && !errors.Is(err, ErrEnough) {
				return err
			}
		}
		if err := solve.Paths(ctx, together, threads); !errors.Is(err, ErrEnough) {
			return err
		}
		return nil
	})
}

// mostInCompany is how many paths share their passes on one thread. A third would gain 5% at most, and take
// more memory than the matrix.
const mostInCompany = 2

// companies cuts runs into lists that share their passes over X, as many for each thread as for any other.
func (get Splits) companies(f *Fitter, runs []Run) (companies [][]Run) {
	count, threads := len(runs), parallel.Threads(f.Options.Threads)
	// A search's first fold goes alone, since only it shows how large each tau's models get.
	shares := count > threads && runs[0].Fold != runs[count-1].Fold
	if shares && get(AllRows).X.BoundByMemory() && get(AllRows).X.SharesStore(get(runs[count-1].Fold).X) {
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

func (s *Split) solve(ctx context.Context, f *Fitter, r Run, t Task) error {
	problem := s.Problem(f, r.Tau)
	emit := func(index, relaxation int, solution *solve.Solution, eta []float64) error {
		score := func(g int) tune.Score { return s.Score(g, solution, eta) }
		return r.Emit(Solved{index, relaxation, solution, score, problem, eta})
	}
	if s.Flat != nil {
		for i, lambda := range r.Lambdas {
			for k := range max(1, len(r.Relaxations)) {
				if err := emit(i, k, &solve.Solution{Lambda: lambda, Converged: true}, s.Flat); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return f.SolvePath(ctx, problem, r.Lambdas, t, func(i int, solution *solve.Solution, eta []float64) error {
		if err := emit(i, 0, solution, eta); err != nil || len(r.Relaxations) < 2 {
			return err
		}
		return f.relax(ctx, problem, solution, r.Relaxations[1:], t, func(k int, relaxed *solve.Solution, eta []float64) error {
			return emit(i, k+1, relaxed, eta)
		})
	})
}

// relax solves again for the terms that s selected, at lambda times 1 less each relaxation. This is the
// relaxed lasso of Meinshausen (2007).
func (f *Fitter) relax(ctx context.Context, p *solve.Problem, s *solve.Solution, relaxations []float64, t Task, emit solve.Emit) error {
	within := *p
	within.Within, t.Start, t.company = s, s, nil
	lambdas := make([]float64, len(relaxations))
	for k, relaxation := range relaxations {
		lambdas[k] = s.Lambda * (1 - relaxation)
	}
	return f.SolvePath(ctx, &within, lambdas, t, emit)
}
