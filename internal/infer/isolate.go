package infer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

// This file says what each term's effect is measured against.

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
	if !l.Loss.Traits().Quadratic { // under a curved link, the shrinkage of all the others adds up along their sum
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
	t.searchPartly(2*math.Log(float64(len(l.Features))) + selectedBar)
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
