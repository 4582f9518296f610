package solve

import (
	"math"
	"slices"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

// These safeguards are rules of thumb. They decide how soon a hard fit converges, and not to what.
const (
	// Levenberg's damping starts at leastLevenberg, and grows by levenbergGrowth each time that fresh curvature
	// gives a step of which less than overshot can be kept. It halves after a whole step.
	leastLevenberg, levenbergGrowth, overshot = 1e-5, 10, 0.1
	// The model's scale may fall or rise by these factors in a step.
	secantFall, secantRise = 2, 4
	// mostHalvings leaves a step too short to matter.
	mostHalvings = 40
	// TrustRadius is a change in a row's linear predictor over which its curvature cannot be trusted, since
	// it may change by e to that power.
	TrustRadius = 4
)

// judge shortens each task's step until it lowers the objective, leaves solved only those that need no other, and
// tunes the model for the next step.
func (n *newton) judge(tasks []*task, step int) {
	n.secants = each.Resize(n.secants, n.x.Groups())
	var actual, modelled float64
	shortest, unsolved := 1.0, false
	for _, t := range tasks {
		c := t.centre
		t.resid, t.evaluated = each.Resize(t.resid, n.x.Rows), true
		share := n.backtrack(n.set, t.point, &c.point, c.objective, t.resid)
		shortest = min(shortest, share)

		along := n.takeModelResid(t)
		actual, modelled = actual+along.actual, modelled+along.modelled
		levels, missed := n.modelLevels(t)
		t.solved = t.solved && share == 1 && n.modelGap(t.point, levels, n.w)+missed <= t.goal.modelGap
		if !t.solved {
			t.dual, unsolved = t.dual[:0], true
		}
	}
	n.frozen = n.frozen && shortest == 1
	if n.fresh && shortest < overshot {
		n.levenberg = min(1, max(levenbergGrowth*n.levenberg, leastLevenberg))
	} else if shortest == 1 {
		n.levenberg /= 2
	}
	// With s the step in eta and y the change of gradient, the scale is y's / s'Ws (Barzilai and Borwein 1988).
	if ratio := actual / modelled; ratio > 0 {
		n.scale = min(max(ratio, n.scale/secantFall), secantRise*n.scale)
	}
	// Fresh curvature is bought once the steps lost to stale curvature have cost as much. Where a step must be
	// checked by another, fresh curvature would have needed that too.
	if unsolved && !n.fresh && (step > 0 || tasks[0].goal.modelGap > 0) {
		reading, rounds, freezing := n.costs()
		n.overhead += reading + float64(len(tasks))*rounds
		n.frozen = n.frozen && n.overhead < freezing
	}
}

// A secant is the curvature along a step: that of the loss, and that of the model over its scale.
type secant struct{ actual, modelled float64 }

// takeModelResid sets a task's dual to the model's residual at its point.
func (n *newton) takeModelResid(t *task) secant {
	c := t.centre
	t.dual = each.Resize(t.dual, n.x.Rows)
	n.eachGroup(4*n.x.Rows, func(worker, g int) {
		lo, hi := n.x.Span(g)
		s, change := &n.scratch[worker], t.dual[lo:hi]
		s.values = each.Resize(s.values, hi-lo)
		moved := s.values
		kernel.MixTo(1, t.eta[lo:hi], -1, c.eta[lo:], moved)
		copy(change, moved)
		n.deviations[g].weigh(change)
		n.secants[g] = secant{kernel.Dot(moved, c.resid[lo:]) - kernel.Dot(moved, t.resid[lo:]), kernel.Dot(moved, change)}
		kernel.Mix(1, c.resid[lo:hi], -n.scale, change)
	})
	levels := n.set.levelCurvature(c.coef, t.coef)
	total := secant{levels, levels}
	for _, s := range n.secants {
		total.actual, total.modelled = total.actual+s.actual, total.modelled+s.modelled
	}
	return total
}

// modelGap returns the duality gap between a model's solution and the model's own residual r there. That meets
// the optimality conditions exactly, so all that is left is the Fenchel-Young gap
//
//	loss(eta) + r'eta - min over e of (loss(e) + r'e),
//
// which is of second order in the model's error. The gap of the loss's own residual is of first order.
func (m *model) modelGap(p *point, levels, w []float64) float64 {
	m.completeDual(p, levels, w)
	return p.loss + kernel.Dot(p.dual, p.eta) - p.bound
}

// costs estimates, in matrix entries, a step's readings of X, the rounds of one model, and fresh curvature.
func (n *newton) costs() (reading, rounds, freezing float64) {
	commons, stored := float64(n.commons.size), float64(n.commons.panel.Stored())
	reading, rounds = 2*stored, 4*commons*commons
	freezing = commons * (stored/2/tiled + commons*min(commons, affordableSweeps))
	for g := range n.deviations {
		d := &n.deviations[g]
		size, members, stored := float64(d.size), float64(len(d.active.members)), float64(d.panel.Stored())
		reading += 2 * stored
		rounds += size*(size+commons) + members*(2*members+commons)
		freezing += (stored*(size/2+commons)+members*(members*members+commons*commons))/tiled + members*members*commons/2
	}
	rounds *= quadraticRounds
	if !n.traits.Quadratic {
		const lossCost = 60 // of a row; set by timing
		rounds += float64(lossCost * n.x.Rows)
	}
	return reading, rounds, freezing
}

// stride returns how many of the points, which follow last, should share a step. The further ahead their centres are
// predicted, the more variables are admitted in vain and the more steps are repeated. That only pays where reading X
// costs more than the rounds.
func (n *newton) stride(last *point, points []*point, candidates int) int {
	// A stride lowers the logarithm of lambda by at least so much, and by so much for each time that the reading
	// costs what the rounds do. They were set by timing.
	least, gain := 0.0, 0.12
	if n.traits.Quadratic {
		least, gain = 0.15, 0.24
	}
	reading, rounds, _ := n.costs()
	// Where the working set has leapt ahead of the slots, the rounds are about to cost far more than they have.
	slots := n.commons.size
	for g := range n.deviations {
		slots += n.deviations[g].size
	}
	const usualExcess, leastSlots = 2, 256
	rounds *= max(1, float64(candidates)/usualExcess/float64(max(slots, leastSlots)))
	end := last.lambda * math.Exp(-max(least, gain*(reading+1)/(rounds+1)))
	size := 1
	for size < len(points) && points[size].lambda >= end {
		size++
	}
	strides := (len(points) + size - 1) / size
	return (len(points) + strides - 1) / strides // even ones
}

// backtrack moves p towards the centre until its objective is no higher than the centre's. It returns the share of
// the step that is left, and sets p's loss, and resid to its residual.
func (m *model) backtrack(set *workingSet, p, centre *point, before float64, resid []float64) (share float64) {
	share = m.trustedShare(centre.eta, p.eta)
	if share < 1 {
		p.shorten(centre, share)
	}
	for halvings := 0; ; halvings++ {
		p.loss = m.evaluate(p.eta, resid)
		objective := p.loss + p.lambda*set.penalty(p.coef) + set.levelTerm(p.coef)
		if objective <= before+Rounding*math.Abs(before) || halvings > mostHalvings {
			return share
		}
		p.shorten(centre, 0.5)
		share /= 2
		if halvings == mostHalvings {
			p.set(centre)
		}
	}
}

// trustedShare returns the share of a move of the linear predictor over which a quadratic model is worth trying.
func (m *model) trustedShare(from, to []float64) float64 {
	if m.traits.Quadratic {
		return 1
	}
	m.eachGroup(4*m.x.Rows, func(worker, g int) {
		lo, hi := m.x.Span(g)
		moves := m.readings[worker].vectors.shape(1, hi-lo)[0]
		kernel.MixTo(1, to[lo:hi], -1, from[lo:], moves)
		_, _, least, most := kernel.Summary(moves, m.x.Weights[lo:hi], 0)
		share := 1.0
		for i := 0; max(-least, most) > TrustRadius && i < len(moves); i++ {
			if m.x.Weights[lo+i] > 0 {
				share = min(share, (TrustRadius+math.Abs(from[lo+i])/2)/math.Abs(moves[i]))
			}
		}
		m.byGroup[g] = share
	})
	return slices.Min(m.byGroup)
}
