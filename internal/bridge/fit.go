package bridge

import (
	"context"
	"errors"

	"example.com/riata"
	"example.com/riata/internal/report"
)

// fittedOutcomes holds a model for each outcome, and the warnings to raise for them all.
type fittedOutcomes struct {
	Models   []*fitted
	Warnings []string
}

func newFittedOutcomes(models []*fitted) *fittedOutcomes {
	var all outcomeWarnings
	for _, m := range models {
		all.add(m.Outcome, m.Warnings)
	}
	return &fittedOutcomes{models, all.texts()}
}

func fit(ctx context.Context, p *struct {
	problem
	// BothRules asks for the model of the rule that did not select, too, since a saved fit cannot solve it.
	BothRules bool
}) (*fittedOutcomes, error) {
	d, o, err := p.prepare()
	if err != nil {
		return nil, err
	}
	o.HeldOut = p.Options.HeldOut == nil || *p.Options.HeldOut
	var models []*fitted
	err = riata.FitEach(ctx, d, o, func(k int, m *riata.Model) error {
		f, err := p.fitted(m)
		if err == nil && p.BothRules && f.CV != nil && !o.Relax && !o.Blend {
			f.Other, err = p.otherRule(ctx, d.Outcome(k), o, f.CV, m)
		}
		models = append(models, f)
		return err
	})
	if err != nil {
		return nil, err
	}
	return newFittedOutcomes(models), nil
}

// fitted describes a model of the problem, which keeps the problem's marks for new rows.
func (p *problem) fitted(m *riata.Model) (*fitted, error) {
	m.Marks = p.Options.marks()
	return newFitted(m)
}

// otherRule returns the model at the lambda that chosen's rule passed over. It is nil where the rules
// agree, and where that model does not converge, which is no reason to lose the chosen one.
func (p *problem) otherRule(ctx context.Context, d *riata.Data, o riata.Options, cv *crossValidation, chosen *riata.Model) (*fitted, error) {
	lambda := cv.LambdaOneSE
	if lambda == chosen.Lambda {
		lambda = cv.LambdaMin
	}
	if lambda == chosen.Lambda {
		return nil, nil
	}
	o.Lambdas, o.Taus, o.HeldOut, o.Intervals = []float64{lambda}, nil, false, false
	if chosen.Roles.Group != "" {
		o.Taus = []riata.Float{chosen.Tau}
	}
	if chosen.Levels != nil { // a fit at one lambda would estimate another
		o.Rho = &chosen.Levels.Rho
	}
	if chosen.Groupings != nil {
		o.Taus, o.TausBy, o.RhoBy = nil, map[string][]riata.Float{}, map[string]float64{}
	}
	for k, grouping := range chosen.Groupings {
		o.TausBy[grouping.Column] = chosen.Taus[k : k+1]
		if grouping.Levels != nil {
			o.RhoBy[grouping.Column] = grouping.Levels.Rho
		}
	}
	m, err := riata.Fit(ctx, d, o)
	if _, unconverged := errors.AsType[*riata.ConvergenceError](err); unconverged {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	m.Levels, m.Groupings = chosen.Levels, chosen.Groupings
	for g := range m.Groups {
		m.Groups[g].LevelSE = chosen.Groups[g].LevelSE
	}
	return p.fitted(m)
}

func compare(ctx context.Context, p *problem) (*fittedOutcomes, error) {
	return analyse(p, func(m *riata.Model, d *riata.Data, o riata.Options) (err error) {
		m.Comparison, err = riata.Compare(ctx, d, o)
		return err
	})
}

func stability(ctx context.Context, p *problem) (*fittedOutcomes, error) {
	return analyse(p, func(m *riata.Model, d *riata.Data, o riata.Options) (err error) {
		m.Stability, err = riata.Stability(ctx, d, o)
		return err
	})
}

// analyse keeps each outcome's analysis in a model with no solution, so that it is stored, summarised and
// reported as any model is.
func analyse(p *problem, run func(*riata.Model, *riata.Data, riata.Options) error) (*fittedOutcomes, error) {
	d, o, err := p.prepare()
	if err != nil {
		return nil, err
	}
	o.Intervals = false // the request may be that of a fit
	results := make([]*fitted, len(d.Outcomes))
	for k := range results {
		m := report.Holder(d.Outcome(k), o)
		if err := run(m, d.Outcome(k), o); err != nil {
			return nil, err
		}
		results[k], err = newFitted(m)
		if err != nil {
			return nil, err
		}
	}
	return newFittedOutcomes(results), nil
}

// attach returns the model with the results of analyses, so that they are saved and reported with it.
func attach(_ context.Context, r *struct {
	State    state
	Analyses []state
}) (*fitted, error) {
	m, err := unpack(r.State)
	if err != nil {
		return nil, err
	}
	for _, packed := range r.Analyses {
		analysis, err := unpack(packed)
		if err != nil {
			return nil, err
		}
		if analysis.Comparison != nil {
			m.Comparison = analysis.Comparison
		}
		if analysis.Stability != nil {
			m.Stability = analysis.Stability
		}
	}
	return newFitted(m)
}
