// Package levels estimates rho, the variance of the groups' levels over the noise's, from the residuals of a
// pilot fit.
//
// It is restricted maximum likelihood (Patterson and Thompson 1971) in the one-way model of those residuals. With
// W_g a group's curvature, m_g its mean residual and c_g = W_g / (1 + rho W_g), it minimises
//
//	sum of log(1 + rho W_g) + log(sum of c_g) + (n - 1) log Q,  Q = within-group squares + sum of c_g (m_g - mean)^2.
//
// Where the loss is not squared, the residuals are the working ones of Breslow and Clayton (1993), and the last
// term is Q over the dispersion.
package levels

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/riata/internal/outcome"
)

const (
	// Pilots is how many lassos follow the fit with no features. Each takes its lambda and rho from the one before,
	// and leaves a small share of what that one failed to explain.
	Pilots = 2
	// StepsPerDoubling sets the grid that rho is rounded to. A step is far below its standard error, and above
	// the solvers' tolerance, so every backend finds the same value.
	StepsPerDoubling = 16
	// negligible is a rho W_g, in an average group, below which the levels are 0.
	negligible = 0x1p-7
	// Largest is a rho beyond which a level is free, to rounding error.
	Largest = 0x1p50
	// widestLink bounds the variance on a log or logit scale, where groups of one class would raise it for ever.
	widestLink = 400
)

// A Sample describes the training rows.
type Sample struct {
	Family *outcome.Family
	// Weight is the sum of the rows' weights, and Count the number of observations that they stand for.
	Weight, Count float64
	// Features counts those that a pilot may select.
	Features int
}

// Residuals sums up a pilot fit. Its sums are those of the mean loss.
type Residuals struct {
	// Deviance is twice the loss, less the saturated one.
	Deviance float64
	// By group: the level that was fitted, and the loss's curvature and minus its gradient in that level.
	Levels, Curvatures, Slopes []float64
	// Fixed, if not nil, describes features that were fitted freely under squared loss.
	Fixed *Fixed
}

// An Estimate holds rho and the noise's variance, or dispersion, in a row of weight 1.
type Estimate struct{ Rho, Noise float64 }

// FirstRho is that of the fit with no features.
func (s Sample) FirstRho() float64 { return s.Count / s.Weight }

// Threshold returns a pilot's lambda, in standard errors of a gradient. It lets in about sqrt(n) features by
// chance, which take too little of the noise to matter (after Sun and Zhang 2013), or most of a few features.
func (s Sample) Threshold() float64 {
	const mostShare = 0.9 // some penalty keeps a pilot finite, and quick, where a feature separates the classes
	return distuv.UnitNormal.Quantile(1 - min(mostShare, math.Sqrt(s.Count)/float64(s.Features))/2)
}

// Lambda returns that of the pilot which follows an estimate.
func (s Sample) Lambda(r *Residuals, e Estimate) float64 {
	return s.Threshold() * math.Sqrt(e.Noise*floats.Sum(r.Curvatures)/s.Weight)
}

// Rho returns a point of the grid.
func (s Sample) Rho(step float64) float64 { return s.FirstRho() * math.Exp2(step/StepsPerDoubling) }

// Step returns the first point of the grid from rho on.
func (s Sample) Step(rho float64) float64 {
	return math.Ceil(StepsPerDoubling * math.Log2(rho/s.FirstRho()))
}

// FirstStep returns the point of the grid that stands for 0, given the groups' mean curvature.
func (s Sample) FirstStep(curvature float64) float64 { return s.Step(negligible / curvature) }

// Revision returns, as shares of the pilots' noise, the variance of the levels of so many groups under the rho that they found, and the
// most noise at which it is worth raising rho to suit that variance: far less than theirs, and little enough to feel the shrinkage.
func (s Sample) Revision(rho float64, groups int) (variance, ceiling float64) {
	const farLess, worthwhile = 2, 0.002
	weight := s.Weight / float64(groups)
	variance = max(rho, 1/weight) // the pilots could not have seen less
	shrinkage := 1 + rho*weight
	return variance, min(1.0/farLess, variance/(shrinkage*shrinkage)/worthwhile)
}

// Estimate returns the likeliest rho on the grid or, if exact, between its points too.
func (s Sample) Estimate(r *Residuals, exact bool) Estimate {
	l := s.newLikelihood(r)
	first, last := s.FirstStep(floats.Sum(l.curvatures)/float64(len(l.curvatures))), s.Step(Largest*s.FirstRho())
	if !s.Family.Squared {
		last = s.Step(widestLink / l.dispersion)
	}
	best, least := first, math.Inf(1)
	try := func(step float64) {
		if step < first || step > last {
			return
		}
		if value, _ := l.at(s.Rho(step)); value < least {
			best, least = step, value
		}
	}
	const coarse = 2 * StepsPerDoubling // finer than any dip of the likelihood
	for step := first; step <= last; step += coarse {
		try(step)
	}
	finest := 1.0
	if exact {
		finest = 0x1p-18 // a smaller move is lost in the likelihood's rounding
	}
	for width := float64(coarse) / 2; width >= finest; width /= 2 {
		centre := best
		try(centre - width)
		try(centre + width)
	}
	var e Estimate
	if best > first {
		e.Rho = s.Rho(best)
	}
	_, e.Noise = l.at(e.Rho)
	return e
}
