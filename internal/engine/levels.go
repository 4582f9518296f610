package engine

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/family"
	"example.com/riata/internal/levels"
	"example.com/riata/internal/model"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/solve"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/tune"
)

// This file finds the variance of random group levels, once for a fit, from pilot fits to all of its rows.

// pilotTolerance keeps the backends' estimates far closer together than the steps of rho's grid.
const pilotTolerance = 1e-6

// A fit that is its own pilot is repeated until rho changes by this share, which takes far fewer than so many pilots.
const settledRho, mostExactPilots = 1e-5, 30

// A Pilot is a pooled lasso with random levels, on standardised features.
type Pilot struct {
	// Fitter states it. An infinite Lambda leaves out every feature.
	*Fitter
	Lambda float64
	// Start, if not nil, is the last pilot's solution. Solving may replace it.
	Start *solve.Solution
}

// Levels is what a backend found of the groups' levels. Errors is by the backend's group, and may be nil.
type Levels struct {
	model.Levels
	Errors []float64
}

// RandomLevels reports whether the groups' intercepts are random levels.
func (f *Fitter) RandomLevels() bool {
	o := &f.Options
	return o.GroupIntercepts == spec.Random && !o.NoIntercept && !f.Base.AbsorbsLevels() && len(f.Present) > 1
}

// FindLevels gives the fitter its rho, if it needs one and has none. Nothing can be solved before that.
func (f *Fitter) FindLevels(ctx context.Context, b Backend) error {
	unknown := func(g model.Grouping) bool { return g.Levels == nil }
	if !f.RandomLevels() || f.Base.Levels != nil || f.Groupings != nil && !slices.ContainsFunc(f.Base.Groupings, unknown) {
		return nil
	}
	if f.Groupings != nil || len(f.Columns) > 1 {
		return f.findSeveralLevels(ctx, b.(ByRuns).Runner.(Splits)(AllRows))
	}
	found, err := b.Levels(ctx, f)
	if err != nil {
		return err
	}
	f.Base.Levels = &found.Levels
	doubt := f.levelDoubt()
	for k := 0; k < len(f.Present) && found.Errors != nil; k++ {
		f.Base.Groups[k].LevelSE = doubt * found.Errors[f.Present[k]]
	}
	return nil
}

// mayRevise reports whether a search's least error tells of the noise under the levels.
func (f *Fitter) mayRevise() bool {
	return f.RandomLevels() && f.Options.Lambdas == nil && f.Family.Squared && f.Options.Score != outcome.MAE
}

// reviseLevels raises rho, and reports that it did, where a search has shown far less noise than the pilots saw. They
// are pooled, and so take the groups' deviations for noise. The levels are then shrunk by more than the true noise can hide.
func (f *Fitter) reviseLevels(curves []tune.Curve) bool {
	s := f.LevelSample()
	noise := NewCV(f.Options.Score, f.Folds, curves, spec.Best).Error.Mean * s.Weight / s.Count
	if f.Groupings != nil {
		return f.reviseSeveralLevels(noise)
	}
	rho, raised := raisedRho(s, f.Base.Levels, len(f.Present), noise)
	if !raised {
		return false
	}
	f.Base.Levels = &model.Levels{Rho: rho, Variance: rho * noise, Noise: noise}
	for k, group := range f.Base.Groups {
		f.Base.Groups[k].LevelSE = math.Sqrt(rho * noise / (1 + rho*group.Weight))
	}
	return true
}

// raisedRho returns the rho that suits the levels of so many groups under a smaller noise, and reports whether that is worth
// another search. Levels that no pilot found have a Noise of 0, and are never raised.
func raisedRho(s levels.Sample, found *model.Levels, groups int, noise float64) (rho float64, raised bool) {
	variance, ceiling := s.Revision(found.Rho, groups)
	if noise > ceiling*found.Noise || noise == 0 {
		return found.Rho, false
	}
	return s.Rho(s.Step(min(variance*found.Noise/noise, levels.Largest*s.FirstRho()))), true
}

// knownLevels returns those that take no pilot, or nil. With one row in each group, nothing tells a level from noise.
func (f *Fitter) knownLevels() *model.Levels {
	switch {
	case !f.RandomLevels() || f.Groupings != nil:
	case f.Options.Rho != nil:
		return &model.Levels{Rho: *f.Options.Rho}
	case f.Base.Rows == len(f.Present):
		return &model.Levels{}
	}
	return nil
}

// WithRho returns a fitter that has the given rho in every grouping, if it needs one.
func (f *Fitter) WithRho(rho float64) *Fitter {
	with := *f
	if f.RandomLevels() {
		with.setLevels(slices.Repeat([]levels.Grouping{{Rho: rho}}, max(1, len(f.Groupings))), 0)
	}
	return &with
}

// Piloting returns the fitter of a pilot at the given rho.
func (f *Fitter) Piloting(rho float64) *Fitter {
	pilot := f.WithRho(rho)
	pilot.Options = spec.Options{
		Family: f.Options.Family, GroupIntercepts: spec.Random, Unit: 1, Tolerance: pilotTolerance, Threads: f.Options.Threads,
	}.WithDefaults()
	pilot.piloting, pilot.radii = true, nil
	return pilot
}

// PilotFactor returns a pilot's penalty factor for feature j, whose column has the given root mean square.
func (f *Fitter) PilotFactor(j int, size float64) float64 {
	if size == 0 || f.Blocks.LeftOut(j) {
		return math.Inf(1)
	}
	return size
}

// mostRepeats is the largest mean weight that is taken on trust to count rows.
const mostRepeats = 10

// levelDoubt returns the factor on the levels' standard errors that treats the rows as the observations. Large whole
// weights on a discrete outcome may be a table's counts or a survey's, and no level should stand out on the wrong guess.
func (f *Fitter) levelDoubt() float64 {
	if repeats := f.LevelSample().Count / float64(f.Base.Rows); repeats > mostRepeats && !f.Family.Shares {
		return math.Sqrt(repeats)
	}
	return 1
}

// LevelSample describes the rows to the estimator. Weights are row counts if they add up to whole numbers in every
// group, and otherwise only say how the rows compare. So do a measured outcome's if they are large, as a survey's are.
func (f *Fitter) LevelSample() levels.Sample {
	const rounding = 1e-6
	s, whole := levels.Sample{Family: f.Family, Count: float64(f.Base.Rows), Features: f.Candidates}, true
	for _, group := range f.Base.Groups {
		s.Weight += group.Weight
		whole = whole && math.Abs(group.Weight-math.Round(group.Weight)) < rounding
	}
	if whole && math.Round(s.Weight) >= s.Count && (!f.Family.Squared || s.Weight <= mostRepeats*s.Count) {
		s.Weight = math.Round(s.Weight)
		s.Count = s.Weight
	}
	if f.Family.Shares { // each trial is an observation, whatever else the weights hold
		s.Count = max(s.Count, s.Weight)
	}
	return s
}

// Levels implements Backend. A fit with no penalty is its own pilot, and its rho is not rounded.
func (b ByRuns) Levels(ctx context.Context, f *Fitter) (*Levels, error) {
	s, pilots := f.LevelSample(), levels.Pilots
	exact := f.radii == nil && slices.Equal(f.Options.Lambdas, []float64{0}) && levels.Affordable(f.Base.Rows, len(f.Present), s.Features)
	if exact {
		pilots = mostExactPilots
	}
	p, e := &Pilot{Lambda: math.Inf(1)}, levels.Estimate{Rho: s.FirstRho()}
	for round := 0; ; round++ {
		p.Fitter = f.Piloting(e.Rho)
		r, err := b.Pilot(ctx, p)
		if err != nil {
			return nil, err
		}
		before := e.Rho
		e = s.Estimate(r, exact)
		if round == pilots || p.Lambda == 0 && math.Abs(e.Rho-before) <= settledRho*before {
			return foundLevels(s, r, e), nil
		}
		p.Lambda = s.Lambda(r, e)
		if exact {
			p.Lambda = 0
		}
	}
}

// foundLevels adds each level's standard deviation, given the rows and the other terms.
func foundLevels(s levels.Sample, r *levels.Residuals, e levels.Estimate) *Levels {
	found := &Levels{Levels: model.Levels{Rho: e.Rho, Variance: e.Rho * e.Noise, Noise: e.Noise}}
	for _, curvature := range r.Curvatures {
		found.Errors = append(found.Errors, math.Sqrt(found.Variance/(1+e.Rho*s.Weight*curvature)))
	}
	return found
}

// Pilot implements Runner.
func (get Splits) Pilot(ctx context.Context, p *Pilot) (r *levels.Residuals, err error) {
	problem, settings := get(AllRows).Problem(p.Fitter, math.Inf(1)), p.Task(p.Options.Threads).Settings
	if p.Family.Squared && math.IsInf(p.Lambda, 1) {
		return p.aboutMeans(problem), nil
	}
	settings.Start = p.leap()
	err = solve.Path(ctx, problem, []float64{p.Lambda}, settings, func(_ int, s *solve.Solution, eta []float64) error {
		p.Start, r = s, p.Residuals(problem, s, eta)
		return nil
	})
	return r, err
}

// leap returns the last pilot's solution, if any, as a start at this one's lambda. One leap costs less than a path.
func (p *Pilot) leap() *solve.Solution {
	if p.Start == nil {
		return nil
	}
	start := *p.Start
	start.Lambda = p.Lambda
	return &start
}

// aboutMeans does without a solver for the first pilot under squared loss, where any levels tell the same.
func (p *Pilot) aboutMeans(problem *solve.Problem) *levels.Residuals {
	x := problem.X
	p.Start = &solve.Solution{GroupIntercepts: make([]float64, x.Groups())}
	eta := make([]float64, x.Rows)
	for g, sum := range p.Residuals(problem, p.Start, eta).Slopes {
		p.Start.Intercept += sum
		if lo, hi := x.Span(g); x.Shares[g] > 0 {
			p.Start.GroupIntercepts[g] = sum / x.Shares[g]
			floats.AddConst(sum/x.Shares[g], eta[lo:hi])
		}
	}
	floats.AddConst(-p.Start.Intercept, p.Start.GroupIntercepts)
	return p.Residuals(problem, p.Start, eta)
}

// Residuals sums up the pilot's solution of a problem, given its linear predictor.
func (p *Pilot) Residuals(problem *solve.Problem, s *solve.Solution, eta []float64) *levels.Residuals {
	x := problem.X
	r := &levels.Residuals{Deviance: -2 * problem.Loss.Traits().Saturated, Levels: s.GroupIntercepts}
	resid, curvature := make([]float64, x.Rows), make([]float64, x.Rows)
	parts := family.Parts(problem.Loss, x.Starts)
	for g, lo := range parts[:len(parts)-1] {
		hi := parts[g+1]
		r.Deviance += 2 * problem.Loss.Eval(g, eta[lo:hi], resid[lo:hi])
		problem.Loss.Curvature(g, eta[lo:hi], curvature[lo:hi])
	}
	r.Curvatures, r.Slopes = sumsByGroup(x.Starts, curvature), sumsByGroup(x.Starts, resid)
	if p.Lambda == 0 && p.Family.Squared {
		var features []int
		for j, factor := range problem.CommonFactors {
			if !math.IsInf(factor, 1) {
				features = append(features, j)
			}
		}
		r.Fixed = levels.NewFixed(x, features, resid)
	}
	return r
}
