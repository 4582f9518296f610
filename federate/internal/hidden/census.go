package hidden

import (
	"cmp"
	"math"
	"slices"

	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/release"
	"example.com/riata/federate/study"
	"example.com/riata/internal/mpc"
)

// A column's joined rows are judged by two secret counts: o, of the rows in which it is observed, and its discord
// o^2 - sum(c_v^2), of the ordered pairs of them that differ, where c_v rows have the value v. If k rows differ from all
// the others, the discord is from 2k(o-k) to k(2o-k-1). It also bounds the entropy: see release.LeastDiscord.

// A census holds those counts for some columns.
type census struct {
	observed, discord mpc.Vec
	// discrete marks the columns that are so in their sites' whole tables.
	discrete mpc.Vec
}

// takeCensus refuses a column that sets a few joined rows apart, and tells each site its Entropy. A site that is known
// to have no other rows has judged them itself.
func (j *join) takeCensus() error {
	if j.site.Kind == job.Predict {
		return nil
	}
	rows := NewRows(j.Party, j.result, nil)
	sites := slices.DeleteFunc(j.site.Study.DataSites(), func(site int) bool { return j.result.Whole(site) || len(j.offers[site].Shares) == 0 })
	if err := j.checkTraffic(sites); err != nil {
		return err
	}
	counted := make([]census, len(sites))
	for k, site := range sites {
		counted[k] = j.count(rows, site)
	}
	ladder := entropyLadder(j.result.Rows)
	rare, rungs := make([]mpc.Vec, len(sites)), make([]mpc.Vec, len(sites))
	j.Each(len(sites), func(k int) {
		least, _ := j.indicatorLimit(sites[k])
		j.Together(
			func() { rare[k] = j.firstRare(counted[k], least) },
			func() { rungs[k] = j.rungsPassed(counted[k], j.offers[sites[k]].Shares, ladder) },
		)
	})
	j.result.Entropy = release.Unlimited
	var refusal error
	for k, site := range sites {
		columns := len(j.offers[site].Shares)
		first, passed := j.integers(openRare, rare[k], columns, site), j.integers(openEntropy, rungs[k], len(ladder)-1, site)
		if site != j.Self() || j.Err() != nil {
			continue
		}
		j.result.Entropy = ladder[passed[0]]
		if least, whose := j.indicatorLimit(site); first[0] < columns {
			refusal = release.RefuseRare(j.site, first[0], whose, least)
		}
	}
	return refusal
}

// checkTraffic refuses at once a census that is too dear, since the fit's own estimate comes after it.
func (j *join) checkTraffic(sites []int) error {
	gigabytes := 0.0
	for _, site := range sites {
		gigabytes += float64(j.result.Tables[site].Slots) * float64(len(j.offers[site].Shares)) * busiestCensusBytes / 1e9
	}
	if limit := j.site.Limits().MaxTraffic; gigabytes > limit {
		return release.OverLimit("max-traffic", "the matching would send about %.2g GB, and %g GB are allowed; drop columns, or rows that cannot match", gigabytes, limit)
	}
	return nil
}

func (j *join) indicatorLimit(site int) (least, whose int) {
	return j.strictest(site, func(l study.Limits) int { return l.MinIndicatorRows })
}

// count has the owner sort its slots by each column, so that each value is a run, and the running count of joined slots
// at the runs' ends gives the c_v.
func (j *join) count(rows *Rows, owner int) census {
	var own []release.Exposed
	var discrete []mpc.Word
	if j.Self() == owner {
		own = release.Disclosed(j.site)
		discrete = make([]mpc.Word, len(own))
		for k, column := range own {
			if column.Discrete() {
				discrete[k] = mpc.Int(1)
			}
		}
	}
	columns, slots := len(j.offers[owner].Shares), j.result.Tables[owner].Slots
	observed, squares := mpc.Zeros(columns), make(mpc.Partial, columns)
	rows.slabs(owner, columns, func(first, count int) {
		var r runs
		for k := first; k < first+count && own != nil; k++ {
			r.add(j.result.RowAt, own[k].Values)
		}
		n := count * slots
		byValue, endsFirst, isEnd := j.Hide(owner, n, r.byValue), j.Hide(owner, n, r.endsFirst), j.Input(owner, n, r.isEnd)
		sums := j.Permute(byValue, rows.joinedSlots(owner).Tile(count)).PrefixSums(slots)
		counts := j.Mask(isEnd, j.Permute(endsFirst, sums).Differences(slots))
		observed.Slice(first, columns).Set(counts.Sums(slots))
		for k := range count {
			squares[first+k] = j.Dot(counts.Row(k, slots), counts.Row(k, slots))
		}
	})
	return census{observed, j.Reshare(j.Mul(observed, observed).Minus(squares)), j.Input(owner, columns, discrete)}
}

// runs is an owner's part in count, for some columns end to end.
type runs struct {
	// byValue sorts each column's slots, with the empty ones last. endsFirst then brings the last of each value to the
	// front, and isEnd marks those.
	byValue, endsFirst []int32
	isEnd              []mpc.Word
}

func (r *runs) add(rowAt []int32, values []float64) {
	type entry struct {
		value float64
		slot  int32
	}
	entries := make([]entry, 0, len(values))
	for slot, row := range rowAt {
		if row >= 0 && !math.IsNaN(values[row]) {
			entries = append(entries, entry{values[row], int32(slot)})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.value, b.value) })
	var byValue, ends []int32
	for k, e := range entries {
		byValue = append(byValue, e.slot)
		if k+1 == len(entries) || entries[k+1].value != e.value {
			ends = append(ends, int32(k))
		}
	}
	start := int32(len(r.isEnd))
	r.isEnd = slices.Concat(r.isEnd, slices.Repeat([]mpc.Word{mpc.Int(1)}, len(ends)), make([]mpc.Word, len(rowAt)-len(ends)))
	ends = completed(ends, len(rowAt))
	for k, slot := range completed(byValue, len(rowAt)) {
		r.byValue, r.endsFirst = append(r.byValue, start+slot), append(r.endsFirst, start+ends[k])
	}
}

// firstRare returns how many columns come before the first that is observed in, or sets apart, some rows but too few.
// It misses none, and is exact where a column is observed in more than least*(least+1)/2 rows.
func (j *join) firstRare(c census, least int) mpc.Vec {
	n := c.observed.Len()
	ones := j.Ones(n)
	widest := c.observed.Times(mpc.Int(2)).Sub(ones.Times(mpc.Int(least))).Times(mpc.Int(max(0, least-1)))
	rare := j.few(mpc.Concat(c.observed, c.discord), mpc.Concat(ones.Times(mpc.Int(least)), widest.Add(ones)))
	return j.IsNegative(rare.Row(0, n).Add(rare.Row(1, n)).PrefixSums(n).Sub(ones), mpc.Small).Sums(n)
}

// entropyLadder returns the values that Entropy can take. They are 19% apart, so that a site learns little from its
// own, and loses little of its budget.
func entropyLadder(rows int) []float64 {
	const leastBits, bitsPerRow, rungsPerDoubling = 4, 12, 4 // no fit costs less, and no discrete column has more
	ladder := []float64{0}
	for k := 0.0; ladder[len(ladder)-1] < float64(bitsPerRow*rows); k++ {
		ladder = append(ladder, leastBits*math.Exp2(k/rungsPerDoubling))
	}
	return append(ladder, release.Unlimited)
}

// rungsPassed returns the place on the ladder of the least entropy of a column that is discrete and varies. Here
// a column is discrete too if a quarter of its joined pairs agree, as they do when half the rows have one value.
func (j *join) rungsPassed(c census, shares, ladder []float64) mpc.Vec {
	const exempt = 2 * release.NoDiscord
	n, ones, bounds := len(shares), j.Ones(len(shares)), rowBounds(j.result.Rows)
	agreeing := j.Mask(c.observed, c.observed).Times(mpc.Int(3)).Sub(c.discord.Times(mpc.Int(4)))
	signs := j.IsNegative(mpc.Concat(
		agreeing.Add(c.discrete.Times(mpc.Int(exempt))), c.discord.Sub(ones),
		c.observed.Tile(len(bounds)).Sub(j.Constant(len(bounds)*n, func(i int) mpc.Word { return mpc.Int(bounds[i/n] + 1) })),
	), mpc.Small)
	// Each column needs the discord that would give a rung's entropy in the least of the bounds that holds its rows.
	rungs := ladder[1:]
	margins := c.discord.Add(signs.Row(0, n).Add(signs.Row(1, n)).Times(mpc.Int(exempt))).Tile(len(rungs))
	for t, bound := range bounds {
		within := signs.Row(2+t, n)
		if t+1 < len(bounds) {
			within = within.Sub(signs.Row(3+t, n))
		}
		for _, share := range slices.Compact(slices.Sorted(slices.Values(shares))) {
			alike := within.Gather(n, func(k int) int {
				if shares[k] != share {
					return -1
				}
				return k
			})
			for b, bits := range rungs {
				margins.Row(b, n).AddTimes(alike, mpc.Int(-release.LeastDiscord(bound, bits*share)))
			}
		}
	}
	failures := j.IsNegative(margins, mpc.Small).Sums(n)
	return j.IsNegative(failures.Sub(j.Ones(len(rungs))), mpc.Small).Sums(len(rungs))
}

// rowBounds returns the rows, and ever fewer by a tenth, down to 1.
func rowBounds(rows int) []int {
	var bounds []int
	for bound := rows; bound > 0; bound = bound * 9 / 10 {
		bounds = append(bounds, bound)
	}
	return bounds
}
