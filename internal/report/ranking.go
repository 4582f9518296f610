package report

import (
	"cmp"
	"math"
	"slices"

	"example.com/riata"
)

// rankEffects puts the effects in order of size, but those that rest on too little last.
func (s *subject) rankEffects() {
	all, curves := s.Effects(), s.deviatingCurves()
	for k, e := range all {
		if own, found := curves[e.Term]; found {
			all[k].PerSD = own
		}
	}
	slices.SortStableFunc(all, func(a, b riata.Effect) int {
		return cmp.Or(falseFirst(a.Thin, b.Thin), cmp.Compare(math.Abs(size(b)), math.Abs(size(a))))
	})
	for _, e := range all {
		if e.Group == "" {
			s.common = append(s.common, e)
		} else {
			s.deviations = append(s.deviations, e)
		}
	}
}

// deviatingCurves returns the size of each curve's deviation, which takes the place of its total's.
func (s *subject) deviatingCurves() map[riata.Term]float64 {
	if !s.Encoding.HasCurves() {
		return nil
	}
	sizes, features := map[riata.Term]float64{}, s.Encoding.Features()
	for k, class := range s.ByClass() {
		for g, own := range class.Deviations {
			for _, t := range class.Trends(own) {
				if t.Curved {
					sizes[riata.Term{Group: s.Groups[g].Name, Feature: features[t.Feature], Class: s.className(k)}] = t.Size
				}
			}
		}
	}
	return sizes
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// size is what a common effect or a deviation itself adds, per standard deviation if that is known.
func size(e riata.Effect) float64 {
	switch {
	case e.Curved:
		return e.PerSD
	case e.Group == "":
		return e.Estimate * spread(e)
	}
	return e.Deviation * spread(e)
}

func spread(e riata.Effect) float64 {
	if math.IsNaN(e.SD) {
		return 1
	}
	return e.SD
}

// unit words the scale of size.
func (s *subject) unit() string {
	if s.Options.NoStandardize && s.Evidence == nil {
		return "per unit"
	}
	return "per SD"
}

// firm returns those of some ranked effects that rest on enough to be named.
func firm(ranked []riata.Effect) []riata.Effect {
	if thin := slices.IndexFunc(ranked, func(e riata.Effect) bool { return e.Thin }); thin >= 0 {
		return ranked[:thin]
	}
	return ranked
}
