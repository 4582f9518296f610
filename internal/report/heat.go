package report

import (
	"cmp"
	"fmt"
	"html/template"
	"maps"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/chart"
	"example.com/riata/internal/each"
)

// The heat map shows at most this many groups and features, so that it fits a printed page with its numbers.
const heatGroups, heatFeatures = 30, 15

// strongest returns at most limit keys, from the one of the largest weight.
func strongest[K cmp.Ordered](weights map[K]float64, limit int) []K {
	keys := slices.SortedFunc(maps.Keys(weights), func(a, b K) int { return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(a, b)) })
	return keys[:min(len(keys), limit)]
}

func (s *subject) heatMap() []figure {
	// A deviation that rests on too little puts no group or feature on the map, or ahead of another.
	columnOf := func(e riata.Effect) string { return s.term(riata.Term{Feature: e.Feature, Class: e.Class}) }
	byFeature, byGroup := map[string]float64{}, map[string]float64{}
	for _, e := range firm(s.deviations) {
		byFeature[columnOf(e)] += size(e) * size(e)
	}
	features := strongest(byFeature, heatFeatures)
	for _, e := range firm(s.deviations) {
		if slices.Contains(features, columnOf(e)) {
			byGroup[e.Group] += size(e) * size(e)
		}
	}
	groups := strongest(byGroup, heatGroups)
	if groups == nil {
		return nil
	}
	h := chart.Heat{Rows: each.Map(groups, s.label), Columns: features, Unit: "Deviation " + s.unit() + when(s.RatioName() != "", ", in "+s.scale())}
	for range groups {
		h.Values, h.Faint = append(h.Values, make([]float64, len(features))), append(h.Faint, make([]bool, len(features)))
	}
	shown, thin := 0, false
	for _, e := range s.deviations {
		if i, j := slices.Index(groups, e.Group), slices.Index(features, columnOf(e)); i >= 0 && j >= 0 {
			h.Values[i][j], h.Faint[i][j] = size(e), e.Thin
			shown, thin = shown+1, thin || e.Thin
		}
	}
	f := figure{Title: "Heat map of deviations", Caption: fmt.Sprintf("What each group adds to the common effect. An empty cell is exactly zero.%s%s",
		when(thin, " One in brackets rests on too few rows, carriers or events to judge."),
		when(shown < len(s.deviations), fmt.Sprintf(" The map holds %s, and the table below the rest.", outOf(shown, len(s.deviations), "deviation"))))}
	h.Name = f.Title + ", by group and feature. The table that follows has its numbers."
	const wide, narrow = 820, 360 // pixels: a printed page at five sixths, and a phone
	h.Width = wide
	f.SVG = template.HTML(h.SVG())
	h.Width = narrow
	f.Narrow = template.HTML(h.SVG())
	return []figure{f}
}
