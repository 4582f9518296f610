package riata_test

import (
	"math"
	"testing"

	"example.com/riata"
)

// frequencyTable has a row for each arm, site and outcome. The arm's odds ratio is 4 in each site.
func frequencyTable() *sample {
	return &sample{
		x: [][]float64{{0, 0, 1, 1, 0, 0, 1, 1}}, group: []float64{0, 0, 0, 0, 1, 1, 1, 1},
		y: []float64{0, 1, 0, 1, 0, 1, 0, 1}, weights: []float64{80, 20, 50, 50, 60, 60, 20, 80},
	}
}

func TestAFrequencyTableIsFittedAsItsIndividuals(t *testing.T) {
	table := frequencyTable()
	var rows []int
	for i, count := range table.weights {
		for range int(count) {
			rows = append(rows, i)
		}
	}
	individuals := table.rows(rows)
	individuals.weights = nil
	for _, family := range []riata.Family{riata.Binomial, riata.Multinomial} {
		o := riata.Options{Family: family, Intervals: true, HeldOut: true}
		got, want := table.fit(t, o), individuals.fit(t, o)
		a, b := got.Effects()[0], want.Effects()[0]
		near(t, string(family), []float64{got.Lambda, a.Estimate, a.Lower, a.Upper}, []float64{want.Lambda, b.Estimate, b.Lower, b.Upper}, 1e-6)
		near(t, "the log odds ratio", []float64{math.Abs(a.Debiased)}, []float64{math.Log(4)}, 0.05)
		if family == riata.Binomial {
			near(t, "the table's own rows", got.Evidence.Rows.Link, table.predict(got).Link, 1e-9)
		}
	}
}

func TestAFrequencyTableMayHaveColumnsThatAreLeftOut(t *testing.T) {
	s := frequencyTable()
	s.group = nil
	if m := s.fit(t, riata.Options{Family: riata.Binomial}); m.Rows != 420 || len(m.Effects()) != 1 {
		t.Errorf("%d rows have the effects %v", m.Rows, m.Effects())
	}
}

func TestOtherWeightedRowsStayAsTheyAre(t *testing.T) {
	changes := map[string]func(s *sample){
		"weights that are no counts": func(s *sample) { s.weights[0] = 80.5 },
		"two rows of one kind":       func(s *sample) { s.y[0] = 1 },
		"features that never repeat": func(s *sample) { s.x[0] = column(8, func(i int) float64 { return float64(i * i) }) },
	}
	for name, change := range changes {
		s := frequencyTable()
		change(s)
		if rows := s.fit(t, riata.Options{Family: riata.Binomial, Lambdas: []float64{0.01}}).Rows; rows != 8 {
			t.Errorf("%s: %d rows", name, rows)
		}
	}
}

func TestHugeCountsKeepTheirWeight(t *testing.T) {
	s := frequencyTable()
	s.weights = column(8, func(i int) float64 { return 1e9 * s.weights[i] })
	m := s.fit(t, riata.Options{Family: riata.Binomial, Lambdas: []float64{0}, Taus: []riata.Float{riata.Inf}})
	near(t, "the log odds ratio", []float64{m.Effects()[0].Estimate}, []float64{math.Log(4)}, 1e-3)
}
