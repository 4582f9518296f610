package solve

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/design"
	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

// descent solves a batch of lambdas at once by coordinate descent (Friedman, Hastie and Tibshirani 2010), each in
// its own lane of the vector registers. It takes over from newton where the active set is too large to factorise.
//
// A round models the loss by a quadratic, with a curvature W that the lanes share. z is the model's residual over
// the root of W. With h = x_k'W x_k, a sweep sets each
//
//	b_k = softThreshold(h * b_k + x_k'sqrt(W)z, lambda * l1_k) / (h + lambda * l2_k).
type descent struct {
	*model
	splitter    *splitter
	set         *workingSet
	coordinates []kernel.Coordinate
	retired     []kernel.Coordinate // storage for the next ones
	states      []kernel.Descent    // by block
	orders      [][]int32           // by block, the variables that the next sweep visits
	sweeps      int                 // ever taken; seeds each one's order
	momentum    float64
	harmless    float64 // drift, as a share of the linear predictor
	effort      int     // the sweeps that the last batch took
	w, roots    []float64
	descentScratch
}

// descentScratch is descent's working memory.
type descentScratch struct {
	coef, z, oldCoef, oldZ []float64 // interleaved
	resid                  [lanes][]float64
	laneW, change          []float64
	trial                  point
}

// These affect only the speed, and were set by timing.
const (
	// sweepsPerRound is how many sweeps may pass between two settings of the splits.
	sweepsPerRound = 50
	// The model of a loss that is not quadratic is only worth solving to this share of its first violation, unless
	// it is the last. Each model leaves about gapShrinkage of the gap that the one before it left.
	roughShare, gapShrinkage = 0.2, 0.025
	// Each row takes its largest curvature over the lanes once a step has overshot, or from this round on.
	cautiousFrom = 4
)

// adopt moves to a new working set. Finding and packing a column's rows is slow, so coordinates are carried over.
func (d *descent) adopt(set *workingSet) {
	old, source := d.coordinates, sources(d.set, set)
	d.set, d.coordinates, d.retired = set, each.Resize(d.retired, len(set.cols)), old
	d.states, d.orders = each.Resize(d.states, d.blocks()), each.Resize(d.orders, d.blocks())
	d.team.Ranges(len(set.cols), coordinateChunk, func(lo, hi int) {
		added := make([]*kernel.Coordinate, 0, coordinateChunk)
		set.eachVariable(lo, hi, func(b, k int) {
			c := &d.coordinates[k]
			if int(source[k]) < len(old) {
				*c = old[source[k]]
				return
			}
			*c = d.x.Coordinate(groupOf(b), set.cols[k])
			c.L1, c.L2, c.PerUnit = set.l1[k], set.l2[k], set.perUnit[k]
			added = append(added, c)
		})
		design.Pack(added)
	})
}

// coordinateChunk is how many variables are worth a thread.
const coordinateChunk = 512

// solve improves the points until each meets its goal, or the sweeps stop making progress. It reports
// false if it gave up after about the given number of sweeps.
func (d *descent) solve(ctx context.Context, set *workingSet, points []*point, goals []goal, limit int) (finished bool, err error) {
	fresh := set != d.set
	if fresh {
		d.adopt(set)
	}
	defer d.mendPredictors(points)
	const progress = 0.99 // a round must cut the violation to this share, or it has stalled
	best, stalled := math.Inf(1), 0
	excess, overshot := math.Inf(1), false
	for round := 0; ; round++ {
		objectives, allowed, budget := d.expand(points, goals)
		cautious := overshot || round >= cautiousFrom
		if round == 0 && fresh || !d.traits.Quadratic && (round == 0 || cautious) {
			d.reweigh(points, cautious)
		}
		d.load(points)

		share := roughShare
		if d.traits.Quadratic || gapShrinkage*excess <= 1 {
			share = 0
		}
		first, last, sweeps, err := d.sweepUntil(ctx, allowed, share, budget)
		if err != nil {
			return false, err
		}
		shortened := d.store(points, objectives)
		overshot = overshot || shortened
		for _, p := range points {
			p.iterations += sweeps
		}
		if !d.traits.Quadratic {
			excess = math.Inf(1)
			if !shortened {
				excess = d.takeModelGaps(points, goals)
			}
			if excess > 1 || last > 1 {
				last = first / 2 // only the first sweep saw the loss itself
				for _, p := range points {
					p.dual = p.dual[:0]
				}
			}
		}
		if last < progress*best {
			best, stalled = last, 0
		}
		stalled, limit = stalled+1, limit-sweeps
		finished = last <= 1 || sweeps == budget && budget < sweepsPerRound || stalled > goals[0].patience
		if finished || limit <= 0 {
			d.effort = points[0].iterations
			for _, p := range points {
				p.settled = last <= 1
			}
			return finished, nil
		}
	}
}

// expand takes each point's residual. It returns the objectives, the violations allowed, and the round's sweeps.
func (d *descent) expand(points []*point, goals []goal) (objectives, allowed []float64, budget int) {
	budget = sweepsPerRound
	for lane, p := range points {
		d.splitter.resplit(d.set, p.coef, false, nil, nil)
		d.set.centreLevels(p.coef)
		penalty := p.lambda * d.set.penalty(p.coef)
		d.resid[lane] = each.Resize(d.resid[lane], d.x.Rows)
		objectives = append(objectives, d.evaluate(p.eta, d.resid[lane])+penalty+d.set.levelTerm(p.coef))
		allowed, budget = append(allowed, goals[lane].violation(penalty)), min(budget, goals[lane].iterations-p.iterations)
	}
	return objectives, allowed, budget
}

// reweigh takes the curvature of the middle lane or, to be cautious, each row's largest over the lanes, so that
// none is likely to overshoot.
func (d *descent) reweigh(points []*point, cautious bool) {
	const levenberg = 1e-4 // keeps a step finite where the loss is nearly linear
	// leastRoot stands in for the root of a weight of 0, so that z still shows how that row's eta has moved.
	const leastRoot = 1e-100
	extra := levenberg * floats.Norm(d.resid[0], 1)
	d.w, d.laneW, d.roots, d.change = each.Resize(d.w, d.x.Rows), each.Resize(d.laneW, d.x.Rows), each.Resize(d.roots, d.x.Rows), each.Resize(d.change, d.x.Rows)
	d.curvature(points[len(points)/2].eta, d.w, extra)
	for _, p := range []*point{points[0], points[len(points)-1]} {
		if cautious {
			d.curvature(p.eta, d.laneW, extra)
			for i, w := range d.laneW {
				d.w[i] = max(d.w[i], w)
			}
		}
	}
	for i, w := range d.w {
		root := max(math.Sqrt(w), leastRoot)
		d.roots[i], d.change[i] = root, root/d.roots[i]
	}
	for b := range d.states {
		lo, hi := d.x.Span(groupOf(b))
		d.states[b].Weight = floats.Sum(d.w[lo:hi])
	}
	added, carried := design.RowScales{W: d.w, Roots: d.roots, Change: d.roots}, design.RowScales{W: d.w, Roots: d.roots, Change: d.change}
	d.team.Ranges(len(d.coordinates), coordinateChunk, func(lo, hi int) {
		d.set.eachVariable(lo, hi, func(b, k int) {
			c := &d.coordinates[k]
			if c.Curvature == 0 {
				design.Reweigh(c, &added, d.states[b].Weight)
			} else if !d.traits.Quadratic {
				design.Reweigh(c, &carried, d.states[b].Weight)
			}
			c.Curvature = max(c.Curvature, leastDiagonal)
		})
	})
}

// load interleaves the points. Spare lanes hold zeros, which never move.
func (d *descent) load(points []*point) {
	d.coef, d.z = each.Resize(d.coef, len(d.coordinates)*lanes), each.Resize(d.z, d.x.Rows*lanes)
	var lambdas [lanes]float64
	var coefs, zs [lanes][]float64
	for lane, p := range points {
		for i, root := range d.roots {
			d.resid[lane][i] /= root
		}
		lambdas[lane], coefs[lane], zs[lane] = p.lambda, p.coef, d.resid[lane]
	}
	interleave(d.team, coefs, d.coef)
	interleave(d.team, zs, d.z)
	for b := range d.states {
		d.states[b].Lambda = lambdas
	}
}

// store moves each point to where its lane has got, and leaves the model's residual as its dual point. It reports
// whether any went only part of the way, since the whole would have raised its objective.
func (d *descent) store(points []*point, objectives []float64) (shortened bool) {
	t := &d.trial
	for lane, p := range points {
		t.lambda, t.coef, t.eta, t.dual = p.lambda, each.Resize(t.coef, len(p.coef)), each.Resize(t.eta, len(p.eta)), each.Resize(p.dual, len(p.eta))
		for k := range t.coef {
			t.coef[k] = d.coef[k*lanes+lane]
		}
		for i, before := range d.resid[lane] {
			z := d.z[i*lanes+lane]
			t.eta[i], t.dual[i] = p.eta[i]+(before-z)/d.roots[i], z*d.roots[i]
		}
		share := d.backtrack(d.set, t, p, objectives[lane], d.resid[lane])
		shortened = shortened || share < 1
		p.coef, p.eta, p.dual, p.loss, t.coef, t.eta, t.dual = t.coef, t.eta, t.dual, t.loss, p.coef, p.eta, nil
		if d.traits.Quadratic || share < 1 {
			p.dual = p.dual[:0]
		}
	}
	return shortened
}

// takeModelGaps returns the largest of the points' model gaps, over what its goal allows.
func (d *descent) takeModelGaps(points []*point, goals []goal) (excess float64) {
	for lane, p := range slices.Backward(points) { // the last has come furthest
		if goals[lane].modelGap == 0 {
			return math.Inf(1)
		}
		excess = max(excess, d.modelGap(p, d.levelsByGroup(d.set, p.coef), d.w)/goals[lane].modelGap)
		if excess > 1 {
			break
		}
	}
	return excess
}

// mendPredictors guards the certificates against drift in the linear predictors, which sweeps only ever update.
// Each point stems from the one before, so the others are sound if the last is.
func (d *descent) mendPredictors(points []*point) {
	last, exact := points[len(points)-1], &d.trial
	exact.coef = append(exact.coef[:0], last.coef...)
	d.setPredictors(d.set, []*point{exact})
	kernel.Axpy(-1, last.eta, exact.eta)
	if kernel.Dot(exact.eta, exact.eta) <= d.harmless*d.harmless*kernel.Dot(last.eta, last.eta) {
		return
	}
	d.setPredictors(d.set, points)
	for _, p := range points {
		p.dual = p.dual[:0]
	}
}
