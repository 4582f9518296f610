package private

import (
	"cmp"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/mpc"
	"example.com/riata/internal/tune"
)

// This file is tune.Rule in shares. A curve in the clear would be hundreds of equations in the sites' rows.

// A choice is the model to release.
type choice struct {
	*path
	// at marks the chosen lambda among the path's. It is empty where nothing was cross-validated.
	at     mpc.Vec
	lambda lambdas
	// cut says that a model which may not be released had a lower error, and costly that it was lower by far.
	cut, costly bool
	// task has solved it on all rows.
	task     *task
	solution solution
}

const (
	// Errors tie if they differ by less than one part in tiedParts. That is a little more than in a local fit, since the
	// folds are solved less exactly.
	tiedParts = 0.25 / tune.SameScore
	// A curve is still improving if its last few steps gained one part in improvingParts.
	improvingParts = 1 / tune.Gain
	// A cut that raises the error by more than costlyPercent leaves a different model, not just a rougher one.
	costlyPercent = 5
	// barredBits gives an error above any other, which a model past the end of its path takes.
	barredBits = 56
)

// first clears all but the first of the flags that are set.
func (f *fit) first(flags mpc.Vec) mpc.Vec {
	return f.Mask(flags, f.IsNegative(flags.PrefixSums(flags.Len()).Sub(f.Ones(flags.Len()).Times(mpc.Int(2))), mpc.Small))
}

// atMost marks where one integer is at most another.
func (f *fit) atMost(x, y mpc.Vec) mpc.Vec {
	return f.IsNegative(x.Sub(y).Sub(f.Ones(x.Len())), mpc.Exact)
}

func (f *fit) least(x mpc.Vec) mpc.Vec { return f.Max(x.Neg(), x.Len()).Neg() }

// pick returns the run of x that is marked, of as many runs as there are marks.
func (f *fit) pick(marks, x mpc.Vec) mpc.Vec {
	width := x.Len() / marks.Len()
	return f.Reshare(f.Mul(marks.Tile(width), transposed(x, marks.Len(), width)).Sums(marks.Len()))
}

// releasable returns the path's errors, with those barred from the first model that may not be released.
func (f *fit) releasable(p *path) mpc.Vec {
	if !p.screened {
		return p.means
	}
	return p.means.Add(f.IsNegative(p.over.Add(mpc.Concat(p.barred, mpc.Zeros(p.over.Len()-p.barred.Len()))).PrefixSums(p.over.Len()).Neg(), mpc.Small).Times(mpc.Power(barredBits)))
}

// improving marks whether a curve is at its best at its end, and has not yet levelled off there.
func (f *fit) improving(errors mpc.Vec) mpc.Vec {
	last := errors.Len() - 1
	if last == 0 {
		return mpc.Zeros(1)
	}
	end := errors.Row(last, 1)
	gain := errors.Row(max(0, last-tune.ImprovingSteps), 1).Sub(end).Times(mpc.Int(improvingParts))
	return f.Ones(1).Sub(f.anyNegative(mpc.Concat(errors.Slice(0, last), gain).Sub(end.Add(f.Ones(1)).Tile(last + 1))))
}

// overfits marks whether a curve's end is so far above its best that the path need not go on.
func (f *fit) overfits(errors mpc.Vec) mpc.Vec {
	const parts = 1000
	return f.anyNegative(errors.Times(mpc.Int(parts * (1 + tune.Overfitting))).Sub(errors.Row(errors.Len()-1, 1).Times(mpc.Int(parts)).Tile(errors.Len())))
}

// chooseAndSolve returns the model to release. The search screened it at a looser tolerance, so at the edge of a limit it can
// turn out to be over. Its path then ends before it.
func (f *fit) chooseAndSolve(paths []*path) (choice, error) {
	const attempts = 3
	for attempt := 1; ; attempt++ {
		c := f.choose(paths)
		if err := cmp.Or(f.failure(), f.complete(&c)); err != nil {
			return c, err
		}
		if !c.screened || attempt == attempts || !f.flags(openLimit, f.breakLimits(c.path, []solution{c.solution}, lastResort))[0] {
			return c, f.failure()
		}
		c.barred = c.at
		f.planned++
	}
}

// choose picks among the models that may be released. Where ending the paths at the usual rounding would be costly,
// they go on as far as the last resort allows: a lost effect often adds far more to the error than that rounding.
func (f *fit) choose(paths []*path) choice {
	if !anyScreened(paths) {
		return f.best(paths)
	}
	allowed, fullest := f.leastErrors(paths)
	if f.flags(openLimit, f.near(allowed, fullest))[0] {
		return f.best(paths)
	}
	longer := make([]*path, len(paths))
	f.Each(len(paths), func(k int) {
		longer[k] = new(*paths[k])
		if p := paths[k]; p.screened {
			longer[k].over = f.breakLimits(p, p.solutions, lastResort)
		}
	})
	c := f.best(longer)
	if c.screened && !f.lastResortPays(c, allowed) {
		return f.best(paths)
	}
	c.path = paths[slices.Index(longer, c.path)]
	return c
}

func anyScreened(paths []*path) bool {
	return slices.ContainsFunc(paths, func(p *path) bool { return p.screened })
}

// near marks whether one error is within costlyPercent of another.
func (f *fit) near(worse, better mpc.Vec) mpc.Vec {
	return f.atMost(worse.Times(mpc.Int(100)), better.Times(mpc.Int(100+costlyPercent)))
}

// leastErrors returns the least error of the models that may be released, and of them all.
func (f *fit) leastErrors(paths []*path) (allowed, fullest mpc.Vec) {
	releasable := make([]mpc.Vec, len(paths))
	f.Together(func() {
		f.Each(len(paths), func(k int) { releasable[k] = f.releasable(paths[k]) })
		allowed = f.least(mpc.Concat(releasable...))
	}, func() { fullest = f.fullest(paths) })
	return allowed, fullest
}

func (f *fit) fullest(paths []*path) mpc.Vec {
	return f.least(joined(paths, func(p *path) mpc.Vec { return p.means }))
}

// best applies the rule to the models that are not barred. It opens the tau, and whether a better model was barred.
func (f *fit) best(paths []*path) choice {
	curves, bests := make([]mpc.Vec, len(paths)), make([]mpc.Vec, len(paths))
	var fullest mpc.Vec
	f.Together(func() {
		f.Each(len(paths), func(k int) {
			curves[k] = f.releasable(paths[k])
			bests[k] = f.least(curves[k])
		})
	}, func() { fullest = f.fullest(paths) })
	tied := func(errors, least mpc.Vec) mpc.Vec {
		return f.atMost(errors.Times(mpc.Int(tiedParts)), least.Times(mpc.Int(tiedParts+1)).Tile(errors.Len()))
	}
	// A tie goes to the largest tau.
	descending := slices.Clone(bests)
	slices.Reverse(descending)
	least := f.least(mpc.Concat(bests...))
	k := len(paths) - 1 - max(0, slices.Index(f.flags(openSteps, f.first(tied(mpc.Concat(descending...), least))), true))

	c := choice{path: paths[k]}
	best := bests[k].Tile(c.means.Len())
	c.at = f.first(f.atMost(curves[k], best))
	if anyScreened(paths) {
		chosen := f.pick(c.at, c.means)
		within := f.flags(openLimit, mpc.Concat(tied(chosen, fullest), f.near(chosen, fullest)))
		c.cut, c.costly = !within[0], !within[1]
	}
	if f.options.Select == riata.OneSE {
		excess := c.means.Sub(f.pick(c.at, c.means).Tile(best.Len()))
		variance := f.pick(c.at, c.variances).Times(mpc.Power(2*curveBits - varianceBits))
		c.at = f.first(f.atMost(f.Mask(excess, excess).Times(mpc.Int(f.folds-1)), variance.Tile(best.Len())))
	}
	picked := f.pick(c.at, transposed(mpc.Concat(c.shared.lasso, c.shared.ridge, c.shared.stiffness), 3, c.at.Len()))
	c.lambda = lambdas{picked.Row(0, 1), picked.Row(1, 1), picked.Row(2, 1), []int{chosenBand}}
	return c
}
