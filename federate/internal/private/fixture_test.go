package private

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/riata"
	"example.com/riata/federate/internal/job/jobtest"
	"example.com/riata/federate/study"
	"example.com/riata/internal/mpc"
)

// simulated returns a table of y, g and the features x0, x1 and so on. Its rows visit the groups in turn.
func simulated(rows, features, groups int, seed uint64) *riata.Table {
	random := rand.New(rand.NewPCG(seed, 7))
	y, labels := make([]float64, rows), make([]string, rows)
	for i := range y {
		y[i], labels[i] = 3+float64(i%groups%3)+random.NormFloat64(), fmt.Sprint("g", i%groups)
	}
	t := &riata.Table{Columns: []riata.Column{riata.Numbers("y", y), riata.Text("g", labels)}}
	previous := make([]float64, rows)
	for j := range features {
		x := make([]float64, rows)
		for i := range x {
			previous[i] = 0.5*previous[i] + math.Sqrt(0.75)*random.NormFloat64()
			x[i] = (previous[i] + 0.5) * float64(1+j%4)
			if j < 15 && j%3 == 0 {
				y[i] += previous[i] * float64(2-j%2*3)
			}
			if j == 1 && i%groups == 1 {
				y[i] += 2 * previous[i]
			}
		}
		t.Columns = append(t.Columns, riata.Numbers(fmt.Sprint("x", j), x))
	}
	return t
}

func column(t *riata.Table, name string) []float64 {
	return t.Columns[slices.IndexFunc(t.Columns, func(c riata.Column) bool { return c.Name == name })].Values
}

// An example is a joined table, and how to divide and fit it.
type example struct {
	table   *riata.Table
	roles   riata.Roles
	options riata.Options
	split   study.Split
	// sites defaults to 3. With 2, a helper joins them.
	sites int
	// cuts bounds each site's columns, which are otherwise shared out evenly.
	cuts   []int
	limits study.Limits
	// guarded keeps the budget of bits and the rounding of means, which are otherwise lifted.
	guarded bool
}

var (
	plain   = riata.Roles{Outcomes: []string{"y"}, Drop: []string{"g"}}
	grouped = riata.Roles{Outcomes: []string{"y"}, Group: "g"}
)

func lambda(value float64) riata.Options { return riata.Options{Lambdas: []float64{value}} }

func (e example) joined(tb testing.TB) *riata.Data {
	tb.Helper()
	d, err := riata.NewData(e.table, e.roles)
	if err == nil {
		d.Sparse = nil
		d.Dense, err = d.Encoding.Encode(e.table)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return d
}

// divide gives each site a run of the columns, or of the rows or groups. In a column split the last site
// has the outcome, and the second has the groups and the folds.
func (e example) divide(whole *riata.Data) []*riata.Data {
	parts := make([]*riata.Data, max(3, e.sites))
	sites := len(parts)
	if e.sites == 2 {
		sites = 2
	}
	for site := range sites {
		if e.split == study.Rows {
			parts[site] = rowsOf(whole, func(i int) bool {
				if whole.Group.IsText() {
					return int(whole.Group.Codes[i])%sites == site
				}
				return i*sites/whole.Rows == site
			})
			continue
		}
		from, to := len(whole.Encoding)*site/sites, len(whole.Encoding)*(site+1)/sites
		if e.cuts != nil {
			from, to = e.cuts[site], e.cuts[site+1]
		}
		d := &riata.Data{Rows: whole.Rows, Encoding: whole.Encoding[from:to]}
		d.Dense = whole.Dense[whole.Encoding[:from].Width():whole.Encoding[:to].Width()]
		if site == sites-1 {
			d.Outcomes, d.Offset, d.Event = whole.Outcomes, whole.Offset, whole.Event
		}
		if site == 0 {
			d.Weights = whole.Weights
		}
		if site == 1 {
			d.Group, d.Fold = whole.Group, whole.Fold
		}
		parts[site] = d
	}
	return parts
}

func rowsOf(whole *riata.Data, wanted func(i int) bool) *riata.Data {
	var rows []int
	for i := range whole.Rows {
		if wanted(i) {
			rows = append(rows, i)
		}
	}
	numbers := func(all []float64) (some []float64) {
		for k := 0; k < len(rows) && all != nil; k++ {
			some = append(some, all[rows[k]])
		}
		return some
	}
	text := func(all riata.Column) riata.Column {
		if !all.IsText() {
			all.Values = numbers(all.Values)
			return all
		}
		var labels []string
		for _, i := range rows {
			labels = append(labels, all.Levels[all.Codes[i]])
		}
		return riata.Text(all.Name, labels)
	}
	d := &riata.Data{
		Rows: len(rows), Encoding: whole.Encoding, Group: text(whole.Group), Fold: text(whole.Fold), Offset: numbers(whole.Offset),
		Outcomes: []riata.Column{text(whole.Outcomes[0])}, Event: text(whole.Event), Weights: numbers(whole.Weights),
	}
	for _, values := range whole.Dense {
		d.Dense = append(d.Dense, numbers(values))
	}
	return d
}

func (e example) simulation(tb testing.TB) *jobtest.Simulation {
	tb.Helper()
	s := study.Study{Split: e.split, Roles: e.roles, Options: e.options}
	if e.split != study.Rows {
		s.Roles.ID, s.Results.Predictions = "id", "a"
	}
	sim := jobtest.New(tb, s, e.divide(e.joined(tb))...)
	if !e.guarded {
		e.limits.MaxBitShare, e.limits.AllowExactMeans = 1e9, true
	}
	for _, p := range sim.Parties {
		p.Approval.Limits = e.limits
	}
	return sim
}

func (e example) fit(tb testing.TB) (*riata.Model, error) { return e.simulation(tb).Fit(Protocol{}) }

// twin is the protocol on the plaintext arithmetic that traps overflow.
func (e example) twin() Protocol {
	return Protocol{join: func(config mpc.Config) *mpc.Party { return mpc.Twin(config, max(3, e.sites)) }}
}

// reference fits the joined table, to a far tighter tolerance.
func (e example) reference(tb testing.TB) *riata.Model {
	tb.Helper()
	e.options = searchOptions(e.options)
	e.options.Tolerance = 1e-11
	m, err := riata.Fit(tb.Context(), e.joined(tb), e.options)
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

// agree holds the private fit, in shares and in the twin, to the joined one.
func (e example) agree(t *testing.T, same func(t *testing.T, got, want *riata.Model)) {
	t.Helper()
	want := e.reference(t)
	for _, protocol := range []Protocol{e.twin(), {}} {
		sim := e.simulation(t)
		got, err := sim.Fit(protocol)
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("%d iterations, %+v", got.Iterations, sim.Stats)
		sameChoice(t, got, want)
		same(t, got, want)
	}
}

func near(t *testing.T, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s is %.10g, want %.10g", what, got, want)
	}
}

// sameChoice compares all but the coefficients.
func sameChoice(t *testing.T, got, want *riata.Model) {
	t.Helper()
	near(t, "lambda", got.Lambda, want.Lambda, 1e-6*want.Lambda)
	near(t, "the objective", got.Objective, want.Objective, 1e-6*math.Abs(want.Objective)+1e-20)
	near(t, "the loss", got.Loss, want.Loss, 1e-4*math.Abs(want.Loss)+1e-20)
	if want.Levels != nil {
		near(t, "rho", got.Levels.Rho, want.Levels.Rho, 1e-9*want.Levels.Rho)
	}
	for j, scale := range want.Scales {
		near(t, "a scale", got.Scales[j], scale, 1e-6*scale)
		near(t, "a mean", got.Means[j], want.Means[j], 1e-6*scale)
	}
	if got.Tau != want.Tau || (got.CV == nil) != (want.CV == nil) {
		t.Fatalf("tau is %v, want %v; CV is %v, want %v", got.Tau, want.Tau, got.CV, want.CV)
	}
	for k := 0; want.CV != nil && k < len(want.CV.Curves); k++ {
		curve, wanted := got.CV.Curves[k], want.CV.Curves[k]
		// Unscaled features' sizes are secret, so such a path goes on as far as any sizes could need.
		if more := len(curve.Mean) - len(wanted.Mean); more < 0 || more > 0 && !want.Options.NoStandardize {
			t.Fatalf("curve %d has %d points, want %d", k, len(curve.Mean), len(wanted.Mean))
		}
		for i, mean := range wanted.Mean {
			near(t, "the mean error", curve.Mean[i], mean, 1e-4*mean+1e-20)
			near(t, "its standard error", curve.SE[i], wanted.SE[i], 1e-4*mean+1e-20)
		}
	}
}

// sameCoefficients compares the standardised coefficients, and demands the same zeros.
func sameCoefficients(t *testing.T, got, want *riata.Model) {
	t.Helper()
	within := 1e-4 * min(1, math.Sqrt(math.Abs(want.Objective))+1e-9)
	if want.Objective > 1e3 {
		within = 1e-5 * math.Sqrt(want.Objective)
	}
	compare := func(name string, a, b riata.Effects, interceptA, interceptB float64) {
		t.Helper()
		if !slices.Equal(a.Index, b.Index) {
			t.Errorf("%s has the features %v, want %v", name, a.Index, b.Index)
		}
		for j, scale := range want.Scales {
			near(t, fmt.Sprint(name, " of feature ", j), a.At(j)*scale, b.At(j)*scale, within)
			if !want.Options.NoIntercept {
				interceptA, interceptB = interceptA+a.At(j)*got.Means[j], interceptB+b.At(j)*want.Means[j]
			}
		}
		near(t, name+"'s centred intercept", interceptA, interceptB, within)
	}
	compare("the common part", got.Common, want.Common, got.Intercept, want.Intercept)
	for g, group := range want.Groups {
		compare(group.Name, got.Deviations[g], want.Deviations[g], got.GroupIntercepts[g], want.GroupIntercepts[g])
	}
}

// sameFittedValues is for a table whose coefficients are not unique.
func (e example) sameFittedValues(t *testing.T, got, want *riata.Model) {
	t.Helper()
	a, err := got.Predict(e.table)
	if err != nil {
		t.Fatal(err)
	}
	b, err := want.Predict(e.table)
	if err != nil {
		t.Fatal(err)
	}
	worst := 0.0
	for i := range b.Link {
		worst = max(worst, math.Abs(a.Link[i]-b.Link[i]))
	}
	near(t, "the largest difference in fitted values", worst, 0, 1e-4)
}
