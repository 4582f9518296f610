package dense

import (
	"slices"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/parallel"
)

// A momentBlock is a group with more rows than terms. Between changes of W and z it reads no row.
type momentBlock struct {
	*terms
	t    matrix
	w, z []float64
	// moments is T'WT, cross is T'Wz and squares is z'Wz.
	moments matrix
	cross   []float64
	squares float64
	// The prior covariance D is diagonal, with the root deviations and the inverse precisions. g whitens
	// C = inv(D) + T'WT.
	deviations, precisions []float64
	g                      whitener
	information            matrix
}

func newMomentBlock(t *terms, rows matrix) *momentBlock {
	q := t.width()
	return &momentBlock{terms: t, t: rows, moments: newMatrix(q, q), cross: make([]float64, q), g: newMatrix(q, q), information: newMatrix(q, q)}
}

func (b *momentBlock) root() matrix { return b.information }

func (b *momentBlock) weigh(team *parallel.Team, w []float64) {
	b.w = w
	zero(b.moments)
	addOuter(team, b.t, w, b.moments)
	mirror(b.moments)
}

func (b *momentBlock) respond(z []float64) {
	b.z = z
	weighted := make([]float64, len(z))
	kernel.Mul(z, b.w, weighted)
	clear(b.cross)
	kernel.Combine(b.t, 0, weighted, b.cross)
	b.squares = kernel.Dot(weighted, z)
}

func (b *momentBlock) factor(team *parallel.Team, _ *prior, deviations []float64) {
	b.deviations, b.precisions = deviations, make([]float64, len(deviations))
	for j, d := range deviations {
		b.precisions[j] = 1 / (d * d)
	}
	b.eliminate(team, b.moments, b.g, b.information)
}

// eliminate sets g and N from moments. N is inv(D) - inv(D) inv(C) inv(D), but its diagonal would cancel
// where D is small, so that comes from the equal inv(D) inv(C) T'WT.
func (b *momentBlock) eliminate(team *parallel.Team, moments, g, information matrix) {
	whitenRidge(team, moments, b.deviations, g).inverse(team, information)
	for j, row := range information {
		diagonal := kernel.Dot(row, moments[j]) * b.precisions[j]
		kernel.Mul(row, b.precisions, row)
		kernel.Scale(-b.precisions[j], row)
		row[j] = diagonal
	}
}

// addScoreOf adds a inv(D) inv(C) cross to score, and returns cross' inv(C) cross.
func (b *momentBlock) addScoreOf(a float64, g whitener, cross, score []float64) float64 {
	own := make([]float64, len(cross))
	explained := g.solve(cross, own)
	kernel.WeightedAxpy(a, b.precisions, own, score)
	return explained
}

func (b *momentBlock) addScore(score []float64) float64 {
	return b.squares - b.addScoreOf(1, b.g, b.cross, score)
}

func (b *momentBlock) addTimes(coefficients, out matrix) {
	kernel.Product(coefficients, b.information, 0, b.width(), out)
}

func (b *momentBlock) addExpected(white matrix, expected []float64) {
	for s := range sets {
		lo, hi := b.span(s)
		for j := lo; j < hi && scopes[s].grouped; j++ {
			expected[s] += b.information[j][j] - kernel.Dot(white[j], white[j])
		}
	}
}

func (b *momentBlock) without(rows []int) remainder {
	if 2*len(rows) < b.width() { // where three products with the rows cost less than one elimination
		return b.withoutFew(rows)
	}
	return b.withoutMany(rows)
}

// withoutFew whitens the rows' T inv(C) inv(D) and residuals by H = inv(W) - T inv(C) T'.
func (b *momentBlock) withoutFew(rows []int) remainder {
	q, f := b.width(), len(rows)
	scratch, h := newMatrix(2*f+2, q), newMatrix(f, f)
	white, solved, own, scoreChange := scratch[:f], scratch[f:2*f], scratch[2*f], scratch[2*f+1]
	gone := each.Pick(b.t, rows)
	b.g.timesRows(nil, gone, white)
	setInner(white, q, h)
	kernel.Product(white, b.g, 0, q, solved)
	b.g.solve(b.cross, own)
	residuals := make([]float64, f)
	for k, i := range rows {
		kernel.Scale(-1, h[k])
		h[k][k] += 1 / b.w[i]
		residuals[k] = b.z[i] - kernel.Dot(gone[k], own)
		kernel.Mul(solved[k], b.precisions, solved[k])
	}
	g, lost := whiten(nil, h), white
	g.times(nil, solved, q, lost)
	for k, row := range lost {
		kernel.Axpy(-kernel.Dot(g[k], residuals), row, scoreChange)
	}
	return remainder{lost: lost, scoreChange: scoreChange}
}

// withoutMany takes the rows out of the moments.
func (b *momentBlock) withoutMany(rows []int) remainder {
	q := b.width()
	gone, weights := each.Pick(b.t, rows), each.Pick(b.w, rows)
	kernel.Scale(-1, weights)
	scratch := newMatrix(2*q, q)
	moments, g := scratch[:q], scratch[q:]
	addLower(1, b.moments, moments)
	addOuter(nil, gone, weights, moments)
	mirror(moments)
	cross := slices.Clone(b.cross)
	for k, i := range rows {
		weights[k] *= b.z[i]
	}
	kernel.Combine(gone, 0, weights, cross)

	r := remainder{change: newMatrix(q, q), scoreChange: make([]float64, q)}
	b.eliminate(nil, moments, g, r.change)
	for j, row := range b.information {
		kernel.Axpy(-1, row, r.change[j])
	}
	b.addScoreOf(1, g, cross, r.scoreChange)
	b.addScoreOf(-1, b.g, b.cross, r.scoreChange)
	return r
}
