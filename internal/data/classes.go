package data

import (
	"fmt"
	"slices"

	"example.com/riata/internal/each"
	"example.com/riata/internal/names"
)

// Classes returns the labels of an outcome, sorted or in their declared order, and the index of each row's.
// weights may be nil. They act as counts, so a row of weight 2 is two rows of its class.
func Classes(c Column, used []bool, weights []float64) (values []float64, labels []string, err error) {
	order := c.DeclaredOrder()
	c = Categories(c.asOutcome(), used)
	labels = inOrder(c.Levels, order)
	if len(labels) < 2 {
		return nil, nil, &InputError{Column: c.Name, Problem: fmt.Sprintf("every row is %q, so there are no classes to tell apart", labels[0])}
	}
	values, counts := make([]float64, len(used)), make([]int, len(labels))
	for i, class := range recode(c, labels, false) {
		if used[i] {
			values[i] = float64(class)
			counts[class]++
		}
		if used[i] && weights != nil && weights[i] >= 2 {
			counts[class]++
		}
	}
	if !slices.Contains(counts, 1) {
		return values, labels, nil
	}
	var lone []int
	for class, count := range counts {
		if count == 1 {
			lone = append(lone, class)
		}
	}
	return nil, nil, &InputError{
		Column: c.Name, Hint: "each class needs at least two: merge rare classes, or leave their rows out",
		Problem: fmt.Sprintf("%s %s %s only one row",
			names.Plural(len(lone), "the class", "the classes"), names.QuoteSome(each.Pick(labels, lone)), names.Plural(len(lone), "has", "each have")),
	}
}
