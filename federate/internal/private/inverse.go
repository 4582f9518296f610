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

// invert returns each (I + over(k) A)^-1 whole, given the lower triangles of matrices A whose eigenvalues are from 0 to
// bound. It keeps P = the matrix times X, both scaled to at most 1, and takes a round for each factor of 4 in the
// condition number. Woodbury's identity needs it fine: right even for the largest eigenvalue.
func (f *fit) invert(triangles []mpc.Vec, sizes []int, over func(k int) float64, bound float64, fine bool) []mpc.Vec {
	top, within := 1.0, 1e-4
	lengths := make([]int, len(sizes))
	for k, size := range sizes {
		top, lengths[k] = max(top, 1+over(k)*bound), triangle(size)
	}
	if fine {
		within /= top
	}
	var sums mpc.Partial
	for k, a := range triangles {
		own := a.Partial().Times(mpc.Nearest(math.Ldexp(over(k)/top, matrixBits)))
		sums = append(sums, own.PlusTimes(f.identity(sizes[k], 1), mpc.Nearest(math.Ldexp(1/top, matrixBits)))...)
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
