package private

import (
	"cmp"
	"slices"

	"example.com/riata/internal/mpc"
)

// A path is the model at one tau.
type path struct {
	*terms
	tau   float64
	whole *problem
	folds []*problem
	// largest is the least lambda that zeroes every penalised term, in the outcome's unit.
	largest mpc.Vec
	// top is a little above it, so that the path's first model is empty.
	top mpc.Vec
	// null is the solution there.
	null mpc.Vec
	// solved holds each view's solution at each lambda so far, and earlier does so for any search before rho was revised.
	solved, earlier map[*view][]mpc.Vec
	curve
}

// newPaths returns a path for each of the plan's taus.
func (f *fit) newPaths(whole *view, folds []*view) ([]*path, error) {
	f.report("finding the largest lambda")
	views, paths := append([]*view{whole}, folds...), make([]*path, len(f.taus))
	for k, tau := range f.taus {
		paths[k] = &path{terms: f.termsAt(tau), tau: tau, folds: make([]*problem, len(views)), solved: map[*view][]mpc.Vec{}}
		for _, v := range views {
			if err := f.checkPrices(paths[k].terms, v); err != nil {
				return nil, err
			}
		}
	}
	f.Each(len(paths)*len(views), func(i int) {
		p := paths[i/len(views)]
		p.folds[i%len(views)] = f.withLevels(f.newProblem(p.terms, views[i%len(views)]), f.spread)
	})
	for _, p := range paths {
		p.whole, p.folds = p.folds[0], p.folds[1:]
	}
	slopes, err := f.nullFits(paths)
	if err != nil {
		return nil, err
	}
	var originals mpc.Vec
	f.Together(func() { originals = f.originals(whole) }, func() {
		f.Each(len(paths), func(k int) { f.findLargest(paths[k], slopes[k]) })
	})
	f.Each(len(paths), func(k int) { f.holdRepeats(paths[k], originals) })
	return paths, f.failure()
}

func (f *fit) findLargest(p *path, slopes mpc.Vec) {
	var sizes, prices mpc.Vec
	f.Together(func() { sizes = f.Abs(p.collect(slopes)) }, func() {
		prices = f.Scale(f.Mask(p.whole.usable, p.perTerm(f.units)), func(i int) float64 {
			if price, _ := f.prices(p.list[i], p.whole.view); price > 0 {
				return 1 / price
			}
			return 0
		})
	})
	p.largest = f.Max(f.Product(sizes, prices), len(p.list))
	p.top = f.Scale(p.largest, func(int) float64 { return 1 + 0x1p-22 }).Add(f.Fill(1, max(1.0/(1<<curveBits), 8*f.resolution())))
}

// The bands of lambdas that are on no path.
const nullBand, pilotBand, chosenBand = -1, -2, -3

// nullFits gives each path its optimum with every penalised term at 0, and returns the loss's slopes there.
func (f *fit) nullFits(paths []*path) ([]mpc.Vec, error) {
	var distinct []*task
	tasks := make([]*task, len(paths))
	for k, p := range paths {
		list := slices.DeleteFunc(slices.Clone(p.list), func(t term) bool { return t.factor > 0 })
		if k > 0 && slices.Equal(list, tasks[k-1].list) {
			tasks[k] = tasks[k-1]
			continue
		}
		tasks[k] = f.nullTask(f.withLevels(f.newProblem(f.index(list), p.whole.view), f.spread))
		distinct = append(distinct, tasks[k])
	}
	// A lone intercept starts at its optimum, unless there is an offset. Each tau has the same free terms, or more.
	var err error
	if !slices.ContainsFunc(distinct[0].list, func(t term) bool { return t.group != common || t.column != f.ones() || f.shifted() }) {
		distinct[0].ridge = mpc.Zeros(len(distinct[0].list))
		f.differentiate(distinct, true)
	} else {
		f.planned++
		err = f.converge(distinct)
	}
	slopes := make([]mpc.Vec, len(paths))
	for k, p := range paths {
		p.null, slopes[k] = tasks[k].x.Gather(len(p.list), func(i int) int { return tasks[k].place(p.list[i].group, p.list[i].column) }), tasks[k].slopes
	}
	return slopes, cmp.Or(f.failure(), err)
}

// nullTask is for a problem that has no l1 penalty, where lambda only sets the slack.
func (f *fit) nullTask(p *problem) *task {
	small, start := f.Fill(1, 1e-3), mpc.Zeros(len(p.list))
	for i, one := range p.list {
		if one.column == f.ones() && (one.group == common || f.freeIntercepts()) && !f.family().Squared {
			start.Row(i, 1).Set(f.table.intercept)
		}
	}
	return f.newTask(p, lambdas{small, small, f.stiffest(), []int{nullBand}}, start)
}

// batchSize is the number of each path's lambdas to solve at once, of count in all, given the terms of all the paths.
// Few batches save rounds. Newton's method needs several, since it must start near its solution.
func (p *plan) batchSize(terms, count int) int {
	const batchTerms, newtonBatches, batchRows, batchEntries = 1 << 18, 4, 1 << 20, 3 << 23
	size, tasks := min(count, batchTerms/((p.folds+1)*terms)), (p.folds+1)*len(p.taus)
	if !p.family().Squared {
		size = min(size, (count+newtonBatches-1)/newtonBatches, batchRows/(tasks*p.rows), batchEntries/(tasks*p.metricEntries()))
	}
	return max(1, size)
}

// metricEntries is about the size of a metric's matrices.
func (p *plan) metricEntries() (entries int) {
	for _, g := range p.groups {
		entries += 3 * p.width() * min(p.width(), g.Rows)
	}
	return entries
}
