package riata_test

import (
	"math"
	"slices"
	"testing"

	"example.com/riata"
)

func TestABlendTakesSeveralGroupingsAndClasses(t *testing.T) {
	t.Parallel()
	for _, family := range []riata.Family{riata.Gaussian, riata.Multinomial} {
		s := newSurvey(4, family, 2, 40, 5)
		for i, x := range s.x[everywhere] { // its effect is then no line
			s.x[everywhere][i] = math.Exp(3 * x)
		}
		table, roles := s.table(family, "district/school", "sex")
		d, o := must(riata.NewData(table, roles)), riata.Options{Family: family, Folds: 4, Taus: []riata.Float{1}, Blend: true, HeldOut: true}
		m := must(riata.Fit(t.Context(), d, o))
		if b := m.Blend; b.Dense.Weight == 0 || m.CV.Error.Mean > 0.99*b.Sparse.Error.Mean || len(b.ByGrouping) != 3 || b.ByGrouping[1].GroupSlopes == 0 {
			t.Errorf("%s: the blend scores %v, with %+v", family, m.CV.Error.Mean, *b)
		}
		if len(m.Curves()) == 0 {
			t.Errorf("%s: no feature has a curve", family)
		}
		// The rows' fits come from the halves' own linear predictors, and the predictions from the saved coefficients.
		var read riata.Model
		if err := read.UnmarshalJSON([]byte(saved(m))); err != nil {
			t.Fatal(err)
		}
		predicted := must(read.Predict(table))
		got, want := predicted.Response, m.Evidence.Rows.Fitted
		if family == riata.Multinomial {
			got, want = slices.Concat(predicted.Probabilities...), slices.Concat(m.Evidence.Rows.Classes...)
		}
		near(t, "fits", got, want, 1e-9)
		for _, group := range m.Groups {
			if group.Error == nil {
				t.Errorf("%s: %s has no error", family, group.Name)
			}
		}
	}
	s := newSurvey(4, riata.Gaussian, 2, 10, 5)
	_, err := riata.Fit(t.Context(), s.data(riata.Gaussian, "district/school"), riata.Options{Blend: true, Limits: []riata.Limit{{Match: "*", Upper: riata.Inf}}})
	refused(t, err, "limits", "blend")
}
