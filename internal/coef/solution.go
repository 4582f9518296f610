package coef

import (
	"maps"
	"slices"
)

// A Solution is the optimum at one lambda and tau, with coefficients on the original scale.
type Solution struct {
	Lambda float64 `json:"lambda"`
	// Tau is Inf where no deviations were allowed, as in a fit without groups.
	Tau Float `json:"tau"`
	// Taus is nil unless the model has several Groupings. It holds the tau of each, and Tau is their harmonic mean.
	Taus []Float `json:"taus,omitempty"`
	// Relaxation is the share of the shrinkage that a relaxed fit undid, from 0 to 1.
	Relaxation float64 `json:"relaxation,omitempty"`

	// Group g's intercept is Intercept + GroupIntercepts[g], and its effects are Common + Deviations[g].
	// Both slices have one entry for each of the model's Groups. A row in several groups takes the parts of all.
	Intercept       float64   `json:"intercept"`
	GroupIntercepts []float64 `json:"group_intercepts"`
	Common          Effects   `json:"common"`
	Deviations      []Effects `json:"deviations"`
	// Classes is nil unless the outcome is multinomial. It holds the coefficients for each of the model's Labels,
	// and those above are all 0.
	Classes []Class `json:"classes,omitempty"`

	// Loss is the mean loss, and Objective adds the penalty.
	Loss      float64 `json:"loss"`
	Objective float64 `json:"objective"`
	// Gap certifies the solution. It is the duality gap over the null objective or, where no gap
	// exists, the violation of the optimality conditions over the null gradient's norm.
	Gap        float64 `json:"gap"`
	Iterations int     `json:"iterations"`
	// Converged reports whether Gap is within the tolerance.
	Converged bool `json:"converged"`
}

// Effects holds the non-zero coefficients of one block, by ascending feature.
type Effects struct {
	Index []int32   `json:"index,omitempty"`
	Value []float64 `json:"value,omitempty"`
}

// At returns the coefficient of feature j.
func (e Effects) At(j int) float64 {
	if k, found := slices.BinarySearch(e.Index, int32(j)); found {
		return e.Value[k]
	}
	return 0
}

// Unscale turns coefficients of the features (x-centers)/scales into coefficients of x, in place.
func (s *Solution) Unscale(centers, scales []float64) {
	s.Intercept -= s.Common.unscale(centers, scales)
	for g, deviation := range s.Deviations {
		s.GroupIntercepts[g] -= deviation.unscale(centers, scales)
	}
}

// unscale returns the block's effect at the centers.
func (e Effects) unscale(centers, scales []float64) float64 {
	shift := 0.0
	for k, j := range e.Index {
		e.Value[k] /= scales[j]
		shift += e.Value[k] * centers[j]
	}
	return shift
}

// InterceptOf returns the intercept of group g, or the common one if g is negative.
func (s *Solution) InterceptOf(g int) float64 {
	if g < 0 {
		return s.Intercept
	}
	return s.Intercept + s.GroupIntercepts[g]
}

// VisitEffects visits the features that have a common effect or a deviation in group g, in order. A negative
// g has no deviations. It stops, and returns false, if visit does.
func (s *Solution) VisitEffects(g int, visit func(j int, common, deviation float64) bool) bool {
	var own Effects
	if g >= 0 {
		own = s.Deviations[g]
	}
	return s.Common.VisitWith(own, visit)
}

// VisitWith visits the features that have an effect in e or in own, in order. It stops, and returns false, if visit does.
func (e Effects) VisitWith(own Effects, visit func(j int, common, deviation float64) bool) bool {
	for c, d := 0, 0; c < len(e.Index) || d < len(own.Index); {
		var j int32
		if d == len(own.Index) || c < len(e.Index) && e.Index[c] < own.Index[d] {
			j = e.Index[c]
		} else {
			j = own.Index[d]
		}
		common, deviation := 0.0, 0.0
		if c < len(e.Index) && e.Index[c] == j {
			common = e.Value[c]
			c++
		}
		if d < len(own.Index) && own.Index[d] == j {
			deviation = own.Value[d]
			d++
		}
		if !visit(int(j), common, deviation) {
			return false
		}
	}
	return true
}

// An activeFeature is a feature with a common effect, or a deviation in some group.
type activeFeature struct {
	Feature    int
	Common     float64
	Deviations []groupDeviation
}

type groupDeviation struct {
	Group int
	Value float64
}

// ActiveFeatures returns the solution's coefficients feature by feature, in order.
func (s *Solution) ActiveFeatures() []activeFeature {
	deviations := map[int32][]groupDeviation{}
	for _, j := range s.Common.Index {
		deviations[j] = nil
	}
	for g, own := range s.Deviations {
		for k, j := range own.Index {
			deviations[j] = append(deviations[j], groupDeviation{g, own.Value[k]})
		}
	}
	active := make([]activeFeature, 0, len(deviations))
	for _, j := range slices.Sorted(maps.Keys(deviations)) {
		active = append(active, activeFeature{int(j), s.Common.At(int(j)), deviations[j]})
	}
	return active
}

func (e Effects) Within(features int) bool {
	previous := int32(-1)
	for _, j := range e.Index {
		if j <= previous {
			return false
		}
		previous = j
	}
	return int(previous) < features && len(e.Index) == len(e.Value)
}
