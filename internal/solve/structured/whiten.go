package structured

import (
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/numeric"
)

const (
	// mostWhitened is the most free features whose Gram matrix is worth factorising.
	mostWhitened = 1000
	// A feature is collinear, or dependent, if earlier ones leave less than this share of its square.
	collinear, dependent = 0.02, 1e-12
)

// A whitener steps one block's free features by the inverse of their Gram matrix. No penalty steadies
// them, so where they are nearly collinear a step for each on its own makes no headway.
type whitener struct {
	block   int
	members []int // in the free part, less any that depend on earlier ones
	factor  numeric.Cholesky
	solved  []float64
}

// newWhiteners returns one for each block that needs it.
func newWhiteners(e *engine) (whiteners []*whitener) {
	byBlock := make([][]int, e.blocks())
	for k, id := range e.parts[0].ids {
		if s := e.locate(id); id != e.starts[s] {
			byBlock[s] = append(byBlock[s], k)
		}
	}
	for s, candidates := range byBlock {
		if w := newWhitener(e, s, candidates); w != nil {
			whiteners = append(whiteners, w)
		}
	}
	return whiteners
}

// newWhitener returns nil where there is no need of one, or it would cost too much.
func newWhitener(e *engine, block int, candidates []int) *whitener {
	lo, hi := e.x.Span(block - 1)
	if len(candidates) < 2 || len(candidates) > min(mostWhitened, hi-lo) {
		return nil
	}
	w, needed := &whitener{block: block}, false
	panel, column := e.x.Panel(block-1), make([]float64, hi-lo)
	for _, k := range candidates {
		last := len(w.members)
		panel.Append(e.column(block, e.parts[0].ids[k]))
		panel.Column(last, column)
		kernel.Mul(column, e.x.Weights[lo:hi], column)
		row := make([]float64, last+1)
		panel.MulT(column, row)
		share := w.factor.Extend(row, dependent)
		if !(share > dependent) {
			panel.Remove(last)
			continue
		}
		w.members, needed = append(w.members, k), needed || share < collinear
	}
	if !needed {
		return nil
	}
	w.solved = make([]float64, len(w.members))
	return w
}

// step sets the members of next to those of ahead, plus length times the Gram matrix's solution for gradient.
func (w *whitener) step(next, ahead, gradient []float64, length float64) {
	for i, k := range w.members {
		w.solved[i] = gradient[k]
	}
	w.factor.Solve(w.solved)
	for i, k := range w.members {
		next[k] = ahead[k] + length*w.solved[i]
	}
}
