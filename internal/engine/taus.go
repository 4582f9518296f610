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
			taus[k] = atLeast(own, tau)
		}
		f.order(taus, 0, candidates)
		sets = append(sets, f.tauOf(taus))
	}
	slices.Sort(sets)
	return slices.Compact(sets)
}

// atLeast returns the least of the ascending candidates that is not below tau, or else the greatest.
func atLeast(candidates []coef.Float, tau coef.Float) coef.Float {
	at, _ := slices.BinarySearch(candidates, tau)
	return candidates[min(at, len(candidates)-1)]
}

// order moves the taus around grouping k's, so that no grouping's is below that of the one that it is nested in. The s_b of
// a block's children add up to at least its own, so an effect that they all share is then never cheaper in them than in it.
// A grouping whose taus the caller named, or that has no choice, is left out of this.
func (f *Fitter) order(taus []coef.Float, k int, candidates [][]coef.Float) {
	chosen := func(g int) bool { return len(candidates[g]) > 1 && f.Options.TausBy[f.Groupings[g].Column] == nil }
	bound := func(inner int) bool { return f.Groupings[inner].Within != "" && chosen(inner) && chosen(inner-1) }
	for inner := k; inner > 0 && bound(inner); inner-- {
		taus[inner-1] = atLeast(candidates[inner-1], min(taus[inner-1], taus[inner]))
	}
	for inner := 1; inner < len(taus); inner++ {
		if bound(inner) {
			taus[inner] = atLeast(candidates[inner], max(taus[inner-1], taus[inner]))
		}
	}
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
		untried := f.untried(f.allowed(curves), k, candidates)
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

// untried returns, ascending, the sets without a curve in which grouping k departs from the best.
func (f *Fitter) untried(curves []tune.Curve, k int, candidates [][]coef.Float) (sets []float64) {
	best, _ := rule(f.Options.Score, spec.Best).Choose(curves)
	for _, candidate := range candidates[k] {
		taus := slices.Clone(f.TausAt(float64(curves[best].Tau)))
		taus[k] = candidate
		f.order(taus, k, candidates)
		set := f.tauOf(taus)
		if !slices.ContainsFunc(curves, func(c tune.Curve) bool { return float64(c.Tau) == set }) {
			sets = append(sets, set)
		}
	}
	return slices.Compact(sets)
}
