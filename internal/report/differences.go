package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/display"
	"example.com/riata/internal/each"
)

// significance is the level at which the test of differing groups is said to reject.
const significance = 1 - riata.Confidence

// deviationsHelp reports whether the held-out rows clearly prefer the fit to the best that has no deviations.
func (s *subject) deviationsHelp() bool {
	if s.compared() {
		return slices.ContainsFunc(s.Comparison.Methods, func(m riata.MethodResult) bool {
			return m.Method == riata.PooledIntercepts && worse(s.Comparison.Score, m.Difference.Mean) > clearly*m.Difference.SE
		})
	}
	if s.CV == nil {
		return false
	}
	chosen, pooled := s.CV.Curves[s.CV.Curve], []float64{}
	for _, curve := range s.CV.Curves {
		if curve.Tau == riata.Inf {
			pooled = append(pooled, curve.Mean...)
		}
	}
	return len(pooled) > 0 && each.All(pooled, func(score float64) bool {
		return worse(s.CV.Score, score-chosen.Mean[s.CV.Index]) > clearly*chosen.SE[s.CV.Index]
	})
}

func (s *subject) test() *riata.GroupTest {
	if s.Evidence == nil {
		return nil
	}
	return s.Evidence.Test
}

func (s *subject) deviationFinding() finding {
	f, differ := finding{Text: "The model has no deviations: the common effects serve every group."}, false
	if len(s.deviations) > 0 {
		f.Text = fmt.Sprintf("The model has %s from the common effects, in %s.",
			display.Counted(len(s.deviations), "deviation"), outOf(len(s.deviatingGroups()), len(s.Groups), "group"))
	}
	switch test := s.test(); {
	case test != nil && test.P <= significance:
		f.Lead, differ = fmt.Sprintf("The effects differ between groups (%s).", pValue(test)), true
	case test != nil:
		f.Lead = fmt.Sprintf("There is no clear evidence that the effects differ between groups (%s).", pValue(test))
	case len(s.deviations) == 0:
		return say("No group deviates in the effect of a feature.", "The model uses the common effects in every group, which does not prove that the groups are alike.")
	case s.deviationsHelp():
		f.Lead, differ = "Letting the effects differ between groups improves the predictions.", true
	default:
		f.Lead = "It is not shown that the effects differ between groups."
		f.Text += " No test was run (--intervals runs one), and a fit often keeps some deviations where the groups are alike."
	}
	if len(s.deviations) == 0 {
		return f
	}
	leading := s.leadingDeviations(differ)
	f.Ranked = each.Map(leading, s.describeDeviation)
	asRatios := when(s.RatioName() != "", " ("+s.RatioName()+"s)")
	switch {
	case differ && leading == nil:
		f.Text += " No one of them stands clear of the common effect on enough rows, carriers and events."
	case differ:
		f.Text += fmt.Sprintf(" Many may still be chance. %s most in the predictions%s:", agree(len(leading), "This one weighs", "These weigh"), asRatios)
	case leading == nil:
		f.Text += " Take them as leads, not as findings."
	default:
		f.Text += fmt.Sprintf(" Take them as leads. %s more in the predictions than any common effect%s:", agree(len(leading), "This one weighs", "These weigh"), asRatios)
	}
	return f
}

// leadingDeviations returns the few that weigh most in the predictions. Unless the groups are shown to differ, the model
// must predict and they must outweigh every common effect: a marker that varies in one group alone can be the whole
// finding, though nothing can show that its effect differs between groups.
func (s *subject) leadingDeviations(differ bool) []riata.Effect {
	if !differ && !s.predicts() {
		return nil
	}
	shares, floor := map[string]float64{}, 0.0
	for _, g := range s.Groups {
		shares[g.Name] = math.Sqrt(float64(g.Rows) / float64(s.Rows))
	}
	weight := func(e riata.Effect) float64 { return math.Abs(size(e)) * shares[e.Group] }
	for k := 0; !differ && k < len(s.common); k++ {
		floor = max(floor, math.Abs(size(s.common[k])))
	}
	// One that is far smaller than the first is not what the evidence came from.
	const leastShare = 0.5
	var leading []riata.Effect
	for _, e := range slices.SortedStableFunc(slices.Values(firm(s.deviations)), func(a, b riata.Effect) int { return cmp.Compare(weight(b), weight(a)) }) {
		floor = max(floor, leastShare*weight(e))
		if weight(e) >= floor && len(leading) < named && (!hasInterval(e) || excludes(e, e.Estimate-e.Deviation)) {
			leading = append(leading, e)
		}
	}
	return leading
}

func (s *subject) describeDeviation(e riata.Effect) string {
	text := s.quoted(e.Feature) + " in " + s.quoted(e.Group) + when(e.Class != "", ", for "+s.quoted(e.Class)) + ": "
	if e.Curved {
		return text + "has a curve of its own" + s.describeSupport(e) + "."
	}
	return text + s.shown(e.Estimate) + perUnit(e) + " in place of " + s.shown(e.Estimate-e.Deviation) +
		s.describeInterval(e) + s.describeSupport(e) + "."
}
