package solve

import (
	"slices"

	"example.com/riata/internal/design"
	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

// A deviation is one group's lasso in the quadratic model, given the common part. Its variables are its gram's slots.
type deviation struct {
	gram
	active activeSet
	// border is D'WC: a row for each slot, and a column for each of the common part's.
	border  table
	problem lasso
	// product is the gram times applied, which is the shift as it was when the model was last solved.
	product, applied []float64
	model            int  // which of the arrow's models that was
	moved            bool // whether the shift has changed since

	arrow   *arrow
	scratch *scratch
	w       []float64
	hessian func(v []float64) // nil where w is the whole of it
	group   int
	run     int // which of the model's runs has the group

	// changes are the rank-one terms that changes of members have made to the reduced Hessian.
	changes []change
	// step is the members' answer to the last step of the common part, along which the loss has this slope and
	// this much more curvature.
	step                     []float64
	stepSlope, stepCurvature float64
	worst                    float64 // the violation that the last solve left
}

// A change adds sign * vector vector' to a matrix.
type change struct {
	vector []float64
	sign   float64
}

// scratch is one thread's working memory.
type scratch struct {
	activeScratch
	columns              vectors
	arena                []float64 // backs the changes until the reduced Hessian has taken them
	view, outs           [][]float64
	values               []float64
	held                 []bool
	chosen               []int
	applicants           []applicant
	panel                design.Panel
	slotOf, cols, others []int
	twins                []twin
}

// weigh multiplies a vector over the group's rows by the frozen curvature.
func (d *deviation) weigh(v []float64) {
	if d.hessian != nil {
		d.hessian(v)
		return
	}
	kernel.Mul(v, d.w, v)
}

func (d *deviation) weighEach(vectors [][]float64) {
	for _, v := range vectors {
		d.weigh(v)
	}
}

// free prepares for a slot to be freed.
func (d *deviation) free(slot int) {
	last := d.size - 1
	d.active.forget(d, slot, last)
	d.border.rows[slot], d.border.rows[last] = d.border.rows[last], d.border.rows[slot]
}

// admit gives slots to variables of the working set.
func (d *deviation) admit(variables []int) {
	a, s, first := d.arrow, d.scratch, d.size
	d.reserve(len(variables))
	d.border.enlarge(d.size, d.size+len(variables), a.commons.size)
	shared, others := d.splitCommons(variables)
	for part := range slices.Chunk(variables, vectorBatch) {
		old := d.size
		columns := d.extend(a.set, part, d.weighEach, s)
		products := s.couplings.shape(len(part), len(others))
		s.panel.MulTMany(columns, products)
		for i, row := range d.border.rows[old:d.size] {
			for k, common := range others {
				row[common] = products[i][k]
			}
		}
	}
	for slot := first; slot < d.size; slot++ {
		for _, twin := range shared {
			d.border.rows[slot][twin.common] = d.rows[slot][twin.own]
		}
		if a.hasLevel(d.group+1) && d.panel.Cols[slot] == a.ones {
			d.rows[slot][slot] += a.levelRidge
		}
	}
	d.index(a.set)
}

// A twin is a column's slots in the common part and in a deviation.
type twin struct{ common, own int }

// splitCommons lists the common slots whose columns the group has too, once the variables are added. Their part of
// the border is in the gram already. It aims the scratch panel at the others, which it also lists.
func (d *deviation) splitCommons(added []int) (shared []twin, others []int) {
	a, s := d.arrow, d.scratch
	cols := slices.Grow(append(s.cols[:0], d.panel.Cols...), len(added))
	for _, k := range added {
		cols = append(cols, a.set.cols[k])
	}
	s.slotOf = each.Resize(s.slotOf, a.ones+1) // a slot counts only if cols agrees, so this is never cleared
	for slot, j := range cols {
		s.slotOf[j] = slot
	}
	shared, others = s.twins[:0], s.others[:0]
	for common, j := range a.commons.panel.Cols {
		if own := s.slotOf[j]; own < len(cols) && cols[own] == j {
			shared = append(shared, twin{common, own})
		} else {
			others = append(others, common)
		}
	}
	s.twins, s.others, s.cols = shared, others, gathered(a.commons.panel.Cols, others, cols)
	s.panel.Aim(a.x, d.group, s.cols)
	return shared, others
}

// widen adds columns to the border for new common variables, given their columns of X times W over the group's rows.
func (d *deviation) widen(columns [][]float64, first int) {
	d.border.enlarge(d.size, d.size, first+len(columns))
	products := d.scratch.couplings.shape(len(columns), d.size)
	d.panel.MulTMany(columns, products)
	for slot, row := range d.border.rows[:d.size] {
		for i, product := range products {
			row[first+i] = product[slot]
		}
	}
}

// solve solves the group's lasso from the coefficients in the arrow's point, and leaves the result there. It adds
// to pull how much its shift lowers the common slopes.
func (d *deviation) solve(lambda, slack float64, refine bool, pull []float64) {
	a, s := d.arrow, d.scratch
	if d.size == 1 && len(d.active.members) == 1 && d.l1[0] == 0 && d.l2[0] == 0 && d.rows[0][0] > leastDiagonal {
		d.solveLevel(pull)
		return
	}
	d.load(a.at.coef, a.centre.coef)
	d.loadSlopes(a.centre.slopes, a.scale)
	s.values = each.Resize(s.values, d.size)
	kernel.Dots(d.border.rows[:d.size], 0, a.commons.shift, s.values)
	kernel.Axpy(-1, s.values, d.gram.slopes)
	s.held = gathered(a.held, d.variables, s.held)
	d.applyShift()

	d.problem = lasso{d, d.coef, d.l1, d.perUnit, s.held, lambda, slack, refine}
	d.worst = d.active.minimise(&d.problem, &s.activeScratch)

	for i, slot := range d.active.members { // their slopes are known without a product
		d.product[slot] = d.gram.slopes[slot] - lambda*(d.l1[slot]*s.signs[i]+d.l2[slot]*d.coef[slot]) - s.excess[i]
	}
	d.moved = false

	view, values := each.Resize(s.view, d.size), s.values
	count := 0
	for slot, k := range d.variables {
		a.at.coef[k] = d.coef[slot]
		d.shift[slot] = d.coef[slot] - a.centre.coef[k] // as the next load will round it
		d.applied[slot] = d.shift[slot]
		view[count], values[count] = d.border.rows[slot], d.shift[slot]
		if d.shift[slot] != 0 {
			count++
		}
	}
	s.view = view
	kernel.Combine(view[:count], 0, values, pull)
}

// solveLevel is solve for a group whose one variable is unpenalised, as most of many small groups' are.
func (d *deviation) solveLevel(pull []float64) {
	a, k, border := d.arrow, d.variables[0], d.border.rows[0][:len(pull)]
	slope := a.centre.slopes[k]/a.scale - kernel.Dot(border, a.commons.shift)
	coef := a.centre.coef[k] + slope/d.rows[0][0]
	a.at.coef[k], d.coef[0], d.shift[0], d.gram.slopes[0] = coef, coef, coef-a.centre.coef[k], slope
	d.model, d.worst, d.moved = 0, 0, true // product is out of date
	kernel.Axpy(d.shift[0], border, pull)
}

// applyShift brings product up to date. That costs a row for each coefficient that others have moved.
func (d *deviation) applyShift() {
	if d.model != d.arrow.models {
		d.model, d.product, d.applied = d.arrow.models, each.Resize(d.product, d.size), each.Resize(d.applied, d.size)
		clear(d.product)
		clear(d.applied)
	}
	s := d.scratch
	view, steps := s.view[:0], s.values[:0]
	for slot, shift := range d.shift {
		if step := shift - d.applied[slot]; step != 0 {
			view, steps = append(view, d.rows[slot]), append(steps, step)
		}
	}
	s.view = view
	kernel.Combine(view, 0, steps, d.product)
}

// lossSlopes takes the slopes of the model's loss. The gram's own slopes leave out the group's shift.
func (d *deviation) lossSlopes(slots []int, out []float64) {
	if s := d.scratch; d.moved || d.problem.refine {
		s.view = gathered(d.rows, slots, s.view)
		kernel.Dots(s.view, 0, d.shift, out)
	} else {
		gather(d.product, slots, out)
	}
	for i, slot := range slots {
		d.product[slot], out[i] = out[i], d.gram.slopes[slot]-out[i]
	}
}

// slopes is only asked for variables at 0, which have no ridge term.
func (d *deviation) slopes(slots []int, out []float64) { d.lossSlopes(slots, out) }

func (d *deviation) slope(slot int) float64 {
	return d.gram.slopes[slot] - kernel.Dot(d.shift, d.rows[slot])
}

func (d *deviation) memberSlopes(out []float64) {
	d.lossSlopes(d.active.members, out)
	if d.arrow.ridge > 0 {
		for i, slot := range d.active.members {
			out[i] -= d.problem.lambda * d.l2[slot] * d.coef[slot]
		}
	}
}

func (d *deviation) move(step []float64) {
	for i, slot := range d.active.members {
		d.shift[slot] += step[i]
	}
	d.moved = true
}

func (d *deviation) couple(slots []int, out [][]float64) {
	d.active.couple(d.rows, slots, out)
	for i, slot := range slots {
		out[i][len(d.active.members)+i] += d.arrow.ridgeLambda * d.l2[slot]
	}
}

// memberBorder returns the members' rows of the border, until the scratch space is next used.
func (d *deviation) memberBorder() [][]float64 {
	s := d.scratch
	s.view = gathered(d.border.rows, d.active.members, s.view)
	return s.view
}

// changed records what a row that the members' inverse has gained, or lost, does to the reduced Hessian.
func (d *deviation) changed(row []float64, sign float64) {
	s, size := d.scratch, d.arrow.commons.size
	if size == 0 {
		return
	}
	if cap(s.arena)-len(s.arena) < size {
		s.arena = make([]float64, 0, 2*cap(s.arena)+8*size)
	}
	s.arena = s.arena[:len(s.arena)+size]
	vector := s.arena[len(s.arena)-size:]
	clear(vector)
	kernel.Combine(d.memberBorder(), 0, row, vector)
	d.changes = append(d.changes, change{vector, -sign})
}

// respond finds the members' best answer to a step of the common part.
func (d *deviation) respond(common []float64) {
	s, members := d.scratch, d.active.members
	d.step, s.excess, s.values = each.Resize(d.step, len(members)), each.Resize(s.excess, len(members)), each.Resize(s.values, d.size)
	kernel.Dots(d.memberBorder(), 0, common, s.excess)
	d.active.inverse.solve(s.excess, d.step)
	kernel.Scale(-1, d.step)
	d.stepCurvature = 2 * kernel.Dot(d.step, s.excess)

	clear(s.values)
	s.view = gathered(d.rows, members, s.view)
	kernel.Combine(s.view, 0, d.step, s.values)
	gather(s.values, members, s.excess)
	d.stepCurvature += kernel.Dot(d.step, s.excess)
	d.lossSlopes(members, s.excess)
	d.stepSlope = kernel.Dot(d.step, s.excess)
}

// regress sets each of out to the coefficients with which the members fit a common column, from the first-th on.
func (d *deviation) regress(first int, out [][]float64) {
	s, size := d.scratch, len(d.active.members)
	products := s.couplings.shape(len(out), size)
	for member, row := range d.memberBorder() {
		for i, product := range products {
			product[member] = row[first+i]
		}
	}
	d.active.inverse.solveMany(products, s.rotated.shape(len(out), size), out)
}
