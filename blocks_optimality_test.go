package riata_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/riata"
)

// residuals returns, by class and row, minus the gradient of the mean loss in the linear predictor.
func (s *survey) residuals(m *riata.Model, shares []float64) (residuals [][]float64) {
	var links [][]float64
	for _, part := range m.ByClass() {
		links = append(links, s.link(part))
	}
	for k, link := range links {
		residuals = append(residuals, column(len(link), func(i int) float64 {
			switch m.Family {
			case riata.Binomial:
				return shares[i] * (s.y[i] - 1/(1+math.Exp(-link[i])))
			case riata.Poisson:
				return shares[i] * (s.y[i] - math.Exp(link[i]))
			case riata.Multinomial:
				total := 0.0
				for _, other := range links {
					total += math.Exp(other[i])
				}
				return shares[i] * (indicator(int(s.y[i]) == k) - math.Exp(link[i])/total)
			}
			return shares[i] * (s.y[i] - link[i])
		}))
	}
	return residuals
}

// violation returns the most by which a lasso with random levels misses its optimality conditions. It works on the
// explicit columns of each block, from the model's public fields.
func (s *survey) violation(m *riata.Model) (worst float64) {
	weights := s.weights
	if weights == nil {
		weights = slices.Repeat([]float64{1}, len(s.y))
	}
	total := floats.Sum(weights)
	shares := floats.ScaleTo(make([]float64, len(weights)), 1/total, weights)
	residuals, parts := s.residuals(m, shares), m.ByClass()
	for g := -1; g < len(m.Groups) && (g < 0 || m.Roles.Group != ""); g++ {
		inside := column(len(s.y), func(i int) float64 { return indicator(g < 0 || s.holds(m, g, i)) })
		price, levels := 1.0, m.Levels
		if g >= 0 {
			tau := m.Tau
			if k := slices.Index(m.GroupColumns(), m.Groups[g].Grouping); k >= 0 {
				tau, levels = m.Taus[k], m.Groupings[k].Levels
			}
			price = float64(tau) * math.Sqrt(floats.Dot(inside, shares))
		}
		for k, part := range parts {
			pull := floats.Dot(inside, residuals[k])
			if g >= 0 {
				pull = pull*levels.Rho - part.Level(g)/total
			}
			worst = max(worst, math.Abs(pull))
		}
		for j, x := range s.x {
			mean, sd := stat.PopMeanStdDev(x, weights)
			z := column(len(x), func(i int) float64 { return inside[i] * (x[i] - mean) / sd })
			var pulls, effects []float64
			for k, part := range parts {
				block := part.Common
				if g >= 0 {
					block = part.Deviations[g]
				}
				pulls, effects = append(pulls, floats.Dot(z, residuals[k])), append(effects, block.At(j))
			}
			size := 1
			if m.Options.Together {
				size = len(parts)
			}
			for k := 0; k < len(parts); k += size {
				worst = max(worst, offSubgradient(pulls[k:k+size], effects[k:k+size], m.Lambda*price))
			}
		}
	}
	return worst
}

// offSubgradient is the distance from pulls to the subdifferential of price times the Euclidean norm, at effects.
func offSubgradient(pulls, effects []float64, price float64) float64 {
	norm := floats.Norm(effects, 2)
	if norm == 0 {
		return floats.Norm(pulls, 2) - price
	}
	return floats.Distance(pulls, floats.ScaleTo(make([]float64, len(effects)), price/norm, effects), 2)
}

func TestBlocksAndClassesMeetTheOptimalityConditions(t *testing.T) {
	for _, family := range []riata.Family{riata.Gaussian, riata.Binomial, riata.Poisson, riata.Multinomial} {
		for k, groupings := range [][]string{{"district/school/class"}, {"school", "sex"}, {"sex", "district/school"}, {"district"}, nil} {
			t.Run(fmt.Sprint(family, groupings), func(t *testing.T) {
				s := newSurvey(uint64(k), family, 3, 15, 7)
				o := at(family, 0.02)
				if k%2 == 1 {
					s.weights = column(len(s.y), func(i int) float64 { return float64(1 + i%3) })
				}
				if k < 3 {
					o.TausBy = map[string][]riata.Float{"school": {1.5}}
				}
				for _, o.Together = range slices.Compact([]bool{false, family == riata.Multinomial}) {
					m := must(riata.Fit(t.Context(), s.data(family, groupings...), o))
					if worst := s.violation(m); !(worst < 1e-5) || len(m.ByClass()[0].Common.Index) == 0 {
						t.Errorf("together %v: the conditions are missed by %g, with the common effects %v", o.Together, worst, m.ByClass()[0].Common)
					}
				}
			})
		}
	}
}
