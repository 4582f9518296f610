package model

import (
	"math"
	"slices"

	"example.com/riata/internal/each"
)

// Evidence is what the training rows say of how far a model can be trusted. A fit has it only if it held its rows in
// memory.
type Evidence struct {
	// Terms has an entry for each common effect and deviation, with a curve counted once. A blend keeps its 20,000 largest.
	Terms []TermEvidence `json:"terms"`
	// Validation scores the out-of-fold predictions, and is nil where nothing was cross-validated.
	Validation *Validation `json:"validation,omitempty"`
	// Null is the baseline of a validation, or each class's. It is nil where the family has no intercept.
	Null []NullModel `json:"null,omitempty"`
	// Test is nil unless Options.Intervals asked for it, and there are groups.
	Test *GroupTest `json:"test,omitempty"`
	// Rows is nil unless Options.HeldOut asked for it. It is never saved.
	Rows *RowFits `json:"-"`
}

// A NullModel has the groups' levels, by name, and no features.
type NullModel struct {
	Intercept float64            `json:"intercept"`
	Levels    map[string]float64 `json:"levels,omitempty"`
}

// TermEvidence is the evidence for one common effect or deviation.
type TermEvidence struct {
	Term
	Support
	// SD is the feature's standard deviation over all the training rows.
	SD float64 `json:"sd"`
	// Indicator says that the feature is only ever 0 or 1.
	Indicator bool `json:"indicator,omitempty"`
	// Total is the effect, common plus deviation, in those of the term's rows that have no further deviation. It is nil
	// without Options.Intervals, and where the rows cannot tell the effect from another.
	Total *Inference `json:"total,omitempty"`
}

// Support counts what an effect rests on.
type Support struct {
	// Rows counts the rows that the effect applies to, and Carriers those of them where the feature is neither 0 nor
	// missing. Events counts the carriers' events, in a family that has them. A row counts once, whatever its weight.
	Rows     int `json:"rows"`
	Carriers int `json:"carriers"`
	Events   int `json:"events,omitempty"`
	// Thin says that the effect rests on fewer than FewestRows: of carriers, of their events, of their clusters, of
	// non-events, or of rows away from the feature's commonest value.
	Thin bool `json:"thin,omitempty"`
}

// FewestRows is the least support on which an effect may lead a summary, be stable, or have an interval.
const FewestRows = 3

// An Inference is an estimate that is corrected for shrinkage and for selection, with its interval.
type Inference struct {
	Estimate float64 `json:"estimate"`
	Interval
}

// An Interval has the confidence level Confidence.
type Interval struct {
	Lower float64 `json:"lower"`
	Upper float64 `json:"upper"`
}

// Confidence is the level of every Interval.
const Confidence = 0.95

// IntervalMethod and TestMethod say in a sentence what Options.Intervals does, and what it assumes.
const (
	IntervalMethod = "The 95% intervals are debiased, and allow for each effect's having been selected. They assume independent rows or clusters, " +
		"and that the model leaves out no large effect."
	TestMethod = "A score test of all deviations at once against one pooled model, calibrated by flipping the signs of its residuals."
)

// A GroupTest tests the hypothesis that every group has the same effects. The groups' levels may differ under it.
type GroupTest struct {
	// P is the p-value. It is estimated from so many random Draws, and so is at least 1/(Draws+1).
	P     float64 `json:"p"`
	Draws int     `json:"draws"`
}

// RowFits holds an entry for each row of a table, which is NaN, or -1, for a row that takes no part.
type RowFits struct {
	// Fitted is the model's prediction, and Link its linear predictor with the offset.
	Fitted, Link []float64
	// Residuals are the outcome less the prediction or, for Cox, martingale residuals. Pearson divides them by the
	// root of the family's variance, and Deviance holds the signed roots of the rows' deviances. None is weighted, but for trials.
	Residuals, Pearson, Deviance []float64
	// HeldOut and HeldOutLink are from the model without the row's Fold, which counts from 0. The three are nil where
	// nothing was cross-validated.
	HeldOut, HeldOutLink []float64
	Fold                 []int32
	// Classes and HeldOutClasses hold a multinomial model's probabilities, by class and then by row. The rest is then of
	// the row's own class.
	Classes, HeldOutClasses [][]float64
}

// Place moves the k-th entries to row order[k] of a table of so many rows, and leaves out those of weight 0.
func (f *RowFits) Place(order []int, weights []float64, rows int) {
	columns := []*[]float64{&f.Fitted, &f.Link, &f.Residuals, &f.Pearson, &f.Deviance, &f.HeldOut, &f.HeldOutLink}
	for k := range f.Classes {
		columns = append(columns, &f.Classes[k])
	}
	for k := range f.HeldOutClasses {
		columns = append(columns, &f.HeldOutClasses[k])
	}
	for _, column := range columns {
		*column = placed(*column, order, weights, rows, math.NaN())
	}
	f.Fold = placed(f.Fold, order, weights, rows, -1)
}

func placed[T any](values []T, order []int, weights []float64, rows int, absent T) []T {
	if values == nil {
		return nil
	}
	byRow := slices.Repeat([]T{absent}, rows)
	for k, i := range order {
		if weights[k] > 0 {
			byRow[i] = values[k]
		}
	}
	return byRow
}

// ByTerm returns each term's evidence. A nil Evidence has none.
func (e *Evidence) ByTerm() map[Term]*TermEvidence {
	found := map[Term]*TermEvidence{}
	for k := 0; e != nil && k < len(e.Terms); k++ {
		found[e.Terms[k].Term] = &e.Terms[k]
	}
	return found
}

func (e *Evidence) sound(classes int) bool {
	curves := func(v *Validation) bool {
		return each.All(v.Survival, func(c SurvivalCurve) bool { return len(c.Survival) == len(c.Times) && len(c.AtRisk) == len(c.Times) })
	}
	return (e.Null == nil || len(e.Null) == max(1, classes)) && (e.Validation == nil || curves(e.Validation))
}
