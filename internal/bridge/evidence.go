package bridge

import (
	"context"
	"math"

	"example.com/riata"
	"example.com/riata/internal/bridge/message"
	"example.com/riata/internal/report"
)

func effectsOf(models []*riata.Model) (effects []riata.Effect) {
	for _, m := range models {
		effects = append(effects, m.Effects()...)
	}
	return effects
}

// tidy returns the table of effects, which names the outcomes only where the request is about several.
func tidy(_ context.Context, s *source) (message.Table, error) {
	models, err := s.models()
	if err != nil {
		return message.Table{}, err
	}
	t := tableOf(effectsOf(models), models, supportColumns, eventColumns, intervalColumns)
	if s.States == nil {
		t.Without = append(t.Without, "outcome")
	}
	return t, nil
}

// An overview is a model in one row, with NaN for what it lacks.
type overview struct {
	Outcome                string
	Family                 riata.Family
	Rows, Groups, Features int
	// Common and Deviations count the effects that are not 0.
	Common, Deviations int
	Lambda             float64
	Tau                riata.Float
	// Value is the family's main Measure of the out-of-fold predictions, and Baseline that of the groups' levels alone.
	Measure                       riata.MeasureName
	Value, Lower, Upper, Baseline float64
	// P is the p-value of the test of whether the groups' effects differ.
	P float64 `json:"p_value"`
}

func overviewOf(m *riata.Model) overview {
	nan := math.NaN()
	v := overview{
		Outcome: m.Outcome, Family: m.Family, Rows: m.Rows, Features: report.CountFeatures(m), Lambda: m.Lambda, Tau: m.Tau,
		Value: nan, Lower: nan, Upper: nan, Baseline: nan, P: nan,
	}
	if m.Roles.Group != "" {
		v.Groups = len(m.Groups)
	}
	for _, part := range m.ByClass() {
		v.Common += len(part.Trends(part.Common))
		for _, own := range part.Deviations {
			v.Deviations += len(part.Trends(own))
		}
	}
	e := m.Evidence
	if e != nil && e.Validation != nil && len(e.Validation.Overall.Measures) > 0 {
		main := e.Validation.Table()[0]
		v.Measure, v.Value, v.Lower, v.Upper, v.Baseline = main.Measure, main.Value, main.Lower, main.Upper, main.Baseline
	}
	if e != nil && e.Test != nil {
		v.P = e.Test.P
	}
	return v
}

func glance(_ context.Context, s *source) ([]overview, error) {
	models, err := s.models()
	rows := make([]overview, len(models))
	for k := 0; k < len(models) && err == nil; k++ {
		rows[k] = overviewOf(models[k])
	}
	return rows, err
}

// tidyValidation is a Validation as tables. Those that its family lacks have no rows.
type tidyValidation struct {
	Time                               float64
	Scores, Calibration, ROC, Survival message.Table
}

type rocPoint struct{ FalsePositiveRate, TruePositiveRate float64 }

type survivalPoint struct {
	// Third counts from 1, which has the lowest predicted risk.
	Third          int
	Time, Survival float64
	AtRisk         int
}

func newTidyValidation(v *riata.Validation, m *riata.Model) *tidyValidation {
	var roc []rocPoint
	for _, rates := range v.ROC {
		roc = append(roc, rocPoint{rates[0], rates[1]})
	}
	var survival []survivalPoint
	for k, c := range v.Survival {
		for i, time := range c.Times {
			survival = append(survival, survivalPoint{k + 1, time, c.Survival[i], c.AtRisk[i]})
		}
	}
	return &tidyValidation{
		Time: v.Time, Scores: tableOf(v.Table(), []*riata.Model{m}, eventColumns), Calibration: message.Table{Rows: v.Calibration},
		ROC: message.Table{Rows: roc}, Survival: message.Table{Rows: survival},
	}
}

// crossValidated returns the validation that a fit recorded from its own folds.
func crossValidated(_ context.Context, s *source) (*tidyValidation, error) {
	m, err := s.model()
	if err != nil {
		return nil, err
	}
	if m.Evidence == nil || m.Evidence.Validation == nil {
		return nil, &riata.InputError{Problem: "the model holds no scores from folds of its own", Hint: "pass the rows to score it on"}
	}
	return newTidyValidation(m.Evidence.Validation, m), nil
}

func validate(_ context.Context, r *newRows) (*tidyValidation, error) {
	m, t, err := r.observed()
	if err != nil {
		return nil, err
	}
	v, err := riata.Validate(m, &t.Table, r.Time)
	if err != nil {
		return nil, err
	}
	return newTidyValidation(v, m), nil
}

func residuals(_ context.Context, r *newRows) (*riata.RowFits, error) {
	m, t, err := r.observed()
	if err != nil {
		return nil, err
	}
	return riata.Residuals(m, &t.Table)
}
