package engine

import (
	"math"
	"slices"

	"example.com/riata/internal/model"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/tune"
)

// With several groupings, a backend's groups are cells: the distinct combinations of their labels. The groups
// that have coefficients, and that a model lists, are blocks of cells. This file goes from the one to the other.

// describe sets the fitter's blocks, columns and limits, and refuses options that no solver takes with them.
func (f *Fitter) describe(cells []string) (err error) {
	e := f.Base.Encoding
	f.Columns = f.Family.ColumnsOf(f.Base.Outcome, f.Base.Labels)
	f.Lower, f.Upper, err = spec.FeatureLimits(e, f.Options)
	if err != nil {
		return err
	}
	if f.Groupings == nil {
		f.Listed = f.Present
		f.Blocks, err = spec.NewBlocks(f.Options, e, cells, f.Present)
	} else {
		f.Blocks, f.Listed, err = spec.NestedBlocks(f.Options, e, f.Groupings, f.Present)
	}
	if err != nil || f.IsArrow() {
		return err
	}
	has := "limits"
	switch {
	case len(f.Columns) > 1:
		has = "a multinomial outcome"
	case f.Groupings != nil:
		has = "several groupings"
	}
	return spec.CheckLasso(f.Options, has)
}

// HasDenseFit reports whether ridge regression with random slopes takes the problem. It keeps no limits.
func (f *Fitter) HasDenseFit() bool { return f.Lower == nil }

// nameGroupings gives the base its groupings.
func (f *Fitter) nameGroupings() {
	f.Base.Groupings = nil
	for _, p := range f.Groupings {
		f.Base.Groupings = append(f.Base.Groupings, model.Grouping{Column: p.Column, Within: p.Within})
	}
}

// giveRhos sets the levels of each grouping whose rho the caller gave.
func (f *Fitter) giveRhos() {
	for k, grouping := range f.Base.Groupings {
		if rho := spec.RhoOf(f.Options, grouping.Column); rho != nil && f.RandomLevels() {
			f.Base.Groupings[k].Levels = &model.Levels{Rho: *rho}
		}
	}
}

// cellsOf returns the places in Present of the cells of the model's k-th group.
func (f *Fitter) cellsOf(k int) (places []int) {
	for _, cell := range f.Blocks[1+f.Listed[k]].Groups {
		if place, found := slices.BinarySearch(f.Present, cell); found {
			places = append(places, place)
		}
	}
	return places
}

// Groups returns the groups that the model lists.
func (f *Fitter) Groups() []model.Group {
	if f.Groupings == nil {
		return slices.Clone(f.Base.Groups)
	}
	var all []model.Group
	for k, p := range f.Groupings {
		for b, name := range p.Names {
			group := model.Group{Name: name, Grouping: p.Column, Label: p.Labels[b]}
			if p.Parents != nil {
				group.Parent = f.Groupings[k-1].Names[p.Parents[b]]
			}
			all = append(all, group)
		}
	}
	groups := make([]model.Group, len(f.Listed))
	for k, b := range f.Listed {
		groups[k] = all[b]
		for _, place := range f.cellsOf(k) {
			groups[k].Include(f.Base.Groups[place])
		}
		if f.LevelErrors != nil {
			groups[k].LevelSE = f.LevelErrors[b]
		}
	}
	return groups
}

// Described returns the model but for its solution.
func (f *Fitter) Described() model.Model {
	m := f.Base
	m.Groups, m.Groupings = f.Groups(), slices.Clone(m.Groupings)
	return m
}

// GroupScores returns the score of each of the model's groups, given that of each of those Present.
func (f *Fitter) GroupScores(score func(place int) tune.Score) []tune.Score {
	sums := make([]tune.Score, len(f.Listed))
	for k := range sums {
		for _, place := range f.cellsOf(k) {
			sums[k].Add(score(place))
		}
	}
	return sums
}

// Errors returns the score of each of the model's groups, given every fold's for each of those Present in turn.
func (f *Fitter) Errors(scores []tune.Score) []*model.Estimate {
	byFold := make([][]tune.Score, f.Folds)
	for fold := range byFold {
		byFold[fold] = f.GroupScores(func(place int) tune.Score { return scores[place*f.Folds+fold] })
	}
	estimates, own := make([]*model.Estimate, len(f.Listed)), make([]tune.Score, f.Folds)
	for k := range estimates {
		for fold := range own {
			own[fold] = byFold[fold][k]
		}
		estimates[k] = Estimate(own)
	}
	return estimates
}

// deviationWeights returns the weight of each block's penalty at a tau, which is infinite where it may not deviate.
func (f *Fitter) deviationWeights(tau float64, shares []float64) []float64 {
	if f.Groupings == nil {
		return f.Blocks.Weights(&f.Options, tau, shares)
	}
	weights, taus := f.Blocks.Weights(&f.Options, 1, shares), f.TausAt(tau)
	for b, block := range f.Blocks[1:] {
		weights[b] *= float64(taus[block.Grouping])
	}
	if math.IsInf(slices.Min(weights), 1) {
		return nil
	}
	return weights
}
