package private

import (
	"math"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
	"example.com/riata/internal/mpc"
)

// This file holds the term of random group levels, as ridge * sum_g (a_g - mean(a))^2 / 2. In that form no direction
// between a0 and the levels slopes gently, and the tie rule moves the mean to a0.

// A spread is rho in shares. No party learns it before the model is released.
type spread struct {
	// ridge is 1/(n rho) on all rows. present is the integer 0 where rho is 0, and otherwise 1.
	ridge, present mpc.Vec
	// step is an estimate's place on its grid, counted from the one that stands for 0. A given rho has none.
	step mpc.Vec
	// Under squared loss, marks has 1 at that place and 0 elsewhere, and noise is the variance that the pilots left.
	marks, noise mpc.Vec
}

// maxLevelRidge keeps the term's gradient within fixed point, in any fold.
const maxLevelRidge = 0x1p16

func (p *plan) randomLevels() bool {
	return p.groupIntercepts() && p.options.GroupIntercepts == riata.Random
}

// givenSpread shares a rho that every party knows.
func (f *fit) givenSpread(rho float64) (spread, error) {
	if rho == 0 {
		return spread{ridge: mpc.Zeros(1), present: mpc.Zeros(1)}, nil
	}
	ridge := 1 / (f.totalWeight() * rho)
	if f.family().Squared && ridge > maxLevelRidge || f.Self() == f.chooser && ridge/f.rhoUnit() > maxLevelRidge {
		return spread{}, job.Refuse("a rho of %g is too small for the private protocol's fixed point; give 0, which fits the same", rho)
	}
	return spread{ridge: f.inputReals(f.chooser, 1, func(int) float64 { return ridge / f.rhoUnit() }), present: f.Ones(1)}, nil
}

// rhoUnit is what rho is multiplied by in shares, where the loss is divided by more than the square of the levels' unit.
func (f *fit) rhoUnit() float64 { return f.outcome.unit / f.effectUnit() }

// withLevels returns a problem with the term added, if it has levels.
func (f *fit) withLevels(p *problem, s spread) *problem {
	if len(p.levels) == 0 {
		return p
	}
	with := *p
	with.usable = mpc.Concat(p.usable)
	for _, at := range p.levels {
		with.usable.Row(at, 1).Set(s.present)
	}
	with.levelRidge = f.Scale(f.Product(s.ridge, p.overTraining), func(int) float64 { return 1 / float64(len(p.levels)) })
	return &with
}

// levelGradient returns the term's gradient in the levels of one solution.
func (f *fit) levelGradient(p *problem, x mpc.Vec) mpc.Partial {
	count, levels := len(p.levels), p.levelsOf(x)
	if count == 0 {
		return nil
	}
	return f.Mul(p.levelRidge.Tile(count), levels.Times(mpc.Int(count)).Sub(levels.Sums(count).Tile(count)))
}

// ridgeCurvature bounds the curvature of a task's squared penalties, term by term.
func (f *fit) ridgeCurvature(t *task) mpc.Vec {
	curvature := mpc.Zeros(len(t.list))
	curvature.Set(t.ridge)
	for _, at := range t.levels {
		curvature.Row(at, 1).Set(t.levelRidge.Times(mpc.Int(len(t.levels))))
	}
	return curvature
}

func (t *terms) levelsOf(x mpc.Vec) mpc.Vec {
	return x.Gather(len(t.levels), func(g int) int { return t.levels[g] })
}

// openRho tells the chooser the estimate. A rough one is rounded up to a power of 4 on its grid, and so is 0 only
// if the estimate is.
func (f *fit) openRho(d detail) float64 {
	const roughPlaces = 5 // 32 steps are two doublings
	step, width := f.spread.step, 1.0
	if d == roughSummary {
		width = 1 << roughPlaces
		step = f.Round(step.Add(f.Ones(1).Times(mpc.Int(int(width)/2-1))), roughPlaces)
	}
	opened := floats(f.Open(openRho, step, []int{f.chooser}), 0)
	if opened == nil || opened[0] < 1 {
		return 0
	}
	return f.rhos.at(math.Min(opened[0]*width, float64(f.rhos.count-1))) * f.observations / f.totalWeight() / f.rhoUnit()
}
