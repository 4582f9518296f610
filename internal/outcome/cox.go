package outcome

import (
	"fmt"
	"math"
	"math/rand/v2"

	"example.com/riata/internal/family"
)

// Cox is the family of times to an event, with a baseline hazard for each stratum, or else for each group.
const Cox Name = "cox"

var _ = Register(Family{
	Name: Cox, Survival: true, Fault: timeFault, Loss: partialLikelihood, Mean: math.Exp, Link: math.Log, MeanFormula: "EXP(%s)",
	Bounds: []Bound{{0, "no events", "those rows do not inform the fit and have no survival curve"}},
	Scores: []Score{Deviance, CIndex}, Draw: drawTime,
})

func timeFault(time, entry float64) string {
	switch {
	case time <= entry:
		return fmt.Sprintf("the time %v is not after the entry time %v", time, entry)
	case math.IsNaN(entry) && time < 0:
		return fmt.Sprintf("the time %v is negative", time)
	}
	return ""
}

func partialLikelihood(r *Response, weights []float64) family.Loss {
	if r.Strata == nil {
		return r.cox(weights, r.Starts, func(values []float64) []float64 { return values })
	}
	return r.stratified(func(s *family.Strata) family.Coupled { return r.cox(weights, s.Starts, s.Gather) })
}

// cox returns the loss of the rows in the order that gather gives them, with a baseline between each two starts.
func (r *Response) cox(weights []float64, starts []int, gather func([]float64) []float64) *family.CoxLoss {
	return family.Cox(family.CoxData{
		Time: gather(r.Y), Event: gather(r.Event), Entry: gather(r.Entry), Offset: gather(r.Offset),
		Weights: gather(weights), Counts: gather(r.Weights), Starts: starts, Ties: r.Ties,
	})
}

// Baselines calls visit with each stratum's event times, and its cumulative hazard at each where the linear
// predictor is 0. Without strata, it does so for each group. It passes over those that have no event.
func (r *Response) Baselines(eta []float64, visit func(k int, times, hazard []float64)) {
	codes := r.StratumOfRows()
	s := family.NewStrata(codes, []int{0, len(codes)})
	loss, eta := r.cox(shares(r.Weights), s.Starts, s.Gather), s.Gather(eta)
	for k, code := range s.Codes {
		if times, hazard := loss.Baseline(k, eta[s.Starts[k]:s.Starts[k+1]]); len(times) > 0 {
			visit(int(code), times, hazard)
		}
	}
}

// drawTime has a constant baseline hazard of 1, and censors at a third of that rate.
func drawTime(rng *rand.Rand, eta float64) (time, event float64) {
	failure, censoring := rng.ExpFloat64()*math.Exp(-eta), 3*rng.ExpFloat64()
	if failure <= censoring {
		return failure, 1
	}
	return censoring, 0
}
