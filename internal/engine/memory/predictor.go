package memory

import (
	"math"
	"slices"

	"example.com/riata/internal/each"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/kernel"
)

// rowsByGroup lists some of a layout's rows, ascending in each group.
type rowsByGroup = [][]int

func (l *Layout) everyRow() rowsByGroup {
	all, rows := make([]int, len(l.Order)), make(rowsByGroup, len(l.Labels))
	for at := range all {
		all[at] = at
	}
	for g := range rows {
		rows[g] = all[l.Starts[g]:l.Starts[g+1]]
	}
	return rows
}

// Predictor returns a result's linear predictor in the layout's order.
func (j *Job) Predictor(r *engine.Result) []float64 {
	if j.reduced == nil {
		return slices.Clone(r.Eta)
	}
	eta := make([]float64, len(j.Layout.Order))
	j.setMeanPredictor(engine.AllRows, []engine.Result{*r}, j.Layout.everyRow(), eta)
	return eta
}

// setMeanPredictor sets eta, in the wanted rows, to the mean linear predictor of some fits without one fold.
func (j *Job) setMeanPredictor(fold int, results []engine.Result, wanted rowsByGroup, eta []float64) {
	if j.reduced != nil {
		j.predictFromCoefficients(j.reduced.Outside(fold), results, wanted, eta)
		return
	}
	j.eachEntry(wanted, func(at int) {
		eta[at] = 0
		for k := range results {
			eta[at] += results[k].Eta[at] / float64(len(results))
		}
	})
}

// eachEntry visits the places of some rows in a linear predictor, in every class.
func (j *Job) eachEntry(rows rowsByGroup, visit func(at int)) {
	for k := range j.Columns {
		for _, own := range rows {
			for _, at := range own {
				visit(k*len(j.Layout.Order) + at)
			}
		}
	}
}

// predictFromCoefficients is for results whose own predictor is that of pseudo-rows.
func (j *Job) predictFromCoefficients(split *engine.ReducedSplit, results []engine.Result, wanted rowsByGroup, eta []float64) {
	d, share := j.Layout.Data, 1/float64(len(results))
	slopes, own := make([]float64, len(split.Centers)), make([]float64, len(split.Centers))
	for g, rows := range wanted {
		clear(slopes)
		intercept := 0.0
		for _, r := range results {
			intercept += share * r.Solution.Totals(g, split.X.Scales, own)
			kernel.Axpy(share, own, slopes)
		}
		intercept -= kernel.Dot(slopes, split.Centers)
		for _, at := range rows {
			eta[at] = intercept
		}
		stored := d.DenseRows(each.Pick(j.Layout.Order, rows))
		for feature, slope := range slopes {
			for k := 0; k < len(rows) && slope != 0; k++ {
				x := d.Dense[feature][stored[k]]
				if math.IsNaN(x) {
					x = split.Means[feature]
				}
				eta[rows[k]] += slope * x
			}
		}
	}
}
