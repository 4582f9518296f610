package mpc

import (
	"math"
	"math/bits"
)

// Exp2 takes exponents from LeastPower up to, but not including, GreatestPower.
const LeastPower, GreatestPower = -32, 16

// An exponent is read modulo 2^periodBits, and its top indexBits pick one of the dealer's entries. entryBits and
// factorBits are the binary places of an entry and of what it is multiplied by.
const periodBits, indexBits, entryBits, factorBits = 6, 2, 64, 40

// Exp2 returns 2^x, to one part in 2^39 or to 2^-46, in two rounds.
func (p *Party) Exp2(x Vec) Vec {
	return p.Truncate(p.scheme.exp2(x), entryBits+factorBits-Fraction)
}

// exp2 splits c into a high digit and the rest, so that 2^x = 2^(high-r) * 2^rest. The dealer shares the first factor
// for each value of the digit, and the others know the second. x's range leaves only one value that high-r can have,
// given it modulo the period.
func (c *computer) exp2(x Vec) Partial {
	const entries, restBits = 1 << indexBits, Fraction + periodBits - indexBits
	const period, least = 1 << periodBits, GreatestPower - 1<<periodBits
	known := c.known(x)
	tables := deal(c, entries*len(known), func() []Word {
		tables := make([]Word, 0, entries*len(known))
		for _, r := range known {
			mantissa := Word{hi: powerOfFraction(-r.lo)}
			for high := range uint64(entries) {
				power := least + (int((high<<restBits-r.lo)>>Fraction)-least)%period
				tables = append(tables, mantissa.shiftRight(uint(64+mantissaBits-entryBits-power)))
			}
		}
		return tables
	}, minus)
	out := make(Partial, len(known))
	for i := 0; i < len(out) && c.position != dealer; i++ {
		exponent := known[i].lo
		factor := powerOfFraction(exponent) >> (mantissaBits - factorBits - exponent%(1<<restBits)>>Fraction)
		out[i] = tables[i*entries+int(exponent>>restBits%entries)].Mul(Word{lo: factor})
	}
	return out
}

const mantissaBits = 62

// powerOfFraction returns 2 to the fractional part of a fixed-point number, with mantissaBits places. It sums the series
// in integers, because two parties must get the very same bits on any processors.
func powerOfFraction(x uint64) uint64 {
	const ln2 = 0xb17217f7d1cf79ac // times 2^64
	y, _ := bits.Mul64(x<<(64-Fraction), ln2)
	var sum uint64
	for k := len(inverseFactorials) - 1; k >= 0; k-- {
		sum, _ = bits.Mul64(sum, y)
		sum += inverseFactorials[k]
	}
	return sum
}

var inverseFactorials = func() (inverses [15]uint64) {
	inverses[0] = 1 << mantissaBits
	for k := 1; k < len(inverses); k++ {
		inverses[k] = inverses[k-1] / uint64(k)
	}
	return inverses
}()

// SeriesBits is the number of binary places in the argument and the results of NearOne. With so few, a product can be
// shortened at a risk of 2^-64.
const SeriesBits = 32

// seriesDegree leaves an error below 2^-31, since each term is 5.8 times smaller than the last.
const seriesDegree = 12

// NearOne returns 1/(1+e) and log(1+e), for e from 0 to 1, in five rounds. With t = 2e-1 and q = sqrt(8)-3, their
// Chebyshev series are (1 + 2 sum q^k T_k(t)) / sqrt(2) and -log(-4q) - 2 sum q^k T_k(t) / k.
func (p *Party) NearOne(e Vec) (reciprocal, logarithm Vec) {
	n := e.Len()
	one := p.Ones(n).Times(Power(SeriesBits))
	chebyshev := []Vec{one, e.Add(e).Sub(one)}
	for known := 1; known < seriesDegree; known = len(chebyshev) - 1 {
		count := min(known, seriesDegree-known)
		products := make(Partial, 0, count*n)
		for k := 1; k <= count; k++ {
			products = append(products, p.Mul(chebyshev[known], chebyshev[k])...)
		}
		doubled := p.Shorten(products, SeriesBits-1)
		for k := 1; k <= count; k++ {
			term := doubled.Row(k-1, n)
			term.SetDifference(term, chebyshev[known-k])
			chebyshev = append(chebyshev, term)
		}
	}
	const places = SeriesBits + 2
	q, power := math.Sqrt(8)-3, 2.0
	sums := make(Partial, 2*n)
	sums[:n].PlusTimes(one, Nearest(math.Ldexp(1/math.Sqrt2, places)))
	sums[n:].PlusTimes(one, Nearest(math.Ldexp(-math.Log(-4*q), places)))
	for k := 1; k <= seriesDegree; k++ {
		power *= q
		sums[:n].PlusTimes(chebyshev[k], Nearest(math.Ldexp(power/math.Sqrt2, places)))
		sums[n:].PlusTimes(chebyshev[k], Nearest(math.Ldexp(-power/float64(k), places)))
	}
	both := p.Shorten(sums, places)
	return both.Row(0, n), both.Row(1, n)
}

// InverseAndLog takes arguments from 2^LeastLog up to, but not including, 2^GreatestLog.
const LeastLog, GreatestLog = -34, 30

// InverseAndLog returns 1/x, to one part in 2^29 or to 2^-47, and the natural logarithm of x, to 2^-29. It doubles x until
// it is in the top octave, in ever shorter strides, and calls NearOne.
func (p *Party) InverseAndLog(x Vec) (inverse, logarithm Vec) {
	// A comparison reads so many bits below its edge. x can end that little short of the octave, where NearOne is still right.
	const top, radix, guardBits = Fraction + GreatestLog, 4, 11
	n := x.Len()
	scale, counts := p.Ones(n), make(Partial, n)
	for stride := (GreatestLog - LeastLog) / radix; stride > 0; stride /= radix {
		// Each edge that x is below earns it stride doublings.
		edge := func(i int) int { return i%(radix-1) + 1 }
		edges := p.Constant(n*(radix-1), func(i int) Word { return Power(uint(top - stride*edge(i))) })
		width := uint(stride*(radix-1) + guardBits)
		below := p.Choose(p.Negative(x.Stretch(radix-1).Sub(edges), Window{top - width, width + 2}), p.Ones(edges.Len()))
		counts.Plus(below.Sums(radix - 1).Times(Int(stride)))
		for i := range below {
			below[i] = below[i].Mul(Power(uint(stride * edge(i))).Sub(Power(uint(stride * (edge(i) - 1)))))
		}
		scaled := p.Mask(p.Reshare(below.Sums(radix-1)).Add(p.Ones(n)).Tile(2), Concat(x, scale))
		x, scale = scaled.Row(0, n), scaled.Row(1, n)
	}
	var mantissa, doublings Vec
	p.Together(
		func() { mantissa = p.Truncate(x.Sub(p.Ones(n).Times(Power(top-1))).Partial(), top-1-SeriesBits) },
		func() { doublings = p.Reshare(counts) })
	inverse, logarithm = p.NearOne(mantissa)
	logarithm = logarithm.Times(Power(Fraction - SeriesBits))
	logarithm.AddTimes(p.Ones(n).Times(Int(GreatestLog-1)).Sub(doublings), Fixed(math.Ln2))
	return p.Truncate(p.Mul(inverse, scale), SeriesBits+GreatestLog-1-Fraction), logarithm
}
