package structured

import (
	"context"
	"math"
	"slices"

	"example.com/riata/internal/kernel"
	"example.com/riata/internal/numeric"
)

// These affect only the speed, and were set by timing.
const (
	// The steps are factorised again once the best stretch is this many times more or less than the present one.
	stretchDrift = 3
	// A part's stretch is within partStretch times that of the whole.
	partStretch = 4
	// The stretch starts at firstStretch. Then it is stretchBias times what past runs ask for, each of which counts
	// for forgetting of the next.
	firstStretch, stretchBias, forgetting = 3, 1.6, 0.8
	// admmMemory is how many steps the mix draws on.
	admmMemory = 16
	// A run is checked after mostSteps, or after firstSteps where there is no target yet.
	firstSteps, mostSteps = 6, 100
)

const (
	// mostStretch leaves the factors about half the digits of a float64. Below leastStretch, gradient steps are longer.
	leastStretch, mostStretch = 0.3, 1e7
	// primalShare is the part of the tolerance by which the objective may be too high. The gap is mostly the dual
	// point's, as it is in the other solvers, so that a tolerance gives coefficients as precise as theirs.
	primalShare = 0.01
)

// An admm solves for every coefficient under a quadratic loss by Douglas-Rachford splitting (Lions and
// Mercier 1979), with Anderson acceleration. With steps T,
//
//	x = argmin loss(x) + |x - u|^2 / 2T,  z = prox(2x - u),  u += z - x.
//
// The first is exact, so correlated columns slow it far less than they slow gradient steps. The solution is z, which
// has the structure. The dual point is the residual at x, whose gradient is within (z - x)/T of a subgradient.
//
// Its vectors run part after part. To keep their digits, v, d and f are changes from the last run's u and x, over
// the root of T: v is in u, d is in x, and f is z - x.
type admm struct {
	*workingSet
	arrow *arrow
	ids   []int // in the numbering

	stretch         float64   // about T times a column's curvature
	ways            []way     // by part
	roots, inverses []float64 // of T, and of its root

	x, slope       []float64 // x, and minus the loss's gradient there
	oldX, oldSlope []float64 // at the lambda before last
	z, v, d, f     []float64
	firstD, firstV []float64 // at the run's first step
	numbered       []float64 // scratch
	dualResid      []float64
}

// newADMM takes over the engine's working set, and starts from the parts' coefficients.
func newADMM(e *engine) *admm {
	a := &admm{workingSet: e.work, numbered: make([]float64, e.size()), ways: make([]way, len(e.parts))}
	for _, p := range e.parts {
		p.active, p.changed = p.active[:0], true
		for k := range p.ids {
			p.active = append(p.active, k)
		}
		a.ids, a.z = append(a.ids, p.ids...), append(a.z, p.coef...)
	}
	a.pack, a.scale = nil, 1
	a.arrange()
	a.takeCurvature()
	a.arrow = newArrow(e.numbering, a.curvature)
	a.mixer.Reset(admmMemory, slices.Repeat([]float64{1}, len(a.ids)))
	for _, v := range []*[]float64{&a.roots, &a.inverses, &a.x, &a.slope, &a.oldX, &a.oldSlope, &a.v, &a.d, &a.f, &a.firstD, &a.firstV} {
		*v = make([]float64, len(a.ids))
	}
	copy(a.x, a.z)
	a.measureSlope()
	e.before, e.target = [2]float64{math.NaN(), math.NaN()}, 0
	return a
}

func (a *admm) measureSlope() {
	a.place(a.x)
	a.differentiate(a.slope)
}

// advance makes a first run at the next lambda, from the line through the last two solutions.
func (a *admm) advance(ctx context.Context, lambda float64) {
	reach := a.reach(lambda, 2)
	a.lambda, a.iterations, a.before = lambda, 0, [2]float64{lambda, a.before[0]}
	a.tune()
	for i, root := range a.roots {
		a.v[i] = reach * ((a.x[i]-a.oldX[i])/root - root*(a.slope[i]-a.oldSlope[i]))
	}
	copy(a.oldX, a.x)
	copy(a.oldSlope, a.slope)
	a.run(ctx)
}

// retry makes another run after a failed check, free of the rounding error that the slope has gathered.
func (a *admm) retry(ctx context.Context) {
	if a.stretch > 0 {
		a.target = a.residual * retrySafety * a.tolerance() / a.certificate.gap
		a.measureSlope()
	}
	a.tune()
	a.run(ctx)
}

// A way is how far runs have had to move a part's coefficients, and their gradients, as squares on the scale of
// the curvature. A run starts nearest to its end if the steps make those equal.
type way struct{ coefs, slopes, stretch float64 }

func (w way) wanted() float64 {
	if w.coefs == 0 && w.slopes == 0 {
		return firstStretch
	}
	return min(mostStretch, max(leastStretch, stretchBias*math.Sqrt(w.coefs/w.slopes)))
}

// tally adds the run to the ways. Each run counts alike, however far it went.
func (a *admm) tally() {
	coefs, slopes := a.firstD, a.firstV
	kernel.Axpy(-1, a.d, coefs)
	kernel.Axpy(-1, a.v, slopes)
	kernel.Axpy(-1, coefs, slopes)
	size := kernel.Dot(coefs, coefs) + kernel.Dot(slopes, slopes)
	for k := 0; k < len(a.parts) && size > 0; k++ {
		p, w := a.parts[k], &a.ways[k]
		w.coefs = forgetting*w.coefs + kernel.Dot(coefs[p.lo:p.hi], coefs[p.lo:])/size*w.stretch
		w.slopes = forgetting*w.slopes + kernel.Dot(slopes[p.lo:p.hi], slopes[p.lo:])/size/w.stretch
	}
}

// tune sets the steps, and factorises for them, unless they are near enough already.
func (a *admm) tune() {
	var whole way
	for _, w := range a.ways {
		whole.coefs, whole.slopes = whole.coefs+w.coefs, whole.slopes+w.slopes
	}
	stretch := whole.wanted()
	if stretch < stretchDrift*a.stretch && stretchDrift*stretch > a.stretch {
		return
	}
	a.stretch = stretch
	a.setSteps()
	for k, p := range a.parts {
		w := &a.ways[k]
		w.stretch = min(stretch*partStretch, max(stretch/partStretch, w.wanted()))
		kernel.Scale(w.stretch, a.steps[p.lo:p.hi])
	}
	for i, id := range a.ids {
		a.roots[i] = math.Sqrt(a.steps[i])
		a.inverses[i], a.arrow.scales[id] = 1/a.roots[i], a.roots[i]*a.gains[i]
	}
	a.arrow.factorise(a.curvature)
	a.mixer.Restart()
	clear(a.v)
}

// run iterates until the residual is down to the target, and checks the result.
func (a *admm) run(ctx context.Context) {
	a.mixer.Resume()
	for steps, last := 1, math.Inf(1); ; steps++ {
		squares := a.apply()
		a.iterations++
		if steps == 1 {
			copy(a.firstD, a.d)
			copy(a.firstV, a.v)
		}
		a.residual = math.Sqrt(squares / a.stretch)
		if a.residual > numeric.Setback*last && a.mixer.Mixed() && a.iterations < a.settings.MaxIterations {
			a.mixer.Retreat(a.v)
			continue
		}
		reached := a.residual <= a.target || a.target == 0 && steps >= firstSteps
		precise := a.stretch*squares <= primalShare*a.tolerance()*a.checker.scale
		if reached && precise || steps >= mostSteps || a.iterations >= a.settings.MaxIterations || ctx.Err() != nil {
			break
		}
		last = a.residual
		kernel.Axpy(1, a.f, a.v)
		a.mixer.Step(a.v, a.f)
	}
	a.tally()
	kernel.WeightedAxpy(1, a.roots, a.d, a.x)
	kernel.WeightedAxpy(1, a.inverses, a.d, a.slope)
	kernel.WeightedAxpy(-1, a.inverses, a.v, a.slope)
	copy(a.v, a.f)

	a.place(a.x)
	a.dualResid = append(a.dualResid[:0], a.resid...)
	a.place(a.z)
	for _, p := range a.parts {
		copy(p.coef, a.z[p.lo:p.hi])
	}
	a.certificate = a.checker.certify(a.dualResid)
}

// apply sets d, z and f from v, and returns the squared length of f.
func (a *admm) apply() float64 {
	numbered, v, d := a.numbered, a.v[:len(a.ids)], a.d[:len(a.ids)]
	for i, id := range a.ids {
		numbered[id] = v[i]
	}
	a.arrow.solve(numbered)
	for i, id := range a.ids {
		d[i] = numbered[id]
	}
	copy(a.z, a.x)
	kernel.WeightedAxpy(1, a.steps, a.slope, a.z)
	kernel.WeightedAxpy(2, a.roots, d, a.z)
	kernel.WeightedAxpy(-1, a.roots, v, a.z)
	a.eachSubset(func(_ int, p *part) {
		p.shrinkSubset(a.z[p.lo:p.hi], a.steps[p.lo:p.hi], a.f[p.lo:p.hi], a.lambda, 1)
	})
	copy(a.f, a.z)
	kernel.Axpy(-1, a.x, a.f)
	kernel.Mul(a.inverses, a.f, a.f)
	kernel.Axpy(-1, d, a.f)
	return kernel.Dot(a.f, a.f)
}
