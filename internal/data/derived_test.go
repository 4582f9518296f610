package data

import (
	"math"
	"slices"
	"testing"
)

func TestWhatRestatesAnOutcomeIsLeftOut(t *testing.T) {
	trials := func(i int) float64 { return float64(1000 + 700*(i%5)) }
	wins := func(i int) float64 { return float64(i * i % 11) }
	d := built(t, Roles{Outcomes: []string{"wins"}, Trials: "n"}, numbered("n", trials), numbered("wins", wins),
		numbered("losses", func(i int) float64 { return trials(i) - wins(i) }),
		numbered("percent", func(i int) float64 { return math.Round(1e5*wins(i)/trials(i)) / 1e3 }),
		numbered("size", trials))
	if got := d.Encoding.Features(); !slices.Equal(got, []string{"y", "x", "size"}) || !hasNote(d.Notes, `"losses" was left out`) {
		t.Errorf("with trials, the features are %q, with the notes %v", got, d.Notes)
	}
	d = built(t, Roles{Event: "s"}, cycle("s", "censored", "relapse", "death"), cycle("died", "no", "no", "yes"), cycle("sex", "f", "m"))
	if got := d.Encoding.Features(); !slices.Equal(got, []string{"x", "sex=m"}) {
		t.Errorf("with causes, the features are %q", got)
	}
}
