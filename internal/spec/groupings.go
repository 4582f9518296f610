package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"example.com/riata/internal/coef"
	"example.com/riata/internal/data"
	"example.com/riata/internal/names"
)

// NestedBlocks is NewBlocks for several groupings, whose groups are sets of cells. present lists the cells
// with rows. It also returns the groups with rows, as indices into the blocks after the first.
func NestedBlocks(o Options, e data.Encoding, groupings []data.Partition, present []int) (bs Blocks, listed []int, err error) {
	var labels []string
	for _, p := range groupings {
		for _, cell := range present {
			listed = append(listed, len(labels)+int(p.OfCell[cell]))
		}
		labels = append(labels, p.Names...)
	}
	slices.Sort(listed)
	listed = slices.Compact(listed)
	bs, err = NewBlocks(o, e, labels, listed)
	if err != nil {
		return nil, nil, err
	}
	first, outer := 1, 0 // the first blocks of this grouping and of the one before
	for k, p := range groupings {
		own := bs[first:]
		for b := range p.Names {
			own[b].Grouping, own[b].Groups = k, nil
		}
		for b, parent := range p.Parents {
			own[b].Parent = outer + int(parent)
		}
		for cell, b := range p.OfCell {
			own[b].Groups = append(own[b].Groups, cell)
		}
		first, outer = first+len(p.Names), first
	}
	return bs, listed, nil
}

// ForGroupings returns the options for data with the given grouping columns. With just one, what is said of
// it by name takes the place of Taus and Rho.
func ForGroupings(o Options, columns []string) (Options, error) {
	known := func(setting string, named []string) error {
		for _, name := range named {
			if !slices.Contains(columns, name) {
				return &data.InputError{Problem: fmt.Sprintf("there is no grouping %q", name), Hint: names.Hint(name, columns), Setting: setting}
			}
		}
		return nil
	}
	if err := cmp.Or(known("taus", slices.Sorted(maps.Keys(o.TausBy))), known("rho", slices.Sorted(maps.Keys(o.RhoBy)))); err != nil || len(columns) != 1 {
		return o, err
	}
	o.Taus, o.Rho = TausOf(o, columns[0]), RhoOf(o, columns[0])
	o.TausBy, o.RhoBy = nil, nil
	return o, nil
}

// TausOf returns the taus that the caller named for a grouping, if any.
func TausOf(o Options, column string) []coef.Float {
	if own := o.TausBy[column]; len(own) > 0 {
		return own
	}
	return o.Taus
}

// RhoOf returns the rho that the caller gave a grouping, or nil.
func RhoOf(o Options, column string) *float64 {
	if own, given := o.RhoBy[column]; given {
		return &own
	}
	return o.Rho
}

// validateByGrouping holds what is said of one grouping to the rules for what is said of all.
func (o Options) validateByGrouping() error {
	for _, column := range slices.Concat(slices.Sorted(maps.Keys(o.TausBy)), slices.Sorted(maps.Keys(o.RhoBy))) {
		one := o
		one.Taus, one.Rho, one.TausBy, one.RhoBy = TausOf(o, column), RhoOf(o, column), nil, nil
		if err := one.Validate(); err != nil {
			return err
		}
	}
	return nil
}

// CheckLasso refuses, to a fit that has what is named, all but the lasso and the elastic net by the default solver.
func CheckLasso(o Options, has string) error {
	lacks := func(wanted bool, setting, what string) error {
		return refuse(wanted, setting, fmt.Sprintf("a fit with %s does not support %s", has, what))
	}
	return cmp.Or(
		lacks(len(o.Smooth) > 0, "smooth", "curves in the sparse model"),
		lacks(o.constrained(), "radii", "the constrained form"),
		lacks(cmp.Or(o.Estimator, DataShared) != DataShared, "estimator", fmt.Sprintf("the %s estimator", o.Estimator)),
		lacks(!HasDefaultSolver(o), "solver", "a choice of solver, or a trace of one"),
		lacks(!IsL1(o) && !IsFreeCommonLasso(o), "", "structures other than the lasso and the elastic net"),
	)
}
