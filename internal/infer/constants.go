package infer

import (
	"cmp"
	"math"
	"slices"
)

// This file says which constants a region takes out, so that no level or baseline can pass for an effect.

// A partition puts each of a region's rows in one of so many parts.
type partition struct {
	of    []int32
	parts int
}

// partition parts the rows by a code, which it is given each one's cell and row to find.
func (r *region) partition(code func(cell, row int) int32) partition {
	of, seen := make([]int32, len(r.rows)), map[int32]int32{}
	r.eachCell(func(cell, from, to int) {
		for at := from; at < to; at++ {
			of[at] = number(seen, code(cell, r.rows[at]))
		}
	})
	return partition{of, len(seen)}
}

// useSets gives each part a free constant.
func (r *region) useSets(sets partition) {
	r.set, r.setWeight, r.runs = sets.of, make([]float64, sets.parts), nil
	for at, k := range r.set {
		r.setWeight[k] += r.curvature[r.rows[at]]
		if at == 0 || k != r.set[at-1] {
			r.runs = append(r.runs, at)
		}
	}
	r.runs = append(r.runs, len(r.rows))
	for k, weight := range r.setWeight {
		r.setWeight[k] = cmp.Or(weight, math.Inf(1)) // no mean is taken out of a set of no weight
	}
}

const (
	// Sets of amplyFilled rows, on average, cost an interval about 5% of its width.
	amplyFilled = 10
	// mostLevelWork bounds the rows times the square of the levels in a basis, at about a tenth of a second for each term.
	mostLevelWork = 1 << 29
)

// additive frees a constant for each group and each stratum, and not for each combination of them. Where they cross,
// the combinations may have a row or two each, and then leave nothing to estimate from.
func (r *region) additive() *region {
	if r.Uncentred || float64(len(r.setWeight))*amplyFilled <= r.size {
		return r
	}
	var margins []partition
	for _, of := range r.GroupOf {
		margins = append(margins, r.partition(func(cell, _ int) int32 { return of[cell] }))
	}
	if r.Strata != nil {
		margins = append(margins, r.partition(func(_, row int) int32 { return r.Strata[row] }))
	}
	slices.SortStableFunc(margins, func(a, b partition) int { return b.parts - a.parts })
	levels := 0.0
	for _, margin := range margins[1:] {
		levels += float64(margin.parts)
	}
	if margins[0].parts == len(r.setWeight) || levels*levels*r.size > mostLevelWork {
		return r
	}
	r.useSets(margins[0])
	for _, margin := range margins[1:] {
		for part := range int32(margin.parts) {
			r.extend(r.indicator(margin, part))
		}
	}
	r.levels = len(r.basis)
	return r
}

func (r *region) indicator(p partition, part int32) []float64 {
	v := make([]float64, len(r.rows))
	for at, own := range p.of {
		if own == part {
			v[at] = r.root[at]
		}
	}
	return v
}
