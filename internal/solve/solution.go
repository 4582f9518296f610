package solve

import (
	"math"

	"example.com/riata/internal/each"
)

// blocks returns the common part and then the deviations, padded with empty ones to the given count.
func (s *Solution) blocks(count int) []Block {
	blocks := make([]Block, count)
	blocks[0] = s.Common
	copy(blocks[1:], s.Deviations)
	return blocks
}

// solution applies the tie rule to a certified point. The linear predictor is valid until the solver next works.
func (s *solver) solution(p *point, c certificate) (*Solution, []float64) {
	tied := &s.copied
	tied.set(p)
	s.splitter.resplit(s.set, tied.coef, true, nil, nil)
	s.set.centreLevels(tied.coef)
	solution := &Solution{
		Lambda: p.lambda, Loss: c.loss, Objective: c.objective, Gap: c.gap,
		Iterations: p.iterations, Converged: c.gap <= s.settings.Tolerance || c.withinSlack,
	}
	intercepts := s.compress(tied.coef, solution)
	s.placeIntercepts(solution, intercepts, tied.eta)

	// A group with no rows is predicted by the common part alone, which a tie may just have moved.
	for g, share := range s.x.Shares {
		if lo, hi := s.x.Span(g); share == 0 && hi > lo {
			clear(tied.eta[lo:hi])
			s.x.Mul(g, s.set.block(0), tied.coef, tied.eta[lo:hi])
			for i := lo; i < hi; i++ {
				tied.eta[i] += solution.Intercept - intercepts[0]
			}
		}
	}
	return solution, tied.eta
}

// compress gives a solution its non-zero features, and returns each block's intercept.
func (s *solver) compress(coef []float64, solution *Solution) (intercepts []float64) {
	count := countNonzeros(coef) - countNonzeros(gathered(coef, s.set.levels, s.byGroup))
	index, values := make([]int32, count+1), make([]float64, count+1)
	intercepts = make([]float64, s.blocks())
	end := 0
	for b := range intercepts {
		from, to, first := s.set.starts[b], s.set.starts[b+1], end
		if to > from && s.set.cols[to-1] == s.ones {
			to--
			intercepts[b] = coef[to]
		}
		for k := from; k < to; k++ {
			index[end], values[end] = int32(s.set.cols[k]), coef[k]
			if coef[k] != 0 {
				end++
			}
		}
		switch block := (Block{index[first:end:end], values[first:end:end]}); {
		case b == 0:
			solution.Common = block
		case end > first:
			solution.Deviations = each.Resize(solution.Deviations, s.x.Groups())
			solution.Deviations[b-1] = block
		}
	}
	if solution.Deviations == nil && s.problem.DeviationWeights != nil { // many groups' empty blocks would outweigh the rest
		s.noDeviations = each.Resize(s.noDeviations, s.x.Groups())
		solution.Deviations = s.noDeviations
	}
	return intercepts
}

// placeIntercepts turns the blocks' intercepts into those that the Problem has.
func (s *solver) placeIntercepts(solution *Solution, intercepts, eta []float64) {
	if s.traits.ShiftInvariant {
		for g, shift := range intercepts[1:] {
			for i := s.x.Starts[g]; i < s.x.Starts[g+1]; i++ {
				eta[i] -= shift
			}
		}
		return
	}
	solution.Intercept = intercepts[0]
	if s.problem.InterceptWeights == nil {
		return
	}
	solution.GroupIntercepts = intercepts[1:]
	if s.problem.Intercept && math.IsInf(s.interceptWeights[0], 1) { // free group intercepts stood in for a0
		for g, share := range s.x.Shares {
			solution.Intercept += share * intercepts[g+1]
		}
		for g, share := range s.x.Shares {
			if share > 0 {
				solution.GroupIntercepts[g] -= solution.Intercept
			}
		}
	}
}

// load makes a Solution the last point, less any coefficient that this problem holds at 0.
func (s *solver) load(from *Solution) {
	var variables []variable
	var values []float64
	add := func(block, j int, value float64) {
		if value != 0 && s.allowed(block, j) {
			variables, values = append(variables, variable{int32(block), int32(j)}), append(values, value)
		}
	}
	blocks := from.blocks(s.blocks())
	intercepts := make([]float64, s.blocks())
	intercepts[0] = from.Intercept
	copy(intercepts[1:], from.GroupIntercepts)
	for b := range s.blocks() {
		for k, j := range blocks[b].Index {
			add(b, int(j), blocks[b].Value[k])
		}
		if b > 0 && !s.allowed(0, s.ones) {
			intercepts[b] += from.Intercept
		}
		add(b, s.ones, intercepts[b])
	}

	p := s.last
	s.rebuild([][]variable{variables}, true, p)
	clear(p.coef)
	p.dual = p.dual[:0]
	for i, v := range variables {
		p.coef[s.set.find(int(v.block), int(v.col))] = values[i]
	}
	s.setPredictors(s.set, []*point{p})
}
