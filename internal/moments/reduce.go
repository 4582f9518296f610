package moments

import (
	"math"
	"slices"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

const (
	// blockRows is how many centred rows meet the Gram kernel at once: enough to hide its horizontal
	// sums, and few enough that they stay in the second-level cache.
	blockRows = 256
	// stripRows is the height of the strips that cover the upper triangle.
	stripRows = 12
)

var ones = slices.Repeat([]float64{1}, pieceRows)

// reducer finds the moments of a run of rows, in scratch space that it keeps.
type reducer struct {
	cell         Cell
	values, root []float64
	block, out   [][]float64
}

// reduce returns the moments of rows lo to hi, all of positive weight. The next call overwrites them.
func (r *reducer) reduce(rows Rows, lo, hi int) *Cell {
	weights := ones[:hi-lo]
	if rows.Weights != nil {
		weights = rows.Weights[lo:hi]
	}
	r.summarize(rows.Columns, lo, weights)

	c := &r.cell
	size := len(c.Mean)
	c.Cross = each.Resize(c.Cross, size*size)
	clear(c.Cross)
	r.values, r.block = each.Resize(r.values, size*blockRows), each.Resize(r.block, size)
	for at := lo; at < hi; at += blockRows {
		n := min(blockRows, hi-at)
		r.center(rows.Columns, at, n)
		if rows.Weights != nil {
			r.weigh(rows.Weights[at : at+n])
		}
		r.addUpperTriangle(n)
	}
	for i := range size {
		for j, v := range c.row(i)[i+1:] {
			c.Cross[(i+1+j)*size+i] = v
		}
	}
	return c
}

// summarize sets everything in the cell but its cross-products.
func (r *reducer) summarize(columns [][]float64, lo int, weights []float64) {
	c, width := &r.cell, len(columns)
	c.Weight, c.Gaps = kernel.Dot(weights, ones), c.Gaps[:0]
	c.Mean, c.Seen = each.Resize(c.Mean, width), each.Resize(c.Seen, width)
	c.Lo, c.Hi = each.Resize(c.Lo, width), each.Resize(c.Hi, width)
	for j, column := range columns {
		x := column[lo : lo+len(weights)]
		// Summing differences from a member makes the mean of a constant column exact.
		sum, _, least, greatest := kernel.Summary(x, weights, x[0])
		c.Mean[j], c.Seen[j], c.Lo[j], c.Hi[j] = x[0]+sum/c.Weight, c.Weight, least, greatest
		if math.IsNaN(sum) {
			r.summarizeGaps(j, x, weights)
		}
	}
}

func (r *reducer) summarizeGaps(j int, x, weights []float64) {
	c := &r.cell
	var sum, seen, missing float64
	for i, v := range x {
		if math.IsNaN(v) {
			missing += weights[i]
		} else {
			sum += weights[i] * (v - c.Lo[j])
			seen += weights[i]
		}
	}
	c.Mean[j], c.Seen[j] = 0, seen
	if seen > 0 {
		c.Mean[j] = c.Lo[j] + sum/seen
	}
	c.Gaps, c.Mean = append(c.Gaps, j), append(c.Mean, missing/(missing+seen))
}

// center fills the block with n rows of every variable, less its mean.
func (r *reducer) center(columns [][]float64, at, n int) {
	c := &r.cell
	for v := range r.block {
		r.block[v] = r.values[v*blockRows:][:n]
	}
	for j, column := range columns {
		copy(r.block[j], column[at:])
		kernel.Axpy(-c.Mean[j], ones[:n], r.block[j])
	}
	for k, j := range c.Gaps {
		indicator, share := r.block[len(columns)+k], c.Mean[len(columns)+k]
		for i, v := range r.block[j] {
			indicator[i] = -share
			if math.IsNaN(v) {
				r.block[j][i], indicator[i] = 0, 1-share
			}
		}
	}
}

func (r *reducer) weigh(weights []float64) {
	r.root = each.Resize(r.root, len(weights))
	for i, w := range weights {
		r.root[i] = math.Sqrt(w)
	}
	for _, variable := range r.block {
		kernel.Mul(variable, r.root, variable)
	}
}

func (r *reducer) addUpperTriangle(n int) {
	for top := 0; top < len(r.block); top += stripRows {
		strip := r.block[top:min(top+stripRows, len(r.block))]
		r.out = each.Resize(r.out, len(strip))
		for i := range strip {
			r.out[i] = r.cell.row(top + i)[top:]
		}
		kernel.Cross(strip, r.block[top:], n, r.out)
	}
}
