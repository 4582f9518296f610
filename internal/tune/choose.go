package tune

import (
	"math"
	"slices"

	"example.com/riata/internal/coef"
)

// A Score is one fold's held-out score, as the ratio Sum/Weight. A weight of 0 means no score.
type Score struct{ Sum, Weight float64 }

// Add adds another set of rows to the score.
func (s *Score) Add(other Score) {
	s.Sum += other.Sum
	s.Weight += other.Weight
}

// worst stands in for a score that overflowed, and leaves room to square it.
const worst = 1e150

// Summarize returns the weighted mean of the folds' scores, and its standard error, which is 0 unless
// two folds have a score. The mean is NaN if none has.
func Summarize(scores []Score) (mean, se float64) {
	total, folds := 0.0, 0
	for _, s := range scores {
		if s.Weight > 0 {
			total += s.Weight
			folds++
		}
	}
	if folds == 0 {
		return math.NaN(), 0
	}
	value := func(s Score) float64 {
		if v := s.Sum / s.Weight; v < worst {
			return v
		}
		return worst
	}
	for _, s := range scores {
		if s.Weight > 0 {
			mean += s.Weight / total * value(s)
		}
	}
	variance := 0.0
	for _, s := range scores {
		if s.Weight > 0 && folds > 1 {
			variance += s.Weight / total * (value(s) - mean) * (value(s) - mean) / float64(folds-1)
		}
	}
	return mean, PastRounding(math.Sqrt(variance), mean)
}

// PastRounding returns a difference between scores of some size, or 0 if it may be only their rounding error.
func PastRounding(difference, size float64) float64 {
	const rounding = 1e-13 // of a sum over rows
	if math.Abs(difference) < rounding*math.Abs(size) {
		return 0
	}
	return difference
}

// A Rule picks a model from curves.
type Rule struct {
	// Maximize says that a higher score is better.
	Maximize bool
	// OneSE takes, on the best curve, the largest lambda within a standard error of the best score.
	OneSE bool
}

// SameScore is the relative difference below which scores tie. It keeps the solver's last digits from
// deciding between fits that are the same, as when a finite tau selects no deviation.
const SameScore = 1e-6

// Choose returns the chosen curve and the index on it. A tie goes to the simpler model: the larger
// tau, then the less relaxed fit, then the larger lambda.
func (r Rule) Choose(curves []Curve) (curve, index int) {
	least, anyWhole := math.Inf(1), slices.ContainsFunc(curves, func(c Curve) bool { return c.Folds == 0 })
	for _, c := range curves {
		if c.Folds == 0 || !anyWhole {
			least = min(least, r.Loss(c.Mean[r.best(c)]))
		}
	}
	curve = -1
	for k, c := range curves {
		if c.Folds > 0 && anyWhole || r.Loss(c.Mean[r.best(c)]) > least+SameScore*math.Abs(least) {
			continue
		}
		if curve < 0 || c.Tau > curves[curve].Tau || c.Tau == curves[curve].Tau && c.Relaxation < curves[curve].Relaxation {
			curve = k
		}
	}
	chosen := curves[curve]
	best := r.best(chosen)
	limit := r.Loss(chosen.Mean[best]) + 1e-12*math.Abs(least)
	if r.OneSE {
		limit += chosen.SE[best]
	}
	for r.Loss(chosen.Mean[index]) > limit {
		index++
	}
	return curve, index
}

// Loss returns a score with the sign that makes less better.
func (r Rule) Loss(score float64) float64 {
	if r.Maximize {
		return -score
	}
	return score
}

// best returns the first index of the curve's best score.
func (r Rule) best(c Curve) int {
	best := 0
	for i, mean := range c.Mean {
		if r.Loss(mean) < r.Loss(c.Mean[best]) {
			best = i
		}
	}
	return best
}

// Improving reports whether the curve is at its best at its end, and has not yet levelled off there.
func (r Rule) Improving(c Curve) bool { return r.improving(c, ImprovingSteps) }

// A curve has levelled off if it gains less than this share of its score over so many of a path's lambdas.
const Gain, ImprovingSteps = 2e-4, 5

func (r Rule) improving(c Curve, steps int) bool {
	last := len(c.Mean) - 1
	return last > 0 && r.best(c) == last &&
		r.Loss(c.Mean[max(0, last-steps)])-r.Loss(c.Mean[last]) > Gain*math.Abs(c.Mean[last])
}

// A Curve is the cross-validated score along the path of one tau and one relaxation.
type Curve struct {
	Tau        coef.Float `json:"tau"`
	Relaxation float64    `json:"relaxation,omitempty"`
	Lambdas    []float64  `json:"lambdas"`
	Mean       []float64  `json:"mean"`
	SE         []float64  `json:"se"`
	// Unconverged lists the indices at which some fold's fit missed the tolerance.
	Unconverged []int `json:"unconverged,omitempty"`
	// Folds is 0 if every fold was scored. Otherwise the curve was clearly beaten on so many, and is drawn at its
	// distance from the best curve on those. After just one, its SE is 0.
	Folds int `json:"folds,omitempty"`
	// Taus is nil unless there are several groupings. It holds the tau of each, and Tau is their harmonic mean.
	Taus []coef.Float `json:"taus,omitempty"`
}
