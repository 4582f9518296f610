package tune

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func spread(counts []int) int { return slices.Max(counts) - slices.Min(counts) }

func TestDealtFoldsAreBalanced(t *testing.T) {
	for seed := range uint64(50) {
		rng := rand.New(rand.NewPCG(seed, 0))
		sizes := map[Key]Size{}
		for k := range 12 {
			sizes[Key{fmt.Sprint(k / 2), k % 2}] = Size{Rows: []int{rng.IntN(7), 7 + 9*k + rng.IntN(9)}[rng.IntN(2)], First: k} // with no twins
		}
		for _, balanced := range []bool{false, true} {
			dealer := NewDealer(7, seed)
			if balanced {
				dealer.Balance(sizes)
			}
			all, events := make([]int, 7), make([]int, 7)
			for key, size := range sizes {
				own := make([]int, 7)
				for range size.Rows {
					fold := dealer.Stratum(key.Group, key.Class).Next()
					own[fold]++
					all[fold]++
					events[fold] += key.Class
				}
				if spread(own) > 1 {
					t.Fatalf("seed %d: stratum %v is dealt as %v", seed, key, own)
				}
			}
			if balanced && max(spread(all), spread(events)) > 1 {
				t.Fatalf("seed %d: rows %v, events %v", seed, all, events)
			}
		}
	}
}

func TestSummarize(t *testing.T) {
	if mean, se := Summarize([]Score{{1, 1}, {0, 0}, {2, 1}, {3, 1}}); math.Abs(mean-2)+math.Abs(se-1/math.Sqrt(3)) > 1e-15 {
		t.Errorf("mean %v, standard error %v", mean, se)
	}
	if mean, se := Summarize([]Score{{math.Inf(1), 1}, {1, 1}}); !(mean+se < math.MaxFloat64) {
		t.Errorf("an overflow gave %v and %v", mean, se)
	}
}

func TestATieGoesToTheSimplerModel(t *testing.T) {
	se := make([]float64, 3)
	curves := []Curve{{Tau: 1, Mean: []float64{3, 2, 1 - 1e-9}, SE: se}, {Tau: 2, Mean: []float64{3, 1, 1}, SE: se}, {Tau: 4, Mean: []float64{3, 2, 2}, SE: se}}
	if curve, index := (Rule{}).Choose(curves); curve != 1 || index != 1 {
		t.Errorf("curve %d, index %d", curve, index)
	}
}

func TestSearchExtendsOnlyThePathsThatStillImprove(t *testing.T) {
	best := []float64{0.1, 1e-3, 1e-9}
	grid := Grid{Relaxations: []float64{0}, Taus: []float64{1, 2, 4}, Lambdas: slices.Repeat([][]float64{Lambdas(1, 21, 0.01)}, 3), Extend: true, Reach: 1}
	curves, err := Search(t.Context(), grid, func(_ context.Context, segments []Segment) (scored [][]Curve, err error) {
		for _, segment := range segments {
			c := Curve{Lambdas: segment.Lambdas, SE: make([]float64, len(segment.Lambdas))}
			for _, lambda := range segment.Lambdas {
				c.Mean = append(c.Mean, 1+math.Abs(math.Log(lambda/best[segment.Tau])))
			}
			scored = append(scored, []Curve{c})
		}
		return scored, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	floored := curves[2].Lambdas
	if last := floored[len(floored)-1]; len(curves[0].Mean) != 21 || len(curves[1].Mean) != 33 || last < floor || last > 1.3*floor {
		t.Errorf("lengths %d and %d, last lambda %v", len(curves[0].Mean), len(curves[1].Mean), last)
	}
}

// Saved batch plans rely on a seed giving the same folds by label in every release.
func TestFoldsByLabelAreThoseOfTheFirstRelease(t *testing.T) {
	dealer := NewDealer(4, 1)
	dealer.ByLabel = true
	for k, want := range []int{2, 3, 1, 0, 1, 3, 2, 0} {
		if got := dealer.Stratum("a", 0).Next(); got != want {
			t.Errorf("row %d is in fold %d, want %d", k, got, want)
		}
	}
}

func TestSmallGroupsOfOneSizeReachEveryFold(t *testing.T) {
	dealer, sizes, counts := NewDealer(10, 3), map[Key]Size{}, make([]int, 10)
	for g := range 200 {
		sizes[Key{Group: fmt.Sprint(g)}] = Size{3, g}
	}
	dealer.Spread(sizes)
	for key := range sizes {
		for range 3 {
			counts[dealer.Stratum(key.Group, 0).Next()]++
		}
	}
	if spread(counts) > 0 {
		t.Errorf("the folds have %v rows", counts)
	}
}

func TestEqualScoresHaveNoStandardError(t *testing.T) {
	if mean, se := Summarize(slices.Repeat([]Score{{Sum: 6, Weight: 12}}, 10)); math.Abs(mean-0.5) > 1e-15 || se != 0 {
		t.Errorf("%v ± %v", mean, se)
	}
}
