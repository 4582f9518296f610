package private

import (
	"math"
	"math/rand/v2"
	"testing"

	"example.com/riata"
	"example.com/riata/federate/study"
)

// drawn returns an example whose outcome is of a family, with a weight w and an offset o that it does not yet use. Times
// are rounded, so that many tie.
func drawn(family riata.Family, rows, features, groups int, seed uint64) example {
	table, random := simulated(rows, features, groups, seed), rand.New(rand.NewPCG(seed, 9))
	y, status, weights, offset := column(table, "y"), make([]float64, rows), make([]float64, rows), make([]float64, rows)
	for i := range y {
		weights[i], offset[i] = 3*math.Exp(random.NormFloat64()/2), random.NormFloat64()/3
		if draw := family.Family().Draw; draw != nil {
			y[i], status[i] = draw(random, (y[i]-4)/2.5)
		}
		if family.Family().Survival {
			y[i] = math.Ceil(10 * y[i])
		}
	}
	table.Columns = append(table.Columns, riata.Numbers("d", status), riata.Numbers("w", weights), riata.Numbers("o", offset))
	e := example{table: table, roles: riata.Roles{Outcomes: []string{"y"}, Drop: []string{"d", "w", "o", "g"}}, options: lambda(0.02)}
	e.options.Family, e.limits.MinRows = family, 20
	if family.Family().Survival {
		e.roles.Event = "d"
	}
	if groups > 1 {
		e.roles.Group = "g"
	}
	return e
}

func changed(e example, change func(e *example)) example {
	change(&e)
	return e
}

var rowFamilies = []riata.Family{riata.Binomial, riata.Poisson, riata.Cox}

// inFolds gives an example a fold column, and a short search.
func inFolds(e *example) {
	edited(e.table, "x2", func(i int, _ float64) float64 { return float64(i / 7 % 3) })
	e.roles.Fold, e.options.Lambdas, e.options.PathLength, e.options.MinRatio = "x2", nil, 4, 0.03
	e.options.Taus = []riata.Float{1, riata.Inf}
	if e.roles.Group == "" {
		e.options.Taus = nil
	}
}

func TestEachFamilyMatchesTheJoinedFit(t *testing.T) {
	for _, family := range rowFamilies {
		for name, e := range map[string]example{
			"plain":  drawn(family, 200, 4, 1, 1),
			"groups": drawn(family, 240, 4, 3, 2),
			"search": changed(drawn(family, 180, 4, 3, 3), inFolds),
			"options": changed(drawn(family, 180, 4, 3, 4), func(e *example) {
				e.roles.Offset, e.options.Ridge, e.options.Unpenalized, e.sites = "o", 0.4, []string{"x1"}, 2
				edited(e.table, "x0", func(i int, x float64) float64 { return []float64{x, math.NaN()}[i%9/8] })
			}),
			"wide": changed(drawn(family, 66, 50, 3, 5), func(e *example) {
				e.options.Lambdas, e.limits.MaxActiveShare, e.limits.MinIndicatorRows = []float64{0.12}, 9, 1
			}),
		} {
			bothSplits(t, string(family)+" "+name, e, matches)
		}
	}
}

func TestWeightsMatchTheJoinedFit(t *testing.T) {
	for _, family := range append(rowFamilies, riata.Gaussian) {
		e := changed(drawn(family, 180, 4, 3, 6), func(e *example) { e.roles.Weights = "w" })
		bothSplits(t, string(family)+" search", changed(e, inFolds), matches)
		counted := changed(drawn(family, 180, 4, 3, 7), func(e *example) {
			edited(e.table, "w", func(_ int, w float64) float64 { return math.Ceil(w) })
			edited(e.table, "x0", func(i int, x float64) float64 { return []float64{x, math.NaN()}[i%9/8] })
			e.roles.Weights, e.split = "w", study.Columns
			if family.Family().Survival {
				e.options.Ties = riata.Breslow
			}
		})
		t.Run(string(family)+" counts", func(t *testing.T) { matches(t, counted) })
	}
}

func TestASiteOfARowSplitNeedNotHaveBothLabels(t *testing.T) {
	for _, lacking := range []int{0, 2} {
		e := drawn(riata.Binomial, 150, 3, 1, 8)
		labels := make([]string, 150)
		for i, y := range column(e.table, "y") {
			labels[i] = "ill"
			if y == 0 || i/50 == lacking {
				labels[i] = "well"
			}
		}
		e.table.Columns[0], e.split, e.options.EventLabel = riata.Text("y", labels), study.Rows, "ill"
		matches(t, e)
	}
}
