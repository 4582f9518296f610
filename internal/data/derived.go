package data

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// withoutDerived leaves out, with notes, the features that restate an outcome in a way that only its roles reveal:
// the failures beside the successes, or an indicator of one of several causes. Roles.Categorical keeps one.
func (d *Data) withoutDerived(t *Table, features []int, used []bool) []int {
	var status Column
	if d.Roles.Event != "" {
		status = Categories(d.Event, used)
	}
	if d.Roles.Trials == "" && len(status.Levels) <= 2 || len(d.UsedRows()) < fewestToTell*max(1, len(status.Levels)) {
		return features
	}
	kept, _ := SelectAll(d.Roles.Categorical, "categorical", t.Names()) // a fault is for learnEncoding to report
	source, restates := "the status", func(c *Column) bool { return followsFrom(c, &status) }
	if d.Roles.Trials != "" {
		trials := t.Column(slices.Index(t.Names(), d.Roles.Trials))
		source, restates = "the outcome", d.shareTest(trials, used)
	}
	return slices.DeleteFunc(features, func(k int) bool {
		if k >= len(t.Columns) || kept != nil && kept[k] || !restates(&t.Columns[k]) {
			return false
		}
		d.Notes = append(d.Notes, leftOut("Column %q was left out: it follows from %s.", t.Columns[k].Name, source))
		return true
	})
}

// fewestToTell is the rows, for each label of a status, in which no true feature would agree with an outcome by chance.
const fewestToTell = 8

// followsFrom reports whether a column varies, but not among the rows that have one status.
func followsFrom(c, status *Column) bool {
	first, varies := map[int32]float64{}, false
	for i, label := range status.Codes {
		if label < 0 {
			continue
		}
		value := math.Inf(-1) // for a missing number, which equals no other
		if c.IsText() {
			value = float64(c.Codes[i])
		} else if !c.missing(i) {
			value = c.Values[i]
		}
		known, seen := first[label]
		if seen && known != value {
			return false
		}
		if !seen {
			for _, other := range first {
				varies = varies || other != value
			}
			first[label] = value
		}
	}
	return varies
}

// shareTest returns a test of whether a column is some outcome's successes or failures, as a count, a proportion or a percentage.
func (d *Data) shareTest(column Column, used []bool) func(c *Column) bool {
	const rounding = 0.05 // of the shares' spread
	trials, _ := column.Numbers()
	units := []func(i int) float64{func(i int) float64 { return trials[i] }, func(int) float64 { return 1 }, func(int) float64 { return 100 }}
	var tests []func(values []float64) bool
	for _, outcome := range d.Outcomes {
		var rows []int
		var shares []float64
		for i, share := range outcome.Values {
			if used[i] && !math.IsNaN(share) {
				rows, shares = append(rows, i), append(shares, share)
			}
		}
		limit := rounding * stat.StdDev(shares, nil)
		for _, unit := range units {
			for _, from := range []float64{0, 1} { // successes, or failures
				tests = append(tests, func(values []float64) bool {
					return limit > 0 && !slices.ContainsFunc(rows, func(i int) bool {
						return !(math.Abs(math.Abs(values[i]/unit(i)-from)-outcome.Values[i]) <= limit)
					})
				})
			}
		}
	}
	return func(c *Column) bool {
		return !c.IsText() && slices.ContainsFunc(tests, func(agrees func([]float64) bool) bool { return agrees(c.Values) })
	}
}
