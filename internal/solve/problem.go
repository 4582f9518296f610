// Package solve fits the data shared lasso and elastic net along a path of lambdas:
//
//	loss(a0 + a_g + x'(b0 + b_g)) + lambda * (f(b0) + sum_g w_g f(b_g) + sum_g v_g |a_g|) + LevelRidge * sum_g a_g^2 / 2
//
// on the standardised scale, and certifies each solution. It screens to a working set, solves a batch
// of lambdas there, and checks the whole batch in one pass over X. docs/solver.md has an outline
// and a glossary.
package solve

import (
	"example.com/riata/internal/design"
	"example.com/riata/internal/family"
)

// The defaults of Settings.
const (
	DefaultTolerance     = 1e-5
	DefaultMaxIterations = 100_000
)

const (
	// Rounding is the share of a sum over rows that rounding error may change.
	Rounding = 1e-13
	// Tiny stands in for 0 in a divisor.
	Tiny = 1e-300
	// LeastCurvature, times its weight, stands in for the curvature of a row where that underflows.
	LeastCurvature = 1e-100
	// LeastL1Share stands in for 1-Ridge in LambdaMax, which would be infinite under ridge alone. It is glmnet's.
	LeastL1Share = 1e-3
)

// A Problem is everything about a fit but its lambda.
type Problem struct {
	X    *design.Design
	Loss family.Loss
	// Intercept adds the free term a0.
	Intercept bool
	// InterceptWeights are the v_g, where 0 leaves a_g free. nil means that there is no a_g.
	InterceptWeights []float64
	// LevelRidge, if positive, makes the a_g random levels. It needs InterceptWeights of 0.
	LevelRidge float64
	// DeviationWeights are the w_g. nil means that there are no deviations.
	DeviationWeights []float64
	// The factors scale each feature's penalty: 0 frees it and +Inf leaves it out. nil is all 1.
	CommonFactors, DeviationFactors []float64
	// Ridge makes each feature's penalty (1-Ridge)|b| + Ridge*b*b/(2*Unit). A Unit of 0 stands for 1.
	Ridge, Unit float64
	// Within, if set, holds at 0 every feature's coefficient that is 0 in it.
	Within *Solution
}

// Factor returns factors[j], where nil is all 1.
func Factor(factors []float64, j int) float64 {
	if factors == nil {
		return 1
	}
	return factors[j]
}

// Settings control the solver. Zero values are the defaults.
type Settings struct {
	// Tolerance bounds each Solution's Gap.
	Tolerance float64
	// Slack, if positive, also accepts a solution that is exact for penalty weights within this share of the true ones.
	Slack float64
	// MaxIterations bounds the passes over the working set for each lambda.
	MaxIterations int
	Threads       int
	// Start is a solution to begin from.
	Start *Solution

	// onlyDescent lets tests reach that engine with small problems.
	onlyDescent bool
}

// A Block holds the coefficients of the common part or of one group: the non-zeros, by ascending feature.
type Block struct {
	Index []int32
	Value []float64
}

// A Solution is the fit at one lambda.
type Solution struct {
	Lambda    float64
	Intercept float64
	// GroupIntercepts is nil where the Problem has no a_g.
	GroupIntercepts []float64
	Common          Block
	// Deviations is nil where the Problem has none.
	Deviations []Block
	// Classes is nil unless a row has several linear predictors. It holds the coefficients of each, in place of those above.
	Classes         []*Solution
	Loss, Objective float64
	// Gap is the duality gap over the null objective, or, where no gap exists, the largest violation
	// of the optimality conditions over the largest null gradient.
	Gap        float64
	Iterations int
	// Converged reports whether the solution is within the tolerance, or the slack.
	Converged bool
}
