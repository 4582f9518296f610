package solve

import (
	"math"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/parallel"
)

// leastDiagonal keeps an empty column from dividing by 0, with room to spare before an overflow.
const leastDiagonal = 1e-200

// An inverse holds a square root T of the inverse of a positive definite matrix H, so that T'T H = I. T is not
// triangular, which makes every operation a matrix-vector product or a rank-one update:
//
//   - a new column h, with diagonal d, adds the row (-H^-1 h, 1) / sqrt(d - h'H^-1 h);
//   - a Householder reflection confines a variable to the last row, and both are then dropped;
//   - adding vv' to H multiplies T by (I + uu')^(-1/2), where u = Tv.
type inverse struct {
	square
	left, right []float64
	team        *parallel.Team // may be nil
}

// Past sharedFrom rows T outgrows a core's cache, and is shared out by the widest strip of the kernels.
const sharedFrom, widestStrip = 320, 160

func (t *inverse) shared() bool { return t.team != nil && t.size > sharedFrom }

// times sets out to T v.
func (t *inverse) times(v, out []float64) {
	if !t.shared() {
		kernel.Dots(t.live(), 0, v, out)
		return
	}
	t.team.Ranges(t.size, widestStrip, func(lo, hi int) { kernel.Dots(t.rows[lo:hi], 0, v, out[lo:hi]) })
}

// combine adds a combination of rows, about as many as T has, to out.
func (t *inverse) combine(rows [][]float64, coef, out []float64) {
	if !t.shared() {
		kernel.Combine(rows, 0, coef, out)
		return
	}
	t.team.Ranges(len(out), widestStrip, func(lo, hi int) { kernel.Combine(rows, lo, coef, out[lo:hi]) })
}

// solve sets out to the inverse of H times v.
func (t *inverse) solve(v, out []float64) {
	t.left = each.Resize(t.left, t.size)
	t.times(v, t.left)
	clear(out)
	t.combine(t.live(), t.left, out)
}

// border gives H more rows and columns. couplings[i] is the i-th new row, up to its diagonal.
// After each, added receives T's new row: the inverse has gained its outer product.
func (t *inverse) border(couplings [][]float64, s *activeScratch, added func(i int, row []float64)) {
	old := t.size
	rotated, solved := s.rotated.shape(len(couplings), old), s.solved.zeros(len(couplings), old+len(couplings))
	t.solveMany(couplings, rotated, solved)
	for i, coupling := range couplings {
		size, explained := t.size, kernel.Dot(rotated[i], rotated[i])
		if i > 0 { // the rows added just now take part too
			t.left = each.Resize(t.left, i)
			kernel.Dots(t.rows[old:size], 0, coupling[:size], t.left)
			kernel.Combine(t.rows[old:size], 0, t.left, solved[i][:size])
			explained += kernel.Dot(t.left, t.left)
		}
		diagonal := max(coupling[size], leastDiagonal)
		scale := 1 / math.Sqrt(max((1+damping)*diagonal-explained, damping*diagonal))
		t.grow(1)
		for _, row := range t.rows[:size] {
			row[size] = 0
		}
		row := t.rows[size][:t.size]
		copy(row, solved[i])
		row[size] = -1
		kernel.Scale(-scale, row)
		added(i, row)
	}
}

// solveMany sets each of rotated to T times a vector, and adds the inverse of H times it to each of out.
func (t *inverse) solveMany(vectors, rotated, out [][]float64) {
	if len(vectors) == 1 {
		t.times(vectors[0][:t.size], rotated[0])
		t.combine(t.live(), rotated[0], out[0][:t.size])
		return
	}
	for _, row := range rotated {
		clear(row)
	}
	kernel.Cross(vectors, t.live(), t.size, rotated)
	kernel.Product(rotated, t.live(), 0, t.size, out)
}

// isolate reflects T so that only its last row involves variable k, and returns that row. Once k is
// dropped, the inverse has lost the row's outer product.
func (t *inverse) isolate(k int) []float64 {
	rows, last := t.live(), t.size-1
	t.left, t.right = each.Resize(t.left, t.size), each.Resize(t.right, t.size)
	for i, row := range rows {
		t.left[i] = row[k]
	}
	t.left[last] += math.Copysign(math.Sqrt(kernel.Dot(t.left, t.left)), t.left[last])
	t.transform(-2 / kernel.Dot(t.left, t.left))
	return rows[last][:t.size]
}

// drop removes the variable last isolated, and moves the last variable into its place.
func (t *inverse) drop(k int) { t.shrink(t.size-1, k) }

// modify adds sign * v v' to H. It reports false, and does nothing, if H would be nearly singular.
func (t *inverse) modify(v []float64, sign float64) bool {
	t.left, t.right = each.Resize(t.left, t.size), each.Resize(t.right, t.size)
	t.times(v, t.left)
	growth := 1 + sign*kernel.Dot(t.left, t.left)
	const limit = 1e6 // past which the update loses too many digits
	if growth < 1/limit || growth > limit {
		return false
	}
	root := math.Sqrt(growth)
	t.transform(-sign / (root * (1 + root)))
	return true
}

// transform multiplies T on the left by I + scale * left left'.
func (t *inverse) transform(scale float64) {
	clear(t.right)
	t.combine(t.live(), t.left, t.right)
	kernel.Scale(scale, t.right)
	if !t.shared() {
		kernel.Spread(t.live(), t.left, t.right)
		return
	}
	t.team.Ranges(t.size, widestStrip, func(lo, hi int) { kernel.Spread(t.rows[lo:hi], t.left[lo:hi], t.right) })
}
