package private

import "example.com/riata/internal/mpc"

// A staircase is a secret value's place among public edges, from which any function of that place follows with no round.
type staircase struct {
	below mpc.Vec
	ones  mpc.Vec
	edges int
}

// climb compares each element of x with edge(0) < edge(1) < ... < edge(edges-1).
func (s *session) climb(x mpc.Vec, edges int, edge func(k int) float64) staircase {
	steps := s.Constant(edges, func(k int) mpc.Word { return mpc.Fixed(edge(k)) })
	return staircase{s.IsNegative(x.Stretch(edges).Sub(steps.Tile(x.Len())), mpc.Exact), s.Ones(x.Len()), edges}
}

// value returns of(k) for each element that has reached k edges.
func (s staircase) value(of func(k int) mpc.Word) mpc.Vec {
	drops := make([]mpc.Word, s.edges)
	for k := range drops {
		drops[k] = of(k).Sub(of(k + 1))
	}
	values := s.below.TimesEach(func(i int) mpc.Word { return drops[i%s.edges] }).Sums(s.edges)
	values.AddTimes(s.ones, of(s.edges))
	return values
}
