package infer

import (
	"math"

	"example.com/riata/internal/kernel"
)

// Strength returns how many standard errors from 0 a term would stand, in the direction of its sign, were it alone freed
// of its penalty. It is +Inf for a feature that varies only between cells, whose own rows cannot judge it.
func (f *Fit) Strength(term Term) float64 {
	const tail = 0.025 // at which Student's distribution is matched
	t := f.region(f.cellsOf(term)).target(term.Feature)
	if t.length == 0 {
		return math.Inf(1)
	}
	variance := t.variance(1, tail)
	if !(variance > 0) {
		return 0
	}
	return math.Copysign(1, term.Value) * (term.Value*t.length + kernel.Dot(t.u, t.residual)) / math.Sqrt(variance)
}
