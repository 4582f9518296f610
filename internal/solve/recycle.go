package solve

import (
	"slices"
	"sync"
)

// A fit solves many paths of much the same size, several at a time. So a path leaves its memory to the next.
// No result depends on what was in it.

// A pool is a sync.Pool of one type, whose zero value is ready for use.
type pool[T any] struct{ sync.Pool }

func (p *pool[T]) get() *T {
	if value, ok := p.Get().(*T); ok {
		return value
	}
	return new(T)
}

var leftovers pool[leftover]

// A leftover is the memory that one path leaves to another.
type leftover struct {
	points     []*point
	query      []float64
	deviations []deviation
	workers    []scratch
	newton     newtonScratch
	descent    descentScratch
}

// release gives up the solver's memory. It is then unusable, but for its null fit's lambdas.
func (s *solver) release(points ...*point) {
	s.newton.release()
	for _, p := range append(points, s.earlier, s.last) {
		if p != nil && !slices.Contains(s.spare, p) {
			s.spare = append(s.spare, p)
		}
	}
	leftovers.Put(&leftover{s.spare, s.checker.query.Resid, s.newton.deviations, s.newton.scratch, s.newton.newtonScratch, s.descent.descentScratch})
}
