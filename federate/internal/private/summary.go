package private

import (
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/mpc"
)

// A summary is what the chooser's part of the model records beside its coefficients.
type summary struct {
	lambda, rho, loss, objective float64
	cv                           *riata.CV
	// atFloor says that the curve was still falling where the sites' limit ended it.
	atFloor bool
}

// The ratios between the values that a rough lambda, and a rough variance, can take.
const lambdaRatio, varianceRatio = 1.1, 2

// errorRatio is that for an error: its standard error, as a share of itself, but at least 2%.
func (p *plan) errorRatio() float64 { return 1 + max(0.02, math.Sqrt(2/float64(p.rows))) }

// tell opens integers with so many binary places to the chooser, and returns zeros elsewhere.
func (f *fit) tell(why mpc.Purpose, d detail, x mpc.Vec, places uint, ratio float64) []float64 {
	values := make([]float64, x.Len())
	if d != roughSummary {
		copy(values, floats(f.Open(why, x, []int{f.chooser}), 0))
	}
	for i := range values {
		if d == roughSummary {
			values[i] = f.openRough(why, x.Row(i, 1), ratio)
		}
		values[i] = math.Ldexp(values[i], -int(places))
		if why != openObjective || f.family().Squared {
			values[i] = max(0, values[i])
		}
	}
	return values
}

// openSummary tells the chooser as much as the sites have paid for.
func (f *fit) openSummary(c choice, paths []*path, d detail, loss, objective mpc.Vec) summary {
	square := f.lossUnit()
	var s summary
	if d != roughSummary {
		both := f.tell(openObjective, d, f.Round(mpc.Concat(loss, objective), mpc.Fraction-curveBits), curveBits, 0)
		s.loss, s.objective = both[0]*square, both[1]*square
	}
	if f.rhos != nil {
		s.rho = f.openRho(d)
	}
	if f.folds == 0 {
		s.lambda = f.options.Lambdas[0]
		return s
	}
	count := len(c.values)
	index := int(f.tell(openLambda, exactSummary, c.at.TimesEach(mpc.Int).Sums(count), 0, 0)[0])
	if index >= count {
		f.malformed(f.chooser)
		return s
	}
	s.atFloor = c.atFloor && index == count-1

	var curves []riata.Curve
	chosen := 0
	if d == wholeCurves {
		chosen = slices.Index(paths, c.path)
		for _, p := range paths {
			curves = append(curves, f.openCurve(p, d, p.values, p.means, p.variances))
		}
	} else {
		means, variances := mpc.Concat(c.means.Row(0, 1), f.pick(c.at, c.means)), mpc.Concat(mpc.Zeros(1), f.pick(c.at, c.variances))
		ends := f.openCurve(c.path, d, []float64{c.values[0], c.values[index]}, means, variances)
		if index == 0 {
			ends.Lambdas, ends.Mean, ends.SE = ends.Lambdas[1:], ends.Mean[1:], ends.SE[1:]
		}
		curves, index = []riata.Curve{ends}, len(ends.Lambdas)-1
	}
	if f.Self() != f.chooser {
		return summary{}
	}
	// The choice was made among the models that may be released, and before any rounding.
	at := curves[chosen]
	s.cv = engine.NewCV(f.options.Score, f.folds, curves, f.options.Select)
	s.cv.Curve, s.cv.Index, s.cv.Error, s.cv.Null = chosen, index, riata.Estimate{Mean: at.Mean[index], SE: at.SE[index]}, at.Mean[0]
	s.lambda = at.Lambdas[index]
	return s
}

// openCurve opens some points of a path to the chooser.
func (f *fit) openCurve(p *path, d detail, values []float64, means, variances mpc.Vec) riata.Curve {
	c := riata.Curve{Tau: riata.Float(p.tau), Lambdas: slices.Clone(values)}
	if p.relative {
		largest := f.tell(openLambda, d, f.Round(p.top, mpc.Fraction-curveBits), curveBits, lambdaRatio)[0]
		for i := range c.Lambdas {
			c.Lambdas[i] *= largest * f.outcome.unit
		}
	}
	c.Mean, c.SE = f.tell(openCurve, d, means, curveBits, f.errorRatio()), f.tell(openCurve, d, variances, varianceBits, varianceRatio)
	square := f.lossUnit()
	for i := range c.Mean {
		c.Mean[i] *= square
		c.SE[i] = math.Sqrt(c.SE[i]/float64(f.folds-1)) * square
	}
	return c
}
