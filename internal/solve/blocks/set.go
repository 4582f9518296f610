package blocks

import "slices"

// A workingSet holds the variables that may move, in order of feature and then of block. Its vectors have an
// entry for each variable and column: variable v's are at v*columns and after.
type workingSet struct {
	*model
	variables []variable
	terms     []term
	// perSize is 1 over the root mean square of each variable's feature.
	perSize []float64

	// earlier holds the solution before the last, and diagonal the curvature of the loss in each entry.
	coef, slope, earlier, diagonal []float64
	lower, upper                   []float64
	// spread is what diagonal would be for a typical column, under a curvature of 1 in every row.
	spread []float64
	// bound and ridge are the penalty at the current lambda: bound*|b| + ridge*b*b/2.
	bound, ridge []float64

	// Each variable belongs to one family, or to family 0, which stands for none. Variable v is the parent of
	// families[firstFamily[v]:firstFamily[v+1]].
	familyOf, firstFamily []int32
	families              []siblings
	latest                []int32 // scratch space, by block
}

// siblings are the variables of one feature and one branch that have the same nearest ancestor in the set.
type siblings struct {
	parent int32
	cells  int // that they cover
}

// A finding lists variables, in the set's order, with their slopes.
type finding struct {
	variables []variable
	slopes    []float64
	// known holds each one's place in the working set, or -1.
	known []int32
}

func (f *finding) add(v variable, slopes []float64, known int) {
	f.variables, f.slopes, f.known = append(f.variables, v), append(f.slopes, slopes...), append(f.known, int32(known))
}

// fill makes the set the variables found, with what the old set knew of them. It returns the places of the others.
func (s *workingSet) fill(found []finding, old *workingSet) (fresh []int32) {
	count, width := 0, s.columns
	for _, f := range found {
		count += len(f.variables)
	}
	for _, vector := range []*[]float64{&s.coef, &s.earlier, &s.diagonal, &s.spread, &s.lower, &s.upper, &s.bound, &s.ridge} {
		*vector = zeros(*vector, count*width)
	}
	s.variables, s.slope, s.terms, s.perSize = s.variables[:0], s.slope[:0], zeros(s.terms, count), zeros(s.perSize, count)
	v := 0
	for _, f := range found {
		s.variables, s.slope = append(s.variables, f.variables...), append(s.slope, f.slopes...)
		for _, was := range f.known {
			if was < 0 {
				s.describe(v)
				fresh = append(fresh, int32(v))
			} else {
				s.terms[v], s.perSize[v] = old.terms[was], old.perSize[was]
				for k := range width {
					to, from := v*width+k, int(was)*width+k
					s.coef[to], s.earlier[to], s.diagonal[to] = old.coef[from], old.earlier[from], old.diagonal[from]
					s.lower[to], s.upper[to], s.spread[to] = old.lower[from], old.upper[from], old.spread[from]
				}
			}
			v++
		}
	}
	s.relate()
	return fresh
}

func (s *workingSet) describe(v int) {
	at := s.variables[v]
	s.terms[v], s.perSize[v] = s.term(at), 1/s.X.Size(int(at.feature))
	for k := range s.columns {
		s.spread[v*s.columns+k] = s.blocks[at.block].share / (s.perSize[v] * s.perSize[v])
		s.lower[v*s.columns+k], s.upper[v*s.columns+k] = s.limits(at, k)
	}
}

// relate finds the families.
func (s *workingSet) relate() {
	count := len(s.variables)
	s.latest = zeros(s.latest, len(s.blocks)) // each block's last variable so far, plus 1
	s.familyOf, s.firstFamily = zeros(s.familyOf, count), zeros(s.firstFamily, count+1)
	first := int32(0) // of the feature's variables
	for v, at := range s.variables {
		if at.feature != s.variables[first].feature {
			first = int32(v)
		}
		s.latest[at.block] = int32(v) + 1
		for b := int(at.block); b > 0 && s.familyOf[v] == 0; {
			b = s.Blocks[b].Parent
			if parent := s.latest[b]; parent > first {
				s.familyOf[v] = parent // for now
				s.firstFamily[parent] = max(s.firstFamily[parent], s.rank(v, parent-1)+1)
			}
		}
	}
	s.firstFamily[0] = 1
	for v := range count {
		s.firstFamily[v+1] += s.firstFamily[v]
	}
	s.families = zeros(s.families, int(s.firstFamily[count]))
	for v, parent := range s.familyOf {
		if parent > 0 {
			f := s.firstFamily[parent-1] + s.rank(v, parent-1)
			s.familyOf[v] = f
			s.families[f] = siblings{parent - 1, s.families[f].cells + len(s.blocks[s.variables[v].block].cells)}
		}
	}
}

// rank says which of its parent's families a variable is in.
func (s *workingSet) rank(v int, parent int32) int32 {
	if s.variables[parent].block > 0 {
		return 0
	}
	return int32(s.blocks[s.variables[v].block].branch)
}

func (s *workingSet) setLambda(lambda float64) {
	for v, t := range s.terms {
		for e := v * s.columns; e < (v+1)*s.columns; e++ {
			s.bound[e], s.ridge[e] = lambda*t.l1, lambda*t.l2+t.ridge
		}
	}
}

// entries returns a variable's part of a vector.
func (s *workingSet) entries(vector []float64, v int) []float64 {
	return vector[v*s.columns:][:s.columns]
}

// inUse reports whether a variable has a coefficient that is not 0.
func (s *workingSet) inUse(v int) bool {
	return slices.ContainsFunc(s.entries(s.coef, v), func(b float64) bool { return b != 0 })
}
