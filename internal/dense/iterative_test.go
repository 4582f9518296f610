package dense

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/family"
)

// gridProblem has 12 by 5 cells, whose second grouping is nested in the first or crosses it. Levels have the variances 1 and
// 0.25, and the second grouping's slopes have 0.09. It returns the features and each row's blocks too.
func gridProblem(crossed bool, classes int) (p *Problem, blocksOf [][]int) {
	const outer, inner, rows, features = 12, 5, 20, 2
	r, n := rand.New(rand.NewPCG(3, 4)), outer*inner*rows
	p = &Problem{Weights: slices.Repeat([]float64{1 / float64(n)}, n), Classes: classes, Intercept: true, NoCurves: true, Threads: 1, Blocks: make([]Block, outer)}
	for cell := range outer * inner {
		second := cell
		if crossed {
			second = cell % inner
		}
		if outer+second == len(p.Blocks) {
			p.Blocks = append(p.Blocks, Block{Grouping: 1})
		}
		if !crossed {
			p.Blocks[outer+second].Parent = 1 + cell/inner
		}
		for _, b := range []int{cell / inner, outer + second} {
			p.Blocks[b].Groups = append(p.Blocks[b].Groups, cell)
		}
		p.Starts, blocksOf = append(p.Starts, cell*rows), append(blocksOf, slices.Repeat([][]int{{cell / inner, outer + second}}, rows)...)
	}
	p.Starts = append(p.Starts, n)
	normals := func(count int) (values []float64) {
		for range count {
			values = append(values, r.NormFloat64())
		}
		return values
	}
	for range features {
		p.Columns = append(p.Columns, Column{Values: normals(n), Scale: 1})
	}
	y, best := make([]float64, n), slices.Repeat([]float64{math.Inf(-1)}, n)
	for k := range p.columns() {
		common, levels, slopes := normals(features), normals(len(p.Blocks)), normals(features*len(p.Blocks))
		for i, blocks := range blocksOf {
			eta := levels[blocks[0]] + 0.5*levels[blocks[1]]
			for j, c := range p.Columns {
				eta += c.Values[i] * (common[j] + 0.3*slopes[features*blocks[1]+j])
			}
			if classes == 0 {
				y[i] = eta + r.NormFloat64()
			} else if utility := eta - math.Log(r.ExpFloat64()); utility > best[i] {
				y[i], best[i] = float64(k), utility
			}
		}
	}
	p.Loss = family.Gaussian(y, nil, p.Weights, p.Starts)
	if classes > 0 {
		p.Loss = family.Multinomial(y, classes, p.Weights)
	}
	return p, blocksOf
}

func solved(t *testing.T, p *Problem) *Fit {
	fit, err := Solve(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	return fit
}

func TestBlocksAndClassesReachThePosteriorMode(t *testing.T) {
	for _, classes := range []int{0, 3} {
		for _, crossed := range []bool{false, true} {
			p, blocksOf := gridProblem(crossed, classes)
			fit, n := solved(t, p), p.rows()
			a := newWorking(p)
			copy(a.eta, fit.Predictor)
			resid := a.residuals()
			for k, e := range fit.Effects {
				// At the mode, a coefficient is its variance times its term's product with the residual.
				levels, slopes := make([]float64, len(p.Blocks)), make([]float64, len(p.Blocks))
				for i, blocks := range blocksOf {
					eta := 0.0
					for _, c := range []Coefficients{e.Common, e.Groups[blocks[0]], e.Groups[blocks[1]]} {
						eta += c.Intercept + c.Values[0]*p.Columns[0].Values[i] + c.Values[1]*p.Columns[1].Values[i]
					}
					if math.Abs(eta-fit.Predictor[k*n+i]) > 1e-9 {
						t.Fatalf("row %d: the coefficients give %v, and the predictor is %v", i, eta, fit.Predictor[k*n+i])
					}
					for _, b := range blocks {
						v, pull := fit.ByGrouping[p.Blocks[b].Grouping], resid[k*n+i]/fit.Dispersion
						levels[b] += v[GroupLevels] * pull
						slopes[b] += v[GroupSlopes] * pull * p.Columns[0].Values[i]
					}
				}
				for b, own := range e.Groups {
					if math.Abs(own.Intercept-levels[b]) > 1e-3 || math.Abs(own.Values[0]-slopes[b]) > 1e-3 {
						t.Errorf("%d classes, crossed %v: block %d has %v, want %v and %v", classes, crossed, b, own, levels[b], slopes[b])
					}
				}
			}
			first, second := fit.ByGrouping[0], fit.ByGrouping[1]
			for _, ratio := range []float64{first[GroupLevels], second[GroupLevels] / 0.25, second[GroupSlopes] / 0.09} {
				if ratio < 0.2 || ratio > 5 || first[GroupSlopes] > 0.03 { // as few as 5 groups tell each
					t.Errorf("%d classes, crossed %v: variances %v", classes, crossed, fit.ByGrouping)
				}
			}
			p.Threads = 3
			if !reflect.DeepEqual(fit.Effects, solved(t, p).Effects) {
				t.Errorf("%d classes, crossed %v: the fit depends on the threads", classes, crossed)
			}
		}
	}
}

func TestIteratingMatchesTheExactForm(t *testing.T) {
	p, _ := gridProblem(false, 0)
	p.Blocks, p.NoCurves = nil, false
	exact := solved(t, p)
	for cell := range p.groups() {
		p.Blocks = append(p.Blocks, Block{Groups: []int{cell}})
	}
	fit := solved(t, p)
	for _, s := range []Set{GroupLevels, GroupSlopes} {
		if math.Abs(fit.Variances[s]/exact.Variances[s]-1) > 0.1 {
			t.Errorf("variances %v, want %v", fit.Variances, exact.Variances)
		}
	}
	var fold []int
	for i := 0; i < p.rows(); i += 5 {
		fold = append(fold, i)
	}
	change := floats.Distance(exact.Without(fold), exact.Predictor, 2)
	if off := floats.Distance(fit.Without(fold), exact.Without(fold), 2); off > 0.1*change {
		t.Errorf("without a fold the predictors move by %v, and differ by %v", change, off)
	}
}
