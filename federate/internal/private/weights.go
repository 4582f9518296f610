package private

import (
	"math"

	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/release"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/mpc"
)

// A weighing holds the rows' weights, scaled to a mean of 1, in the order of the source's rows.
type weighing struct {
	// values has rowBits places. roots is needed only under squared loss.
	values, roots mpc.Vec
	// By cell and column: the weight of the rows where it is observed, and their weighted sum and sum of squares.
	observed, sums, squares mpc.Vec
	// inflation is the mean squared weight, by which a coefficient's variance exceeds that under equal weights.
	inflation mpc.Vec
}

// totalWeight is that of all rows, and shares returns each group's part of it.
func (p *plan) totalWeight() (sum float64) {
	for _, g := range p.groups {
		sum += g.Weight
	}
	return sum
}

func (p *plan) shares() []float64 {
	shares, sum := make([]float64, len(p.groups)), p.totalWeight()
	for g, group := range p.groups {
		shares[g] = group.Weight / sum
	}
	return shares
}

// sumsBy adds up the runs of width elements of x, one for each of the source's rows, into so many classes of cells.
func (f *fit) sumsBy(x mpc.Vec, width, classes int) mpc.Vec {
	sums := mpc.Zeros(classes * width)
	for i, cell := range f.source.cellOf {
		sum := sums.Row(cell*classes/len(f.cells), width)
		sum.SetSum(sum, x.Row(i, width))
	}
	return sums
}

// weigh opens each group's total weight, which the penalty and the model need, and takes the weighted moments.
func (f *fit) weigh() error {
	if !f.weighted() {
		return nil
	}
	raw := f.source.extras[extraWeight]
	totals := f.sumsBy(raw, 1, len(f.groups))
	if err := f.refuseHeavyRows(raw, totals); err != nil {
		return err
	}
	raw, totals = f.roundWeights(raw, totals)
	const totalBits = 36
	for g, weight := range f.reals(openWeights, totals, totalBits, f.everyone...) {
		f.groups[g].Weight = weight
	}
	if f.Err() != nil || f.totalWeight() > maxTotalWeight {
		return job.Refuse("the weights add up to more than %g, which is past the private protocol's range; rescale them", maxTotalWeight)
	}
	f.taus = engine.Taus(f.options, f.groups, f.folds > 0)
	width, w := f.width(), &f.weighing
	w.values = f.Truncate(raw.Times(mpc.Fixed(float64(f.rows)/f.totalWeight())).Partial(), 2*mpc.Fraction-rowBits)
	column := func(of func(j int) int) mpc.Vec {
		return f.source.rows.Gather(f.rows*width, func(i int) int { return i/width*f.sharedWidth() + of(i%width) })
	}
	values, stretched := column(func(j int) int { return j }), w.values.Stretch(width)
	byCell := func(products mpc.Partial) mpc.Vec {
		sums := make(mpc.Partial, len(f.cells)*width)
		for i, cell := range f.source.cellOf {
			sums[cell*width:][:width].Plus(products[i*width:][:width])
		}
		return f.Reshare(sums)
	}
	f.Together(func() {
		weighted := f.Truncate(f.Mul(stretched, values), rowBits)
		w.sums, w.squares = f.sumsBy(weighted, width, len(f.cells)), byCell(f.Mul(weighted, values))
	}, func() {
		w.observed = byCell(f.Mul(stretched, column(f.observed)))
	}, func() {
		w.inflation = f.Scale(f.Truncate(mpc.Partial{f.Dot(w.values, w.values)}, 2*rowBits-mpc.Fraction), func(int) float64 { return 1 / float64(f.rows) })
	}, func() {
		if f.family().Squared {
			w.roots = f.root(w.values.Times(mpc.Power(mpc.Fraction-rowBits)), -14, 12, mpc.Full)
		}
	})
	return nil
}

// root returns the square root of x, within the range of InvSqrt.
func (s *session) root(x mpc.Vec, low, high int, accuracy mpc.Accuracy) mpc.Vec {
	return s.Product(x, s.InvSqrt(x, low, high, accuracy))
}

// refuseHeavyRows holds weights to each site's limit on rare indicators. A row with most of its group's weight is set
// apart from the others just as well.
func (f *fit) refuseHeavyRows(weights, totals mpc.Vec) error {
	ownTotals := totals.Gather(f.rows, func(i int) int { return f.source.cellOf[i] / f.cellsPerGroup() })
	strictest := f.chooser
	for _, site := range f.sites {
		if f.limits[site].MinIndicatorRows > f.limits[strictest].MinIndicatorRows {
			strictest = site
		}
	}
	least := f.limits[strictest].MinIndicatorRows
	if f.breaks(ownTotals.Sub(weights.Times(mpc.Int(least)))) && f.Err() == nil {
		return f.site.RefuseFor(strictest, release.OverLimit("min-indicator-rows", "one row has more than 1/%d of its group's weight", least))
	}
	return f.Err()
}

// weighedSets adds up a weighing's moments over each set of cells.
func (f *fit) weighedSets(byCell mpc.Vec, sets [][]int) mpc.Vec {
	sums := mpc.Zeros(len(sets) * f.width())
	for k, set := range sets {
		for _, cell := range set {
			sums.Row(k, f.width()).SetSum(sums.Row(k, f.width()), byCell.Row(cell, f.width()))
		}
	}
	return sums
}

// weighedMoments returns the training rows' weighted means, and their weighted sums of squares about those.
func (f *fit) weighedMoments(training [][]int) (means, variation mpc.Vec) {
	total := func(byCell mpc.Vec) mpc.Vec { return columnSums(f.weighedSets(byCell, training), f.width()) }
	const countBits = 24 // the weights add up to at most 2^countBits
	sums := total(f.weighing.sums)
	root := f.InvSqrt(f.Truncate(total(f.weighing.observed).Partial(), rowBits+countBits-mpc.Fraction), -14, 0, mpc.Full)
	means = f.Truncate(f.Product(f.Product(sums, root), root).Partial(), countBits)
	return means, total(f.weighing.squares).Sub(f.Mask(means, sums))
}

// divideWeight tells a view how its fold divides the rows' weight. Without weights that is public. With them, a
// view's shares are those of all rows, and repricing corrects each group's price.
func (f *fit) divideWeight(v *view, training [][]int) {
	v.shares = f.shares()
	if !f.weighted() {
		for g, count := range v.counts {
			v.shares[g] = float64(count) / float64(v.rows)
		}
		kept := float64(v.rows) / float64(f.rows)
		v.training, v.overRoot, v.overTraining = f.Fill(1, kept), f.Fill(1, 1/math.Sqrt(kept)), f.Fill(1, 1/kept)
		v.heldRoot, v.overHeldRoot = f.Fill(1, math.Sqrt(1-kept)), f.Fill(1, 1/math.Sqrt(max(1-kept, 1/float64(f.rows))))
		return
	}
	groups := len(f.groups)
	byGroup := f.weighedSets(f.weighing.observed, training).Gather(groups, func(g int) int { return g*f.width() + f.ones() })
	kept := f.Scale(mpc.Concat(byGroup, byGroup.Sums(groups)).Times(mpc.Power(mpc.Fraction-rowBits)), func(g int) float64 {
		if g < groups {
			return 1 / (v.shares[g] * float64(f.rows))
		}
		return 1 / float64(f.rows)
	})
	v.training = kept.Row(groups, 1)
	parts := mpc.Concat(kept, f.Fill(1, 1).Sub(v.training))
	inverses := f.InvSqrt(parts, -13, 1, mpc.Full)
	roots := f.Product(parts, inverses)
	v.overRoot, v.heldRoot, v.overHeldRoot = inverses.Row(groups, 1), roots.Row(groups+1, 1), inverses.Row(groups+1, 1)
	v.overTraining = f.Product(v.overRoot, v.overRoot)
	if len(f.options.GroupWeights) == 0 && v.rows < f.rows {
		v.repricing = f.Product(roots.Slice(0, groups), v.overRoot.Tile(groups))
	}
}
