package blocks

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/each"
	"example.com/riata/internal/family"
	"example.com/riata/internal/solve"
)

// slopeRounding is the share of a residual's l1 norm that its rounding error can add to a slope.
const slopeRounding = 1e-15

// A certificate is a point's objective, and its gap as a Solution reports it.
type certificate struct {
	objective, gap float64
	iterations     int
}

// A nullFit has the unpenalised coefficients and the random levels alone.
type nullFit struct {
	nullGradient float64
	// noise is the rounding error of a slope. Under a quadratic loss, steps update the slopes and add none.
	noise float64
	// nullFrom is the lambda from which it is optimal. That exceeds lambdaMax only under ridge.
	lambdaMax, nullFrom float64
}

// certify completes the certificate of p, which has been checked and is the current point. With r its residual and g = X'r, the duality gap is
//
//	objective - min over eta of (loss(eta) + s r'eta) + the sum of the penalties' conjugates at g,
//
// where s <= 1 is the largest scale at which those are finite (Fercoq, Gramfort and Salmon 2015). That of an unpenalised
// coefficient is finite only within limits, and is taken within a radius of where it stands.
func (s *solver) certify(p *point) {
	s.norm.survey(&s.face)
	p.objective, p.gap = p.loss+s.penalty, s.violation/s.nullGradient
	dual, ok := s.Loss.(family.Dual)
	if !ok || p.lambda == 0 {
		return
	}
	scale := 1 / s.ratio
	bound := -s.conjugate - scale*(s.freeAligned+s.freeSlopes*s.radius())
	for g, hi := range s.parts[1:] {
		bound += dual.Dual(g, s.at.resid[s.parts[g]:hi], scale)
	}
	if !math.IsInf(bound, -1) && !math.IsNaN(bound) {
		rounding := float64(2*s.columns) * min(s.noise, slopeRounding) // a log-likelihood keeps this, however near 0 it is
		p.gap = max(0, p.objective-max(bound, s.traits.Saturated)-rounding) / s.scale
	}
}

// estimate foretells the gap from the working set's slopes alone. The loss's part is of second order in 1 - s.
func (s *solver) estimate() float64 {
	if _, ok := s.Loss.(family.Dual); !ok {
		return s.violation / s.nullGradient
	}
	scale := 1 / s.ratio
	return (s.penalty+s.conjugate-scale*s.aligned+s.freeSlopes*s.radius())/s.scale + (1-scale)*(1-scale)
}

// fitNull goes to the null fit, and reads lambdaMax off its slopes.
func (s *solver) fitNull(ctx context.Context) error {
	const (
		squaredRounding = 1e-22 // share of the loss at 0 that is left when residuals are rounding error
		// A log-likelihood only approaches an exact fit. It is of size 1, unless its counts are tiny.
		nearlyExact = 1e-9
		// The goal is near the rounding error of the residual, so it is set again if that has shrunk a lot.
		shrinkage, mostTries = 100, 3
		// vast stands in for the infinite lambda that ridge alone needs.
		vast = 1e200
	)
	s.precise = true
	defer func() { s.precise = false }()
	s.adopt(s.unpenalised())
	s.setPoints([]step{{}})
	null := s.points[0]
	s.restart(null)
	saturated := s.traits.Saturated
	atZero := s.at.loss - saturated
	if !s.traits.Quadratic {
		s.noise = slopeRounding * floats.Norm(s.at.resid, 1)
	}
	for size, tries := math.Inf(1), 0; tries < mostTries && floats.Norm(s.at.resid, 1) < size/shrinkage; tries++ {
		size, s.scale = floats.Norm(s.at.resid, 1), s.at.loss-saturated
		s.matrix.mulT(s.at.resid, s.slope)
		s.reweigh(true)
		if _, err := s.exhaust(ctx, solve.DefaultMaxIterations, size); err != nil {
			return err
		}
		s.settleTies()
		s.restart(null)
	}
	s.rescreen(request{resids: [][]float64{null.resid}, scales: []float64{1}, rising: true})
	s.readPeaks(null)

	null.lambda = min(s.nullFrom, vast)
	s.resume(null)
	s.norm.survey(&s.face)
	// Under an exact fit the null objective is rounding error, which is no scale for a tolerance.
	floor := max(squaredRounding*atZero, solve.Rounding*math.Abs(saturated), solve.Tiny)
	if !s.traits.Quadratic {
		size := min(1, atZero)
		if math.Abs(saturated) > solve.LeastCurvature { // below that it is 0 but for rounding
			size = min(size, math.Abs(saturated))
		}
		floor = max(floor, nearlyExact*size)
	}
	left := s.at.loss + s.penalty - saturated
	s.scale = max(left, floor)
	s.certify(null)
	if left <= floor {
		s.lambdaMax, s.nullFrom, null.gap = 0, 0, 0
	}
	return ctx.Err()
}

// restart makes p the current coefficients, and takes their rows afresh. The slopes are left at 0.
func (s *solver) restart(p *point) {
	p.coef, p.slope = append(p.coef[:0], s.coef...), each.Zeros(p.slope, len(s.coef))
	s.refresh([]*point{p})
	s.resume(p)
}

// unpenalised lists the variables that no lambda holds back.
func (s *solver) unpenalised() []finding {
	var f finding
	for j := range s.ones + 1 {
		for b := range s.blocks {
			if v := (variable{int32(j), int32(b)}); s.weight(v) == 0 && s.allowed(v) {
				f.add(v, nil, -1)
			}
		}
	}
	return []finding{f}
}

// readPeaks sets lambdaMax and the null gradient, from a set that has the steepest variables.
func (s *solver) readPeaks(null *point) {
	const rounding = 1e-11 // a slope below this share of the residual's l1 norm is rounding error
	magnitude := floats.Norm(null.resid, 1)
	for v, at := range s.variables {
		reach, weight, share := s.reach(at, s.entries(null.slope, v)), s.weight(at), s.l1Share(int(at.feature))
		if weight > 0 && reach*s.perSize[v*s.columns] > rounding*magnitude {
			s.lambdaMax = max(s.lambdaMax, reach/weight/max(share, solve.LeastL1Share))
			s.nullFrom = max(s.nullFrom, reach/weight/share)
			s.nullGradient = max(s.nullGradient, reach*s.perSize[v*s.columns])
		}
	}
	s.nullGradient = cmp.Or(s.nullGradient, magnitude, 1)
}
