package chart

import (
	"encoding/xml"
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/riata/internal/each"
)

func TestAwkwardChartsAreValidXML(t *testing.T) {
	const markup = "</text><script>\"&\uffff"
	x := []float64{1, 2, 3}
	for _, y := range [][]float64{{1, 2, 3}, {5, 5, 5}, {0, -1, 0}, {1e-300, math.NaN(), math.Inf(1)}} {
		for _, log := range []bool{false, true} {
			for _, svg := range []string{
				Chart{Title: markup, XLabel: markup, LogY: log, Marks: []Mark{{2, markup}}, Series: []Series{
					{Name: markup, X: x, Y: y, Low: y, High: y}, {X: x, Y: y, Steps: true}, {X: x, Y: y, Low: y, High: y, Dots: true},
				}}.SVG(),
				Forest{Title: markup, Log: log, Rule: 1, Rows: []Estimate{{Label: markup, At: y[0], Low: y[1], High: y[2]}, {At: y[2], Bar: true}}}.SVG(),
				Heat{Name: markup, Rows: []string{markup}, Columns: []string{markup}, Values: [][]float64{y[:1]}, Width: 350}.SVG(),
			} {
				if err := xml.Unmarshal([]byte(svg), new(struct{})); err != nil {
					t.Errorf("%v: %v", y, err)
				}
				for _, bad := range []string{"<script", "NaN", "Inf"} {
					if strings.Contains(svg, bad) {
						t.Errorf("%v: the chart holds %s", y, bad)
					}
				}
			}
		}
	}
}

func TestTicksAreRoundAndApart(t *testing.T) {
	for _, c := range []struct {
		values []float64
		log    bool
		pixels float64
		want   []string
	}{
		{[]float64{-0.1, 0.75}, false, 500, []string{"0", "0.2", "0.4", "0.6"}},
		{[]float64{-0.1, 0.75}, false, 80, []string{"0", "0.5"}},
		{[]float64{0.612, 0.688}, false, 140, []string{"0.62", "0.68"}},
		{[]float64{0.004, 20}, true, 500, []string{"0.01", "0.1", "1", "10"}},
		{[]float64{0.4, 6}, true, 500, []string{"0.5", "1", "2", "5"}},
		{[]float64{2, 6}, true, 500, []string{"2", "3", "4", "5", "6"}},
	} {
		got := each.Map(NewAxis([][]float64{c.values}, c.log, 0, c.pixels).Ticks(1), func(t Tick) string { return t.Label })
		if !slices.Equal(got, c.want) {
			t.Errorf("%v has ticks %v, want %v", c.values, got, c.want)
		}
	}
}

func TestStepsHoldUntilTheNextTime(t *testing.T) {
	s := Series{X: []float64{0, 1, 3}, Y: []float64{9, 8, 7}}.stairs()
	if !slices.Equal(s.X, []float64{0, 1, 1, 3, 3}) || !slices.Equal(s.Y, []float64{9, 9, 8, 8, 7}) {
		t.Errorf("the corners are %v, %v", s.X, s.Y)
	}
}

func TestOneLongIntervalDoesNotSqueezeAForest(t *testing.T) {
	f := Forest{Rows: []Estimate{{At: 1, High: 2}, {At: -1, Low: -2}, {At: 0.5}, {At: 0.1, Low: -1000, High: 1000}}}
	if at, _ := f.Axis(0, 1).Place(2); at < 0.9 || at > 1 {
		t.Errorf("2 is at %v of the axis", at)
	}
}
