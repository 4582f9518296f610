package blocks

import "math"

// A face is the part of the working set in which the objective is smooth near the current point: the
// coefficients that are not at 0 or at a limit, and those that are pulled away from there.
type face struct {
	*workingSet
	// steepest is minus the subgradient of least norm. on is 1 in the face's entries, and 0 in the others.
	steepest, on []float64
	// leaving lists the entries that a coordinate step would take to 0 or to a limit. They go there, and are not on the face.
	leaving []move
	// entering lists the face's entries that are at 0 or at a limit.
	entering []int32
	// low and high are how far each entry may go in one step.
	low, high []float64
	standing
}

type move struct {
	entry int32
	to    float64
}

// A standing sums up how far a point is from the optimum, given its slopes g.
type standing struct {
	penalty float64
	// ratio is the largest slope over its bound, where the penalty's conjugate is not finite past that bound, and
	// conjugate is the sum of the other conjugates.
	ratio, conjugate float64
	// aligned is g'b over the penalised entries, and freeAligned over the others.
	aligned, freeAligned float64
	// freeSlopes sums |g| over the unpenalised entries, and violation is the largest of steepest. Both are for features of size 1.
	freeSlopes, violation float64
}

// A norm is the part of the penalty that is not smooth.
type norm interface {
	// survey finds the face, and the standing.
	survey(f *face)
	// project keeps a point to the closure of the face.
	project(f *face, point []float64)
	// change returns how much more the penalty is at a point than at the current one.
	change(f *face, point []float64) float64
	// curve adds the norm's curvature times a step to out.
	curve(f *face, step, out []float64)
	// soften shrinks a vector by the root of the share that the loss has of the curvature.
	soften(f *face, vector []float64)
}

func (f *face) reset() {
	size := len(f.coef)
	f.steepest, f.on, f.low, f.high = zeros(f.steepest, size), zeros(f.on, size), zeros(f.low, size), zeros(f.high, size)
	f.leaving, f.entering, f.standing = f.leaving[:0], f.entering[:0], standing{ratio: 1}
}

// apart is the l1 norm, with the limits.
type apart struct{}

func (apart) survey(f *face) {
	f.reset()
	for v, perSize := range f.perSize {
		for e := v * f.columns; e < (v+1)*f.columns; e++ {
			b, slope, bound := f.coef[e], f.slope[e], f.bound[e]
			if b == 0 && math.Abs(slope) <= bound && bound > 0 {
				continue
			}
			ridge, low, high := f.ridge[e], f.lower[e], f.upper[e]
			limit, pressed := high, b == high
			if slope < 0 {
				limit, pressed = -low, b == low
			}
			f.count(math.Abs(b), math.Abs(slope), b*slope, bound, ridge, limit, pressed, perSize)
			pull := slope - ridge*b
			switch {
			case bound == 0:
			case b > 0 || b == 0 && slope > 0:
				pull, low = pull-bound, 0
			default:
				pull, high = pull+bound, 0
			}
			f.low[e], f.high[e] = low, high
			if b == high && pull >= 0 || b == low && pull <= 0 {
				continue
			}
			f.steepest[e], f.violation = pull, max(f.violation, math.Abs(pull)*perSize)
			switch curvature := f.diagonal[e] + ridge; {
			case pull <= (low-b)*curvature:
				f.leaving = append(f.leaving, move{int32(e), low})
			case pull >= (high-b)*curvature:
				f.leaving = append(f.leaving, move{int32(e), high})
			default:
				f.on[e] = 1
				if b == low || b == high {
					f.entering = append(f.entering, int32(e))
				}
			}
		}
	}
}

// count adds a coefficient and its slope, given by their sizes and their product. limit is how far the coefficient
// may go the way of the slope, and pressed says that it is there.
func (s *standing) count(size, slope, product, bound, ridge, limit float64, pressed bool, perSize float64) {
	if bound == 0 && ridge == 0 && !pressed {
		s.freeAligned += product
		s.freeSlopes += slope * perSize
		return
	}
	s.penalty += size * (bound + ridge*size/2)
	s.aligned += product
	switch excess := slope - bound; {
	case excess <= 0:
	case ridge > 0:
		best := min(excess/ridge, limit)
		s.conjugate += best * (excess - ridge*best/2)
	case pressed:
		s.conjugate += excess * limit
	case slope > s.ratio*bound:
		s.ratio = slope / bound
	}
}

func (apart) project(f *face, point []float64) {
	for e, b := range point {
		point[e] = min(max(b, f.low[e]), f.high[e])
	}
}

func (apart) change(f *face, point []float64) (sum float64) {
	for e, to := range point {
		from := f.coef[e]
		sum += f.bound[e]*(math.Abs(to)-math.Abs(from)) + f.ridge[e]*(to-from)*(to+from)/2
	}
	return sum
}

func (apart) curve(*face, []float64, []float64) {}

func (apart) soften(*face, []float64) {}
