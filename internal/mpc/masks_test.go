package mpc

import (
	"bytes"
	"crypto/cipher"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

type recorder struct {
	Link
	view *[]byte
}

func (r recorder) Receive(from int) ([]byte, error) {
	message, err := r.Link.Receive(from)
	*r.view = append(*r.view, message...)
	return message, err
}

// A tape is a stream whose bytes a test has laid out.
type tape struct{ rest []byte }

func (t *tape) XORKeyStream(dst, src []byte) {
	for i := range src {
		dst[i] = src[i] ^ t.rest[i]
	}
	t.rest = t.rest[len(src):]
}

const (
	tapeBytes = 1 << 13
	unitBytes = 8
)

// primitives uses each of them once.
func primitives(p *Party) {
	var x Vec
	for _, owner := range everyone {
		x = Concat(x, p.Input(owner, 1, []Word{Int(owner - 2)}))
	}
	x = p.Reshare(x.Slice(0, 2).Add(x.Slice(2, 4)).Partial())
	// Any two stages of an order are uniform by construction, so a fixed one will do.
	x = p.Permute(Permutation{[3][]int32{{1, 0}, {1, 0}, {1, 0}}}, x)
	y := p.Truncate(p.Mul(x.Slice(0, 1), x.Slice(1, 2)), 1)
	p.Together(func() { p.Reshare(p.Choose(p.Negative(y, Window{0, 18}), y)) }, func() { p.Exp2(p.Shorten(y.Partial(), 1)) })
}

// watch returns what the observer receives, after its neighbour's key. Each party's key names that
// party, and each stream comes from the tape of the party that made its key.
func watch(t *testing.T, observer int, tapes [][]byte) []byte {
	var view []byte
	if err := errors.Join(simulate(t, func(config Config) *Party {
		config.Entropy = bytes.NewReader(bytes.Repeat([]byte{byte(config.Self)}, keyBytes))
		config.NewStream = func(key []byte) cipher.Stream { return &tape{tapes[key[0]]} }
		if config.Self == observer {
			config.Link = recorder{config.Link, &view}
		}
		return Join(config)
	}, primitives)...); err != nil {
		t.Fatal(err)
	}
	return view[keyBytes:]
}

// pads flips a bit in each unit of the streams that the observer lacks. It returns, for each unit of the observer's
// view, whether some flip changed that unit and only others that already have a pad. If all have such a pad of their
// own, the view is a one-to-one function of the pads: uniform, whatever the inputs.
func pads(t *testing.T, position int, spoil func(tape []byte)) []bool {
	const supplier, usedBytes = 1, 1800
	observer, stranger := computing[position], computing[(position+1)%3]
	view := func(flipped, at int) []byte {
		tapes := make([][]byte, len(everyone))
		for party := range tapes {
			tapes[party] = make([]byte, tapeBytes)
			_, _ = rand.NewChaCha8([keyBytes]byte{byte(party)}).Read(tapes[party])
			if party == flipped {
				tapes[party][at] ^= 1
			}
		}
		spoil(tapes[stranger])
		return watch(t, observer, tapes)
	}
	base := view(-1, 0)
	padded := make([]bool, len(base)/unitBytes)
	var changes [][]int
	for party, used := range map[int]int{supplier: 2 * unitBytes, stranger: usedBytes} {
		for at := 0; at < used; at += unitBytes {
			var changed []int
			for i, b := range view(party, at) {
				if b != base[i] {
					changed = append(changed, i/unitBytes)
				}
			}
			changes = append(changes, slices.Compact(changed))
		}
	}
	for found := true; found; {
		found = false
		for k := range changes {
			changes[k] = slices.DeleteFunc(changes[k], func(unit int) bool { return padded[unit] })
			if len(changes[k]) == 1 {
				padded[changes[k][0]], found = true, true
			}
		}
	}
	return padded
}

func TestEveryReceivedWordHasItsOwnPad(t *testing.T) {
	for position := range computing {
		if padded := pads(t, position, func([]byte) {}); slices.Contains(padded, false) {
			t.Errorf("party %d: %v", position, padded)
		}
	}
}

func TestPadsFindsARemovedOrReusedMask(t *testing.T) {
	// Each stretch is long enough to hold a mask that the observer's view depends on.
	const stretch = 48
	for position := range computing {
		places := []int{2 * stretch, 4 * stretch}
		if position == dealer {
			places = []int{2 * unitBytes} // it receives only while rows are shared and reordered
		}
		for _, at := range places {
			for name, spoil := range map[string]func(tape []byte){
				"removed": func(tape []byte) { clear(tape[at : at+stretch]) },
				"reused":  func(tape []byte) { copy(tape[at:at+stretch], tape) },
			} {
				if !slices.Contains(pads(t, position, spoil), false) {
					t.Errorf("party %d: the masks %s at byte %d went unnoticed", position, name, at)
				}
			}
		}
	}
}

func TestEachJobHasFreshKeys(t *testing.T) {
	var views [2][]byte
	for job := range views {
		simulate(t, func(config Config) *Party {
			if config.Self == computing[second] {
				config.Link = recorder{config.Link, &views[job]}
			}
			return Join(config)
		}, primitives)
	}
	for at := 0; at < len(views[0]); at += unitBytes {
		if bytes.Contains(views[1], views[0][at:at+unitBytes]) {
			t.Fatalf("the bytes at %d came again in a second job", at)
		}
	}
}

func TestAnyTwoStagesOfAnOrderAreUniform(t *testing.T) {
	const draws, cases = 7200, 36
	random := rand.New(rand.NewPCG(3, 0))
	for lacking := range 3 {
		counts := map[[6]int32]int{}
		for range draws {
			stages := factor([]int32{2, 0, 1}, random)
			counts[[6]int32(slices.Concat(stages[(lacking+1)%3], stages[(lacking+2)%3]))]++
		}
		for pair, count := range counts {
			if len(counts) != cases || count < draws/cases*2/3 || count > draws/cases*4/3 {
				t.Fatalf("without stage %d, %v came %d times, among %d pairs", lacking, pair, count, len(counts))
			}
		}
	}
}
