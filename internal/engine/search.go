package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/riata/internal/data"
	"example.com/riata/internal/model"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/tune"
)

// relaxations are the shares of the shrinkage that cross-validation tries undoing. They stop short of 1,
// where a fit with many terms has no unique or no finite solution.
var relaxations = []float64{0, 0.5, 0.75, 0.95}

// From largeTable cells on, the lambdas between those of a coarse search cost enough to be left out where they
// promise less than largeSlack of the score.
const largeTable, largeSlack = 1_000_000, 0.0005

// Taus returns the taus to try, ascending.
func (f *Fitter) Taus(crossValidated bool) []float64 {
	if f.Groupings != nil {
		return f.diagonal(crossValidated)
	}
	return Taus(f.Options, f.Base.Groups, crossValidated)
}

// Taus returns the taus that a fit to these groups tries, ascending.
func Taus(o spec.Options, groups []model.Group, crossValidated bool) []float64 {
	switch {
	case groups[0].Name != "" && len(o.Taus) > 0:
		taus := make([]float64, len(o.Taus))
		for k, tau := range o.Taus {
			taus[k] = float64(tau)
		}
		slices.Sort(taus)
		return slices.Compact(taus)
	case len(groups) == 1:
		return []float64{math.Inf(1)}
	case !crossValidated:
		return []float64{1}
	}
	s := make([]float64, len(groups))
	for g, share := range shares(groups) {
		s[g] = spec.GroupWeight(o, groups[g].Name, share)
	}
	return spec.Taus(o.Estimator, tune.Taus(s))
}

// shares returns each group's part of the rows' weight.
func shares(groups []model.Group) []float64 {
	total, parts := 0.0, make([]float64, len(groups))
	for _, group := range groups {
		total += group.Weight
	}
	for g, group := range groups {
		parts[g] = group.Weight / total
	}
	return parts
}

// SoleTau returns the tau of work that does not cross-validate.
func (f *Fitter) SoleTau() (float64, error) {
	taus := f.Taus(false)
	if len(taus) > 1 {
		return 0, &data.InputError{Problem: "only cross-validation can choose among several taus", Hint: "name one", Setting: "taus"}
	}
	return taus[0], nil
}

// lambdas returns the descending path of each tau.
func (f *Fitter) lambdas(ctx context.Context, b Backend, taus []float64) (paths [][]float64, err error) {
	largest := make([]float64, len(taus))
	if len(f.Options.Lambdas) == 0 {
		largest, err = b.LargestLambdas(ctx, f, taus)
	}
	for _, first := range largest {
		paths = append(paths, spec.Path(f.Options, first))
	}
	return paths, err
}

// search scores the paths of the given taus.
func (f *Fitter) search(ctx context.Context, b Backend, taus []float64) ([]tune.Curve, error) {
	o := f.Options
	lambdas, err := f.lambdas(ctx, b, taus)
	if err != nil {
		return nil, err
	}
	grid := tune.Grid{Taus: taus, Lambdas: lambdas, Relaxations: relaxations[:1], Extend: spec.ExtendsPath(o), Reach: f.Reach(), Rule: rule(o.Score, o.Select)}
	// A path that the caller shaped is solved whole. So is a secret one, where a closer look would show the best.
	_, blind := b.(Blind)
	grid.Coarse = spec.ExtendsPath(o) && o.PathLength == tune.PathLength && !blind
	grid.Kept = f.KeptTaus
	if len(o.Taus) > 0 {
		grid.Kept = taus
	}
	if f.Base.Rows*len(f.Centers) >= largeTable {
		grid.Slack = largeSlack
	}
	if o.Relax {
		grid.Relaxations = relaxations
	}
	return tune.Search(ctx, grid, b.Scorer(f, grid))
}

// CrossValidate scores the paths of the given taus, and chooses among them.
func (f *Fitter) CrossValidate(ctx context.Context, b Backend, taus []float64) (*model.CV, error) {
	o := f.Options
	found, err := f.search(ctx, b, taus)
	if err == nil && f.mayRevise() && f.reviseLevels(found) {
		found, err = f.search(ctx, b, taus)
	}
	if errors.Is(err, tune.ErrNoScore) {
		return nil, NoPairs(o.Score)
	}
	if err != nil {
		return nil, err
	}
	return NewCV(o.Score, f.Folds, found, o.Select), nil
}

// Reach returns the share of a path's largest lambda from which its last feature may enter.
func (f *Fitter) Reach() float64 { return f.Blocks.Reach(f.Options, f.Prices) }

// Tune returns the cross-validation of all the fit's taus, with its baseline.
func (f *Fitter) Tune(ctx context.Context, b Backend) (*model.CV, error) {
	cv, err := f.SearchTaus(ctx, b, f.Taus(true))
	if err != nil {
		return nil, err
	}
	name, first := f.baseline()
	cv.Baseline = name
	if !first {
		cv.Null, err = f.baselineScore(ctx, b)
	}
	return cv, err
}

// baseline names the model that a fit must beat, and reports whether a path's first score is its.
func (f *Fitter) baseline() (name string, first bool) {
	o, levels := f.Options, len(f.Present) > 1 && (f.Base.AbsorbsLevels() || !f.Options.NoIntercept && f.Options.GroupIntercepts != spec.None)
	free := slices.Contains(f.Blocks[0].Factors, 0)
	switch {
	case levels && free:
		name = "the groups' levels and the unpenalised features alone"
	case levels:
		name = "the groups' levels alone"
	case free:
		name = "the unpenalised features alone"
	default:
		name = "the empty model"
	}
	// The first model of a default lasso path is the baseline, unless lambda has erased the levels there. But
	// the least effect that enters in a fold already ranks its rows.
	shrunk := levels && !f.Base.AbsorbsLevels() && o.GroupIntercepts == spec.Shrunk
	return name, o.Lambdas == nil && spec.IsLasso(o) && o.Ridge < 1 && !shrunk && !o.Score.HigherIsBetter()
}

// baselineLambdas is the length of a path on which only the groups' levels move.
const baselineLambdas = 16

// baselineScore returns the best score of a model with no penalised feature.
func (f *Fitter) baselineScore(ctx context.Context, b Backend) (float64, error) {
	grid := tune.Grid{Taus: []float64{Baseline}, Relaxations: relaxations[:1], Extend: true, Reach: 1, Rule: rule(f.Options.Score, spec.Best)}
	largest, err := b.LargestLambdas(ctx, f, grid.Taus)
	if err != nil {
		return 0, err
	}
	grid.Lambdas = [][]float64{tune.Lambdas(largest[0], baselineLambdas, tune.MinRatio)}
	curves, err := tune.Search(ctx, grid, b.Scorer(f, grid))
	if err != nil {
		return 0, err
	}
	_, best := grid.Choose(curves)
	return curves[0].Mean[best], nil
}

func rule(score outcome.Score, r spec.Rule) tune.Rule {
	return tune.Rule{Maximize: score.HigherIsBetter(), OneSE: r == spec.OneSE}
}

// NewCV chooses among curves, of which there must be at least one.
func NewCV(score outcome.Score, folds int, curves []tune.Curve, r spec.Rule) *model.CV {
	cv := &model.CV{Score: score, Folds: folds, Curves: curves}
	cv.Curve, cv.Index = rule(score, r).Choose(curves)
	chosen := curves[cv.Curve]
	cv.Error, cv.Null = model.Estimate{Mean: chosen.Mean[cv.Index], SE: chosen.SE[cv.Index]}, chosen.Mean[0]
	// A term can just enter a fold's first fit, and relaxing would give it its whole effect.
	if plain := slices.IndexFunc(curves, func(c tune.Curve) bool { return c.Tau == chosen.Tau && c.Relaxation == 0 }); plain >= 0 {
		cv.Null = curves[plain].Mean[0]
	}
	return cv
}

// Among chooses again, among those of a cross-validation's curves that have one of the given taus.
func (f *Fitter) Among(cv *model.CV, taus ...float64) *model.CV {
	curves := slices.DeleteFunc(slices.Clone(cv.Curves), func(c tune.Curve) bool { return !slices.Contains(taus, float64(c.Tau)) })
	return NewCV(cv.Score, cv.Folds, curves, f.Options.Select)
}

// NoPairs is the error of a score of pairs that no fold has.
func NoPairs(score outcome.Score) error {
	return &data.InputError{
		Problem: fmt.Sprintf("no fold has a pair of rows for the %s to compare", score),
		Hint:    "use fewer folds, or score by deviance", Setting: "score",
	}
}

// Estimate summarises the folds' scores, and is nil if none has one.
func Estimate(scores []tune.Score) *model.Estimate {
	mean, se := tune.Summarize(scores)
	if math.IsNaN(mean) {
		return nil
	}
	return &model.Estimate{Mean: mean, SE: se}
}
