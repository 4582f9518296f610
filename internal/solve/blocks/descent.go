package blocks

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/solve"
)

// These were set by counting iterations.
const (
	// memory is how many steps the quasi-Newton model remembers.
	memory = 12
	// Every so many iterations, the effects are divided afresh, and a curvature that has changed is taken again.
	tidyEvery = 8
	// extraShare is the extra curvature over the largest violation.
	extraShare = 0.01
)

// A descent minimises the objective over the working set by orthant-wise L-BFGS (Andrew and Gao 2007), with the
// two-metric projection of Bertsekas (1982) at zeros and limits. Its first guess at the Hessian is the preconditioner's.
// An iteration takes one product with the matrix and one with its transpose.
type descent struct {
	face
	matrix  matrix
	norm    norm
	first   preconditioner
	hessian hessian
	// at is the state of the rows at the current point, and tried at the last one tried.
	at, tried rowState
	// weights is the curvature that the diagonal was taken under, and totals its sums by block and column.
	weights, totals []float64
	// scale is the size of the objective, which tells rounding error from progress.
	scale float64

	// precise says that products must not be rounded to float32.
	precise bool

	pairs   []pair // the oldest first
	stretch float64

	direction, point, step, slopes, rows []float64
}

// A pair is a step, and the fall in the slopes that it caused.
type pair struct {
	step, fall      []float64
	product, factor float64
}

// minimise takes at most the given number of steps, until done is satisfied or rounding stops it. It returns their number.
func (d *descent) minimise(ctx context.Context, most int, done func() bool) (steps int, err error) {
	// Rounding has stopped it once so many steps have neither halved the violation nor gained this share of the objective.
	const patience, rounding = 300, 1e-14
	d.hessian.steps = 0
	least, gained := math.Inf(1), 0.0
	for waited := 0; steps < most && waited < patience; steps++ {
		if err := ctx.Err(); err != nil {
			return steps, err
		}
		if steps%tidyEvery == tidyEvery-1 {
			d.resplit(false)
			d.reweigh(steps%(4*tidyEvery) == 4*tidyEvery-1)
		}
		d.norm.survey(&d.face)
		if done() {
			break
		}
		gain := d.search(d.quasiNewton(), 3)
		if gain == 0 {
			d.pairs, d.stretch = d.pairs[:0], 1
			gain = d.search(d.coordinateSteps(), 30)
		}
		if gain == 0 {
			return steps + 1, nil
		}
		gained += gain
		waited++
		if d.violation < least/2 || gained > rounding*d.scale {
			least, gained, waited = min(least, d.violation), 0, 0
		}
	}
	return steps, nil
}

// quasiNewton returns the direction of the two-loop recursion (Nocedal 1980) on the face.
func (d *descent) quasiNewton() []float64 {
	d.direction = each.Zeros(d.direction, len(d.coef))
	q := d.direction
	d.renewHessian()
	if !d.hessian.serves {
		d.first.factor(&d.face, d.extra())
	}
	if last := len(d.pairs) - 1; last >= 0 {
		copy(q, d.pairs[last].fall)
		d.precondition(q)
		if squares := kernel.Dot(q, d.pairs[last].fall); squares > 0 {
			d.stretch = d.pairs[last].product / squares
		}
	}
	kernel.Mul(d.steepest, d.on, q)
	for i := range slices.Backward(d.pairs) {
		p := &d.pairs[i]
		p.factor = kernel.Dot(p.step, q) / p.product
		kernel.Axpy(-p.factor, p.fall, q)
	}
	d.precondition(q)
	kernel.Scale(d.stretch, q)
	for _, p := range d.pairs {
		kernel.Axpy(p.factor-kernel.Dot(p.fall, q)/p.product, p.step, q)
	}
	if d.hessian.serves {
		d.hessian.confine(q)
	}
	kernel.Mul(q, d.on, q)
	d.norm.leave(&d.face, q)
	return q
}

// extra is a curvature that the model adds to every row. It is in proportion to the slopes, and so keeps steps finite
// where the loss is flat, and does not slow the last ones (Li, Fukushima, Qi and Yamashita 2004).
func (d *descent) extra() float64 { return extraShare * d.violation / d.radius() }

// radius is a unit of the linear predictor: the null fit's root mean square error, or 1 on the scale of a link.
func (d *descent) radius() float64 {
	if d.traits.Quadratic {
		return math.Sqrt(2 * max(d.scale, solve.Tiny))
	}
	return 1
}

func (d *descent) precondition(vector []float64) {
	if d.hessian.serves {
		d.hessian.solve(vector)
		return
	}
	d.norm.soften(&d.face, vector)
	d.Solve(&d.first.Factors, vector, &d.first.Scratch)
	d.norm.soften(&d.face, vector)
}

// coordinateSteps returns a direction in which the objective is sure to fall.
func (d *descent) coordinateSteps() []float64 {
	q := d.direction
	copy(q, d.steepest)
	d.norm.soften(&d.face, q)
	for e := range q {
		q[e] /= d.diagonal[e] + d.ridge[e]
	}
	d.norm.soften(&d.face, q)
	d.norm.leave(&d.face, q)
	return q
}

// search backtracks along the projection of a direction, and returns how far the objective fell: 0 if it did not move.
func (d *descent) search(direction []float64, tries int) float64 {
	const sufficient, shortest = 1e-4, 0.1 // Armijo's share of the promised fall, and the most that one try shortens the step
	size := len(d.coef)
	d.point, d.step = each.Zeros(d.point, size), each.Zeros(d.step, size)
	for length := d.longest(direction); tries > 0; tries-- {
		copy(d.point, d.coef)
		penalty := d.norm.advance(&d.face, direction, length, d.point)
		kernel.MixTo(1, d.point, -1, d.coef, d.step)
		promised := kernel.Dot(d.step, d.steepest)
		if !(promised > 0) {
			length *= shortest
			continue
		}
		gain := -d.try(promised) - penalty
		if gain >= sufficient*promised {
			d.accept()
			return gain
		}
		if shorter := promised / (2 * (promised - gain)); shorter > shortest {
			length *= shorter
		} else {
			length *= shortest
		}
	}
	return 0
}

// longest returns the length of the first step to try. A loss that is not quadratic may fall for ever, as where classes
// separate, and a step that followed it far would cost the linear predictor its digits.
func (d *descent) longest(direction []float64) float64 {
	const trusted = 8 // on the scale of the link
	length := 1.0
	if d.traits.Quadratic {
		return length
	}
	for e, move := range direction {
		if room := trusted * d.perSize[e]; math.Abs(move)*length > room {
			length = room / math.Abs(move)
		}
	}
	return length
}

// try finds the slopes at the end of the step, and returns the change in the loss, which is of about the given size.
func (d *descent) try(size float64) float64 {
	d.slopes = append(d.slopes[:0], d.slope...)
	if d.traits.Quadratic {
		d.bend()
	} else {
		copy(d.tried.eta, d.at.eta)
		d.matrix.mul([][]float64{d.step}, [][]float64{d.tried.eta})
		d.tried.loss = d.evaluate(d.tried.eta, d.tried.resid)
		kernel.MixTo(1, d.tried.resid, -1, d.at.resid, d.rows)
		d.matrix.mulT(d.rows, d.slopes)
		const small = 1e-9 // a change that the trapezoid rule gives better than a difference does
		if change := d.tried.loss - d.at.loss; !(max(size, math.Abs(change)) < small*(d.scale+math.Abs(d.at.loss))) {
			return change
		}
	}
	return -(kernel.Dot(d.slope, d.step) + kernel.Dot(d.slopes, d.step)) / 2
}

// bend takes the Hessian times the step from the slopes. Under a quadratic loss that is all that a step needs of the rows.
func (d *descent) bend() {
	if tiles, dense := d.matrix.(*denseMatrix); dense && !d.precise && kernel.FastSandwich() {
		tiles.bendRoughly(d.step, d.weights, d.slopes)
		return
	}
	clear(d.rows)
	d.matrix.mul([][]float64{d.step}, [][]float64{d.rows})
	kernel.Mul(d.rows, d.weights, d.rows)
	kernel.Scale(-1, d.rows)
	d.matrix.mulT(d.rows, d.slopes)
}

// accept moves to the point last tried, and remembers the step.
func (d *descent) accept() {
	var p pair
	if len(d.pairs) == memory {
		p = d.pairs[0]
		d.pairs = slices.Delete(d.pairs, 0, 1)
	} else if len(d.pairs) < cap(d.pairs) {
		p = d.pairs[:len(d.pairs)+1][len(d.pairs)]
	}
	p.step, p.fall = append(p.step[:0], d.step...), each.Zeros(p.fall, len(d.step))
	kernel.MixTo(1, d.slope, -1, d.slopes, p.fall)
	kernel.WeightedAxpy(1, d.ridge, d.step, p.fall)
	kernel.WeightedAxpy(d.extra(), d.spread, d.step, p.fall)
	d.norm.curve(&d.face, d.step, p.fall)
	p.product = kernel.Dot(p.step, p.fall)
	if p.product > 0 {
		d.pairs = append(d.pairs, p)
	}
	d.coef, d.point = d.point, d.coef
	d.slope, d.slopes = d.slopes, d.slope
	if !d.traits.Quadratic {
		d.at, d.tried = d.tried, d.at
	}
}

// reweigh takes the loss's curvature at the current point, if it must or if that has changed much.
func (d *descent) reweigh(must bool) {
	const much = 0.25 // of its sum
	if d.traits.Quadratic && d.weights != nil {
		return
	}
	w := d.rows
	d.curvature(w)
	if !must && d.weights != nil && floats.Distance(w, d.weights, 1) < much*floats.Sum(w) {
		return
	}
	d.weights, d.totals = append(d.weights[:0], w...), each.Zeros(d.totals, len(d.blocks)*d.columns)
	d.sumByBlock(w, d.totals)
	all := make([]int32, len(d.variables))
	for v := range all {
		all[v] = int32(v)
	}
	d.weigh(all)
}

// curvature sets w to the loss's at the current point.
func (d *descent) curvature(w []float64) {
	for g, hi := range d.parts[1:] {
		d.Loss.Curvature(g, d.at.eta[d.parts[g]:hi], w[d.parts[g]:hi])
	}
}

// weigh sets the diagonal of the given variables.
func (d *descent) weigh(variables []int32) {
	const (
		variablesInTask = 64
		floor           = 1e-13 // of the mean curvature: a column may be 0 in a block, or its rows fitted exactly
		leastTotal      = 1e-100
	)
	mean := max(leastTotal, floats.Sum(d.totals[:d.columns]))
	d.team.Ranges(len(variables), variablesInTask, func(lo, hi int) {
		for _, v := range variables[lo:hi] {
			at := d.variables[v]
			least := floor * mean * d.spread[int(v)*d.columns]
			for k := range d.columns {
				d.diagonal[int(v)*d.columns+k] = least + d.squares(at, d.weights[k*d.X.Rows:], d.totals[int(at.block)*d.columns+k])
			}
		}
	})
}
