package engine

import (
	"context"
	"maps"
	"slices"

	"example.com/riata/internal/design"
	"example.com/riata/internal/model"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/solve"
	"example.com/riata/internal/tune"
)

// A foldScorer solves a search's tasks by runs.
type foldScorer struct {
	tune.Table
	runner ByRuns
	fitter *Fitter
}

// Scorer implements Backend.
func (b ByRuns) Scorer(f *Fitter, grid tune.Grid) tune.Scorer {
	searched := map[pathKey]*history{} // a new map, since a copy of the fitter may share the old one
	maps.Copy(searched, f.searched)
	for _, tau := range grid.Taus {
		for fold := range f.Folds {
			searched[pathKey{tau, fold}] = &history{}
		}
	}
	f.searched = searched
	s := &foldScorer{runner: b, fitter: f}
	s.Table = tune.Table{Grid: grid, Folds: f.Folds, Rows: f.Base.Rows, Solve: s.solve, Eager: !b.local()}
	return s.Score
}

func (s *foldScorer) solve(ctx context.Context, tasks []tune.Task) error {
	runs := make([]Run, len(tasks))
	for k, task := range tasks {
		h := s.fitter.searched[pathKey{s.Taus[task.Tau], task.Fold}]
		runs[k] = Run{Fold: task.Fold, Tau: s.Taus[task.Tau], Lambdas: task.Lambdas, Start: h.nearest(task.Lambdas[0]), Relaxations: s.Relaxations}
		runs[k].Emit = func(next Solved) error { return s.record(task, h, next) }
		if s.Coarse && s.Slack > 0 && s.fitter.Base.Options.Tolerance == 0 {
			runs[k].Slack = foldSlack
		}
		s.fitter.Meter.Add(0, len(task.Lambdas))
	}
	return s.runner.Solve(ctx, s.fitter, Searching, runs)
}

// foldSlack is the Slack of a large table's folds. It is about half a step of the path, and was seen to change a
// score by a ten-thousandth at most.
const foldSlack = 0.025

// remembered is how many bytes of fits a path keeps: all of a small table's, and a few where groups are many.
func (s *foldScorer) remembered() int { return 8*s.Rows + 384<<10 }

func (s *foldScorer) record(task tune.Task, h *history, next Solved) error {
	f, lambda := s.fitter, task.Lambdas[next.Index]
	if next.Relaxation == 0 {
		task.Column[lambda] = &tune.Cell{}
	}
	cell := task.Column[lambda]
	var all tune.Score
	// A runner without the problem is at other sites, which tell only the sum. An AUC's pairs span groups, as
	// shared risk sets do.
	if next.Problem != nil && len(f.Present) > 1 && f.Options.Score != outcome.AUC && !f.Base.SharedStrata {
		cell.Groups = append(cell.Groups, f.groupScores(next))
		for _, score := range cell.Groups[next.Relaxation] {
			all.Add(score)
		}
	} else {
		all = next.Score(design.All)
	}
	cell.Scores, cell.Missed = append(cell.Scores, all), cell.Missed || !next.Solution.Converged
	if next.Problem != nil {
		h.remember(foldFit{lambda, s.Relaxations[next.Relaxation], next.Solution, cell, next.Relaxation}, s.remembered())
	}
	if next.Relaxation == 0 {
		h.advance(next.Solution, s.Loss(all.Sum))
		f.Meter.Add(1, 0)
	}
	if s.Slack > 0 {
		collectGarbage()
	}
	if done := next.Index + 1; task.Enough != nil && len(cell.Scores) == len(s.Relaxations) && task.Enough(done) {
		f.Meter.Add(len(task.Lambdas)-done, 0)
		return ErrEnough
	}
	return nil
}

func (f *Fitter) groupScores(s Solved) []tune.Score {
	scores := make([]tune.Score, len(f.Present))
	for k, g := range f.Present {
		scores[k] = s.Score(g)
	}
	return scores
}

// atChoice leaves the fitter only each fold's fit at a choice. It returns the runs that must find those which the
// search has forgotten, or did not score by group where that is wanted.
func (f *Fitter) atChoice(c Choice, byGroup bool) (fits []*foldFit, runs []Run) {
	searched := map[pathKey]*history{}
	for fold := range f.Folds {
		key := pathKey{c.Tau, fold}
		fit, found := f.searched[key].at(c)
		h := &history{recent: []foldFit{fit}}
		searched[key], fits = h, append(fits, &h.recent[0])
		if found && (!byGroup || fit.cell.Groups != nil) {
			continue
		}
		run := c.Run(fold)
		run.Start = f.searched[key].nearest(c.Lambda)
		run.Emit = func(s Solved) error {
			h.recent[0] = foldFit{c.Lambda, c.Relaxation, s.Solution, &tune.Cell{}, 0}
			if byGroup {
				h.recent[0].cell.Groups = [][]tune.Score{f.groupScores(s)}
			}
			return nil
		}
		runs = append(runs, run)
	}
	f.searched = searched
	return fits, runs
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
	fits, runs := f.atChoice(c, true)
	for k := 0; k < len(runs) && !b.local(); k++ {
		runs[k].Start = nil // sites hold only their own parts of it
	}
	if err := b.Solve(ctx, f, Tracing, append([]Run{whole}, runs...)); err != nil {
		return err
	}
	scores := make([]tune.Score, len(f.Present)*f.Folds)
	for fold, fit := range fits {
		for k, score := range fit.cell.Groups[fit.index] {
			scores[k*f.Folds+fold] = score
		}
	}
	r.Errors = f.Errors(scores)
	return nil
}

// FoldSolutions returns, for each fold, the solution at a cross-validated choice on the rows outside it. Each is on the
// scale of that fold's Split.
func (b ByRuns) FoldSolutions(ctx context.Context, f *Fitter, c Choice) (solutions []*solve.Solution, err error) {
	fits, runs := f.atChoice(c, false)
	if runs != nil {
		err = b.Solve(ctx, f, Tracing, runs)
	}
	for _, fit := range fits {
		solutions = append(solutions, fit.solution)
	}
	return solutions, err
}
