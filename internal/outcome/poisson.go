package outcome

import (
	"math/rand/v2"

	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/riata/internal/family"
)

// Poisson is the family of counts, with a log link.
const Poisson Name = "poisson"

var _ = Register(Family{
	Name: Poisson, Fault: countFault, CheckOffset: checkLogExposure,
	Loss: rowwise(family.Poisson), SelfConcordant: true, Overdispersed: true, Mean: math.Exp, Link: math.Log, MeanFormula: "EXP(%s)",
	Bounds: []Bound{{0, "only counts of 0", unboundedIntercept}},
	Draw: func(rng *rand.Rand, eta float64) (y, _ float64) {
		return distuv.Poisson{Lambda: math.Exp(eta), Src: rng}.Rand(), 0
	},
	Scores: []Score{Deviance, MSE, MAE}, Deviance: poissonDeviance,
})

func countFault(y, _ float64) string {
	if y < 0 {
		return fmt.Sprintf("the count %v is negative", y)
	}
	return ""
}

func poissonDeviance(y, eta float64) float64 {
	if y == 0 {
		return 2 * math.Exp(eta)
	}
	return 2 * (y*(math.Log(y)-eta-1) + math.Exp(eta))
}
