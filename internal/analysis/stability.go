package analysis

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/riata/internal/coef"
	"example.com/riata/internal/data"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/engine/memory"
	"example.com/riata/internal/model"
	"example.com/riata/internal/parallel"
	"example.com/riata/internal/solve"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/tune"
)

// A StabilityPart is the work of Stability on one resample.
type StabilityPart struct {
	Resample   int        `json:"resample"`
	Tau        coef.Float `json:"tau"`
	Candidates int        `json:"candidates"`
	// Positive and Negative hold the selected terms, by sign.
	Positive []model.Term `json:"positive"`
	Negative []model.Term `json:"negative"`
	// Faint lists those of them that did not stand clear of their own noise.
	Faint []model.Term `json:"faint,omitempty"`
	// Support holds that of each of Positive and then of Negative, in all rows.
	Support []model.Support `json:"support,omitempty"`
}

// Stability says how often each common effect and deviation is selected from half of the rows. It is the
// stability selection of Meinshausen and Bühlmann (2010), on the complementary halves of Shah and
// Samworth (2013), drawn within each group and class.
//
// Each half follows the path of one tau until it has selected as many terms as Options.FalseSelections
// allows. The data must have one outcome.
//
// The bound on false selections takes every null term to be as likely as any other. But a feature that varies most in
// one group, or a noisy group, enters a path far more often than that. So a selection counts towards stability only
// if the term also stands as many of its own standard errors from 0 as a null term would, at the rate of the bound.
func Stability(ctx context.Context, d *data.Data, o spec.Options) (*model.StabilityResult, error) {
	s, err := newSelector(ctx, d, o)
	if err != nil {
		return nil, err
	}
	parts := make([]*StabilityPart, s.Options.Resamples)
	s.Meter.Add(0, len(parts))
	err = parallel.Share(ctx, o.Threads, len(parts), func(ctx context.Context, i, threads int) (err error) {
		defer s.Meter.Add(1, 0)
		parts[i], err = s.resample(ctx, i, threads)
		return err
	})
	if err != nil {
		return nil, err
	}
	return MergeStability(parts, o)
}

// Resample does the work of Stability on its i-th resample, so that the resamples can run apart.
func Resample(ctx context.Context, d *data.Data, o spec.Options, i int) (*StabilityPart, error) {
	s, err := newSelector(ctx, d, o)
	if err != nil {
		return nil, err
	}
	if i < 0 || i >= s.Options.Resamples {
		return nil, fmt.Errorf("there is no resample %d of %d", i, s.Options.Resamples)
	}
	return s.resample(ctx, i, o.Threads)
}

// MergeStability combines the part of every resample, in order.
func MergeStability(parts []*StabilityPart, o spec.Options) (*model.StabilityResult, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	o = o.WithDefaults()
	if len(parts) != o.Resamples {
		return nil, fmt.Errorf("there are results for %d of %d resamples", len(parts), o.Resamples)
	}
	counts := map[model.Term][2]float64{} // negative, positive
	faint, support, selections := map[model.Term]float64{}, map[model.Term]model.Support{}, 0
	for i, p := range parts {
		if p == nil || p.Resample != i || p.Candidates != parts[0].Candidates || p.Tau != parts[0].Tau {
			return nil, fmt.Errorf("the result of resample %d is missing, or belongs to another analysis", i)
		}
		for sign, terms := range [][]model.Term{p.Negative, p.Positive} {
			for _, t := range terms {
				count := counts[t]
				count[sign]++
				counts[t] = count
				selections++
			}
		}
		for _, t := range p.Faint {
			faint[t]++
		}
		for k, t := range slices.Concat(p.Positive, p.Negative) {
			if k < len(p.Support) {
				support[t] = p.Support[k]
			}
		}
	}
	n := float64(len(parts))
	r := &model.StabilityResult{
		Resamples: len(parts), Tau: parts[0].Tau, Threshold: o.Threshold, Candidates: parts[0].Candidates,
		Selected: float64(selections) / n, Terms: []model.TermFrequency{},
	}
	r.FalseSelections = r.Selected * r.Selected / ((2*r.Threshold - 1) * float64(max(1, r.Candidates)))
	for t, count := range counts {
		times := count[0] + count[1]
		found := model.TermFrequency{Term: t, Frequency: times / n, Positive: count[1] / times, Faint: faint[t] / n, Support: support[t]}
		found.Stable = (times-faint[t])/n >= r.Threshold && !found.Thin
		r.Terms = append(r.Terms, found)
	}
	slices.SortFunc(r.Terms, func(a, b model.TermFrequency) int {
		return cmp.Or(cmp.Compare(b.Frequency, a.Frequency), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Feature, b.Feature), cmp.Compare(a.Class, b.Class))
	})
	return r, nil
}

// A selector holds what the resamples have in common.
type selector struct {
	*memory.Job
	tau      float64
	grid     []float64
	features []string
	// budget is the most terms that a resample may select from the candidates.
	candidates, budget int
	// bar is the standard errors that a null term exceeds as often as a resample may select it.
	bar float64
}

func newSelector(ctx context.Context, d *data.Data, o spec.Options) (*selector, error) {
	j, err := memory.Prepare(ctx, d, o, false)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(spec.CheckTunable(o, "stability selection"), spec.CheckSparse(o, "stability selection")); err != nil {
		return nil, err
	}
	if j.Options.Ridge == 1 {
		return nil, &data.InputError{Problem: "pure ridge keeps every feature, so there is no selection to assess", Setting: "ridge"}
	}
	s := &selector{Job: j, features: j.Base.Encoding.Features()}
	s.tau, err = j.SoleTau()
	if err != nil {
		return nil, err
	}
	largest, err := j.Runs.LargestLambdas(ctx, j.Fitter, []float64{s.tau})
	if err != nil {
		return nil, err
	}
	// Half of the rows are noisier than all of them, so their first term may enter at a larger lambda.
	s.grid = tune.Lambdas(2*largest[0], j.Options.PathLength, cmp.Or(o.MinRatio, tune.MinRatio)/2)
	if o.MinRatio == 0 && len(s.grid) > 1 {
		s.grid = append(s.grid, tune.Beyond(s.grid, tune.MinRatio/2*j.Reach())...)
	}
	for feature := range s.features {
		if j.Whole.X.Void(feature) {
			continue
		}
		if s.penalised(engine.Term{Feature: feature}) {
			s.candidates++
		}
		for _, b := range j.Listed {
			if t := (engine.Term{Block: 1 + b, Feature: feature}); s.penalised(t) && s.mayDeviate(t) {
				s.candidates++
			}
		}
	}
	s.candidates *= len(j.Columns)
	s.budget = max(1, int(math.Sqrt(j.Options.FalseSelections*(2*j.Options.Threshold-1)*float64(s.candidates))))
	s.bar = -distuv.UnitNormal.Quantile(min(1, float64(s.budget)/float64(max(1, s.candidates))) / 2)
	return s, nil
}

// mayDeviate reports whether a term's grouping may deviate, and its feature varies within one of its block's cells.
func (s *selector) mayDeviate(t engine.Term) bool {
	block, tau := &s.Blocks[t.Block], s.tau
	if s.Groupings != nil {
		tau = float64(s.TausAt(tau)[block.Grouping])
	}
	return !math.IsInf(tau, 1) && slices.ContainsFunc(block.Groups, func(g int) bool { return !s.Whole.X.Constant(g, t.Feature) })
}

// penalised reports whether the data, and not a penalty factor, decide if a term is in the model.
func (s *selector) penalised(t engine.Term) bool {
	factor := s.Blocks[t.Block].Factor(t.Feature)
	return factor > 0 && !math.IsInf(factor, 1)
}

func (s *selector) resample(ctx context.Context, i, threads int) (*StabilityPart, error) {
	plan := engine.PlanFolds(s.Options)
	plan.Folds, plan.Seed, plan.Even = 2, tune.Seed(plan.Seed, fmt.Sprint("halves ", i/2)), true
	halves, err := s.Layout.Deal(s.Response, plan)
	if err != nil {
		return nil, err
	}
	runner, err := s.Without(ctx, halves, i%2, threads)
	if err != nil {
		return nil, err
	}
	f := *s.Fitter
	f.Options.Threads = threads
	var selected []engine.TermValue
	var last *solve.Solution
	err = runner.Solve(ctx, &f, engine.Searching, []engine.Run{{Fold: engine.AllRows, Tau: s.tau, Lambdas: s.grid, Emit: func(next engine.Solved) error {
		found := slices.DeleteFunc(engine.Terms(next.Solution), func(t engine.TermValue) bool { return !s.penalised(t.Term) })
		if len(found) > s.budget {
			return engine.ErrEnough
		}
		selected, last = found, next.Solution
		return f.Certify(next.Solution)
	}}})
	if err != nil {
		return nil, err
	}
	part := &StabilityPart{Resample: i, Tau: coef.Float(s.tau), Candidates: s.candidates}
	if len(selected) == 0 {
		return part, nil
	}
	slices.SortStableFunc(selected, func(a, b engine.TermValue) int {
		return cmp.Compare(math.Copysign(1, b.Value), math.Copysign(1, a.Value))
	})
	terms := make([]engine.Term, len(selected))
	for k, strength := range s.Strengths(halves, i%2, last, selected) {
		terms[k] = selected[k].Term
		named := s.Name(terms[k], s.features)
		if selected[k].Value > 0 {
			part.Positive = append(part.Positive, named)
		} else {
			part.Negative = append(part.Negative, named)
		}
		if !(strength >= s.bar) {
			part.Faint = append(part.Faint, named)
		}
	}
	for _, found := range s.Support(terms, threads) {
		part.Support = append(part.Support, found.Support)
	}
	return part, nil
}
