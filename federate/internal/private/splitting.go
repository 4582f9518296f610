package private

import (
	"math"
	"math/bits"
	"slices"

	"example.com/riata/internal/mpc"
)

// This file iterates on a task's quadratic model, by the over-relaxed primal-dual method (Chambolle and Pock 2011;
// Condat 2013). Without groups that is ADMM. Each group's loss is solved for exactly, by the task's metric, so correlated
// columns do not shorten the steps. In the metric's scale, with A the map from terms to each group's totals:
//
//	z = soft threshold of x - W u                      W is A' times the groups' weights, over each term's
//	v = g + N (u + A(2z - x) - A z0 - g)               g is the gradient at z0, over the group's weight
//	x += 7/4 (z - x),  u += 7/4 (v - u)
//
// An iteration takes five rounds.

// A splitting is the state of a task's iteration, in the scale of its metric.
type splitting struct {
	*metric
	// primal is x, and dual is u, by group and column. origin is z0.
	primal, dual, origin mpc.Vec
	// gains turns a gradient into a step, and reach is the threshold's. For the terms that have a ridge, damping is
	// 1/(1 + gain * ridge), and dampedReach is reach times that.
	gains, reach, damping, dampedReach mpc.Vec
}

// A relaxation over 2^relaxationBits is below the 2 at which the method no longer converges. Where the metric follows the
// zeros a step is nearly right as it is, and more would overshoot.
const usualRelaxation, followingRelaxation, relaxationBits = 7, 5, 2

const (
	// dampingBits is the number of binary places in a damping, which is at least about 2^-mostDamping.
	dampingBits, mostDamping = 24, 22
	// No gradient at an optimum comes near 2^highestThreshold, in a metric's scale.
	highestThreshold = 6
)

// A comparison misjudges only what is within its last bit of 0, so a search can begin with narrow ones, at half the cost.
// It takes wide ones after narrowIterations, in case that is what holds it up.
const narrowWindow, wideWindow, narrowIterations = 33, 64, 90

// reachBits bounds a threshold times its step. A reach of twice as much holds a term at 0.
func (p *plan) reachBits() uint {
	return highestThreshold + p.weightBits() + 1 - uint(bits.Len(uint(slices.Min(p.groupWeights()))))
}

// window returns what the threshold reads, of values with so many extra places.
func (p *plan) window(narrow bool, places uint) mpc.Window {
	const coarsestBlur = mpc.Fraction - 18
	top, width := mpc.Fraction+p.reachBits()+3, uint(wideWindow)
	if narrow {
		width = max(narrowWindow, top-coarsestBlur)
	}
	return mpc.Window{Low: max(top, width+mpc.Fraction-44) - width + places, Width: width}
}

// weightBits is the number of binary places in a group's weight.
func (p *plan) weightBits() uint { return uint(bits.Len(uint(len(p.groups)))) + 4 }

// groupWeights returns about each group's share of the rows' weight, as integers that add up to at most 2^weightBits.
func (p *plan) groupWeights() []int {
	weights := make([]int, len(p.groups))
	for g, share := range p.shares() {
		weights[g] = 1 + int(share*float64(int(1)<<p.weightBits()-len(weights)))
	}
	return weights
}

// crowding is 2 for a column with both a common term and the groups' own, which must share each step, and otherwise 1.
func (t *terms) crowding(column int) int {
	if t.commonAt[column] >= 0 && t.ownAt[column] >= 0 {
		return 2
	}
	return 1
}

// stepSizes returns the step of each term of some tasks.
func (p *plan) stepSizes(tasks []*task) (steps []float64) {
	weights := p.groupWeights()
	for _, t := range tasks {
		for _, one := range t.list {
			step := 1 / float64(t.crowding(one.column))
			if one.group != common {
				step *= math.Ldexp(1, int(p.weightBits())) / float64(weights[one.group])
			}
			steps = append(steps, step)
		}
	}
	return steps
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

// adopt gives each task a new scale, and carries its state over. It leaves the metric itself to the caller, which
// can be inverting meanwhile.
func (f *fit) adopt(tasks []*task, scaleOf func(*task) scale) {
	roots := joined(tasks, func(t *task) mpc.Vec { return t.perTerm(scaleOf(t).roots) })
	inverses := joined(tasks, func(t *task) mpc.Vec { return t.perTerm(scaleOf(t).inverses) })
	steps, damped := f.stepSizes(tasks), f.dampedAmong(tasks)
	rooted := func(x mpc.Vec) mpc.Vec { return f.Truncate(f.Mul(x, roots), rootBits) }
	var gains, reach, damping mpc.Vec
	f.Together(func() {
		gains = f.Scale(roots.Times(mpc.Power(mpc.Fraction-rootBits)), func(i int) float64 { return steps[i] })
	}, func() {
		reach = f.Min(rooted(joined(tasks, func(t *task) mpc.Vec { return t.threshold })), f.Fill(len(steps), 1<<highestThreshold))
		reach = f.Scale(reach, func(i int) float64 { return steps[i] })
	}, func() {
		if len(damped) > 0 {
			damping = f.dampings(at(joined(tasks, f.ridgeCurvature), damped), at(roots, damped), func(k int) float64 { return steps[damped[k]] })
		}
	}, func() {
		origin := f.Truncate(f.Mul(joined(tasks, func(t *task) mpc.Vec { return t.x }), inverses), rootBits)
		byTerm(tasks, origin, func(t *task, own mpc.Vec) { t.origin = own })
	}, func() {
		if tasks[0].dual.Len() > 0 {
			f.carryOver(tasks, scaleOf)
		}
	})
	dampings, dampedReach := mpc.Zeros(len(steps)), mpc.Zeros(len(steps))
	if len(damped) > 0 {
		addAt(dampings, damped, damping)
		addAt(dampedReach, damped, f.Truncate(f.Mul(damping, at(reach, damped)), dampingBits))
	}
	byTerm(tasks, dampedReach, func(t *task, own mpc.Vec) { t.dampedReach = own })
	reach.AddTimes(f.Ones(len(steps)).Sub(joined(tasks, func(t *task) mpc.Vec { return t.usable })), mpc.Power(mpc.Fraction+f.reachBits()+1))
	byTerm(tasks, gains, func(t *task, own mpc.Vec) { t.gains = own })
	byTerm(tasks, reach, func(t *task, own mpc.Vec) { t.reach = own })
	byTerm(tasks, dampings, func(t *task, own mpc.Vec) { t.damping = own })
}

// dampings returns 1/(1 + step * root^2 * ridge), or up to 1% less.
func (f *fit) dampings(ridges, roots mpc.Vec, step func(k int) float64) mpc.Vec {
	const stepBits = 8
	for range 2 {
		ridges = f.Truncate(f.Mul(ridges, roots), rootBits)
	}
	ridges = f.Truncate(ridges.TimesEach(func(k int) mpc.Word { return mpc.Nearest(math.Ceil(step(k) * (1 << stepBits))) }).Partial(), stepBits)
	n := ridges.Len()
	inverse, _ := f.InverseAndLog(f.Min(ridges, f.Fill(n, 1<<mostDamping)).Add(f.Fill(n, 1)))
	return f.Shorten(inverse.Partial(), mpc.Fraction-dampingBits)
}

// carryOver restates the tasks' iterates in their next scales.
func (f *fit) carryOver(tasks []*task, next func(*task) scale) {
	convert := func(x, from, to mpc.Vec) mpc.Vec {
		return f.Truncate(f.Mul(f.Truncate(f.Mul(x, from), rootBits), to), rootBits)
	}
	cells := len(f.groups) * f.width()
	f.Together(func() {
		primal := convert(joined(tasks, func(t *task) mpc.Vec { return t.primal }),
			joined(tasks, func(t *task) mpc.Vec { return t.perTerm(t.roots) }), joined(tasks, func(t *task) mpc.Vec { return t.perTerm(next(t).inverses) }))
		byTerm(tasks, primal, func(t *task, own mpc.Vec) { t.primal = own })
	}, func() {
		dual := convert(joined(tasks, func(t *task) mpc.Vec { return t.dual }),
			joined(tasks, func(t *task) mpc.Vec { return t.inverses.Tile(len(f.groups)) }), joined(tasks, func(t *task) mpc.Vec { return next(t).roots.Tile(len(f.groups)) }))
		for k, t := range tasks {
			t.dual = dual.Row(k, cells)
		}
	})
}

// A sweep is some tasks' quadratic models, end to end. Its anchor, reach and origin have extra places, so that the
// groups' weights need no truncation.
type sweep struct {
	tasks      []*task
	places     uint
	window     mpc.Window
	relaxation int
	// primal and dual are as in a splitting. slopes is g, and centre is A z0 + g.
	primal, dual, slopes, centre mpc.Vec
	reach                        mpc.Vec
	// The damped terms are drawn to origin, by damping, from anchor.
	damped                               []int
	damping, dampedReach, anchor, origin mpc.Vec
	// commonAt and ownAt give each entry of dual its terms, or -1. commonWeight and ownWeight are its weights there.
	commonAt, ownAt         []int
	commonWeight, ownWeight []mpc.Word
	blocks                  []block
}

func (f *fit) newSweep(tasks []*task) *sweep {
	s := &sweep{tasks: tasks, places: f.weightBits() + 1, damped: f.dampedAmong(tasks)}
	s.relaxation = usualRelaxation
	if tasks[0].follows {
		s.relaxation = followingRelaxation
	}
	weights, first := f.groupWeights(), 0
	shifted := func(place int) int {
		if place < 0 {
			return place
		}
		return first + place
	}
	for _, t := range tasks {
		for i, own := range t.ownAt {
			column := i % f.width()
			s.commonAt, s.ownAt = append(s.commonAt, shifted(t.commonAt[column])), append(s.ownAt, shifted(own))
			s.commonWeight = append(s.commonWeight, mpc.Int(-2*weights[i/f.width()]/t.crowding(column)))
			s.ownWeight = append(s.ownWeight, mpc.Int(-1<<s.places/t.crowding(column)))
		}
		s.blocks, first = append(s.blocks, t.resolvents...), first+len(t.list)
	}
	origin, finer := joined(tasks, func(t *task) mpc.Vec { return t.origin }), mpc.Power(s.places)
	f.Together(func() {
		s.slopes = f.Product(joined(tasks, func(t *task) mpc.Vec { return t.slopes }), joined(tasks, func(t *task) mpc.Vec { return t.overWeights }))
	}, func() {
		if len(s.damped) > 0 {
			pulls := f.Product(at(joined(tasks, func(t *task) mpc.Vec { return t.pull }), s.damped), at(joined(tasks, func(t *task) mpc.Vec { return t.gains }), s.damped))
			s.origin, s.anchor = at(origin, s.damped).Times(finer), at(origin, s.damped).Add(pulls).Times(finer)
			s.dampedReach = at(joined(tasks, func(t *task) mpc.Vec { return t.dampedReach }), s.damped).Times(finer)
			s.damping = at(joined(tasks, func(t *task) mpc.Vec { return t.damping }), s.damped)
		}
	})
	for k, t := range tasks {
		if t.dual.Len() > 0 {
			continue
		}
		t.primal, t.dual = t.origin, mpc.Zeros(len(t.ownAt))
		if t.warm {
			t.dual = s.slopes.Row(k, len(t.ownAt))
		}
	}
	s.primal, s.dual = joined(tasks, func(t *task) mpc.Vec { return t.primal }), joined(tasks, func(t *task) mpc.Vec { return t.dual })
	s.centre, s.reach = s.totals(origin).Add(s.slopes), joined(tasks, func(t *task) mpc.Vec { return t.reach }).Times(finer)
	return s
}

func (s *sweep) totals(x mpc.Vec) mpc.Vec {
	sums := at(x, s.commonAt)
	sums.SetSum(sums, at(x, s.ownAt))
	return sums
}

// iterate takes so many iterations from the tasks' gradients, and leaves each at the last z, whose zeros are exact.
func (f *fit) iterate(tasks []*task, iterations int, narrow bool) {
	s := f.newSweep(tasks)
	s.window = f.window(narrow, s.places)
	for done := 1; done < iterations && f.Err() == nil; done++ {
		f.relax(s, f.threshold(s))
	}
	z := f.threshold(s)
	last := append(mpc.Partial(nil), z...)
	f.Together(func() { f.relax(s, z) }, func() {
		origin := f.Shorten(last, s.places)
		byTerm(tasks, origin, func(t *task, own mpc.Vec) { t.origin = own })
		x := f.Shorten(f.Mul(origin, joined(tasks, func(t *task) mpc.Vec { return t.perTerm(t.roots) })), rootBits)
		byTerm(tasks, x, func(t *task, own mpc.Vec) { t.x = own })
	})
	byTerm(tasks, s.primal, func(t *task, own mpc.Vec) { t.primal = own })
	for k, t := range tasks {
		t.dual = s.dual.Row(k, len(t.ownAt))
	}
}

// threshold returns z, with the sweep's extra places.
func (f *fit) threshold(s *sweep) mpc.Partial {
	moved := s.primal.Times(mpc.Power(s.places))
	moved.AddWeighted(s.commonAt, s.dual, s.commonWeight)
	moved.AddWeighted(s.ownAt, s.dual, s.ownWeight)
	// The soft threshold is min(moved+reach, 0) - min(reach-moved, 0). Damping changes those values but not their signs.
	n := moved.Len()
	edges := mpc.Zeros(2 * n)
	edges.Row(0, n).SetSum(s.reach, moved)
	edges.Row(1, n).SetDifference(s.reach, moved)
	var signs mpc.Bits
	var damped mpc.Vec
	f.Together(func() { signs = f.Negative(edges, s.window) }, func() {
		if len(s.damped) > 0 {
			damped = f.Shorten(f.Mul(s.damping, at(moved, s.damped).Sub(s.anchor)), dampingBits).Add(s.origin)
		}
	})
	for k, i := range s.damped {
		edges.Row(i, 1).SetSum(s.dampedReach.Row(k, 1), damped.Row(k, 1))
		edges.Row(n+i, 1).SetDifference(s.dampedReach.Row(k, 1), damped.Row(k, 1))
	}
	beyond := f.Choose(signs, edges)
	return beyond[:n].Minus(beyond[n:])
}

// relax moves x towards z, and then u towards v. It uses up z.
func (f *fit) relax(s *sweep, z mpc.Partial) {
	move := f.Shorten(z.PlusTimes(s.primal, mpc.Int(-1<<s.places)), s.places+relaxationBits)
	s.primal.AddTimes(move, mpc.Int(s.relaxation))
	reflected := move.Times(mpc.Int(2<<relaxationBits - s.relaxation))
	reflected.SetSum(reflected, s.primal)
	away := s.totals(reflected)
	away.SetSum(away, s.dual)
	away.SetDifference(away, s.centre)
	vectors := make([]mpc.Vec, len(s.blocks))
	for k := range vectors {
		vectors[k] = away.Row(k, f.width())
	}
	sums := f.apply(s.blocks, vectors, func(x mpc.Partial) mpc.Vec { return f.Shorten(x, matrixBits) })
	s.dual.AddTimes(f.Shorten(sums.PlusTimes(s.slopes.Sub(s.dual), mpc.Power(matrixBits)), matrixBits+relaxationBits), mpc.Int(s.relaxation))
}
