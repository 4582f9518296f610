package dense

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/riata/internal/kernel"
	"example.com/riata/internal/needs"
	"example.com/riata/internal/parallel"
)

func TestWhitenerInverts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	team := parallel.NewTeam(3)
	defer team.Close()
	for _, n := range []int{1, 8, 9, 25, 70, 150, 530} {
		vectors, v, inverse := newMatrix(n+5, n), newMatrix(n, n), newMatrix(n, n)
		for _, row := range vectors {
			for j := range row {
				row[j] = random.NormFloat64()
			}
		}
		addOuter(team, vectors, nil, v)
		whiten(team, v).inverse(team, inverse)
		// With V = X'X, X inv(V) X' projects, so it leaves a column of X as it is.
		x := mat.NewDense(n+5, n, slices.Concat(vectors...))
		var cross, got mat.VecDense
		cross.MulVec(x.T(), x.ColView(n/2))
		got.MulVec(mat.NewDense(n, n, slices.Concat(inverse...)), &cross)
		want := make([]float64, n)
		want[n/2] = 1
		near(t, fmt.Sprint("order ", n), got.RawVector().Data, want, 1e-9)
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	for form := range forms {
		s := newSample(5, recipe{family: "binomial", sizes: append(slices.Repeat([]int{9}, 12), 260), features: 9, awkward: true})
		one := s.solveIn(t, form)
		s.Threads = 3
		three := s.solveIn(t, form)
		fold := []int{1, 20, 200}
		if !reflect.DeepEqual(one.Effects, three.Effects) || !slices.Equal(one.Without(fold), three.Without(fold)) {
			t.Errorf("%s: the fits differ", form)
		}
	}
}

// One feature's group slopes, with free common slopes, are lme4's y ~ x + (x || group).
func TestVariancesMatchLme4(t *testing.T) {
	if exec.Command("Rscript", "-e", "library(lme4)").Run() != nil {
		needs.Lacking(t, "R with lme4")
	}
	s := newSample(7, recipe{family: "gaussian", sizes: slices.Repeat([]int{2, 30, 7, 12}, 8), features: 2})
	s.Columns, s.NoCurves, s.Tolerance = s.Columns[:1], true, 1e-8
	s.Columns[0].Free = true
	fit := s.solve(t)
	var rows strings.Builder
	for i, y := range s.y {
		fmt.Fprintln(&rows, y, (s.x[0][i]-s.Columns[0].Center)/s.Columns[0].Scale, s.group[i])
	}
	r := exec.Command("Rscript", "-e", `d <- read.table(file("stdin"), col.names = c("y", "x", "g"))`,
		"-e", `m <- lme4::lmer(y ~ x + (x || g), d)`, "-e", `cat(as.data.frame(lme4::VarCorr(m))$vcov, fitted(m)[1])`)
	r.Stdin = strings.NewReader(rows.String())
	out, err := r.Output()
	if err != nil {
		t.Fatal(err)
	}
	want := make([]float64, 4)
	if _, err := fmt.Sscan(string(out), &want[0], &want[1], &want[2], &want[3]); err != nil {
		t.Fatal(err)
	}
	got := []float64{fit.Variances[GroupLevels], fit.Variances[GroupSlopes], fit.Dispersion, fit.Predictor[0]}
	t.Log(got, want)
	near(t, "variances of levels, slopes and noise, and a fitted value", got, want, 1e-4)
}

func TestTheUnitOfTheOutcomeChangesNothing(t *testing.T) {
	s := newSample(3, recipe{family: "gaussian", sizes: mixedSizes, features: 3})
	want := s.solve(t).Predictor
	for _, unit := range []float64{1e-100, 1e100} {
		scaled := newSample(3, recipe{family: "gaussian", sizes: mixedSizes, features: 3})
		floats.Scale(unit, scaled.y)
		scaled.Loss = scaled.loss("gaussian", scaled.Weights)
		got := scaled.solve(t).Predictor
		floats.Scale(1/unit, got)
		near(t, fmt.Sprint("unit ", unit), got, want, 1e-6)
	}
}

func TestOutcomesWithoutNoise(t *testing.T) {
	for form := range forms {
		for name, c := range map[string]struct {
			family  string
			outcome func(x float64) float64
		}{
			"constant":  {"gaussian", func(float64) float64 { return 4 }},
			"line":      {"gaussian", func(x float64) float64 { return 4 + x }},
			"separated": {"binomial", func(x float64) float64 { return math.Ceil(x / 100) }},
		} {
			s := newSample(4, recipe{family: c.family, sizes: mixedSizes, features: 3})
			for i, x := range s.x[0] {
				s.y[i] = c.outcome(x)
			}
			s.Loss = s.loss(c.family, s.Weights)
			fit := s.solveIn(t, form)
			eta := fit.Without([]int{0, 80})
			if c.family == "binomial" {
				eta = []float64{math.Ceil(eta[0] / 1e6), math.Ceil(eta[80] / 1e6)}
				s.y = []float64{s.y[0], s.y[80]}
			}
			near(t, name+" "+form, eta, s.y, 1e-4)
			if fit.Iterations == mostIterations {
				t.Errorf("%s %s: the search did not end", name, form)
			}
		}
	}
}

func TestALargeTableGetsOnlyTheCurvesThatItNeeds(t *testing.T) {
	s := newSample(6, recipe{family: "gaussian", sizes: []int{1500, 1500}, features: 120})
	fit := s.solve(t)
	var curved []int
	for _, term := range fit.Terms {
		if term.Knots != nil && term.Order == 0 {
			curved = append(curved, term.Column)
		}
	}
	if !fit.Screened || !slices.Equal(curved, []int{1}) {
		t.Errorf("screened %v, with curves for %v", fit.Screened, curved)
	}
}

func TestATableTooLargeBothWaysKeepsItsFullestColumns(t *testing.T) {
	const rows = mostRows + 1
	s := newSample(6, recipe{family: "gaussian", sizes: []int{rows}, features: 2})
	rare := Column{Rows: []int32{0}, Values: []float64{1}, Scale: 1}
	s.Columns = append(slices.Repeat([]Column{rare}, 2*mostTerms), s.Columns...)
	s.Columns[2*mostTerms-1].Free = true
	columns := newPlan(s.Problem, nil).columns
	if len(columns) != mostTerms-1 || !slices.Equal(columns[len(columns)-3:], []int{2*mostTerms - 1, 2 * mostTerms, 2*mostTerms + 1}) {
		t.Errorf("kept %d columns, ending in %v", len(columns), columns[len(columns)-3:])
	}
}

func TestOptionsRemoveTheirTerms(t *testing.T) {
	s := newSample(8, recipe{family: "gaussian", sizes: mixedSizes, features: 3})
	s.Intercept, s.Pooled = false, []int{0}
	for j := range s.Columns {
		s.Columns[j].Center = 0
	}
	fit := s.solve(t)
	for _, own := range fit.Effects[0].Groups {
		if fit.Effects[0].Common.Intercept != 0 || own.Intercept != 0 || kernel.Dot(own.Values, own.Values) != 0 {
			t.Fatalf("common %v, own %v", fit.Effects[0].Common, own)
		}
	}
}

func TestSolveStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if _, err := Solve(ctx, newSample(1, recipe{family: "gaussian", sizes: []int{20}, features: 2}).Problem); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v", err)
	}
}

func TestDispersionOfCounts(t *testing.T) {
	for name, c := range map[string]struct {
		change func(y, x float64) float64
		want   float64
	}{
		"counts":             {func(y, _ float64) float64 { return y }, 1},
		"in fives":           {func(y, _ float64) float64 { return 5 * y }, 5},
		"in thousandths":     {func(y, _ float64) float64 { return y / 1000 }, 0.001},
		"zeros that x shows": {func(y, x float64) float64 { return min(y, 1) * math.Ceil(x/100) }, 1},
	} {
		s := newSample(9, recipe{family: "poisson", sizes: slices.Repeat([]int{8}, 100), features: 5})
		for i, y := range s.y {
			s.y[i] = c.change(y, s.x[4][i])
		}
		s.Counts, s.Loss = s.y, s.loss("poisson", s.Weights)
		near(t, name, []float64{s.solve(t).Dispersion / c.want}, []float64{1}, 0.4)
	}
}
