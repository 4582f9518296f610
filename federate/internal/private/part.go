package private

import (
	"fmt"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/internal/release"
	"example.com/riata/internal/display"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/mpc"
	"example.com/riata/internal/solve"
)

// release rounds the chosen model as the budget requires, pays for it, and gives each site's fitter its part.
func (f *backend) release(fitter *engine.Fitter) (*engine.Result, error) {
	c, paths := f.chosen, f.paths
	t, model := c.task, c.solution
	restored := mpc.Zeros(1)
	if !f.family().Squared {
		restored = rowLosses[f.options.Family].restore(f.fit)
	}
	var loss, objective, active, tooActive mpc.Vec
	var o offer
	f.Together(func() { loss, objective = f.objective(t) }, func() {
		whole := f.settled(c.path, model.x)
		model.x = inFixedPoint(whole)
		f.Together(func() { o = f.offers(c.path, model, []precision{exact})[0] }, func() {
			active = f.nonZero(whole)
			tooActive = f.tooActive(c.terms, active)
		})
	})
	if err := f.checkActive(tooActive); err != nil {
		return nil, err
	}
	if f.family().Squared {
		model.noise = f.Product(model.noise, loss)
	}
	o, err := f.afford(c.path, model, o, pointsOf(paths))
	if err != nil {
		return nil, err
	}
	if err := f.pay(o, f.equations(c.terms, active)); err != nil {
		return nil, err
	}

	o.unit, loss, objective = f.openUnit(model.gauge), loss.Add(restored), objective.Add(restored)
	s := f.openSummary(c, paths, o.detail, loss, objective)
	own := f.openPart(fitter, c.whole.view, o)
	own.Loss, own.Objective, own.Iterations, own.Gap, own.Converged = s.loss, s.objective, t.iterations, f.options.Tolerance, true
	if f.rhos != nil {
		fitter.Base.Levels.Rho = s.rho
	}
	f.notes, f.explainsEnd = f.limitNotes(c, o, s), s.atFloor || o.detail != wholeCurves
	return &engine.Result{Solution: own, Choice: &engine.Choice{Tau: c.tau, Lambda: s.lambda, CV: s.cv}}, f.failure()
}

// settled returns a solution as a grid of integers, with its ties settled. The factor of 2 keeps a tie's midpoint whole.
func (f *fit) settled(p *path, x mpc.Vec) mpc.Vec {
	grid := f.grid(p.terms, f.Round(x, mpc.Fraction-resultBits).Times(mpc.Int(2)))
	f.settleTies(p, grid)
	return grid
}

func inFixedPoint(settled mpc.Vec) mpc.Vec {
	return settled.Times(mpc.Power(mpc.Fraction - resultBits - 1))
}

// complete solves a choice on all rows, to the tolerance. It starts from what the search found there, if anything.
func (f *fit) complete(c *choice) error {
	c.task = f.newTask(c.whole, c.lambda, c.null)
	c.task.warm, c.task.largest = c.at.Len() > 0, c.largest
	switch {
	case c.screened:
		c.task.x = f.pickSolution(c.at, c.solutions).x
	case c.task.warm:
		sums := columnSums(joined(c.folds, func(p *problem) mpc.Vec { return mpc.Concat(c.solved[p.view][:c.at.Len()]...) }), c.at.Len()*len(c.list))
		c.task.x = f.Scale(f.pick(c.at, sums), func(int) float64 { return 1 / float64(f.folds) })
	}
	if err := f.converge([]*task{c.task}); err != nil {
		return err
	}
	c.solution = solution{c.task.x, f.gauge(c.task)}
	return nil
}

// lossOf returns the loss at a task's coefficients.
func (f *fit) lossOf(t *task) mpc.Vec {
	if !f.family().Squared {
		return t.fitted.loss
	}
	return f.squares(t.groups, f.coefficients(t.terms, t.x)).Sums(len(f.groups)).Times(mpc.Power(mpc.Fraction - squaresBits - 1))
}

func (f *fit) objective(t *task) (loss, objective mpc.Vec) {
	loss = f.lossOf(t)
	return loss, loss.Add(f.Truncate(mpc.Partial{f.penaltyOf(t, f.Abs(t.x))}, mpc.Fraction+1))
}

const noteNoBaseline riata.NoteKind = "no-baseline"

func (f *fit) limitNotes(c choice, o offer, s summary) []riata.Note {
	var notes []riata.Note
	add := func(applies bool, kind riata.NoteKind, text string) {
		if applies {
			notes = append(notes, riata.Note{Kind: kind, Text: text})
		}
	}
	add(f.family().Survival, noteNoBaseline, "A baseline hazard would show every event's time, so this model has none. "+
		"It gives relative risks, but no survival curves.")
	const reason = "To keep within a site's budget of bits, "
	add(s.atFloor, riata.NotePathEnd, "The cross-validated error was still falling at the least lambda that the sites allow.")
	const cut = "The path was cut short: cross-validation chose among the models that the sites may release"
	add(c.cut && !c.costly, release.NotePathCut, fmt.Sprintf(cut+". That raised the error by at most %d%%.", costlyPercent))
	add(c.costly, release.NotePathCut, fmt.Sprintf(cut+". That raised the error by more than %d%%, so real effects are missing or much too small. "+
		"riata site check shows each owner the column that limits the model.", costlyPercent))
	add(o.precision != exact, release.NoteRounded, fmt.Sprintf(
		reason+"the coefficients were rounded: a common effect by at most %s for each standard deviation of its feature.",
		display.Rounded(o.unit/float64(2*f.stepsPerUnit(0, o.precision)), 2)))
	add(f.folds > 0 && o.detail == exactSummary, release.NoteWithheld, reason+"the cross-validated curve was withheld, but for its start and the chosen point.")
	add(f.folds > 0 && o.detail == roughSummary, release.NoteWithheld,
		reason+"the cross-validated curve was withheld, but for its start and the chosen point. Those, lambda and any rho are approximate. "+
			"The loss and the objective were withheld too, and read 0.")
	add(f.folds == 0 && o.detail == roughSummary, release.NoteWithheld, reason+"the loss and the objective were withheld, and read 0. Any rho is approximate.")
	return notes
}

// moments holds each feature's mean about its frame's centre, and its gain, as whole numbers of steps.
type moments struct {
	means, gains        mpc.Vec
	meanSteps, gainStep float64
	exact               bool
}

// roundMoments rounds each mean to about its standard error, and each gain to a few bits. A model needs them only for
// the features that it uses, so the others' are 0.
func (f *fit) roundMoments(v *view, o offer) moments {
	means, gains := f.framedMeans(v).Slice(0, f.features), v.gains.Slice(0, f.features)
	if !slices.ContainsFunc(f.sites, func(site int) bool { return !f.limits[site].AllowExactMeans }) {
		const meanBits = 32
		return moments{f.Round(means, mpc.Fraction-meanBits), gains, 1 << meanBits, 1.0 / (1 << gainBits), true}
	}
	places := uint(3) // a gain is from 1 to 2, so a scale is within 6%
	if f.rowSplit {
		places = 2 // it is larger here, since a unit must suit every site
	}
	steps := math.Floor(2 * math.Sqrt(float64(f.rows)))
	var used mpc.Vec
	f.Together(
		func() { used = f.nonZero(columnSums(o.nonZero, f.width()).Slice(0, f.features)) },
		func() { means = f.Round(means.Times(mpc.Nearest(steps)), mpc.Fraction) },
		func() { gains = f.Round(gains, gainBits-places) })
	both := f.Mask(used.Tile(2), mpc.Concat(means, gains))
	return moments{both.Row(0, f.features), both.Row(1, f.features), steps, math.Ldexp(1, -int(places)), false}
}

// openPart opens to each site the coefficients of its own features and groups. The intercepts go to the
// sites that hold the outcome.
func (f *fit) openPart(fitter *engine.Fitter, v *view, o offer) *solve.Solution {
	m, own := f.roundMoments(v, o), &solve.Solution{}
	for _, site := range f.sites {
		first, count := f.featuresOf(site)
		groups, to := f.groupsAt(site), []int{site}
		steps := o.steps.Gather(len(groups)*(count+1), func(i int) int {
			start, j := (groups[i/(count+1)]+1)*f.width(), i%(count+1)
			if j < count {
				return start + first + j
			}
			if f.rowSplit || site == f.site.Layout.OutcomeAt {
				return start + f.ones()
			}
			return -1
		})
		coefficients := floats(f.Open(openCoefficients, steps, to), 0)
		means := floats(f.Open(openMeans, m.means.Slice(first, first+count), to), 0)
		gains := floats(f.Open(openScales, m.gains.Slice(first, first+count), to), 0)
		if site != f.Self() || f.Err() != nil {
			continue
		}
		for i := range coefficients {
			coefficients[i] *= o.unit / float64(f.stepsPerUnit(groups[i/(count+1)]+1, o.precision))
		}
		f.describeFeatures(&fitter.Sample, m, means, gains)
		own = f.ownSolution(coefficients, fitter.Base.Scales)
	}
	return own
}

// ownSolution brings the site's coefficients from its frames' units to the given scales. They come as a row for the
// common part and one for each of its groups, each ending in its intercept.
func (f *fit) ownSolution(coefficients, scales []float64) *solve.Solution {
	s := &solve.Solution{GroupIntercepts: make([]float64, len(f.groups)), Deviations: make([]solve.Block, len(f.groups))}
	for k, g := range f.groupsAt(f.Self()) {
		row := coefficients[k*(len(scales)+1):]
		var effects solve.Block
		for j, scale := range scales {
			if row[j] != 0 {
				effects.Index, effects.Value = append(effects.Index, int32(j)), append(effects.Value, row[j]*scale/f.frames[j].unit)
			}
		}
		if intercept := row[len(scales)]; g == common {
			s.Common, s.Intercept = effects, intercept+f.outcome.center
		} else {
			s.Deviations[g], s.GroupIntercepts[g] = effects, intercept
		}
	}
	return s
}

// describeFeatures gives a sample its centres, means and scales. A feature that the model does not use has 0 and 1.
func (f *fit) describeFeatures(s *engine.Sample, m moments, means, gains []float64) {
	for j, fr := range f.frames {
		mean, scale := fr.center+means[j]/m.meanSteps*fr.unit, fr.unit/(gains[j]*m.gainStep)
		if gains[j] == 0 && !m.exact {
			mean = 0
		}
		if gains[j] == 0 || f.options.NoStandardize {
			scale = 1
		}
		s.Centers, s.Base.Means, s.Base.Scales = append(s.Centers, fr.center), append(s.Base.Means, mean), append(s.Base.Scales, scale)
	}
}
