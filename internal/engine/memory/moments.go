package memory

import (
	"cmp"
	"context"
	"slices"

	"example.com/riata/internal/data"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/moments"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/spec"
)

// MomentsJob prepares a fit under squared loss from the rows' moments.
func (l *Layout) MomentsJob(ctx context.Context, k int, r *outcome.Response, o spec.Options, folds bool) (*Job, error) {
	j, s, err := l.newJob(k, r, o, folds)
	if err != nil {
		return nil, err
	}
	rows, err := l.reduce(ctx, r, j.FoldOf, o)
	if err != nil {
		return nil, err
	}
	j.Runs.Runner, j.Whole, j.reduced = engine.Splits(rows.Split), rows.Split(engine.AllRows), rows
	j.Fitter, err = rows.Fitter(s)
	return j, err
}

// worthReducing estimates whether a fit is faster from moments, and whether they take no more memory
// than the rows.
func (l *Layout) worthReducing(o spec.Options, crossValidated bool) bool {
	if !engine.Reducible(o) || l.Data.Dense == nil || l.Data.Groupings != nil || o.Limits != nil {
		return false
	}
	folds := 1
	if crossValidated {
		folds = cmp.Or(len(l.Data.Fold.Levels), o.Folds)
	}
	rows, width, pseudo := float64(len(l.Order)), float64(len(l.Data.Dense)+1), 0.0
	for g := range l.Labels {
		pseudo += min(float64(l.Starts[g+1]-l.Starts[g]), width+1)
	}
	// The unit is one pass over a row by the solver, which makes about one for each lambda.
	solves, k := float64(max(5, len(spec.Path(o, 1)))), float64(folds)
	if folds > 1 {
		solves *= k * float64(max(1, len(o.Taus)))
	}
	cells := float64(len(l.Labels)) * k
	cost := rows*(4+width/16) + (k+1)*pseudo*(8+width/8) + cells*k*width + solves*pseudo*1.5
	return cost < solves*rows && 2*cells*moments.Bytes(int(width)) < max(8*rows*width, 64<<20)
}

// reduce returns the moments of a Gaussian response in each fold of of, which is nil for just one. It
// reads the rows where they lie, so they are never copied into the order of the groups.
func (l *Layout) reduce(ctx context.Context, r *outcome.Response, of []int32, o spec.Options) (*engine.Reduced, error) {
	d, folds := l.Data, max(1, countFolds(of))
	target := make([]float64, d.Rows)
	rows := moments.Rows{Columns: append(slices.Clip(d.Dense), target), Cell: slices.Repeat([]int32{-1}, d.Rows)}
	if slices.ContainsFunc(r.Weights, func(w float64) bool { return w != 0 && w != 1 }) {
		rows.Weights = make([]float64, d.Rows)
	}
	stored := d.DenseRows(l.Order)
	for g := range l.Labels {
		for at := l.Starts[g]; at < l.Starts[g+1]; at++ {
			if r.Weights[at] == 0 {
				continue
			}
			i := stored[at]
			rows.Cell[i], target[i] = int32(g*folds), r.Y[at]
			if of != nil {
				rows.Cell[i] += of[at]
			}
			if r.Offset != nil {
				target[i] -= r.Offset[at]
			}
			if rows.Weights != nil {
				rows.Weights[i] = r.Weights[at]
			}
		}
	}
	grid := moments.NewGrid(len(l.Labels), folds)
	if err := (&moments.Accumulator{Threads: o.Threads}).Add(ctx, grid.Cells, rows); err != nil {
		return nil, err
	}
	if j := hugeFeature(grid.Cells, len(d.Dense)); j >= 0 {
		return nil, l.hugeValue(j)
	}
	return engine.NewReduced(grid, len(d.Dense), o), nil
}

// hugeFeature returns the first feature with a value too large to square, or -1.
func hugeFeature(cells []moments.Cell, features int) int {
	for j := range features {
		for _, c := range cells {
			if c.Weight > 0 && max(-c.Lo[j], c.Hi[j]) > data.LargestValue {
				return j
			}
		}
	}
	return -1
}
