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
	"example.com/riata/internal/display"
)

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
	short := shortNames(models, effects)
	place := func(e riata.Effect) (row, column string, value float64) {
		row, column, value = short[e.Outcome], short[e.Feature], ownPerSD(e)
		if e.Group != "" {
			row = short[e.Group]
		}
		if e.Class != "" {
			column = short[e.Class] + ": " + column
		}
		return display.Printable(row), display.Printable(column), value
	}
	rowWeights, columnWeights := map[string]float64{}, map[string]float64{}
	for _, m := range models[:len(r.States)] { // an outcome with no common effect still has its row
		rowWeights[display.Printable(short[m.Outcome])] = 0
	}
	for _, e := range effects {
		row, column, value := place(e)
		if e.Thin {
			value = 0
		}
		rowWeights[row] += value * value
		columnWeights[column] += value * value
	}
	h := &heatMap{Rows: heaviest(rowWeights, heatRows), Columns: heaviest(columnWeights, r.Top), Cells: []heatCell{}}
	var remarks []string
	if len(h.Rows) < len(rowWeights) {
		remarks = append(remarks, fmt.Sprintf("the top %d of %s", len(h.Rows), display.Counted(len(rowWeights), noun)))
	}
	if len(h.Columns) < len(columnWeights) {
		remarks = append(remarks, fmt.Sprintf("the top %d of %s", len(h.Columns), display.Counted(len(columnWeights), "feature")))
	}
	largest := 0.0
	for _, e := range effects {
		row, column, value := place(e)
		cell := heatCell{Row: slices.Index(h.Rows, row), Column: slices.Index(h.Columns, column), Value: value, Thin: e.Thin}
		if cell.Row >= 0 && cell.Column >= 0 {
			h.Cells, largest = append(h.Cells, cell), max(largest, math.Abs(value))
		}
	}
	// Every cell has the decimals that give two digits to a fifth of the largest.
	decimals := max(0, 1-int(math.Floor(math.Log10(cmp.Or(largest, 1)/5))))
	for k, cell := range h.Cells {
		h.Cells[k].Text = strconv.FormatFloat(cell.Value, 'f', decimals, 64)
		if cell.Thin {
			h.Cells[k].Text = "(" + h.Cells[k].Text + ")"
		}
	}
	if slices.ContainsFunc(h.Cells, func(c heatCell) bool { return c.Thin }) {
		remarks = append(remarks, "in brackets, too few rows")
	}
	h.Title = strings.TrimSpace(title + "\n" + strings.Join(remarks, "; "))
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
