package infer

import (
	"cmp"
	"math"
	"slices"

	"example.com/riata/internal/kernel"
)

// This file finds what is left of a feature once those that could stand in for it are taken out. That is the node-wise
// regression of Zhang and Zhang (2014), by forward selection in place of a lasso.

const (
	// Up to fewFeatures, and one for each unitsPerFeature, all are taken out, as in a classical regression.
	fewFeatures, unitsPerFeature = 30, 10
	// mostNeighbours bounds the work. Each further one changes little.
	mostNeighbours = 60
	// shortlist is how many features are looked at closely after each pass over X.
	shortlist = 12
	// selectedBar is the squared t statistic from which a selected feature is taken out. Its shrinkage is a sure
	// source of bias, and so the bar is far lower than the others'.
	selectedBar = 4
	// A feature that explains less than leastShare of the target passes on under a thirtieth of its own error.
	leastShare = 1e-3
	// Of the features that were not selected, backPerShare times the share of the target that they leave goes back, up to
	// mostBack. In simulation that takes about 15% off an interval's width, and under a point off its coverage.
	backPerShare, mostBack = 0.75, 0.3
)

// A target is a feature within a region, less what the region's basis explains.
type target struct {
	*region
	u []float64
	// length is u's, squared. tried marks the features that are in the basis, or are not to be.
	length float64
	tried  map[int]bool
	// taken lists the features in the basis, and known holds u's products with all of them, or nil.
	taken []int
	known []float64
	// reach is u's product with the feature, once the search is done.
	reach float64
}

func (r *region) target(j int) *target {
	t := &target{region: r, u: r.column(j), tried: map[int]bool{j: true}, taken: []int{j}}
	t.length = r.sweep(t.u)
	return t
}

// remove adds a vector to the basis, and takes it out of the target.
func (t *target) remove(v []float64) {
	if t.length > 0 {
		t.extend(v)
		t.length, t.known = t.sweep(t.u), nil
	}
}

// force removes features whatever their correlation.
func (t *target) force(features []int) {
	for _, j := range features {
		if !t.tried[j] {
			t.tried[j], t.taken = true, append(t.taken, j)
			t.remove(t.column(j))
		}
	}
}

// search removes the eligible features that explain some of the target, to a squared t statistic of bar.
func (t *target) search(bar float64, eligible func(j int) bool) {
	for t.hasRoom() {
		if t.known == nil {
			t.known = t.products(t.u)
		}
		least := max(bar/t.freedom(), leastShare)
		features := t.mostCorrelated(least, eligible)
		columns := make([][]float64, len(features))
		for k, j := range features {
			columns[k] = t.column(j)
		}
		before := len(t.taken)
		for t.hasRoom() {
			best := t.closest(columns, least)
			if best < 0 {
				break
			}
			t.tried[features[best]], t.taken = true, append(t.taken, features[best])
			t.remove(columns[best])
			columns[best] = nil
		}
		if len(t.taken) == before {
			return
		}
	}
}

// searchPartly searches among all features, and then puts a little of them back. Those that were not selected have small
// effects, and the last of their bias costs the most variance to remove. The closer they come to the target, the larger
// an effect they could hide, and the less goes back.
func (t *target) searchPartly(bar float64) {
	before, length := slices.Clone(t.u), t.length
	t.search(bar, func(int) bool { return true })
	back := min(mostBack, backPerShare*t.length/length)
	if t.length > 0 {
		kernel.Mix(back, before, 1-back, t.u)
		t.reach, t.length = t.length+back*(length-t.length), kernel.Dot(t.u, t.u)
	}
}

// hasRoom leaves two thirds of the rows to estimate from.
func (t *target) hasRoom() bool {
	return t.length > 0 && len(t.basis) < mostNeighbours && 2*float64(len(t.basis)) < t.freedom()
}

// mostCorrelated lists the features that may explain the least share of the target, by their spread over all rows.
func (t *target) mostCorrelated(least float64, eligible func(j int) bool) (features []int) {
	const slack = 0.25 // what is left of a feature is shorter than the whole of it
	var places []int
	size := func(k int) float64 { return math.Abs(t.known[k]) / t.X.Size(t.Features[k]) }
	floor := math.Sqrt(slack * least * t.length * kernel.Dot(t.root, t.root))
	for k, j := range t.Features {
		if size(k) > floor && !t.tried[j] && eligible(j) {
			places = append(places, k)
		}
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(size(b), size(a)) })
	for _, k := range places[:min(shortlist, len(places))] {
		features = append(features, t.Features[k])
	}
	return features
}

// closest returns the column that explains the largest share of the target, or -1 if none reaches the least.
func (t *target) closest(columns [][]float64, least float64) int {
	best := -1
	for k, v := range columns {
		if v == nil {
			continue
		}
		left := t.sweep(v)
		if left == 0 {
			columns[k] = nil
			continue
		}
		product := kernel.Dot(v, t.u)
		if share := product / left * product / t.length; share > least {
			best, least = k, share
		}
	}
	return best
}
