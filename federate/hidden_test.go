package federate_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/riata"
	"example.com/riata/federate"
	"example.com/riata/federate/internal/harness"
	"example.com/riata/federate/internal/job/jobtest"
	"example.com/riata/federate/study"
)

// clinic returns 330 people with a column for every role, and outcomes of a family.
func clinic(family riata.Family, seed uint64) *riata.Table {
	d := newDraws(330, seed)
	x, z, flag := d.normal("x"), d.normal("z"), d.flag("flag", 100)
	y, status := d.outcome([]float64{0.8, -0.6, 1}, x, z, flag), d.normal("status")
	for i, eta := range y.Values {
		if draw := family.Family().Draw; draw != nil {
			y.Values[i], status.Values[i] = draw(d.Rand, eta/2)
		}
		z.Values[i] = 1e6 + 40*z.Values[i]
		if i%13 == 5 {
			z.Values[i] = math.NaN()
		}
	}
	return d.table("p", y, status, x, z, flag, d.column("w", func(int) float64 { return 0.5 + d.Float64() }),
		d.labels("group", func(int) string { return fmt.Sprint("g", d.IntN(3)) }), d.labels("visit", func(int) string { return fmt.Sprint(d.IntN(3)) }))
}

// scattered gives each site some columns, and takes from each a different eighth of the people. It returns the joined table too.
func scattered(table *riata.Table, columns ...[]string) (tables []*riata.Table, joined *riata.Table) {
	keep := func(absent func(i int) bool) []int { return slices.DeleteFunc(span(0, table.Rows()), absent) }
	for site, names := range columns {
		own := rowsOf(jobtest.Columns(table, append(names, "id")...), keep(func(i int) bool { return i%8 == site }))
		tables = append(tables, rowsOf(own, reversed(own.Rows())))
	}
	if len(tables) == 2 {
		tables = append(tables, nil)
	}
	return tables, rowsOf(jobtest.Columns(table, append(slices.Concat(columns...), "id")...), keep(func(i int) bool { return i%8 < len(columns) }))
}

func TestAHiddenJoinGivesTheJoinedFit(t *testing.T) {
	search := riata.Options{PathLength: 4, MinRatio: 0.05, Folds: 3, Taus: []riata.Float{1}, GroupIntercepts: riata.Shrunk}
	one := riata.Options{Lambdas: []float64{0.03}}
	for name, c := range map[string]struct {
		family  riata.Family
		roles   riata.Roles
		options riata.Options
		columns [][]string
	}{
		"two sites":          {riata.Gaussian, riata.Roles{}, one, [][]string{{"y", "x"}, {"z", "flag"}}},
		"no intercept":       {riata.Gaussian, riata.Roles{}, riata.Options{Lambdas: one.Lambdas, NoIntercept: true}, [][]string{{"y", "x"}, {"w", "flag"}}},
		"unscaled":           {riata.Gaussian, riata.Roles{}, riata.Options{Lambdas: one.Lambdas, NoStandardize: true}, [][]string{{"y"}, {"x", "z", "flag"}}},
		"groups at a fourth": {riata.Gaussian, riata.Roles{Group: "group"}, search, [][]string{{"x"}, {"y"}, {"z"}, {"group", "flag"}}},
		"a fold column":      {riata.Gaussian, riata.Roles{Group: "group", Fold: "visit", Weights: "w"}, search, [][]string{{"x", "w"}, {"group", "visit"}, {"y", "z"}}},
		"classes elsewhere":  {riata.Binomial, riata.Roles{Group: "group"}, search, [][]string{{"group", "x"}, {"z", "y"}}},
		"classes at home":    {riata.Binomial, riata.Roles{Group: "group"}, search, [][]string{{"z"}, {"group", "x", "y"}}},
		"counts":             {riata.Poisson, riata.Roles{Offset: "w"}, one, [][]string{{"x"}, {"y", "w", "flag"}}},
		"times":              {riata.Cox, riata.Roles{Event: "status", Group: "group"}, one, [][]string{{"x", "group"}, {"y", "status", "z"}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := study.Study{Roles: c.roles, Options: c.options}
			s.Roles.ID, s.Roles.Outcomes, s.Options.Family = "id", []string{"y"}, c.family
			tables, joined := scattered(clinic(c.family, 3), c.columns...)
			got, want := must(start(t, harness.Config{Study: s, Tables: tables, Limits: exactly}).Lead.Run(t.Context()))(t).Model, fitLocally(t, joined, s)
			if got.Rows != want.Rows || math.Abs(got.Lambda/want.Lambda-1) > 1e-4 {
				t.Errorf("fitted %d rows at %v, want %d at %v", got.Rows, got.Lambda, want.Rows, want.Lambda)
			}
			// An exact total would tell the weights' site which of them are in it.
			for g, group := range got.Groups {
				if digits, _ := math.Frexp(group.Weight); math.Mod(digits, 0x1p-11) != 0 || math.Abs(group.Weight/want.Groups[g].Weight-1) > 0x1p-11 {
					t.Errorf("a group weighs %v, want about %v", group.Weight, want.Groups[g].Weight)
				}
			}
			// The errors are the same only if the folds are.
			if want.CV != nil && math.Abs(got.CV.Error.Mean/want.CV.Error.Mean-1) > 2e-4 {
				t.Errorf("the cross-validated error is %v, want %v", got.CV.Error, want.CV.Error)
			}
			requireSamePredictions(t, got, want, joined)
		})
	}
}

// The people who did not match are far from those who did, and must not coarsen the rounded model.
func TestHidingTheMatchChangesNoRoundedResult(t *testing.T) {
	t.Parallel()
	table := clinic(riata.Gaussian, 4)
	for _, c := range jobtest.Columns(table, "y", "x", "z").Columns {
		for i := 0; i < table.Rows(); i += 8 {
			c.Values[i], c.Values[i+1] = 1000*c.Values[i]+500, 1000*c.Values[i+1]+500
		}
	}
	tables, _ := scattered(table, []string{"y", "x"}, []string{"z", "flag"})
	var models []*riata.Model
	for _, matching := range []study.Matching{study.Hidden, study.Revealed} {
		s := atLambda(0.03)
		s.Matching = matching
		models = append(models, must(newRegion(t, study.Limits{MaxBitShare: 0.25}).fit(s, tables[0], tables[1]))(t))
	}
	hidden, revealed := models[0], models[1]
	if !hasNote(hidden, federate.NoteRounded) || !slices.Equal(hidden.Scales, revealed.Scales) || !slices.Equal(hidden.Means, revealed.Means) {
		t.Errorf("the scales are %v and %v, the means %v and %v, and the notes %v", hidden.Scales, revealed.Scales, hidden.Means, revealed.Means, hidden.Notes)
	}
	for j, scale := range hidden.Scales {
		if a, b := hidden.Common.At(j), revealed.Common.At(j); math.Abs(a-b)*scale > 0.03 {
			t.Errorf("effect %d is %v, and %v when revealed", j, a, b)
		}
	}
}

func TestAHiddenPredictionIsOfTheRowsThatEverySiteHas(t *testing.T) {
	t.Parallel()
	s := atLambda(0.03)
	s.Roles.Group, s.Results.Predictions = "group", "b"
	columns := [][]string{{"group", "x"}, {"y", "z"}, {"flag"}}
	tables, _ := scattered(clinic(riata.Gaussian, 5), columns...)
	news, joined := scattered(renamed(clinic(riata.Gaussian, 6)), columns...)
	limits := exactly
	limits.AllowTrainingRows = false
	c := start(t, harness.Config{Study: s, Tables: tables, NewTables: news, Limits: limits})
	want := must(must(c.Lead.Run(t.Context()))(t).Model.Predict(joined))(t).Link
	must(c.Lead.Predict(t.Context()))(t)
	file := must(os.Open(fileAt(c, 1, federate.PredictionsFile)))(t)
	defer file.Close()
	rows, ids := must(csv.NewReader(file).ReadAll())(t)[1:], joined.Columns[0]
	if len(rows) != len(want) {
		t.Fatalf("%d rows were predicted, want %d", len(rows), len(want))
	}
	for i, row := range rows {
		if id := ids.Levels[ids.Codes[i]]; row[0] != id || math.Abs(must(strconv.ParseFloat(row[1], 64))(t)-want[i]) > 1e-5 {
			t.Fatalf("got %v, want %s and %v", row, id, want[i])
		}
	}
}

// Site a submits a whole population, to learn who is at b.
func TestRouteThroughTheMatching(t *testing.T) {
	t.Parallel()
	d := newDraws(120, 21)
	patients := slices.Sorted(slices.Values(d.Perm(d.rows)[:55]))
	population, b := d.table("p", d.normal("y"), d.normal("x")), rowsOf(d.table("p", d.normal("z")), patients)
	stored := func(matching study.Matching) (found []int) {
		s := atLambda(0.1)
		s.Matching = matching
		c := newRegion(t, study.Limits{}).serve(s, population, b)
		must(c.Lead.Check(t.Context()))(t)
		var state struct {
			Value struct{ Match struct{ Everywhere []bool } }
		}
		must(0, json.Unmarshal(must(os.ReadFile(fileAt(c, 0, "rows.json")))(t), &state))(t)
		return slices.DeleteFunc(span(0, len(state.Value.Match.Everywhere)), func(i int) bool { return !state.Value.Match.Everywhere[i] })
	}
	if found := stored(study.Revealed); !slices.Equal(found, patients) {
		t.Errorf("with the guard off, found %v", found)
	}
	if found := stored(""); len(found) > 0 {
		t.Errorf("by default, found %v", found)
	}

	// It then makes each person a group, and lifts its own limit.
	s, loose := atLambda(0.1), study.Limits{MinGroupRows: -1, MaxBitShare: 1e9}
	s.Roles.Group = "person"
	named := with(population, d.labels("person", func(i int) string { return fmt.Sprint(i) }))
	for _, guarded := range []bool{false, true} {
		c := newRegion(t, loose).serve(s, named, b)
		if guarded {
			must(0, c.Approve(1, study.Limits{}))(t)
		}
		report, err := c.Lead.Check(t.Context())
		opened, _ := c.Await(0, "opened in matching", deadline)
		switch {
		case !guarded && (err != nil || report.Groups != len(patients)):
			t.Errorf("with the guard off, got %+v and %v", report, err)
		case guarded && strings.TrimSuffix(opened.Detail, ", small cells: 1") != "count: 1": // b's refusal can overtake that bit
			t.Errorf("by default, site a was told %s", opened.Detail)
		case guarded:
			requireError(t, err, "site b refused", "--min-group-rows")
		}
	}
}

// Site b's flag is common in its table, and what matters is its carriers among those who matched.
func TestTheLimitsJudgeTheMatchedRows(t *testing.T) {
	t.Parallel()
	d := newDraws(300, 22)
	a := rowsOf(d.table("p", d.normal("y"), d.normal("x")), span(0, 150))
	check := func(carriers int, limits study.Limits) error {
		flag := d.column("flag", func(i int) float64 { return float64(min(1, max(0, i+1+carriers-150))) })
		_, err := newRegion(t, limits).serve(atLambda(0.1), a, d.table("p", d.normal("z"), flag)).Lead.Check(t.Context())
		return err
	}
	noBudget := study.Limits{MaxBitShare: 1e9}
	requireError(t, check(2, noBudget), `site b refused: "flag" sets fewer than 3 rows apart`)
	requireError(t, check(3, study.Limits{MaxBitShare: 0.4}), `site b refused: any result could give away the column "flag"`)
	requireError(t, check(30, study.Limits{MaxTraffic: 1e-5}), "the matching would send", "--max-traffic")
	for _, err := range []error{check(2, study.Limits{MinIndicatorRows: 2, MaxBitShare: 1e9}), check(3, noBudget), check(0, study.Limits{}), check(30, study.Limits{MaxBitShare: 0.4})} {
		must(0, err)(t)
	}
}
