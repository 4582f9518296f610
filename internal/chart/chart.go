package chart

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/riata/internal/each"
)

// A Chart is some lines on shared axes.
type Chart struct {
	Title, XLabel, YLabel string
	// Name is what a screen reader says. The default is the Title.
	Name string
	// Width is in pixels. The default is 640.
	Width      float64
	LogX, LogY bool
	// YRange holds values that the vertical axis must reach.
	YRange []float64
	Series []Series
	Marks  []Mark
}

// A Series is one line. A point that is not finite, or not positive on a log axis, breaks it.
type Series struct {
	Name      string // in the legend, unless empty
	X, Y      []float64
	Low, High []float64 // an optional band
	Dashed    bool
	Bold      bool
	Steps     bool   // each Y holds until the next X
	Dots      bool   // points in place of a line, with bars in place of a band
	Color     string // the default is the palette's next
}

// A Mark is a labelled vertical line.
type Mark struct {
	X     float64
	Label string
}

// plane is a canvas with two axes.
type plane struct {
	canvas
	x, y Axis
}

// SVG returns the chart as an svg element, for a file of its own or for a page.
func (ch Chart) SVG() string {
	const plotHeight, tickParts, margin = 250, 7, 12
	xs, ys := [][]float64{}, [][]float64{ch.YRange}
	for _, s := range ch.Series {
		xs, ys = append(xs, s.X), append(ys, s.Y, s.Low, s.High)
	}
	p := &plane{canvas: canvas{width: cmp.Or(ch.Width, 640)}}
	top := p.lines(2, p.heading(ch.Title)+2, "", wrap(ch.YLabel, p.width-margin)) + margin + float64(len(ch.Marks))*margin
	bottom := top + plotHeight
	p.y = NewAxis(ys, ch.LogY, bottom, top)
	ticks := p.y.ticks(tickParts)
	left := margin + widest(each.Map(ticks, func(t Tick) string { return t.Label }), p.width/2)
	p.x = NewAxis(xs, ch.LogX, left, p.width-margin)
	for _, t := range ticks {
		p.printf(`<path d="M%.1f %.1fH%.1f" %s/>`, left, t.At, p.x.to, gridStroke)
		p.text(left-6, t.At, flushRight, t.Label)
	}
	end := p.xAxis(p.x, top, bottom, ch.XLabel)
	series := slices.Clone(ch.Series)
	for i := range series {
		series[i].Color = cmp.Or(series[i].Color, palette[i%len(palette)])
		p.draw(series[i])
	}
	for i, m := range ch.Marks {
		p.mark(m, top-float64(i+1)*margin+3)
	}
	return p.svg(p.legend(series, end+6)+6, cmp.Or(ch.Name, ch.Title))
}

func (p *plane) mark(m Mark, y float64) {
	x, ok := p.x.Place(m.X)
	if !ok {
		return
	}
	p.printf(`<path d="M%.1f %.1fV%.1f" %s stroke-dasharray="2 3"/>`, x, p.y.to, p.y.from, axisStroke)
	half := textWidth(m.Label) / 2
	p.text(max(half, min(x, p.width-half)), y, centred, m.Label)
}

func (p *plane) draw(s Series) {
	if s.Dots {
		p.dots(s)
		return
	}
	if s.Steps {
		s = s.stairs()
	}
	var band, line strings.Builder
	for i := range s.Low {
		p.point(&band, "", s.X[i], s.Low[i])
	}
	for i := len(s.High) - 1; i >= 0; i-- {
		p.point(&band, "", s.X[i], s.High[i])
	}
	if band.Len() > 0 {
		p.printf(`<polygon points="%s" fill="%s" opacity="0.15"/>`, &band, escape(s.Color))
	}
	joined := false
	for i, x := range s.X {
		if !joined {
			p.point(&line, "M", x, s.Y[i])
		}
		joined = p.point(&line, "L", x, s.Y[i])
	}
	p.printf(`<path d="%s" %s/>`, &line, s.stroke())
}

// stairs returns the series with a corner before each step.
func (s Series) stairs() Series {
	twice := func(values []float64, from int) (doubled []float64) {
		for k := from; k < 2*len(values)-1+from; k++ {
			doubled = append(doubled, values[k/2])
		}
		return doubled
	}
	s.X, s.Y, s.Low, s.High = twice(s.X, 1), twice(s.Y, 0), twice(s.Low, 0), twice(s.High, 0)
	return s
}

func (p *plane) dots(s Series) {
	for i := range s.X {
		x, okX := p.x.Place(s.X[i])
		y, okY := p.y.Place(s.Y[i])
		if !okX || !okY {
			continue
		}
		var bar strings.Builder
		if s.Low != nil && p.point(&bar, "M", s.X[i], s.Low[i]) && p.point(&bar, "L", s.X[i], s.High[i]) {
			p.printf(`<path d="%s" %s/>`, &bar, s.stroke())
		}
		p.dot(x, y, s.Color)
	}
}

func (c *canvas) dot(x, y float64, color string) {
	c.printf(`<circle cx="%.1f" cy="%.1f" r="3.5" fill="%s"/>`, x, y, escape(color))
}

// point appends a point to a path, if the axes can show it.
func (p *plane) point(path *strings.Builder, command string, x, y float64) bool {
	px, okX := p.x.Place(x)
	py, okY := p.y.Place(y)
	if okX && okY {
		fmt.Fprintf(path, "%s%.1f,%.1f ", command, px, py)
	}
	return okX && okY
}

// legend sets the named series in rows from the height top, and returns where they end.
func (c *canvas) legend(series []Series, top float64) float64 {
	const start, swatch, gap = 4.0, 26, 14
	x, end := start, top
	for _, s := range series {
		if s.Name == "" {
			continue
		}
		width := swatch + textWidth(s.Name)
		if x+width > c.width {
			x, top = start, end
		}
		if s.Dots {
			c.dot(x+10, top+lineHeight/2., s.Color)
		} else {
			c.printf(`<path d="M%.1f %.1fh20" %s/>`, x, top+lineHeight/2., s.stroke())
		}
		end = max(end, c.lines(x+swatch, top, "", wrap(s.Name, c.width-start-swatch))+2)
		x += width + gap
	}
	return end
}

func (s Series) stroke() string {
	thickness := 1.6
	if s.Bold {
		thickness *= 2
	}
	style := fmt.Sprintf(`fill="none" stroke="%s" stroke-width="%g" stroke-linecap="round"`, escape(s.Color), thickness)
	if s.Dashed {
		style += ` stroke-dasharray="5 4"`
	}
	return style
}
