package engine

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/riata/internal/coef"
	"example.com/riata/internal/data"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/model"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/spec"
)

// A Sample is what a backend tells of its rows, before anything is solved. Its groups are the backend's,
// and may include empty ones. A function is nil where the backend cannot tell.
type Sample struct {
	// Base is the model but for its options and solution.
	Base model.Model
	// Groupings is nil unless there are several. The backend's groups are then their cells.
	Groupings []data.Partition
	// Centers is what the backend subtracts from the features on all rows.
	Centers []float64
	// Folds is the number of folds. It is needed only to cross-validate.
	Folds int

	// Spread is the root mean square of the outcome less any offset, about its mean if there is an intercept.
	// It is needed only under squared loss.
	Spread float64
	// Missing holds the share of each feature's values that are missing, by weight. It may be nil.
	Missing []float64

	// Size returns the root mean square of a feature, as the solver sees it.
	Size func(feature int) float64
	// Bound returns the bound that a group's outcomes are all at, or nil.
	Bound func(g int) *outcome.Bound
	// Overlap returns the length of a feature's range that both labels cover, which is negative for a gap.
	Overlap func(feature int) float64
	// Absorbed lists the features that vary, but not within any stratum, so that the loss ignores their common effect.
	Absorbed []int
	// Baselines gives a model its baseline hazards, given every row's linear predictor.
	Baselines func(m *model.Model, eta []float64)
}

// A Fitter fits one outcome. Its Base has the options, and only the groups with rows.
type Fitter struct {
	Sample
	// Options has its defaults written out.
	Options spec.Options
	Family  *outcome.Family
	// Description says what the coefficients are. Present lists the backend's groups that are in Base.
	spec.Description
	Present []int
	// Listed holds the groups that the model lists, as indices into the blocks after the first. With one grouping it is Present.
	Listed []int
	// LevelErrors holds the standard error of each of those blocks' levels, where there are several groupings. It may be nil.
	LevelErrors []float64
	// Candidates counts the features that are not left out, at every site.
	Candidates int
	// Prices bounds what the penalised features pay for an effect of one size, which sets how far a path must reach.
	Prices spec.Range
	Meter  *Meter

	// KeptTaus lists those whose own best a search must find, even if they are beaten.
	KeptTaus []float64

	// searched holds what the searches remember of their paths.
	searched map[pathKey]*history
	// tauSets holds the set of taus that each number stands for, where the groupings' differ.
	tauSets map[float64][]coef.Float
	// radii holds the caller's radius for each block, and is nil where none were given.
	radii []float64
	// piloting says that the problems are a Pilot's.
	piloting bool
}

// NewFitter checks valid options against a sample.
func NewFitter(s Sample, o spec.Options) (*Fitter, error) {
	f := &Fitter{Sample: s, Options: o.WithDefaults(), Family: o.Family.For(s.Base.Roles).Family(), Meter: NewMeter(o.Progress, s.Base.Outcome)}
	f.tauSets = map[float64][]coef.Float{}
	f.Base.Family, f.Base.Options, f.Base.Groups = f.Family.Name, o, nil
	f.Base.Options.Threads, f.Base.Options.Progress = 0, nil   // they do not change the model
	f.Base.Options.GroupIntercepts = f.Options.GroupIntercepts // a file that names none is of an older default
	f.Base.Roles.Outcomes, f.Base.Rows = []string{s.Base.Outcome}, 0
	for g, group := range s.Base.Groups {
		if group.Rows > 0 {
			f.Present, f.Base.Groups = append(f.Present, g), append(f.Base.Groups, group)
			f.Base.Rows += group.Rows
		}
	}
	f.nameGroupings()
	var err error
	f.Options, err = spec.ForGroupings(f.Options, f.Base.GroupColumns())
	if err != nil {
		return nil, err
	}
	if f.Options.Unit == 0 && f.Family.Squared && o.Radii == nil {
		f.Options.Unit = s.Spread
	}
	f.Options.Unit = cmp.Or(f.Options.Unit, 1)
	if err := f.describe(s.Base.GroupNames()); err != nil {
		return nil, explained(err, s.Base.Notes)
	}
	f.Base.Notes = slices.Concat(s.Base.Notes, f.sampleNotes())
	f.leaveOutAbsorbed()
	f.giveRhos()
	f.Candidates, f.Base.Levels = f.Blocks.Candidates(s.Base.Encoding.Width()), f.knownLevels()
	f.Prices = f.Blocks.Prices(f.Options, s.Base.Encoding.Width(), s.Size)
	f.radii, err = f.Blocks.Radii(f.Options, f.Present)
	return f, err
}

// Fit returns the model that cross-validation chooses, or the one that the options name.
func (f *Fitter) Fit(ctx context.Context, b Backend) (*model.Model, error) {
	c, err := f.Choose(ctx, b)
	if err != nil {
		return nil, err
	}
	r, err := b.Fit(ctx, f, c)
	if err != nil {
		return nil, err
	}
	if r.Choice != nil {
		c = f.revealed(*r.Choice)
	}
	return f.Model(c, r), nil
}

// Choose returns the setting of the model that Fit returns.
func (f *Fitter) Choose(ctx context.Context, b Backend) (Choice, error) {
	if err := b.Support().Check(f.Base.Roles, f.Base.Options); err != nil {
		return Choice{}, err
	}
	if err := f.FindLevels(ctx, b); err != nil {
		return Choice{}, err
	}
	if !spec.CrossValidates(f.Options) {
		return f.givenChoice(f.Taus(false)[0], f.Options.Lambdas[0]), nil
	}
	if blind, ok := b.(Blind); ok {
		return Choice{}, f.chooseBlindly(ctx, blind)
	}
	cv, err := f.Tune(ctx, b)
	if err != nil {
		return Choice{}, err
	}
	return ChoiceOf(cv), nil
}

// givenChoice is for a setting that cross-validation has not tuned: relaxing then undoes all shrinkage.
func (f *Fitter) givenChoice(tau, lambda float64) Choice {
	c := Choice{Tau: tau, Lambda: lambda}
	if f.Options.Relax {
		c.Relaxation = 1
	}
	return c
}

// Spread returns a Sample's Spread, given weights that sum to 1. offset may be nil.
func Spread(y, offset, weights []float64, o spec.Options) float64 {
	target := slices.Clone(y)
	for i, shift := range offset {
		if weights[i] > 0 {
			target[i] -= shift
		}
	}
	center := 0.0
	if !o.NoIntercept {
		center = kernel.Dot(target, weights)
	}
	_, squares, _, _ := kernel.Summary(target, weights, center)
	return math.Sqrt(squares)
}
