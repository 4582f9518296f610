package structured

import (
	"math"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/numeric"
)

// An arrow solves (I + SHS) d = v, where H is the Hessian in every coefficient and S is diagonal.
//
// Let B hold a group's rows, each times the root of its curvature, and LL' = I + B S_g^2 B'. Eliminating the
// group's own coefficients leaves it the curvature C'C in the common ones, with C = inverse(L) B (Woodbury). So
//
//	(I + S_0 (sum of C'C) S_0) d_0 = v_0 - S_0 (sum of C'C S_g v_g),  d_g = v_g - S_g C'C (S_0 d_0 + S_g v_g).
type arrow struct {
	numbering
	scales  []float64     // S, in the numbering
	factors [][][]float64 // by group: the rows of C
	squares [][][]float64 // by group: C'C, where that is quicker to apply than C
	common  numeric.Cholesky

	scaled, total, bent, shared []float64 // scratch
}

// newArrow makes room for the rows that have curvature.
func newArrow(num numbering, curvature []float64) *arrow {
	a, width := &arrow{numbering: num, scales: make([]float64, num.size())}, num.starts[1]
	for g := range num.x.Groups() {
		rows := 0
		for _, c := range num.rows(curvature, g) {
			if c > 0 {
				rows++
			}
		}
		var square [][]float64
		if 3*rows > 2*width {
			square = numeric.Matrix(width, width)
		}
		a.factors, a.squares = append(a.factors, numeric.Matrix(rows, width)), append(a.squares, square)
		a.shared = each.Resize(a.shared, max(rows, len(a.shared)))
	}
	a.scaled, a.total, a.bent = make([]float64, width), make([]float64, width), make([]float64, width)
	return a
}

// factorise follows a change in the scales.
func (a *arrow) factorise(curvature []float64) {
	width, scales := a.starts[1], a.block(a.scales, 0)
	schur, columns := numeric.Matrix(width, width), numeric.Matrix(width, len(a.shared))
	for g, factor := range a.factors {
		a.load(g, a.rows(curvature, g))
		a.eliminate(g)
		for i, row := range factor {
			for j, v := range row {
				columns[j][i] = v
			}
		}
		addLower(columns, len(factor), schur)
		if square := a.squares[g]; square != nil {
			for _, row := range square {
				clear(row)
			}
			kernel.Cross(columns, columns, len(factor), square)
		}
	}
	a.common = a.common[:0]
	for j, row := range schur {
		kernel.Mul(scales, row, row)
		kernel.Scale(scales[j], row)
		row[j]++
		a.common.Extend(row[:j+1], math.Inf(-1))
	}
}

// addLower adds the products of the columns' first n entries to out, on and below the diagonal at least.
func addLower(columns [][]float64, n int, out [][]float64) {
	const band = 24 // a whole number of the kernel's tiles
	for lo := 0; lo < len(columns); lo += band {
		hi := min(lo+band, len(columns))
		kernel.Cross(columns[lo:hi], columns[:hi], n, out[lo:hi])
	}
}

// load sets a group's factor to B.
func (a *arrow) load(g int, curvature []float64) {
	panel, column := a.x.Panel(g), make([]float64, len(curvature))
	for id := range a.starts[1] {
		panel.Append(a.column(0, id))
		panel.Column(id, column)
		rows := a.factors[g]
		for i, c := range curvature {
			if c > 0 {
				rows[0][id], rows = column[i]*math.Sqrt(c), rows[1:]
			}
		}
	}
}

// eliminate turns a group's B into C, a row at a time. Row i of L is C S_g^2 times row i of B.
func (a *arrow) eliminate(g int) {
	scales := a.block(a.scales, g+1)
	scaled := a.scaled[:len(scales)]
	for i, row := range a.factors[g] {
		earlier, l := a.factors[g][:i], a.shared[:i]
		kernel.Mul(scales, row, scaled)
		kernel.Mul(scales, scaled, scaled)
		kernel.Dots(earlier, 0, scaled, l)
		pivot := max(1, 1+kernel.Dot(scaled, row)-kernel.Dot(l, l)) // only rounding can take it below 1
		kernel.Scale(-1, l)
		kernel.Combine(earlier, 0, l, row)
		kernel.Scale(1/math.Sqrt(pivot), row)
	}
}

// bend returns the first size entries of a group's C'C times v, in which any missing entries are 0.
func (a *arrow) bend(g int, v []float64, size int) []float64 {
	bent := a.bent[:size]
	clear(bent)
	if square := a.squares[g]; square != nil {
		kernel.Combine(square[:len(v)], 0, v, bent)
	} else {
		kernel.Dots(a.factors[g], 0, v, a.shared)
		kernel.Combine(a.factors[g], 0, a.shared, bent)
	}
	return bent
}

// solve replaces v, in the numbering, by d.
func (a *arrow) solve(v []float64) {
	common, scales := a.block(v, 0), a.block(a.scales, 0)
	for g := range a.factors {
		own := a.block(v, g+1)
		kernel.Mul(own, a.block(a.scales, g+1), a.scaled)
		kernel.WeightedAxpy(-1, scales, a.bend(g, a.scaled[:len(own)], len(common)), common)
	}
	a.common.Solve(common)
	kernel.Mul(common, scales, a.scaled)
	for g := len(a.factors) - 1; g >= 0; g-- { // the last are still in cache
		own, scales := a.block(v, g+1), a.block(a.scales, g+1)
		copy(a.total, a.scaled)
		kernel.WeightedAxpy(1, scales, own, a.total)
		kernel.WeightedAxpy(-1, scales, a.bend(g, a.total, len(own)), own)
	}
}
