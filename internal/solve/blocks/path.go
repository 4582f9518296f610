package blocks

import (
	"cmp"
	"context"
	"math"

	"example.com/riata/internal/parallel"
	"example.com/riata/internal/solve"
)

// These affect only the speed, and were set by timing.
var (
	// widestStep is the smallest ratio of one lambda to the last. Wider steps get intermediate lambdas, which keep the
	// working set small, down to flatBelow of lambdaMax. intermediateTolerance is enough for them.
	widestStep, flatBelow, intermediateTolerance = 0.7, 1e-4, 3e-3
	// A slope is expected to near its bound at most fastestSlope times as fast as the bound falls, which the strong
	// rule (Tibshirani et al. 2012) takes to be 1. The working set has none below widestMargin of its bound, and all
	// above narrowestMargin, so that it has those that tie.
	fastestSlope, widestMargin, narrowestMargin = 2.0, 0.6, 0.97
)

const (
	// aim is the share of the tolerance that the steps aim for, so that rounding seldom fails the certificate.
	aim = 0.9
	// ridgeTightening divides the tolerance under ridge. Under l1 alone the objective is far better than its
	// gap shows, and with a ridge term it is not.
	ridgeTightening = 10
	// mostFutile is how many times a lambda is solved again with no new variable, before rounding is taken to be the cause.
	mostFutile = 4
	// fewIterations is a limit so low that the caller must want it to bound all the work for a lambda.
	fewIterations = 100
	// lambdaRounding is how far a caller's copy of lambdaMax may have fallen short of it.
	lambdaRounding = 1e-12
)

// A solver follows one path.
type solver struct {
	descent
	settings solve.Settings
	spare    *workingSet
	nullFit
	// lambda is that of the current point, and before that of the set's earlier one, or 0 if there is none.
	lambda, before float64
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
	if p.X.Sparse() {
		s.matrix = newSparseMatrix(s.screen)
	} else {
		s.matrix = newDenseMatrix(s.screen)
	}
	for _, vector := range []*[]float64{&s.at.eta, &s.at.resid, &s.tried.eta, &s.tried.resid, &s.rows} {
		*vector = make([]float64, m.columns*p.X.Rows)
	}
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
	i := 0
	for ; i < len(lambdas) && lambdas[i] >= s.nullFrom*(1-lambdaRounding); i++ {
		solution, eta := s.solution(lambdas[i], s.nullCertificate)
		if err := emit(i, solution, eta); err != nil {
			return err
		}
	}
	if i == len(lambdas) {
		return nil
	}
	s.lambda = max(s.lambdaMax, lambdas[i])
	if start := settings.Start; start != nil {
		s.load(start)
		s.lambda = max(min(start.Lambda, s.lambdaMax), lambdas[i])
	}
	s.check(s.lambda, s.towards(s.lambda, lambdas[i]))
	for i < len(lambdas) {
		lambda, tolerance := s.towards(s.lambda, lambdas[i]), s.settings.Tolerance
		asked, next := lambda == lambdas[i], lambdas[min(i+1, len(lambdas)-1)]
		if !asked {
			tolerance, next = max(tolerance, intermediateTolerance), lambdas[i]
		}
		c, err := s.solve(ctx, lambda, s.towards(lambda, next), tolerance)
		if err != nil {
			return err
		}
		if asked {
			solution, eta := s.solution(lambda, c)
			if err := emit(i, solution, eta); err != nil {
				return err
			}
			i++
		}
	}
	return nil
}

// towards returns the next lambda to solve on the way from one to another.
func (s *solver) towards(from, to float64) float64 {
	if to == 0 || from*widestStep <= to || from <= flatBelow*s.lambdaMax || s.Within != nil || s.settings.MaxIterations <= fewIterations {
		return to
	}
	return from * max(widestStep, math.Sqrt(to/from))
}

// solve goes to the solution at lambda, and leaves a working set that suits the next.
func (s *solver) solve(ctx context.Context, lambda, next, tolerance float64) (c certificate, err error) {
	if s.Ridge > 0 {
		tolerance /= ridgeTightening
	}
	s.setLambda(lambda)
	s.extrapolate(lambda)
	s.reweigh(false)
	iterations := 0
	for goal, futile := aim*tolerance, 0; futile < mostFutile; {
		var steps int
		if left := s.settings.MaxIterations - iterations; lambda == 0 {
			steps, err = s.exhaust(ctx, left, s.nullGradient)
		} else {
			steps, err = s.minimise(ctx, left, func() bool { return s.estimate() <= goal || s.violation <= s.noise })
		}
		if err != nil {
			return c, err
		}
		iterations += steps
		s.settleTies()
		s.refresh()
		missed := s.check(lambda, next)
		c = s.certify(lambda)
		c.iterations = iterations
		if c.gap <= tolerance || iterations >= s.settings.MaxIterations {
			break
		}
		if !missed {
			goal /= 4
			futile++
		}
	}
	return c, nil
}

// extrapolate extends the line through the last two solutions to lambda, if the objective is lower there.
func (s *solver) extrapolate(lambda float64) {
	const longest = 3 // times the last step
	line := zeros(s.direction, len(s.coef))
	s.direction = line
	if s.before > s.lambda {
		reach := min(longest, (s.lambda-lambda)/(s.before-s.lambda))
		for e, b := range s.coef {
			if b != 0 {
				line[e] = reach * (b - s.earlier[e])
			}
		}
	}
	copy(s.earlier, s.coef)
	s.before, s.lambda = s.lambda, lambda
	s.norm.survey(&s.face)
	s.leaving = s.leaving[:0]
	s.search(line, 1)
}

// check takes every slope at the current point, and makes the working set for the next lambda. It reports whether the
// old one lacked a variable that should have moved.
func (s *solver) check(lambda, next float64) (missed bool) {
	threshold := min(narrowestMargin*next, max(widestMargin*next, next-fastestSlope*(lambda-next)))
	fresh := s.adopt(s.screen.pass(s.at.resid, request{set: s.workingSet, threshold: threshold}))
	s.setLambda(lambda)
	for _, v := range fresh {
		missed = missed || s.size(s.entries(s.slope, int(v))) > s.bound[int(v)*s.columns]
	}
	return missed
}

// adopt makes the variables found the working set, and returns the places of those that are new to it.
func (s *solver) adopt(found []finding) []int32 {
	fresh := s.spare.fill(found, s.workingSet)
	s.workingSet, s.spare = s.spare, s.workingSet
	s.matrix.follow(s.workingSet)
	s.pairs = s.pairs[:0]
	if s.weights != nil {
		s.weigh(fresh)
	}
	return fresh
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

func sumOfMagnitudes(values []float64) (sum float64) {
	for _, value := range values {
		sum += math.Abs(value)
	}
	return sum
}
