package private

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"example.com/riata"
	"example.com/riata/federate/internal/job/jobtest"
	"example.com/riata/federate/internal/release"
	"example.com/riata/federate/study"
)

func TestWhatAFamilyCannotTakeIsRefused(t *testing.T) {
	set := func(name string, value func(i int, old float64) float64) func(e *example) {
		return func(e *example) { edited(e.table, name, value) }
	}
	weighted := func(family riata.Family, value func(i int, old float64) float64) example {
		return changed(changed(drawn(family, 90, 3, 3, 1), set("w", value)), func(e *example) { e.roles.Weights = "w" })
	}
	for words, e := range map[string]example{
		"one of two labels":    changed(drawn(riata.Binomial, 90, 3, 1, 1), set("y", func(i int, _ float64) float64 { return float64(i % 3) })),
		"has a negative value": changed(drawn(riata.Poisson, 90, 3, 1, 1), set("y", func(_ int, y float64) float64 { return y - 1 })),
		"nothing to fit":       changed(drawn(riata.Poisson, 90, 3, 1, 1), set("y", func(int, float64) float64 { return 0 })),
		"on the link's scale": changed(drawn(riata.Binomial, 90, 3, 1, 1), func(e *example) {
			e.roles.Offset = "o"
			edited(e.table, "o", func(_ int, o float64) float64 { return 1e3 * o })
		}),
		"is extreme": changed(drawn(riata.Cox, 90, 3, 1, 1), func(e *example) {
			e.roles.Offset = "o"
			edited(e.table, "o", func(_ int, o float64) float64 { return 40 * o })
		}),
		"--ties breslow":        weighted(riata.Cox, func(_ int, w float64) float64 { return math.Ceil(w) }),
		`rescale "`:             weighted(riata.Binomial, func(_ int, w float64) float64 { return 1e9 * w }),
		"of its group's weight": weighted(riata.Gaussian, func(i int, w float64) float64 { return w + 1e3*float64(i/89) }),
	} {
		t.Run(words, func(t *testing.T) {
			for _, protocol := range []Protocol{e.twin(), {}} {
				_, err := e.simulation(t).Fit(protocol)
				refused(t, err, words)
			}
		})
	}
}

func TestHardRowsMatchTheJoinedFit(t *testing.T) {
	for name, e := range map[string]example{
		// One huge count sends the first step far too far.
		"a leap": changed(drawn(riata.Poisson, 150, 3, 1, 2), func(e *example) {
			edited(e.table, "x1", func(i int, _ float64) float64 { return float64(i / 146) })
			edited(e.table, "y", func(i int, y float64) float64 { return 1e3 * (y + 3e3*float64(i/146)) })
			e.options.Lambdas = []float64{1e4}
		}),
		"separation": changed(drawn(riata.Binomial, 150, 3, 1, 2), func(e *example) {
			edited(e.table, "x1", func(i int, x float64) float64 { return x + 20*column(e.table, "y")[i] })
			e.options.Lambdas = []float64{0.002}
		}),
		"repeats": changed(drawn(riata.Binomial, 150, 4, 3, 2), func(e *example) {
			edited(e.table, "x2", func(i int, _ float64) float64 { return column(e.table, "x0")[i] })
		}),
		"one time": changed(drawn(riata.Cox, 150, 3, 1, 2), func(e *example) {
			edited(e.table, "y", func(int, float64) float64 { return 4 })
		}),
		"no intercept": changed(drawn(riata.Poisson, 150, 3, 3, 2), func(e *example) { e.options.NoIntercept = true }),
		"unscaled":     changed(drawn(riata.Binomial, 150, 3, 3, 2), func(e *example) { e.options.NoStandardize = true }),
		"free levels":  changed(drawn(riata.Poisson, 150, 3, 3, 2), func(e *example) { e.options.GroupIntercepts = riata.Free }),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			matches(t, e)
		})
	}
}

// Each coefficient that is not zero gives the site with the features one entry of X'y, and so an equation in the labels.
func TestRouteThroughALogisticFit(t *testing.T) {
	const rows, features = 60, 6
	e := drawn(riata.Binomial, rows, features, 1, 3)
	e.cuts, e.sites, e.options.Lambdas = []int{0, features, features}, 2, []float64{0.002}
	// miss is how far the worst of those equations is from the true labels, in rows.
	miss := func(m *riata.Model) (worst float64) {
		predicted, err := m.Predict(e.table)
		if err != nil {
			t.Fatal(err)
		}
		residuals, scales := mat.NewVecDense(rows, slices.Clone(column(e.table, "y"))), e.reference(t).Scales
		residuals.SubVec(residuals, mat.NewVecDense(rows, predicted.Response))
		for k, j := range m.Common.Index {
			slope := mat.Dot(mat.NewVecDense(rows, e.table.Columns[2+j].Values), residuals) / scales[j]
			worst = max(worst, math.Abs(slope-math.Copysign(rows*m.Lambda, m.Common.Value[k])))
		}
		return worst
	}
	exact, err := e.fit(t)
	if err != nil || miss(exact) > 1e-4 {
		t.Fatalf("with the budget lifted, the equations should be exact: %v", err)
	}
	e.guarded = true
	_, err = e.fit(t)
	refused(t, err, "max-bit-share")
	e.limits.MaxBitShare = 1.5
	rounded, err := e.fit(t)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(rounded.Notes, func(n riata.Note) bool { return n.Kind == release.NoteRounded }) || miss(rounded) < 0.1 {
		t.Errorf("a rounded model misses by only %g rows: %v", miss(rounded), rounded.Notes)
	}
}

func TestEachFamilyIsRoundedToItsOwnUnit(t *testing.T) {
	for _, family := range rowFamilies {
		e := changed(drawn(family, 400, 8, 1, 4), inFolds)
		e.guarded, e.sites, e.limits.MaxBitShare = true, 2, 0.35
		edited(e.table, "x7", func(i int, _ float64) float64 { return float64(i % 8 / 7) })
		got, err := e.fit(t)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.ContainsFunc(got.Notes, func(n riata.Note) bool { return n.Kind == release.NoteRounded }) {
			t.Errorf("%s was not rounded: %v", family, got.Notes)
		}
		want := e.reference(t)
		for j, scale := range want.Scales {
			near(t, string(family)+"'s rounded coefficient", got.Common.At(j)*scale, want.Common.At(j)*scale, 2/math.Sqrt(400))
		}
	}
}

// reordered returns two studies of the same rows. The second has them sorted by outcome, so with other ranks and other neighbours.
func reordered(family riata.Family) (pair [2]example) {
	for k := range pair {
		pair[k] = drawn(family, 24, 2, 1, 6)
		pair[k].roles.Weights, pair[k].options.Lambdas = "w", []float64{0.05}
		pair[k].guarded, pair[k].limits = true, study.Limits{MinRows: 20, MaxBitShare: 4}
	}
	y, rows := column(pair[1].table, "y"), span(0, 24)
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(y[a], y[b]) })
	pair[1].table = jobtest.Rows(pair[1].table, rows)
	if family.Family().Survival {
		edited(pair[1].table, "y", func(_ int, time float64) float64 { return time * time })
	}
	return pair
}

func TestNoViewTellsEqualResultsOfRowsApart(t *testing.T) {
	for _, family := range rowFamilies {
		t.Run(string(family), func(t *testing.T) {
			t.Parallel()
			for observer := range 3 {
				if err := compareViews(t, reordered(family), observer, nil); err != nil {
					t.Errorf("party %d: %v", observer, err)
				}
			}
		})
	}
}

func TestMessageSizesOfEachFamilyDependOnPublicValuesOnly(t *testing.T) {
	for _, family := range rowFamilies {
		var seen [2][3]transcript
		for k := range seen {
			e := drawn(family, 60, 3, 2, uint64(k))
			e.roles.Weights, e.options.GroupIntercepts = "w", riata.None
			if family.Family().Overdispersed {
				e.options.NoIntercept = true // its null fit would open pass bits of its own
			}
			seen[k] = traffic(t, e, 1)
		}
		for party := range 3 {
			a, b := untilCheckpoint(seen[0][party]), untilCheckpoint(seen[1][party])
			if !slices.Equal(a, b) {
				t.Errorf("%s: party %d can tell the tables apart", family, party)
			}
		}
	}
}
