package riata_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/riata"
	"gonum.org/v1/gonum/stat"
)

func TestThePathReachesTheBestModelWhateverThePrices(t *testing.T) {
	s := simulate(5, riata.Gaussian, 600, 12, 3)
	best := s.fit(t, riata.Options{}).CV.Error.Mean
	scaled := *s
	scaled.x = slices.Clone(s.x)
	for j := 3; j < 12; j++ { // the noise is in far larger units
		scaled.x[j] = column(600, func(i int) float64 { return 1e7 * s.x[j][i] })
	}
	for name, m := range map[string]*riata.Model{
		"a cheap feature":      s.fit(t, riata.Options{Factors: []riata.Factor{{Match: "x0", Factor: 0.01}}}),
		"a very cheap feature": s.fit(t, riata.Options{Factors: []riata.Factor{{Match: "x0", Factor: 1e-9}}}),
		"a dear feature":       s.fit(t, riata.Options{Factors: []riata.Factor{{Match: "x1", Factor: 1e4}}}),
		"cheap noise":          s.fit(t, riata.Options{Factors: []riata.Factor{{Match: "x7", Factor: 1e-5}}}),
		"unscaled columns":     scaled.fit(t, riata.Options{NoStandardize: true}),
		"ridge":                s.fit(t, riata.Options{Ridge: 1}),
	} {
		if got := m.CV.Error.Mean; got > 1.15*best {
			t.Errorf("%s: the error is %.3f, and with equal prices %.3f", name, got, best)
		}
	}
	stable := must(riata.Stability(t.Context(), s.data(), riata.Options{Resamples: 6, Factors: []riata.Factor{{Match: "x0", Factor: 1e-4}}}))
	if !slices.ContainsFunc(stable.Terms, func(f riata.TermFrequency) bool { return f.Feature == "x0" && f.Stable }) || stable.Selected < 2 {
		t.Errorf("beside a cheap feature, stability selects %v", stable.Terms)
	}
}

func TestNoiseGainsNothingOverTheBaseline(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, family := range families[:3] {
		s := simulate(6, family, 300, 12, 8)
		for i, g := range s.group {
			s.y[i] = 0
			s.respond(rng, family, i, (g-3)*0.8)
		}
		options := []riata.Options{{}, {GroupIntercepts: riata.Shrunk}, {GroupIntercepts: riata.Free}, {Lambdas: []float64{1, 0.05}}}
		if family == riata.Binomial {
			options = append(options, riata.Options{Score: riata.AUC})
		}
		for _, o := range options {
			o.Family, o.Folds, o.PathLength = family, 5, 20
			cv := s.fit(t, o).CV
			if ratio := cv.Error.Mean / cv.Null; cv.Baseline != "the groups' levels alone" || ratio < 0.96 && o.Score == "" || ratio > 1.04 && o.Score == riata.AUC {
				t.Errorf("%+v: %.3f against %.3f for %s", o, cv.Error.Mean, cv.Null, cv.Baseline)
			}
		}
	}
}

func TestATermThatRunsAwayInAFoldHasNoSay(t *testing.T) {
	s := simulate(7, riata.Binomial, 500, 6, 3)
	s.x[5] = make([]float64, 500)
	for i := 10; i < 70; i++ { // twenty groups of three rows, each with one event
		s.group[i], s.y[i] = float64(3+(i-10)/3), indicator(i%3 == 0)
	}
	s.x[5][12], s.x[5][13], s.x[5][14] = 1, 1, 1
	best := s.fit(t, riata.Options{Family: riata.Binomial}).CV.Error.Mean
	for name, o := range map[string]riata.Options{
		"free levels":    {GroupIntercepts: riata.Free},
		"constrained":    {GroupIntercepts: riata.Free, Structuring: riata.Structuring{Constrained: true}},
		"a free feature": {Unpenalized: []string{"x5"}},
	} {
		o.Family, o.Taus, o.PathLength = riata.Binomial, []riata.Float{1}, 20
		if m := s.fit(t, o); m.CV.Error.Mean > 1.2*best || m.Common.At(0)+m.Deviations[0].At(0) < 0.25 {
			t.Errorf("%s: deviance %.3f against %.3f, and x0 has %.2f", name, m.CV.Error.Mean, best, m.Common.At(0)+m.Deviations[0].At(0))
		}
	}
}

func TestAnExposureIsRefusedAsAnOffset(t *testing.T) {
	for _, most := range []float64{12, 400} {
		rng, s := rand.New(rand.NewPCG(1, 1)), simulate(8, riata.Poisson, 400, 3, 2)
		exposure := column(400, func(int) float64 { return 1 + most*rng.Float64() })
		for i := range s.y {
			s.y[i] = 0
			s.respond(rng, riata.Poisson, i, 2*math.Log(exposure[i])+s.x[0][i]/2)
		}
		s.offset = column(400, func(i int) float64 { return math.Log(exposure[i]) })
		near(t, "x0", []float64{s.fit(t, at(riata.Poisson, 0.01)).Common.At(0)}, []float64{0.25}, 0.06)
		s.offset = exposure
		_, err := riata.Fit(t.Context(), s.data(), at(riata.Poisson, 0.01))
		refused(t, err, `"offset"`, "log scale")
		table, roles := s.table()
		_, err = riata.FitStream(t.Context(), (&feed{table: table, shards: 2, batch: 70}).stream(), roles, at(riata.Poisson, 0.01))
		refused(t, err, `"offset"`, "log scale")
	}
}

func TestImputedValuesAreCounted(t *testing.T) {
	for _, rows := range []int{80, 4000} { // from the rows, and from their moments
		s := simulate(9, riata.Gaussian, rows, 3, 2)
		for i := 0; i < rows; i += 4 {
			s.x[1][i] = math.NaN()
		}
		m := s.fit(t, riata.Options{})
		noted(t, m.Notes, riata.NoteMissingValues, fmt.Sprintf(`"x1" in %d of %d rows`, rows/4, rows))
		s.x[0] = slices.Repeat([]float64{math.NaN()}, rows)
		noted(t, m.PredictionNotes(s.predict(m).Missing, rows), riata.NoteMissingValues, fmt.Sprintf(`"x0" in %d, "x1" in %d of`, rows, rows/4))
	}
}

func TestCoxSaysWhatItsStrataAbsorb(t *testing.T) {
	s := simulate(10, riata.Cox, 200, 4, 2)
	s.x[3] = s.group
	m := s.fit(t, at(riata.Cox, 0.01))
	noted(t, m.Notes, riata.NoteStrata, "cannot be compared across groups")
	noted(t, m.Notes, riata.NoteStrata, `"x3" does not vary within any group`)
	noted(t, m.PredictionNotes(nil, 1), riata.NoteStrata, "a feature, or use their survival curves.")
	for g := range m.Groups {
		m.Groups[g].Baseline = nil // as after a private study
	}
	noted(t, m.PredictionNotes(nil, 1), riata.NoteStrata, "make the column a feature.")
}

func TestAStreamKeepsTheRulesForColumns(t *testing.T) {
	s := simulate(11, riata.Gaussian, 600, 3, 2)
	table, roles := s.table()
	table.Columns = append(table.Columns, riata.Numbers("id", column(600, func(i int) float64 { return float64(7 * i) })))
	fit := func() (*riata.Model, error) {
		models, err := riata.FitStream(t.Context(), (&feed{table: table, shards: 2, batch: 70}).stream(), roles, riata.Options{})
		return append(models, nil)[0], err
	}
	sameModel(t, must(fit()), must(riata.Fit(t.Context(), must(riata.NewData(table, roles)), riata.Options{})))
	for i := 0; i < 600; i += 30 {
		s.y[i] = -999
	}
	_, err := fit()
	refused(t, err, "-999")
	table.Columns[len(table.Columns)-1].Values[599] = 0
	if _, err := fit(); !errors.Is(err, riata.ErrNeedsRows) {
		t.Errorf("with a repeated id, got %v", err)
	}
}

func TestAQuadraticPenaltyIsOverTheOutcomesSpread(t *testing.T) {
	s, o := simulate(12, riata.Gaussian, 50, 1, 0), at(riata.Gaussian, 0.4)
	o.Ridge = 0.75
	spread := stat.PopStdDev(s.y, nil)
	slope := stat.Correlation(s.x[0], s.y, nil) * spread // on the standardised feature
	for unit, divisor := range map[float64]float64{0: spread, 1: 1} {
		o.Unit = unit
		m := s.fit(t, o)
		near(t, "effect", []float64{m.Common.At(0) * m.Scales[0]}, []float64{(slope - 0.4*0.25) / (1 + 0.4*0.75/divisor)}, 1e-9)
	}
}

func TestRoundingIsNamedAsTheCauseOfAFailure(t *testing.T) {
	s := simulate(13, riata.Gaussian, 200, 8, 3)
	s.y[5] = 1e16
	_, err := riata.Fit(t.Context(), s.data(), riata.Options{Lambdas: []float64{0.01}})
	if missed, ok := errors.AsType[*riata.ConvergenceError](err); !ok || !missed.Stalled || !strings.Contains(err.Error(), "extreme value in the outcome") {
		t.Errorf("got %v", err)
	}
}

func TestLevelsAreNotShrunkByNoiseThatDeviationsExplain(t *testing.T) {
	s, rng := simulate(14, riata.Gaussian, 300, 4, 3), rand.New(rand.NewPCG(5, 6))
	s.y = column(300, func(i int) float64 { return 0.1*s.group[i] + 3*(s.group[i]-1)*s.x[0][i] + 0.01*rng.NormFloat64() })
	got, free := s.fit(t, riata.Options{}), s.fit(t, riata.Options{GroupIntercepts: riata.Free})
	if got.CV.Error.Mean > 1.01*free.CV.Error.Mean {
		t.Errorf("the error is %v at %+v, and with free levels %v", got.CV.Error.Mean, got.Levels, free.CV.Error.Mean)
	}
}

func TestAnOptionOnAColumnThatWasLeftOutNamesTheCause(t *testing.T) {
	s := simulate(15, riata.Gaussian, 40, 3, 0)
	s.x[0] = s.y
	_, err := riata.Fit(t.Context(), s.data(), riata.Options{Unpenalized: []string{"x0"}})
	refused(t, err, "is not among the features", "left out")
}
