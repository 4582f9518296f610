package cli

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/display"
	"example.com/riata/internal/names"
	"example.com/riata/table"
)

// A predictionWriter writes riata predict's table, a batch of rows at a time.
type predictionWriter struct {
	*predictCmd
	model *riata.Model
	times []float64

	out           *display.CSV
	id            string // "" where the rows are numbered instead
	hasCategories bool

	rows, unseenGroups, unseenLevels, noCurve int
	missing                                   map[string]int
}

func (p *predictionWriter) write(w io.Writer, batch *table.File) error {
	batch.Complete(p.model.Encoding)
	predictions, err := p.model.Predict(&batch.Table)
	if err != nil {
		return err
	}
	if p.missing == nil {
		p.missing = map[string]int{}
	}
	for feature, count := range predictions.Missing {
		p.missing[feature] += count
	}
	var curves [][]float64
	if p.times != nil {
		curves, err = p.model.Survival(&batch.Table, p.times)
		if err != nil {
			return err
		}
	}
	var subjects []int
	if p.Curves {
		subjects, err = p.model.Subjects(&batch.Table)
		if err != nil {
			return err
		}
	}
	var explanations []riata.Explanation
	if p.Explain {
		explanations, err = p.model.Explain(&batch.Table, int(p.Top))
		if err != nil {
			return err
		}
	}
	if p.out == nil {
		p.id = cmp.Or(p.ID, p.model.Roles.ID)
		if p.ID == "" && batch.Column(p.id) == nil {
			p.id = batch.RowNames
		}
	}
	id := batch.Column(p.id)
	var groups []*riata.Column
	for _, name := range p.groupColumns() {
		groups = append(groups, batch.Column(name))
	}
	if id == nil && p.id != "" {
		return &riata.InputError{Problem: fmt.Sprintf("there is no column %q", p.id), Setting: "id"}
	}
	if p.out == nil {
		p.out = display.NewCSV(w, p.header()...)
	}
	for i := range predictions.Response {
		p.count(predictions, curves, i)
		start := func() *display.CSV { return p.startRow(id, groups, predictions, curves, i) }
		switch {
		case p.Explain:
			writeExplanation(start, explanations[i])
		case p.Curves && subjects[i] != i: // its first row has the curve
		case p.Curves:
			for k, time := range p.times {
				start().Number(time, survival(curves[i], k)).EndRow()
			}
		default:
			start().EndRow()
		}
	}
	return nil
}

func (p *predictionWriter) header() []string {
	p.hasCategories = slices.ContainsFunc(p.model.Encoding, func(v riata.Variable) bool { return v.Levels != nil })
	header := []string{cmp.Or(p.id, "row")}
	add := func(wanted bool, columns ...string) {
		if wanted {
			header = append(header, columns...)
		}
	}
	add(true, p.groupColumns()...)
	add(true, "prediction")
	add(p.Link && p.model.Classes == nil, "link")
	for k := range p.model.Classes {
		add(true, "probability_"+p.model.Labels[k])
	}
	for k := range p.model.Classes {
		add(p.Link, "link_"+p.model.Labels[k])
	}
	for _, time := range p.times {
		add(!p.Curves, "survival_"+names.Number(time))
	}
	add(p.model.Roles.Group != "", "unseen_group")
	add(p.hasCategories, "unseen_level")
	add(p.Explain, "feature", "value", "contribution", "common", "deviation")
	add(p.Curves, "time", "survival")
	return header
}

// groupColumns lists the model's that the id does not already show.
func (p *predictionWriter) groupColumns() []string {
	return slices.DeleteFunc(p.model.GroupColumns(), func(name string) bool { return name == p.id })
}

// startRow writes the cells that every line about row i has.
func (p *predictionWriter) startRow(id *riata.Column, groups []*riata.Column, predictions *riata.Predictions, curves [][]float64, i int) *display.CSV {
	if id != nil {
		p.out.Text(table.Label(id, i))
	} else {
		p.out.Int(p.rows)
	}
	for _, group := range groups {
		p.out.Text(table.Label(group, i))
	}
	p.writePrediction(predictions, i)
	for k := 0; k < len(p.times) && !p.Curves; k++ {
		p.out.Number(survival(curves[i], k))
	}
	if p.model.Roles.Group != "" {
		p.out.Bool(predictions.UnseenGroup[i])
	}
	if p.hasCategories {
		p.out.Bool(predictions.UnseenLevel[i])
	}
	return p.out
}

// writePrediction writes a number or, for a multinomial outcome, the likeliest class and each one's probability.
func (p *predictionWriter) writePrediction(predictions *riata.Predictions, i int) {
	links := predictions.Links
	if predictions.Class == nil {
		p.out.Number(predictions.Response[i])
		links = [][]float64{predictions.Link}
	} else {
		p.out.Text(p.model.Labels[predictions.Class[i]])
	}
	for _, probabilities := range predictions.Probabilities {
		p.out.Number(probabilities[i])
	}
	for k := 0; k < len(links) && p.Link; k++ {
		p.out.Number(links[k][i])
	}
}

// survival is NaN, an empty cell, for a row that has no curve.
func survival(curve []float64, k int) float64 {
	if curve == nil {
		return math.NaN()
	}
	return curve[k]
}

// writeExplanation writes lines whose contributions add up to the row's linear predictor.
func writeExplanation(start func() *display.CSV, x riata.Explanation) {
	none := math.NaN()
	start().Text("(base)").Number(none, x.Base, none, none).EndRow()
	for _, c := range x.Contributions {
		start().Text(c.Feature).Number(c.Value, c.Common+c.Deviation, c.Common, c.Deviation).EndRow()
	}
	start().Text("(rest)").Number(none, x.Rest, none, none).EndRow()
}

func (p *predictionWriter) count(predictions *riata.Predictions, curves [][]float64, i int) {
	p.rows++
	if predictions.UnseenGroup[i] {
		p.unseenGroups++
	}
	if predictions.UnseenLevel[i] {
		p.unseenLevels++
	}
	if curves != nil && curves[i] == nil {
		p.noCurve++
	}
}

func (p *predictionWriter) printNotes(e *env) {
	note := func(rows int, text string) {
		if rows > 0 {
			e.notef("note: %s of %s: %s", display.Thousands(rows), display.Counted(p.rows, "row"), text)
		}
	}
	if p.model.Groupings == nil {
		note(p.unseenGroups, "the group was not seen in training, so only the common effects were used (see unseen_group).")
	} else {
		note(p.unseenGroups, "a group was not seen in training, so the common effects and those of the row's other groups were used (see unseen_group).")
	}
	note(p.unseenLevels, "a category was not seen in training, and sets none of its column's indicators (see unseen_level).")
	note(p.noCurve, "there is no survival curve, since training saw no event in the group or stratum.")
	for _, n := range p.model.PredictionNotes(p.missing, p.rows) {
		e.notef("note: %s", n.Text)
	}
}
