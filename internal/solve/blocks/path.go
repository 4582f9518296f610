package blocks

import (
	"cmp"
	"context"
	"math"

	"example.com/riata/internal/parallel"
	"example.com/riata/internal/solve"
)

// These affect only the speed, and were set by timing.
const (
	// widestStep is the smallest ratio of one lambda to the last. Wider steps get intermediate lambdas, which keep the
	// working set small, down to flatBelow of lambdaMax. intermediateTolerance is enough for them.
	widestStep, flatBelow, intermediateTolerance = 0.7, 1e-4, 3e-3
	// widestBatch is the smallest ratio of a batch's last lambda to the one before the batch.
	widestBatch = 0.65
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

// A solver follows one path.
type solver struct {
	descent
	settings solve.Settings
	screen   *screen
	spare    *workingSet
	lone     bool // whether one lambda was asked for
	nullFit
	// lambda is that of the current point, and before that of the set's earlier one, or 0 if there is none.
	lambda, before float64
	// points are the latest batch's. known is the residual from before it, at knownLambda.
	points      []*point
	known       []float64
	knownLambda float64
}

// A step is a lambda to solve, and its index among those asked for, or -1 for an intermediate one.
type step struct {
	lambda, tolerance float64
	index             int
}

func newSolver(p *Problem, settings solve.Settings, team *parallel.Team) *solver {
	settings.Tolerance = cmp.Or(settings.Tolerance, solve.DefaultTolerance)
	settings.MaxIterations = cmp.Or(settings.MaxIterations, solve.DefaultMaxIterations)
	m := newModel(p, team)
	s := &solver{settings: settings, spare: &workingSet{model: m}}
	s.workingSet, s.screen, s.norm, s.stretch = &workingSet{model: m}, newScreen(m), apart{}, 1
	if p.Together {
		s.norm = &together{}
	}
	s.matrix = newMatrix(m)
	s.at, s.tried, s.rows = m.newRowState(), m.newRowState(), make([]float64, m.columns*p.X.Rows)
	return s
}

// LambdaMax returns the smallest lambda at which every penalised coefficient is 0. Where the penalty is so nearly all
// ridge that there is none to speak of, it takes the l1 share to be solve.LeastL1Share.
func LambdaMax(ctx context.Context, p *Problem, settings solve.Settings) (float64, error) {
	team := parallel.NewTeam(settings.Threads)
	defer team.Close()
	s := newSolver(p, settings, team)
	err := s.fitNull(ctx)
	return s.lambdaMax, err
}

// Path solves the problem at each lambda, and emits the solutions in order, on the caller's goroutine.
// The lambdas must descend. The results do not depend on the number of threads.
func Path(ctx context.Context, p *Problem, lambdas []float64, settings solve.Settings, emit solve.Emit) error {
	team := parallel.NewTeam(settings.Threads)
	defer team.Close()
	s := newSolver(p, settings, team)
	if err := s.fitNull(ctx); err != nil {
		return err
	}
	first := 0
	s.lone = len(lambdas) == 1
	for ; first < len(lambdas) && lambdas[first] >= s.nullFrom*(1-lambdaRounding); first++ {
		null := s.points[0]
		null.lambda, null.index = lambdas[first], first
		if err := s.emit(null, emit); err != nil {
			return err
		}
	}
	if first == len(lambdas) {
		return nil
	}
	s.lambda = max(s.lambdaMax, lambdas[first])
	if start := settings.Start; start != nil {
		s.load(start)
		s.lambda = max(min(start.Lambda, s.lambdaMax), lambdas[first])
	}
	return s.follow(ctx, s.plan(lambdas, first), emit)
}

// follow solves the steps in batches, from the current point.
func (s *solver) follow(ctx context.Context, steps []step, emit solve.Emit) error {
	batch, start := s.firstBatch(steps, s.lambda), s.points[0]
	start.lambda, s.known = s.lambda, append(s.known, start.resid...)
	s.check(batch[len(batch)-1].lambda)
	s.resume(start)
	for len(batch) > 0 {
		steps = steps[len(batch):]
		next := batch[len(batch)-1].lambda
		following := s.firstBatch(steps, next)
		if len(following) > 0 {
			next = following[len(following)-1].lambda
		}
		if err := s.solveBatch(ctx, batch, next); err != nil {
			return err
		}
		for _, p := range s.points {
			if err := s.emit(p, emit); err != nil {
				return err
			}
		}
		batch = following
	}
	return nil
}

// plan lists the steps to lambdas[first:].
func (s *solver) plan(lambdas []float64, first int) (steps []step) {
	tolerance, previous := s.settings.Tolerance, s.lambda
	if s.Ridge > 0 {
		tolerance /= ridgeTightening
	}
	subdivide := s.settings.MaxIterations > fewIterations && s.Within == nil
	for i := first; i < len(lambdas); i++ {
		for subdivide && lambdas[i] > 0 && previous*widestStep > lambdas[i] && previous > flatBelow*s.lambdaMax {
			previous *= max(widestStep, math.Sqrt(lambdas[i]/previous))
			steps = append(steps, step{previous, max(tolerance, intermediateTolerance), -1})
		}
		steps, previous = append(steps, step{lambdas[i], tolerance, i}), lambdas[i]
	}
	return steps
}

// firstBatch returns the first steps, as many as one pass should certify. With the forecast, their residuals fill one
// bundle of lanes, or two if they have several columns.
func (s *solver) firstBatch(steps []step, from float64) []step {
	most, size := min(2, s.columns)*lanes/s.columns-1, min(1, len(steps))
	for size < min(most, len(steps)) && steps[size].lambda >= widestBatch*from {
		size++
	}
	return steps[:size]
}

// settleTies applies the tie rule. One move can open the way to another.
func (s *solver) settleTies() {
	const mostRounds = 8
	for round := 0; round < mostRounds && s.resplit(true); round++ {
	}
}

// exhaust minimises an objective with no l1 term as far as rounding lets it, where slopes are of the given size. A
// separable outcome has no minimum, and ends once the slopes are small and have stopped shrinking.
func (s *solver) exhaust(ctx context.Context, most int, size float64) (int, error) {
	const accuracy, patience, ample = 1e-13, 60, 0.01
	least, waited := math.Inf(1), 0
	return s.minimise(ctx, most, func() bool {
		waited++
		if s.violation < least/2 {
			least, waited = s.violation, 0
		}
		return s.violation <= max(accuracy*size, s.noise) || waited > patience && max(s.violation, s.freeSlopes) <= ample*s.settings.Tolerance*size
	})
}
