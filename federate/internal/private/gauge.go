package private

import (
	"math"

	"example.com/riata/internal/mpc"
)

// Coefficients are rounded, and priced, in a unit over the root of the rows. The unit is what a coefficient moves by
// when its equation in the outcome moves by one spread. Under squared loss with equal weights, that is the outcome's
// unit. Otherwise it is larger, by the root of the weights' inflation and by the inverse of the loss's mean curvature.

// A gauge gives a solution's own unit, in shares. It is a power of two.
type gauge struct {
	// power is its exponent, and fineness its inverse.
	power, fineness mpc.Vec
	// noise is half the rows times a coefficient's variance, in that unit. Under squared loss it is still to be
	// multiplied by the loss.
	noise mpc.Vec
	// cost is what an error of one unit in a coefficient adds to the held-out error.
	cost mpc.Vec
}

// A solution is one on all rows.
type solution struct {
	x mpc.Vec
	gauge
}

// gauged reports whether the unit may be other than 1.
func (p *plan) gauged() bool { return p.weighted() || !p.family().Squared }

// The bounds of a gauge's power.
const finestPower, coarsestPower = -8, 10

func (f *fit) gauge(t *task) gauge {
	one := f.Fill(1, 1)
	if !f.gauged() {
		return gauge{mpc.Zeros(1), one, one, one}
	}
	inflation := one
	if f.weighted() {
		inflation = f.weighing.inflation
	}
	// The unit is rounded up, and a frame's already is. So under squared loss the nearest will do.
	variance, curvature, squares := f.Fill(1, 0.5), one, inflation.Times(mpc.Int(2))
	if !f.family().Squared {
		sums := mpc.Partial{f.Dot(t.fitted.curvatures, f.Ones(f.rows).Times(rowConstant(1))), f.Dot(t.fitted.residuals, t.fitted.residuals)}
		omega := math.Ldexp(1, int(f.sumBits())) / float64(f.rows)
		means := f.Scale(f.overRows(sums), func(i int) float64 { return []float64{1 / omega, 1 / omega / omega}[i] })
		variance, curvature, squares = f.table.variance, means.Row(0, 1), means.Row(1, 1)
	}
	logs := f.Scale(f.logarithm(mpc.Concat(variance, inflation, curvature, squares)), func(int) float64 { return math.Log2E })
	curvature, squares = logs.Row(2, 1), logs.Row(3, 1)
	twicePower := logs.Slice(0, 2).Sums(2).Sub(curvature).Sub(curvature)
	stairs := f.climb(twicePower, coarsestPower-finestPower, func(k int) float64 { return float64(2*(finestPower+k)) + 1e-6 })
	g := gauge{
		power:    stairs.value(func(k int) mpc.Word { return mpc.Int(finestPower + k) }),
		fineness: stairs.value(func(k int) mpc.Word { return mpc.Power(uint(mpc.Fraction - finestPower - k)) }),
	}
	twicePower = g.power.Times(mpc.Fixed(2))
	exponents := mpc.Concat(squares.Sub(curvature).Sub(curvature).Sub(twicePower).Sub(one), twicePower.Add(curvature))
	exponents, _, _ = f.clamp(exponents, mpc.Fixed(mpc.LeastPower), mpc.Fixed(greatestPower), mpc.Exact)
	powers := f.Exp2(exponents)
	g.noise, g.cost = powers.Row(0, 1), powers.Row(1, 1)
	return g
}

// pickSolution returns the one that is marked.
func (f *fit) pickSolution(marks mpc.Vec, solutions []solution) solution {
	all := f.pick(marks, joined(solutions, func(s solution) mpc.Vec { return mpc.Concat(s.power, s.fineness, s.noise, s.cost, s.x) }))
	return solution{all.Slice(4, all.Len()), gauge{all.Row(0, 1), all.Row(1, 1), all.Row(2, 1), all.Row(3, 1)}}
}

// openUnit tells the sites what 1 stands for in the released coefficients.
func (f *fit) openUnit(g gauge) float64 {
	if !f.gauged() {
		return f.effectUnit()
	}
	for _, power := range f.Open(openUnits, g.power, f.sites) {
		return math.Ldexp(f.effectUnit(), int(power.Float()))
	}
	return 0
}
