package private

import (
	"slices"

	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/release"
	"example.com/riata/internal/mpc"
)

var errLargeLambda = job.Refuse("lambda is too large for the private protocol's fixed point; lower it, or rescale the outcome or the features")

// floor returns the strictest site's least ratio of lambda to the largest, less a little for rounding, and that site.
func (f *fit) floor() (ratio float64, strictest int) {
	const rounding = 1 - 1e-6
	ratio, strictest = 0x1p-30, f.chooser
	for _, site := range f.sites {
		if least := f.limits[site].MinLambdaRatio; least > ratio {
			ratio, strictest = least, site
		}
	}
	return rounding * min(ratio, 1), strictest
}

func (f *fit) refuseBelowFloor() error {
	floor, site := f.floor()
	return f.site.RefuseFor(site, release.OverLimit("min-lambda-ratio", "lambda is below %.5g of the one that empties the model", floor))
}

// A stretch is some further lambdas of a path. Its values are as a curve's are.
type stretch struct {
	*path
	more   []float64
	lambda lambdas
}

// shareLambdas puts each stretch's lambdas in shares. No party knows those of a relative path. Named ones are in the
// outcome's own units, which a helper does not know, so all the parties then hold them to the floor, and no site
// relies on the chooser for its limit.
func (f *fit) shareLambdas(stretches []*stretch) error {
	greatest := f.inputReals(f.chooser, 1, func(int) float64 { return f.greatestLambda() })
	for _, s := range stretches {
		if s.relative {
			continue
		}
		if f.Self() == f.chooser && slices.Max(s.more)/f.outcome.unit > f.greatestLambda() {
			return errLargeLambda
		}
		s.lambda.lasso = f.inputReals(f.chooser, len(s.more), func(i int) float64 { return s.more[i] / f.outcome.unit })
	}
	var overUnit mpc.Vec
	if f.options.Ridge > 0 {
		overUnit = f.overUnit(stretches[0].whole.view)
	}
	floor, _ := f.floor()
	large, low := make([]mpc.Vec, len(stretches)), make([]mpc.Vec, len(stretches))
	f.Each(len(stretches), func(k int) {
		s, count := stretches[k], len(stretches[k].more)
		if s.relative {
			s.lambda.lasso, large[k] = f.Scale(s.top.Tile(count), func(i int) float64 { return s.more[i] }), greatest.Sub(s.top)
		} else {
			low[k] = s.lambda.lasso.Sub(f.Scale(s.largest, func(int) float64 { return floor }).Tile(count))
		}
		s.lambda.ridge = mpc.Zeros(count)
		if f.options.Ridge > 0 {
			s.lambda.ridge = f.Product(s.lambda.lasso, overUnit.Tile(count))
			large[k] = mpc.Concat(large[k], f.ridgeMargins(s.path, s.lambda.ridge))
		}
		for _, value := range s.more {
			s.lambda.bands = append(s.lambda.bands, bandOf(value/slices.Concat(s.values, s.more)[0]))
		}
	})
	var broken mpc.Vec
	f.Together(func() { broken = f.anyNegative(mpc.Concat(large...), mpc.Concat(low...)) }, func() {
		f.Each(len(stretches), func(k int) {
			stretches[k].lambda.stiffness = f.stiffnesses(stretches[k].path, stretches[k].lambda.lasso)
		})
	})
	switch flags := f.flags(openLimit, broken); {
	case flags[0]:
		return errLargeLambda
	case flags[1]:
		return f.refuseBelowFloor()
	}
	return nil
}

// greatestLambda is the most that fixed point holds, in the outcome's unit.
func (f *fit) greatestLambda() float64 {
	if f.options.Ridge > 0 && f.options.Unit > 0 {
		return min(maxLambda, maxRidgeLambda*f.options.Unit/f.effectUnit())
	}
	return maxLambda
}

// overUnit returns the coefficients' unit over the options', which under squared loss is by default the outcome's
// secret spread.
func (f *fit) overUnit(whole *view) mpc.Vec {
	const greatest = 0x1p70 // beyond it, only a lambda of 0 is within greatestLambda
	switch {
	case f.options.Unit > 0:
		return f.inputReals(f.chooser, 1, func(int) float64 { return min(f.effectUnit()/f.options.Unit, greatest) })
	case f.family().Squared:
		return f.InvSqrt(whole.sizes.Row(f.response(), 1), lowPower, 2, mpc.Full)
	}
	return f.Fill(1, 1)
}

// lowPower is that of 4 below which a column's mean square is taken for 0.
const lowPower = -10

// ridgeMargins is negative for lambdas whose squared penalty would overflow. It multiplies with fewer places, so that
// it cannot overflow itself.
func (f *fit) ridgeMargins(p *path, values mpc.Vec) mpc.Vec {
	const dropped = 24
	all, count := mpc.Concat(p.whole.ridgeWeights, joined(p.folds, func(fold *problem) mpc.Vec { return fold.ridgeWeights })), values.Len()
	greatest := f.Mask(f.Truncate(values.Partial(), dropped), f.Max(all, all.Len()).Tile(count))
	return f.Fill(count, maxRidge).Times(mpc.Power(mpc.Fraction - dropped)).Sub(greatest)
}
