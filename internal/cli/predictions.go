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
	set      *modelSet
	outcomes []*predicted
	times    []float64

	out           *display.CSV
	id            string // "" where the rows are numbered instead
	groups        []string
	hasCategories bool

	rows, unseenGroups, unseenLevels, noCurve int
}

// A predicted is one model's part of the table.
type predicted struct {
	model *riata.Model
	// suffix tells its columns from other models'.
	suffix  string
	missing map[string]int
	// The rest are of the current batch.
	*riata.Predictions
	curves       [][]float64
	subjects     []int
	explanations []riata.Explanation
}

func newPredictionWriter(c *predictCmd, s *modelSet) *predictionWriter {
	p := &predictionWriter{predictCmd: c, set: s, times: c.Times}
	if c.Curves && c.Times == nil {
		p.times = evenTimes(s.models[0])
	}
	for k, name := range s.names() {
		o := &predicted{model: s.models[k], missing: map[string]int{}}
		if s.many {
			o.suffix = "_" + name
		}
		for _, group := range o.model.GroupColumns() {
			if !slices.Contains(p.groups, group) {
				p.groups = append(p.groups, group)
			}
		}
		p.hasCategories = p.hasCategories || slices.ContainsFunc(o.model.Encoding, func(v riata.Variable) bool { return v.Levels != nil })
		p.outcomes = append(p.outcomes, o)
	}
	return p
}

func (p *predictionWriter) predict(o *predicted, batch *table.File) (err error) {
	batch.Complete(o.model.Encoding)
	o.Predictions, err = o.model.Predict(&batch.Table)
	if err != nil {
		return err
	}
	for feature, count := range o.Missing {
		o.missing[feature] += count
	}
	if p.times != nil {
		o.curves, err = o.model.Survival(&batch.Table, p.times)
	}
	if p.Curves && err == nil {
		o.subjects, err = o.model.Subjects(&batch.Table)
	}
	if p.Explain && err == nil {
		o.explanations, err = o.model.Explain(&batch.Table, int(p.Top))
	}
	return err
}

func (p *predictionWriter) write(w io.Writer, batch *table.File) error {
	for k, o := range p.outcomes {
		if err := p.predict(o, batch); err != nil {
			return p.set.blame(k, batch.Locate(err))
		}
	}
	first := p.outcomes[0]
	if p.out == nil {
		p.id = first.model.Roles.ID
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
		return batch.Locate(&riata.InputError{Problem: fmt.Sprintf("there is no column %q", p.id), Setting: "id"})
	}
	if p.out == nil {
		p.out = display.NewCSV(w, p.header()...)
	}
	for i := range first.Response {
		unseenGroup, unseenLevel := p.count(i)
		start := func() *display.CSV { return p.startRow(id, groups, i, unseenGroup, unseenLevel) }
		switch {
		case p.Explain:
			writeExplanation(start, first.explanations[i])
		case p.Curves && first.subjects[i] != i: // its first row has the curve
		case p.Curves:
			for k, time := range p.times {
				start().Number(time, survival(first.curves[i], k)).EndRow()
			}
		default:
			start().EndRow()
		}
	}
	return nil
}

func (p *predictionWriter) header() []string {
	header := []string{cmp.Or(p.id, "row")}
	add := func(wanted bool, columns ...string) {
		if wanted {
			header = append(header, columns...)
		}
	}
	add(true, p.groupColumns()...)
	for _, o := range p.outcomes {
		add(true, "prediction"+o.suffix)
		add(p.Link && o.model.Classes == nil, "link"+o.suffix)
		for k := range o.model.Classes {
			add(true, "probability"+o.suffix+"_"+o.model.Labels[k])
		}
		for k := range o.model.Classes {
			add(p.Link, "link"+o.suffix+"_"+o.model.Labels[k])
		}
		for _, time := range p.times {
			add(!p.Curves, "survival"+o.suffix+"_"+names.Number(time))
		}
	}
	add(p.groups != nil, "unseen_group")
	add(p.hasCategories, "unseen_level")
	add(p.Explain, "feature", "value", "contribution", "common", "deviation")
	add(p.Curves, "time", "survival")
	return header
}

// groupColumns lists the models' that the id does not already show.
func (p *predictionWriter) groupColumns() []string {
	return slices.DeleteFunc(slices.Clone(p.groups), func(name string) bool { return name == p.id })
}

// startRow writes the cells that every line about row i has.
func (p *predictionWriter) startRow(id *riata.Column, groups []*riata.Column, i int, unseenGroup, unseenLevel bool) *display.CSV {
	if id != nil {
		p.out.Text(table.Label(id, i))
	} else {
		p.out.Int(p.rows)
	}
	for _, group := range groups {
		p.out.Text(table.Label(group, i))
	}
	for _, o := range p.outcomes {
		p.writePrediction(o, i)
		for k := 0; k < len(p.times) && !p.Curves; k++ {
			p.out.Number(survival(o.curves[i], k))
		}
	}
	if p.groups != nil {
		p.out.Bool(unseenGroup)
	}
	if p.hasCategories {
		p.out.Bool(unseenLevel)
	}
	return p.out
}

// writePrediction writes a number or, for a multinomial outcome, the likeliest class and each one's probability.
func (p *predictionWriter) writePrediction(o *predicted, i int) {
	links := o.Links
	if o.Class == nil {
		p.out.Number(o.Response[i])
		links = [][]float64{o.Link}
	} else {
		p.out.Text(o.model.Labels[o.Class[i]])
	}
	for _, probabilities := range o.Probabilities {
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

// count tallies row i, and reports whether its group, or one of its levels, is new to any model.
func (p *predictionWriter) count(i int) (unseenGroup, unseenLevel bool) {
	noCurve := false
	for _, o := range p.outcomes {
		unseenGroup, unseenLevel = unseenGroup || o.UnseenGroup[i], unseenLevel || o.UnseenLevel[i]
		noCurve = noCurve || o.curves != nil && o.curves[i] == nil
	}
	p.rows++
	if unseenGroup {
		p.unseenGroups++
	}
	if unseenLevel {
		p.unseenLevels++
	}
	if noCurve {
		p.noCurve++
	}
	return unseenGroup, unseenLevel
}

func (p *predictionWriter) printNotes(e *env) {
	note := func(rows int, text string) {
		if rows > 0 {
			e.notef("note: %s of %s: %s", display.Thousands(rows), display.Counted(p.rows, "row"), text)
		}
	}
	if p.outcomes[0].model.Groupings == nil {
		note(p.unseenGroups, "the group was not seen in training, so only the common effects were used (see unseen_group).")
	} else {
		note(p.unseenGroups, "a group was not seen in training, so the common effects and those of the row's other groups were used (see unseen_group).")
	}
	note(p.unseenLevels, "a category was not seen in training, and sets none of its column's indicators (see unseen_level).")
	note(p.noCurve, "there is no survival curve, since training saw no event in the group or stratum.")
	said := map[string]bool{}
	for _, o := range p.outcomes {
		for _, n := range o.model.PredictionNotes(o.missing, p.rows) {
			if !said[n.Text] {
				e.notef("note: %s", n.Text)
			}
			said[n.Text] = true
		}
	}
}
