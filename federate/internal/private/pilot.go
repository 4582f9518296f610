package private

import (
	"math"
	"slices"

	"example.com/riata/internal/engine"
	"example.com/riata/internal/levels"
	"example.com/riata/internal/mpc"
	"example.com/riata/internal/spec"
)

// This file is the estimator of package levels in shares. The groups' sizes are public, so at each rho of the grid
// the likelihood is a public quadratic form in the secret mean residuals, and one search for the least finds rho.

const (
	// A noise below 4^leastNoisePower, in the outcome's unit, gives no smaller pilot lambda.
	leastNoisePower = -14
	// largestRho is what sums of squares can resolve, and largestPrice keeps the likelihood within fixed point.
	largestRho, largestPrice = 1 << squaresBits, 0x1p24
	// A pilot's gradients need be right only to this share of its lambda, and it ends after pilotIterations regardless.
	pilotSlack, pilotIterations = 1e-3, 500
)

// A rhoGrid is the values that rho may take. The first stands for 0.
type rhoGrid struct {
	// Sample has weights that add up to its Count.
	levels.Sample
	first float64
	count int
	// Under squared loss, by rho and group, shrunk is n_g / (1 + rho n_g) over n. price is by rho, and multiplies the residual squares.
	shrunk [][]float64
	price  []float64
}

func (g *rhoGrid) at(step float64) float64 { return g.Rho(g.first + step) }

func (p *plan) newRhoGrid(s levels.Sample) *rhoGrid {
	g := &rhoGrid{Sample: s, first: s.FirstStep(s.Weight / float64(len(p.groups)))}
	sizes := p.shares()
	for k := range sizes {
		sizes[k] *= s.Weight
	}
	// The likelihood is (n-1) log(price * squares), and a constant.
	base := levels.LogDeterminant(sizes, g.at(0))
	for ; g.at(float64(g.count)) <= largestRho; g.count++ {
		rho := g.at(float64(g.count))
		price := math.Exp((levels.LogDeterminant(sizes, rho) - base) / (s.Count - 1))
		if price > largestPrice {
			break
		}
		shrunk := make([]float64, len(sizes))
		for k, size := range sizes {
			shrunk[k] = size / (1 + rho*size) / s.Weight
		}
		g.shrunk, g.price = append(g.shrunk, shrunk), append(g.price, price)
	}
	return g
}

// marked returns the spread at the rho that is marked.
func (g *rhoGrid) marked(marks, present mpc.Vec) spread {
	ridges := marks.TimesEach(func(k int) mpc.Word { return mpc.Fixed(1 / (g.Weight * g.at(float64(k)))) })
	return spread{ridge: ridges.Sums(g.count), present: present, step: marks.TimesEach(mpc.Int).Sums(g.count), marks: marks}
}

// estimateSpread follows the engine's pilots. It opens only their pass bits.
func (f *fit) estimateSpread(fitter *engine.Fitter, whole *view) (spread, error) {
	f.report("estimating the spread of the groups' levels")
	s := fitter.LevelSample()
	s.Weight = s.Count
	base := f.pilotProblem(f.pilotTerms(fitter.Blocks), whole)
	last, likeliest, err := f.firstPilot(s, base)
	for round := 0; err == nil; round++ {
		found, variance := likeliest(last)
		if round == levels.Pilots || s.Features == 0 {
			found.noise = variance
			return found, f.failure()
		}
		lambda := f.Scale(f.root(variance, leastNoisePower, 6, mpc.Full-2), func(int) float64 { return s.Threshold() / math.Sqrt(s.Weight) })
		start := last.x.Gather(len(base.list), func(i int) int { return last.place(base.list[i].group, base.list[i].column) })
		last = f.newTask(f.withLevels(base, found), lambdas{lambda, mpc.Zeros(1), f.stiffest(), []int{pilotBand}}, start)
		last.tolerance, last.warm = 2*pilotSlack, round > 0
		f.planned++
		_, err = f.solveWithin([][]*task{{last}}, pilotIterations)
	}
	return spread{}, err
}

// firstPilot returns the fit with no features, and the estimator that suits the loss. Under squared loss any levels
// tell the same, so it needs no solver.
func (f *fit) firstPilot(s levels.Sample, base *problem) (*task, func(*task) (spread, mpc.Vec), error) {
	if f.family().Squared {
		f.rhos = f.newRhoGrid(s)
		return &task{problem: base, x: mpc.Zeros(len(base.list))}, f.likeliest, nil
	}
	f.rhos = f.newWorkingGrid(s)
	overUnit := f.inputReals(f.chooser, 1, func(int) float64 { return min(max(1/f.rhoUnit(), leastDispersion), maxLevelRidge) })
	first := spread{ridge: f.Scale(overUnit, func(int) float64 { return 1 / s.Weight }), present: f.Ones(1)}
	intercepts := slices.DeleteFunc(slices.Clone(base.list), func(t term) bool { return t.factor > 0 })
	t := f.nullTask(f.withLevels(f.newProblem(f.index(intercepts), base.view), first))
	t.tolerance = 2 * pilotSlack
	f.planned++
	_, err := f.solveWithin([][]*task{{t}}, pilotIterations)
	return t, func(t *task) (spread, mpc.Vec) { return f.likeliestWorking(t, overUnit) }, err
}

func (f *fit) pilotTerms(blocks spec.Blocks) *terms {
	var list []term
	for j := range f.features {
		if !blocks.LeftOut(j) {
			list = append(list, term{common, j, 1})
		}
	}
	for g := common; g < len(f.groups); g++ {
		list = append(list, term{g, f.ones(), 0})
	}
	return f.index(list)
}

// pilotProblem returns a plain lasso, in which each feature pays by its root mean square.
func (f *fit) pilotProblem(t *terms, whole *view) *problem {
	p, n := f.newProblem(t, whole), len(t.list)
	sizes := f.Fill(n, 1)
	if f.options.NoStandardize {
		sizes = f.root(t.perTerm(whole.sizes), lowPower, 6, mpc.Full)
		for i, one := range t.list {
			if one.column == f.ones() {
				sizes.Row(i, 1).Set(f.Fill(1, 1))
			}
		}
	}
	p.lassoWeights, p.ridgeWeights = sizes.TimesEach(func(i int) mpc.Word { return mpc.Int(int(t.list[i].factor)) }), mpc.Zeros(n)
	p.slackWeights = sizes
	return p
}

// likeliest returns the estimate from the residuals of a pilot under squared loss, and the noise's variance there.
func (f *fit) likeliest(pilot *task) (spread, mpc.Vec) {
	g, groups, shares := f.rhos, len(f.groups), f.shares()
	// The residuals keep their levels.
	t := &task{problem: pilot.problem, x: pilot.x.TimesEach(func(i int) mpc.Word { return mpc.Int(int(pilot.list[i].factor)) })}
	var sums, means, total mpc.Vec
	f.Together(func() {
		f.slopesOfSquares([]*task{t})
		sums = t.levelsOf(t.collect(t.slopes))
		means = f.Scale(sums, func(k int) float64 { return 1 / shares[k] })
	}, func() {
		total = f.squares(t.groups, f.coefficients(t.terms, t.x)).Sums(groups).Times(mpc.Power(mpc.Fraction - squaresBits))
	})
	within := total.Sub(f.Truncate(mpc.Partial{f.Dot(sums, means)}, mpc.Fraction))
	within = f.Min(within.Neg(), f.Fill(1, -1.0/largestRho)).Neg()

	// Each rho's squares, times its price, are a linear form in the squared means, less the square of one in the means.
	squared := f.Product(means, means)
	var linear, centres []mpc.Vec
	for k, shrunk := range g.shrunk {
		price, sum := g.price[k], 0.0
		for _, c := range shrunk {
			sum += c
		}
		between := squared.TimesEach(func(i int) mpc.Word { return mpc.Fixed(price * shrunk[i]) }).Sums(groups)
		linear = append(linear, between.Add(within.Times(mpc.Fixed(price))))
		centres = append(centres, means.TimesEach(func(i int) mpc.Word { return mpc.Fixed(shrunk[i] * math.Sqrt(price/sum)) }).Sums(groups))
	}
	centre := f.Truncate(mpc.Concat(centres...).Partial(), mpc.Fraction)
	priced := f.Truncate(mpc.Concat(linear...).Partial().Minus(f.Mul(centre, centre)), mpc.Fraction)

	least := f.least(priced)
	marks := f.first(f.atMost(priced, least.Tile(g.count)))
	noise := marks.TimesEach(func(k int) mpc.Word { return mpc.Fixed(g.Weight / (g.Count - 1) / g.price[k]) }).Sums(g.count)
	return g.marked(marks, f.Ones(1).Sub(marks.Row(0, 1))), f.Product(least, noise)
}

// revised returns the spread that suits the least error of a search, if that is worth another. It opens only that verdict.
func (f *fit) revised(found spread, least mpc.Vec) (_ spread, raised bool) {
	g := f.rhos
	variances, ceilings := make([]float64, g.count), make([]float64, g.count)
	for k := range variances {
		variances[k], ceilings[k] = g.Revision(g.at(float64(k))*float64(min(k, 1)), len(f.groups))
	}
	shares := slices.Concat(variances, ceilings)
	both := f.Product(found.marks.Tile(2).TimesEach(func(k int) mpc.Word { return mpc.Fixed(shares[k]) }).Sums(g.count), found.noise.Tile(2))
	both, noise := both.Times(mpc.Power(curveBits)), least.Add(f.Ones(1))
	if f.flags(openSteps, f.IsNegative(both.Row(1, 1).Sub(noise.Times(mpc.Fixed(1))), mpc.Exact))[0] {
		return found, false
	}
	edges := noise.Tile(g.count - 1).TimesEach(func(k int) mpc.Word { return mpc.Fixed(g.at(float64(k))) })
	reached := mpc.Concat(f.Ones(1), f.IsNegative(edges.Sub(both.Row(0, 1).Tile(g.count-1)), mpc.Exact))
	return g.marked(reached.Sub(moved(reached, -1)), f.Ones(1)), true
}
