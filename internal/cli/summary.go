package cli

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"example.com/riata"
	"example.com/riata/internal/display"
	"example.com/riata/internal/report"
)

// printSummary tells a person what a model found. top limits the length of each list.
func printSummary(w io.Writer, m *riata.Model, top int) {
	effects := rank(m)
	linef(w, "%s: %s", m.Outcome, describeData(m, report.CountFeatures(m)))
	printTuning(w, m)
	printCommon(w, m, effects, top)
	if m.Roles.Group != "" {
		printDeviations(w, m, effects, top)
		printLevels(w, m, top)
	}
	if m.Comparison != nil {
		linef(w, "")
		printComparison(w, m.Comparison, top)
	}
	if m.Stability != nil {
		linef(w, "")
		printStability(w, m.Stability, top)
	}
}

func describeData(m *riata.Model, features int) string {
	text := string(m.Family) + ", " + display.Counted(m.Rows, "row")
	trials := 0.0
	for _, g := range groupsOf(m, 0) {
		trials += m.Groups[g].Weight
	}
	if m.Family.Family().Shares {
		text += " of " + display.Counted(int(math.Round(trials)), "trial")
	}
	for k, column := range m.GroupColumns() {
		joint := " and"
		if k == 0 {
			joint = " in"
		}
		text += fmt.Sprintf("%s %s (%s)", joint, display.Counted(len(groupsOf(m, k)), "group"), column)
	}
	if m.Strata != nil && !slices.Contains(m.GroupColumns(), m.Roles.Strata) {
		text += fmt.Sprintf(", %s (%s)", display.Counted(len(m.Strata), "baseline"), m.Roles.Strata)
	}
	if m.Classes != nil {
		text += ", " + display.Thousands(len(m.Classes)) + " classes"
	}
	return text + ", " + display.Counted(features, "feature")
}

// groupsOf lists the groups of a model's k-th grouping, which between them hold each row once.
func groupsOf(m *riata.Model, k int) (groups []int) {
	for g, group := range m.Groups {
		if m.Groupings == nil || group.Grouping == m.Groupings[k].Column {
			groups = append(groups, g)
		}
	}
	return groups
}

func printTuning(w io.Writer, m *riata.Model) {
	facts := newGrid("ll")
	if len(m.Labels) == 2 && m.Classes == nil {
		events := 0
		for _, g := range groupsOf(m, 0) {
			events += m.Groups[g].Events
		}
		text := cmp.Or(m.Roles.Event, m.Outcome) + " = " + m.Labels[1]
		if events > 0 { // a private study opens no count of them
			text += ", in " + display.Counted(events, "row")
		}
		facts.add("event", text)
	}
	chosen := ""
	if m.CV != nil {
		chosen = fmt.Sprintf(", chosen by %d-fold cross-validation", m.CV.Folds)
		if m.Options.Select == riata.OneSE {
			chosen += " and the one-standard-error rule"
		}
	}
	describeStructure(facts, m)
	switch {
	case m.Blend != nil:
		describeBlend(facts, m)
	case m.Radii != nil:
		facts.add("radii", describeRadii(m.Radii)+chosen)
	default:
		facts.add("lambda", display.Rounded(m.Lambda, 4)+chosen)
	}
	if m.Roles.Group != "" && m.Radii == nil && m.Blend == nil {
		facts.add("tau", describeTaus(m))
	}
	if m.Options.Relax {
		facts.add("relaxed", fmt.Sprintf("%.0f%% of the shrinkage undone", 100*m.Relaxation))
	}
	if m.CV != nil {
		score, name := report.Baseline(m)
		facts.add("held-out "+string(m.CV.Score), fmt.Sprintf("%s, against %s for %s", withError(m.CV.Error), display.Rounded(score, 4), name))
	}
	describeEvidence(facts, m)
	facts.add("optimality gap", fmt.Sprintf("%.1g", m.Gap))
	facts.print(w)
}

func describeTaus(m *riata.Model) string {
	var each []string
	for k, tau := range m.Taus {
		each = append(each, m.Groupings[k].Column+" "+describeTau(tau))
	}
	return cmp.Or(strings.Join(each, ", "), describeTau(m.Tau))
}

// describeEvidence gives the main score of the folds' predictions, and says whether the deviations are more than chance.
func describeEvidence(facts *grid, m *riata.Model) {
	e := m.Evidence
	if e == nil {
		return
	}
	if e.Validation != nil && len(e.Validation.Overall.Measures) > 0 && string(e.Validation.Overall.Measures[0].Name) != string(m.CV.Score) {
		main := e.Validation.Overall.Measures[0]
		text := withInterval(main.Value, main.Interval)
		if main.Baseline != nil {
			text += ", against " + display.Rounded(*main.Baseline, 3)
		}
		facts.add("held-out "+string(main.Name), text)
	}
	switch deviates := slices.ContainsFunc(e.Terms, func(t riata.TermEvidence) bool { return t.Group != "" }); {
	case e.Test != nil && deviates && e.Test.P > 1-riata.Confidence:
		facts.add("groups differ", describeP(e.Test)+", so the deviations may be chance")
	case e.Test != nil:
		facts.add("groups differ", describeP(e.Test))
	case deviates && m.Blend == nil && !m.Options.Together:
		facts.add("groups differ", "not tested; a fit with intervals tells deviations from chance")
	}
}

func describeP(test *riata.GroupTest) string {
	if test.P*float64(test.Draws) < 1 { // no draw reached the data's statistic
		return fmt.Sprintf("p ≤ %g", test.P)
	}
	return "p = " + display.Rounded(test.P, 2)
}

const noDeviations = " (no deviations)"

func describeTau(tau riata.Float) string {
	if tau == riata.Inf {
		return "inf" + noDeviations
	}
	return fmt.Sprintf("%g", float64(tau))
}

// shown says that a list is cut short, if it is.
func shown(top, all int, which string) string {
	if all <= top {
		return ""
	}
	return fmt.Sprintf(" (showing the %d %s)", top, which)
}

// An overview sums up many outcomes, with a line for each.
type overview struct {
	list  *grid
	noted map[string]bool
}

// add takes a model's line, and prints those of its notes that no earlier model had.
func (o *overview) add(e *env, m *riata.Model) {
	if o.list == nil {
		score := ""
		if m.CV != nil {
			score = "held-out " + string(m.CV.Score)
		}
		o.list = newGrid("lrrrrrrrl", "outcome", "rows", "lambda", "tau", "common", "deviations", score, "baseline", "groups differ")
		o.noted = map[string]bool{}
	}
	var tau, deviations, heldOut, null, test string
	common, deviating := apart(rank(m))
	if m.Roles.Group != "" {
		tau, deviations = strings.ReplaceAll(describeTaus(m), noDeviations, ""), display.Thousands(len(deviating))
	}
	if m.Evidence != nil && m.Evidence.Test != nil {
		test = describeP(m.Evidence.Test)
	}
	if m.CV != nil {
		baseline, _ := report.Baseline(m)
		heldOut, null = withError(m.CV.Error), display.Rounded(baseline, 4)
	}
	o.list.add(display.Shorten(m.Outcome), display.Thousands(m.Rows), display.Rounded(m.Lambda, 4), tau, display.Thousands(len(common)), deviations, heldOut, null, test)
	for _, note := range m.Notes {
		switch {
		case note.Kind == riata.NoteEmptyModel, note.Kind == riata.NoteAmbiguity:
			// The list shows an empty model, and shows no effects to qualify. The model file keeps both notes.
		case !slices.Contains(tableNotes, note.Kind):
			e.notef("note: %s: %s", m.Outcome, note.Text)
		case !o.noted[note.Text]:
			o.noted[note.Text] = true
			e.notef("note: %s", note.Text)
		}
	}
}

func (e *env) printModelNotes(notes []riata.Note) {
	for _, note := range notes {
		e.notef("note: %s", note.Text)
	}
}

// tableNotes are about the table, and so are much the same for every outcome.
var tableNotes = []riata.NoteKind{riata.NoteColumnLeftOut, riata.NoteOutcomeCopy, riata.NoteTinyGroup, riata.NoteSpelling, riata.NoteMissingCode, riata.NoteRepeatedIDs}
