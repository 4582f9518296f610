package riata_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/riata"
	"example.com/riata/internal/needs"
	"example.com/riata/table"
)

// totals returns the effects of the first three features in the first group.
func totals(m *riata.Model) []float64 {
	return column(3, func(j int) float64 { return m.Common.At(j) + m.Deviations[0].At(j) })
}

func TestRecordedOutcomesMatchSurvivalAndGlmnet(t *testing.T) {
	if exec.Command("Rscript", "-e", "for (p in c('glmnet', 'jsonlite', 'survival')) stopifnot(nzchar(system.file(package = p)))").Run() != nil {
		needs.Lacking(t, "R with glmnet, jsonlite and survival")
	}
	t.Parallel()
	folder := t.TempDir()
	run := exec.Command("Rscript", filepath.Join("testdata", "recorded.R"), folder)
	run.Stderr = t.Output()
	var want map[string][]float64
	if err := json.Unmarshal(must(run.Output()), &want); err != nil {
		t.Fatal(err)
	}
	var file *table.File
	fit := func(name string, r riata.Roles, o riata.Options) *riata.Model {
		file, r.Outcomes = must(table.Read(t.Context(), filepath.Join(folder, name+".csv"), table.Options{})), []string{"y"}
		return must(riata.Fit(t.Context(), must(file.Data(r)), o))
	}
	const lambda, exact, glmnets = 0.03, 1e-7, 1e-5

	counts := riata.Roles{Trials: "n", Weights: "w"}
	near(t, "counts", totals(fit("counts", counts, at(riata.Binomial, 0))), want["counts"], exact)
	near(t, "penalised counts", totals(fit("counts", counts, at(riata.Binomial, lambda))), want["counts_penalised"], glmnets)

	visits, cox := riata.Roles{Event: "status", Entry: "start", ID: "id", Strata: "site", Drop: []string{"arm"}}, at(riata.Cox, 0)
	cox.EventLabel = "1"
	m := fit("visits", visits, cox)
	near(t, "strata", totals(m), want["strata"], exact)
	for _, curve := range must(m.Survival(&file.Table, want["times"]))[:3] {
		near(t, "a subject's curve", curve, want["curve"], exact)
	}
	unentered, penalised := visits, cox
	unentered.Entry, unentered.Drop, penalised.Lambdas = "", []string{"arm", "start"}, []float64{lambda}
	near(t, "penalised strata", totals(fit("visits", unentered, penalised)), want["strata_penalised"], glmnets)
	visits.Group, cox.GroupIntercepts, cox.Taus = "arm", riata.Free, []riata.Float{riata.Inf}
	m = fit("visits", visits, cox)
	levels := m.GroupIntercepts
	near(t, "groups across strata", append(totals(m), levels[1]-levels[0], levels[2]-levels[0]), want["levels"], exact)

	sets, free := riata.Roles{Strata: "set", Drop: []string{"kind"}}, at(riata.Binomial, 0)
	near(t, "matched sets", totals(fit("sets", sets, free)), want["sets"], exact)
	sets.Group, free.Taus = "kind", []riata.Float{1}
	near(t, "a subtype", totals(fit("sets", sets, free)), want["left"], exact)
}

// A recorded table has one of the outcomes that need a column of trials or strata.
type recorded struct {
	*riata.Table
	roles  riata.Roles
	family riata.Family
}

func (s *sample) with(family riata.Family, role string, values []float64) recorded {
	t, roles := s.table()
	t.Columns = append(t.Columns, riata.Numbers(role, values))
	*map[string]*string{"trials": &roles.Trials, "strata": &roles.Strata}[role] = role
	return recorded{t, roles, family}
}

func (r recorded) data() *riata.Data { return must(riata.NewData(r.Table, r.roles)) }

func (r recorded) fit(t *testing.T, o riata.Options) (*riata.Model, error) {
	d, err := riata.NewData(r.Table, r.roles)
	if err != nil {
		return nil, err
	}
	o.Family = r.family
	return riata.Fit(t.Context(), d, o)
}

// counted draws successes out of 0 to 6 trials.
func counted(rows int) (s *sample, trials []float64) {
	s, rng := simulate(1, riata.Gaussian, rows, 5, 3), rand.New(rand.NewPCG(2, 0))
	for i, y := range s.y {
		s.y[i], trials = 0, append(trials, float64(i%7))
		for range i % 7 {
			s.y[i] += indicator(rng.Float64() < 1/(1+math.Exp(3-y)))
		}
	}
	return s, trials
}

// matched makes sets of four rows, in which the highest outcome is the case. The sets lie within the groups, or cross them.
func matched(rows int, cross bool) (s *sample, sets []float64) {
	s = simulate(3, riata.Gaussian, rows, 5, 3)
	rng := rand.New(rand.NewPCG(4, 0))
	for i := range s.y {
		sets = append(sets, float64(i/4))
		if !cross {
			s.group[i] = float64(i / 4 % 3)
		}
		s.y[i] = s.x[0][i] + (s.x[2][i]-2)*indicator(s.group[i] == 0)*1.5 - math.Log(rng.ExpFloat64())
	}
	for set := range slices.Chunk(s.y, 4) {
		highest := slices.Max(set)
		copy(set, column(4, func(k int) float64 { return indicator(set[k] == highest) }))
	}
	return s, sets
}

func recordedTables(rows int) map[string]recorded {
	counts, trials := counted(rows)
	within, sets := matched(rows, false)
	across, _ := matched(rows, true)
	cox := simulate(5, riata.Cox, rows, 5, 3)
	return map[string]recorded{
		"counts":        counts.with(riata.Binomial, "trials", trials),
		"sets within":   within.with(riata.Binomial, "strata", sets),
		"sets across":   across.with(riata.Binomial, "strata", sets),
		"strata within": cox.with(riata.Cox, "strata", column(rows, func(i int) float64 { return 2*cox.group[i] + float64(i/3%2) })),
		"strata across": cox.with(riata.Cox, "strata", column(rows, func(i int) float64 { return float64(i / 5 % 4) })),
	}
}

func TestRecordedOutcomesWorkInEveryAnalysis(t *testing.T) {
	for name, r := range recordedTables(360) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := riata.Options{Family: r.family, Folds: 3, OuterFolds: 2, PathLength: 15, Resamples: 8, Taus: []riata.Float{1}}
			blend, smooth, ranked := o, o, o
			blend.Blend, smooth.Smooth, ranked.Score = true, []string{"x1"}, map[riata.Family]riata.Score{riata.Cox: riata.CIndex, riata.Binomial: riata.AUC}[r.family]
			for _, o := range []riata.Options{o, blend, smooth, ranked} {
				m := must(r.fit(t, o))
				if m.Common.At(0) < 0.3 || !m.Converged || m.CV.Error.Mean > m.CV.Null != m.CV.Score.HigherIsBetter() {
					t.Errorf("x0 has %v, with the gap %v and the %s %v against %v", m.Common.At(0), m.Gap, m.CV.Score, m.CV.Error.Mean, m.CV.Null)
				}
				if m.SharedStrata != strings.HasSuffix(name, "across") || (m.Levels == nil) != strings.HasSuffix(name, "within") {
					t.Errorf("shared strata: %v, levels: %v", m.SharedStrata, m.Levels)
				}
				loaded := must(riata.Load(strings.NewReader(saved(m))))
				near(t, "loaded", must(loaded.Predict(r.Table)).Response, must(m.Predict(r.Table)).Response, 0)
			}
			methods := must(riata.Compare(t.Context(), r.data(), o)).Methods
			if pooled := methods[0]; !(pooled.Difference.Mean > 0) {
				t.Errorf("%s is better than sharing, by %v", pooled.Method, -pooled.Difference.Mean)
			}
			terms := must(riata.Stability(t.Context(), r.data(), o)).Terms
			if !slices.ContainsFunc(terms, func(f riata.TermFrequency) bool { return f.Stable && f.Term == riata.Term{Feature: "x0"} }) {
				t.Errorf("x0 is not stable: %v", terms)
			}
		})
	}
}

func TestCountsAreTheirTrialsWrittenOut(t *testing.T) {
	s, trials := counted(150)
	var rows []int
	var events []float64
	for i, n := range trials {
		for k := range int(n) {
			rows, events = append(rows, i), append(events, indicator(float64(k) < s.y[i]))
		}
	}
	long, o := s.rows(rows), at(riata.Binomial, 0.01)
	long.y = events
	want := s.predict(long.fit(t, o)).Response
	near(t, "counts", s.predict(must(s.with(riata.Binomial, "trials", trials).fit(t, o))).Response, want, 1e-6)
	for i, n := range trials {
		s.y[i] /= n // no trials, and so a missing outcome
	}
	near(t, "proportions", s.predict(must(s.with(riata.Binomial, "trials", trials).fit(t, o))).Response, want, 1e-6)
}

func TestStrataThatAreTheGroupsChangeNothing(t *testing.T) {
	s, o, times := simulate(6, riata.Cox, 200, 4, 3), riata.Options{Family: riata.Cox, Folds: 3, PathLength: 10}, []float64{3, 20}
	r := s.with(riata.Cox, "strata", s.group)
	got, want := must(r.fit(t, o)), s.fit(t, o)
	near(t, "the score", []float64{got.CV.Error.Mean}, []float64{want.CV.Error.Mean}, 1e-9)
	near(t, "curves", slices.Concat(must(got.Survival(r.Table, times))...), slices.Concat(must(want.Survival(r.Table, times))...), 1e-9)
}

func TestSetsWithOneCaseAreCoxStrata(t *testing.T) {
	for _, cross := range []bool{false, true} {
		s, sets := matched(200, cross)
		o := at("", 0.02)
		o.GroupIntercepts = riata.Free
		got := must(s.with(riata.Binomial, "strata", sets).fit(t, o))
		s.event, s.y = s.y, slices.Repeat([]float64{1}, 200)
		want := must(s.with(riata.Cox, "strata", sets).fit(t, o))
		near(t, "predictions", s.predict(got).Link, s.predict(want).Link, 1e-6)
	}
}

func TestAFeatureThatWasMatchedOnHasNoEffect(t *testing.T) {
	s, sets := matched(200, false)
	s.x[3] = column(200, func(i int) float64 { return math.Sin(sets[i]) })
	m := must(s.with(riata.Binomial, "strata", sets).fit(t, at(riata.Binomial, 0)))
	near(t, "its effects", []float64{m.Common.At(3), m.Deviations[0].At(3)}, []float64{0, 0}, 0)
	noted(t, m.Notes, riata.NoteStrata, `"x3" does not vary within any matched set`)
}

func TestOnlyRowsThatFollowEachOtherAreOneSubject(t *testing.T) {
	s := simulate(7, riata.Cox, 100, 3, 0)
	s.entry = make([]float64, 100)
	train, roles := s.table()
	train.Columns, roles.ID = append(train.Columns, riata.Numbers("id", column(100, func(i int) float64 { return float64(i) }))), "id"
	m := must(recorded{train, roles, riata.Cox}.fit(t, at(riata.Cox, 0.01)))

	s = s.rows([]int{0, 1, 2, 3, 4, 5})
	s.entry, s.y = []float64{5, 0, 0, 0, 2, 1}, []float64{9, 4, 5, 8, 7, 6}
	rows, _ := s.table()
	alone := must(m.Survival(rows, []float64{3, 5, 30}))
	rows.Columns = append(rows.Columns, riata.Text("id", []string{"a", "eyes", "a", "eyes", "overlap", "overlap"}))
	if got := must(m.Subjects(rows)); !slices.Equal(got, []int{2, 1, 2, 3, 4, 5}) {
		t.Errorf("the subjects are %v", got)
	}
	curves := must(m.Survival(rows, []float64{3, 5, 30}))
	near(t, "a history", curves[0], []float64{alone[2][0], alone[2][1], alone[2][1] * alone[0][2] / alone[0][1]}, 1e-12)
	near(t, "an eye", curves[3], alone[3], 0)
}

func TestTheGoldenModelWithStrata(t *testing.T) {
	golden := must(os.ReadFile("testdata/model-v3-strata.json"))
	m := must(riata.Load(bytes.NewReader(golden)))
	curves := must(m.Survival(&riata.Table{Columns: []riata.Column{
		riata.Text("id", []string{"a", "a", "b"}), riata.Text("arm", []string{"drug", "drug", "placebo"}),
		riata.Text("site", []string{"east", "east", "west"}), riata.Numbers("start", []float64{0, 2, 0}), riata.Numbers("x", []float64{0, 1, 0}),
	}}, []float64{3}))
	near(t, "the curves", slices.Concat(curves[1:]...), []float64{math.Exp(-0.25*math.Exp(-0.5) - 0.5*math.Exp(1.5))}, 1e-15)
	var got, want any
	if json.Unmarshal([]byte(saved(m)), &got) != nil || json.Unmarshal(golden, &want) != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the model is now saved as %s", saved(m))
	}
}

func TestRecordedOutcomesFitSparseFeaturesAsDenseOnes(t *testing.T) {
	for name, r := range recordedTables(120) {
		sparse, rest := &riata.Sparse{Rows: 120, ColStart: []int{0}}, &riata.Table{}
		for _, c := range r.Columns {
			if c.Name[0] != 'x' {
				rest.Columns = append(rest.Columns, c)
				continue
			}
			for i := range c.Values {
				if c.Name == "x4" {
					c.Values[i] = indicator(i < 4) // the same throughout each matched set
				}
				c.Values[i] = max(c.Values[i], 0)
				if c.Values[i] > 0 {
					sparse.RowIndex, sparse.Values = append(sparse.RowIndex, int32(i)), append(sparse.Values, c.Values[i])
				}
			}
			sparse.Names, sparse.ColStart = append(sparse.Names, c.Name), append(sparse.ColStart, len(sparse.Values))
		}
		rest.Sparse = sparse
		got, want := must(recorded{rest, r.roles, r.family}.fit(t, at("", 0.02))), must(r.fit(t, at("", 0.02)))
		near(t, name, must(got.Predict(rest)).Link, must(want.Predict(r.Table)).Link, 1e-6)
		if !slices.Equal(got.Notes, want.Notes) {
			t.Errorf("%s: the notes are %v, want %v", name, got.Notes, want.Notes)
		}
	}
}

func TestMisclassificationIsTheShareOfWrongLabels(t *testing.T) {
	s := simulate(8, riata.Binomial, 120, 3, 0)
	rows, roles := s.table()
	rows.Columns, roles.Fold = append(rows.Columns, riata.Numbers("fold", column(120, func(i int) float64 { return float64(i % 2) }))), "fold"
	m := must(recorded{rows, roles, riata.Binomial}.fit(t, riata.Options{Score: riata.Misclassification, PathLength: 10, Tolerance: 1e-12}))
	wrong := 0.0
	for fold := range 2 {
		held := s.where(func(i int) bool { return i%2 == fold })
		for i, p := range held.predict(s.where(func(i int) bool { return i%2 != fold }).fit(t, at(riata.Binomial, m.Lambda))).Response {
			wrong += math.Abs(held.y[i] - math.Round(p))
		}
	}
	near(t, "the score", []float64{m.CV.Error.Mean}, []float64{wrong / 120}, 1e-12)
}

func TestBadTrialsAndStrataAreRefused(t *testing.T) {
	cell := func(name string, row int, value float64) func(*recorded) {
		return func(r *recorded) { r.Column(slices.Index(r.Names(), name)).Values[row] = value }
	}
	added := func(role func(*riata.Roles) *string) func(*recorded) {
		return func(r *recorded) {
			r.Columns, *role(&r.roles) = append(r.Columns, riata.Numbers("z", column(60, func(i int) float64 { return float64(1 + i%3) }))), "z"
		}
	}
	for _, c := range []struct {
		table  string
		change func(*recorded)
		want   string
	}{
		{"counts", cell("y", 3, 4), `row 4, column "y": has more successes than trials: 4 of 3`},
		{"counts", cell("y", 0, 1), "1 of 0"},
		{"counts", cell("y", 3, -1), "fewer than none"},
		{"counts", cell("y", 3, 2.5), "no whole count"},
		{"counts", cell("trials", 3, 3.5), "3.5 is not a number of trials"},
		{"counts", cell("trials", 3, math.NaN()), "missing"},
		{"counts", func(r *recorded) { r.family = riata.Poisson }, "trials need the binomial family"},
		{"counts", added(func(r *riata.Roles) *string { return &r.Strata }), "not counts out of trials"},
		{"sets within", func(r *recorded) { r.family = riata.Gaussian }, "strata need the cox family"},
		{"sets within", added(func(r *riata.Roles) *string { return &r.Weights }), "different weights"},
		{"sets within", added(func(r *riata.Roles) *string { return &r.Fold }), "splits the matched set"},
		{"sets within", func(r *recorded) { r.roles.Strata = "x4" }, "no matched set has both"},
		{"strata across", cell("strata", 3, math.NaN()), "missing"},
	} {
		r := recordedTables(60)[c.table]
		c.change(&r)
		_, err := r.fit(t, riata.Options{Lambdas: []float64{0.1}})
		refused(t, err, c.want)
	}
}
