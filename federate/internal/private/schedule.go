package private

// This file says when a solve takes a gradient, and when a new metric. It goes by public values alone.

// A descent is the course of a solve.
type descent struct {
	// retreats counts the steps that overshot, and calm those since the start or the last that did.
	retreats, calm int
	// unmeasured is the effort of the steps since the last metric.
	unmeasured float64
}

// From slowIterations on, a task's zeros are no longer taken to be settling by themselves.
const slowIterations = 36

// driftIterations is when a task that is still slow is taken to drift. Zeros take longer to settle in a wide table, and under
// squared loss, whose metric does not follow them at every step.
func (p *plan) driftIterations() int {
	switch {
	case p.wide():
		return 4 * slowIterations
	case p.family().Squared:
		return 2 * slowIterations
	}
	return slowIterations
}

// nextCheckpoint spaces the steps by a fixed rule, more widely as a fit goes on. In a search many tasks share the rounds,
// so a gradient's bytes count for more. Where it takes a pass over the rows, it costs as much as dozens of iterations.
func (p *plan) nextCheckpoint(iteration int, searching bool) int {
	const longest = 64
	switch {
	case !p.family().Squared && searching:
		return iteration + min(longest, max(18, iteration/3))
	case !p.family().Squared:
		return iteration + min(longest, max(8, iteration/6))
	case searching:
		return iteration + max(18, iteration/3)
	}
	return iteration + max(12, iteration/6)
}

// remeasures reports whether a Newton step takes the loss's curvature afresh. That costs several gradients, and matters
// less once the coefficients have settled.
func remeasures(calm int, warm bool) bool {
	if warm {
		return calm == 0 || calm%3 == 1
	}
	return calm < 5 || calm%3 == 0
}

// teamSize is the number of neighbouring lambdas whose zeros one metric can follow, at little loss.
const teamSize = 4

// due returns the teams that take a new metric before their next iterations, if any do.
//
// Under squared loss, that is once the steps since the last one have cost as much as it would. So a fit that is quick as it
// is never pays, and no other pays more than twice.
func (p *plan) due(tasks []*task, course descent, step int) []team {
	byProblem := func(t *task) *problem { return t.problem }
	singles := teamsBy(tasks, 1, byProblem)
	switch {
	case !p.family().Squared && !remeasures(course.calm, tasks[0].warm && course.retreats == 0):
		return nil
	case !p.family().Squared && step == 0:
		return teamsBy(tasks, len(tasks), byProblem) // which start from one point
	case !p.family().Squared || step == 0 && startsAtItsZeros(tasks):
		return singles
	}
	affordable := func(teams []team) bool { return p.measuring(teams).effort() <= course.unmeasured }
	if tasks[0].iterations >= slowIterations && affordable(singles) {
		return singles
	}
	if teams := teamsBy(tasks, teamSize, byProblem); affordable(teams) {
		return teams
	}
	return nil
}

// startsAtItsZeros reports whether the tasks are one that starts from a rough solution of its own problem.
func startsAtItsZeros(tasks []*task) bool { return len(tasks) == 1 && tasks[0].warm }
