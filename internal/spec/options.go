package spec

import (
	"example.com/riata/internal/coef"
	"example.com/riata/internal/outcome"
)

// Options says what to fit and how. The zero value of each field is its default.
type Options struct {
	// Family is the loss. The default is Gaussian.
	Family outcome.Name `json:"family,omitempty"`
	// EventLabel names the event of a binomial outcome or a Cox status: by default, the last in sorted order.
	EventLabel string `json:"event_label,omitempty"`
	// Ties is how Cox treats equal event times. The default is Efron.
	Ties Ties `json:"ties,omitempty"`

	// Lambdas replaces the default path. Each is solved exactly, from the largest down. Given one lambda
	// and at most one tau, Fit runs no cross-validation.
	Lambdas []float64 `json:"lambdas,omitempty"`
	// PathLength and MinRatio shape the default path: 100 values, down to 0.01 of the largest. Unless
	// MinRatio is set, the path goes on until the cross-validated error has no more to gain.
	PathLength int     `json:"path_length,omitempty"`
	MinRatio   float64 `json:"min_ratio,omitempty"`
	// Taus holds the prices of a deviation to choose among; Inf allows none. The default is 0.5, 1, 2, 4
	// and Inf under cross-validation, and otherwise 1.
	Taus []coef.Float `json:"taus,omitempty"`
	// TausBy replaces Taus for some groupings, by their columns. Each grouping has a tau of its own in any case.
	TausBy map[string][]coef.Float `json:"taus_by,omitempty"`
	// Together selects a feature for all of a multinomial outcome's classes at once, in the common part and in each group.
	Together bool `json:"together,omitempty"`
	// Ridge is 1-alpha of the elastic net: a feature's penalty is (1-Ridge)*|b| + Ridge*b*b/(2*Unit).
	Ridge float64 `json:"ridge,omitempty"`
	// Unit divides every quadratic penalty. Under squared loss the default is the outcome's standard
	// deviation, as in glmnet, so that the outcome's unit changes nothing. Otherwise, or with Radii, it is 1.
	Unit float64 `json:"unit,omitempty"`
	// Relax refits the selected terms with less shrinkage. Cross-validation chooses how much less.
	Relax bool `json:"relax,omitempty"`
	// Blend gives the most accurate model in place of the sparsest: a weighted mean of the lasso and of ridge
	// regression with group slopes and curves. It always cross-validates.
	Blend bool `json:"blend,omitempty"`
	// Smooth holds patterns for numeric features that get a curve in the sparse model. A curve enters or
	// leaves as a whole, in the common part and in each group.
	Smooth []string `json:"smooth,omitempty"`

	// Structuring holds other structures, the constrained form and the rival estimators.
	Structuring

	// Factors scales the penalty on features' common effects and deviations. A later entry wins.
	Factors []Factor `json:"factors,omitempty"`
	// Unpenalized holds patterns for features whose common effect is free. Their deviations are not.
	Unpenalized []string `json:"unpenalized,omitempty"`
	// Limits bounds features' effects. A later entry wins.
	Limits []Limit `json:"limits,omitempty"`
	// GroupWeights replaces s_g in the penalty, by group label. If given, it must name every group.
	GroupWeights map[string]float64 `json:"group_weights,omitempty"`
	// GroupIntercepts is how a_g is treated. The default is Random.
	GroupIntercepts Intercepts `json:"group_intercepts,omitempty"`
	// Rho, if set, fixes the variance of random group levels over the noise's. By default it is estimated.
	Rho *float64 `json:"rho,omitempty"`
	// RhoBy replaces Rho for some groupings, by their columns.
	RhoBy map[string]float64 `json:"rho_by,omitempty"`
	// NoIntercept drops a0, a_g and the centring, and means nothing to Cox. NoStandardize drops the scaling.
	NoIntercept   bool `json:"no_intercept,omitempty"`
	NoStandardize bool `json:"no_standardize,omitempty"`

	// Folds is the number of cross-validation folds: 10, unless the data have a fold column.
	Folds int `json:"folds,omitempty"`
	// Seed fixes the folds and the subsamples.
	Seed uint64 `json:"seed,omitempty"`
	// FoldsByLabel deals the folds by the groups' and clusters' labels, as the first release did. Renaming one
	// then changes them.
	FoldsByLabel bool `json:"folds_by_label,omitempty"`
	// Score judges held-out rows. The default is MSE for Gaussian, and otherwise Deviance.
	Score outcome.Score `json:"score,omitempty"`
	// Select picks from the cross-validated scores. The default is Best.
	Select Rule `json:"select,omitempty"`

	// Intervals adds to the model's Evidence an interval for each selected effect, and a test of whether the groups'
	// effects differ. The model itself is the same.
	Intervals bool `json:"intervals,omitempty"`
	// HeldOut keeps each row's fitted value, residuals and out-of-fold prediction in the model's Evidence.
	HeldOut bool `json:"held_out,omitempty"`

	// OuterFolds is the number of folds on which Compare judges each method: 5, unless the data have a
	// fold column.
	OuterFolds int `json:"outer_folds,omitempty"`
	// Resamples is the number of half-samples that Stability fits: 100.
	Resamples int `json:"resamples,omitempty"`
	// Threshold is the selection frequency from which Stability calls a term stable: 0.75.
	Threshold float64 `json:"threshold,omitempty"`
	// FalseSelections is the expected number of falsely stable terms that Stability allows: 1.
	FalseSelections float64 `json:"false_selections,omitempty"`

	// Tolerance bounds each solution's Gap: 1e-5. MaxIterations bounds the work at each lambda: 100,000.
	Tolerance     float64 `json:"tolerance,omitempty"`
	MaxIterations int     `json:"max_iterations,omitempty"`
	// Threads limits the cores used. The default is all of them.
	Threads int `json:"threads,omitempty"`
	// Progress, if set, is called as work is done, from any goroutine but one call at a time.
	Progress func(Progress) `json:"-"`
}

// A Factor multiplies the penalty on some features: 0 frees them, and Inf leaves them out.
type Factor struct {
	// Match is a pattern, as in Roles, for the name of a column or of one indicator.
	Match  string     `json:"match"`
	Factor coef.Float `json:"factor"`
}

// Ties names a treatment of equal event times.
type Ties string

// The treatments of ties.
const (
	Efron   Ties = "efron"
	Breslow Ties = "breslow"
)

// Intercepts names a treatment of the groups' intercepts.
type Intercepts string

// The treatments of the groups' intercepts.
const (
	Random Intercepts = "random" // drawn together by as much as the groups' spread and sizes warrant
	Shrunk Intercepts = "shrunk" // lightly penalised, in step with lambda
	Free   Intercepts = "free"   // unpenalised
	None   Intercepts = "none"   // held at 0
)

// Rule names a way to pick a model from cross-validated scores.
type Rule string

// The rules.
const (
	Best  Rule = "min" // the best score
	OneSE Rule = "1se" // at the best tau, the largest lambda within one standard error of the best score
)

// Progress says how far a call has come. Total may grow, as when a path is extended.
type Progress struct {
	// Stage names the work at hand, such as the outcome being fitted.
	Stage string `json:"stage"`
	Done  int    `json:"done"`
	Total int    `json:"total"`
}
