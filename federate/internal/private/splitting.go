package private

import (
	"math"
	"slices"

	"example.com/riata/internal/mpc"
)

// This file iterates on a task's quadratic model, by over-relaxed Douglas-Rachford splitting (Lions and Mercier 1979),
// which is ADMM. The model is solved for exactly, by the resolvent J of the task's metric, so correlated columns do not
// shorten the steps. In the metric's scale, with g the loss's gradient at z0:
//
//	z = soft threshold of s
//	s += relaxation * (z0 + J (2z - s - z0 - g) - z)
//
// An iteration takes four rounds, and one for each stage of J.

// A splitting is the state of a task's iteration, in the scale of its metric.
type splitting struct {
	*metric
	// state is s, and origin is z0.
	state, origin mpc.Vec
	// reach is the threshold. For the terms that have a ridge, damping is 1/(1 + ridge), and dampedReach is reach times that.
	reach, damping, dampedReach mpc.Vec
	// followed holds the coefficients whose zeros the metric last followed.
	followed mpc.Vec
}

// A relaxation over 2^relaxationBits is below the 2 at which the method no longer converges. Where the metric follows the
// zeros a step is nearly right as it is, and more would overshoot.
const usualRelaxation, followingRelaxation, relaxationBits = 14, 11, 3

// dampingBits is the number of binary places in a damping, which is at least about 2^-mostDamping.
const dampingBits, mostDamping = 24, 22

// A comparison misjudges only what is within its last bit of 0, so a search can begin with narrow ones, at half the cost.
// It takes wide ones after narrowIterations, in case that is what holds it up.
const narrowWindow, wideWindow, narrowIterations = 33, 64, 90

// reachBits bounds a threshold in a metric's scale, where no gradient at an optimum comes near it.
func (p *plan) reachBits() uint {
	const ofCommonTerm = 7
	return ofCommonTerm + uint(math.Ceil(math.Log2(slices.Max(p.groupRoots()[:len(p.groups)]))))
}

// window returns what the threshold reads.
func (p *plan) window(narrow bool) mpc.Window {
	const coarsestBlur = mpc.Fraction - 18
	top, width := mpc.Fraction+p.reachBits()+3, uint(wideWindow)
	if narrow {
		width = max(narrowWindow, top-coarsestBlur)
	}
	return mpc.Window{Low: max(top, width+mpc.Fraction-44) - width, Width: width}
}

// dampedAmong returns the places, among all the terms of some tasks, of those with a squared penalty.
func (p *plan) dampedAmong(tasks []*task) (places []int) {
	first := 0
	for _, t := range tasks {
		for i, one := range t.list {
			if p.options.Ridge > 0 && one.column != p.ones() && one.factor > 0 || p.isLevel(one) {
				places = append(places, first+i)
			}
		}
		first += len(t.list)
	}
	return places
}

// rooted multiplies by roots.
func (f *fit) rooted(x, roots mpc.Vec) mpc.Vec { return f.Truncate(f.Mul(x, roots), rootBits) }

// adopt gives each task a new metric, and carries its state over. It needs only the scale, so the resolvent can be in
// the making meanwhile.
func (f *fit) adopt(tasks []*task, next func(*task) *metric) {
	roots, damped := joined(tasks, func(t *task) mpc.Vec { return next(t).roots }), f.dampedAmong(tasks)
	var reach, damping, origin, dual mpc.Vec
	f.Together(func() {
		reach = f.Min(f.rooted(joined(tasks, func(t *task) mpc.Vec { return t.threshold }), roots), f.Fill(roots.Len(), float64(int(1)<<f.reachBits())))
	}, func() {
		if len(damped) > 0 {
			damping = f.dampings(joined(tasks, f.ridgeCurvature).At(damped), roots.At(damped))
		}
	}, func() {
		origin = f.Product(joined(tasks, func(t *task) mpc.Vec { return t.x }), joined(tasks, func(t *task) mpc.Vec { return next(t).inverses }))
	}, func() {
		if tasks[0].state.Len() > 0 {
			dual = joined(tasks, func(t *task) mpc.Vec { return t.state.Sub(t.origin) })
			dual = f.rooted(f.Product(dual, joined(tasks, func(t *task) mpc.Vec { return t.inverses })), roots)
		}
	})
	dampings, dampedReach := mpc.Zeros(roots.Len()), mpc.Zeros(roots.Len())
	if len(damped) > 0 {
		dampings.AddAt(damped, damping)
		dampedReach.AddAt(damped, f.Truncate(f.Mul(damping, reach.At(damped)), dampingBits))
	}
	if dual.Len() > 0 {
		byTerm(tasks, origin.Add(dual), func(t *task, own mpc.Vec) { t.state = own })
	}
	byTerm(tasks, origin, func(t *task, own mpc.Vec) { t.origin, t.metric = own, next(t) })
	byTerm(tasks, reach, func(t *task, own mpc.Vec) { t.reach = own })
	byTerm(tasks, dampings, func(t *task, own mpc.Vec) { t.damping = own })
	byTerm(tasks, dampedReach, func(t *task, own mpc.Vec) { t.dampedReach = own })
}

// dampings returns 1/(1 + root^2 * ridge).
func (f *fit) dampings(ridges, roots mpc.Vec) mpc.Vec {
	n := ridges.Len()
	inverse, _ := f.InverseAndLog(f.Min(f.rooted(f.rooted(ridges, roots), roots), f.Fill(n, 1<<mostDamping)).Add(f.Fill(n, 1)))
	return f.Shorten(inverse.Partial(), mpc.Fraction-dampingBits)
}

// A sweep is some tasks' quadratic models, end to end.
type sweep struct {
	resolvents []resolvent
	lengths    []int
	window     mpc.Window
	relaxation int
	// state, origin and reach are as in a splitting, and centre is z0 + g.
	state, origin, reach, centre mpc.Vec
	// The damped terms are drawn to their origin, by damping, from anchor.
	damped                                     []int
	damping, dampedReach, anchor, dampedOrigin mpc.Vec
}

func (f *fit) newSweep(tasks []*task, narrow bool) *sweep {
	s := &sweep{window: f.window(narrow), relaxation: usualRelaxation, damped: f.dampedAmong(tasks)}
	if tasks[0].follows {
		s.relaxation = followingRelaxation
	}
	for _, t := range tasks {
		s.resolvents, s.lengths = append(s.resolvents, t.resolvent), append(s.lengths, len(t.list))
	}
	roots := joined(tasks, func(t *task) mpc.Vec { return t.roots })
	s.origin, s.reach = joined(tasks, func(t *task) mpc.Vec { return t.origin }), joined(tasks, func(t *task) mpc.Vec { return t.reach })
	slopes, pulls := joined(tasks, func(t *task) mpc.Vec { return t.collect(t.slopes) }), joined(tasks, func(t *task) mpc.Vec { return t.pull }).At(s.damped)
	both := pieces(f.rooted(mpc.Concat(slopes, pulls), mpc.Concat(roots, roots.At(s.damped))), []int{roots.Len(), len(s.damped)})
	s.centre, s.dampedOrigin = s.origin.Add(both[0]), s.origin.At(s.damped)
	s.anchor = s.dampedOrigin.Add(both[1])
	s.dampedReach = joined(tasks, func(t *task) mpc.Vec { return t.dampedReach }).At(s.damped)
	s.damping = joined(tasks, func(t *task) mpc.Vec { return t.damping }).At(s.damped)
	byTerm(tasks, both[0], func(t *task, slopes mpc.Vec) {
		switch {
		case t.state.Len() > 0:
		case t.warm:
			t.state = t.origin.Sub(slopes)
		default:
			t.state = t.origin
		}
	})
	s.state = joined(tasks, func(t *task) mpc.Vec { return t.state })
	return s
}

// iterate takes so many iterations from the tasks' gradients, and leaves each at the last z, whose zeros are exact.
func (f *fit) iterate(tasks []*task, iterations int, narrow bool) {
	s := f.newSweep(tasks, narrow)
	for done := 1; done < iterations && f.Err() == nil; done++ {
		f.relax(s, f.threshold(s))
	}
	z := f.threshold(s)
	f.Together(func() { f.relax(s, z) }, func() {
		x := f.Shorten(f.Mul(z, joined(tasks, func(t *task) mpc.Vec { return t.roots })), rootBits)
		byTerm(tasks, x, func(t *task, own mpc.Vec) { t.x = own })
	})
	byTerm(tasks, z, func(t *task, own mpc.Vec) { t.origin = own })
	byTerm(tasks, s.state, func(t *task, own mpc.Vec) { t.state = own })
}

// threshold returns z.
func (f *fit) threshold(s *sweep) mpc.Vec {
	// The soft threshold is min(state+reach, 0) - min(reach-state, 0). Damping changes those values but not their signs.
	n := s.state.Len()
	edges := mpc.Zeros(2 * n)
	edges.Row(0, n).SetSum(s.reach, s.state)
	edges.Row(1, n).SetDifference(s.reach, s.state)
	var signs mpc.Bits
	var damped mpc.Vec
	f.Together(func() { signs = f.Negative(edges, s.window) }, func() {
		if len(s.damped) > 0 {
			damped = f.Shorten(f.Mul(s.damping, s.state.At(s.damped).Sub(s.anchor)), dampingBits).Add(s.dampedOrigin)
		}
	})
	for k, i := range s.damped {
		edges.Row(i, 1).SetSum(s.dampedReach.Row(k, 1), damped.Row(k, 1))
		edges.Row(n+i, 1).SetDifference(s.dampedReach.Row(k, 1), damped.Row(k, 1))
	}
	beyond := f.Choose(signs, edges)
	return f.Reshare(beyond[:n].Minus(beyond[n:]))
}

// relax moves s.
func (f *fit) relax(s *sweep, z mpc.Vec) {
	reflected := z.Add(z)
	reflected.SetDifference(reflected, s.state)
	reflected.SetDifference(reflected, s.centre)
	sums := f.resolve(s.resolvents, pieces(reflected, s.lengths)).PlusTimes(s.origin.Sub(z), mpc.Power(matrixBits))
	s.state.AddTimes(f.Shorten(sums, matrixBits+relaxationBits), mpc.Int(s.relaxation))
}
