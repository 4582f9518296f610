// Package dense fits ridge regression on five sets of terms: common slopes, group levels, group slopes,
// common curves and group curves. Each set has its own variance, found by marginal likelihood.
//
// This is the mixed model z = T b + e. The terms T are a constant, the standardised features and their
// curves. A row's coefficients b are common ones plus its group's own, all independent and normal. Under
// squared loss the variances are those of REML. Other losses are replaced, again and again, by their
// quadratic approximation at the fit, which is penalised quasi-likelihood (Breslow and Clayton, 1993).
//
// Throughout, variances are in units of the dispersion, W holds the rows' curvatures, and P is the
// inverse of the covariance of z: 1/W plus, for each set, its variance times its kernel K.
package dense

import (
	"example.com/riata/internal/curve"
	"example.com/riata/internal/family"
)

// A Problem is a loss, and the features of its rows. The rows are ordered by group. Some count must be
// positive, and some Cox time an event.
type Problem struct {
	Columns []Column
	// Starts bounds the groups: group g is rows Starts[g]:Starts[g+1].
	Starts []int
	// Blocks is nil unless there are several groupings or classes. The groups of Starts are then cells, and it lists the
	// unions of them that have coefficients of their own, each after its parent.
	Blocks []Block
	// Classes is 0 unless the Loss is multinomial. The classes share their variances, and a vector over the rows
	// holds one class and then the next.
	Classes int
	// Weights are those of the Loss. They say how rows compare, and each row that has one counts once.
	Weights []float64
	// A Loss that is ShiftInvariant gets a free level in each group, whatever Intercept and Levels say.
	Loss family.Loss
	// The scale of the noise is estimated under squared loss, and where Counts holds the outcome, as counts
	// are often more spread than Poisson's. Otherwise it is 1.
	Counts []float64
	// Trials, if positive, is the number of binomial trials in all rows. The noise is then estimated too, but is at least theirs.
	Trials    float64
	Intercept bool
	Levels    Levels
	// Pooled lists the groupings that have no group slopes or group curves. NoCurves leaves out all curves.
	Pooled   []int
	NoCurves bool
	// Tolerance is the gain in log likelihood that is not worth another step. The default is 0.01.
	Tolerance float64
	Threads   int
}

// A Block lists its cells. Its Parent counts the Blocks from 1, and is 0 if it is nested in none.
type Block struct {
	Groups           []int
	Parent, Grouping int
}

// Levels is a treatment of the groups' levels.
type Levels int

// The treatments of levels.
const (
	RandomLevels Levels = iota
	FreeLevels
	NoLevels
)

// A Column is a feature, whose term is (x - Center) / Scale.
type Column struct {
	// Values holds x in the given Rows, and x is 0 in the others. Nil Rows are all rows. NaN stands for Mean.
	Rows                []int32
	Values              []float64
	Mean, Center, Scale float64
	// Free says that the common slope is not shrunk.
	Free bool
	// Knots, if set, give the feature a curve whatever the size of the table.
	Knots curve.Knots
}

// A Set is a set of terms whose coefficients share a variance.
type Set int

// The sets. Each grouping after the first has three more of its own, numbered on from these.
const (
	CommonSlopes Set = iota
	GroupLevels
	GroupSlopes
	CommonCurves
	GroupCurves
	sets
)

// Variances holds one for each Set.
type Variances [sets]float64

// A Fit is the solution of a Problem.
type Fit struct {
	// Variances are those of the coefficients of each Set's terms, added up over the groupings. An absent set has 0.
	// ByGrouping holds each grouping's part.
	Variances  Variances
	ByGrouping []Variances
	// Dispersion is the variance of the noise in a row of mean weight.
	Dispersion float64
	// Terms lists the columns that were used, and the curves that they got.
	Terms []Term
	// Effects holds the coefficients in each class, or in the one linear predictor.
	Effects []Effects
	// Predictor is each row's linear predictor.
	Predictor []float64
	// Omitted counts the columns that the table was too large for. Screened says that it was too large
	// for every column to get a curve.
	Omitted  int
	Screened bool
	// Iterations counts the factorisations.
	Iterations int

	form    form
	base    float64
	weights []float64
}

// Effects are the common coefficients, and those that each group or Block adds to them.
type Effects struct {
	Common Coefficients
	Groups []Coefficients
}

// A Term is a column's slope or, if it has Knots, one term of the column's curve.
type Term struct {
	Column int
	Knots  curve.Knots
	// Order is the term's place in its curve, and Mean is its value where x is missing.
	Order int
	Mean  float64
}

// Coefficients multiply the terms as they are, neither centred nor scaled. Values follows Fit.Terms.
type Coefficients struct {
	Intercept float64
	Values    []float64
}

// Without returns the linear predictor of every row, had the given ascending rows been left out of the fit.
// The variances, the terms and the quadratic approximation of the loss stay those of all rows. Calls may
// run concurrently.
func (f *Fit) Without(rows []int) []float64 {
	weighted := make([]int, 0, len(rows))
	for _, i := range rows {
		if f.weights[i] > 0 {
			weighted = append(weighted, i)
		}
	}
	eta := f.form.without(weighted)
	for i := range eta {
		eta[i] += f.base
	}
	return eta
}
