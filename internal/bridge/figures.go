package bridge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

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
	short, column := shortNames(effects), ""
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

// A heatMap shows the groups' deviations or, for several outcomes, their common effects. Only the Cells are not 0.
type heatMap struct {
	// Title says what the values are, and how much is left out.
	Title         string
	Rows, Columns []string
	Cells         []heatCell
}

type heatCell struct {
	// Row and Column count from 0.
	Row, Column int
	Value       float64
	// Text is in brackets where the support is thin.
	Text string
	Thin bool
}

// heatRows is the most rows of a heat map, so that every label can be read.
const heatRows = 40

func heat(_ context.Context, r *selection) (*heatMap, error) {
	models, effects, err := r.ranked()
	if err != nil {
		return nil, err
	}
	title, noun := "deviation from the common effect, per SD", "group"
	if models[0].Roles.Group != "" {
		title += ", by " + display.Printable(strings.Join(models[0].GroupColumns(), " and "))
	}
	if r.States != nil {
		title, noun = "common effect, per SD", "outcome"
	}
	effects = slices.DeleteFunc(effects, func(e riata.Effect) bool { return (e.Group == "") == (r.States == nil) })
	short := shortNames(effects)
	place := func(e riata.Effect) (row, column string, value float64) {
		row, column, value = short[e.Outcome], short[e.Feature], e.PerSD
		if e.Group != "" {
			row = short[e.Group]
		}
		if e.Group != "" && !e.Curved { // a curve's PerSD is its deviation's own
			value = e.Deviation * e.SD
		}
		if e.Class != "" {
			column = short[e.Class] + ": " + column
		}
		return display.Printable(row), display.Printable(column), value
	}
	rowWeights, columnWeights := map[string]float64{}, map[string]float64{}
	for _, e := range effects {
		row, column, value := place(e)
		if e.Thin {
			value = 0
		}
		rowWeights[row] += value * value
		columnWeights[column] += value * value
	}
	h := &heatMap{Title: title, Rows: heaviest(rowWeights, heatRows), Columns: heaviest(columnWeights, r.Top), Cells: []heatCell{}}
	if len(h.Rows) < len(rowWeights) || len(h.Columns) < len(columnWeights) {
		h.Title += fmt.Sprintf("\nthe largest %d of %s, and %d of %s", len(h.Rows), display.Counted(len(rowWeights), noun),
			len(h.Columns), display.Counted(len(columnWeights), "feature"))
	}
	largest := 0.0
	for _, e := range effects {
		row, column, value := place(e)
		cell := heatCell{Row: slices.Index(h.Rows, row), Column: slices.Index(h.Columns, column), Value: value, Thin: e.Thin}
		if cell.Row >= 0 && cell.Column >= 0 && !math.IsNaN(value) {
			h.Cells, largest = append(h.Cells, cell), max(largest, math.Abs(value))
		}
	}
	for k, cell := range h.Cells {
		// Every cell has the decimals that give the largest two digits.
		h.Cells[k].Text = strconv.FormatFloat(cell.Value, 'f', max(0, 1-int(math.Floor(math.Log10(largest)))), 64)
		if cell.Thin {
			h.Cells[k].Text = "(" + h.Cells[k].Text + ")"
		}
	}
	return h, nil
}

// heaviest returns so many of the keys, or all if that is 0, from the largest weight down.
func heaviest(weights map[string]float64, count int) []string {
	keys := append([]string{}, slices.Sorted(maps.Keys(weights))...)
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(weights[b], weights[a]) })
	if count <= 0 {
		return keys
	}
	return keys[:min(count, len(keys))]
}
