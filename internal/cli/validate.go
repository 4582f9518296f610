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
	Model       string   `arg:"" help:"A model saved by riata fit."`
	Data        []string `arg:"" optional:"" help:"Other rows, with their outcomes. Columns are matched by name. Without any, the scores are those of the fit's own folds."`
	Output      string   `short:"o" placeholder:"FILE" help:"Write every score as CSV; - is standard output, in place of the summary."`
	Calibration string   `placeholder:"FILE" help:"Write the calibration table as CSV."`
	Time        *float64 `placeholder:"T" help:"Cox: the time at which to judge risks (default: the median time of an event)."`
	topFlag     `embed:""`

	sourceFlags `embed:""`
}

func (c *validateCmd) Run(e *env) error {
	inputs := append(c.inputs(c.Data...), c.Model)
	if sameOutput(c.Output, c.Calibration) {
		return errors.New("--calibration needs a file of its own")
	}
	if err := cmp.Or(checkOutput(c.Output, inputs...), checkOutput(c.Calibration, inputs...)); err != nil {
		return err
	}
	m, err := e.loadModel(c.Model)
	if err != nil {
		return err
	}
	v, err := c.validate(e, m)
	if err != nil {
		return err
	}
	if !takesStandardOutput(c.Output, c.Calibration) {
		printValidation(e.stdout, m, v, c.Data == nil, int(c.Top))
	}
	if c.Output != "" {
		err = e.writeOutput(c.Output, func(w io.Writer) error { return writeScores(w, m, v) })
	}
	if c.Calibration != "" && err == nil {
		err = e.writeOutput(c.Calibration, func(w io.Writer) error { return writeCalibration(w, v) })
	}
	return err
}

func (c *validateCmd) validate(e *env, m *riata.Model) (*riata.Validation, error) {
	switch {
	case c.Data != nil:
	case c.Time != nil:
		return nil, errors.New("--time needs rows to judge")
	case m.Evidence == nil || m.Evidence.Validation == nil:
		return nil, errors.New("the model holds no scores of its own folds; name a table of other rows")
	default:
		return m.Evidence.Validation, nil
	}
	var time float64
	if err := positive(&time, c.Time, "time"); err != nil {
		return nil, err
	}
	file, err := c.readObserved(e, m, c.Data)
	if err != nil {
		return nil, err
	}
	v, err := riata.Validate(m, &file.Table, time)
	if err != nil {
		return nil, file.Locate(err)
	}
	e.printModelNotes(v.Notes)
	return v, nil
}

func writeScores(w io.Writer, m *riata.Model, v *riata.Validation) error {
	out := display.NewCSV(w, "group", "measure", "value", "lower", "upper", "baseline", "gain_lower", "gain_upper", "rows", "events", "time")
	for _, s := range v.Table() {
		events, time := math.NaN(), math.NaN()
		if hasEvents(m) {
			events = float64(s.Events)
		}
		if s.Measure == riata.MeasureBrier && v.Time > 0 {
			time = v.Time
		}
		out.Text(s.Group, string(s.Measure)).Number(s.Value, s.Lower, s.Upper, s.Baseline, s.GainLower, s.GainUpper, float64(s.Rows), events, time).EndRow()
	}
	return out.Flush()
}

func writeCalibration(w io.Writer, v *riata.Validation) error {
	out := display.NewCSV(w, "rows", "predicted", "observed", "lower", "upper")
	for _, bin := range v.Calibration {
		out.Int(bin.Rows).Number(bin.Predicted, bin.Observed, bin.Lower, bin.Upper).EndRow()
	}
	return out.Flush()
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
	for _, measure := range v.Overall.Measures {
		var null, gain string
		if measure.Baseline != nil {
			null, gain = display.Rounded(*measure.Baseline, 3), withInterval(measure.Value-*measure.Baseline, measure.Gain)
		}
		list.add(measureLabel(v, measure.Name), withInterval(measure.Value, measure.Interval), null, gain)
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
