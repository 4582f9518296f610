package bridge

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/display"
	"example.com/riata/internal/names"
)

// A paperTable is the table of effects in words and rounded figures, with the sentences that go above and below it.
type paperTable struct {
	Title   string
	Headers []string
	Columns [][]string
	Notes   []string
}

func paper(_ context.Context, r *selection) (*paperTable, error) {
	models, all, err := r.ranked()
	if err != nil {
		return nil, err
	}
	effects, first := top(all, r.Top), models[0]
	t := &paperTable{Title: fmt.Sprintf("The effects on %s.", display.Counted(len(models), "outcome"))}
	if r.States == nil {
		t.Title, t.Notes = paperTitle(first), findingsOf(first)
	}
	add := func(applies bool, header string, cell func(riata.Effect) string) {
		if !applies {
			return
		}
		cells := make([]string, len(effects))
		for k, e := range effects {
			cells[k] = display.Printable(cell(e))
		}
		t.Headers, t.Columns = append(t.Headers, header), append(t.Columns, cells)
	}
	some := func(holds func(riata.Effect) bool) bool { return slices.ContainsFunc(effects, holds) }
	counted := some(func(e riata.Effect) bool { return e.Rows > 0 })
	interval := ""
	if slices.ContainsFunc(models, hasIntervals) {
		interval = fmt.Sprintf(" (%g%% CI)", 100*riata.Confidence)
		t.Notes = append(t.Notes, riata.IntervalMethod)
	}
	add(r.States != nil, "outcome", func(e riata.Effect) string { return e.Outcome })
	add(first.Classes != nil, "class", func(e riata.Effect) string { return e.Class })
	add(true, "feature", markedFeature)
	add(first.Roles.Group != "", "group", func(e riata.Effect) string { return cmp.Or(e.Group, "(common)") })
	add(some(func(e riata.Effect) bool { return e.Reference != "" }), "reference", func(e riata.Effect) string { return e.Reference })
	add(true, scaleName(first)+interval, func(e riata.Effect) string { return scaled(e, false).Text })
	add(true, "per SD"+interval, func(e riata.Effect) string { return scaled(e, true).Text })
	add(counted, "rows", func(e riata.Effect) string { return display.Thousands(e.Rows) })
	add(counted, "carriers", func(e riata.Effect) string { return display.Thousands(e.Carriers) })
	add(counted && hasEvents(first), "events", func(e riata.Effect) string { return display.Thousands(e.Events) })
	if first.Classes != nil {
		t.Notes = append(t.Notes, "A class's odds are against those classes in which the feature has no effect.")
	}
	if some(func(e riata.Effect) bool { return e.Thin }) {
		t.Notes = append(t.Notes, fmt.Sprintf("* rests on fewer than %d rows or events.", riata.FewestRows))
	}
	if len(effects) < len(all) {
		t.Notes = append(t.Notes, fmt.Sprintf("These are the largest %d of %s.", len(effects), display.Counted(len(all), "effect")))
	}
	return t, nil
}

func markedFeature(e riata.Effect) string {
	name := e.Feature
	if e.Curved {
		name += " (slope of its curve)"
	}
	if e.Thin {
		name += " *"
	}
	return name
}

func paperTitle(m *riata.Model) string {
	title := fmt.Sprintf("The effects on %q (%s), from %s", m.Outcome, m.Family, display.Counted(m.Rows, "row"))
	if hasEvents(m) && len(m.Labels) == 2 {
		events := 0
		for _, g := range m.Groups {
			if g.Grouping == m.Groups[0].Grouping { // each grouping holds every row
				events += g.Events
			}
		}
		title += fmt.Sprintf(" with %s of %s = %s", display.Counted(events, "event"), cmp.Or(m.Roles.Event, m.Outcome), m.Labels[1])
	}
	if m.Roles.Group != "" {
		title += fmt.Sprintf(", in %s by %s", display.Counted(len(m.Groups), "group"), names.QuoteSome(m.GroupColumns()))
	}
	return display.Printable(title + ".")
}

// findingsOf words a model's held-out score, and the test of its groups.
func findingsOf(m *riata.Model) (sentences []string) {
	v := overviewOf(m)
	if v.Measure != "" {
		sentence := fmt.Sprintf("Cross-validated %s: %s", v.Measure, display.Estimate(v.Value, v.Lower, v.Upper, false))
		if v.Groups > 0 && !math.IsNaN(v.Baseline) {
			sentence += fmt.Sprintf(", against %s for the groups' levels alone", display.Rounded(v.Baseline, 3))
		}
		sentences = append(sentences, sentence+".")
	}
	switch {
	case !math.IsNaN(v.P):
		sentences = append(sentences, fmt.Sprintf("Do the groups' effects differ? p = %s. %s", display.Rounded(v.P, 2), riata.TestMethod))
	case v.Deviations > 0:
		sentences = append(sentences, "The groups' deviations are untested, and may be chance. A fit with intervals tests them.")
	}
	return sentences
}
