package family

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// byEnumeration returns a set's loss by listing every choice of as many rows as it has cases.
func byEnumeration(y, z []float64) float64 {
	var sums []float64
	for choice := range uint(1) << len(y) {
		if bits.OnesCount(choice) == int(floats.Sum(y)) {
			sums = append(sums, 0)
			for i := range y {
				sums[len(sums)-1] += float64(choice>>i&1) * z[i]
			}
		}
	}
	return floats.LogSumExp(sums) - floats.Dot(y, z)
}

func TestConditionalLossMatchesEnumeration(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for trial := range 300 {
		n, spread := 1+r.IntN(9), []float64{1, 30, 2000}[trial%3]
		y, eta := make([]float64, n), make([]float64, n)
		for i := range y {
			y[i], eta[i] = coin(r), spread*r.NormFloat64()
		}
		got, resid, _ := evaluate(Conditional(y, nil, slices.Repeat([]float64{1}, n), []int{0, n}), []int{0, n}, eta)
		near(t, fmt.Sprint(y, eta), got, byEnumeration(y, eta), 1e-11)
		near(t, "the residuals' sum", floats.Sum(resid), 0, 1e-12)
	}
}

func TestALargeMatchedSetDoesNotOverflow(t *testing.T) {
	const n, cases = 1400, 700
	y := append(slices.Repeat([]float64{1}, cases), make([]float64, n-cases)...)
	got, resid, _ := evaluate(Conditional(y, nil, slices.Repeat([]float64{1}, n), []int{0, n}), []int{0, n}, make([]float64, n))
	all, _ := math.Lgamma(n + 1)
	half, _ := math.Lgamma(cases + 1)
	near(t, "the loss", got, all-2*half, 1e-12)
	near(t, "the last residual", resid[n-1], -0.5, 1e-10)
}

// TestStratifiedLosses holds each to the sum over its strata taken alone, and its derivatives to differences.
func TestStratifiedLosses(t *testing.T) {
	s := newSample(3, coin)
	n := len(s.y)
	codes := make([]int32, n)
	for i := range codes {
		codes[i] = int32(i * i % 61)
		if s.Weights[i] > 0 {
			s.Weights[i] = float64(1+codes[i]%3) / 100
		}
	}
	builders := map[string]func(pick func([]float64) []float64, starts []int) Coupled{
		"cox": func(pick func([]float64) []float64, starts []int) Coupled {
			return Cox(CoxData{Time: pick(s.Time), Event: pick(s.y), Entry: pick(s.Entry), Offset: pick(s.Offset), Weights: pick(s.Weights), Starts: starts})
		},
		"conditional": func(pick func([]float64) []float64, starts []int) Coupled {
			return Conditional(pick(s.y), pick(s.Offset), pick(s.Weights), starts)
		},
	}
	for name, build := range builders {
		for _, parts := range [][]int{s.Starts, {0, n}} {
			t.Run(fmt.Sprint(name, len(parts)), func(t *testing.T) {
				strata := NewStrata(codes, parts)
				l := strata.ByGroup(build(strata.Gather, strata.Starts))
				got, resid, bound := evaluate(l, parts, s.eta)
				near(t, "the loss", got, sumAlone(build, codes, parts, s.eta), 1e-12)

				const h = 1e-5
				v := make([]float64, n)
				for i := range v {
					v[i] = math.Sin(float64(i))
				}
				up, residUp, _ := evaluate(l, parts, floats.AddScaledTo(make([]float64, n), s.eta, h, v))
				down, residDown, _ := evaluate(l, parts, floats.AddScaledTo(make([]float64, n), s.eta, -h, v))
				near(t, "the slope", floats.Dot(resid, v), (down-up)/(2*h), 1e-8)
				product := slices.Clone(v)
				for g, lo := range parts[:len(parts)-1] {
					l.Hessian(g, s.eta[lo:parts[g+1]], 0)(product[lo:parts[g+1]])
				}
				for i := range product {
					near(t, fmt.Sprint("the Hessian's product ", i), product[i], (residDown[i]-residUp[i])/(2*h), 1e-8)
				}
				if curvature, most := floats.Dot(product, v), floats.Dot(floats.MulTo(bound, bound, v), v); curvature > most {
					t.Errorf("the curvature %v is over its bound %v", curvature, most)
				}
			})
		}
	}
}

func sumAlone(build func(func([]float64) []float64, []int) Coupled, codes []int32, parts []int, eta []float64) (sum float64) {
	for g, lo := range parts[:len(parts)-1] {
		for code := range slices.Max(codes) + 1 {
			pick := func(values []float64) (own []float64) {
				for i := lo; i < parts[g+1]; i++ {
					if codes[i] == code {
						own = append(own, values[i])
					}
				}
				return own
			}
			starts := []int{0, len(pick(eta))}
			loss, _, _ := evaluate(build(pick, starts), starts, pick(eta))
			sum += loss
		}
	}
	return sum
}
