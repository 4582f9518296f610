package mpc

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"example.com/riata/internal/wire"
)

func TestShortenAtBoundaries(t *testing.T) {
	values := boundaries(80)
	for _, places := range []uint{1, SeriesBits, 64} {
		evaluate(t, values, func(p *Party, x Vec) Vec { return p.Shorten(x.Partial(), places) }, func(got []Word) {
			for i, v := range values {
				off := new(big.Int).Sub(got[i].big(), new(big.Int).Rsh(v.big(), places))
				if whole := v.big().Sign() == 0 || v.big().TrailingZeroBits() >= places; off.Sign() != 0 && (whole || off.Cmp(big.NewInt(1)) != 0) {
					t.Fatalf("%v / 2^%d gave %v", v.big(), places, got[i].big())
				}
			}
		})
	}
}

func TestExp2OverItsRange(t *testing.T) {
	values := []Word{Fixed(GreatestPower).Sub(Int(1))}
	for power := float64(LeastPower); power < GreatestPower; power++ {
		values = append(values, Fixed(power), Fixed(power).Add(Int(1)), Fixed(power+1).Sub(Int(1)), Fixed(power+0.37))
	}
	evaluate(t, values, (*Party).Exp2, func(got []Word) {
		for i, v := range values {
			if want := math.Exp2(v.Real()); math.Abs(got[i].Real()-want) > max(0x1p-39*want, 0x1p-46) {
				t.Fatalf("2^%v gave %v, want %v", v.Real(), got[i].Real(), want)
			}
		}
	})
}

func TestInverseAndLogOverTheirRange(t *testing.T) {
	values := []Word{Fixed(math.Exp2(LeastLog))}
	for power := LeastLog + 0.125; power <= GreatestLog; power += 0.125 {
		values = append(values, Fixed(math.Exp2(power-0.125)), Fixed(math.Exp2(power)).Sub(Int(1)), Fixed(math.Exp2(power)*(1-0x1.8p-12)))
	}
	evaluate(t, values, func(p *Party, x Vec) Vec { return Concat(p.InverseAndLog(x)) }, func(got []Word) {
		for i, v := range values {
			x, inverse, logarithm := v.Real(), got[i].Real(), got[len(values)+i].Real()
			if math.Abs(inverse-1/x) > max(0x1p-29/x, 0x1p-47) || math.Abs(logarithm-math.Log(x)) > 0x1p-29 {
				t.Fatalf("%v gave %v and %v, want %v and %v", x, inverse, logarithm, 1/x, math.Log(x))
			}
		}
	})
}

func TestTasksShareTheirRounds(t *testing.T) {
	values := []Word{Fixed(0.3), Fixed(-2), Fixed(7)}
	tasks := []func(p *Party, x Vec) Vec{
		(*Party).Abs, (*Party).Exp2,
		func(p *Party, x Vec) Vec { return p.InvSqrt(p.Abs(x), -2, 2, Full) },
		func(p *Party, x Vec) (squares Vec) {
			p.Together(func() { squares = p.Product(x, x) }, func() { p.Max(x, 3) })
			return squares
		},
	}
	run := func(tasks ...func(p *Party, x Vec) Vec) (opened []Word, rounds int) {
		err := errors.Join(simulate(t, Join, func(p *Party) {
			x, results := p.Input(1, len(values), values), make([]Vec, len(tasks))
			p.Each(len(tasks), func(k int) { results[k] = tasks[k](p, x) })
			if words := p.Open(result, Concat(results...), everyone); p.Self() == 1 {
				opened, rounds = words, p.link.(*wire.Mesh).Stats().Rounds
			}
		})...)
		if err != nil {
			t.Fatal(err)
		}
		return opened, rounds
	}
	together, rounds := run(tasks...)
	longest := 0
	for k, task := range tasks {
		alone, own := run(task)
		longest = max(longest, own)
		if !slices.EqualFunc(alone, together[3*k:][:3], func(a, b Word) bool { return math.Abs(a.Real()-b.Real()) < 1e-9 }) {
			t.Errorf("task %d gave %v beside others, and %v alone", k, together[3*k:][:3], alone)
		}
	}
	if rounds != longest {
		t.Errorf("the tasks took %d rounds, and the longest alone %d", rounds, longest)
	}
	err := simulate(t, Join, func(p *Party) { p.Together(func() { p.Open(result, Zeros(1), everyone) }) })[0]
	if err == nil || !strings.Contains(err.Error(), errNotAlone.Error()) { // a peer may report it first
		t.Errorf("an opening in a task gave %v", err)
	}
}
