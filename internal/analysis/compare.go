// Package analysis asks questions of the data that take many fits: whether sharing helped, and which
// effects are stable.
package analysis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/riata/internal/coef"
	"example.com/riata/internal/data"
	"example.com/riata/internal/design"
	"example.com/riata/internal/each"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/engine/memory"
	"example.com/riata/internal/model"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/tune"
)

// methods is in the order of a part's Scores. The last is there only if it was asked for. A part ends at Shared if
// it is from the first release, or if the problem has no dense fit.
var methods = []model.Method{model.Pooled, model.PooledIntercepts, model.Separate, model.Shared, model.Mixed, model.Blended}

// A ComparePart is the work of Compare on one outer fold.
type ComparePart struct {
	Fold   int           `json:"fold"`
	Folds  int           `json:"folds"`
	Score  outcome.Score `json:"score"`
	Groups []string      `json:"groups"`
	// Scores holds, for each method, a sum and a weight for each group and then for all rows.
	Scores [][][2]coef.Float `json:"scores"`
}

// Compare asks whether sharing helped. On each of several outer folds it tunes and fits every Method to
// the other rows, and scores it on the fold's. The data must have groups, and one outcome.
func Compare(ctx context.Context, d *data.Data, o spec.Options) (*model.Comparison, error) {
	c, err := newContest(ctx, d, o)
	if err != nil {
		return nil, err
	}
	parts := make([]*ComparePart, c.folds)
	for fold := range parts {
		parts[fold], err = c.part(ctx, fold, engine.AsPart(o.Progress, fold, c.folds))
		if err != nil {
			return nil, err
		}
	}
	return MergeComparison(parts)
}

// CompareFolds returns the number of outer folds that Compare uses.
func CompareFolds(ctx context.Context, d *data.Data, o spec.Options) (int, error) {
	c, err := newContest(ctx, d, o)
	if err != nil {
		return 0, err
	}
	return c.folds, nil
}

// CompareFold does the work of Compare on one outer fold, so that the folds can run apart.
func CompareFold(ctx context.Context, d *data.Data, o spec.Options, fold int) (*ComparePart, error) {
	c, err := newContest(ctx, d, o)
	if err != nil {
		return nil, err
	}
	if fold < 0 || fold >= c.folds {
		return nil, fmt.Errorf("there is no outer fold %d of %d", fold, c.folds)
	}
	return c.part(ctx, fold, o.Progress)
}

// MergeComparison combines the part of every outer fold, in order.
func MergeComparison(parts []*ComparePart) (*model.Comparison, error) {
	if len(parts) == 0 {
		return nil, errors.New("there are no folds to merge")
	}
	reference, tried := slices.Index(methods, model.Shared), methods
	for fold, p := range parts {
		if p == nil || p.Fold != fold || p.Folds != len(parts) || !slices.Equal(p.Groups, parts[0].Groups) || len(p.Scores) <= reference ||
			!each.All(p.Scores, func(scores [][2]coef.Float) bool { return len(scores) == len(p.Groups)+1 }) {
			return nil, fmt.Errorf("the result of outer fold %d is missing, or belongs to another comparison", fold)
		}
		tried = tried[:min(len(tried), len(p.Scores))]
	}
	c := &model.Comparison{Score: parts[0].Score, Folds: len(parts), Groups: parts[0].Groups}
	byFold := func(method, g int) []tune.Score {
		scores := make([]tune.Score, len(parts))
		for fold, p := range parts {
			scores[fold] = tune.Score{Sum: float64(p.Scores[method][g][0]), Weight: float64(p.Scores[method][g][1])}
		}
		return scores
	}
	difference := func(method, g int) *model.Estimate {
		scores := byFold(method, g)
		for fold, shared := range byFold(reference, g) {
			scores[fold].Sum = tune.PastRounding(scores[fold].Sum-shared.Sum, shared.Sum)
		}
		return engine.Estimate(scores)
	}
	for k, method := range tried {
		overall := engine.Estimate(byFold(k, len(c.Groups)))
		if overall == nil {
			return nil, engine.NoPairs(c.Score)
		}
		result := model.MethodResult{Method: method, Overall: *overall, Difference: *difference(k, len(c.Groups))}
		for g := range c.Groups {
			result.Groups = append(result.Groups, engine.Estimate(byFold(k, g)))
			result.GroupDifferences = append(result.GroupDifferences, difference(k, g))
		}
		c.Methods = append(c.Methods, result)
	}
	return c, nil
}

// A contest is data dealt into outer folds.
type contest struct {
	*memory.Job
	// given is the caller's options, and of is each row's outer fold in the layout's order.
	given spec.Options
	of    []int32
	folds int
}

func newContest(ctx context.Context, d *data.Data, o spec.Options) (*contest, error) {
	j, err := memory.Prepare(ctx, d, o, false)
	if err != nil {
		return nil, err
	}
	if err := spec.CheckTunable(o, "a comparison"); err != nil {
		return nil, err
	}
	if len(j.Present) < 2 {
		return nil, &data.InputError{Problem: "a comparison needs at least two groups", Setting: "group"}
	}
	plan := engine.PlanFolds(o)
	plan.Folds, plan.Seed = j.Options.OuterFolds, tune.Seed(o.Seed, "compare")
	of, err := j.Layout.Folds(j.Response, plan)
	if err != nil {
		return nil, err
	}
	return &contest{j, o, of, int(slices.Max(of)) + 1}, nil
}

func (c *contest) part(ctx context.Context, fold int, progress func(spec.Progress)) (*ComparePart, error) {
	training, held := c.Response.HoldOut(c.of, fold)
	trial := &trial{layout: c.Layout, options: c.given, columns: len(c.Columns), training: make([]float64, c.Layout.Data.Rows)}
	for at, i := range c.Layout.Order {
		trial.training[i] = training[at]
	}
	etas, err := trial.run(ctx, progress)
	if err != nil {
		return nil, fmt.Errorf("without outer fold %d: %w", fold+1, err)
	}
	part := &ComparePart{Fold: fold, Folds: c.folds, Score: c.Options.Score, Groups: new(c.Described()).GroupNames()}
	judge := c.Judge(held, training)
	for _, method := range methods[:len(etas)] {
		var eta []float64
		for column := range slices.Chunk(etas[method], c.Layout.Data.Rows) {
			eta = append(eta, c.Layout.Gather(column)...)
		}
		byGroup := c.GroupScores(func(place int) tune.Score { return judge(c.Present[place], eta) })
		var scores [][2]coef.Float
		for _, s := range append(byGroup, judge(design.All, eta)) {
			scores = append(scores, [2]coef.Float{coef.Float(s.Sum), coef.Float(s.Weight)})
		}
		part.Scores = append(part.Scores, scores)
	}
	return part, nil
}
