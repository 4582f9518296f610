package display

import (
	"math"
	"testing"
)

func TestARatioIsToldFromOne(t *testing.T) {
	nan := math.NaN()
	for _, c := range []struct{ got, want string }{
		{Estimate(0.99971, 0.99902, 1.00042, true), "0.99971 (0.99902 to 1.00042)"},
		{Estimate(1.834, 1.261, 2.66, true), "1.83 (1.26 to 2.66)"},
		{Estimate(1.0021, nan, nan, true), "1.0021"},
		{Estimate(1.0021, nan, nan, false), "1.00"},
		{Estimate(nan, nan, nan, false), ""},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
