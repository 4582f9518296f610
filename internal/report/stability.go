package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"example.com/riata"
	"example.com/riata/internal/chart"
	"example.com/riata/internal/display"
)

// judgedByClear reports whether a term had to stand clear of its own noise, as it did not in the first release.
func judgedByClear(r *riata.StabilityResult) bool {
	return slices.ContainsFunc(r.Terms, func(t riata.TermFrequency) bool { return t.Rows > 0 })
}

func (s *subject) stableTerms() []riata.TermFrequency {
	return slices.DeleteFunc(slices.Clone(s.Stability.Terms), func(t riata.TermFrequency) bool { return !t.Stable })
}

func (s *subject) stabilityFinding() finding {
	r := s.Stability
	var stable []string
	for _, t := range s.stableTerms() {
		stable = append(stable, s.quoted(t.Feature)+when(t.Group != "", " in "+s.quoted(t.Group))+when(t.Class != "", " for "+s.quoted(t.Class)))
	}
	rule := fmt.Sprintf("%sselected in at least %.4g%% of %d half-samples", when(judgedByClear(r), "clearly "), 100*r.Threshold, r.Resamples)
	count := len(stable)
	if count == 0 {
		return say("No effect is stable.", "None was %s%s.", rule, when(judgedByClear(r), ", and rests on enough rows"))
	}
	if count > named+1 {
		stable = append(stable[:named], display.Counted(count-named, "other"))
	}
	return say(fmt.Sprintf("%s %s stable.", display.Counted(count, "effect"), agree(count, "is", "are")),
		"%s %s %s. The number expected to pass by chance is at most %s.", listed(stable), agree(count, "was", "were"), rule, display.Rounded(r.FalseSelections, 2))
}

func (s *subject) frequencies() *listing {
	r := s.Stability
	if r == nil {
		return nil
	}
	strict := judgedByClear(r)
	terms := slices.SortedStableFunc(slices.Values(r.Terms), func(a, b riata.TermFrequency) int {
		return cmp.Or(falseFirst(a.Thin, b.Thin), falseFirst(!a.Stable, !b.Stable))
	})
	l := &listing{Title: "Stability", Search: "Search by group or feature", Absent: "An effect that is not listed was never selected.", count: len(terms),
		Intro: fmt.Sprintf("How often each of %s was selected from a random half of the rows%s, and how many of its selections had a positive sign. "+
			"From the line up it is called stable, and is in bold%s.", display.Counted(r.Candidates, "possible effect"),
			when(strict, ", how often clearly, with evidence beyond its own noise"), when(strict, ", unless it rests on too few rows, carriers or events")),
		plot: &chart.Forest{XLabel: "Share of halves" + when(strict, ", clearly"), Rule: r.Threshold, Range: []float64{0, 1}},
		columns: append([]column{nameColumn("Feature"), nameColumn("Group"), nameColumn("Class"), {Title: "Selected"}, {Title: "Clearly"}, {Title: "Positive"},
			{Title: "Stable", hidden: true}}, supportColumns...)}
	l.row = func(k int) row {
		t := terms[k]
		shares, deciding, share := []cell{numberCell(t.Frequency, percent), {}, numberCell(t.Positive, percent)}, 0, t.Frequency
		if strict {
			shares[1], deciding, share = numberCell(t.Clear(), percent), 1, t.Clear()
		}
		shares[deciding].Strong = t.Stable
		return row{Faint: t.Thin, estimate: &chart.Estimate{Label: s.term(t.Term), Text: percent(share), At: share, High: share, Faint: !t.Stable},
			Cells: slices.Concat([]cell{s.nameCell(t.Feature), s.nameCell(t.Group), s.nameCell(t.Class)}, shares,
				[]cell{wordCell(strconv.FormatBool(t.Stable))}, s.supportCells(t.Support))}
	}
	return l
}
