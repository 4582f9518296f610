package memory

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/curve"
	"example.com/riata/internal/dense"
	"example.com/riata/internal/spec"
)

// denseProblem states the job's rows to the dense fit. features holds the feature of each of its columns.
func (j *Job) denseProblem() (p *dense.Problem, features []int, err error) {
	o, r, e := &j.Options, j.Response, j.Base.Encoding
	weights := slices.Clone(r.Weights)
	floats.Scale(1/floats.Sum(weights), weights)
	p = &dense.Problem{Starts: j.Layout.Starts, Weights: weights, Loss: r.Loss(weights), Intercept: !o.NoIntercept, Threads: o.Threads}
	for b := 1; b < len(j.Blocks) && !j.IsArrow(); b++ {
		p.Blocks = append(p.Blocks, dense.Block{Groups: j.Blocks[b].Groups, Parent: j.Blocks[b].Parent, Grouping: j.Blocks[b].Grouping})
	}
	if len(j.Columns) > 1 {
		p.Classes = len(j.Columns)
	}
	if j.Family.Overdispersed {
		p.Counts = r.Y
	}
	if j.Family.Shares {
		p.Trials = floats.Sum(r.Weights)
	}
	factors, _, err := spec.PenaltyFactors(e, *o)
	if err != nil {
		return nil, nil, err
	}
	common, first := spec.Block{Factors: factors}, e.FirstFeatures()
	for k, v := range e {
		end := first[k+1]
		if v.Knots != nil { // the dense fit makes the terms itself
			end -= curve.Terms
		}
		for feature := first[k]; feature < end; feature++ {
			factor := common.Factor(feature)
			if j.Whole.X.Void(feature) || math.IsInf(factor, 1) || slices.Contains(j.Absorbed, feature) {
				continue
			}
			c := dense.Column{Mean: j.Base.Means[feature], Center: j.Centers[feature], Scale: j.Base.Scales[feature], Free: factor == 0, Knots: v.Knots}
			if !c.Free {
				c.Scale *= factor
			}
			c.Rows, c.Values = j.Layout.store().Column(feature)
			p.Columns, features = append(p.Columns, c), append(features, feature)
		}
	}
	return p, features, nil
}

// Mixed returns the linear predictor, in the layout's order, of ridge regression with random group levels
// and slopes.
func (j *Job) Mixed(ctx context.Context) ([]float64, error) {
	p, _, err := j.denseProblem()
	if err != nil {
		return nil, err
	}
	p.NoCurves = true
	fit, err := dense.Solve(ctx, p)
	if err != nil {
		return nil, err
	}
	return fit.Predictor, nil
}

// denseHalf fits the dense half of a blend, with no more of the groups' own terms than the sparse half may have.
func (j *Job) denseHalf(ctx context.Context) (*dense.Fit, []int, error) {
	p, features, err := j.denseProblem()
	if err != nil {
		return nil, nil, err
	}
	switch j.Options.GroupIntercepts {
	case spec.Free:
		p.Levels = dense.FreeLevels
	case spec.None:
		p.Levels = dense.NoLevels
	}
	least := j.Taus(true)[0]
	for k := range max(1, len(j.Groupings)) {
		if math.IsInf(least, 1) || j.Groupings != nil && math.IsInf(float64(j.TausAt(least)[k]), 1) {
			p.Pooled = append(p.Pooled, k)
		}
	}
	fit, err := dense.Solve(ctx, p)
	return fit, features, err
}
