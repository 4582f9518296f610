package engine

import (
	"cmp"
	"fmt"
	"math"

	"example.com/riata/internal/data"
	"example.com/riata/internal/model"
	"example.com/riata/internal/names"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/tune"
)

// A FoldPlan says how units, which are rows or clusters, are dealt into folds: evenly within each stratum,
// which is a group's rows of one class, such as its events. Every backend deals by it, and so has the same folds.
type FoldPlan struct {
	Folds   int
	Seed    uint64
	ByLabel bool
	// Even makes the folds' sizes as even as can be. That takes the strata's sizes before any row is dealt, and so more than
	// a stream's single pass.
	Even bool
}

// PlanFolds returns the plan of a cross-validation.
func PlanFolds(o spec.Options) FoldPlan {
	f := o.Family.Family()
	return FoldPlan{Folds: cmp.Or(o.Folds, tune.Folds), Seed: o.Seed, ByLabel: o.FoldsByLabel, Even: f.HasEvents() || f.Columns != nil}
}

// Dealer returns the plan's dealer. strata tells of each one's units, and is nil if they are not yet known.
func (p FoldPlan) Dealer(strata map[tune.Key]tune.Size) (*tune.Dealer, error) {
	units := 0
	for _, size := range strata {
		units += size.Rows
	}
	if strata == nil {
		units, p.Even = math.MaxInt, false
	}
	if units < 3 {
		return nil, &data.InputError{
			Problem: fmt.Sprintf("resampling needs at least 3 rows or clusters, and there %s", names.Plural(units, "is 1", "are %d")),
			Hint:    "name one lambda to fit without cross-validation", Setting: "lambdas",
		}
	}
	dealer := tune.NewDealer(min(p.Folds, units), p.Seed)
	dealer.ByLabel = p.ByLabel
	if p.Even || units <= p.Folds {
		dealer.Balance(strata)
	} else {
		dealer.Spread(strata)
	}
	return dealer, nil
}

// CheckEvents refuses a label too rare to be in both a fit and its held-out rows.
func CheckEvents(family *outcome.Family, base *model.Model) error {
	var counts [2]int
	for _, group := range base.Groups {
		counts[0], counts[1] = counts[0]+group.Rows-group.Events, counts[1]+group.Events
	}
	for class, count := range counts {
		if count == 1 && (family.Labelled || family.HasEvents() && class == 1) {
			return &data.InputError{
				Column: base.Outcome, Problem: fmt.Sprintf("only one row is %q, and cross-validation needs two", base.Labels[class]),
				Hint: "name one lambda to fit without it", Setting: "lambdas",
			}
		}
	}
	return nil
}

// OneFold is the error of a fold column with one label.
func OneFold(column string) error {
	return &data.InputError{Column: column, Problem: "has one label, and cross-validation needs two folds", Setting: "fold"}
}

// FlatOutcome is the error of an outcome that is at one of its family's bounds in every row.
func FlatOutcome(name string) error {
	return &data.InputError{Column: name, Problem: "the outcome is the same in every row, so there is nothing to fit"}
}
