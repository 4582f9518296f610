package mpc

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"io"
	mathrand "math/rand/v2"
	"slices"
)

const keyBytes = 32

// A member is what every party that keeps secrets has in common, whether or not it computes.
type member struct {
	*post
	computing [3]int
	entropy   io.Reader
	newStream func(key []byte) cipher.Stream
}

func newMember(config Config) *member {
	m := &member{&post{link: config.Link, self: config.Self}, config.Computing, config.Entropy, config.NewStream}
	if m.entropy == nil {
		m.entropy = rand.Reader
	}
	if m.newStream == nil {
		m.newStream = NewStream
	}
	return m
}

// NewStream returns AES-256 in counter mode. Each key serves one stream of one job.
func NewStream(key []byte) cipher.Stream {
	block, err := aes.NewCipher(key)
	if err != nil {
		panic(err) // every key has keyBytes bytes
	}
	return cipher.NewCTR(block, make([]byte, aes.BlockSize))
}

func (m *member) freshKey() []byte {
	key := make([]byte, keyBytes)
	_, err := io.ReadFull(m.entropy, key)
	m.fail(err)
	return key
}

// random returns a source that no other party knows.
func (m *member) random() *mathrand.Rand {
	return mathrand.New(mathrand.NewChaCha8([keyBytes]byte(m.freshKey())))
}

// draw returns the next n masks of a stream.
func draw[T element](stream cipher.Stream, n int) []T {
	masks := make([]T, n)
	stream.XORKeyStream(asBytes(masks), asBytes(masks))
	return masks
}

// collect adds up the computing parties' terms of an opened vector, of which own is this party's.
func (m *member) collect(own Partial, to []int) []Word {
	if !slices.Contains(to, m.self) {
		return nil
	}
	sum := slices.Clone(own)
	for _, party := range m.computing {
		if party != m.self {
			sum.Plus(receive[Word](m.post, party, len(sum)))
		}
	}
	return sum
}

// A Permutation is a secret order of rows, as three orders applied in turn. Computing parties i and
// i+1 know the i-th, so each lacks one.
type Permutation struct {
	stages [3][]int32
}

func (m *member) hide(owner, n int, order []int32) Permutation {
	hidden := Permutation{}
	if m.self == owner {
		hidden.stages = factor(order, m.random())
	}
	for stage := range 3 {
		for _, party := range []int{m.computing[stage], m.computing[(stage+1)%3]} {
			switch {
			case party == owner:
			case m.self == owner:
				send(m.post, party, hidden.stages[stage])
			case m.self == party:
				hidden.stages[stage] = m.receiveOrder(owner, n)
			}
		}
	}
	return hidden
}

func (m *member) receiveOrder(from, n int) []int32 {
	order := receive[int32](m.post, from, n)
	if slices.ContainsFunc(order, func(row int32) bool { return row < 0 || int(row) >= n }) {
		m.Blame(from, "sent a malformed order of rows")
		clear(order)
	}
	return order
}

// factor returns three orders, any two of them uniform and independent, that together make order.
func factor(order []int32, random *mathrand.Rand) (stages [3][]int32) {
	first, second := random.Perm(len(order)), random.Perm(len(order))
	for stage := range stages {
		stages[stage] = make([]int32, len(order))
	}
	position := make([]int32, len(order))
	for i := range order {
		stages[0][i], stages[1][i] = int32(first[i]), int32(second[i])
		position[first[second[i]]] = int32(i)
	}
	for i, row := range order {
		stages[2][i] = position[row]
	}
	return stages
}

// reordered applies order to each run of len(order) values.
func reordered(values []Word, order []int32) []Word {
	out := make([]Word, len(values))
	for start := 0; start < len(values); start += len(order) {
		from, to := values[start:], out[start:]
		for i, row := range order {
			to[i] = from[row]
		}
	}
	return out
}

// A supplier gives inputs and receives openings. It holds no shares: its vectors are all zero.
type supplier struct{ *member }

func (s supplier) input(owner, n int, values []Word) Vec {
	if s.self == owner {
		masks := draw[Word](s.newStream(s.freshKey()), n)
		send(s.post, s.computing[0], masks)
		give(s.post, s.computing[1], subtractFrom(values, masks))
	}
	return Zeros(n)
}

func (s supplier) open(x Vec, to []int) []Word    { return s.collect(make(Partial, x.Len()), to) }
func (supplier) constant(values []Word) Vec       { return Zeros(len(values)) }
func (supplier) mul(x, _ Vec) Partial             { return make(Partial, x.Len()) }
func (supplier) dot(_, _ Vec) Word                { return Word{} }
func (supplier) reshare(x Partial) Vec            { return Zeros(len(x)) }
func (supplier) truncate(x Partial, _ uint) Vec   { return Zeros(len(x)) }
func (supplier) shorten(x Partial, _ uint) Vec    { return Zeros(len(x)) }
func (supplier) exp2(x Vec) Partial               { return make(Partial, x.Len()) }
func (supplier) negative(Vec, Window) Bits        { return Bits{} }
func (supplier) choose(_ Bits, x Vec) Partial     { return make(Partial, x.Len()) }
func (supplier) permute(_ Permutation, x Vec) Vec { return x }

// subtractFrom overwrites masks with values-masks.
func subtractFrom(values, masks []Word) []Word {
	for i := range masks {
		masks[i] = values[i].Sub(masks[i])
	}
	return masks
}
