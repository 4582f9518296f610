package bridge

import (
	"fmt"

	"example.com/riata"
)

// options is riata.Options, and the spellings that users of glmnet and scikit-learn expect.
type options struct {
	riata.Options
	Drop, Categorical []string
	Missing, Literal  []string
	// LiteralOutcome makes every label of the outcome a class, as scikit-learn has it.
	LiteralOutcome         bool
	IndependentRows        bool
	Reference              map[string]string
	Tau                    []riata.Float
	Tol, Alpha             *float64
	Standardize, Intercept *bool
	// HeldOut is for fit alone, where it is true unless it is given.
	HeldOut *bool
	// PenaltyFactors holds a factor for each column of x.
	PenaltyFactors []riata.Float
	// Exclude lists columns that get no effect, by name or glob, and ExcludeAt by their numbers from x's First.
	Exclude   []string
	ExcludeAt []int
	// LowerLimits and UpperLimits are Limits, a side at a time.
	LowerLimits, UpperLimits byColumn
	// RadiusGroups names the group of each radius after the first, where the caller named them.
	RadiusGroups []string
}

func (given *options) marks() riata.Marks {
	return riata.Marks{Missing: given.Missing, Literal: given.Literal}
}

func (given *options) resolve(columns []string) (riata.Options, error) {
	o := given.Options
	fault := func(setting, format string, args ...any) (riata.Options, error) {
		return o, &riata.InputError{Problem: fmt.Sprintf(format, args...), Setting: setting}
	}
	o.Taus = append(o.Taus, given.Tau...)
	o.NoStandardize = o.NoStandardize || given.Standardize != nil && !*given.Standardize
	o.NoIntercept = o.NoIntercept || given.Intercept != nil && !*given.Intercept
	if o.Lambdas != nil && len(o.Lambdas) == 0 {
		return fault("lambdas", "the list of lambdas is empty")
	}
	if given.Tol != nil {
		o.Tolerance = *given.Tol
		if o.Tolerance == 0 {
			return fault("tolerance", "the tolerance must be above 0")
		}
	}
	if alpha := given.Alpha; alpha != nil {
		o.Ridge = 1 - *alpha
		if !(*alpha >= 0 && *alpha <= 1) {
			return fault("ridge", "the l1 share of the penalty must be from 0 to 1, not %v", *alpha)
		}
	}
	if given.PenaltyFactors != nil && len(given.PenaltyFactors) != len(columns) {
		return fault("factors", "there are %d penalty factors for %d columns", len(given.PenaltyFactors), len(columns))
	}
	for k, factor := range given.PenaltyFactors {
		if factor != 1 {
			o.Factors = append(o.Factors, riata.Factor{Match: columns[k], Factor: factor})
		}
	}
	return o, nil
}
