package structured

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/design"
	"example.com/riata/internal/parallel"
	"example.com/riata/internal/solve"
)

// An engine holds a fit as it moves along a path.
type engine struct {
	numbering
	problem  *Problem
	settings Settings
	team     *parallel.Team
	parts    []*part
	work     *workingSet
	checker  *checker
	race     race
	admm     *admm // nil until gradient steps have lost the race

	eta, resid, losses []float64 // the last by group
	loss               float64
	whole              []*design.Panel // every column of each block
	flat, gradient     []float64       // scratch, in the numbering

	measured bool // the parts' gradients are the loss's, at their coefficients

	lambda      float64
	before      [2]float64 // the last lambda, and the one before
	certificate certificate
	iterations  int
	target      float64 // the residual at which the certificate should be met
}

func newEngine(ctx context.Context, p *Problem, s Settings) (*engine, error) {
	s.Tolerance = cmp.Or(s.Tolerance, solve.DefaultTolerance)
	s.MaxIterations = cmp.Or(s.MaxIterations, solve.DefaultMaxIterations)
	e := &engine{numbering: newNumbering(p), problem: p, settings: s, before: [2]float64{math.NaN(), math.NaN()}}
	e.parts, e.flat, e.gradient = e.numbering.parts(p), make([]float64, e.size()), make([]float64, e.size())
	null, err := e.nullFit(ctx)
	if err != nil {
		return nil, err
	}
	e.team = parallel.NewTeam(s.Threads)
	e.eta, e.resid, e.losses = make([]float64, p.X.Rows), make([]float64, p.X.Rows), make([]float64, p.X.Groups())
	for s := range e.blocks() {
		panel := p.X.Panel(s - 1)
		for id := e.starts[s]; id < e.starts[s+1]; id++ {
			panel.Append(e.column(s, id))
		}
		e.whole = append(e.whole, panel)
	}
	e.whole[0].Team = e.team
	e.work, e.race = newWorkingSet(e), newRace(e)

	e.moveTo(null)
	e.checker = newChecker(e)
	if s.Start != nil {
		e.moveTo(s.Start)
	} else if s.Dasher {
		start := &solve.Solution{Intercept: null.Intercept}
		if p.LevelRidge > 0 { // features would take up distant levels at once, and give them back very slowly
			start.GroupIntercepts = null.GroupIntercepts
		}
		e.moveTo(start)
	}
	return e, nil
}

// mostFreeInNull is the most free features that are worth a factorisation, only to scale the tolerance.
const mostFreeInNull = 2000

// nullFit fits the free intercepts and the features of factor 0 alone. It adds a common part that its
// structure leaves free, unless that has features enough to fit most of the noise too.
func (e *engine) nullFit(ctx context.Context) (null *solve.Solution, err error) {
	p, s := e.problem, e.settings.Settings
	if len(e.parts[0].ids) == 0 {
		return &solve.Solution{}, nil
	}
	freeOnly := func(factors []float64) []float64 {
		only := slices.Repeat([]float64{math.Inf(1)}, p.X.Features)
		for j, factor := range factors {
			if factor == 0 {
				only[j] = 0
			}
		}
		return only
	}
	base := p.base()
	base.CommonFactors, base.DeviationFactors = freeOnly(p.CommonFactors), freeOnly(p.DeviationFactors)
	if !slices.Contains(p.DeviationFactors, 0) {
		base.DeviationWeights = nil
	}
	if free := e.parts[0].ids; len(free) <= min(mostFreeInNull, e.x.Rows/2) {
		for _, id := range free {
			if id > 0 && id < e.starts[1] {
				base.CommonFactors[e.column(0, id)] = 0
			}
		}
	}
	s.Start = nil
	err = solve.Path(ctx, &base, []float64{math.Inf(1)}, s, func(_ int, s *solve.Solution, _ []float64) error {
		null = s
		return nil
	})
	return null, err
}

// moveTo goes to the nearest allowed point to a solution.
func (e *engine) moveTo(s *solve.Solution) {
	coef := e.flatten(s)
	e.eachPart(func(_ int, p *part) {
		p.load(coef)
		p.shrink(p.f, p.coef, 0, 0)
		p.activate()
	})
	e.evaluate()
}

// coefficients sets flat to every coefficient, in the numbering, and returns it.
func (e *engine) coefficients(flat []float64) []float64 {
	clear(flat)
	e.eachPart(func(_ int, p *part) {
		for k, c := range p.coef {
			flat[p.ids[k]] = c * p.gains[k]
		}
	})
	return flat
}

func (e *engine) solution() *solve.Solution {
	coef, blocks := e.coefficients(e.flat), make([]solve.Block, 1+len(e.problem.DeviationWeights))
	e.spread(len(blocks), e.size(), func(_, s int) { blocks[s] = e.nonzeros(coef, s) })
	s := &solve.Solution{
		Lambda: e.lambda, Intercept: coef[0], Common: blocks[0],
		Loss: e.loss, Objective: e.certificate.objective, Gap: e.certificate.gap,
		Iterations: e.iterations, Converged: e.converged(),
	}
	for g := range e.problem.InterceptWeights {
		s.GroupIntercepts = append(s.GroupIntercepts, coef[e.starts[g+1]])
	}
	if len(blocks) > 1 {
		s.Deviations = blocks[1:]
	}
	return s
}

// emit hands over the solution with its intercepts divided by the tie rule, and the linear predictor
// to match. That differs only in a group with no rows, which has the common intercept alone.
func (e *engine) emit(emit solve.Emit, i int) error {
	s, base, eta := e.solution(), e.problem.base(), e.eta
	shift := base.SplitIntercepts(s)
	if shift != 0 && slices.Contains(e.x.Shares, 0) {
		eta = slices.Clone(eta)
		for g, share := range e.x.Shares {
			if share == 0 {
				floats.AddConst(shift, e.rows(eta, g))
			}
		}
	}
	return emit(i, s, eta)
}

func (e *engine) converged() bool { return e.certificate.gap <= e.tolerance() }

// tolerance is the gap that is enough. An error of some share in the penalty's weight leaves that share of the penalty.
func (e *engine) tolerance() float64 {
	if e.settings.Slack == 0 {
		return e.settings.Tolerance
	}
	const slackForGap = 0.05 // the gap also lets the objective itself be too high, so it gets only this share of the slack
	return max(e.settings.Tolerance, slackForGap*e.settings.Slack*(e.certificate.objective-e.loss)/e.checker.scale)
}

// report shows the current solution to the trace, and returns any reason to stop.
func (e *engine) report(ctx context.Context) error {
	if err := ctx.Err(); err != nil || e.settings.Trace == nil {
		return err
	}
	return e.settings.Trace(e.solution())
}

// spread calls run for each of n items, in a few runs of items if they are work enough to share.
func (e *engine) spread(n, work int, run func(worker, i int)) {
	const most, taskWork = 32, 1024 // set by timing
	tasks := min(n, most, 1+work/taskWork)
	e.team.For(tasks, func(worker, task int) {
		for i := task * n / tasks; i < (task+1)*n/tasks; i++ {
			run(worker, i)
		}
	})
}

func (e *engine) eachGroup(run func(g int)) {
	e.spread(e.x.Groups(), e.x.Rows, func(_, g int) { run(g) })
}

func (e *engine) eachPart(run func(i int, p *part)) {
	e.spread(len(e.parts), e.size(), func(_, i int) { run(i, e.parts[i]) })
}

// sum adds in order, so that no result depends on the number of threads.
func sum(values []float64) float64 {
	total := 0.0
	for _, v := range values {
		total += v
	}
	return total
}
