package bridge

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/chart"
	"example.com/riata/internal/display"
	"example.com/riata/internal/each"
)

// A forestPlot is all that a package needs to draw one. An axis of ratios is logarithmic, about 1.
type forestPlot struct {
	Axis   string
	Ratios bool
	// Ticks are round values for it, as they should be written.
	Ticks []string
	Lines []forestLine
}

type forestLine struct {
	Label string
	estimate
	Common, Thin bool
}

func forest(_ context.Context, r *struct {
	selection
	PerSD bool
}) (*forestPlot, error) {
	models, effects, err := r.ranked()
	if err != nil {
		return nil, err
	}
	effects = top(effects, r.Top)
	plot := &forestPlot{Axis: scaleName(models[0]), Ratios: models[0].RatioName() != "", Lines: []forestLine{}}
	if slices.ContainsFunc(models, hasIntervals) {
		plot.Axis += fmt.Sprintf(", with %g%% interval", 100*riata.Confidence)
	}
	short, column := shortNames(models, effects), ""
	if models[0].Groupings == nil { // several name their own columns
		column = display.Shorten(models[0].Roles.Group) + "="
	}
	shownValues := [][]float64{{0}}
	if plot.Ratios {
		shownValues = [][]float64{{1}}
	}
	for _, e := range effects {
		label, perSD := short[e.Feature], r.PerSD && !e.Indicator && !math.IsNaN(e.PerSD)
		switch {
		case e.Curved:
			label, perSD = label+" (curve, per SD)", true
		case perSD:
			label += " (per SD)"
		case e.Reference != "" && e.Reference != riata.OtherLevels:
			label += " (vs " + short[e.Reference] + ")"
		}
		if e.Group != "" {
			label += " in " + column + short[e.Group]
		}
		if e.Class != "" {
			label = short[e.Class] + ": " + label
		}
		if r.States != nil {
			label = short[e.Outcome] + ": " + label
		}
		shown := scaled(e, perSD)
		plot.Lines = append(plot.Lines, forestLine{display.Printable(label), shown, e.Group == "", e.Thin})
		shownValues = append(shownValues, []float64{shown.Value, shown.Lower, shown.Upper})
	}
	const axisPixels = 300 // about as narrow as one is drawn
	plot.Ticks = each.Map(chart.NewAxis(shownValues, plot.Ratios, 0, 1).Ticks(axisPixels), func(t chart.Tick) string { return t.Label })
	return plot, nil
}
