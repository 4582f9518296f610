package riata_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/riata"
	"example.com/riata/internal/family"
	"example.com/riata/internal/outcome"
)

// This file is all that a new family takes, as docs/architecture.md says. It adds positive amounts, under the
// gamma distribution with a log link.

var gamma = outcome.Register(outcome.Family{
	Name: "gamma", Mean: math.Exp, Link: math.Log, Scores: []outcome.Score{outcome.Deviance, outcome.MAE},
	Fault: func(y, _ float64) string {
		if y <= 0 {
			return "the amount is not positive"
		}
		return ""
	},
	Loss:     func(r *outcome.Response, weights []float64) family.Loss { return gammaLoss{r, weights} },
	Deviance: func(y, eta float64) float64 { return 2 * (y*math.Exp(-eta) + eta - math.Log(y) - 1) },
})

type gammaLoss struct {
	*outcome.Response
	weights []float64
}

func (gammaLoss) Traits() family.Traits { return family.Traits{} }

func (l gammaLoss) Eval(g int, eta, resid []float64) (loss float64) {
	for k, w := range l.weights[l.Starts[g]:l.Starts[g+1]] {
		resid[k] = 0
		if w > 0 {
			ratio := l.Y[l.Starts[g]+k] * math.Exp(-eta[k])
			loss, resid[k] = loss+w*(ratio-math.Log(ratio)-1), w*(ratio-1)
		}
	}
	return loss
}

func (l gammaLoss) Curvature(g int, eta, curvature []float64) {
	for k, w := range l.weights[l.Starts[g]:l.Starts[g+1]] {
		curvature[k] = w * l.Y[l.Starts[g]+k] * math.Exp(-eta[k])
	}
}

func TestANewFamilyFitsCrossValidatesPredictsAndSaves(t *testing.T) {
	rng, s := rand.New(rand.NewPCG(1, 2)), simulate(1, riata.Gaussian, 900, 6, 3)
	truth := column(900, func(i int) float64 { return 1 + 0.5*s.x[0][i] + 0.4*s.x[2][i]*indicator(s.group[i] == 0) })
	s.y = column(900, func(i int) float64 {
		return math.Exp(truth[i]) * (rng.ExpFloat64() + rng.ExpFloat64() + rng.ExpFloat64()) / 3
	})
	m := must(riata.Load(strings.NewReader(saved(s.fit(t, riata.Options{Family: gamma.Name})))))
	near(t, "effects", []float64{m.Common.At(0) + m.Deviations[1].At(0), m.Common.At(2) + m.Deviations[0].At(2)}, []float64{0.5, 0.4}, 0.08)
	if m.Family != gamma.Name || m.CV.Error.Mean > 0.7*m.CV.Null {
		t.Errorf("a %s model with deviance %v against %v", m.Family, m.CV.Error.Mean, m.CV.Null)
	}
	predicted := s.predict(m).Response
	near(t, "mean ratio", []float64{sum(900, func(i int) float64 { return s.y[i] / predicted[i] / 900 })}, []float64{1}, 1e-3)

	s.y[4] = 0
	_, err := riata.Fit(t.Context(), s.data(), riata.Options{Family: gamma.Name})
	refused(t, err, "row 5", "not positive")
}
