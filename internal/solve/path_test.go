package solve

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"
)

// noPath is a lambda max that says that the null fit leaves nothing to fit. lambdas checks that it is so.
const noPath = 1e-9

func (s *sample) lambdas(t testing.TB, count int) []float64 {
	largest, err := LambdaMax(t.Context(), &s.Problem, Settings{})
	if err != nil {
		t.Fatal(err)
	}
	if largest < noPath {
		null, _ := s.path(t, []float64{math.Inf(1)}, Settings{})
		if worst := s.worstViolation(s.terms(null[0]), 0); !(worst < 100*noPath) {
			t.Fatalf("lambda max is %g, but the null fit has a gradient of %g", largest, worst)
		}
	}
	lambdas := make([]float64, count)
	for i := range lambdas {
		lambdas[i] = largest * math.Pow(s.lambdaEnd, float64(i)/float64(count-1))
	}
	return lambdas
}

func (s *sample) path(t testing.TB, lambdas []float64, settings Settings) (solutions []*Solution, etas [][]float64) {
	p := &path{run: Run{&s.Problem, lambdas, settings, func(i int, solution *Solution, eta []float64) error {
		if i != len(solutions) {
			t.Fatalf("solution %d came after %d others", i, len(solutions))
		}
		solutions, etas = append(solutions, solution), append(etas, slices.Clone(eta))
		return nil
	}}}
	_, err := schedule(t.Context(), []*path{p}, settings.Threads)
	if err != nil || len(solutions) != len(lambdas) {
		t.Fatalf("%d solutions for %d lambdas: %v", len(solutions), len(lambdas), err)
	}
	// Newton fits the null model, on unpenalised variables alone, and takes over wherever descent gives up.
	if set := p.newton.set; settings.onlyDescent && set != nil && len(set.variables(set.free)) < len(set.cols) {
		t.Fatal("descent gave up")
	}
	return solutions, etas
}

// checkPath holds a tight path to the optimality conditions, and a default one to its certificate.
func (s *sample) checkPath(t *testing.T, count int, onlyDescent bool) {
	lambdas := s.lambdas(t, count)
	if lambdas[0] < noPath {
		return
	}
	tight, etas := s.path(t, lambdas, Settings{Tolerance: 1e-10, Threads: 1, onlyDescent: onlyDescent})
	loose, _ := s.path(t, lambdas, Settings{Threads: 1, onlyDescent: onlyDescent})
	null := max(tight[0].Objective, 1e-9)
	for i, best := range tight {
		if !best.Converged || !loose[i].Converged {
			t.Fatalf("lambda %d: gaps %g and %g after %d and %d iterations", i, best.Gap, loose[i].Gap, best.Iterations, loose[i].Iterations)
		}
		if excess := (loose[i].Objective - best.Objective) / null; excess > min(1e-6, 1.1*loose[i].Gap+1e-12) {
			t.Fatalf("lambda %d: the objective is %g too high, with a gap of %g", i, excess, loose[i].Gap)
		}
		if i%5 != 4 && i != count-1 {
			continue
		}
		terms := s.terms(best)
		if worst := s.worstViolation(terms, lambdas[i]); !(worst < 1e-4*lambdas[i]) {
			t.Fatalf("lambda %d: a violation of %g of lambda", i, worst/lambdas[i])
		}
		for row, eta := range predictor(terms) {
			if math.Abs(eta-etas[i][row]) > 1e-8*(1+math.Abs(eta)) {
				t.Fatalf("lambda %d, row %d: eta is %g, but the coefficients give %g", i, row, etas[i][row], eta)
			}
		}
	}
}

func TestAwkwardProblemsReachTheOptimum(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { awkwardSample(seed).checkPath(t, []int{2, 10, 50}[seed%3], false) })
	}
}

func TestDescentReachesTheOptimum(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := awkwardSample(seed)
			s.lambdaEnd = 0.05
			s.checkPath(t, 20, true)
		})
	}
}

func TestStartingPointDoesNotChangeTheOptimum(t *testing.T) {
	for seed := range uint64(60) {
		s := awkwardSample(seed)
		lambdas := s.lambdas(t, 10)
		if lambdas[0] < noPath {
			continue
		}
		cold, _ := s.path(t, lambdas, Settings{Tolerance: 1e-9})
		for _, start := range []*Solution{cold[3], cold[9]} {
			warm, _ := s.path(t, lambdas[5:6], Settings{Tolerance: 1e-9, Start: start})
			if !(math.Abs(warm[0].Objective-cold[5].Objective) <= 1e-8*cold[0].Objective) {
				t.Errorf("seed %d: objective %g from a warm start, %g from a cold one", seed, warm[0].Objective, cold[5].Objective)
			}
		}
	}
}

func TestAStartAtTheOptimumNeedsNoStep(t *testing.T) {
	s := evenSample(shape{groups: 3, rows: 40, features: 30, correlation: 0.9})
	lambdas := s.lambdas(t, 2)[1:]
	cold, _ := s.path(t, lambdas, Settings{Tolerance: 1e-10})
	for _, start := range []*Solution{nil, cold[0]} {
		if got, _ := s.path(t, lambdas, Settings{Start: start, MaxIterations: 1}); got[0].Converged != (start != nil) {
			t.Errorf("with a start %v: a gap of %g after one iteration", start != nil, got[0].Gap)
		}
	}
}

func TestLambdaMaxIsWhereTheFirstTermEnters(t *testing.T) {
	for seed := range uint64(100) {
		s := awkwardSample(seed)
		largest := s.lambdas(t, 2)[0]
		if largest < 1e-6 || s.Ridge == 1 {
			continue
		}
		null, _ := s.path(t, []float64{largest}, Settings{})
		terms := s.terms(null[0])
		if at, below := s.worstViolation(terms, largest), s.worstViolation(terms, 0.99*largest); at > 1e-7*largest || below < 1e-4*largest {
			t.Errorf("seed %d: the null fit violates by %g at lambda max %g, and by %g just below", seed, at, largest, below)
		}
	}
}

func TestLambdaZeroIsLeastSquares(t *testing.T) {
	s := evenSample(shape{groups: 3, rows: 40, features: 8, correlation: 0.9})
	solutions, _ := s.path(t, []float64{0}, Settings{})
	if worst := s.worstViolation(s.terms(solutions[0]), 0); worst > 1e-10 || !solutions[0].Converged {
		t.Errorf("a gradient of %g, with gap %g", worst, solutions[0].Gap)
	}
}

func TestAnIterationLimitIsReported(t *testing.T) {
	s := evenSample(shape{groups: 3, rows: 40, features: 8, correlation: 0.999})
	solutions, _ := s.path(t, s.lambdas(t, 2)[1:], Settings{MaxIterations: 1})
	if last := solutions[0]; last.Converged || last.Iterations != 1 || last.Gap <= DefaultTolerance {
		t.Errorf("converged %v after %d iterations, with gap %g", last.Converged, last.Iterations, last.Gap)
	}
}

func TestTieRule(t *testing.T) {
	half := []float64{0.5, 0.5, 0.5, 0.5}
	for _, c := range []struct {
		totals       []float64
		commonWeight float64
		want         float64
	}{
		{[]float64{1, 1, 1, 0}, 1, 1},     // two non-zeros against three
		{[]float64{1, 2, 3, 0}, 1, 0},     // three against four
		{[]float64{-1, -2, -3, 5}, 1, -1}, // four either way, so the larger
		{[]float64{1, 2, 4, 9}, 0, 3},     // an intercept takes the midpoint
	} {
		if got := Split(c.totals, half, c.commonWeight, c.commonWeight == 0); got != c.want {
			t.Errorf("totals %v: common %g, want %g", c.totals, got, c.want)
		}
	}
}

func TestThreadsDoNotChangeTheResult(t *testing.T) {
	for _, sh := range []shape{
		{groups: 6, rows: 300, features: 150, correlation: 0.5},
		{groups: 4, rows: 400, features: 100, binomial: true},
		{groups: 3, rows: 1000, features: 1500, density: 0.01},
		{groups: 1, rows: 500, features: 1500, correlation: 0.5},
	} {
		s := evenSample(sh)
		if sh.groups == 1 {
			s.DeviationWeights, s.lambdaEnd = nil, 0.001
		}
		lambdas := s.lambdas(t, 30)
		one, _ := s.path(t, lambdas, Settings{Threads: 1})
		if sh.groups == 1 && len(one[29].Common.Index) <= sharedFrom {
			t.Fatal("the common part is too small for its inverse to be shared")
		}
		if three, _ := s.path(t, lambdas, Settings{Threads: 3}); !reflect.DeepEqual(one, three) {
			t.Errorf("%+v: the paths differ", sh)
		}
	}
}

func TestSlackBoundsTheViolations(t *testing.T) {
	const slack = 0.025
	for _, onlyDescent := range []bool{false, true} {
		s := evenSample(shape{groups: 4, rows: 80, features: 150, correlation: 0.7})
		lambdas, used := s.lambdas(t, 30), false
		solutions, _ := s.path(t, lambdas, Settings{Slack: slack, onlyDescent: onlyDescent})
		for i, solution := range solutions {
			used = used || solution.Gap > DefaultTolerance
			if worst := s.worstViolation(s.terms(solution), lambdas[i]); !solution.Converged || worst > slack*lambdas[i] {
				t.Errorf("at lambda %g the violation is %g", lambdas[i], worst)
			}
		}
		if !used {
			t.Errorf("with descent %v, the slack was never used", onlyDescent)
		}
	}
}
