// Package mpc computes on secrets that are split among three parties, by replicated sharing over
// the integers modulo 2^128 (Araki, Furukawa, Lindell, Nof and Ohara 2016).
//
// Threat model: every party follows the protocol, and no two of the three computing parties pool
// what they see. Then a party's view is random apart from what is opened to it. Any two computing
// parties together can recover every secret, and nothing here detects a party that cheats.
//
// Every party of a job makes the same calls, with the same public arguments, in the same order.
// Parties other than the three only supply inputs and receive openings. The package does no
// networking: messages go through a Link.
package mpc

import (
	"crypto/cipher"
	"fmt"
	"io"
	"slices"
)

// A Link joins one party to all the others, with messages that are private and arrive in order.
type Link interface {
	// Send must not wait for the receiver. It owns the message afterwards.
	Send(to int, message []byte) error
	Receive(from int) ([]byte, error)
	// Blame stops the job on account of a party, and returns the error to report.
	Blame(party int, reason string) error
}

// A Purpose names a kind of value that may leave the secret domain.
type Purpose string

// Config describes one party's place in a job.
type Config struct {
	Link Link
	// Self is this party's number on the Link, and Computing holds those of the three that compute.
	Self      int
	Computing [3]int
	// Allowed lists who may receive what. Open and Announce refuse everything else.
	Allowed map[Purpose][]int
	// Witness, if set, is shown everything that is opened to this party.
	Witness func(why Purpose, values []Word)

	// Entropy and NewStream replace crypto/rand and AES in counter mode, for tests of the masks.
	Entropy   io.Reader
	NewStream func(key []byte) cipher.Stream
}

// A scheme is a way to hold secrets: as a computing party, as any other party, or in the clear.
type scheme interface {
	constant(values []Word) Vec
	input(owner, n int, values []Word) Vec
	mul(x, y Vec) Partial
	dot(x, y Vec) Word
	reshare(x Partial) Vec
	truncate(x Partial, places uint) Vec
	shorten(x Partial, places uint) Vec
	exp2(x Vec) Partial
	negative(x Vec, window Window) Bits
	choose(bits Bits, x Vec) Partial
	hide(owner, n int, order []int32) Permutation
	permute(order Permutation, x Vec) Vec
	open(x Vec, to []int) []Word
}

// A Party is one participant in a job. After its first failure it sends nothing more, every
// operation returns meaningless values of the right length, and Err reports the failure.
type Party struct {
	*member
	scheme scheme
	config Config
}

// Join agrees fresh keys with the other parties. A Party serves one job.
func Join(config Config) *Party {
	base := newMember(config)
	if position := slices.Index(config.Computing[:], config.Self); position >= 0 {
		return &Party{base, newComputer(base, position), config}
	}
	return &Party{base, supplier{base}, config}
}

// Self returns this party's number.
func (p *Party) Self() int { return p.self }

// Err returns the first failure.
func (p *Party) Err() error { return p.err }

// Constant returns n public values as a vector.
func (p *Party) Constant(n int, value func(i int) Word) Vec {
	values := make([]Word, n)
	for i := range values {
		values[i] = value(i)
	}
	return p.scheme.constant(values)
}

// Input shares the owner's n values. The other parties pass nil.
func (p *Party) Input(owner, n int, values []Word) Vec {
	p.alone()
	return p.scheme.input(owner, n, values)
}

// Mul returns the products of x and y, element by element. It sends nothing.
func (p *Party) Mul(x, y Vec) Partial { return p.scheme.mul(x, y) }

// Dot returns the dot product of x and y, as an element of a Partial. It sends nothing.
func (p *Party) Dot(x, y Vec) Word { return p.scheme.dot(x, y) }

// Reshare makes x fit for further products, in one round. It uses up x.
func (p *Party) Reshare(x Partial) Vec { return p.scheme.reshare(x) }

// Truncate divides by 2^places, at most 2^64, in two rounds. It uses up x. The result is one of the
// two nearest integers, and is right on average, whenever -2^126 <= x < 2^126.
func (p *Party) Truncate(x Partial, places uint) Vec { return p.scheme.truncate(x, places) }

// Shorten is Truncate in one round and with half the traffic, but an element comes out as noise with probability
// |x|/2^128. It is for x well below 2^ShortBits.
func (p *Party) Shorten(x Partial, places uint) Vec { return p.scheme.shorten(x, places) }

// ShortBits bounds the argument of Shorten.
const ShortBits = 100

// Negative tests x < 0, in three rounds, or in four if the window is wider than 65 bits.
func (p *Party) Negative(x Vec, window Window) Bits { return p.scheme.negative(x, window) }

// Choose returns x where the bit is set and zero elsewhere. Only the dealer sends, so it takes no round.
func (p *Party) Choose(bits Bits, x Vec) Partial { return p.scheme.choose(bits, x) }

// Hide shares the owner's ordering of n rows. The other parties pass nil.
func (p *Party) Hide(owner, n int, order []int32) Permutation {
	p.alone()
	return p.scheme.hide(owner, n, order)
}

// RandomOrder returns a uniform order of n rows, which only this party knows.
func (p *Party) RandomOrder(n int) []int32 {
	order := make([]int32, n)
	for i, row := range p.random().Perm(n) {
		order[i] = int32(row)
	}
	return order
}

// Permute reorders each run of n elements of x, so that its i-th is the one that was at order[i].
func (p *Party) Permute(order Permutation, x Vec) Vec {
	p.alone()
	return p.scheme.permute(order, x)
}

// Open reveals x to the parties listed, and returns nil at the others. It is the only way by which a
// shared value becomes known.
func (p *Party) Open(why Purpose, x Vec, to []int) []Word {
	p.permit(why, to)
	values := p.scheme.open(x, to)
	if values != nil && p.err == nil && p.config.Witness != nil {
		p.config.Witness(why, values)
	}
	return values
}

// Announce passes a message in the clear to the parties listed, and returns nil at the others.
func (p *Party) Announce(why Purpose, from int, to []int, message []byte) []byte {
	p.permit(why, to)
	if p.self != from {
		if !slices.Contains(to, p.self) {
			return nil
		}
		return p.receiveMessage(from)
	}
	for _, recipient := range to {
		if recipient != from {
			p.sendMessage(recipient, slices.Clone(message))
		}
	}
	return message
}

func (p *Party) permit(why Purpose, to []int) {
	p.alone()
	for _, recipient := range to {
		if !slices.Contains(p.config.Allowed[why], recipient) {
			p.fail(fmt.Errorf("party %d may not learn %q", recipient, why))
		}
	}
}
