package engine

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/family"
	"example.com/riata/internal/levels"
	"example.com/riata/internal/model"
	"example.com/riata/internal/solve"
	"example.com/riata/internal/spec"
)

// This file finds the variances of the levels of several groupings, or of several classes, from the same pilots as for one.

// findSeveralLevels is FindLevels for those. Only rows at hand can have them.
func (f *Fitter) findSeveralLevels(ctx context.Context, whole *Split) error {
	s, groupings, pilots := f.LevelSample(), f.levelGroupings(), levels.Pilots
	groups := 0
	for _, g := range groupings {
		groups = max(groups, g.Groups)
	}
	exact := slices.Equal(f.Options.Lambdas, []float64{0}) && levels.Affordable(f.Base.Rows, min(groups, f.Base.Rows/2), s.Features)
	if exact {
		pilots = mostExactPilots
	}
	p := &Pilot{Lambda: math.Inf(1)}
	for round := 0; ; round++ {
		p.Fitter = f.Piloting(groupings[0].Rho)
		p.setLevels(groupings, 0)
		columns, err := p.solveSeveral(ctx, whole)
		if err != nil {
			return err
		}
		before := slices.Clone(groupings)
		noise := s.EstimateEach(groupings, columns, exact)
		settled := slices.EqualFunc(before, groupings, func(a, b levels.Grouping) bool { return math.Abs(a.Rho-b.Rho) <= settledRho*a.Rho })
		if round == pilots || p.Lambda == 0 && settled {
			f.setLevels(groupings, noise)
			f.setLevelErrors(slices.Concat(s.Errors(groupings, columns, noise)...))
			return nil
		}
		p.Lambda = 0
		for k := 0; k < len(columns) && !exact; k++ {
			p.Lambda += s.Lambda(&columns[k].Residuals, levels.Estimate{Noise: noise}) / float64(len(columns))
		}
	}
}

// reviseSeveralLevels is reviseLevels for several groupings, given the noise that the search found. If one rho is worth
// raising, the others keep their variances under that noise.
func (f *Fitter) reviseSeveralLevels(noise float64) (revised bool) {
	s, groupings := f.LevelSample(), f.levelGroupings()
	for k, grouping := range f.Base.Groupings {
		if g := &groupings[k]; !g.Known {
			rho, raised := raisedRho(s, grouping.Levels, g.Groups, noise)
			g.Rho, revised = rho, revised || raised
			if !raised && noise > 0 {
				g.Rho = max(rho, min(grouping.Levels.Variance/noise, levels.Largest*s.FirstRho()))
			}
		}
	}
	if revised {
		shares := make([]float64, len(groupings[0].OfCell))
		for k, cell := range f.Present {
			shares[cell] = f.Base.Groups[k].Weight / s.Weight
		}
		f.setLevels(groupings, noise)
		f.setLevelErrors(slices.Concat(s.Errors(groupings, []levels.Column{{Residuals: levels.Residuals{Curvatures: shares}}}, noise)...))
	}
	return revised
}

// levelGroupings describes the groupings, each with the rho to start from. Nothing tells a lone group's
// level from the intercept, or that of groups of one row from the noise.
func (f *Fitter) levelGroupings() []levels.Grouping {
	cells := 0
	for _, block := range f.Blocks[1:] {
		if block.Grouping == 0 {
			cells += len(block.Groups)
		}
	}
	groupings, present := make([]levels.Grouping, max(1, len(f.Groupings))), make([]int, max(1, len(f.Groupings)))
	for _, block := range f.Blocks[1:] {
		g := &groupings[block.Grouping]
		if g.OfCell == nil {
			g.OfCell, g.Nested = make([]int32, cells), block.Parent > 0
		}
		for _, cell := range block.Groups {
			g.OfCell[cell] = int32(g.Groups)
		}
		g.Groups++
	}
	for _, b := range f.Listed {
		present[f.Blocks[1+b].Grouping]++
	}
	for k := range groupings {
		switch g := &groupings[k]; {
		case f.Groupings != nil && spec.RhoOf(f.Options, f.Groupings[k].Column) != nil:
			g.Rho, g.Known = *spec.RhoOf(f.Options, f.Groupings[k].Column), true
		case present[k] == 1 || present[k] == f.Base.Rows || g.Nested && present[k] == present[k-1]:
			g.Known = true
		default:
			g.Rho = f.LevelSample().FirstRho()
		}
	}
	return groupings
}

func (f *Fitter) setLevels(groupings []levels.Grouping, noise float64) {
	f.Base.Groupings = slices.Clone(f.Base.Groupings) // copies of the fitter share it
	for k, g := range groupings {
		found := &model.Levels{Rho: g.Rho, Variance: g.Rho * noise, Noise: noise}
		if f.Groupings == nil {
			f.Base.Levels = found
		} else {
			f.Base.Groupings[k].Levels = found
		}
	}
}

func (f *Fitter) setLevelErrors(byBlock []float64) {
	floats.Scale(f.levelDoubt(), byBlock)
	if f.Groupings != nil {
		f.LevelErrors = byBlock
		return
	}
	for k, g := range f.Present {
		f.Base.Groups[k].LevelSE = byBlock[g]
	}
}

// solveSeveral solves the pilot, and sums up its residuals in each column.
func (p *Pilot) solveSeveral(ctx context.Context, whole *Split) (columns []levels.Column, err error) {
	problem, t := whole.Problem(p.Fitter, math.Inf(1)), p.Task(p.Options.Threads)
	t.Start = p.leap()
	err = p.SolvePath(ctx, problem, []float64{p.Lambda}, t, func(_ int, s *solve.Solution, eta []float64) error {
		p.Start = s
		if s.Classes == nil {
			columns = []levels.Column{p.column(*p.Residuals(problem, s, eta), s)}
		} else {
			columns = p.classColumns(problem, s, eta)
		}
		return nil
	})
	return columns, err
}

// column gives residuals by cell the levels of a solution by block.
func (p *Pilot) column(r levels.Residuals, s *solve.Solution) levels.Column {
	c := levels.Column{Residuals: r, ByGrouping: make([][]float64, max(1, len(p.Groupings))), Scale: 1}
	c.Levels = make([]float64, len(r.Slopes))
	for k := range c.ByGrouping {
		c.ByGrouping[k] = make([]float64, len(r.Slopes))
	}
	for b, block := range p.Blocks[1:] {
		for _, cell := range block.Groups {
			c.ByGrouping[block.Grouping][cell] = s.GroupIntercepts[b]
			c.Levels[cell] += s.GroupIntercepts[b]
		}
	}
	return c
}

func (p *Pilot) classColumns(problem *solve.Problem, s *solve.Solution, eta []float64) (columns []levels.Column) {
	x, shares := problem.X, make([]float64, len(s.Classes))
	resid, curvature := make([]float64, len(eta)), make([]float64, len(eta))
	deviance := 2 * problem.Loss.Eval(0, eta, resid)
	problem.Loss.Curvature(0, eta, curvature)
	for k, class := range s.Classes {
		r := levels.Residuals{Deviance: deviance, Curvatures: sumsByGroup(x.Starts, curvature[k*x.Rows:]), Slopes: sumsByGroup(x.Starts, resid[k*x.Rows:])}
		columns = append(columns, p.column(r, class))
	}
	family.Probabilities(eta, len(shares), resid)
	for k := range shares {
		shares[k] = floats.Dot(x.Weights, resid[k*x.Rows:][:x.Rows])
	}
	levels.Contrast(columns, shares)
	return columns
}

func sumsByGroup(starts []int, values []float64) []float64 {
	sums := make([]float64, len(starts)-1)
	for g := range sums {
		sums[g] = floats.Sum(values[starts[g]:starts[g+1]])
	}
	return sums
}
