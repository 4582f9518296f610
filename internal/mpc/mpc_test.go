package mpc

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/riata/internal/wire"
)

// Every test has four parties, so that one of them does not compute.
var (
	everyone  = []int{0, 1, 2, 3}
	computing = [3]int{3, 0, 2}
)

const result Purpose = "result"

// simulate runs a program at every party, and returns each party's failure.
func simulate(t *testing.T, join func(Config) *Party, program func(p *Party)) []error {
	failures := make([]error, len(everyone))
	var parties sync.WaitGroup
	for self, mesh := range wire.InMemory(t.Context(), []string{"a", "b", "c", "d"}) {
		parties.Go(func() {
			p := join(Config{Link: mesh, Self: self, Computing: computing, Allowed: map[Purpose][]int{result: everyone}})
			program(p)
			failures[self] = p.Err()
			if p.Err() != nil {
				_ = mesh.Blame(self, p.Err().Error())
			}
			_ = mesh.Close()
		})
	}
	parties.Wait()
	return failures
}

func joinTwin(config Config) *Party { return Twin(config, len(everyone)) }

// evaluate applies f to the values in shares, with each party as their owner, and in the twin.
func evaluate(t *testing.T, values []Word, f func(p *Party, x Vec) Vec, check func(got []Word)) {
	t.Helper()
	for run, join := range []func(Config) *Party{Join, Join, Join, Join, joinTwin} {
		opened := make([][]Word, len(everyone))
		if err := errors.Join(simulate(t, join, func(p *Party) {
			opened[p.Self()] = p.Open(result, f(p, p.Input(run%4, len(values), values)), everyone)
		})...); err != nil {
			t.Fatal(err)
		}
		for _, got := range opened {
			if !slices.Equal(got, opened[0]) {
				t.Fatal("the parties opened different values")
			}
		}
		check(opened[0])
	}
}

func (w Word) big() *big.Int {
	v := new(big.Int).Lsh(big.NewInt(int64(w.hi)), 64)
	return v.Add(v, new(big.Int).SetUint64(w.lo))
}

// boundaries returns every power of two in [-2^top, 2^top) with its neighbours, and some random values.
func boundaries(top uint) []Word {
	values := []Word{{}, Power(top).Sub(Int(1)), Word{}.Sub(Power(top))}
	random := rand.New(rand.NewPCG(1, uint64(top)))
	for n := range top {
		for _, v := range []Word{
			Power(n).Sub(Int(1)), Power(n), Power(n).Add(Int(int(min(top-1-n, 1)))),
			Word{random.Uint64(), random.Uint64()}.shiftRight(128 - top),
		} {
			values = append(values, v, Word{}.Sub(v))
		}
	}
	return values
}

func TestTruncateNeverWraps(t *testing.T) {
	values := boundaries(126)
	for _, places := range []uint{1, 16, Fraction, 64} {
		evaluate(t, values, func(p *Party, x Vec) Vec { return p.Truncate(x.Partial(), places) }, func(got []Word) {
			for i, v := range values {
				floor := new(big.Int).Rsh(v.big(), places)
				whole := v.big().Sign() == 0 || v.big().TrailingZeroBits() >= places
				if off := floor.Sub(got[i].big(), floor); off.Sign() != 0 && (whole || off.Cmp(big.NewInt(1)) != 0) {
					t.Fatalf("%v / 2^%d gave %v", v.big(), places, got[i].big())
				}
			}
		})
	}
}

func TestNegativeAtBoundaries(t *testing.T) {
	for _, window := range []Window{Exact, Coarse, Small, {0, 2}, {20, 27}, {60, 67}} {
		values := boundaries(window.Low + window.Width - 1)
		values[1] = values[1].Add(Int(1)).Sub(Power(window.Low))
		evaluate(t, values, func(p *Party, x Vec) Vec { return p.IsNegative(x, window) }, func(got []Word) {
			for i, v := range values {
				blurred := v.negative() && !v.Add(Power(window.Low)).Sub(Int(1)).negative()
				if got[i] != Int(int(v.hi>>63)) && (!blurred || got[i] != Word{}) {
					t.Fatalf("window %v: %v < 0 gave %v", window, v.big(), got[i].big())
				}
			}
		})
	}
}

func TestArithmeticIsExact(t *testing.T) {
	values := boundaries(60)[:120]
	order := make([]int32, len(values)/2)
	for i, row := range rand.New(rand.NewPCG(2, 0)).Perm(len(order)) {
		order[i] = int32(row)
	}
	type example struct {
		shared func(p *Party, x Vec) Vec
		plain  func(i int) *big.Int
	}
	examples := map[string]example{
		"square": {
			func(p *Party, x Vec) Vec { return p.Mask(x, x) },
			func(i int) *big.Int { return new(big.Int).Mul(values[i].big(), values[i].big()) },
		},
		"dot": {
			func(p *Party, x Vec) Vec { return p.Reshare(Partial{p.Dot(x, x)}) },
			func(int) *big.Int {
				sum := new(big.Int)
				for _, v := range values {
					sum.Add(sum, new(big.Int).Mul(v.big(), v.big()))
				}
				return sum
			},
		},
		"abs": {(*Party).Abs, func(i int) *big.Int { return new(big.Int).Abs(values[i].big()) }},
		"max": {
			func(p *Party, x Vec) Vec { return p.Max(x, 5) },
			func(i int) *big.Int {
				return slices.MaxFunc(values[5*i:5*i+5], func(a, b Word) int { return a.big().Cmp(b.big()) }).big()
			},
		},
		"round": {
			func(p *Party, x Vec) Vec { return p.Round(x, 7) },
			func(i int) *big.Int { return new(big.Int).Rsh(values[i].Add(Int(64)).big(), 7) },
		},
	}
	for _, owner := range everyone {
		examples[fmt.Sprint("permute ", owner)] = example{
			func(p *Party, x Vec) Vec { return p.Permute(p.Hide(owner, len(order), order), x) },
			func(i int) *big.Int { return values[i-i%len(order)+int(order[i%len(order)])].big() },
		}
	}
	for name, e := range examples {
		evaluate(t, values, e.shared, func(got []Word) {
			for i, v := range got {
				if want := e.plain(i); v.big().Cmp(want) != 0 {
					t.Fatalf("%s: element %d is %v, want %v", name, i, v.big(), want)
				}
			}
		})
	}
}

// Short runs are compared in all pairs, and long or many ones are halved first.
func TestMaxAtEachWidthWithTies(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 0))
	for _, spread := range []int{1, 3, 1 << 30} {
		values := make([]Word, 420)
		for i := range values {
			values[i] = Int(random.IntN(spread) - spread/2)
		}
		for _, width := range []int{1, 2, 3, 4, 7, 10, 21, 105, 420} {
			evaluate(t, values, func(p *Party, x Vec) Vec { return p.Max(x, width) }, func(got []Word) {
				var want []Word
				for run := range slices.Chunk(values, width) {
					want = append(want, slices.MaxFunc(run, func(a, b Word) int { return a.big().Cmp(b.big()) }))
				}
				if !slices.Equal(got, want) {
					t.Errorf("width %d, spread %d: got %v, want %v", width, spread, got, want)
				}
			})
		}
	}
}

func TestInvSqrtOverItsRange(t *testing.T) {
	const low, high = -12, 14
	values := []Word{{}}
	for power := 2.0 * low; power <= 2*high; power += 0.25 {
		values = append(values, Fixed(math.Exp2(power)), Fixed(math.Exp2(power)).Sub(Int(1)))
	}
	evaluate(t, values, func(p *Party, x Vec) Vec { return p.InvSqrt(x, low, high, Full) }, func(got []Word) {
		if y := got[0].Real(); y <= 0 || y >= 12<<-low {
			t.Errorf("zero gave %v", y)
		}
		for i := 1; i < len(values); i++ {
			if x := values[i].Real(); math.Abs(got[i].Real()*math.Sqrt(x)-1) > 1e-9 {
				t.Fatalf("%v gave %v", x, got[i].Real())
			}
		}
	})
}

func TestTwinTrapsOverflow(t *testing.T) {
	for name, program := range map[string]func(p *Party){
		"product":    func(p *Party) { p.Product(p.Fill(1, 1<<20), p.Fill(1, 1<<20)) },
		"dot":        func(p *Party) { p.Dot(p.Fill(64, 1<<13), p.Fill(64, 1<<13)) },
		"truncation": func(p *Party) { p.Truncate(Partial{Power(126)}, 1) },
		"shortening": func(p *Party) { p.Shorten(Partial{Power(ShortBits)}, 1) },
		"exponent":   func(p *Party) { p.Exp2(p.Fill(1, GreatestPower)) },
		"comparison": func(p *Party) { p.Negative(p.Fill(1, 1<<19), Coarse) },
	} {
		if err := simulate(t, joinTwin, program)[0]; !errors.Is(err, ErrOverflow) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOnlyListedValuesAreOpened(t *testing.T) {
	for _, program := range []func(p *Party) bool{
		func(p *Party) bool {
			return slices.Contains(p.Open("row", p.Input(0, 1, []Word{Int(7)}), everyone), Int(7))
		},
		func(p *Party) bool { return p.Announce("row", 0, everyone, []byte{7}) != nil && p.Self() != 0 },
	} {
		err := errors.Join(simulate(t, Join, func(p *Party) {
			if program(p) {
				t.Errorf("party %d learned the value", p.Self())
			}
		})...)
		if err == nil || !strings.Contains(err.Error(), `may not learn "row"`) {
			t.Errorf("got %v", err)
		}
	}
}

func TestMalformedMessagesAreBlamed(t *testing.T) {
	for name, program := range map[string]func(p *Party){
		"length": func(p *Party) { p.Input(0, 2+min(p.Self(), 1), make([]Word, 2)) },
		"order": func(p *Party) {
			if p.Self() == 0 {
				send(p.post, 2, []int32{0, 2})
			} else if p.Self() == 2 {
				p.Hide(0, 2, nil)
			}
		},
	} {
		if err := simulate(t, Join, program)[2]; err == nil || !strings.Contains(err.Error(), "a sent a malformed") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
