package model

import "math"

// EffectFinder returns a function that gives the effect which a coefficient's total is: its group's own, or else that of
// the nearest group around it, or else the common one. An intercept has none, and nor has a group added after the fit.
func EffectFinder(m *Model) func(Coefficient) Effect {
	effects, groups := map[Term]Effect{}, map[string]*Group{}
	for _, effect := range m.Effects() {
		effects[effect.Term] = effect
	}
	for g := range m.Groups {
		groups[m.Groups[g].Name] = &m.Groups[g]
	}
	return func(c Coefficient) Effect {
		for term := (Term{Group: c.Group, Feature: c.Feature, Class: c.Class}); !groups[c.Group].Adapted; term.Group = groups[term.Group].Parent {
			if effect, found := effects[term]; found {
				return effect
			}
			if term.Group == "" {
				break
			}
		}
		return Effect{Lower: math.NaN(), Upper: math.NaN()}
	}
}

// A Height is what a feature's curve adds to the linear predictor at one Value, in one group. Its other fields are as
// in a Coefficient.
type Height struct {
	Group, Feature                  string
	Value, Common, Deviation, Total float64
	Inherited                       float64
	Class                           string
}

// Heights lists a feature's curve class by class and group by group, at the values that Model.Curve takes.
func Heights(m *Model, feature string, values ...float64) (heights []Height, err error) {
	for k, part := range m.ByClass() {
		c, err := part.Curve(feature, values...)
		if err != nil {
			return nil, err
		}
		for g, group := range m.Groups {
			lineage := m.Lineage(g)
			for i, x := range c.Values {
				h := Height{Group: group.Name, Feature: feature, Class: m.className(k), Value: x, Common: c.Common[i]}
				for _, member := range lineage {
					h.Inherited, h.Deviation = h.Inherited+h.Deviation, 0
					if own := c.Deviations[member]; own != nil {
						h.Deviation = own[i]
					}
				}
				h.Total = h.Common + h.Inherited + h.Deviation
				heights = append(heights, h)
			}
		}
	}
	return heights, nil
}
