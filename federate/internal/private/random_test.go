package private

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"example.com/riata"
	"example.com/riata/federate/study"
)

// randomExample mixes the options, and columns of every kind and size.
func randomExample(seed uint64) example {
	random := rand.New(rand.NewPCG(seed, 8))
	chance := func(p float64) bool { return random.Float64() < p }
	groups, features := 3+random.IntN(3), 2+random.IntN(8)
	e := example{
		table: simulated(groups*(30+random.IntN(40)), features, groups, seed), roles: grouped, sites: 2 + random.IntN(2),
		split: []study.Split{study.Columns, study.Rows}[random.IntN(2)], limits: study.Limits{MinRows: 1, MinIndicatorRows: 1, MaxActiveShare: 9},
		options: riata.Options{
			NoIntercept: chance(0.15), NoStandardize: chance(0.15), Seed: seed, Folds: 2 + random.IntN(2),
			GroupIntercepts: []riata.Intercepts{riata.Shrunk, riata.Free, riata.None}[random.IntN(3)],
			Taus:            []riata.Float{riata.Float(0.6 + 3*random.Float64())}, PathLength: 3, MinRatio: 0.03, Tolerance: 1e-7,
		},
	}
	if chance(0.3) {
		e.options.Ridge = 0.9 * random.Float64()
	}
	for j := range features {
		kind, size, gaps := random.IntN(5), math.Pow(10, 24*random.Float64()-12), chance(0.3)
		if e.options.NoStandardize {
			size = math.Pow(10, 3*random.Float64()-1)
		}
		edited(e.table, fmt.Sprint("x", j), func(i int, x float64) float64 {
			if gaps && chance(0.2) {
				return math.NaN()
			}
			return size * []float64{x, math.Exp(x / float64(1+j%4)), min(1, max(0, math.Floor(x))), x * float64(i%groups%2), x + 20*float64(i%groups)}[kind]
		})
	}
	return e
}

func TestRandomStudiesMatchInTheTwin(t *testing.T) {
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			e := randomExample(seed)
			got, err := e.simulation(t).Fit(e.twin())
			if err != nil {
				t.Fatal(err)
			}
			want := e.reference(t)
			sameChoice(t, got, want)
			sameCoefficients(t, got, want)
		})
	}
}

func TestRandomStudiesOfEachFamilyMatchInTheTwin(t *testing.T) {
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			e, family := randomExample(100+seed), rowFamilies[seed%3]
			outcomes := drawn(family, e.table.Rows(), 1, 3, seed)
			copy(column(e.table, "y"), column(outcomes.table, "y"))
			e.table.Columns = append(e.table.Columns, outcomes.table.Columns[3:]...)
			e.roles, e.options.Family, e.options.Lambdas, e.options.PathLength, e.options.MinRatio = outcomes.roles, family, []float64{0.03}, 0, 0
			e.options.Folds, e.limits.MinLambdaRatio = 0, -1
			if seed%2 == 0 {
				e.roles.Weights = "w"
			}
			got, err := e.simulation(t).Fit(e.twin())
			if err != nil {
				t.Fatal(err)
			}
			want := e.reference(t)
			sameChoice(t, got, want)
			sameCoefficients(t, got, want)
		})
	}
}
