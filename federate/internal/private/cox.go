package private

import (
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/mpc"
)

// This file is Cox's partial likelihood in shares. Each group's rows are sorted by falling time, with the censored
// before the events of the same time, so a risk set is a run from the group's first row. No party knows the order,
// or where a tie begins. With r a row's weight times its risk, the j-th of d tied events has the risk set
//
//	D = (sum of r before the tie) + share * (sum of r in the tie),  share = j/d (Efron 1977), or 1 (Breslow 1974)
//
// and the loss is the sum of mass * log(D), less the events' weighted predictors. mass is the tie's mean weight.

// ties says which rows are in the same run of equal time and status.
type ties struct {
	// same[level][k-1] marks the rows that are tied with the one k * tieRadix^level before them.
	same [][]mpc.Vec
	// events marks the events with the integer 1.
	events mpc.Vec
	// whole is the risk sets of all rows.
	whole *riskSets
}

// tieRadix is the number of rows that a sum within ties takes in at once.
const tieRadix = 8

// sortByTime reorders the table, and finds its ties.
func (f *fit) sortByTime(times mpc.Vec) {
	t, n, shared := f.table, f.rows, f.sharedWidth()
	var groupOf []int
	for g, size := range t.sizes {
		groupOf = append(groupOf, slices.Repeat([]int{g}, size)...)
	}
	keys := times.Add(f.Constant(n, func(i int) mpc.Word { return mpc.Int(groupOf[i]).Mul(mpc.Power(timeBits)) }))
	sorted := f.sortBy(keys).apply(mpc.Concat(transposed(t.rows, n, shared), keys, t.weights, t.shift, mpc.Concat(t.inFold...)))
	t.rows, keys, t.weights, t.shift = transposed(sorted.Slice(0, n*shared), shared, n), sorted.Row(shared, n), sorted.Row(shared+1, n), sorted.Row(shared+2, n)
	for fold := range t.inFold {
		t.inFold[fold] = sorted.Row(shared+3+fold, n)
	}
	// Each row's run has a number from 1, and a place before the first row has 0.
	runs := f.IsNegative(moved(keys.Add(f.Ones(n)), 1).Sub(keys).Sub(f.Ones(n)), mpc.Exact).PrefixSums(n)
	t.ties = &ties{}
	var gaps []mpc.Vec
	for stride := 1; stride < slices.Max(t.sizes); stride *= tieRadix {
		for k := 1; k < tieRadix; k++ {
			gaps = append(gaps, runs.Sub(moved(runs, k*stride)).Sub(f.Ones(n)))
		}
	}
	const runBits = 26
	same := pieces(f.IsNegative(mpc.Concat(gaps...), mpc.Window{Width: runBits}), slices.Repeat([]int{n}, len(gaps)))
	t.ties.same = slices.Collect(slices.Chunk(same, tieRadix-1))
}

// moved returns x with each element so many places later, and zeros where nothing arrives.
func moved(x mpc.Vec, by int) mpc.Vec {
	out, kept := mpc.Zeros(x.Len()), max(0, x.Len()-max(by, -by))
	if by >= 0 {
		out.Slice(x.Len()-kept, x.Len()).Set(x.Slice(0, kept))
	} else {
		out.Set(x.Slice(x.Len()-kept, x.Len()))
	}
	return out
}

// withinTies returns the sum of earlier over each row and those before it in its tie, and that of later over each row and
// those after it. It takes a round for each level of the ties.
func (f *fit) withinTies(earlier, later mpc.Vec) (upTo, from mpc.Vec) {
	n, stride := f.rows, 1
	for _, level := range f.table.ties.same {
		sums := append(earlier.Partial(), later.Partial()...)
		for k, same := range level {
			if gap := (k + 1) * stride; gap < n {
				sums[gap:n].Plus(f.Mul(same.Slice(gap, n), earlier.Slice(0, n-gap)))
				sums[n : 2*n-gap].Plus(f.Mul(same.Slice(gap, n), later.Slice(gap, n)))
			}
		}
		both := f.Reshare(sums)
		earlier, later, stride = both.Row(0, n), both.Row(1, n), stride*tieRadix
	}
	return earlier, later
}

// running returns the sum of x over each row and those before it in its group, and remaining over it and those after.
func (t *rowTable) running(x mpc.Vec) mpc.Vec {
	return joined(pieces(x, t.sizes), func(own mpc.Vec) mpc.Vec { return own.PrefixSums(own.Len()) })
}

func (t *rowTable) remaining(x mpc.Vec) mpc.Vec {
	return joined(pieces(x, t.sizes), func(own mpc.Vec) mpc.Vec {
		return own.Sums(own.Len()).Tile(own.Len()).Sub(own.PrefixSums(own.Len())).Add(own)
	})
}

func prepareCox(f *fit, _ mpc.Vec) {
	t := f.table
	t.ties.events, t.variance = f.Round(t.y, rowBits), t.mean
	t.ties.whole = f.newRiskSetsOf(t.weights, t.ties.events)
}

// riskSets holds what the risk sets of some training rows need. Each vector has rowBits places, and is 0 for other rows.
type riskSets struct {
	// weights is each row's, and eventWeights each event's.
	weights, eventWeights mpc.Vec
	shares, masses        mpc.Vec
	// idle is 1, in fixed point, for a row that is no event. It stands in for that row's D.
	idle mpc.Vec
}

func (f *fit) newRiskSets(fold int) *riskSets {
	t := f.table
	if fold == wholeTable {
		return t.ties.whole
	}
	return f.newRiskSetsOf(t.weights.Sub(t.held[fold]), t.ties.events.Sub(f.Mask(t.ties.events, t.inFold[fold])))
}

func (f *fit) newRiskSetsOf(weights, events mpc.Vec) *riskSets {
	r := &riskSets{weights: weights, eventWeights: f.Mask(events, weights), idle: f.Ones(f.rows).Sub(events).Times(mpc.Fixed(1))}
	r.shares, r.masses = events.Times(rowConstant(1)), r.eventWeights
	if f.options.Ties == riata.Breslow {
		return r
	}
	var ranks, counts, tied mpc.Vec
	f.Together(func() {
		ranks, counts = f.withinTies(events, events)
		counts = counts.Add(ranks).Sub(events)
	}, func() {
		upTo, from := f.withinTies(r.eventWeights, r.eventWeights)
		tied = upTo.Add(from).Sub(r.eventWeights)
	})
	inverses, _ := f.InverseAndLog(counts.Times(mpc.Fixed(1)).Add(r.idle))
	both := f.Product(f.Mask(events, inverses).Tile(2), mpc.Concat(ranks.Times(rowConstant(1)), tied))
	r.shares, r.masses = both.Row(0, f.rows), both.Row(1, f.rows)
	return r
}

// A linear predictor is in range within widestRisk doublings of its group's mean. Risks are held over 2^riskShift.
const widestRisk, riskShift = 22, 6

// A hazard is some risk sets at a linear predictor.
type hazard struct {
	// risks is r, running is its sum up to each row, and inverses is 1/D.
	risks, running, inverses mpc.Vec
	// sum is the loss, with twice rowBits places.
	sum mpc.Word
}

// hazardOf takes each row's linear predictor less riskShift, and 2 to that power.
func (f *fit) hazardOf(r *riskSets, eta, powers mpc.Vec) (h hazard) {
	h.risks = f.Truncate(f.Mul(r.weights, powers), rowBits)
	h.running = f.table.running(h.risks)
	upTo, from := f.withinTies(h.risks, h.risks)
	tied := f.Truncate(f.Mul(r.shares, upTo.Add(from).Sub(h.risks)), rowBits)
	var logs mpc.Vec
	h.inverses, logs = f.InverseAndLog(h.running.Sub(upTo).Add(tied).Add(r.idle))
	both := f.Shorten(append(logs.Partial().Times(mpc.Power(2*rowBits-mpc.Fraction)), eta.Partial().Times(rowConstant(math.Ln2))...), rowBits)
	h.sum = f.Dot(r.masses, both.Row(0, f.rows)).Sub(f.Dot(r.eventWeights, both.Row(1, f.rows)))
	return h
}

// aboutGroupMeans takes each group's mean from its linear predictors, which its baseline absorbs.
func (f *fit) aboutGroupMeans(eta mpc.Vec) mpc.Vec {
	const places = 30
	groups := pieces(eta, f.table.sizes)
	means := f.Truncate(joined(groups, func(own mpc.Vec) mpc.Vec {
		return own.Sums(own.Len()).Times(mpc.Int(1 << places / own.Len()))
	}).Partial(), places)
	for g, own := range groups {
		groups[g] = own.Sub(means.Row(g, 1).Stretch(own.Len()))
	}
	return mpc.Concat(groups...)
}

func cox(f *fit, s *sample, eta mpc.Vec) (values rowValues) {
	t, r, n := f.table, s.risks, f.rows
	eta, below, above := f.clamp(f.aboutGroupMeans(eta), rowConstant(-widestRisk), rowConstant(greatestPower+riskShift), rowWindow)
	eta = eta.Sub(f.Ones(n).Times(rowConstant(riskShift)))
	powers := f.Exp2(eta.Times(mpc.Power(mpc.Fraction - rowBits)))
	h := f.hazardOf(r, eta, powers)

	// A row's expected events are its r times the sum of mass/D over later risk sets, and of share * mass/D over its tie's.
	steps := f.Truncate(f.Mul(r.masses, h.inverses), rowBits)
	shared := f.Truncate(f.Mul(r.shares, steps), rowBits)
	upTo, from := f.withinTies(shared, shared.Sub(steps))
	expected := f.Truncate(f.Mul(h.risks, t.remaining(steps).Add(upTo).Sub(shared).Add(from)), 2*mpc.Fraction-rowBits)
	f.Together(func() {
		both := f.Product(mpc.Concat(expected, expected.Sub(r.eventWeights)), s.factor.Tile(2*n))
		values.curvatures, values.residuals = both.Row(0, n), both.Row(1, n)
	}, func() {
		values.sum = f.Dot(f.Truncate(mpc.Partial{h.sum}, mpc.Fraction), s.factor)
	}, func() {
		outside := f.Reshare(mpc.Partial{f.Dot(r.weights, below.Add(above))})
		values.margins = mpc.Concat(outside.Neg(), f.Fill(1, 1<<(mpc.GreatestLog-1)).Sub(h.risks.Sums(n)), f.thinSets(r, h))
	})
	values.guard = values.observed
	values.centred = func(columns []mpc.Vec, expected mpc.Vec) ([]mpc.Vec, mpc.Vec) {
		return f.centreOnRiskSets(columns, h, expected)
	}
	// The held-out rows' part is the likelihood of all rows less that of the training rows (Verweij and van Houwelingen 1993).
	values.excess = func() mpc.Word {
		return f.hazardOf(t.ties.whole, eta, powers).sum.Sub(h.sum).Add(f.Dot(f.Mask(t.ties.events, s.excluded), f.countScale()))
	}
	return values
}

// thinSets is negative for each event whose risk set is too light to be inverted. Only a tiny weight can make it so.
func (f *fit) thinSets(r *riskSets, h hazard) mpc.Vec {
	if !f.weighted() {
		return mpc.Vec{}
	}
	return h.running.Add(r.idle).Sub(f.Fill(f.rows, 0x1p-29))
}

// countScale is, for each row, the logarithm of what restores risk sets to the copies that weights stand for.
func (f *fit) countScale() mpc.Vec {
	return f.Ones(f.rows).Times(rowConstant(math.Log(f.observations / float64(f.rows))))
}

// restoreCox is for weights that add up to 1.
func restoreCox(f *fit) mpc.Vec {
	return f.Scale(f.table.mean, func(int) float64 { return -math.Log(float64(f.rows)) })
}

// centreOnRiskSets turns the Hessian, a sum of the risk sets' covariances, into a sum over rows, by Welford's recurrence:
// each row is measured from the mean of those before it, and weighs its expected events times their share of the risk.
func (f *fit) centreOnRiskSets(columns []mpc.Vec, h hazard, expected mpc.Vec) ([]mpc.Vec, mpc.Vec) {
	const sumPlaces = 44
	t, width := f.table, f.width()
	// The floor keeps a sum of no rows within range.
	inverses, _ := f.InverseAndLog(h.running.Add(f.Fill(f.rows, 0x1p-29)))
	var products mpc.Partial
	lengths := make([]int, len(columns))
	for g, risks := range pieces(h.risks, t.sizes) {
		products, lengths[g] = append(products, f.Mul(columns[g], risks.Tile(width))...), columns[g].Len()
	}
	sums, ownInverses := pieces(f.Truncate(products, mpc.Fraction+featureBits-sumPlaces), lengths), pieces(inverses, t.sizes)
	products = nil
	for g, size := range t.sizes {
		products = append(products, f.Mul(sums[g].PrefixSums(size).Sub(sums[g]), moved(ownInverses[g], 1).Tile(width))...)
	}
	var centred []mpc.Vec
	f.Together(func() {
		centred = pieces(mpc.Concat(columns...).Sub(f.Truncate(products, mpc.Fraction+sumPlaces-featureBits)), lengths)
	}, func() {
		expected = f.Product(expected, f.Product(h.running.Sub(h.risks), inverses))
	})
	return centred, expected
}
