package infer

import (
	"math"
	"slices"

	"example.com/riata/internal/design"
	"example.com/riata/internal/kernel"
)

// A region is the rows of some cells, as a weighted least squares problem. Its vectors cover those rows alone, and are
// multiplied by the root of the curvature, so that plain inner products are the weighted ones.
type region struct {
	*Fit
	cells []int
	// rows lists the design's rows, and size counts those that take part.
	rows []int
	size float64
	// root is the curvature's, and residual is the score over it.
	root, residual []float64
	// set numbers the sets of rows that have a free constant: at first, each stratum within each cell.
	set       []int32
	setWeight []float64
	// runs bounds the stretches of rows that are in one set.
	runs []int
	// cluster numbers the rows' clusters. Without any, each row is one.
	cluster  []int32
	clusters int
	// basis holds orthonormal vectors, which span the nuisance terms. The first few, levels, stand for further constants.
	basis  [][]float64
	levels int
}

// collinear is the share of a vector's squared length below which what is left of it counts as rounding error.
const collinear = 1e-9

func (f *Fit) region(cells []int) *region {
	r := &region{Fit: f, cells: cells}
	rows := 0
	for _, g := range cells {
		rows += f.X.Starts[g+1] - f.X.Starts[g]
	}
	r.rows, r.cluster = make([]int, rows), make([]int32, rows)
	sets, strata, clusters := partition{of: make([]int32, rows)}, map[int32]int32{}, map[int32]int32{}
	r.eachCell(func(g, from, to int) {
		clear(strata)
		r.size += countRows(f.X.Weights[f.X.Starts[g]:f.X.Starts[g+1]])
		for at := from; at < to; at++ {
			i := f.X.Starts[g] + at - from
			r.rows[at], sets.of[at], r.cluster[at] = i, int32(sets.parts), int32(at)
			if f.Strata != nil {
				sets.of[at] += number(strata, f.Strata[i])
			}
			if f.Clusters != nil {
				r.cluster[at] = number(clusters, f.Clusters[i])
			}
		}
		sets.parts += max(1, len(strata))
	})
	r.clusters = len(r.rows)
	if f.Clusters != nil {
		r.clusters = len(clusters)
	}
	r.root, r.residual = make([]float64, len(r.rows)), make([]float64, len(r.rows))
	for at, i := range r.rows {
		if f.curvature[i] > 0 {
			r.root[at] = math.Sqrt(f.curvature[i])
			r.residual[at] = f.score[i] / r.root[at]
		}
	}
	r.useSets(sets)
	if f.Uncentred {
		r.setWeight = slices.Repeat([]float64{math.Inf(1)}, sets.parts)
	}
	return r
}

// number returns a code's place among those seen so far.
func number(seen map[int32]int32, code int32) int32 {
	k, known := seen[code]
	if !known {
		k = int32(len(seen))
		seen[code] = k
	}
	return k
}

// units counts the independent rows or clusters.
func (r *region) units() float64 {
	if r.Clusters != nil {
		return float64(r.clusters)
	}
	return r.size
}

// freedom is the number of rows less the constants and the basis.
func (r *region) freedom() float64 {
	free := r.size - float64(len(r.basis))
	for _, weight := range r.setWeight {
		if !math.IsInf(weight, 1) {
			free--
		}
	}
	return free
}

// eachCell visits each cell with its part of a vector's positions.
func (r *region) eachCell(visit func(g, from, to int)) {
	from := 0
	for _, g := range r.cells {
		lo, hi := r.X.Span(g)
		visit(g, from, from+hi-lo)
		from += hi - lo
	}
}

// combination returns a sum of features, each times its coefficient.
func (r *region) combination(features []int, coefficients []float64) []float64 {
	v := make([]float64, len(r.rows))
	r.eachCell(func(g, from, to int) { r.X.Mul(g, features, coefficients, v[from:to]) })
	kernel.Mul(v, r.root, v)
	return v
}

func (r *region) column(j int) []float64 { return r.combination([]int{j}, []float64{1}) }

// centre takes each set's constant out of a vector.
func (r *region) centre(v []float64) {
	sums := make([]float64, len(r.setWeight))
	for run, to := range r.runs[1:] {
		from := r.runs[run]
		sums[r.set[from]] += kernel.Dot(r.root[from:to], v[from:to])
	}
	for run, to := range r.runs[1:] {
		from := r.runs[run]
		kernel.Axpy(-sums[r.set[from]]/r.setWeight[r.set[from]], r.root[from:to], v[from:to])
	}
}

// sweep takes the constants and the basis out of a vector, and returns its squared length, or 0 if nothing is left.
func (r *region) sweep(v []float64) float64 {
	before := kernel.Dot(v, v)
	r.centre(v)
	along := make([]float64, len(r.basis))
	kernel.Dots(r.basis, 0, v, along)
	kernel.Scale(-1, along)
	kernel.Combine(r.basis, 0, along, v)
	if left := kernel.Dot(v, v); left > collinear*before {
		return left
	}
	return 0
}

// extend adds a vector to the basis, unless that spans it already.
func (r *region) extend(v []float64) {
	if left := r.sweep(v); left > 0 {
		kernel.Scale(1/math.Sqrt(left), v)
		r.basis = append(r.basis, v)
	}
}

// sweepAll is sweep for several vectors, in two passes over the basis.
func (r *region) sweepAll(vectors [][]float64) {
	along := make([][]float64, len(vectors))
	for k, v := range vectors {
		r.centre(v)
		along[k] = make([]float64, len(r.basis))
	}
	if len(r.basis) == 0 {
		return
	}
	kernel.Cross(vectors, r.basis, len(r.rows), along)
	for _, coefficients := range along {
		kernel.Scale(-1, coefficients)
	}
	kernel.Product(along, r.basis, 0, len(r.rows), vectors)
}

// products returns a centred vector's inner product with each of some features.
func (r *region) products(v []float64, features []int) []float64 {
	sums, part := make([]float64, len(features)), make([]float64, len(features))
	if 2*len(r.rows) > r.X.Rows { // one long product is quicker than a short one for each cell
		weighted := make([]float64, r.X.Rows)
		r.eachCell(func(g, from, to int) { kernel.Mul(v[from:to], r.root[from:to], weighted[r.X.Starts[g]:]) })
		r.X.MulT(design.All, features, weighted, sums)
		return sums
	}
	weighted := make([]float64, len(v))
	kernel.Mul(v, r.root, weighted)
	r.eachCell(func(g, from, to int) {
		r.X.MulT(g, features, weighted[from:to], part)
		kernel.Axpy(1, part, sums)
	})
	return sums
}

// mostLeverage keeps a cluster that is fitted all but exactly from counting without limit.
const mostLeverage = 0.9

// leverages returns, for each cluster, the squared length of its part of a direction, and the share of that part
// which lies along the constants and the basis. Residuals have lost that share of their variance there.
func (r *region) leverages(direction []float64) (squares, leverages []float64) {
	squares, leverages = make([]float64, r.clusters), make([]float64, r.clusters)
	constant, along := make([]float64, len(direction)), make([]float64, r.clusters)
	for at, c := range r.cluster {
		squares[c] += direction[at] * direction[at]
	}
	for run, to := range r.runs[1:] {
		from := r.runs[run]
		kernel.Axpy(1/math.Sqrt(r.setWeight[r.set[from]]), r.root[from:to], constant[from:to])
	}
	for _, q := range append([][]float64{constant}, r.basis...) {
		clear(along)
		for at, c := range r.cluster {
			along[c] += q[at] * direction[at]
		}
		kernel.WeightedAxpy(1, along, along, leverages)
	}
	for c, square := range squares {
		if square > 0 {
			leverages[c] = min(leverages[c]/square, mostLeverage)
		}
	}
	return squares, leverages
}
