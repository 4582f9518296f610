package validate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/kernel"
	"example.com/riata/internal/model"
	"example.com/riata/internal/score"
)

// A measure scores the linear predictors of some rows.
type measure struct {
	name     model.MeasureName
	scale    scale
	of       func(link [][]float64) estimate
	baseline func() estimate
}

// measures lists those that suit the family, its main one first.
func (r *Rows) measures() []measure {
	f := r.Family
	loss := func(name model.MeasureName, s scale, of func([][]float64) estimate) measure {
		return measure{name, s, of, func() estimate {
			if r.Null == nil {
				return none
			}
			return of(r.Null)
		}}
	}
	ranking := func(name model.MeasureName, of func([][]float64) estimate) measure {
		m := loss(name, share, of)
		// The folds' levels differ only by chance, which ranks held-out rows worse than a coin would.
		if f.Relative() || r.Cells != nil && slices.Min(r.Cells) == slices.Max(r.Cells) {
			m.baseline = func() estimate { return estimate{value: 0.5} }
		}
		return m
	}
	unrivalled := func() estimate { return none }
	slope, intercept := measure{model.MeasureSlope, plain, r.slope, unrivalled}, measure{model.MeasureIntercept, plain, r.intercept, unrivalled}
	r2, deviance := loss(model.MeasureR2, belowOne, r.explained), loss(model.MeasureDeviance, positive, r.deviance)
	rmse, mae := loss(model.MeasureRMSE, positive, r.rmse), loss(model.MeasureMAE, positive, r.mae)
	switch {
	case f.HasClasses():
		return []measure{
			loss(model.MeasureAccuracy, share, r.accuracy), ranking(model.MeasureAUC, r.classAUC),
			loss(model.MeasureBrier, positive, r.classBrier), loss(model.MeasureDeviance, positive, r.classDeviance),
		}
	case f.Survival:
		return []measure{ranking(model.MeasureCIndex, r.concordance), r.timedBrier(), slope}
	case f.Matched:
		return []measure{ranking(model.MeasureAUC, r.auc), slope}
	case f.Labelled || f.Shares:
		return []measure{ranking(model.MeasureAUC, r.auc), loss(model.MeasureBrier, share, r.brier), deviance, slope, intercept}
	case f.Squared:
		return []measure{r2, rmse, mae, slope, intercept}
	}
	return []measure{r2, deviance, rmse, mae, slope, intercept}
}

func (r *Rows) deviance(link [][]float64) estimate {
	return r.mean(func(i int) float64 { return r.Family.Deviance(r.Y[i], link[0][i]) })
}

// explained is one less the deviance over that about the rows' own mean.
func (r *Rows) explained(link [][]float64) estimate {
	if slices.Min(r.Y) == slices.Max(r.Y) {
		return none
	}
	constant := r.Family.Link(kernel.Dot(r.Y, r.shares))
	own, null := r.deviance(link), r.mean(func(i int) float64 { return r.Family.Deviance(r.Y[i], constant) })
	ratio := own.value / null.value
	return null.through(1, ratio/null.value).less(own.through(ratio, 1/null.value))
}

func (r *Rows) rmse(link [][]float64) estimate {
	squares := r.mean(func(i int) float64 {
		residual := r.Y[i] - r.Family.Mean(link[0][i])
		return residual * residual
	})
	return squares.through(math.Sqrt(squares.value), 0.5/math.Sqrt(squares.value))
}

func (r *Rows) mae(link [][]float64) estimate {
	return r.mean(func(i int) float64 { return math.Abs(r.Y[i] - r.Family.Mean(link[0][i])) })
}

// brier is by trial, where a row has several.
func (r *Rows) brier(link [][]float64) estimate {
	return r.mean(func(i int) float64 {
		p := r.Family.Mean(link[0][i])
		return r.Y[i]*(1-p)*(1-p) + (1-r.Y[i])*p*p
	})
}

func (r *Rows) auc(link [][]float64) estimate {
	return r.ranked(score.Pairs.AddLabelled, r.outcome(), link[0])
}

func (r *Rows) concordance(link [][]float64) estimate {
	return r.ranked(score.Pairs.AddTimed, r.outcome(), link[0])
}

// ranked returns the share of the pairs within each set that are in the right order. Its variance is DeLong's for an AUC.
func (r *Rows) ranked(add func(score.Pairs, *score.Outcome, []int, []float64), o *score.Outcome, link []float64) estimate {
	pairs := score.NewPairs(len(link))
	for _, rows := range r.bySet() {
		add(pairs, o, rows, link)
	}
	twice := floats.Sum(pairs.All)
	e := estimate{value: floats.Sum(pairs.Right) / twice, influence: pairs.Right}
	ends := 2.0           // either of a pair's rows can change it
	if r.Family.Matched { // a set is the unit, and holds both
		ends = 1
	}
	kernel.Mix(-ends*e.value/twice, pairs.All, ends/twice, e.influence)
	return e
}

// probabilities returns each class's, given their linear predictors.
func probabilities(link [][]float64) [][]float64 {
	p, row := make([][]float64, len(link)), make([]float64, len(link))
	for k := range p {
		p[k] = make([]float64, len(link[k]))
	}
	for i := range link[0] {
		normaliser := floats.LogSumExp(classesOf(link, i, row))
		for k := range p {
			p[k][i] = math.Exp(row[k] - normaliser)
		}
	}
	return p
}

// classesOf sets row to each class's value in row i, and returns it.
func classesOf(values [][]float64, i int, row []float64) []float64 {
	for k := range row {
		row[k] = values[k][i]
	}
	return row
}

// is returns whether each row is of a class, as 1 or 0.
func (r *Rows) is(class int) []float64 {
	y := make([]float64, len(r.Y))
	for i, own := range r.Y {
		y[i] = Indicator(int(own) == class)
	}
	return y
}

// Indicator is 1 if a condition holds, and otherwise 0.
func Indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (r *Rows) accuracy(link [][]float64) estimate {
	row := make([]float64, len(link))
	return r.mean(func(i int) float64 { return Indicator(floats.MaxIdx(classesOf(link, i, row)) == int(r.Y[i])) })
}

func (r *Rows) classDeviance(link [][]float64) estimate {
	row := make([]float64, len(link))
	return r.mean(func(i int) float64 { return 2 * (floats.LogSumExp(classesOf(link, i, row)) - row[int(r.Y[i])]) })
}

// classBrier sums the squared errors of the classes' probabilities.
func (r *Rows) classBrier(link [][]float64) estimate {
	p, row := probabilities(link), make([]float64, len(link))
	return r.mean(func(i int) float64 {
		classesOf(p, i, row)[int(r.Y[i])]--
		return kernel.Dot(row, row)
	})
}

// classAUC is the mean, over the classes that have rows, of each one's AUC against the rest.
func (r *Rows) classAUC(link [][]float64) estimate {
	sum, classes := estimate{influence: make([]float64, len(r.Y))}, 0.0
	for k, p := range probabilities(link) {
		o := r.outcome()
		o.Y = r.is(k)
		if own := r.ranked(score.Pairs.AddLabelled, o, p); own.finite() {
			sum.value, classes = sum.value+own.value, classes+1
			kernel.Axpy(1, own.influence, sum.influence)
		}
	}
	return sum.through(sum.value/classes, 1/classes)
}
