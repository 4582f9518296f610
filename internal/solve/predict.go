package solve

import (
	"math"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

// reach returns how far past last, in units of the way from earlier to last, a prediction at lambda lies. It is 0
// where the line through those two is no guide.
func reach(earlier, last *point, lambda float64) float64 {
	if earlier == nil || earlier.lambda <= last.lambda {
		return 0
	}
	if ratio := (last.lambda - lambda) / (earlier.lambda - last.lambda); ratio <= 2*lanes { // as far as any batch of even steps goes
		return ratio
	}
	return 0
}

// extrapolate puts p's coefficients on the line through two solutions, except that none crosses 0. It tells crossed,
// if that is not nil, where on the line each such one would be. It leaves p's eta behind.
func (s *workingSet) extrapolate(earlier, last, p *point, crossed func(k int, b float64)) {
	p.coef = append(p.coef[:0], last.coef...)
	ratio := reach(earlier, last, p.lambda)
	if ratio == 0 {
		return
	}
	kernel.Mix(-ratio, earlier.coef, 1+ratio, p.coef)
	coef, before := p.coef[:len(last.coef)], earlier.coef[:len(last.coef)]
	for k, b := range last.coef {
		// One test that is nearly always false, where two would each be hard to predict.
		if coef[k]*b < math.Abs(before[k])*0x1p-300 && s.l1[k] > 0 {
			if crossed != nil {
				crossed(k, coef[k])
			}
			coef[k] = 0
		}
	}
}

// predict is extrapolate for the linear predictor too.
func (s *solver) predict(earlier, last, p *point) {
	ratio := reach(earlier, last, p.lambda)
	if ratio == 0 {
		p.set(last)
		return
	}
	p.eta, p.dual = each.Resize(p.eta, len(last.eta)), p.dual[:0]
	const rows = 1 << 14 // worth a thread
	s.team.Ranges(len(p.eta), rows, func(lo, hi int) { kernel.MixTo(-ratio, earlier.eta[lo:hi], 1+ratio, last.eta[lo:], p.eta[lo:]) })
	block := 0
	s.set.extrapolate(earlier, last, p, func(k int, b float64) {
		for k >= s.set.starts[block+1] {
			block++
		}
		lo, hi := s.x.Span(groupOf(block))
		s.x.Mul(groupOf(block), s.set.cols[k:k+1], []float64{-b}, p.eta[lo:hi])
	})
	if s.trustedShare(last.eta, p.eta) < 1 {
		p.set(last)
	}
}
