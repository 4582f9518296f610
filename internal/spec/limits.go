package spec

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/riata/internal/coef"
	"example.com/riata/internal/data"
)

// A Limit keeps some features' effects from Lower to Upper, per unit of the feature. Lower is at most 0 and Upper
// at least 0. Write -Inf or Inf for a side that has no limit.
type Limit struct {
	// Match is a pattern, as in Roles, for the name of a column or of one indicator.
	Match string     `json:"match"`
	Lower coef.Float `json:"lower"`
	Upper coef.Float `json:"upper"`
}

func (o Options) validateLimits() error {
	for _, l := range o.Limits {
		given := fmt.Sprintf("the limits of %q are %v and %v", l.Match, l.Lower, l.Upper)
		if err := cmp.Or(
			refuse(!(l.Lower <= 0 && l.Upper >= 0), "limits", given+", but the lower must be at most 0 and the upper at least 0"),
			refuse(l.Lower == l.Upper, "limits", given+", which allows no effect; a side with no limit is infinite"),
		); err != nil {
			return err
		}
	}
	return cmp.Or(
		refuse(len(o.Limits) > 0 && o.Blend, "blend", "the dense half of a blend can keep no limits"),
		refuse(len(o.Limits) > 0 && o.Together, "together", "classes that are selected together can keep no limits"),
	)
}

// FeatureLimits returns each feature's least and greatest effect, or nil if none has a limit.
func FeatureLimits(e data.Encoding, o Options) (lower, upper []float64, err error) {
	if len(o.Limits) == 0 {
		return nil, nil, nil
	}
	find := e.Finder()
	lower, upper = slices.Repeat([]float64{math.Inf(-1)}, e.Width()), slices.Repeat([]float64{math.Inf(1)}, e.Width())
	for _, l := range o.Limits {
		features, err := find(l.Match, "limits")
		if err != nil {
			return nil, nil, err
		}
		for _, j := range features {
			lower[j], upper[j] = float64(l.Lower), float64(l.Upper)
		}
	}
	if math.IsInf(slices.Max(lower), -1) && math.IsInf(slices.Min(upper), 1) {
		return nil, nil, nil
	}
	return lower, upper, nil
}
