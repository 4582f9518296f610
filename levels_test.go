package riata_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/riata"
)

// leveled draws groups of uneven size, with levels of the given standard deviation. x0 varies within the groups, x1
// also between them, x2 only between them, and the other features have no effect.
func leveled(seed uint64, family riata.Family, groups, size, features int, sd float64) *sample {
	rng := rand.New(rand.NewPCG(seed, 9))
	s := &sample{x: make([][]float64, features)}
	for g := range groups {
		level, shift, trait := sd*rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()
		for range 1 + rng.IntN(2*size) {
			for j := range s.x {
				s.x[j] = append(s.x[j], rng.NormFloat64())
			}
			i := len(s.y)
			s.x[1][i], s.x[2][i] = s.x[1][i]+shift, trait
			s.y, s.group = append(s.y, 0), append(s.group, float64(g))
			s.respond(rng, family, i, level+s.x[0][i]-0.5*s.x[1][i]+0.5*trait)
		}
	}
	return s
}

func pooledAt(family riata.Family, lambda float64) riata.Options {
	o := at(family, lambda)
	o.Taus, o.Tolerance = []riata.Float{riata.Inf}, 1e-9
	return o
}

// The wanted values are lme4's, for y ~ x0 + x1 + x2 + (1 | group): the levels' variance, the noise's, and x2's effect.
func TestVariancesMatchLme4(t *testing.T) {
	weighted := leveled(2, riata.Gaussian, 8, 6, 3, 1)
	weighted.weights = column(len(weighted.y), func(i int) float64 { return 0.31 + float64(i%5)/7 })
	for name, c := range map[string]struct {
		family riata.Family
		*sample
		want      []float64
		tolerance float64
	}{
		"gaussian": {riata.Gaussian, leveled(1, riata.Gaussian, 12, 5, 3, 0.7), []float64{0.06982672, 0.2990422, 0.7059099}, 1e-4},
		"weighted": {riata.Gaussian, weighted, []float64{1.728328, 0.1472428, 0.1926821}, 1e-4},
		"binomial": {riata.Binomial, leveled(3, riata.Binomial, 30, 60, 3, 0.8), []float64{0.4907816, 1, 0.2531088}, 0.08},
		"poisson":  {riata.Poisson, leveled(4, riata.Poisson, 30, 40, 3, 1), []float64{0.1665367, 1, 0.2662613}, 0.1},
	} {
		m := c.fit(t, pooledAt(c.family, 0))
		got := []float64{m.Levels.Variance / c.want[0], m.Levels.Noise / c.want[1], m.Common.At(2) / c.want[2]}
		near(t, name, got, []float64{1, 1, 1}, c.tolerance)
	}
	for _, family := range families[:3] {
		s := leveled(1, family, 50, 20, 3, 0.7)
		near(t, "from pilots", []float64{s.fit(t, pooledAt(family, 0.05)).Levels.Variance / s.fit(t, pooledAt(family, 0)).Levels.Variance}, []float64{1}, 0.1)
	}
}

func TestRhoIsNearTheTruth(t *testing.T) {
	for name, c := range map[string]struct {
		groups, size, features int
		sd                     float64
	}{"more features than rows": {60, 4, 600, 0.5}, "one or two rows": {600, 1, 3, 0.5}, "far apart": {40, 10, 5, 1e6}} {
		// A tight tolerance would lie below the rounding of levels so far apart.
		m := leveled(5, riata.Gaussian, c.groups, c.size, c.features, c.sd).fit(t, riata.Options{Lambdas: []float64{0.1}})
		if ratio := m.Levels.Rho / (c.sd * c.sd * 4); ratio < 0.6 || ratio > 1.6 {
			t.Errorf("%s: rho is %.2f of the truth", name, ratio)
		}
	}
	if rho := leveled(5, riata.Gaussian, 60, 20, 5, 0).fit(t, at(riata.Gaussian, 0.1)).Levels.Rho; rho > 0.03 {
		t.Errorf("levels that a feature explains have a rho of %g", rho)
	}
}

func TestDistantGroupsCostNoAccuracy(t *testing.T) {
	s := simulate(3, riata.Gaussian, 200, 5, 2)
	o := riata.Options{Folds: 3, PathLength: 20, MinRatio: 0.01, GroupIntercepts: riata.Free}
	want := s.fit(t, o)
	s.y, o.GroupIntercepts = column(200, func(i int) float64 { return s.y[i] + 1e6*s.group[i] }), ""
	got := s.fit(t, o)
	near(t, "held-out error and effect", []float64{got.CV.Error.Mean, got.Common.At(0)}, []float64{want.CV.Error.Mean, want.Common.At(0)}, 1e-3)
}

func TestRhoIgnoresUnitsAndOrigins(t *testing.T) {
	s, o := leveled(6, riata.Gaussian, 15, 6, 8, 0.5), at(riata.Gaussian, 0.1)
	want := s.fit(t, o).Levels
	s.y = column(len(s.y), func(i int) float64 { return 1e9 + 1e3*s.y[i] })
	s.x[0], o.NoStandardize, o.Tolerance = column(len(s.y), func(i int) float64 { return 7 + s.x[0][i]/1e3 }), true, 0
	got := s.fit(t, o).Levels
	near(t, "levels", []float64{got.Rho, got.Variance / 1e6}, []float64{want.Rho, want.Variance}, 1e-5)
}

func TestOnlyWholeWeightsCountAsRows(t *testing.T) {
	for _, family := range families[:3] {
		s, o := leveled(7, family, 12, 8, 4, 1), at(family, 0.02)
		var copies []int
		for i := range s.y {
			copies = append(copies, slices.Repeat([]int{i}, 1+i%3)...)
		}
		plain, want := s.fit(t, o), s.rows(copies).fit(t, o)
		s.weights = column(len(s.y), func(i int) float64 { return float64(1 + i%3) })
		near(t, fmt.Sprint(family, " copies"), flatten(s.fit(t, o)), flatten(want), 1e-6)
		s.weights = column(len(s.y), func(int) float64 { return 1e-3 })
		near(t, fmt.Sprint(family, " scaled"), flatten(s.fit(t, o)), flatten(plain), 1e-6)
	}
}

func TestLevelsWithLittleToGoOn(t *testing.T) {
	s := simulate(8, riata.Gaussian, 40, 3, 2)
	s.group = column(40, func(i int) float64 { return float64(i) })
	if m := s.fit(t, riata.Options{Folds: 3}); m.Levels.Rho != 0 || len(m.Common.Index) == 0 {
		t.Errorf("one-row groups gave %+v and the effects %v", m.Levels, m.Common)
	}
	for _, family := range []riata.Family{riata.Binomial, riata.Poisson} {
		s := leveled(8, family, 10, 10, 3, 2)
		s.y[20], s.y[21], s.group[20], s.group[21] = 0, 0, 10, 10
		for _, lambda := range []float64{0.01, 0} {
			if level := s.fit(t, pooledAt(family, lambda)).Level(10); !(level < 0 && level > -6) {
				t.Errorf("%s at lambda %g: a group with no events has the level %g", family, lambda, level)
			}
		}
	}
}

func TestAGivenRho(t *testing.T) {
	s, o := leveled(9, riata.Gaussian, 6, 5, 3, 1), pooledAt(riata.Gaussian, 1e3)
	o.Rho = new(0.25)
	m := s.fit(t, o)
	for g, group := range m.Groups {
		own := s.where(func(i int) bool { return s.group[i] == float64(g) })
		n := float64(group.Rows)
		want := (sum(group.Rows, func(i int) float64 { return own.y[i] })/n - m.Intercept) * n / (n + 4)
		near(t, "level", []float64{m.Level(g)}, []float64{want}, 1e-7)
	}
	for _, wrong := range []riata.Options{{Rho: new(-1.0)}, {Rho: new(math.NaN())}, {Rho: o.Rho, GroupIntercepts: riata.Free}} {
		refused(t, wrong.Validate(), "rho")
	}
}

func TestEverySolverTakesDistantLevels(t *testing.T) {
	for family, sd := range map[riata.Family]float64{riata.Gaussian: 1e6, riata.Poisson: 1} {
		s, o := leveled(8, family, 8, 12, 6, sd), riata.Options{Family: family, Lambdas: []float64{0.1}}
		want := s.fit(t, o)
		for _, way := range []riata.Structuring{{Solver: riata.Dasher}, {Constrained: true}} {
			o.Structuring = way
			near(t, fmt.Sprint(family, " ", way.Solver), []float64{s.fit(t, o).Common.At(0)}, []float64{want.Common.At(0)}, 1e-2)
		}
	}
}

func TestSurveyWeightsMakeNoLevelStandOut(t *testing.T) {
	const rows, groups = 600, 20
	for _, family := range []riata.Family{riata.Gaussian, riata.Binomial} {
		s := simulate(8, family, rows, 3, 0)
		s.group = column(rows, func(i int) float64 { return float64(i % groups) })
		table, roles := s.table()
		roles.Weights = "w"
		table.Columns = append(table.Columns, riata.Numbers("w", column(rows, func(i int) float64 { return float64(300 + i*37%601) })))
		m, distant := must(riata.Fit(t.Context(), must(riata.NewData(table, roles)), riata.Options{Family: family, Folds: 3})), 0
		for g, group := range m.Groups {
			if math.Abs(m.GroupIntercepts[g]) > 2*group.LevelSE {
				distant++
			}
		}
		if distant > groups/5 {
			t.Errorf("%s: %d of %d equal groups stand out", family, distant, groups)
		}
	}
}
