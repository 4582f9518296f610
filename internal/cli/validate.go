package cli

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"example.com/riata"
	"example.com/riata/internal/display"
	"example.com/riata/internal/names"
)

type validateCmd struct {
	Model       string   `arg:"" help:"A model saved by riata fit. Several .json files, or a folder of them, give one table."`
	Data        []string `arg:"" optional:"" help:"Other rows, with their outcomes. Columns are matched by name. Without any, the scores are those of the fit's own folds."`
	Output      string   `short:"o" placeholder:"FILE" help:"Write every score as CSV; - is standard output, in place of the summary."`
	Calibration string   `placeholder:"FILE" help:"Write the calibration table as CSV."`
	Time        *float64 `placeholder:"T" help:"Cox: the time at which to judge risks (default: the median time of an event)."`
	topFlag     `embed:""`

	sourceFlags `embed:""`
}

func (c *validateCmd) Run(e *env) error {
	s, data, err := findModels(c.Model, c.Data)
	if err != nil {
		return err
	}
	inputs := append(c.inputs(data...), s.paths...)
	if sameOutput(c.Output, c.Calibration) {
		return errors.New("--calibration needs a file of its own")
	}
	if err := cmp.Or(checkOutput(c.Output, inputs...), checkOutput(c.Calibration, inputs...)); err != nil {
		return err
	}
	if err := s.load(e); err != nil {
		return err
	}
	found, err := c.validate(e, s, data)
	switch {
	case err != nil:
		return err
	case takesStandardOutput(c.Output, c.Calibration):
	case s.many:
		printValidations(e.stdout, s, found, data == nil)
	default:
		printValidation(e.stdout, s.models[0], found[0], data == nil, int(c.Top))
	}
	if c.Output != "" {
		err = e.writeOutput(c.Output, func(w io.Writer) error { return writeScores(w, s, found) })
	}
	if c.Calibration != "" && err == nil {
		err = e.writeOutput(c.Calibration, func(w io.Writer) error { return writeCalibration(w, s, found) })
	}
	return err
}

func (c *validateCmd) validate(e *env, s *modelSet, data []string) (found []*riata.Validation, err error) {
	if data == nil {
		return c.recorded(s)
	}
	var time float64
	if err := positive(&time, c.Time, "time"); err != nil {
		return nil, err
	}
	file, err := c.readObserved(e, s, data)
	if err != nil {
		return nil, err
	}
	names := s.names()
	for k, m := range s.models {
		if err := e.ctx.Err(); err != nil {
			return nil, err
		}
		v, err := riata.Validate(m, &file.Table, time)
		if err != nil {
			return nil, s.blame(k, file.Locate(err))
		}
		for n := 0; n < len(v.Notes) && s.many; n++ {
			v.Notes[n].Text = names[k] + ": " + v.Notes[n].Text
		}
		e.printModelNotes(v.Notes)
		found = append(found, v)
	}
	return found, nil
}

// recorded returns the scores of the fits' own folds.
func (c *validateCmd) recorded(s *modelSet) (found []*riata.Validation, err error) {
	if c.Time != nil {
		return nil, errors.New("--time needs rows to judge")
	}
	for k, m := range s.models {
		if m.Evidence == nil || m.Evidence.Validation == nil {
			return nil, s.blame(k, errors.New("the model holds no scores of its own folds; name a table of other rows"))
		}
		found = append(found, m.Evidence.Validation)
	}
	return found, nil
}

// stacked starts a table whose lines, if there are many models, begin with the k-th one's outcome.
func (s *modelSet) stacked(w io.Writer, header ...string) (out *display.CSV, line func(k int) *display.CSV) {
	if !s.many {
		out = display.NewCSV(w, header...)
		return out, func(int) *display.CSV { return out }
	}
	names := s.names()
	out = display.NewCSV(w, append([]string{"outcome"}, header...)...)
	return out, func(k int) *display.CSV { return out.Text(names[k]) }
}

func writeScores(w io.Writer, set *modelSet, found []*riata.Validation) error {
	out, line := set.stacked(w, "group", "measure", "value", "lower", "upper", "baseline", "gain_lower", "gain_upper", "rows", "events", "time")
	for k, v := range found {
		for _, s := range v.Table() {
			events, time := math.NaN(), math.NaN()
			if hasEvents(set.models[k]) {
				events = float64(s.Events)
			}
			if s.Measure == riata.MeasureBrier && v.Time > 0 {
				time = v.Time
			}
			line(k).Text(s.Group, string(s.Measure)).Number(s.Value, s.Lower, s.Upper, s.Baseline, s.GainLower, s.GainUpper, float64(s.Rows), events, time).EndRow()
		}
	}
	return out.Flush()
}

func writeCalibration(w io.Writer, s *modelSet, found []*riata.Validation) error {
	out, line := s.stacked(w, "rows", "predicted", "observed", "lower", "upper")
	for k, v := range found {
		for _, bin := range v.Calibration {
			line(k).Int(bin.Rows).Number(bin.Predicted, bin.Observed, bin.Lower, bin.Upper).EndRow()
		}
	}
	return out.Flush()
}

// printValidations gives each outcome a line, with its main measure.
func printValidations(w io.Writer, s *modelSet, found []*riata.Validation, ownFolds bool) {
	text := display.Counted(len(found), "outcome")
	if ownFolds {
		text += ", with each row predicted without its fold"
	}
	linef(w, "%s", text)
	list := newGrid("lrlrrr", "outcome", "rows", "measure", "value (95% interval)", "baseline", "difference")
	for k, name := range s.names() {
		v, cells := found[k], []string{"", "-", "", ""}
		if len(v.Overall.Measures) > 0 {
			cells = measureCells(v, 0)
		}
		list.add(append([]string{name, display.Thousands(v.Overall.Rows)}, cells...)...)
	}
	list.print(w)
}

// measureCells returns the k-th overall measure's name, value and baseline, and their difference.
func measureCells(v *riata.Validation, k int) []string {
	measure := v.Overall.Measures[k]
	var null, gain string
	if measure.Baseline != nil {
		null, gain = display.Rounded(*measure.Baseline, 3), withInterval(measure.Value-*measure.Baseline, measure.Gain)
	}
	return []string{measureLabel(v, measure.Name), withInterval(measure.Value, measure.Interval), null, gain}
}

func withInterval(value float64, interval *riata.Interval) string {
	if interval == nil {
		return display.Rounded(value, 3)
	}
	return display.Estimate(value, interval.Lower, interval.Upper, false)
}

func printValidation(w io.Writer, m *riata.Model, v *riata.Validation, ownFolds bool, top int) {
	text := display.Counted(v.Overall.Rows, "row")
	if hasEvents(m) {
		text += " with " + display.Counted(v.Overall.Events, "event")
	}
	if ownFolds {
		text += ", each predicted without its fold"
	}
	linef(w, "%s: %s", m.Outcome, text)
	baseline := "levels alone"
	if m.Roles.Group == "" {
		baseline = "no features"
	}
	list := newGrid("lrrr", "measure", "value (95% interval)", baseline, "difference")
	for k := range v.Overall.Measures {
		list.add(measureCells(v, k)...)
	}
	list.print(w)
	if m.Roles.Entry != "" {
		linef(w, "Rows that enter late have no one risk by a time, and so no Brier score or calibration table.")
	}
	printGroupScores(w, v, 2*top)
	if len(v.Calibration) < 2 {
		return
	}
	linef(w, "")
	linef(w, "Calibration, from the lowest predictions to the highest")
	list = newGrid("rrr", "rows", "predicted", "observed (95% interval)")
	for _, bin := range v.Calibration {
		list.add(display.Thousands(bin.Rows), display.Rounded(bin.Predicted, 3), withInterval(bin.Observed, &bin.Interval))
	}
	list.print(w)
}

func measureLabel(v *riata.Validation, name riata.MeasureName) string {
	if name == riata.MeasureBrier && v.Time > 0 {
		return "brier at " + names.Number(v.Time)
	}
	return strings.ReplaceAll(string(name), "_", " ")
}

// printGroupScores lists the two main measures of the largest groups.
func printGroupScores(w io.Writer, v *riata.Validation, top int) {
	if len(v.Groups) == 0 {
		return
	}
	groups := slices.Clone(v.Groups)
	slices.SortStableFunc(groups, func(a, b riata.Scores) int { return b.Rows - a.Rows })
	linef(w, "")
	linef(w, "By group%s", shown(top, len(groups), "largest"))
	groups = groups[:min(top, len(groups))]
	main, header := v.Overall.Measures[:min(2, len(v.Overall.Measures))], []string{"group", "rows", "events"}
	for _, measure := range main {
		header = append(header, measureLabel(v, measure.Name))
	}
	list, labels := newGrid("l"+strings.Repeat("r", len(header)-1), header...), termLabels(groups, func(s riata.Scores) riata.Term { return riata.Term{Group: s.Group} })
	for _, s := range groups {
		cells := []string{labels[s.Group], display.Thousands(s.Rows), ""}
		if v.Overall.Events > 0 {
			cells[2] = display.Thousands(s.Events)
		}
		for _, measure := range main {
			cells = append(cells, "-")
			if own := s.Get(measure.Name); own != nil {
				cells[len(cells)-1] = withInterval(own.Value, own.Interval)
			}
		}
		list.add(cells...)
	}
	list.print(w)
}

func hasEvents(m *riata.Model) bool { return m.Family.Family().CountsEvents() && m.Classes == nil }
