package coef

import "slices"

// A Class holds the coefficients of one class of a multinomial outcome. Its fields are as in a Solution.
type Class struct {
	Intercept       float64   `json:"intercept"`
	GroupIntercepts []float64 `json:"group_intercepts"`
	Common          Effects   `json:"common"`
	Deviations      []Effects `json:"deviations"`
}

// OfClass returns the solution with class k's coefficients as its own, and with no Classes.
func (s Solution) OfClass(k int) Solution {
	c := s.Classes[k]
	s.Intercept, s.GroupIntercepts, s.Common, s.Deviations, s.Classes = c.Intercept, c.GroupIntercepts, c.Common, c.Deviations, nil
	return s
}

// Plus returns the sum of two blocks' effects.
func (e Effects) Plus(other Effects) (sum Effects) {
	switch {
	case len(other.Index) == 0:
		return e
	case len(e.Index) == 0:
		return other
	}
	room := len(e.Index) + len(other.Index)
	sum = Effects{slices.Grow(sum.Index, room), slices.Grow(sum.Value, room)}
	e.VisitWith(other, func(j int, a, b float64) bool {
		sum.Index, sum.Value = append(sum.Index, int32(j)), append(sum.Value, a+b)
		return true
	})
	return sum
}
