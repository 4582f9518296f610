package report

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/riata"
)

// markup is a name that would run, or load something, if it were not escaped.
const markup = `<img src=x onerror=f()>"'&</svg>`

func render(t *testing.T, models ...*riata.Model) string {
	t.Helper()
	var page strings.Builder
	if err := Write(&page, models...); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

// invented returns a model of any size with every section, without the wait for a fit. Its first common
// effect is the largest, and each group's first deviation grows with the group's number.
func invented(groups, features int, name func(kind string, k int) string) *riata.Model {
	rng := rand.New(rand.NewPCG(3, 4))
	estimate := func() *riata.Estimate { return &riata.Estimate{Mean: 1 + rng.ExpFloat64(), SE: rng.Float64() / 3} }
	effects := func(count int, first float64) (e riata.Effects) {
		for j := rng.IntN(min(features, 40)); j < features && len(e.Index) < count; j += 1 + rng.IntN(max(1, features/count)) {
			e.Index, e.Value = append(e.Index, int32(j)), append(e.Value, rng.NormFloat64()/4)
		}
		e.Value[0] = first
		return e
	}
	lambdas := []float64{1, 0.3, 0.1, 0.03}
	m := &riata.Model{
		Outcome: name("outcome", 0), Family: riata.Gaussian, Roles: riata.Roles{Group: name("column", 0)}, Rows: 20 * groups,
		Solution: riata.Solution{Lambda: 0.1, Tau: 1, Common: effects(features/2, -5), GroupIntercepts: make([]float64, groups)},
		CV: &riata.CV{Score: riata.MSE, Folds: 10, Index: 2, Error: riata.Estimate{Mean: 2, SE: 0.1}, Null: 4, Curves: []riata.Curve{
			{Tau: 1, Lambdas: lambdas, Mean: []float64{4, 3, 2, 2.5}, SE: []float64{0.2, 0.2, 0.1, 0.1}},
		}},
		Trace:      &riata.Trace{Lambdas: lambdas},
		Comparison: &riata.Comparison{Score: riata.MSE, Folds: 5},
		Stability:  &riata.StabilityResult{Resamples: 100, Threshold: 0.75, Candidates: groups * features, FalseSelections: 1},
	}
	for _, method := range []riata.Method{riata.Pooled, riata.PooledIntercepts, riata.Separate, riata.Shared} {
		m.Comparison.Methods = append(m.Comparison.Methods,
			riata.MethodResult{Method: method, Overall: *estimate(), Difference: riata.Estimate{Mean: 1, SE: 0.1}})
	}
	for j := range features {
		m.Encoding = append(m.Encoding, riata.Variable{Name: name("feature", j)})
		m.Means, m.Scales = append(m.Means, 0), append(m.Scales, 1)
		term := riata.Term{Feature: name("feature", j), Group: []string{"", name("group", j%groups)}[j%2]}
		frequency := 1 / (1 + float64(j)/20)
		m.Stability.Terms = append(m.Stability.Terms, riata.TermFrequency{Term: term, Frequency: frequency, Stable: frequency >= 0.75})
		if j < 60 {
			size := rng.NormFloat64()
			m.Trace.Lines = append(m.Trace.Lines, riata.TraceLine{Term: term, Values: []float64{0, size / 2, size, 1.2 * size}})
		}
	}
	for g := range groups {
		m.Groups = append(m.Groups, riata.Group{Name: name("group", g), Rows: 20, Error: estimate()})
		m.Deviations = append(m.Deviations, effects(min(features, 30), 2+float64(g)/float64(groups)))
		m.Comparison.Groups = append(m.Comparison.Groups, name("group", g))
		m.Notes = append(m.Notes, riata.Note{Text: fmt.Sprintf("Group %q is small.", name("group", g))})
		for k := range m.Comparison.Methods {
			m.Comparison.Methods[k].Groups = append(m.Comparison.Methods[k].Groups, estimate())
		}
	}
	return m
}

func plainName(kind string, k int) string { return fmt.Sprintf("%s %d", kind, k) }
func markupName(_ string, k int) string   { return fmt.Sprint(markup, k) }
func longName(kind string, k int) string  { return strings.Repeat(`"&`, 150) + plainName(kind, k) }
