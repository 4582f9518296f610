package engine

import (
	"context"
	"slices"

	"example.com/riata/internal/tune"
)

// A Blind backend may not tell its scores, nor the setting that it chooses by them. Its largest lambdas may be
// stand-ins, and its Scorer is one that ByTrends made. Fit then gets no Choice, and returns as much of one as is known.
type Blind interface {
	Backend
	// Revise is reviseLevels on all that has been scored. If it raises rho, it forgets the scores.
	Revise() bool
	// Choose applies the options' rule to all that has been scored.
	Choose(ctx context.Context, f *Fitter) error
}

// A Trend is all that the search must know of a path's scores, to say whether it goes on.
type Trend int

// The trends.
const (
	Ended   Trend = iota // it may not go on, or has overfitted
	Level                // it has stopped improving
	Falling              // it is still improving
)

// ByTrends returns the Scorer of a blind backend. The search sees curves that have the same trends as the secret ones.
func ByTrends(grid tune.Grid, score func(tune.Segment) (Trend, error)) tune.Scorer {
	last := slices.Repeat([]float64{1}, len(grid.Taus))
	return func(_ context.Context, segments []tune.Segment) ([][]tune.Curve, error) {
		curves := make([][]tune.Curve, len(segments))
		for k, segment := range segments {
			trend, err := score(segment)
			if err != nil {
				return nil, err
			}
			var c tune.Curve
			for i := 0; i < len(segment.Lambdas) && trend != Ended; i++ {
				if trend == Falling {
					last[segment.Tau] *= 1 - 1/float64(2*len(segment.Lambdas))
				}
				c.Lambdas, c.Mean, c.SE = segment.Lambdas, append(c.Mean, last[segment.Tau]), append(c.SE, 0)
			}
			curves[k] = []tune.Curve{c}
		}
		return curves, nil
	}
}

func (f *Fitter) chooseBlindly(ctx context.Context, b Blind) error {
	_, err := f.search(ctx, b, f.Taus(true))
	if err == nil && f.mayRevise() && b.Revise() {
		_, err = f.search(ctx, b, f.Taus(true))
	}
	if err != nil {
		return err
	}
	return b.Choose(ctx, f)
}

// revealed returns a blind backend's choice. It has a baseline only where that takes no further search.
func (f *Fitter) revealed(c Choice) Choice {
	if name, first := f.baseline(); first && c.CV != nil {
		c.CV.Baseline = name
	}
	return c
}
