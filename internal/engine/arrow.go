package engine

import (
	"context"
	"errors"
	"math"
	"slices"

	"example.com/riata/internal/data"
	"example.com/riata/internal/design"
	"example.com/riata/internal/family"
	"example.com/riata/internal/solve"
	"example.com/riata/internal/solve/blocks"
	"example.com/riata/internal/solve/structured"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/tune"
	"example.com/riata/penalty"
)

// This file states a fitter's blocks to the solvers. Every local solve goes through it. The fastest take the arrow
// shape: one block of all rows, and one for each group.

// Baseline stands in for a tau, and asks for the model that a fit must beat: the groups' levels and the free
// features, and nothing that is penalised.
const Baseline = math.MaxFloat64

// Problem returns the objective at one tau. shares holds each group's part of the training rows' weight.
func (f *Fitter) Problem(x *design.Design, loss family.Loss, shares []float64, tau float64) *solve.Problem {
	o := &f.Options
	p := &solve.Problem{
		X: x, Loss: loss, Intercept: !o.NoIntercept && !f.Base.AbsorbsLevels(), Ridge: o.Ridge, Unit: o.Unit,
		CommonFactors: f.Blocks[0].Factors, DeviationFactors: f.Blocks[1].Factors,
	}
	if tau == Baseline {
		p.CommonFactors = f.Blocks.Free(len(f.Centers))
	} else if !math.IsInf(tau, 1) {
		p.DeviationWeights = f.deviationWeights(tau, shares)
	}
	if p.Intercept && len(f.Present) > 1 {
		switch o.GroupIntercepts {
		case spec.Shrunk:
			p.InterceptWeights = f.Blocks.Weights(o, tune.InterceptPrice, shares)
		case spec.Free:
			p.InterceptWeights = f.Blocks.Weights(o, 0, shares)
		case spec.Random:
			p.InterceptWeights = slices.Repeat([]float64{math.Inf(1)}, len(f.Blocks)-1)
			if f.Groupings == nil && f.Base.Levels.Rho > 0 { // BlockProblem gives each of several groupings its own
				clear(p.InterceptWeights)
				p.LevelRidge = 1 / (x.Total * f.Base.Levels.Rho)
			}
		}
	}
	if f.piloting {
		p.CommonFactors = make([]float64, x.Features)
		for j := range p.CommonFactors {
			p.CommonFactors[j] = f.PilotFactor(j, x.Size(j))
		}
	}
	return p
}

// A Task is how to solve one problem.
type Task struct {
	solve.Settings
	Stage Stage
	Tau   float64
	Radii []float64
	// company, if set, collects the paths that can share their passes over X, for the caller to solve together.
	company *[]solve.Run
}

// Task returns the default way to solve, on the given number of threads.
func (f *Fitter) Task(threads int) Task {
	return Task{Settings: solve.Settings{Tolerance: f.Options.Tolerance, MaxIterations: f.Options.MaxIterations, Threads: threads}}
}

// l1Solver reports whether the faster solver, for the penalised lasso and elastic net, can do a task.
func (f *Fitter) l1Solver(t Task) bool {
	o := f.Options
	return t.Tau == Baseline || (spec.IsL1(o) || spec.IsFreeCommonLasso(o)) && t.Radii == nil && o.Estimator != spec.Dirty && o.Estimator != spec.PlugIn &&
		(t.Stage != Concluding || spec.HasDefaultSolver(o))
}

// LargestLambda returns the smallest lambda that zeroes every penalised term of a problem.
func (f *Fitter) LargestLambda(ctx context.Context, base *solve.Problem, t Task) (float64, error) {
	if !f.IsArrow() {
		return blocks.LambdaMax(ctx, f.BlockProblem(base), t.Settings)
	}
	if f.l1Solver(t) {
		return solve.LambdaMax(ctx, base, t.Settings)
	}
	p, err := f.structured(base, nil)
	if err != nil {
		return 0, err
	}
	if f.Options.Estimator == spec.PlugIn {
		return structured.PlugInLambdaMax(ctx, p, structured.Settings{Settings: t.Settings})
	}
	return structured.LambdaMax(ctx, p, structured.Settings{Settings: t.Settings})
}

// SolvePath solves a problem at each of the descending lambdas.
func (f *Fitter) SolvePath(ctx context.Context, base *solve.Problem, lambdas []float64, t Task, emit solve.Emit) error {
	emit = f.withoutShift(emit)
	if !f.IsArrow() {
		return f.solveBlocks(ctx, base, lambdas, t.Settings, emit)
	}
	if f.l1Solver(t) && t.company != nil {
		*t.company = append(*t.company, solve.Run{Problem: base, Lambdas: lambdas, Settings: t.Settings, Emit: emit})
		return nil
	}
	if f.l1Solver(t) {
		return solve.Path(ctx, base, lambdas, t.Settings, emit)
	}
	p, err := f.structured(base, t.Radii)
	if err != nil {
		return err
	}
	o, settings := &f.Options, structured.Settings{Settings: t.Settings}
	if t.Stage == Concluding {
		settings.Dasher, settings.Step = o.Solver == spec.Dasher, o.Step
		if o.OnIteration != nil {
			settings.Trace = func(s *solve.Solution) error {
				return o.OnIteration(f.solution(s, Choice{Tau: t.Tau, Lambda: s.Lambda}))
			}
		}
	}
	path := structured.Path
	if o.Estimator == spec.PlugIn {
		path = structured.PlugInPath
	}
	err = path(ctx, p, lambdas, settings, emit)
	if errors.Is(err, structured.ErrDiverged) {
		return &data.InputError{Problem: "Dasher diverged", Hint: "shorten the step, or leave it out for a safe one", Setting: "step"}
	}
	return err
}

// structured gives a problem the blocks' structures.
func (f *Fitter) structured(base *solve.Problem, radii []float64) (p *structured.Problem, err error) {
	p = &structured.Problem{Problem: *base, Radii: radii, Common: standardised(f.Blocks[0], base.X)}
	for _, b := range f.Blocks[1:] {
		p.Deviations = append(p.Deviations, standardised(b, base.X))
	}
	if f.Options.Estimator == spec.Dirty && p.DeviationWeights != nil {
		p.Spanning, err = dirtyPenalty(base)
	}
	return p, err
}

// standardised returns a block's structure as a function of the design's coefficients.
func standardised(b spec.Block, x *design.Design) penalty.Structure {
	r, inOriginalUnits := b.Structure.(penalty.Rescaler)
	if !inOriginalUnits {
		return b.Structure
	}
	var scales []float64
	for _, j := range structured.Covered(b.Factors, x.Features) {
		scales = append(scales, x.Scales[j]*b.Factor(j))
	}
	return r.Rescale(scales)
}

// dirtyPenalty prices an effect of one size in every group as the data shared lasso prices a common one.
func dirtyPenalty(p *solve.Problem) (penalty.Structure, error) {
	groups, weights := 0.0, 0.0
	for g, share := range p.X.Shares {
		if share > 0 {
			groups, weights = groups+1, weights+p.DeviationWeights[g]
		}
	}
	features := len(structured.Covered(p.DeviationFactors, p.X.Features))
	return penalty.NewDirty(p.X.Groups(), features, max(1, groups/weights))
}

// attained returns the value of each block's structure at a result. A block that cannot deviate has 0.
func (f *Fitter) attained(r *Result) []float64 {
	problem, _ := f.structured(r.Problem, nil) // any error would have stopped the solve
	values := make([]float64, len(f.Blocks))
	copy(values, structured.Values(problem, r.Solution))
	return values
}
