package federate_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/riata"
	"example.com/riata/federate"
	"example.com/riata/federate/internal/harness"
	"example.com/riata/federate/internal/job/jobtest"
	"example.com/riata/federate/study"
)

const leastRows = 12

var rareColumns = []string{"school", "drug", "allergy", "clinic", "flag", "assay"}

// withRareValues returns a table whose halves have the same rare values, and what an owner would make of it by hand.
// The levels that others join have effects, so a model that gave a rare label none would be found out.
func withRareValues() (raw, edited *riata.Table) {
	const half = 120
	d := newDraws(2*half, 3)
	x, noise := d.normal("x"), d.normal("y")
	build := func(choose func(rare, merged string) string) *riata.Table {
		category := func(name string, rare, labels int, into string, usual ...string) riata.Column {
			return d.labels(name, func(i int) string {
				if i%half < rare {
					return choose(fmt.Sprint("secret", i%half%labels), into)
				}
				return usual[i%half%len(usual)]
			})
		}
		number := func(name string, rare, merged float64, usual func(i int) float64) riata.Column {
			return d.column(name, func(i int) float64 {
				if i%half == 7 {
					return map[string]float64{"rare": rare, "merged": merged}[choose("rare", "merged")]
				}
				return usual(i)
			})
		}
		y := d.column("y", func(i int) float64 {
			return x.Values[i] + noise.Values[i] + float64(i%half%4/2) + float64(max(0, 1-i%half/15))
		})
		return d.table("p", y, x,
			category("school", 2, 1, "high", "low", "middle", "high", "high"),
			category("drug", 15, 5, "(other)", "aspirin", "none", "statin"),
			category("allergy", 1, 1, "none", "dust", "none", "none", "none", "none"),
			number("clinic", 9, 2, func(i int) float64 { return float64(min(2, i%half%7/2+i%half%7/5)) }),
			number("flag", 1, 0, func(int) float64 { return 0 }),
			number("assay", 2.5, math.NaN(), func(int) float64 { return math.NaN() }))
	}
	return build(func(rare, _ string) string { return rare }), build(func(_, merged string) string { return merged })
}

func rareStudy() study.Study {
	s := atLambda(0.02)
	s.Roles.Categorical = []string{"clinic"}
	return s
}

func byColumns(table *riata.Table) []*riata.Table {
	return []*riata.Table{jobtest.Columns(table, "id", "y", "x"), jobtest.Columns(table, append([]string{"id"}, rareColumns...)...), nil}
}

func TestAMergedModelPredictsRawRowsAsTheEditedTablesDoes(t *testing.T) {
	t.Parallel()
	raw, edited := withRareValues()
	halves := []*riata.Table{jobtest.Rows(raw, span(0, 120)), jobtest.Rows(raw, span(120, 240)), nil}
	for name, c := range map[string]struct {
		change func(s *study.Study)
		tables []*riata.Table
	}{
		"hidden":   {func(s *study.Study) { s.Results.Predictions = "a" }, byColumns(raw)},
		"revealed": {func(s *study.Study) { s.Matching = study.Revealed }, byColumns(raw)},
		"open":     {func(s *study.Study) { s.Protocol = study.Open }, byColumns(raw)[:2]},
		"rows":     {func(s *study.Study) { s.Split = study.Rows }, halves},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, byHand := rareStudy(), rareStudy()
			byHand.Roles.Reference = map[string]string{"school": "high", "drug": "(other)", "allergy": "none", "clinic": "2"}
			c.change(&s)
			cluster := start(t, harness.Config{Study: s, Tables: c.tables, NewTables: c.tables, Limits: exactly, MergeRare: leastRows})
			m := must(cluster.Lead.Run(t.Context()))(t).Model
			got, want := must(m.Predict(raw))(t).Link, must(fitLocally(t, edited, byHand).Predict(edited))(t).Link
			if s.Results.Predictions != "" {
				must(cluster.Lead.Predict(t.Context()))(t)
				got = append(got, readPredictions(t, cluster)...)
			}
			for i := range got {
				if !(math.Abs(got[i]-want[i%len(want)]) < 2e-3) {
					t.Fatalf("row %d is predicted as %v, want %v", i, got[i], want[i%len(want)])
				}
			}
			if text := must(json.Marshal(m))(t); strings.Contains(string(text), "secret") || !hasNote(m, federate.NoteMerged) {
				t.Errorf("the model has a rare label, or no note: %s", text)
			}
		})
	}
}

// The lead names the reference, and so could move two people from one level to another between studies.
func TestMergingOtherwiseCountsAsChangedData(t *testing.T) {
	t.Parallel()
	raw, _ := withRareValues()
	folder, s := t.TempDir(), rareStudy()
	run := func() error {
		c := must(harness.Start(folder, harness.Config{Study: s, Tables: byColumns(raw), Limits: exactly, MergeRare: leastRows}))(t)
		defer c.Close()
		_, err := c.Lead.Check(t.Context())
		if err == nil {
			_, err = c.Lead.Run(t.Context())
		}
		return err
	}
	must(0, run())(t)
	s.Roles.Reference = map[string]string{"school": "high"}
	must(0, run())(t)
	s.Roles.Reference = map[string]string{"school": "low"}
	requireError(t, run(), "site b refused", "--allow-changed-data")
}

func TestARefusalOfASitesOwnFileSpendsNobodysApproval(t *testing.T) {
	t.Parallel()
	raw, edited := withRareValues()
	halves := func(table *riata.Table) []*riata.Table {
		return []*riata.Table{jobtest.Rows(edited, span(0, 120)), jobtest.Rows(table, span(120, 240)), nil}
	}
	for split, cut := range map[study.Split]func(*riata.Table) []*riata.Table{study.Columns: byColumns, study.Rows: halves} {
		s, tables := rareStudy(), cut(raw)
		s.Split = split
		c := start(t, harness.Config{Study: s, Tables: tables, Limits: exactly})
		_, err := c.Lead.Check(t.Context())
		requireError(t, err, "site b refused", "--min-indicator-rows")
		if strings.Contains(err.Error(), "secret") || strings.Contains(err.Error(), "assay") {
			t.Errorf("the lead heard of more than the first column: %v", err)
		}
		*tables[1] = riata.Table{Columns: slices.Clone(cut(edited)[1].Columns)}
		must(0, c.Approve(1, exactly))(t)
		must(c.Lead.Check(t.Context()))(t)
	}
}
