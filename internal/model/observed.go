package model

import (
	"fmt"
	"slices"

	"example.com/riata/internal/data"
	"example.com/riata/internal/family"
	"example.com/riata/internal/names"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/score"
	"example.com/riata/internal/spec"
)

// Observed reads the outcome of a table's rows as the fit read its own, with their weights, trials, offset and
// strata. The response is in the table's order, as one group, and a row that takes no part has weight 0. It
// goes by the model's labels, since a few rows may well have only one of them. The data hold the columns as read.
func (m *Model) Observed(t *data.Table) (*outcome.Response, *data.Data, error) {
	d, used, err := m.readRoles(t)
	if err != nil {
		return nil, nil, err
	}
	r := &outcome.Response{Family: m.Family.Family(), Name: m.Outcome, Labels: m.Labels, Censored: m.Censored, Outcome: score.Outcome{
		Entry: d.Entry, Offset: d.Offset, Weights: make([]float64, d.Rows), Starts: []int{0, d.Rows},
	}}
	if m.Options.Ties == spec.Breslow {
		r.Ties = family.Breslow
	}
	if err := m.readOutcome(r, d, used); err != nil {
		return nil, nil, err
	}
	r.Y, r.Strata = slices.Clone(r.Y), slices.Clone(d.Strata.Codes)
	for i := range used {
		switch {
		case !used[i]:
			r.Y[i] = 0
		case d.Weights != nil:
			r.Weights[i] = d.Weights[i]
		default:
			r.Weights[i] = 1
		}
		if r.Strata != nil {
			r.Strata[i] = max(r.Strata[i], 0)
		}
	}
	if r.Family.Matched {
		_, err = r.CheckSets(&d.Strata, d.Roles.Weights)
	}
	return r, d, err
}

// readRoles reads the columns that an outcome needs, and marks the rows that have one.
func (m *Model) readRoles(t *data.Table) (*data.Data, []bool, error) {
	columns, err := data.IndexColumns(t)
	if err != nil {
		return nil, nil, err
	}
	r := data.Roles{Weights: m.Roles.Weights, Offset: m.Roles.Offset, Event: m.Roles.Event, Entry: m.Roles.Entry, Trials: m.Roles.Trials, Strata: m.Roles.Strata}
	if m.Family.Family().Survival && slices.Contains(m.GroupColumns(), r.Strata) {
		r.Group = r.Strata // so that a row may lack its label
	}
	for _, name := range []string{m.Outcome, r.Weights, r.Offset, r.Event, r.Entry, r.Trials, r.Strata} {
		if _, err := columns.Find(name); name != "" && err != nil {
			return nil, nil, err
		}
	}
	named := func(name string) data.Column { return t.Column(columns.At[name]) }
	d := &data.Data{Rows: t.Rows(), Roles: r, Outcomes: []data.Column{named(m.Outcome)}}
	used, err := d.ReadRoles(named)
	if err == nil && !slices.Contains(used, true) {
		err = data.NoUsableRow(m.Outcome)
	}
	return d, used, err
}

func (m *Model) readOutcome(r *outcome.Response, d *data.Data, used []bool) (err error) {
	switch f := r.Family; {
	case f.HasClasses():
		r.Y, err = labelIndices(d.Outcomes[0], used, m.Labels, false)
		return err
	case f.Labelled || f.Matched:
		r.Y, err = m.events(d.Outcomes[0], used)
		r.Event = r.Y
		return err
	}
	codes := data.SurveyCodes(d.Outcomes[0], used)
	if err := codes.CheckOutcome(m.Outcome, m.Roles.Literal); err != nil {
		return err
	}
	r.Y, err = r.Family.Numbers(d, 0, used)
	if err == nil && r.Family.Survival {
		r.Event, err = m.events(d.Event, used)
	}
	return err
}

// events is 1 for each row in use that has the event's label, and otherwise 0.
func (m *Model) events(c data.Column, used []bool) ([]float64, error) {
	if len(m.Labels) != 2 {
		return nil, &data.InputError{Column: c.Name, Problem: "the model does not say which label is the event"}
	}
	labels := m.Labels
	if m.Censored != nil {
		labels = append(slices.Clip(m.Censored), m.Labels[1])
	}
	// Where nobody was censored in training, censoring has no label yet.
	values, err := labelIndices(c, used, labels, m.Labels[0] == "")
	for i, k := range values {
		values[i] = 0
		if int(k) == len(labels)-1 {
			values[i] = 1
		}
	}
	return values, err
}

// labelIndices returns the index of each row's label. An unknown one is an error, unless it may stand for the first.
func labelIndices(c data.Column, used []bool, labels []string, unknownIsFirst bool) ([]float64, error) {
	values := make([]float64, len(used))
	for i, code := range data.Match(c, labels) {
		if used[i] && code < 0 && !unknownIsFirst {
			own := data.Categories(c, used)
			return nil, &data.InputError{Column: c.Name, Row: i + 1,
				Problem: fmt.Sprintf("%.60q is not one of the model's labels, %s", own.Levels[own.Codes[i]], names.QuoteSome(labels))}
		}
		if used[i] {
			values[i] = float64(max(code, 0))
		}
	}
	return values, nil
}
