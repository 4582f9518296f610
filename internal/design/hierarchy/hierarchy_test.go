package hierarchy

import (
	"math"
	"slices"
	"testing"
)

func TestSolveInvertsTheHessianOfNestedAndCrossedBlocks(t *testing.T) {
	// Six cells in proportion, as 2 rows by 3 columns. The first row is also divided into its cells.
	curvatures := []float64{1, 2, 4, 3, 6, 12}
	cells := [][]int{{0, 1, 2, 3, 4, 5}, {0, 1, 2}, {3, 4, 5}, {0, 3}, {1, 4}, {2, 5}}
	crossed := Forest{Width: 1, FamilyOf: []int32{0, 1, 1, 2, 2, 2}, FirstFamily: []int32{1, 3, 3, 3, 3, 3, 3}, Related: []int32{0, 1, 2, 3, 4, 5}}
	nested := Forest{Width: 1, FamilyOf: []int32{0, 1, 1, 2, 2, 2}, FirstFamily: []int32{1, 2, 3, 3, 3, 3, 3}, Related: crossed.Related}
	for _, c := range []struct {
		forest Forest
		cells  [][]int
	}{{crossed, cells}, {nested, append(slices.Clone(cells[:3]), []int{0}, []int{1}, []int{2})}} {
		shared := func(a, b int) (sum float64) {
			for _, cell := range c.cells[a] {
				if slices.Contains(c.cells[b], cell) {
					sum += curvatures[cell]
				}
			}
			return sum
		}
		f, forces := Factors{Own: []float64{100, 0.5, 2, 0, 3, 0.1}}, []float64{1, -2, 0.5, 4, 3, -1}
		diagonal, moves := make([]float64, len(forces)), slices.Clone(forces)
		for b := range diagonal {
			diagonal[b] = shared(b, b)
		}
		c.forest.Factor(diagonal, &f)
		c.forest.Solve(&f, moves, new(Scratch))
		for a, force := range forces {
			for b, move := range moves {
				force -= shared(a, b) * move
			}
			if math.Abs(moves[a]-f.Own[a]*force) > 1e-10 {
				t.Errorf("%v: block %d moves by %g under a net force of %g", c.cells, a, moves[a], force)
			}
		}
	}
}
