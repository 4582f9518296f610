package data

import (
	"fmt"
	"slices"
)

// HasMatchedSets reports whether the strata are sets of cases and their controls, and not Cox baselines.
func (r Roles) HasMatchedSets() bool { return r.Strata != "" && r.Event == "" }

// readStrata sets Strata, and returns the way to the grouping columns, in which controls have their cases' subtypes.
func (d *Data) readStrata(column func(name string) Column, used []bool) (groupColumn func(name string) Column, err error) {
	name, groupings := d.Roles.Strata, slices.Concat(d.groupColumns()...)
	switch {
	case name == "":
	case slices.Contains(groupings, name) && !d.Roles.HasMatchedSets():
		d.Strata = Categories(column(name), used) // rows that lack a group form one
	default:
		d.Strata, err = completeCategories(column(name), used)
	}
	if err != nil || !d.Roles.HasMatchedSets() {
		return column, err
	}
	subtypes := map[string]Column{}
	for _, name := range groupings {
		subtypes[name], err = d.withSubtypes(column(name), used)
		if err != nil {
			return nil, err
		}
	}
	return func(name string) Column { return subtypes[name] }, nil
}

// keepSetsWhole makes the matched sets the clusters, or checks that the given folds and clusters split none.
// Part of a set cannot be scored.
func (d *Data) keepSetsWhole() error {
	for _, role := range []struct {
		setting, name string
		labels        Column
	}{{"fold", d.Roles.Fold, d.Fold}, {"cluster", d.Roles.Cluster, d.Cluster}} {
		if role.name == "" {
			continue
		}
		if _, i := d.labelsOfSets(role.labels.Codes); i >= 0 {
			return &InputError{
				Column: role.name, Row: i + 1, Problem: fmt.Sprintf("splits the matched set %.60q", d.Strata.Levels[d.Strata.Codes[i]]),
				Hint: "the rows of a set are held out together, so give them one label", Setting: role.setting,
			}
		}
	}
	if d.Roles.Cluster == "" {
		d.Roles.Cluster, d.Cluster = d.Roles.Strata, d.Strata
	}
	return nil
}

// labelsOfSets returns the code that each set's rows have, or -1 if none has one, and a row whose code is not
// that of its set, or -1.
func (d *Data) labelsOfSets(codes []int32) (ofSet []int32, odd int) {
	ofSet, odd = slices.Repeat([]int32{-1}, len(d.Strata.Levels)), -1
	for i, set := range d.Strata.Codes {
		switch {
		case set < 0 || codes[i] < 0:
		case ofSet[set] < 0:
			ofSet[set] = codes[i]
		case ofSet[set] != codes[i] && odd < 0:
			odd = i
		}
	}
	return ofSet, odd
}

// withSubtypes returns a group column in which controls have the subtype of their set's cases, where they have
// none, or a label that is theirs alone. Otherwise a subtype's own effects would be fitted to its cases only.
func (d *Data) withSubtypes(c Column, used []bool) (Column, error) {
	groups := Categories(c, used)
	blank := []int32{int32(slices.Index(groups.Levels, MissingLevel)), d.controlsLabel(groups, used)}
	for i, code := range groups.Codes {
		if slices.Contains(blank, code) {
			groups.Codes[i] = -1
		}
	}
	ofSet, odd := d.labelsOfSets(groups.Codes)
	switch {
	case odd >= 0 && blank[1] < 0:
		return c, nil // the groups are a trait of each subject, and cross the sets
	case odd >= 0:
		return c, &InputError{
			Column: c.Name, Row: odd + 1, Problem: fmt.Sprintf("the cases of matched set %.60q are of different subtypes", d.Strata.Levels[d.Strata.Codes[odd]]),
			Hint: "make a set for each subtype, with a copy of the controls", Setting: "strata",
		}
	}
	for i, set := range d.Strata.Codes {
		if set >= 0 {
			groups.Codes[i] = ofSet[set]
		}
	}
	return groups, nil
}

// controlsLabel returns the group that holds every row with one of the outcome's labels, or -1. Only cases of
// unknown subtype may be in it too. Where each label has such a group, it is the larger.
func (d *Data) controlsLabel(groups Column, used []bool) int32 {
	if len(d.Outcomes) == 0 || len(groups.Levels) < 2 {
		return -1
	}
	outcome := Categories(d.Outcomes[0].asOutcome(), used)
	if len(outcome.Levels) != 2 {
		return -1
	}
	counts, totals := make([][2]int, len(groups.Levels)), [2]int{}
	for i, label := range outcome.Codes {
		if label >= 0 {
			counts[groups.Codes[i]][label]++
			totals[label]++
		}
	}
	found, most := int32(-1), 0
	for g, count := range counts {
		for label, rows := range count {
			if rows == totals[label] && (count[1-label] == 0 || groups.Levels[g] == MissingLevel) && rows > most {
				found, most = int32(g), rows
			}
		}
	}
	return found
}

// HasSubjects reports whether rows that share an id may be one subject's start-stop rows.
func (r Roles) HasSubjects() bool { return r.Entry != "" && r.ID != "" && !r.IndependentRows }
