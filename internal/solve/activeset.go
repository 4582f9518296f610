package solve

import (
	"cmp"
	"math"
	"slices"

	"example.com/riata/internal/design"
	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

// damping is the share of its diagonal that is added to every Hessian. With dependent columns it turns
// a singular system into a long step along the dependence, which the first sign change then cuts short.
const damping = 1e-9

// A quadratic is the smooth part of a small lasso. A slope is minus a gradient, and a member is a
// variable of the active set.
type quadratic interface {
	slopes(variables []int, out []float64)
	slope(k int) float64
	memberSlopes(out []float64)
	// move changes the members' coefficients by step.
	move(step []float64)
	// couple sets out[i] to the Hessian's entries between the i-th variable and the members, and then
	// the variables themselves.
	couple(variables []int, out [][]float64)
	// changed tells that the inverse over the present members has gained sign times the outer product of row.
	changed(row []float64, sign float64)
}

// A lasso is a quadratic plus lambda * sum of l1 * |coef|, to be solved until no variable's violation
// exceeds slack times its unit.
type lasso struct {
	quadratic
	coef, l1, perUnit []float64
	held              []bool // variables that may not leave 0; nil for none
	lambda, slack     float64
	// refine has each Newton step checked, and repeated if the damping or a stale inverse left it short.
	refine bool
}

// An activeSet solves a lasso exactly (Osborne, Presnell and Turlach 2000). With A the non-zero variables and
// s their signs, it takes the Newton step
//
//	H_AA^-1 (slope_A - lambda * l1_A * s)
//
// as far as the first change of sign, and drops that variable. After a whole step it adds those outside that
// violate their conditions. It keeps the inverse between calls, so that a nearby problem costs only the
// variables that come and go.
type activeSet struct {
	members []int
	inverse inverse
}

// activeScratch is one thread's working memory for an activeSet.
type activeScratch struct {
	excess, signs, step, slopes []float64
	member                      []bool
	outsiders                   []int
	violators                   []violator
	couplings, rotated, solved  vectors
}

type violator struct {
	k  int
	by float64
}

// minimise solves the lasso, and returns the largest violation, in units, that remains.
func (a *activeSet) minimise(p *lasso, s *activeScratch) (worst float64) {
	a.sync(p, s)
	s.signs, s.excess = each.Resize(s.signs, len(a.members)), each.Resize(s.excess, len(a.members))
	signs, coef := s.signs, p.coef
	for i, k := range a.members {
		signs[i] = math.Copysign(1, coef[k])
	}
	unsettled := a.measureMembers(p, s)
	const mostRounds = 100 // in case rounding makes the set cycle
	for range mostRounds {
		a.settle(p, s)
		if p.refine {
			remaining := a.measureMembers(p, s)
			if remaining > p.slack && remaining < violationProgress*unsettled {
				unsettled = remaining
				continue
			}
		}
		worst = a.findViolators(p, s)
		if len(s.violators) == 0 {
			break
		}
		a.admit(p, s)
		unsettled = math.Inf(1)
	}
	if p.refine {
		worst = max(worst, a.measureMembers(p, s))
	}
	return worst
}

// sync makes the members those variables that are non-zero or unpenalised.
func (a *activeSet) sync(p *lasso, s *activeScratch) {
	s.member = each.Resize(s.member, len(p.coef))
	clear(s.member)
	member, coef, l1 := s.member, p.coef, p.l1
	for i := len(a.members) - 1; i >= 0; i-- {
		if k := a.members[i]; coef[k] == 0 && p.lambda*l1[k] > 0 {
			a.leave(p, i)
		} else {
			member[k] = true
		}
	}
	missing := slices.DeleteFunc(s.listOutsiders(), func(k int) bool { return coef[k] == 0 && p.lambda*l1[k] > 0 })
	for part := range slices.Chunk(missing, vectorBatch) {
		a.join(p, part, s)
	}
}

func (s *activeScratch) listOutsiders() []int {
	s.outsiders = each.Resize(s.outsiders, len(s.member))
	outsiders, count := s.outsiders, 0
	for k, member := range s.member {
		outsiders[count] = k
		if !member {
			count++
		}
	}
	return outsiders[:count]
}

// join makes members of the variables, which share the passes over the matrices.
func (a *activeSet) join(q quadratic, variables []int, s *activeScratch) {
	couplings := s.couplings.shape(len(variables), len(a.members)+len(variables))
	q.couple(variables, couplings)
	a.inverse.border(couplings, s, func(i int, row []float64) {
		k := variables[i]
		a.members, s.member[k] = append(a.members, k), true
		q.changed(row, 1)
	})
}

func (a *activeSet) leave(q quadratic, member int) {
	q.changed(a.inverse.isolate(member), -1)
	a.inverse.drop(member)
	a.members = design.SwapRemove(a.members, member)
}

// forget drops variable k, and gives its number to the last.
func (a *activeSet) forget(q quadratic, k, last int) {
	if member := slices.Index(a.members, k); member >= 0 {
		a.leave(q, member)
	}
	if member := slices.Index(a.members, last); member >= 0 {
		a.members[member] = k
	}
}

// couple is a quadratic's couple, given the rows of its Hessian.
func (a *activeSet) couple(hessian [][]float64, variables []int, out [][]float64) {
	for i, k := range variables {
		gather(hessian[k], a.members, out[i])
		gather(hessian[k], variables, out[i][len(a.members):])
	}
}

func (a *activeSet) reset() { a.members, a.inverse.size = a.members[:0], 0 }

// measureMembers takes the excess of each member's slope over its penalty, and returns the largest.
func (a *activeSet) measureMembers(p *lasso, s *activeScratch) float64 {
	p.memberSlopes(s.excess)
	excess, signs, lambda, l1, perUnit := s.excess[:len(a.members)], s.signs[:len(a.members)], p.lambda, p.l1, p.perUnit[:len(p.l1)]
	var bits uint64 // sizes sort as their bits do, and the larger of two integers takes no branch
	for i, k := range a.members {
		left := excess[i] - lambda*l1[k]*signs[i]
		excess[i], bits = left, max(bits, math.Float64bits(left*perUnit[k])<<1)
	}
	return math.Float64frombits(bits >> 1)
}

func (a *activeSet) findViolators(p *lasso, s *activeScratch) (largest float64) {
	outsiders := s.listOutsiders()
	s.violators, s.slopes = s.violators[:0], each.Resize(s.slopes, len(outsiders))
	p.slopes(outsiders, s.slopes)
	for i, k := range outsiders {
		excess := math.Abs(s.slopes[i]) - p.lambda*p.l1[k]
		if excess*p.perUnit[k] <= p.slack {
			continue
		}
		largest = max(largest, excess*p.perUnit[k])
		if p.held == nil || !p.held[k] {
			s.violators = append(s.violators, violator{k, excess})
		}
	}
	return largest
}

// admit brings in the violators, worst first, each only if it still violates after those before it.
func (a *activeSet) admit(p *lasso, s *activeScratch) {
	slices.SortFunc(s.violators, func(u, v violator) int { return cmp.Compare(v.by, u.by) })
	clear(s.excess)
	for _, v := range s.violators {
		slope, bound := p.slope(v.k), p.lambda*p.l1[v.k]
		if (math.Abs(slope)-bound)*p.perUnit[v.k] <= p.slack {
			continue
		}
		s.outsiders = append(s.outsiders[:0], v.k)
		a.join(p, s.outsiders, s)
		last, sign := len(a.members)-1, math.Copysign(1, slope)
		row, excess := a.inverse.rows[last][:last+1], slope-sign*bound
		s.signs, s.excess, s.step = append(s.signs, sign), append(s.excess, excess), append(s.step[:0], row...)
		// The other members are settled, so the Newton step lies along the new row.
		kernel.Scale(row[last]*excess, s.step)
		a.advance(p, s)
		a.settle(p, s)
	}
}

// settle takes Newton steps until one is not cut short by a change of sign.
func (a *activeSet) settle(p *lasso, s *activeScratch) {
	for slices.ContainsFunc(s.excess, func(e float64) bool { return e != 0 }) {
		s.step = each.Resize(s.step, len(a.members))
		a.inverse.solve(s.excess, s.step)
		a.advance(p, s)
	}
}

// advance moves along the step until a member reaches 0, and drops that member.
func (a *activeSet) advance(p *lasso, s *activeScratch) {
	length, blocker := 1.0, -1
	coef, step, signs := p.coef, s.step[:len(a.members)], s.signs[:len(a.members)]
	for i, k := range a.members {
		if (coef[k]+length*step[i])*signs[i] < 0 && p.lambda*p.l1[k] > 0 {
			length, blocker = max(0, min(length, -coef[k]/step[i])), i
		}
	}
	if blocker < 0 {
		clear(s.excess)
	} else {
		kernel.Scale(length, step)
		kernel.Scale(1-length, s.excess)
		step[blocker] = -coef[a.members[blocker]]
	}
	for i, k := range a.members {
		coef[k] += step[i]
	}
	if length > 0 {
		p.move(step)
	}
	if blocker >= 0 {
		s.member[a.members[blocker]] = false
		a.leave(p, blocker)
		s.signs, s.excess = design.SwapRemove(s.signs, blocker), design.SwapRemove(s.excess, blocker)
	}
}
