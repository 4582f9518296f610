package infer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/riata/internal/each"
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

// fewestClusters is the least from which a variance can be told.
const fewestClusters = 3

var Knobs = map[string]bool{}

// Intervals returns one for each term, or nil where the rows cannot tell its effect from another.
func (l *Lasso) Intervals(ctx context.Context, confidence float64) ([]*Interval, error) {
	l.prepare()
	tail := (1 - confidence) / 2
	estimates := make([]debiased, len(l.Terms))
	parallel.For(l.Threads, len(l.Terms), func(_, k int) {
		if ctx.Err() == nil {
			estimates[k] = l.debias(k, tail)
		}
	})
	intervals := make([]*Interval, len(l.Terms))
	for k, d := range estimates {
		if !(d.se > 0) || math.IsInf(d.se+d.estimate, 0) {
			continue
		}
		gap, step := l.gap(k, estimates), math.Copysign(d.se, l.Terms[k].Value)
		at := func(chance float64) float64 { return d.estimate + step*gap.mean(chance) }
		intervals[k] = &Interval{at(0.5), min(at(tail), at(1-tail)), max(at(tail), at(1-tail))}
	}
	return intervals, ctx.Err()
}

// A debiased is an estimate of a term's total that takes no account of selection. Its se is 0 if there is none.
type debiased struct {
	place
	estimate, se float64
	// slope is the change in the term's gradient with the estimate, and information that with its own coefficient.
	slope, information float64
}

// gap returns the estimates at which term k would not have been selected. Its coefficient is its total less its
// parent's, and so has both their variances.
func (l *Lasso) gap(k int, estimates []debiased) gapped {
	d, shared := estimates[k], 1.0
	if d.parent >= 0 && estimates[d.parent].information > 0 {
		shared += d.information / estimates[d.parent].information
	}
	near := math.Abs(l.Terms[k].Value) * (d.information + l.ridges[k]*shared) / d.slope / d.se
	return gapped{near, near + 2*l.kinks[k]*shared/d.slope/d.se}
}

func (l *Lasso) debias(k int, tail float64) (d debiased) {
	term := l.Terms[k]
	d.place = l.place(k)
	if d.cells == nil {
		return d
	}
	t, between := l.region(d.cells).target(term.Feature), 0.0
	if t.length > 0 {
		between = l.between(t.region, term.Feature)
	} else if term.Cells == nil && !math.IsInf(l.Rho, 1) {
		t = l.amongCells(d.cells).target(term.Feature)
	}
	within := l.isolate(t, term, d.total)
	if t.length == 0 || t.freedom() < 2 {
		return d
	}
	u := make([]float64, len(t.u))
	for at, root := range t.root {
		if root > 0 {
			u[at] = t.u[at] / root
		}
	}
	coupling := l.coupling(d.cells, u)
	scale := coupling * l.left(t)
	d.slope, d.information = t.length*scale, (within+between)*scale*d.spread
	d.estimate = d.total + kernel.Dot(t.u, t.residual)/d.slope
	d.se = math.Sqrt(t.variance(coupling, tail)) / d.slope
	return d
}

// isolate takes out of a target what could stand in for it. It returns the squared length that the selected terms left.
func (l *Lasso) isolate(t *target, term Term, total float64) float64 {
	selected := func(j int) bool { return l.selected(term, j) }
	l.setReference(t, term.Feature, selected)
	few := func(features []int) bool {
		return len(features) <= fewFeatures && float64(len(features))*unitsPerFeature <= t.units()
	}
	if len(l.Free) <= fewFeatures {
		t.force(l.Free)
	}
	if few(l.Features) {
		t.force(slices.DeleteFunc(slices.Clone(l.Features), func(j int) bool { return !selected(j) }))
	}
	t.search(selectedBar, selected)
	if !l.Loss.Traits().Quadratic && !Knobs["noindex"] { // under a curved link, the shrinkage of all the others adds up along their sum
		index := each.Pick(l.eta, t.rows)
		kernel.Mul(index, t.root, index)
		before := kernel.Dot(index, index)
		kernel.Axpy(-total, t.column(term.Feature), index)
		if t.sweep(index) > collinear*before {
			t.remove(index)
		}
	}
	length := t.length
	if few(l.Features) {
		t.force(l.Features)
	}
	if !Knobs["active"] {
		t.search(2*math.Log(float64(len(l.Features)))+selectedBar, func(int) bool { return true })
	}
	return length
}

// setReference has an indicator measured from its category's reference or, if that has none, from the levels that were
// not selected. The other levels' rows then tell nothing, and one indicator of them all takes them out.
func (l *Lasso) setReference(t *target, feature int, selected func(j int) bool) {
	others, referenced := l.Category(feature)
	var apart []int
	for _, j := range others {
		t.tried[j] = true
		if _, usable := slices.BinarySearch(l.Features, j); usable && (referenced || selected(j)) {
			apart, t.taken = append(apart, j), append(t.taken, j)
		}
	}
	if apart != nil {
		t.remove(t.combination(apart, each.Pick(l.X.Scales, apart)))
	}
}

// between returns what the cells' means tell the lasso of a feature's effect, where their levels are not free.
func (l *Lasso) between(r *region, feature int) (information float64) {
	if math.IsInf(l.Rho, 1) || l.Uncentred {
		return 0
	}
	v := r.column(feature)
	r.eachCell(func(_, from, to int) {
		weight, sum := kernel.Dot(r.root[from:to], r.root[from:to]), kernel.Dot(r.root[from:to], v[from:to])
		if weight > 0 {
			information += sum * sum / weight / (1 + l.Rho*weight)
		}
	})
	return information
}

// amongCells is the region for a feature that varies only between the cells. Their levels are then noise, so each
// cell is a cluster, and weighs less by as much as its level can absorb.
func (l *Lasso) amongCells(cells []int) *region {
	f := *l.Fit
	f.curvature, f.Clusters = slices.Clone(f.curvature), make([]int32, len(f.eta))
	for _, g := range cells {
		lo, hi := f.X.Span(g)
		kernel.Scale(1/(1+l.Rho*floats.Sum(f.curvature[lo:hi])), f.curvature[lo:hi])
		for i := lo; i < hi; i++ {
			f.Clusters[i] = int32(g)
		}
	}
	r := f.region(cells)
	clear(r.set)
	r.setWeight = []float64{kernel.Dot(r.root, r.root)}
	return r
}

// variance returns that of the target's score: the larger of the model's and the sandwich estimate, with the
// small-sample corrections of Bell and McCaffrey (2002). Each is widened so that a normal tail stands for Student's.
func (t *target) variance(coupling, tail float64) float64 {
	student := func(freedom float64) float64 {
		ratio := distuv.StudentsT{Sigma: 1, Nu: max(1, freedom)}.Quantile(tail) / distuv.UnitNormal.Quantile(tail)
		return ratio * ratio
	}
	overall := t.count - (t.size - t.freedom() + 1)
	modelled := t.dispersion * t.length * coupling * t.count / overall * student(overall)

	squares, leverages := t.leverages(t.u)
	scores := make([]float64, t.clusters)
	for at, c := range t.cluster {
		scores[c] += t.u[at] * t.residual[at]
	}
	var sandwich, kept, concentration float64
	informative := 0
	for c, score := range scores {
		if squares[c] <= collinear*t.length {
			continue
		}
		share, copies := squares[c]/t.length, 1.0
		if t.Clusters == nil {
			copies = t.Copies[t.rows[c]]
		}
		left := max(1-leverages[c]-share/copies, 1-mostLeverage)
		sandwich += score * score / copies / left * min(1, coupling)
		kept, concentration, informative = kept+share*left, concentration+share*share, informative+1
	}
	switch {
	case t.Clusters == nil:
		return max(modelled, sandwich)
	case informative < fewestClusters:
		return 0
	}
	return max(modelled, sandwich*student(kept/concentration))
}
