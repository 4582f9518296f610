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

// clearly is how many standard errors a difference must exceed to be called one.
const clearly = 2

var methodNames = map[riata.Method]string{
	riata.Pooled: "Pooled", riata.PooledIntercepts: "Pooled, with intercepts", riata.Separate: "Separate", riata.Shared: "Shared",
	riata.Mixed: "Mixed model", riata.Blended: "Blend",
}

var rivalNames = map[riata.Method]string{
	riata.Pooled: "one pooled fit", riata.PooledIntercepts: "a pooled fit with group intercepts", riata.Separate: "fitting each group separately",
}

// Verdict sets shared against the best rival that does not share. A difference within two standard errors is called unclear.
func Verdict(c *riata.Comparison) string {
	lead := func(m riata.MethodResult) float64 { return worse(c.Score, m.Difference.Mean) }
	rivals := slices.DeleteFunc(slices.Clone(c.Methods), func(m riata.MethodResult) bool { return rivalNames[m.Method] == "" })
	best := slices.MinFunc(rivals, func(a, b riata.MethodResult) int { return cmp.Compare(lead(a), lead(b)) })
	switch margin := clearly * best.Difference.SE; {
	case lead(best) > margin:
		return "Yes: it beat the best other method, " + rivalNames[best.Method] + ", by over two standard errors."
	case lead(best) < -margin:
		return "No: " + rivalNames[best.Method] + " beat it by over two standard errors."
	}
	return "Not clearly: it is within two standard errors of " + rivalNames[best.Method] + "."
}

// worse signs a difference of scores so that a positive one is for the worse.
func worse(score riata.Score, difference float64) float64 {
	if score.HigherIsBetter() {
		return -difference
	}
	return difference
}

func (s *subject) compared() bool { return s.Comparison != nil && len(s.Comparison.Methods) > 1 }

func (s *subject) comparison(p *sheet) parts {
	if !s.compared() {
		return nil
	}
	return parts{p.listing(s.methodScores()), p.listing(s.methodsByGroup())}
}

func scoreText(v float64) string { return display.Rounded(v, 4) }

func differenceCell(e *riata.Estimate) cell {
	c := errorCell(e, display.Signed)
	c.Strong = e != nil && e.SE > 0 && math.Abs(e.Mean) > clearly*e.SE
	return c
}

func (s *subject) methodScores() *listing {
	c := s.Comparison
	return &listing{
		Title: "Comparison of methods", count: len(c.Methods), plot: &chart.Forest{XLabel: "Minus shared"},
		Intro: fmt.Sprintf("The %s of each method on %s, with one standard error. %s Each of %d folds was held out in turn from both the fit and its tuning. "+
			"Pooled fits one model to all groups, and separate fits one to each. The differences are paired by fold: a line reaches two standard errors "+
			"each way, and a difference beyond that is in bold.", scoreName(c.Score), s.heldOut(), direction(c.Score), c.Folds),
		columns: []column{nameColumn("Method"), errorColumn(capital(scoreName(c.Score))), errorColumn("Minus shared")},
		row: func(k int) row {
			m := c.Methods[k]
			r := row{Cells: []cell{wordCell(methodNames[m.Method]), errorCell(&m.Overall, scoreText), {}}}
			if m.Method != riata.Shared {
				r.Cells[2], r.estimate = differenceCell(&m.Difference), errorBar(methodNames[m.Method], m.Difference, clearly)
			}
			return r
		},
	}
}

func (s *subject) methodsByGroup() *listing {
	c := s.Comparison
	l := &listing{Title: "Comparison by group", Heading: "By group", Search: "Search by group", count: len(c.Groups), columns: []column{nameColumn("Group")},
		Intro: "Each group's score under the shared fit, and each other method's less that, paired by fold. A difference of over two standard errors " +
			"is in bold; among many, some will be by chance. A group that one fold holds has no standard error."}
	paired := slices.ContainsFunc(c.Methods, func(m riata.MethodResult) bool { return m.GroupDifferences != nil })
	if !paired {
		l.Intro = "Each group's score under each method, with one standard error. This comparison was saved without paired differences."
	}
	methods := slices.SortedStableFunc(slices.Values(c.Methods), func(a, b riata.MethodResult) int {
		return falseFirst(a.Method != riata.Shared, b.Method != riata.Shared)
	})
	for _, m := range methods {
		l.columns = append(l.columns, errorColumn(methodNames[m.Method]+when(paired && m.Method != riata.Shared, " less shared")))
	}
	l.row = func(g int) row {
		cells := []cell{s.nameCell(c.Groups[g])}
		for _, m := range methods {
			if m.Method != riata.Shared && g < len(m.GroupDifferences) {
				cells = append(cells, differenceCell(m.GroupDifferences[g]))
			} else {
				cells = append(cells, errorCell(m.Groups[g], scoreText))
			}
		}
		return row{Cells: cells}
	}
	return l
}
