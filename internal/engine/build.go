package engine

import (
	"slices"

	"example.com/riata/internal/coef"
	"example.com/riata/internal/model"
	"example.com/riata/internal/solve"
	"example.com/riata/internal/spec"
)

// Model builds the model of a backend's result, with its notes.
func (f *Fitter) Model(c Choice, r *Result) *model.Model {
	m := f.Described()
	m.CV, m.Solution = c.CV, f.solution(r.Solution, c)
	for k := range f.Listed {
		if r.Errors != nil {
			m.Groups[k].Error = r.Errors[k]
		}
	}
	if f.Baselines != nil && r.Eta != nil {
		f.Baselines(&m, r.Eta)
	}
	if r.Path != nil {
		m.Trace = f.trace(r.Path, c.CV.Index)
	}
	if r.Radii != nil {
		m.Radii = f.byModelBlock(r.Radii)
	}
	if r.Problem != nil && f.IsArrow() {
		m.Ambiguities = f.ambiguities(&m, r)
	}
	m.Notes = slices.Concat(m.Notes, f.strataNotes(&m), f.separationNote(&m), ambiguityNote(m.Ambiguities), f.fitNotes(&m))
	return &m
}

// solution returns a standardised solution on the original scale, for the model's groups.
func (f *Fitter) solution(s *solve.Solution, c Choice) coef.Solution {
	out := coef.Solution{
		Lambda: c.Lambda, Tau: coef.Float(c.Tau), Taus: f.TausAt(c.Tau), Relaxation: c.Relaxation, Intercept: s.Intercept,
		GroupIntercepts: make([]float64, len(f.Listed)), Deviations: make([]coef.Effects, len(f.Listed)),
		Loss: s.Loss, Objective: s.Objective, Gap: s.Gap, Iterations: s.Iterations, Converged: s.Converged,
	}
	for _, class := range s.Classes {
		own := f.solution(class, c)
		out.Classes = append(out.Classes, coef.Class{Intercept: own.Intercept, GroupIntercepts: own.GroupIntercepts, Common: own.Common, Deviations: own.Deviations})
	}
	// The values are copied, to one allocation, because the solver may still start from its own.
	values := make([]float64, 0, len(s.Common.Value)+countDeviations(s))
	take := func(b solve.Block) coef.Effects {
		if len(b.Index) == 0 {
			return coef.Effects{}
		}
		values = append(values, b.Value...)
		return coef.Effects{Index: b.Index, Value: slices.Clip(values[len(values)-len(b.Value):])}
	}
	out.Common = take(s.Common)
	for k, g := range f.Listed {
		if s.GroupIntercepts != nil {
			out.GroupIntercepts[k] = s.GroupIntercepts[g]
		}
		if s.Deviations != nil {
			out.Deviations[k] = take(s.Deviations[g])
		}
	}
	out.Unscale(f.Centers, f.Base.Scales)
	return out
}

func countDeviations(s *solve.Solution) int {
	count := 0
	for _, own := range s.Deviations {
		count += len(own.Index)
	}
	return count
}

// byModelBlock keeps the values of those blocks that the model has.
func (f *Fitter) byModelBlock(values []float64) []coef.Float {
	kept := []coef.Float{coef.Float(values[0])}
	switch {
	case f.Options.Estimator == spec.Dirty:
		kept = append(kept, coef.Float(values[1]))
	case f.Blocks.Grouped():
		for _, g := range f.Present {
			kept = append(kept, coef.Float(values[1+g]))
		}
	}
	return kept
}
