package data

import (
	"fmt"
	"math"
	"slices"
)

// readTrials multiplies the weights by the trials, and turns each outcome into a share of them. A row with no
// trials goes out of use.
func (d *Data) readTrials(column func(name string) Column, used []bool) error {
	if d.Roles.Trials == "" {
		return nil
	}
	c := column(d.Roles.Trials)
	trials, err := FiniteNumbers(c, used)
	if err != nil {
		return err
	}
	weights := make([]float64, len(used))
	for i, n := range trials {
		if !used[i] {
			continue
		}
		if n < 0 || !isWhole(n) {
			return &InputError{Column: c.Name, Row: i + 1, Problem: fmt.Sprintf("%v is not a number of trials", n), Hint: "trials are whole and not negative"}
		}
		weights[i] = math.Round(n)
		if d.Weights != nil {
			weights[i] *= d.Weights[i]
		}
		if weights[i] > LargestValue {
			return OutOfRange(c.Name, i, n)
		}
	}
	d.Weights, d.Outcomes = weights, slices.Clone(d.Outcomes)
	for k, outcome := range d.Outcomes {
		shares, err := sharesOf(outcome, trials, used)
		if err != nil {
			return err
		}
		d.Outcomes[k] = Numbers(outcome.Name, shares)
	}
	for i, w := range weights {
		used[i] = w > 0
	}
	return nil
}

// isWhole allows for the rounding of a count that was worked out from a proportion.
func isWhole(v float64) bool {
	const rounding = 1e-6
	return math.Abs(v-math.Round(v)) <= rounding
}

// sharesOf reads an outcome as counts of successes if all its values are whole, and otherwise as proportions.
func sharesOf(outcome Column, trials []float64, used []bool) ([]float64, error) {
	values, fault := outcome.Numbers()
	if fault != nil {
		fault.Hint = "with trials, the outcome is a count or a proportion of successes"
		return nil, fault
	}
	fraction := -1
	for i, y := range slices.Backward(values) {
		if used[i] && !math.IsNaN(y) && !math.IsInf(y, 0) && !isWhole(y) {
			fraction = i
		}
	}
	shares := slices.Clone(values)
	for i, y := range values {
		if !used[i] || math.IsNaN(y) {
			continue
		}
		fault := &InputError{Column: outcome.Name, Row: i + 1}
		switch {
		case y < 0:
			fault.Problem = fmt.Sprintf("%v successes are fewer than none", y)
		case fraction >= 0 && y > 1:
			fault.Problem = fmt.Sprintf("%v is more than a proportion can be, and %v in row %d is no whole count", y, values[fraction], fraction+1)
			fault.Hint = "give the successes as counts, or as proportions of the trials from 0 to 1, not as percentages"
		case fraction >= 0:
			continue
		case math.Round(y) > math.Round(trials[i]):
			fault.Problem = fmt.Sprintf("has more successes than trials: %v of %v", y, trials[i])
			fault.Hint = "the trials are the successes and the failures together"
		default:
			shares[i] = math.Round(y) / max(math.Round(trials[i]), 1)
			continue
		}
		return nil, fault
	}
	return shares, nil
}
