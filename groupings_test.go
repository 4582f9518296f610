package riata_test

import (
	"cmp"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/riata"
)

func TestEffectsAreFoundAtTheirOwnLevel(t *testing.T) {
	s := newSurvey(1, riata.Gaussian, 4, 30, 8)
	m := must(riata.Fit(t.Context(), s.data(riata.Gaussian, "district/school/class", "sex"), riata.Options{Folds: 5}))
	for feature, want := range map[int]string{
		everywhere: "", inDistrict1: "district=1", inSchool0: "district=0/school=0", inClass7: "district=1/school=3/class=7",
	} {
		largest, size := "", math.Abs(m.Common.At(feature))
		for g, own := range m.Deviations {
			if math.Abs(own.At(feature)) > size {
				largest, size = m.Groups[g].Name, math.Abs(own.At(feature))
			}
		}
		if largest != want {
			t.Errorf("x%d acts most in %q, want %q", feature, largest, want)
		}
	}
	const fullGrid = 5 * 5 * 5 * 5
	if chosen := m.CV.Curves[m.CV.Curve]; len(m.CV.Curves) > fullGrid/15 || len(m.Taus) != 4 || !slices.Equal(chosen.Taus, m.Taus) {
		t.Errorf("the taus %v came from %d curves, of which %v was chosen", m.Taus, len(m.CV.Curves), chosen.Taus)
	}
	again := riata.Options{Lambdas: []float64{m.Lambda}, TausBy: map[string][]riata.Float{}, RhoBy: map[string]float64{}}
	for k, grouping := range m.Groupings {
		again.TausBy[grouping.Column], again.RhoBy[grouping.Column] = m.Taus[k:k+1], grouping.Levels.Rho
	}
	near(t, "named again", s.link(must(riata.Fit(t.Context(), s.data(riata.Gaussian, "district/school/class", "sex"), again))), s.link(m), 0.02)
}

func TestATiedEffectLandsAtTheHighestLevel(t *testing.T) {
	s := newSurvey(2, riata.Gaussian, 3, 20, 6)
	s.school = s.district // each district has one school, which explains just what it does
	m := must(riata.Fit(t.Context(), s.data(riata.Gaussian, "district/school"), at(riata.Gaussian, 0.05)))
	if m.Deviations[groupNamed(m, "district=1")].At(inDistrict1) == 0 {
		t.Error("the district has no deviation")
	}
	for g, group := range m.Groups {
		if group.Grouping == "school" && len(m.Deviations[g].Index) > 0 {
			t.Errorf("%s deviates by %v", group.Name, m.Deviations[g])
		}
	}
}

func TestUnseenGroupsTakeTheEffectsOfTheSeenOnes(t *testing.T) {
	s := newSurvey(3, riata.Gaussian, 3, 20, 6)
	for i := range s.y { // no row has this pair
		if s.school[i] == 0 {
			s.sex[i] = 0
		}
	}
	m := must(riata.Fit(t.Context(), s.data(riata.Gaussian, "district/school", "sex"), at(riata.Gaussian, 0.02)))
	rows := &survey{
		district: []float64{0, 1, 9, 0, 1}, school: []float64{0, 99, 99, 0, 0}, sex: []float64{1, 0, 1, 7, 1},
		class: make([]float64, 5), y: make([]float64, 5), x: slices.Repeat([][]float64{{1, 2, 3, 4, 5}}, 6),
	}
	table, _ := rows.table(riata.Gaussian)
	p := must(m.Predict(table))
	rows.school[4] = 99 // a school in another district than its own is a new one
	near(t, "link", p.Link, rows.link(m), 1e-12)
	if !slices.Equal(p.UnseenGroup, []bool{false, true, true, true, true}) {
		t.Errorf("unseen: %v", p.UnseenGroup)
	}
	for i, e := range must(m.Explain(table, 2)) {
		sum := e.Base + e.Rest
		for _, c := range e.Contributions {
			sum += c.Common + c.Deviation
		}
		near(t, "explained", []float64{sum}, p.Link[i:i+1], 1e-12)
	}
}

func TestAnInnerGroupsTotalsGiveItsPredictions(t *testing.T) {
	s := newSurvey(4, riata.Gaussian, 3, 20, 6)
	m := must(riata.Fit(t.Context(), s.data(riata.Gaussian, "district/school/class"), at(riata.Gaussian, 0.02)))
	got, features := make([]float64, len(s.y)), m.Encoding.Features()
	for c := range m.Coefficients() {
		x := slices.Repeat([]float64{1}, len(got))
		if c.Feature != riata.InterceptName {
			x = s.x[slices.Index(features, c.Feature)]
		}
		for i := range got {
			got[i] += c.Total * x[i] * indicator(c.Grouping == "class" && s.holds(m, groupNamed(m, c.Group), i))
		}
	}
	near(t, "from totals", got, s.link(m), 1e-12)
	if lineage := m.Lineage(groupNamed(m, "district=1/school=3/class=7")); len(lineage) != 3 || m.Groups[lineage[0]].Rows != 120 || m.Groups[lineage[1]].Label != "3" {
		t.Errorf("the lineage is %v", lineage)
	}
}

func TestAGroupingWithNothingOfItsOwnChangesNothing(t *testing.T) {
	for _, family := range families {
		s, o := newSurvey(5, family, 3, 20, 6), at(family, 0.02)
		o.GroupIntercepts = riata.None
		alone := must(riata.Fit(t.Context(), s.data(family, "district"), o))
		o.TausBy = map[string][]riata.Float{"school": {riata.Inf}}
		nested := must(riata.Fit(t.Context(), s.data(family, "district/school"), o))
		near(t, string(family), s.link(nested), s.link(alone), 1e-4)
	}
}

func TestSeveralGroupingsIgnoreStorageWeightsAndThreads(t *testing.T) {
	s := newSurvey(6, riata.Binomial, 2, 15, 6)
	for i := range s.y {
		s.x[5][i] *= indicator(i%9 == 0)
	}
	o := at(riata.Binomial, 0.02)
	table, roles := s.table(riata.Binomial, "district/school", "sex")
	want := must(riata.Fit(t.Context(), must(riata.NewData(table, roles)), o))

	sparse := &riata.Table{Sparse: &riata.Sparse{Rows: len(s.y), ColStart: []int{0}}}
	for _, c := range table.Columns {
		if !strings.HasPrefix(c.Name, "x") {
			sparse.Columns = append(sparse.Columns, c)
			continue
		}
		for i, v := range c.Values {
			if v != 0 {
				sparse.Sparse.RowIndex, sparse.Sparse.Values = append(sparse.Sparse.RowIndex, int32(i)), append(sparse.Sparse.Values, v)
			}
		}
		sparse.Sparse.Names, sparse.Sparse.ColStart = append(sparse.Sparse.Names, c.Name), append(sparse.Sparse.ColStart, len(sparse.Sparse.Values))
	}
	near(t, "sparse", s.link(must(riata.Fit(t.Context(), must(riata.NewData(sparse, roles)), o))), s.link(want), 1e-4)

	s.weights = column(len(s.y), func(i int) float64 { return indicator(s.school[i] != 2) })
	if m := must(riata.Fit(t.Context(), s.data(riata.Binomial, "district/school", "sex"), o)); len(m.Groups) != len(want.Groups)-1 || s.violation(m) > 1e-5 {
		t.Errorf("without one school, there are %d groups and a violation of %g", len(m.Groups), s.violation(m))
	}
	var files []string
	for _, threads := range []int{1, 3} {
		files = append(files, saved(must(riata.Fit(t.Context(), s.data(riata.Binomial, "district/school", "sex"), riata.Options{Family: riata.Binomial, Folds: 3, Threads: threads}))))
	}
	if files[0] != files[1] {
		t.Error("the model depends on the number of threads")
	}
}

func TestGroupingsAreReadAsNamed(t *testing.T) {
	table := &riata.Table{Columns: []riata.Column{
		riata.Numbers("y", []float64{1, 2, 4, 3, 7, 5}), riata.Numbers("x", []float64{0, 1, 3, 1, 2, 2}),
		riata.Text("a", []string{"p", "p", "p", "q", "q", "q"}), riata.Text("b", []string{"r", "", "s", "t", "", "t"}),
		riata.Text("km/h", []string{"u", "u", "v", "w", "w", "w"}), riata.Text("c", []string{"m", "n", "m", "n", "m", "n"}),
	}}
	fit := func(o riata.Options, group string, crossed ...string) (*riata.Model, error) {
		d, err := riata.NewData(table, riata.Roles{Outcomes: []string{"y"}, Group: group, Crossed: crossed, Drop: []string{"a", "b", "c", "km/h"}})
		if err != nil {
			return nil, err
		}
		o.Lambdas = []float64{0.1}
		return riata.Fit(t.Context(), d, o)
	}
	for group, want := range map[string]string{
		"km/h":   "u v w",
		"a/km/h": "a=p a=q a=p/km/h=u a=p/km/h=v a=q/km/h=w",
		"a/b":    "a=p a=q a=p/b=r a=p/b=s a=p/b=(missing) a=q/b=t a=q/b=(missing)",
	} {
		m := must(fit(riata.Options{}, group))
		if got := strings.Join(m.GroupNames(), " "); got != want || slices.Contains(must(m.Predict(table)).UnseenGroup, true) {
			t.Errorf("%s has the groups %s, want %s, all of them seen", group, got, want)
		}
	}
	for _, c := range []struct {
		groupings, want string
		o               riata.Options
	}{
		{groupings: "a/c", want: `row 4, column "c": is not nested in "a", since "n" lies in both "p" and "q"`},
		{groupings: "km/h/a", want: `is not nested in "km/h"`},
		{groupings: "a/d", want: `there is no column "d"`},
		{groupings: "d/a", want: `there is no column "d"`},
		{groupings: "a/b a", want: "is named as a grouping twice"},
		{"a c", `there is no grouping "b"`, riata.Options{TausBy: map[string][]riata.Float{"b": {1}}}},
		{"a c", "tau must be positive", riata.Options{TausBy: map[string][]riata.Float{"a": {0}}}},
		{"a c", "several groupings does not support the dirty estimator", riata.Options{Structuring: riata.Structuring{Estimator: riata.Dirty}}},
	} {
		named := strings.Fields(c.groupings)
		_, err := fit(c.o, named[0], named[1:]...)
		refused(t, err, c.want)
	}
	_, _, err := riata.Adapt(t.Context(), must(fit(riata.Options{}, "a/b")), table)
	refused(t, err, "nested or crossed")
}

func TestCompareListsEachGroupingsGroups(t *testing.T) {
	s := newSurvey(7, riata.Gaussian, 3, 20, 6)
	c := must(riata.Compare(t.Context(), s.data(riata.Gaussian, "district/school"), riata.Options{Folds: 3, OuterFolds: 2, Taus: []riata.Float{1}}))
	best := slices.MinFunc(c.Methods[:4], func(a, b riata.MethodResult) int { return cmp.Compare(a.Overall.Mean, b.Overall.Mean) })
	if len(c.Groups) != 3+9 || best.Method != riata.Shared {
		t.Fatalf("%s is best, over the groups %v", best.Method, c.Groups)
	}
	mean := func(groups []*riata.Estimate) (sum float64) {
		for _, e := range groups {
			sum += e.Mean / float64(len(groups))
		}
		return sum
	}
	pooled := c.Methods[0] // the groups are of one size, so the mean of either grouping's scores is the whole's
	near(t, "scores", []float64{mean(pooled.Groups[:3]), mean(pooled.Groups[3:]), mean(pooled.GroupDifferences[3:])},
		[]float64{pooled.Overall.Mean, pooled.Overall.Mean, pooled.Difference.Mean}, 1e-12)
}

func TestTheGoldenModelOfGroupingsAndClasses(t *testing.T) {
	const golden = "testdata/model-v3.json"
	s := newSurvey(8, riata.Multinomial, 2, 10, 6)
	if _, err := os.Stat(golden); err != nil && *update {
		o := riata.Options{Family: riata.Multinomial, PathLength: 3, MinRatio: 0.2, Taus: []riata.Float{1}, Folds: 3}
		if err := os.WriteFile(golden, []byte(saved(must(riata.Fit(t.Context(), s.data(riata.Multinomial, "district/school", "sex"), o)))+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	file := string(must(os.ReadFile(golden)))
	m := must(riata.Load(strings.NewReader(file)))
	table, _ := s.table(riata.Multinomial)
	for k, links := range must(m.Predict(table)).Links {
		near(t, m.Labels[k], links, s.link(m.Class(k)), 1e-12)
	}
	if saved(m)+"\n" != file || !strings.Contains(file, `"version":3`) || s.violation(m) > 1e-3 {
		t.Errorf("the model misses its optimum by %g, and is now saved as\n%s", s.violation(m), saved(m))
	}
	for _, damage := range [][3]string{
		{`"parent":"district=0"`, `"parent":"sex=0"`, "groupings"}, {`"within":"district"`, `"within":"sex"`, "groupings"},
		{`"labels":["high",`, `"labels":[`, "classes"}, {`"classes":[{`, `"classes":[{},{`, "classes"},
	} {
		if _, err := riata.Load(strings.NewReader(strings.Replace(file, damage[0], damage[1], 1))); err == nil || !strings.Contains(err.Error(), "bad "+damage[2]) {
			t.Errorf("with %s, got %v", damage[1], err)
		}
	}
}
