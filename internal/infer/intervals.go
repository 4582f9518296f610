package infer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/kernel"
	"example.com/riata/internal/parallel"
)

// The lasso's estimate b of an effect is debiased by one Newton step along u, the part of its feature that the others
// do not explain (Zhang and Zhang, 2014):
//
//	d = b + u'score / (u'Hu * left)
//
// d is about normal around the effect. Were the outcome to move along u, the term would leave the model over one
// stretch of d, and be in it on either side. So given that it was selected, d is normal with that gap cut out, and the
// interval inverts that distribution (Liu, Markovic and Tibshirani, 2018). To condition on this one term, and not on the
// whole model, is what keeps the interval short.

// An Interval is for a term's total effect, on the standardised scale. Estimate is median-unbiased.
type Interval struct{ Estimate, Lower, Upper float64 }

// Intervals returns one for each term, or nil where the rows cannot tell its effect from another, or set it no limit.
func (l *Lasso) Intervals(ctx context.Context, confidence float64) ([]*Interval, error) {
	return l.IntervalsIn(ctx, l.Fit, l.Features, confidence)
}

// IntervalsIn returns those of some features' terms alone, and estimates them in a fit other than the one that selected
// them. The terms must have the same values there.
func (l *Lasso) IntervalsIn(ctx context.Context, fit *Fit, features []int, confidence float64) ([]*Interval, error) {
	l.price()
	moved := *l
	moved.Fit = fit
	return moved.intervals(ctx, slices.Sorted(slices.Values(features)), confidence)
}

func (l *Lasso) intervals(ctx context.Context, features []int, confidence float64) ([]*Interval, error) {
	l.prepare()
	// A term's gap needs its parent's information, so the terms go in waves, from the outermost.
	places, depths, waves := make([]place, len(l.Terms)), make([]int, len(l.Terms)), [][]int{nil}
	for k := range places {
		if _, wanted := slices.BinarySearch(features, l.Terms[k].Feature); !wanted {
			places[k].parent = -1
			continue
		}
		places[k] = l.place(k)
		if parent := places[k].parent; parent >= 0 {
			depths[k] = depths[parent] + 1
		}
		if depths[k] == len(waves) {
			waves = append(waves, nil)
		}
		waves[depths[k]] = append(waves[depths[k]], k)
	}
	intervals, information := make([]*Interval, len(l.Terms)), make([]float64, len(l.Terms))
	luck := make([]float64, len(l.Terms))
	for _, wave := range waves {
		parallel.For(l.Threads, len(wave), func(_, at int) {
			k := wave[at]
			if ctx.Err() != nil || places[k].cells == nil {
				return
			}
			d := l.debias(l.Terms[k], places[k], (1-confidence)/2)
			information[k] = d.information
			if d.se > 0 {
				intervals[k], luck[k] = d.interval(l.gap(k, d, information), l.Terms[k].Value, (1-confidence)/2)
			}
		})
	}
	// A deviation is selected as much for the chance in its parent's rows as in its own. The two rows' pooled estimate
	// owes nothing to that, so what the one gained by luck the other lost.
	lost := make([]float64, len(l.Terms))
	for k, p := range places {
		if p.parent >= 0 && intervals[p.parent] != nil {
			lost[p.parent] += luck[k] * information[k] / (information[k] + information[p.parent])
		}
	}
	for k, shift := range lost {
		if shift != 0 {
			intervals[k].widen(shift)
		}
	}
	return intervals, ctx.Err()
}

// A debiased is an estimate of a term's total that takes no account of selection. Its se is 0 if there is none.
type debiased struct {
	place
	estimate, se float64
	// chosen is the part of a change in the effect that the other selected terms take up, over the part that they leave.
	chosen float64
	// gain is the change in the term's gradient with the estimate, and information that with its own coefficient.
	gain, information float64
	// line is nil where the score is straight.
	line *line
}

func (l *Lasso) debias(term Term, p place, tail float64) debiased {
	d, curved := debiased{place: p}, !l.Loss.Traits().Quadratic
	t, between := l.region(p.cells).additive().target(term.Feature), 0.0
	if t.length > 0 {
		between = l.between(t.region, term.Feature)
	} else if among := l.amongGroups(p.cells, term.Feature); among != nil && term.Cells == nil {
		t = among.target(term.Feature)
	}
	within := l.isolate(t, term, p.total)
	if t.length == 0 || t.freedom() < 2 {
		return d
	}
	u := make([]float64, len(t.u))
	for at, root := range t.root {
		if root > 0 {
			u[at] = t.u[at] / root
		}
	}
	coupling := l.coupling(p.cells, u)
	left := l.left(t, t.taken)
	slope := t.reach * coupling * left
	d.chosen = 1/l.left(t, slices.Compact(slices.Sorted(slices.Values(append([]int{term.Feature}, l.Free...))))) - 1
	if l.Logistic { // an odds ratio shrinks with the errors of all the others, and in simulation by about as much again
		d.chosen *= 2
	}
	d.gain, d.information = slope*t.reach/t.length, (within+between)*coupling*left*p.spread
	d.estimate, d.se = p.total+kernel.Dot(t.u, t.residual)/slope, math.Sqrt(t.variance(coupling, tail))/slope
	if curved && t.Fit == l.Fit { // among cells, the levels would have to move too
		d.line = &line{t, floats.ScaleTo(make([]float64, len(u)), left*t.reach/t.length, u), u, slope}
	}
	return d
}

// gap returns the estimates at which term k would not have been selected. Its coefficient is its total less its
// parent's, and so has both their variances.
func (l *Lasso) gap(k int, d debiased, information []float64) gapped {
	shared := 1.0
	if d.parent >= 0 && information[d.parent] > 0 {
		shared += d.information / information[d.parent]
	}
	near := math.Abs(l.Terms[k].Value) * (d.information + l.ridges[k]*shared) / d.gain / d.se
	return gapped{near, near + 2*l.kinks[k]*shared/d.gain/d.se}
}

// interval takes the term's own coefficient, whose sign says which side of the gap it is on. It also returns how much
// of the estimate it puts down to selection.
func (d debiased) interval(gap gapped, coefficient, tail float64) (found *Interval, luck float64) {
	step := math.Copysign(d.se, coefficient)
	at := func(chance float64) float64 {
		value := d.estimate + step*gap.mean(chance)
		if d.line != nil {
			return d.total + d.line.bend(value-d.total)
		}
		return value
	}
	estimate, one, other := at(0.5), at(tail), at(1-tail)
	if sum := estimate + one + other; sum-sum != 0 {
		return nil, 0
	}
	found = &Interval{estimate, min(one, other), max(one, other)}
	found.widen(d.shortfall(estimate))
	return found, -step * gap.mean(0.5)
}

// widen moves the end on a shift's side.
func (i *Interval) widen(shift float64) {
	i.Lower, i.Upper = i.Lower+min(0, shift), i.Upper+max(0, shift)
}

// shortfall returns how much larger than its estimate an effect may yet be. A model with many terms takes some of a
// real effect for theirs, as they were chosen to. Under squared loss it can take only from the part that shrinkage left
// in the residuals. Under a curved link its errors draw the whole effect towards 0, as any omitted term does.
func (d debiased) shortfall(estimate float64) float64 {
	exposed := estimate
	if d.line == nil {
		exposed -= d.total
	}
	if exposed*d.total <= 0 {
		return 0
	}
	return exposed * d.chosen
}
