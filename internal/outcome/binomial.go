package outcome

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/riata/internal/family"
)

const (
	// Binomial is the family of two labels, under logistic loss.
	Binomial Name = "binomial"
	// BinomialCounts is what Binomial becomes where each row has a number of trials.
	BinomialCounts Name = "binomial-counts"
)

var _ = Register(Family{
	Name: Binomial, Labelled: true, WithTrials: BinomialCounts, WithStrata: Conditional,
	Loss: rowwise(family.Binomial), SelfConcordant: true, Mean: logistic, Link: logit, MeanFormula: logisticFormula,
	Bounds: []Bound{{0, "no events", unboundedIntercept}, {1, "only events", unboundedIntercept}},
	Draw: func(rng *rand.Rand, eta float64) (y, _ float64) {
		return distuv.Bernoulli{P: logistic(eta), Src: rng}.Rand(), 0
	},
	Scores: binomialScores, Deviance: logisticDeviance,
})

var _ = Register(Family{
	Name: BinomialCounts, Shares: true,
	Loss: rowwise(family.Binomial), SelfConcordant: true, Mean: logistic, Link: logit, MeanFormula: logisticFormula,
	Bounds: []Bound{{0, "no successes", unboundedIntercept}, {1, "only successes", unboundedIntercept}},
	Scores: binomialScores,
	Deviance: func(y, eta float64) float64 {
		return logisticDeviance(y, eta) - 2*stat.Entropy([]float64{y, 1 - y})
	},
})

var binomialScores = []Score{Deviance, AUC, MSE, MAE, Misclassification}

const logisticFormula = "1 / (1 + EXP(-%s))"

func logistic(eta float64) float64 { return 1 / (1 + math.Exp(-eta)) }

func logit(p float64) float64 { return math.Log(p / (1 - p)) }

func logisticDeviance(y, eta float64) float64 {
	return 2 * (max(eta, 0) - y*eta + math.Log1p(math.Exp(-math.Abs(eta))))
}

// misclassified is the share of a row's trials that the likelier label gets wrong. A tie goes to the non-event.
func misclassified(y, eta float64) float64 {
	if eta > 0 {
		return 1 - y
	}
	return y
}
