package report

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/chart"
)

// pathAxes is a chart over the path, marked at the chosen point.
func (s *subject) pathAxes(yLabel string) chart.Chart {
	return chart.Chart{XLabel: "lambda", YLabel: yLabel, LogX: true, Marks: []chart.Mark{{X: s.Lambda, Label: "chosen"}}}
}

func (s *subject) scoreCurves() []figure {
	if s.CV == nil {
		return nil
	}
	c, chosen := s.pathAxes(scoreName(s.CV.Score)), s.CV.Curves[s.CV.Curve]
	c.Marks[0].X = chosen.Lambdas[s.CV.Index]
	for k, curve := range s.CV.Curves {
		if curve.Relaxation != chosen.Relaxation {
			continue
		}
		line := chart.Series{Name: when(s.grouped, "tau "+tauNames(curve.Tau, curve.Taus)),
			X: curve.Lambdas, Y: curve.Mean, Bold: k == s.CV.Curve, Dashed: curve.Folds > 0}
		for i := 0; k == s.CV.Curve && i < len(curve.Mean); i++ {
			line.Low, line.High = append(line.Low, curve.Mean[i]-curve.SE[i]), append(line.High, curve.Mean[i]+curve.SE[i])
		}
		c.Series = append(c.Series, line)
	}
	dashed := slices.ContainsFunc(c.Series, func(line chart.Series) bool { return line.Dashed })
	return []figure{newFigure("Cross-validation", c, "The score on "+s.heldOut()+". "+direction(s.CV.Score)+" A smaller lambda lets more effects in"+
		when(s.grouped, ", and a smaller tau makes a deviation cheaper. The thick curve scored best")+
		when(s.Groupings != nil, ". Its taus are those of "+s.groupColumns())+
		when(dashed, ". A dashed one was clearly beaten on the first few folds, and was scored on those alone")+
		when(s.Blend != nil, ". These are the lassos of the sparse fit")+". The band is one standard error. The best of many scores is slightly optimistic.")}
}

// namedLines is how many lines of a chart get a colour and a name, which leaves black for one that stands apart.
const namedLines = 6

const unnamedColor = chart.Grey + "66" // half clear

// addLine greys a line once the colours have run out.
func addLine(c *chart.Chart, line chart.Series) {
	if len(c.Series) >= namedLines {
		line.Name, line.Color = "", unnamedColor
	}
	c.Series = append(c.Series, line)
}

func (s *subject) paths() (figures []figure) {
	if s.Trace == nil {
		return nil
	}
	unit := " per SD"
	if s.Options.NoStandardize {
		unit = " per unit"
	}
	common, deviations, features := s.pathAxes("coefficient"+unit), s.pathAxes("deviation"+unit), s.Encoding.Features()
	for _, line := range s.Trace.Lines {
		series := chart.Series{Name: s.term(line.Term), X: s.Trace.Lambdas, Y: slices.Clone(line.Values)}
		if j := slices.Index(features, line.Feature); j >= 0 {
			floats.Scale(s.Scales[j], series.Y)
		}
		if line.Group == "" {
			addLine(&common, series)
		} else {
			addLine(&deviations, series)
		}
	}
	const caption = "The largest at the chosen lambda, and the next to enter. They grow as lambda falls, from right to left."
	if common.Series != nil {
		figures = append(figures, newFigure("Paths of the "+when(s.grouped, "common ")+"effects", common, caption))
	}
	if deviations.Series != nil {
		figures = append(figures, newFigure("Paths of the deviations", deviations, caption))
	}
	return figures
}
