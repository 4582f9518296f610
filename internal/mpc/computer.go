package mpc

import (
	"crypto/cipher"
	"slices"
)

// The computing parties' positions. A secret has the form c-r, where first and second both know c = s1, and the
// dealer knows r = -(s0+s2). No r depends on a secret, so the dealer receives nothing while it computes, and runs
// ahead: its messages cost no round.
const (
	first = iota
	second
	dealer
)

// A computer is one of the three parties that hold shares.
type computer struct {
	*member
	position       int
	previous, next int // party numbers
	// Each stream is known to this party and one neighbour, and both draw from it in step.
	withPrevious, withNext cipher.Stream
}

func newComputer(m *member, position int) *computer {
	c := &computer{member: m, position: position}
	c.previous, c.next = m.computing[(position+2)%3], m.computing[(position+1)%3]
	key := m.freshKey()
	send(m.post, c.next, key)
	c.withNext = m.newStream(key)
	c.withPrevious = m.newStream(receive[byte](m.post, c.previous, keyBytes))
	return c
}

// constant puts the values in s0.
func (c *computer) constant(values []Word) Vec {
	switch zeros := make([]Word, len(values)); c.position {
	case first:
		return Vec{values, zeros}
	case dealer:
		return Vec{zeros, values}
	default:
		clear(values)
		return Vec{zeros, values}
	}
}

func (c *computer) input(owner, n int, values []Word) Vec {
	switch owner {
	case c.self:
		masks := draw[Word](c.withPrevious, n)
		rest := subtractFrom(values, slices.Clone(masks))
		send(c.post, c.next, rest)
		return Vec{masks, rest}
	case c.previous:
		return Vec{receive[Word](c.post, owner, n), make([]Word, n)}
	case c.next:
		return Vec{make([]Word, n), draw[Word](c.withNext, n)}
	}
	if c.position == dealer {
		return c.reshare(make(Partial, n))
	}
	return c.reshare(receive[Word](c.post, owner, n))
}

func (c *computer) mul(x, y Vec) Partial { return products(x, y) }
func (c *computer) dot(x, y Vec) Word    { return dotProduct(x, y) }

// blind adds this party's term of a fresh sharing of zero.
func (c *computer) blind(x Partial) Partial {
	plus, minus := draw[Word](c.withNext, len(x)), draw[Word](c.withPrevious, len(x))
	for i := range x {
		x[i] = x[i].Add(plus[i]).Sub(minus[i])
	}
	return x
}

// deal splits n values of the dealer's into a term for each of the others, and returns nil at the dealer. first
// draws its term, and second is sent the rest, which remove works out in place.
func deal[T element](c *computer, n int, values func() []T, remove func(values, masks []T)) []T {
	switch c.position {
	case first:
		return draw[T](c.withPrevious, n)
	case second:
		return receive[T](c.post, c.next, n)
	}
	rest := values()
	remove(rest, draw[T](c.withNext, n))
	give(c.post, c.previous, rest)
	return nil
}

func minus(values, masks []Word) { Partial(values).Minus(masks) }

// disguise turns the terms of x into c = x+r at first and second, and r at the dealer, for a fresh r. It takes one
// round. The dealer shares something of r meanwhile, and disguise returns those shares too: s0 and s2 of a Vec, both
// at the dealer.
func disguise[T element](c *computer, x []T, add, remove func(x, y []T), derive func(r []T) []T) (known, s0, s2 []T) {
	n := len(x)
	if c.position == dealer {
		r, s0 := draw[T](c.withNext, n), draw[T](c.withNext, n)
		add(r, draw[T](c.withPrevious, n))
		remove(r, x)
		s2 = derive(r)
		remove(s2, s0)
		send(c.post, c.previous, s2)
		c.pause()
		return r, s0, s2
	}
	peer, withDealer := c.next, c.withPrevious
	if c.position == second {
		peer, withDealer = c.previous, c.withNext
	}
	masked := draw[T](withDealer, n)
	add(masked, x)
	copy(x, masked)
	give(c.post, peer, masked)
	if c.position == first {
		s0 = draw[T](withDealer, n)
	} else {
		s2 = receive[T](c.post, c.next, n)
	}
	c.pause()
	add(x, receive[T](c.post, peer, n))
	return x, s0, s2
}

func plus(x, y []Word) { Partial(x).Plus(y) }

// held returns the two of a secret's three terms that this party holds.
func held[T any](c *computer, s0, s1, s2 T) (own, next T) {
	terms := [3]T{s0, s1, s2}
	return terms[c.position], terms[(c.position+1)%3]
}

func (c *computer) reshare(x Partial) Vec { return c.shorten(x, 0) }

// shorten shifts c and r apart (Mohassel and Rindal 2018), which is right unless x+r wrapped.
func (c *computer) shorten(x Partial, places uint) Vec {
	known, s0, s2 := disguise(c, x, plus, minus, func(r []Word) []Word {
		for i := range r {
			r[i] = Word{}.Sub(r[i].shiftRight(places))
		}
		return r
	})
	for i := 0; i < len(known) && places > 0 && c.position != dealer; i++ {
		known[i] = known[i].shiftRight(places)
	}
	own, next := held(c, s0, known, s2)
	return Vec{own, next}
}

func (c *computer) open(x Vec, to []int) []Word {
	term := c.blind(x.Partial())
	for _, recipient := range to {
		if recipient != c.self {
			send(c.post, recipient, term)
		}
	}
	return c.collect(term, to)
}

// truncate follows Dalskov, Escudero and Keller (arXiv 1910.12435). An offset clears the top bit of
// x, so c = x+r wraps exactly when r has its top bit and c does not. That product is linear in the
// dealer's bit, so the wrap is undone every time and not merely with high probability.
func (c *computer) truncate(x Partial, places uint) Vec {
	var r []Word
	known, s0, s2 := disguise(c, x, plus, minus, func(masks []Word) []Word {
		r = masks
		tops := make([]Word, len(r))
		for i := range r {
			tops[i] = Word{hi: r[i].hi >> 63 << (64 - places)}
		}
		return tops
	})
	offset := Power(126)
	shiftedOffset := offset.shiftRight(places)
	for i := range x {
		masked := known[i].Add(offset)
		switch low := ^masked.hi >> 63; c.position {
		case first:
			x[i] = s0[i].masked(low).Add(masked.shiftRight(places)).Sub(shiftedOffset)
		case second:
			x[i] = s2[i].masked(low)
		default:
			x[i] = Word{}.Sub(r[i].shiftRight(places))
		}
	}
	return c.reshare(x)
}

// permute passes x, as two terms, through each pair of parties in turn. After a pair has applied the
// order that it knows, one of them hands its term, masked afresh, to the party that was left out.
func (c *computer) permute(order Permutation, x Vec) Vec {
	n := x.Len()
	var term Partial
	switch c.position {
	case first:
		term = x.Partial().Plus(x.next)
	case second:
		term = x.next
	}
	for stage := range 2 {
		switch c.position {
		case stage:
			give(c.post, c.previous, Partial(reordered(term, order.stages[stage])).Plus(draw[Word](c.withNext, n)))
		case stage + 1:
			term = subtractFrom(reordered(term, order.stages[stage]), draw[Word](c.withPrevious, n))
		default:
			term = receive[Word](c.post, c.next, n)
		}
	}
	if c.position == second {
		return c.reshare(make(Partial, n))
	}
	return c.reshare(reordered(term, order.stages[2]))
}
