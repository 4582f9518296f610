package riata_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"example.com/riata"
)

func TestTwoClassesHaveHalfTheBinomialVarianceOfLevels(t *testing.T) {
	s := newSurvey(5, riata.Binomial, 6, 30, 5)
	table, roles := s.table(riata.Binomial, "school")
	d := must(riata.NewData(table, roles))
	binomial, classes := must(riata.Fit(t.Context(), d, at(riata.Binomial, 0.05))), must(riata.Fit(t.Context(), d, at(riata.Multinomial, 0.05)))
	if ratio := binomial.Levels.Rho / classes.Levels.Rho; !(math.Abs(ratio-2) < 0.1) {
		t.Errorf("rho is %v, and %v as two classes", binomial.Levels.Rho, classes.Levels.Rho)
	}
}

func TestStrongDeviationsDoNotHideTheLevelsOfInnerGroups(t *testing.T) {
	s, rng := newSurvey(6, riata.Gaussian, 3, 15, 5), rand.New(rand.NewPCG(1, 1))
	slopes, levels := column(9, func(int) float64 { return 2 * rng.NormFloat64() }), column(9, func(int) float64 { return rng.NormFloat64() / 10 })
	const noise = 0.02
	for i, school := range s.school {
		s.y[i] = levels[int(school)] + slopes[int(school)]*s.x[0][i] + noise*rng.NormFloat64()
	}
	m := must(riata.Fit(t.Context(), s.data(riata.Gaussian, "district/school"), riata.Options{Folds: 5, RhoBy: map[string]float64{"district": 0.5}}))
	if m.CV.Error.Mean > 2*noise*noise || m.Groupings[0].Levels.Rho != 0.5 {
		t.Errorf("the error is %v of the noise, with %+v and %+v", m.CV.Error.Mean/noise/noise, *m.Groupings[0].Levels, *m.Groupings[1].Levels)
	}
}
