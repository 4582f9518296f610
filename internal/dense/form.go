package dense

import (
	"math"

	"example.com/riata/internal/parallel"
)

// A form solves the linear mixed model. Its methods are listed in the order of their calls, and a call
// outdates what the later ones did.
type form interface {
	// weigh sets W.
	weigh(w []float64)
	// respond sets z. It leaves the factors as they are.
	respond(z []float64)
	factor(p *prior)
	solve()

	// predict sets eta to the fitted values.
	predict(eta []float64)
	evidence() *evidence
	// coefficients returns those of T, in each class in turn: the common ones, and each group's own.
	coefficients() (common []float64, own matrix)
	// without returns the fitted values with some rows of positive weight left out. It uses no team.
	without(rows []int) []float64
}

// A prior holds the variance of each class's coefficients: the common ones, and those of each grouping. bySet holds
// those of the sets that are searched, and 0 for the others.
type prior struct {
	common   [classes]float64
	groups   [][classes]float64
	bySet    []float64
	searched []bool
}

func (p *prior) set(s Set, variance float64) {
	variances := &p.common
	if s.grouping() >= 0 {
		variances = &p.groups[s.grouping()]
	}
	p.bySet[s], p.searched[s] = variance, true
	for c := scopes[s.kind()].first; c <= scopes[s.kind()].last; c++ {
		variances[c] = variance
	}
}

// deviations returns each term's prior standard deviation. Where that is 0 it gives one that changes
// nothing, but can be divided by.
func (t *terms) deviations(variances [classes]float64) []float64 {
	const negligible = 1e-40
	all := make([]float64, t.width())
	for c, variance := range variances {
		deviation := max(math.Sqrt(variance), negligible)
		for j := t.bounds[c]; j < t.bounds[c+1]; j++ {
			all[j] = deviation
		}
	}
	return all
}

// evidence is what the derivatives of the marginal likelihood are made of.
type evidence struct {
	// residual is z'Pz.
	residual float64
	// For each set, expected is tr(PK) and observed is z'PKPz.
	expected, observed []float64
	// information[s][r] is z'P Ks P Kr Pz.
	information matrix
}

func newEvidence(count int) *evidence {
	all := newMatrix(count+2, count)
	return &evidence{expected: all[count], observed: all[count+1], information: all[:count]}
}

func (e *evidence) add(other *evidence) {
	for s := range sets {
		e.expected[s] += other.expected[s]
		e.observed[s] += other.observed[s]
		for r := range sets {
			e.information[s][r] += other.information[s][r]
		}
	}
}

// newForm returns the cheaper form.
func newForm(t *terms, team *parallel.Team) form {
	if t.workByRows(t.width()) < t.workByColumns(t.width()) {
		return newByRows(t, team)
	}
	return newArrow(t, team)
}
