package bridge

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"example.com/riata"
	"example.com/riata/internal/bridge/message"
	"example.com/riata/internal/model"
	"example.com/riata/internal/names"
	"example.com/riata/internal/report"
)

// newRows is the request of every method that applies a model.
type newRows struct {
	source
	X     matrix
	Roles struct{ Groups, Offset *column }
	Link  bool      // predict: on the scale of the linear predictor
	Class bool      // predict: the likeliest label
	Times []float64 // survival
	Top   int       // explain
}

func (r *newRows) prepare() ([]*riata.Model, *riata.Table, error) {
	models, t, err := r.table()
	if err != nil {
		return nil, nil, err
	}
	m := models[0]
	return models, &t.Table, cmp.Or(
		t.supply("groups", t.forEveryRow(r.Roles.Groups, m.Groups), m.Roles.Group), t.supply("offset", r.Roles.Offset, m.Roles.Offset))
}

// table returns the models, and the rows' features under the names that those know.
func (r *newRows) table() ([]*riata.Model, *table, error) {
	models, err := r.models()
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
	trained := map[string][]string{m.Roles.Group: m.GroupNames()}
	for _, v := range m.Encoding {
		if v.Levels != nil {
			trained[v.Name] = v.Levels
		}
	}
	return func(name string) riata.Marks {
		return riata.Marks{Missing: missing, Literal: slices.Concat(literal, trained[name])}
	}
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
	for _, pattern := range slices.Concat(m.Roles.Drop, m.Roles.Outcomes, []string{m.Roles.Group}) {
		for _, k := range names.Select(pattern, all) {
			delete(unread, all[k])
		}
	}
	if len(unread) > 0 {
		return nil
	}
	return all
}

// forEveryRow repeats a lone group label, and returns any other argument as it is.
func (t *table) forEveryRow(c *column, groups []riata.Group) *column {
	switch {
	case c == nil:
		return nil
	case len(c.Values)+len(c.Codes) == 1:
		return &column{Values: repeated(c.Values, t.rows), Codes: repeated(c.Codes, t.rows), Levels: c.Levels, Declared: c.Declared}
	case c.isReference() && !slices.Contains(t.names, c.Name) &&
		slices.ContainsFunc(groups, func(g riata.Group) bool { return g.Name == c.Name }):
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

// values is a matrix of results, one row or column after another.
type values struct {
	Values message.Deferred[float64]
	// Labels is what the values index, where they are classes.
	Labels   []string
	Warnings []string
}

// predict returns each model's predictions in turn.
func predict(_ context.Context, r *newRows) (*values, error) {
	models, t, err := r.prepare()
	if err != nil {
		return nil, err
	}
	var (
		reply   values
		columns [][]float64
		all     outcomeWarnings
	)
	for k, m := range models {
		p, err := m.Predict(t)
		if err != nil {
			return nil, err
		}
		switch {
		case r.Class && !m.Family.Family().Labelled:
			return nil, &riata.InputError{Problem: "only a fit to labels has classes"}
		case r.Class:
			columns = append(columns, likeliest(p, len(reply.Labels)))
			reply.Labels = append(reply.Labels, m.Labels...)
		case r.Link:
			columns = append(columns, p.Link)
		default:
			columns = append(columns, p.Response)
		}
		if r.Path == nil || k == len(models)-1 { // a path's last model has the most effects to warn of
			all.add(m.Outcome, predictionWarnings(p))
		}
	}
	reply.Values = joined(r.X.Rows, len(columns), func(k int) []float64 { return columns[k] })
	reply.Warnings = all.texts()
	return &reply, nil
}

// likeliest returns the index of each row's likeliest label, counted from first.
func likeliest(p *riata.Predictions, first int) []float64 {
	classes := slices.Repeat([]float64{float64(first)}, len(p.Link))
	for i, logOdds := range p.Link {
		if logOdds > 0 {
			classes[i]++
		}
	}
	return classes
}

func predictionWarnings(p *riata.Predictions) []string {
	return slices.Concat(
		warnings(model.MissingNote(p.Missing, len(p.Link))),
		flagged(p.UnseenGroup, "Rows of a group that training did not see were predicted from the common part alone"),
		flagged(p.UnseenLevel, "Rows with a category that training did not see were predicted with none of its indicators"))
}

// survival returns each row's curve in turn.
func survival(_ context.Context, r *newRows) (*values, error) {
	models, t, err := r.prepare()
	if err != nil {
		return nil, err
	}
	curves, err := models[0].Survival(t, r.Times)
	if err != nil {
		return nil, err
	}
	none, lacking := slices.Repeat([]float64{math.NaN()}, len(r.Times)), make([]bool, len(curves))
	for i := range curves {
		lacking[i] = curves[i] == nil
		if lacking[i] {
			curves[i] = none
		}
	}
	return &values{
		Values:   joined(len(r.Times), len(curves), func(i int) []float64 { return curves[i] }),
		Warnings: flagged(lacking, "Rows of a group with no event in training have no survival curve"),
	}, nil
}

type contribution struct {
	Row int
	riata.Contribution
	Base, Rest float64
}

func explain(_ context.Context, r *newRows) ([]contribution, error) {
	models, t, err := r.prepare()
	if err != nil {
		return nil, err
	}
	explanations, err := models[0].Explain(t, r.Top)
	rows := []contribution{}
	for i, e := range explanations {
		for _, c := range e.Contributions {
			rows = append(rows, contribution{r.X.First + i, c, e.Base, e.Rest})
		}
	}
	return rows, err
}
