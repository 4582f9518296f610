package infer

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/riata/internal/kernel"
	"example.com/riata/internal/score"
)

// fewestClusters is the least from which a variance can be told.
const fewestClusters = 3

// variance returns that of the target's score: the larger of the model's and the sandwich estimate, with the
// small-sample corrections of Bell and McCaffrey (2002). Each is widened so that a normal tail stands for Student's.
func (t *target) variance(coupling, tail float64) float64 {
	fitted := t.size - t.freedom() + 1
	modelled := t.length * coupling * max(t.leastDispersion, t.dispersion*t.size/(t.size-fitted)*student(t.count-fitted, tail))

	squares, leverages := t.leverages(t.u)
	scores, shrinkage := make([]float64, t.clusters), kernel.Dot(t.u, t.residual)/t.length // which is no part of the noise
	for at, c := range t.cluster {
		scores[c] += t.u[at] * (t.residual[at] - shrinkage*t.u[at])
	}
	var sandwich, kept, concentration float64
	informative := 0
	for c, sum := range scores {
		if squares[c] <= collinear*t.length {
			continue
		}
		share := squares[c] / t.length
		left := max(1-leverages[c]-share, 1-mostLeverage)
		if t.Clusters == nil { // rows get the jackknife's correction, and clusters fewer degrees of freedom
			sum /= math.Sqrt(left)
		}
		sandwich += sum * sum / left * min(1, coupling)
		kept, concentration, informative = kept+share*left, concentration+share*share, informative+1
	}
	switch {
	case t.Clusters == nil:
		return max(modelled, sandwich)
	case informative < fewestClusters:
		return 0
	}
	return max(modelled, sandwich*student(kept/concentration, tail))
}

// student returns the square of Student's quantile over the normal one.
func student(freedom, tail float64) float64 {
	ratio := score.Student(max(1, freedom), tail) / distuv.UnitNormal.Quantile(tail)
	return ratio * ratio
}
