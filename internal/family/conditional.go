package family

import (
	"math"
	"slices"
	"sync"

	"example.com/riata/internal/each"
)

// Conditional returns the exact conditional logistic loss of matched sets, which starts bounds. With
// z = offset + eta, a set with k cases has the loss
//
//	weight * (log e_k(exp z) - the sum of its cases' z),
//
// where e_k sums the product over every choice of k rows. y is 1 for a case, and otherwise 0. The rows of a
// set that have a weight all have the same one. An evaluation takes time in proportion to rows times k.
func Conditional(y, offset, weights []float64, starts []int) Coupled {
	offset = used(offset, weights)
	l := &conditional{sets: make([]matchedSet, len(starts)-1)}
	for g := range l.sets {
		lo, hi := starts[g], starts[g+1]
		l.sets[g] = newMatchedSet(y[lo:hi], offset[lo:hi], weights[lo:hi])
	}
	l.scratch.New = func() any { return new(draws) }
	return l
}

type conditional struct {
	sets    []matchedSet
	scratch sync.Pool
}

// A matchedSet is stated by its cases or, where those are fewer, by its controls with the sign of z changed.
type matchedSet struct {
	// rows lists those that have a weight, and picked is 1 for each of them that is of the rarer kind.
	rows           []int
	picked, offset []float64
	picks          int
	sign, weight   float64
}

func newMatchedSet(y, offset, weights []float64) matchedSet {
	s := matchedSet{offset: offset, sign: 1}
	for i, w := range weights {
		if w > 0 {
			s.rows, s.picked, s.picks, s.weight = append(s.rows, i), append(s.picked, y[i]), s.picks+int(y[i]), w
		}
	}
	if 2*s.picks > len(s.rows) {
		s.picks, s.sign = len(s.rows)-s.picks, -1
		for at, picked := range s.picked {
			s.picked[at] = 1 - picked
		}
	}
	return s
}

// draws describes the choice of a set's picks as a walk along its rows.
type draws struct {
	// take[i*picks+j] is the chance of taking row i while j+1 picks are left, and chances[i] its chance in all.
	take, chances []float64
	// Scratch space, by row and by picks left.
	z, ratios, left []float64
}

// oddsReach bounds the log odds of a row against the last one picked. Further off, its fate is certain.
const oddsReach = 300

// draw fills d at eta, and returns the loss of a weight of 1. It goes back along the rows with the ratios
// e_j / e_(j-1) of those behind, which stay in range where the sums themselves would overflow.
func (s *matchedSet) draw(eta []float64, d *draws) (loss float64) {
	n, k := len(s.rows), s.picks
	d.take, d.chances, d.z = each.Zeros(d.take, n*k), each.Zeros(d.chances, n), each.Zeros(d.z, n)
	if k == 0 {
		return 0
	}
	for at, i := range s.rows {
		d.z[at] = s.sign * (s.offset[i] + eta[i])
	}
	shift := slices.Max(d.z)
	if shift-slices.Min(d.z) > oddsReach {
		shift = slices.Sorted(slices.Values(d.z))[n-k]
	}
	d.ratios = each.Zeros(d.ratios, k)
	for at, z := range slices.Backward(d.z) {
		z -= shift
		loss += max(z-oddsReach, 0) - s.picked[at]*z
		odds, passed := math.Exp(min(max(z, -oddsReach), oddsReach)), 1.0
		for j, ratio := range d.ratios {
			sum := ratio + odds
			d.take[at*k+j], d.ratios[j], passed = odds/sum, sum*passed, ratio/sum
		}
	}
	for _, ratio := range d.ratios {
		loss += math.Log(ratio)
	}
	d.left = each.Zeros(d.left, k)
	d.left[k-1] = 1
	for at := range d.chances {
		d.chances[at] = advance(d.left, d.take[at*k:][:k])
	}
	return loss
}

// advance moves a measure on the picks left past one row, and returns the part of it that took the row.
func advance(left, take []float64) (taken float64) {
	for j, chance := range take {
		moved := left[j] * chance
		left[j] -= moved
		if j > 0 {
			left[j-1] += moved
		}
		taken += moved
	}
	return taken
}

func (*conditional) Traits() Traits { return Traits{ShiftInvariant: true} }

func (l *conditional) Eval(g int, eta, resid []float64) float64 {
	s, d := &l.sets[g], l.scratch.Get().(*draws)
	defer l.scratch.Put(d)
	loss := s.draw(eta, d)
	clear(resid[:len(s.offset)])
	for at, i := range s.rows {
		resid[i] = s.sign * s.weight * (s.picked[at] - d.chances[at])
	}
	return s.weight * loss
}

// Curvature is each row's chance of being picked, which bounds the whole Hessian from above.
func (l *conditional) Curvature(g int, eta, w []float64) {
	s, d := &l.sets[g], l.scratch.Get().(*draws)
	defer l.scratch.Put(d)
	s.draw(eta, d)
	clear(w[:len(s.offset)])
	for at, i := range s.rows {
		w[i] = s.weight * d.chances[at]
	}
}

// Hessian is the covariance of the picks. Its product with v is each pick's covariance with the sum of v over
// all picks, which is the part of that sum before the row, the row's own, and the part still to come.
func (l *conditional) Hessian(g int, eta []float64, extra float64) func(v []float64) {
	s, d := &l.sets[g], new(draws)
	s.draw(eta, d)
	n, k := len(s.rows), s.picks
	// toCome[i*(k+1)+j] is the expected sum from row i on, with j picks left.
	toCome, before, given := make([]float64, (n+1)*(k+1)), make([]float64, k), d.z
	return func(v []float64) {
		for at, i := range slices.Backward(s.rows) {
			given[at] = v[i]
			here, next := toCome[at*(k+1):], toCome[(at+1)*(k+1):]
			for j, take := range d.take[at*k:][:k] {
				here[j+1] = next[j+1] + take*(v[i]+next[j]-next[j+1])
			}
		}
		clear(v[:len(s.offset)])
		clear(before)
		clear(d.left)
		if k > 0 {
			d.left[k-1] = 1
		}
		for at, i := range s.rows {
			takes, next := d.take[at*k:][:k], toCome[(at+1)*(k+1):]
			moment := advance(before, takes)
			for j, take := range takes {
				moment += d.left[j] * take * (given[at] + next[j])
				if j > 0 {
					before[j-1] += d.left[j] * take * given[at]
				}
			}
			advance(d.left, takes)
			v[i] = s.weight * (moment - d.chances[at]*toCome[k] + (shiftCurvature*d.chances[at]+extra)*given[at])
		}
	}
}
