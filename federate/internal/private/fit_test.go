package private

import (
	"fmt"
	"math"
	"testing"

	"example.com/riata"
	"example.com/riata/federate/study"
)

// bothSplits runs an example by columns and by rows.
func bothSplits(t *testing.T, name string, e example, check func(t *testing.T, e example)) {
	for _, split := range []study.Split{study.Columns, study.Rows} {
		own := e
		own.split = split
		t.Run(fmt.Sprint(name, " by ", split), func(t *testing.T) {
			t.Parallel()
			check(t, own)
		})
	}
}

func matches(t *testing.T, e example) { e.agree(t, sameCoefficients) }

func with(o riata.Options, change func(o *riata.Options)) riata.Options {
	change(&o)
	return o
}

func TestOneLambdaMatchesTheJoinedFit(t *testing.T) {
	tall, wide := simulated(400, 7, 5, 1), simulated(160, 90, 4, 2)
	for name, e := range map[string]example{
		"lasso":          {table: tall, roles: plain, options: lambda(0.05)},
		"groups":         {table: tall, roles: grouped, options: lambda(0.05)},
		"two sites":      {table: tall, roles: grouped, options: lambda(0.05), sites: 2},
		"five sites":     {table: tall, roles: grouped, options: lambda(0.05), sites: 5},
		"bare outcome":   {table: tall, roles: grouped, options: lambda(0.05), cuts: []int{0, 7, 7, 7}},
		"empty model":    {table: tall, roles: grouped, options: lambda(50)},
		"elastic net":    {table: tall, roles: grouped, options: riata.Options{Lambdas: []float64{0.1}, Ridge: 0.5}},
		"no deviations":  {table: tall, roles: grouped, options: riata.Options{Lambdas: []float64{0.05}, Taus: []riata.Float{riata.Inf}}},
		"no intercept":   {table: tall, roles: grouped, options: riata.Options{Lambdas: []float64{0.05}, NoIntercept: true}},
		"unscaled":       {table: tall, roles: grouped, options: riata.Options{Lambdas: []float64{0.05}, NoStandardize: true, Ridge: 0.2}},
		"raw":            {table: tall, roles: plain, options: riata.Options{Lambdas: []float64{0.05}, NoStandardize: true, NoIntercept: true}},
		"free a_g":       {table: tall, roles: grouped, options: riata.Options{Lambdas: []float64{0.05}, GroupIntercepts: riata.Free}},
		"no a_g":         {table: tall, roles: grouped, options: riata.Options{Lambdas: []float64{0.05}, GroupIntercepts: riata.None}},
		"offset":         {table: tall, roles: riata.Roles{Outcomes: []string{"y"}, Group: "g", Offset: "x0"}, options: lambda(0.05)},
		"wide":           {table: wide, roles: grouped, options: lambda(0.3), limits: study.Limits{MinRows: 40, MaxActiveShare: 1}},
		"wide, no group": {table: simulated(51, 120, 1, 3), roles: plain, options: lambda(0.6), limits: study.Limits{MinRows: 17, MaxActiveShare: 1}},
		"factors": {table: tall, roles: grouped, options: riata.Options{
			Lambdas: []float64{0.1}, Unpenalized: []string{"x5"},
			Factors:      []riata.Factor{{Match: "x0", Factor: riata.Inf}, {Match: "x3", Factor: 3}, {Match: "x2", Factor: 0}},
			GroupWeights: map[string]float64{"g0": 0.3, "g1": 0.45, "g2": 0.57, "g3": 0.61, "g4": 1},
		}},
	} {
		bothSplits(t, name, e, matches)
	}
}

func TestCrossValidationMatchesTheJoinedFit(t *testing.T) {
	short := riata.Options{PathLength: 6, Folds: 3, Seed: 4}
	gappy, wideGappy := simulated(240, 5, 3, 5), simulated(60, 41, 3, 6)
	for _, table := range []*riata.Table{gappy, wideGappy} {
		for i := 0; i < table.Rows(); i += 7 {
			column(table, "x0")[i], column(table, "x4")[i/2] = math.NaN(), math.NaN()
		}
	}
	folded := simulated(240, 5, 3, 7)
	for i := range folded.Rows() {
		column(folded, "x4")[i] = float64(i / 70)
	}
	oneTau := with(short, func(o *riata.Options) { o.Taus = []riata.Float{1} })
	for name, e := range map[string]example{
		"lasso":          {table: simulated(300, 8, 1, 8), roles: plain, options: riata.Options{PathLength: 20}},
		"every tau":      {table: simulated(240, 4, 3, 9), roles: grouped, options: short},
		"one se":         {table: gappy, roles: plain, options: with(short, func(o *riata.Options) { o.Select, o.Ridge = riata.OneSE, 0.3 })},
		"missing values": {table: gappy, roles: grouped, options: oneTau},
		"no intercept":   {table: gappy, roles: grouped, options: with(oneTau, func(o *riata.Options) { o.NoIntercept = true })},
		"unscaled":       {table: gappy, roles: grouped, options: with(oneTau, func(o *riata.Options) { o.NoStandardize = true })},
		"free terms":     {table: gappy, roles: grouped, options: with(oneTau, func(o *riata.Options) { o.GroupIntercepts, o.Unpenalized = riata.Free, []string{"x2"} })},
		"fold column":    {table: folded, roles: riata.Roles{Outcomes: []string{"y"}, Group: "g", Fold: "x4"}, options: oneTau},
		"wide": {
			table: wideGappy, roles: grouped, options: riata.Options{Lambdas: []float64{1.4, 3}, Folds: 3},
			limits: study.Limits{MinRows: 20, MaxActiveShare: 1},
		},
	} {
		bothSplits(t, name, e, matches)
	}
}

// With four equal groups, three of which share an effect, a whole interval of common effects ties.
// Here the deviations are most of what the pilots take for noise.
func TestRhoIsRevisedAsInTheJoinedFit(t *testing.T) {
	e := example{table: simulated(120, 4, 6, 3), roles: grouped, sites: 2, options: riata.Options{PathLength: 6, Folds: 3, Taus: []riata.Float{1}}}
	x := column(e.table, "x2")
	edited(e.table, "y", func(i int, y float64) float64 { return y + float64(i%6-2)*(x[i]-1.5) })
	pilots := changed(e, func(e *example) { e.options = lambda(0.1) }).reference(t).Levels.Rho
	if revised := e.reference(t).Levels.Rho; revised <= 2*pilots {
		t.Fatalf("rho should be raised from %g, and is %g", pilots, revised)
	}
	bothSplits(t, "revised", e, matches)
}

func TestTiesFollowTheRule(t *testing.T) {
	for seed := range uint64(3) {
		table := simulated(400, 4, 4, seed)
		y, x := column(table, "y"), column(table, "x2")
		for i := range y {
			y[i] += x[i]*[]float64{1, 1.2, 1.5, -0.1}[i%4]*(1-float64(seed)*0.8) + 5*float64(i%4)
		}
		bothSplits(t, fmt.Sprint("seed ", seed), example{table: table, roles: grouped, options: lambda(0.02)}, matches)
	}
}

func TestAwkwardColumnsMatchTheJoinedFit(t *testing.T) {
	table := simulated(300, 9, 3, 10)
	for i := range table.Rows() {
		column(table, "x0")[i] *= 1e11                                    // cents
		column(table, "x3")[i] *= 1e-9                                    // fractions
		column(table, "x6")[i] = 1.7e9 + column(table, "x6")[i]           // nearly constant
		column(table, "x2")[i] = math.Exp(column(table, "x2")[i] * 2 / 3) // heavy-tailed
		column(table, "x4")[i] = 0.1                                      // constant
		column(table, "x5")[i] *= float64(min(1, i%3))                    // constant in one group
		column(table, "x7")[i] = math.NaN()                               // never observed
		column(table, "y")[i] = 1e6 * (column(table, "y")[i] + 1e3)
	}
	bothSplits(t, "one lambda", example{table: table, roles: grouped, options: lambda(3e4)}, matches)

	// A column that varies in one fold only is void when that fold is held out.
	table = simulated(240, 4, 3, 11)
	for i := range table.Rows() {
		column(table, "x2")[i], column(table, "x3")[i] = float64(i/80), 0.3+column(table, "x3")[i]*float64(i/160)
	}
	roles := riata.Roles{Outcomes: []string{"y"}, Group: "g", Fold: "x2"}
	bothSplits(t, "folds", example{table: table, roles: roles, options: riata.Options{Lambdas: []float64{0.5, 0.05}}}, matches)
}

func TestConstantOutcomeGivesAnEmptyModel(t *testing.T) {
	table := simulated(300, 3, 3, 12)
	for i := range table.Rows() {
		column(table, "y")[i] = 0.1
	}
	bothSplits(t, "constant", example{table: table, roles: grouped, options: riata.Options{Folds: 3, Taus: []riata.Float{1}}}, matches)
}
