package blocks

import (
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/solve"
)

// inColumn returns the part of a solution that holds one column.
func inColumn(s *solve.Solution, column int) *solve.Solution {
	if s.Classes == nil {
		return s
	}
	return s.Classes[column]
}

// effects returns a block's coefficients in one column's part of a solution, which may lack them.
func effects(s *solve.Solution, block int) solve.Block {
	switch {
	case block == 0:
		return s.Common
	case block <= len(s.Deviations):
		return s.Deviations[block-1]
	}
	return solve.Block{}
}

// emit passes on a point, unless it is an intermediate one.
func (s *solver) emit(p *point, emit solve.Emit) error {
	if p.index < 0 {
		return nil
	}
	solution, eta := s.column(p, 0), s.tried.eta
	copy(eta, p.eta)
	if s.columns > 1 {
		solution = &solve.Solution{Classes: []*solve.Solution{solution}}
		for k := 1; k < s.columns; k++ {
			solution.Classes = append(solution.Classes, s.column(p, k))
		}
	} else if s.traits.Joint { // the loss ignores the intercept
		floats.AddConst(-solution.Intercept, eta)
		solution.Intercept = 0
	}
	solution.Lambda, solution.Loss, solution.Objective = p.lambda, p.loss, p.objective
	solution.Gap, solution.Iterations, solution.Converged = p.gap, p.iterations, p.gap <= s.settings.Tolerance
	return emit(p.index, solution, eta)
}

func (s *solver) column(p *point, k int) *solve.Solution {
	levels, counts, total := make([]float64, len(s.blocks)), make([]int, len(s.blocks)), 0
	for v, at := range s.variables {
		if b := p.coef[v*s.columns+k]; int(at.feature) == s.ones {
			levels[at.block] = b
		} else if b != 0 {
			counts[at.block]++
			total++
		}
	}
	blocks, index, values := make([]solve.Block, len(s.blocks)), make([]int32, total), make([]float64, total)
	for b, count := range counts {
		blocks[b] = solve.Block{Index: index[:0:count], Value: values[:0:count]}
		index, values = index[count:], values[count:]
	}
	for v, at := range s.variables {
		if b, block := p.coef[v*s.columns+k], &blocks[at.block]; b != 0 && int(at.feature) != s.ones {
			block.Index, block.Value = append(block.Index, at.feature), append(block.Value, b)
		}
	}
	return &solve.Solution{Intercept: levels[0], Common: blocks[0], GroupIntercepts: levels[1:], Deviations: blocks[1:]}
}

// load goes to a solution, less any coefficient that this problem does not allow.
func (s *solver) load(from *solve.Solution) {
	values := map[variable][]float64{}
	set := func(v variable, column int, value float64) {
		if value != 0 && s.allowed(v) {
			if values[v] == nil {
				values[v] = make([]float64, s.columns)
			}
			values[v][column] = value
		}
	}
	for k := range s.columns {
		column := inColumn(from, k)
		for b, level := range slices.Concat([]float64{column.Intercept}, column.GroupIntercepts) {
			set(variable{int32(s.ones), int32(b)}, k, level)
		}
		for b := range s.blocks {
			block := effects(column, b)
			for at, j := range block.Index {
				set(variable{j, int32(b)}, k, block.Value[at])
			}
		}
	}
	var f finding
	for _, v := range slices.SortedFunc(maps.Keys(values), variable.compare) {
		f.add(v, values[v], -1)
	}
	s.adopt([]finding{f})
	for e, value := range f.slopes { // which here carried the coefficients
		s.coef[e] = s.land(e, value, 0)
	}
	s.restart(s.points[0])
}
