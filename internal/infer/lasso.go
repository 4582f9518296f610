package infer

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/design"
	"example.com/riata/internal/kernel"
)

// A Term is a non-zero coefficient of a standardised feature in a block of cells.
type Term struct {
	Feature int
	// Cells ascends, and is nil for all cells.
	Cells []int
	Value float64
}

// A Grouping has random levels.
type Grouping struct {
	// Nested says that the groups lie within those of the grouping before.
	Nested bool
	// Rho is the levels' variance over the noise's, for rows of the mean weight.
	Rho float64
}

// A Lasso is a Fit that solves a lasso or an elastic net.
type Lasso struct {
	*Fit
	// Terms lists a block's terms before those of the blocks within it.
	Terms []Term
	// Beside lists the terms of the other classes, where the fit is of one among so many Classes.
	Beside  []Term
	Classes int
	// Each term's penalty is in proportion to (1-Ridge)*|b| + Ridge*b*b/(2*Unit), and Free lists the features with none.
	Ridge, Unit float64
	Free        []int
	// Groupings is nil if the groups' levels are free.
	Groupings []Grouping
	// Logistic says that the effects are log odds ratios.
	Logistic bool
	// Category returns the other indicators of a feature's category, if it is of one, and whether that has a reference.
	Category func(feature int) (others []int, referenced bool)

	// byFeature lists each feature's terms.
	byFeature map[int][]int
	// A term takes up one degree of freedom, which its rows share by their curvature. loads holds the rates by cell and
	// feature, with the common terms' last, and load holds their sums.
	loads []map[int]float64
	load  []float64
	// kinks holds each term's price at 0, and ridges its penalty's curvature.
	kinks, ridges []float64
}

// price reads each term's penalty from the optimality conditions, by which its gradient is the loss's.
func (l *Lasso) price() {
	for _, t := range l.Terms[len(l.kinks):] {
		quadratic := l.Ridge / l.Unit
		price := math.Abs(l.gradient(t)) / (1 - l.Ridge + quadratic*math.Abs(t.Value))
		l.kinks, l.ridges = append(l.kinks, price*(1-l.Ridge)), append(l.ridges, price*quadratic)
	}
}

// prepare shares out the terms' degrees of freedom.
func (l *Lasso) prepare() {
	cells := l.X.Groups()
	l.byFeature, l.loads, l.load = map[int][]int{}, make([]map[int]float64, cells+1), make([]float64, cells+1)
	weights := make([]float64, cells)
	for g := range l.loads {
		l.loads[g] = map[int]float64{}
	}
	for g := range cells {
		weights[g] = floats.Sum(l.curvature[l.X.Starts[g]:l.X.Starts[g+1]])
	}
	take := func(t Term, freedom, ridge float64) {
		weight := ridge
		for _, g := range l.cellsOf(t) {
			weight += weights[g]
		}
		places := t.Cells
		if places == nil {
			places = []int{cells}
		}
		for k := 0; k < len(places) && weight > 0; k++ {
			l.loads[places[k]][t.Feature] += freedom / weight
			l.load[places[k]] += freedom / weight
		}
	}
	for k, t := range l.Terms {
		l.byFeature[t.Feature] = append(l.byFeature[t.Feature], k)
		take(t, 1, l.ridges[k])
	}
	for _, t := range l.Beside { // the residuals of two classes of equal size correlate at -1/(Classes-1)
		take(t, 1/float64((l.Classes-1)*(l.Classes-1)), 0)
	}
}

func (f *Fit) cellsOf(t Term) []int {
	if t.Cells == nil {
		return f.everyCell()
	}
	return t.Cells
}

// gradient is minus the summed loss's, in a term's coefficient.
func (l *Lasso) gradient(t Term) (sum float64) {
	cells, part := t.Cells, []float64{0}
	if cells == nil {
		cells = []int{design.All}
	}
	for _, g := range cells {
		lo, hi := l.X.Span(g)
		l.X.MulT(g, []int{t.Feature}, l.score[lo:hi], part)
		sum += part[0]
	}
	return sum
}

// holds reports whether term a's block holds term b's.
func (l *Lasso) holds(a, b int) bool {
	outer, inner := l.Terms[a].Cells, l.Terms[b].Cells
	lacks := func(g int) bool {
		_, found := slices.BinarySearch(outer, g)
		return !found
	}
	return a <= b && (outer == nil || inner != nil && !slices.ContainsFunc(inner, lacks))
}

// A place is where a term stands among its feature's.
type place struct {
	// cells lists those where the feature's effect is total: the term's value, and those of the terms that hold it.
	cells []int
	total float64
	// parent is the least of those terms, or -1.
	parent int
	// spread is the rows that inform the term over those of cells. It is above 1 where another grouping's terms cross it.
	spread float64
}

func (l *Lasso) place(k int) place {
	p := place{parent: -1}
	inner, crossing := map[int]bool{}, map[int]bool{}
	for _, other := range l.byFeature[l.Terms[k].Feature] {
		switch {
		case other == k:
			p.total += l.Terms[k].Value
		case l.holds(other, k):
			p.total, p.parent = p.total+l.Terms[other].Value, other
		case l.holds(k, other):
			mark(inner, l.Terms[other].Cells)
		case len(l.Terms[k].Cells) > 1:
			mark(crossing, l.Terms[other].Cells)
		}
	}
	var informing, own float64
	for _, g := range l.cellsOf(l.Terms[k]) {
		if inner[g] || l.X.Shares[g] == 0 {
			continue
		}
		informing += l.X.Shares[g]
		if !crossing[g] {
			p.cells, own = append(p.cells, g), own+l.X.Shares[g]
		}
	}
	p.spread = informing / own
	return p
}

func mark(set map[int]bool, cells []int) {
	for _, g := range cells {
		set[g] = true
	}
}

// selected lists, in order, the features that have an effect in all cells, or in the first of a term's.
func (l *Lasso) selected(t Term) []int {
	features := slices.Collect(maps.Keys(l.loads[l.X.Groups()]))
	if t.Cells != nil {
		features = slices.AppendSeq(features, maps.Keys(l.loads[t.Cells[0]]))
	}
	slices.Sort(features)
	return slices.Compact(features)
}

// leastLeft bounds the correction for a model that all but interpolates its rows.
const leastLeft = 0.1

// left returns the share of a change along the target that terms leave in the residuals. It is the
// degrees-of-freedom adjustment of Bellec and Zhang (2022), for the terms of all features but some.
func (l *Lasso) left(t *target, except []int) float64 {
	others := func(g int) float64 {
		load := l.load[g]
		for _, j := range except {
			load -= l.loads[g][j]
		}
		return load
	}
	common, left := others(l.X.Groups()), 0.0
	t.eachCell(func(g, from, to int) {
		odds := t.leverageOdds(from, to, common+others(g))
		for at := from; at < to; at++ {
			left += t.u[at] * t.u[at] / (1 + odds*t.root[at]*t.root[at])
		}
	})
	return max(left/t.length, leastLeft)
}

// leverageOdds returns the a at which rows of curvature w, with leverages a*w/(1+a*w), take up so many degrees of freedom
// for each unit of curvature. The iteration rises to it from below.
func (r *region) leverageOdds(from, to int, rate float64) float64 {
	const steps = 8
	odds, weight := rate, kernel.Dot(r.root[from:to], r.root[from:to])
	for step := 0; step < steps && weight > 0 && rate > 0; step++ {
		left := 0.0
		for at := from; at < to; at++ {
			left += r.root[at] * r.root[at] / (1 + odds*r.root[at]*r.root[at])
		}
		before := odds
		odds = rate * weight / left
		if odds < 1.001*before {
			break
		}
	}
	return odds
}
