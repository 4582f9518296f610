package validate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/riata/internal/data"
	"example.com/riata/internal/model"
)

// Table scores a model on a table's rows. A survival model's risks are judged at the given time or, if that is 0, at the
// median time of the table's events.
func Table(m *model.Model, t *data.Table, time float64) (*model.Validation, error) {
	r, err := read(m, t)
	if err != nil {
		return nil, err
	}
	if err := r.setRisks(m, t, time); err != nil {
		return nil, err
	}
	members, err := m.Memberships(t)
	if err != nil {
		return nil, err
	}
	r.setNull(m, members)
	r.Clusters = r.clusters(m, t)
	if r.Clusters == nil && r.Family.Matched {
		r.Clusters = r.Sets
	}
	var groups []Group
	for _, column := range m.GroupColumns() {
		groups = append(groups, r.groups(m, r.labels(t, column))...)
	}
	v := r.Validate(groups, 1)
	v.Notes = r.notes(m)
	return v, nil
}

// Residuals returns the predictions and the residuals of a table's rows.
func Residuals(m *model.Model, t *data.Table) (*model.RowFits, error) {
	r, err := read(m, t)
	if err != nil {
		return nil, err
	}
	fits := r.Fits()
	fits.Place(indices(len(r.Y)), r.Weights, len(r.Y))
	return fits, nil
}

// tableRows are a table's outcomes and predictions.
type tableRows struct {
	*Rows
	predictions *model.Predictions
	offset      []float64
}

// read weighs the rows alike if the table lacks the weights.
func read(m *model.Model, t *data.Table) (*tableRows, error) {
	plain := *m
	if !slices.Contains(t.Names(), m.Roles.Weights) {
		plain.Roles.Weights = ""
	}
	response, _, err := plain.Observed(t)
	if err != nil {
		return nil, err
	}
	plain.Roles.Offset = "" // rows that take no part need none
	p, err := plain.Predict(t)
	if err != nil {
		return nil, err
	}
	r := &tableRows{NewRows(response), p, response.Offset}
	r.Link = p.Links
	if r.Link == nil {
		r.Link = [][]float64{p.Link}
	}
	r.addOffset(r.Link[0])
	if r.Family.Survival && m.Roles.Strata == "" && m.Roles.Group != "" {
		r.Sets = r.labels(t, m.Roles.Group).Codes
	}
	return r, nil
}

func (r *tableRows) addOffset(link []float64) {
	for i, shift := range r.offset {
		if r.Weights[i] > 0 {
			link[i] += shift
		}
	}
}

// labels returns a column that the table has, as categories of the rows that take part.
func (r *tableRows) labels(t *data.Table, name string) data.Column {
	return data.Categories(t.Column(slices.Index(t.Names(), name)), r.used())
}

func (r *tableRows) used() []bool {
	used := make([]bool, len(r.Weights))
	for i, w := range r.Weights {
		used[i] = w > 0
	}
	return used
}

func (r *tableRows) setRisks(m *model.Model, t *data.Table, time float64) error {
	refuse := func(problem string) error { return &data.InputError{Problem: problem, Setting: "time"} }
	switch {
	case time == 0 && (!r.Family.Survival || r.Entry != nil):
		return nil
	case !r.Family.Survival:
		return refuse("a time to judge risks at needs a Cox model, and this one is " + string(m.Family))
	case r.Entry != nil:
		return refuse("risks by a time cannot be judged on rows that enter late")
	case time == 0:
		time = Horizon(r.Y, r.Event, r.Weights)
	case !(time > 0 && time < slices.Max(r.Y)):
		return refuse(fmt.Sprintf("the time to judge risks at must be above 0 and before the last time, %v", slices.Max(r.Y)))
	}
	baselines, err := m.RowBaselines(t)
	if err != nil {
		return err
	}
	r.Time, r.Risk = time, slices.Repeat([]float64{math.NaN()}, len(baselines))
	for i, baseline := range baselines {
		if baseline != nil {
			r.Risk[i] = Risk(r.Link[0][i], baseline.At(time))
		}
	}
	return nil
}

// setNull predicts by the model's baseline, if it has one. A group that was added since the fit has no level there.
func (r *tableRows) setNull(m *model.Model, members [][]int32) {
	if m.Evidence == nil {
		return
	}
	for _, null := range m.Evidence.Null {
		link := slices.Repeat([]float64{null.Intercept}, len(r.Y))
		for _, groups := range members {
			for i, g := range groups {
				if g >= 0 {
					link[i] += null.Levels[m.Groups[g].Name]
				}
			}
		}
		r.addOffset(link)
		r.Null = append(r.Null, link)
	}
}

// clusters returns each row's, or nil if the model or the table has none. A row with no label is alone.
func (r *tableRows) clusters(m *model.Model, t *data.Table) []int32 {
	if m.Roles.Cluster == "" || !slices.Contains(t.Names(), m.Roles.Cluster) {
		return nil
	}
	c := r.labels(t, m.Roles.Cluster)
	codes := slices.Clone(c.Codes)
	for i, code := range codes {
		if code >= 0 && c.Levels[code] == data.MissingLevel {
			codes[i] = int32(len(c.Levels) + i)
		}
	}
	return codes
}

// groups lists the rows of each label of a grouping's column, under the model's name for it if it has one.
func (r *tableRows) groups(m *model.Model, c data.Column) []Group {
	named := map[string]string{}
	for _, group := range m.Groups {
		if group.Grouping == c.Name {
			named[group.Label] = group.Name
		}
	}
	groups := make([]Group, len(c.Levels))
	for k, label := range c.Levels {
		groups[k].Name = label
		if m.Groupings != nil {
			groups[k].Name = cmp.Or(named[label], c.Name+"="+label)
		}
	}
	for i, k := range c.Codes {
		if k >= 0 {
			groups[k].Rows = append(groups[k].Rows, i)
		}
	}
	return groups
}

func (r *tableRows) notes(m *model.Model) (notes []data.Note) {
	note := func(kind data.NoteKind, holds func(i int) bool, text string) {
		if count := len(slices.DeleteFunc(indices(len(r.Y)), func(i int) bool { return !holds(i) })); count > 0 {
			notes = append(notes, data.Note{Kind: kind, Text: fmt.Sprintf("In %d of %d rows %s.", count, len(r.Y), text)})
		}
	}
	used, p := r.used(), r.predictions
	note(data.NoteRowsDropped, func(i int) bool { return !used[i] }, "there is no outcome, or a weight of 0, so they were left out")
	note(data.NoteUnseen, func(i int) bool { return used[i] && p.UnseenGroup[i] }, "a group was not seen in training, and so has no effects of its own")
	note(data.NoteUnseen, func(i int) bool { return used[i] && p.UnseenLevel[i] }, "a category was not seen in training, and sets none of its column's indicators")
	note(data.NoteStrata, func(i int) bool { return used[i] && r.Risk != nil && math.IsNaN(r.Risk[i]) },
		"the model has no baseline hazard, so the Brier score and the calibration table leave them out")
	return append(notes, m.PredictionNotes(p.Missing, len(r.Y))...)
}
