package model

import (
	"example.com/riata/internal/coef"
	"example.com/riata/internal/data"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/tune"
)

// A Model is a fitted model, with what is needed to use it and to report on it. It holds no
// training rows. Features are numbered as in Encoding.Features, and groups as in Groups.
type Model struct {
	// Outcome names the outcome column.
	Outcome string
	Family  outcome.Name
	// Labels holds the classes of a multinomial outcome, or the two labels of a binomial outcome or a Cox status.
	// The second of those is the event.
	Labels []string
	// Censored lists the labels that make up the first, where a status has several causes.
	Censored []string
	// Roles and Options are those of the fit.
	Roles   data.Roles
	Options spec.Options

	// Rows counts the rows fitted, and Dropped those left out for lack of an outcome.
	Rows    int
	Dropped int
	// Groups is in sorted label order. Without a group column it holds one group, with no name.
	// With several groupings it holds the groups of each in turn, so that a row is in several.
	Groups []Group
	// Groupings is nil unless the groups are nested or crossed. An outer grouping comes just before its inner one.
	Groupings []Grouping
	// Strata is nil unless a Cox model's baselines are apart from its groups. SharedStrata says that some stratum,
	// or matched set, has rows of several groups. The groups then have levels, as under other families.
	Strata       []Stratum
	SharedStrata bool

	Encoding data.Encoding
	// Means holds each feature's training mean, which stands in for a missing value.
	Means []float64
	// Scales holds what each feature was divided by. Effects times scales can be compared in size.
	Scales []float64

	coef.Solution

	// Levels is nil unless the groups' intercepts are random levels. Each of several Groupings has its own instead.
	Levels *Levels
	// Radii holds the constrained form's radii: the common part's, then each group's.
	Radii []coef.Float
	// Ambiguities lists the features whose split into common and deviation the data do not determine.
	Ambiguities []Ambiguity

	// Blend is nil unless the model is one. Lambda, Tau, Loss and Objective are then the best sparse model's.
	Blend *Blend

	Notes []data.Note
	// CV and Trace are nil where nothing was cross-validated.
	CV    *CV
	Trace *Trace
	// Evidence is nil where the fit did not hold its rows, as in a stream or a study.
	Evidence *Evidence
	// Comparison and Stability are for the caller to set, so that they are saved and reported.
	Comparison *Comparison
	Stability  *StabilityResult
	// Marks is for the caller to set too, so that new rows are read as the training file was.
	Marks Marks
}

// Marks are the texts that a file's reader was told are, and are not, missing values.
type Marks struct {
	Missing []string `json:"missing,omitempty"`
	Literal []string `json:"literal,omitempty"`
	// JoinedMissing and JoinedLiteral are those of a second file, joined to the first.
	JoinedMissing []string `json:"joined_missing,omitempty"`
	JoinedLiteral []string `json:"joined_literal,omitempty"`
}

// A Group describes one group of the training rows.
type Group struct {
	// Name is its label or, with several groupings, a path such as district=north/school=3.
	Name string `json:"name"`
	// Grouping, Label and Parent are empty unless there are several groupings. They hold its column, its label
	// there, and the Name of any group that it is nested in.
	Grouping string `json:"grouping,omitempty"`
	Label    string `json:"label,omitempty"`
	Parent   string `json:"parent,omitempty"`
	Rows     int    `json:"rows"`
	// Weight is the sum of the rows' weights.
	Weight float64 `json:"weight"`
	// Events counts the binomial or Cox events.
	Events int `json:"events,omitempty"`
	// Counts holds its rows in each class of a multinomial outcome.
	Counts []int `json:"counts,omitempty"`
	// LevelSE is the standard error of the group's random level, where their variance was estimated.
	LevelSE float64 `json:"level_se,omitempty"`
	// Adapted says that the group was added after the fit, from its own rows alone.
	Adapted bool `json:"adapted,omitempty"`
	// Error is the group's cross-validated score at the chosen model, where it has one.
	Error *Estimate `json:"error,omitempty"`
	// Baseline is nil unless the family is Cox, without Strata, and the group has an event or was adapted.
	Baseline *Baseline `json:"baseline,omitempty"`
}

// Include adds another group's rows to the counts.
func (g *Group) Include(other Group) {
	g.Rows, g.Weight, g.Events = g.Rows+other.Rows, g.Weight+other.Weight, g.Events+other.Events
	if g.Counts == nil && other.Counts != nil {
		g.Counts = make([]int, len(other.Counts))
	}
	for k, count := range other.Counts {
		g.Counts[k] += count
	}
}

// Levels says how much the groups' random levels vary, given the features.
type Levels struct {
	// Rho is Variance over Noise.
	Rho float64 `json:"rho"`
	// Variance is the levels', on the scale of the linear predictor. Noise is the variance, or the dispersion, of a
	// row of weight 1. Both are 0 where they are not known: if Rho was given, or is all that a study opened.
	Variance float64 `json:"variance,omitempty"`
	Noise    float64 `json:"noise,omitempty"`
}

// Level returns how far group g's linear predictor lies above the common one, where every feature is at its mean.
func (m *Model) Level(g int) float64 {
	level, own := m.GroupIntercepts[g], m.Deviations[g]
	for k, j := range own.Index {
		level += own.Value[k] * m.Means[j]
	}
	return level
}

// An Estimate is a mean with its standard error.
type Estimate struct {
	Mean float64 `json:"mean"`
	SE   float64 `json:"se"`
}

// CV is the outcome of a cross-validation.
type CV struct {
	Score  outcome.Score `json:"score"`
	Folds  int           `json:"folds"`
	Curves []tune.Curve  `json:"curves"`
	// The chosen model is at Curves[Curve].Lambdas[Index], and Error is its score, or the blend's.
	Curve int      `json:"curve"`
	Index int      `json:"index"`
	Error Estimate `json:"error"`
	// Null is the score of the model to beat, which has the groups' levels and the free features but no other.
	// Baseline says so in words. Where it is empty, Null is the score at the largest lambda.
	Null     float64 `json:"null"`
	Baseline string  `json:"baseline,omitempty"`
}

// A Trace follows the largest coefficients along the path of the chosen tau.
type Trace struct {
	Lambdas []float64 `json:"lambdas"`
	// Common and Deviations count the non-zero coefficients at each lambda.
	Common     []int `json:"common"`
	Deviations []int `json:"deviations"`
	// Lines holds at most 30 common effects and 30 deviations.
	Lines []TraceLine `json:"lines"`
}

// A TraceLine is one coefficient, on the original scale, at each lambda of a Trace.
type TraceLine struct {
	Term
	Values []float64 `json:"values"`
}

// A Term names one coefficient: a feature's deviation in Group or, if that is empty, its common effect.
type Term struct {
	Group   string `json:"group,omitempty"`
	Feature string `json:"feature"`
	// Class is empty unless the outcome is multinomial.
	Class string `json:"class,omitempty"`
}

// A Path holds the solutions at descending lambdas, for one tau.
type Path struct {
	// Base describes the fit, and has no solution of its own.
	Base      Model
	Solutions []coef.Solution
}
