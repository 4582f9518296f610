package riata_test

import (
	"fmt"
	"slices"
	"testing"

	"example.com/riata"
)

func TestLimitsHoldForEveryRowsTotalEffect(t *testing.T) {
	limits := []riata.Limit{
		{Match: "x0", Lower: -riata.Inf, Upper: 0.25}, {Match: "x1", Lower: -0.1, Upper: 0.1}, {Match: "x2", Lower: 0, Upper: riata.Inf}, {Match: "x4", Lower: -1, Upper: 0.05},
	}
	for _, family := range append(slices.Clone(families), riata.Multinomial) {
		for _, groupings := range [][]string{nil, {"district"}, {"district/school", "sex"}} {
			t.Run(fmt.Sprint(family, groupings), func(t *testing.T) {
				s, o := newSurvey(1, family, 3, 15, 6), at(family, 0.01)
				o.Limits, o.Tolerance = limits, 1e-8
				m, reached := must(riata.Fit(t.Context(), s.data(family, groupings...), o)), false
				for _, part := range m.ByClass() {
					for _, limit := range limits {
						x, before := s.x[slices.Index(m.Encoding.Features(), limit.Match)], s.link(part)
						for i := range x {
							x[i]++
						}
						for i, after := range s.link(part) {
							effect := riata.Float(after - before[i])
							reached = reached || effect > limit.Upper-1e-12
							if effect < limit.Lower-1e-12 || effect > limit.Upper+1e-12 {
								t.Fatalf("row %d has an effect of %v under %v", i, effect, limit)
							}
						}
					}
				}
				if !reached {
					t.Error("no effect is at its upper limit")
				}
			})
		}
	}
}

func TestLimitsThatAreNotReachedChangeNothing(t *testing.T) {
	s, o := newSurvey(2, riata.Gaussian, 3, 15, 6), at(riata.Gaussian, 0.02)
	want := must(riata.Fit(t.Context(), s.data(riata.Gaussian, "school"), o))
	o.Limits = []riata.Limit{{Match: "*", Lower: -5, Upper: 5}, {Match: "x0", Lower: 0, Upper: riata.Inf}}
	near(t, "link", s.link(must(riata.Fit(t.Context(), s.data(riata.Gaussian, "school"), o))), s.link(want), 1e-4)

	o.Limits = []riata.Limit{{Match: "x0"}}
	refused(t, o.Validate(), "allows no effect")
	o.Limits = []riata.Limit{{Match: "x9", Upper: 1}}
	_, err := riata.Fit(t.Context(), s.data(riata.Gaussian), o)
	refused(t, err, "x9", "not among the features")
}
