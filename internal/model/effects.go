package model

import (
	"math"
	"slices"
	"strings"
)

// An Effect is a line of the table for a paper: a feature's common effect or, if Group is set, its effect in a group
// that deviates. A number that it lacks is NaN.
type Effect struct {
	Outcome string
	Term
	// Reference is what an indicator's effect is measured from: a level, or OtherLevels.
	Reference string
	// Curved says that the feature has a curve. The effect is then the slope of the nearest line, and PerSD about
	// the curve's standard deviation.
	Curved bool
	// Indicator says that the feature is a level, or is known to be only 0 or 1, and so is best read by the unit.
	Indicator bool

	// Estimate is the effect of one unit on the linear predictor: Common plus, in a group, Deviation and those of any
	// groups that it lies within.
	Common, Deviation float64
	Estimate          float64
	// Debiased is Estimate corrected for shrinkage and selection. It, Lower and Upper need Options.Intervals.
	Debiased, Lower, Upper float64
	// PerSD is the effect of one standard deviation of the feature.
	SD, PerSD, PerSDLower, PerSDUpper float64
	// The ratios are the exponentials of those, where the model has a RatioName.
	Ratio, RatioLower, RatioUpper                float64
	RatioPerSD, RatioPerSDLower, RatioPerSDUpper float64

	// Support has no counts where the model has no Evidence, and is then Thin only where the model shows as much.
	Support

	// Against lists the classes that a class's effect, and its interval, are measured from: those in which the feature
	// has no effect. Where one of them deviates in a group within this effect's, it takes no part there.
	Against string
}

// OtherLevels is the Reference of an indicator whose category has none. The effect is measured from those levels that
// have no effect of their own.
const OtherLevels = "(other levels)"

// RatioName says what the exponential of an effect is, such as "odds ratio", and is empty if it is nothing. A class's
// odds are against those of a class in which the feature has no effect.
func (m *Model) RatioName() string {
	switch f := m.Family.Family(); {
	case f.Squared:
		return ""
	case f.Survival:
		return "hazard ratio"
	case f.Overdispersed:
		return "rate ratio"
	}
	return "odds ratio"
}

// Effects returns the table for a paper: each common effect once, and then each group's total where it deviates. The
// tables of several outcomes can be stacked.
func (m *Model) Effects() (effects []Effect) {
	features, references, evidence, parents := m.Encoding.Features(), m.references(), m.Evidence.ByTerm(), m.parents()
	for class, part := range m.ByClass() {
		// totals holds, by group and feature, the trend of the effects down to that group. The common part is group -1.
		totals := map[[2]int]Trend{}
		for g := -1; g < len(m.Groups); g++ {
			term, own := Term{Class: m.className(class)}, part.Common
			if g >= 0 {
				term.Group, own = m.Groups[g].Name, part.Deviations[g]
			}
			for _, t := range m.Trends(own) {
				term.Feature = features[t.Feature]
				e := Effect{Outcome: m.Outcome, Term: term, Reference: references[t.Feature], Curved: t.Curved, Indicator: references[t.Feature] != ""}
				if g >= 0 {
					above := parents[g]
					for above >= 0 && totals[[2]int{above, t.Feature}] == (Trend{}) {
						above = parents[above]
					}
					inherited := totals[[2]int{above, t.Feature}]
					e.Deviation, t.Slope, t.Size = t.Slope, t.Slope+inherited.Slope, t.Size+inherited.Size
				}
				totals[[2]int{g, t.Feature}] = t
				e.Common, e.Estimate = totals[[2]int{-1, t.Feature}].Slope, t.Slope
				e.Thin = m.Evidence == nil && m.surelyThin(g, t.Feature, e.Indicator)
				m.complete(&e, t, evidence[term])
				effects = append(effects, e)
			}
		}
	}
	if m.Classes != nil {
		m.setAgainst(effects, parents)
	}
	return effects
}

func (m *Model) setAgainst(effects []Effect, parents []int) {
	listed, groups := map[Term]bool{}, map[string]int{"": -1}
	for _, e := range effects {
		listed[e.Term] = true
	}
	for g, group := range m.Groups {
		groups[group.Name] = g
	}
	for k, e := range effects {
		affected := func(class string) bool {
			found := listed[Term{Feature: e.Feature, Class: class}]
			for g := groups[e.Group]; g >= 0; g = parents[g] {
				found = found || listed[Term{Group: m.Groups[g].Name, Feature: e.Feature, Class: class}]
			}
			return found
		}
		effects[k].Against = strings.Join(slices.DeleteFunc(slices.Clone(m.Labels), affected), "; ")
	}
}

// surelyThin judges an effect in group g, or a common one, by the group's size and by the feature's mean.
func (m *Model) surelyThin(g, feature int, indicator bool) bool {
	const rounding = 1e-6
	mean, variance := m.Means[feature], m.Scales[feature]*m.Scales[feature]
	indicator = indicator || math.Abs(variance-mean*(1-mean)) < rounding*variance
	if indicator && m.Roles.Weights == "" && math.Round(min(mean, 1-mean)*float64(m.Rows)) < FewestRows {
		return true
	}
	counted := func(group Group) bool { return group.Events > 0 } // a private study opens no count of events
	return g >= 0 && (m.Groups[g].Rows < FewestRows || m.Groups[g].Events < FewestRows && slices.ContainsFunc(m.Groups, counted))
}

// complete gives an effect its evidence, which may be nil, and its other scales.
func (m *Model) complete(e *Effect, t Trend, evidence *TermEvidence) {
	e.SD, e.Debiased, e.Lower, e.Upper = m.Scales[t.Feature], math.NaN(), math.NaN(), math.NaN()
	if m.Options.NoStandardize {
		e.SD = math.NaN()
	}
	if evidence != nil {
		e.Support, e.SD, e.Indicator = evidence.Support, evidence.SD, evidence.Indicator
	}
	if evidence != nil && evidence.Total != nil {
		e.Debiased, e.Lower, e.Upper = evidence.Total.Estimate, evidence.Total.Lower, evidence.Total.Upper
	}
	e.PerSD, e.PerSDLower, e.PerSDUpper = e.Estimate*e.SD, e.Lower*e.SD, e.Upper*e.SD
	if t.Curved {
		e.PerSD = t.Size
	}
	ratio := math.Exp
	if m.RatioName() == "" {
		ratio = func(float64) float64 { return math.NaN() }
	}
	e.Ratio, e.RatioLower, e.RatioUpper = ratio(e.Estimate), ratio(e.Lower), ratio(e.Upper)
	e.RatioPerSD, e.RatioPerSDLower, e.RatioPerSDUpper = ratio(e.PerSD), ratio(e.PerSDLower), ratio(e.PerSDUpper)
}

// references returns each feature's Reference.
func (m *Model) references() []string {
	first := m.Encoding.FirstFeatures()
	references := make([]string, first[len(m.Encoding)])
	for k, v := range m.Encoding {
		for j := first[k]; j < first[k+1] && v.Levels != nil; j++ {
			references[j] = OtherLevels
			if v.Referenced || len(v.Levels) == 2 {
				references[j] = v.Levels[0]
			}
		}
	}
	return references
}
