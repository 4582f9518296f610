package validate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/kernel"
	"example.com/riata/internal/model"
	"example.com/riata/internal/score"
)

// An estimate is a statistic with each row's influence on it. The influences add up to 0, and their squares to its
// variance: this is the infinitesimal jackknife. They are nil for a constant.
type estimate struct {
	value     float64
	influence []float64
	// least is a variance that it has whatever the influences say.
	least float64
}

// none is the estimate that the rows cannot give.
var none = estimate{value: math.NaN()}

func (e estimate) finite() bool { return e.value-e.value == 0 }

// mean returns the weighted mean of a value of each row.
func (r *Rows) mean(of func(i int) float64) estimate {
	e := estimate{influence: make([]float64, len(r.shares))}
	for i := range e.influence {
		e.influence[i] = of(i)
	}
	e.value = kernel.Dot(e.influence, r.shares)
	floats.AddConst(-e.value, e.influence)
	kernel.Mul(e.influence, r.shares, e.influence)
	return e
}

// through returns a function of the estimate, given its value and its slope there.
func (e estimate) through(value, slope float64) estimate {
	return estimate{value: value, influence: floats.ScaleTo(make([]float64, len(e.influence)), slope, e.influence)}
}

func (e estimate) less(other estimate) estimate {
	difference := estimate{value: e.value - other.value, influence: slices.Clone(e.influence)}
	kernel.Axpy(-1, other.influence, difference.influence)
	return difference.beside(math.Abs(e.value))
}

// rounding is the share of a number that its sums may have got wrong, with room to spare.
const rounding = 1e-11

// beside returns the estimate without what is only rounding error, next to its own parts or to a number of some size.
// That would otherwise be printed, and could even have an interval that leaves out 0.
func (e estimate) beside(size float64) estimate {
	spread := math.Sqrt(kernel.Dot(e.influence, e.influence))
	noise := rounding * max(size, spread, math.Abs(e.value))
	if math.Abs(e.value) < noise {
		e.value = 0
	}
	if spread < noise {
		clear(e.influence)
	}
	return e
}

// A scale is one on which an estimate is nearly normal, and has no bounds. slope is that of to.
type scale struct{ to, from, slope func(float64) float64 }

var (
	plain = scale{
		func(v float64) float64 { return v }, func(v float64) float64 { return v }, func(float64) float64 { return 1 },
	}
	positive = scale{math.Log, math.Exp, func(v float64) float64 { return 1 / v }}
	belowOne = scale{
		func(v float64) float64 { return -math.Log(1 - v) }, func(v float64) float64 { return 1 - math.Exp(-v) }, func(v float64) float64 { return 1 / (1 - v) },
	}
	share = scale{
		func(v float64) float64 { return math.Log(v / (1 - v)) }, func(v float64) float64 { return 1 / (1 + math.Exp(-v)) },
		func(v float64) float64 { return 1 / (v * (1 - v)) },
	}
)

// around returns the interval of a value with the given margin of error, or nil if it has none or lies at a bound.
func (s scale) around(value, margin float64) *model.Interval {
	centre, half := s.to(value), margin*s.slope(value)
	interval := &model.Interval{Lower: s.from(centre - half), Upper: s.from(centre + half)}
	if width := interval.Upper - interval.Lower; !(width > 0) || math.IsInf(width+centre, 0) {
		return nil
	}
	return interval
}

// interval is Student's, over the rows or their clusters. It is nil if they are too few.
func (r *Rows) interval(e estimate, s scale) *model.Interval {
	var variance, units float64
	if r.Clusters == nil {
		variance, units = kernel.Dot(e.influence, e.influence), float64(len(r.Y))
	} else {
		places, sums := map[int32]int{}, []float64{}
		for i, v := range e.influence {
			if _, seen := places[r.Clusters[i]]; !seen {
				places[r.Clusters[i]], sums = len(sums), append(sums, 0)
			}
			sums[places[r.Clusters[i]]] += v
		}
		variance, units = kernel.Dot(sums, sums), float64(len(sums))
	}
	if units < model.FewestRows {
		return nil
	}
	if r.reach == 0 {
		r.reach = reach(units-1) * math.Sqrt(units/(units-1))
	}
	return s.around(e.value, r.reach*math.Sqrt(max(variance, e.least)))
}

// reach is the standard errors from an estimate to either end of its interval, with so many degrees of freedom.
func reach(freedom float64) float64 { return score.Student(freedom, (1+model.Confidence)/2) }
