package report

import (
	"math"

	"example.com/riata"
	"example.com/riata/internal/chart"
	"example.com/riata/internal/display"
)

// A listing is a table of names and numbers, where each row may end in a small plot. It is cut short if it
// outgrows its room, so its most important rows come first.
type listing struct {
	// Title names it to a screen reader and in a file's name. Heading is shown, where a section has several.
	Title, Heading, Intro string
	// Search says what a reader can search for, and Absent what it means to find nothing.
	Search, Absent string
	columns        []column
	count          int
	row            func(k int) row
	// plot has no rows, and is nil if the listing has no plots.
	plot *chart.Forest
}

// A column in which no row has anything is left out.
type column struct {
	Title string
	// Names holds names from the data, and Words any other text.
	Names, Words bool
	// parts names, in the CSV, the values that follow a cell's first. A hidden column is in the CSV alone.
	parts  []string
	hidden bool
}

func nameColumn(title string) column { return column{Title: title, Names: true, Words: true} }

func intervalColumn(title string) column {
	return column{Title: title, parts: []string{"lower", "upper"}}
}

func errorColumn(title string) column { return column{Title: title, parts: []string{"SE"}} }

type row struct {
	Cells []cell
	// Faint marks a row that rests on too little to stand beside the others.
	Faint    bool
	estimate *chart.Estimate
}

type cell struct {
	// Note goes under Text, in small type. Link is the id of a part of the page.
	Text, Note, Link string
	Strong           bool
	// raw, or else values, is what the CSV gets.
	raw    string
	values []float64
	// The listing sets these as it is laid out.
	Heads, Words, Short bool
}

func (l labels) nameCell(name string) cell { return cell{Text: l.whole(name), raw: name} }

func wordCell(text string) cell { return cell{Text: text, raw: text} }

func (c cell) noted(note string) cell {
	c.Note = note
	return c
}

// oneLine sets the note after the text.
func (c cell) oneLine() string { return c.Text + when(c.Note != "", " ("+c.Note+")") }

// numberCell is empty for NaN.
func numberCell(v float64, format func(float64) string) cell {
	if math.IsNaN(v) {
		return cell{}
	}
	return cell{Text: format(v), values: []float64{v}}
}

func countCell(n int, applies bool) cell {
	if !applies {
		return cell{}
	}
	return cell{Text: display.Thousands(n), values: []float64{float64(n)}}
}

func intervalCell(v, low, high float64, format func(float64) string) cell {
	c := numberCell(v, format)
	if c.values != nil && !math.IsNaN(low) {
		c.Note, c.values = between(low, high, format), []float64{v, low, high}
	}
	return c
}

func errorCell(e *riata.Estimate, format func(float64) string) cell {
	switch {
	case e == nil:
		return cell{}
	case e.SE == 0: // as it is for a group that one fold holds
		return numberCell(e.Mean, format)
	}
	return cell{Text: format(e.Mean), Note: "± " + display.Rounded(e.SE, 2), values: []float64{e.Mean, e.SE}}
}

// errorBar reaches so many standard errors to each side.
func errorBar(label string, e riata.Estimate, reach float64) *chart.Estimate {
	return &chart.Estimate{Label: label, Text: withError(e), At: e.Mean, Low: e.Mean - reach*e.SE, High: e.Mean + reach*e.SE}
}
