package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/chart"
	"example.com/riata/internal/display"
)

// measureWords holds each measure's name, and how to read it.
var measureWords = map[riata.MeasureName][2]string{
	riata.MeasureR2:        {"R²", "the share of the outcome's variation, or of a count's deviance, that is explained"},
	riata.MeasureRMSE:      {"root mean squared error", "in the outcome's unit; lower is better"},
	riata.MeasureMAE:       {"mean absolute error", "in the outcome's unit; lower is better"},
	riata.MeasureDeviance:  {"deviance", "lower is better"},
	riata.MeasureAUC:       {"AUC", "how often a row with the outcome outranks one without; 0.5 is guessing"},
	riata.MeasureCIndex:    {"C-index", "how often a pair is put in the right order of risk; 0.5 is guessing"},
	riata.MeasureBrier:     {"Brier score", "the squared error of the predicted risks; lower is better"},
	riata.MeasureAccuracy:  {"accuracy", "how often the likeliest class is right"},
	riata.MeasureSlope:     {"calibration slope", "ideally 1; under 1, the predictions are too extreme"},
	riata.MeasureIntercept: {"calibration intercept", "ideally 0; over 0, the predictions are too low"},
}

func measureName(name riata.MeasureName) string { return cmp.Or(measureWords[name][0], string(name)) }

// mainMeasure needs a validation. It is never the accuracy if there is an AUC, since that depends on the classes' sizes.
func (s *subject) mainMeasure() riata.Measure {
	return *cmp.Or(s.validation.Overall.Get(riata.MeasureAUC), &s.validation.Overall.Measures[0])
}

// beatsBaseline reports whether a main measure is clearly above its baseline. It must be above chance too, since
// holding rows out can push the baseline below that.
func beatsBaseline(m riata.Measure) bool {
	chance := 0.0
	if m.Name == riata.MeasureAUC || m.Name == riata.MeasureCIndex {
		chance = 0.5
	}
	return m.Gain != nil && m.Gain.Lower > 0 && m.Value > chance
}

// rival names the baseline of a validation.
func (s *subject) rival() string {
	switch {
	case s.Family.Family().Relative():
		return "guessing"
	case s.hasLevels() && s.Roles.Fold != s.Roles.Group:
		return "the groups' levels alone"
	}
	return "the overall mean"
}

func measureText(v float64) string {
	if math.Abs(v) < 1 {
		return cmp.Or(when(math.Abs(v) < 0.0005, "0.000"), fmt.Sprintf("%.3f", v))
	}
	return rounded(v)
}

// measureCell is empty for nil.
func measureCell(m *riata.Measure) cell {
	switch {
	case m == nil:
		return cell{}
	case m.Name == riata.MeasureRMSE || m.Name == riata.MeasureMAE: // which may be tiny, in the outcome's unit
		return valueCell(m.Value, m.Interval, rounded)
	}
	return valueCell(m.Value, m.Interval, measureText)
}

func valueCell(v float64, i *riata.Interval, format func(float64) string) cell {
	if i == nil {
		return numberCell(v, format)
	}
	return intervalCell(v, i.Lower, i.Upper, format)
}

func baselineCell(m *riata.Measure) cell {
	if m == nil || m.Baseline == nil {
		return cell{}
	}
	return measureCell(&riata.Measure{Name: m.Name, Value: *m.Baseline})
}

func measureBar(label string, m riata.Measure) *chart.Estimate {
	e := &chart.Estimate{Label: label, Text: measureCell(&m).oneLine(), At: m.Value, Low: math.NaN(), High: math.NaN()}
	if m.Interval != nil {
		e.Low, e.High = m.Interval.Lower, m.Interval.Upper
	}
	return e
}

func (s *subject) describeValidation() string {
	main := s.mainMeasure()
	value := measureCell(&main)
	text := fmt.Sprintf("Its cross-validated %s is %s%s%s.", measureName(main.Name), value.Text, when(value.Note != "", " (95% interval "+value.Note+")"),
		when(main.Baseline != nil, ", against "+baselineCell(&main).Text))
	if slope := s.validation.Overall.Get(riata.MeasureSlope); slope != nil && s.predicts() {
		text += fmt.Sprintf(" Its calibration slope is %s, where 1 is ideal.", measureCell(slope).oneLine())
	}
	return text
}

func (s *subject) measures() *listing {
	if s.validation == nil {
		return nil
	}
	measures := s.validation.Overall.Measures
	return &listing{
		Title: "Scores", count: len(measures),
		Intro: fmt.Sprintf("Scores on %s, each with its 95%% interval. The baseline is a model with no features%s, and the difference from it is paired by row.%s%s "+
			"The same folds chose the penalty, so the scores are slightly optimistic, and they are no substitute for new data.", s.heldOut(),
			when(s.grouped && !s.SharedStrata, " that knows each row's group"),
			when(s.Family.Family().Relative() && (s.grouped || s.Roles.Strata != ""), " Pairs are taken within a "+s.stratum()+"."),
			when(s.validation.Time > 0, " The Brier score and the calibration are of the risk "+s.horizon()+".")),
		columns: []column{nameColumn("Measure"), intervalColumn("Model"), {Title: "Baseline"}, intervalColumn("Difference")},
		row: func(k int) row {
			m, gain := &measures[k], cell{}
			if m.Baseline != nil {
				gain = measureCell(&riata.Measure{Name: m.Name, Value: m.Value - *m.Baseline, Interval: m.Gain})
			}
			return row{Cells: []cell{wordCell(capital(measureName(m.Name))).noted(measureWords[m.Name][1]), measureCell(m), baselineCell(m), gain}}
		},
	}
}

func (s *subject) horizon() string {
	return fmt.Sprintf("by time %s", display.Rounded(s.validation.Time, 4))
}

func diagonal(name string, from, to float64) chart.Series {
	return chart.Series{Name: name, X: []float64{from, to}, Y: []float64{from, to}, Dashed: true, Color: chart.Grey}
}

func (s *subject) validationFigures() (figures []figure) {
	if s.validation == nil {
		return nil
	}
	if roc := s.validation.ROC; roc != nil {
		line := chart.Series{Name: "model", Color: chart.Down, Bold: true}
		for _, point := range roc {
			line.X, line.Y = append(line.X, point[0]), append(line.Y, point[1])
		}
		c := chart.Chart{XLabel: "1 − specificity", YLabel: "sensitivity", Series: []chart.Series{line, diagonal("guessing", 0, 1)}}
		figures = append(figures, newFigure("Discrimination", c,
			"The ROC curve of the held-out predictions. The nearer the top left corner, the better the model tells rows with the event from the rest."))
	}
	if bins := s.validation.Calibration; bins != nil {
		dots := chart.Series{Name: "model", Dots: true, Color: chart.Down}
		for _, bin := range bins {
			dots.X, dots.Y = append(dots.X, bin.Predicted), append(dots.Y, bin.Observed)
			dots.Low, dots.High = append(dots.Low, bin.Lower), append(dots.High, bin.Upper)
		}
		what := cmp.Or(when(s.validation.Time > 0, "risk "+s.horizon()), when(s.events > 0, "risk"), when(s.Classes != nil, "chance of the likeliest class"), "mean")
		c := chart.Chart{XLabel: "predicted " + what, YLabel: "observed " + what, Series: []chart.Series{dots, diagonal("ideal", slices.Min(dots.X), slices.Max(dots.X))}}
		figures = append(figures, newFigure("Calibration", c, fmt.Sprintf("The held-out rows in %s, from the lowest prediction to the highest, "+
			"each with a 95%% interval. Dots near the line mean that the predictions can be taken at face value.", display.Counted(len(bins), "bin"))))
	}
	return figures
}

// groupScores ranks the groups by a measure that does not grow with their size or their share of events.
func (s *subject) groupScores() *listing {
	if s.validation == nil {
		return s.groupErrors()
	}
	main, groups := s.mainMeasure(), slices.Clone(s.validation.Groups)
	// A score from so few rows says little, and often lies far from all the others.
	const fewest = 10
	weak := func(g riata.Scores) bool {
		return g.Get(main.Name) == nil || g.Rows < fewest || s.events > 0 && g.Events < riata.FewestRows
	}
	slices.SortStableFunc(groups, func(a, b riata.Scores) int {
		if weak(a) || weak(b) {
			return falseFirst(weak(a), weak(b))
		}
		return cmp.Compare(a.Get(main.Name).Value, b.Get(main.Name).Value)
	})
	others := []riata.MeasureName{riata.MeasureRMSE, riata.MeasureAccuracy, riata.MeasureBrier, riata.MeasureSlope}
	l := &listing{Title: "Prediction by group", Search: "Search by group", count: len(groups), plot: &chart.Forest{XLabel: measureName(main.Name), Rule: main.Value},
		Intro: fmt.Sprintf("Each group's cross-validated %s with its 95%% interval, from the worst. The line is the score of all rows. "+
			"Where intervals overlap, the order may be chance.%s%s", measureName(main.Name),
			when(s.validation.Overall.Get(riata.MeasureSlope) != nil, " A group has a calibration slope only where the model beats its baseline."),
			when(slices.ContainsFunc(groups, weak),
				fmt.Sprintf(" Groups with fewer than %d rows%s come last, in grey.", fewest, when(s.events > 0, fmt.Sprintf(" or %d events", riata.FewestRows))))),
		columns: []column{nameColumn("Group"), {Title: "Rows"}, {Title: "Events"}, intervalColumn(measureName(main.Name))}}
	for _, name := range others {
		l.columns = append(l.columns, intervalColumn(capital(measureName(name))))
	}
	l.row = func(k int) row {
		g := &groups[k]
		r := row{Faint: weak(*g), Cells: []cell{s.nameCell(g.Group), countCell(g.Rows, true), countCell(g.Events, s.events > 0), measureCell(g.Get(main.Name))}}
		own := g.Get(main.Name)
		if own != nil {
			r.estimate = measureBar(s.label(g.Group), *own)
		}
		for _, name := range others {
			m := g.Get(name)
			// Predictions that differ only by fold run against the outcome, and give a large negative slope.
			if name == riata.MeasureSlope && (own == nil || !beatsBaseline(*own)) {
				m = nil
			}
			r.Cells = append(r.Cells, measureCell(m))
		}
		return r
	}
	return l
}

// groupErrors stands in for groupScores where the fit kept only the score that it was tuned on.
func (s *subject) groupErrors() *listing {
	groups := slices.DeleteFunc(slices.Clone(s.Groups), func(g riata.Group) bool { return g.Error == nil })
	if !s.grouped || s.CV == nil {
		return nil
	}
	score := scoreName(s.CV.Score)
	l := &listing{Title: "Prediction by group", Search: "Search by group", count: len(groups),
		Intro:   "Each group's cross-validated " + score + ", with one standard error",
		columns: []column{nameColumn("Group"), {Title: "Rows"}, {Title: "Events"}, errorColumn(capital(score))}}
	if s.Family.Family().Squared || s.CV.Score.HigherIsBetter() {
		slices.SortStableFunc(groups, func(a, b riata.Group) int { return cmp.Compare(worse(s.CV.Score, b.Error.Mean-a.Error.Mean), 0) })
		l.plot = &chart.Forest{XLabel: capital(score), Rule: s.CV.Error.Mean}
		l.Intro += ", from the worst. The line is the score of all rows."
	} else {
		l.Intro += ". It depends on how common the outcome is in the group, so it does not say which groups are predicted best, and they are not ranked."
	}
	l.row = func(k int) row {
		g := groups[k]
		return row{estimate: errorBar(s.label(g.Name), *g.Error, 1),
			Cells: []cell{s.nameCell(g.Name), countCell(g.Rows, true), countCell(g.Events, s.events > 0), errorCell(g.Error, scoreText)}}
	}
	return l
}
