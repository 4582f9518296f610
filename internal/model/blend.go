package model

import "example.com/riata/internal/coef"

// A Blend says how a model was made as the weighted mean of a sparse fit and a dense one.
type Blend struct {
	Sparse Half `json:"sparse"`
	Dense  Half `json:"dense"`
	// The sparse half is the mean of the models at these taus, each at its own lambda.
	Taus    []coef.Float `json:"taus"`
	Lambdas []float64    `json:"lambdas"`
	// Variances are the dense half's, which its classes share. With several groupings the groups' are sums over them,
	// and ByGrouping holds those of each of the model's Groupings.
	Variances  Variances   `json:"variances"`
	ByGrouping []Variances `json:"by_grouping,omitempty"`
}

// A Half is one of a blend's fits: its weight, and the cross-validated score that it has alone.
type Half struct {
	Weight float64  `json:"weight"`
	Error  Estimate `json:"error"`
}

// Variances are those of the coefficients in each set of a dense fit's terms, on the scale of the linear
// predictor. Slopes are of standardised features. A set that the fit lacks has 0.
type Variances struct {
	CommonSlopes float64 `json:"common_slopes"`
	GroupLevels  float64 `json:"group_levels"`
	GroupSlopes  float64 `json:"group_slopes"`
	CommonCurves float64 `json:"common_curves"`
	GroupCurves  float64 `json:"group_curves"`
	// Dispersion is the variance of the noise, or of a count over its mean. It is 1 for the other families.
	Dispersion float64 `json:"dispersion"`
}
