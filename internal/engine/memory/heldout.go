package memory

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/design"
	"example.com/riata/internal/each"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/model"
	"example.com/riata/internal/parallel"
	"example.com/riata/internal/solve"
	"example.com/riata/internal/validate"
)

// rows returns the job's outcomes with a linear predictor, to which it adds the offset.
func (j *Job) rows(eta []float64) *validate.Rows {
	r := validate.NewRows(j.Response)
	r.Link, r.Clusters = j.withOffset(eta), j.clusters()
	return r
}

// withOffset returns each class's part of a linear predictor, plus the offset.
func (j *Job) withOffset(eta []float64) [][]float64 {
	links := slices.Collect(slices.Chunk(slices.Clone(eta), len(j.Layout.Order)))
	for i, offset := range j.Response.Offset {
		if j.Response.Weights[i] > 0 {
			links[0][i] += offset
		}
	}
	return links
}

// clusters returns each row's, or nil if rows are independent.
func (j *Job) clusters() []int32 {
	if j.Layout.Data.Roles.Cluster == "" {
		return nil
	}
	return each.Pick(j.Layout.Data.Cluster.Codes, j.Layout.Order)
}

// cells returns each row's group in the layout.
func (l *Layout) cells() []int32 {
	cells := make([]int32, 0, len(l.Order))
	for g := range l.Labels {
		for range l.Starts[g+1] - l.Starts[g] {
			cells = append(cells, int32(g))
		}
	}
	return cells
}

// heldOut returns the rows, each with its prediction and its baseline's from the other folds. null may be nil.
func (j *Job) heldOut(ctx context.Context, f *fitted, null *nullModel) (*validate.Rows, error) {
	r, n := j.Response, len(j.Layout.Order)
	byFold := make([][]int, j.Folds)
	for i, fold := range j.FoldOf {
		if fold >= 0 {
			byFold[fold] = append(byFold[fold], i)
		}
	}
	var risk []float64
	var time float64
	if r.Family.Survival && r.Entry == nil {
		risk, time = make([]float64, n), validate.Horizon(r.Y, r.Event, r.Weights)
	}
	held := make([]float64, n*len(j.Columns))
	err := f.eachFold(ctx, func(fold int, eta []float64) {
		for first := 0; first < len(held); first += n {
			for _, i := range byFold[fold] {
				held[first+i] = eta[first+i]
			}
		}
		if risk != nil {
			j.setRisks(fold, byFold[fold], eta, time, risk)
		}
	})
	rows := j.rows(held)
	rows.Risk, rows.Time, rows.Folds, rows.Cells = risk, time, j.FoldOf, j.Layout.cells()
	if null != nil {
		rows.Null = j.withOffset(null.heldOut(byFold))
	}
	return rows, err
}

// setRisks sets a fold's chances of an event by a time, from the baselines of the other rows. A row with none gets NaN.
func (j *Job) setRisks(fold int, held []int, eta []float64, time float64, risk []float64) {
	training, hazards := *j.Response, map[int32]float64{}
	training.Weights, _ = training.HoldOut(j.FoldOf, fold)
	training.Baselines(eta, func(k int, times, hazard []float64) {
		hazards[int32(k)] = (&model.Baseline{Times: times, Hazard: hazard}).At(time)
	})
	strata, link := training.StratumOfRows(), j.withOffset(eta)[0]
	for _, i := range held {
		risk[i] = math.NaN()
		if hazard, known := hazards[strata[i]]; known {
			risk[i] = validate.Risk(link[i], hazard)
		}
	}
}

// eachFold is a fitted's, for a sparse model. It reads the columns with an effect, and solves nothing again.
func (j *Job) eachFold(ctx context.Context, c engine.Choice, visit func(fold int, eta []float64)) error {
	solutions, err := j.Runs.FoldSolutions(ctx, j.Fitter, c)
	if err != nil {
		return err
	}
	if j.reduced != nil {
		eta := j.heldOutOfMoments(solutions)
		for fold := range solutions {
			visit(fold, eta)
		}
		return nil
	}
	parallel.For(j.Options.Threads, len(solutions), func(_, fold int) {
		if ctx.Err() != nil {
			return
		}
		if split := j.Runs.Runner.(engine.Splits)(fold); split.Flat != nil {
			visit(fold, slices.Repeat(split.Flat[:1], len(j.Layout.Order)*len(j.Columns)))
		} else {
			visit(fold, j.predictorOn(split.X, solutions[fold]))
		}
	})
	return ctx.Err()
}

// predictorOn returns a solution's linear predictor in every row of the design that it is on the scale of.
func (j *Job) predictorOn(x *design.Design, s *solve.Solution) (all []float64) {
	for _, class := range s.Classes {
		all = append(all, j.predictorOn(x, class)...)
	}
	if s.Classes != nil {
		return all
	}
	eta := slices.Repeat([]float64{s.Intercept}, x.Rows)
	add := func(g int, b solve.Block) {
		features := make([]int, len(b.Index))
		for k, feature := range b.Index {
			features[k] = int(feature)
		}
		lo, hi := x.Span(g)
		x.Mul(g, features, b.Value, eta[lo:hi])
	}
	add(design.All, s.Common)
	for b, block := range j.Blocks[1:] {
		for _, g := range block.Groups {
			if s.GroupIntercepts != nil {
				floats.AddConst(s.GroupIntercepts[b], eta[x.Starts[g]:x.Starts[g+1]])
			}
			if s.Deviations != nil && len(s.Deviations[b].Index) > 0 {
				add(g, s.Deviations[b])
			}
		}
	}
	return eta
}

// heldOutOfMoments returns each row's linear predictor without its fold. It reads each column once, as it is stored.
func (j *Job) heldOutOfMoments(solutions []*solve.Solution) []float64 {
	d, groups := j.Layout.Data, len(j.Layout.Labels)
	// A part is a fold within a group. The last is for the rows that take no part.
	parts := len(solutions)*groups + 1
	intercepts, slopes, own := make([]float64, parts), make([][]float64, len(d.Dense)), make([]float64, len(d.Dense))
	for part := range parts - 1 {
		split := j.reduced.Outside(part / groups)
		intercepts[part] = solutions[part/groups].Totals(part%groups, split.X.Scales, own) - kernel.Dot(own, split.Centers)
		for feature, slope := range own {
			if slope != 0 && slopes[feature] == nil {
				slopes[feature] = make([]float64, parts)
			}
			if slope != 0 {
				slopes[feature][part] = slope
			}
		}
	}
	stored, cells := d.DenseRows(j.Layout.Order), j.Layout.cells()
	partOf, eta := slices.Repeat([]int32{int32(parts - 1)}, d.Rows), make([]float64, d.Rows)
	for at, fold := range j.FoldOf {
		if i := stored[at]; fold >= 0 {
			partOf[i] = fold*int32(groups) + cells[at]
			eta[i] = intercepts[partOf[i]]
		}
	}
	const run = 1 << 12 // rows whose sums stay in the cache
	parallel.For(j.Options.Threads, (d.Rows+run-1)/run, func(_, task int) {
		lo, hi := task*run, min((task+1)*run, d.Rows)
		for feature, byPart := range slopes {
			if byPart == nil {
				continue
			}
			sums, partOf := eta[lo:hi], partOf[lo:hi]
			for i, x := range d.Dense[feature][lo:hi] {
				if math.IsNaN(x) {
					x = j.reduced.Outside(min(int(partOf[i])/groups, len(solutions)-1)).Means[feature]
				}
				sums[i] += byPart[partOf[i]] * x
			}
		}
	})
	return each.Pick(eta, stored)
}
