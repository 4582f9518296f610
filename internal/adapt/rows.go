package adapt

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/curve"
	"example.com/riata/internal/data"
	"example.com/riata/internal/each"
	"example.com/riata/internal/family"
	"example.com/riata/internal/model"
	"example.com/riata/internal/names"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/score"
	"example.com/riata/internal/spec"
)

// An arrival is a new group with its rows.
type arrival struct {
	model.Group
	// response has the common part's linear predictor in its offset.
	response *outcome.Response
	// columns holds the constant, and then the prior's terms.
	columns []column
}

// read returns the table's new groups, and notes on its rows.
func read(m *model.Model, t *data.Table, terms []term) ([]*arrival, []data.Note, error) {
	columns, err := data.IndexColumns(t)
	if err != nil {
		return nil, nil, err
	}
	at, err := columns.Find(m.Roles.Group)
	if err != nil {
		return nil, nil, err
	}
	observed, d, err := m.Observed(t)
	if err != nil {
		return nil, nil, err
	}
	whole, used := observed.Outcome, make([]bool, d.Rows)
	for i, weight := range whole.Weights {
		used[i] = weight > 0
	}
	d.Group = data.Categories(t.Column(at), used)
	rowsOf, notes, err := newGroups(m, d, data.Match(t.Column(at), m.GroupNames()))
	if err != nil {
		return nil, nil, err
	}
	unshifted := *m // rows that take no part need no offset
	unshifted.Roles.Offset = ""
	common, err := unshifted.Predict(t)
	if err != nil {
		return nil, nil, err
	}
	whole.Offset = common.Link
	if d.Offset != nil {
		floats.Add(whole.Offset, d.Offset)
	}
	var arrivals []*arrival
	places := make([]place, d.Rows)
	for g, rows := range rowsOf {
		if rows == nil {
			continue
		}
		a := newArrival(m, d.Group.Levels[g], whole, rows, len(terms))
		arrivals = append(arrivals, a)
		for at, i := range rows {
			places[i] = place{a, at}
		}
	}
	inputs, err := m.Encoding.Inputs(columns)
	if err != nil {
		return nil, nil, err
	}
	dealFeatures(m, inputs, terms, places)
	for _, a := range arrivals {
		for k, t := range terms {
			a.columns[1+k].centre(t.center, a.Rows)
		}
	}
	return arrivals, slices.Concat(notes, model.MissingNote(common.Missing, d.Rows)), nil
}

// newGroups lists the rows of each of the data's groups that the model lacks. known is each row's group in the model.
func newGroups(m *model.Model, d *data.Data, known []int32) (rowsOf [][]int, notes []data.Note, err error) {
	rowsOf = make([][]int, len(d.Group.Levels))
	var old, added []string
	dropped := 0
	for i, g := range d.Group.Codes {
		switch {
		case g >= 0 && known[i] < 0:
			rowsOf[g] = append(rowsOf[g], i)
		case !d.HasOutcome(0, i):
			dropped++
		}
	}
	for g, label := range d.Group.Levels {
		if rowsOf[g] == nil {
			old = append(old, label)
		} else {
			added = append(added, label)
		}
	}
	if added == nil {
		return nil, nil, &data.InputError{Column: m.Roles.Group, Problem: "has only groups that the model already has: " + names.QuoteSome(old),
			Hint: "give the new group a label of its own or, to add one again with more rows, start from the model that lacks it"}
	}
	if old != nil {
		notes = append(notes, data.Note{Kind: data.NoteRowsDropped, Text: fmt.Sprintf(
			"The model already has %s, which it keeps unchanged, so those rows were not used.", names.QuoteSome(old))})
	}
	if dropped > 0 {
		notes = append(notes, data.Note{Kind: data.NoteRowsDropped, Text: names.Plural(dropped, "1 row has no outcome, and was", "%d rows have no outcome, and were") + " left out."})
	}
	return rowsOf, append(notes, data.SpellingNote(m.Roles.Group, append(m.GroupNames(), added...))...), nil
}

func newArrival(m *model.Model, label string, whole score.Outcome, rows []int, terms int) *arrival {
	r := &outcome.Response{Family: m.Family.Family(), Outcome: score.Outcome{
		Y: each.Pick(whole.Y, rows), Event: each.Pick(whole.Event, rows), Entry: each.Pick(whole.Entry, rows),
		Offset: each.Pick(whole.Offset, rows), Weights: each.Pick(whole.Weights, rows), Starts: []int{0, len(rows)},
	}}
	if m.Options.Ties == spec.Breslow {
		r.Ties = family.Breslow
	}
	a := &arrival{response: r, columns: make([]column, 1+terms)}
	a.Group = model.Group{Name: label, Rows: len(rows), Weight: floats.Sum(r.Weights), Events: int(floats.Sum(r.Event)), Adapted: true}
	a.columns[0] = constant
	return a
}

// A place is where a row of the table goes. One that takes no part has no arrival.
type place struct {
	arrival *arrival
	row     int
}

// dealFeatures gives each arrival its rows of the terms' features. A missing number takes its training mean.
func dealFeatures(m *model.Model, inputs []data.Input, terms []term, places []place) {
	columnOf := make([]int, len(m.Means)) // 0 for a feature that is no term
	for k, t := range terms {
		columnOf[t.feature] = 1 + k
	}
	set := func(j, i int, x float64) {
		p := places[i]
		if p.arrival == nil || columnOf[j] == 0 {
			return
		}
		if math.IsNaN(x) {
			x = m.Means[j]
		}
		c := &p.arrival.columns[columnOf[j]]
		c.rows, c.values = append(c.rows, p.row), append(c.values, x)
	}
	first := m.Encoding.FirstFeatures()
	for k, in := range inputs {
		v := &m.Encoding[k]
		in.Each(v, func(j, i int, x float64) { set(first[k]+j, i, x) })
		for i := 0; v.Knots != nil && i < len(in.Values); i++ {
			for t, x := range curve.Knots(v.Knots).At(in.Values[i]) {
				set(first[k]+1+t, i, x)
			}
		}
	}
}
