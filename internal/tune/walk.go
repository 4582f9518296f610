package tune

import (
	"context"
	"math"
	"slices"

	"example.com/riata/internal/each"
)

// This file finds how far a coarse path need go. To take a path up again costs about half as much as to solve
// it, so each guess at its end errs on the long side.

const (
	// A score has clearly risen once it is riseSteps lambdas past its best, and worse than that by riseErrors of its
	// expected standard error, and by at least leastRise of it.
	riseSteps, riseErrors, leastRise = 2, 0.4, 0.005
	// A path that was solved to a guess at its end stays there if it shows this share of a clear rise.
	enoughRise = 0.25
	// Otherwise it goes on by so many lambdas.
	further = 5
	// Up to this many lambdas, a flat stretch is cheap to cross.
	longestDrift = 20
	// evenPrices is the least Reach at which the features enter in one wave, so that a rise is the end.
	evenPrices = 0.5
)

// A walker is one tau's path.
type walker struct {
	tau int
	// length is how many of the path's lambdas to score, and curves holds their scores on the folds so far.
	path   []float64
	length int
	curves []Curve
}

// scout solves the first fold of each path as far as its own score suggests, which is the first guess at the end.
func (t *Table) scout(ctx context.Context, walkers []*walker) error {
	ended := func(w *walker, length int) bool {
		return length == len(w.path) || t.ended(t.curves(w.tau, w.path[:length], 1), 1)
	}
	for {
		var tasks []Task
		for _, w := range walkers {
			for t.Column(w.tau, 0)[w.path[w.length-1]] != nil && !ended(w, w.length) {
				w.length++
			}
			switch {
			case t.Column(w.tau, 0)[w.path[w.length-1]] != nil:
			case t.Eager:
				tasks = append(tasks, t.tasks(w.tau, w.path[:min(len(w.path), max(PathLength/stride, w.length+further)+1)], t.Folds)...)
			default:
				enough := func(done int) bool { return ended(w, done) }
				tasks = append(tasks, Task{Tau: w.tau, Lambdas: w.path, Column: t.Column(w.tau, 0), Enough: enough})
			}
		}
		if tasks == nil {
			return nil
		}
		if err := t.Solve(ctx, tasks); err != nil {
			return err
		}
	}
}

// walk scores the paths on the first folds, each to its end, and sets their curves.
func (t *Table) walk(ctx context.Context, walkers []*walker, folds int) error {
	walkers = slices.Clone(walkers)
	for len(walkers) > 0 {
		var tasks []Task
		for _, w := range walkers {
			tasks = append(tasks, t.tasks(w.tau, w.path[:w.length], folds)...)
		}
		if tasks != nil {
			if err := t.Solve(ctx, tasks); err != nil {
				return err
			}
		}
		walkers = slices.DeleteFunc(walkers, func(w *walker) bool { return t.arrive(w, folds) })
	}
	return nil
}

// arrive sets a walker's curves, and reports whether they have ended. It then guesses the end for more folds.
func (t *Table) arrive(w *walker, folds int) bool {
	w.curves = t.curves(w.tau, w.path[:w.length], folds)
	if w.length < len(w.path) && !t.ended(w.curves, enoughRise) && !t.drifts(w, folds) && !math.IsNaN(w.curves[0].Mean[0]) {
		w.length = min(len(w.path), w.length+further)
		return false
	}
	for length := w.length - 1; length > 0 && t.ended(prefixes(w.curves, length), 1); length-- {
		w.length = length + 1
	}
	return true
}

// drifts reports whether a guess at a path's end, from some folds of a small table, has reached a stretch that is
// nearly flat. Noise could draw it on to where the models saturate and are dear, so all the folds decide.
func (t *Table) drifts(w *walker, folds int) bool {
	return folds < t.Folds && t.Rows < fewestToRace && w.length > longestDrift && each.All(w.curves, func(c Curve) bool {
		last := len(c.Mean) - 1
		return math.Abs(c.Mean[last]-c.Mean[last-riseSteps]) < 2*leastRise*math.Abs(c.Mean[last])
	})
}

func prefixes(curves []Curve, length int) (cut []Curve) {
	for _, c := range curves {
		cut = append(cut, Curve{Lambdas: c.Lambdas[:length], Mean: c.Mean[:length]})
	}
	return cut
}

// ended reports whether a path's curves have all risen at their ends, by the given share of a clear rise, or have
// levelled off at the path's reach.
func (t *Table) ended(curves []Curve, share float64) bool {
	rise := max(leastRise, riseErrors*math.Sqrt(2/float64(t.Rows)))
	if t.Reach < evenPrices {
		rise = Overfitting
	}
	risen := each.All(curves, func(c Curve) bool {
		best, last := t.best(c), len(c.Mean)-1
		return last-best >= riseSteps && t.Loss(c.Mean[last])-t.Loss(c.Mean[best]) > share*rise*math.Abs(c.Mean[best])
	})
	return risen || len(curves[0].Lambdas) > 1 && !t.goesOn(curves, riseSteps)
}
