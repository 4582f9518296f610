package memory

import (
	"context"
	"math"
	"slices"

	"example.com/riata/internal/dense"
	"example.com/riata/internal/design"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/model"
	"example.com/riata/internal/parallel"
	"example.com/riata/internal/solve"
)

// A model that scores this share worse than the best adds more bias to their mean than it removes variance.
const farWorse = 0.1

// A Blend is the weighted mean of two fits. The sparse one is the mean of each tau's best model, and the
// dense one is ridge regression with group slopes and curves.
type Blend struct {
	*Job
	// Eta is the linear predictor, in the layout's order.
	Eta []float64

	cv      *model.CV
	choices []engine.Choice
	sparse  []*solve.Solution
	dense   *dense.Fit
	// features holds the feature of each of the dense fit's columns, and weight is that fit's.
	features []int
	weight   float64
	folds    []blendFold
}

// Blend fits both halves, and weighs them by their predictions of the job's folds. cv is the sparse search.
func (j *Job) Blend(ctx context.Context, cv *model.CV) (b *Blend, err error) {
	b = &Blend{Job: j, cv: cv, Eta: j.newPredictor()}
	b.dense, b.features, err = j.denseHalf(ctx)
	if err != nil {
		return nil, err
	}
	if err := b.prepareFolds(ctx); err != nil {
		return nil, err
	}
	if err := b.solveSparse(ctx); err != nil {
		return nil, err
	}
	if err := b.solveSparseFolds(ctx); err != nil {
		return nil, err
	}
	b.weight = b.chooseWeight()
	kernel.Mix(b.weight, b.dense.Predictor, 1-b.weight, b.Eta)
	return b, nil
}

// solveSparse solves each tau's best model on all rows, and sets Eta to their mean. It leaves out those that
// score far worse than the best, as the pooled model does where deviations are strong.
func (b *Blend) solveSparse(ctx context.Context) error {
	var taus []float64
	for _, c := range b.cv.Curves {
		taus = append(taus, float64(c.Tau))
	}
	slices.Sort(taus)
	for _, tau := range slices.Compact(taus) {
		own := b.Among(b.cv, tau)
		if tau == engine.ChoiceOf(b.cv).Tau || math.Abs(own.Error.Mean-b.cv.Error.Mean) <= farWorse*math.Abs(b.cv.Error.Mean) {
			b.choices = append(b.choices, engine.ChoiceOf(own))
		}
	}
	b.sparse = make([]*solve.Solution, len(b.choices))
	runs, results := make([]engine.Run, len(b.choices)), make([]engine.Result, len(b.choices))
	for k, c := range b.choices {
		runs[k] = c.Run(engine.AllRows)
		runs[k].Emit = func(s engine.Solved) error {
			b.sparse[k], results[k] = s.Solution, engine.Result{Solution: s.Solution, Eta: slices.Clone(s.Eta)}
			return b.Certify(s.Solution)
		}
	}
	if err := b.Runs.Solve(ctx, b.Fitter, engine.Concluding, runs); err != nil {
		return err
	}
	b.setMeanPredictor(engine.AllRows, results, b.Layout.everyRow(), b.Eta)
	return nil
}

// solveSparseFolds solves the same models in each fold, starting from those on all rows.
func (b *Blend) solveSparseFolds(ctx context.Context) error {
	var runs []engine.Run
	results := make([][]engine.Result, len(b.folds))
	for k, c := range b.choices {
		etas := make([][]float64, len(b.folds))
		if b.reduced == nil {
			etas = b.predictorsByFold()
		}
		for fold, eta := range etas {
			results[fold] = append(results[fold], engine.Result{Eta: eta})
			run := c.Run(fold)
			run.Start = b.sparse[k]
			run.Emit = func(s engine.Solved) error {
				results[fold][k].Solution = s.Solution
				if eta != nil {
					b.keep(&b.folds[fold], s.Eta, eta)
				}
				return nil
			}
			runs = append(runs, run)
		}
	}
	if err := b.Runs.Solve(ctx, b.Fitter, engine.Searching, runs); err != nil {
		return err
	}
	parallel.For(b.Options.Threads, len(b.folds), func(_, k int) { b.setMeanPredictor(k, results[k], b.folds[k].read, b.folds[k].sparse) })
	return nil
}

// model returns the blend as one model.
func (b *Blend) model() *model.Model {
	cv := *b.cv
	cv.Error = *b.errors(b.weight, design.All)[0]
	return b.BlendModel(&engine.Blend{
		CV: &cv, Choices: b.choices, Sparse: b.sparse, Dense: b.dense, Features: b.features, Eta: b.Eta, Errors: b.groupErrors(),
		SparseHalf: model.Half{Weight: 1 - b.weight, Error: *b.errors(0, design.All)[0]},
		DenseHalf:  model.Half{Weight: b.weight, Error: *b.errors(1, design.All)[0]},
	})
}
