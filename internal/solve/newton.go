package solve

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/each"
)

// newton is a proximal Newton method (Lee, Sun and Saunders 2014) on the working set. A step reads the working
// set's columns twice: for the slopes at a centre, and for the linear predictor of the quadratic model's solution.
// Several lambdas share both readings. Under squared loss they share the centre too, and one step is exact.
type newton struct {
	*arrow
	newtonScratch

	frozen    bool    // whether the arrow's curvature is usable
	fresh     bool    // whether it was taken for this step
	levenberg float64 // curvature added after even fresh factors overshot (Levenberg 1944)
	overhead  float64 // the work that stale curvature has cost since it was frozen
}

// newtonScratch is newton's working memory.
type newtonScratch struct {
	tasks   [forecastLane]task
	secants []secant // by group
	outside vectors
}

// An expansion is the centre of a quadratic model: a point, with the objective, the residual and the slopes there.
type expansion struct {
	point
	objective     float64
	resid, slopes []float64
}

// A task is a point on its way to a goal.
type task struct {
	*point
	goal   goal
	own    expansion
	centre *expansion // own, unless it shares another task's
	worst  float64    // the violation at own
	// resid, if evaluated is set, is the residual at the point, whose loss is then set too.
	resid     []float64
	evaluated bool
	// solved tells whether the last model was solved as far as the goal asks.
	solved, finished bool
	// The least violation and objective so far, and the steps since either fell.
	best, lowest float64
	stalled      int
}

const (
	// A variable whose slope is below farShort of its bound at every centre is left to the certificate. It was set by timing.
	farShort = 0.8
	// objectiveProgress is the share of the objective that a step must take off, if it leaves the violation as it was.
	objectiveProgress = 1e-4
	// A model whose solution must be checked anyway is solved to this share of the violation at its centre. That
	// of squared loss is off by rounding alone. The other was set by timing.
	quadraticForcing, otherForcing = 1e-9, 0.02
)

// solve improves one point until it meets the goal or stops making progress.
func (n *newton) solve(ctx context.Context, set *workingSet, p *point, target goal) error {
	return n.follow(ctx, set, nil, nil, []*point{p}, []goal{target})
}

// follow improves the points, which are best in the order of their lambdas. If last is not nil, they carry on a
// path from the solutions earlier and last, and each model is solved from a prediction by the two before it.
// Under squared loss, only the final point then needs to hold any values.
func (n *newton) follow(ctx context.Context, set *workingSet, earlier, last *point, points []*point, goals []goal) error {
	if set != n.set || n.commons.crowded() { // a set of every variable never changes, and would keep all its slots
		n.adopt(set)
	}
	tasks := make([]*task, len(points))
	for i, p := range points {
		t := &n.tasks[i]
		*t = task{point: p, goal: goals[i], own: t.own, resid: t.resid, best: math.Inf(1), lowest: math.Inf(1)}
		tasks[i], p.dual = t, p.dual[:0]
	}
	for step := 0; len(tasks) > 0; step++ {
		shared := n.traits.Quadratic && step == 0 && len(tasks) > 1
		centres := n.expand(tasks, shared, step > 0 && tasks[0].goal.modelGap > 0)
		if !shared {
			tasks = slices.DeleteFunc(tasks, n.stopsAtCentre)
		}
		if len(tasks) == 0 {
			break
		}
		if final := tasks[len(tasks)-1]; !n.frozen {
			n.freeze(final.centre.eta, max(n.levenberg, Rounding)*floats.Norm(final.centre.resid, 1), tasks[0].lambda)
			n.frozen, n.fresh, n.overhead = true, true, 0
		}
		n.admit(centres, n.starts(tasks, last))
		for _, t := range tasks {
			if last != nil {
				set.extrapolate(earlier, last, t.point, nil)
				if shared && t != tasks[0] { // the groups know their slopes at last, and one step takes them along the line
					copy(t.coef[set.starts[1]:], last.coef[set.starts[1]:])
				}
				earlier, last = last, t.point
			}
			if err := n.solveModel(ctx, t, shared); err != nil {
				return err
			}
		}
		n.accept(tasks, step)
		tasks, last = slices.DeleteFunc(tasks, func(t *task) bool { return t.finished }), nil
		slices.Reverse(tasks) // the factors are nearest the last
	}
	return nil
}

// starts returns a point that is away from 0 wherever a task's model will be started away from it.
func (n *newton) starts(tasks []*task, last *point) *point {
	if last != nil {
		return last
	}
	union := &point{coef: make([]float64, len(n.set.cols))}
	for _, t := range tasks {
		for k, b := range t.coef {
			union.coef[k] += math.Abs(b)
		}
	}
	return union
}

// expand takes each task's centre at its point, or one centre for all at the final one's, and returns the centres.
// With again set, it passes over the variables that the last step found far from their bounds.
func (n *newton) expand(tasks []*task, shared, again bool) (centres []*expansion) {
	var resids, slopes [][]float64
	expanded := tasks
	if shared {
		expanded = tasks[len(tasks)-1:]
	}
	for _, t := range tasks {
		t.centre = &expanded[0].own
	}
	for _, t := range expanded {
		c := &t.own
		n.set.centreLevels(t.coef)
		c.coef, c.eta, t.eta = append(c.coef[:0], t.coef...), t.eta, c.eta // the step will set the task's anew
		c.lambda, c.resid, c.slopes = t.lambda, each.Resize(c.resid, n.x.Rows), each.Resize(c.slopes, len(c.coef))
		if t.evaluated {
			c.resid, t.resid = t.resid, c.resid
		} else {
			t.loss = n.evaluate(c.eta, c.resid)
		}
		clear(c.slopes)
		c.objective = t.loss + c.lambda*n.set.penalty(c.coef) + n.set.levelTerm(c.coef)
		t.centre, centres, resids, slopes = c, append(centres, c), append(resids, c.resid), append(slopes, c.slopes)
	}
	n.takeSlopes(n.set, func(k int) bool { return !again || n.admitted[k] || n.ratios[k] >= farShort }, resids, slopes)
	for _, c := range centres {
		n.set.addLevelSlopes(c.coef, c.slopes)
	}
	return centres
}

// stopsAtCentre gives a task its centre back, if that meets its goal.
func (n *newton) stopsAtCentre(t *task) bool {
	if !n.meetsGoal(t) {
		return false
	}
	t.eta, t.own.eta = t.own.eta, t.eta
	if n.dual == nil { // the residual needs nothing more to be certified
		t.dual = append(t.dual, t.own.resid...)
	}
	return true
}

// meetsGoal reports whether a task may stop at its centre, because that is good enough or the last steps were no help.
func (n *newton) meetsGoal(t *task) bool {
	c := t.centre
	t.worst = n.set.worstViolation(c.coef, c.slopes, c.lambda)
	t.stalled++
	if t.worst < violationProgress*t.best {
		t.best, t.stalled = t.worst, 0
	}
	if t.lowest-c.objective > objectiveProgress*max(0, c.objective-n.traits.Saturated)+Rounding*math.Abs(c.objective) {
		t.lowest, t.stalled = c.objective, 0
	}
	const refinements = 5 // under squared loss, further steps only redraw the rounding
	t.settled = t.worst <= t.goal.violation(c.lambda*n.set.penalty(c.coef))
	if t.stalled > t.goal.patience || n.traits.Quadratic && t.stalled > refinements {
		n.frozen = false
		return true
	}
	return t.settled || t.iterations >= t.goal.iterations
}

// solveModel moves a task's coefficients to the solution of its model.
func (n *newton) solveModel(ctx context.Context, t *task, shared bool) error {
	allowed := t.goal.violation(t.lambda * n.set.penalty(t.coef))
	target := allowed
	if t.goal.modelGap == 0 && !shared {
		forcing := otherForcing
		if n.traits.Quadratic {
			forcing = quadraticForcing
		}
		target = max(allowed/2, forcing*t.worst)
	}
	solved, err := n.minimise(ctx, t.point, t.centre, target, t.goal)
	t.solved = solved && t.goal.modelGap > 0
	if !solved && t.iterations < t.goal.iterations {
		t.stalled, n.frozen = t.stalled+t.goal.patience/2, false
	}
	n.set.centreLevels(t.coef)
	return err
}

// accept returns from the models to the loss, and marks the tasks that have finished.
func (n *newton) accept(tasks []*task, step int) {
	points := make([]*point, len(tasks))
	for i, t := range tasks {
		points[i] = t.point
	}
	n.setPredictors(n.set, points)
	if n.traits.Quadratic {
		for _, t := range tasks {
			if t.solved {
				t.dual = each.Resize(t.dual, n.x.Rows)
				t.loss = n.evaluate(t.eta, t.dual)
				n.completeDual(t.point, n.levelsByGroup(n.set, t.coef), n.w)
			}
		}
	} else {
		n.judge(tasks, step)
	}
	n.checkOutsiders(tasks)
	for _, t := range tasks {
		t.settled, t.finished = t.solved, t.solved || t.iterations >= t.goal.iterations
	}
	n.fresh = false
}

// checkOutsiders leaves solved only the tasks whose dual points hold for the variables that the model left out.
func (n *newton) checkOutsiders(tasks []*task) {
	var solved []*task
	var duals [][]float64
	for _, t := range tasks {
		if t.solved {
			solved, duals = append(solved, t), append(duals, t.dual)
		}
	}
	near := func(k int) bool { return !n.admitted[k] && n.ratios[k] >= farShort }
	if len(solved) == 0 {
		return
	}
	slopes := n.outside.shape(len(solved), len(n.set.cols))
	n.takeSlopes(n.set, near, duals, slopes)
	for k := range n.admitted {
		for i := 0; near(k) && i < len(solved); i++ {
			if t := solved[i]; math.Abs(slopes[i][k]) > t.lambda*n.set.l1[k] {
				t.solved, t.dual = false, t.dual[:0]
			}
		}
	}
}
