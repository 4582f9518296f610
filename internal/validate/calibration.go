package validate

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/riata/internal/each"
	"example.com/riata/internal/family"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/model"
)

// slope is the coefficient of the linear predictor, in a regression of the outcome on it and a constant (Cox, 1958).
func (r *Rows) slope(link [][]float64) estimate {
	if slices.Min(link[0]) == slices.Max(link[0]) || r.variesByFold(link[0]) {
		return none
	}
	return r.regress(link[0])
}

// variesByFold reports whether predictions vary mostly between the folds' models. A model is low where the rows that it
// lacks are high, so a slope would then show that alone.
func (r *Rows) variesByFold(link []float64) bool {
	if r.Folds == nil {
		return false
	}
	byFold, within, freedom := make([][]float64, slices.Max(r.Folds)+1), 0.0, 0.0
	for i, fold := range r.Folds {
		byFold[fold] = append(byFold[fold], link[i])
	}
	for _, own := range byFold {
		if len(own) > 1 {
			within, freedom = within+stat.Variance(own, nil)*float64(len(own)-1), freedom+float64(len(own)-1)
		}
	}
	return freedom == 0 || 2*within/freedom < stat.Variance(link, nil)
}

// intercept is the constant of that regression, with the slope held at 1.
func (r *Rows) intercept(link [][]float64) estimate {
	loss, eta := r.loss(), slices.Clone(link[0])
	ones := slices.Repeat([]float64{1}, len(eta))
	return r.descend(loss, eta, 0, func(_, curvature []float64) (along []float64, information, rest float64) {
		return ones, floats.Sum(curvature), 0
	})
}

// regress centres x afresh at each step, so that the step in its slope and that in the constant are apart.
func (r *Rows) regress(x []float64) estimate {
	loss, sets, coupling, modelled := r.loss(), r.bySet(), 1.0, 0.0
	eta, centred, product := slices.Clone(x), make([]float64, len(x)), make([]float64, len(x))
	e := r.descend(loss, eta, 1, func(resid, curvature []float64) (along []float64, information, rest float64) {
		for _, rows := range sets {
			var weight, sum float64
			for _, i := range rows {
				weight, sum = weight+curvature[i], sum+curvature[i]*x[i]
			}
			for _, i := range rows {
				centred[i] = x[i] - sum/cmp.Or(weight, 1)
			}
		}
		kernel.Mul(centred, curvature, product)
		information = kernel.Dot(centred, product)
		coupled, isCoupled := loss.(family.Coupled)
		if !isCoupled {
			return centred, information, floats.Sum(resid) / floats.Sum(curvature)
		}
		copy(product, centred)
		coupled.Hessian(0, eta, 0)(product)
		coupling = kernel.Dot(centred, product) / information
		modelled = kernel.Dot(r.shares, r.shares) / (information * coupling)
		return centred, information * coupling, 0
	})
	// The rows' scores vary as the Hessian's diagonal does, and their sum as the whole of it.
	e = e.through(e.value, math.Sqrt(min(1, coupling)))
	e.least = modelled // in small sets they move together, and their squares show too little
	return e
}

// descend finds a coefficient by Newton's method, from its value at eta. direction gives its column, its information,
// and the step of a free constant. There is no estimate if the steps go on, as they do where the rows are separated.
func (r *Rows) descend(loss family.Loss, eta []float64, value float64, direction func(resid, curvature []float64) ([]float64, float64, float64)) estimate {
	const (
		mostSteps = 25
		settled   = 1e-8
		// Within longestStep of eta, no family's curvature changes enough for a step to overshoot far.
		longestStep = 2
	)
	resid, curvature := make([]float64, len(eta)), make([]float64, len(eta))
	for range mostSteps {
		loss.Eval(0, eta, resid)
		loss.Curvature(0, eta, curvature)
		along, information, rest := direction(resid, curvature)
		step := kernel.Dot(along, resid) / information
		move := math.Abs(step)*math.Sqrt(information/floats.Sum(curvature)) + math.Abs(rest)
		if r.Family.Squared || move < settled {
			kernel.Axpy(-step, floats.MulTo(curvature, curvature, along), resid)
			kernel.Axpy(-rest, r.shares, resid)
			kernel.Mul(resid, along, resid)
			return estimate{influence: resid}.through(value+step, 1/information)
		}
		taken := min(1, longestStep/move)
		kernel.Axpy(taken*step, along, eta)
		floats.AddConst(taken*rest, eta)
		value += taken * step
	}
	return none
}

// A bin takes at least rowsPerBin, so that its mean says something.
const mostBins, rowsPerBin = 10, 20

// cut parts the rows into at most so many runs of about equal length, by ascending value. Equal values stay together.
func cut(values []float64, parts int) [][]int {
	const sample = 10_000 // of more rows, these place the cuts well enough
	var sorted []float64
	for i := 0; i < len(values); i += 1 + len(values)/sample {
		sorted = append(sorted, values[i])
	}
	slices.Sort(sorted)
	var cuts []float64
	for k := 1; k < parts && sorted != nil; k++ {
		cuts = append(cuts, sorted[(k*len(sorted)-1)/parts])
	}
	runs := make([][]int, parts)
	for i, v := range values {
		k := sort.SearchFloat64s(cuts, v)
		runs[k] = append(runs[k], i)
	}
	return slices.DeleteFunc(runs, func(rows []int) bool { return rows == nil })
}

// bins sets predictions against outcomes. With classes, the prediction is that the likeliest is right.
func (r *Rows) bins() (bins []model.Bin) {
	predicted, observed := make([]float64, len(r.Y)), r.Y
	switch f := r.Family; {
	case f.Survival && r.Risk != nil:
		r = r.withRisk()
		predicted = r.Risk
	case f.Relative():
		return nil
	case f.HasClasses():
		p, row := probabilities(r.Link), make([]float64, len(r.Link))
		observed = make([]float64, len(r.Y))
		for i := range predicted {
			likeliest := floats.MaxIdx(classesOf(p, i, row))
			predicted[i], observed[i] = row[likeliest], Indicator(likeliest == int(r.Y[i]))
		}
	default:
		for i, eta := range r.Link[0] {
			predicted[i] = f.Mean(eta)
		}
	}
	for _, rows := range cut(predicted, max(1, min(mostBins, len(predicted)/rowsPerBin))) {
		own := r.pick(rows)
		bin := model.Bin{Rows: len(rows), Predicted: kernel.Dot(own.shares, each.Pick(predicted, rows))}
		var interval *model.Interval
		bin.Observed, interval = own.observed(each.Pick(observed, rows))
		bin.Interval = *cmp.Or(interval, &model.Interval{Lower: bin.Observed, Upper: bin.Observed})
		if sum := bin.Predicted + bin.Observed; sum-sum == 0 {
			bins = append(bins, bin)
		}
	}
	return bins
}

// observed returns the mean of some outcomes, or the risk by Time.
func (r *Rows) observed(y []float64) (float64, *model.Interval) {
	f := r.Family
	if f.Survival {
		return r.riskByTime()
	}
	mean := r.mean(func(i int) float64 { return y[i] })
	switch {
	case f.Squared:
		return mean.value, r.interval(mean, plain)
	case f.Overdispersed:
		return mean.value, r.interval(mean, positive)
	case slices.Min(y) == slices.Max(y):
		return y[0], r.atBound(y[0])
	}
	return mean.value, r.interval(mean, share)
}

// atBound returns the exact interval of a share that is 0 or 1 in every row, or nil for any other.
func (r *Rows) atBound(value float64) *model.Interval {
	width := 1 - math.Pow((1-model.Confidence)/2, kernel.Dot(r.shares, r.shares))
	return map[float64]*model.Interval{0: {Upper: width}, 1: {Lower: 1 - width, Upper: 1}}[value]
}

// roc returns the false and true positive rates as the threshold falls, or nil if the rows are all of one kind.
func (r *Rows) roc() [][2]float64 {
	const steps = 100
	points := [][2]float64{{}}
	for _, rows := range slices.Backward(cut(r.Link[0], steps)) {
		next := points[len(points)-1]
		for _, i := range rows {
			next = [2]float64{next[0] + r.shares[i]*(1-r.Y[i]), next[1] + r.shares[i]*r.Y[i]}
		}
		points = append(points, next)
	}
	last := points[len(points)-1]
	if last[0] == 0 || last[1] == 0 {
		return nil
	}
	for k, point := range points {
		points[k] = [2]float64{point[0] / last[0], point[1] / last[1]}
	}
	return points
}
