package solve

import (
	"cmp"
	"math"
	"slices"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/parallel"
)

// These affect only the speed, and were set by timing.
const (
	// A variable joins the working set once its forecast gradient reaches the margin, as a share of its bound.
	firstMargin, narrowestMargin, widestMargin = 0.8, 0.82, 0.5
	// The margin narrows after each good forecast. It widens faster after a bad one, which costs a pass.
	marginNarrowing, marginWidening = 0.03, 0.08
	// Descent pays little for a variable that stays at 0, and much for one that was missed.
	sweepingMargin = 0.8
	// longestForecast is how many times its base a forecast may extend a line.
	longestForecast = 4
)

// A solver holds a problem's working set, its latest solutions and the engines that find the next.
type solver struct {
	*model
	problem  *Problem
	settings Settings
	splitter *splitter
	checker  *checker
	newton   *newton
	descent  descent
	sweeping bool // whether descent has the current batch
	nullFit

	set, everything *workingSet // everything is nil until the working set has grown to that
	// last and earlier are the two latest solutions, which predict the next. earlier may be nil.
	last, earlier *point
	// known is a residual from before the batch, and knownLambda its lambda.
	known, forecast     []float64
	knownLambda, margin float64

	// Scratch space.
	spare  []*point
	copied point
	// noDeviations is shared by the solutions that have none.
	noDeviations []Block
}

func newSolver(problem *Problem, settings Settings, team *parallel.Team) *solver {
	settings.Tolerance = cmp.Or(settings.Tolerance, DefaultTolerance)
	settings.MaxIterations = cmp.Or(settings.MaxIterations, DefaultMaxIterations)
	m := newModel(problem, team)
	s := &solver{model: m, problem: problem, settings: settings, margin: firstMargin, splitter: newSplitter(m), set: m.newWorkingSet(m.variablesUpTo(0))}
	old := leftovers.get()
	s.spare, s.checker = old.points, newChecker(m, s.set, settings.Tolerance, old.query)
	s.newton = &newton{arrow: newArrow(m, s.splitter, old), newtonScratch: old.newton}
	s.descent = descent{model: m, splitter: s.splitter, set: m.newWorkingSet(nil), momentum: leastMomentum, descentScratch: old.descent}
	const harmless = 1e-5 // share of the tolerance
	s.descent.harmless = max(Rounding, harmless*settings.Tolerance)
	return s
}

// start sets the point that the path leaves from.
func (s *solver) start() {
	s.last, s.known = s.null, s.nullResid
	s.last.lambda = s.lambdaMax
	if from := s.settings.Start; from != nil {
		s.load(from)
		s.last.lambda = min(from.Lambda, s.lambdaMax)
		s.evaluate(s.last.eta, s.known)
	}
	s.knownLambda = s.last.lambda
}

func (s *solver) newPoint(lambda float64) *point {
	p := &point{}
	if last := len(s.spare) - 1; last >= 0 {
		p, s.spare = s.spare[last], s.spare[:last]
	}
	p.lambda, p.iterations, p.settled, p.dual = lambda, 0, false, p.dual[:0]
	return p
}

// advance makes p the latest solution.
func (s *solver) advance(p *point) {
	if s.earlier != nil {
		s.spare = append(s.spare, s.earlier)
	}
	s.earlier, s.last = s.last, p
}

// forecastResid forecasts r/lambda at the end of the next batch, over the margin. Between changes of the
// active set the residual r of a lasso is linear in lambda, and so r/lambda is linear in 1/lambda.
func (s *solver) forecastResid(resid []float64, lambda float64, next []step) []float64 {
	if len(next) == 0 {
		return nil
	}
	end := next[len(next)-1].lambda
	s.forecast = each.Resize(s.forecast, len(resid))
	clear(s.forecast)
	if lambda >= s.knownLambda || end >= lambda {
		kernel.Axpy(1/end/s.margin, resid, s.forecast)
		return s.forecast
	}
	reach := min(longestForecast, (1/end-1/lambda)/(1/lambda-1/s.knownLambda))
	kernel.Axpy((1+reach)/lambda/s.margin, resid, s.forecast)
	kernel.Axpy(-reach/s.knownLambda/s.margin, s.known, s.forecast)
	return s.forecast
}

func (s *solver) widenMargin() { s.margin = max(widestMargin, s.margin-marginWidening) }

func (s *solver) narrowMargin() {
	s.margin = min(narrowestMargin, s.margin+marginNarrowing)
	if s.sweeping {
		s.margin = min(s.margin, sweepingMargin)
	}
}

// rebuild makes the working set those found, the unpenalised, and the non-zeros of the points, which
// it carries over. With keep set, no variable leaves.
func (s *solver) rebuild(found [][]variable, keep bool, points ...*point) {
	if s.set == s.everything {
		return
	}
	kept := s.set.variables(func(k int) bool {
		return keep || s.set.free(k) || slices.ContainsFunc(points, func(p *point) bool { return p.coef[k] != 0 })
	})
	set := s.newWorkingSet(kept, found...)
	// Once three fifths of the variables are in, the rest cost less to carry than to forecast.
	possible := s.x.Features
	if s.problem.DeviationWeights != nil {
		possible *= s.blocks()
	}
	if 5*len(set.cols) > 3*possible {
		set = s.newWorkingSet(s.variablesUpTo(math.MaxFloat64))
		s.everything = set
	}
	carry(s.set, set, points...)
	s.set = set
}
