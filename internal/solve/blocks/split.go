package blocks

import (
	"math"
	"slices"

	"example.com/riata/internal/solve"
)

// This file makes the moves that leave the loss as it is, each to where the penalty is least: an amount from
// every block of a family to their parent, and an amount from every column of a variable.

// resplit makes each move once, from the deepest blocks up, and reports whether any changed a coefficient that has an
// l1 term. With ties set, it also settles equally cheap divisions by the tie rule.
func (s *workingSet) resplit(ties bool) (moved bool) {
	for v := 0; s.columns > 1 && v < len(s.variables); v++ {
		moved = s.shiftColumns(v, ties) || moved
	}
	members := map[int32][]int{} // of the families that cover their parents
	for _, at := range slices.Backward(s.Related) {
		v := int(at)
		for f := s.FirstFamily[v]; f < s.FirstFamily[v+1]; f++ {
			if s.covers(f) {
				moved = s.shiftFamily(v, members[f], ties) || moved
			}
		}
		if f := s.FamilyOf[v]; s.covers(f) {
			members[f] = append(members[f], v)
		}
	}
	return moved
}

func (s *workingSet) covers(family int32) bool {
	f := s.families[family]
	return f.cells > 0 && f.cells == s.cells(int(f.parent))
}

// ridgeOf is a variable's ridge term at the current lambda or, where that is 0, as lambda falls to 0.
func (s *workingSet) ridgeOf(v int) float64 {
	if ridge := s.ridge[v*s.columns]; ridge > 0 {
		return ridge
	}
	return s.terms[v].l2
}

func (s *workingSet) shiftFamily(parent int, children []int, ties bool) (moved bool) {
	l1, ridge := s.terms[parent].l1, s.ridgeOf(parent)
	weights, totals := make([]float64, len(children)), make([]float64, len(children))
	for i, c := range children {
		weights[i] = s.terms[c].l1
		l1 += s.terms[c].l1
		ridge += s.ridgeOf(c)
	}
	if l1 > 0 && ridge > 0 {
		return false // the ridge term settles the division
	}
	if l1 > 0 && s.Together {
		return len(children) == 1 && s.handOver(parent, children[0])
	}
	for k := range s.columns {
		p := parent*s.columns + k
		low, high, mean := s.lower[p], s.upper[p], 0.0
		for i, c := range children {
			e := c*s.columns + k
			totals[i] = s.coef[p] + s.coef[e]
			low, high = max(low, totals[i]-s.upper[e]), min(high, totals[i]-s.lower[e])
			if ridge > 0 {
				mean += totals[i] * s.ridgeOf(c) / ridge
			} else {
				mean += totals[i] * s.blocks[s.variables[c].block].share / s.blocks[s.variables[parent].block].share
			}
		}
		shared := mean
		if l1 > 0 {
			shared = solve.Split(totals, weights, s.terms[parent].l1, ties && s.terms[parent].l1 == 0 && int(s.variables[parent].feature) == s.ones)
		}
		shared = min(max(shared, low), high)
		if shared == s.coef[p] || low >= high || l1 > 0 && !ties && !s.saves(parent, k, shared, totals, weights, l1) {
			continue
		}
		s.coef[p], moved = s.land(p, shared, s.coef[p]), moved || l1 > 0
		for i, c := range children {
			s.coef[c*s.columns+k] = s.land(c*s.columns+k, totals[i]-shared, shared)
		}
	}
	return moved
}

// saves reports whether a parent's new coefficient costs less than its present one, by more than a tie.
func (s *workingSet) saves(parent, column int, shared float64, totals, weights []float64, l1 float64) bool {
	present := s.coef[parent*s.columns+column]
	saving := s.terms[parent].l1 * (math.Abs(present) - math.Abs(shared))
	for i, total := range totals {
		saving += weights[i] * (math.Abs(total-present) - math.Abs(total-shared))
	}
	return saving > solve.TieMargin*l1*math.Abs(shared-present)
}

// land returns an entry's new value, or the zero or limit that it misses only by the rounding of a number of the given size.
func (s *workingSet) land(entry int, value, size float64) float64 {
	const rounding = 1e-14
	for _, stop := range [...]float64{0, s.lower[entry], s.upper[entry]} {
		if math.Abs(value-stop) <= rounding*(math.Abs(value)+math.Abs(size)) {
			return stop
		}
	}
	return min(max(value, s.lower[entry]), s.upper[entry])
}

// handOver gives the whole effect to the cheaper of two variables with the same rows, or to the parent if they tie.
func (s *workingSet) handOver(parent, child int) bool {
	from, to := child, parent
	if s.terms[child].l1 < s.terms[parent].l1*(1-solve.TieMargin) {
		from, to = parent, child
	}
	moved := s.inUse(s.coef, from)
	for k, b := range s.entries(s.coef, from) {
		s.coef[to*s.columns+k] += b
	}
	clear(s.entries(s.coef, from))
	return moved
}

// shiftColumns takes their mean from a variable's coefficients or, under an l1 norm, their median. Of two medians the
// tie rule takes the one that leaves more zeros, and then the lower.
func (s *workingSet) shiftColumns(v int, ties bool) bool {
	b, first, sparse := s.entries(s.coef, v), v*s.columns, s.terms[v].l1 > 0 && !s.Together
	if !s.inUse(s.coef, v) || sparse && s.terms[v].l2 > 0 {
		return false
	}
	shift, above, below := 0.0, 0, 0
	for _, value := range b {
		shift += value / float64(len(b))
		if value > 0 {
			above++
		} else if value < 0 {
			below++
		}
	}
	if sparse {
		if 2*max(above, below) < len(b) {
			return false
		}
		sorted := slices.Sorted(slices.Values(b))
		low, high := sorted[(len(b)-1)/2], sorted[len(b)/2]
		lows, highs := len(b)/2-slices.Index(sorted, low), 0
		for _, value := range sorted[len(b)/2:] {
			if value == high {
				highs++
			}
		}
		switch {
		case !ties:
			shift = min(max(0, low), high)
		case highs > lows:
			shift = high
		default:
			shift = low
		}
	}
	for k, value := range b {
		shift = min(max(shift, value-s.upper[first+k]), value-s.lower[first+k])
	}
	for k := range b {
		b[k] = s.land(first+k, b[k]-shift, shift)
	}
	return sparse && shift != 0
}
