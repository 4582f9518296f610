package blocks

import (
	"context"
	"math"
	"slices"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

// These affect only the speed, and were set by timing.
const (
	// A variable joins the working set once its forecast slope reaches this share of its bound.
	margin = 0.88
	// longestForecast is how many times its base a line may be extended.
	longestForecast = 3.0
)

const (
	// nearBound is the share of its bound from which a slope is reported. It is short of 1 so that a variable that ties is in the set.
	nearBound = 0.97
	// aim is the share of the tolerance that the steps aim for, so that rounding seldom fails the certificate.
	aim = 0.9
	// mostFutile is how many times a batch is solved again with no new variable, each time to a quarter of the last goal,
	// before rounding is taken to be the cause.
	mostFutile = 3
)

// A point is the solution at one step.
type point struct {
	step
	coef, slope []float64
	rowState
	certificate
}

// solveBatch solves some steps on the working set, and certifies them in one pass, which also picks the set for those
// that end at next. It ends at the last one.
func (s *solver) solveBatch(ctx context.Context, steps []step, next float64) error {
	s.known, s.knownLambda = append(s.known[:0], s.at.resid...), s.lambda
	s.setPoints(steps)
	for _, p := range s.points {
		s.precise = s.precise || p.lambda == 0
		s.setLambda(p.lambda)
		s.extrapolate(p.lambda)
		s.reweigh(false)
		if err := s.solvePoint(ctx, p, aim*p.tolerance); err != nil {
			return err
		}
	}
	for solved, futile := s.points, 0; ; {
		s.refresh(solved)
		missed := s.check(next)
		solved = nil
		for _, p := range s.points {
			s.resume(p)
			s.certify(p)
			if p.index >= 0 && p.gap > p.tolerance && p.iterations < s.settings.MaxIterations {
				solved = append(solved, p)
			}
		}
		if !missed {
			futile++
		}
		if solved == nil || futile > mostFutile {
			return nil
		}
		s.precise = s.precise || futile > 1
		for _, p := range solved {
			s.resume(p)
			if err := s.solvePoint(ctx, p, aim*p.tolerance*math.Pow(4, -float64(futile))); err != nil {
				return err
			}
		}
	}
}

// setPoints gives each step a point.
func (s *solver) setPoints(steps []step) {
	s.points = slices.Grow(s.points[:0], len(steps))[:len(steps)]
	for k, step := range steps {
		if s.points[k] == nil {
			s.points[k] = &point{rowState: s.newRowState()}
		}
		s.points[k].step, s.points[k].certificate = step, certificate{}
	}
}

// solvePoint goes on from the current point until the gap should be within the goal, and keeps the result in p.
func (s *solver) solvePoint(ctx context.Context, p *point, goal float64) (err error) {
	within := func(goal float64) func() bool {
		return func() bool { return s.estimate() <= goal || s.violation <= s.noise }
	}
	var steps int
	if left := s.settings.MaxIterations - p.iterations; p.lambda == 0 {
		steps, err = s.exhaust(ctx, left, s.nullGradient)
	} else {
		steps, err = s.minimise(ctx, left, within(goal))
	}
	p.iterations += steps
	if s.lone && p.index >= 0 && p.lambda > 0 && err == nil {
		// A lone lambda is a model, and worth a few steps for the digits of its coefficients.
		const finer, most = 1e-4, 20
		steps, err = s.minimise(ctx, min(most, s.settings.MaxIterations-p.iterations), within(finer*goal))
		p.iterations += steps
	}
	s.settleTies()
	p.coef = append(p.coef[:0], s.coef...)
	return err
}

// resume makes a checked point the current one.
func (s *solver) resume(p *point) {
	s.setLambda(p.lambda)
	copy(s.coef, p.coef)
	copy(s.slope, p.slope)
	copy(s.at.eta, p.eta)
	copy(s.at.resid, p.resid)
	s.at.loss = p.loss
}

// extrapolate extends the line through the last two solutions to lambda, if the objective is lower there.
func (s *solver) extrapolate(lambda float64) {
	s.direction = each.Zeros(s.direction, len(s.coef))
	if s.before > s.lambda {
		reach := min(longestForecast, (s.lambda-lambda)/(s.before-s.lambda))
		for e, b := range s.coef {
			if b != 0 {
				s.direction[e] = reach * (b - s.earlier[e])
			}
		}
	}
	copy(s.earlier, s.coef)
	s.before, s.lambda = s.lambda, lambda
	s.norm.survey(&s.face)
	s.search(s.direction, 1)
}

// refresh takes the points' rows afresh from their coefficients.
func (s *solver) refresh(points []*point) {
	var coefs, etas [][]float64
	for _, p := range points {
		clear(p.eta)
		coefs, etas = append(coefs, p.coef), append(etas, p.eta)
	}
	s.matrix.mul(coefs, etas)
	s.team.For(len(points), func(_, k int) { points[k].loss = s.evaluate(points[k].eta, points[k].resid) })
}

// check takes every slope at each point, and makes the working set for the lambdas down to next. It reports whether
// the old one lacked a variable that should have moved.
func (s *solver) check(next float64) (missed bool) {
	r := request{threshold: nearBound}
	for _, p := range s.points {
		r.resids, r.scales = append(r.resids, p.resid), append(r.scales, 1/p.lambda)
	}
	if last := s.points[len(s.points)-1]; next == 0 {
		r.threshold, r.scales = 0, slices.Repeat([]float64{1}, len(r.scales))
	} else if next < last.lambda {
		// Between changes of the active set, a lasso's residual is linear in lambda.
		reach := 0.0
		if s.knownLambda > last.lambda {
			reach = min(longestForecast, (last.lambda-next)/(s.knownLambda-last.lambda))
		}
		kernel.MixTo(1+reach, last.resid, -reach, s.known, s.rows)
		r.resids, r.scales = append(r.resids, s.rows), append(r.scales, nearBound/margin/next)
	}
	for _, v := range s.rescreen(r) {
		for _, p := range s.points {
			missed = missed || s.size(s.entries(p.slope, int(v))) > p.lambda*s.terms[v].l1
		}
	}
	return missed
}

// rescreen answers a request whose first residuals are the points', makes the result the working set, and gives the points
// their slopes. It returns the places of the new variables.
func (s *solver) rescreen(r request) []int32 {
	r.set, r.inUse = s.workingSet, make([]bool, len(s.variables))
	for _, p := range s.points {
		for v := range r.inUse {
			r.inUse[v] = r.inUse[v] || s.inUse(p.coef, v)
		}
	}
	found := s.screen.pass(r)
	fresh, stride := s.adopt(found), len(r.resids)*s.columns
	for k, p := range s.points {
		p.coef, p.slope = s.carry(p.coef, p.slope), p.coef[:0]
		for _, f := range found {
			for first := k * s.columns; first < len(f.slopes); first += stride {
				p.slope = append(p.slope, f.slopes[first:][:s.columns]...)
			}
		}
	}
	return fresh
}

// adopt makes the variables found the working set, and returns the places of those that are new to it.
func (s *solver) adopt(found []finding) []int32 {
	fresh := s.spare.fill(found, s.workingSet)
	s.workingSet, s.spare = s.spare, s.workingSet
	s.matrix.follow(s.workingSet)
	s.pairs, s.hessian.entries = s.pairs[:0], s.hessian.entries[:0]
	if s.weights != nil {
		s.weigh(fresh)
	}
	return fresh
}
