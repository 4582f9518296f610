package private

import (
	"slices"

	"example.com/riata/federate/internal/job"
	"example.com/riata/internal/mpc"
)

const (
	// patience is the number of iterations after which a fit that is out of range is given up, and a slow one has leeway.
	patience = 200
	// maxRetreats bounds the Newton steps that are cut back, in all.
	maxRetreats = 60
	// A step overshoots if it raises the objective by more than this. An unfinished iteration may raise it by less.
	overshoot = 0x1p-14
)

var errOutOfRange = job.Refuse("the standardised coefficients add up to more than %g, or a row's linear predictor is extreme, which is past "+
	"the private protocol's range; raise lambda, cap extreme values, or drop columns that nearly repeat others", maxNorm)

// guardBits starts a guard at a quarter, or less near a solution, and halves it at each calm step.
func (d descent) guardBits(warm bool) uint {
	bits := 2 + min(d.calm, rowBits)
	if warm && d.retreats == 0 {
		bits++
	}
	return uint(bits)
}

// examine takes the gradients, and returns the sets that fail the certificate. If a Newton step has overshot, its task
// first goes back most of the way, as often as it must. Only whether any did is opened.
func (f *fit) examine(sets [][]*task, course *descent, iterations int) (pending [][]*task, err error) {
	for {
		tasks := slices.Concat(sets...)
		var sizes, ifNegative, ifPositive, gradient mpc.Vec
		f.Together(func() { sizes, ifNegative, ifPositive = f.signs(tasks) }, func() {
			f.differentiate(tasks, iterations == 0)
			gradient = f.gradients(tasks)
		})
		ranges := f.rangeMargins(tasks, sizes)
		var failed, worse, trouble mpc.Vec
		f.Together(func() {
			slack := joined(tasks, func(t *task) mpc.Vec { return t.slack })
			if t := tasks[0]; iterations >= patience && t.largest.Len() > 0 {
				slack = f.Mask(slack, f.leeway(t, sizes).Tile(slack.Len()))
			}
			failed = f.failures(sets, slack, gradient, ifNegative, ifPositive, ranges)
		}, func() {
			switch {
			case !f.family().Squared:
				worse = f.overshot(tasks, sizes, ranges)
				trouble = f.IsNegative(worse.Sums(len(tasks)).Neg(), mpc.Small)
			case iterations >= patience:
				trouble = f.anyNegative(mpc.Concat(ranges...))
			}
		})
		flags := f.flags(openPass, mpc.Concat(failed, trouble))
		retreat := len(flags) > len(sets) && flags[len(sets)]
		if retreat && (f.family().Squared || course.retreats == maxRetreats) {
			return nil, errOutOfRange
		}
		if retreat {
			f.retreat(tasks, worse, flags[:len(sets)], sets)
		}
		pending = nil
		for k, set := range sets {
			for _, t := range set {
				t.iterations = iterations
			}
			if flags[k] {
				pending = append(pending, set)
			}
		}
		f.advance(len(sets) - len(pending))
		if !retreat || len(pending) == 0 || f.failure() != nil {
			for _, t := range tasks {
				t.accepted, t.acceptedValue = t.x, t.fitted.objective
			}
			return pending, nil
		}
		sets, course.retreats, course.calm = pending, course.retreats+1, 0
	}
}

// window is what a task's certificate reads. A search reads from 2^-32 to 2^31, and leaves it to the chosen model's to
// judge every word.
func (t *task) window() mpc.Window {
	if t.searching {
		return mpc.Window{Low: mpc.Fraction - 32, Width: 64}
	}
	return mpc.Exact
}

// signs returns the coefficients' sizes, and their thresholds where they are negative and where they are positive.
func (f *fit) signs(tasks []*task) (sizes, ifNegative, ifPositive mpc.Vec) {
	x := joined(tasks, func(t *task) mpc.Vec { return t.x })
	signed, n := mpc.Concat(x, x.Neg()), x.Len()
	signs := f.Negative(signed, tasks[0].window())
	byValue := f.Choose(signs, signed)
	byThreshold := f.Choose(signs, joined(tasks, func(t *task) mpc.Vec { return t.threshold }).Tile(2))
	parts := f.Reshare(append(byThreshold, byValue[:n].Plus(byValue[n:])...))
	return parts.Row(2, n).Neg(), parts.Row(0, n), parts.Row(1, n)
}

// gradients returns those of the loss and the squared penalties, with 0 for a term that is held at 0.
func (f *fit) gradients(tasks []*task) mpc.Vec {
	return f.Mask(joined(tasks, func(t *task) mpc.Vec { return t.usable }), joined(tasks, func(t *task) mpc.Vec { return t.collect(t.slopes).Add(t.pull) }))
}

// rangeMargins returns, for each task, values of which one is negative if its gradient might not be exact.
func (f *fit) rangeMargins(tasks []*task, sizes mpc.Vec) (margins []mpc.Vec) {
	byTerm(tasks, sizes, func(t *task, own mpc.Vec) {
		margins = append(margins, mpc.Concat(f.Fill(len(f.groups), maxNorm).Sub(t.totals(own).Sums(f.width())), t.fitted.margins))
	})
	return margins
}

// failures is the certificate. It marks each set in which any task misses the optimality conditions.
//
// Each gradient must be within tolerance/2 of what the conditions ask, relative to the term's own
// threshold. Shrinking the residual by that share then makes it feasible for the dual, and the duality
// gap is at most the tolerance times the null objective.
//
// The conditions are computed afresh from the coefficients, which must also be within the range in which
// that computation is exact. So an overflow on the way can delay a pass, but cannot earn one.
func (f *fit) failures(sets [][]*task, slack, gradient, ifNegative, ifPositive mpc.Vec, ranges []mpc.Vec) mpc.Vec {
	allowed := joined(slices.Concat(sets...), func(t *task) mpc.Vec { return t.threshold }).Add(slack)
	above := allowed.Sub(gradient).Sub(ifPositive).Sub(ifPositive)
	below := allowed.Add(gradient).Sub(ifNegative).Sub(ifNegative)
	margins, from := make([]mpc.Vec, len(sets)), 0
	for k, set := range sets {
		to := from
		for _, t := range set {
			to += len(t.list)
		}
		margins[k] = mpc.Concat(above.Slice(from, to), below.Slice(from, to), mpc.Concat(ranges[:len(set)]...))
		from, ranges = to, ranges[len(set):]
	}
	return f.anyNegativeIn(sets[0][0].window(), margins)
}

// leeway returns what a slow task's slack may be multiplied by: 1, 4, 16 or 64. The gap is at most the tolerance times
// that multiple of the penalty, which can be far less than the null objective. The task's own objective stands in for
// that, and is no greater. Cox has no gap, and as in a local fit is held to the tolerance times the largest lambda.
func (f *fit) leeway(t *task, sizes mpc.Vec) mpc.Vec {
	used, room := t.lambda.lasso, t.largest
	if !f.family().Survival {
		penalty := f.Truncate(mpc.Partial{f.penaltyOf(t, sizes)}, mpc.Fraction+1)
		used, room = penalty.Add(penalty), f.lossOf(t).Add(penalty)
	}
	if f.family().Overdispersed {
		room = room.Sub(f.meanOf(f.table.saturated))
	}
	// The gap also has a term in the square of the slack.
	steps := 0
	for multiple := 4.0; steps < 3 && multiple*multiple*t.tolerance <= 2; multiple *= 4 {
		steps++
	}
	if steps == 0 {
		return f.Ones(1)
	}
	multiple := func(k int) int { return 4 << (2 * k) }
	affordable := f.atMost(used.Tile(steps).TimesEach(func(k int) mpc.Word { return mpc.Int(multiple(k)) }), room.Tile(steps))
	return affordable.TimesEach(func(k int) mpc.Word { return mpc.Int(multiple(k) * 3 / 4) }).Sums(steps).Add(f.Ones(1))
}

// anyNegative returns the integer 1 for each of the vectors that holds a negative element.
func (s *session) anyNegative(vectors ...mpc.Vec) mpc.Vec { return s.anyNegativeIn(mpc.Exact, vectors) }

func (s *session) anyNegativeIn(window mpc.Window, vectors []mpc.Vec) mpc.Vec {
	all := mpc.Concat(vectors...)
	flags, counts := s.Choose(s.Negative(all, window), s.Ones(all.Len())), make(mpc.Partial, len(vectors))
	for k, vector := range vectors {
		for _, flag := range flags[:vector.Len()] {
			counts[k] = counts[k].Sub(flag)
		}
		flags = flags[vector.Len():]
	}
	return s.IsNegative(s.Reshare(counts), mpc.Small)
}

// penaltyOf returns the penalty at a task's coefficients, given their sizes, with twice the binary places and one more.
func (f *fit) penaltyOf(t *task, sizes mpc.Vec) mpc.Word {
	lasso := f.Dot(t.threshold, sizes)
	return lasso.Add(lasso).Add(f.Dot(t.pull, t.x))
}

// overshot sets each task's objective, and marks those where that has risen, or that are out of range.
func (f *fit) overshot(tasks []*task, sizes mpc.Vec, ranges []mpc.Vec) mpc.Vec {
	var sums mpc.Partial
	byTerm(tasks, sizes, func(t *task, own mpc.Vec) { sums = append(sums, f.penaltyOf(t, own)) })
	penalties, margins := f.Truncate(sums, mpc.Fraction+1), make([]mpc.Vec, len(tasks))
	for k, t := range tasks {
		t.fitted.objective, margins[k] = t.fitted.loss.Add(penalties.Row(k, 1)), mpc.Zeros(1)
		if t.accepted.Len() > 0 {
			margins[k] = mpc.Concat(t.acceptedValue.Add(f.Fill(1, overshoot)).Sub(t.fitted.objective), ranges[k])
		}
	}
	return f.anyNegative(margins...)
}

// retreat takes back three quarters of the marked tasks' steps, but for those of sets that have passed.
func (f *fit) retreat(tasks []*task, marks mpc.Vec, failed []bool, sets [][]*task) {
	var flags []mpc.Vec
	for k, set := range sets {
		for _, t := range set {
			mark := marks.Row(len(flags), 1)
			if !failed[k] {
				mark = mpc.Zeros(1)
			}
			flags = append(flags, mark.Stretch(len(t.list)))
		}
	}
	steps := joined(tasks, func(t *task) mpc.Vec { return t.x.Sub(t.accepted) })
	back := f.Truncate(f.Mul(mpc.Concat(flags...), steps).Times(mpc.Int(3)), 2)
	byTerm(tasks, back, func(t *task, own mpc.Vec) { t.x = t.x.Sub(own) })
}
