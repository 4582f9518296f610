package solve

import (
	"context"
	"math"
	"slices"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

// These affect only the speed, and were set by timing.
const (
	// nonmonotoneRounds is how many rounds at a lambda may take a step that is not sure to lower the objective.
	nonmonotoneRounds = 4
	// The factors are rebuilt once their ridge terms are off by more than these ratios.
	leastRidgeDrift, mostRidgeDrift = 0.8, 1.4
	// A lasso is solved to this share of the violation allowed, and at least to loosestSlack of lambda.
	slackShare, loosestSlack = 1.0 / 8, 1e-6
	// Sweeps in the common part may stop at the allowed violation, or the present one, over these.
	roughOfAllowed, roughOfWorst = 4, 100
	// mostResplits bounds how often the groups are solved again in a round, because a split has moved.
	mostResplits = 4
)

const (
	// refineBelow is a slack, over lambda, that the damping's own error could exceed.
	refineBelow = 10 * damping
	// A round makes progress if it cuts the violation to this share.
	violationProgress = 0.9
)

// minimise solves the lasso of the model about a centre, from p's coefficients, until no violation exceeds allowed.
// It reports whether it got there. p's eta is left behind.
func (a *arrow) minimise(ctx context.Context, p *point, centre *expansion, allowed float64, goal goal) (solved bool, err error) {
	if centre != a.centre {
		a.centre = centre
		a.models++
	}
	a.at.coef, a.blocked = p.coef, a.blocked[:0]
	lambda, allowed := p.lambda/a.scale, allowed/a.scale
	if drift := a.ridgeLambda / lambda; a.ridge > 0 && (drift > mostRidgeDrift || drift < leastRidgeDrift) {
		a.discardFactors(lambda)
	}
	slack := min(slackShare*allowed, loosestSlack*lambda)
	best, stalled := math.Inf(1), 0
	for round := 0; ctx.Err() == nil; round++ {
		nonmonotone := round < nonmonotoneRounds
		refine := !nonmonotone || a.ridge > 0 || slack <= refineBelow*lambda
		worst := max(a.solveDeviations(lambda, slack, refine), a.measureCommons(lambda))
		p.iterations++
		stalled++
		if worst < violationProgress*best {
			best, stalled = worst, 0
		}
		if worst <= allowed || p.iterations >= goal.iterations || stalled > goal.patience {
			return worst <= allowed, nil
		}
		a.stepCommons(lambda, slack, max(allowed/roughOfAllowed, worst/roughOfWorst), nonmonotone)
		p.iterations++
		if p.iterations >= goal.iterations {
			break
		}
	}
	return false, ctx.Err()
}

// solveDeviations solves every group's lasso, and returns the largest violation left there, in units.
func (a *arrow) solveDeviations(lambda, slack float64, refine bool) (worst float64) {
	resplit := func() bool {
		clear(a.held)
		for _, k := range a.blocked {
			a.held[k] = true
		}
		return a.splitter.resplit(a.set, a.at.coef, false, a.held, a.admitted)
	}
	resplit()
	for again := 0; ; again++ {
		a.commons.load(a.at.coef, a.centre.coef)
		pulls := a.pulls.zeros(len(a.runs)-1, a.commons.size)
		a.eachDeviation(a.roundWork(), func(_ int, d *deviation) { d.solve(lambda, slack, refine, pulls[d.run]) })
		if again == mostResplits || !resplit() {
			break
		}
	}
	for g := range a.deviations {
		if d := &a.deviations[g]; d.size > 0 {
			worst = max(worst, d.worst)
		}
	}
	return worst
}

// measureCommons takes the common variables' slopes, ridge terms included, and returns their largest violation, in units.
func (a *arrow) measureCommons(lambda float64) (worst float64) {
	h := &a.commons
	h.loadSlopes(a.centre.slopes, a.scale)
	kernel.Axpy(-1, a.timesCommons(h.shift), h.slopes)
	for _, pull := range a.pulls.rows {
		kernel.Axpy(-1, pull, h.slopes)
	}
	for slot, b := range h.coef {
		h.slopes[slot] -= lambda * h.l2[slot] * b
		if excess := violation(b, h.slopes[slot], lambda*h.l1[slot]) * h.perUnit[slot]; excess > worst {
			worst = excess
		}
	}
	return worst
}

// timesCommons returns C'WC times v, until it is next called.
func (a *arrow) timesCommons(v []float64) []float64 {
	a.product = each.Resize(a.product, len(v))
	clear(a.product)
	a.reduced.addRows(a.commons.rows, 1, v, a.product)
	return a.product
}

// stepCommons takes a Newton step in the common part. A nonmonotone step leaves the deviations to answer it in
// the next round.
func (a *arrow) stepCommons(lambda, slack, rough float64, nonmonotone bool) {
	a.absorbChanges()
	r, h := &a.reduced, &a.commons
	r.minimise(h, lambda, slack, rough)
	step := r.coef
	kernel.Axpy(-1, h.coef, step)
	reducedCurvature := kernel.Dot(step, h.slopes) - kernel.Dot(step, r.gradient)
	curvature := kernel.Dot(step, a.timesCommons(step))

	// A step that the deviations would nearly undo runs along a near dependence, far past any sign change.
	const mostUndone = 200 // ratio of the curvatures; set by timing
	if !nonmonotone || curvature > mostUndone*reducedCurvature {
		a.stepTogether(lambda, step, curvature)
		return
	}
	for slot, k := range h.variables {
		a.at.coef[k] += step[slot]
	}
	a.blocked = a.blocked[:0]
}

// stepTogether moves the common part and the deviations' answer together, as far as lowers the objective.
// curvature is that of the loss along the common step alone.
func (a *arrow) stepTogether(lambda float64, step []float64, curvature float64) {
	h := &a.commons
	a.eachDeviation(a.roundWork(), func(_ int, d *deviation) { d.respond(step) })
	search := lineSearch{set: a.set, coef: a.at.coef, lambda: lambda, curvature: curvature, kinks: a.kinks[:0]}
	for slot, b := range h.coef {
		search.slope -= (h.slopes[slot] + lambda*h.l2[slot]*b) * step[slot]
	}
	variables, steps := slices.Clone(h.variables), slices.Clone(step)
	for g := range a.deviations {
		if d := &a.deviations[g]; d.size > 0 {
			search.slope, search.curvature = search.slope-d.stepSlope, search.curvature+d.stepCurvature
			for _, slot := range d.active.members {
				variables = append(variables, d.variables[slot])
			}
			steps = append(steps, d.step...)
		}
	}
	search.add(variables, steps)
	length, blocker := search.length()
	a.kinks = search.kinks

	for i, k := range variables {
		a.at.coef[k] += length * steps[i]
	}
	if blocker < 0 {
		a.blocked = a.blocked[:0]
		return
	}
	a.at.coef[blocker] = 0
	if !slices.Contains(a.blocked, blocker) {
		a.blocked = append(a.blocked, blocker)
	}
}
