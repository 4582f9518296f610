package riata_test

import (
	"math"
	"slices"
	"testing"

	"example.com/riata"
)

func TestSpecialCasesCoincide(t *testing.T) {
	for _, family := range families[:3] {
		s := simulate(1, family, 120, 5, 3)
		pooled, o := *s, at(family, 0.03)
		pooled.group = nil
		want := pooled.predict(pooled.fit(t, o)).Link

		oneGroup := *s
		oneGroup.group = make([]float64, 120)
		near(t, "one group", oneGroup.predict(oneGroup.fit(t, o)).Link, want, 1e-6)
		for _, tau := range []riata.Float{1e6, riata.Inf} {
			o.Taus, o.GroupIntercepts = []riata.Float{tau}, riata.None
			near(t, "no deviations", s.predict(s.fit(t, o)).Link, want, 1e-6)
		}
	}
}

func TestASmallTauGivesSeparateLassos(t *testing.T) {
	s := simulate(2, riata.Gaussian, 120, 5, 3)
	o := riata.Options{Lambdas: []float64{1}, Taus: []riata.Float{0.02}, GroupIntercepts: riata.Free, NoStandardize: true, Tolerance: 1e-13}
	o.GroupWeights = map[string]float64{"0": 1, "1": 2, "2": 0.5}
	m := s.fit(t, o)
	for g, group := range m.Groups {
		own := s.where(func(i int) bool { return s.group[i] == float64(g) })
		want := own.predict(m).Link
		own.group = nil
		alone := at(riata.Gaussian, 0.02*o.GroupWeights[group.Name]*120/float64(group.Rows))
		alone.NoStandardize = true
		near(t, "group "+group.Name, own.predict(own.fit(t, alone)).Link, want, 1e-6)
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	s := simulate(3, riata.Gaussian, 100, 4, 3)
	want := s.predict(s.fit(t, riata.Options{Tolerance: 1e-12})).Link
	s.x[0] = column(100, func(i int) float64 { return 1e6 + s.x[0][i] })
	s.x[1] = column(100, func(i int) float64 { return -1e-9 * s.x[1][i] })
	s.y = column(100, func(i int) float64 { return 1e5 + s.y[i] })
	link := s.predict(s.fit(t, riata.Options{Tolerance: 1e-9})).Link
	near(t, "link", column(100, func(i int) float64 { return link[i] - 1e5 }), want, 1e-5)
}

// Four equal groups with totals 1, 1, 1 and 0 cost the same with a common effect of 0 or of 1.
func TestATieTakesTheSplitWithFewerTerms(t *testing.T) {
	s := &sample{x: [][]float64{column(40, func(i int) float64 { return float64(i%2*2 - 1) })}}
	s.group = column(40, func(i int) float64 { return float64(i / 10) })
	s.y = column(40, func(i int) float64 { return s.x[0][i] * indicator(i < 30) })
	m := s.fit(t, at(riata.Gaussian, 0.01))
	if m.Common.At(0) < 0.9 || len(m.Deviations[0].Index) > 0 || m.Deviations[3].At(0) > -0.9 {
		t.Errorf("common %v, deviations %v", m.Common, m.Deviations)
	}
}

func TestRelaxingRefitsTheSelectedTerms(t *testing.T) {
	s := simulate(4, riata.Gaussian, 100, 40, 0)
	o := at(riata.Gaussian, 0.3)
	o.Relax = true
	m := s.fit(t, o)
	if !slices.Equal(m.Common.Index, []int32{0, 1}) || m.Relaxation != 1 || m.Lambda != 0.3 {
		t.Fatalf("%+v", m.Solution)
	}
	near(t, "refit", append([]float64{m.Intercept}, m.Common.Value...), leastSquares(s, 0, 1), 1e-8)

	s = simulate(4, riata.Gaussian, 200, 60, 2)
	plain, relaxed := s.fit(t, riata.Options{PathLength: 20}), s.fit(t, riata.Options{PathLength: 20, Relax: true})
	if relaxed.Relaxation == 0 || relaxed.CV.Error.Mean >= plain.CV.Error.Mean || len(relaxed.Common.Index) >= len(plain.Common.Index) {
		t.Errorf("relaxed: %v, %v; plain: %v, %v", relaxed.CV.Error, relaxed.Common.Index, plain.CV.Error, plain.Common.Index)
	}
}

func TestEachOutcomeIsFittedAsIfAlone(t *testing.T) {
	s := simulate(5, riata.Gaussian, 90, 6, 3)
	table, roles := s.table()
	outcomes := [][]float64{s.y, column(90, func(i int) float64 { return s.y[i] - s.x[4][i] }), slices.Clone(s.y)}
	for i := range 90 {
		if s.group[i] == 1 || i%7 == 0 {
			outcomes[2][i] = math.NaN()
		}
	}
	table.Columns = append(table.Columns, riata.Numbers("y1", outcomes[1]), riata.Numbers("y2", outcomes[2]))
	roles.Outcomes = []string{"y*"}
	o := riata.Options{PathLength: 15, Tolerance: 1e-13}
	var last riata.Progress
	o.Progress = func(p riata.Progress) { last = p }
	var models []*riata.Model
	if err := riata.FitEach(t.Context(), must(riata.NewData(table, roles)), o, func(_ int, m *riata.Model) error {
		models = append(models, m)
		return nil
	}); err != nil || len(models) != 3 || last.Stage != "y2" || last.Done != last.Total {
		t.Fatalf("%d models, progress %v, %v", len(models), last, err)
	}
	for k, m := range models {
		s.y = outcomes[k]
		alone := s.fit(t, o)
		near(t, m.Outcome, append(flatten(m), m.CV.Error.Mean, float64(m.Dropped)), append(flatten(alone), alone.CV.Error.Mean, float64(alone.Dropped)), 1e-6)
	}
}

func TestTheTraceFollowsThePath(t *testing.T) {
	s := simulate(6, riata.Gaussian, 200, 150, 3)
	m := s.fit(t, riata.Options{PathLength: 20, Tolerance: 1e-12})
	if len(m.Trace.Lines) > 60 || m.Trace.Common[m.CV.Index] != len(m.Common.Index) {
		t.Fatalf("%d lines, counts %v", len(m.Trace.Lines), m.Trace.Common)
	}
	common, deviation := m.Trace.Lines[0], m.Trace.Lines[slices.IndexFunc(m.Trace.Lines, func(l riata.TraceLine) bool { return l.Group != "" })]
	if common.Term != (riata.Term{Feature: "x0"}) || deviation.Term != (riata.Term{Group: "0", Feature: "x2"}) {
		t.Fatalf("the first lines are %v and %v", common.Term, deviation.Term)
	}
	near(t, "values", []float64{common.Values[m.CV.Index], deviation.Values[m.CV.Index]}, []float64{m.Common.At(0), m.Deviations[0].At(2)}, 1e-6)
}

// The loss is then about 1e-6, and its rounding error that of a loss of 1.
func TestLopsidedWeightsMeetATightTolerance(t *testing.T) {
	s := simulate(6, riata.Binomial, 50, 2, 0)
	table, roles := s.table()
	roles.Weights = "w"
	table.Columns = append(table.Columns, riata.Numbers("w", column(50, func(i int) float64 { return math.Pow(1e-7, s.y[i]) })))
	data, err := riata.NewData(table, roles)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := riata.Fit(t.Context(), data, riata.Options{Family: riata.Binomial, Lambdas: []float64{0.01}, Tolerance: 1e-12}); err != nil {
		t.Error(err)
	}
}
