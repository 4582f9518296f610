package spec

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"example.com/riata/internal/coef"
	"example.com/riata/internal/data"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/tune"
)

// maxCount bounds the path's length and the number of resamples.
const maxCount = 100_000

// Beyond these, a rho makes the levels 0 or free to rounding error.
const leastRho, mostRho = 1e-18, 1e18

// WithDefaults returns the options with each default written out, but for those that depend on the
// data or on the call: Lambdas, MinRatio, Taus and Threads.
func (o Options) WithDefaults() Options {
	o = o.withStructuringDefaults()
	o.Family = cmp.Or(o.Family, outcome.Gaussian)
	if f := o.Family.Family(); f != nil {
		o.Score = cmp.Or(o.Score, f.Scores[0])
	}
	o.Ties = cmp.Or(o.Ties, Efron)
	o.PathLength = cmp.Or(o.PathLength, tune.PathLength)
	o.GroupIntercepts = cmp.Or(o.GroupIntercepts, Random)
	o.Folds = cmp.Or(o.Folds, tune.Folds)
	o.Select = cmp.Or(o.Select, Best)
	o.OuterFolds = cmp.Or(o.OuterFolds, 5)
	o.Resamples = cmp.Or(o.Resamples, 100)
	o.Threshold = cmp.Or(o.Threshold, 0.75)
	o.FalseSelections = cmp.Or(o.FalseSelections, 1)
	o.Tolerance = cmp.Or(o.Tolerance, 1e-5)
	o.MaxIterations = cmp.Or(o.MaxIterations, 100_000)
	return o
}

// Validate returns an InputError for the first option that no data could make right.
func (o Options) Validate() error {
	o = o.WithDefaults()
	f := o.Family.Family()
	if f == nil {
		return oneOf("family", string(o.Family), outcome.Names()...)
	}
	finite := func(v float64) bool { return v > 0 && !math.IsInf(v, 1) }
	return cmp.Or(
		refuse(o.EventLabel != "" && !f.HasEvents(), "event_label", "an event label needs the binomial or cox family"),
		refuse(o.Ties == Breslow && !f.Survival, "ties", "a rule for ties needs the cox family"),
		refuse(o.Together && f.Columns == nil, "together", "selecting for all classes together needs the multinomial family"),
		oneOf("ties", o.Ties, Efron, Breslow),
		oneOf("group_intercepts", o.GroupIntercepts, Random, Shrunk, Free, None),
		refuse(o.Rho != nil && (o.GroupIntercepts != Random || o.NoIntercept), "rho", "rho needs random group intercepts"),
		refuse(o.Rho != nil && *o.Rho != 0 && !between(leastRho, mostRho)(*o.Rho), "rho", "rho must be 0, or from 1e-18 to 1e18"),
		oneOf("score", o.Score, f.Scores...),
		oneOf("select", o.Select, Best, OneSE),
		require("lambdas", "lambda must be finite and not negative", func(v float64) bool { return v == 0 || finite(v) }, o.Lambdas...),
		require("taus", "tau must be positive", func(v coef.Float) bool { return v > 0 }, o.Taus...),
		require("path_length", "the path's length must be from 1 to 100,000", between(1, maxCount), o.PathLength),
		require("min_ratio", "the smallest lambda's ratio must be between 0 and 1", func(v float64) bool { return v >= 0 && v < 1 }, o.MinRatio),
		require("ridge", "the elastic net's mix must be from 0 to 1", between(0.0, 1.0), o.Ridge),
		require("unit", "the outcome's unit must be positive and finite", func(v float64) bool { return v == 0 || finite(v) }, o.Unit),
		require("factors", "a penalty factor must not be negative", func(f Factor) bool { return f.Factor >= 0 }, o.Factors...),
		require("group_weights", "a group's weight must be positive and finite", finite, slices.Sorted(maps.Values(o.GroupWeights))...),
		require("folds", "there must be at least 2 folds", between(2, math.MaxInt), o.Folds),
		require("outer_folds", "there must be at least 2 outer folds", between(2, math.MaxInt), o.OuterFolds),
		require("resamples", "the number of resamples must be from 2 to 100,000", between(2, maxCount), o.Resamples),
		require("threshold", "the threshold must be above 0.5 and at most 1", func(v float64) bool { return v > 0.5 && v <= 1 }, o.Threshold),
		require("false_selections", "the number of false selections must be positive", finite, o.FalseSelections),
		require("tolerance", "the tolerance must be between 0 and 1", func(v float64) bool { return v > 0 && v < 1 }, o.Tolerance),
		require("max_iterations", "the iteration limit must be positive", between(1, math.MaxInt), o.MaxIterations),
		require("threads", "the number of threads must not be negative", between(0, math.MaxInt), o.Threads),
		o.validateStructuring(),
		o.validateCurves(),
		o.validateLimits(),
		o.validateIntervals(),
		o.validateByGrouping(),
	)
}

// CheckSole validates the options of work that takes one outcome.
func CheckSole(d *data.Data, o Options) error {
	if len(d.Outcomes) != 1 {
		return &data.InputError{Problem: fmt.Sprintf("this takes one outcome, and %d are named", len(d.Outcomes)), Setting: "outcomes"}
	}
	return o.Validate()
}

func refuse(wrong bool, setting, problem string) error {
	if wrong {
		return &data.InputError{Problem: problem, Setting: setting}
	}
	return nil
}

func between[T cmp.Ordered](lo, hi T) func(T) bool {
	return func(v T) bool { return v >= lo && v <= hi }
}

func require[T any](setting, rule string, holds func(T) bool, values ...T) error {
	for _, v := range values {
		if !holds(v) {
			return &data.InputError{Problem: fmt.Sprintf("%s, not %v", rule, v), Setting: setting}
		}
	}
	return nil
}

func oneOf[T ~string](setting string, value T, choices ...T) error {
	if slices.Contains(choices, value) {
		return nil
	}
	listed := make([]string, len(choices))
	for k, choice := range choices {
		listed[k] = string(choice)
	}
	return &data.InputError{
		Problem: fmt.Sprintf("%s cannot be %q here", strings.ReplaceAll(setting, "_", " "), value),
		Hint:    "choose from " + strings.Join(listed, ", "), Setting: setting,
	}
}
