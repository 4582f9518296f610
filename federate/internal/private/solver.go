package private

import (
	"cmp"
	"math"
	"slices"

	"example.com/riata/federate/internal/job"
	"example.com/riata/internal/mpc"
)

// This file is the one solver, for every family. A step takes the exact gradient at each task's coefficients, tests
// the certificate with it, and then iterates on a quadratic model about that point. Under squared loss the model is the
// loss itself, and otherwise this is proximal Newton (Lee, Sun and Saunders 2014). Only the gradient must be accurate:
// an error in the model's curvature slows a task, but does not move its solution.

// lambdas holds values of lambda as they weigh the l1 term and the squared term, in the outcome's unit.
type lambdas struct {
	lasso, ridge mpc.Vec
	// stiffness is the metric's that suits each. Those of one band, which is public, have about the same.
	stiffness mpc.Vec
	bands     []int
}

func (l lambdas) slice(from, to int) lambdas {
	return lambdas{l.lasso.Slice(from, to), l.ridge.Slice(from, to), l.stiffness.Slice(from, to), l.bands[from:to]}
}

func (l lambdas) then(more lambdas) lambdas {
	return lambdas{
		mpc.Concat(l.lasso, more.lasso), mpc.Concat(l.ridge, more.ridge), mpc.Concat(l.stiffness, more.stiffness), slices.Concat(l.bands, more.bands),
	}
}

// A task is one problem at one lambda. Its vectors have an entry for each term, unless they are by group and column.
type task struct {
	*problem
	lambda lambdas
	// A gradient may miss its condition by half the tolerance, times its price, times the yardstick.
	tolerance float64
	yardstick mpc.Vec
	// searching says that the solution is only to be scored or screened, and to a loose tolerance.
	searching bool
	// x holds the coefficients. warm says that they start from the solution at a lambda nearby.
	x    mpc.Vec
	warm bool
	// threshold and ridge are the penalty's weights, and slack is how far a gradient may miss its condition.
	threshold, ridge, slack mpc.Vec
	// slopes is the loss's gradient at x, by group and column. pull is that of the squared penalties.
	slopes, pull mpc.Vec
	// fitted is what the rows say at x, where the loss is not squared.
	fitted evaluation
	// accepted is the last point that did not raise the objective, and acceptedValue the objective there.
	accepted, acceptedValue mpc.Vec
	// A curvature takes in the rows' guard over 2^guardBits. That share fades as the steps settle.
	guardBits uint
	// largest is the path's largest lambda, for a model that is to be released.
	largest mpc.Vec
	splitting
	iterations int
}

func (f *fit) newTask(p *problem, l lambdas, start mpc.Vec) *task {
	return &task{problem: p, lambda: l, tolerance: f.options.Tolerance, yardstick: l.lasso, x: start}
}

// joined lays a vector of each item end to end, so that one call serves them all.
func joined[T any](items []T, vector func(T) mpc.Vec) mpc.Vec {
	parts := make([]mpc.Vec, len(items))
	for k, item := range items {
		parts[k] = vector(item)
	}
	return mpc.Concat(parts...)
}

// byTerm undoes joined, for vectors with an entry for each term.
func byTerm(tasks []*task, x mpc.Vec, keep func(t *task, own mpc.Vec)) {
	at := 0
	for _, t := range tasks {
		keep(t, x.Slice(at, at+len(t.list)))
		at += len(t.list)
	}
}

// resolution is added to every slack: no gradient can be trusted to be finer.
func (p *plan) resolution() float64 {
	if p.family().Squared {
		return 0x1p-40
	}
	return 0x1p-29
}

// price gives the tasks their penalties, and holds at 0 the terms that they may not use.
func (f *fit) price(tasks []*task) {
	times := func(lambda func(*task) mpc.Vec, weights func(*task) mpc.Vec) mpc.Vec {
		return f.Product(joined(tasks, func(t *task) mpc.Vec { return lambda(t).Stretch(len(t.list)) }), joined(tasks, weights))
	}
	f.Together(func() {
		byTerm(tasks, times(func(t *task) mpc.Vec { return t.lambda.lasso }, func(t *task) mpc.Vec { return t.lassoWeights }), func(t *task, own mpc.Vec) { t.threshold = own })
	}, func() {
		var shares []float64
		for _, t := range tasks {
			shares = append(shares, slices.Repeat([]float64{t.tolerance / 2}, len(t.list))...)
		}
		slack := f.Scale(times(func(t *task) mpc.Vec { return t.yardstick }, func(t *task) mpc.Vec { return t.slackWeights }), func(i int) float64 { return shares[i] })
		byTerm(tasks, slack.Add(f.Fill(slack.Len(), f.resolution())), func(t *task, own mpc.Vec) { t.slack = own })
	}, func() {
		if f.options.Ridge > 0 {
			ridge := times(func(t *task) mpc.Vec { return t.lambda.ridge }, func(t *task) mpc.Vec { return t.ridgeWeights })
			byTerm(tasks, ridge, func(t *task, own mpc.Vec) { t.ridge = own })
		}
	}, func() {
		start := f.Mask(joined(tasks, func(t *task) mpc.Vec { return t.usable }), joined(tasks, func(t *task) mpc.Vec { return t.x }))
		byTerm(tasks, start, func(t *task, own mpc.Vec) { t.x = own })
	})
}

// differentiate sets each task's slopes and pull at its coefficients. With fresh set, those of one problem have the same.
func (f *fit) differentiate(tasks []*task, fresh bool) {
	f.Together(func() {
		if f.family().Squared {
			f.slopesOfSquares(tasks)
		} else {
			f.evaluate(tasks, fresh)
		}
	}, func() {
		var sums mpc.Partial
		for _, t := range tasks {
			own := make(mpc.Partial, len(t.list))
			if f.options.Ridge > 0 {
				own = f.Mul(t.ridge, t.x)
			}
			for g, slope := range f.levelGradient(t.problem, t.x) {
				own[t.levels[g]] = slope
			}
			sums = append(sums, own...)
		}
		pulls := mpc.Zeros(len(sums))
		if at := f.dampedAmong(tasks); len(at) > 0 {
			chosen := make(mpc.Partial, len(at))
			for k, i := range at {
				chosen[k] = sums[i]
			}
			pulls.AddAt(at, f.Truncate(chosen, mpc.Fraction))
		}
		byTerm(tasks, pulls, func(t *task, own mpc.Vec) { t.pull = own })
	})
}

// A search's slow tasks are mostly still dividing effects between the common part and the groups, which hardly moves a
// score. So from narrowIterations on their slack doubles at each step, so many times.
const mostEasings = 4

// maxNewtonSteps is far more than a loss with a finite optimum needs.
const maxNewtonSteps = 120

var errUnbounded = job.Refuse("the fit did not settle in %d Newton steps, as happens where an unpenalised term separates the outcomes, "+
	"or a column nearly repeats the groups; "+
	"penalise or drop that, or raise lambda or the tolerance", maxNewtonSteps)

func errUnconverged(iterations int) error {
	return job.Refuse("the fit did not converge in %d iterations; allow more, or raise lambda or the tolerance", iterations)
}

// converge gives each task a certified solution. The tasks of one set pass together, and then leave.
func (f *fit) converge(sets ...[]*task) error {
	left, err := f.solveWithin(sets, f.options.MaxIterations)
	if err == nil && left > 0 {
		err = errUnconverged(f.options.MaxIterations)
	}
	return err
}

// solveWithin returns the number of sets that have not passed after so many iterations.
func (f *fit) solveWithin(sets [][]*task, most int) (left int, err error) {
	tasks, squared := slices.Concat(sets...), f.family().Squared
	searching, eased := tasks[0].searching, 0
	f.price(tasks)
	if squared {
		f.Together(func() { f.differentiate(tasks, true) }, func() {
			if !startsAtItsZeros(tasks) {
				f.shareMetrics(tasks)
			}
		})
	}
	var course descent
	for step, done := 0, 0; ; step++ {
		if step > 0 || !squared {
			sets, err = f.examine(sets, &course, done)
			tasks = slices.Concat(sets...)
		}
		if err = cmp.Or(f.failure(), err); err != nil || len(sets) == 0 || done >= most {
			return len(sets), err
		}
		if step == maxNewtonSteps && !squared {
			return 0, errUnbounded
		}
		if teams := f.due(tasks, course, step); teams != nil {
			for _, t := range tasks {
				t.guardBits = course.guardBits(t.warm)
			}
			if err := f.spend(f.measuring(teams).bytes); err != nil {
				return 0, err
			}
			f.measure(teams, step > 0 || startsAtItsZeros(tasks))
			course.unmeasured = 0
		}
		next := min(f.nextCheckpoint(done, searching), most)
		price := f.stepping(tasks, next-done)
		if err := f.spend(price.bytes); err != nil {
			return 0, err
		}
		f.iterate(tasks, next-done, searching && done < narrowIterations)
		done, course.unmeasured = next, course.unmeasured+price.effort()
		course.calm++
		if searching && done >= narrowIterations && eased < mostEasings {
			for _, t := range tasks {
				t.slack = t.slack.Add(t.slack)
			}
			eased++
		}
	}
}

// searchTolerance is that of a fit whose only use is to be scored or screened. The objective's error is about the square
// of the gradient's, and a score moves little more.
func (p *plan) searchTolerance() float64 {
	return max(p.options.Tolerance, math.Sqrt(p.options.Tolerance)/4)
}
