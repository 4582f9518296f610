package blocks

import (
	"slices"

	"example.com/riata/internal/design/hierarchy"
	"example.com/riata/internal/each"
)

// A workingSet holds the variables that may move, in order of feature and then of block. Its vectors have an
// entry for each variable and column: variable v's are at v*columns and after.
type workingSet struct {
	*model
	variables []variable
	terms     []term
	// origins holds each variable's place in the set before this one, or -1.
	origins []int32

	// earlier holds the solution before the last, and diagonal the curvature of the loss in each entry.
	coef, slope, earlier, diagonal []float64
	lower, upper                   []float64
	// perSize is 1 over the root mean square of the entry's feature. spread is what diagonal would be for a feature that
	// is alike in all blocks, under a curvature of 1 in every row.
	perSize, spread []float64
	// bound and ridge are the penalty at the current lambda: bound*|b| + ridge*b*b/2.
	bound, ridge []float64

	// The forest's nodes are the variables. It relates the close families alone.
	hierarchy.Forest
	families []siblings
	latest   []int32 // scratch space, by block
}

// siblings are the variables of one feature and one branch that have the same nearest ancestor in the set. They are
// close if they cover enough of it that steps should take them and it together.
type siblings struct {
	parent int32
	cells  int // that they cover
	close  bool
}

// closeShare is the share of its cells that they must then cover. It was set by timing.
const closeShare = 0.2

// A finding lists variables, in the set's order, each with its slopes and with its place in the set, or -1.
type finding struct {
	variables []variable
	slopes    []float64
	origins   []int32
}

func (f *finding) add(v variable, slopes []float64, origin int) {
	f.variables, f.slopes, f.origins = append(f.variables, v), append(f.slopes, slopes...), append(f.origins, int32(origin))
}

// fill makes the set the variables found, with what the old set knew of them. It returns the places of the others.
func (s *workingSet) fill(found []finding, old *workingSet) (fresh []int32) {
	s.variables, s.origins = s.variables[:0], s.origins[:0]
	for _, f := range found {
		s.variables, s.origins = append(s.variables, f.variables...), append(s.origins, f.origins...)
	}
	size := len(s.variables) * s.columns
	s.terms, s.slope, s.bound, s.ridge = each.Zeros(s.terms, len(s.variables)), each.Zeros(s.slope, size), each.Zeros(s.bound, size), each.Zeros(s.ridge, size)
	s.coef, s.earlier, s.diagonal = s.carry(old.coef, s.coef), s.carry(old.earlier, s.earlier), s.carry(old.diagonal, s.diagonal)
	s.lower, s.upper = s.carry(old.lower, s.lower), s.carry(old.upper, s.upper)
	s.perSize, s.spread = s.carry(old.perSize, s.perSize), s.carry(old.spread, s.spread)
	for v, origin := range s.origins {
		if origin >= 0 {
			s.terms[v] = old.terms[origin]
		} else {
			s.describe(v)
			fresh = append(fresh, int32(v))
		}
	}
	s.relate()
	return fresh
}

// carry returns a vector of the set before as one of this set, with 0 for each new variable.
func (s *workingSet) carry(old, storage []float64) []float64 {
	carried := each.Zeros(storage, len(s.origins)*s.columns)
	for k := range s.columns {
		for v, origin := range s.origins {
			if origin >= 0 {
				carried[v*s.columns+k] = old[int(origin)*s.columns+k]
			}
		}
	}
	return carried
}

func (s *workingSet) describe(v int) {
	at := s.variables[v]
	size := s.X.Size(int(at.feature))
	s.terms[v] = s.term(at)
	for k := range s.columns {
		e := v*s.columns + k
		s.perSize[e], s.spread[e] = 1/size, s.blocks[at.block].share*size*size
		s.lower[e], s.upper[e] = s.limits(at, k)
	}
}

// relate finds the families.
func (s *workingSet) relate() {
	count := len(s.variables)
	s.Width = s.columns
	s.latest = each.Zeros(s.latest, len(s.blocks)) // each block's last variable so far, plus 1
	s.FamilyOf, s.FirstFamily = each.Zeros(s.FamilyOf, count), each.Zeros(s.FirstFamily, count+1)
	first := int32(0) // of the feature's variables
	for v, at := range s.variables {
		if at.feature != s.variables[first].feature {
			first = int32(v)
		}
		s.latest[at.block] = int32(v) + 1
		for b := int(at.block); b > 0 && s.FamilyOf[v] == 0; {
			b = s.Blocks[b].Parent
			if parent := s.latest[b]; parent > first {
				s.FamilyOf[v] = parent // until the families are numbered
				s.FirstFamily[parent] = max(s.FirstFamily[parent], s.rank(v, parent-1)+1)
			}
		}
	}
	s.FirstFamily[0] = 1
	for v := range count {
		s.FirstFamily[v+1] += s.FirstFamily[v]
	}
	s.families = each.Zeros(s.families, int(s.FirstFamily[count]))
	for v, parent := range s.FamilyOf {
		if parent > 0 {
			s.FamilyOf[v] = s.FirstFamily[parent-1] + s.rank(v, parent-1)
			f := &s.families[s.FamilyOf[v]]
			f.parent = parent - 1
			f.cells += s.cells(v)
			f.close = float64(f.cells) >= closeShare*float64(s.cells(int(f.parent)))
		}
	}
	s.Related = s.Related[:0]
	for v, family := range s.FamilyOf {
		if !s.families[family].close {
			s.FamilyOf[v] = 0
		}
		if s.FamilyOf[v] > 0 || slices.ContainsFunc(s.families[s.FirstFamily[v]:s.FirstFamily[v+1]], func(f siblings) bool { return f.close }) {
			s.Related = append(s.Related, int32(v))
		}
	}
}

func (s *workingSet) cells(v int) int { return len(s.blocks[s.variables[v].block].cells) }

// rank says which of its parent's families a variable is in.
func (s *workingSet) rank(v int, parent int32) int32 {
	if s.variables[parent].block > 0 {
		return 0
	}
	return int32(s.blocks[s.variables[v].block].branch)
}

func (s *workingSet) setLambda(lambda float64) {
	for k := range s.columns {
		for v, t := range s.terms {
			s.bound[v*s.columns+k], s.ridge[v*s.columns+k] = lambda*t.l1, lambda*t.l2+t.ridge
		}
	}
}

// entries returns a variable's part of a vector.
func (s *workingSet) entries(vector []float64, v int) []float64 {
	return vector[v*s.columns:][:s.columns]
}

// inUse reports whether any of a variable's entries in a vector is not 0.
func (s *workingSet) inUse(vector []float64, v int) bool {
	return slices.ContainsFunc(s.entries(vector, v), func(b float64) bool { return b != 0 })
}
