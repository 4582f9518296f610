package spec

import "cmp"

// validateIntervals refuses intervals for a fit whose selection is not the lasso's, which is all that they allow for.
func (o Options) validateIntervals() error {
	if !o.Intervals {
		return nil
	}
	lasso := IsL1(o) || IsFreeCommonLasso(o) || len(o.Smooth) > 0 && o.Sets == nil
	return cmp.Or(
		refuse(o.Blend, "intervals", "intervals are for selected effects, and a blend keeps every feature"),
		refuse(o.Together, "intervals", "a class's interval is against the classes in which the feature has no effect, and selecting for all classes together leaves none"),
		refuse(o.Limits != nil, "intervals", "intervals do not support limits on the effects"),
		refuse(!lasso || o.constrained() || cmp.Or(o.Estimator, DataShared) != DataShared, "intervals",
			"intervals need the data shared lasso or elastic net, and support no other structure, estimator or constraint"),
	)
}
