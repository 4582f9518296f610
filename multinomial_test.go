package riata_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/riata"
)

func TestTwoClassesAreLogisticRegression(t *testing.T) {
	s := newSurvey(1, riata.Binomial, 2, 20, 6)
	o := at(riata.Binomial, 0.02)
	o.GroupIntercepts = riata.Free
	table, _ := s.table(riata.Binomial)
	want := must(must(riata.Fit(t.Context(), s.data(riata.Binomial, "district"), o)).Predict(table))
	o.Family = riata.Multinomial
	got := must(must(riata.Fit(t.Context(), s.data(riata.Binomial, "district"), o)).Predict(table))
	near(t, "probability", got.Probabilities[1], want.Response, 1e-4)
}

func TestAMultinomialModelPredictsItsLikeliestClass(t *testing.T) {
	s := newSurvey(2, riata.Multinomial, 3, 20, 6)
	table, _ := s.table(riata.Multinomial)
	m := must(riata.Fit(t.Context(), s.data(riata.Multinomial, "district"), riata.Options{Family: riata.Multinomial, Folds: 5}))
	m = must(riata.Load(strings.NewReader(saved(m))))
	p, explanations := must(m.Predict(table)), must(m.Explain(table, 1))
	for i := range s.y {
		row := []float64{p.Probabilities[0][i], p.Probabilities[1][i], p.Probabilities[2][i]}
		e := explanations[i]
		near(t, "row", []float64{row[0] + row[1] + row[2], row[p.Class[i]], p.Response[i], math.Log(row[0] / row[2]), e.Base + e.Rest + e.Contributions[0].Common + e.Contributions[0].Deviation},
			[]float64{1, slices.Max(row), slices.Max(row), p.Links[0][i] - p.Links[2][i], p.Link[i]}, 1e-12)
	}
	totals := map[riata.Term]float64{}
	for c := range m.Coefficients() {
		totals[riata.Term{Group: c.Group, Feature: c.Feature, Class: c.Class}] = c.Total
	}
	if totals[riata.Term{Group: "0", Feature: "x0", Class: "high"}] < 0.4 || totals[riata.Term{Group: "0", Feature: "x5", Class: "low"}] < 0.2 || m.CV.Error.Mean > 0.9*m.CV.Null {
		t.Errorf("the score is %v against %v, with the effects %v", m.CV.Error, m.CV.Null, totals)
	}
	_, err := m.Class(0).Predict(table)
	refused(t, err, "one class's part")
}

func TestFoldsAreBalancedByClass(t *testing.T) {
	s := newSurvey(3, riata.Multinomial, 2, 10, 6)
	var counts [3][4]int
	for i, fold := range must(s.data(riata.Multinomial).Folds(riata.Options{Family: riata.Multinomial, Folds: 4})) {
		counts[int(s.y[i])][fold]++
	}
	for _, byFold := range counts {
		if slices.Max(byFold[:])-slices.Min(byFold[:]) > 1 {
			t.Errorf("the classes are dealt as %v", counts)
		}
	}
}

func TestCompareTakesClassesThatSomeGroupLacks(t *testing.T) {
	s := newSurvey(4, riata.Multinomial, 3, 20, 6)
	for i := range s.y {
		if s.district[i] == 0 {
			s.y[i] = min(s.y[i], 1)
		}
	}
	c := must(riata.Compare(t.Context(), s.data(riata.Multinomial, "district"), riata.Options{Family: riata.Multinomial, Folds: 3, OuterFolds: 2}))
	pooled, separate := c.Methods[0], c.Methods[2]
	if *separate.Groups[0] != *pooled.Groups[0] || *separate.Groups[1] == *pooled.Groups[1] || pooled.Difference.Mean <= 0 {
		t.Errorf("pooled has %v, and separate %v", pooled, separate)
	}
}

func TestClassesAreRefusedWhereTheyMeanNothing(t *testing.T) {
	s := newSurvey(5, riata.Multinomial, 2, 5, 6)
	_, err := riata.Fit(t.Context(), s.data(riata.Gaussian), riata.Options{Together: true})
	refused(t, err, "needs the multinomial family")
	if _, roles := s.table(riata.Multinomial); riata.Streams(roles, riata.Options{Family: riata.Multinomial}) {
		t.Error("a stream takes classes")
	}
	s.y[0] = 3
	_, err = riata.Fit(t.Context(), s.data(riata.Gaussian), riata.Options{Family: riata.Multinomial})
	refused(t, err, `"3"`, "one row")
}
