package model

import (
	"iter"
)

// A Coefficient is one feature's effect in one group. Total is Common plus Inherited plus Deviation.
type Coefficient struct {
	Group, Feature           string
	Common, Deviation, Total float64
	// Grouping is the group's column, where there are several. Inherited sums the deviations of the groups that it is nested in.
	Grouping  string
	Inherited float64
	// Class is empty unless the outcome is multinomial.
	Class string
}

// InterceptName is the Feature of the Coefficient that holds a group's intercept.
const InterceptName = "(intercept)"

// Model returns the model at the path's i-th lambda. A Cox model made this way has no baselines.
func (p *Path) Model(i int) *Model {
	m := p.Base
	m.Solution = p.Solutions[i]
	return &m
}

// Coefficients yields, class by class and then group by group, the intercept and then each feature with a common
// effect or a deviation. A model that AbsorbsLevels has no intercepts to list, and nor has a fit with NoIntercept.
func (m *Model) Coefficients() iter.Seq[Coefficient] {
	return func(yield func(Coefficient) bool) {
		features, parents := m.Encoding.Features(), m.parents()
		for k, part := range m.ByClass() {
			intercept := part.Intercept
			if m.SharedStrata {
				intercept = 0 // it only centres the relative risks
			}
			for g, group := range m.Groups {
				var ancestors []int
				for parent := parents[g]; parent >= 0; parent = parents[parent] {
					ancestors = append(ancestors, parent)
				}
				level, inherited := part.sumOver(ancestors...)
				row := func(feature string, common, inherited, deviation float64) bool {
					return yield(Coefficient{
						Group: group.Name, Grouping: group.Grouping, Class: m.className(k), Feature: feature,
						Common: common, Inherited: inherited, Deviation: deviation, Total: common + inherited + deviation,
					})
				}
				if !m.AbsorbsLevels() && !m.Options.NoIntercept && !row(InterceptName, intercept, level, part.GroupIntercepts[g]) {
					return
				}
				own := part.Deviations[g]
				if !part.Common.VisitWith(inherited.Plus(own), func(j int, common, _ float64) bool { return row(features[j], common, inherited.At(j), own.At(j)) }) {
					return
				}
			}
		}
	}
}
