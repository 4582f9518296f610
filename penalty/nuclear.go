package penalty

import (
	"fmt"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/kernel"
	"example.com/riata/internal/numeric"
)

// Nuclear is the sum of the singular values of the coefficients, read row by row as a Rows x Columns
// matrix. It favours a low rank.
type Nuclear struct{ Rows, Columns int }

// Check implements [Checker].
func (f Nuclear) Check(size int) error {
	if f.Rows < 1 || f.Columns < 1 || size%f.Rows != 0 || size/f.Rows != f.Columns {
		return fmt.Errorf("a %d x %d matrix does not hold the %d penalised features", f.Rows, f.Columns, size)
	}
	return nil
}

// Value implements [Structure].
func (f Nuclear) Value(b []float64) float64 { return f.reduce(b, floats.Sum) }

// DualNorm implements [Norm].
func (f Nuclear) DualNorm(u []float64) float64 { return f.reduce(u, largest) }

// Prox implements [Structure].
func (f Nuclear) Prox(b []float64, step float64) {
	switch {
	case step == 0:
	case L2{}.Value(b) <= step: // no singular value is larger
		clear(b)
	default:
		f.shrink(b, func(values []float64) { L1{}.Prox(values, step) })
	}
}

// Project implements [Projector].
func (f Nuclear) Project(b []float64, radius float64) {
	f.shrink(b, func(values []float64) { L1{}.Project(values, radius) })
}

// A decomposition is a matrix, or its transpose if that has fewer rows, as basis' * rotated. The basis is the
// eigenvectors of the rows' Gram matrix, so the rotated rows are orthogonal, and their lengths are the singular
// values. Those keep the digits of small values, which the roots of the eigenvalues would lose.
type decomposition struct {
	rows, rotated, basis, gram [][]float64
	values, kept               []float64
	// Entry (i, j) of rows is b[i*down + j*across].
	down, across int
}

var decompositions = sync.Pool{New: func() any { return new(decomposition) }}

// decompose returns a decomposition from the pool.
func (f Nuclear) decompose(b []float64) *decomposition {
	d, short, long := decompositions.Get().(*decomposition), min(f.Rows, f.Columns), max(f.Rows, f.Columns)
	if len(d.rows) != short || len(d.rows[0]) != long {
		*d = decomposition{
			rows: numeric.Matrix(short, long), rotated: numeric.Matrix(short, long), basis: numeric.Matrix(short, short), gram: numeric.Matrix(short, short),
			values: make([]float64, short), kept: make([]float64, short),
		}
	}
	d.down, d.across = f.Columns, 1
	if f.Rows > f.Columns {
		d.down, d.across = 1, f.Columns
	}
	for i, row := range d.rows {
		for j := range row {
			row[j] = b[i*d.down+j*d.across]
		}
		clear(d.gram[i])
		clear(d.rotated[i])
	}
	kernel.Cross(d.rows, d.rows, long, d.gram)
	eigenvectors(d.gram, d.basis, d.values, d.kept)
	kernel.Product(d.basis, d.rows, 0, long, d.rotated)
	for i, row := range d.rotated {
		d.values[i] = L2{}.Value(row)
	}
	return d
}

// reduce returns a function of the singular values.
func (f Nuclear) reduce(b []float64, of func(values []float64) float64) float64 {
	if largest(b) == 0 {
		return 0
	}
	d := f.decompose(b)
	defer decompositions.Put(d)
	return of(d.values)
}

// shrink changes the singular values of b.
func (f Nuclear) shrink(b []float64, change func(values []float64)) {
	d := f.decompose(b)
	defer decompositions.Put(d)
	copy(d.kept, d.values)
	change(d.kept)
	if floats.Equal(d.kept, d.values) {
		return
	}
	for k, vector := range d.basis {
		share := d.kept[k] / max(d.values[k], math.SmallestNonzeroFloat64)
		for i, v := range vector {
			d.gram[i][k] = share * v
		}
		clear(d.rows[k])
	}
	kernel.Product(d.gram, d.rotated, 0, len(d.rows[0]), d.rows)
	for i, row := range d.rows {
		for j, v := range row {
			b[i*d.down+j*d.across] = v
		}
	}
}
