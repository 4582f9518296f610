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

// A finding is a bold lead, the rest, and perhaps some effects in order of size. Selection alone makes no finding:
// an effect is named only where an interval, a test or the held-out scores speak for it.
type finding struct {
	Lead, Text string
	Ranked     []string
}

func say(lead, format string, args ...any) finding {
	return finding{Lead: lead, Text: fmt.Sprintf(format, args...)}
}

// A finding lists at most rankedEffects common effects, and names at most named of anything else.
const rankedEffects, named = 5, 3

func (s *subject) findings() (found []finding) {
	if Fitted(s.Model) {
		found = append(found, s.fitFinding())
		if s.Blend != nil {
			found = append(found, s.blendFinding())
		}
		found = slices.Concat(found, []finding{s.commonFinding()}, s.levelFindings())
		if len(s.Groups) > 1 {
			found = append(found, s.deviationFinding())
		}
	}
	if s.compared() {
		found = append(found, say("Did sharing help?", "%s This was judged on %s.", Verdict(s.Comparison), s.heldOut()))
	}
	if s.Stability != nil {
		found = append(found, s.stabilityFinding())
	}
	return found
}

// CountFeatures counts a model's features, with a curve as one.
func CountFeatures(m *riata.Model) int {
	straight := slices.Clone(m.Encoding)
	for k := range straight {
		straight[k].Knots = nil
	}
	return straight.Width()
}

// Baseline returns the score that a model must beat, and what has that score.
func Baseline(m *riata.Model) (score float64, name string) {
	switch {
	case m.CV.Baseline != "":
		return m.CV.Null, m.CV.Baseline
	case m.CV.Score.HigherIsBetter(): // at the largest lambda, the least effect that enters in a fold already ranks the rows
		return 0.5, "guessing"
	}
	return m.CV.Null, "the model at the largest lambda"
}

// predicts reports whether the held-out rows show the features to be of use. The paired interval of the gain decides,
// where the model has one.
func (s *subject) predicts() bool {
	switch {
	case s.CV == nil || len(s.common)+len(s.deviations) == 0:
		return false
	case s.validation != nil && s.mainMeasure().Gain != nil:
		return beatsBaseline(s.mainMeasure())
	}
	baseline, _ := Baseline(s.Model)
	return worse(s.CV.Score, baseline-s.CV.Error.Mean) > s.CV.Error.SE
}

func (s *subject) fitFinding() finding {
	if s.CV == nil {
		return say("The model was not checked on held-out rows.", "It was fitted at one given penalty, so this report cannot say how well it predicts.")
	}
	baseline, rival := Baseline(s.Model)
	text := fmt.Sprintf("Its cross-validated %s is %s, against %s.", scoreName(s.CV.Score), withError(s.CV.Error), scoreText(baseline))
	if s.validation != nil && s.mainMeasure().Gain != nil {
		rival, text = s.rival(), s.describeValidation()
	}
	if s.predicts() {
		return finding{Lead: fmt.Sprintf("The model predicts %s better than %s.", s.heldOut(), rival), Text: text}
	}
	return finding{Lead: fmt.Sprintf("The model does not clearly predict %s better than %s.", s.heldOut(), rival), Text: text}
}

// backed returns the ranked effects that rest on enough and, if any has an interval, whose own excludes zero.
func backed(ranked []riata.Effect) []riata.Effect {
	if !slices.ContainsFunc(ranked, hasInterval) {
		return firm(ranked)
	}
	return slices.DeleteFunc(slices.Clone(firm(ranked)), func(e riata.Effect) bool { return !excludes(e, 0) })
}

// leading returns the common effects that the findings stand behind.
func (s *subject) leading() []riata.Effect {
	if s.CV != nil && !s.predicts() && !slices.ContainsFunc(s.common, hasInterval) {
		return nil
	}
	return backed(s.common)
}

func countFeatures(effects []riata.Effect) int {
	return len(slices.Compact(slices.Sorted(slices.Values(each.Map(effects, func(e riata.Effect) string { return e.Feature })))))
}

func (s *subject) commonFinding() finding {
	scope, leading := when(s.grouped, "common "), s.leading()
	if len(s.common) == 0 {
		return finding{Lead: "No feature has an effect" + when(s.grouped, " common to all groups") + " in this model."}
	}
	f := finding{Lead: fmt.Sprintf("The model keeps %seffects of %s.", scope, outOf(countFeatures(s.common), CountFeatures(s.Model), "feature"))}
	f.Ranked = each.Map(leading[:min(rankedEffects, len(leading))], s.describeEffect)
	largest := fmt.Sprintf("%sFrom the largest %s, as %s:", when(s.Evidence == nil, "This model does not record how many rows each rests on. "), s.unit(), s.meaning())
	switch intervals := slices.ContainsFunc(s.common, hasInterval); {
	case len(firm(s.common)) == 0:
		f.Text = fmt.Sprintf("Each rests on fewer than %d rows, carriers or events, which is too few to judge.", riata.FewestRows)
	case intervals && len(leading) == 0:
		f.Text = "They may be chance: every 95% interval leaves room for no effect at all."
	case intervals:
		f.Text = fmt.Sprintf("For %s, the 95%% interval excludes %s. %s",
			outOf(len(leading), len(s.common), "effect"), cmp.Or(when(s.RatioName() != "", "1"), "0"), largest)
	case len(leading) == 0:
		f.Text = "They may be chance, since they do not clearly improve its predictions."
	default:
		f.Text = "Selection is not a test, so some may be chance. " + largest
	}
	return f
}

func (s *subject) describeEffect(e riata.Effect) string {
	text := s.quoted(e.Feature) + when(e.Reference != "", " "+s.reference(e)) + when(e.Class != "", ", for "+s.quoted(e.Class)) + ": "
	if e.Curved {
		return text + "follows a curve" + s.describeSupport(e) + "."
	}
	text += s.shown(e.Estimate) + perUnit(e) + when(!math.IsNaN(e.PerSD), " ("+s.shown(e.PerSD)+" per SD)")
	return text + s.describeInterval(e) + s.describeSupport(e) + "."
}

func perUnit(e riata.Effect) string { return when(!e.Indicator, " per unit") }

func (s *subject) describeInterval(e riata.Effect) string {
	return when(hasInterval(e), fmt.Sprintf("; corrected, %s%s (95%% interval %s)", s.shown(e.Debiased), perUnit(e), between(e.Lower, e.Upper, s.shown)))
}

// describeSupport is empty for a common effect that most rows carry.
func (s *subject) describeSupport(e riata.Effect) string {
	count := display.Counted(e.Rows, "row")
	switch {
	case e.Rows == 0 || e.Group == "" && 2*e.Carriers >= e.Rows:
		return ""
	case e.Carriers < e.Rows:
		count = display.Counted(e.Carriers, "carrier")
	}
	return "; from " + count + when(s.events > 0, " with "+display.Counted(e.Events, "event"))
}
