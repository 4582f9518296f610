package blocks

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/design"
	"example.com/riata/internal/family"
	"example.com/riata/internal/solve"
)

// A sample describes a random problem on a grid of outer by inner cells, whose columns are nested in its rows or cross them.
type sample struct {
	outer, inner, rows, features int
	crossed, uneven              bool
	correlation, density         float64
	loss                         string
	classes                      int
	level                        *Level
}

func (s sample) draw(r *rand.Rand) *Problem {
	starts := []int{0}
	for range s.outer * s.inner {
		rows := s.rows
		if s.uneven {
			rows = 1 + r.IntN(2*s.rows)
		}
		starts = append(starts, starts[len(starts)-1]+rows)
	}
	n := starts[len(starts)-1]
	cols, order, weights := make([][]float64, s.features), make([]int, n), slices.Repeat([]float64{1}, n)
	for i := range order {
		order[i] = i
		if s.uneven && i > 0 {
			weights[i] = float64(r.IntN(4))
		}
	}
	colStart, rowIndex, values := []int{0}, []int32{}, []float64{}
	for j := range cols {
		cols[j] = make([]float64, n)
		for i := range n {
			cols[j][i] = r.NormFloat64()
			if j > 0 {
				cols[j][i] = s.correlation*cols[j-1][i] + math.Sqrt(1-s.correlation*s.correlation)*cols[j][i]
			}
			if s.density > 0 && r.Float64() < s.density {
				rowIndex, values = append(rowIndex, int32(i)), append(values, 1+cols[j][i])
			}
		}
		colStart = append(colStart, len(values))
	}
	store := design.NewDense(cols, order, starts, 1)
	if s.density > 0 {
		store = design.NewSparse(colStart, rowIndex, values, n, order, starts)
	}
	p := &Problem{X: store.View(weights, design.ViewOptions{Center: s.level != nil, Scale: true}), Columns: s.classes}
	s.addBlocks(p)
	p.Loss = s.drawLoss(r, p)
	return p
}

func (s sample) addBlocks(p *Problem) {
	add := func(parent, grouping int, holds func(cell int) bool) {
		b := Block{Parent: parent, Grouping: grouping, Level: s.level}
		for cell, share := range p.X.Shares {
			if holds(cell) {
				b.Groups, b.Weight = append(b.Groups, cell), b.Weight+share
			}
		}
		b.Weight = math.Sqrt(b.Weight)
		p.Blocks = append(p.Blocks, b)
	}
	add(0, 0, func(int) bool { return true })
	if s.level != nil {
		p.Blocks[0].Level = &Level{}
	}
	for a := range s.outer {
		add(0, 0, func(cell int) bool { return cell/s.inner == a })
	}
	for b := 0; s.crossed && b < s.inner; b++ {
		add(0, 1, func(cell int) bool { return cell%s.inner == b })
	}
	for own := 0; !s.crossed && s.inner > 1 && own < s.outer*s.inner; own++ {
		add(1+own/s.inner, 1, func(cell int) bool { return cell == own })
	}
}

func (s sample) drawLoss(r *rand.Rand, p *Problem) family.Loss {
	x, columns := p.X, max(1, s.classes)
	signal := make([]float64, columns*x.Rows)
	for k := range columns {
		for b, block := range p.Blocks {
			cols, size := r.Perm(s.features)[:1+s.features/100], 0.5
			if b == 0 {
				cols, size = r.Perm(s.features)[:1+s.features/20], 1
			}
			coef := make([]float64, len(cols))
			for j := range coef {
				coef[j] = size * r.NormFloat64() / math.Sqrt(float64(1+s.features/20))
			}
			for _, cell := range block.Groups {
				lo, hi := x.Span(cell)
				x.Mul(cell, cols, coef, signal[k*x.Rows:][lo:hi])
			}
		}
	}
	y, event := make([]float64, x.Rows), make([]float64, x.Rows)
	for i := range y {
		switch s.loss {
		case "multinomial":
			best := math.Inf(-1)
			for k := range columns {
				if utility := 2*signal[k*x.Rows+i] - math.Log(r.ExpFloat64()); utility > best {
					y[i], best = float64(k), utility
				}
			}
		case "binomial":
			y[i] = math.Floor(r.Float64() + 1/(1+math.Exp(-2*signal[i])))
		case "poisson":
			y[i] = math.Floor(r.ExpFloat64() * math.Exp(min(signal[i], 4)))
		case "cox":
			y[i], event[i] = r.ExpFloat64()*math.Exp(-signal[i]), float64(min(1, r.IntN(4)))
		default:
			y[i] = signal[i] + r.NormFloat64()/2
		}
	}
	switch s.loss {
	case "multinomial":
		return family.Multinomial(y, s.classes, x.Weights)
	case "binomial":
		return family.Binomial(y, nil, x.Weights, x.Starts)
	case "poisson":
		return family.Poisson(y, nil, x.Weights, x.Starts)
	case "cox":
		return family.Cox(family.CoxData{Time: y, Event: event, Weights: x.Weights, Starts: x.Starts})
	}
	return family.Gaussian(y, nil, x.Weights, x.Starts)
}

func lambdasOf(t testing.TB, p *Problem, count int, ratio float64) []float64 {
	largest, err := LambdaMax(t.Context(), p, solve.Settings{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	lambdas := make([]float64, count)
	for i := range lambdas {
		lambdas[i] = largest * math.Pow(ratio, float64(i)/float64(count-1))
	}
	return lambdas
}

func solveAll(t testing.TB, p *Problem, lambdas []float64, settings solve.Settings) (solutions []*solve.Solution, etas [][]float64) {
	settings.Threads = cmp.Or(settings.Threads, 1)
	err := Path(t.Context(), p, lambdas, settings, func(_ int, s *solve.Solution, eta []float64) error {
		solutions, etas = append(solutions, s), append(etas, slices.Clone(eta))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return solutions, etas
}

// coefficient returns that of a feature, or the level if j is the column of ones.
func coefficient(p *Problem, s *solve.Solution, block, j, column int) float64 {
	s = inColumn(s, column)
	if j == p.X.Features {
		return append([]float64{s.Intercept}, s.GroupIntercepts...)[block]
	}
	if at, found := slices.BinarySearch(effects(s, block).Index, int32(j)); found {
		return effects(s, block).Value[at]
	}
	return 0
}

// audit works a solution out on the explicit augmented matrix. It returns the objective, the linear predictor, and the
// furthest that a proximal gradient step of length 1 would move a coefficient.
func audit(p *Problem, s *solve.Solution) (objective float64, eta []float64, worst float64) {
	x, columns := p.X, max(1, p.Columns)
	eta = make([]float64, columns*x.Rows)
	each := func(visit func(b, j int, column []float64)) {
		for b, block := range p.Blocks {
			for j := range x.Features + 1 {
				column := make([]float64, x.Rows)
				for _, cell := range block.Groups {
					x.Mul(cell, []int{j}, []float64{1}, column[x.Starts[cell]:x.Starts[cell+1]])
				}
				visit(b, j, column)
			}
		}
	}
	each(func(b, j int, column []float64) {
		for k := range columns {
			floats.AddScaled(eta[k*x.Rows:][:x.Rows], coefficient(p, s, b, j, k), column)
		}
	})
	resid, m := make([]float64, len(eta)), newModel(p, nil)
	objective = m.evaluate(eta, resid)
	each(func(b, j int, column []float64) {
		v := variable{int32(j), int32(b)}
		coef, moved := make([]float64, columns), make([]float64, columns)
		for k := range coef {
			coef[k] = coefficient(p, s, b, j, k)
			moved[k] = coef[k] + floats.Dot(column, resid[k*x.Rows:][:x.Rows])
		}
		if !m.allowed(v) {
			worst = max(worst, floats.Norm(coef, 1))
			return
		}
		t, order := m.term(v), 1.0
		if p.Together {
			order = 2
		}
		ridge := s.Lambda*t.l2 + t.ridge
		objective += s.Lambda*t.l1*floats.Norm(coef, order) + ridge*floats.Dot(coef, coef)/2
		for k, value := range moved {
			size := math.Abs(value)
			if p.Together {
				size = floats.Norm(moved, 2)
			}
			lower, upper := m.limits(v, k)
			value *= max(0, size-s.Lambda*t.l1) / max(size, solve.Tiny) / (1 + ridge)
			worst = max(worst, math.Abs(min(max(value, lower), upper)-coef[k]))
		}
	})
	return objective, eta, worst
}

func randomProblem(seed uint64) (*Problem, string) {
	r := rand.New(rand.NewPCG(seed, 1))
	s := sample{
		outer: 1 + r.IntN(4), inner: 1 + r.IntN(3), rows: 3 + r.IntN(25), features: 1 + r.IntN(12), crossed: r.IntN(2) == 0, uneven: r.IntN(3) > 0,
		correlation: []float64{0, 0.5, 0.95}[r.IntN(3)], density: []float64{0, 0, 0.3}[r.IntN(3)],
		loss:  []string{"gaussian", "binomial", "poisson", "cox", "multinomial", "multinomial"}[r.IntN(6)],
		level: []*Level{nil, {Ridge: 0.01}, {Ridge: 1e-4}, {Weight: 0.1}, {Weight: math.Inf(1)}, {}}[r.IntN(6)],
	}
	if s.loss == "multinomial" {
		s.classes = 2 + r.IntN(4)
	}
	p := s.draw(r)
	p.Together, p.Ridge = s.classes > 0 && r.IntN(2) == 0, []float64{0, 0, 0, 0.5, 1}[r.IntN(5)]
	limited, factored := !p.Together && r.IntN(3) == 0, r.IntN(3) == 0
	for b := range p.Blocks {
		block := &p.Blocks[b]
		for j := range s.features {
			if limited {
				block.Lower, block.Upper = append(block.Lower, []float64{0, -0.1, math.Inf(-1)}[r.IntN(3)]), append(block.Upper, []float64{0, 0.2, math.Inf(1)}[r.IntN(3)])
			}
			if factored {
				block.Factors = append(block.Factors, []float64{0.5, 1, 2, math.Inf(1)}[r.IntN(4)])
			}
			if factored && b+j == 0 {
				block.Factors[0] = 0
			}
		}
	}
	return p, fmt.Sprintf("seed %d, %+v, level %v, together %v, ridge %v, limits %v, factors %v", seed, s, s.level, p.Together, p.Ridge, limited, factored)
}

func TestRandomProblemsMeetTheOptimalityConditions(t *testing.T) {
	for seed := range uint64(200) {
		p, name := randomProblem(seed)
		lambdas, tolerance := lambdasOf(t, p, 5, 0.01), 1e-10
		if last := p.Blocks[len(p.Blocks)-1]; !p.Loss.Traits().Quadratic && (last.Factors != nil || last.Level != nil && *last.Level == Level{}) {
			tolerance = 1e-6 // unpenalised terms may separate the outcome, which then has no optimum
		}
		tight, etas := solveAll(t, p, lambdas, solve.Settings{Tolerance: tolerance, MaxIterations: 5000})
		loose, _ := solveAll(t, p, lambdas, solve.Settings{Tolerance: 1e-3})
		null := tight[0].Objective - p.Loss.Traits().Saturated
		if null < 1e-9 {
			continue
		}
		for i, s := range tight {
			objective, eta, worst := audit(p, s)
			if !s.Converged || worst > math.Sqrt(tolerance) || math.Abs(objective-s.Objective) > 1e-10 || !floats.EqualApprox(eta, etas[i], 1e-9) {
				t.Errorf("%s, lambda %d: gap %g after %d steps, off by %g, objective %g but %g reported", name, i, s.Gap, s.Iterations, worst, objective, s.Objective)
				break
			}
			// Under ridge alone the first solution is not the null fit.
			if _, dual := p.Loss.(family.Dual); dual && p.Ridge < 1 && loose[i].Objective-s.Objective > loose[i].Gap*null+1e-12 {
				t.Errorf("%s, lambda %d: a gap of %g hid an excess of %g", name, i, loose[i].Gap, (loose[i].Objective-s.Objective)/null)
			}
		}
	}
}

func TestAnyStartReachesTheSameObjective(t *testing.T) {
	for seed := range uint64(60) {
		p, name := randomProblem(seed)
		lambdas := lambdasOf(t, p, 4, 0.03)
		path, _ := solveAll(t, p, lambdas, solve.Settings{})
		for _, start := range []*solve.Solution{nil, path[1], path[3]} {
			lone, _ := solveAll(t, p, lambdas[2:3], solve.Settings{Start: start})
			if !lone[0].Converged || math.Abs(lone[0].Objective-path[2].Objective) > 1e-5 {
				t.Errorf("%s: objective %v with a gap of %v, but %v on the path", name, lone[0].Objective, lone[0].Gap, path[2].Objective)
			}
		}
	}
}

func TestARelaxedFitKeepsItsZerosDownToNoPenalty(t *testing.T) {
	for _, classes := range []int{0, 3} {
		s := sample{outer: 3, inner: 2, rows: 60, features: 8, correlation: 0.8, level: &Level{Ridge: 0.01}, classes: classes}
		if classes > 0 {
			s.loss = "multinomial"
		}
		p := s.draw(rand.New(rand.NewPCG(1, 1)))
		path, _ := solveAll(t, p, lambdasOf(t, p, 2, 0.1), solve.Settings{})
		p.Within = path[1]
		relaxed, _ := solveAll(t, p, []float64{path[1].Lambda / 2, 0}, solve.Settings{Start: path[1]})
		if _, _, worst := audit(p, relaxed[1]); worst > 1e-10 || !(relaxed[1].Loss < relaxed[0].Loss && relaxed[0].Loss < path[1].Loss) {
			t.Errorf("%d classes: off by %g, with the losses %v, %v and %v", classes, worst, path[1].Loss, relaxed[0].Loss, relaxed[1].Loss)
		}
	}
}

func TestColumnsThatNearlyRepeatTakeFewSteps(t *testing.T) {
	for _, loss := range []string{"gaussian", "binomial"} {
		p := sample{outer: 3, inner: 2, rows: 200, features: 8, crossed: true, correlation: 0.99999, loss: loss, level: &Level{Ridge: 0.01}}.draw(rand.New(rand.NewPCG(1, 1)))
		path, _ := solveAll(t, p, append(lambdasOf(t, p, 20, 1e-5), 0), solve.Settings{MaxIterations: 200})
		for _, s := range path {
			if _, _, worst := audit(p, s); !s.Converged || worst > 1e-3 {
				t.Errorf("%s at lambda %g: a gap of %g after %d steps, and off by %g", loss, s.Lambda, s.Gap, s.Iterations, worst)
			}
		}
	}
}

func TestTheOutcomesUnitAndOriginChangeNothing(t *testing.T) {
	p := sample{outer: 3, inner: 2, rows: 40, features: 8, level: &Level{Ridge: 0.01}}.draw(rand.New(rand.NewPCG(1, 1)))
	x, y := p.X, make([]float64, p.X.Rows)
	newModel(p, nil).evaluate(make([]float64, x.Rows), y)
	floats.Div(y, x.Weights)
	want, _ := solveAll(t, p, lambdasOf(t, p, 6, 0.01), solve.Settings{})
	for _, c := range [][2]float64{{1e50, 0}, {1e-50, 0}, {1, 1e8}} {
		changed := floats.ScaleTo(make([]float64, len(y)), c[0], y)
		floats.AddConst(c[1], changed)
		p.Loss = family.Gaussian(changed, nil, x.Weights, x.Starts)
		got, _ := solveAll(t, p, lambdasOf(t, p, 6, 0.01), solve.Settings{})
		for i, s := range got {
			if !s.Converged || math.Abs(s.Objective/c[0]/c[0]-want[i].Objective) > 1e-6 {
				t.Errorf("unit and origin %v: objective %v with a gap of %v, want %v", c, s.Objective, s.Gap, want[i].Objective)
			}
		}
	}
}

func TestThreadsChangeNoBit(t *testing.T) {
	for _, s := range []sample{
		{outer: 4, inner: 3, rows: 100, features: 150, level: &Level{Ridge: 0.01}},
		{outer: 2, inner: 2, rows: 300, features: 120, crossed: true, loss: "multinomial", classes: 3},
		{outer: 4, inner: 3, rows: 100, features: 300, density: 0.05, loss: "binomial", level: &Level{Ridge: 0.01}},
	} {
		p := s.draw(rand.New(rand.NewPCG(1, 1)))
		lambdas := lambdasOf(t, p, 10, 0.1)
		one, _ := solveAll(t, p, lambdas, solve.Settings{Threads: 1})
		three, _ := solveAll(t, p, lambdas, solve.Settings{Threads: 3})
		if !reflect.DeepEqual(one, three) {
			t.Errorf("%+v: the paths differ", s)
		}
	}
}
