package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/riata"
	"example.com/riata/internal/display"
	"example.com/riata/internal/each"
)

var familyNames = map[riata.Family]string{
	riata.Gaussian: "Linear", riata.Binomial: "Logistic", riata.BinomialCounts: "Logistic", riata.Conditional: "Conditional logistic",
}

func (s *subject) subtitle() string {
	text := cmp.Or(familyNames[s.Family], capital(string(s.Family))) + " regression"
	if !Fitted(s.Model) {
		return text + when(s.grouped, ", in groups by "+s.groupColumns())
	}
	text += fmt.Sprintf(" on %s and %s", display.Counted(s.Rows, "row"), display.Counted(CountFeatures(s.Model), "feature"))
	if s.grouped {
		text += ", in " + listed(each.Map(s.groupings(), func(of grouping) string {
			return display.Counted(len(of.groups), "group") + " by " + s.quoted(of.Column) + when(of.Within != "", " within "+s.quoted(of.Within))
		}))
	}
	switch {
	case s.Classes != nil:
		text += fmt.Sprintf(". The outcome has %d classes", len(s.Labels))
	case s.events > 0:
		text += fmt.Sprintf(". There %s %s, where %s", agree(s.events, "is", "are"), display.Counted(s.events, "event"), s.condition())
	}
	return text + "."
}

func (s *subject) groupColumns() string { return listed(each.Map(s.GroupColumns(), s.quoted)) }

// condition says which rows are events.
func (s *subject) condition() string {
	column := s.quoted(cmp.Or(s.Roles.Event, s.Outcome))
	if len(s.Labels) < 2 {
		return column + " counts one"
	}
	return column + " is " + s.quoted(s.Labels[1])
}

// meaning says what the effects are.
func (s *subject) meaning() string {
	switch {
	case s.Classes != nil:
		return "odds ratios for a class of " + s.quoted(s.Outcome) + " against any for which the feature has no effect"
	case s.RatioName() == "":
		return "changes in " + s.quoted(s.Outcome)
	case len(s.Labels) == 2:
		return s.RatioName() + "s for " + s.quoted(cmp.Or(s.Roles.Event, s.Outcome)) + " being " + s.quoted(s.Labels[1])
	}
	return s.RatioName() + "s for " + s.quoted(s.Outcome)
}

// scale names the linear predictor.
func (s *subject) scale() string {
	return cmp.Or(when(s.RatioName() != "", "log "+strings.TrimSuffix(s.RatioName(), " ratio")), s.quoted(s.Outcome))
}

// stratum names the rows that share a baseline.
func (s *subject) stratum() string { return cmp.Or(when(s.Roles.Strata != "", "stratum"), "group") }

// className is that of the k-th of ByClass, and is empty if the model has no classes.
func (s *subject) className(k int) string {
	if s.Classes == nil {
		return ""
	}
	return s.Labels[k]
}

// heldOut says what the folds held out, and so what their scores speak for.
func (s *subject) heldOut() string {
	switch r := s.Roles; {
	case r.Fold != "" && slices.Contains(s.GroupColumns(), r.Fold):
		return "whole held-out groups of " + s.quoted(r.Fold)
	case r.Fold != "":
		return "held-out folds of " + s.quoted(r.Fold)
	case r.Cluster != "":
		return "whole held-out clusters of " + s.quoted(r.Cluster)
	}
	return "held-out rows"
}

func (s *subject) settings() (rows [][2]string) {
	add := func(applies bool, name, format string, args ...any) {
		if applies {
			rows = append(rows, [2]string{name, fmt.Sprintf(format, args...)})
		}
	}
	o := s.Options
	add(s.Radii == nil && s.Blend == nil, "Lambda", "%s, the price of an effect", display.Rounded(s.Lambda, 4))
	add(s.Radii == nil && s.Blend == nil && s.grouped, "Tau", "%s%s, the relative price of a deviation",
		tauNames(s.Tau, s.Taus), when(s.Taus != nil, " for "+s.groupColumns()))
	if len(s.Radii) > 0 {
		add(true, "Radius of the common part", "%s", display.Rounded(float64(s.Radii[0]), 4))
	}
	for _, of := range s.groupings() {
		if of.Levels != nil && s.Blend == nil {
			add(true, "Rho"+when(s.Groupings != nil, " of "+s.quoted(of.Column)), "%s, the levels' variance over the noise's", rounded(of.Levels.Rho))
		}
	}
	add(o.Common != "", "Structure of the common part", "%s", o.Common)
	add(o.Deviation != "", "Structure of the deviations", "%s", o.Deviation)
	add(o.Estimator != "", "Estimator", "%s", o.Estimator)
	add(o.Ridge > 0, "Elastic net", "alpha %.4g", 1-o.Ridge)
	add(o.Relax, "Relaxed", "%s of the shrinkage undone", percent(s.Relaxation))
	const listedPatterns = 20
	free := o.Unpenalized[:min(len(o.Unpenalized), listedPatterns)]
	add(len(free) > 0, "Unpenalised", "%s%s", listed(each.Map(free, s.quoted)), when(len(free) < len(o.Unpenalized), ", among others"))
	if s.CV != nil {
		add(true, "Cross-validation", "%d folds, seed %d, scored on %s", s.CV.Folds, o.Seed, s.heldOut())
	}
	add(slices.ContainsFunc(slices.Concat(s.common, s.deviations), hasInterval), "Intervals", "%s", riata.IntervalMethod)
	add(s.test() != nil, "Test of differing groups", "%s", riata.TestMethod)
	for _, role := range [][2]string{{"Weights", s.Roles.Weights}, {"Offset", s.Roles.Offset}, {"Entry time", s.Roles.Entry},
		{"Trials", s.Roles.Trials}, {"Strata", s.Roles.Strata}} {
		add(role[1] != "", role[0], "%s", s.quoted(role[1]))
	}
	add(o.NoStandardize, "Features", "not standardised")
	add(s.Dropped > 0, "Rows with no outcome", "%s, left out", display.Thousands(s.Dropped))
	add(true, "Optimality gap", "%.1g", s.Gap)
	return rows
}

// tauNames words one tau or, where there are several groupings, that of each.
func tauNames(tau riata.Float, taus []riata.Float) string {
	switch {
	case tau == riata.Inf:
		return "∞ (no deviations)"
	case taus == nil:
		taus = []riata.Float{tau}
	}
	return strings.Join(each.Map(taus, func(tau riata.Float) string {
		return cmp.Or(when(tau == riata.Inf, "∞"), fmt.Sprintf("%g", float64(tau)))
	}), " / ")
}
