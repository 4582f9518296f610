package private

import (
	"math"

	"example.com/riata/internal/mpc"
)

// identity returns the lower triangle of a multiple of the identity.
func (f *fit) identity(size int, multiple float64) mpc.Vec {
	out, entry := mpc.Zeros(triangle(size)), f.Ones(1).Times(mpc.Nearest(math.Ldexp(multiple, matrixBits)))
	for j := range size {
		out.Row(triangle(j+1)-1, 1).Set(entry)
	}
	return out
}

// lessIdentity subtracts the identity from a whole matrix.
func (f *fit) lessIdentity(x mpc.Vec, size int) mpc.Vec {
	return x.Sub(symmetric(f.identity(size, 1), size))
}

// A refinement is a step of the inverse: P becomes gain * P (shift - P).
type refinement struct{ gain, shift float64 }

// gainPlaces is the number of binary places in a refinement's gain.
const gainPlaces = 6

// refinements returns the steps that take a spectrum from [least, 1] to [1 - within, 1]. Each is Newton's step for the
// inverse, scaled as by Pan and Schreiber (1991) to multiply the least eigenvalue by nearly 4.
func refinements(least, within float64) (steps []refinement) {
	for 1-least > within {
		gain := math.Floor(4/((1+least)*(1+least))*(1<<gainPlaces)) / (1 << gainPlaces)
		shift := 2 / math.Sqrt(gain)
		steps, least = append(steps, refinement{gain, shift}), gain*least*(shift-least)
	}
	return steps
}

// An inversion says what is known and wanted of some matrices A, whose (I + A)^-1 is to be found.
type inversion struct {
	// Their eigenvalues are from 0 to bound.
	bound float64
	// An inverse that is to be subtracted from something must be fine: right even for the largest eigenvalue.
	fine bool
	// copies counts the calls like this one that share its rounds.
	copies int
}

// invert returns each inverse whole, given the lower triangles of the matrices.
func (f *fit) invert(triangles []mpc.Vec, sizes []int, wanted inversion) []mpc.Vec {
	entries := 0
	for _, size := range sizes {
		entries += size * (size - 1)
	}
	if halvingPays(float64(wanted.copies * entries)) {
		return f.invertByHalves(triangles, sizes, wanted)
	}
	return f.refine(triangles, sizes, wanted)
}

// invertByHalves splits each A into blocks E, F and C. With M = (I + E)^-1, B = M F and S = (I + C - F' B)^-1, the
// inverse has the blocks M + B S B', -B S and S.
func (f *fit) invertByHalves(triangles []mpc.Vec, sizes []int, wanted inversion) []mpc.Vec {
	count := len(sizes)
	heads, tails := make([]int, count), make([]int, count)
	firsts, mixed, seconds := make([]mpc.Vec, count), make([]mpc.Vec, count), make([]mpc.Vec, count)
	for k, size := range sizes {
		heads[k], tails[k] = size/2, size-size/2
		whole, head, tail := symmetric(triangles[k], size), span(0, heads[k]), span(heads[k], tails[k])
		firsts[k], mixed[k] = triangles[k].Slice(0, triangle(heads[k])), submatrix(whole, size, tail, head)
		seconds[k] = lower(submatrix(whole, size, tail, tail), tails[k])
	}
	each := func(product func(k int) mpc.Partial) []mpc.Vec {
		products := make([]mpc.Partial, count)
		for k := range products {
			products[k] = product(k)
		}
		return f.shortenAll(products, matrixBits)
	}
	firsts = f.invert(firsts, heads, inversion{wanted.bound, true, wanted.copies})
	backs := each(func(k int) mpc.Partial { return f.product(mixed[k], firsts[k], tails[k], heads[k]) })
	for k, taken := range each(func(k int) mpc.Partial { return f.lowerProduct(mixed[k], backs[k], tails[k]) }) {
		seconds[k], backs[k] = seconds[k].Sub(taken), transposed(backs[k], tails[k], heads[k])
	}
	seconds = f.invert(seconds, tails, wanted)
	mixed = each(func(k int) mpc.Partial { return f.product(backs[k], seconds[k], heads[k], tails[k]) })
	for k, added := range each(func(k int) mpc.Partial { return f.lowerProduct(mixed[k], backs[k], heads[k]) }) {
		corner := mixed[k].Neg()
		firsts[k] = mpc.Concat(beside(heads[k], firsts[k].Add(symmetric(added, heads[k])), corner), beside(tails[k], transposed(corner, heads[k], tails[k]), seconds[k]))
	}
	return firsts
}

// refine keeps P = the matrix times X, both scaled to at most 1, and takes a round for each factor of 4 in the condition number.
func (f *fit) refine(triangles []mpc.Vec, sizes []int, wanted inversion) []mpc.Vec {
	shrink := math.Floor(math.Ldexp(1/(1+wanted.bound), matrixBits))
	top, within := math.Ldexp(1/shrink, matrixBits), 1e-4
	lengths := make([]int, len(sizes))
	for k, size := range sizes {
		lengths[k] = triangle(size)
	}
	if total(lengths) == 0 {
		return triangles
	}
	if wanted.fine {
		within /= top
	}
	var sums mpc.Partial
	for k, a := range triangles {
		sums = append(sums, a.Add(f.identity(sizes[k], 1)).Partial().Times(mpc.Nearest(shrink))...)
	}
	p, x, factor := pieces(f.Shorten(sums, matrixBits), lengths), make([]mpc.Vec, len(sizes)), 1/top
	steps := refinements(1/top, within)
	for step, r := range steps {
		var nextP, nextX mpc.Partial
		for k, size := range sizes {
			rest := f.identity(size, r.shift).Sub(p[k])
			whole := symmetric(rest, size)
			if step+1 < len(steps) {
				nextP = append(nextP, f.lowerProduct(symmetric(p[k], size), whole, size).Times(mpc.Nearest(r.gain*(1<<gainPlaces)))...)
			}
			if step == 0 {
				x[k] = rest
			} else {
				nextX = append(nextX, f.lowerProduct(symmetric(x[k], size), whole, size)...)
			}
		}
		f.Together(func() {
			if len(nextP) > 0 {
				p = pieces(f.Shorten(nextP, matrixBits+gainPlaces), lengths)
			}
		}, func() {
			if len(nextX) > 0 {
				x = pieces(f.Shorten(nextX, matrixBits), lengths)
			}
		})
		factor *= r.gain
	}
	x = pieces(f.Shorten(mpc.Concat(x...).Partial().Times(mpc.Nearest(math.Ldexp(factor, matrixBits))), matrixBits), lengths)
	for k, size := range sizes {
		x[k] = symmetric(x[k], size)
	}
	return x
}
