package memory

import (
	"context"

	"example.com/riata/internal/engine"
	"example.com/riata/internal/model"
	"example.com/riata/internal/validate"
)

// A fitted is a model with what its evidence needs of the rows. Linear predictors are in the layout's order, class
// after class, and lack the offset.
type fitted struct {
	*model.Model
	// eta returns the model's own.
	eta func() []float64
	// eachFold visits that of the model without each fold, in any order. It is set in the fold's rows and, if the
	// family's score needs them, in the others.
	eachFold func(ctx context.Context, visit func(fold int, eta []float64)) error
	// result is nil for a blend.
	result *engine.Result
}

// fit returns the job's model, with its evidence.
func (j *Job) fit(ctx context.Context) (*model.Model, error) {
	fit := j.fitSparse
	if j.Options.Blend {
		fit = j.fitBlend
	}
	f, err := fit(ctx)
	if err != nil {
		return nil, err
	}
	f.Options.HeldOut = false // the rows are no part of a model
	terms := j.termsOf(f.Model)
	f.Evidence = &model.Evidence{Terms: j.Support(terms, j.Options.Threads)}
	if err := j.validate(ctx, f); err != nil {
		return nil, err
	}
	if j.Options.Intervals {
		err = j.infer(ctx, f, terms)
	}
	return f.Model, err
}

// keeper is a backend that keeps its result.
type keeper struct {
	engine.ByRuns
	result *engine.Result
}

func (k *keeper) Fit(ctx context.Context, f *engine.Fitter, c engine.Choice) (_ *engine.Result, err error) {
	k.result, err = k.ByRuns.Fit(ctx, f, c)
	return k.result, err
}

func (j *Job) fitSparse(ctx context.Context) (*fitted, error) {
	backend := &keeper{ByRuns: j.Runs}
	m, err := j.Fit(ctx, backend)
	return &fitted{
		Model: m, result: backend.result, eta: func() []float64 { return j.Predictor(backend.result) },
		eachFold: func(ctx context.Context, visit func(int, []float64)) error {
			return j.eachFold(ctx, engine.ChoiceOf(m.CV), visit)
		},
	}, err
}

func (j *Job) fitBlend(ctx context.Context) (*fitted, error) {
	c, err := j.Choose(ctx, j.Runs)
	if err != nil {
		return nil, err
	}
	b, err := j.Blend(ctx, c.CV)
	if err != nil {
		return nil, err
	}
	f := &fitted{Model: b.model(), eta: func() []float64 { return b.Eta }}
	f.eachFold = func(_ context.Context, visit func(int, []float64)) error {
		b.errors(b.weight) // this leaves the predictor at that weight in each fold
		for fold := range b.folds {
			visit(fold, b.folds[fold].mixed)
		}
		return nil
	}
	return f, nil
}

// validate gives a model its baseline, the scores of its folds and, if they were asked for, its rows.
func (j *Job) validate(ctx context.Context, f *fitted) error {
	e := f.Evidence
	var null *nullModel
	if !j.Family.Relative() {
		null = j.nullModel(f.Model)
		e.Null = null.described(f.Model)
	}
	if j.Options.HeldOut {
		e.Rows = j.rows(f.eta()).Fits()
	}
	if f.CV != nil {
		held, err := j.heldOut(ctx, f, null)
		if err != nil {
			return err
		}
		e.Validation = held.Validate(j.groupRows(f.Model), j.Options.Threads)
		if e.Rows != nil {
			e.Rows.HeldOut, e.Rows.HeldOutLink, e.Rows.HeldOutClasses = held.Predictions()
			e.Rows.Fold = j.FoldOf
		}
	}
	if e.Rows != nil {
		places, length := j.Layout.Data.InTable(j.Layout.Order)
		e.Rows.Place(places, j.Response.Weights, length)
	}
	return nil
}

// groupRows lists the rows of each of a model's groups, if it has a group column.
func (j *Job) groupRows(m *model.Model) (groups []validate.Group) {
	every := j.Layout.everyRow()
	for k := 0; k < len(j.Listed) && m.Roles.Group != ""; k++ {
		group := validate.Group{Name: m.Groups[k].Name}
		for _, cell := range j.Blocks[1+j.Listed[k]].Groups {
			group.Rows = append(group.Rows, every[cell]...)
		}
		groups = append(groups, group)
	}
	return groups
}
