package outcome

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/design"
	"example.com/riata/internal/score"
	"example.com/riata/internal/tune"
)

// Score names a measure of held-out error.
type Score string

// The scores.
const (
	Deviance Score = "deviance"
	MSE      Score = "mse"    // on the response scale; not for Cox
	MAE      Score = "mae"    // on the response scale; not for Cox
	AUC      Score = "auc"    // binomial only; over pairs within a set, where rows are matched
	CIndex   Score = "cindex" // Cox only; Harrell's, over pairs that share a baseline

	Misclassification Score = "class" // the share of rows, or of trials, whose label is not the likeliest
)

// HigherIsBetter reports whether the best model has the largest score.
func (s Score) HigherIsBetter() bool { return s == AUC || s == CIndex }

// Free says which terms of a fit have no penalty. Where their training rows are all at a bound, such terms
// run away, and the further the longer the solver works. A score must not follow them.
type Free struct{ Levels, Features bool }

// worstDeviance is that of an event that was given a probability of 1e-5, which is glmnet's limit too.
const worstDeviance = 23.025850929940457

// Judge returns the score of the held-out rows, where the others have the training weights.
func (r *Response) Judge(s Score, held score.HeldOut, training []float64, free Free) score.Func {
	judge := r.judge(s, held, training, free.Features)
	flat := map[int]float64{}
	for g := 0; free.Levels && g < len(held); g++ {
		if eta, isFlat := r.flat(training, r.Starts[g], r.Starts[g+1]); isFlat && len(held[g]) > 0 {
			flat[g] = eta
		}
	}
	if len(flat) == 0 {
		return judge
	}
	return func(only int, eta []float64) tune.Score {
		if _, isFlat := flat[only]; !isFlat && only != design.All {
			return judge(only, eta)
		}
		eta = slices.Clone(eta)
		for g, level := range flat {
			for _, i := range held[g] {
				eta[i] = level
			}
		}
		return judge(only, eta)
	}
}

// cappedDeviance limits what one row can cost by being predicted at a bound that it is not at.
func (f *Family) cappedDeviance(y, eta float64) float64 {
	deviance := f.Deviance(y, eta)
	for _, bound := range f.Bounds {
		if math.Abs(f.Mean(eta)-bound.Value) < 1e-5*math.Abs(y-bound.Value) {
			return min(deviance, worstDeviance*math.Abs(y-bound.Value))
		}
	}
	return deviance
}

func (r *Response) judge(s Score, held score.HeldOut, training []float64, capped bool) score.Func {
	f := r.Family
	switch {
	case f.HasClasses():
		return r.judgeClasses(s, held)
	case r.Strata != nil:
		return r.judgeStrata(s, held, training)
	case s == Misclassification:
		return score.Mean(&r.Outcome, held, misclassified)
	case s == AUC:
		return score.AUC(&r.Outcome, held)
	case s == CIndex:
		return score.Concordance(&r.Outcome, held)
	case s == MAE:
		return score.Mean(&r.Outcome, held, func(y, eta float64) float64 { return math.Abs(y - f.Mean(eta)) })
	case s == MSE && !f.Squared:
		return score.Mean(&r.Outcome, held, func(y, eta float64) float64 { return squaredError(y, f.Mean(eta)) })
	case f.Deviance == nil:
		return score.Partial(&r.Outcome, held, r.Loss(shares(r.Weights)), r.Loss(shares(training)))
	case capped && f.Bounds != nil:
		return score.Mean(&r.Outcome, held, f.cappedDeviance)
	}
	return score.Mean(&r.Outcome, held, f.Deviance)
}

// shares returns the weights over their sum.
func shares(weights []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(weights)), 1/floats.Sum(weights), weights)
}
