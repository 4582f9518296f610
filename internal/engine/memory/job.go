package memory

import (
	"context"
	"math"
	"slices"

	"example.com/riata/internal/design"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/model"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/score"
	"example.com/riata/internal/solve"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/tune"
)

// A Job is a fitter of one outcome, with its backend.
type Job struct {
	*engine.Fitter
	Runs     engine.ByRuns
	Layout   *Layout
	Response *outcome.Response
	// Whole is the split of all rows. FoldOf holds each row's fold, in the layout's order, or is nil.
	Whole  *engine.Split
	FoldOf []int32
	// reduced is nil unless the splits hold pseudo-rows.
	reduced *engine.Reduced
}

// Job prepares the fit of outcome k. With folds, it can cross-validate.
func (l *Layout) Job(ctx context.Context, k int, o spec.Options, folds bool) (*Job, error) {
	r, err := l.Response(k, o)
	if err != nil {
		return nil, err
	}
	return l.fastestJob(ctx, k, r, o, folds)
}

// Reweighted prepares the cross-validated fit of the first outcome under other weights, given by the
// table's row. Where those leave a fold column with one label, the folds are dealt instead.
func (l *Layout) Reweighted(ctx context.Context, weights []float64, o spec.Options) (*Job, error) {
	r, err := l.Response(0, o)
	if err != nil {
		return nil, err
	}
	r.Weights = l.Gather(weights)
	if l.Data.Roles.Fold != "" {
		if _, folds := l.number(l.Data.Fold, r); folds < 2 {
			dealt, unfolded := *l, *l.Data
			unfolded.Roles.Fold, dealt.Data = "", &unfolded
			l = &dealt
		}
	}
	return l.fastestJob(ctx, 0, r, o, true)
}

// fastestJob prepares a fit from the rows or from their moments, whichever should be faster.
func (l *Layout) fastestJob(ctx context.Context, k int, r *outcome.Response, o spec.Options, folds bool) (j *Job, err error) {
	if l.worthReducing(o.WithDefaults(), folds) {
		j, err = l.MomentsJob(ctx, k, r, o, folds)
	} else {
		j, err = l.RowsJob(k, r, o, folds)
	}
	if err != nil {
		return nil, err
	}
	return j, j.FindLevels(ctx, j.Runs)
}

// newJob returns a job that still lacks its fitter and splits, and what the rows tell of the sample.
func (l *Layout) newJob(k int, r *outcome.Response, o spec.Options, folds bool) (j *Job, s engine.Sample, err error) {
	if _, flat := r.Flat(r.Weights); flat {
		return nil, s, engine.FlatOutcome(r.Name)
	}
	d := l.Data
	j = &Job{Layout: l, Response: r}
	s.Base = model.Model{Outcome: r.Name, Labels: r.Labels, Roles: d.Roles, Encoding: d.Encoding, Notes: d.Notes, Groups: l.groups(r)}
	s.Groupings = d.Groupings
	for i := range d.Rows {
		if !d.HasOutcome(k, i) {
			s.Base.Dropped++
		}
	}
	s.Overlap = j.overlap
	s.Bound = func(g int) *outcome.Bound {
		bound, _ := r.Bound(r.Weights, l.Starts[g], l.Starts[g+1])
		return bound
	}
	if err := j.describeStrata(&s); err != nil {
		return nil, s, err
	}
	if folds {
		j.FoldOf, err = l.Folds(r, engine.PlanFolds(o))
		s.Folds = countFolds(j.FoldOf)
	}
	return j, s, err
}

// RowsJob prepares a fit from the rows themselves.
func (l *Layout) RowsJob(k int, r *outcome.Response, o spec.Options, folds bool) (*Job, error) {
	j, s, err := l.newJob(k, r, o, folds)
	if err != nil {
		return nil, err
	}
	x, err := l.whole(r.Weights, o)
	if err != nil {
		return nil, err
	}
	s.Base.Means, s.Base.Scales, s.Centers = x.Means, x.Scales, x.Centers
	s.Spread, s.Size, s.Missing = engine.Spread(r.Y, r.Offset, x.Weights, o), x.Size, x.Missing
	s.Absorbed = j.absorbed(x)
	j.Whole = &engine.Split{X: x, Loss: r.Loss(x.Weights)}
	j.Runs.Runner = j.splits(l.folding(j.FoldOf))
	j.Fitter, err = engine.NewFitter(s, o)
	return j, err
}

// groups counts each group's rows.
func (l *Layout) groups(r *outcome.Response) []model.Group {
	groups := make([]model.Group, len(l.Labels))
	for g := range groups {
		group := &groups[g]
		group.Name = l.Labels[g]
		if r.Family.Columns != nil {
			group.Counts = make([]int, len(r.Labels))
		}
		for i := l.Starts[g]; i < l.Starts[g+1]; i++ {
			if r.Weights[i] == 0 {
				continue
			}
			group.Rows++
			group.Weight += r.Weights[i]
			if group.Counts != nil {
				group.Counts[r.Class(i)]++
			} else {
				group.Events += r.Class(i)
			}
		}
	}
	return groups
}

func (j *Job) splits(folding *folding) engine.Splits {
	return func(fold int) *engine.Split {
		if fold == engine.AllRows {
			return j.Whole
		}
		r := j.Response
		weights, held := r.HoldOut(folding.of, fold)
		s := newSplit(folding.views[fold].get(func() *design.Design { return j.Layout.View(weights, j.Options, 1) }), r, weights)
		judge := j.Judge(held, weights)
		s.Score = func(g int, _ *solve.Solution, eta []float64) tune.Score { return judge(g, eta) }
		return s
	}
}

func newSplit(x *design.Design, r *outcome.Response, weights []float64) *engine.Split {
	if eta, flat := r.Flat(weights); flat {
		return &engine.Split{X: x, Flat: slices.Repeat([]float64{eta}, len(weights))}
	}
	return &engine.Split{X: x, Loss: r.Loss(x.Weights)}
}

// Judge returns the score of the held-out rows, where the others have the training weights.
func (j *Job) Judge(held score.HeldOut, training []float64) score.Func {
	free := outcome.Free{
		Levels:   j.Options.GroupIntercepts == spec.Free && !j.Options.NoIntercept && !j.Base.AbsorbsLevels() && len(j.Present) > 1,
		Features: slices.Contains(j.Blocks[0].Factors, 0) || slices.Contains(j.Blocks[1].Factors, 0),
	}
	return j.Response.Judge(j.Options.Score, held, training, free)
}

// Without returns a runner of the rows outside a fold.
func (j *Job) Without(ctx context.Context, foldOf []int32, fold, threads int) (engine.Splits, error) {
	rest, o := *j.Response, j.Options
	rest.Weights, _ = rest.HoldOut(foldOf, fold)
	o.Threads = threads
	if j.reduced != nil {
		rows, err := j.Layout.reduce(ctx, &rest, nil, o)
		return rows.Split, err
	}
	s := newSplit(j.Layout.View(rest.Weights, o, threads), &rest, rest.Weights)
	return func(int) *engine.Split { return s }, nil
}

// overlap is the sample's Overlap. It stops at the first sign of one.
func (j *Job) overlap(feature int) float64 {
	values := j.Layout.Data.Feature(feature)
	lo, hi := [2]float64{math.Inf(1), math.Inf(1)}, [2]float64{math.Inf(-1), math.Inf(-1)}
	overlap := 0.0
	for at := 0; at < len(j.Layout.Order) && overlap <= 0; at++ {
		if j.Response.Weights[at] == 0 {
			continue
		}
		x, class := values[j.Layout.Order[at]], j.Response.Class(at)
		if math.IsNaN(x) {
			x = j.Base.Means[feature]
		}
		lo[class], hi[class] = min(lo[class], x), max(hi[class], x)
		overlap = min(hi[0]-lo[1], hi[1]-lo[0])
	}
	return overlap
}
