package federate_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"example.com/riata"
	"example.com/riata/federate/internal/harness"
	"example.com/riata/federate/internal/job/jobtest"
	"example.com/riata/federate/study"
)

var rowsOf = jobtest.Rows

// cohort returns site a's table of y and x, and site b's of u and v.
func cohort(rows int) (a, b *riata.Table) {
	d := newDraws(rows, 8)
	x, u, v := d.normal("x"), d.normal("u"), d.normal("v")
	return d.table("p", d.outcome([]float64{1, 1, 1}, x, u, v), x), d.table("p", u, v)
}

func without(t *riata.Table, rows ...int) *riata.Table {
	return rowsOf(t, slices.DeleteFunc(span(0, t.Rows()), func(i int) bool { return slices.Contains(rows, i) }))
}

func renamed(t *riata.Table) *riata.Table {
	other := &riata.Table{Columns: slices.Clone(t.Columns)}
	relabel(other, func(_ int, id string) string { return "alias-" + id })
	return other
}

func with(t *riata.Table, columns ...riata.Column) *riata.Table {
	return &riata.Table{Columns: slices.Concat(t.Columns, columns)}
}

// The sums of two studies differ by the one person whom site a left out of the second.
func TestRouteThroughTwoStudies(t *testing.T) {
	t.Parallel()
	const person = 17
	a, b := cohort(120)
	miss := func(limits study.Limits) (float64, error) {
		r := newRegion(t, limits)
		all := must(r.fit(atLambda(0.05), a, b))(t)
		fewer, err := r.fit(atLambda(0.05), without(a, person), b)
		if err != nil {
			return 0, err
		}
		worst := 0.0
		for j := 1; j <= 2; j++ {
			worst = max(worst, math.Abs(120*all.Means[j]-119*fewer.Means[j]-b.Columns[j].Values[person]))
		}
		return worst, nil
	}
	if worst := must(miss(study.Limits{MinDifference: -1, AllowExactMeans: true}))(t); worst > 1e-5 {
		t.Errorf("with the guards off, the row is out by %v", worst)
	}
	if worst := must(miss(study.Limits{MinDifference: -1}))(t); worst < 0.3 {
		t.Errorf("rounded means still give the row to within %v", worst)
	}
	_, err := miss(study.Limits{})
	requireError(t, err, "site b refused", "--min-difference")
}

// An attempt is one of several studies in turn.
type attempt struct {
	study study.Study
	a, b  *riata.Table
}

func TestEveryWayToSingleOutAFewIsRefused(t *testing.T) {
	for _, matching := range []study.Matching{study.Hidden, study.Revealed} {
		t.Run(string(matching), func(t *testing.T) { testSinglingOut(t, matching) })
	}
}

func testSinglingOut(t *testing.T, matching study.Matching) {
	a, b := cohort(200)
	d, columns := newDraws(200, 9), atLambda(0.05)
	whole := with(a, b.Columns[1:]...)
	rows, noID, grouped, folded := columns, columns, columns, ungrouped(riata.Options{Lambdas: []float64{0.1, 0.05}})
	rows.Split, grouped.Roles.Group, folded.Roles.Fold = study.Rows, "part", "part"
	noID.Split, noID.Roles = study.Rows, riata.Roles{Outcomes: []string{"y"}}
	columns.Matching, grouped.Matching, folded.Matching = matching, matching, matching
	again, revealed := columns, columns
	again.Options.Lambdas, revealed.Matching = []float64{0.1}, study.Revealed
	// A site that cannot see who was swapped must suppose that it was one person.
	ifHidden := map[study.Matching]string{study.Hidden: "--min-difference"}[matching]
	other, _ := cohort(260)
	other = renamed(rowsOf(with(other, newDraws(260, 10).normal("u"), newDraws(260, 11).normal("v")), span(200, 260)))
	anonymous := func(t *riata.Table) *riata.Table { return &riata.Table{Columns: t.Columns[1:]} }
	parts := func(border int) riata.Column {
		return d.labels("part", func(i int) string { return fmt.Sprint("part", min(1, i/border)) })
	}
	changed := rowsOf(b, span(0, 200))
	changed.Columns[1].Values[5]++
	manyChanged := rowsOf(b, span(0, 200))
	for i := 5; i < 40; i++ {
		manyChanged.Columns[1].Values[i]++
	}
	blank := func(people ...int) *riata.Table {
		t := rowsOf(a, span(0, 200))
		for _, i := range people {
			t.Columns[1].Values[i] = math.NaN()
		}
		return t
	}
	flags := d.table("p", d.flag("flag", 90))

	for name, c := range map[string]struct {
		attempts []attempt
		// flag is named in the refusal of the last attempt, and is empty if that should run.
		flag string
	}{
		"the same people again":      {[]attempt{{columns, a, b}, {again, a, b}}, ""},
		"ten fewer":                  {[]attempt{{columns, a, b}, {columns, without(a, span(0, 10)...), b}}, ""},
		"five swapped":               {[]attempt{{columns, without(a, span(0, 5)...), b}, {columns, without(a, span(5, 10)...), b}}, ifHidden},
		"the same few again":         {[]attempt{{columns, without(a, 1), b}, {again, without(a, 1), b}}, ""},
		"one less, revealed":         {[]attempt{{columns, without(a, 1), b}, {revealed, without(a, 1, 2), b}}, "--min-difference"},
		"one less than revealed":     {[]attempt{{revealed, without(a, 1), b}, {columns, without(a, 1, 2), b}}, "--min-difference"},
		"a changed value among many": {[]attempt{{columns, without(a, span(6, 40)...), b}, {again, without(a, span(6, 40)...), manyChanged}}, "--allow-changed-data"},
		"the same lack outcomes":     {[]attempt{{columns, blank(3, 4), b}, {again, blank(3, 4), b}}, ""},
		"the same groups again":      {[]attempt{{columns, a, b}, {grouped, a, with(b, parts(100))}}, ""},
		"nine fewer":                 {[]attempt{{columns, a, b}, {columns, without(a, span(0, 9)...), b}}, "--min-difference"},
		"one swapped":                {[]attempt{{columns, without(a, 1), b}, {columns, without(a, 2), b}}, "--min-difference"},
		"renamed ids":                {[]attempt{{columns, a, b}, {columns, renamed(without(a, 1)), renamed(b)}}, "--min-difference"},
		"renamed ids of one flag":    {[]attempt{{columns, a, flags}, {columns, renamed(without(a, 1)), renamed(flags)}}, "--min-difference"},
		"renamed ids and another column": {
			[]attempt{{columns, a, b}, {columns, renamed(without(a, 1)), renamed(with(b, d.normal("w")))}}, "--min-difference",
		},
		"three sets": {
			[]attempt{{columns, rowsOf(a, span(0, 60)), b}, {columns, rowsOf(a, span(60, 135)), b}, {columns, rowsOf(a, span(0, 136)), b}}, "--min-difference",
		},
		"a group less one":      {[]attempt{{grouped, a, with(b, parts(100))}, {columns, rowsOf(a, span(0, 99)), b}}, "--min-difference"},
		"one moved group":       {[]attempt{{grouped, a, with(b, parts(100))}, {grouped, without(a, span(150, 200)...), with(b, parts(101))}}, "--allow-changed-data"},
		"a fold less one":       {[]attempt{{folded, a, with(b, parts(100))}, {columns, rowsOf(a, span(0, 99)), b}}, "--min-difference"},
		"one changed value":     {[]attempt{{columns, a, b}, {columns, a, changed}}, "--allow-changed-data"},
		"one outcome blanked":   {[]attempt{{columns, a, b}, {columns, blank(3), b}}, "--min-difference"},
		"other outcome blanked": {[]attempt{{columns, blank(3), b}, {columns, blank(4), b}}, "--min-difference"},
		"a row split":           {[]attempt{{rows, other, whole}, {rows, other, without(whole, 1)}}, "--min-difference"},
		"a row split with no id": {
			[]attempt{{noID, anonymous(other), anonymous(whole)}, {noID, anonymous(other), anonymous(rowsOf(whole, reversed(199)))}}, "--min-difference",
		},
		"rows and then columns": {[]attempt{{rows, other, whole}, {columns, without(a, 1), b}}, "--min-difference"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRegion(t, study.Limits{MaxBitShare: 1e9})
			r.honest = c.flag == ""
			last := len(c.attempts) - 1
			for _, earlier := range c.attempts[:last] {
				must(r.fit(earlier.study, earlier.a, earlier.b))(t)
			}
			_, err := r.serve(c.attempts[last].study, c.attempts[last].a, c.attempts[last].b).Lead.Check(t.Context())
			if c.flag == "" {
				must(0, err)(t)
				return
			}
			requireError(t, err, "site b refused", c.flag)
			r.limits.MinDifference = -1
			must(r.serve(c.attempts[last].study, c.attempts[last].a, c.attempts[last].b).Lead.Check(t.Context()))(t)
		})
	}
}

func TestAValueMayBeMendedAfterACheck(t *testing.T) {
	t.Parallel()
	a, b := cohort(120)
	s := atLambda(0.05)
	s.Roles.Group = "part"
	b = with(b, newDraws(120, 1).labels("part", func(i int) string { return fmt.Sprint("part", i%2) }))
	c := newRegion(t, study.Limits{}).serve(s, a, b)
	must(c.Lead.Check(t.Context()))(t)
	b.Columns[1].Values[5]++
	approveAll(t, c, study.Limits{})
	must(c.Lead.Run(t.Context()))(t)
}

// Both studies pass their checks, and so only the ledger's lock and a second look keep both from being fitted.
func TestTwoServersOfOneFolderShareTheLedger(t *testing.T) {
	t.Parallel()
	a, b := cohort(120)
	r := newRegion(t, study.Limits{})
	results := make(chan error)
	for _, c := range []*harness.Cluster{r.serve(atLambda(0.05), a, b), r.serve(atLambda(0.05), without(a, 1), b)} {
		go func() {
			_, err := c.Lead.Run(t.Context())
			results <- err
		}()
	}
	requireError(t, errors.Join(<-results, <-results), "--min-difference")
}
