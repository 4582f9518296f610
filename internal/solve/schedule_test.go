package solve

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"example.com/riata/internal/design"
)

// folds returns runs on one store that differ in their rows, tau, outcome, loss and length. The first column
// has a gap, which each fold fills in its own way.
func folds(t *testing.T, sh shape) (runs []Run) {
	s := evenSample(sh)
	s.cols[0][7] = math.NaN()
	starts := s.X.Starts
	store := s.store(sh, starts)
	for k := range 6 {
		weights, y, binomial := make([]float64, len(s.y)), slices.Clone(s.y), k%3 == 2
		for i := range weights {
			weights[i] = float64(min(1, (i+k)%4))
			if binomial {
				y[i] = min(1, max(0, math.Floor(y[i]-1)))
			}
		}
		if k == 5 {
			clear(weights[:starts[1]]) // a whole group is held out
		}
		x := store.View(weights, design.ViewOptions{Center: true, Scale: true})
		fold := &sample{Problem: Problem{X: x, Loss: lossOf(binomial, y, x.Weights, starts), Intercept: true}, lambdaEnd: 0.1}
		if k > 0 {
			fold.DeviationWeights = slices.Repeat([]float64{0.2 * float64(k)}, sh.groups)
		}
		runs = append(runs, Run{Problem: &fold.Problem, Lambdas: fold.lambdas(t, 10+8*k)})
	}
	return runs
}

// together solves the runs on one scheduler, and returns all that each emitted, and the passes over X.
func together(t *testing.T, threads int, runs ...Run) (emitted [][]any, passes int) {
	emitted = make([][]any, len(runs))
	var paths []*path
	for k, run := range runs {
		run.Emit = func(i int, s *Solution, eta []float64) error {
			emitted[k] = append(emitted[k], []any{i, s, slices.Clone(eta)})
			return nil
		}
		paths = append(paths, &path{run: run})
	}
	passes, err := schedule(t.Context(), paths, threads)
	if err != nil {
		t.Fatal(err)
	}
	return emitted, passes
}

func TestPathsShareTheirPassesAndKeepTheirBits(t *testing.T) {
	for _, sh := range []shape{{groups: 4, rows: 60, features: 700, correlation: 0.5}, {groups: 3, rows: 200, features: 600, density: 0.05}} {
		runs := folds(t, sh)
		var alone [][]any
		longest := 0
		for _, run := range runs {
			emitted, passes := together(t, 1, run)
			if len(emitted[0]) != len(run.Lambdas) {
				t.Fatalf("%d solutions for %d lambdas", len(emitted[0]), len(run.Lambdas))
			}
			alone, longest = append(alone, emitted[0]), max(longest, passes)
		}
		for _, threads := range []int{1, 3} {
			shared, passes := together(t, threads, runs...)
			if !reflect.DeepEqual(shared, alone) {
				t.Errorf("%+v on %d threads: the paths differ from those solved alone", sh, threads)
			}
			if passes != longest {
				t.Errorf("%+v on %d threads: %d passes, where the longest path alone takes %d", sh, threads, passes, longest)
			}
		}
	}
}

func TestPathsStopAtAnError(t *testing.T) {
	sh, full := shape{groups: 2, rows: 30, features: 10}, errors.New("full")
	runs, counts := folds(t, sh), make([]int, 6)
	for k := range runs {
		runs[k].Emit = func(int, *Solution, []float64) error {
			counts[k]++
			if k == 1 && counts[k] == 2 {
				return full
			}
			return nil
		}
	}
	if err := Paths(t.Context(), runs, 2); !errors.Is(err, full) || counts[1] != 2 || counts[5] == len(runs[5].Lambdas) {
		t.Errorf("got %v after %v solutions", err, counts)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Paths(cancelled, runs, 2); !errors.Is(err, context.Canceled) {
		t.Errorf("once cancelled, got %v", err)
	}
	runs[1].Problem = &evenSample(sh).Problem
	if err := Paths(t.Context(), runs[:2], 1); err == nil {
		t.Error("paths on two matrices were solved together")
	}
}

func TestEnoughEndsOnlyItsOwnPath(t *testing.T) {
	runs, counts := folds(t, shape{groups: 2, rows: 30, features: 10}), make([]int, 6)
	for k := range runs {
		runs[k].Emit = func(int, *Solution, []float64) error {
			counts[k]++
			if k == 1 && counts[k] == 2 {
				return ErrEnough
			}
			return nil
		}
	}
	if err := Paths(t.Context(), runs, 2); !errors.Is(err, ErrEnough) || counts[1] != 2 || counts[5] != len(runs[5].Lambdas) {
		t.Errorf("got %v after %v solutions", err, counts)
	}
}
