// Package adapt adds groups to a model from their own rows, without the training rows.
//
// It is empirical Bayes. The common part stays as it is, and is the prior mean of a new group. The group's level and
// deviations are independent and normal, with the variances that the model holds or that its groups imply.
package adapt

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"example.com/riata/internal/coef"
	"example.com/riata/internal/data"
	"example.com/riata/internal/model"
	"example.com/riata/internal/names"
	"example.com/riata/internal/spec"
)

// Adapt returns a copy of the model with the table's new groups, and notes on those rows.
func Adapt(ctx context.Context, m *model.Model, t *data.Table) (*model.Model, []data.Note, error) {
	if m.Roles.Group == "" {
		return nil, nil, &data.InputError{Problem: "the model has no groups, so there is none to add", Hint: "fit it with a group column"}
	}
	if err := checkSupport(m); err != nil {
		return nil, nil, err
	}
	if m.Roles.Strata != "" {
		return nil, nil, &data.InputError{Problem: "adapting does not support strata or matched sets", Hint: "fit the model again, with the new group's rows"}
	}
	p := newPrior(m)
	arrivals, notes, err := read(m, t, p.terms)
	if err != nil {
		return nil, nil, err
	}
	var hazards *hazards
	if m.Family.Family().Survival {
		hazards = newHazards(m)
	}
	members := make([]member, len(m.Groups), len(m.Groups)+len(arrivals))
	for g := range members {
		members[g] = member{m.Groups[g], m.GroupIntercepts[g], m.Deviations[g], coef.Inf}
		if hasRadii(m) {
			members[g].radius = m.Radii[1+g]
		}
	}
	for _, a := range arrivals {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		found, err := p.fit(ctx, a)
		if err != nil {
			return nil, nil, err
		}
		added := p.member(a, found)
		if hazards != nil {
			added.Baseline, err = hazards.baseline(ctx, a.response, found.eta, p.noise)
			if err != nil {
				return nil, nil, err
			}
		}
		members = append(members, added)
	}
	return withMembers(m, members), notes, nil
}

// A member is all that a model holds of one group.
type member struct {
	model.Group
	intercept  float64
	deviations coef.Effects
	radius     coef.Float
}

// member puts a fit on the features' own scale.
func (p *prior) member(a *arrival, found *mode) member {
	added := member{Group: a.Group, intercept: found.values[0], radius: coef.Inf}
	if p.model.Levels != nil && p.model.Levels.Variance > 0 {
		added.LevelSE = found.levelSE
	}
	for k, t := range p.terms {
		if value := found.values[1+k]; value != 0 {
			added.deviations.Index = append(added.deviations.Index, int32(t.feature))
			added.deviations.Value = append(added.deviations.Value, value)
			added.intercept -= value * t.center
		}
	}
	return added
}

func hasRadii(m *model.Model) bool {
	return len(m.Radii) == 1+len(m.Groups) && m.Options.Estimator != spec.Dirty
}

// withMembers returns a copy of the model with these groups, in the order of their labels.
func withMembers(m *model.Model, members []member) *model.Model {
	byName := make(map[string]member, len(members))
	for _, one := range members {
		byName[one.Name] = one
	}
	labels := slices.DeleteFunc(slices.Collect(maps.Keys(byName)), func(label string) bool { return label == data.MissingLevel })
	names.Sort(labels)
	if len(labels) < len(byName) {
		labels = append(labels, data.MissingLevel)
	}
	out := *m
	out.Rows, out.Groups, out.GroupIntercepts, out.Deviations = 0, nil, nil, nil
	if hasRadii(m) {
		out.Radii = []coef.Float{m.Radii[0]}
	}
	var adapted []string
	for _, label := range labels {
		one := byName[label]
		out.Rows += one.Rows
		out.Groups = append(out.Groups, one.Group)
		out.GroupIntercepts = append(out.GroupIntercepts, one.intercept)
		out.Deviations = append(out.Deviations, one.deviations)
		if hasRadii(m) {
			out.Radii = append(out.Radii, one.radius)
		}
		if one.Adapted {
			adapted = append(adapted, label)
		}
	}
	out.Notes = slices.DeleteFunc(slices.Clone(m.Notes), func(n data.Note) bool { return n.Kind == data.NoteAdapted })
	out.Notes = append(out.Notes, data.Note{Kind: data.NoteAdapted, Text: fmt.Sprintf(
		"%s added after the fit, and took no part in the common effects or the cross-validation: %s.",
		names.Plural(len(adapted), "1 group was", "%d groups were"), names.QuoteSome(adapted))})
	return &out
}

// checkSupport refuses by name the models that can take no new group.
func checkSupport(m *model.Model) error {
	var has string
	switch {
	case m.Groupings != nil:
		has = "nested or crossed groupings"
	case m.Classes != nil:
		has = "a multinomial outcome"
	case m.Options.Limits != nil:
		has = "limits on its effects"
	default:
		return nil
	}
	return &data.InputError{Problem: "groups cannot be added to a model with " + has, Hint: "fit it again with the new rows"}
}
