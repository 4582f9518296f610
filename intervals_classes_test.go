package riata_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"example.com/riata"
)

func fitClasses(t *testing.T, roles riata.Roles, lambda float64, columns ...riata.Column) *riata.Model {
	t.Helper()
	roles.Outcomes = []string{"y"}
	data, err := riata.NewData(&riata.Table{Columns: columns}, roles)
	if err != nil {
		t.Fatal(err)
	}
	m, err := riata.Fit(context.Background(), data, withIntervals(riata.Multinomial, lambda))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// With one indicator and no penalty, a contrast is the log odds ratio of a 2 by 2 table, and has Woolf's standard error.
func TestAClassIsMeasuredAgainstThoseWithNoEffect(t *testing.T) {
	counts := [2][3]float64{{400, 300, 200}, {200, 300, 600}}
	var x, y []float64
	for value, byClass := range counts {
		for class, count := range byClass {
			for range int(count) {
				x, y = append(x, float64(value)), append(y, float64(class))
			}
		}
	}
	m := fitClasses(t, riata.Roles{}, 1e-6, riata.Numbers("x", x), riata.Numbers("y", y))
	for _, k := range []int{0, 2} {
		e := effectOf(t, m, riata.Term{Feature: "x", Class: m.Labels[k]})
		contrast := math.Log(counts[1][k] / counts[0][k])
		reach := 1.96 * math.Sqrt(1/counts[0][k]+1/counts[1][k]+1/counts[0][1]+1/counts[1][1])
		near(t, "the effect", []float64{e.Estimate, e.Debiased, e.Lower, e.Upper}, []float64{contrast, contrast, contrast - reach, contrast + reach}, 0.01)
		if e.Against != "1" {
			t.Errorf("class %d is against %q", k, e.Against)
		}
	}
}

func TestGroupsThatDifferInTheLastClassesAreFound(t *testing.T) {
	for _, deviation := range []float64{0, 1.5} {
		rng := rand.New(rand.NewPCG(1, 1))
		var x, y, groups []float64
		for i := range 600 {
			value, group, class := rng.NormFloat64(), float64(i%2), 0.0
			if rng.Float64() < 2.0/3 { // the first class says nothing of the other two
				class = 1 + indicator(rng.Float64() < 1/(1+math.Exp(-deviation*group*value)))
			}
			x, y, groups = append(x, value), append(y, class), append(groups, group)
		}
		m := fitClasses(t, riata.Roles{Group: "g"}, 0.01, riata.Numbers("x", x), riata.Numbers("y", y), riata.Numbers("g", groups))
		if p := m.Evidence.Test.P; p <= 0.05 != (deviation > 0) {
			t.Errorf("with a deviation of %v, p is %v", deviation, p)
		}
	}
}
