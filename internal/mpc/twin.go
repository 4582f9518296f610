package mpc

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
)

// ErrOverflow is the failure of a Twin whose values have left the range in which shares are exact.
var ErrOverflow = errors.New("fixed-point overflow")

// Twin returns a party that does the same fixed-point arithmetic as Join with no secrecy at all, and
// fails with ErrOverflow where shares would silently go wrong. Every party of its job, of which
// there are so many, must be a Twin. It is the reference that tests hold a protocol to.
func Twin(config Config, parties int) *Party {
	base := newMember(config)
	return &Party{base, twin{base.post, parties, new(sync.Mutex)}, config}
}

// A twin keeps each value whole in Vec.own, and zero in Vec.next.
type twin struct {
	*post
	parties int
	// trapping lets products be taken on several goroutines.
	trapping *sync.Mutex
}

func (t twin) trap(what string, value float64) {
	t.trapping.Lock()
	defer t.trapping.Unlock()
	t.fail(fmt.Errorf("%w: %s of 2^%.1f", ErrOverflow, what, math.Log2(math.Abs(value))))
}

// checkProduct takes a floating-point value, which cannot have wrapped.
func (t twin) checkProduct(value float64) {
	if math.Abs(value) >= 0x1p126 {
		t.trap("a product", value)
	}
}

// checkRange requires -2^top <= w < 2^top.
func (t twin) checkRange(what string, w Word, top uint) {
	if w.Add(Power(top)).shiftRight(top+1) != (Word{}) {
		t.trap(what, w.Float())
	}
}

func broadcast[T element](t twin, owner, n int, values []T) []T {
	if t.self != owner {
		return receive[T](t.post, owner, n)
	}
	for party := range t.parties {
		if party != owner {
			send(t.post, party, values)
		}
	}
	return slices.Clone(values)
}

func (t twin) constant(values []Word) Vec { return Vec{values, make([]Word, len(values))} }
func (t twin) reshare(x Partial) Vec      { return t.constant(x) }

func (t twin) input(owner, n int, values []Word) Vec {
	return t.constant(broadcast(t, owner, n, values))
}

func (t twin) mul(x, y Vec) Partial {
	for i := range x.own {
		t.checkProduct(x.own[i].Float() * y.own[i].Float())
	}
	return products(x, y)
}

func (t twin) dot(x, y Vec) Word {
	sum := 0.0
	for i := range x.own {
		sum += x.own[i].Float() * y.own[i].Float()
	}
	t.checkProduct(sum)
	return DotWords(x.own, y.own)
}

// truncate rounds to the nearest, which is one of the two results that shares may give.
func (t twin) truncate(x Partial, places uint) Vec {
	offset := Power(126)
	for i := range x {
		t.checkRange("a truncation", x[i], 126)
		x[i] = x[i].Add(offset).Add(Power(places - 1)).shiftRight(places).Sub(offset.shiftRight(places))
	}
	return t.constant(x)
}

func (t twin) shorten(x Partial, places uint) Vec {
	for _, v := range x {
		t.checkRange("a quick truncation", v, ShortBits)
	}
	return t.truncate(x, places)
}

func (t twin) exp2(x Vec) Partial {
	out := make(Partial, x.Len())
	for i, v := range x.own {
		if v.Real() < LeastPower || v.Real() >= GreatestPower {
			t.trap("an exponent", v.Real())
			break
		}
		out[i] = Nearest(math.Exp2(v.Real() + entryBits + factorBits))
	}
	return out
}

func (t twin) negative(x Vec, window Window) Bits {
	bits := zeroBits((x.Len() + 63) / 64)
	for i, v := range x.own {
		t.checkRange("a comparison", v, window.Low+window.Width-1)
		t.checkRange("a comparison", v.Add(Power(window.Low)).Sub(Int(1)), window.Low+window.Width-1)
		bits.own[i/64] |= v.hi >> 63 << (i % 64)
	}
	return bits
}

func (t twin) choose(bits Bits, x Vec) Partial {
	out := x.Partial()
	for i := range out {
		out[i] = out[i].masked(bitAt(bits.own, i))
	}
	return out
}

func (t twin) hide(owner, n int, order []int32) Permutation {
	return Permutation{stages: [3][]int32{broadcast(t, owner, n, order)}}
}

func (t twin) permute(order Permutation, x Vec) Vec {
	return t.constant(reordered(x.own, order.stages[0]))
}

func (t twin) open(x Vec, to []int) []Word {
	if !slices.Contains(to, t.self) {
		return nil
	}
	return x.Partial()
}
