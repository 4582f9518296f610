package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/chart"
	"example.com/riata/internal/display"
)

// shown writes an effect as a reader takes it: as a ratio, where the family has one.
func (s *subject) shown(effect float64) string {
	if s.RatioName() == "" {
		return display.Signed(effect)
	}
	return ratio(math.Exp(effect))
}

// effectName names what shown gives.
func (s *subject) effectName() string { return cmp.Or(s.RatioName(), "effect") }

// natural turns effects into ratios, where the family has them, and returns how to write the result.
func (s *subject) natural(v, low, high float64) (_, _, _ float64, format func(float64) string) {
	if s.RatioName() == "" {
		return v, low, high, display.Signed
	}
	return math.Exp(v), math.Exp(low), math.Exp(high), ratio
}

// effectCell holds an effect as shown writes it, with its interval unless that is NaN.
func (s *subject) effectCell(v, low, high float64) cell { return intervalCell(s.natural(v, low, high)) }

func (s *subject) pointCell(v float64) cell { return s.effectCell(v, math.NaN(), math.NaN()) }

// term names a common effect or a deviation in a chart.
func (s *subject) term(t riata.Term) string {
	return s.label(t.Feature) + when(t.Group != "", " in "+s.label(t.Group)) + when(t.Class != "", ", for "+s.label(t.Class))
}

func (s *subject) reference(e riata.Effect) string {
	if e.Reference == riata.OtherLevels {
		return "against the other levels"
	}
	return when(e.Reference != "", "against "+s.quoted(e.Reference))
}

func (s *subject) featureCell(e riata.Effect) cell {
	notes := []string{s.reference(e), when(e.Curved, "a curve"), when(e.Thin, "too few to judge")}
	return s.nameCell(e.Feature).noted(listed(slices.DeleteFunc(notes, func(note string) bool { return note == "" })))
}

var supportColumns = []column{{Title: "Rows", hidden: true}, {Title: "Carriers"}, {Title: "Events"}}

// supportCells fills supportColumns.
func (s *subject) supportCells(support riata.Support) []cell {
	known := support.Rows > 0
	carriers := countCell(support.Carriers, known).noted(when(known && support.Carriers < support.Rows, "of "+display.Thousands(support.Rows)))
	return []cell{countCell(support.Rows, known), carriers, countCell(support.Events, known && (s.events > 0 || s.Family.Family().HasEvents()))}
}

// explainEffects says how to read a table of effects.
func (s *subject) explainEffects(effects []riata.Effect) string {
	some := func(holds func(riata.Effect) bool) bool { return slices.ContainsFunc(effects, holds) }
	return when(some(hasInterval), " A corrected value undoes the shrinkage, and comes with a 95% interval that allows for the selection.") +
		when(some(func(e riata.Effect) bool { return e.Curved }), " A curve is given the slope of its nearest line and, per SD, its whole size.") +
		when(some(func(e riata.Effect) bool { return e.Rows > 0 }), " Carriers are the rows where the feature is neither 0 nor missing"+
			when(s.events > 0, ", and the events are theirs")+".") +
		when(some(func(e riata.Effect) bool { return e.Thin }),
			fmt.Sprintf(" Those that rest on fewer than %d rows, carriers or events come last, in grey.", riata.FewestRows))
}

func hasInterval(e riata.Effect) bool { return !math.IsNaN(e.Lower) }

// excludes reports whether an effect has an interval, and that lies to one side of a value.
func excludes(e riata.Effect, v float64) bool { return e.Lower > v || e.Upper < v }

func (s *subject) correctedCell(e riata.Effect, scale float64) cell {
	return s.effectCell(e.Debiased*scale, e.Lower*scale, e.Upper*scale)
}

func (s *subject) commonEffects() *listing {
	name, ratios, intervals := capital(s.effectName()), s.RatioName() != "", slices.ContainsFunc(s.common, hasInterval)
	l := &listing{Title: "Effects", Search: "Search by feature", Absent: "A feature that is not listed has no common effect in this model.", count: len(s.common)}
	l.Intro = fmt.Sprintf("%s, with the other features held fixed, from the largest %s. An SD is one standard deviation of the feature. "+
		"They are shrunk towards no effect, and are associations, not causes.%s", capital(s.meaning()), s.unit(), s.explainEffects(s.common))
	l.columns = slices.Concat([]column{
		nameColumn("Feature"), nameColumn("Class"), {Title: "Reference", hidden: true}, {Title: name + " per unit"}, intervalColumn("Corrected, per unit"),
		{Title: name + " per SD"}, intervalColumn("Corrected, per SD"), {Title: "Coefficient", hidden: true}, {Title: "SD", hidden: true},
	}, supportColumns)
	l.plot = &chart.Forest{XLabel: capital(when(intervals, "corrected ")+s.effectName()) + " " + s.unit(), Log: ratios}
	l.plot.Rule, _, _, _ = s.natural(0, 0, 0)
	l.row = func(k int) row {
		e := s.common[k]
		bar := &chart.Estimate{Label: s.term(e.Term), Text: s.shown(size(e)), Bar: true}
		bar.At, _, _, _ = s.natural(size(e), 0, 0)
		if intervals {
			bar.Bar, bar.Text = false, s.correctedCell(e, spread(e)).oneLine()
			bar.At, bar.Low, bar.High, _ = s.natural(e.Debiased*spread(e), e.Lower*spread(e), e.Upper*spread(e))
		}
		return row{Faint: e.Thin, estimate: bar, Cells: append([]cell{
			s.featureCell(e), s.nameCell(e.Class), wordCell(e.Reference), s.pointCell(e.Estimate), s.correctedCell(e, 1),
			s.pointCell(e.PerSD), s.correctedCell(e, e.SD), numberCell(e.Estimate, rounded), numberCell(e.SD, rounded),
		}, s.supportCells(e.Support)...)}
	}
	return l
}

// groupEffects lists the deviations, and then what a search might look for in their place: each common effect, and
// each group that has no deviation.
func (s *subject) groupEffects() *listing {
	if len(s.deviations) == 0 {
		return nil
	}
	deviating := s.deviatingGroups()
	plain := slices.DeleteFunc(s.GroupNames(), func(name string) bool { return deviating[name] })
	effects := slices.Concat(s.deviations, s.common)
	l := &listing{Title: "Effects by group", Heading: "Every effect", Search: "Search by group or feature", count: len(effects) + len(plain),
		Absent: "Where a group is not listed with a feature, it has the common effect, if there is one."}
	l.Intro = fmt.Sprintf("A group's total is the common effect plus its deviation%s, per unit of the feature%s. The largest deviations %s come first, "+
		"and then the common effects, which hold wherever no deviation is listed.%s%s",
		when(s.Groupings != nil, " and what it inherits from groups that enclose it"), when(s.RatioName() != "", " and in "+s.scale()), s.unit(),
		when(len(s.Roles.Crossed) > 0, " A row that deviates in two crossed groupings takes both deviations."), s.explainEffects(effects))
	l.columns = slices.Concat([]column{
		nameColumn("Group"), nameColumn("Feature"), nameColumn("Class"), {Title: "Reference", hidden: true},
		{Title: "Common"}, {Title: "Inherited"}, {Title: "Deviation"}, {Title: "Total"}, {Title: capital(s.RatioName())},
		{Title: capital(s.effectName()) + " per SD", hidden: true}, intervalColumn("Corrected " + cmp.Or(s.RatioName(), "total")),
	}, supportColumns)
	l.plot = &chart.Forest{XLabel: "Deviation " + s.unit()}
	l.row = func(k int) row {
		if k >= len(effects) {
			r := row{Cells: make([]cell, len(l.columns))}
			r.Cells[0], r.Cells[1].Note = s.nameCell(plain[k-len(effects)]), "no deviation of its own"
			return r
		}
		return s.groupEffect(effects[k])
	}
	return l
}

func (s *subject) groupEffect(e riata.Effect) row {
	r := row{Faint: e.Thin}
	group, deviation := cell{Note: "common to all"}, cell{}
	if e.Group != "" {
		group, deviation = s.nameCell(e.Group), numberCell(e.Deviation, display.Signed)
		r.estimate = &chart.Estimate{Label: s.term(e.Term), Text: display.Signed(size(e)), At: size(e), Bar: true}
	}
	inherited, scaled := cell{}, perSD(e, s.pointCell)
	if rest := e.Estimate - (e.Common + e.Deviation); s.Groupings != nil && rest != 0 {
		inherited = numberCell(rest, display.Signed)
	}
	r.Cells = append([]cell{
		group, s.featureCell(e), s.nameCell(e.Class), wordCell(e.Reference),
		numberCell(e.Common, display.Signed), inherited, deviation, numberCell(e.Estimate, display.Signed),
		numberCell(e.Ratio, ratio).noted(when(s.RatioName() != "" && scaled.Text != "", scaled.Text+" per SD")), scaled, s.correctedCell(e, 1),
	}, s.supportCells(e.Support)...)
	return r
}

// perSD is empty for a curve in a group, since only the size of its deviation is known.
func perSD(e riata.Effect, write func(float64) cell) cell {
	if e.Curved && e.Group != "" {
		return cell{}
	}
	return write(e.PerSD)
}

func (s *subject) deviatingGroups() map[string]bool {
	groups := map[string]bool{}
	for _, e := range s.deviations {
		groups[e.Group] = true
	}
	return groups
}
