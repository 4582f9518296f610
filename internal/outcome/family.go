// Package outcome holds the families. A family is one value that knows all about its kind of outcome:
// how to read it, its loss, when it has no finite fit, its scores and its predictions. No other package
// asks which family it has.
package outcome

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"example.com/riata/internal/data"
	"example.com/riata/internal/family"
)

// Name names a family.
type Name string

// A Family describes one kind of outcome. Register makes it known.
type Family struct {
	Name Name

	// Labelled says that the outcome is one of two labels, of which the event counts as 1.
	Labelled bool
	// Survival says that the outcome is a time with a status. Each stratum, or else each group, has a baseline
	// hazard in place of an intercept, and Response.Event takes the place of Response.Y wherever rows are counted.
	Survival bool
	// Shares says that the outcome is a share of some trials, which are part of the row's weight.
	Shares bool
	// Matched says that the outcome is one of two labels, and that rows are compared only within their strata.
	Matched bool
	// WithTrials and WithStrata name the family that this one becomes where the data have such a role, if any.
	WithTrials, WithStrata Name
	// Columns names a row's linear predictors, given the outcome's labels. It is nil where there is just one.
	Columns func(labels []string) []string
	// Fault says what is wrong with a value of the outcome, if anything is. It may be nil. entry is the
	// row's entry time, or NaN.
	Fault func(y, entry float64) string
	// CheckOffset refuses an offset that cannot be on the link's scale. It may be nil.
	CheckOffset func(e Exposure, column string) error

	// Loss returns the mean loss of a response under weights that sum to 1.
	Loss func(r *Response, weights []float64) family.Loss
	// Squared says that the loss is the squared error, so that a fit needs only the rows' moments.
	Squared bool
	// SelfConcordant says that the loss is a sum over rows whose curvature changes by a factor of at most
	// e^d where eta changes by d. Such a loss can be fitted to a stream.
	SelfConcordant bool
	// Overdispersed says that the outcome is a count, which often varies more than the loss supposes.
	Overdispersed bool

	// Mean maps a linear predictor to the response scale, and Link is its inverse.
	Mean, Link func(float64) float64
	// MeanFormula is Mean in SQL, with %s for the linear predictor.
	MeanFormula string
	// Bounds lists the outcome's values that Mean only approaches. Rows that are all at one have no finite fit.
	Bounds []Bound

	// Draw simulates an outcome, with its status if it has one. It is nil for Squared, whose noise has a free size.
	Draw func(rng *rand.Rand, eta float64) (y, event float64)

	// Scores lists those that suit the family, the default first.
	Scores []Score
	// Deviance is that of one row. It is nil where the loss is not a sum over rows.
	Deviance func(y, eta float64) float64
}

// A Bound is an outcome's least or greatest value.
type Bound struct {
	Value float64
	// Rows describes rows that are all at the bound, and Consequence what follows for a group of them.
	Rows, Consequence string
}

var families = map[Name]*Family{}

// Register adds a family, and returns it. Call it from a package-level declaration.
func Register(f Family) *Family {
	families[f.Name] = &f
	return &f
}

// Family returns the family of this name, or nil if there is none. The empty name is Gaussian.
func (n Name) Family() *Family {
	if n == "" {
		n = Gaussian
	}
	return families[n]
}

// For returns the family that fits data with these roles, where the user names this one.
func (n Name) For(r data.Roles) Name {
	switch f := n.Family(); {
	case f != nil && r.Trials != "":
		return cmp.Or(f.WithTrials, n)
	case f != nil && r.Strata != "":
		return cmp.Or(f.WithStrata, n)
	}
	return n
}

// Names lists the families that a user names, sorted. It leaves out those that follow from a role.
func Names() (names []string) {
	for name, f := range families {
		if !f.Shares && !f.Matched {
			names = append(names, string(name))
		}
	}
	slices.Sort(names)
	return names
}

// ColumnsOf names the linear predictors of a row of an outcome.
func (f *Family) ColumnsOf(outcome string, labels []string) []string {
	if f.Columns == nil {
		return []string{outcome}
	}
	return f.Columns(labels)
}

// HasEvents reports whether each row is an event or a non-event.
func (f *Family) HasEvents() bool { return f.Labelled || f.Relative() }

// CountsEvents reports whether rows, or their trials, can be counted as events or as of a class.
func (f *Family) CountsEvents() bool { return f.HasEvents() || f.HasClasses() || f.Shares }

// HasClasses reports whether the outcome is one of several labels, each with a linear predictor of its own.
func (f *Family) HasClasses() bool { return f.Columns != nil }

// Relative reports whether the loss only compares rows with each other, so that a model has no intercept.
func (f *Family) Relative() bool { return f.Survival || f.Matched }

// BoundAt returns the bound that rows are all at, given their mean, or nil if they are at none.
func (f *Family) BoundAt(mean float64) *Bound {
	for k := range f.Bounds {
		if f.Bounds[k].Value == mean {
			return &f.Bounds[k]
		}
	}
	return nil
}

const unboundedIntercept = "the data set no limit to the intercept there"

// rowwise is the Loss of a family that is a sum over rows.
func rowwise(loss func(y, offset, weights []float64, starts []int) family.Dual) func(*Response, []float64) family.Loss {
	return func(r *Response, weights []float64) family.Loss { return loss(r.Y, r.Offset, weights, r.Starts) }
}
