package engine

import (
	"context"
	"math"
	"slices"

	"example.com/riata/internal/design"
	"example.com/riata/internal/model"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/solve"
	"example.com/riata/internal/tune"
)

// mostGroupsKept bounds the groups whose scores are kept at every setting of a search, which takes about 12 KB for
// each. With more, the chosen setting is solved again in each fold.
const mostGroupsKept = 4096

// A foldScorer solves a search's tasks by runs.
type foldScorer struct {
	tune.Table
	runner ByRuns
	fitter *Fitter
	// byGroup says that each group's score is kept.
	byGroup bool
	starts  []warmStarts // by tau and fold
}

// warmStarts holds a fold's last solution, and its best so far.
type warmStarts struct {
	last, best *solve.Solution
	loss       float64
}

// nearest returns the one to start from for a lambda.
func (w *warmStarts) nearest(lambda float64) *solve.Solution {
	if w.last != nil && math.Abs(math.Log(w.best.Lambda/lambda)) < math.Abs(math.Log(w.last.Lambda/lambda)) {
		return w.best
	}
	return w.last
}

// Scorer implements Backend.
func (b ByRuns) Scorer(f *Fitter, grid tune.Grid) tune.Scorer {
	s := &foldScorer{runner: b, fitter: f, starts: make([]warmStarts, len(grid.Taus)*f.Folds)}
	s.Table = tune.Table{Grid: grid, Folds: f.Folds, Rows: f.Base.Rows, Solve: s.solve, Eager: !b.local()}
	// The pairs of an AUC span groups, so its whole is not the sum of theirs.
	s.byGroup = b.local() && len(f.Present) > 1 && len(f.Present) <= mostGroupsKept && f.Options.Score != outcome.AUC && grid.Taus[0] != Baseline
	if s.byGroup {
		f.searched = &s.Table
	}
	return s.Score
}

func (s *foldScorer) solve(ctx context.Context, tasks []tune.Task) error {
	runs := make([]Run, len(tasks))
	for k, task := range tasks {
		starts := &s.starts[task.Tau*s.Folds+task.Fold]
		runs[k] = Run{Fold: task.Fold, Tau: s.Taus[task.Tau], Lambdas: task.Lambdas, Start: starts.nearest(task.Lambdas[0]), Relaxations: s.Relaxations}
		runs[k].Emit = func(next Solved) error { return s.record(task, starts, next) }
		s.fitter.Meter.Add(0, len(task.Lambdas))
	}
	return s.runner.Solve(ctx, s.fitter, Searching, runs)
}

func (s *foldScorer) record(task tune.Task, starts *warmStarts, next Solved) error {
	lambda := task.Lambdas[next.Index]
	if next.Relaxation == 0 {
		task.Column[lambda] = &tune.Cell{}
	}
	cell := task.Column[lambda]
	var all tune.Score
	if s.byGroup {
		groups := make([]tune.Score, len(s.fitter.Present))
		for k, g := range s.fitter.Present {
			groups[k] = next.Score(g)
			all.Add(groups[k])
		}
		cell.Groups = append(cell.Groups, groups)
	} else {
		all = next.Score(design.All)
	}
	cell.Scores, cell.Missed = append(cell.Scores, all), cell.Missed || !next.Solution.Converged
	if next.Relaxation == 0 {
		loss := all.Sum
		if s.Maximize {
			loss = -loss
		}
		if starts.best == nil || loss < starts.loss {
			starts.best, starts.loss = next.Solution, loss
		}
		starts.last = next.Solution
		s.fitter.Meter.Add(1, 0)
	}
	if done := next.Index + 1; task.Enough != nil && len(cell.Scores) == len(s.Relaxations) && task.Enough(done) {
		s.fitter.Meter.Add(len(task.Lambdas)-done, 0)
		return ErrEnough
	}
	return nil
}

// trace solves the chosen curve on all rows, and scores each group at the choice.
func (b ByRuns) trace(ctx context.Context, f *Fitter, c Choice, r *Result) error {
	whole := Run{Fold: AllRows, Tau: c.Tau, Lambdas: c.CV.Curves[c.CV.Curve].Lambdas}
	r.Path = make([]*solve.Solution, len(whole.Lambdas))
	whole.Emit = func(s Solved) error {
		r.Path[s.Index] = s.Solution
		if s.Index == c.CV.Index {
			r.Solution, r.Problem, r.Eta = s.Solution, s.Problem, slices.Clone(s.Eta)
		}
		f.Meter.Add(1, 0)
		return nil
	}
	f.Meter.Add(0, len(whole.Lambdas))
	if len(f.Listed) == 1 {
		r.Errors = []*model.Estimate{new(c.CV.Error)}
		return b.Solve(ctx, f, Tracing, []Run{whole})
	}
	runs, scores := []Run{whole}, make([]tune.Score, len(f.Present)*f.Folds)
	for fold := range f.Folds {
		if kept := f.searched; kept != nil {
			cell := kept.Column(slices.Index(kept.Taus, c.Tau), fold)[c.Lambda]
			for k, score := range cell.Groups[slices.Index(kept.Relaxations, c.Relaxation)] {
				scores[k*f.Folds+fold] = score
			}
			continue
		}
		run := c.Run(fold)
		run.Emit = func(s Solved) error {
			for k, g := range f.Present {
				scores[k*f.Folds+fold] = s.Score(g)
			}
			return nil
		}
		runs = append(runs, run)
	}
	f.searched = nil
	err := b.Solve(ctx, f, Tracing, runs)
	r.Errors = f.Errors(scores)
	return err
}

// FoldSolutions returns, for each fold, the solution at a cross-validated choice on the rows outside it. Each is on the
// scale of that fold's Split.
func (b ByRuns) FoldSolutions(ctx context.Context, f *Fitter, c Choice) ([]*solve.Solution, error) {
	solutions, runs := make([]*solve.Solution, f.Folds), make([]Run, f.Folds)
	for fold := range runs {
		runs[fold] = c.Run(fold)
		runs[fold].Emit = func(s Solved) error {
			solutions[fold] = s.Solution
			return nil
		}
	}
	return solutions, b.Solve(ctx, f, Tracing, runs)
}
