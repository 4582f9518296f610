package mpc

import (
	"math/bits"
	"slices"
)

// A Window is the run of bits that a comparison reads. The value is first rounded, either way, to a
// multiple of 2^Low, and must then fit below bit Low+Width with its sign. So a negative value above
// -2^Low may pass for zero, and no other value is ever misjudged.
type Window struct{ Low, Width uint }

var (
	// Exact judges every word.
	Exact = Window{0, 128}
	// Coarse judges fixed-point numbers below 2^19, to within 2^-44, at half the cost.
	Coarse = Window{4, 64}
	// Small judges integers below 2^63.
	Small = Window{0, 64}
)

// Bits is a secret vector of bits, 64 to a word, shared like a Vec but under exclusive or.
type Bits struct{ own, next []uint64 }

func zeroBits(words int) Bits { return Bits{make([]uint64, words), make([]uint64, words)} }

// plane returns the i-th run of so many words.
func (b Bits) plane(i, words int) Bits {
	return Bits{b.own[i*words : (i+1)*words], b.next[i*words : (i+1)*words]}
}

// xor adds other to b in place.
func (b Bits) xor(other Bits) {
	for i := range b.own {
		b.own[i] ^= other.own[i]
		b.next[i] ^= other.next[i]
	}
}

func bitAt(words []uint64, i int) uint64 { return words[i/64] >> (i % 64) & 1 }

// transpose mirrors a 64 by 64 matrix of bits, by swapping ever smaller blocks.
func transpose(m *[64]uint64) {
	mask := uint64(1)<<32 - 1
	for size := uint(32); size > 0; size, mask = size/2, mask^mask<<(size/2) {
		for row := uint(0); row < 64; row = (row + size + 1) &^ size {
			swap := (m[row]>>size ^ m[(row+size)%64]) & mask
			m[row] ^= swap << size
			m[(row+size)%64] ^= swap
		}
	}
}

// bitPlanes returns one run of words for each bit of the window, lowest first.
func bitPlanes(values []Word, window Window) []uint64 {
	words := (len(values) + 63) / 64
	planes := make([]uint64, int(window.Width)*words)
	for base := uint(0); base < window.Width; base += 64 {
		for word := range words {
			var block [64]uint64
			for i, v := range values[64*word : min(64*word+64, len(values))] {
				block[i] = v.shiftRight(window.Low + base).lo
			}
			transpose(&block)
			for bit, plane := range block[:min(64, window.Width-base)] {
				planes[(int(base)+bit)*words+word] = plane
			}
		}
	}
	return planes
}

func xorWords(x, y []uint64) {
	for i, word := range y {
		x[i] ^= word
	}
}

func (c *computer) reshareBits(term []uint64) Bits {
	known, s0, s2 := disguise(c, term, xorWords, xorWords, func(r []uint64) []uint64 { return r })
	own, next := held(c, s0, known, s2)
	return Bits{own, next}
}

// A comparison reads digits of digitBits bits, and merges up to mergedSpans neighbouring spans of them in a round. The
// dealer's traffic doubles with each further one of either.
const digitBits, mergedSpans = 4, 4

// negative finds the top bit of c-r, by a tree over the borrows. For each span of bits it holds whether the span
// starts a borrow, and whether it passes one on.
func (c *computer) negative(x Vec, window Window) Bits {
	words, top := (x.Len()+63)/64, int(window.Width)-1
	planes := bitPlanes(c.known(x), window)
	spans := (top + digitBits - 1) / digitBits
	term := c.compareDigits(slices.Concat(planes[:top*words], make([]uint64, (spans*digitBits-top)*words)), spans, words)
	for ; spans > 1; spans = (spans + mergedSpans - 1) / mergedSpans {
		term = c.mergeSpans(c.reshareBits(term), spans, words)
	}
	if c.position != second {
		xorWords(term, planes[top*words:])
	}
	return c.reshareBits(term[:words])
}

// known returns c at first and second, and r at the dealer.
func (c *computer) known(x Vec) []Word {
	switch c.position {
	case first:
		return x.next
	case second:
		return x.own
	}
	return make(Partial, x.Len()).Minus(x.own).Minus(x.next)
}

// oneHot returns, for each value that a digit can have, the elements of one word in which it has that value.
func oneHot(planes []uint64, digit, word, words int) (hot [1 << digitBits]uint64) {
	hot[0] = ^uint64(0)
	for bit := range digitBits {
		plane := planes[(digit*digitBits+bit)*words+word]
		for v := range 1 << bit {
			hot[v+1<<bit], hot[v] = hot[v]&plane, hot[v]&^plane
		}
	}
	return hot
}

// compareDigits returns this party's terms of c < r for each digit, and then of c = r. It takes no round: the dealer
// shares whether its digit is above each value, and the others look up their own.
func (c *computer) compareDigits(planes []uint64, digits, words int) []uint64 {
	const entries = 1<<digitBits - 1
	size := digits * words
	above := deal(c, entries*size, func() []uint64 {
		tables := make([]uint64, entries*size)
		for i := range size {
			hot, greater := oneHot(planes, i/words, i%words, words), uint64(0)
			for v := entries - 1; v >= 0; v-- {
				greater ^= hot[v+1]
				tables[i*entries+v] = greater
			}
		}
		return tables
	}, xorWords)
	term := make([]uint64, 2*size)
	for i := 0; i < size && c.position != dealer; i++ {
		hot := oneHot(planes, i/words, i%words, words)
		var less, atMost uint64
		if c.position == first {
			atMost = hot[0]
		}
		for v, entry := range above[i*entries:][:entries] {
			less ^= hot[v] & entry
			atMost ^= hot[v+1] & entry
		}
		term[i], term[size+i] = less, less^atMost
	}
	return term
}

// mergeSpans returns the terms of the starts and then the passes of spans that each join several of those given.
func (c *computer) mergeSpans(given Bits, spans, words int) []uint64 {
	merged := (spans + mergedSpans - 1) / mergedSpans
	term := make([]uint64, 2*merged*words)
	// A span beyond the last starts nothing, and passes everything.
	none, all := make([]uint64, words), slices.Repeat([]uint64{^uint64(0)}, words)
	own, next := held(c, none, all, none)
	var passes []Bits
	for k := min(spans, mergedSpans) - 1; k >= 0; k-- {
		starts, passing := zeroBits(merged*words), zeroBits(merged*words)
		for span := range merged {
			if from := span*mergedSpans + k; from < spans {
				starts.plane(span, words).xor(given.plane(from, words))
				passing.plane(span, words).xor(given.plane(spans+from, words))
			} else {
				passing.plane(span, words).xor(Bits{own, next})
			}
		}
		c.addConjunction(term, append(slices.Clip(passes), starts))
		passes = append(passes, passing)
	}
	if merged > 1 {
		c.addConjunction(term[merged*words:], passes)
	}
	return term
}

// addConjunction adds this party's term of the AND of some factors, with no round (Patra, Schneider, Suresh and Yalame,
// ABY2.0). Each factor is m XOR e, where the dealer knows e and the others m. The product is a sum over the subsets
// of the factors, of the subset's e times the others' m, so the dealer shares those products of e.
func (c *computer) addConjunction(term []uint64, factors []Bits) {
	size, whole := len(factors[0].own), 1<<len(factors)-1
	var dealt []int
	for subset := range whole {
		if bits.OnesCount(uint(subset)) > 1 {
			dealt = append(dealt, subset)
		}
	}
	// products holds, for each subset, the AND of what this party knows of its factors.
	var products [1 << mergedSpans]uint64
	multiply := func(i int) {
		products[0] = ^uint64(0)
		for k, factor := range factors {
			known, _ := held(c, factor.next[i], factor.own[i], factor.own[i]^factor.next[i])
			for subset := range 1 << k {
				products[subset+1<<k] = products[subset] & known
			}
		}
	}
	shares := deal(c, len(dealt)*size, func() []uint64 {
		masks := make([]uint64, 0, len(dealt)*size)
		for i := range size {
			multiply(i)
			term[i] ^= products[whole]
			for _, subset := range dealt {
				masks = append(masks, products[subset])
			}
		}
		return masks
	}, xorWords)
	for i := 0; i < size && c.position != dealer; i++ {
		multiply(i)
		if c.position == first {
			term[i] ^= products[whole]
		}
		for k := 0; k < len(factors) && whole > 1; k++ {
			mask, _ := held(c, factors[k].own[i], factors[k].next[i], 0)
			term[i] ^= mask & products[whole^1<<k]
		}
		for k, subset := range dealt {
			term[i] ^= shares[i*len(dealt)+k] & products[whole^subset]
		}
	}
}

// choose writes the bit as b XOR e and the value as v+w, where first and second know b and v and the
// dealer knows e and w. The product is b*v + e*(1-2b)*v + e*w + b*(1-2e)*w, which is linear once the
// dealer has shared e and (1-2e)*w.
func (c *computer) choose(bits Bits, x Vec) Partial {
	n := x.Len()
	out := make(Partial, n)
	dealt := deal(c, 2*n, func() []Word {
		both := make([]Word, 2*n)
		for i := range out {
			e, w := bitAt(bits.own, i)^bitAt(bits.next, i), x.own[i].Add(x.next[i])
			both[i], both[n+i], out[i] = Word{lo: e}, w.flipped(e), w.masked(e)
		}
		return both
	}, minus)
	switch c.position {
	case first:
		for i, v := range x.next {
			b := bitAt(bits.next, i)
			out[i] = dealt[i].Mul(v.flipped(b)).Add(dealt[n+i].Add(v).masked(b))
		}
	case second:
		for i, v := range x.own {
			b := bitAt(bits.own, i)
			out[i] = dealt[i].Mul(v.flipped(b)).Add(dealt[n+i].masked(b))
		}
	}
	return out
}
