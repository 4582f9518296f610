package memory

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/riata/internal/data"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/infer"
	"example.com/riata/internal/model"
	"example.com/riata/internal/solve"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/tune"
)

// This file states a job's solutions to package infer.

// inferRows describes the rows under some weights. It needs the rows themselves, even where the fit took their moments.
func (j *Job) inferRows(weights []float64, threads int) infer.Rows {
	r := infer.Rows{
		X: j.Layout.View(weights, j.Options, threads), Clusters: j.clusters(), Strata: j.Response.Strata,
		Uncentred: j.Options.NoIntercept && !j.Family.Relative(), Threads: threads,
		GroupOf: j.groupOfCells(), Events: j.Family.HasEvents() || j.Family.HasClasses(),
	}
	r.Loss = j.Response.Loss(r.X.Weights)
	for feature := range r.X.Features {
		if !j.Blocks.LeftOut(feature) && !r.X.Void(feature) {
			r.Features = append(r.Features, feature)
		}
	}
	return r
}

func (j *Job) inferTerms(terms []engine.TermValue) []infer.Term {
	stated := make([]infer.Term, len(terms))
	for k, t := range terms {
		stated[k] = infer.Term{Feature: t.Feature, Cells: j.Blocks[t.Block].Groups, Value: t.Value}
	}
	return stated
}

// infer gives a model its intervals, and its test of whether the groups differ. terms are those of its evidence.
func (j *Job) infer(ctx context.Context, f *fitted, terms []engine.Term) (err error) {
	rows, result := j.inferRows(j.Response.Weights, j.Options.Threads), f.result
	choice := engine.Choice{Tau: float64(f.Tau), Lambda: f.Lambda}
	if f.Relaxation > 0 { // it was the plain lasso that selected
		result, err = j.Runs.Last(ctx, j.Fitter, engine.Searching, choice.Run(engine.AllRows))
		if err != nil {
			return err
		}
	}
	byTerm, err := j.intervals(ctx, f.Model, rows, result.Solution)
	if err != nil {
		return err
	}
	for k, effect := range f.Effects() {
		found, evidence, scale := byTerm[terms[k]], &f.Evidence.Terms[k], f.Scales[terms[k].Feature]
		if found != nil && !evidence.Thin && !effect.Curved {
			// A table whose interval missed its own estimate would be no use, and to take that in can only add coverage.
			evidence.Total = &model.Inference{Estimate: found.Estimate / scale, Interval: model.Interval{
				Lower: min(found.Lower/scale, effect.Estimate), Upper: max(found.Upper/scale, effect.Estimate),
			}}
		}
	}
	if len(j.Present) > 1 {
		f.Evidence.Test, err = j.testGroups(ctx, f.Model, rows)
	}
	return err
}

func (j *Job) intervals(ctx context.Context, m *model.Model, rows infer.Rows, s *solve.Solution) (map[engine.Term]*infer.Interval, error) {
	eta, terms := j.predictorOn(rows.X, s), engine.Terms(s)
	if j.Family.HasClasses() {
		return j.classIntervals(ctx, m, rows, eta, terms)
	}
	intervals, err := j.lasso(m, infer.NewFit(rows, eta), terms).Intervals(ctx, model.Confidence)
	byTerm := map[engine.Term]*infer.Interval{}
	for k, found := range intervals {
		byTerm[terms[k].Term] = found
	}
	return byTerm, err
}

func (j *Job) lasso(m *model.Model, fit *infer.Fit, terms []engine.TermValue) *infer.Lasso {
	l := &infer.Lasso{
		Fit: fit, Terms: j.inferTerms(terms), Ridge: j.Options.Ridge, Unit: j.Options.Unit, Groupings: j.randomGroupings(m, fit.X.Total/float64(m.Rows)),
		Logistic: j.Family.CountsEvents() && !j.Family.Survival,
	}
	for _, feature := range fit.Features {
		if j.Blocks[0].Factor(feature) == 0 || m.Lambda == 0 {
			l.Free = append(l.Free, feature)
		}
	}
	first := m.Encoding.FirstFeatures()
	l.Category = func(feature int) (others []int, referenced bool) {
		k := data.VariableOf(first, feature)
		for other := first[k]; other < first[k+1] && m.Encoding[k].Levels != nil; other++ {
			if other != feature {
				others = append(others, other)
			}
		}
		return others, m.Encoding[k].Referenced
	}
	return l
}

// randomGroupings returns a model's groupings, or nil unless all have random levels or none. weight is a row's mean.
func (j *Job) randomGroupings(m *model.Model, weight float64) (stated []infer.Grouping) {
	groupings := m.Groupings
	if groupings == nil {
		groupings = []model.Grouping{{Levels: m.Levels}}
	}
	for _, g := range groupings {
		if g.Levels == nil && (j.Options.GroupIntercepts != spec.None || m.AbsorbsLevels()) {
			return nil
		}
		rho := cmp.Or(g.Levels, &model.Levels{}).Rho
		stated = append(stated, infer.Grouping{Nested: g.Within != "", Rho: rho * weight})
	}
	return stated
}

// groupOfCells returns each cell's group in each grouping.
func (j *Job) groupOfCells() [][]int32 {
	of := make([][]int32, max(1, len(j.Layout.Data.Groupings)))
	for k := range of {
		of[k] = make([]int32, len(j.Layout.Labels))
	}
	for b, block := range j.Blocks[1:] {
		for _, cell := range block.Groups {
			of[block.Grouping][cell] = int32(b)
		}
	}
	return of
}

// testGroups tests the residuals of the best model with no deviations.
func (j *Job) testGroups(ctx context.Context, m *model.Model, rows infer.Rows) (_ *model.GroupTest, err error) {
	pooled, f := engine.Choice{Tau: math.Inf(1), Lambda: m.Lambda}, new(*j.Fitter)
	if cv := m.CV; cv != nil {
		if !slices.ContainsFunc(cv.Curves, func(c tune.Curve) bool { return float64(c.Tau) == pooled.Tau }) {
			cv, err = f.CrossValidate(ctx, j.Runs, []float64{pooled.Tau})
		}
		if err != nil {
			return nil, err
		}
		pooled.Lambda = engine.ChoiceOf(f.Among(cv, pooled.Tau)).Lambda
	}
	result, err := j.Runs.Last(ctx, f, engine.Searching, pooled.Run(engine.AllRows))
	if err != nil {
		return nil, err
	}
	effects := make([]float64, rows.X.Features)
	for _, t := range engine.Terms(result.Solution) {
		effects[t.Feature] += math.Abs(t.Value)
	}
	eta, fits := j.predictorOn(rows.X, result.Solution), make([]*infer.Fit, len(j.Columns))
	for class := range fits {
		fits[class] = infer.NewFit(j.ofClass(rows, eta, class, nil))
	}
	test := &model.GroupTest{}
	test.P, test.Draws, err = infer.CellsDiffer(ctx, fits, effects, tune.Seed(j.Options.Seed, "test"))
	return test, err
}

// Strengths returns how many standard errors from 0 each of a solution's terms stands, on the rows outside a fold.
func (j *Job) Strengths(foldOf []int32, fold int, s *solve.Solution, terms []engine.TermValue) []float64 {
	weights, _ := j.Response.HoldOut(foldOf, fold)
	rows := j.inferRows(weights, 1)
	eta, fits := j.predictorOn(rows.X, s), map[int]*infer.Fit{}
	strengths := make([]float64, len(terms))
	for k, t := range j.inferTerms(terms) {
		class := terms[k].Class
		if fits[class] == nil {
			fits[class] = infer.NewFit(j.ofClass(rows, eta, class, nil))
		}
		strengths[k] = fits[class].Strength(t)
	}
	return strengths
}
