package dense

import (
	"math"
	"slices"

	"example.com/riata/internal/curve"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/parallel"
)

// byRows is the form for more terms than rows. It holds P itself, and never the terms.
type byRows struct {
	*terms
	team *parallel.Team
	// kernels holds T T' for each class that has terms.
	kernels [classes]matrix
	prior   prior
	// roots is the square root of W, and dual is Pz.
	roots, z, dual   []float64
	factors, inverse matrix
}

func newByRows(t *terms, team *parallel.Team) *byRows {
	n := t.rows()
	f := &byRows{terms: t, team: team, dual: make([]float64, n), factors: newMatrix(n, n), inverse: newMatrix(n, n)}
	ones := newMatrix(1, n)
	t.write(t.parts[constant][0], ones)
	f.kernels[constant] = slices.Repeat(ones, n)
	for c := free; c < classes; c++ {
		if len(t.parts[c]) > 0 {
			f.kernels[c] = f.newKernel(t.parts[c])
		}
	}
	return f
}

// thin reports whether a part is a sparse column with few enough entries that their products, taken one
// by one, cost less than the vector kernels' over all rows.
func (t *terms) thin(p part) bool {
	const sparsity = 10
	c := &t.Columns[p.column]
	return p.knots == nil && c.Rows != nil && len(c.Rows)*sparsity < t.rows()
}

func (f *byRows) newKernel(parts []part) matrix {
	k := newMatrix(f.rows(), f.rows())
	f.addThin(slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return !f.thin(p) }), k)
	width := parts[0].width()
	parts = slices.DeleteFunc(slices.Clone(parts), f.thin)
	const together = curve.Terms * depth / 2 // terms written at a time: whole curves, and whole products
	columns := newMatrix(min(together, len(parts)*width), f.rows())
	for some := range slices.Chunk(parts, together/width) {
		f.team.For(len(some), func(_, j int) { f.write(some[j], columns[j*width:]) })
		addOuter(f.team, columns[:len(some)*width], nil, k)
	}
	mirror(k)
	return k
}

// addThin adds the sparse columns' part of a kernel, as x x' - c x 1' - c 1 x' + c c 1 1'.
func (f *byRows) addThin(parts []part, k matrix) {
	if len(parts) == 0 {
		return
	}
	shifts := make([]float64, f.rows())
	corner := 0.0
	var x []float64
	for _, p := range parts {
		c := &f.Columns[p.column]
		center := c.Center / c.Scale
		corner += center * center
		f.squares[p.first] = center * center
		x = x[:0]
		for at, i := range c.Rows {
			v := c.Values[at]
			if v-v != 0 {
				v = c.Mean
			}
			v /= c.Scale
			x = append(x, v)
			shifts[i] += center * v
			f.squares[p.first] += f.Weights[i] * v * (v - 2*center)
			for before, other := range x {
				k[i][c.Rows[before]] += v * other
			}
		}
	}
	for i, row := range k {
		for j := range row[:i+1] {
			row[j] += corner - shifts[i] - shifts[j]
		}
	}
}

func (f *byRows) weigh(w []float64)   { f.roots = squareRoots(w) }
func (f *byRows) respond(z []float64) { f.z = z }

func squareRoots(x []float64) []float64 {
	roots := make([]float64, len(x))
	for i, v := range x {
		roots[i] = math.Sqrt(v)
	}
	return roots
}

// eachRow visits each row with the bounds of its group.
func (f *byRows) eachRow(team *parallel.Team, visit func(i, lo, hi int)) {
	eachStrip(team, f.rows(), func(first, end int) {
		next, _ := slices.BinarySearch(f.Starts, first+1)
		for i := first; i < end; i++ {
			for f.Starts[next] <= i {
				next++
			}
			visit(i, f.Starts[next-1], f.Starts[next])
		}
	})
}

func (f *byRows) factor(p *prior) {
	f.prior = *p
	f.eachRow(f.team, func(i, lo, _ int) {
		row := f.factors[i][:i+1]
		clear(row)
		for c, k := range f.kernels {
			if k != nil {
				kernel.Axpy(p.common[c], k[i][:i+1], row)
				kernel.Axpy(p.groups[0][c], k[i][lo:i+1], row[lo:])
			}
		}
	})
	whitenCovariance(f.team, f.factors, f.roots).inverse(f.team, f.inverse)
}

// whitenCovariance overwrites K with the whitener of 1/W + K, given the roots of W, which may be 0.
func whitenCovariance(team *parallel.Team, k matrix, roots []float64) whitener {
	return whitenRidge(team, k, roots, k)
}

func (f *byRows) solve() { kernel.Dots(f.inverse, 0, f.z, f.dual) }

func (f *byRows) predict(eta []float64) { f.fitted(f.team, f.dual, eta) }

func (f *byRows) fitted(team *parallel.Team, dual, eta []float64) {
	f.eachRow(team, func(i, lo, hi int) {
		eta[i] = 0
		for c, k := range f.kernels {
			if k != nil {
				eta[i] += f.prior.common[c]*kernel.Dot(dual, k[i]) + f.prior.groups[0][c]*kernel.Dot(dual[lo:hi], k[i][lo:])
			}
		}
	})
}

func (f *byRows) evidence() *evidence {
	n := f.rows()
	pulls, traces, answers := newMatrix(int(sets), n), newMatrix(int(sets), n), newMatrix(n, int(sets))
	f.eachRow(f.team, func(i, groupLo, groupHi int) {
		for s, scope := range scopes {
			lo, hi := 0, n
			if scope.grouped {
				lo, hi = groupLo, groupHi
			}
			for _, k := range f.kernels[scope.first : scope.last+1] {
				if k != nil {
					pulls[s][i] += kernel.Dot(k[i][lo:hi], f.dual[lo:])
					traces[s][i] += kernel.Dot(k[i][lo:hi], f.inverse[i][lo:])
				}
			}
		}
	})
	eachStrip(f.team, n, func(lo, hi int) { kernel.Cross(f.inverse[lo:hi], pulls, n, answers[lo:hi]) })
	e := newEvidence(int(sets))
	e.residual = kernel.Dot(f.z, f.dual)
	for s := range sets {
		e.expected[s] = kernel.Dot(traces[s], f.kernels[constant][0])
		e.observed[s] = kernel.Dot(pulls[s], f.dual)
		kernel.Combine(answers, 0, pulls[s], e.information[s])
	}
	return e
}

func (f *byRows) coefficients() (common []float64, own matrix) {
	common, own = make([]float64, f.width()), newMatrix(f.groups(), f.width())
	f.eachBundle(f.team, func(first int, columns matrix) {
		for g, b := range own {
			kernel.Dots(columns, f.Starts[g], f.dual[f.Starts[g]:f.Starts[g+1]], b[first:])
		}
		kernel.Dots(columns, 0, f.dual, common[first:])
	})
	for c := range classes {
		lo, hi := f.bounds[c], f.bounds[c+1]
		kernel.Scale(f.prior.common[c], common[lo:hi])
		for _, b := range own {
			kernel.Scale(f.prior.groups[0][c], b[lo:hi])
		}
	}
	return common, own
}

// without takes from z, in the rows F, their held-out residuals: the solution of P[F,F] e = (Pz)[F].
func (f *byRows) without(rows []int) []float64 {
	corner, across := newMatrix(len(rows), len(rows)), make(matrix, len(rows))
	residuals := make([]float64, len(rows))
	for a, i := range rows {
		across[a] = f.inverse[i]
		residuals[a] = -f.dual[i]
		for b, j := range rows[:a+1] {
			corner[a][b] = f.inverse[i][j]
		}
	}
	whiten(nil, corner).solve(residuals, residuals)
	dual, eta := slices.Clone(f.dual), make([]float64, f.rows())
	kernel.Combine(across, 0, residuals, dual)
	f.fitted(nil, dual, eta)
	return eta
}
