package bridge

import (
	"cmp"
	"context"
	"slices"

	"example.com/riata"
)

// adapt returns the model with the rows' new groups. Its warnings are those on the rows.
func adapt(ctx context.Context, r *newRows) (*fitted, error) {
	models, t, err := r.table(unpack)
	if err != nil {
		return nil, err
	}
	m := models[0]
	// Text that names no column is the new group's label, unless the rows bring their own.
	if groups := r.Roles.Groups; len(groups) == 1 && groups[0].isReference() && !slices.Contains(t.names, groups[0].Name) && !slices.Contains(t.names, m.Roles.Group) {
		groups[0] = column{Codes: []int32{0}, Levels: []string{groups[0].Name}}
	}
	if err := cmp.Or(r.supplyInputs(m, t), r.supplyOutcome(m, t), t.supply("weights", nil, m.Roles.Weights)); err != nil {
		return nil, err
	}
	adapted, notes, err := riata.Adapt(ctx, m, &t.Table)
	if err != nil {
		return nil, err
	}
	f, err := newFitted(adapted)
	if err != nil {
		return nil, err
	}
	f.RowWarnings = warnings(notes)
	return f, nil
}
