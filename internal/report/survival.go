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

// fewestAtRisk is the number of rows under which one event makes a curve plunge, and it is no longer drawn.
const fewestAtRisk = 10

func (s *subject) survivalAxes() chart.Chart {
	return chart.Chart{XLabel: "time (" + s.label(s.Outcome) + ")", YLabel: "share without the event", YRange: []float64{0, 1}}
}

// riskCurves is nil unless the validation has them.
func (s *subject) riskCurves() []riata.SurvivalCurve {
	if s.validation == nil {
		return nil
	}
	return s.validation.Survival
}

func riskStyle(k, curves int) (name, color string) {
	switch {
	case curves == 1:
		return "all rows", chart.Ink
	case k == 0:
		return "lowest risk", chart.Down
	case k == curves-1:
		return "highest risk", chart.Up
	}
	return "middle risk", chart.Grey
}

func (s *subject) survivalFigures() (figures []figure) {
	if curves := s.riskCurves(); curves != nil {
		c := s.survivalAxes()
		for k, curve := range curves {
			name, color := riskStyle(k, len(curves))
			steps := len(curve.Times)
			for steps > 0 && curve.AtRisk[steps-1] < min(fewestAtRisk, curve.Rows/fewestAtRisk) {
				steps--
			}
			c.Series = append(c.Series, chart.Series{Name: fmt.Sprintf("%s (%s)", name, display.Counted(curve.Rows, "row")), Color: color, Steps: true,
				X: slices.Concat([]float64{0}, curve.Times[:steps]), Y: slices.Concat([]float64{1}, curve.Survival[:steps])})
		}
		figures = append(figures, newFigure("Observed survival by predicted risk", c, "Kaplan-Meier curves of the rows, in thirds by the risk that was predicted "+
			"while they were held out. Each stops where few remain. At an event, "+s.condition()+"."+s.otherCauses()))
	}
	groups := slices.DeleteFunc(slices.Clone(s.Baselines()), func(g riata.Stratum) bool { return g.Baseline == nil })
	if len(groups) == 0 {
		return figures
	}
	if len(groups) > namedLines {
		slices.SortStableFunc(groups, func(a, b riata.Stratum) int { return cmp.Compare(b.Events, a.Events) })
	}
	c := s.survivalAxes()
	for _, g := range groups[:min(len(groups), drawnGroups)] {
		line := typicalSurvival(g.Baseline)
		line.Name = when(g.Name != "", fmt.Sprintf("%s (%s)", s.label(g.Name), display.Counted(g.Events, "event")))
		addLine(&c, line)
	}
	return append(figures, newFigure("Predicted survival"+when(len(groups) > 1, " by "+s.stratum()), c,
		"The model's curve for a row with every feature at its mean over all rows"+
			when(s.SharedStrata, ", at the groups' common level")+"."+
			when(len(groups) > namedLines, " Those with the most events are named.")+when(len(groups) > drawnGroups, " It has "+outOf(drawnGroups, len(groups), "curve")+".")+
			" Few rows remain near the end of a curve."+s.otherCauses()))
}

// otherCauses warns that the curves of a cause-specific fit are not shares of real people.
func (s *subject) otherCauses() string {
	return when(len(s.Censored) > 1, " Other causes count as censoring, so the curves overstate the risk where those compete.")
}

// typicalSurvival draws the survival of a row of relative risk 1, without the steps that are too small to see.
func typicalSurvival(b *riata.Baseline) chart.Series {
	const leastStep = 0.004 // about a pixel
	line := chart.Series{Steps: true, X: []float64{0}, Y: []float64{1}}
	// A step is about one over the number at risk. Tied times make large steps too, so only the last tenth may go.
	steps := len(b.Times)
	for steps > len(b.Times)-len(b.Times)/10 && b.Hazard[steps-1]-b.Hazard[steps-2] > 1./fewestAtRisk {
		steps--
	}
	for k, time := range b.Times[:steps] {
		if survival := math.Exp(-b.Hazard[k]); line.Y[len(line.Y)-1]-survival >= leastStep || k == steps-1 {
			line.X, line.Y = append(line.X, time), append(line.Y, survival)
		}
	}
	return line
}
