package bridge

import (
	"cmp"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/display"
	"example.com/riata/internal/each"
)

// A selection is the request of a method that presents effects: the Top largest, or all if that is 0, among the
// Features that match these patterns, or among all.
type selection struct {
	source
	Features []string
	Top      int
}

// ranked returns the models and the selected effects, feature by feature from the largest per SD. A feature's effects
// stay together, and one with thin support never leads.
func (s *selection) ranked() ([]*riata.Model, []riata.Effect, error) {
	models, err := s.models()
	if err != nil {
		return nil, nil, err
	}
	effects := effectsOf(models)
	if s.Features != nil {
		wanted, find, features := map[string]bool{}, models[0].Encoding.Finder(), models[0].Encoding.Features()
		for _, pattern := range s.Features {
			found, err := find(pattern, "features")
			if err != nil {
				return nil, nil, err
			}
			for _, j := range found {
				wanted[features[j]] = true
			}
		}
		effects = slices.DeleteFunc(effects, func(e riata.Effect) bool { return !wanted[e.Feature] })
	}
	type key struct{ outcome, class, feature string }
	keyOf := func(e riata.Effect) key { return key{e.Outcome, e.Class, e.Feature} }
	largest := map[key]float64{}
	for _, e := range effects {
		largest[keyOf(e)] = max(largest[keyOf(e)], size(e))
	}
	slices.SortStableFunc(effects, func(a, b riata.Effect) int {
		return cmp.Or(
			cmp.Compare(largest[keyOf(b)], largest[keyOf(a)]),
			cmp.Compare(a.Outcome, b.Outcome), cmp.Compare(a.Class, b.Class), cmp.Compare(a.Feature, b.Feature),
			cmp.Compare(min(len(a.Group), 1), min(len(b.Group), 1)), cmp.Compare(size(b), size(a)))
	})
	return models, effects, nil
}

// size is what effects are ranked by: a common one's own, or a group's deviation. It is 0 for one with thin support.
func size(e riata.Effect) float64 {
	if e.Thin {
		return 0
	}
	return math.Abs(ownPerSD(e))
}

// ownPerSD is a common effect, or a group's deviation, per SD. It is per unit where the SD is not known.
func ownPerSD(e riata.Effect) float64 {
	own := e.Deviation
	if e.Group == "" {
		own = e.Estimate
	}
	switch {
	case e.Curved:
		return e.PerSD
	case math.IsNaN(e.SD):
		return own
	}
	return own * e.SD
}

// top keeps so many of the largest effects, and the common effect beside a group's, in their order. 0 keeps all.
func top(effects []riata.Effect, count int) []riata.Effect {
	if count <= 0 || count >= len(effects) {
		return effects
	}
	order := make([]int, len(effects))
	for k := range order {
		order[k] = k
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(size(effects[b]), size(effects[a])) })
	commons := map[riata.Effect]int{}
	for k, e := range effects {
		if e.Group == "" {
			commons[commonOf(e)] = k
		}
	}
	kept := map[int]bool{}
	for _, k := range order {
		if len(kept) >= count {
			break
		}
		kept[k] = true
		if common, found := commons[commonOf(effects[k])]; found {
			kept[common] = true
		}
	}
	var largest []riata.Effect
	for k, e := range effects {
		if kept[k] {
			largest = append(largest, e)
		}
	}
	return largest
}

// commonOf returns just the name of the common effect that e is, or deviates from.
func commonOf(e riata.Effect) riata.Effect {
	return riata.Effect{Outcome: e.Outcome, Term: riata.Term{Feature: e.Feature, Class: e.Class}}
}

// An estimate is an effect on one scale. Its ends are NaN where it has no interval, and Text has it all in figures.
type estimate struct {
	Value, Lower, Upper float64
	Text                string
}

// scaled gives an effect as a ratio if it has one.
func scaled(e riata.Effect, perSD bool) estimate {
	isRatio := !math.IsNaN(e.Ratio)
	value, lower, upper := e.Estimate, e.Lower, e.Upper
	switch {
	case isRatio && perSD:
		value, lower, upper = e.RatioPerSD, e.RatioPerSDLower, e.RatioPerSDUpper
	case isRatio:
		value, lower, upper = e.Ratio, e.RatioLower, e.RatioUpper
	case perSD:
		value, lower, upper = e.PerSD, e.PerSDLower, e.PerSDUpper
	}
	return estimate{value, lower, upper, display.Estimate(value, lower, upper, isRatio)}
}

// scaleName says what scaled gives.
func scaleName(m *riata.Model) string { return cmp.Or(m.RatioName(), "effect") }

// shortNames returns a label for each outcome, and for the effects' classes, groups, features and reference levels.
func shortNames(models []*riata.Model, effects []riata.Effect) map[string]string {
	all := each.Map(models, func(m *riata.Model) string { return m.Outcome })
	for _, e := range effects {
		all = append(all, e.Class, e.Group, e.Feature, e.Reference)
	}
	return display.Labels(all)
}
