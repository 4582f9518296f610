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
	// taken lists the features in the basis.
	taken []int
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
		t.length = t.sweep(t.u)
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

// search removes those of some features that explain part of the target, to a squared t statistic of bar. It looks
// again only where a pass shows the target to be so entangled that more may lie behind.
func (t *target) search(bar float64, among []int) {
	const many, little = 3, 0.1 // features taken, and the share of the target that they left
	for again := len(among) > 0; again && t.hasRoom(); {
		least, taken, length := max(bar/t.freedom(), leastShare, t.byChance(bar)), len(t.taken), t.length
		features := t.mostCorrelated(least, among)
		columns, floors := make([][]float64, len(features)), make([]float64, len(features))
		for k, j := range features {
			columns[k] = t.column(j)
			floors[k] = collinear * kernel.Dot(columns[k], columns[k])
		}
		t.sweepAll(columns)
		for best := t.closest(columns, floors, least); best >= 0 && t.hasRoom(); best = t.closest(columns, floors, least) {
			q := columns[best]
			t.tried[features[best]], t.taken, columns[best] = true, append(t.taken, features[best]), nil
			t.remove(q) // which makes it a unit vector
			for _, v := range columns {
				if v != nil {
					kernel.Axpy(-kernel.Dot(q, v), q, v)
				}
			}
		}
		again = len(t.taken)-taken >= many || t.length < little*length
	}
}

// byChance returns the share of a rare target that another rare feature explains by meeting it in a few rows. In a large
// sparse table very many do, and a t statistic takes each for real.
func (t *target) byChance(bar float64) float64 {
	const meetings, most = 4, 0.02 // squared, for each unit of the bar; and the share that always counts
	concentration := 0.0           // one over the carriers
	for _, v := range t.u {
		concentration += (v * v / t.length) * (v * v / t.length)
	}
	return min(meetings*bar*concentration*concentration, most)
}

// searchPartly searches among all features, and then puts a little of them back. Those that were not selected have small
// effects, and the last of their bias costs the most variance to remove. The closer they come to the target, the larger
// an effect they could hide, and the less goes back.
func (t *target) searchPartly(bar float64) {
	before, length := slices.Clone(t.u), t.length
	t.search(bar, t.Features)
	back := min(mostBack, backPerShare*t.length/length)
	if t.length > 0 {
		kernel.Mix(back, before, 1-back, t.u)
		t.reach, t.length = t.length+back*(length-t.length), kernel.Dot(t.u, t.u)
	}
}

// hasRoom leaves two thirds of the rows to estimate from.
func (t *target) hasRoom() bool {
	neighbours := len(t.basis) - t.levels
	return t.length > 0 && neighbours < mostNeighbours && 2*float64(neighbours) < t.freedom()
}

// mostCorrelated lists the features that may explain the least share of the target, by their spread over all rows.
func (t *target) mostCorrelated(least float64, among []int) (features []int) {
	const slack = 0.25 // what is left of a feature is shorter than the whole of it
	var places []int
	sizes, floor := t.products(t.u, among), math.Sqrt(slack*least*t.length*kernel.Dot(t.root, t.root))
	for k, j := range among {
		sizes[k] = math.Abs(sizes[k]) / t.X.Size(j)
		if sizes[k] > floor && !t.tried[j] {
			places = append(places, k)
			floor = max(floor, keepLargest(&places, sizes))
		}
	}
	for _, k := range places {
		features = append(features, among[k])
	}
	return features
}

// keepLargest cuts a list that has outgrown the shortlist, and then returns the least size that it kept.
func keepLargest(places *[]int, sizes []float64) float64 {
	if len(*places) <= shortlist {
		return 0
	}
	slices.SortStableFunc(*places, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	*places = (*places)[:shortlist]
	return sizes[(*places)[shortlist-1]]
}

// closest returns the column that explains the largest share of the target, or -1 if none reaches the least. A column
// whose squared length is down to its floor is in the basis already.
func (t *target) closest(columns [][]float64, floors []float64, least float64) int {
	best := -1
	for k, v := range columns {
		if v == nil {
			continue
		}
		left, product := kernel.Dot(v, v), kernel.Dot(v, t.u)
		if share := product / left * product / t.length; left > floors[k] && share > least {
			best, least = k, share
		}
	}
	return best
}
