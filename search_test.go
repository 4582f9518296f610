package riata_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"example.com/riata"
)

func TestTheSearchLosesNothingToAnExhaustiveOne(t *testing.T) {
	dropped := 0
	for k, family := range families {
		for _, shape := range [][2]int{{120, 60}, {1200, 12}} {
			s := simulate(uint64(20+k), family, shape[0], shape[1], 4)
			for _, rule := range []riata.Rule{riata.Best, riata.OneSE} {
				o := riata.Options{Family: family, Select: rule, Folds: 6}
				got := s.fit(t, o)
				o.MinRatio = 0.01
				want := s.fit(t, o)
				if name := fmt.Sprint(family, shape, rule); got.CV.Error.Mean > 1.002*want.CV.Error.Mean && rule == riata.Best {
					t.Errorf("%s: %v, and an exhaustive search has %v", name, got.CV.Error, want.CV.Error)
				} else if got.Tau == want.Tau && want.CV.Index < 95 && math.Abs(got.Lambda/want.Lambda-1) > 0.05 {
					t.Errorf("%s: lambda %v, and an exhaustive search has %v", name, got.Lambda, want.Lambda)
				}
				for c, curve := range got.CV.Curves {
					if len(want.CV.Curves[c].Lambdas) != 100 || len(curve.Lambdas) > 60 || curve.Folds > 0 && c == got.CV.Curve {
						t.Errorf("%s: curve %d has %d lambdas on %d folds", family, c, len(curve.Lambdas), curve.Folds)
					}
					if rule == riata.Best && slices.Min(curve.Mean) < got.CV.Error.Mean*(1-2e-6) {
						t.Errorf("%s: curve %d is drawn below the choice", family, c)
					}
					dropped += min(1, curve.Folds)
				}
			}
		}
	}
	if dropped == 0 {
		t.Error("no tau was ever dropped")
	}
}

func TestNamedTausAndLambdasAreAllSolved(t *testing.T) {
	s := simulate(30, riata.Gaussian, 1500, 10, 4)
	for _, curve := range s.fit(t, riata.Options{Taus: []riata.Float{1, 50, riata.Inf}}).CV.Curves {
		if curve.Folds > 0 {
			t.Errorf("tau %v was dropped", curve.Tau)
		}
	}
	lambdas := []float64{1, 0.1, 0.01, 1e-3, 1e-4, 1e-5}
	for _, curve := range s.fit(t, riata.Options{Lambdas: lambdas}).CV.Curves {
		if curve.Folds > 0 || !slices.Equal(curve.Lambdas, lambdas) {
			t.Errorf("tau %v has %v on %d folds", curve.Tau, curve.Lambdas, curve.Folds)
		}
	}
}

// A stream solves far more than it is asked for, and a fit in memory stops as soon as it may.
func TestTheSearchIsTheSameOnAnyThreadsAndBackend(t *testing.T) {
	s, o := simulate(31, riata.Binomial, 1200, 5, 3), riata.Options{Family: riata.Binomial, Folds: 6, Tolerance: 1e-12, Threads: 1}
	want := s.fit(t, o)
	o.Threads = 3
	if saved(s.fit(t, o)) != saved(want) {
		t.Error("the model depends on the threads")
	}
	table, roles := s.table()
	sameModel(t, must(riata.FitStream(t.Context(), (&feed{table: table, shards: 2, batch: 500}).stream(), roles, o))[0], want)
}

func TestOutcomesSideBySideAreFittedAsAlone(t *testing.T) {
	table, roles := simulate(32, riata.Gaussian, 90, 12, 3).table()
	roles.Outcomes = []string{"x?"}
	table.Columns[5].Values[3] = math.NaN() // so that one outcome has other rows
	d, next, full := must(riata.NewData(table, roles)), 0, errors.New("full")
	err := riata.FitEach(t.Context(), d, riata.Options{Threads: 2}, func(k int, m *riata.Model) error {
		if k != next || saved(m) != saved(must(riata.Fit(t.Context(), d.Outcome(k), riata.Options{}))) {
			t.Errorf("outcome %d came as the %d-th, or differs from its own fit", k, next)
		}
		next++
		if k == 7 {
			return full
		}
		return nil
	})
	if !errors.Is(err, full) || next != 8 {
		t.Errorf("got %v after %d outcomes", err, next)
	}
}

// A large table's folds have slack, share their passes and forget most of their fits. Solving the chosen setting by
// name has none of that.
func TestALargeTablesSearchScoresItsChoiceTruly(t *testing.T) {
	for _, family := range []riata.Family{riata.Gaussian, riata.Binomial} {
		s := simulate(9, family, 2000, 520, 12)
		got := s.fit(t, riata.Options{Family: family, Threads: 1})
		if again := s.fit(t, riata.Options{Family: family, Threads: 3}); !reflect.DeepEqual(got, again) {
			t.Errorf("%s: the threads changed the model", family)
		}
		want := s.fit(t, riata.Options{Family: family, Taus: []riata.Float{got.Tau}, Lambdas: []float64{1e3, got.Lambda}})
		near(t, "score", []float64{got.CV.Error.Mean}, []float64{want.CV.Error.Mean}, 2e-4)
		for g, group := range got.Groups {
			near(t, "a group's score", []float64{group.Error.Mean}, []float64{want.Groups[g].Error.Mean}, 2e-3)
		}
	}
}

func TestRelaxingLeavesTheBaselineAsItWas(t *testing.T) {
	s := simulate(4, riata.Gaussian, 200, 60, 2)
	o := riata.Options{Taus: []riata.Float{1}, Rho: new(1.0)}
	plain := s.fit(t, o)
	o.Relax = true
	relaxed := s.fit(t, o)
	if relaxed.Relaxation == 0 || relaxed.CV.Null != plain.CV.Null {
		t.Errorf("the baseline is %v at a relaxation of %v, and otherwise %v", relaxed.CV.Null, relaxed.Relaxation, plain.CV.Null)
	}
}
