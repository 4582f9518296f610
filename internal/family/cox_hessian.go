package family

import (
	"slices"

	"example.com/riata/internal/kernel"
)

// shiftCurvature is a slight excess that keeps a Hessian definite along a shift of a whole stratum, which the loss ignores.
const shiftCurvature = 1e-7

// Hessian implements Coupled.
func (l *CoxLoss) Hessian(g int, eta []float64, extra float64) func(v []float64) {
	s := &l.groups[g]
	rows, terms := len(s.weights), len(s.terms)
	w := newCoxScratch(rows, s.cells(), terms)
	type scaled struct{ risks, inverseSizes, weights []float64 }
	var bands []scaled
	expected := make([]float64, rows)
	s.eachBand(eta, w, func(b band) {
		s.addExpected(w, expected)
		inverseSizes := make([]float64, terms)
		s.sumTerms(w.risks, w.cells, inverseSizes)
		for k, size := range inverseSizes {
			inverseSizes[k] = 1 / size
		}
		bands = append(bands, scaled{slices.Clone(w.risks), inverseSizes, b.weights})
	})
	kernel.Axpy(shiftCurvature, expected, expected)
	kernel.Axpy(extra, s.weights, expected)

	given, exposed, means := w.predictors, w.exposed, w.steps
	// A term's Hessian is the covariance under its risk set's shares.
	return func(v []float64) {
		copy(given, v)
		kernel.Mul(v, expected, v)
		for _, b := range bands {
			kernel.Mul(given, b.risks, exposed)
			s.sumTerms(exposed, w.cells, means)
			kernel.Mul(means, b.inverseSizes, means)
			kernel.Mul(means, b.inverseSizes, means)
			kernel.Mul(means, b.weights, means)
			s.spreadTerms(means, w.cells)
			s.exposures(w.cells, exposed)
			kernel.WeightedAxpy(-1, b.risks, exposed, v)
		}
	}
}

// sumTerms sums a value per row over each term's risk set.
func (s *riskSets) sumTerms(values, cells, sums []float64) {
	s.gather(values, cells)
	others, tied := s.level(cells, total), s.level(cells, own)
	for k, t := range s.terms {
		sums[k] = others[t.time] + t.share*tied[t.time]
	}
}

// spreadTerms lays a step per term into the cells, ready for exposures.
func (s *riskSets) spreadTerms(steps, cells []float64) {
	others, tied := s.level(cells, total), s.level(cells, own)
	clear(others)
	clear(tied)
	for k, t := range s.terms {
		others[t.time] += steps[k]
		tied[t.time] += t.share * steps[k]
	}
}
