package levels

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A likelihood is minus twice the restricted log-likelihood of rho, but for a constant. Its columns are any fixed
// features and then the residual, and its sums are over the rows' own weights.
type likelihood struct {
	Sample
	// curvatures and means are by group with rows, and within holds the products about those means.
	curvatures []float64
	means      [][]float64
	within     *mat.SymDense
	// dispersion is not used under squared loss, which profiles it out.
	dispersion float64
}

func (s Sample) newLikelihood(r *Residuals) *likelihood {
	l, fixed := &likelihood{Sample: s}, 0
	if r.Fixed != nil {
		fixed = r.Fixed.within.SymmetricDim() - 1
	}
	squares := r.Deviance
	for g, curvature := range r.Curvatures {
		if curvature == 0 {
			continue
		}
		means := make([]float64, fixed+1)
		if r.Fixed != nil {
			copy(means, r.Fixed.means[g])
		}
		means[fixed] = r.Levels[g] + r.Slopes[g]/curvature
		squares -= r.Slopes[g] * r.Slopes[g] / curvature
		l.curvatures, l.means = append(l.curvatures, s.Weight*curvature), append(l.means, means)
	}
	const rounding, tiny = 1e-15, 1e-300 // an exact fit must still have a logarithm
	squares = s.Weight * max(squares, rounding*r.Deviance, tiny)
	l.within = mat.NewSymDense(fixed+1, nil)
	if r.Fixed != nil {
		l.within.ScaleSym(s.Weight, r.Fixed.within)
	}
	l.within.SetSym(fixed, fixed, squares)
	l.dispersion = s.dispersion(squares/(s.Count-float64(len(l.means))), floats.Sum(r.Curvatures))
	return l
}

// dispersion returns the family's own, or that of counts which vary more than it allows. Amounts that vary far
// less than any counts of their mean could are in some smaller unit, and keep theirs too.
func (s Sample) dispersion(measured, mean float64) float64 {
	own := s.Weight / s.Count
	if s.Family.Overdispersed && (measured > own || measured < own*min(1, mean)/2) {
		return measured
	}
	return own
}

// LogDeterminant returns the part of the likelihood that depends only on the groups' curvatures.
func LogDeterminant(curvatures []float64, rho float64) float64 {
	const roomy = 1e250 // a product below this can take another factor, and a logarithm costs many products
	logs, product, total := 0.0, 1.0, 0.0
	for _, w := range curvatures {
		product, total = product*(1+rho*w), total+w/(1+rho*w)
		if product > roomy {
			logs, product = logs+math.Log(product), 1
		}
	}
	return logs + math.Log(product) + math.Log(total)
}

// at returns the likelihood's value, and the noise that goes with it.
func (l *likelihood) at(rho float64) (value, noise float64) {
	columns := l.within.SymmetricDim()
	centre, total := make([]float64, columns), 0.0
	for g, w := range l.curvatures {
		shrunk := w / (1 + rho*w)
		for j, mean := range l.means[g] {
			centre[j] += shrunk * mean
		}
		total += shrunk
	}
	floats.Scale(1/total, centre)
	spread := make([]float64, 0, len(l.means)*columns)
	for g, w := range l.curvatures {
		root := math.Sqrt(w / (1 + rho*w))
		for j, mean := range l.means[g] {
			spread = append(spread, root*(mean-centre[j]))
		}
	}
	value = LogDeterminant(l.curvatures, rho)
	if !l.Family.Squared {
		return value + floats.Dot(spread, spread)/l.dispersion, l.dispersion
	}
	squares := l.within.At(0, 0) + floats.Dot(spread, spread)
	if columns > 1 {
		var logDet float64
		squares, logDet = eliminate(l.within, mat.NewDense(len(l.means), columns, spread))
		value += logDet
	}
	freedom := l.Count - float64(columns)
	return value + freedom*math.Log(squares), squares / freedom
}
