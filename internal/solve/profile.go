package solve

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/design"
	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

// A Profiler makes residuals orthogonal to the unpenalised columns, as a dual point must be. Random levels count
// as such columns, over the rows of the design and the one more that their term gives each group.
type Profiler struct {
	x          *design.Design
	common     []int
	byGroup    [][]int
	levelRidge float64
	w          []float64
	totals     []float64     // of w, by group
	tail       []float64     // the residual in the levels' rows
	bases      [][]direction // by block; orthonormal under w, the common ones to all the groups' too
	anyColumn  bool
}

// A direction is a vector over a block's rows, and that vector times the weights. tail is its part in the
// rows of the block's random levels.
type direction struct{ plain, weighted, tail []float64 }

// NewProfiler takes the unpenalised columns of the common part and of each group, less any random levels.
// groupCols may be nil.
func NewProfiler(x *design.Design, commonCols []int, groupCols [][]int, levelRidge float64) *Profiler {
	anyColumn := levelRidge > 0 || len(commonCols) > 0 || slices.ContainsFunc(groupCols, func(cols []int) bool { return len(cols) > 0 })
	p := &Profiler{x: x, common: commonCols, byGroup: groupCols, levelRidge: levelRidge, anyColumn: anyColumn}
	if levelRidge > 0 {
		p.totals, p.tail = make([]float64, x.Groups()), make([]float64, x.Groups())
	}
	return p
}

// Project removes from resid what a Newton step in the unpenalised columns would, under curvature w. levels
// holds the random levels that resid was taken at, by group.
func (p *Profiler) Project(w, resid, levels []float64) {
	if !p.anyColumn {
		return
	}
	if !slices.Equal(w, p.w) {
		p.reweigh(w)
	}
	for g, total := range p.totals {
		lo, hi := p.x.Span(g)
		step := (floats.Sum(resid[lo:hi]) - p.levelRidge*levels[g]) / (total + p.levelRidge)
		kernel.Axpy(-step, w[lo:hi], resid[lo:hi])
		p.tail[g] = -p.levelRidge * (levels[g] + step)
	}
	for b, basis := range p.bases {
		lo, hi := p.x.Span(groupOf(b))
		tail := tailOf(p.tail, b)
		for _, d := range basis {
			step := kernel.Dot(d.plain, resid[lo:hi]) + floats.Dot(d.tail, tail)
			kernel.Axpy(-step, d.weighted, resid[lo:hi])
			floats.AddScaled(tail, -step*p.levelRidge, d.tail)
		}
	}
}

// tailOf returns a block's part of a vector over all the levels' rows.
func tailOf(all []float64, block int) []float64 {
	if block == 0 || len(all) == 0 {
		return all
	}
	return all[block-1 : block]
}

func (p *Profiler) reweigh(w []float64) {
	p.w = append(p.w[:0], w...)
	for g := range p.totals {
		p.totals[g] = floats.Sum(w[p.x.Starts[g]:p.x.Starts[g+1]])
	}
	p.bases = each.Resize(p.bases, 1+len(p.byGroup))
	clear(p.bases)
	for g, cols := range p.byGroup {
		p.extend(g+1, cols)
	}
	p.extend(0, p.common)
}

// extend runs Gram-Schmidt over a block's columns, and leaves out those that depend on earlier ones.
func (p *Profiler) extend(block int, cols []int) {
	const dependent = 1e-20 // share of a squared norm that is rounding error
	lo, hi := p.x.Span(groupOf(block))
	for _, j := range cols {
		d := direction{make([]float64, hi-lo), make([]float64, hi-lo), make([]float64, len(tailOf(p.tail, block)))}
		squaredNorm := func() float64 {
			kernel.Mul(d.plain, p.w[lo:hi], d.weighted)
			return kernel.Dot(d.plain, d.weighted) + p.levelRidge*floats.Dot(d.tail, d.tail)
		}
		p.x.Mul(groupOf(block), []int{j}, []float64{1}, d.plain)
		before := squaredNorm()
		for range 2 { // the second pass removes the rounding of the first
			p.removeLevels(block, d)
			p.orthogonalise(d.plain, d.tail, p.bases[block])
			for g := 0; block == 0 && g < len(p.byGroup); g++ {
				p.orthogonalise(d.plain[p.x.Starts[g]:p.x.Starts[g+1]], tailOf(d.tail, g+1), p.bases[g+1])
			}
		}
		after := squaredNorm()
		if after > dependent*before {
			scale := 1 / math.Sqrt(after)
			floats.Scale(scale, d.plain)
			floats.Scale(scale, d.weighted)
			floats.Scale(scale, d.tail)
			p.bases[block] = append(p.bases[block], d)
		}
	}
}

// removeLevels makes a direction orthogonal to the columns of its block's random levels.
func (p *Profiler) removeLevels(block int, d direction) {
	first := max(0, groupOf(block))
	for k := range d.tail {
		lo, hi := p.x.Span(first + k)
		rows := d.plain[lo-p.x.Starts[first] : hi-p.x.Starts[first]]
		mean := (kernel.Dot(rows, p.w[lo:hi]) + p.levelRidge*d.tail[k]) / (p.totals[first+k] + p.levelRidge)
		floats.AddConst(-mean, rows)
		d.tail[k] -= mean
	}
}

func (p *Profiler) orthogonalise(x, tail []float64, basis []direction) {
	for _, d := range basis {
		along := kernel.Dot(d.weighted, x) + p.levelRidge*floats.Dot(d.tail, tail)
		kernel.Axpy(-along, d.plain, x)
		floats.AddScaled(tail, -along, d.tail)
	}
}
