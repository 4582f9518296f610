package private

import (
	"math/bits"
	"slices"

	"example.com/riata/internal/mpc"
)

// A sorting moves rows to the order of some secret keys, and back. Nobody knows that order: it is an opened one, which
// is uniform whatever the keys, after two shuffles that different parties have drawn.
type sorting struct {
	*session
	opened               []int32
	shuffles, unshuffles [2]mpc.Permutation
}

// sortBy sorts keys below 2^96 in magnitude, and keeps equal ones in their order. For n keys it takes about
// log2(n)^2/2 comparisons in turn, each of n/2 pairs.
func (s *session) sortBy(keys mpc.Vec) *sorting {
	n := keys.Len()
	rows := s.Constant(n, mpc.Int)
	s.mergeExchange(keys.Times(mpc.Int(maxRows)).Add(rows), rows)
	sorted := &sorting{session: s, opened: make([]int32, n)}
	for party := range sorted.shuffles {
		var order []int32
		if party == s.Self() {
			order = s.RandomOrder(n)
		}
		sorted.shuffles[party], sorted.unshuffles[party] = s.Hide(party, n, order), s.Hide(party, n, mpc.Inverse(order))
	}
	for i, row := range s.Open(openShuffled, sorted.shuffle(rows), s.everyone) {
		sorted.opened[i] = int32(min(max(0, row.Float()), float64(n-1))) // it is noise after a failure
	}
	return sorted
}

// mergeExchange sorts distinct keys in place, with a value for each, by Batcher's network (Knuth, The Art of Computer
// Programming, volume 3, algorithm 5.2.2M). Which pairs it compares depends on their number alone.
func (s *session) mergeExchange(keys, values mpc.Vec) {
	n := keys.Len()
	top := 1 << bits.Len(uint(n-1)) / 2
	for p := top; p > 0 && s.failure() == nil; p /= 2 {
		for q, r, d := top, 0, p; d > 0; q, r, d = q/2, p, q-p {
			var lower []int
			for i := range n - d {
				if i&p == r {
					lower = append(lower, i)
				}
			}
			s.exchange(keys, values, lower, d)
		}
	}
}

// exchange puts each of the lower elements in order with the one that is a distance above it.
func (s *session) exchange(keys, values mpc.Vec, lower []int, distance int) {
	gaps := func(x mpc.Vec) mpc.Vec {
		return x.Gather(len(lower), func(k int) int { return lower[k] + distance }).Sub(x.Gather(len(lower), func(k int) int { return lower[k] }))
	}
	keyGaps := gaps(keys)
	swaps := s.Negative(keyGaps, mpc.Exact)
	moves := s.Reshare(slices.Concat(s.Choose(swaps, keyGaps), s.Choose(swaps, gaps(values))))
	for part, x := range []mpc.Vec{keys, values} {
		for k, i := range lower {
			move, low, high := moves.Row(part*len(lower)+k, 1), x.Row(i, 1), x.Row(i+distance, 1)
			low.SetSum(low, move)
			high.SetDifference(high, move)
		}
	}
}

func (s *sorting) shuffle(x mpc.Vec) mpc.Vec {
	return s.Permute(s.shuffles[1], s.Permute(s.shuffles[0], x))
}

// apply sorts each run of x.
func (s *sorting) apply(x mpc.Vec) mpc.Vec {
	return s.Permute(s.unshuffles[0], s.Permute(s.unshuffles[1], inOrder(x, s.opened)))
}

// undo returns each sorted run of x to the keys' first order.
func (s *sorting) undo(x mpc.Vec) mpc.Vec { return inOrder(s.shuffle(x), mpc.Inverse(s.opened)) }

// inOrder reorders each run of x by a public order.
func inOrder(x mpc.Vec, order []int32) mpc.Vec {
	n := len(order)
	return x.Gather(x.Len(), func(i int) int { return i - i%n + int(order[i%n]) })
}
