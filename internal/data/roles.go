package data

import (
	"fmt"
	"slices"

	"example.com/riata/internal/names"
)

// Roles says what a table's columns are for. Every column with no role is a feature.
//
// A pattern is a column's exact name or, failing that, a glob in which * stands for any text and ?
// for any one character.
type Roles struct {
	// Outcomes holds patterns. For Cox the outcome is the time.
	Outcomes []string `json:"outcomes,omitempty"`
	// Group names the groups, by text or number. Rows that lack one form the group MissingLevel. A/B nests
	// the groups of B in those of A, to any depth, unless a column has that very name.
	Group string `json:"group,omitempty"`
	// Crossed names further groupings, which cross Group and each other. Each may be nested, as Group may.
	Crossed []string `json:"crossed,omitempty"`
	// ID labels the rows, and is no feature. Rows that repeat one share a fold, unless Fold or Cluster is given.
	ID string `json:"id,omitempty"`
	// Drop holds patterns for columns to leave out. A column with a role survives it.
	Drop []string `json:"drop,omitempty"`
	// Categorical holds patterns for features that are categories whatever they look like.
	Categorical []string `json:"categorical,omitempty"`
	// Weights act as row counts.
	Weights string `json:"weights,omitempty"`
	// Offset is added to the linear predictor.
	Offset string `json:"offset,omitempty"`
	// Event is the Cox status: 0 and 1, 1 and 2, false and true, or no and yes. Any other, or one of several
	// causes, needs Options.EventLabel. Entry is a delayed start, or the start of a start-stop row.
	Event string `json:"event,omitempty"`
	Entry string `json:"entry,omitempty"`
	// Trials makes a binomial outcome a count of successes out of so many, or a proportion of them.
	Trials string `json:"trials,omitempty"`
	// Strata gives the Cox baselines, in place of the groups. For a binomial outcome it gives matched sets, and
	// so a conditional logistic regression.
	Strata string `json:"strata,omitempty"`
	// Fold gives each row's cross-validation fold. Naming Group leaves out one group of its first column at a time.
	Fold string `json:"fold,omitempty"`
	// Cluster keeps rows with the same label, such as one patient's, in the same fold or subsample.
	Cluster string `json:"cluster,omitempty"`
	// IndependentRows says that rows which repeat an id have nothing in common, and need not share a fold.
	IndependentRows bool `json:"independent_rows,omitempty"`
	// Reference gives, by column, the level that a category's effects are measured from.
	Reference map[string]string `json:"reference,omitempty"`
	// Literal lists the marks, and the codes such as -9, that are to be taken as they stand.
	Literal []string `json:"literal,omitempty"`
}

// Resolve returns the indices of the features and of the outcomes among a table's column names.
func (r Roles) Resolve(columns []string) (features, outcomes []int, err error) {
	if len(r.Outcomes) == 0 {
		return nil, nil, &InputError{Problem: "no outcome is named", Setting: "outcomes"}
	}
	return r.assign(columns)
}

// assign is Resolve for a table that need have no outcome.
func (r Roles) assign(columns []string) (features, outcomes []int, err error) {
	if err := r.checkGroupings(columns); err != nil {
		return nil, nil, err
	}
	type named struct{ setting, name string }
	singles := []named{{"id", r.ID}, {"cluster", r.Cluster}}
	if r.Fold != r.Group {
		singles = append(singles, named{"fold", r.Fold})
	}
	for _, name := range r.GroupColumns(columns) {
		singles = append(singles, named{"group", name})
	}
	role := make([]string, len(columns))
	for _, single := range append(singles, []named{
		{"weights", r.Weights}, {"offset", r.Offset}, {"event", r.Event}, {"entry", r.Entry}, {"trials", r.Trials}, {"strata", r.Strata},
	}...) {
		if single.name == "" {
			continue
		}
		k := slices.Index(columns, single.name)
		if k < 0 {
			return nil, nil, noSuchColumn(single.name, single.setting, columns)
		}
		if slices.Contains(columns[k+1:], single.name) {
			return nil, nil, repeatedColumn(single.name)
		}
		role[k] = single.setting
	}
	for _, pattern := range r.Outcomes {
		found := false
		for _, k := range names.Select(pattern, columns) {
			switch {
			case role[k] == "":
				role[k], found = "outcomes", true
				outcomes = append(outcomes, k)
			case role[k] == "outcomes":
				found = true
			case columns[k] == pattern:
				return nil, nil, &InputError{Column: pattern, Problem: "cannot be both the outcome and the " + role[k], Setting: role[k]}
			}
		}
		if !found {
			return nil, nil, noSuchColumn(pattern, "outcomes", columns)
		}
	}
	dropped, err := SelectAll(r.Drop, "drop", columns)
	if err != nil {
		return nil, nil, err
	}
	features = make([]int, 0, len(columns))
	seen := make(map[string]struct{}, len(columns))
	for k, name := range columns {
		if role[k] == "" && dropped[k] {
			continue
		}
		before := len(seen)
		seen[name] = struct{}{}
		if len(seen) == before {
			return nil, nil, repeatedColumn(name)
		}
		if role[k] == "" {
			features = append(features, k)
		}
	}
	return features, outcomes, nil
}

// SelectAll marks the columns that match any pattern. A pattern that matches nothing is an error, since
// a misspelt one would leave in the fit what was meant to be out of it.
func SelectAll(patterns []string, setting string, columns []string) ([]bool, error) {
	selected := make([]bool, len(columns))
	for _, pattern := range patterns {
		found := names.Select(pattern, columns)
		if found == nil {
			return nil, noSuchColumn(pattern, setting, columns)
		}
		for _, k := range found {
			selected[k] = true
		}
	}
	return selected, nil
}

func noSuchColumn(name, setting string, columns []string) error {
	return &InputError{Problem: fmt.Sprintf("there is no column %q", name), Hint: names.Hint(name, columns), Setting: setting}
}

func repeatedColumn(name string) error {
	return &InputError{Column: name, Problem: "two columns have this name", Hint: "rename or drop them"}
}
