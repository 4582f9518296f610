package private

import (
	"math"

	"example.com/riata/internal/levels"
	"example.com/riata/internal/mpc"
)

// This file is the likelihood of package levels where the loss is not squared. The groups' curvatures W are secret
// there, so with k = rho W / (1 + rho W) it is computed at each rho of the grid as
//
//	sum of log(1 + rho W) + log(sum of k) - log(rho) + sum of k (m - mean)^2 / (rho * dispersion).
//
// rho, W and the dispersion are those of the outcome in its unit.

const (
	// leastDispersion keeps its inverse within range.
	leastDispersion = 0x1p-20
	// A working residual's mean is cut off at widestMean.
	widestMean = 0x1p7
	// barredValue is above any likelihood, as a power of two with its binary places.
	barredValue = 120
)

// newWorkingGrid returns every rho that some curvature and dispersion would allow.
func (p *plan) newWorkingGrid(s levels.Sample) *rhoGrid {
	g := &rhoGrid{Sample: s, first: s.FirstStep(s.Weight / float64(len(p.groups)))}
	most := float64(levels.WidestLink)
	if p.family().Overdispersed {
		most /= leastDispersion
	}
	g.count = int(s.Step(min(most, (1<<(mpc.GreatestLog-1))/s.Weight))-g.first) + 1
	return g
}

// likeliestWorking is likeliest for these losses. It returns the variance of a gradient, times the rows.
func (f *fit) likeliestWorking(t *task, overUnit mpc.Vec) (spread, mpc.Vec) {
	g, groups := f.rhos, len(f.groups)
	sums := joined(pieces(t.fitted.curvatures, f.table.sizes), func(own mpc.Vec) mpc.Vec { return own.Sums(own.Len()) })
	curvatures := f.Truncate(sums.Times(mpc.Fixed(1)).Partial(), rowBits+f.sumBits())
	slopes := t.levelsOf(t.collect(t.slopes))
	inverses, _ := f.InverseAndLog(curvatures.Add(f.Fill(groups, 0x1p-29)))
	steps := f.Product(slopes, inverses)
	means, _, _ := f.clamp(t.levelsOf(t.x).Sub(steps), mpc.Fixed(-widestMean), mpc.Fixed(widestMean), mpc.Exact)
	curvature := curvatures.Sums(groups)

	var dispersion, overDispersion, logs, squares mpc.Vec
	f.Together(func() {
		dispersion = f.dispersion(t, f.Truncate(mpc.Partial{f.Dot(slopes, steps)}, mpc.Fraction), curvature, overUnit)
		overDispersion, _ = f.InverseAndLog(dispersion)
		overDispersion = f.Truncate(overDispersion.Partial(), mpc.Fraction/2)
	}, func() { logs, squares = f.workingTerms(curvatures, means) })

	// The grid begins where an average group keeps a little of its level, and ends where the levels' variance is extreme.
	var low, high, values mpc.Vec
	f.Together(func() {
		kept := f.Scale(curvature.Tile(g.count), func(k int) float64 { return g.at(float64(k)) * g.Weight / float64(groups) })
		low = f.IsNegative(kept.Sub(f.Fill(g.count, levels.Negligible)), mpc.Exact)
	}, func() {
		high = f.IsNegative(f.Constant(g.count, func(k int) mpc.Word { return mpc.Fixed(levels.WidestLink / g.at(float64(k-1))) }).Sub(dispersion.Tile(g.count)), mpc.Exact)
	}, func() { values = logs.Add(f.Mask(squares, overDispersion.Tile(g.count))) })
	values.AddTimes(low.Add(high), mpc.Power(barredValue))
	marks := f.first(f.atMost(values, f.least(values).Tile(g.count)))
	// The grid's beginning stands for 0.
	present := f.Reshare(mpc.Partial{f.Dot(marks, moved(f.Ones(g.count).Sub(low), 1))})
	found := g.marked(marks, present)
	found.step = f.Mask(found.step, present)
	return found, f.Product(dispersion, curvature)
}

// workingTerms returns, for each rho, the likelihood's logarithms, and its squares with half the binary places.
func (f *fit) workingTerms(curvatures, means mpc.Vec) (logs, squares mpc.Vec) {
	g, groups := f.rhos, len(f.groups)
	one := f.Fill(g.count*groups, 1)
	inverses, logs := f.InverseAndLog(one.Add(f.Scale(curvatures.Tile(g.count), func(i int) float64 { return g.at(float64(i/groups)) * g.Weight })))
	kept := one.Sub(inverses)
	overKept, logKept := f.InverseAndLog(kept.Sums(groups).Add(f.Fill(g.count, 0x1p-28)))
	logs = logs.Sums(groups).Add(logKept).Sub(f.Constant(g.count, func(k int) mpc.Word { return mpc.Fixed((g.first + float64(k)) * math.Ln2 / levels.StepsPerDoubling) }))
	means = means.Tile(g.count)
	centres := f.Product(f.Truncate(f.Mul(kept, means).Sums(groups), mpc.Fraction), overKept)
	means = means.Sub(centres.Stretch(groups))
	const places = 40
	squares = f.Truncate(f.Mul(f.Product(kept, means), means).Sums(groups), 2*mpc.Fraction-places)
	squares = squares.TimesEach(func(k int) mpc.Word { return mpc.Nearest(math.Ldexp(1/g.at(float64(k)), places)) })
	return logs, f.Truncate(squares.Partial(), 2*places-mpc.Fraction/2)
}

// dispersion returns the family's own, or the measured one where package levels would take that. between is the part of
// the deviance that the groups' means explain.
func (f *fit) dispersion(t *task, between, mean, own mpc.Vec) mpc.Vec {
	if !f.family().Overdispersed {
		return own
	}
	g := f.rhos
	deviance := t.fitted.loss.Sub(f.meanOf(f.table.saturated)).Times(mpc.Int(2))
	measured := f.Scale(deviance.Sub(between), func(int) float64 { return g.Count / (g.Count - float64(len(f.groups))) })
	unusual := f.IsNegative(mpc.Concat(own.Sub(measured), measured.Add(measured).Sub(f.Min(own, mean))), mpc.Exact).Sums(2)
	dispersion := own.Add(f.Mask(unusual, measured.Sub(own)))
	return f.Min(dispersion.Neg(), f.Fill(1, -leastDispersion)).Neg()
}
