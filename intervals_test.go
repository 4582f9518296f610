package riata_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/stat"

	"example.com/riata"
)

func withIntervals(family riata.Family, lambda float64) riata.Options {
	return riata.Options{Family: family, Lambdas: []float64{lambda}, Intervals: true}
}

func effectOf(t *testing.T, m *riata.Model, term riata.Term) riata.Effect {
	t.Helper()
	for _, e := range m.Effects() {
		if e.Term == term {
			return e
		}
	}
	t.Fatalf("%v is not in the model", term)
	return riata.Effect{}
}

// An interval that took no account of selection would miss 0 for nearly every one of these.
func TestIntervalsCoverEffectsThatChanceSelected(t *testing.T) {
	lambdas := map[riata.Family]float64{riata.Gaussian: 0.09, riata.Binomial: 0.07, riata.Poisson: 0.18, riata.Cox: 0.13}
	for _, family := range families {
		var selected, covered float64
		for seed := range uint64(12) {
			for _, e := range simulate(seed, family, 150, 200, 0).fit(t, withIntervals(family, lambdas[family])).Effects() {
				if e.Feature != "x0" && e.Feature != "x1" {
					selected, covered = selected+1, covered+indicator(e.Lower <= 0 && 0 <= e.Upper)
				}
			}
		}
		if selected < 40 || covered < 0.88*selected {
			t.Errorf("%s: %v of %v intervals cover 0", family, covered, selected)
		}
	}
}

func TestWithNoPenaltyAnIntervalIsTheClassicalOne(t *testing.T) {
	s := simulate(1, riata.Gaussian, 2000, 1, 0)
	e := effectOf(t, s.fit(t, withIntervals(riata.Gaussian, 0)), riata.Term{Feature: "x0"})
	_, slope := stat.LinearRegression(s.x[0], s.y, nil, false)
	r := stat.Correlation(s.x[0], s.y, nil)
	se := slope / r * math.Sqrt((1-r*r)/(2000-2))
	near(t, "the estimate", []float64{e.Debiased}, []float64{slope}, 1e-6)
	near(t, "the reach", []float64{(e.Upper - slope) / se / 1.96, (slope - e.Lower) / se / 1.96}, []float64{1, 1}, 0.05)
}

// Of 60 rows without the feature 12 are events, and of 60 with it 54. The score interval of the odds ratio, Cornfield's,
// runs from 12.7 to 101, far from where the lasso's curvature would put it.
func TestALargeEffectIsNotCutShort(t *testing.T) {
	s := &sample{x: [][]float64{column(120, func(i int) float64 { return indicator(i >= 60) })}}
	s.y = column(120, func(i int) float64 { return indicator(i < 12 || i >= 66) })
	e := s.fit(t, withIntervals(riata.Binomial, 0.04)).Effects()[0]
	near(t, "the log odds ratio", []float64{e.Debiased, e.Lower, e.Upper}, []float64{math.Log(36), math.Log(12.7), math.Log(101)}, 0.06)
}

func TestRepeatedRowsOfAClusterAddNothing(t *testing.T) {
	for _, family := range families {
		s, o := simulate(2, family, 300, 5, 3), withIntervals(family, 0.02)
		if o.GroupIntercepts = riata.Free; family == riata.Cox {
			o.Ties = riata.Breslow
		}
		var rows []int
		for i := range s.y {
			rows = append(rows, i, i, i, i)
		}
		table, roles := s.rows(rows).table()
		table.Columns, roles.Cluster = append(table.Columns, riata.Numbers("patient", column(len(rows), func(k int) float64 { return float64(rows[k]) }))), "patient"
		once, repeated := s.fit(t, o), must(riata.Fit(t.Context(), must(riata.NewData(table, roles)), o))
		a, b := effectOf(t, once, riata.Term{Feature: "x1"}), effectOf(t, repeated, riata.Term{Feature: "x1"})
		near(t, string(family), []float64{(b.Upper - b.Lower) / (a.Upper - a.Lower)}, []float64{1}, 0.2)
	}
}

func TestTheWeightsUnitChangesNoIntervalAndNoSupport(t *testing.T) {
	s, o := simulate(3, riata.Binomial, 200, 4, 2), withIntervals(riata.Binomial, 0.02)
	o.GroupIntercepts = riata.Free
	s.weights = column(len(s.y), func(i int) float64 { return float64(1+i%3) / 7 })
	shares := s.fit(t, o)
	s.weights = column(len(s.y), func(i int) float64 { return float64(1+i%3) * 300 })
	whole := s.fit(t, o)
	for k, e := range whole.Effects() {
		other := shares.Effects()[k]
		near(t, e.Feature, []float64{e.Lower, e.Upper, float64(e.Carriers)}, []float64{other.Lower, other.Upper, float64(other.Carriers)}, 1e-3)
	}
	near(t, "p", []float64{whole.Evidence.Test.P}, []float64{shares.Evidence.Test.P}, 0.002)
}

func TestAFeatureWithATwinHasNoInterval(t *testing.T) {
	s := simulate(4, riata.Gaussian, 100, 60, 0)
	s.x[5] = s.x[0]
	for _, e := range s.fit(t, withIntervals(riata.Gaussian, 0.2)).Effects() {
		if twin := e.Feature == "x0" || e.Feature == "x5"; math.IsNaN(e.Lower) != twin {
			t.Errorf("%s has the interval %v to %v", e.Feature, e.Lower, e.Upper)
		}
	}
}

// Its 600 rows hold only 30 independent values of it.
func TestAFeatureOfWholeGroupsIsJudgedByTheGroups(t *testing.T) {
	rng, s := rand.New(rand.NewPCG(5, 5)), &sample{x: make([][]float64, 1)}
	for g := range 30 {
		x, level := rng.NormFloat64(), rng.NormFloat64()
		for range 20 {
			s.x[0], s.group, s.y = append(s.x[0], x), append(s.group, float64(g)), append(s.y, 2*x+level+rng.NormFloat64())
		}
	}
	e := effectOf(t, s.fit(t, withIntervals(riata.Gaussian, 0.005)), riata.Term{Feature: "x0"})
	if width := e.Upper - e.Lower; !(e.Lower < 2 && 2 < e.Upper && width > 0.55 && width < 1.3) {
		t.Errorf("the interval is %v to %v", e.Lower, e.Upper)
	}
}

func TestFeaturesOfSchoolsAndOfDistrictsAreCovered(t *testing.T) {
	const runs, districts, schools, rows = 30, 12, 4, 4
	covered := map[string]int{}
	for seed := range uint64(runs) {
		rng := rand.New(rand.NewPCG(seed, 6))
		var district, school, ofDistrict, ofSchool, y []float64
		for d := range districts {
			u, outer := rng.NormFloat64(), rng.NormFloat64()
			for s := range schools {
				v, inner := rng.NormFloat64(), rng.NormFloat64()
				for range rows {
					district, school = append(district, float64(d)), append(school, float64(d*schools+s))
					ofDistrict, ofSchool, y = append(ofDistrict, u), append(ofSchool, v), append(y, 2*u+2*v+outer+inner+rng.NormFloat64())
				}
			}
		}
		table := &riata.Table{Columns: []riata.Column{
			riata.Numbers("d", district), riata.Numbers("s", school), riata.Numbers("u", ofDistrict), riata.Numbers("v", ofSchool), riata.Numbers("y", y),
		}}
		o := withIntervals(riata.Gaussian, 0.001)
		o.Taus = []riata.Float{riata.Inf}
		for _, e := range must(riata.Fit(t.Context(), must(riata.NewData(table, riata.Roles{Outcomes: []string{"y"}, Group: "d/s"})), o)).Effects() {
			covered[e.Feature] += int(indicator(e.Lower < 2 && 2 < e.Upper && e.Upper-e.Lower < 8))
		}
	}
	if min(covered["u"], covered["v"]) < runs-4 {
		t.Errorf("of %d intervals, these cover: %v", runs, covered)
	}
}

func TestTheTestTellsDeviationsFromChance(t *testing.T) {
	for _, family := range families {
		const runs = 16
		o, sum := withIntervals(family, 0.03), 0.0
		if p := simulate(1, family, 400, 5, 3).fit(t, o).Evidence.Test.P; p > 0.01 {
			t.Errorf("%s: with a deviation, p is %v", family, p)
		}
		for seed := range uint64(runs) {
			s := simulate(seed, family, 120, 4, 0)
			s.group = column(120, func(i int) float64 { return float64(i % 3) })
			for i, g := range s.group { // what the shrunk effect of x0 leaves then shows in x3, with a sign for each group
				s.x[3][i] += 2 * (g - 1) * s.x[0][i]
			}
			sum += s.fit(t, o).Evidence.Test.P
		}
		if mean := sum / runs; mean < 0.3 || mean > 0.72 {
			t.Errorf("%s: with none, p averages %v", family, mean)
		}
	}
}

func TestIntervalsChangeNeitherTheModelNorWithTheThreads(t *testing.T) {
	s, o := simulate(6, riata.Cox, 200, 40, 3), riata.Options{Family: riata.Cox, Folds: 3, Relax: true, Lambdas: []float64{0.1, 0.05}, Taus: []riata.Float{1}}
	plain := s.fit(t, o)
	o.Intervals, o.Threads = true, 1
	one := s.fit(t, o)
	o.Threads = 3
	if !reflect.DeepEqual(one.Solution, plain.Solution) || !reflect.DeepEqual(one.Evidence, s.fit(t, o).Evidence) {
		t.Error("the results differ")
	}
	for _, e := range one.Effects() {
		if !(e.Lower <= e.Estimate && e.Estimate <= e.Upper) {
			t.Errorf("%v is %v, with the interval %v to %v", e.Term, e.Estimate, e.Lower, e.Upper)
		}
	}
}

func TestIntervalsRefuseOtherSelections(t *testing.T) {
	for name, o := range map[string]riata.Options{
		"blend": {Blend: true}, "together": {Family: riata.Multinomial, Together: true}, "structure": {Structuring: riata.Structuring{Deviation: "l2"}},
		"estimator": {Structuring: riata.Structuring{Estimator: riata.Dirty}}, "constraint": {Structuring: riata.Structuring{Constrained: true}},
	} {
		o.Intervals = true
		if fault, refused := errors.AsType[*riata.InputError](o.Validate()); !refused || fault.Setting != "intervals" {
			t.Errorf("%s: the error is %v", name, fault)
		}
	}
}

func widthOf(t *testing.T, roles riata.Roles, o riata.Options, columns ...riata.Column) float64 {
	t.Helper()
	roles.Outcomes, o.Taus = []string{"y"}, []riata.Float{riata.Inf}
	e := effectOf(t, must(riata.Fit(t.Context(), must(riata.NewData(&riata.Table{Columns: columns}, roles)), o)), riata.Term{Feature: "x"})
	return e.Upper - e.Lower
}

// Whichever likelihood compares a pair, it tells p(1-p) times its squared difference, where p is the chance that one is first.
func TestPairsGiveTheClassicalInterval(t *testing.T) {
	const rows, effect = 2000, 1.5
	rng := rand.New(rand.NewPCG(7, 7))
	x, place, information := column(rows, func(int) float64 { return rng.NormFloat64() }), make([]int, rows), 0.0
	for i := 0; i < rows; i += 2 {
		p := 1 / (1 + math.Exp(effect*(x[i+1]-x[i])))
		place[i+int(indicator(rng.Float64() < p))] = 1
		information += p * (1 - p) * (x[i] - x[i+1]) * (x[i] - x[i+1])
	}
	of := func(name string, value func(i int) int) riata.Column {
		return riata.Numbers(name, column(rows, func(i int) float64 { return float64(value(i)) }))
	}
	pair, feature, sex := of("pair", func(i int) int { return i / 2 }), riata.Numbers("x", x), of("sex", func(int) int { return rng.IntN(2) })
	time, event, first := of("y", func(i int) int { return 1 + place[i] }), of("event", func(int) int { return 1 }), of("y", func(i int) int { return 1 - place[i] })
	widths := map[string]float64{
		"survival":               widthOf(t, riata.Roles{Strata: "pair", Event: "event"}, withIntervals(riata.Cox, 0), pair, feature, time, event),
		"survival across groups": widthOf(t, riata.Roles{Strata: "pair", Event: "event", Group: "sex"}, withIntervals(riata.Cox, 0), pair, feature, time, event, sex),
		"matched across groups":  widthOf(t, riata.Roles{Strata: "pair", Group: "sex"}, withIntervals(riata.Binomial, 0), pair, feature, first, sex),
	}
	for name, width := range widths {
		near(t, name, []float64{width * math.Sqrt(information) / 2 / 1.96}, []float64{1}, 0.12)
	}
}

// Each of 60 patients is seen once by each of 8 raters, and the noise is 1.
func TestCrossedGroupsNeedNoRepeatedPair(t *testing.T) {
	const patients, raters = 60, 8
	rng := rand.New(rand.NewPCG(8, 8))
	patient, rater := column(patients*raters, func(i int) float64 { return float64(i / raters) }), column(patients*raters, func(i int) float64 { return float64(i % raters) })
	x := column(len(rater), func(i int) float64 { return rater[i] + rng.NormFloat64() })
	y := column(len(rater), func(i int) float64 { return x[i] + 3*math.Sin(patient[i]) + 3*math.Cos(rater[i]) + rng.NormFloat64() })
	width := widthOf(t, riata.Roles{Group: "patient", Crossed: []string{"rater"}}, withIntervals(riata.Gaussian, 0.001),
		riata.Numbers("patient", patient), riata.Numbers("rater", rater), riata.Numbers("x", x), riata.Numbers("y", y))
	near(t, "the width over the classical one", []float64{width * math.Sqrt((patients-1)*(raters-1)) / 2 / 1.96}, []float64{1}, 0.2)
}

func TestCrossedGroupsAreTestedOneGroupingAtATime(t *testing.T) {
	const patients, raters, runs = 20, 6, 20
	p := func(seed uint64, deviation float64) float64 {
		rng := rand.New(rand.NewPCG(seed, 9))
		patient, rater := column(patients*raters, func(i int) float64 { return float64(i / raters) }), column(patients*raters, func(i int) float64 { return float64(i % raters) })
		x := column(len(rater), func(i int) float64 { return rater[i] + rng.NormFloat64() })
		y := column(len(rater), func(i int) float64 {
			return x[i]*(1+deviation*indicator(rater[i] < 2)) + 3*math.Sin(patient[i]) + 3*math.Cos(rater[i]) + rng.NormFloat64()
		})
		table := &riata.Table{Columns: []riata.Column{riata.Numbers("patient", patient), riata.Numbers("rater", rater), riata.Numbers("x", x), riata.Numbers("y", y)}}
		d := must(riata.NewData(table, riata.Roles{Outcomes: []string{"y"}, Group: "patient", Crossed: []string{"rater"}}))
		return must(riata.Fit(t.Context(), d, withIntervals(riata.Gaussian, 0.02))).Evidence.Test.P
	}
	if found := p(0, 2); found > 0.01 {
		t.Errorf("with a deviation, p is %v", found)
	}
	if mean := stat.Mean(column(runs, func(seed int) float64 { return p(uint64(seed), 0) }), nil); mean < 0.3 || mean > 0.7 {
		t.Errorf("with none, p averages %v", mean)
	}
}
