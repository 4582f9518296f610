package engine

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/coef"
	"example.com/riata/internal/model"
	"example.com/riata/internal/solve/structured"
	"example.com/riata/internal/spec"
)

// A stake is one coefficient in a feature's split: what it costs to grow, or how far it may.
type stake struct{ value, price, slack float64 }

// ambiguities lists the features whose split into common and deviation the data do not determine.
func (f *Fitter) ambiguities(m *model.Model, r *Result) (ambiguities []model.Ambiguity) {
	if m.Tau == coef.Inf || len(m.Groups) < 2 || !spec.HasCommon(f.Options.Estimator) || f.Options.Estimator == spec.PlugIn {
		return nil
	}
	features, slacks := m.Encoding.Features(), make([]float64, len(m.Radii))
	if m.Radii != nil {
		for k, used := range f.byModelBlock(f.attained(r)) {
			slacks[k] = max(0, float64(m.Radii[k]-used))
		}
	}
	var selected []int32
	groupShares := shares(m.Groups)
	found, pinned := map[int32]*model.Ambiguity{}, map[int32]bool{}
	for j, values := range byFeature(m) {
		if values == nil {
			continue
		}
		// Groups that agree to within the solver's error agree.
		size := floats.Norm(values, math.Inf(1))
		for k := range values {
			if math.Abs(values[k]) < 1e-6*size {
				values[k] = 0
			}
		}
		stakes, a := f.stakes(m, r, j, values, slacks, groupShares)
		if len(stakes) == 2 {
			a.Reason = model.OneGroup
		}
		if f.Options.Ridge == 0 && spec.IsL1(f.Options) {
			if down, up := reach(stakes, -1, m), reach(stakes, 1, m); down+up > 1e-3*size {
				a.Reason, a.Low, a.High = model.Tied, coef.Float(values[0]-down), coef.Float(values[0]+up)
			}
		}
		selected, found[int32(j)] = append(selected, int32(j)), &a
		pinned[int32(j)] = slices.ContainsFunc(stakes, func(s stake) bool {
			return math.IsInf(s.price, 1) || m.Relaxation > 0 && s.value == 0
		})
	}
	if !spec.IsL1(f.Options) {
		problem, _ := f.structured(r.Problem, r.Radii) // any error would have stopped the solve
		for _, j := range structured.Ties(problem, r.Solution, selected, func(j int32) bool { return !pinned[j] }) {
			found[j].Reason = model.Tied
		}
	}
	for _, j := range selected {
		if a := found[j]; a.Reason != "" {
			a.Feature = features[j]
			ambiguities = append(ambiguities, *a)
		}
	}
	return ambiguities
}

// byFeature returns each selected feature's common effect and then its deviations, and nil for the others.
func byFeature(m *model.Model) [][]float64 {
	values := make([][]float64, len(m.Means))
	for k, effects := range slices.Concat([]coef.Effects{m.Common}, m.Deviations) {
		for i, j := range effects.Index {
			if values[j] == nil {
				values[j] = make([]float64, 1+len(m.Groups))
			}
			values[j][k] = effects.Value[i]
		}
	}
	return values
}

// stakes returns what moves when feature j's common effect rises: that effect, and then minus the
// deviation of each group in which the feature varies.
func (f *Fitter) stakes(m *model.Model, r *Result, j int, values, slacks, shares []float64) ([]stake, model.Ambiguity) {
	take := func(k int, value, weight float64, factor float64) stake {
		s := stake{value: value, price: weight * factor}
		if m.Radii != nil && factor == 0 {
			s.slack = math.Inf(1)
		} else if m.Radii != nil {
			s.slack = slacks[k] / (factor * m.Scales[j])
		}
		return s
	}
	stakes := []stake{take(0, values[0], 1, f.Blocks[0].Factor(j))}
	a := model.Ambiguity{Low: coef.Inf, High: -coef.Inf}
	for k, share := range shares {
		block := f.Blocks[1+f.Present[k]]
		if structured.Invisible(r.Problem, f.Present[k], j) {
			if f.RandomLevels() || f.Options.GroupIntercepts == spec.Shrunk && !f.Base.AbsorbsLevels() {
				stakes[0].price = math.Inf(1) // the group's intercept would have to pay for the move
			}
			continue
		}
		stakes = append(stakes, take(k+1, -values[k+1], float64(m.Tau)*spec.GroupWeight(f.Options, block.Label, share), block.Factor(j)))
		a.Low, a.High = min(a.Low, coef.Float(values[0]+values[k+1])), max(a.High, coef.Float(values[0]+values[k+1]))
		if values[k+1] == 0 {
			a.Anchored += share
		}
	}
	return stakes, a
}

// reach returns how far the common effect can move in one direction at no cost under l1.
func reach(stakes []stake, direction float64, m *model.Model) float64 {
	slope, prices, untilZero, untilRadius := 0.0, 0.0, math.Inf(1), math.Inf(1)
	for _, s := range stakes {
		room := s.slack
		prices += s.price
		if s.value*direction < 0 {
			slope, room = slope-s.price, room+2*math.Abs(s.value)
			if s.price > 0 {
				untilZero = min(untilZero, math.Abs(s.value))
			}
		} else {
			slope += s.price
		}
		untilRadius = min(untilRadius, room)
	}
	switch {
	case math.IsInf(prices, 1):
		return 0
	case m.Radii != nil:
		return untilRadius
	case m.Lambda == 0:
		return math.Inf(1)
	case slope > 1e-9*prices:
		return 0
	}
	return untilZero
}
