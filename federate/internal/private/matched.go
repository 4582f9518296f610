package private

import (
	"math"
	"slices"

	"example.com/riata/internal/mpc"
)

// After a hidden join a site cannot frame its own columns, since it does not know their rows. It measures all its values
// on a loose frame that holds them, the joined rows' moments are taken in shares, and the site is told the frames
// that ownFrame would give.

// looseBits is the number of binary places on a loose frame. A sum of 2^24 squares then stays below 2^96.
const looseBits = 36

// looseFrame returns a frame whose unit is beyond every value, or is 0 if they are all at its centre.
func (f *fit) looseFrame(values []float64) frame {
	reach := func(fr frame) int { return exponent(largestMagnitude(fr.offsets(values))) }
	fr := aboutMean(values)
	if e := reach(fr); f.options.NoIntercept {
		fr.center = 0
	} else if e != noExponent {
		fr.center = unitOf(e) * math.Round(fr.mean/unitOf(e))
	}
	if e := reach(fr); e != noExponent {
		fr.unit = unitOf(e)
	}
	return fr
}

func largestMagnitude(values []float64) float64 { return max(slices.Max(values), -slices.Min(values)) }

// A framing is the columns of the sites that have rows outside the joined table, end to end.
type framing struct {
	*fit
	owners, counts []int
	// loose holds the frames of this site's own columns, if it is among the owners.
	loose []frame
}

// input shares a number for each column.
func (m *framing) input(value func(j int) float64) mpc.Vec {
	var parts []mpc.Vec
	for k, owner := range m.owners {
		var words []mpc.Word
		for j := 0; j < m.counts[k] && owner == m.Self(); j++ {
			words = append(words, mpc.Nearest(value(j)))
		}
		parts = append(parts, m.Input(owner, m.counts[k], words))
	}
	return mpc.Concat(parts...)
}

// open gives each owner the numbers of its own columns.
func (m *framing) open(why mpc.Purpose, x mpc.Vec) (own []float64) {
	for k, owner := range m.owners {
		first := total(m.counts[:k])
		own = append(own, floats(m.Open(why, x.Slice(first, first+m.counts[k]), []int{owner}), 0)...)
	}
	return own
}

// totals adds up a function of each observed value, in the loose frame's last place, over the joined rows.
func (m *framing) totals(columns [][]float64, term func(value mpc.Word) mpc.Word) mpc.Vec {
	var sums mpc.Partial
	for k, owner := range m.owners {
		sums = append(sums, m.joined.Totals(owner, m.counts[k], func(j, row int) mpc.Word {
			fr, v := m.loose[j], columns[j][row]
			if math.IsNaN(v) || fr.unit == 0 {
				return mpc.Word{}
			}
			return term(mpc.Nearest((v - fr.center) / fr.unit * (1 << looseBits)))
		})...)
	}
	return m.Reshare(sums)
}

// openExponents opens the exponent of the root mean square behind each sum of squares.
func (m *framing) openExponents(squares mpc.Vec) []float64 {
	const rungs = looseBits + 3
	edges := m.Constant(squares.Len()*rungs, func(i int) mpc.Word { return mpc.Power(uint(2 * (i % rungs))).Mul(mpc.Int(m.rows)) })
	below := m.IsNegative(squares.Stretch(rungs).Sub(edges), mpc.Exact).Sums(rungs)
	return m.open(openUnits, m.Ones(squares.Len()).Times(mpc.Int(rungs)).Sub(below))
}

// matchedFrames returns the frames of the site's columns, or nil if it knows its rows. Every party calls it.
func (f *fit) matchedFrames(columns [][]float64) []frame {
	m := &framing{fit: f}
	for _, site := range f.sites {
		_, count := f.featuresOf(site)
		if site == f.site.Layout.OutcomeAt && !f.family().HasEvents() { // events need no frame
			count++
		}
		if site == f.Self() {
			columns = columns[:count]
		}
		if !f.site.Hidden.Whole(site) && count > 0 {
			m.owners, m.counts = append(m.owners, site), append(m.counts, count)
		}
	}
	if m.owners == nil {
		return nil
	}
	for _, values := range columns {
		m.loose = append(m.loose, f.looseFrame(values))
	}
	centres, exponents := m.measure(columns)
	if !f.site.Unsure() || f.Err() != nil {
		return nil
	}
	frames := slices.Clone(m.loose)
	for j, fr := range m.loose {
		last := math.Ldexp(fr.unit, -looseBits)
		frames[j] = frame{mean: fr.center + centres[j]*last, center: fr.center + centres[j]*last, unit: math.Ldexp(last, int(exponents[j]))}
		if fr.unit == 0 {
			frames[j].unit = 1
		}
	}
	return frames
}

// measure returns the own columns' centres, and the exponents of their spreads about those, in the loose frames' last place.
func (m *framing) measure(columns [][]float64) (centres, exponents []float64) {
	sums := m.totals(columns, func(v mpc.Word) mpc.Word { return v })
	squares := m.totals(columns, func(v mpc.Word) mpc.Word { return v.Mul(v) })
	rows := mpc.Int(m.rows)
	observed := m.Ones(sums.Len()).Times(rows)
	if len(m.gaps) > 0 {
		observed = m.totals(columns, func(mpc.Word) mpc.Word { return mpc.Int(1) })
	}
	means := m.means(sums, observed, m.rows)
	variation := squares.Sub(m.Mask(means, sums.Add(sums).Sub(m.Mask(observed, means))))
	about := func(centres mpc.Vec) mpc.Vec {
		return variation.Add(m.Mask(means.Sub(centres), means.Sub(centres)).Times(rows))
	}
	centres = make([]float64, len(columns))
	if m.options.NoIntercept {
		return centres, m.openExponents(m.unlessFlat(about(mpc.Zeros(sums.Len())), columns))
	}
	variation = m.unlessFlat(variation, columns)
	exponents = m.openExponents(variation)
	const factorBits = looseBits + 4
	factors := m.input(func(j int) float64 { return math.Ldexp(1, factorBits-int(exponents[j]-1)) })
	for j, steps := range m.open(openCentres, m.Round(m.Mask(means, factors), factorBits)) {
		centres[j] = math.Ldexp(steps, int(exponents[j]-1))
	}
	return centres, m.openExponents(about(m.input(func(j int) float64 { return centres[j] })))
}

// unlessFlat puts the whole table's spread in place of one that is next to nothing. A site would otherwise learn that
// none of a flag's carriers is in the study.
func (m *framing) unlessFlat(squares mpc.Vec, columns [][]float64) mpc.Vec {
	const flat = 16 // the square of twice the error in a mean
	floor := m.Ones(squares.Len()).Times(mpc.Int(flat * m.rows))
	whole := m.input(func(j int) float64 {
		fr := aboutMean(columns[j])
		if m.options.NoIntercept {
			fr.center = 0
		}
		if m.loose[j].unit == 0 {
			return 0
		}
		spread := math.Ldexp(fr.spread(columns[j], len(columns[j]))/m.loose[j].unit, looseBits)
		return spread * spread * float64(m.rows)
	})
	return squares.Add(m.Mask(m.IsNegative(squares.Sub(floor), mpc.Exact), whole.Add(floor)))
}

// weightBits is the number of significant bits in a group's total weight, where its site does not know the rows. An exact
// total would tell that site which of its weights are in the sum. This many keep a model within 1e-3.
const weightBits = 11

// roundWeights scales each group's weights, by at most 2^-weightBits, so that their total has only weightBits bits. It
// returns the weights and the totals.
func (f *fit) roundWeights(weights, totals mpc.Vec) (mpc.Vec, mpc.Vec) {
	if !f.hidden || f.site.Hidden.Whole(f.site.Layout.WeightsAt) {
		return weights, totals
	}
	// A total is brought to normalBits bits, by way of wideBits, whatever its exponent.
	const least, most, normalBits, wideBits = -20, 48, 64, mpc.Fraction + 48
	groups := totals.Len()
	edges := f.Constant(groups*(most-least), func(i int) mpc.Word { return mpc.Power(uint(mpc.Fraction + least + i%(most-least))) })
	above := floats(f.Open(openWeights, f.IsNegative(totals.Stretch(most-least).Sub(edges), mpc.Exact).Sums(most-least), f.everyone), 0)
	normal := f.Truncate(totals.TimesEach(func(g int) mpc.Word { return mpc.Power(uint(above[g])) }).Partial(), wideBits-normalBits)
	digits := floats(f.Open(openWeights, f.Round(normal, normalBits-weightBits), f.everyone), 0)
	rounded := f.Constant(groups, func(g int) mpc.Word { return mpc.Nearest(math.Ldexp(digits[g], normalBits-weightBits)) })
	const factorBits = 56
	changes := f.Truncate(rounded.Sub(normal).TimesEach(func(g int) mpc.Word { return mpc.Nearest(math.Ldexp(1/digits[g], factorBits)) }).Partial(),
		factorBits+normalBits-weightBits-mpc.Fraction)
	byRow := changes.Gather(weights.Len(), func(i int) int { return f.source.cellOf[i] / f.cellsPerGroup() })
	return weights.Add(f.Truncate(f.Mul(weights, byRow), mpc.Fraction)),
		f.Constant(groups, func(g int) mpc.Word { return mpc.Fixed(math.Ldexp(digits[g], most-int(above[g])-weightBits)) })
}
