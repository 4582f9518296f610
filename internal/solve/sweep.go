package solve

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

// These affect only the speed, and were set by timing.
const (
	// Between full sweeps, the variables that are 0 in every lane are passed over.
	fullEvery = 4

	leastMomentum, mostMomentum = 0.3, 0.85
	// Once the violation has grown to restartAt times its least, the momentum restarts, and is cut by momentumCut.
	restartAt, momentumCut = 3, 0.8
)

// sweep visits every variable once, or only those that were in motion after the last full sweep. It
// returns the largest violation met, over the one allowed.
func (d *descent) sweep(allowed []float64, full bool) (worst float64) {
	d.sweeps++
	d.sweepBlock(0, full)
	d.eachGroup(len(d.coordinates)*16, func(_, g int) { d.sweepBlock(g+1, full) })
	for b := range d.states {
		for lane, limit := range allowed {
			worst = max(worst, d.states[b].Worst[lane]/limit)
		}
	}
	return worst
}

func (d *descent) sweepBlock(b int, full bool) {
	state, from, to := &d.states[b], d.set.starts[b], d.set.starts[b+1]
	state.Offset, state.Worst = [lanes]float64{}, [lanes]float64{}
	if from == to {
		return
	}
	if d.hasLevel(b) {
		to--
	}
	order := d.orders[b]
	if full {
		order = each.Resize(order, to-from)
		for i := range order {
			order[i] = int32(from + i)
		}
	}
	lo, hi := d.x.Span(groupOf(b))
	z := d.z[lo*lanes : hi*lanes]
	kernel.LaneDots([][]float64{d.roots}, lo, z, state.Total[:])
	if d.hasLevel(b) {
		d.stepLevel(b)
	}
	// Cyclic order is very slow on columns that all correlate a little, as uncentred ones do (Sun and Ye 2021).
	const runs = 61 // prime, so that any stride visits every run
	draw := rand.NewPCG(uint64(d.sweeps), uint64(b)).Uint64()
	run, stride := int(draw%runs), 1+int(draw>>32%(runs-1))
	for range min(runs, runs*len(order)) {
		kernel.LaneSweep(d.coordinates, order[run*len(order)/runs:(run+1)*len(order)/runs], state, d.coef, d.roots, d.z)
		run = (run + stride) % runs
	}
	if full {
		d.orders[b] = slices.DeleteFunc(order, func(k int32) bool { return zeroIn(d.coef, k) && zeroIn(d.oldCoef, k) })
	}
	if state.Offset != [lanes]float64{} {
		kernel.LaneAxpy(&state.Offset, d.roots[lo:hi], z)
	}
}

func zeroIn(coef []float64, k int32) bool {
	var bits uint64
	for _, b := range coef[int(k)*lanes:][:lanes] {
		bits |= math.Float64bits(b)
	}
	return bits<<1 == 0
}

// sweepUntil sweeps with momentum until the violations are allowed, or are the given share of the first, or the
// budget is spent. It returns what the first and the last sweep reported.
func (d *descent) sweepUntil(ctx context.Context, allowed []float64, share float64, budget int) (first, last float64, sweeps int, err error) {
	d.oldCoef, d.oldZ = append(d.oldCoef[:0], d.coef...), append(d.oldZ[:0], d.z...)
	least, earlier, momentum := math.Inf(1), 0.0, 0.0
	for settled, full := false, false; sweeps < budget && (!settled || !full && last <= 1); sweeps++ {
		if err := ctx.Err(); err != nil {
			return 0, 0, 0, err
		}
		if sweeps > 0 {
			d.coef, d.oldCoef = d.extrapolate(d.coef, d.oldCoef, momentum)
			d.z, d.oldZ = d.extrapolate(d.z, d.oldZ, momentum)
		}
		full = settled || sweeps%fullEvery == 0 || sweeps == 1 || sweeps == budget-1
		last = d.sweep(allowed, full)
		if sweeps == 0 {
			first = last
		}
		settled = last <= 1 || last <= share*first
		if sweeps%fullEvery == fullEvery-1 {
			d.momentum, earlier = tuneMomentum(d.momentum, math.Pow(last/earlier, 1.0/fullEvery)), last
		}
		least, momentum = min(least, last), d.momentum
		if last > restartAt*least {
			least, earlier, momentum, d.momentum = last, 0, 0, momentumCut*d.momentum
		}
	}
	return first, last, sweeps, nil
}

// tuneMomentum raises the momentum to the critical damping of the slowest mode, if the rate at which a
// sweep shrinks the violations shows that it is short of that (after Hageman and Young 1981).
func tuneMomentum(momentum, rate float64) float64 {
	momentum = max(momentum, leastMomentum)
	if rate < 1 && rate > 2*momentum/(1+momentum) {
		root := math.Sqrt(1 - rate*rate/((1+momentum)*rate-momentum))
		momentum = min(mostMomentum, (1-root)/(1+root))
	}
	return momentum
}

// extrapolate returns x carried on by a share of its move from old, which it overwrites, and x as it was.
func (d *descent) extrapolate(x, old []float64, share float64) (next, was []float64) {
	const chunk = 1 << 15 // entries worth a thread
	d.team.Ranges(len(x), chunk, func(lo, hi int) { kernel.Mix(1+share, x[lo:hi], -share, old[lo:hi]) })
	return old, x
}
