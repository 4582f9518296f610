package moments

import (
	"slices"

	"example.com/riata/internal/each"
	"example.com/riata/internal/parallel"
)

// Rows is a batch of rows, held by column. NaN is a missing value.
type Rows struct {
	Columns [][]float64
	Weights []float64 // nil is all 1; a row of weight 0 is left out
	Cell    []int32   // the cell that each row goes to; a row with a negative one is left out
}

func (r Rows) slice(lo, hi int) Rows {
	part := Rows{Columns: make([][]float64, len(r.Columns)), Cell: r.Cell[lo:hi]}
	for j, column := range r.Columns {
		part.Columns[j] = column[lo:hi]
	}
	if r.Weights != nil {
		part.Weights = r.Weights[lo:hi]
	}
	return part
}

func (r Rows) kept(i int) bool { return r.Cell[i] >= 0 && (r.Weights == nil || r.Weights[i] > 0) }

// inOrder reports whether the rows can be reduced where they lie.
func (r Rows) inOrder() bool {
	for i, cell := range r.Cell {
		if !r.kept(i) || i > 0 && cell < r.Cell[i-1] {
			return false
		}
	}
	return true
}

// starts returns where each cell's rows begin once sorted, and then where the last one's end.
func (r Rows) starts(cells int) []int {
	starts := make([]int, cells+1)
	for i, cell := range r.Cell {
		if r.kept(i) {
			starts[cell+1]++
		}
	}
	for cell := range cells {
		starts[cell+1] += starts[cell]
	}
	return starts
}

// A Sorter orders rows by cell, in scratch space that it keeps.
type Sorter struct {
	sorted      []float64
	order, cell []int32
}

// Sort returns a copy of the kept rows in which cell c's are starts[c]:starts[c+1]. The next call
// overwrites it.
func (s *Sorter) Sort(rows Rows, cells, threads int) (sorted Rows, starts []int) {
	starts = rows.starts(cells)
	return s.arrange(rows, starts, threads), starts
}

func (s *Sorter) arrange(rows Rows, starts []int, threads int) Rows {
	n, next := starts[len(starts)-1], slices.Clone(starts)
	s.order, s.cell = each.Resize(s.order, n), each.Resize(s.cell, n)
	for i, cell := range rows.Cell {
		if rows.kept(i) {
			s.order[next[cell]], s.cell[next[cell]] = int32(i), cell
			next[cell]++
		}
	}
	columns := slices.Clone(rows.Columns)
	if rows.Weights != nil {
		columns = append(columns, rows.Weights)
	}
	s.sorted = each.Resize(s.sorted, n*len(columns))
	parallel.For(threads, len(columns), func(_, j int) {
		from, to := columns[j], s.sorted[j*n:][:n]
		for k, i := range s.order[:len(to)] {
			to[k] = from[i]
		}
		columns[j] = to
	})
	sorted := Rows{Columns: columns[:len(rows.Columns)], Cell: s.cell}
	if rows.Weights != nil {
		sorted.Weights = columns[len(rows.Columns)]
	}
	return sorted
}
