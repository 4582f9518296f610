package solve

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"example.com/riata/internal/design"
	"example.com/riata/internal/parallel"
)

// teamEntries is the size of X below which the loops of a squared loss end before a second thread could
// pay its way. It was set by timing.
const teamEntries = 1 << 16

// An Emit receives the solution at lambdas[i], and the linear predictor, without the offset, of every
// row, including those of weight 0. eta is valid only during the call. An error stops the path.
type Emit = func(i int, s *Solution, eta []float64) error

// ErrEnough, from an Emit, ends that path alone. It is returned once any others have ended too.
var ErrEnough = errors.New("the rest of the path is not needed")

// A Run is a problem to solve at each of some descending lambdas.
type Run struct {
	Problem  *Problem
	Lambdas  []float64
	Settings Settings
	Emit     Emit
}

// Path solves the problem at each lambda, and emits the solutions in order, on the caller's goroutine.
// The lambdas must descend. The results do not depend on the number of threads.
func Path(ctx context.Context, problem *Problem, lambdas []float64, settings Settings, emit Emit) error {
	return Paths(ctx, []Run{{problem, lambdas, settings, emit}}, settings.Threads)
}

// Paths solves runs on views of one design.Store, such as folds, taus and outcomes, which share every pass over
// it. Each emits exactly what it would alone, in order, but different runs may emit at once. All are in
// memory together, and any other first error stops them all. threads takes the place of the runs' own.
func Paths(ctx context.Context, runs []Run, threads int) error {
	if len(runs) == 0 {
		return nil
	}
	paths := make([]*path, len(runs))
	for k, run := range runs {
		if !run.Problem.X.SharesStore(runs[0].Problem.X) {
			return errors.New("paths that are solved together must share their matrix")
		}
		paths[k] = &path{run: run}
	}
	_, err := schedule(ctx, paths, threads)
	return err
}

// LambdaMax returns the smallest lambda at which every penalised coefficient is 0. Where the penalty
// is so nearly all ridge that there is none to speak of, it takes the l1 share to be LeastL1Share.
func LambdaMax(ctx context.Context, problem *Problem, settings Settings) (float64, error) {
	p := &path{run: Run{Problem: problem}}
	if _, err := schedule(ctx, []*path{p}, settings.Threads); err != nil {
		return 0, err
	}
	return p.lambdaMax, nil
}

// schedule takes the paths to their ends, and returns how many passes over X that took. In each round every
// path works until it has proposed residuals, and one pass then gives them all their gradients. Several paths
// work side by side, and a lone one shares its own loops among the threads.
func schedule(ctx context.Context, paths []*path, threads int) (passes int, err error) {
	team := parallel.NewTeam(threads)
	defer team.Close()
	var own *parallel.Team
	if len(paths) == 1 {
		if p := paths[0].run.Problem; p.X.Rows*p.X.Features < teamEntries && p.Loss.Traits().Quadratic {
			team = nil
		}
		own = team
	}
	for _, p := range paths {
		p.next = p.begin(own)
	}
	for ; ; passes++ {
		errs := make([]error, len(paths))
		parallel.For(threads, len(paths), func(_, k int) {
			p := paths[k]
			p.next, errs[k] = p.next(ctx)
			if p.next == nil {
				p.release(p.points...)
			}
		})
		paths = slices.DeleteFunc(paths, func(p *path) bool { return p.next == nil })
		for _, failure := range errs {
			if failure != nil && !errors.Is(failure, ErrEnough) {
				return passes, failure
			}
			err = cmp.Or(err, failure)
		}
		if len(paths) == 0 {
			return passes, err
		}
		queries := make([]*design.Query, len(paths))
		for k, p := range paths {
			queries[k] = &p.checker.query
		}
		design.Screen(team, queries...)
	}
}
