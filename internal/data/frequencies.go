package data

import (
	"math"
	"slices"

	"example.com/riata/internal/each"
)

// A frequency table has a row for each outcome that some features came with, and its count as the weight. To hold out such
// a row is to hold out all of that outcome, so the rest predict its opposite, and cross-validation finds nothing. Its
// counts must be dealt into folds one by one.

const (
	// These bound an expanded table, so that its fit takes seconds at most.
	mostExpandedRows, mostExpandedCells = 1 << 14, 1 << 22
	// In a frequency table, at least one row in repeatsOneIn has the features of an earlier one, and another outcome.
	repeatsOneIn = 4
	// Rows that have the same outcome too differ only in columns that the fit leaves out. Those have mostAlike combinations at
	// most, and the table has leastFilled of its cells. Individuals seldom fall into kinds so evenly.
	mostAlike, leastFilled = 16, 2.0 / 3
)

// Expanded returns a frequency table with a row for each count, and any other data as they are. Where that would be too
// many, a count is parted among fewer rows.
func (d *Data) Expanded() *Data {
	features := len(d.Encoding.Features())
	if d.Roles.Weights == "" || d.Roles.Trials != "" || d.Roles.Cluster != "" {
		return d
	}
	used := d.UsedRows()
	if len(used)*features > mostExpandedCells || !d.isFrequencyTable(used, features) {
		return d
	}
	total, room := 0.0, float64(min(mostExpandedRows, mostExpandedCells/features))
	for _, i := range used {
		total += d.Weights[i]
	}
	var rows []int
	var weights []float64
	for _, i := range used {
		copies := int(math.Ceil(d.Weights[i] * min(1, room/total)))
		rows = append(rows, slices.Repeat([]int{i}, copies)...)
		weights = append(weights, slices.Repeat([]float64{d.Weights[i] / float64(copies)}, copies)...)
	}
	e := *d
	e.origins, e.tableRows = rows, d.Rows
	e.Rows, e.Weights, e.Offset = len(rows), weights, each.Pick(d.Offset, rows)
	e.Group, e.Fold = PickRows(d.Group, rows), PickRows(d.Fold, rows)
	e.Outcomes, e.Dense, e.Sparse, e.place = nil, nil, nil, nil
	for _, outcome := range d.Outcomes {
		e.Outcomes = append(e.Outcomes, PickRows(outcome, rows))
	}
	for j := range features {
		e.Dense = append(e.Dense, each.Pick(d.Feature(j), rows))
	}
	return &e
}

// InTable returns the places of some rows in the table that the data came from, and that table's length.
func (d *Data) InTable(rows []int) (places []int, length int) {
	if d.origins == nil {
		return rows, d.Rows
	}
	return each.Pick(d.origins, rows), d.tableRows
}

// PickRows returns a column in the given rows.
func PickRows(c Column, rows []int) Column {
	return Column{Name: c.Name, Values: each.Pick(c.Values, rows), Codes: each.Pick(c.Codes, rows), Levels: c.Levels, Declared: c.Declared}
}

func (d *Data) isFrequencyTable(rows []int, features int) bool {
	if !each.All(rows, func(i int) bool { return d.Weights[i] == math.Round(d.Weights[i]) }) {
		return false
	}
	alike := kinds{rows: rows, of: make([]int, len(rows)), count: 1}
	alike.split(d.Group)
	alike.split(Column{Values: d.Offset})
	for j := range features {
		alike.split(Column{Values: d.Feature(j)})
		if (len(rows)-alike.count)*repeatsOneIn < len(rows) {
			return false
		}
	}
	patterns := alike.count
	for _, outcome := range d.Outcomes {
		alike.split(outcome)
	}
	sizes := make([]int, alike.count)
	for _, kind := range alike.of {
		sizes[kind]++
	}
	largest := slices.Max(sizes)
	even := largest <= mostAlike && float64(len(rows)) >= leastFilled*float64(largest*alike.count)
	return even && (alike.count-patterns)*repeatsOneIn >= alike.count
}

// kinds numbers some rows, so that those which are alike in every column so far have one number.
type kinds struct {
	rows, of []int
	count    int
}

func (k *kinds) split(c Column) {
	if c.Values == nil && c.Codes == nil {
		return
	}
	numbers := map[[2]uint64]int{}
	for at, i := range k.rows {
		key := [2]uint64{uint64(k.of[at])}
		if c.Codes != nil {
			key[1] = uint64(c.Codes[i])
		} else {
			key[1] = math.Float64bits(c.Values[i])
		}
		_, seen := numbers[key]
		if !seen {
			numbers[key] = len(numbers)
		}
		k.of[at] = numbers[key]
	}
	k.count = len(numbers)
}
