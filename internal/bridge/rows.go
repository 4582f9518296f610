package bridge

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"example.com/riata"
	"example.com/riata/internal/each"
	"example.com/riata/internal/names"
	"example.com/riata/internal/report"
)

// newRows is the request of every method that applies a model. A role that it lacks is looked for among the columns
// of X, under its name in training.
type newRows struct {
	source
	X     matrix
	Y     *column
	Roles roles
	Link  bool      // predict: on the scale of the linear predictor
	Class bool      // predict: the likeliest label
	Times []float64 // survival
	Time  float64   // validate
	Top   int       // explain
}

// prepare returns the models, and a table that they can predict.
func (r *newRows) prepare() ([]*riata.Model, *table, error) {
	models, t, err := r.table(unpackToPredict)
	if err != nil {
		return nil, nil, err
	}
	return models, t, r.supplyInputs(models[0], t)
}

func (r *newRows) supplyInputs(m *riata.Model, t *table) error {
	return cmp.Or(t.supplyGroups(r.Roles.Groups, m), t.supply("offset", r.Roles.Offset, m.Roles.Offset))
}

// observed returns the model, and a table that holds the outcome too.
func (r *newRows) observed() (*riata.Model, *table, error) {
	models, t, err := r.table(unpack)
	if err != nil {
		return nil, nil, err
	}
	return models[0], t, cmp.Or(r.supplyInputs(models[0], t), r.supplyOutcome(models[0], t))
}

func (r *newRows) supplyOutcome(m *riata.Model, t *table) error {
	given, known := &r.Roles, &m.Roles
	return cmp.Or(
		t.supply("y", r.Y, m.Outcome), t.supply("event", given.Event, known.Event), t.supply("entry", given.Entry, known.Entry),
		t.supply("trials", given.Trials, known.Trials), t.supply("strata", given.Strata, known.Strata),
		t.supplyIfGiven("weights", given.Weights, known.Weights), t.supplyIfGiven("cluster", given.Cluster, known.Cluster),
		t.supplyIfGiven("id", given.ID, known.ID))
}

// supplyGroups gives the table each of the model's groupings. The columns are matched by name if they have the
// model's names, and otherwise by position.
func (t *table) supplyGroups(given []column, m *riata.Model) error {
	known := m.GroupColumns()
	if len(known) == 0 && len(given) > 0 {
		return t.supply("groups", &given[0], "")
	}
	if len(given) == 1 && given[0].isReference() && given[0].Name == m.Roles.Group {
		given = nil // the model's own columns, which may be spelt A/B
	}
	byName := each.All(given, func(c column) bool { return slices.Contains(known, c.Name) })
	if !byName && len(given) != len(known) {
		return &riata.InputError{Problem: fmt.Sprintf("the model's groups are %s, so new rows need a column for each", names.QuoteSome(known)), Setting: "group"}
	}
	labels := trainedLabels(m)
	for k, name := range known {
		if byName {
			k = slices.IndexFunc(given, func(c column) bool { return c.Name == name })
		}
		var c *column
		if k >= 0 {
			c = t.forEveryRow(&given[k], labels[name])
		}
		if err := t.supply("groups", c, name); err != nil {
			return err
		}
	}
	return nil
}

// table returns the models, and the rows' features under the names that those know.
func (r *newRows) table(unpack func(state) (*riata.Model, error)) ([]*riata.Model, *table, error) {
	models, err := r.open(unpack)
	if err != nil {
		return nil, nil, err
	}
	m := models[0]
	if !report.Fitted(m) {
		return nil, nil, errDamagedState
	}
	if r.X.Names == nil && r.X.Frame {
		r.X.Names = numberedNames(r.X.Width, m.Encoding)
	}
	if r.X.Names == nil && r.X.Width != len(m.Encoding) {
		r.X.Names = trainingNames(&r.X, m)
	}
	if r.X.Names == nil { // a bare matrix can only be matched by position
		if r.X.Width != len(m.Encoding) {
			return nil, nil, fmt.Errorf("the data have %d columns and no names, but the model has %d", r.X.Width, len(m.Encoding))
		}
		for _, variable := range m.Encoding {
			r.X.Names = append(r.X.Names, variable.Name)
		}
	}
	t, err := newTable(&r.X, marksOf(m))
	return models, t, err
}

// marksOf gives the marks by which a model reads each column of new rows. A label that the model was
// trained on is no mark.
func marksOf(m *riata.Model) func(name string) riata.Marks {
	missing := slices.Concat(m.Marks.Missing, m.Marks.JoinedMissing)
	literal := slices.Concat(m.Marks.Literal, m.Marks.JoinedLiteral)
	trained := trainedLabels(m)
	return func(name string) riata.Marks {
		return riata.Marks{Missing: missing, Literal: slices.Concat(literal, trained[name])}
	}
}

// trainedLabels lists, by column, the labels of the model's groups, strata, outcome and categories.
func trainedLabels(m *riata.Model) map[string][]string {
	labels := map[string][]string{}
	for _, g := range m.Groups {
		column := cmp.Or(g.Grouping, m.Roles.Group)
		labels[column] = append(labels[column], cmp.Or(g.Label, g.Name))
	}
	for _, stratum := range m.Strata {
		labels[m.Roles.Strata] = append(labels[m.Roles.Strata], stratum.Name)
	}
	labels[m.Outcome] = m.Labels
	for _, v := range m.Encoding {
		if v.Levels != nil {
			labels[v.Name] = v.Levels
		}
	}
	return labels
}

// numberedNames returns the names 0, 1, 2 and so on of a frame that was given none, if the model knows
// its columns by them: it may have been fitted to the same frame in another order.
func numberedNames(width int, features riata.Encoding) []string {
	for _, v := range features {
		if k, err := strconv.Atoi(v.Name); err != nil || k >= width {
			return nil
		}
	}
	numbers := make([]string, width)
	for k := range numbers {
		numbers[k] = strconv.Itoa(k)
	}
	return numbers
}

// trainingNames returns a bare matrix's default names, if the model was fitted to such a matrix and
// left some of its columns out.
func trainingNames(x *matrix, m *riata.Model) []string {
	all := x.names()
	unread := make(map[string]bool, len(all))
	for _, name := range all {
		unread[name] = true
	}
	for _, v := range m.Encoding {
		if !unread[v.Name] {
			return nil
		}
		delete(unread, v.Name)
	}
	for _, pattern := range slices.Concat(m.Roles.Drop, m.Roles.Outcomes, m.GroupColumns()) {
		for _, k := range names.Select(pattern, all) {
			delete(unread, all[k])
		}
	}
	if len(unread) > 0 {
		return nil
	}
	return all
}

// forEveryRow repeats a lone number, or one of the labels, and returns any other argument as it is.
func (t *table) forEveryRow(c *column, labels []string) *column {
	switch {
	case c == nil:
		return nil
	case len(c.Values)+len(c.Codes) == 1:
		return &column{Values: repeated(c.Values, t.rows), Codes: repeated(c.Codes, t.rows), Levels: c.Levels, Declared: c.Declared}
	case c.isReference() && !slices.Contains(t.names, c.Name) && slices.Contains(labels, c.Name):
		return &column{Codes: make([]int32, t.rows), Levels: []string{c.Name}}
	}
	return c
}

func repeated[S ~[]E, E any](s S, times int) S {
	if s == nil {
		return nil
	}
	return slices.Repeat(s, times)
}
