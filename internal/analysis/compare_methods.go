package analysis

import (
	"context"
	"errors"
	"math"
	"slices"

	"example.com/riata/internal/data"
	"example.com/riata/internal/each"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/engine/memory"
	"example.com/riata/internal/model"
	"example.com/riata/internal/parallel"
	"example.com/riata/internal/spec"
)

// A trial fits each Method of a comparison to one set of training rows.
type trial struct {
	layout  *memory.Layout
	options spec.Options
	// columns counts a row's linear predictors.
	columns int
	// training holds the weight of each of the table's rows.
	training []float64
}

// fewestSeparate is the number of training rows that a group needs for a lasso of its own. A smaller
// group takes the pooled fit, as does one whose outcome is too rare to cross-validate. With several groupings,
// each combination of their labels is a group.
const fewestSeparate = 10

// run returns each method's linear predictor, by column and then by the table's row.
func (t *trial) run(ctx context.Context, progress func(spec.Progress)) (map[model.Method][]float64, error) {
	etas := map[model.Method][]float64{}
	for _, method := range methods {
		if method != model.Blended || t.options.Blend {
			etas[method] = make([]float64, t.columns*len(t.training))
		}
	}
	stage := func(k int, method model.Method) func(spec.Progress) {
		if progress == nil {
			return nil
		}
		return func(p spec.Progress) {
			p.Stage = string(method)
			engine.AsPart(progress, k, 3)(p)
		}
	}
	plain := t.options
	plain.GroupWeights, plain.TausBy, plain.RhoBy, plain.Progress = nil, nil, nil, stage(0, model.Pooled)
	plain.Structuring = spec.Ungrouped(plain.Structuring)
	if err := lasso(ctx, t.layout.Data.Ungrouped(), t.training, plain, etas[model.Pooled]); err != nil {
		return nil, err
	}
	copy(etas[model.Separate], etas[model.Pooled])
	plain.Progress = stage(1, model.Separate)
	if err := t.separate(ctx, plain, etas[model.Separate]); err != nil {
		return nil, err
	}
	shared := t.options
	shared.Progress = stage(2, model.Shared)
	return etas, t.shared(ctx, shared, etas)
}

// lasso tunes and fits data with no groups under the training weights, and sets eta in all their rows.
func lasso(ctx context.Context, d *data.Data, training []float64, o spec.Options, eta []float64) error {
	j, err := memory.NewLayout(d, o.Threads).Reweighted(ctx, training, o)
	if err != nil {
		return err
	}
	if len(j.Columns)*d.Rows != len(eta) {
		return &data.InputError{Column: j.Base.Outcome, Problem: "lacks a class"}
	}
	cv, err := j.CrossValidate(ctx, j.Runs, j.Taus(true))
	if err != nil {
		return err
	}
	return predict(ctx, j, cv, eta)
}

func (t *trial) separate(ctx context.Context, o spec.Options, eta []float64) error {
	l, groupData := t.layout, t.layout.GroupData()
	meter := engine.NewMeter(o.Progress, "")
	meter.Add(0, len(l.Labels))
	return parallel.Share(ctx, o.Threads, len(l.Labels), func(ctx context.Context, g, threads int) error {
		defer meter.Add(1, 0)
		rows, trained := l.Order[l.Starts[g]:l.Starts[g+1]], 0
		for _, i := range rows {
			if t.training[i] > 0 {
				trained++
			}
		}
		if trained < fewestSeparate || trained == len(rows) {
			return nil
		}
		own := o
		own.Threads, own.Progress = threads, nil
		ownEta := make([]float64, t.columns*len(rows))
		err := lasso(ctx, groupData(g), each.Pick(t.training, rows), own, ownEta)
		if _, unfit := errors.AsType[*data.InputError](err); unfit {
			return nil
		}
		for column := range t.columns {
			for k, i := range rows {
				eta[column*l.Data.Rows+i] = ownEta[column*len(rows)+k]
			}
		}
		return err
	})
}

// shared fits the methods that use all groups at once. The pooled lasso with intercepts is the data shared
// one's tau of infinity.
func (t *trial) shared(ctx context.Context, o spec.Options, etas map[model.Method][]float64) error {
	j, err := t.layout.Reweighted(ctx, t.training, o)
	if err != nil {
		return err
	}
	j.KeptTaus = []float64{math.Inf(1)}
	pooled := *j
	pooled.Fitter = new(*j.Fitter)
	searched, err := j.SearchTaus(ctx, j.Runs, slices.Compact(append(j.Taus(true), math.Inf(1))))
	if err != nil {
		return err
	}
	allowed := j.Allowed(searched)
	if err := predict(ctx, j, allowed, etas[model.Shared]); err != nil {
		return err
	}
	alone := j.Among(searched, math.Inf(1))
	if pooled.Base.Levels != j.Base.Levels { // deviations changed the levels' variance, and this method has none
		alone, err = pooled.CrossValidate(ctx, j.Runs, j.KeptTaus)
		if err != nil {
			return err
		}
	}
	if err := predict(ctx, &pooled, alone, etas[model.PooledIntercepts]); err != nil {
		return err
	}
	if !j.HasDenseFit() {
		delete(etas, model.Mixed)
		return nil
	}
	mixed, err := j.Mixed(ctx)
	if err != nil {
		return err
	}
	j.Layout.Scatter(mixed, etas[model.Mixed])
	if !o.Blend {
		return nil
	}
	blend, err := j.Blend(ctx, allowed)
	if err == nil {
		j.Layout.Scatter(blend.Eta, etas[model.Blended])
	}
	return err
}

// predict fits the model that cv chose, and sets eta in the job's rows.
func predict(ctx context.Context, j *memory.Job, cv *model.CV, eta []float64) error {
	r, err := j.Runs.Last(ctx, j.Fitter, engine.Searching, engine.ChoiceOf(cv).Run(engine.AllRows))
	if err == nil {
		j.Layout.Scatter(j.Predictor(r), eta)
	}
	return err
}
