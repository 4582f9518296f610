package private

import (
	"cmp"
	"path/filepath"
	"slices"
	"testing"

	"example.com/riata"
	"example.com/riata/federate/internal/hidden"
	"example.com/riata/federate/internal/job/jobtest"
	"example.com/riata/federate/study"
	"example.com/riata/internal/needs"
	"example.com/riata/table"
)

func readTable(t *testing.T, path string) *riata.Table {
	t.Helper()
	file, err := table.Read(t.Context(), path, table.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return &file.Table
}

func dataset(t *testing.T, name string) *riata.Table {
	t.Helper()
	folder := needs.Datasets(t)
	return readTable(t, filepath.Join(folder, name))
}

func TestTheVerticalLassoExample(t *testing.T) {
	e := example{table: readTable(t, "../../testdata/three_sites.csv"), roles: riata.Roles{Outcomes: []string{"y"}, ID: "id"}, cuts: []int{0, 2, 3, 5}}
	for lambda, want := range map[float64][]float64{
		0.005: {4.937727375, -0.007478766, 0.094611406, 2.065952221, 2.130035235},
		0.02:  {4.919403380, 0, 0.078569783, 2.047663954, 2.110122043},
	} {
		e.options = riata.Options{Lambdas: []float64{lambda}, NoIntercept: true, NoStandardize: true}
		got, err := e.fit(t)
		if err != nil {
			t.Fatal(err)
		}
		for j, b := range want {
			near(t, "a coefficient", got.Common.At(j), b, min(1e-6, 1e6*b*b))
		}
	}
}

func TestBreastCancerByBlocks(t *testing.T) {
	e := example{
		table: dataset(t, "breast_tcga.csv.gz"), cuts: []int{0, 200, 384, 525}, options: lambda(0.1),
		roles: riata.Roles{Outcomes: []string{"ER_alpha"}, ID: "id", Drop: []string{"subtype"}},
	}
	t.Run("pooled", func(t *testing.T) { matches(t, e) })
	e.roles.Group = "subtype"
	t.Run("by subtype", func(t *testing.T) { matches(t, e) })
}

// largestGroups keeps the rows of a table's largest groups.
func largestGroups(whole *riata.Table, group riata.Column, count int) *riata.Table {
	sizes := make([]int, len(group.Levels))
	for _, code := range group.Codes {
		sizes[code]++
	}
	least := slices.SortedFunc(slices.Values(sizes), func(a, b int) int { return cmp.Compare(b, a) })[count-1]
	var rows []int
	for i, code := range group.Codes {
		if sizes[code] >= least {
			rows = append(rows, i)
		}
	}
	return jobtest.Rows(whole, rows)
}

// Every level has an indicator, so only the fitted values are unique.
func TestSchools(t *testing.T) {
	whole := dataset(t, "school.csv.gz")
	e := example{
		table: largestGroups(whole, whole.Columns[1], 10), options: lambda(0.1),
		roles: riata.Roles{Outcomes: []string{"score"}, ID: "id", Group: "school"},
	}
	_, err := e.fit(t)
	refused(t, err, `"ethnic" sets fewer than 3 rows apart`)
	refused(t, err, `"ethnic=ethnic3"`)
	e.limits.MinIndicatorRows = 1
	t.Run("ten by columns", func(t *testing.T) { e.agree(t, e.sameFittedValues) })
	e.table, e.split = whole, study.Rows
	t.Run("all by rows", func(t *testing.T) { e.agree(t, e.sameFittedValues) })
}

func TestEachFamilyMakesTheSameChoiceOnItsDataSet(t *testing.T) {
	for name, e := range map[string]example{
		"bank.csv":     {roles: riata.Roles{Outcomes: []string{"y"}, Group: "job"}, options: riata.Options{Family: riata.Binomial}},
		"nmes1988.csv": {roles: riata.Roles{Outcomes: []string{"visits"}, Group: "region"}, options: riata.Options{Family: riata.Poisson}},
		"rotterdam.csv": {
			roles:   riata.Roles{Outcomes: []string{"dtime"}, Event: "death", Group: "size", Drop: []string{"rtime", "recur"}},
			options: riata.Options{Family: riata.Cox},
		},
	} {
		e.table, e.sites, e.limits.MinIndicatorRows = dataset(t, name), 3, -1
		e.table.Columns = e.table.Columns[1:] // the ids
		e.options.PathLength, e.options.MinRatio, e.options.Folds, e.options.Taus = 4, 0.015, 3, []riata.Float{2, riata.Inf}
		bothSplits(t, name, e, func(t *testing.T, e example) {
			sim := e.simulation(t)
			if e.split == study.Columns {
				e.limits.AllowExactMeans = true
				sim = hide(t, e, hidden.Joiner{}, func(int, int) bool { return true })
			}
			got, err := sim.Fit(Protocol{})
			if err != nil {
				t.Fatal(err)
			}
			want := e.reference(t)
			sameChoice(t, got, want)
			sameCoefficients(t, got, want)
		})
	}
}
