// Package numeric holds the general algorithms that several solvers share.
package numeric

import (
	"math"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

// A Cholesky is the rows of the lower triangular factor of a positive definite matrix.
type Cholesky [][]float64

// Extend takes over the matrix's next row, as far as the diagonal, and returns the share of its diagonal
// that the earlier rows leave. It adds nothing unless that is above least.
func (c *Cholesky) Extend(row []float64, least float64) (share float64) {
	last := len(*c)
	c.forward(row)
	left := row[last] - kernel.Dot(row[:last], row)
	share = left / row[last]
	if share > least {
		row[last] = math.Sqrt(left)
		*c = append(*c, row)
	}
	return share
}

// forward divides v by the factor.
func (c Cholesky) forward(v []float64) {
	for i, row := range c {
		v[i] = (v[i] - kernel.Dot(row[:i], v)) / row[i]
	}
}

// Solve divides v by the matrix.
func (c Cholesky) Solve(v []float64) {
	c.forward(v)
	for i := len(c) - 1; i >= 0; i-- {
		v[i] /= c[i][i]
		kernel.Axpy(-v[i], c[i][:i], v)
	}
}

// Matrix returns rows of zeros.
func Matrix(rows, columns int) [][]float64 {
	stride := each.RoundUp(columns, kernel.Lanes) // whole cache lines
	cells, m := make([]float64, rows*stride), make([][]float64, rows)
	for i := range m {
		m[i] = cells[i*stride:][:columns]
	}
	return m
}
