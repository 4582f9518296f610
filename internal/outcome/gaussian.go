package outcome

import "example.com/riata/internal/family"

// Gaussian is the family of numbers, under squared error.
const Gaussian Name = "gaussian"

var _ = Register(Family{
	Name: Gaussian, Loss: rowwise(family.Gaussian), Squared: true, Mean: identity, Link: identity, MeanFormula: "%s",
	Scores: []Score{MSE, MAE, Deviance}, Deviance: squaredError,
})

func identity(v float64) float64 { return v }

func squaredError(y, mean float64) float64 { return (y - mean) * (y - mean) }
