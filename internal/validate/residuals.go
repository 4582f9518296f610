package validate

import (
	"math"
	"slices"

	"example.com/riata/internal/each"
	"example.com/riata/internal/model"
	"example.com/riata/internal/outcome"
)

// Predictions returns the rows' response and link and, with classes, each one's probability. The first two are then of
// the row's own class.
func (r *Rows) Predictions() (response, link []float64, classes [][]float64) {
	response, link = make([]float64, len(r.Y)), slices.Clone(r.Link[0])
	if !r.Family.HasClasses() {
		for i, eta := range link {
			response[i] = r.Family.Mean(eta)
		}
		return response, link, nil
	}
	classes = probabilities(r.Link)
	for i, class := range r.Y {
		response[i], link[i] = classes[int(class)][i], r.Link[int(class)][i]
	}
	return response, link, classes
}

// Fits returns the predictions and the residuals of each row. A relative family's residuals are from the
// baselines that these rows give.
func (r *Rows) Fits() *model.RowFits {
	rows := slices.DeleteFunc(indices(len(r.Y)), func(i int) bool { return r.Weights[i] == 0 })
	own := r.pick(rows)
	fits := &model.RowFits{}
	fits.Fitted, fits.Link, fits.Classes = r.Predictions()
	raw, pearson, deviance := own.residuals(each.Pick(fits.Fitted, rows))
	fits.Residuals, fits.Pearson, fits.Deviance = make([]float64, len(r.Y)), make([]float64, len(r.Y)), make([]float64, len(r.Y))
	for k, i := range rows {
		fits.Residuals[i], fits.Pearson[i], fits.Deviance[i] = raw[k], pearson[k], deviance[k]
	}
	return fits
}

func (r *Rows) residuals(fitted []float64) (raw, pearson, deviance []float64) {
	raw, pearson, deviance = make([]float64, len(r.Y)), make([]float64, len(r.Y)), make([]float64, len(r.Y))
	variance := make([]float64, len(r.Y))
	if !r.Family.HasClasses() {
		loss := r.loss()
		loss.Eval(0, r.Link[0], raw)
		loss.Curvature(0, r.Link[0], variance)
	}
	for i, share := range r.shares {
		raw[i], variance[i] = raw[i]/share, variance[i]/share
		switch f := r.Family; {
		case f.HasClasses():
			raw[i], variance[i], deviance[i] = 1-fitted[i], fitted[i]*(1-fitted[i]), -2*math.Log(fitted[i])
		case f.Relative(): // a row's event is a count, whose mean is the event less the residual
			deviance[i] = outcome.Poisson.Family().Deviance(r.Event[i], math.Log(max(0, r.Event[i]-raw[i])))
		case f.Shares: // a row's trials make one observation
			variance[i], deviance[i] = variance[i]/r.Weights[i], r.Weights[i]*f.Deviance(r.Y[i], r.Link[0][i])
		default:
			deviance[i] = f.Deviance(r.Y[i], r.Link[0][i])
		}
		deviance[i] = math.Copysign(math.Sqrt(max(0, deviance[i])), raw[i])
		if raw[i] != 0 {
			pearson[i] = raw[i] / math.Sqrt(variance[i])
		}
	}
	return raw, pearson, deviance
}
