package display

import (
	"fmt"
	"math"
	"strconv"
)

// Rounded shows a number to so many significant digits, with an exponent only when it is very large or small.
func Rounded(v float64, digits int) string {
	switch size := math.Abs(v); {
	case math.IsInf(v, 1):
		return "inf"
	case size == 0:
		return "0"
	case size < 1e-4 || !(size < 1e7):
		return strconv.FormatFloat(v, 'e', digits-1, 64)
	default:
		return strconv.FormatFloat(v, 'f', max(0, digits-1-int(math.Floor(math.Log10(size)))), 64)
	}
}

// Signed shows an effect to three digits, with its sign.
func Signed(v float64) string {
	if v > 0 {
		return "+" + Rounded(v, 3)
	}
	return Rounded(v, 3)
}

// Thousands writes a count with commas.
func Thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Thousands(n/1000), n%1000)
}

// Counted writes a count with its noun.
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Thousands(n) + " " + noun
}

// WithError shows a mean and its standard error, unless that is 0, as it is for a group that one fold holds.
func WithError(mean, se float64) string {
	if se == 0 {
		return Rounded(mean, 4)
	}
	return Rounded(mean, 4) + " ± " + Rounded(se, 2)
}
