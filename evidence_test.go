package riata_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"example.com/riata"
)

// quickSearch cross-validates two lambdas at one tau, with nothing estimated from all rows.
func quickSearch(family riata.Family) riata.Options {
	return riata.Options{
		Family: family, Lambdas: []float64{0.05, 0.02}, Taus: []riata.Float{1}, Folds: 3, GroupIntercepts: riata.Shrunk, Tolerance: 1e-11, HeldOut: true,
	}
}

func TestHeldOutPredictionsAreThoseOfFitsWithoutEachFold(t *testing.T) {
	samples := map[string]*sample{"moments": simulate(1, riata.Gaussian, 6000, 4, 3)}
	for _, family := range families {
		samples[string(family)] = simulate(1, family, 150, 6, 3)
	}
	for name, s := range samples {
		family := riata.Family(name)
		if name == "moments" {
			family = riata.Gaussian
		}
		s.x[0][5], s.y[9] = math.NaN(), math.NaN()
		s.offset = column(len(s.y), func(i int) float64 { return float64(i%5-2) / 10 })
		s.weights = column(len(s.y), func(i int) float64 { return float64(1 + i%2) })
		o := quickSearch(family)
		m := s.fit(t, o)
		rows := m.Evidence.Rows
		if rows.Fold[9] != -1 || !math.IsNaN(rows.HeldOut[9]) || !slices.Equal(rows.Fold, must(s.data().Folds(o))) {
			t.Errorf("%s: the folds are %v", name, rows.Fold)
		}
		o.Lambdas = []float64{m.Lambda}
		for fold := range int32(o.Folds) {
			rest := s.where(func(i int) bool { return rows.Fold[i] != fold }).fit(t, o)
			var got []float64
			held := s.where(func(i int) bool {
				if rows.Fold[i] == fold {
					got = append(got, rows.HeldOut[i])
				}
				return rows.Fold[i] == fold
			})
			near(t, name+" held out", got, held.predict(rest).Response, 1e-4)
		}
		near(t, name+" fitted", rows.Link[:9], s.predict(m).Link[:9], 1e-8)
		table, _ := s.table()
		near(t, name+" residuals", rows.Deviance[10:], must(riata.Residuals(m, table)).Deviance[10:], 1e-8)
	}
}

func TestABlendIsValidatedByItsOwnFolds(t *testing.T) {
	m := simulate(2, riata.Gaussian, 120, 4, 3).fit(t, riata.Options{Blend: true, Folds: 3})
	rmse := m.Evidence.Validation.Overall.Get(riata.MeasureRMSE).Value
	near(t, "the squared error", []float64{rmse * rmse}, []float64{m.CV.Error.Mean}, 1e-9)
	for _, e := range m.Effects() {
		if e.Rows == 0 {
			t.Errorf("%v has no support", e.Term)
		}
	}
}

func TestTheBaselineIsTheGroupsLevelsAlone(t *testing.T) {
	for _, family := range families[:3] {
		s, o := simulate(3, family, 90, 3, 6), quickSearch(family)
		o.GroupIntercepts, o.Rho = riata.Random, new(0.3)
		if family != riata.Binomial {
			s.offset = column(len(s.y), func(i int) float64 { return float64(i%5-2) / 10 })
		}
		m := s.fit(t, o)
		o.Lambdas = []float64{1e3}
		table, _ := s.table()
		got, want := must(riata.Validate(m, table, 0)).Overall, must(riata.Validate(s.fit(t, o), table, 0)).Overall
		near(t, string(family), []float64{*got.Measures[1].Baseline}, []float64{want.Measures[1].Value}, 1e-5)
	}
}

func TestSupportCountsCarriersAndEvents(t *testing.T) {
	s := simulate(4, riata.Binomial, 200, 3, 2)
	rare := func(carriers ...int) []float64 {
		return column(len(s.y), func(i int) float64 { return indicator(slices.Contains(carriers, i)) })
	}
	var events []int
	for i, y := range s.y {
		if y == 1 && s.group[i] == 0 {
			events = append(events, i)
		}
	}
	nearlyAll := rare(2)
	for i := range nearlyAll {
		nearlyAll[i] = 7 * (1 - nearlyAll[i])
	}
	s.x = append(s.x, rare(events[:2]...), rare(append([]int{2}, events[2:7]...)...), nearlyAll)
	m := s.fit(t, riata.Options{Family: riata.Binomial, Lambdas: []float64{1e-3}, Taus: []riata.Float{riata.Inf}})
	all := len(s.where(func(i int) bool { return s.y[i] == 1 }).y)
	for feature, want := range map[string]riata.Support{
		"x0": {Rows: 200, Carriers: 200, Events: all}, "x3": {Rows: 200, Carriers: 2, Events: 2, Thin: true},
		"x4": {Rows: 200, Carriers: 6, Events: 5}, "x5": {Rows: 200, Carriers: 199, Events: all, Thin: true},
	} {
		if got := m.Evidence.ByTerm()[riata.Term{Feature: feature}]; got == nil || got.Support != want {
			t.Errorf("%s has %+v, not %+v", feature, got, want)
		}
	}
	m.Evidence = nil
	for _, e := range m.Effects() {
		if e.Thin != (e.Feature == "x3") {
			t.Errorf("without evidence, %s is thin: %v", e.Feature, e.Thin)
		}
	}
}

func TestEffectsAgreeWithTheCoefficients(t *testing.T) {
	s := simulate(5, riata.Poisson, 300, 4, 3)
	m := s.fit(t, riata.Options{Family: riata.Poisson, Lambdas: []float64{0.02}, NoStandardize: true})
	totals, seen := map[riata.Term]float64{}, map[riata.Term]bool{}
	for c := range m.Coefficients() {
		totals[riata.Term{Feature: c.Feature}], totals[riata.Term{Group: c.Group, Feature: c.Feature}] = c.Common, c.Total
	}
	for _, e := range m.Effects() {
		var j int
		must(fmt.Sscanf(e.Feature, "x%d", &j))
		total, squares := totals[e.Term], 0.0
		for _, x := range s.x[j] {
			squares += (x - m.Means[j]) * (x - m.Means[j]) / float64(len(s.y))
		}
		near(t, fmt.Sprint(e.Term), []float64{e.Estimate, e.Ratio, e.RatioPerSD}, []float64{total, math.Exp(total), math.Exp(total * math.Sqrt(squares))}, 1e-9)
		if seen[e.Term] {
			t.Errorf("%v is listed twice", e.Term)
		}
		seen[e.Term] = true
	}
	if !seen[riata.Term{Feature: "x0"}] || !seen[riata.Term{Group: "0", Feature: "x2"}] || m.RatioName() != "rate ratio" {
		t.Errorf("the %s table lists %v", m.RatioName(), seen)
	}
}

// A feature that varies in one group alone has a far noisier score there than the others, and so is selected first.
func TestANoisyTermIsNotStable(t *testing.T) {
	frequent, stable, noisy := 0, 0, riata.Term{Group: "0", Feature: "x0"}
	for seed := range uint64(12) {
		s := simulate(seed, riata.Gaussian, 240, 41, 0)
		s.y, s.x, s.group = s.x[40], s.x[:40], column(240, func(i int) float64 { return float64(i % 12) })
		for i, g := range s.group {
			s.x[0][i] *= indicator(g == 0)
		}
		for _, term := range must(riata.Stability(t.Context(), s.data(), riata.Options{Resamples: 12, PathLength: 30})).Terms {
			if term.Term == noisy {
				frequent, stable = frequent+int(indicator(term.Frequency >= 0.75)), stable+int(indicator(term.Stable))
			}
		}
	}
	if frequent < 3 || stable > 0 {
		t.Errorf("of 12 samples of noise, the term is selected often in %d, and stable in %d", frequent, stable)
	}
}
