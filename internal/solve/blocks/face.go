package blocks

import (
	"cmp"
	"math"

	"example.com/riata/internal/each"
)

// A face is the part of the working set in which the objective is smooth near the current point: the
// coefficients that are not at 0 or at a limit, and those that are pulled away from there.
type face struct {
	*workingSet
	// steepest is minus the subgradient of least norm. on is 1 in the face's entries, and 0 in the others.
	steepest, on []float64
	// moving lists the face's entries. leaving lists those that a coordinate step would take to 0 or to a limit. They head
	// there, and are not on the face.
	moving, leaving []room
	standing
}

// A room is how far an entry may go in one step.
type room struct {
	entry     int
	low, high float64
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
	// advance sets point, which holds the current one, to the projection of a step on the closure of the face. It
	// returns how much more the penalty is there.
	advance(f *face, direction []float64, length float64, point []float64) float64
	// leave sets a direction's leaving entries.
	leave(f *face, direction []float64)
	// curve adds the norm's curvature times a step to out.
	curve(f *face, step, out []float64)
	// soften shrinks a vector by the root of the share that the loss has of the curvature.
	soften(f *face, vector []float64)
}

func (f *face) reset() {
	size := len(f.coef)
	f.steepest, f.on = each.Zeros(f.steepest, size), each.Zeros(f.on, size)
	f.moving, f.leaving, f.standing = f.moving[:0], f.leaving[:0], standing{ratio: 1}
}

// apart is the l1 norm, with the limits.
type apart struct{}

func (apart) survey(f *face) {
	f.reset()
	slopes, bounds := f.slope[:len(f.coef)], f.bound[:len(f.coef)]
	for e, b := range f.coef {
		slope, bound := slopes[e], bounds[e]
		if b == 0 && math.Abs(slope) <= bound && bound > 0 {
			continue
		}
		// Signs are as good as random, so they pick from arrays, and take no branch.
		ridge, ends := f.ridge[e], [2]float64{f.lower[e], f.upper[e]}
		limit := ends[1-math.Float64bits(slope)>>63]
		f.count(math.Abs(b), math.Abs(slope), b*slope, bound, ridge, math.Abs(limit), b == limit, f.perSize[e])
		side := cmp.Or(b, slope)
		if bound > 0 {
			ends[math.Float64bits(side)>>63] = 0
		}
		pull, low, high := slope-ridge*b-math.Copysign(bound, side), ends[0], ends[1]
		if b == high && pull >= 0 || b == low && pull <= 0 {
			continue
		}
		f.steepest[e] = pull
		if violation := math.Abs(pull) * f.perSize[e]; violation > f.violation {
			f.violation = violation
		}
		if curvature := f.diagonal[e] + ridge; pull <= (low-b)*curvature || pull >= (high-b)*curvature {
			f.leaving = append(f.leaving, room{e, low, high})
		} else {
			f.moving, f.on[e] = append(f.moving, room{e, low, high}), 1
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
	case ridge > 0:
		best := min(max(0, excess)/ridge, limit)
		s.conjugate += best * (excess - ridge*best/2)
	case pressed:
		s.conjugate += max(0, excess) * limit
	case slope > s.ratio*bound:
		s.ratio = slope / bound
	}
}

func (apart) advance(f *face, direction []float64, length float64, point []float64) (change float64) {
	for _, rooms := range [...][]room{f.moving, f.leaving} {
		for _, r := range rooms {
			from := point[r.entry]
			to := from + length*direction[r.entry]
			if to < r.low {
				to = r.low
			} else if to > r.high {
				to = r.high
			}
			point[r.entry] = to
			change += f.bound[r.entry]*(math.Abs(to)-math.Abs(from)) + f.ridge[r.entry]*(to-from)*(to+from)/2
		}
	}
	return change
}

// leave points each leaving entry just past where it is heading, so that a whole step lands there exactly.
func (apart) leave(f *face, direction []float64) {
	for _, r := range f.leaving {
		if f.steepest[r.entry] < 0 {
			direction[r.entry] = math.Nextafter(r.low-f.coef[r.entry], math.Inf(-1))
		} else {
			direction[r.entry] = math.Nextafter(r.high-f.coef[r.entry], math.Inf(1))
		}
	}
}

func (apart) curve(*face, []float64, []float64) {}

func (apart) soften(*face, []float64) {}
