package solve

import (
	"example.com/riata/internal/design"
	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

// vectorBatch is how many vectors share a pass over a Panel: a whole number of the kernels' tiles.
const vectorBatch = 22

// A gram is X'WX over those of a block's variables that the quadratic model has admitted. Each keeps its slot,
// which is its row and column, from one working set to the next.
type gram struct {
	square
	panel     design.Panel
	variables []int // by slot, as are the rest

	l1, l2, perUnit []float64
	// shift is how far coef is from the model's centre. slopes are of the model's loss.
	coef, shift, slopes []float64
}

func (h *gram) reset() {
	h.size, h.variables = 0, h.variables[:0]
	h.panel.Set(nil)
}

// room is how many variables at 0 are worth a slot. Where columns nearly repeat each other, a working set has
// far more, and their products would cost more than the passes that they save.
func (h *gram) room(nonzeros int) int {
	const least, spare = 32, 48 // set by timing
	return min(max(least, h.panel.Rows()), spare+2*nonzeros)
}

// crowded reports whether more variables at 0 have slots than are worth them.
func (h *gram) crowded() bool {
	nonzeros := countNonzeros(h.coef[:h.size])
	return h.size-nonzeros > h.room(nonzeros)
}

// adopt renumbers the variables for a new working set, and frees the slots of those that it lacks. It tells
// freeing of each before the last slot moves into its place.
func (h *gram) adopt(set *workingSet, block int, freeing func(slot int)) {
	crowded := h.crowded()
	for slot := h.size - 1; slot >= 0; slot-- {
		h.variables[slot] = set.find(block, h.panel.Cols[slot])
		if h.variables[slot] >= 0 && (!crowded || h.coef[slot] != 0) {
			continue
		}
		freeing(slot)
		h.shrink(slot, slot)
		h.panel.Remove(slot)
		h.variables = design.SwapRemove(h.variables, slot)
	}
	h.index(set)
}

// index fills in what the working set says of each slot.
func (h *gram) index(set *workingSet) {
	h.l1, h.l2, h.perUnit = gathered(set.l1, h.variables, h.l1), gathered(set.l2, h.variables, h.l2), gathered(set.perUnit, h.variables, h.perUnit)
	h.coef, h.shift, h.slopes = each.Resize(h.coef, h.size), each.Resize(h.shift, h.size), each.Resize(h.slopes, h.size)
	clear(h.coef)
}

// extend gives slots to the variables, and fills in their rows and columns. It returns their columns of X times W,
// which last until the scratch space is next used.
func (h *gram) extend(set *workingSet, variables []int, weigh func([][]float64), s *scratch) [][]float64 {
	old := h.size
	h.grow(len(variables))
	h.variables = append(h.variables, variables...)
	columns := s.columns.shape(len(variables), h.panel.Rows())
	for _, k := range variables {
		h.panel.Append(set.cols[k])
	}
	h.panel.Team.For(len(columns), func(_, i int) { h.panel.Column(old+i, columns[i]) })
	weigh(columns)
	h.panel.MulTMany(columns, h.rows[old:h.size])
	h.mirror(old)
	return columns
}

// load takes the coefficients from a vector over the working set.
func (h *gram) load(coef, centre []float64) {
	own, shift := h.coef[:len(h.variables)], h.shift[:len(h.variables)]
	for slot, k := range h.variables {
		own[slot], shift[slot] = coef[k], coef[k]-centre[k]
	}
}

// loadSlopes takes the slopes at the centre, over the model's scale.
func (h *gram) loadSlopes(centre []float64, scale float64) {
	gather(centre, h.variables, h.slopes)
	if scale != 1 {
		kernel.Scale(1/scale, h.slopes)
	}
}

func countNonzeros(values []float64) (count int) {
	for _, value := range values {
		if value != 0 {
			count++
		}
	}
	return count
}
