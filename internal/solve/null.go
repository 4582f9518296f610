package solve

import (
	"cmp"
	"context"
	"math"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/design"
	"example.com/riata/internal/each"
)

// A nullFit has the unpenalised coefficients alone. With its residual r, and penalty weights w_j,
//
//	lambdaMax = max over j of |x_j'r| / w_j.
type nullFit struct {
	null            *point
	nullResid       []float64
	nullCertificate certificate
	exact           bool // whether it leaves nothing but rounding error to fit
	// nullFrom is the lambda from which the null fit is optimal. It exceeds lambdaMax only under ridge.
	lambdaMax, nullFrom float64
	peaks               []peak // by task
}

// A peak holds the largest gradients over their weights.
type peak struct {
	feature, intercept float64
	// early lists the variables that may enter in the first batch, with the sizes of their gradients.
	early []variable
	sizes []float64
}

// earlyShare is the share of lambdaMax from which a variable can be in the first batch's working set.
const earlyShare = nearBound * firstMargin * widestBatch

// fitNull fits the null model.
func (s *solver) fitNull(ctx context.Context) error {
	const (
		squaredRounding = 1e-22 // share of the loss at 0 that is left when residuals are rounding error
		// A log-likelihood only approaches an exact fit. It is of size 1, unless its counts are tiny.
		nearlyExact = 1e-9
		// However small it gets, its logarithms are rounded at that size.
		logRounding = 4e-15
	)
	c, saturated := s.checker, s.traits.Saturated
	null := s.newPoint(0)
	null.coef, null.eta = each.Resize(null.coef, len(s.set.cols)), each.Resize(null.eta, s.x.Rows)
	clear(null.coef)
	clear(null.eta)
	s.nullFit = nullFit{null: null}
	atZero := s.evaluate(s.null.eta, c.w) - saturated
	if len(s.set.cols) > 0 {
		if err := s.fitUnpenalised(ctx, s.null, DefaultMaxIterations); err != nil {
			return err
		}
	}
	loss, resid := c.dualPoint(0, s.set, s.null)
	objective := loss + s.set.levelTerm(s.null.coef)
	// Under an exact fit the null objective is rounding error, which is no scale for a tolerance.
	floor := max(squaredRounding*atZero, Rounding*math.Abs(saturated), Tiny)
	if !s.traits.Quadratic {
		size := min(1, atZero, cmp.Or(math.Abs(saturated), 1))
		floor, c.rounding = max(floor, nearlyExact*size), logRounding*size
	}
	c.nullObjective, s.exact = max(objective-saturated, floor), objective-saturated <= floor
	s.nullResid, s.nullCertificate = append(s.nullResid, resid...), certificate{loss: loss, objective: objective, gap: c.gap(objective, s.null, 1)}
	return nil
}

// proposeNull proposes the null fit's residual.
func (s *solver) proposeNull() {
	const gradientRounding = 1e-11 // share of the residual's l1 norm
	c, noise := s.checker, gradientRounding*floats.Norm(s.nullResid, 1)
	s.peaks = make([]peak, s.x.Tasks())
	c.setQuery([]float64{1}, nil)
	c.query.Limits, c.query.Factor = design.Limits{Common: s.common, Deviation: s.deviation, Group: s.groupWeights}, 0
	var steepest atomic.Uint64 // of any task so far, as bits. It only spares visits, so its timing changes no result
	c.query.Visit = func(task, g, j int, gradient *[lanes]float64) float64 {
		p, size := &s.peaks[task], math.Abs(gradient[0])
		if w := s.weight(g+1, j); w > 0 && size > noise*s.x.Size(j) && s.allowed(g+1, j) {
			if j == s.ones {
				p.intercept = max(p.intercept, size/w)
			} else {
				p.feature = max(p.feature, size/w)
			}
			p.early, p.sizes = append(p.early, variable{int32(g + 1), int32(j)}), append(p.sizes, size)
		}
		if bits := math.Float64bits(p.feature); bits > steepest.Load() {
			steepest.Store(bits)
		}
		return earlyShare * math.Float64frombits(steepest.Load())
	}
}

// earlyEntrants returns the forecast for a first batch that ends at a lambda, where the null fit's pass has shown it.
func (s *solver) earlyEntrants(end float64) (found [][]variable, shown bool) {
	if s.settings.Start != nil || end < widestBatch*s.lambdaMax || 1-s.ridge < LeastL1Share {
		return nil, false
	}
	for _, p := range s.peaks {
		kept := p.early[:0]
		for k, v := range p.early {
			if l1, _ := s.penalty(int(v.block), int(v.col)); p.sizes[k] >= nearBound*firstMargin*end*l1 {
				kept = append(kept, v)
			}
		}
		found = append(found, kept)
	}
	return found, true
}

// acceptNull reads lambdaMax off the null gradient, and certifies the null fit.
func (s *solver) acceptNull() {
	c, steepest, largest := s.checker, 0.0, 0.0
	for _, p := range s.peaks {
		s.lambdaMax = max(s.lambdaMax, p.intercept, p.feature/max(1-s.ridge, LeastL1Share))
		s.nullFrom, steepest = max(s.nullFrom, p.intercept), max(steepest, p.feature)
		if p.feature > 0 {
			s.nullFrom = max(s.nullFrom, p.feature/(1-s.ridge))
		}
	}
	for _, p := range s.peaks {
		for k, v := range p.early {
			if int(v.col) == s.ones || p.sizes[k] > 2*earlyShare*steepest*s.weight(int(v.block), int(v.col)) { // sure to have been visited
				largest = max(largest, p.sizes[k])
			}
		}
	}
	c.nullGradient = cmp.Or(largest, floats.Norm(s.nullResid, 1), 1)
	if s.exact {
		s.lambdaMax, s.nullFrom, s.nullCertificate.gap = 0, 0, 0
	} else if math.IsInf(s.nullCertificate.gap, 1) {
		s.nullCertificate.gap = c.violation(s.set, s.null) / c.nullGradient
	}
}

// fitUnpenalised minimises the loss over the working set, as far as rounding lets it.
func (s *solver) fitUnpenalised(ctx context.Context, p *point, iterations int) error {
	// The goal is near the rounding error of the residual, so it is set again if that has shrunk a lot. A
	// separable outcome has no minimum, and must end by these limits.
	const accuracy, shrinkage, mostTries, patience = 1e-14, 100, 3, 4
	p.lambda = 0
	for scale, tries := math.Inf(1), 0; tries < mostTries; tries++ {
		s.evaluate(p.eta, s.checker.w)
		size := floats.Norm(s.checker.w, 1)
		if size > scale/shrinkage {
			break
		}
		scale, s.newton.frozen = size, s.newton.frozen && s.traits.Quadratic && s.ridge == 0
		if err := s.newton.solve(ctx, s.set, p, goal{floor: accuracy * scale, iterations: iterations, patience: patience}); err != nil {
			return err
		}
	}
	s.newton.frozen = s.newton.frozen && s.traits.Quadratic
	return nil
}
