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
	selected := l.selected(term)
	l.setReference(t, term.Feature, selected)
	few := func(features []int) bool {
		return len(features) <= fewFeatures && float64(len(features))*unitsPerFeature <= t.units()
	}
	if len(l.Free) <= fewFeatures {
		t.force(l.Free)
	}
	if few(l.Features) {
		t.force(selected)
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
func (l *Lasso) setReference(t *target, feature int, selected []int) {
	others, referenced := l.Category(feature)
	if referenced {
		selected = l.Features
	}
	var apart []int
	for _, j := range others {
		t.tried[j] = true
		if _, found := slices.BinarySearch(selected, j); found {
			apart, t.taken = append(apart, j), append(t.taken, j)
		}
	}
	if apart != nil {
		t.remove(t.combination(apart, each.Pick(l.X.Scales, apart)))
	}
}

// between returns what the cells' means tell the lasso of a feature's effect, where they are one grouping's and their
// levels are not free.
func (l *Lasso) between(r *region, feature int) (information float64) {
	if len(l.Groupings) != 1 || l.Uncentred {
		return 0
	}
	v := r.column(feature)
	r.eachCell(func(_, from, to int) {
		weight, sum := kernel.Dot(r.root[from:to], r.root[from:to]), kernel.Dot(r.root[from:to], v[from:to])
		if weight > 0 {
			information += sum * sum / weight / (1 + l.Groupings[0].Rho*weight)
		}
	})
	return information
}

// amongGroups returns the region for a feature that varies only between the groups of some grouping, or nil if there is
// no such grouping. Their levels are then noise, so each group is a cluster, and weighs less by as much as its level,
// and those within it, can absorb.
func (l *Lasso) amongGroups(cells []int, feature int) *region {
	k := slices.IndexFunc(l.GroupOf[:len(l.Groupings)], func(of []int32) bool {
		values := map[int32]float64{}
		return each.All(cells, func(cell int) bool {
			value, constant := l.X.Level(cell, feature)
			first, seen := values[of[cell]]
			values[of[cell]] = value
			return constant && (!seen || first == value)
		})
	})
	if k < 0 {
		return nil
	}
	f, innermost := *l.Fit, k
	for innermost+1 < len(l.Groupings) && l.Groupings[innermost+1].Nested {
		innermost++
	}
	f.curvature, f.Clusters = slices.Clone(f.curvature), make([]int32, len(f.eta))
	for g := innermost; g >= k; g-- {
		of, weights := l.GroupOf[g], map[int32]float64{}
		for _, cell := range cells {
			weights[of[cell]] += floats.Sum(f.curvature[f.X.Starts[cell]:f.X.Starts[cell+1]])
		}
		for _, cell := range cells {
			for i := f.X.Starts[cell]; i < f.X.Starts[cell+1]; i++ {
				f.curvature[i], f.Clusters[i] = f.curvature[i]/(1+l.Groupings[g].Rho*weights[of[cell]]), of[cell]
			}
		}
	}
	r := f.region(cells)
	r.useSets(r.partition(func(cell, _ int) int32 {
		if l.Groupings[k].Nested { // the enclosing groups' levels are noise too, which comparing within them avoids
			return l.GroupOf[k-1][cell]
		}
		return 0
	}))
	return r
}
