package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/riata"
	"example.com/riata/internal/chart"
	"example.com/riata/internal/display"
	"example.com/riata/internal/each"
)

// A report of many outcomes stays under 20 MB, which mail still takes. Its chapters share sharedRoom, in which
// mostChapters can each show their findings and the head of each table.
const indexRoom, sharedRoom, mostChapters = 3_000_000, 15_000_000, 200

// An index is the first chapter of a report of many outcomes.
type index struct {
	labels
	// subjects is in the order of the table of outcomes.
	subjects []*subject
}

func chapterPrefix(k int) string { return fmt.Sprintf("outcome-%d-", k+1) }

// indexed returns the index, and then each outcome's chapter.
func indexed(models []*riata.Model) []chapter {
	x := index{display.Labels(each.Map(models, func(m *riata.Model) string { return m.Outcome })), each.Map(models, newSubject)}
	slices.SortStableFunc(x.subjects, func(a, b *subject) int { return cmp.Compare(b.gain(), a.gain()) })
	p := &sheet{room: indexRoom, name: "all outcomes"}
	chapters := []chapter{p.chapter(display.Counted(len(models), "outcome"), "Each has a model of its own. Follow its name to its report.",
		section{"findings", "Findings", parts{p.render("findings", x.findings())}},
		section{"outcomes", "Outcomes", parts{p.fit(x.outcomes(), indexRoom/3)}},
		section{"effects", "Effects on every outcome", parts{p.lastListing(x.effects())}})}
	shown := x.subjects[:min(len(models), mostChapters)]
	for k, s := range shown {
		chapters = append(chapters, s.chapter(&sheet{prefix: chapterPrefix(k), name: s.Outcome, room: min(chapterRoom, sharedRoom/len(shown))}))
	}
	return chapters
}

// gain is how far the main measure is above its baseline's. It is NaN, which sorts lowest, where there is none.
func (s *subject) gain() float64 {
	if s.validation == nil || s.mainMeasure().Baseline == nil {
		return math.NaN()
	}
	return s.mainMeasure().Value - *s.mainMeasure().Baseline
}

func (x index) where(holds func(*subject) bool) []*subject {
	return slices.DeleteFunc(slices.Clone(x.subjects), func(s *subject) bool { return !holds(s) })
}

func (x index) findings() (found []finding) {
	// tally adds a finding on those outcomes to which a question applies.
	tally := func(lead, caveat string, applies, holds func(*subject) bool) {
		asked, some := x.where(applies), x.where(func(s *subject) bool { return applies(s) && holds(s) })
		if len(asked) == 0 {
			return
		}
		names := each.Map(some[:min(named, len(some))], func(s *subject) string { return x.quoted(s.Outcome) })
		found = append(found, finding{Lead: fmt.Sprintf(lead, outOf(len(some), len(asked), "outcome")),
			Text: when(len(some) > 0, cmp.Or(when(len(some) > named, "They include "), agree(len(some), "It is ", "They are "))+listed(names)+". "+caveat)})
	}
	const byChance = "Each outcome is judged alone, so about 1 in 20 of those with nothing to find may pass by chance."
	tally("The features clearly improve the held-out predictions of %s.", byChance, func(s *subject) bool { return s.CV != nil }, (*subject).predicts)
	tally("The effects differ between groups for %s.", byChance,
		func(s *subject) bool { return s.test() != nil }, func(s *subject) bool { return s.test().P <= significance })
	tally("Sharing clearly helped for %s.", byChance, (*subject).compared, func(s *subject) bool { return s.answer() == "Yes" })
	tally("Some effect is stable for %s.", "Each outcome has its own allowance of false selections, and they add up.",
		func(s *subject) bool { return s.Stability != nil }, func(s *subject) bool { return len(s.stableTerms()) > 0 })
	if unchecked := x.where(func(s *subject) bool { return Fitted(s.Model) && s.CV == nil }); len(unchecked) > 0 {
		found = append(found, say("Not every model was checked on held-out rows.", "A given penalty was used for %s.", outOf(len(unchecked), len(x.subjects), "outcome")))
	}
	return found
}

// answer is the start of the Verdict, and is empty without a comparison.
func (s *subject) answer() string {
	if !s.compared() {
		return ""
	}
	answer, _, _ := strings.Cut(Verdict(s.Comparison), ":")
	return answer
}

func (x index) outcomeCell(k int) cell {
	c := x.nameCell(x.subjects[k].Outcome)
	c.Link = when(k < mostChapters, chapterPrefix(k)+"report")
	return c
}

func (x index) outcomes() *listing {
	l := &listing{Title: "Outcomes", Search: "Search by outcome", count: len(x.subjects), Intro: "What was found for each outcome."}
	measure := "Score"
	if scored := x.where(func(s *subject) bool { return s.validation != nil }); len(scored) > 0 {
		if first := scored[0].mainMeasure().Name; each.All(scored, func(s *subject) bool { return s.mainMeasure().Name == first }) {
			measure = measureName(first)
		}
		l.Intro = "From the outcome whose cross-validated score gains most over the baseline, which has no features. A clear gain is in bold, and the intervals are 95%."
		l.plot = &chart.Forest{XLabel: "Gain over the baseline"}
	}
	l.Intro += when(len(x.subjects) > mostChapters, fmt.Sprintf(" To keep this file small, only the first %d have a report in it.", mostChapters))
	l.columns = []column{nameColumn("Outcome"), {Title: "Rows"}, {Title: "Events"}, intervalColumn(measure), {Title: "Baseline"},
		{Title: "Common effects"}, {Title: "Deviations"}, {Title: "Groups differ, p"}, {Title: "Sharing helped", Words: true}, {Title: "Stable effects"}}
	l.row = func(k int) row {
		s, r := x.subjects[k], row{}
		var score, baseline, p, stable cell
		if s.validation != nil {
			main := s.mainMeasure()
			score, baseline = measureCell(&main), baselineCell(&main)
			score.Strong = s.predicts()
			r.estimate = measureBar(x.label(s.Outcome), riata.Measure{Value: s.gain(), Interval: main.Gain})
		}
		if s.test() != nil {
			p = numberCell(s.test().P, func(p float64) string { return display.Rounded(p, 2) })
		}
		if s.Stability != nil {
			stable = countCell(len(s.stableTerms()), true)
		}
		fitted := Fitted(s.Model)
		r.Cells = []cell{x.outcomeCell(k), countCell(s.Rows, fitted), countCell(s.events, s.events > 0), score, baseline,
			countCell(len(s.common), fitted), countCell(len(s.deviations), fitted && s.grouped), p, wordCell(s.answer()), stable}
		return r
	}
	return l
}

// effects is the tidy table of all outcomes. It takes each outcome's largest in turn, so that none is lost if it is cut.
func (x index) effects() *listing {
	type entry struct {
		riata.Effect
		outcome, rank int
	}
	var entries []entry
	for k, s := range x.subjects {
		for rank, e := range slices.Concat(s.common, s.deviations) {
			entries = append(entries, entry{e, k, rank})
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Or(falseFirst(a.Thin, b.Thin), a.rank-b.rank) })
	return &listing{
		Title: "Effects", Search: "Search by outcome, group or feature", Absent: "An effect that is not listed is not in the model.", count: len(entries),
		Intro: "Each common effect once, and each deviating group's total, per unit of the feature and per standard deviation (SD). Each outcome's largest " +
			"comes first. Selection is not a test: see the outcome's own findings.",
		columns: append([]column{nameColumn("Outcome"), nameColumn("Feature"), nameColumn("Group"), nameColumn("Class"), {Title: "Reference", hidden: true},
			{Title: "Effect"}, intervalColumn("Corrected"), {Title: "Per SD"}, {Title: "Ratio"}}, supportColumns...),
		row: func(k int) row {
			e := entries[k]
			s := x.subjects[e.outcome]
			return row{Faint: e.Thin, Cells: append([]cell{
				x.outcomeCell(e.outcome), s.featureCell(e.Effect), s.nameCell(e.Group).noted(when(s.grouped && e.Group == "", "common to all")), s.nameCell(e.Class),
				wordCell(e.Reference), numberCell(e.Estimate, display.Signed), intervalCell(e.Debiased, e.Lower, e.Upper, display.Signed),
				perSD(e.Effect, func(v float64) cell { return numberCell(v, display.Signed) }), numberCell(e.Ratio, ratio).noted(s.RatioName()),
			}, s.supportCells(e.Support)...)}
		},
	}
}
