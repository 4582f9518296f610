package dense

import (
	"cmp"
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/parallel"
)

const (
	// A gain of 0.01 in log likelihood is a seventh of a standard error in a variance.
	defaultTolerance = 0.01
	// Fits take five to ten factorisations. One that takes this many has variances that the data leave open.
	mostIterations = 50
)

// Solve finds the variances and the coefficients. The result does not depend on the number of threads.
func Solve(ctx context.Context, p *Problem) (*Fit, error) {
	team := parallel.NewTeam(p.Threads)
	defer team.Close()
	plan := newPlan(p, team)
	a, newForm := newWorking(p), newForm
	if p.Blocks != nil {
		newForm = func(t *terms, team *parallel.Team) form { return newIterative(ctx, t, team) }
	}
	fit, err := solveTerms(ctx, newTerms(p, plan.columns, plan.knots), a, team, newForm)
	if err == nil && plan.waiting != nil && plan.admitCurves(a, fit, team) {
		fit, err = solveTerms(ctx, newTerms(p, plan.columns, plan.knots), newWorking(p), team, newForm)
	}
	if err != nil {
		return nil, err
	}
	fit.Omitted, fit.Screened = len(p.Columns)-len(plan.columns), plan.waiting != nil
	return fit, nil
}

// solveTerms takes turns at a step in the variances and, unless the loss is quadratic, one in its approximation.
func solveTerms(ctx context.Context, t *terms, a *working, team *parallel.Team, newForm func(*terms, *parallel.Team) form) (*Fit, error) {
	f := newForm(t, team)
	s := newSearch(t, a.counted, floats.Sum(a.w)/a.counted/float64(t.columns()))
	quadratic, tolerance := t.Loss.Traits().Quadratic, cmp.Or(t.Tolerance, defaultTolerance)
	fit := &Fit{form: f, base: a.base, weights: a.w, Predictor: make([]float64, len(a.eta))}
	for {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if fit.Iterations == 0 || !quadratic {
			f.weigh(a.w)
			f.respond(a.z)
		}
		f.factor(&s.prior)
		f.solve()
		fit.Iterations++
		step, gain := s.propose(f.evidence())
		settled := true
		if !quadratic {
			// The curvature is near enough once the fit moves by a standard error in all.
			settled = a.follow(f) <= s.dispersion*tolerance/defaultTolerance
		}
		if gain <= tolerance && settled || fit.Iterations == mostIterations {
			break
		}
		s.take(step)
		if !quadratic {
			a.setCurvature()
			a.setResponse()
		}
	}
	if !quadratic {
		polish(f, a, s.dispersion)
	}
	return fit, cmp.Or(ctx.Err(), fit.finish(t, s))
}

// polish takes Newton's steps with the factors in hand, to the optimum of the loss itself.
func polish(f form, a *working, dispersion float64) {
	const steps, near = 50, 1e-8 // a ten-thousandth of a standard error
	previous := math.Inf(1)
	for range steps {
		a.setResponse()
		f.respond(a.z)
		f.solve()
		distance := a.follow(f)
		if distance <= near*dispersion || distance >= previous {
			return
		}
		previous = distance
	}
}

func (f *Fit) finish(t *terms, s *search) error {
	f.form.predict(f.Predictor)
	floats.AddConst(f.base, f.Predictor)
	if sum := floats.Sum(f.Predictor) + s.dispersion; sum-sum != 0 {
		return errors.New("the dense fit overflows; look for values far from the rest of their column")
	}
	f.Dispersion = s.dispersion
	f.ByGrouping = make([]Variances, t.groupings())
	for set, variance := range s.bySet {
		f.Variances[Set(set).kind()] += s.dispersion * variance
		if grouping := Set(set).grouping(); grouping >= 0 {
			f.ByGrouping[grouping][Set(set).kind()] = s.dispersion * variance
		}
	}
	common, own := f.form.coefficients()
	f.Terms = t.describe()
	for first := 0; first < len(common); first += t.width() {
		e := Effects{Common: t.unscale(common[first:][:t.width()], s.common), Groups: make([]Coefficients, len(own))}
		e.Common.Intercept += f.base
		for g, b := range own {
			grouping := 0
			if t.Blocks != nil {
				grouping = t.Blocks[g].Grouping
			}
			e.Groups[g] = t.unscale(b[first:][:t.width()], s.groups[grouping])
		}
		f.Effects = append(f.Effects, e)
	}
	return nil
}
