package bridge

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/bridge/message"
	"example.com/riata/internal/model"
)

// values is a matrix of results, one row or column after another.
type values struct {
	Values message.Deferred[float64]
	// Labels is what the values index, where they are classes.
	Labels []string
	// Columns counts those of predictions, of which a multinomial model has one for each class.
	Columns  int
	Warnings []string
}

// predict returns each model's predictions in turn.
func predict(_ context.Context, r *newRows) (*values, error) {
	models, t, err := r.prepare()
	if err != nil {
		return nil, err
	}
	if err := t.supplyIfGiven("strata", r.Roles.Strata, models[0].Roles.Strata); err != nil { // a control takes its set's subtype
		return nil, err
	}
	var (
		reply   values
		columns [][]float64
		all     outcomeWarnings
	)
	for k, m := range models {
		p, err := m.Predict(&t.Table)
		if err != nil {
			return nil, err
		}
		switch {
		case r.Class && !m.Family.Family().Labelled && m.Classes == nil:
			return nil, &riata.InputError{Problem: "only a fit to labels has classes"}
		case r.Class:
			columns = append(columns, likeliest(p, len(reply.Labels)))
			reply.Labels = append(reply.Labels, m.Labels...)
		case m.Classes != nil && r.Link:
			columns = append(columns, p.Links...)
		case m.Classes != nil:
			columns = append(columns, p.Probabilities...)
		case r.Link:
			columns = append(columns, p.Link)
		default:
			columns = append(columns, p.Response)
		}
		if r.Path == nil || k == len(models)-1 { // a path's last model has the most effects to warn of
			all.add(m.Outcome, predictionWarnings(m, p))
		}
	}
	reply.Values = joined(r.X.Rows, len(columns), func(k int) []float64 { return columns[k] })
	reply.Columns, reply.Warnings = len(columns), all.texts()
	return &reply, nil
}

// likeliest returns the index of each row's likeliest label, counted from first.
func likeliest(p *riata.Predictions, first int) []float64 {
	classes := slices.Repeat([]float64{float64(first)}, len(p.Link))
	for i, logOdds := range p.Link {
		switch {
		case p.Class != nil:
			classes[i] += float64(p.Class[i])
		case logOdds > 0:
			classes[i]++
		}
	}
	return classes
}

func predictionWarnings(m *riata.Model, p *riata.Predictions) []string {
	fallback := "were predicted from the common part alone"
	if m.Groupings != nil {
		fallback = "were predicted from the common part and their other groups"
	}
	return slices.Concat(
		warnings(model.MissingNote(p.Missing, len(p.Link))),
		flagged(p.UnseenGroup, "Rows of a group that training did not see "+fallback),
		flagged(p.UnseenLevel, "Rows with a category that training did not see were predicted with none of its indicators"))
}

// survival returns each row's curve in turn.
func survival(_ context.Context, r *newRows) (*values, error) {
	models, t, err := r.prepare()
	if err != nil {
		return nil, err
	}
	m, given := models[0], &r.Roles
	err = cmp.Or(
		t.supply("strata", t.forEveryRow(given.Strata, trainedLabels(m)[m.Roles.Strata]), m.Roles.Strata),
		t.supplyIfGiven("id", given.ID, m.Roles.ID), t.supplyIfGiven("entry", given.Entry, m.Roles.Entry))
	if err != nil {
		return nil, err
	}
	curves, err := m.Survival(&t.Table, r.Times)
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
		Warnings: flagged(lacking, "Rows of a group or stratum with no event in training have no survival curve"),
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
	explanations, err := models[0].Explain(&t.Table, r.Top)
	rows := []contribution{}
	for i, e := range explanations {
		for _, c := range e.Contributions {
			rows = append(rows, contribution{r.X.First + i, c, e.Base, e.Rest})
		}
	}
	return rows, err
}
