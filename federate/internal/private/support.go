package private

import (
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/study"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/spec"
)

// The bounds within which the fixed-point arithmetic cannot overflow. docs/privacy.md derives them.
const (
	maxRows = 1 << 24
	// maxValue keeps a column's mean and spread finite in floating point.
	maxValue = 1e150
	// A term's price is its penalty factor times tau*s_g, and times alpha.
	minPrice, maxPrice = 0x1p-13, 0x1p6
	// Unscaled features must have spreads in this range.
	minUnit, maxUnit = 0x1p-7, 0x1p16
	// maxLambda is in units of the outcome's spread.
	maxLambda = 0x1p16
	// Under the elastic net, lambda over a given Unit is bounded too, and so is its product with a term's weight.
	maxRidgeLambda, maxRidge = 0x1p29, 0x1p20
	// maxNorm bounds the l1 norm of each group's standardised coefficients.
	maxNorm = 0x1p7
	// In each fold, a column's sum of squares over all rows is at most this many times its variation
	// over the training rows.
	spreadBits = 20
	// A fold leaves at least this share of the rows for training.
	minTrainingShare = 0.125
	minTolerance     = 1e-8
	// The bounds of a weight that is not 0, and of their sum.
	minWeight, maxWeight, maxTotalWeight = 0x1p-20, 0x1p24, 0x1p32
	// maxOffset holds where the loss is not squared.
	maxOffset = 64.0
)

// support lists what the protocol can fit. Nothing falls back to the open one.
var support = spec.Support{Name: "the private protocol", Settings: slices.Concat(spec.Basics, []string{"weights", "event", "ties"}), Lacks: func(f *outcome.Family, o spec.Options) string {
	switch {
	case !f.Squared && rowLosses[o.Family].at == nil:
		return "the " + string(o.Family) + " family"
	case !spec.IsLasso(o):
		return "structures other than l1, the constrained form, rival estimators or the dasher solver"
	case o.Score != riata.Deviance && (o.Score != riata.MSE || !f.Squared):
		return "the " + string(o.Score) + " score"
	case o.Select != riata.Best && o.Select != riata.OneSE:
		return "the " + string(o.Select) + " rule"
	case !slices.Contains([]riata.Intercepts{riata.Random, riata.Shrunk, riata.Free, riata.None}, o.GroupIntercepts):
		return string(o.GroupIntercepts) + " group intercepts"
	case o.Ridge == 1:
		return "a pure ridge penalty; give alpha above 0"
	case o.Tolerance < minTolerance:
		return "a tolerance below 1e-8"
	}
	return ""
}}

// checkSupport refuses, by name, whatever the protocol does not list.
func checkSupport(s *study.Study) error {
	if err := support.Check(s.Roles, s.Options); err != nil {
		return job.Refuse("%v", err)
	}
	return nil
}

// checkValues refuses a column that fixed point cannot hold.
func checkValues(d *riata.Data, o riata.Options) error {
	if err := checkOutcome(d, o); err != nil {
		return err
	}
	for j, values := range job.OwnColumns(d) {
		if slices.ContainsFunc(values, func(v float64) bool { return math.Abs(v) > maxValue }) {
			return job.Refuse("%q holds a value that is infinite or beyond %g", job.ColumnName(d, j), maxValue)
		}
	}
	return nil
}

// checkLayout refuses roles that lie where the protocol cannot combine them.
func checkLayout(p *job.Party) error {
	l, roles := &p.Layout, p.Study.Roles
	switch {
	case l.Rows > maxRows:
		return job.Refuse("the private protocol fits at most %d rows, and the study has %d", maxRows, l.Rows)
	case l.OffsetAt != job.Nowhere && l.OffsetAt != l.OutcomeAt:
		return job.Refuse("the private protocol needs the offset %q at the same site as the outcome", roles.Offset)
	case l.FoldAt != job.Nowhere && l.GroupAt != job.Nowhere && l.FoldAt != l.GroupAt:
		return job.Refuse("the private protocol needs the fold column %q at the same site as the group column", roles.Fold)
	}
	return nil
}
