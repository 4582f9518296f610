package engine

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/coef"
	"example.com/riata/internal/solve"
	"example.com/riata/internal/solve/blocks"
)

// A limit is on each group's total effect, and the solver can bound only each block's part of it. So a problem is first
// solved with its common effects alone bounded. If every total is within its limits, that is the optimum. Otherwise the room
// of each feature that passes one is divided among the blocks, so that no total can, and the problem is solved again.

// limitCommon bounds the common effects.
func (f *Fitter) limitCommon(p *blocks.Problem) {
	if f.Lower != nil && !f.piloting {
		p.Blocks[0].Lower = floats.MulTo(make([]float64, len(f.Lower)), f.Lower, p.X.Scales)
		p.Blocks[0].Upper = floats.MulTo(make([]float64, len(f.Upper)), f.Upper, p.X.Scales)
	}
}

// withinLimits returns an Emit that passes on each of a problem's solutions once its totals are within the limits.
func (f *Fitter) withinLimits(ctx context.Context, p *blocks.Problem, settings solve.Settings, emit solve.Emit) solve.Emit {
	return func(i int, s *solve.Solution, eta []float64) error {
		lower, upper := newRoom(-1, p.Blocks[0].Lower), newRoom(1, p.Blocks[0].Upper)
		for groupings := max(1, len(f.Groupings)); lower.divide(p, s, groupings)+upper.divide(p, s, groupings) > 0; {
			divided := *p
			divided.Blocks = slices.Clone(p.Blocks)
			for b := range divided.Blocks {
				divided.Blocks[b].Lower, divided.Blocks[b].Upper = lower.deviation, upper.deviation
			}
			divided.Blocks[0].Lower, divided.Blocks[0].Upper = lower.common, upper.common
			settings.Start = s
			err := blocks.Path(ctx, &divided, []float64{s.Lambda}, settings, func(_ int, next *solve.Solution, nextEta []float64) error {
				s, eta = next, slices.Clone(nextEta)
				return nil
			})
			if err != nil {
				return err
			}
		}
		return emit(i, s, eta)
	}
}

// A room holds the bounds, on one side of 0, of each feature's common effect and of its deviations.
type room struct {
	sign              float64
	common, deviation []float64
}

func newRoom(sign float64, limits []float64) room {
	return room{sign, slices.Clone(limits), slices.Repeat([]float64{math.Inf(int(sign))}, len(limits))}
}

// divide bounds the deviations of each feature whose total passes its limit, and counts those features. The common
// effect keeps the room that it has used, and the groupings share the rest.
func (r room) divide(p *blocks.Problem, s *solve.Solution, groupings int) (count int) {
	for _, class := range byClass(s) {
		for j, reach := range furthestDeviations(p, class, r.sign) {
			common, limit := r.sign*at(class.Common, j), r.sign*r.common[j]
			if common+reach > limit && math.IsInf(r.deviation[j], 0) {
				used := max(0, common)
				r.common[j], r.deviation[j] = r.sign*used, r.sign*max(0, limit-used)/float64(groupings)
				count++
			}
		}
	}
	return count
}

// furthestDeviations returns, by feature, the most that any row's deviations add up to in the direction of sign. That row may
// have any group of each crossed grouping, or none.
func furthestDeviations(p *blocks.Problem, s *solve.Solution, sign float64) []float64 {
	furthest, own := make([]float64, p.X.Features), make([]float64, p.X.Features)
	for b := 1; b < len(p.Blocks); b++ {
		if p.Blocks[b].Parent == 0 && p.Blocks[b].Grouping != p.Blocks[b-1].Grouping { // a crossed grouping begins
			floats.Add(furthest, own)
			clear(own)
		}
		for _, j := range blockOf(s, b).Index {
			sum := 0.0
			for outer := b; outer > 0; outer = p.Blocks[outer].Parent {
				sum += at(blockOf(s, outer), int(j))
			}
			own[j] = max(own[j], sign*sum)
		}
	}
	floats.Add(furthest, own)
	return furthest
}

func at(b solve.Block, j int) float64 { return coef.Effects(b).At(j) }
