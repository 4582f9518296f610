package structured

import (
	"cmp"
	"context"
	"math"

	"example.com/riata/internal/solve"
)

const (
	// patience is how many checks in a row may fail to improve before a fit counts as stuck.
	patience = 50
	// longestBatch is the most lambdas that one pass over the design checks.
	longestBatch = 16
)

// These affect only the speed, and were set by timing.
const (
	// A batch has at most one lambda for this many rows of a group, which bounds its gradients by a share of X.
	rowsPerLambda = 8
	// leastBatch is for a quadratic loss, whose lambdas after the first need no product to begin.
	leastBatch = 3
	// The gap falls about as fast as the residual does. The target is these shares of what that ratio asks for,
	// after a failed check and for the next lambda. The ratio varies, so the target grows by targetGrowth at most.
	retrySafety, nextSafety, targetGrowth = 0.5, 0.6, 1.3
	// A working set that has just taken in a large residual is likely to be incomplete still. It is solved only
	// to these shares of the residual that was outside and inside it.
	roughOfOutside, roughOfInside = 0.1, 1e-4
)

// A candidate is a point that has been solved on the working set, and awaits its check.
type candidate struct {
	pending
	lambda, loss, residual float64
	iterations             int
	coefs                  [][]float64 // by part
	eta, resid             []float64
	gradient               []float64 // of the dual point, in the numbering
}

// path is the default method. It takes gradient steps, unless ADMM turns out to be faster.
func (e *engine) path(ctx context.Context, lambdas []float64, emit solve.Emit) error {
	done, err := e.batches(ctx, lambdas, emit)
	for i := done; i < len(lambdas) && err == nil; i++ {
		e.splitting().advance(ctx, lambdas[i])
		err = e.converge(ctx, false)
		if err == nil {
			err = e.emit(emit, i)
		}
	}
	return err
}

func (e *engine) splitting() *admm {
	if e.admm == nil {
		e.admm = newADMM(e)
	}
	return e.admm
}

// batches solves lambdas until gradient steps lose the race, and returns how many. Once it knows how well a
// working set must be solved, it solves a batch of lambdas on one set, and then checks them together.
func (e *engine) batches(ctx context.Context, lambdas []float64, emit solve.Emit) (done int, err error) {
	var candidates []*candidate
	for done < len(lambdas) && !e.race.lost() {
		batch := e.batch(lambdas[done:])
		for len(candidates) < len(batch) {
			candidates = append(candidates, &candidate{coefs: make([][]float64, len(e.parts)), gradient: make([]float64, e.size())})
		}
		solved := e.solveBatch(ctx, batch, candidates)
		for k := 0; k < len(solved) && e.admm == nil; k++ {
			e.check(solved[k])
			// Only the last candidate may drop members, since the others' non-zeros must stay in.
			if err := e.converge(ctx, k == len(solved)-1); err != nil {
				return done, err
			}
			if err := e.emit(emit, done); err != nil {
				return done, err
			}
			done++
		}
	}
	return done, nil
}

// batch returns the first lambdas: more of them, the dearer a check is beside a pass over the working set.
func (e *engine) batch(lambdas []float64) []float64 {
	size := 1
	if e.target > 0 && e.dense() {
		worth := 2 * e.whole[0].Stored() / (1 + 3*e.work.stored)
		if e.problem.Loss.Traits().Quadratic {
			worth = max(worth, leastBatch)
		}
		size = min(longestBatch, len(lambdas), e.x.Rows/e.x.Groups()/rowsPerLambda, worth)
	}
	for size > 1 && e.reach(lambdas[size-1], longestBatch+1) == 0 {
		size--
	}
	return lambdas[:max(1, size)]
}

// solveBatch returns the candidates that it has filled, with their gradients.
func (e *engine) solveBatch(ctx context.Context, lambdas []float64, candidates []*candidate) []*candidate {
	quadratic, solved := e.problem.Loss.Traits().Quadratic, 0
	if e.target > 0 {
		e.forecastSet(lambdas[len(lambdas)-1])
	}
	for ; solved < len(lambdas) && !e.race.lost(); solved++ {
		e.lambda, e.iterations = lambdas[solved], 0
		if solved > 0 && quadratic {
			e.work.resume(e.reach(e.lambda, 2))
		} else if e.target > 0 {
			e.work.begin(e.reach(e.lambda, 2))
		}
		e.eachPart(func(_ int, p *part) { copy(p.oldCoef, p.coef) })
		if e.target > 0 {
			e.iterate(ctx, 0)
		}
		e.before = [2]float64{e.lambda, e.before[0]}
		c := candidates[solved]
		for i, p := range e.parts {
			c.coefs[i] = append(c.coefs[i][:0], p.coef...)
		}
		c.lambda, c.loss, c.residual, c.iterations = e.lambda, e.loss, e.work.residual, e.iterations
		c.eta, c.resid = append(c.eta[:0], e.eta...), append(c.resid[:0], e.resid...)
	}
	candidates = candidates[:solved]
	if quadratic {
		e.predict(candidates)
	}
	var resids, gradients [][]float64
	for _, c := range candidates {
		e.swap(c)
		if quadratic {
			e.eachGroup(e.evaluateGroup)
			e.loss = sum(e.losses)
		}
		e.checker.prepare(&c.pending, e.resid)
		e.swap(c)
		resids, gradients = append(resids, c.dualPoint), append(gradients, c.gradient)
	}
	e.multiplyT(resids, gradients, nil)
	return candidates
}

// predict sets the candidates' eta, in one pass.
func (e *engine) predict(candidates []*candidate) {
	var coefs, etas [][]float64
	for _, c := range candidates {
		e.swap(c)
		coefs = append(coefs, e.coefficients(c.gradient)) // which is not yet in use
		e.swap(c)
		etas = append(etas, c.eta)
	}
	e.work.eachPanel(func(g int) { e.multiply(g, coefs, etas) })
}

// swap exchanges the engine's point for a candidate's.
func (e *engine) swap(c *candidate) {
	e.lambda, c.lambda, e.loss, c.loss = c.lambda, e.lambda, c.loss, e.loss
	e.eta, c.eta, e.resid, c.resid = c.eta, e.eta, c.resid, e.resid
	for i, p := range e.parts {
		p.coef, c.coefs[i] = c.coefs[i], p.coef
	}
}

// check moves to a candidate, and completes its certificate.
func (e *engine) check(c *candidate) {
	e.swap(c)
	e.work.residual, e.iterations = c.residual, c.iterations
	for _, p := range e.parts {
		p.gradient, p.oldGradient = p.oldGradient, p.gradient
	}
	e.certificate = e.checker.complete(&c.pending, c.gradient)
}

// improve follows a failed check. It admits the coefficients that should move, solves again, and checks again.
func (e *engine) improve(ctx context.Context, drop bool) {
	if e.race.lost() {
		e.splitting().retry(ctx)
		return
	}
	inside, outside := e.admit(drop)
	e.target = math.Hypot(inside, outside) * retrySafety * e.tolerance() / e.certificate.gap
	e.work.begin(0)
	e.iterate(ctx, max(roughOfOutside*outside, roughOfInside*inside))
	if e.problem.Loss.Traits().Quadratic {
		e.work.place(e.work.now.x)
	}
	e.certificate = e.checker.certify(e.resid)
}

// converge improves the point until its certificate is met, and then sets the next lambda's target.
func (e *engine) converge(ctx context.Context, drop bool) error {
	best, stuck := certificate{gap: math.Inf(1), objective: math.Inf(1)}, 0
	for {
		if err := e.report(ctx); err != nil {
			return err
		}
		stuck++
		if e.certificate.gap < best.gap || e.certificate.objective < best.objective {
			best, stuck = certificate{gap: min(best.gap, e.certificate.gap), objective: min(best.objective, e.certificate.objective)}, 0
		}
		if e.converged() || e.iterations >= e.settings.MaxIterations || stuck > patience {
			break
		}
		e.improve(ctx, drop)
	}
	if e.iterations > 0 && e.certificate.gap > 0 && e.work.residual > 0 {
		wanted := e.work.residual * nextSafety * e.tolerance() / e.certificate.gap
		e.target = min(targetGrowth*cmp.Or(e.target, e.work.residual), wanted)
	}
	return nil
}
