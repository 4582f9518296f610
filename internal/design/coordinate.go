package design

import (
	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

// Coordinate returns column j over group g, or All, ready for Pack.
func (d *Design) Coordinate(g, j int) kernel.Coordinate {
	lo, hi := d.Span(g)
	c := d.columns[j].within(lo, hi)
	return kernel.Coordinate{Index: c.index, Values: c.values, First: lo, Shift: d.shifts[j], Gain: d.gains[j]}
}

// Pack gives the sparse coordinates copies of their entries, padded as a sweep needs them. They lie side by side,
// so that a sweep reads them as one stream.
func Pack(coordinates []*kernel.Coordinate) {
	padded := func(c *kernel.Coordinate) int {
		return each.RoundUp(len(c.Index), kernel.SweepUnit)
	}
	total := 0
	for _, c := range coordinates {
		total += padded(c)
	}
	index, values := make([]int32, total), make([]float64, total)
	for _, c := range coordinates {
		if c.Index == nil {
			continue
		}
		size := padded(c)
		copy(values, c.Values)
		for k := copy(index, c.Index); k < size; k++ {
			index[k] = index[k-1]
		}
		c.Index, c.Values, index, values = index[:size], values[:size], index[size:], values[size:]
	}
}

// RowScales are the weights w of all the rows, in the forms that Reweigh needs.
type RowScales struct {
	W, Roots []float64
	// Change is each root over the one that a sparse coordinate's values already hold.
	Change []float64
}

// Reweigh brings a packed coordinate's values, Sum and Curvature to the given weights. weight is their sum over the
// coordinate's group.
func Reweigh(c *kernel.Coordinate, s *RowScales, weight float64) {
	var sum, squares float64
	if c.Index == nil {
		sum, squares, _, _ = kernel.Summary(c.Values, s.W[c.First:][:len(c.Values)], 0)
	}
	values, roots, change := c.Values[:len(c.Index)], s.Roots, s.Change[:len(s.Roots)]
	for k, i := range c.Index {
		value := values[k] * change[i]
		values[k], sum, squares = value, sum+value*roots[i], squares+value*value
	}
	const cancellation = 1e-12 // share of the squares below which their centred sum is rounding error
	c.Sum = sum
	c.Curvature = c.Gain * c.Gain * max(squares-2*c.Shift*sum+c.Shift*c.Shift*weight, cancellation*squares)
}

// Sparse reports whether the columns are stored by their non-zeros.
func (d *Design) Sparse() bool { return d.sparse }

// Stored is the number of entries that column j keeps.
func (d *Design) Stored(j int) int { return len(d.columns[j].values) }
