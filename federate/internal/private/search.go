package private

import (
	"cmp"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/internal/release"
	"example.com/riata/internal/mpc"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/tune"
)

// The default search in shares is smaller than a local fit's, since each of its models costs traffic. Its lambdas are a
// factor of 1.43 apart, which is close enough to keep the held-out error within 1%.
const defaultPathLength, defaultFolds = 14, 5

// searchOptions returns a study's options, with the size of the search written out.
func searchOptions(o riata.Options) riata.Options {
	if spec.CrossValidates(o) {
		o.Folds = cmp.Or(o.Folds, defaultFolds)
	}
	if len(o.Lambdas) == 0 {
		o.PathLength = cmp.Or(o.PathLength, defaultPathLength)
	}
	return o
}

// A curve is what cross-validation has found along one path. Each vector has an entry for each lambda, and
// all of them stay in shares.
type curve struct {
	// values holds the lambdas or, if relative is set, their ratios to the largest.
	values   []float64
	relative bool
	shared   lambdas
	// means and variances are those of the folds' errors, as integers with curveBits and varianceBits places.
	means, variances mpc.Vec
	// over marks the models that may not be released.
	over mpc.Vec
	// screened says that some might not be. Each lambda is then solved on all rows too, and kept in solutions.
	screened  bool
	solutions []solution
	// barred marks those that proved to break a limit once they were solved to the tolerance.
	barred mpc.Vec
	// atFloor says that the sites' limit on lambda ended the path.
	atFloor bool
	// asked counts the lambdas that the search has asked for. Any others were solved in case it would.
	asked int
}

// trim forgets the lambdas that were never asked for.
func (c *curve) trim() {
	n := c.asked
	c.values, c.shared, c.means, c.variances = c.values[:n], c.shared.slice(0, n), c.means.Slice(0, n), c.variances.Slice(0, n)
	if c.screened {
		c.over, c.solutions = c.over.Slice(0, n), c.solutions[:n]
	}
}

// The numbers of binary places in a mean error and in its variance, in the outcome's unit.
const curveBits, varianceBits = 30, 44

func (p *plan) pathLength() int { return cmp.Or(len(p.options.Lambdas), p.options.PathLength) }

// looksAhead returns how many lambdas past its end a path is solved for at once, in case it is extended. Each extension
// would take as many rounds as the whole path, so that pays where one batch has room, and small lambdas are not slow.
func (p *plan) looksAhead(terms int) int {
	more := p.pathLength()/2 + 1
	if !spec.ExtendsPath(p.options) || p.thin() || p.pathLength() < 2 || p.batchSize(terms, p.pathLength()+more) < p.pathLength()+more {
		return 0
	}
	return more
}

// extend scores further lambdas of some paths, as far as the floor.
func (f *fit) extend(stretches []*stretch) error {
	floor, _ := f.floor()
	terms := 0
	for _, s := range stretches {
		terms += len(s.list)
	}
	for _, s := range stretches {
		if s.relative {
			allowed := slices.DeleteFunc(slices.Clone(s.more), func(ratio float64) bool { return ratio < floor })
			s.atFloor, s.more = len(allowed) < len(s.more), allowed
		}
		if s.atFloor && s.values == nil {
			return f.refuseBelowFloor()
		}
		solved := min(len(s.more), len(s.values)-s.asked)
		s.asked, s.more = s.asked+len(s.more), s.more[solved:]
		if count := f.looksAhead(terms); count > 0 && s.relative && s.values == nil {
			ahead := tune.Beyond(s.more, floor)
			s.more = slices.Concat(s.more, ahead[:min(count, len(ahead))])
		}
	}
	stretches = slices.DeleteFunc(slices.Clone(stretches), func(s *stretch) bool { return len(s.more) == 0 })
	if len(stretches) == 0 {
		return nil
	}
	if err := f.shareLambdas(stretches); err != nil {
		return err
	}
	count := 0
	for _, s := range stretches {
		count, f.planned = max(count, len(s.more)), f.planned+len(s.more)
		if s.screened {
			f.planned += len(s.more)
		}
	}
	for from, size := 0, f.batchSize(terms, max(count, f.pathLength())); from < count; from += size {
		if err := f.score(stretches, from, from+size); err != nil {
			return err
		}
	}
	for _, s := range stretches {
		s.values, s.shared = append(s.values, s.more...), s.shared.then(s.lambda)
	}
	return f.failure()
}

// score fits a run of each stretch's lambdas in every fold, and adds them to the curves.
func (f *fit) score(stretches []*stretch, from, to int) error {
	var sets [][]*task
	folds, wholes := make([][]*task, len(stretches)), make([][]*task, len(stretches))
	for k, s := range stretches {
		for i := from; i < min(to, len(s.more)); i++ {
			var set []*task
			for _, fold := range s.folds {
				set = append(set, f.taskOn(s, fold, i))
			}
			sets, folds[k] = append(sets, set), append(folds[k], set...)
			if s.screened {
				whole := f.taskOn(s, s.whole, i)
				sets, wholes[k] = append(sets, []*task{whole}), append(wholes[k], whole)
			}
		}
	}
	if err := f.converge(sets...); err != nil {
		return err
	}
	f.Each(len(stretches), func(k int) {
		if len(folds[k]) > 0 {
			f.record(stretches[k].path, folds[k], wholes[k])
		}
	})
	return f.failure()
}

// leastYardstick is the largest lambda over the least yardstick of a search.
const leastYardstick = 16

// taskOn starts a stretch's i-th lambda from an earlier search's, from the last that was solved, or from the empty model.
func (f *fit) taskOn(s *stretch, p *problem, i int) *task {
	start, warm := s.null, s.relative && (i == 0 || !f.family().Squared)
	if earlier, place := s.earlier[p.view], len(s.values)+i; place < len(earlier) {
		start, warm = earlier[place], true
	} else if solved := s.solved[p.view]; solved != nil {
		start, warm = solved[len(solved)-1], true
	}
	t := f.newTask(p, s.lambda.slice(i, i+1), start)
	// A score does not feel a gradient any more where lambda is small, so there the yardstick stops shrinking.
	t.warm, t.tolerance, t.yardstick = warm, f.searchTolerance()/leastYardstick, t.yardstick.Times(mpc.Int(leastYardstick)).Add(s.largest)
	t.searching = f.searchTolerance() > 1e-4
	return t
}

// record adds solved lambdas to a path's curve.
func (f *fit) record(p *path, folds, wholes []*task) {
	for _, t := range slices.Concat(folds, wholes) {
		p.solved[t.view] = append(p.solved[t.view], t.x)
	}
	f.Together(func() {
		means, variances := f.summarise(folds, f.heldOutErrors(folds))
		p.means, p.variances = mpc.Concat(p.means, means), mpc.Concat(p.variances, variances)
	}, func() {
		if !p.screened {
			return
		}
		solutions := make([]solution, len(wholes))
		f.Each(len(wholes), func(k int) { solutions[k] = solution{wholes[k].x, f.gauge(wholes[k])} })
		p.over, p.solutions = mpc.Concat(p.over, f.breakLimits(p, solutions, release.CoarsestBits)), append(p.solutions, solutions...)
	})
}

// heldOutErrors returns the sum of each task's errors in its fold, over the weight of all rows, with squaresBits places.
func (f *fit) heldOutErrors(tasks []*task) mpc.Vec {
	if !f.family().Squared {
		return f.heldOutDeviances(tasks)
	}
	var blocks []block
	var vectors []mpc.Vec
	for _, t := range tasks {
		blocks, vectors = append(blocks, t.heldOut...), append(vectors, f.coefficients(t.terms, t.x)...)
	}
	// An error of 2^worstBits times the outcome's variance can never be chosen, and must not overflow.
	const worstBits = 22
	errors := f.Min(f.squares(blocks, vectors).Sums(len(f.groups)), f.Ones(len(tasks)).Times(mpc.Power(squaresBits+worstBits)))
	return f.Product(errors, joined(tasks, func(t *task) mpc.Vec { return t.training }))
}

// summarise returns the mean over folds of each lambda's error, and their variance, as tune.Summarize
// defines them.
func (f *fit) summarise(tasks []*task, errors mpc.Vec) (means, variances mpc.Vec) {
	const deviationBits = 26
	means = errors.Sums(f.folds)
	deviations := f.Mul(errors, joined(tasks, func(t *task) mpc.Vec { return t.overHeldRoot })).
		Minus(f.Mul(means.Stretch(f.folds), joined(tasks, func(t *task) mpc.Vec { return t.heldRoot })))
	f.Together(func() { means = f.Round(means, squaresBits-curveBits) }, func() {
		shortened := f.Truncate(deviations, mpc.Fraction+squaresBits-deviationBits)
		variances = f.Round(f.Reshare(f.Mul(shortened, shortened).Sums(f.folds)), 2*deviationBits-varianceBits)
	})
	return means, variances
}
