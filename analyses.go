package riata

import (
	"context"

	"example.com/riata/internal/analysis"
	"example.com/riata/internal/validate"
)

// Compare asks whether sharing helped. On each of several outer folds it tunes and fits every [Method] to
// the other rows, and scores it on the fold's. The data must have groups, and one outcome.
func Compare(ctx context.Context, d *Data, o Options) (*Comparison, error) {
	return analysis.Compare(ctx, d.inner(), o)
}

// CompareFolds returns the number of outer folds that [Compare] uses.
func CompareFolds(ctx context.Context, d *Data, o Options) (int, error) {
	return analysis.CompareFolds(ctx, d.inner(), o)
}

// CompareFold does the work of [Compare] on one outer fold, so that the folds can run apart.
func CompareFold(ctx context.Context, d *Data, o Options, fold int) (*ComparePart, error) {
	return analysis.CompareFold(ctx, d.inner(), o, fold)
}

// MergeComparison combines the part of every outer fold, in order.
func MergeComparison(parts []*ComparePart) (*Comparison, error) {
	return analysis.MergeComparison(parts)
}

// Stability says how often each common effect and deviation is selected from half of the rows. Each half
// follows the path of one tau until it has selected as many terms as Options.FalseSelections allows. The
// data must have one outcome.
func Stability(ctx context.Context, d *Data, o Options) (*StabilityResult, error) {
	return analysis.Stability(ctx, d.inner(), o)
}

// Resample does the work of [Stability] on its i-th resample, so that the resamples can run apart.
func Resample(ctx context.Context, d *Data, o Options, i int) (*StabilityPart, error) {
	return analysis.Resample(ctx, d.inner(), o, i)
}

// MergeStability combines the part of every resample, in order.
func MergeStability(parts []*StabilityPart, o Options) (*StabilityResult, error) {
	return analysis.MergeStability(parts, o)
}

// Validate scores a model on a table's rows, overall and by group. The table needs the columns that Model.Predict does,
// and the outcome with any status, entry times, trials and strata. Weights and clusters count if it has them.
//
// A Cox model's Brier score and calibration are taken at the given time or, if that is 0, at the median time of the
// table's events. For any other model it must be 0.
func Validate(m *Model, t *Table, time float64) (*Validation, error) {
	return validate.Table(m, t, time)
}

// Residuals returns the predictions and the residuals of a table's rows. It needs the columns that [Validate] does.
func Residuals(m *Model, t *Table) (*RowFits, error) { return validate.Residuals(m, t) }
