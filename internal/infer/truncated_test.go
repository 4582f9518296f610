package infer

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestTheChanceBelowIsUniformAmongThoseSelected(t *testing.T) {
	const bar, draws = 2.5, 4000
	rng := rand.New(rand.NewPCG(1, 1))
	for _, mean := range []float64{0, 1, 2.5, 6} {
		missed := 0.0
		for seen := 0; seen < draws; {
			x := mean + rng.NormFloat64()
			if math.Abs(x) < bar {
				continue
			}
			seen++
			size := math.Abs(x)
			if chance := (gapped{size - bar, size + bar}).below(math.Copysign(mean, x) - size); chance < 0.025 || chance > 0.975 {
				missed++
			}
		}
		if share := missed / draws; math.Abs(share-0.05) > 0.012 {
			t.Errorf("at a mean of %v, %v of the intervals miss", mean, share)
		}
	}
}

func TestMeanInvertsBelow(t *testing.T) {
	for _, g := range []gapped{{0, 0}, {1e-9, 5}, {0.5, 3}, {0.01, 200}, {80, 90}} {
		for _, chance := range []float64{0.025, 0.5, 0.975} {
			if got := g.below(g.mean(chance)); math.Abs(got-chance) > 1e-6 {
				t.Errorf("%v: %v comes back as %v", g, chance, got)
			}
		}
	}
}
