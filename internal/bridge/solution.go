package bridge

import (
	"example.com/riata"
	"example.com/riata/internal/coef"
	"example.com/riata/internal/each"
)

// storedSolution is a solution in a state or a path, of any version. The base of a path has an empty one.
type storedSolution struct {
	Lambda     float64     `json:"lambda"`
	Tau        riata.Float `json:"tau"`
	Relaxation float64     `json:"relaxation"`
	storedClass
	Loss       float64       `json:"loss"`
	Objective  float64       `json:"objective"`
	Gap        float64       `json:"gap"`
	Iterations int           `json:"iterations"`
	Converged  bool          `json:"converged"`
	Taus       []riata.Float `json:"taus,omitempty"`
	Classes    []storedClass `json:"classes,omitempty"`
}

// storedClass holds the coefficients of one linear predictor.
type storedClass struct {
	Intercept       float64         `json:"intercept"`
	GroupIntercepts []float64       `json:"group_intercepts"`
	Common          storedEffects   `json:"common"`
	Deviations      []storedEffects `json:"deviations"`
}

type storedEffects struct {
	Index []int32   `json:"index"`
	Value []float64 `json:"value"`
}

// ownClass returns the coefficients that a solution holds outside its Classes.
func ownClass(s *riata.Solution) coef.Class {
	return coef.Class{Intercept: s.Intercept, GroupIntercepts: s.GroupIntercepts, Common: s.Common, Deviations: s.Deviations}
}

// predictors returns the coefficients of each of a solution's linear predictors.
func predictors(s *riata.Solution) []coef.Class {
	if s.Classes != nil {
		return s.Classes
	}
	return []coef.Class{ownClass(s)}
}

func emptyClass(groups int) coef.Class {
	return coef.Class{GroupIntercepts: make([]float64, groups), Deviations: make([]riata.Effects, groups)}
}

func setOwnClass(s *riata.Solution, c coef.Class) {
	s.Intercept, s.GroupIntercepts, s.Common, s.Deviations = c.Intercept, c.GroupIntercepts, c.Common, c.Deviations
}

// classCount returns the number of Classes in a solution of the model.
func classCount(m *riata.Model) int {
	if m.Family.Family().Columns == nil {
		return 0
	}
	return len(m.Labels)
}

// emptySolution returns the solution of the model in which every coefficient is 0.
func emptySolution(m *riata.Model) (s riata.Solution) {
	setOwnClass(&s, emptyClass(len(m.Groups)))
	for range classCount(m) {
		s.Classes = append(s.Classes, emptyClass(len(m.Groups)))
	}
	for range m.Groupings {
		s.Taus = append(s.Taus, 0)
	}
	return s
}

// isSolved reports whether the model's solution has the shape that the rest of it calls for.
func isSolved(m *riata.Model) bool {
	features, groups := m.Encoding.Width(), len(m.Groups)
	within := func(e riata.Effects) bool { return e.Within(features) }
	fits := func(c coef.Class) bool {
		return len(c.GroupIntercepts) == groups && len(c.Deviations) == groups && within(c.Common) && each.All(c.Deviations, within)
	}
	return len(m.Classes) == classCount(m) && len(m.Taus) == len(m.Groupings) && fits(ownClass(&m.Solution)) && each.All(m.Classes, fits)
}

func storeSolution(s riata.Solution) storedSolution {
	stored := storedSolution{
		Lambda: s.Lambda, Tau: s.Tau, Taus: s.Taus, Relaxation: s.Relaxation, storedClass: storeClass(ownClass(&s)),
		Loss: s.Loss, Objective: s.Objective, Gap: s.Gap, Iterations: s.Iterations, Converged: s.Converged,
	}
	for _, c := range s.Classes {
		stored.Classes = append(stored.Classes, storeClass(c))
	}
	return stored
}

func storeClass(c coef.Class) storedClass {
	stored := storedClass{Intercept: c.Intercept, GroupIntercepts: c.GroupIntercepts, Common: storedEffects{c.Common.Index, c.Common.Value}}
	for _, e := range c.Deviations {
		stored.Deviations = append(stored.Deviations, storedEffects{e.Index, e.Value})
	}
	return stored
}

func (s *storedSolution) solution() riata.Solution {
	solution := riata.Solution{
		Lambda: s.Lambda, Tau: s.Tau, Taus: s.Taus, Relaxation: s.Relaxation,
		Loss: s.Loss, Objective: s.Objective, Gap: s.Gap, Iterations: s.Iterations, Converged: s.Converged,
	}
	setOwnClass(&solution, s.class())
	for _, c := range s.Classes {
		solution.Classes = append(solution.Classes, c.class())
	}
	return solution
}

func (s *storedClass) class() coef.Class {
	c := coef.Class{Intercept: s.Intercept, GroupIntercepts: s.GroupIntercepts, Common: riata.Effects{Index: s.Common.Index, Value: s.Common.Value}}
	for _, e := range s.Deviations {
		c.Deviations = append(c.Deviations, riata.Effects{Index: e.Index, Value: e.Value})
	}
	return c
}
