package chart

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// A Heat is a grid of signed values, each printed on its colour. A zero is left empty.
type Heat struct {
	Title, Name   string
	Rows, Columns []string
	// Values is by row, then column. Faint, if set, marks those to print in brackets and without colour.
	Values [][]float64
	Faint  [][]bool
	// Unit says what the values are.
	Unit string
	// Width is the most that the map may take, in pixels. Columns that do not fit go on in a panel below.
	Width float64
}

const cellWidth, cellGap = 44, 6

// A heatScale prints values to the precision of the largest, so that each fits its cell.
type heatScale struct {
	largest, power float64
	decimals       int
}

func newHeatScale(values [][]float64) heatScale {
	s := heatScale{power: 1}
	for _, v := range slices.Concat(values...) {
		s.largest = max(s.largest, math.Abs(v))
	}
	exponent := int(math.Floor(math.Log10(s.largest)))
	if s.largest > 0 && (exponent < -1 || exponent > 2) {
		s.power, exponent = math.Pow10(exponent), 0
	}
	s.decimals = 2 - max(0, exponent)
	return s
}

func (s heatScale) text(v float64) string { return strconv.FormatFloat(v/s.power, 'f', s.decimals, 64) }

// SVG returns the heat map as an svg element.
func (h Heat) SVG() string {
	const leastWidth = 340
	// The first columns' labels end above them, and so need room too.
	labels := max(widest(h.Rows, h.Width/3), widest(h.Columns, h.Width/3)) + cellGap
	fitting := int((h.Width - labels) / cellWidth)
	panels := (len(h.Columns) + fitting - 1) / fitting
	perPanel := (len(h.Columns) + panels - 1) / panels
	c, scale := &canvas{width: max(leastWidth, labels+float64(perPanel)*cellWidth+1)}, newHeatScale(h.Values)
	y := c.heading(h.Title)
	for from := 0; from < len(h.Columns); from += perPanel {
		to := min(from+perPanel, len(h.Columns))
		y = c.columnLabels(h.Columns[from:to], labels, y) + 2
		for i, name := range h.Rows {
			if slices.ContainsFunc(h.Values[i][from:to], func(v float64) bool { return v != 0 }) {
				lines := wrap(name, labels-cellGap)
				end := max(y+lineHeight, c.lines(labels-cellGap, y+2, flushRight, lines)-2) + 4
				for j := from; j < to; j++ {
					c.cell(labels+float64(j-from)*cellWidth, y, end, h.Values[i][j], h.Faint != nil && h.Faint[i][j], scale)
				}
				y = end
			}
		}
		y += lineHeight
	}
	return c.svg(c.key(y, scale, h.Unit)+4, h.Name)
}

// columnLabels sets short labels in a row, and long ones as a staircase, each with a line down to its column.
func (c *canvas) columnLabels(names []string, left, top float64) float64 {
	middle := func(j int) float64 { return left + (float64(j)+0.5)*cellWidth }
	if widest(names, c.width) <= cellWidth-2 {
		for j, name := range names {
			c.text(middle(j), top+lineHeight/2., centred, name)
		}
		return top + lineHeight
	}
	corners := make([]float64, len(names))
	for j, name := range slices.Backward(names) {
		top = c.lines(middle(j)-10, top, flushRight, wrap(name, middle(j)-12))
		corners[j] = top - lineHeight/2.
	}
	for j, corner := range corners {
		c.printf(`<path d="M%.1f %.1fh7V%.1f" %s/>`, middle(j)-7, corner, top+2, axisStroke)
	}
	return top
}

func (c *canvas) cell(x, top, bottom, v float64, faint bool, scale heatScale) {
	// The palest tells a value from a zero, and the deepest leaves its number legible in either theme.
	const palest, deepest = 0.1, 0.65
	fill, text := `fill="none"`, scale.text(v)
	if v != 0 && !faint {
		color := Up
		if v < 0 {
			color = Down
		}
		fill = fmt.Sprintf(`fill="%s" fill-opacity="%.2f"`, color, palest+(deepest-palest)*math.Abs(v)/scale.largest)
	}
	c.printf(`<rect x="%.1f" y="%.1f" width="%d" height="%.1f" %s %s/>`, x, top, cellWidth, bottom-top, fill, gridStroke)
	if faint {
		text = "(" + text + ")"
	}
	if v != 0 {
		c.text(x+cellWidth/2, (top+bottom)/2, centred+` font-size="12"`, text)
	}
}

func (c *canvas) key(top float64, scale heatScale, unit string) float64 {
	for k, share := range []float64{-1, -0.5, 0.5, 1} {
		c.cell(2+float64(k)*cellWidth, top, top+lineHeight+4, share*scale.largest, false, scale)
	}
	if scale.power != 1 {
		unit += fmt.Sprintf(", in units of %g", scale.power)
	}
	return c.lines(2, top+lineHeight+8, "", wrap(unit, c.width-4))
}
