package report

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata"
	"example.com/riata/internal/chart"
	"example.com/riata/internal/display"
)

// The report draws this many features' curves, and in one chart this many groups' lines.
const drawnCurves, drawnGroups = 12, 30

// RankedCurves lists the features that have a curve, from the one that adds most to an average group's predictions.
func RankedCurves(m *riata.Model) []string {
	features, sizes := m.Encoding.Features(), map[string]float64{}
	add := func(e riata.Effects, share float64) {
		for _, t := range m.Trends(e) {
			sizes[features[t.Feature]] += share * t.Size * t.Size
		}
	}
	add(m.Common, 1)
	for _, own := range m.Deviations {
		add(own, 1/float64(len(m.Deviations)))
	}
	return slices.SortedStableFunc(slices.Values(m.Curves()), func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) })
}

func (s *subject) featureCurves(p *sheet) parts {
	var figures []figure
	classes, all := s.ByClass(), 0
	for k, class := range classes {
		ranked := RankedCurves(class)
		all += len(ranked)
		for _, feature := range ranked[:min(max(1, drawnCurves/len(classes)), len(ranked))] {
			curve, err := class.Curve(feature)
			if err != nil {
				p.err = err
				return nil
			}
			figures = append(figures, s.drawCurve(curve, s.className(k)))
		}
	}
	drawn := p.figures(figures...)
	if drawn == "" {
		return nil
	}
	return parts{p.render("intro", fmt.Sprintf("What each feature adds to the predicted %s, measured from its mean contribution, with the others held fixed. "+
		"Few rows lie near the ends of a curve.%s", s.scale(), when(len(figures) < all, " These are the largest "+outOf(len(figures), all, "curve")+"."))), drawn}
}

func (s *subject) drawCurve(curve *riata.FeatureCurve, class string) figure {
	distances := map[int]float64{}
	for g, own := range curve.Deviations {
		if own != nil {
			distances[g] = floats.Norm(own, 2)
		}
	}
	c := chart.Chart{XLabel: s.label(curve.Feature), YLabel: "contribution"}
	for _, g := range strongest(distances, drawnGroups) {
		line := chart.Series{Name: s.label(s.Groups[g].Name), X: curve.Values, Y: slices.Clone(curve.Common)}
		for _, ancestor := range s.Lineage(g) {
			if own := curve.Deviations[ancestor]; own != nil {
				floats.Add(line.Y, own)
			}
		}
		addLine(&c, line)
	}
	deviating := len(distances)
	caption := when(s.grouped, "Every group has this curve.")
	if deviating > 0 {
		caption = fmt.Sprintf("In the model, %s %s from the common curve.%s", outOf(deviating, len(s.Groups), "group"), agree(deviating, "deviates", "deviate"),
			when(deviating > drawnGroups, " The furthest "+display.Thousands(drawnGroups)+" are drawn."))
	}
	c.Series = append(c.Series, chart.Series{Name: when(deviating > 0, "common"), X: curve.Values, Y: curve.Common, Color: chart.Ink, Bold: true})
	return newFigure(s.term(riata.Term{Feature: curve.Feature, Class: class}), c, caption)
}
