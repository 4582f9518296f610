package engine

import (
	"context"
	"math"

	"example.com/riata/internal/solve"
	"example.com/riata/internal/solve/blocks"
	"example.com/riata/internal/spec"
)

// This file states a problem that is no arrow to the solver of any blocks and columns.

// BlockProblem returns one of the fitter's problems, whose weights are by block, with the blocks' rows.
func (f *Fitter) BlockProblem(base *solve.Problem) *blocks.Problem {
	p := &blocks.Problem{
		X: base.X, Loss: base.Loss, Columns: len(f.Columns), Together: f.Options.Together,
		Ridge: base.Ridge, Unit: base.Unit, Within: base.Within, Blocks: make([]blocks.Block, len(f.Blocks)),
	}
	p.Blocks[0] = blocks.Block{Weight: 1, Factors: base.CommonFactors}
	if base.Intercept {
		p.Blocks[0].Level = &blocks.Level{}
	}
	for b, block := range f.Blocks[1:] {
		own := blocks.Block{
			Groups: block.Groups, Parent: block.Parent, Grouping: block.Grouping,
			Weight: math.Inf(1), Factors: base.DeviationFactors, Level: f.level(base, b),
		}
		if base.DeviationWeights != nil {
			own.Weight = base.DeviationWeights[b]
		}
		p.Blocks[1+b] = own
	}
	f.limitCommon(p)
	return p
}

// level returns the penalty of the level of the b-th block after the first, or nil if it has none.
func (f *Fitter) level(base *solve.Problem, b int) *blocks.Level {
	if base.InterceptWeights == nil {
		return nil
	}
	if f.Groupings == nil || f.Options.GroupIntercepts != spec.Random {
		return &blocks.Level{Weight: base.InterceptWeights[b], Ridge: base.LevelRidge}
	}
	if rho := f.Base.Groupings[f.Blocks[1+b].Grouping].Levels.Rho; rho > 0 {
		return &blocks.Level{Ridge: 1 / (base.X.Total * rho)}
	}
	return &blocks.Level{Weight: math.Inf(1)}
}

// solveBlocks is SolvePath for a problem that is no arrow.
func (f *Fitter) solveBlocks(ctx context.Context, base *solve.Problem, lambdas []float64, settings solve.Settings, emit solve.Emit) error {
	p := f.BlockProblem(base)
	if p.Blocks[0].Lower != nil {
		emit = f.withinLimits(ctx, p, settings, emit)
	}
	return blocks.Path(ctx, p, lambdas, settings, emit)
}
