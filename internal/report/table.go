package report

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"
	"unicode"

	"example.com/riata/internal/chart"
	"example.com/riata/internal/display"
	"example.com/riata/internal/each"
)

const (
	// A listing has at most mostRows, and keeps fewestRows whatever its room.
	mostRows, fewestRows = 10_000, 5
	// A listing of over shortRows can be searched and sorted, and one of over longRows scrolls.
	shortRows, longRows = 3, 16
	// A listing of up to roomyColumns has each standard error beside its number, and not under it.
	roomyColumns = 4
	// shortName is the most bytes in a name that need not wrap.
	shortName = 20
	// plottedColumns is the most that leave room for plots, and plottedRows the most in a saved plot.
	plottedColumns, plottedRows = 8, 60
)

// listing renders a listing in a quarter of the room that is left.
func (p *sheet) listing(l *listing) template.HTML { return p.fit(l, (p.room-p.used)/4) }

// lastListing renders a listing in all the room that is left.
func (p *sheet) lastListing(l *listing) template.HTML { return p.fit(l, p.room-p.used) }

func (p *sheet) fit(l *listing, room int) template.HTML {
	if l == nil || l.count == 0 {
		return ""
	}
	const leastRowBytes = 100
	rows := make([]row, min(l.count, mostRows, max(fewestRows, room/leastRowBytes)))
	for k := range rows {
		rows[k] = l.row(k)
	}
	for {
		part := p.draft("listing", p.layOut(l, rows))
		if len(part) <= room || len(rows) <= fewestRows {
			return p.keep(part)
		}
		rows = rows[:max(fewestRows, int(0.97*float64(len(rows))*float64(room)/float64(len(part))))]
	}
}

// A table is a listing as the template takes it.
type table struct {
	listing
	Columns     []column
	Rows        []tableRow
	Saves       []save
	Long, Roomy bool
	Cut         string
	// On a phone a row has Across columns, of which each name takes Span.
	Across, Span int
	// Scale names the plots' axis. Rule and the Ticks are in percent of its length.
	Scale string
	Rule  float64
	Ticks []chart.Tick
}

type tableRow struct {
	row
	Line *line
	Dot  *float64
}

type line struct {
	Class       string
	From, Width float64
}

func (p *sheet) layOut(l *listing, rows []row) table {
	t := table{listing: *l, Long: len(rows) > longRows, Rows: make([]tableRow, len(rows))}
	var filled []int
	for j, c := range l.columns {
		if !slices.ContainsFunc(rows, func(r row) bool { return r.Cells[j].Text != "" }) {
			continue
		}
		filled = append(filled, j)
		if c.hidden {
			continue
		}
		t.Columns = append(t.Columns, c)
		for k, r := range rows {
			shown := r.Cells[j]
			shown.Heads, shown.Words, shown.Short = c.Names, c.Words, len(shown.Text) <= shortName
			t.Rows[k].Cells, t.Rows[k].Faint = append(t.Rows[k].Cells, shown), r.Faint
		}
	}
	t.Across, t.Span = phoneGrid(t.Columns, t.Rows)
	t.Roomy = len(t.Columns) <= roomyColumns && each.All(t.Columns, func(c column) bool { return len(c.parts) < 2 })
	t.Search = when(len(rows) > shortRows, l.Search)
	if len(rows) < l.count {
		t.Cut = fmt.Sprintf("To keep this file small, the table and its CSV hold the first %s.", outOf(len(rows), l.count, "row"))
	}
	t.Saves = []save{p.save("Save as CSV", l.Title, "csv", writeCSV(l.columns, filled, rows))}
	if l.plot != nil && len(t.Columns) <= plottedColumns {
		t.Saves = append(t.Saves, p.save("Save the plot as SVG", l.Title, "svg", t.drawPlots(rows)))
	}
	return t
}

// phoneGrid gives the names a line of their own unless all fit on one, and the numbers as few lines as hold them.
func phoneGrid(columns []column, rows []tableRow) (across, span int) {
	const mostAcross = 4
	names := len(slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return !c.Names }))
	numbers := max(1, len(columns)-names)
	if names == 1 && numbers <= 2 && each.All(rows, func(r tableRow) bool { return r.Cells[0].Short }) {
		return 1 + numbers, 1
	}
	lines := (numbers + mostAcross - 1) / mostAcross
	across = (numbers + lines - 1) / lines
	if names > 1 {
		across = min(mostAcross, each.RoundUp(across, names))
	}
	return across, max(1, across/max(1, names))
}

// drawPlots places each row's plot on one scale, and returns the first rows as a figure.
func (t *table) drawPlots(rows []row) string {
	const pixelsPerPercent = 1.4 // where the plots are narrowest, in print
	forest := *t.plot
	for _, r := range rows {
		if r.estimate != nil {
			r.estimate.Faint = r.estimate.Faint || r.Faint
			forest.Rows = append(forest.Rows, *r.estimate)
		}
	}
	tenths := func(v float64) float64 { return math.Round(10*v) / 10 }
	axis := forest.Axis(0, 100)
	rule, _ := axis.Clamp(forest.Rule)
	t.Scale, t.Rule = forest.XLabel, tenths(rule)
	t.Ticks = each.Map(axis.Ticks(pixelsPerPercent), func(tick chart.Tick) chart.Tick { return chart.Tick{At: tenths(tick.At), Label: tick.Label} })
	for k, r := range rows {
		if r.estimate == nil {
			continue
		}
		shape := forest.Shape(*r.estimate, axis)
		if shape.Line {
			class := when(r.estimate.Bar, cmp.Or(when(shape.To > rule, "up"), "down"))
			t.Rows[k].Line = &line{class, tenths(shape.From), tenths(shape.To - shape.From)}
		}
		if shape.Dot {
			t.Rows[k].Dot = new(tenths(shape.At))
		}
	}
	forest.Title = t.Title
	if len(forest.Rows) > plottedRows {
		forest.Title += fmt.Sprintf(": the first %d of %s", plottedRows, display.Thousands(len(forest.Rows)))
		forest.Rows = forest.Rows[:plottedRows]
	}
	return forest.SVG()
}

// writeCSV writes the filled columns, with whole names and at full precision.
func writeCSV(columns []column, filled []int, rows []row) string {
	var header []string
	widths := make([]int, len(columns))
	for _, j := range filled {
		for _, r := range rows {
			widths[j] = max(widths[j], len(r.Cells[j].values))
		}
		header = append(header, columns[j].Title)
		for _, part := range columns[j].parts[:max(0, widths[j]-1)] {
			header = append(header, columns[j].Title+", "+part)
		}
	}
	var out strings.Builder
	csv := display.NewCSV(&out, header...)
	for _, r := range rows {
		for _, j := range filled {
			c := r.Cells[j]
			if widths[j] == 0 {
				csv.Text(c.raw)
			}
			csv.Number(c.values...).Number(slices.Repeat([]float64{math.NaN()}, widths[j]-len(c.values))...)
		}
		csv.EndRow()
	}
	_ = csv.Flush()                // a Builder cannot fail
	const byteOrderMark = "\ufeff" // without which Excel does not read UTF-8
	return when(strings.ContainsFunc(out.String(), func(r rune) bool { return r > unicode.MaxASCII }), byteOrderMark) + out.String()
}
