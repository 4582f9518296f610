package engine

import (
	"context"
	"math"
	"slices"

	"example.com/riata/internal/coef"
	"example.com/riata/internal/model"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/tune"
)

// Each of several groupings has a tau of its own. Searches, runs and choices know such a set of taus by one
// number, its harmonic mean, which orders the sets from the freest to the pooled as a single tau does.

// TausAt returns the tau of each grouping in the set that a tau stands for, or nil if there is one grouping.
func (f *Fitter) TausAt(tau float64) []coef.Float {
	if f.Groupings == nil {
		return nil
	}
	if taus, known := f.tauSets[tau]; known {
		return taus
	}
	return slices.Repeat([]coef.Float{coef.Float(tau)}, len(f.Groupings))
}

// tauOf returns the number that stands for a set of taus. It must not be called while runs are being solved.
func (f *Fitter) tauOf(taus []coef.Float) float64 {
	if slices.Min(taus) == slices.Max(taus) {
		return float64(taus[0])
	}
	// Of two sets with one mean, this makes the greater that which prices the inner groupings higher, so that it wins a tie.
	const tilt = 1e-9
	sum := 0.0
	for k, tau := range taus {
		sum += (1 + tilt*float64(1+k)) / float64(tau)
	}
	mean := float64(len(taus)) / sum
	for known := f.tauSets[mean]; known != nil && !slices.Equal(known, taus); known = f.tauSets[mean] {
		mean = math.Nextafter(mean, 0)
	}
	f.tauSets[mean] = slices.Clone(taus)
	return mean
}

// candidates returns the taus that each grouping may take, ascending.
func (f *Fitter) candidates(crossValidated bool) [][]coef.Float {
	candidates, groups := make([][]coef.Float, len(f.Groupings)), f.Groups()
	for k, p := range f.Groupings {
		o := f.Options
		o.Taus = spec.TausOf(o, p.Column)
		own := slices.DeleteFunc(slices.Clone(groups), func(g model.Group) bool { return g.Grouping != p.Column })
		for _, tau := range Taus(o, own, crossValidated) {
			candidates[k] = append(candidates[k], coef.Float(tau))
		}
	}
	return candidates
}

// diagonal returns the sets in which all groupings have one tau, or the nearest above it that they may take.
func (f *Fitter) diagonal(crossValidated bool) (sets []float64) {
	candidates := f.candidates(crossValidated)
	for _, tau := range slices.Concat(candidates...) {
		taus := make([]coef.Float, len(candidates))
		for k, own := range candidates {
			above, _ := slices.BinarySearch(own, tau)
			taus[k] = own[min(above, len(own)-1)]
		}
		sets = append(sets, f.tauOf(taus))
	}
	slices.Sort(sets)
	return slices.Compact(sets)
}

// mostSweeps bounds the visits to each grouping.
const mostSweeps = 2

// SearchTaus cross-validates the given taus, which include the fit's own, and chooses among them. Several groupings then take turns to try
// each of their own, with the others held at the best so far, which takes far fewer paths than the full grid.
func (f *Fitter) SearchTaus(ctx context.Context, b Backend, taus []float64) (*model.CV, error) {
	cv, err := f.CrossValidate(ctx, b, taus)
	if err != nil || f.Groupings == nil {
		return cv, err
	}
	curves, candidates := cv.Curves, f.candidates(true)
	for turn := range mostSweeps * len(candidates) {
		k := len(candidates) - 1 - turn%len(candidates) // inner groupings first, so that they give up what an outer one explains
		untried := f.untried(f.allowed(curves), k, candidates[k])
		if untried == nil {
			continue
		}
		more, err := f.search(ctx, b, untried)
		if err != nil {
			return nil, err
		}
		curves = append(curves, more...)
	}
	for k := range curves {
		curves[k].Taus = f.TausAt(float64(curves[k].Tau))
	}
	return NewCV(cv.Score, cv.Folds, curves, f.Options.Select), nil
}

// allowed returns the curves whose taus the fit may choose.
func (f *Fitter) allowed(curves []tune.Curve) []tune.Curve {
	if pooled := math.Inf(1); !slices.Contains(f.Taus(true), pooled) {
		return slices.DeleteFunc(slices.Clone(curves), func(c tune.Curve) bool { return float64(c.Tau) == pooled })
	}
	return curves
}

// Allowed chooses again, without the pooled model if that was searched only as a yardstick.
func (f *Fitter) Allowed(cv *model.CV) *model.CV {
	return NewCV(cv.Score, cv.Folds, f.allowed(cv.Curves), f.Options.Select)
}

// untried returns, ascending, the sets without a curve that differ from the best in grouping k alone.
func (f *Fitter) untried(curves []tune.Curve, k int, candidates []coef.Float) (sets []float64) {
	best, _ := rule(f.Options.Score, spec.Best).Choose(curves)
	taus := slices.Clone(f.TausAt(float64(curves[best].Tau)))
	for _, candidate := range candidates {
		taus[k] = candidate
		set := f.tauOf(taus)
		if !slices.ContainsFunc(curves, func(c tune.Curve) bool { return float64(c.Tau) == set }) {
			sets = append(sets, set)
		}
	}
	return sets
}
