package dense

import (
	"context"
	"slices"

	"example.com/riata/internal/design/hierarchy"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/parallel"
)

// A solve ends once its residual's energy is this share of the right-hand side's. They are for the fit itself, for
// scoring a fold, and for steering the variances.
const exactly, closely, roughly = 1e-13, 1e-10, 1e-6

// iterative is the form for several groupings or classes. It solves Henderson's equations, (T'HT + 1/D) b = T'Hz, by conjugate
// gradients. b holds the terms' coefficients by block and then by class, and D their variances. H is W or, with classes,
// W - w w'/sum(w) in each row, where w is its weight times its probabilities.
//
// The preconditioner adds two solves: one among each term's blocks, and one among the common coefficients.
type iterative struct {
	*terms
	ctx     context.Context
	team    *parallel.Team
	t       matrix
	holders [][]int // by cell
	forest  hierarchy.Forest
	// moments is T'T under the rows' weights, or nil if it is too large.
	moments matrix

	w, z                             []float64
	prior                            *prior
	variances, precisions, diagonals []float64
	factors                          hierarchy.Factors
	common                           []whitener // by class

	// b is the solution, pulls is T'Pz, and starts holds the probes' last solutions.
	b, pulls []float64
	starts   matrix
}

func newIterative(ctx context.Context, t *terms, team *parallel.Team) *iterative {
	f := &iterative{terms: t, ctx: ctx, team: team, t: t.byRow(team), holders: make([][]int, t.groups())}
	for cell := range f.holders {
		f.holders[cell] = []int{0}
	}
	for b, block := range t.Blocks {
		for _, cell := range block.Groups {
			f.holders[cell] = append(f.holders[cell], 1+b)
		}
	}
	f.relate()
	f.b, f.starts = make([]float64, f.size()), newMatrix(probes, f.size())
	if q := t.width(); q <= min(mostTerms, t.rows()) {
		f.moments = newMatrix(q, q)
		addOuter(team, f.t, t.Weights, f.moments)
	}
	return f
}

// relate gives the common block a family for each grouping, and each other block one of its children.
func (f *iterative) relate() {
	first := int32(1 + f.groupings())
	f.forest = hierarchy.Forest{Width: f.columns() * f.width(), FamilyOf: []int32{0}, FirstFamily: []int32{1, first}, Related: []int32{0}}
	for b, block := range f.Blocks {
		family := first + int32(block.Parent-1)
		if block.Parent == 0 {
			family = int32(1 + block.Grouping)
		}
		f.forest.FamilyOf, f.forest.Related = append(f.forest.FamilyOf, family), append(f.forest.Related, int32(1+b))
		f.forest.FirstFamily = append(f.forest.FirstFamily, first+int32(1+b))
	}
}

func (f *iterative) size() int { return (1 + len(f.Blocks)) * f.forest.Width }

// in returns a block's part of a vector of coefficients.
func (f *iterative) in(b []float64, block int) []float64 {
	return b[block*f.forest.Width:][:f.forest.Width]
}

// eachCell visits each cell with its rows of T, its part of a vector over the rows, and cleared room for coefficients. Those two are by class.
func (f *iterative) eachCell(vector []float64, visit func(cell int, t, rows, byClass matrix, all []float64)) {
	all, rows := make([]float64, f.forest.Width), make(matrix, f.columns())
	byClass := slices.Collect(slices.Chunk(all, f.width()))
	for cell := range f.holders {
		lo, hi := f.Starts[cell], f.Starts[cell+1]
		for k := range rows {
			rows[k] = vector[k*f.rows():][lo:hi]
		}
		clear(all)
		visit(cell, f.t[lo:hi], rows, byClass, all)
	}
}

// times sets eta to T b.
func (f *iterative) times(b, eta []float64) {
	clear(eta)
	f.eachCell(eta, func(cell int, t, rows, totals matrix, all []float64) {
		for _, block := range f.holders[cell] {
			kernel.Axpy(1, f.in(b, block), all)
		}
		if len(rows) == 1 {
			kernel.Dots(t, 0, all, rows[0])
		} else {
			kernel.Cross(totals, t, f.width(), rows)
		}
	})
}

// addBack adds T'r to out.
func (f *iterative) addBack(r, out []float64) {
	f.eachCell(r, func(cell int, t, rows, sums matrix, all []float64) {
		if len(rows) == 1 {
			kernel.Combine(t, 0, rows[0], all)
		} else {
			kernel.Product(rows, t, 0, f.width(), sums)
		}
		for _, block := range f.holders[cell] {
			kernel.Axpy(1, all, f.in(out, block))
		}
	})
}

// bend multiplies a vector over the rows by H.
func (f *iterative) bend(w, vector []float64) {
	kernel.Mul(vector, w, vector)
	f.balance(w, vector)
}

// balance takes each row's sum over its classes from them, in proportion to w.
func (f *iterative) balance(w, vector []float64) {
	n := f.rows()
	for i := 0; i < n && len(w) > n; i++ {
		sum, weight := 0.0, 0.0
		for at := i; at < len(w); at += n {
			sum, weight = sum+vector[at], weight+w[at]
		}
		for at := i; at < len(w) && weight > 0; at += n {
			vector[at] -= sum / weight * w[at]
		}
	}
}

func (f *iterative) weigh(w []float64) {
	const least = 1e-100 // for a term that is 0 in a block
	f.w, f.diagonals = w, slices.Repeat([]float64{least}, f.size())
	own, squares := slices.Clone(w), make([]float64, f.width())
	for i := 0; i < f.rows() && f.columns() > 1; i++ {
		weight := 0.0
		for at := i; at < len(w); at += f.rows() {
			weight += w[at]
		}
		for at := i; at < len(w) && weight > 0; at += f.rows() {
			own[at] *= 1 - w[at]/weight
		}
	}
	f.eachCell(own, func(cell int, t, rows, sums matrix, all []float64) {
		for i, row := range t {
			kernel.Mul(row, row, squares)
			for k, sum := range sums {
				kernel.Axpy(rows[k][i], squares, sum)
			}
		}
		for _, block := range f.holders[cell] {
			kernel.Axpy(1, all, f.in(f.diagonals, block))
		}
	})
}

func (f *iterative) respond(z []float64) { f.z = z }

// eachRun visits the coefficients of terms lo:hi in each block of a grouping, or in the common block if that is negative.
func (f *iterative) eachRun(grouping, lo, hi int, visit func(lo, hi int)) {
	for block := range 1 + len(f.Blocks) {
		if block == 0 && grouping < 0 || block > 0 && f.Blocks[block-1].Grouping == grouping {
			for first := block * f.forest.Width; first < (block+1)*f.forest.Width; first += f.width() {
				visit(first+lo, first+hi)
			}
		}
	}
}

func (f *iterative) factor(p *prior) {
	const damping = 1e-7 // of a coefficient's curvature: it bounds what rounding can move where levels are free
	f.prior, f.variances, f.precisions, f.factors.Own = p, make([]float64, f.size()), make([]float64, f.size()), make([]float64, f.size())
	for grouping, variances := range slices.Concat([][classes]float64{p.common}, p.groups) {
		for c, variance := range variances {
			f.eachRun(grouping-1, f.bounds[c], f.bounds[c+1], func(lo, hi int) {
				for e := lo; e < hi && variance > 0; e++ {
					f.variances[e], f.precisions[e], f.factors.Own[e] = variance, 1/variance, variance/(1+damping*variance*f.diagonals[e])
				}
			})
		}
	}
	f.forest.Factor(f.diagonals, &f.factors)
	f.common = nil
	for k := 0; k < f.columns() && f.moments != nil; k++ {
		information := newMatrix(f.width(), f.width())
		addLower(f.diagonals[k*f.width()], f.moments, information) // the constant's curvature is the rows' sum
		f.common = append(f.common, whitenRidge(f.team, information, f.deviations(p.common), information))
	}
}

// precondition sets out to a solve for r. Nothing that is added to every class changes the loss, so the coefficients
// add up to 0 over the classes, and it keeps them so.
func (f *iterative) precondition(r, out []float64, s *hierarchy.Scratch) {
	q := f.width()
	copy(out, r)
	f.forest.Solve(&f.factors, out, s)
	own := make([]float64, q)
	for k, g := range f.common {
		g.solve(r[k*q:], own)
		for j, move := range own {
			if f.variances[j] > 0 {
				out[k*q+j] += move
			}
		}
	}
	for block := 0; block <= len(f.Blocks) && f.columns() > 1; block++ {
		clear(own)
		for class := range slices.Chunk(f.in(out, block), q) {
			kernel.Axpy(1/float64(f.columns()), class, own)
		}
		for class := range slices.Chunk(f.in(out, block), q) {
			kernel.Axpy(-1, own, class)
		}
	}
}

// settle takes b to the solution for the weighted response Hz, under the curvatures w. It returns T'Pz, and overwrites Hz.
func (f *iterative) settle(w, hz, b []float64, tolerance float64) (pulls []float64) {
	const mostSteps = 1000 // far above what any table has needed; a solve that is cut short is still a fair fit
	var scratch hierarchy.Scratch
	vectors := newMatrix(4, len(b))
	r, move, direction, bent := vectors[0], vectors[1], vectors[2], vectors[3]
	multiply := func(x []float64) {
		f.times(x, hz)
		f.bend(w, hz)
		kernel.Mul(x, f.precisions, bent)
		f.addBack(hz, bent)
	}
	f.addBack(hz, r)
	f.precondition(r, move, &scratch)
	enough := tolerance * kernel.Dot(r, move)
	for e, variance := range f.variances {
		if variance == 0 {
			b[e] = 0
		}
	}
	multiply(b)
	kernel.Axpy(-1, bent, r)
	for step, before := 0, 1.0; step < mostSteps && f.ctx.Err() == nil; step++ {
		f.precondition(r, move, &scratch)
		energy := kernel.Dot(r, move)
		if !(energy > enough) {
			break
		}
		kernel.Mix(1, move, energy/before, direction)
		multiply(direction)
		length := energy / kernel.Dot(direction, bent)
		kernel.Axpy(length, direction, b)
		kernel.Axpy(-length, bent, r)
		before = energy
	}
	// At the solution T'Pz is b/D. The residual's part counts where D is too small for b to show it.
	for e, left := range r {
		r[e] = b[e]*f.precisions[e] + left/(1+f.variances[e]*f.diagonals[e])
	}
	return r
}

func (f *iterative) weighted(w []float64) []float64 {
	hz := slices.Clone(f.z)
	f.bend(w, hz)
	return hz
}

func (f *iterative) solve() { f.pulls = f.settle(f.w, f.weighted(f.w), f.b, exactly) }

func (f *iterative) predict(eta []float64) { f.times(f.b, eta) }

func (f *iterative) coefficients() (common []float64, own matrix) {
	all := slices.Collect(slices.Chunk(slices.Clone(f.b), f.forest.Width))
	return all[0], all[1:]
}

func (f *iterative) without(rows []int) []float64 {
	w, b, eta := slices.Clone(f.w), slices.Clone(f.b), make([]float64, len(f.w))
	for _, i := range rows {
		for at := i; at < len(w); at += f.rows() {
			w[at] = 0
		}
	}
	f.settle(w, f.weighted(w), b, closely)
	f.times(b, eta)
	return eta
}
