package private

import (
	"slices"

	"example.com/riata/federate/internal/job"
	"example.com/riata/internal/mpc"
)

// wholeTable is the fold that holds nothing out.
const wholeTable = -1

// gainBits is the number of binary places in a gain.
const gainBits = 32

// A view is the table as one fold's training rows standardise it.
type view struct {
	// groups holds each group's training rows, and heldOut its rows in the fold.
	groups, heldOut []block
	// counts is the number of rows in each group, and rows their sum.
	counts []int
	rows   int
	// varies holds, for each group and column, whether the column varies there.
	varies mpc.Vec
	// means holds the training means, as integers on the scale of the shared data.
	means mpc.Vec
	// gains holds what each centred column was multiplied by, which is 0 for one that is all zero.
	gains mpc.Vec
	// unfit marks the columns that would lose their precision or overflow.
	unfit mpc.Vec
	// sizes holds each column's mean square, in its frame's unit. It is set only on all rows, and only where a penalty needs it.
	sizes mpc.Vec

	// shares holds each group's part of the training weight, and repricing, if it is not empty, corrects their roots.
	shares    []float64
	repricing mpc.Vec
	// training is the training rows' part of all the weight, and overTraining and overRoot invert it and its root.
	// heldRoot and overHeldRoot are the root of the rest, and its inverse.
	training, overTraining, overRoot, heldRoot, overHeldRoot mpc.Vec

	// Under squared loss, metrics keeps those that have been found. Any other has a sample in place of the blocks.
	metrics map[metricKey]*metric
	sample
}

// views standardises the whole table and each fold, and refuses a column that fixed point cannot hold.
func (f *fit) views() (whole *view, folds []*view, err error) {
	f.report("standardising")
	entries := f.metricEntries() / 3
	if f.keepsRows() {
		entries = f.rows * f.width()
	}
	folds = make([]*view, f.folds+1)
	for first, size := 0, max(1, slabEntries/(2*entries)); first < len(folds) && f.failure() == nil; first += size {
		f.Each(min(size, len(folds)-first), func(k int) { folds[first+k] = f.newView(wholeTable + first + k) })
	}
	if err := f.failure(); err != nil {
		return nil, nil, err
	}
	unfit := columnSums(joined(folds, func(v *view) mpc.Vec { return v.unfit }), f.width()).Slice(0, f.features)
	if len(folds) > 1 {
		unfit = f.IsNegative(unfit.Neg(), mpc.Small)
	}
	flags := f.flags(openPrecision, unfit)
	if j := slices.Index(flags, true); j >= 0 {
		return nil, nil, f.refuseColumn(j)
	}
	if f.weighted() && f.breaks(joined(folds, func(v *view) mpc.Vec { return v.training.Sub(f.Fill(1, minTrainingShare)) })) {
		return nil, nil, job.Refuse("a fold holds out so much of the weight that the private protocol has too little to train on")
	}
	return folds[0], folds[1:], nil
}

// refuseColumn has the column's holder name it. The other parties wait for its word.
func (f *fit) refuseColumn(j int) error {
	owner := f.chooser
	if !f.rowSplit {
		owner = f.holder(j)
	}
	if f.Self() != owner {
		f.Announce(openPrecision, owner, f.everyone, nil)
		f.malformed(owner)
	}
	if err := f.Err(); err != nil {
		return err
	}
	first, _ := f.featuresOf(owner)
	return job.WithFeature(f.site.Data, j-first, job.Refuse(
		"on some training rows, %q varies by under a thousandth of its size, which is too little for the private protocol's fixed point; "+
			"transform it, cap its extreme values or drop it", job.ColumnName(f.site.Data, j-first)))
}

// sets returns the cells of each group's training rows and then, for a fold, each group's cell in it.
func (p *plan) sets(fold int) [][]int {
	sets := make([][]int, len(p.groups))
	for cell := range p.cells {
		if g := cell / p.cellsPerGroup(); cell%p.cellsPerGroup() != fold {
			sets[g] = append(sets[g], cell)
		} else {
			sets = append(sets, []int{cell})
		}
	}
	return sets
}

func (f *fit) newView(fold int) *view {
	sets, groups, width := f.sets(fold), len(f.groups), f.width()
	v := &view{counts: make([]int, groups), metrics: map[metricKey]*metric{}}
	moments := mpc.Zeros(len(sets) * len(f.source.pairs))
	for k, set := range sets {
		sum := moments.Row(k, len(f.source.pairs))
		for _, cell := range set {
			sum.SetSum(sum, f.source.moments.Row(cell, sum.Len()))
			if k < groups {
				v.counts[k] += f.cells[cell]
			}
		}
	}
	v.rows = total(v.counts)
	marginal := func(columns func(j int) (int, int)) mpc.Vec {
		return moments.Gather(len(sets)*width, func(i int) int {
			return i/width*len(f.source.pairs) + f.source.place(columns(i%width))
		})
	}
	sums := marginal(func(j int) (int, int) { return j, f.ones() })
	squares := marginal(func(j int) (int, int) { return j, j })
	observed := marginal(func(j int) (int, int) { return f.observed(j), f.ones() })
	training := func(x mpc.Vec) mpc.Vec { return columnSums(x.Slice(0, groups*width), width) }

	var variation mpc.Vec
	f.Together(func() { f.divideWeight(v, sets[:groups]) }, func() {
		if f.weighted() {
			v.means, variation = f.weighedMoments(sets[:groups])
		} else {
			v.means = f.means(training(sums), training(observed), v.rows)
		}
	})
	// These are exact for the centred, filled-in integers, so "does not vary" is an exact test.
	tiled := v.means.Tile(len(sets))
	centredSums := sums.Sub(f.Mask(tiled, observed))
	centredSquares := squares.Sub(f.Mask(tiled, sums.Add(centredSums)))
	if !f.weighted() {
		variation = training(centredSquares)
	}
	f.Together(func() {
		inGroups := centredSums.Slice(0, groups*width)
		v.varies = f.IsNegative(f.Mask(inGroups, inGroups).Sub(
			centredSquares.Slice(0, groups*width).TimesEach(func(i int) mpc.Word { return mpc.Int(v.counts[i/width]) })), mpc.Exact)
	}, func() {
		f.findGains(v, variation, func() (size, live mpc.Vec) {
			size, unevenness := columnSums(centredSquares, width), training(squares)
			if f.options.NoIntercept {
				size = size.Add(f.Mask(v.means, v.means).Times(mpc.Int(f.rows)))
			} else {
				unevenness = f.Reshare(f.Mul(training(observed), unevenness).Plus(f.Mul(training(sums), training(sums).Neg())))
			}
			return size, f.IsNegative(unevenness.Neg(), mpc.Exact)
		})
	})
	if f.family().Squared {
		blocks := f.blocks(sets, moments, f.centring(v.means), v.gains)
		v.groups, v.heldOut = blocks[:groups], blocks[groups:]
	} else {
		v.sample = f.newSample(v, fold)
	}
	if fold == wholeTable && (f.options.Ridge > 0 || f.options.NoStandardize) {
		v.sizes = f.Truncate(variation.Partial(), mpc.Fraction)
		if f.options.NoIntercept {
			v.sizes = v.sizes.Add(f.Truncate(f.Mul(v.means, v.means).Times(mpc.Int(f.rows)), mpc.Fraction))
		}
	}
	return v
}

// means returns the training means, as integers on the scale of the shared data.
func (f *fit) means(sums, observed mpc.Vec, rows int) mpc.Vec {
	if len(f.gaps) > 0 {
		return f.divide(sums, observed)
	}
	return f.Truncate(sums.Times(mpc.Nearest(0x1p64/float64(rows))).Partial(), 64)
}

// findGains finds the factors that give each live feature a mean square of 1 on the training rows. variation is the
// column's sum of squares on those rows. extent returns that on all rows, and whether the column varies.
func (f *fit) findGains(v *view, variation mpc.Vec, extent func() (size, live mpc.Vec)) {
	const floorBits = spreadBits + 4
	roots := v.overRoot.Tile(f.width())
	var live mpc.Vec
	f.Together(func() {
		if !f.options.NoStandardize {
			roots.Set(f.InvSqrt(f.Truncate(variation.Partial(), mpc.Fraction), -floorBits/2, 6, mpc.Full).Slice(0, f.features))
		}
		v.gains = f.Round(roots, mpc.Fraction-gainBits)
	}, func() {
		var size mpc.Vec
		size, live = extent()
		margins := f.Ones(f.width()).Times(mpc.Power(2*mpc.Fraction + spreadBits - 3)).Sub(size)
		if !f.options.NoStandardize {
			floor := f.Ones(f.width()).Times(mpc.Power(2*mpc.Fraction - floorBits))
			margins = mpc.Concat(variation.Times(mpc.Power(spreadBits)).Sub(size), variation.Sub(floor))
		}
		margins = f.Mask(live.Tile(margins.Len()/f.width()), margins)
		v.unfit = f.AnyNegative(transposed(margins, margins.Len()/f.width(), f.width()), margins.Len()/f.width())
	})
	// A column that is about to be refused must not overflow first.
	v.gains.Set(f.Mask(live.Sub(v.unfit).Slice(0, f.features), v.gains.Slice(0, f.features)))
}

// columnSums adds up the rows of a matrix.
func columnSums(x mpc.Vec, width int) mpc.Vec {
	sum := mpc.Zeros(width)
	for row := range x.Len() / width {
		sum.SetSum(sum, x.Row(row, width))
	}
	return sum
}
