package solve

import (
	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/each"
)

// This file holds the term LevelRidge * sum_g a_g^2 / 2 of random group levels. No lambda scales it, so the engines
// take it as part of the loss: one more row for each group, of weight LevelRidge and outcome 0, in which only a_g
// appears (Henderson 1975). The levels then count as unpenalised, and are in every working set.

// hasLevel reports whether a block's last variable is a random level.
func (m *model) hasLevel(block int) bool {
	return m.levelRidge > 0 && block > 0 && m.x.Shares[block-1] > 0
}

// levelTerm is the term's value at coef.
func (s *workingSet) levelTerm(coef []float64) float64 {
	squares := 0.0
	for _, k := range s.levels {
		squares += coef[k] * coef[k]
	}
	return s.levelRidge * squares / 2
}

// centreLevels moves the levels' mean into a0. That leaves the loss as it is and makes the term least. Steps are
// slow to find this direction where LevelRidge is small.
func (s *workingSet) centreLevels(coef []float64) {
	if len(s.levels) == 0 || !s.hasIntercept {
		return
	}
	mean := 0.0
	for _, k := range s.levels {
		mean += coef[k]
	}
	mean /= float64(len(s.levels))
	for _, k := range s.levels {
		coef[k] -= mean
	}
	coef[s.starts[1]-1] += mean
}

// levelsByGroup returns each group's level, or nil if they are not random. It is valid until the next call.
func (m *model) levelsByGroup(set *workingSet, coef []float64) []float64 {
	if m.levelRidge == 0 {
		return nil
	}
	m.levels = each.Resize(m.levels, m.x.Groups())
	out := m.levels
	for g := range out {
		out[g] = 0
		if m.hasLevel(g + 1) {
			out[g] = coef[set.starts[g+2]-1]
		}
	}
	return out
}

// modelLevels returns the levels at which the term has the gradient that a task's model gave it, whose curvature is
// scaled, and the term's part of the model's gap.
func (n *newton) modelLevels(t *task) (levels []float64, gap float64) {
	levels = n.levelsByGroup(n.set, t.coef)
	for g := range levels {
		if n.hasLevel(g + 1) {
			levels[g] += (n.scale - 1) * (levels[g] - t.centre.coef[n.set.starts[g+2]-1])
		}
	}
	return levels, (n.scale - 1) * (n.scale - 1) * n.set.levelCurvature(t.centre.coef, t.coef) / 2
}

// levelConjugate returns the term's conjugate at a residual's gradient, which is its sum in each group.
func (m *model) levelConjugate(resid []float64) float64 {
	if m.levelRidge == 0 {
		return 0
	}
	squares := 0.0
	for g := range m.x.Groups() {
		sum := floats.Sum(resid[m.x.Starts[g]:m.x.Starts[g+1]])
		squares += sum * sum
	}
	return squares / (2 * m.levelRidge)
}

// addLevelSlopes adds minus the term's gradient at coef to slopes.
func (s *workingSet) addLevelSlopes(coef, slopes []float64) {
	for _, k := range s.levels {
		slopes[k] -= s.levelRidge * coef[k]
	}
}

// levelCurvature returns the term's curvature along a step.
func (s *workingSet) levelCurvature(from, to []float64) float64 {
	squares := 0.0
	for _, k := range s.levels {
		squares += (to[k] - from[k]) * (to[k] - from[k])
	}
	return s.levelRidge * squares
}

// stepLevel minimises over a block's level, in every lane. The total of the residual is all that this needs.
func (d *descent) stepLevel(b int) {
	state, k := &d.states[b], d.set.starts[b+1]-1
	for lane := range lanes {
		level := &d.coef[k*lanes+lane]
		slope := state.Total[lane] - d.levelRidge**level
		step := slope / (state.Weight + d.levelRidge)
		*level += step
		state.Offset[lane] -= step
		state.Total[lane] -= step * state.Weight
		state.Worst[lane] = max(slope, -slope) * d.set.perUnit[k]
	}
}
