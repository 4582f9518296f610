package solve

import (
	"context"
	"math"
	"slices"
)

// A goal tells an engine when to stop.
type goal struct {
	// An engine may stop once no violation, in units, exceeds budget/penalty, kept between floor and ceiling.
	budget, floor, ceiling float64
	iterations             int
	// patience is how many rounds may pass without progress.
	patience int
	// modelGap, if positive, lets newton stop at the solution of a quadratic model that adds no more than this to
	// the duality gap. Otherwise it checks the violations on the loss itself.
	modelGap float64
}

func (g goal) violation(penalty float64) float64 {
	if g.budget < g.ceiling*penalty {
		return max(g.floor, g.budget/penalty)
	}
	return max(g.floor, g.ceiling)
}

// goal returns what should earn a certificate within tolerance. Where the worst violation is a share v
// of lambda, the duality gap is about v times the penalty.
func (s *solver) goal(lambda, tolerance float64) goal {
	const (
		safety   = 1.3  // on that estimate, since a failed certificate costs a pass
		loosest  = 0.01 // share of lambda, or 10 tolerances, however small the penalty is
		tightest = 1e-15
		patience = 50
		// Engines use this share of any slack. The rest is for the variables that a forecast missed.
		slackForEngines = 0.3
		// A gap of second order is the square of the coefficients' error, so it must shrink as the tolerance
		// squared. At the default, it is a fiftieth of the tolerance.
		squaredScale, largestShare = 2000, 0.1
	)
	g := goal{
		budget: lambda * tolerance * s.checker.nullObjective / safety, floor: tightest * lambda, ceiling: lambda * min(10*tolerance, loosest),
		iterations: s.settings.MaxIterations, patience: patience,
	}
	if share := tolerance * min(largestShare, squaredScale*tolerance); share > Rounding && s.dual != nil {
		g.modelGap = share * s.checker.nullObjective
	}
	if s.dual == nil { // the certificate is the violation, and the objective is off by its square
		g.budget, g.ceiling = math.Inf(1), min(lambda*min(50*tolerance, loosest), tolerance*s.checker.nullGradient/safety)
	}
	g.floor = max(g.floor, s.settings.Slack*slackForEngines*lambda)
	return g
}

// solveFresh solves each point from a prediction.
func (s *solver) solveFresh(ctx context.Context, points []*point, goals []goal) error {
	if sweeps := s.sweepsToTry(len(points)); sweeps > 0 {
		for _, p := range points {
			s.predict(s.earlier, s.last, p)
		}
		return s.improve(ctx, points, goals, sweeps)
	}
	s.sweeping = false
	earlier, last := s.earlier, s.last
	for len(points) > 0 {
		count := s.newton.stride(last, points, len(s.set.cols))
		for i, p := range points[:count] {
			if !s.traits.Quadratic || i == count-1 {
				s.predict(earlier, last, p)
			}
		}
		if err := s.newton.follow(ctx, s.set, earlier, last, points[:count], goals); err != nil {
			return err
		}
		for _, p := range points[:count] {
			earlier, last = last, p
		}
		points, goals = points[count:], goals[count:]
	}
	return nil
}

// solveAgain carries on with points that failed their check.
func (s *solver) solveAgain(ctx context.Context, points []*point, tolerance float64) error {
	goals := make([]goal, len(points))
	for i, p := range points {
		goals[i] = s.goal(p.lambda, tolerance)
	}
	if s.sweeping {
		return s.improve(ctx, points, goals, s.sweepsToTry(len(points)))
	}
	return s.improve(ctx, points, goals, 0)
}

// improve gives the points to descent for the given number of sweeps, and then, if need be, to newton.
func (s *solver) improve(ctx context.Context, points []*point, goals []goal, sweeps int) error {
	s.sweeping = sweeps > 0
	if s.sweeping {
		finished, err := s.descent.solve(ctx, s.set, points, goals, sweeps)
		if finished || err != nil {
			return err
		}
		s.sweeping = false
	}
	points, goals = slices.Clone(points), slices.Clone(goals)
	slices.Reverse(points) // the factors are nearest the last
	slices.Reverse(goals)
	return s.newton.follow(ctx, s.set, nil, nil, points, goals)
}
