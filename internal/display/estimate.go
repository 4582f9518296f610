package display

import (
	"fmt"
	"math"
	"strconv"
)

// Estimate writes a value with its interval, unless the ends of that are NaN. It is empty if the value is.
// A ratio gets the decimals that tell it, or its interval, from 1.
func Estimate(value, lower, upper float64, isRatio bool) string {
	const digits, mostDecimals = 3, 7
	format := func(v float64) string { return Rounded(v, digits) }
	distance := math.Abs(value - 1)
	if !math.IsNaN(lower) {
		distance = max(upper-1, 1-lower)
	}
	if isRatio && distance > 0 && distance < 0.1 {
		decimals := min(mostDecimals, 1-int(math.Floor(math.Log10(distance))))
		format = func(v float64) string { return strconv.FormatFloat(v, 'f', decimals, 64) }
	}
	switch {
	case math.IsNaN(value):
		return ""
	case math.IsNaN(lower):
		return format(value)
	}
	return fmt.Sprintf("%s (%s to %s)", format(value), format(lower), format(upper))
}
