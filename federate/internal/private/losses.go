package private

import (
	"math"

	"example.com/riata/internal/mpc"
	"example.com/riata/internal/outcome"
)

// A rowLoss is a family's loss in shares.
type rowLoss struct {
	// prepare completes the table, given the mean of its shift.
	prepare func(f *fit, shift mpc.Vec)
	// at evaluates the loss, given each row's linear predictor.
	at func(f *fit, s *sample, eta mpc.Vec) rowValues
	// restore returns what the model's mean loss has beyond that in shares.
	restore func(f *fit) mpc.Vec
}

// rowValues holds a loss's derivatives in each row's linear predictor, times the row's omega, with rowBits places.
type rowValues struct {
	residuals, curvatures mpc.Vec
	// guard returns further curvature for the rows that are badly fitted. Theirs is near 0 and their residual is not, so
	// Newton's method would leap.
	guard func() mpc.Vec
	// sum is the loss times omega. It is a term of a Partial, with twice rowBits places.
	sum mpc.Word
	// excess returns, in the same form, half the weighted deviance of the rows that are held out.
	excess func() mpc.Word
	// margins holds a negative value if a training row is outside the range in which all this is right.
	margins mpc.Vec
	// centred, if not nil, replaces the columns and the curvatures, for a loss that is not a sum over rows.
	centred func(columns []mpc.Vec, curvatures mpc.Vec) ([]mpc.Vec, mpc.Vec)
}

// rowLosses lists the families that the protocol can fit beside those of squared loss.
var rowLosses map[outcome.Name]rowLoss

func init() {
	rowLosses = map[outcome.Name]rowLoss{
		outcome.Binomial: {prepareLogistic, logistic, func(*fit) mpc.Vec { return mpc.Zeros(1) }},
		outcome.Poisson:  {preparePoisson, poisson, restorePoisson},
		outcome.Cox:      {prepareCox, cox, restoreCox},
	}
}

// rowWindow judges values with rowBits places that are below 2^31. No linear predictor in range is above 2^30.
var rowWindow = mpc.Small

// clamp brings x within two bounds, and marks where it was below and where above.
func (s *session) clamp(x mpc.Vec, least, most mpc.Word, window mpc.Window) (within, below, above mpc.Vec) {
	n, ones := x.Len(), s.Ones(x.Len())
	edges := mpc.Concat(x.Sub(ones.Times(least)), ones.Times(most).Sub(x))
	outside := s.Negative(edges, window)
	beyond := s.Choose(outside, edges)
	parts := s.Reshare(append(s.Choose(outside, ones.Tile(2)), beyond[n:].Minus(beyond[:n])...))
	return x.Add(parts.Row(2, n)), parts.Row(0, n), parts.Row(1, n)
}

// logarithm returns that of values which may be 0.
func (s *session) logarithm(x mpc.Vec) mpc.Vec {
	_, logs := s.InverseAndLog(x.Add(s.Fill(x.Len(), 0x1p-30)))
	return logs
}

// power returns 2^x, where both have rowBits places.
func (s *session) power(x mpc.Vec) mpc.Vec {
	return s.Shorten(s.Exp2(x.Times(mpc.Power(mpc.Fraction-rowBits))).Partial(), mpc.Fraction-rowBits)
}

// byRow completes the values of a loss that is a sum over rows.
func (f *fit) byRow(s *sample, values rowValues, losses mpc.Vec) rowValues {
	values.sum = f.Dot(s.omega, losses)
	excess := f.Dot(s.excluded, losses.Sub(f.table.saturated))
	values.excess = func() mpc.Word { return excess }
	return values
}

func prepareLogistic(f *fit, shift mpc.Vec) {
	logs := f.logarithm(mpc.Concat(f.table.mean, f.Fill(1, 1).Sub(f.table.mean)))
	f.table.intercept = logs.Row(0, 1).Sub(logs.Row(1, 1))
	if f.shifted() {
		f.table.intercept = f.table.intercept.Sub(f.Scale(shift, func(int) float64 { return math.Ln2 }))
	}
}

// logistic has the loss max(eta, 0) + log(1 + e) - y eta, where e = exp(-|eta|). The probability of the likelier label
// is 1/(1 + e). An e below the last place is as good as 0, so no linear predictor is out of range.
func logistic(f *fit, s *sample, eta mpc.Vec) rowValues {
	n := eta.Len()
	one, widest := f.Ones(n).Times(rowConstant(1)), f.Ones(n).Times(rowConstant(-mpc.LeastPower))
	edges := mpc.Concat(widest.Add(eta), widest.Sub(eta))
	var negative mpc.Bits
	var beyond mpc.Partial
	f.Together(func() { negative = f.Negative(eta, rowWindow) }, func() { beyond = f.Choose(f.Negative(edges, rowWindow), edges) })
	parts := f.Reshare(append(f.Choose(negative, eta), beyond[:n].Plus(beyond[n:])...))
	positive := eta.Sub(parts.Row(0, n))
	likelier, logs := f.NearOne(f.power(parts.Row(0, n).Sub(positive).Sub(parts.Row(1, n))))
	rarer := one.Sub(likelier)

	var values rowValues
	var losses mpc.Vec
	f.Together(func() {
		misses := likelier.Add(f.Reshare(f.Choose(negative, rarer.Sub(likelier)))).Sub(f.table.y)
		values.residuals = f.rowProduct(s.omega, misses)
		values.guard = func() mpc.Vec { return f.rowProduct(values.residuals, misses) }
	}, func() {
		values.curvatures = f.rowProduct(s.omega, f.rowProduct(likelier, rarer))
	}, func() {
		losses = logs.Add(f.Shorten(f.Mul(f.table.yLog2, eta.Neg()).PlusTimes(positive, rowConstant(math.Ln2)), rowBits))
	})
	return f.byRow(s, values, losses)
}

// greatestPower is the last exponent that Exp2 takes.
const greatestPower = mpc.GreatestPower - 0x1p-20

func preparePoisson(f *fit, shift mpc.Vec) {
	t := f.table
	logs := f.logarithm(mpc.Concat(t.y.Times(mpc.Power(mpc.Fraction-rowBits)), t.mean))
	t.saturated = t.y.Sub(f.Product(t.y, logs.Slice(0, f.rows)))
	t.intercept = logs.Row(f.rows, 1).Sub(f.Scale(shift, func(int) float64 { return math.Ln2 }))
}

// poisson has the loss exp(eta) - y eta. A mean below the last place is as good as 0.
func poisson(f *fit, s *sample, eta mpc.Vec) rowValues {
	eta, _, above := f.clamp(eta, rowConstant(mpc.LeastPower), rowConstant(greatestPower), rowWindow)
	means := f.power(eta)
	var values rowValues
	var losses mpc.Vec
	f.Together(
		func() { values.residuals = f.rowProduct(s.omega, means.Sub(f.table.y)) },
		func() { values.curvatures = f.rowProduct(s.omega, means) },
		func() { values.margins = f.Reshare(mpc.Partial{f.Dot(s.omega, above)}).Neg() },
		func() { losses = means.Sub(f.rowProduct(f.table.yLog2, eta)) })
	values.guard = values.observed
	return f.byRow(s, values, losses)
}

// observed returns the weighted counts or events, where the curvatures are the expected ones.
func (v rowValues) observed() mpc.Vec { return v.curvatures.Sub(v.residuals) }

// restorePoisson puts back the logarithm of the unit, which the shift took from each linear predictor.
func restorePoisson(f *fit) mpc.Vec {
	return f.Product(f.table.mean, f.inputReals(f.chooser, 1, func(int) float64 { return -math.Log(f.outcome.unit) }))
}
