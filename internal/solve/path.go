package solve

import (
	"context"
	"math"
	"slices"

	"example.com/riata/internal/parallel"
)

// These affect only the speed, and were set by timing.
const (
	// widestStep is the smallest ratio of one lambda to the last. Wider steps get intermediate lambdas, which
	// keep the working set small, down to flatBelow of lambdaMax, where the solution hardly changes any more.
	widestStep, flatBelow = 0.75, 1e-4
	// intermediateTolerance is enough for a solution that is only a start for the next.
	intermediateTolerance = 1e-3
	// widestBatch is the smallest ratio of a batch's last lambda to the one before the batch.
	widestBatch = 0.55
	// A batch is solved again with half the tolerance, and tighter still after each failure that added no
	// variable. After mostFutile of those, rounding is taken to be the cause.
	futileTightening, mostFutile = 4, 8
)

const (
	// ridgeTightening divides the tolerance under ridge. Under l1 alone the objective is far better than its
	// gap shows, and with a ridge term it is not.
	ridgeTightening = 10
	// fewIterations is a limit so low that the caller must want it to bound all the work for a lambda.
	fewIterations = 100
	// lambdaRounding is how far a caller's copy of lambdaMax may have fallen short of it.
	lambdaRounding = 1e-12
)

// A path solves a Run by a working-set method. It solves a batch of lambdas on a set of variables that a forecast
// picked, as the strong rules would (Tibshirani et al. 2012). The full gradient then certifies each solution, or
// shows which variables were missed.
//
// It makes no pass over X itself, but goes in stages, between which the scheduler makes one.
type path struct {
	*solver
	run  Run
	next stage

	positive int // how many of the lambdas are solved by steps, or are above lambdaMax; the rest are 0
	// steps is those still to solve: the batch, then the following batch, and then the rest.
	steps, batch, following []step
	points                  []*point // the batch's
	tolerance               float64  // that the points were last solved to
	futile                  int
}

// A stage accepts the gradients of the residuals last proposed, and works until it has proposed more. It returns
// the stage to run once the checker's query has been answered, or nil at the end of the path.
type stage func(context.Context) (stage, error)

// A step is a lambda to solve, and its index among those asked for, or -1 for an intermediate one.
type step struct {
	lambda float64
	index  int
}

// begin returns the first stage, which fits the null model.
func (p *path) begin(team *parallel.Team) stage {
	return func(ctx context.Context) (stage, error) {
		p.solver = newSolver(p.run.Problem, p.run.Settings, team)
		if err := p.fitNull(ctx); err != nil {
			return nil, err
		}
		if p.resumes() {
			p.lambdaMax, p.nullFrom, p.checker.nullGradient = p.settings.Start.Lambda, math.Inf(1), p.settings.Start.Lambda
			return p.leaveNull(ctx)
		}
		p.proposeNull()
		return func(ctx context.Context) (stage, error) {
			p.acceptNull()
			return p.leaveNull(ctx)
		}, nil
	}
}

// resumes reports whether the path starts from a solution that is past lambdaMax, and has duality gaps throughout. That
// solution's lambda then serves as a scale, which spares the pass for the null gradient.
func (p *path) resumes() bool {
	from, lambdas := p.settings.Start, p.run.Lambdas
	return from != nil && len(from.Common.Index) > 0 && p.dual != nil && !p.exact && !slices.Contains(p.common, 0) &&
		len(lambdas) > 0 && lambdas[len(lambdas)-1] > 0 && from.Lambda >= widestBatch*lambdas[0] && !math.IsInf(from.Lambda, 1)
}

// leaveNull emits the lambdas at which the null fit is optimal, and forecasts the first batch.
func (p *path) leaveNull(ctx context.Context) (stage, error) {
	lambdas, first := p.run.Lambdas, 0
	for ; first < len(lambdas) && lambdas[first] >= p.nullFrom*(1-lambdaRounding); first++ {
		p.null.lambda, p.null.iterations = lambdas[first], 0
		if err := p.emit(first, p.null, p.nullCertificate); err != nil {
			return nil, err
		}
	}
	p.positive = len(lambdas)
	for p.positive > first && lambdas[p.positive-1] == 0 {
		p.positive--
	}
	p.start()
	p.steps = p.plan(lambdas[:p.positive], first)
	if len(p.steps) == 0 {
		return nil, p.solveAtZero(ctx)
	}
	p.following = firstBatch(p.steps, p.last.lambda)
	if found, shown := p.earlyEntrants(p.following[len(p.following)-1].lambda); shown {
		p.rebuild(found, false, p.last)
		return p.solveBatch(ctx)
	}
	p.checker.propose(p.set, nil, p.forecastResid(p.known, p.knownLambda, p.following))
	return func(ctx context.Context) (stage, error) {
		p.rebuild(p.checker.found(), false, p.last)
		return p.solveBatch(ctx)
	}, nil
}

// plan lists the steps to lambdas[first:].
func (s *solver) plan(lambdas []float64, first int) []step {
	var steps []step
	previous := s.last.lambda
	subdivide := s.settings.MaxIterations > fewIterations && (s.within == nil || !s.traits.Quadratic)
	for i := first; i < len(lambdas); i++ {
		for subdivide && s.tooWide(previous, lambdas[i]) {
			previous *= max(widestStep, math.Sqrt(lambdas[i]/previous))
			steps = append(steps, step{previous, -1})
		}
		steps, previous = append(steps, step{lambdas[i], i}), lambdas[i]
	}
	return steps
}

func (s *solver) tooWide(from, to float64) bool {
	return from*widestStep > to && from > flatBelow*s.lambdaMax
}

// firstBatch returns the first steps, as many as one pass should certify.
func firstBatch(steps []step, from float64) []step {
	if len(steps) == 0 {
		return nil
	}
	size := 1
	for size < min(forecastLane, len(steps)) && steps[size].lambda >= widestBatch*from {
		size++
	}
	// The batch that is left short goes first, where batches cost least.
	return steps[:(len(steps)-1)%size+1]
}

// solveBatch solves the next batch on the working set.
func (p *path) solveBatch(ctx context.Context) (stage, error) {
	p.batch, p.steps = p.following, p.steps[len(p.following):]
	if len(p.batch) == 0 {
		return nil, p.solveAtZero(ctx)
	}
	p.following = firstBatch(p.steps, p.batch[len(p.batch)-1].lambda)
	p.points, p.tolerance, p.futile = p.points[:0], p.settings.Tolerance, 0
	goals := make([]goal, len(p.batch))
	for i, step := range p.batch {
		tolerance := p.tolerance
		if step.index < 0 {
			tolerance = max(tolerance, intermediateTolerance)
		}
		p.points, goals[i] = append(p.points, p.newPoint(step.lambda)), p.goal(step.lambda, tolerance)
		if step.index >= 0 && len(p.run.Lambdas) == 1 && !p.traits.Quadratic {
			goals[i].modelGap = 0 // a lone lambda is worth the last steps, which its gap would not show
		}
	}
	if err := p.solveFresh(ctx, p.points, goals); err != nil {
		return nil, err
	}
	return p.proposeBatch(), nil
}

// proposeBatch proposes the batch's dual points, and the forecast for the following batch.
func (p *path) proposeBatch() stage {
	c, final := p.checker, len(p.points)-1
	scales := c.takeDualPoints(p.set, p.points)
	c.propose(p.set, scales, p.forecastResid(c.resid[final], p.points[final].lambda, p.following))
	return p.certifyBatch
}

// certifyBatch emits the batch if every gap is small enough, and otherwise solves again those that failed.
func (p *path) certifyBatch(ctx context.Context) (stage, error) {
	certificates, enough := p.checker.certify(p.points, p.settings.Slack), p.settings.Tolerance
	if p.ridge > 0 {
		enough /= ridgeTightening
	}
	var failed []*point
	for i, at := range p.points {
		if p.batch[i].index >= 0 && certificates[i].gap > enough && !certificates[i].withinSlack && at.iterations < p.settings.MaxIterations {
			failed = append(failed, at)
		}
	}
	live := append(slices.Clone(p.points), p.last)
	if p.earlier != nil {
		live = append(live, p.earlier)
	}
	done, size := len(failed) == 0 || p.futile == mostFutile, len(p.set.cols)
	p.rebuild(p.checker.found(), !done, live...)
	if done {
		return p.finishBatch(ctx, certificates)
	}
	if len(p.set.cols) == size {
		p.futile++
	} else {
		p.widenMargin()
	}
	p.tolerance /= 2 * float64(1+futileTightening*p.futile)
	if err := p.solveAgain(ctx, failed, p.tolerance); err != nil {
		return nil, err
	}
	return p.proposeBatch(), nil
}

func (p *path) finishBatch(ctx context.Context, certificates []certificate) (stage, error) {
	p.narrowMargin()
	middle := (len(p.points) - 1) / 2
	p.known, p.knownLambda = append(p.known[:0], p.checker.resid[middle]...), p.points[middle].lambda
	for i, at := range p.points {
		if index := p.batch[i].index; index >= 0 {
			if err := p.emit(index, at, certificates[i]); err != nil {
				return nil, err
			}
		}
		p.advance(at)
	}
	return p.solveBatch(ctx)
}

// solveAtZero solves for any lambdas of 0, where there is no penalty and so no duality gap.
func (p *path) solveAtZero(ctx context.Context) error {
	for index := p.positive; index < len(p.run.Lambdas); index++ {
		at, c := p.last, p.checker
		p.rebuild([][]variable{p.variablesUpTo(math.MaxFloat64)}, true, at)
		at.iterations = 0
		if err := p.fitUnpenalised(ctx, at, p.settings.MaxIterations); err != nil {
			return err
		}
		loss := p.evaluate(at.eta, c.w)
		if err := p.emit(index, at, certificate{loss: loss, objective: loss + p.set.levelTerm(at.coef), gap: c.violation(p.set, at) / c.nullGradient}); err != nil {
			return err
		}
	}
	return nil
}

func (p *path) emit(index int, at *point, c certificate) error {
	solution, eta := p.solution(at, c)
	return p.run.Emit(index, solution, eta)
}
