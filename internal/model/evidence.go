package model

import (
	"example.com/riata/internal/coef"
	"example.com/riata/internal/outcome"
)

// Method names one of the ways to model groups that Compare tries.
type Method string

// The methods.
const (
	Pooled           Method = "pooled"            // one lasso that ignores the groups
	PooledIntercepts Method = "pooled-intercepts" // one lasso, with an intercept for each group
	Separate         Method = "separate"          // a lasso for each group, each with its own lambda
	Shared           Method = "shared"            // the data shared lasso
	Mixed            Method = "mixed"             // ridge regression, with random levels and slopes for the groups
	Blended          Method = "blend"             // the blend, where Options.Blend asks for it
)

// A Comparison holds the nested cross-validated score of each method.
type Comparison struct {
	Score   outcome.Score  `json:"score"`
	Folds   int            `json:"folds"`
	Groups  []string       `json:"groups"`
	Methods []MethodResult `json:"methods"`
}

// A MethodResult is one method's score on rows that took no part in its fit or its tuning.
type MethodResult struct {
	Method  Method   `json:"method"`
	Overall Estimate `json:"overall"`
	// Difference is this method's score less that of Shared, paired by fold.
	Difference Estimate `json:"difference"`
	// Groups follows Comparison.Groups, with nil for a group that has no score.
	Groups []*Estimate `json:"groups"`
	// GroupDifferences holds each of those less that of Shared, paired by fold. An older model's comparison has none.
	GroupDifferences []*Estimate `json:"group_differences,omitempty"`
}

// A StabilityResult says how often each term is selected from half of the rows.
type StabilityResult struct {
	Resamples int        `json:"resamples"`
	Tau       coef.Float `json:"tau"`
	Threshold float64    `json:"threshold"`
	// Candidates counts the penalised terms, and Selected is the mean number that a resample chose.
	Candidates int     `json:"candidates"`
	Selected   float64 `json:"selected"`
	// FalseSelections bounds the expected number of terms that reach Threshold by chance.
	FalseSelections float64 `json:"false_selections"`
	// Terms holds every term that was ever selected, the most frequent first.
	Terms []TermFrequency `json:"terms"`
}

// A TermFrequency is the share of resamples that selected a term.
type TermFrequency struct {
	Term
	Frequency float64 `json:"frequency"`
	// Positive is the share of those selections with a positive sign.
	Positive float64 `json:"positive"`
	// Faint is the share of resamples that selected it, but in which it did not stand clear of its own noise. A term is
	// Stable if Clear reaches the threshold, and its Support is not Thin.
	Faint   float64 `json:"faint,omitempty"`
	Stable  bool    `json:"stable"`
	Support `json:"support,omitzero"`
}

// Clear returns the share of resamples that selected the term, and in which it stood clear of its own noise.
func (t TermFrequency) Clear() float64 { return t.Frequency - t.Faint }

// An Ambiguity is a feature whose split into a common effect and deviations the data do not determine.
// Each group's total is not in question.
//
// Adding t to a common effect and taking t from every deviation changes no prediction, so only the
// structure can settle the split. Where it allows such a move at no cost, the error cones of the common
// part and of every group meet, and the theory's incoherence condition (DASHIN) fails.
type Ambiguity struct {
	Feature string          `json:"feature"`
	Reason  AmbiguityReason `json:"reason"`
	// Low and High bound the common effects that do as well, in a tie under l1, and otherwise the groups' totals.
	Low  coef.Float `json:"low"`
	High coef.Float `json:"high"`
	// Anchored is the share of the rows that are in groups where the feature varies and does not deviate.
	Anchored float64 `json:"anchored"`
}

// AmbiguityReason says why a split is not determined.
type AmbiguityReason string

// The reasons.
const (
	// Tied means that other splits have the same penalty, or lie within the same radii.
	Tied AmbiguityReason = "tied"
	// OneGroup means that the feature varies within one group only, so that the prices alone place its effect.
	OneGroup AmbiguityReason = "one-group"
)
