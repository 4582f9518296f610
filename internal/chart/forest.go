package chart

import (
	"math"

	"example.com/riata/internal/each"
)

// A Forest is a column of estimates on one scale.
type Forest struct {
	Title, XLabel string
	Log           bool
	// Rule is the value at which a line crosses every row, such as that of no effect.
	Rule float64
	// Range holds values that the axis must reach.
	Range []float64
	Rows  []Estimate
}

// An Estimate is a row of a Forest. With Bar it is a bar from the rule, and otherwise a dot, on a line from
// Low to High unless those are NaN.
type Estimate struct {
	Label, Text   string
	At, Low, High float64
	Bar, Faint    bool
}

// Axis returns the forest's scale between two positions. Intervals that are far longer than the spread of the
// estimates run off its ends, since one of them would otherwise squeeze all the rest into a point.
func (f Forest) Axis(from, to float64) Axis {
	const reach = 2 // in lengths of the axis that holds all else
	held := append([]float64{f.Rule}, f.Range...)
	var ends []float64
	for _, e := range f.Rows {
		ends = append(ends, e.Low, e.High)
		if !e.Faint {
			held = append(held, e.At)
		}
	}
	if len(held) == 1+len(f.Range) || len(f.Rows) <= 3 {
		held = append(held, ends...)
	}
	inner := NewAxis([][]float64{held}, f.Log, 0, 1)
	for _, end := range append(ends, each.Map(f.Rows, func(e Estimate) float64 { return e.At })...) {
		if at, ok := inner.Place(end); ok && math.Abs(at-0.5) <= 0.5+reach {
			held = append(held, end)
		}
	}
	return NewAxis([][]float64{held}, f.Log, from, to)
}

// SVG returns the forest plot as an svg element.
func (f Forest) SVG() string {
	const plotWidth, mostLabel, gap, padding = 300, 320, 16, 3
	labels := widest(each.Map(f.Rows, func(e Estimate) string { return e.Label }), mostLabel)
	texts := widest(each.Map(f.Rows, func(e Estimate) string { return e.Text }), math.Inf(1))
	c := &canvas{width: labels + plotWidth + texts + 3*gap}
	x := f.Axis(labels+gap, labels+gap+plotWidth)
	top := c.heading(f.Title) + gap/2
	rule, _ := x.Clamp(f.Rule)
	y := top
	for _, e := range f.Rows {
		end := max(y+lineHeight, c.lines(2, y+padding, "", wrap(e.Label, labels))) + padding
		middle := (y + end) / 2
		c.estimate(e, f.Shape(e, x), rule, middle)
		c.text(c.width-gap/2, middle, flushRight, e.Text)
		y = end
	}
	c.printf(`<path d="M%.1f %.1fV%.1f" %s/>`, rule, top, y, axisStroke)
	return c.svg(c.xAxis(x, top, y, f.XLabel)+gap/2, f.Title)
}

// A Shape is an Estimate on an axis: a line or a bar From..To, and a dot At a position, where it has them.
type Shape struct {
	Line, Dot    bool
	From, To, At float64
}

// Shape places an estimate. A line stops at the end of the axis, and a dot beyond it is not drawn.
func (f Forest) Shape(e Estimate, x Axis) Shape {
	if e.Bar {
		e.Low, e.High = min(f.Rule, e.At), max(f.Rule, e.At)
	}
	from, okFrom := x.Clamp(e.Low)
	to, okTo := x.Clamp(e.High)
	at, ok := x.Place(e.At)
	return Shape{okFrom && okTo, ok && !e.Bar && x.holds(at), from, to, at}
}

func (c *canvas) estimate(e Estimate, s Shape, rule, y float64) {
	color, thickness := Down, 1.6
	if e.Bar {
		thickness = 10
	}
	switch {
	case e.Faint:
		color = Grey
	case e.Bar && s.To > rule:
		color = Up
	}
	if s.Line {
		c.printf(`<path d="M%.1f %.1fH%.1f" stroke="%s" stroke-width="%g"/>`, s.From, y, s.To, color, thickness)
	}
	if s.Dot {
		c.dot(s.At, y, color)
	}
}
