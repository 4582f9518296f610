package memory

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/engine"
	"example.com/riata/internal/family"
	"example.com/riata/internal/infer"
	"example.com/riata/internal/model"
	"example.com/riata/internal/validate"
)

// Only differences between classes are identified. Among the rows that are in one class or in some others, the log odds
// of that class are a logistic model, in which a feature's effect is the class's less the others' (Begg and Gray, 1984).
// Where those others are the classes in which the feature has no effect, that is the class's own coefficient.

// classIntervals gives each term the interval of that contrast.
func (j *Job) classIntervals(ctx context.Context, m *model.Model, rows infer.Rows, eta []float64, terms []engine.TermValue) (map[engine.Term]*infer.Interval, error) {
	byTerm, affected := map[engine.Term]*infer.Interval{}, j.affected(terms)
	for class := range j.Columns {
		own := slices.DeleteFunc(slices.Clone(terms), func(t engine.TermValue) bool { return t.Class != class })
		others := slices.DeleteFunc(slices.Clone(terms), func(t engine.TermValue) bool { return t.Class == class })
		l := j.lasso(m, infer.NewFit(j.ofClass(rows, eta, class, nil)), own)
		l.Beside, l.Classes = j.inferTerms(others), len(j.Columns)
		// Features with the same references share a fit.
		alike := map[string][]int{}
		for _, t := range own {
			apart := affected[t.Feature]
			key := fmt.Sprint(apart[:class], apart[class+1:])
			alike[key] = append(alike[key], t.Feature)
		}
		for _, features := range alike {
			contrast := infer.NewFit(j.ofClass(rows, eta, class, affected[features[0]]))
			intervals, err := l.IntervalsIn(ctx, contrast, features, model.Confidence)
			if err != nil {
				return nil, err
			}
			for k, found := range intervals {
				if found != nil {
					byTerm[own[k].Term] = found
				}
			}
		}
	}
	return byTerm, nil
}

// affected lists, by feature and class, the cells in which it has an effect.
func (j *Job) affected(terms []engine.TermValue) map[int][][]int {
	affected := map[int][][]int{}
	for _, t := range terms {
		if affected[t.Feature] == nil {
			affected[t.Feature] = make([][]int, len(j.Columns))
		}
		cells := slices.Concat(affected[t.Feature][t.Class], j.Blocks[t.Block].Groups)
		for cell := 0; t.Block == 0 && cell < len(j.Layout.Labels); cell++ {
			cells = append(cells, cell)
		}
		slices.Sort(cells)
		affected[t.Feature][t.Class] = slices.Compact(cells)
	}
	return affected
}

// ofClass returns one class against the rest, as a logistic fit. apart, which may be nil, lists for each of the rest the
// cells in which it takes no part. An outcome with no classes stays as it is.
func (j *Job) ofClass(rows infer.Rows, eta []float64, class int, apart [][]int) (infer.Rows, []float64) {
	if !j.Family.HasClasses() {
		return rows, eta
	}
	x, n := *rows.X, rows.X.Rows
	x.Weights = make([]float64, n)
	y, logOdds := make([]float64, n), make([]float64, n)
	var before, after float64
	for cell := range x.Groups() {
		var rest []int
		for k := range j.Columns {
			if k != class && (apart == nil || !slices.Contains(apart[k], cell)) {
				rest = append(rest, k)
			}
		}
		links := make([]float64, len(rest))
		for i := x.Starts[cell]; i < x.Starts[cell+1]; i++ {
			if rows.X.Weights[i] == 0 {
				continue
			}
			before++
			if observed := j.Response.Class(i); rest == nil || observed != class && !slices.Contains(rest, observed) {
				continue
			}
			for at, k := range rest {
				links[at] = eta[k*n+i]
			}
			y[i], logOdds[i] = validate.Indicator(j.Response.Class(i) == class), eta[class*n+i]-floats.LogSumExp(links)
			x.Weights[i], after = rows.X.Weights[i], after+1
		}
	}
	floats.Scale(before/math.Max(after, 1), x.Weights) // a row's score then keeps its size, as the penalty does
	rows.X, rows.Loss = &x, family.Binomial(y, nil, x.Weights, x.Starts)
	return rows, logOdds
}
