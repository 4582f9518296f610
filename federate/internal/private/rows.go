package private

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"example.com/riata/federate/internal/job"
	"example.com/riata/internal/mpc"
)

// This file takes gradients and curvatures from the rows, where the loss is not squared.

// The numbers of binary places in a value for each row, in a standardised feature, and in what multiplies that. Their
// products can be shortened. Linear predictors are in doublings, which is what Exp2 takes.
const rowBits, featureBits, effectBits = mpc.SeriesBits, 30, 36

// A rowTable is the source's rows in order of group, and of falling time within it if there are times.
type rowTable struct {
	rows mpc.Vec
	// sizes counts each group's rows. y is the outcome, yLog2 is that times log(2), and weights have a mean of 1.
	sizes                    []int
	y, yLog2, shift, weights mpc.Vec
	// held has the weights of each fold's own rows, with 0 for the others. inFold has 1 for them.
	held, inFold []mpc.Vec
	// mean and variance are the outcome's. intercept is a first guess at the model's.
	mean, variance, intercept mpc.Vec
	// saturated is each row's least possible loss.
	saturated mpc.Vec
	ties      *ties
}

// A sample is a view's rows.
type sample struct {
	// standardised holds each group's rows and columns, held out or not.
	standardised []block
	// omega is each training row's weight, scaled to add up to 2^sumBits, and factor is that scale.
	omega, factor mpc.Vec
	// excluded is the weight of each row that is held out.
	excluded mpc.Vec
	risks    *riskSets
}

// sumBits is even, and 2^sumBits is at least the number of rows. So a mean is a shift, and so is its root.
func (p *plan) sumBits() uint { return uint(bits.Len(uint(p.rows-1))+1) &^ 1 }

// rowConstant returns a number with rowBits places.
func rowConstant(v float64) mpc.Word { return mpc.Nearest(math.Ldexp(v, rowBits)) }

// rowProduct multiplies values with rowBits places.
func (s *session) rowProduct(x, y mpc.Vec) mpc.Vec { return s.Shorten(s.Mul(x, y), rowBits) }

// meanOf returns the weighted mean of a value for each of the table's rows.
func (f *fit) meanOf(x mpc.Vec) mpc.Vec {
	return f.overRows(mpc.Partial{f.Dot(f.table.weights, x)})
}

// overRows divides sums, with twice rowBits places, by the number of rows.
func (f *fit) overRows(sums mpc.Partial) mpc.Vec {
	const kept = 40
	return f.Truncate(f.Truncate(sums, 2*rowBits-kept).Partial().Times(mpc.Fixed(1/float64(f.rows))), kept)
}

var errFlatOutcome = job.Refuse("the outcome is the same in every row, or in all the training rows of a fold, so there is nothing to fit; " +
	"if it is rare, name one lambda")

// arrange makes the table, for a loss that needs one.
func (f *fit) arrange() error {
	if f.family().Squared {
		return nil
	}
	f.report("arranging the rows")
	n, shared, cellOf := f.rows, f.sharedWidth(), f.source.cellOf
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(cellOf[a], cellOf[b]) })
	t := &rowTable{sizes: make([]int, len(f.groups)), weights: f.Ones(n).Times(mpc.Power(rowBits)), shift: mpc.Zeros(n)}
	f.table = t
	for cell, rows := range f.cells {
		t.sizes[cell/f.cellsPerGroup()] += rows
	}
	t.rows = f.source.rows.Gather(n*shared, func(i int) int { return order[i/shared]*shared + i%shared })
	if f.weighted() {
		t.weights = f.weighing.values.At(order)
	}
	if f.shifted() {
		t.shift = f.source.extras[extraShift].At(order)
	}
	for fold := range f.folds {
		t.inFold = append(t.inFold, f.Ones(1).Gather(n, func(i int) int { return -max(cellOf[order[i]]%f.folds-fold, fold-cellOf[order[i]]%f.folds) }))
	}
	if f.family().Survival {
		f.sortByTime(f.source.extras[extraTime].At(order))
	}
	f.source.rows = mpc.Vec{}
	f.describeOutcome()
	if f.breaks(f.flatMargins()) {
		return errFlatOutcome
	}
	return nil
}

func (f *fit) describeOutcome() {
	t, n := f.table, f.rows
	raw := t.rows.Gather(n, func(i int) int { return i*f.sharedWidth() + f.response() })
	unit := func(factor float64) mpc.Vec {
		return f.Truncate(raw.Partial().Times(mpc.Fixed(factor*math.Sqrt(float64(n)))), 2*mpc.Fraction-rowBits)
	}
	f.Together(func() { t.y = unit(1) }, func() { t.yLog2 = unit(math.Ln2) }, func() {
		if f.folds > 0 {
			t.held = pieces(f.Mask(mpc.Concat(t.inFold...), t.weights.Tile(f.folds)), slices.Repeat([]int{n}, f.folds))
		}
	})
	var squares, shift mpc.Vec
	f.Together(func() { t.mean = f.meanOf(t.y) }, func() { squares = f.meanOf(f.rowProduct(t.y, t.y)) }, func() { shift = f.meanOf(t.shift) })
	t.variance, t.saturated = squares.Sub(f.Product(t.mean, t.mean)), mpc.Zeros(n)
	rowLosses[f.options.Family].prepare(f, shift)
}

// flatMargins is negative if some training rows have no event or count, or have only events.
func (f *fit) flatMargins() mpc.Vec {
	t := f.table
	// Rounding leaves each row a last place or two, so less than this much for each is nothing.
	nothing := f.Ones(1).Times(mpc.Int(4 * f.rows)).Times(mpc.Power(rowBits))
	var sums mpc.Partial
	for _, held := range append(slices.Clip(t.held), mpc.Zeros(f.rows)) {
		sums = append(sums, f.Dot(t.weights.Sub(held), t.y))
		if f.family().Labelled {
			sums = append(sums, f.Dot(t.weights.Sub(held), f.Ones(f.rows).Times(mpc.Power(rowBits)).Sub(t.y)))
		}
	}
	return f.Reshare(sums).Sub(nothing.Tile(len(sums)))
}

// newSample standardises the table as a view does.
func (f *fit) newSample(v *view, fold int) (s sample) {
	t, width := f.table, f.width()
	s.excluded = mpc.Zeros(f.rows)
	if fold != wholeTable {
		s.excluded = t.held[fold]
	}
	f.Together(func() {
		// A view's gains leave a column's squares adding up to 1. Here their mean is 1.
		root := f.Scale(f.Product(v.training, v.overRoot), func(int) float64 { return math.Sqrt(float64(f.rows)) })
		gains := f.Product(v.gains, root.Tile(width))
		rows := f.Truncate(f.Mul(f.centre(f.centring(v.means), t.rows), gains.Tile(f.rows)), gainBits+mpc.Fraction-featureBits)
		for _, size := range t.sizes {
			own := rows.Slice(0, size*width)
			s.standardised, rows = append(s.standardised, block{own, transposed(own, size, width), true}), rows.Slice(own.Len(), rows.Len())
		}
	}, func() {
		s.factor = f.Scale(v.overTraining, func(int) float64 { return math.Ldexp(1, int(f.sumBits())) / float64(f.rows) })
		s.omega = f.Product(t.weights.Sub(s.excluded), s.factor.Tile(f.rows))
	}, func() {
		if f.family().Survival {
			s.risks = f.newRiskSets(fold)
		}
	})
	return s
}

// An evaluation is what the rows say at a task's coefficients.
type evaluation struct {
	rowValues
	// eta is each row's linear predictor. loss is the mean, and objective adds the penalty.
	eta, loss, objective mpc.Vec
}

// slabRows is about how many rows are evaluated at a time, over all tasks.
const slabRows = 1 << 18

// inSlabs runs a pass over the rows for each of so many tasks, sharing rounds as far as memory allows.
func (f *fit) inSlabs(tasks int, pass func(k int)) {
	for from, size := 0, max(1, slabRows/f.rows); from < tasks; from += size {
		f.Each(min(size, tasks-from), func(k int) { pass(from + k) })
	}
}

// evaluate sets the tasks' slopes and evaluations. With fresh set, those of one problem have the same.
func (f *fit) evaluate(tasks []*task, fresh bool) {
	most := 1
	if fresh {
		most = len(tasks)
	}
	teams := teamsBy(tasks, most, func(t *task) *problem { return t.problem })
	f.inSlabs(len(teams), func(k int) {
		t := teams[k][0]
		effects := f.Truncate(t.totals(t.x).Partial().Times(mpc.Fixed(math.Log2E)), 2*mpc.Fraction-effectBits)
		eta := f.Shorten(f.forward(t.standardised, pieces(effects, slices.Repeat([]int{f.width()}, len(f.groups)))), featureBits+effectBits-rowBits)
		eta.SetSum(eta, f.table.shift)
		values := rowLosses[f.options.Family].at(f, &t.sample, eta)
		sums := append(f.backward(t.standardised, values.residuals).Times(mpc.Power(rowBits-featureBits)), values.sum)
		means := f.Truncate(sums, 2*rowBits+f.sumBits()-mpc.Fraction)
		for _, t := range teams[k] {
			t.slopes, t.fitted = means.Slice(0, len(t.ownAt)), evaluation{rowValues: values, eta: eta, loss: means.Row(len(t.ownAt), 1)}
		}
	})
}

// hessian returns each group's block of the loss's curvature.
func (f *fit) hessian(t *task) []block {
	if f.family().Squared {
		return t.groups
	}
	columns, curvatures := make([]mpc.Vec, len(f.groups)), t.fitted.curvatures.Add(f.Shorten(t.fitted.guard().Partial(), t.guardBits))
	for g, b := range t.standardised {
		columns[g] = b.columns
	}
	if t.fitted.centred != nil {
		columns, curvatures = t.fitted.centred(columns, curvatures)
	}
	width := f.width()
	times := func(factors mpc.Vec) mpc.Partial {
		products := make(mpc.Partial, 0, f.rows*width)
		for g, own := range pieces(factors, f.table.sizes) {
			for j := range width {
				products = append(products, f.Mul(columns[g].Row(j, own.Len()), own)...)
			}
		}
		return products
	}
	lengths := make([]int, len(columns))
	for g := range lengths {
		lengths[g] = columns[g].Len()
	}
	if f.wide() {
		roots := f.root(curvatures.Times(mpc.Power(mpc.Fraction-rowBits)), -12, 13, mpc.Fair+1)
		matrices := pieces(f.Truncate(times(roots), featureBits+f.sumBits()/2), lengths)
		for g, size := range f.table.sizes {
			matrices[g] = transposed(matrices[g], width, size)
		}
		return f.blocksOf(matrices)
	}
	var sums mpc.Partial
	for g, weighted := range pieces(f.Shorten(times(curvatures), rowBits), lengths) {
		sums = append(sums, f.lowerProduct(weighted, columns[g], width)...)
	}
	grams, blocks := f.Truncate(sums, 2*featureBits+f.sumBits()-mpc.Fraction), make([]block, len(columns))
	for g := range blocks {
		blocks[g] = block{rows: symmetric(grams.Row(g, triangle(width)), width)}
	}
	return blocks
}

// heldOutDeviances is heldOutErrors for these losses.
func (f *fit) heldOutDeviances(tasks []*task) mpc.Vec {
	sums := make(mpc.Partial, len(tasks))
	f.inSlabs(len(tasks), func(k int) { sums[k] = tasks[k].fitted.excess() })
	return f.Truncate(f.overRows(sums).Partial(), mpc.Fraction-squaresBits-1)
}
