package outcome

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/family"
	"example.com/riata/internal/score"
	"example.com/riata/internal/tune"
)

// Multinomial is the family of several labels. Y is the index of a row's class, and of n rows, class k's linear
// predictor is eta[k*n:(k+1)*n].
const Multinomial Name = "multinomial"

var _ = Register(Family{
	Name: Multinomial, Columns: func(labels []string) []string { return labels },
	Scores: []Score{Deviance, Misclassification, MSE, MAE},
	Loss: func(r *Response, weights []float64) family.Loss {
		return family.Multinomial(r.Y, len(r.Labels), weights)
	},
})

// classLoss is the score of one row. The squared and absolute errors are those of the probabilities, summed over the classes.
func classLoss(s Score, class int, eta []float64) (loss float64) {
	if s == Misclassification {
		if floats.MaxIdx(eta) == class {
			return 0
		}
		return 1
	}
	total := floats.LogSumExp(eta)
	switch s {
	case MAE:
		return -2 * math.Expm1(eta[class]-total)
	case MSE:
		for _, v := range eta {
			loss += math.Exp(2 * (v - total))
		}
		return loss + 1 - 2*math.Exp(eta[class]-total)
	}
	// A class may have no training row in a fold or a group, and its predictor then runs away.
	return min(2*(total-eta[class]), worstDeviance)
}

func (r *Response) judgeClasses(s Score, held score.HeldOut) score.Func {
	return held.Sum(func(g int, eta []float64) (sum tune.Score) {
		row := make([]float64, len(r.Labels))
		for _, i := range held[g] {
			for k := range row {
				row[k] = eta[k*len(r.Y)+i]
			}
			sum.Add(tune.Score{Sum: r.Weights[i] * classLoss(s, int(r.Y[i]), row), Weight: r.Weights[i]})
		}
		return sum
	})
}
