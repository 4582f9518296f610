package spec

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"example.com/riata/internal/data"
	"example.com/riata/internal/each"
	"example.com/riata/internal/names"
	"example.com/riata/penalty"
)

// A Description says what coefficients a fit has: in each block, a vector over the features for each column.
type Description struct {
	Blocks Blocks
	// Columns names the linear predictors that a row has.
	Columns []string
	// Lower and Upper hold the limits of each feature's effects, on the original scale. They are nil if there are none.
	Lower, Upper []float64
}

// IsArrow reports whether there is one column, a block of all rows, then a block for each group in turn, and no limit.
// The Hessian is then an arrow, which the fastest solvers rely on.
func (p *Description) IsArrow() bool {
	for g, b := range p.Blocks[1:] {
		if len(b.Groups) != 1 || b.Groups[0] != g {
			return false
		}
	}
	return len(p.Columns) == 1 && p.Blocks[0].Groups == nil && p.Lower == nil
}

// A Block is a set of rows with coefficients, a weight and a structure. A row's effects are the sum of those
// of the blocks that hold it.
type Block struct {
	// Groups lists the groups whose rows it holds, and is nil for all rows.
	Groups []int
	Label  string
	// Grouping is the index of its grouping, where there are several, and Parent that of the block that it is nested in.
	Grouping, Parent int
	// Factors scales each feature's penalty: 0 frees it, and Inf leaves it out. Nil is all 1.
	Factors []float64
	// Structure is nil where the fit is the plain lasso or elastic net.
	Structure penalty.Structure
}

// Factor returns the penalty factor of feature j.
func (b *Block) Factor(j int) float64 {
	if b.Factors == nil {
		return 1
	}
	return b.Factors[j]
}

// Blocks lists a problem's blocks: first the block of all rows, and then one for each group of each grouping.
// Without a group column there is one group, with no label.
type Blocks []Block

// Grouped reports whether there is a group column.
func (bs Blocks) Grouped() bool { return bs[1].Label != "" }

// LeftOut reports whether feature j has no effect in any block.
func (bs Blocks) LeftOut(j int) bool {
	return math.IsInf(bs[0].Factor(j), 1) && math.IsInf(bs[1].Factor(j), 1)
}

// Candidates counts those of so many features that are not left out.
func (bs Blocks) Candidates(features int) (count int) {
	for j := range features {
		if !bs.LeftOut(j) {
			count++
		}
	}
	return count
}

// Weights returns price times s_b for each block but the first, given the groups' shares of the rows' weight.
func (bs Blocks) Weights(o *Options, price float64, shares []float64) []float64 {
	weights := make([]float64, len(bs)-1)
	for k, b := range bs[1:] {
		share := 0.0
		for _, g := range b.Groups {
			share += shares[g]
		}
		weights[k] = price * GroupWeight(*o, b.Label, share)
	}
	return weights
}

// NewBlocks checks valid options against the features and the groups, of which present lists those with rows.
func NewBlocks(o Options, e data.Encoding, labels []string, present []int) (Blocks, error) {
	if err := CheckGroups(o, each.Pick(labels, present)); err != nil {
		return nil, err
	}
	for _, label := range slices.Sorted(maps.Keys(o.ByGroup)) {
		if !slices.Contains(labels, label) || label == "" {
			return nil, &data.InputError{Problem: fmt.Sprintf("there is no group %q", label), Hint: names.Hint(label, labels), Setting: "by_group"}
		}
	}
	common, deviation, err := PenaltyFactors(e, o)
	if err != nil {
		return nil, err
	}
	common, deviation = curveFactors(e, common, !o.NoStandardize), curveFactors(e, deviation, !o.NoStandardize)
	if IsFreeCommonLasso(o) {
		common = freed(common, e.Width())
	}
	bs := Blocks{{Factors: common}}
	if !IsLasso(o) {
		bs[0].Structure, err = o.function(o.Common, e, common, "common")
		if err != nil {
			return nil, err
		}
	}
	if !HasCommon(o.Estimator) { // a feature that would be free in the common part is free in each group
		bs[0].Factors, deviation = slices.Repeat([]float64{math.Inf(1)}, e.Width()), common
	}
	built := map[Structure]penalty.Structure{}
	for g, label := range labels {
		name, setting := o.Deviation, "deviation"
		if own, ok := o.ByGroup[label]; ok {
			name, setting = own, "by_group"
		}
		if built[name] == nil && !IsLasso(o) {
			built[name], err = o.function(name, e, deviation, setting)
			if err != nil {
				return nil, err
			}
		}
		bs = append(bs, Block{Groups: []int{g}, Label: label, Factors: deviation, Structure: built[name]})
	}
	return bs, nil
}

// CheckGroups refuses options that miss one of the groups with rows, or need groups that the data lack.
func CheckGroups(o Options, labels []string) error {
	switch {
	case labels[0] == "" && len(o.GroupWeights) > 0:
		return &data.InputError{Problem: "there are group weights, but no group column", Setting: "group_weights"}
	case len(labels) < 2 && o.Estimator != "" && o.Estimator != DataShared:
		return &data.InputError{Problem: fmt.Sprintf("the %s estimator needs at least two groups", o.Estimator), Setting: "group"}
	case labels[0] == "" && o.Deviation != "":
		return &data.InputError{Problem: "the deviations are given a structure, but there is no group column", Setting: "deviation"}
	}
	for _, label := range labels {
		if len(o.GroupWeights) > 0 && o.GroupWeights[label] == 0 {
			return &data.InputError{
				Problem: fmt.Sprintf("the group %q has no weight", label),
				Hint:    names.Hint(label, slices.Sorted(maps.Keys(o.GroupWeights))), Setting: "group_weights",
			}
		}
	}
	return nil
}

// freed returns factors of 0 for all but the features that are left out.
func freed(factors []float64, width int) []float64 {
	free := make([]float64, width)
	for j, factor := range factors {
		if math.IsInf(factor, 1) {
			free[j] = factor
		}
	}
	return free
}

// Radii returns the caller's radius for each block, or nil in the penalised form.
func (bs Blocks) Radii(o Options, present []int) ([]float64, error) {
	given, groups := o.Radii, len(present)
	switch {
	case given == nil:
		return nil, nil
	case !bs.Grouped() && len(given) != 1:
		return nil, &data.InputError{Problem: fmt.Sprintf("without groups there is one radius, not %d", len(given)), Setting: "radii"}
	case !bs.Grouped():
		return []float64{float64(given[0])}, nil
	case o.Estimator == Dirty && len(given) != 2:
		return nil, &data.InputError{Problem: "the dirty model takes two radii: 0 for the common part, and one for all groups together", Setting: "radii"}
	case len(given) != 2 && len(given) != 1+groups:
		return nil, &data.InputError{
			Problem: fmt.Sprintf("%s given for %s", names.Plural(len(given), "1 radius is", "%d radii are"), names.Plural(groups, "1 group", "%d groups")),
			Hint:    "give the common part's, then one for all deviations or one for each group", Setting: "radii",
		}
	}
	radii := slices.Repeat([]float64{float64(given[1])}, len(bs))
	radii[0] = float64(given[0])
	for k := 0; len(given) > 2 && k < groups; k++ {
		radii[1+present[k]] = float64(given[1+k])
	}
	return radii, nil
}

// Free returns factors that leave out every feature but those whose common effect is free.
func (bs Blocks) Free(features int) []float64 {
	factors := slices.Repeat([]float64{math.Inf(1)}, features)
	for j, factor := range bs[0].Factors {
		if factor == 0 {
			factors[j] = 0
		}
	}
	return factors
}
