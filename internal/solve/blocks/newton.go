package blocks

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"example.com/riata/internal/each"
	"example.com/riata/internal/family"
	"example.com/riata/internal/kernel"
)

// These were set by timing.
const (
	// fewestSteps go by before a Hessian is considered, and mostEntries bounds its order.
	fewestSteps, mostEntries = 12, 2000
	// mostStops bounds the entries that one step takes to their bounds.
	mostStops = 64
	// hessianRows are multiplied together.
	hessianRows = 256
)

// A hessian is the Cholesky factor of the whole Hessian on one face. Where columns nearly repeat each other, or classes
// nearly separate, it takes the preconditioner's place. It is made once the steps since the last have cost as much, which
// is decided from counts, and it serves for as long as no other entry joins the face.
type hessian struct {
	entries []int
	factor  blas64.Triangular
	// steps counts those since it was made, or since the descent began, and price is how many it cost.
	steps, price int
	serves       bool
	// low and high bound each entry's step. They are 0 for one that has left the face.
	low, high, scratch []float64
}

// renewHessian makes a new Hessian if that is due, and notes whether the one in hand serves the face.
func (d *descent) renewHessian() {
	h := &d.hessian
	h.steps++
	h.serves = h.place(&d.face)
	due := h.steps%fewestSteps == 0 || len(h.entries) > 0 && !h.serves && h.steps >= h.price
	if !due || len(d.moving) == 0 || len(d.moving) > mostEntries {
		return
	}
	h.price = d.hessianPrice()
	if h.steps < h.price {
		return
	}
	h.steps, h.entries = 0, h.entries[:0]
	if factor, sound := lapack64.Potrf(d.wholeHessian()); sound {
		h.factor, d.pairs, d.stretch = factor, d.pairs[:0], 1
		for _, m := range d.moving {
			h.entries = append(h.entries, m.entry)
		}
	}
	h.serves = h.place(&d.face)
}

// place sets the bounds, and reports whether the Hessian has every entry of the face, and few others.
func (h *hessian) place(f *face) bool {
	if len(h.entries) == 0 || len(h.entries) > len(f.moving)+mostStops/2 {
		return false
	}
	h.low, h.high = each.Zeros(h.low, len(h.entries)), each.Zeros(h.high, len(h.entries))
	next := 0
	for at, e := range h.entries {
		if next < len(f.moving) && f.moving[next].entry == e {
			h.low[at], h.high[at] = f.moving[next].low-f.coef[e], f.moving[next].high-f.coef[e]
			next++
		}
	}
	return next == len(f.moving)
}

// confine follows a step until an entry meets its bound, holds that entry there, and goes on towards the model's
// least point among the rest, as an active-set method does (Nocedal and Wright 2006, 16.5). Projection would spoil a
// step whose entries nearly cancel.
func (h *hessian) confine(direction []float64) {
	count := len(h.entries)
	step, rest := make([]float64, count), each.Pick(direction, h.entries)
	var held []int
	var answers [][]float64 // to a force on each held entry, with those before it held, per unit of its own move
	for range mostStops {
		length, stop := 1.0, -1
		for at, move := range rest {
			if bound := min(max(step[at]+length*move, h.low[at]), h.high[at]); move != 0 && bound != step[at]+length*move {
				length, stop = max(0, (bound-step[at])/move), at
			}
		}
		kernel.Axpy(length, rest, step)
		if stop < 0 {
			break
		}
		step[stop] = math.Nextafter(h.high[stop], math.Inf(1)) // just past, so that projection lands there exactly
		if rest[stop] < 0 {
			step[stop] = math.Nextafter(h.low[stop], math.Inf(-1))
		}
		answer := make([]float64, count)
		answer[stop] = 1
		h.solveInPlace(answer)
		for k, at := range held {
			kernel.Axpy(-answer[at], answers[k], answer)
		}
		if !(answer[stop] > 0) {
			break
		}
		kernel.Scale(1/answer[stop], answer)
		kernel.Mix(-(1-length)*rest[stop], answer, 1-length, rest)
		held, answers = append(held, stop), append(answers, answer)
		for _, at := range held {
			rest[at] = 0
		}
	}
	for at, e := range h.entries {
		direction[e] = step[at]
	}
}

func (h *hessian) solveInPlace(x []float64) {
	vector := blas64.Vector{N: len(x), Data: x, Inc: 1}
	blas64.Trsv(blas.Trans, h.factor, vector)
	blas64.Trsv(blas.NoTrans, h.factor, vector)
}

// hessianPrice is about how many steps cost as much as a Hessian. The unit of both is one scalar operation.
func (d *descent) hessianPrice() int {
	const vector, perEntry = 8, 50 // operations in a vector instruction, and those that a step spends on an entry or a row
	order, columns, counts := float64(len(d.moving)), float64(d.columns), make([]float64, len(d.blocks))
	for _, m := range d.moving {
		counts[d.variables[m.entry/d.columns].block]++
	}
	whole, step := order*order*order/3, perEntry*float64(len(d.coef)+len(d.rows))
	for cell, holders := range d.holders {
		entries := 0.0
		for _, b := range holders {
			entries += counts[b]
		}
		rows, features := float64(d.X.Starts[cell+1]-d.X.Starts[cell]), min(entries, float64(d.ones+1))
		if features*columns > 2*mostEntries { // the cell's products would take too much memory
			return math.MaxInt
		}
		whole += (entries*entries + perEntry*features + rows*features*features/vector) * columns * columns
		if !d.X.Sparse() {
			step += 4 * rows * features * columns / vector
		}
	}
	return int(whole / step)
}

// solve replaces slopes by Newton's step.
func (h *hessian) solve(slopes []float64) {
	h.scratch = h.scratch[:0]
	for _, e := range h.entries {
		h.scratch = append(h.scratch, slopes[e])
	}
	h.solveInPlace(h.scratch)
	clear(slopes)
	for at, e := range h.entries {
		slopes[e] = h.scratch[at]
	}
}

// wholeHessian returns the objective's Hessian on the face. Where the loss couples rows, it has the rows' own curvatures alone.
func (d *descent) wholeHessian() blas64.Symmetric {
	const damping = 1e-11 // of each curvature, above the rounding error of a direction in which the loss is flat
	order := len(d.moving)
	h := blas64.Symmetric{Uplo: blas.Upper, N: order, Stride: order, Data: make([]float64, order*order)}
	inBlock := make([][]int, len(d.blocks))
	for at, m := range d.moving {
		b := d.variables[m.entry/d.columns].block
		inBlock[b] = append(inBlock[b], at)
	}
	d.curvature(d.rows)
	probabilities := d.tried.resid
	if d.columns > 1 {
		family.Probabilities(d.at.eta, d.columns, probabilities)
	}
	var p cellProducts
	for cell, holders := range d.holders {
		p.reset(d, holders, inBlock)
		for lo, hi := d.X.Span(cell); lo < hi && len(p.features) > 0; lo += hessianRows {
			p.add(d, lo, min(hi, lo+hessianRows), probabilities)
		}
		for _, a := range p.members {
			for _, b := range p.members {
				h.Data[a.at*order+b.at] += p.products[min(a.row, b.row)][max(a.row, b.row)]
			}
		}
	}
	for at, m := range d.moving {
		h.Data[at*order+at] += damping*h.Data[at*order+at] + d.ridge[m.entry] + d.extra()*d.spread[m.entry]
	}
	for k := 0; d.Together && k < d.columns; k++ { // a variable's entries are side by side on the face
		unit, bent := make([]float64, len(d.coef)), make([]float64, len(d.coef))
		for e := k; e < len(unit); e += d.columns {
			unit[e] = 1
		}
		d.norm.curve(&d.face, unit, bent)
		for at, m := range d.moving {
			h.Data[at*order+at-at%d.columns+k] += bent[m.entry]
		}
	}
	return h
}

// cellProducts are those of the features that a face has in one cell, by column and then by feature on each side. Only the
// upper triangle is set.
type cellProducts struct {
	features []int32
	members  []member
	products [][]float64
	cells    []float64
}

// A member is an entry's place on the face, and its row of the products.
type member struct{ at, row int }

func (p *cellProducts) reset(d *descent, holders []int32, inBlock [][]int) {
	p.features, p.members = p.features[:0], p.members[:0]
	for _, b := range holders {
		for _, at := range inBlock[b] {
			p.features, p.members = append(p.features, d.variables[d.moving[at].entry/d.columns].feature), append(p.members, member{at: at})
		}
	}
	slices.Sort(p.features)
	p.features = slices.Compact(p.features)
	for i, m := range p.members {
		e := d.moving[m.at].entry
		place, _ := slices.BinarySearch(p.features, d.variables[e/d.columns].feature)
		p.members[i].row = e%d.columns*len(p.features) + place
	}
	size := d.columns * len(p.features)
	p.cells = each.Zeros(p.cells, size*size)
	p.products = slices.AppendSeq(p.products[:0], slices.Chunk(p.cells, max(1, size)))
}

// add takes in rows lo:hi. d.rows holds the curvatures.
func (p *cellProducts) add(d *descent, lo, hi int, probabilities []float64) {
	count, rows := len(p.features), hi-lo
	all := slices.Collect(slices.Chunk(make([]float64, (2*count+1)*rows), rows))
	values, weighted, w, out := all[:count], all[count:2*count], all[2*count], make([][]float64, count)
	for place, j := range p.features {
		d.expand(int(j), lo, values[place])
	}
	for k := range d.columns {
		for l := k; l < d.columns; l++ {
			copy(w, d.rows[k*d.X.Rows+lo:])
			if l > k {
				kernel.Mul(d.X.Weights[lo:hi], probabilities[k*d.X.Rows+lo:], w)
				kernel.Mul(w, probabilities[l*d.X.Rows+lo:], w)
				kernel.Scale(-1, w)
			}
			for place, x := range values {
				kernel.Mul(x, w, weighted[place])
				out[place] = p.products[k*count+place][l*count:]
			}
			kernel.Cross(weighted, values, rows, out)
		}
	}
}

// expand writes out a feature in the rows from lo on. out must be 0.
func (m *model) expand(j, lo int, out []float64) {
	c := &m.features[j]
	if c.Index == nil {
		copy(out, c.Values[lo:])
	}
	for at, _ := slices.BinarySearch(c.Index, int32(lo)); at < len(c.Index) && int(c.Index[at]) < lo+len(out); at++ {
		out[int(c.Index[at])-lo] = c.Values[at]
	}
	for i, x := range out {
		out[i] = (x - c.Shift) * c.Gain
	}
}
