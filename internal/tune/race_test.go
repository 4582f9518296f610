package tune

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"
)

// raced returns the folds after which the second of two taus was dropped, where it is worse by 5% in every group.
func raced(t *testing.T, weights []float64) int {
	rng, path := rand.New(rand.NewPCG(1, 2)), Lambdas(1, PathLength, MinRatio)
	grid := Grid{Taus: []float64{1, 2}, Lambdas: [][]float64{path, path}, Relaxations: []float64{0}, Extend: true, Reach: 1, Coarse: true}
	table := Table{Grid: grid, Folds: Folds, Rows: fewestToRace, Solve: func(_ context.Context, tasks []Task) error {
		for _, task := range tasks {
			for _, lambda := range task.Lambdas {
				cell := &Cell{Scores: make([]Score, 1), Groups: make([][]Score, 1)}
				for _, weight := range weights {
					score := Score{weight * (1 + math.Pow(math.Log(10*lambda), 2) + 0.05*float64(task.Tau) + 0.005*rng.NormFloat64()), weight}
					cell.Scores[0].Add(score)
					cell.Groups[0] = append(cell.Groups[0], score)
				}
				task.Column[lambda] = cell
			}
		}
		return nil
	}}
	curves, err := Search(t.Context(), grid, table.Score)
	if err != nil || curves[0].Folds != 0 {
		t.Fatal(curves, err)
	}
	return curves[1].Folds
}

func TestOneFoldDropsATauOnlyWithEnoughGroups(t *testing.T) {
	for _, c := range []struct {
		weights []float64
		folds   int
	}{
		{[]float64{1, 1, 1, 1, 1, 1, 1, 1}, 1},
		{[]float64{1, 1, 1}, 3},
		{[]float64{100, 1, 1, 1, 1, 1, 1, 1}, 3},
	} {
		if folds := raced(t, c.weights); folds != c.folds {
			t.Errorf("with groups of %v, it was dropped after %d folds, not %d", c.weights, folds, c.folds)
		}
	}
}
