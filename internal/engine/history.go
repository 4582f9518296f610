package engine

import (
	"math"
	"slices"

	"example.com/riata/internal/solve"
	"example.com/riata/internal/tune"
)

// A history is what a search remembers of one fold's path at one tau.
type history struct {
	// last is the latest solution, and best that of the least loss so far. Further lambdas start from them.
	last, best *solve.Solution
	loss       float64
	// recent holds the latest fits, oldest first. A path ends soon after its best, so the choice is seldom older.
	recent []foldFit
	bytes  int
}

// A pathKey names a history.
type pathKey struct {
	tau  float64
	fold int
}

// A foldFit is a solution outside a fold, and its place in the cell that holds its scores.
type foldFit struct {
	lambda, relaxation float64
	solution           *solve.Solution
	cell               *tune.Cell
	index              int
}

// nearest returns the solution to start from for a lambda, or nil.
func (h *history) nearest(lambda float64) *solve.Solution {
	if h == nil {
		return nil
	}
	if h.last != nil && math.Abs(math.Log(h.best.Lambda/lambda)) < math.Abs(math.Log(h.last.Lambda/lambda)) {
		return h.best
	}
	return h.last
}

// advance takes the next plain solution, and its held-out loss.
func (h *history) advance(s *solve.Solution, loss float64) {
	if h.best == nil || loss < h.loss {
		h.best, h.loss = s, loss
	}
	h.last = s
}

// remember adds a fit, and forgets those of earlier lambdas, with their groups' scores, down to so many bytes.
func (h *history) remember(fit foldFit, budget int) {
	h.recent, h.bytes = append(h.recent, fit), h.bytes+footprint(fit.solution)
	for h.bytes > budget && h.recent[0].cell != fit.cell {
		h.recent[0].cell.Groups = nil
		h.bytes -= footprint(h.recent[0].solution)
		h.recent = slices.Delete(h.recent, 0, 1)
	}
}

// at returns the fit at a choice, if it is remembered.
func (h *history) at(c Choice) (fit foldFit, found bool) {
	if h == nil {
		return fit, false
	}
	k := slices.IndexFunc(h.recent, func(fit foldFit) bool { return fit.lambda == c.Lambda && fit.relaxation == c.Relaxation })
	if k < 0 {
		return fit, false
	}
	return h.recent[k], true
}

// footprint is about how many bytes a solution takes, with a score for each of its groups.
func footprint(s *solve.Solution) int {
	const term, block, level = 12, 64, 24
	bytes := term*len(s.Common.Index) + block*(1+len(s.Deviations)) + level*len(s.GroupIntercepts)
	for _, d := range s.Deviations {
		bytes += term * len(d.Index)
	}
	for _, class := range s.Classes {
		bytes += footprint(class)
	}
	return bytes
}
