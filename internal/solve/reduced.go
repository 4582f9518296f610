package solve

import (
	"math"
	"slices"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/parallel"
)

// reduced is the lasso in the common part once each group's members have answered it. Its Hessian is
// the Schur complement of the groups' blocks, and its variables are the common slots.
type reduced struct {
	square
	active activeSet
	// sweepsBarred counts down the steps for which coordinate descent is not tried, after it failed.
	sweepsBarred, failures int
	swept                  int // since the inverse was last up to date, or was discarded

	coef, l1, perUnit, gradient []float64
	// pending is the change of coef that gradient does not show yet. Several moves so share a pass over the Hessian.
	pending []float64
	behind  bool
	scratch activeScratch
	weights vectors
	view    [][]float64
	vector  []float64
}

func (r *reduced) discardInverse() {
	r.active.reset()
	r.swept = 0
}

// free drops a slot. No change may be waiting.
func (r *reduced) free(slot int) {
	r.active.forget(r, slot, r.size-1)
	r.shrink(slot, slot)
}

// absorb applies rank-one changes to the Hessian, and to the inverse where that beats rebuilding it.
func (r *reduced) absorb(changes []change, team *parallel.Team) {
	// Changes that share a pass, the tile of a product, and a task's work.
	const chunk, tile, taskWork = 128, 24, 1 << 18
	for part := range slices.Chunk(changes, chunk) {
		weights := r.weights.shape(r.size, len(part))
		r.view = r.view[:0]
		for c, change := range part {
			r.view = append(r.view, change.vector)
			for k, value := range change.vector {
				weights[k][c] = change.sign * value
			}
		}
		rows := max(tile, taskWork/(r.size*len(part))/tile*tile)
		team.Ranges(r.size, rows, func(lo, hi int) { kernel.Product(weights[lo:hi], r.view, 0, r.size, r.rows[lo:hi]) })
	}

	const updateCost = 4 // in columns of a rebuild; set by timing
	if updateCost*len(changes) > min(len(r.active.members), updateCost*affordableSweeps) {
		r.discardInverse()
		return
	}
	r.vector = each.Resize(r.vector, len(r.active.members))
	for _, sign := range []float64{1, -1} { // additions first keep the matrix well away from singular
		for _, change := range changes {
			if change.sign != sign {
				continue
			}
			gather(change.vector, r.active.members, r.vector)
			if stable := r.active.inverse.modify(r.vector, sign); !stable {
				r.discardInverse()
				return
			}
		}
	}
}

// affordableSweeps is how many sweeps of coordinate descent a well-conditioned problem is thought to need.
const affordableSweeps = 40

// minimise solves the lasso from the common part's coefficients and slopes, and leaves the result in coef.
// rough is a slack that is enough for now.
func (r *reduced) minimise(h *gram, lambda, slack, rough float64) {
	r.coef, r.gradient, r.l1, r.perUnit = append(r.coef[:0], h.coef...), append(r.gradient[:0], h.slopes...), h.l1, h.perUnit
	// The inverse is built once the sweeps that stood in for it have cost as much.
	missing := countNonzeros(r.coef) - len(r.active.members)
	r.sweepsBarred--
	if missing > affordableSweeps && r.sweepsBarred < 0 {
		for ; r.swept < affordableSweeps+missing/2/tiled; r.swept++ {
			worst := r.sweep(lambda)
			if worst <= rough {
				return
			}
		}
		r.failures++
		const backoff = 10 // steps; set by timing
		r.sweepsBarred = backoff * r.failures * r.failures
	}
	r.swept = 0
	r.pending = each.Resize(r.pending, r.size)
	clear(r.pending)
	r.active.minimise(&lasso{r, r.coef, r.l1, r.perUnit, nil, lambda, slack, true}, &r.scratch)
	r.applyPending()
}

// sweep runs coordinate descent once over the variables, and returns the largest violation it met.
func (r *reduced) sweep(lambda float64) (largest float64) {
	for k, row := range r.live() {
		old, bound := r.coef[k], lambda*r.l1[k]
		if excess := violation(old, r.gradient[k], bound); excess > 0 && row[k] > 0 {
			largest = max(largest, excess*r.perUnit[k])
			target := old*row[k] + r.gradient[k]
			r.coef[k] = math.Copysign(max(0, math.Abs(target)-bound), target) / row[k]
			kernel.Axpy(old-r.coef[k], row[:r.size], r.gradient)
		}
	}
	return largest
}

func (r *reduced) slopes(variables []int, out []float64) {
	r.applyPending()
	gather(r.gradient, variables, out)
}

func (r *reduced) slope(k int) float64 { return r.gradient[k] - kernel.Dot(r.pending, r.rows[k]) }

func (r *reduced) memberSlopes(out []float64) { r.slopes(r.active.members, out) }

func (r *reduced) couple(variables []int, out [][]float64) { r.active.couple(r.rows, variables, out) }

func (r *reduced) move(step []float64) {
	for i, k := range r.active.members {
		r.pending[k] += step[i]
	}
	r.behind = true
}

func (r *reduced) applyPending() {
	if !r.behind {
		return
	}
	r.addRows(r.rows, -1, r.pending, r.gradient)
	clear(r.pending)
	r.behind = false
}

// addRows adds sign times a symmetric matrix times v to out. Its cost is that of v's non-zeros.
func (r *reduced) addRows(rows [][]float64, sign float64, v, out []float64) {
	r.view, r.vector = r.view[:0], r.vector[:0]
	for k, value := range v {
		if value != 0 {
			r.view, r.vector = append(r.view, rows[k]), append(r.vector, sign*value)
		}
	}
	r.active.inverse.combine(r.view, r.vector, out)
}

func (r *reduced) changed([]float64, float64) {}
