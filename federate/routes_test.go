package federate_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"example.com/riata"
	"example.com/riata/federate"
	"example.com/riata/federate/internal/harness"
	"example.com/riata/federate/study"
)

// The tests of routes play a first site, a, that follows the protocol and studies what it is given. Each recovers
// site b's rows with a guard switched off, and then fails to under the default limits.

// draws makes the columns of a synthetic table.
type draws struct {
	*rand.Rand
	rows int
}

func newDraws(rows int, seed uint64) draws { return draws{rand.New(rand.NewPCG(seed, 12)), rows} }

func (d draws) column(name string, value func(i int) float64) riata.Column {
	values := make([]float64, d.rows)
	for i := range values {
		values[i] = value(i)
	}
	return riata.Numbers(name, values)
}

func (d draws) normal(name string) riata.Column {
	return d.column(name, func(int) float64 { return d.NormFloat64() })
}

func (d draws) flag(name string, carriers int) riata.Column {
	order := d.Perm(d.rows)
	return d.column(name, func(i int) float64 { return float64(min(1, max(0, carriers-order[i]))) })
}

// outcome is noise plus each column times its effect.
func (d draws) outcome(effects []float64, columns ...riata.Column) riata.Column {
	return d.column("y", func(i int) float64 {
		y := d.NormFloat64()
		for j, c := range columns {
			y += effects[j] * c.Values[i]
		}
		return y
	})
}

func (d draws) labels(name string, label func(i int) string) riata.Column {
	labels := make([]string, d.rows)
	for i := range labels {
		labels[i] = label(i)
	}
	return riata.Text(name, labels)
}

func (d draws) table(prefix string, columns ...riata.Column) *riata.Table {
	ids := d.labels("id", func(i int) string { return fmt.Sprint(prefix, i) })
	return &riata.Table{Columns: append([]riata.Column{ids}, columns...)}
}

func span(from, to int) []int {
	var rows []int
	for i := from; i < to; i++ {
		rows = append(rows, i)
	}
	return rows
}

func ungrouped(o riata.Options) study.Study {
	return study.Study{Roles: riata.Roles{ID: "id", Outcomes: []string{"y"}}, Options: o}
}

func atLambda(lambda float64) study.Study {
	return ungrouped(riata.Options{Lambdas: []float64{lambda}})
}

// A region is sites that keep their folders from one study to the next.
type region struct {
	*testing.T
	folder string
	limits study.Limits
	// honest keeps site a's ledger too.
	honest bool
}

func newRegion(t *testing.T, limits study.Limits) region {
	return region{T: t, folder: t.TempDir(), limits: limits}
}

// serve starts a new study of two sites and a helper. Site a forgets all earlier ones, so only b's ledger guards b.
func (r region) serve(s study.Study, a, b *riata.Table) *harness.Cluster {
	r.Helper()
	if !r.honest {
		_ = os.Remove(filepath.Join(r.folder, "a", "ledger.json"))
	}
	c := must(harness.Start(r.folder, harness.Config{Study: s, Tables: []*riata.Table{a, b, nil}, Limits: r.limits}))(r.T)
	r.Cleanup(c.Close)
	return c
}

func (r region) fit(s study.Study, a, b *riata.Table) (*riata.Model, error) {
	r.Helper()
	c := r.serve(s, a, b)
	defer c.Close()
	report, err := c.Lead.Run(r.Context())
	if err != nil {
		return nil, err
	}
	return report.Model, nil
}

func fileAt(c *harness.Cluster, site int, name string) string {
	return filepath.Join(c.Homes[site].Folder(c.Lead.Study), name)
}

func hasNote(m *riata.Model, kind riata.NoteKind) bool {
	return slices.ContainsFunc(m.Notes, func(n riata.Note) bool { return n.Kind == kind })
}

// With two carriers in the set, a check of one more person passes only if that person is a carrier too.
func TestRouteThroughChecks(t *testing.T) {
	t.Parallel()
	d, carriers := newDraws(72, 1), []int{7, 31, 60, 63, 64, 70}
	flag := d.column("flag", func(i int) float64 {
		return float64(len(slices.DeleteFunc(slices.Clone(carriers), func(c int) bool { return c != i })))
	})
	own := d.table("p", d.normal("y"), d.normal("x"))
	probe := func(limits study.Limits, othersApprove bool) (found []int, matchings int) {
		tables := []*riata.Table{own, d.table("p", flag), nil}
		c := start(t, harness.Config{Study: atLambda(0.1), Tables: tables, Limits: limits})
		for person := 58; person < d.rows; person++ {
			tables[0] = rowsOf(own, append(span(0, 58), person))
			must(0, c.Approve(0, limits))(t)
			if othersApprove {
				approveAll(t, c, limits)
			}
			if _, err := c.Lead.Check(t.Context()); err == nil {
				found = append(found, person)
			} else if !othersApprove && person > 58 {
				requireError(t, err, "site b refused: the rows have changed at a since they were matched")
			}
		}
		return found, len(c.Events(1, "matching"))
	}
	// The budget would refuse so rare a flag whoever was added.
	noBudget := study.Limits{MaxBitShare: 1e9}
	if found, _ := probe(noBudget, true); !slices.Equal(found, carriers[2:]) {
		t.Errorf("with an approval for every check, found the carriers %v", found)
	}
	for _, limits := range []study.Limits{noBudget, {}} {
		if found, matchings := probe(limits, false); found != nil || matchings != 1 {
			t.Errorf("with one approval, found the carriers %v in %d matchings", found, matchings)
		}
	}
}

// A predictionRoute is a study in which site a receives predictions, and how it decodes them.
type predictionRoute struct {
	study study.Study
	// columns returns those of sites a and b. The first of b's is the secret.
	columns func(d draws) (a, b []riata.Column)
	// decode returns the secret of each row, from what is left of the predictions when site a takes its part away.
	decode func(whole *riata.Model, rest []float64) []float64
}

func nearest(value float64, candidates []float64) int {
	best := 0
	for k, c := range candidates {
		if math.Abs(c-value) < math.Abs(candidates[best]-value) {
			best = k
		}
	}
	return best
}

func predictionRoutes() map[string]predictionRoute {
	byGroup := atLambda(0.01)
	byGroup.Roles.Group, byGroup.Options.Taus = "clinic", []riata.Float{riata.Inf}
	each := func(rest []float64, value func(r float64) float64) (values []float64) {
		for _, r := range rest {
			values = append(values, value(r))
		}
		return values
	}
	return map[string]predictionRoute{
		"whole numbers, by the whole model": {atLambda(0.01), func(d draws) (a, b []riata.Column) {
			x, flag := d.normal("x"), d.flag("flag", d.rows/2)
			age := d.column("age", func(int) float64 { return float64(30 + d.IntN(50)) })
			return []riata.Column{d.outcome([]float64{1, 1.3, 0.07}, x, flag, age), x}, []riata.Column{age, flag}
		}, func(m *riata.Model, rest []float64) []float64 {
			var sums []float64
			for k := range 200 {
				sums = append(sums, m.Intercept+m.Common.At(1)*float64(k/2)+m.Common.At(2)*float64(k%2))
			}
			return each(rest, func(r float64) float64 { return float64(nearest(r, sums) / 2) })
		}},
		"a flag under cover, by its own part": {atLambda(0.01), func(d draws) (a, b []riata.Column) {
			x, flag, u, v := d.normal("x"), d.flag("flag", d.rows/2), d.normal("u"), d.normal("v")
			return []riata.Column{d.outcome([]float64{1, 6, 0.4, 0.4}, x, flag, u, v), x}, []riata.Column{flag, u, v}
		}, func(_ *riata.Model, rest []float64) []float64 {
			ends := []float64{slices.Min(rest), slices.Max(rest)}
			return each(rest, func(r float64) float64 { return float64(nearest(r, ends)) })
		}},
		"the group": {byGroup, func(d draws) (a, b []riata.Column) {
			x, clinic := d.normal("x"), d.column("clinic", func(int) float64 { return float64(d.IntN(3)) })
			return []riata.Column{d.outcome([]float64{1, 2}, x, clinic), x}, []riata.Column{clinic}
		}, func(m *riata.Model, rest []float64) []float64 {
			return each(rest, func(r float64) float64 { return float64(nearest(r-m.Intercept, m.GroupIntercepts)) })
		}},
	}
}

func TestRoutesThroughPredictions(t *testing.T) {
	for name, route := range predictionRoutes() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			old, fresh := newDraws(400, 2), newDraws(60, 3)
			a, b := route.columns(old)
			newA, newB := route.columns(fresh)
			route.study.Results = study.Results{Model: []string{"a"}, Predictions: "a"}
			c := start(t, harness.Config{
				Study: route.study, Tables: []*riata.Table{old.table("p", a...), old.table("p", b...), nil},
				NewTables: []*riata.Table{fresh.table("new", newA...), fresh.table("new", newB...), nil},
			})
			whole := must(c.Lead.Run(t.Context()))(t).Model

			home := string(c.Homes[1])
			silent := study.Approval{Hash: c.Lead.Study.Hash(), Data: filepath.Join(home, "rows"), NewData: filepath.Join(home, "new-rows")}
			must(0, c.Homes[1].Approve(c.Lead.Study, silent))(t)
			_, err := c.Lead.Predict(t.Context())
			requireError(t, err, "site b refused", "--allow-predictions-to a")
			if _, err := os.Stat(fileAt(c, 0, federate.PredictionsFile)); err == nil {
				t.Fatal("predictions were written with no consent")
			}

			must(0, c.Approve(1, study.Limits{}))(t)
			must(c.Lead.Predict(t.Context()))(t)
			rest := readPredictions(t, c)
			for i := range rest {
				rest[i] -= whole.Common.At(0) * newA[1].Values[i]
			}
			if got := route.decode(whole, rest); !slices.Equal(got, newB[0].Values) {
				t.Errorf("with consent, decoded %v, want %v", got, newB[0].Values)
			}
		})
	}
}

func readPredictions(t *testing.T, c *harness.Cluster) (values []float64) {
	file := must(os.Open(fileAt(c, 0, federate.PredictionsFile)))(t)
	defer file.Close()
	for _, row := range must(csv.NewReader(file).ReadAll())(t)[1:] {
		values = append(values, must(strconv.ParseFloat(row[1], 64))(t))
	}
	return values
}

func TestAPredictionCannotProbeForPeople(t *testing.T) {
	t.Parallel()
	d, s := newDraws(60, 4), atLambda(0.1)
	s.Results.Predictions = "a"
	fresh := func(prefix string) []*riata.Table {
		return []*riata.Table{d.table(prefix, d.normal("x")), d.table(prefix, d.normal("z")), nil}
	}
	news := fresh("new")
	all := news[0]
	c := start(t, harness.Config{Study: s, Tables: []*riata.Table{d.table("p", d.normal("y"), d.normal("x")), d.table("p", d.normal("z")), nil}, NewTables: news})
	must(c.Lead.Run(t.Context()))(t)
	c.Mend()
	predict := func() error {
		_, err := c.Lead.Predict(t.Context())
		return err
	}
	news[0] = rowsOf(all, []int{3})
	requireError(t, predict(), "too little overlap")
	news[0] = rowsOf(all, []int{4})
	must(0, c.Approve(0, study.Limits{}))(t)
	requireError(t, predict(), "site b refused: the rows have changed at a")
	if matchings := len(c.Events(1, "matching")); matchings != 1 {
		t.Errorf("one approval allowed %d matchings", matchings)
	}

	copy(news, fresh("p"))
	approveAll(t, c, study.Limits{})
	must(0, c.Approve(0, study.Limits{AllowTrainingRows: true}))(t)
	requireError(t, predict(), "site b refused", "--allow-training-rows")
	approveAll(t, c, study.Limits{AllowTrainingRows: true})
	must(0, predict())(t)
}

// The effect of a flag that one person has is that person's outcome, less the others' mean.
func TestRouteThroughAFlagOfOnePerson(t *testing.T) {
	t.Parallel()
	d, s := newDraws(80, 13), atLambda(1)
	s.Options.Unpenalized = []string{"only"}
	only, y := d.flag("only", 1), d.normal("y")
	loose := study.Limits{MinIndicatorRows: 1, MaxBitShare: 1e9}
	c := newRegion(t, loose).serve(s, d.table("p", only), d.table("p", y))
	m := must(c.Lead.Run(t.Context()))(t).Model
	if got, want := m.Intercept+m.Common.At(0), y.Values[slices.Index(only.Values, 1)]; math.Abs(got-want) > 1e-4 {
		t.Errorf("with the guard off, found %v for %v", got, want)
	}
	must(0, c.Approve(1, study.Limits{}))(t)
	_, err := c.Lead.Run(t.Context())
	requireError(t, err, `site b refused: a's column "only" sets fewer than 3 rows apart`)
}

// Under a revealed matching, the first site is told which of its ids matched. If it knows that b has them all, the rest lack an outcome.
func TestRouteThroughMissingOutcomes(t *testing.T) {
	t.Parallel()
	d, missing := newDraws(150, 5), []int{4, 17, 80, 81, 149}
	x, z := d.normal("x"), d.normal("z")
	y, group := d.outcome([]float64{1, 2}, x, z), d.labels("group", func(i int) string { return fmt.Sprint("g", i%2) })
	for _, i := range missing {
		y.Values[i], x.Values[i], x.Values[i/2] = math.NaN(), 9, math.NaN()
	}
	unmatched := func(s study.Study, limits study.Limits) (found []int, m *riata.Model) {
		c := newRegion(t, limits).serve(s, d.table("p", x), d.table("p", z, y, group))
		m = must(c.Lead.Run(t.Context()))(t).Model
		var state struct {
			Value struct{ Match struct{ Everywhere []bool } }
		}
		must(0, json.Unmarshal(must(os.ReadFile(fileAt(c, 0, "rows.json")))(t), &state))(t)
		for i, matched := range state.Value.Match.Everywhere {
			if !matched {
				found = append(found, i)
			}
		}
		return found, m
	}
	plain, grouped := atLambda(0.05), ungrouped(riata.Options{PathLength: 4, MinRatio: 0.05, Folds: 3, Taus: []riata.Float{1}})
	plain.Roles.Drop, grouped.Roles.Group = []string{"group"}, "group"
	for _, s := range []study.Study{plain, grouped} {
		for _, tables := range [][]*riata.Table{{d.table("p", x), d.table("p", z, y, group)}, {d.table("p", x, group), d.table("p", z, y)}} {
			whole := d.table("p", x, z, y, group)
			requireSamePredictions(t, must(newRegion(t, exactly).fit(s, tables[0], tables[1]))(t), fitLocally(t, whole, s), whole)
		}
	}
	plain.Matching, grouped.Matching = study.Revealed, study.Revealed
	if found, _ := unmatched(plain, study.Limits{AllowMissingOutcomes: true}); !slices.Equal(found, missing) {
		t.Errorf("with the guard off, found %v", found)
	}
	if found, _ := unmatched(plain, study.Limits{}); found != nil {
		t.Errorf("by default, found %v", found)
	}
	for _, s := range []study.Study{plain, grouped} {
		whole := d.table("p", x, z, y, group)
		found, m := unmatched(s, exactly)
		if found != nil || m.Rows != 145 {
			t.Errorf("found %v, and fitted %d rows", found, m.Rows)
		}
		requireSamePredictions(t, m, fitLocally(t, whole, s), whole)
	}
	_, err := newRegion(t, study.Limits{}).fit(grouped, d.table("p", x, group), d.table("p", z, y))
	requireError(t, err, "site b refused", "--allow-missing-outcomes")
}

// Each site of two takes its own share from the pooled mean, and has the other's count.
func TestRouteThroughARowSplitOfTwo(t *testing.T) {
	t.Parallel()
	s := atLambda(0.01)
	s.Split = study.Rows
	derive := func(limits study.Limits, carriers int) (float64, error) {
		site := func(d draws, prefix string, carriers int) *riata.Table {
			flag := d.flag("flag", carriers)
			return d.table(prefix, d.outcome([]float64{2}, flag), flag)
		}
		m, err := newRegion(t, limits).fit(s, site(newDraws(100, 6), "a", 30), site(newDraws(100, 7), "b", carriers))
		if err != nil {
			return 0, err
		}
		return math.Round(200*m.Means[0] - 30), nil
	}
	if count := must(derive(study.Limits{MinIndicatorRows: 3, AllowExactMeans: true}, 3))(t); count != 3 {
		t.Errorf("with the guards off, derived %v carriers", count)
	}
	_, err := derive(study.Limits{}, 9)
	requireError(t, err, "site b refused", "fewer than 10 rows apart")
	var counts []float64
	for carriers := 10; carriers < 16; carriers++ {
		counts = append(counts, must(derive(study.Limits{}, carriers))(t))
	}
	if len(slices.Compact(slices.Clone(counts))) > 3 {
		t.Errorf("by default, 10 to 15 carriers are told apart: %v", counts)
	}
}
