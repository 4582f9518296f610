package private

import (
	"slices"

	"example.com/riata/internal/mpc"
)

// settleTies applies solve.Split's rule in shares. The loss does not change when a column's common
// effect rises and all its deviations fall, so where the penalty does not either, the iterate's position
// is an accident, which would also say something of the data.
//
// grid holds even integers below 2^33: the common part and then each group's, by column.
func (f *fit) settleTies(p *path, grid mpc.Vec) {
	width, groups := f.width(), len(f.groups)
	var byMedian, byMean []int
	for j := range f.ones() + 1 {
		own := p.place(0, j)
		switch {
		case own < 0:
		case p.list[own].factor == 0:
			byMean = append(byMean, j)
		case j == f.ones() || f.options.Ridge == 0:
			byMedian = append(byMedian, j)
		}
	}
	if len(byMedian)+len(byMean) == 0 {
		return
	}
	// knots holds 0 and then each group's total, for each of the columns.
	knots := func(columns []int) mpc.Vec {
		at := func(i int) int { return columns[i/(groups+1)] }
		shared := grid.Gather(len(columns)*(groups+1), at)
		own := grid.Gather(shared.Len(), func(i int) int { return i%(groups+1)*width + at(i) })
		return own.Add(shared).TimesEach(func(i int) mpc.Word { return mpc.Int(min(1, i%(groups+1))) })
	}
	var centres []mpc.Vec
	const maxPairs = 1 << 20
	for columns := range slices.Chunk(byMedian, max(1, maxPairs/((groups+1)*(groups+1)))) {
		centres = append(centres, f.medians(p, columns, knots(columns)))
	}
	shares := append([]float64{0}, p.whole.shares...)
	weighted := knots(byMean).TimesEach(func(i int) mpc.Word {
		if byMean[i/(groups+1)] == f.ones() && f.randomLevels() {
			return mpc.Fixed(1 / float64(groups))
		}
		return mpc.Fixed(shares[i%(groups+1)])
	})
	centres = append(centres, f.Round(weighted.Sums(groups+1), mpc.Fraction))

	// A group that may not deviate in a column pins its common effect.
	columns := append(byMedian, byMean...)
	usable := p.whole.usable.Gather(len(columns)*groups, func(i int) int { return p.place(i%groups, columns[i/groups]) })
	movable := f.IsNegative(f.Ones(len(columns)).Times(mpc.Int(groups-1)).Sub(usable.Sums(groups)), mpc.Small)
	shifts := f.Mask(movable, mpc.Concat(centres...).Sub(grid.Gather(len(columns), func(k int) int { return columns[k] })))
	for k, j := range columns {
		shift := shifts.Row(k, 1)
		grid.Row(j, 1).SetSum(grid.Row(j, 1), shift)
		for g := range groups {
			own := grid.Row((g+1)*width+j, 1)
			own.SetDifference(own, shift)
		}
	}
}

// medians returns the weighted median of each column's knots. Of a tied interval, the intercept takes the
// midpoint, and a feature the end with more knots on it, then the one further from 0.
func (f *fit) medians(p *path, columns []int, knots mpc.Vec) mpc.Vec {
	count := len(f.groups) + 1
	weights := f.knotWeights(p, columns)
	other := func(i int) int { return i/(count*count)*count + i%count }
	below := f.IsNegative(knots.Gather(knots.Len()*count, other).Sub(knots.Stretch(count)), mpc.Small)
	above := transposed(below, count, count)
	weigh := func(flags mpc.Vec) mpc.Vec {
		return flags.TimesEach(func(i int) mpc.Word { return weights[other(i)] }).Sums(count)
	}
	const half = 0.5 + 0.5e-9
	excess := f.IsNegative(f.Fill(2*knots.Len(), half).Sub(mpc.Concat(weigh(below), weigh(above))), mpc.Small)
	ones := f.Ones(knots.Len())
	median := ones.Sub(excess.Row(0, knots.Len())).Sub(excess.Row(1, knots.Len()))

	// Each end is the median with the greatest key. A feature has the same key for both.
	const knotBits = 35
	offset := ones.Times(mpc.Power(knotBits - 1))
	equals := ones.Times(mpc.Int(count)).Sub(below.Add(above).Sums(count))
	preference := equals.Times(mpc.Power(knotBits)).Add(f.Abs(knots)).Times(mpc.Power(knotBits))
	high := preference.Add(offset).Add(knots)
	low := mpc.Concat(high)
	if k := slices.Index(columns, f.ones()); k >= 0 {
		high.Row(k, count).Set(offset.Add(knots).Row(k, count))
		low.Row(k, count).Set(offset.Sub(knots).Row(k, count))
	}
	keys := f.Mask(median.Tile(2), mpc.Concat(high, low)).Times(mpc.Int(count))
	keys = keys.Add(f.Constant(keys.Len(), func(i int) mpc.Word { return mpc.Int(i % count) }))
	best := ones.Tile(2).Sub(f.IsNegative(keys.Sub(f.Max(keys, count).Stretch(count)), mpc.Exact))
	ends := f.Mul(best, knots.Tile(2)).Sums(count)
	return f.Truncate(ends[:len(columns)].Plus(ends[len(columns):]), 1)
}

// knotWeights returns each knot's share of its column's penalty weights.
func (f *fit) knotWeights(p *path, columns []int) []mpc.Word {
	var weights []mpc.Word
	for _, j := range columns {
		prices, sum := make([]float64, len(f.groups)+1), 0.0
		for k := range prices {
			prices[k], _ = f.prices(p.list[p.place(k-1, j)], p.whole.view)
			sum += prices[k]
		}
		for _, price := range prices {
			weights = append(weights, mpc.Fixed(price/sum))
		}
	}
	return weights
}
