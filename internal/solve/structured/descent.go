package structured

import (
	"math"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/numeric"
)

// These affect only the speed, and were set by timing.
const (
	// Steps grow with each model. One that was too long is cut to stepSafety of what would have done, but to no
	// less than deepestCut of itself.
	stepGrowth, stepSafety, deepestCut = 1.03, 0.9, 0.1
	// The mix draws on from leastMemory to mostMemory steps: as many as have memoryEntries coefficients in all.
	leastMemory, mostMemory, memoryEntries = 4, 10, 1 << 19
	// Mixing gives way to momentum after so many setbacks, or so many steps.
	mostSetbacks, mostMixed = 3, 150
	// The k-th step since a restart has momentum k/(k+momentumLag). That rises faster than FISTA's k/(k+3),
	// and leaves the damping to the restarts.
	momentumLag = 0.2
)

// These allow for rounding. Products with the Hessian are only as exact as float32.
const (
	// stepsPerModel bounds the drift that rounding can cause along a direction in which the loss is flat.
	stepsPerModel = 2000
	// A step may exceed its bound on the curvature by the first ratio, plus the products' error.
	curvatureSlack, productError = 1.001, 1e-6
	// A step whose bound is below this share of the null objective says nothing about the curvature.
	negligibleStep = 1e-28
	// A squared residual below the first share of the gradient's squared change needs a new model. A residual
	// below the second share of the null gradient cannot be bettered.
	modelError, gradientError = 1e-11, 1e-15
)

// A point is the working set's coefficients x, part after part, and then minus the model's gradient g there.
// That is affine in x, so a weighted mean of points is a point.
type point struct{ both, x, g []float64 }

// vectors are a working set's iterates.
type vectors struct {
	centre           point // where the model is taken
	last, now, next  point
	ahead            point     // where the next step starts
	subgradient      []float64 // of the penalty, at now
	move, difference []float64 // scratch
	mixer            numeric.Anderson
}

func (v *vectors) resizeIterates(size int) {
	for _, p := range []*point{&v.centre, &v.last, &v.now, &v.next, &v.ahead} {
		p.both = each.Resize(p.both, 2*size)
		p.x, p.g = p.both[:size], p.both[size:]
	}
	v.subgradient, v.move, v.difference = each.Resize(v.subgradient, size), each.Resize(v.move, size), each.Resize(v.difference, size)
}

// accelerate minimises the model plus the penalty by proximal gradient steps from now, where it leaves the result:
//
//	next = prox(ahead - t * gradient(ahead)).
//
// Each takes one product with H, and t is shortened until d'Hd <= d'd/t for d = next - ahead. The next step starts
// from Anderson's mix of the last few results. That has no guarantee, so where it falters FISTA's momentum takes over
// (Beck and Teboulle 2009), restarted when it points uphill (O'Donoghue and Candès 2015).
func (w *workingSet) accelerate(done func(residual float64, cost int) bool) {
	w.mixer.Reset(min(mostMemory, max(leastMemory, memoryEntries/(len(w.places)+1))), w.inverseSteps)
	copy(w.ahead.both, w.now.both)
	w.scale = min(1, stepGrowth*w.scale)
	for steps, setbacks, run, before := 1, 0, 0.0, math.Inf(1); ; {
		w.step()
		cost := w.setGradient(w.next)
		allowed, excess := w.judge()
		if excess > 1 {
			w.scale *= max(deepestCut, stepSafety/excess)
			w.mixer.Restart()
			continue
		}
		w.last, w.now, w.next = w.now, w.next, w.last
		squares := w.squaredDistance(w.now.g, w.subgradient)
		w.residual = math.Sqrt(squares)
		exhausted := !(squares > modelError*w.squaredDistance(w.now.g, w.centre.g)) || w.residual <= gradientError*w.checker.nullGradient
		if done(w.residual, cost) || exhausted || steps == stepsPerModel {
			return
		}

		if setbacks < mostSetbacks && steps < mostMixed {
			if allowed > numeric.Setback*before {
				setbacks++
				w.mixer.Restart()
			}
			copy(w.ahead.both, w.now.both)
			if w.mixer.Step(w.ahead.both, w.move) {
				setbacks++
			}
		} else {
			run++
			if w.uphill() {
				run = 0
			}
			momentum := run / (run + momentumLag)
			copy(w.ahead.both, w.now.both)
			kernel.Mix(-momentum, w.last.both, 1+momentum, w.ahead.both)
			w.mixer.Restart()
		}
		steps, before = steps+1, allowed
	}
}

// step takes a proximal gradient step from ahead to next.
func (w *workingSet) step() {
	copy(w.next.x, w.ahead.x)
	kernel.WeightedAxpy(w.scale, w.steps, w.ahead.g, w.next.x)
	for _, whitener := range w.whiteners {
		whitener.step(w.next.x, w.ahead.x, w.ahead.g, w.scale/w.meanCurvature[whitener.block])
	}
	w.eachSubset(func(_ int, p *part) {
		p.shrinkSubset(w.next.x[p.lo:p.hi], w.steps[p.lo:p.hi], w.next.g[p.lo:p.hi], w.lambda, w.scale)
	})
}

// setGradient sets a point's gradient from its coefficients, and returns the cost.
func (w *workingSet) setGradient(at point) int {
	change := subtract(at.x, w.centre.x, w.difference)
	kernel.Mul(change, w.gains, change)
	in, out := w.in, w.out
	for i, place := range w.places[:len(change)] {
		in[place] = change[i]
	}
	cost := w.multiply()
	for i, place := range w.places[:len(change)] {
		change[i] = out[place]
	}
	copy(at.g, w.centre.g)
	kernel.WeightedAxpy(-1, w.gains, change, at.g)
	return cost
}

// judge returns d'd/t for the step d from ahead to next, and d'Hd over that if the step was too long. It sets
// the subgradient at next, and move to d over the root of the steps.
func (w *workingSet) judge() (allowed, excess float64) {
	move, mapping := subtract(w.next.x, w.ahead.x, w.move), w.subgradient
	kernel.Mul(move, w.inverseSteps, mapping)
	kernel.Scale(1/w.scale, mapping)
	copy(mapping, w.ahead.g[:w.parts[0].hi]) // whatever metric the free ones stepped in
	allowed = kernel.Dot(move, mapping)
	curved := kernel.Dot(move, subtract(w.ahead.g, w.next.g, w.difference))
	kernel.Mix(1, w.ahead.g, -1, w.subgradient)
	kernel.Mul(move, w.inverseRoots, move)
	if curved <= curvatureSlack*allowed || allowed <= negligibleStep*w.checker.scale {
		return allowed, 0
	}
	_, travelled, _, _ := kernel.Summary(subtract(w.next.x, w.centre.x, w.difference), w.inverseSteps, 0)
	if !(curved > curvatureSlack*allowed+productError*w.mixer.Gain*math.Sqrt(allowed*travelled/w.scale)) {
		return allowed, 0
	}
	return allowed, curved / allowed
}

// uphill reports whether the way from last to now runs against the step that led to now.
func (w *workingSet) uphill() bool {
	mapping := subtract(w.ahead.g, w.subgradient, w.move)
	return kernel.Dot(mapping, subtract(w.now.x, w.last.x, w.difference)) < 0
}

// squaredDistance returns that between two gradients, under the parts' metrics.
func (w *workingSet) squaredDistance(a, b []float64) float64 {
	difference := subtract(a, b, w.difference)
	kernel.Mul(difference, w.rootMetrics, difference)
	return kernel.Dot(difference, difference)
}

// subtract sets out to a - b, and returns it.
func subtract(a, b, out []float64) []float64 {
	copy(out, a)
	kernel.Axpy(-1, b, out)
	return out
}
