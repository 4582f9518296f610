package memory

import (
	"fmt"
	"slices"

	"example.com/riata/internal/data"
	"example.com/riata/internal/each"
	"example.com/riata/internal/family"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/score"
	"example.com/riata/internal/spec"
)

// Response checks outcome k against the family, and returns it.
func (l *Layout) Response(k int, o spec.Options) (*outcome.Response, error) {
	d := l.Data
	r := &outcome.Response{Name: d.Outcomes[k].Name, Family: o.Family.For(d.Roles).Family(), Outcome: score.Outcome{
		Offset: l.Gather(d.Offset), Entry: l.Gather(d.Entry), Weights: make([]float64, len(l.Order)), Starts: l.Starts,
	}}
	if o.Ties == spec.Breslow {
		r.Ties = family.Breslow
	}
	if err := r.Family.CheckRoles(d.Roles); err != nil {
		return nil, err
	}
	used := make([]bool, d.Rows)
	for at, i := range l.Order {
		used[i] = d.HasOutcome(k, i)
		if used[i] && d.Weights != nil {
			r.Weights[at] = d.Weights[i]
		} else if used[i] {
			r.Weights[at] = 1
		}
	}
	if !slices.Contains(used, true) {
		return nil, &data.InputError{Column: r.Name, Problem: "no row has this outcome"}
	}
	if d.Roles.Strata != "" {
		r.SetStrata(each.Pick(d.Strata.Codes, l.Order), len(d.Strata.Levels))
	}
	if err := checkSettings(r, o); err != nil {
		return nil, err
	}
	v, err := r.Family.Read(d, k, used, o.EventLabel)
	if err != nil {
		return nil, err
	}
	r.Y, r.Event, r.Labels, r.Censored = l.Gather(v.Y), l.Gather(v.Event), v.Labels, v.Censored
	for at, w := range r.Weights {
		if w == 0 {
			r.Y[at] = 0
		}
	}
	if r.Offset == nil || r.Family.CheckOffset == nil {
		return r, nil
	}
	var exposure outcome.Exposure
	exposure.AddAll(r.Y, r.Offset, func(i int) float64 { return r.Weights[i] })
	return r, r.Family.CheckOffset(exposure, d.Roles.Offset)
}

// checkSettings refuses the options that only the roles, or the rows, show to be of no use.
func checkSettings(r *outcome.Response, o spec.Options) error {
	switch f := r.Family; {
	case o.Score != "" && !slices.Contains(f.Scores, o.Score):
		return &data.InputError{Problem: fmt.Sprintf("the score %s does not suit the %s family", o.Score, f.Name), Hint: fmt.Sprintf("use one of %v", f.Scores), Setting: "score"}
	case o.Rho != nil && f.Relative() && !r.Joint && len(r.Starts) > 2: // as for any family, one group needs none
		return &data.InputError{Problem: "rho needs random group intercepts, and here the baselines or the matched sets absorb them", Setting: "rho"}
	case o.Estimator == spec.PlugIn && r.Joint:
		return &data.InputError{Problem: "the plug-in estimator fits one group alone, and so does not support strata that cross the groups", Setting: "estimator"}
	}
	return nil
}
