package outcome

import (
	"fmt"
	"math"

	"example.com/riata/internal/data"
	"example.com/riata/internal/family"
)

// Conditional is what Binomial becomes where the rows are in matched sets: conditional logistic regression.
const Conditional Name = "conditional-logistic"

var _ = Register(Family{
	Name: Conditional, Matched: true, Loss: conditionalLikelihood, Mean: math.Exp, Link: math.Log, MeanFormula: "EXP(%s)",
	Bounds: []Bound{{0, "no cases", "the data say little of its effects"}},
	Scores: []Score{Deviance, AUC},
})

func conditionalLikelihood(r *Response, weights []float64) family.Loss {
	return r.stratified(func(s *family.Strata) family.Coupled {
		return family.Conditional(s.Gather(r.Y), s.Gather(r.Offset), s.Gather(weights), s.Starts)
	})
}

// largestSet bounds a set's rows times its cases, or its controls if those are fewer. That is the work of each
// evaluation, and such a set is large enough to take a level of its own.
const largestSet = 1 << 20

// CheckSets refuses matched sets that cannot be fitted, and counts those that lack either a case or a control.
// sets is the column whose levels the strata are.
func (r *Response) CheckSets(sets *data.Column, weights string) (uninformative int, err error) {
	counts, weight := make([][2]int, len(sets.Levels)), make([]float64, len(sets.Levels))
	for i, set := range r.Strata {
		if r.Weights[i] == 0 {
			continue
		}
		if weight[set] != 0 && weight[set] != r.Weights[i] {
			return 0, &data.InputError{
				Column: weights, Problem: fmt.Sprintf("the rows of matched set %.60q have different weights", sets.Levels[set]),
				Hint: "a weight counts copies of a whole set; give a row for each subject", Setting: "weights",
			}
		}
		weight[set] = r.Weights[i]
		counts[set][r.Class(i)]++
	}
	informative := 0
	for set, count := range counts {
		switch rows, rarer := count[0]+count[1], min(count[0], count[1]); {
		case rows*rarer > largestSet:
			return 0, &data.InputError{
				Column: sets.Name, Problem: fmt.Sprintf("the set %.60q has %d cases in %d rows, which is too many for the exact likelihood", sets.Levels[set], count[1], rows),
				Hint: "sets this large need no matching: make the column the group, or an unpenalised category", Setting: "strata",
			}
		case rarer > 0:
			informative++
		case rows > 0:
			uninformative++
		}
	}
	if informative == 0 {
		return 0, &data.InputError{Column: sets.Name, Problem: "no matched set has both a case and a control", Setting: "strata"}
	}
	return uninformative, nil
}
