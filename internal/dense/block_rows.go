package dense

import (
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/parallel"
)

// A rowBlock is a group with fewer rows than terms. It holds the whitener G of V.
type rowBlock struct {
	*terms
	t matrix
	// kernels holds T T' for each class that has terms.
	kernels  [classes]matrix
	roots, z []float64
	g        whitener
	// white is G T, and whiteZ is G z.
	white  matrix
	whiteZ []float64
}

func newRowBlock(t *terms, rows matrix) *rowBlock {
	m := len(rows)
	b := &rowBlock{terms: t, t: rows, g: newMatrix(m, m), white: newMatrix(m, t.width()), whiteZ: make([]float64, m)}
	for c := range classes {
		if width := t.bounds[c+1] - t.bounds[c]; width > 0 {
			b.kernels[c] = newMatrix(m, m)
			setInner(columnsFrom(rows, t.bounds[c]), width, b.kernels[c])
		}
	}
	return b
}

func (b *rowBlock) weigh(_ *parallel.Team, w []float64) { b.roots = squareRoots(w) }
func (b *rowBlock) respond(z []float64)                 { b.z = z }
func (b *rowBlock) root() matrix                        { return b.white }

func (b *rowBlock) factor(team *parallel.Team, p *prior, _ []float64) {
	zero(b.g)
	for c, k := range b.kernels {
		addLower(p.groups[0][c], k, b.g)
	}
	whitenCovariance(team, b.g, b.roots).times(team, b.t, b.width(), b.white)
}

func (b *rowBlock) addScore(score []float64) float64 {
	kernel.Dots(b.g, 0, b.z, b.whiteZ)
	kernel.Combine(b.white, 0, b.whiteZ, score)
	return kernel.Dot(b.whiteZ, b.whiteZ)
}

func (b *rowBlock) addTimes(coefficients, out matrix) {
	var fitted [strip]float64
	for lo := 0; lo < len(b.white); lo += strip {
		rows := b.white[lo:min(lo+strip, len(b.white))]
		for k, c := range coefficients {
			kernel.Dots(rows, 0, c, fitted[:])
			kernel.Combine(rows, 0, fitted[:len(rows)], out[k])
		}
	}
}

// addExpected uses that P's block for the group is G'(I - white white')G.
func (b *rowBlock) addExpected(white matrix, expected []float64) {
	m := len(white)
	scratch := newMatrix(2*m, m)
	leverage, whiteKernel := scratch[:m], scratch[m:]
	setInner(white, b.width(), leverage)
	for i, row := range leverage {
		row[i]--
	}
	for s := range sets {
		if lo, hi := b.span(s); scopes[s].grouped && lo < hi {
			setInner(columnsFrom(b.white, lo), hi-lo, whiteKernel)
			expected[s] -= traceOfProduct(leverage, whiteKernel)
		}
	}
}

// without projects the whitened rows off the columns of G that belong to the rows left out.
func (b *rowBlock) without(rows []int) remainder {
	m, f := len(b.g), len(rows)
	scratch, corner := newMatrix(2*f, m), newMatrix(f, f)
	columns, basis := scratch[:f], scratch[f:]
	for k, j := range rows {
		for i := j; i < m; i++ {
			columns[k][i] = b.g[i][j]
		}
	}
	setInner(columns, m, corner)
	whiten(nil, corner).times(nil, columns, m, basis)
	out := newMatrix(f+1, b.width())
	r := remainder{lost: out[:f], scoreChange: out[f]}
	kernel.Product(basis, b.white, 0, b.width(), r.lost)
	for k, row := range r.lost {
		kernel.Axpy(-kernel.Dot(basis[k], b.whiteZ), row, r.scoreChange)
	}
	return r
}
