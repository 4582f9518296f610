package solve

import (
	"cmp"
	"math"
	"slices"

	"example.com/riata/internal/each"
)

// A workingSet lists the coefficients that an engine may move, called variables, block by block and
// by ascending column. It is never changed once built.
type workingSet struct {
	starts []int // block b is variables starts[b]:starts[b+1]
	cols   []int
	l1, l2 []float64 // the penalty at lambda 1
	// perUnit is 1 over what a variable's violation is measured against, at lambda 1.
	perUnit []float64
	// levels lists the variables that are random levels.
	levels       []int
	levelRidge   float64
	hasIntercept bool
}

// A variable names a coefficient.
type variable struct{ block, col int32 }

// newWorkingSet merges lists of variables. Within each list, each block's columns must ascend.
func (m *model) newWorkingSet(kept []variable, found ...[]variable) *workingSet {
	next := make([]int, m.blocks()+1)
	lists := append([][]variable{kept}, found...)
	for _, list := range lists {
		for _, v := range list {
			next[v.block+1]++
		}
	}
	for b := range m.blocks() {
		next[b+1] += next[b]
	}
	total := next[m.blocks()]
	byBlock := make([]int, total)
	place := func(list []variable) {
		for _, v := range list {
			byBlock[next[v.block]] = int(v.col)
			next[v.block]++
		}
	}
	place(kept)
	keptEnds := slices.Clone(next)
	for _, list := range found {
		place(list)
	}

	s := &workingSet{starts: make([]int, m.blocks()+1), cols: make([]int, 0, total), levelRidge: m.levelRidge, hasIntercept: m.interceptWeights[0] == 0}
	first := 0
	for b := range m.blocks() {
		s.cols = appendUnion(s.cols, byBlock[first:keptEnds[b]], byBlock[keptEnds[b]:next[b]])
		s.starts[b+1], first = len(s.cols), next[b]
	}
	size := len(s.cols)
	s.l1, s.l2, s.perUnit = make([]float64, size), make([]float64, size), make([]float64, size)
	for b := range m.blocks() {
		for k := s.starts[b]; k < s.starts[b+1]; k++ {
			s.l1[k], s.l2[k] = m.penalty(b, s.cols[k])
			unit := s.l1[k] + s.l2[k]*m.unit
			if unit == 0 && b > 0 {
				unit = math.Sqrt(m.x.Shares[b-1])
			}
			s.perUnit[k] = 1 / cmp.Or(unit, 1)
		}
		if size > 0 && m.hasLevel(b) {
			s.levels = append(s.levels, s.starts[b+1]-1)
		}
	}
	return s
}

func appendUnion(out, a, b []int) []int {
	for len(a) > 0 && len(b) > 0 {
		col := min(a[0], b[0])
		out = append(out, col)
		if a[0] == col {
			a = a[1:]
		}
		if b[0] == col {
			b = b[1:]
		}
	}
	return append(append(out, a...), b...)
}

// variablesUpTo lists the allowed coefficients whose penalty weight is at most limit.
func (m *model) variablesUpTo(limit float64) []variable {
	var list []variable
	anyDeviation := limit > 0 || slices.Contains(m.deviation, 0)
	for b := range m.blocks() {
		first := 0
		if b > 0 && !anyDeviation && m.groupWeights[b-1] > limit {
			first = m.ones
		}
		for j := first; j <= m.ones; j++ {
			if m.weight(b, j) <= limit && m.allowed(b, j) {
				list = append(list, variable{int32(b), int32(j)})
			}
		}
	}
	return list
}

// variables lists those that satisfy keep.
func (s *workingSet) variables(keep func(k int) bool) []variable {
	list := make([]variable, 0, len(s.cols))
	for b := range len(s.starts) - 1 {
		for k := s.starts[b]; k < s.starts[b+1]; k++ {
			if keep(k) {
				list = append(list, variable{int32(b), int32(s.cols[k])})
			}
		}
	}
	return list
}

// eachVariable visits variables lo:hi, with their blocks.
func (s *workingSet) eachVariable(lo, hi int, visit func(block, k int)) {
	b, _ := slices.BinarySearch(s.starts[1:], lo)
	for k := lo; k < hi; k++ {
		for k >= s.starts[b+1] {
			b++
		}
		visit(b, k)
	}
}

func (s *workingSet) free(k int) bool { return s.l1[k] == 0 && s.l2[k] == 0 }

func (s *workingSet) block(b int) []int { return s.cols[s.starts[b]:s.starts[b+1]] }

// find returns the variable of column j in a block, or -1.
func (s *workingSet) find(block, j int) int {
	if k, found := slices.BinarySearch(s.block(block), j); found {
		return s.starts[block] + k
	}
	return -1
}

// penalty is that of coef, at lambda 1.
func (s *workingSet) penalty(coef []float64) float64 {
	sum, l1, l2 := 0.0, s.l1[:len(coef)], s.l2[:len(coef)]
	for k, b := range coef {
		sum += l1[k]*math.Abs(b) + 0.5*l2[k]*b*b
	}
	return sum
}

// violation is how far a coefficient is from optimal, given minus the gradient of the smooth terms.
func violation(coef, slope, l1 float64) float64 {
	if coef == 0 {
		return math.Abs(slope) - l1
	}
	return math.Abs(slope - math.Copysign(l1, coef))
}

// worstViolation returns the largest violation, in units, given the slopes of the loss.
func (s *workingSet) worstViolation(coef, slopes []float64, lambda float64) (worst float64) {
	for k, b := range coef {
		if excess := violation(b, slopes[k]-lambda*s.l2[k]*b, lambda*s.l1[k]) * s.perUnit[k]; excess > worst {
			worst = excess
		}
	}
	return worst
}

// A point is a value for each variable of a working set, and the linear predictor that it gives.
type point struct {
	lambda     float64
	coef, eta  []float64
	iterations int
	// settled says that an engine met its goal here, so that the non-zeros are optimal on their own.
	settled bool
	// dual, unless it is empty, is a dual point for the certificate. loss is then set too, and bound is the
	// loss's dual at it.
	dual        []float64
	loss, bound float64
}

func (p *point) set(from *point) {
	p.coef, p.eta = append(p.coef[:0], from.coef...), append(p.eta[:0], from.eta...)
	p.dual = p.dual[:0]
}

// shorten leaves p the given share of the way from the centre.
func (p *point) shorten(centre *point, share float64) {
	for k, b := range centre.coef {
		p.coef[k] = b + share*(p.coef[k]-b)
	}
	for i, eta := range centre.eta {
		p.eta[i] = eta + share*(p.eta[i]-eta)
	}
}

// sources returns where each variable of one working set is in an earlier one, or that one's size.
func sources(from, to *workingSet) []int32 {
	source := make([]int32, len(to.cols))
	for b := range len(to.starts) - 1 {
		old, end := from.starts[b], from.starts[b+1]
		for k := to.starts[b]; k < to.starts[b+1]; k++ {
			for old < end && from.cols[old] < to.cols[k] {
				old++
			}
			source[k] = int32(len(from.cols))
			if old < end && from.cols[old] == to.cols[k] {
				source[k] = int32(old)
			}
		}
	}
	return source
}

// carry moves points from one working set to another, which must hold all their non-zeros.
func carry(from, to *workingSet, points ...*point) {
	source := sources(from, to)
	padded := make([]float64, len(from.cols)+1)
	for _, p := range points {
		copy(padded, p.coef)
		p.coef = each.Resize(p.coef, len(source))
		for k, old := range source {
			p.coef[k] = padded[old]
		}
	}
}
