package numeric

import (
	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/kernel"
)

// longestMix bounds a mix's length over that of the residual, by damping its least squares problem (Fu, Zhang and
// Boyd 2020). Where the loss is flat, the residual hardly changes, and would ask for an endless step.
const longestMix = 1e4

// These affect only the speed, and were set by timing.
const (
	// Setback: a mix that leaves the residual this many times as large has misled.
	Setback = 1.5
	// The mixes have stalled if stallSteps of them fail to bring the squared residual down to this share.
	progress, stallSteps = 0.99, 8
)

// An Anderson speeds up a fixed-point iteration by Anderson's method (Walker and Ni 2011). It finds the mix of
// the last few changes in the residual f that best cancels f, and takes the same mix of the changes in the
// iteration's result from that.
type Anderson struct {
	changes, moves [][]float64 // in f, and in the result
	gram           [][]float64 // of the changes
	count          int         // of the changes since it last forgot
	least          float64     // the squared residual when it last made progress
	stalls         int         // steps since then
	Gain           float64     // of the last mix, on errors in the results

	lastF, lastResult []float64
	linked            bool // whether those two are of the same iteration as the next step's

	metric []float64 // in which a result's first entries are on the scale of f
	mix    []float64
	rows   [][]float64 // of the factor
	factor Cholesky
}

// Reset starts afresh, with room for so many changes in residuals and results of the given sizes.
func (a *Anderson) Reset(memory int, metric []float64) {
	if len(a.mix) != memory {
		*a = Anderson{
			changes: make([][]float64, memory), moves: make([][]float64, memory),
			gram: Matrix(memory, memory), rows: Matrix(memory, memory), mix: make([]float64, memory),
		}
	}
	a.metric = metric
	a.Restart()
}

// Forget drops the changes so far.
func (a *Anderson) Forget() { a.count, a.Gain, a.factor, a.stalls = 0, 1, a.factor[:0], 0 }

// Restart is Forget for an iteration that has changed.
func (a *Anderson) Restart() {
	a.Forget()
	a.linked = false
}

// Resume goes on to an iteration with much the same derivative, of which the changes so far still tell.
func (a *Anderson) Resume() { a.linked = false }

// Step replaces the iteration's result by the point to go on from.
// It reports whether the mixes had stalled, and so were forgotten.
func (a *Anderson) Step(result, f []float64) (stalled bool) {
	squares := kernel.Dot(f, f)
	a.stalls++
	if !a.linked || squares < progress*a.least {
		a.least, a.stalls = squares, 0
	}
	if a.stalls >= stallSteps {
		a.Restart()
		a.least, stalled = squares, true
	}
	if a.linked {
		a.remember(result, f)
	}
	a.lastF, a.lastResult, a.linked = append(a.lastF[:0], f...), append(a.lastResult[:0], result...), true

	held := min(a.count, len(a.mix))
	mix := a.mix[:held]
	kernel.Dots(a.changes[:held], 0, f, mix)
	a.factor.Solve(mix)
	kernel.Scale(-1, mix)
	kernel.Combine(a.moves[:held], 0, mix, result)
	a.Gain = 1 + floats.Norm(mix, 1)
	return stalled
}

// remember puts the latest changes in place of the oldest.
func (a *Anderson) remember(result, f []float64) {
	k := a.count % len(a.mix)
	a.count++
	kernel.Mix(1, f, -1, a.lastF)
	kernel.Mix(1, result, -1, a.lastResult)
	a.changes[k], a.lastF = a.lastF, a.changes[k]
	a.moves[k], a.lastResult = a.lastResult, a.moves[k]
	held := min(a.count, len(a.mix))
	kernel.Dots(a.changes[:held], 0, a.changes[k], a.gram[k])
	_, moved, _, _ := kernel.Summary(a.moves[k][:len(f)], a.metric, 0)
	a.gram[k][k] += (a.gram[k][k] + moved) / (longestMix * longestMix)
	a.factor = a.factor[:k]
	for i := range held {
		a.gram[i][k] = a.gram[k][i]
	}
	for i := k; i < held; i++ {
		copy(a.rows[i], a.gram[i])
		if !(a.factor.Extend(a.rows[i][:i+1], 0) > 0) {
			a.Forget()
			return
		}
	}
}

// Mixed reports whether the last step changed its result.
func (a *Anderson) Mixed() bool { return a.count > 0 }

// Retreat restores the last step's result, and forgets what misled it.
func (a *Anderson) Retreat(result []float64) {
	copy(result, a.lastResult)
	a.Forget()
}
