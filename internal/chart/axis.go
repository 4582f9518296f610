package chart

import (
	"cmp"
	"math"
	"strconv"
)

// An Axis maps the values lo..hi, or their base-10 logarithms, to the positions from..to.
type Axis struct {
	log              bool
	lo, hi, from, to float64
}

// A Tick is a round value, at its position.
type Tick struct {
	At    float64
	Label string
}

// NewAxis returns an axis that holds every value that can be shown.
func NewAxis(data [][]float64, log bool, from, to float64) Axis {
	a := Axis{log: log, lo: math.Inf(1), hi: math.Inf(-1), from: from, to: to}
	for _, values := range data {
		for _, v := range values {
			if v, ok := a.transform(v); ok {
				a.lo, a.hi = min(a.lo, v), max(a.hi, v)
			}
		}
	}
	if a.lo > a.hi {
		a.lo, a.hi = 0, 1
	}
	margin := 0.02 * (a.hi - a.lo)
	if margin <= 1e-9*math.Abs(a.hi) {
		margin = max(0.5, 0.1*math.Abs(a.hi))
	}
	a.lo, a.hi = a.lo-margin, a.hi+margin
	return a
}

func (a Axis) transform(v float64) (float64, bool) {
	if a.log {
		v = math.Log10(v)
	}
	return v, !math.IsNaN(v) && !math.IsInf(v, 0)
}

// Place returns the position of a value, and whether it has one.
func (a Axis) Place(v float64) (float64, bool) {
	v, ok := a.transform(v)
	return a.from + (v-a.lo)/(a.hi-a.lo)*(a.to-a.from), ok
}

func (a Axis) holds(at float64) bool { return (at-a.from)*(at-a.to) <= 0 }

// Clamp is Place for the end of an interval, which stops at the end of the axis. NaN has no position.
func (a Axis) Clamp(v float64) (float64, bool) {
	at, _ := a.Place(v)
	return max(min(a.from, a.to), min(at, max(a.from, a.to))), !math.IsNaN(at)
}

// Ticks returns the most round values that keep their labels apart, where a position is so many pixels long.
func (a Axis) Ticks(pixels float64) []Tick {
	const most, gap = 8, 10
	var finer []Tick
	for parts := most; ; parts-- {
		ticks, crowded := a.ticks(float64(parts)), false
		if len(ticks) < 2 && len(finer) >= 2 { // one tick is no scale
			return []Tick{finer[0], finer[len(finer)-1]}
		}
		finer = ticks
		for k := 1; k < len(ticks); k++ {
			needed := (textWidth(ticks[k-1].Label)+textWidth(ticks[k].Label))/2 + gap
			crowded = crowded || pixels*math.Abs(ticks[k].At-ticks[k-1].At) < needed
		}
		if !crowded || parts == 1 {
			return ticks
		}
	}
}

// ticks cuts the axis into at most about so many parts.
func (a Axis) ticks(parts float64) (ticks []Tick) {
	for _, v := range a.roundValues(parts) {
		if at, ok := a.Place(v); ok && a.holds(at) {
			ticks = append(ticks, Tick{at, strconv.FormatFloat(v, 'g', 7, 64)})
		}
	}
	return ticks
}

func (a Axis) roundValues(parts float64) (values []float64) {
	// A log axis of under this many decades is nearly even, and would hold too few of 1, 2, 5 and 10.
	const nearlyEven = 0.7
	switch decades := a.hi - a.lo; {
	case !a.log:
		return multiples(a.lo, a.hi, roundStep(decades/parts))
	case decades < nearlyEven:
		lo, hi := math.Pow(10, a.lo), math.Pow(10, a.hi)
		return multiples(lo, hi, roundStep((hi-lo)/parts))
	case 3*decades <= parts:
		for _, power := range multiples(math.Floor(a.lo), a.hi, 1) {
			values = append(values, math.Pow(10, power), 2*math.Pow(10, power), 5*math.Pow(10, power))
		}
	default:
		for _, power := range multiples(a.lo, a.hi, max(1, roundStep(decades/parts))) {
			values = append(values, math.Pow(10, power))
		}
	}
	return values
}

func multiples(lo, hi, step float64) (values []float64) {
	for k := math.Ceil(lo / step); k*step <= hi && k+1 > k; k++ {
		values = append(values, cmp.Or(k*step, 0)) // never -0
	}
	return values
}

// roundStep returns the least of 1, 2 and 5 times a power of ten that is at least step.
func roundStep(step float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(step)))
	for _, m := range []float64{1, 2, 5} {
		if m*unit >= step {
			return m * unit
		}
	}
	return 10 * unit
}

// xAxis draws a horizontal axis at the height bottom, with grid lines up to top, and returns where its label ends.
func (c *canvas) xAxis(x Axis, top, bottom float64, label string) float64 {
	for _, t := range x.Ticks(1) {
		c.printf(`<path d="M%.1f %.1fV%.1f" %s/>`, t.At, top, bottom, gridStroke)
		c.text(min(t.At, c.width-textWidth(t.Label)/2), bottom+12, centred, t.Label)
	}
	c.printf(`<path d="M%.1f %.1fH%.1f" %s/>`, x.from, bottom, x.to, axisStroke)
	return c.lines((x.from+x.to)/2, bottom+24, centred, wrap(label, x.to-x.from))
}
