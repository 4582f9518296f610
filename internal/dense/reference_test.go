package dense

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// A reference is the mixed model written out in full: free terms F, and a kernel for each set.
type reference struct {
	*sample
	free    *mat.Dense
	kernels [sets]*mat.Dense
}

func newReference(s *sample, fit *Fit) *reference {
	n := s.rows()
	r := &reference{sample: s}
	for set := range sets {
		r.kernels[set] = mat.NewDense(n, n, nil)
	}
	add := func(set Set, x []float64) {
		r.kernels[set].Apply(func(i, j int, v float64) float64 {
			if scopes[set].grouped && s.group[i] != s.group[j] {
				return v
			}
			return v + x[i]*x[j]
		}, r.kernels[set])
	}
	free := slices.Repeat([]float64{1}, n)
	add(GroupLevels, free)
	for g := 1; g < s.groups() && s.Loss.Traits().ShiftInvariant; g++ {
		level := make([]float64, n)
		copy(level[s.Starts[g]:s.Starts[g+1]], free)
		if s.Starts[g] < s.Starts[g+1] {
			free = append(free, level...)
		}
	}
	for _, term := range fit.Terms {
		c, x := s.Columns[term.Column], make([]float64, n)
		if term.Knots != nil {
			c.Center, c.Scale = term.Mean, 1
		}
		for i := range x {
			x[i] = (s.value(term, i) - c.Center) / c.Scale
		}
		switch {
		case term.Knots != nil:
			add(CommonCurves, x)
			add(GroupCurves, x)
		case c.Free:
			free = append(free, x...)
			add(GroupSlopes, x)
		default:
			add(CommonSlopes, x)
			add(GroupSlopes, x)
		}
	}
	r.free = mat.DenseCopyOf(mat.NewDense(len(free)/n, n, free).T())
	return r
}

// solve returns the best linear unbiased predictor of every row from those with weight, and the restricted log likelihood.
func (r *reference) solve(w, z []float64, variances [sets]float64, dispersion float64) (eta []float64, likelihood float64) {
	n, fixed := r.free.Dims()
	k := mat.NewDense(n, n, nil)
	for set, variance := range variances {
		var part mat.Dense
		part.Scale(variance, r.kernels[set])
		k.Add(k, &part)
	}
	var rows []int
	for i := range n {
		if w[i] > 0 {
			rows = append(rows, i)
		}
	}
	// The determinant of [V F; F' 0] is, but for its sign, that of V times that of F' inv(V) F.
	m := len(rows)
	system, right, basis := mat.NewDense(m+fixed, m+fixed, nil), mat.NewVecDense(m+fixed, nil), mat.NewDense(n, m+fixed, nil)
	for i := range n {
		for b, j := range rows {
			basis.Set(i, b, k.At(i, j))
		}
		copy(basis.RawRowView(i)[m:], r.free.RawRowView(i))
	}
	for a, i := range rows {
		system.SetRow(a, basis.RawRowView(i))
		system.Set(a, a, k.At(i, i)+dispersion/w[i])
		right.SetVec(a, z[i])
		for b := range fixed {
			system.Set(m+b, a, r.free.At(i, b))
		}
	}
	var lu mat.LU
	var dual, fitted mat.VecDense
	lu.Factorize(system)
	if err := lu.SolveVecTo(&dual, false, right); err != nil {
		panic(err)
	}
	fitted.MulVec(basis, &dual)
	logDet, _ := lu.LogDet()
	return fitted.RawVector().Data, -(logDet + mat.Dot(right, &dual)) / 2
}

// approximation returns the loss's weights and response at eta.
func (s *sample) approximation(eta []float64) (w, z []float64) {
	w, z = make([]float64, len(eta)), make([]float64, len(eta))
	counted := float64(len(slices.DeleteFunc(slices.Clone(s.Weights), func(w float64) bool { return w == 0 })))
	for g := range s.groups() {
		lo, hi := s.Starts[g], s.Starts[g+1]
		s.Loss.Curvature(g, eta[lo:hi], w[lo:hi])
		s.Loss.Eval(g, eta[lo:hi], z[lo:hi])
	}
	for i := range z {
		z[i] = eta[i] + z[i]/w[i]
		w[i] *= counted
	}
	return w, z
}

// The groups take in both kinds of block, one of a single row and an empty one.
var mixedSizes = []int{70, 9, 1, 0, 45, 12, 8, 15}

func TestFormsAgreeWithTheModelWrittenOut(t *testing.T) {
	for seed, name := range []string{"gaussian", "binomial", "poisson", "cox"} {
		for form := range forms {
			t.Run(fmt.Sprint(name, " ", form), func(t *testing.T) {
				r := recipe{family: name, sizes: mixedSizes, features: 4, awkward: true}
				if name == "cox" { // a free level needs an event
					r.sizes = []int{70, 12, 0, 45, 14, 19}
				}
				s := newSample(uint64(seed), r)
				s.Tolerance = 1e-9
				checkAgainstReference(t, s, s.solveIn(t, form))
			})
		}
	}
}

func checkAgainstReference(t *testing.T, s *sample, fit *Fit) {
	r := newReference(s, fit)
	w, z := s.approximation(fit.Predictor)
	eta, best := r.solve(w, z, fit.Variances, fit.Dispersion)
	near(t, "predictor", fit.Predictor, eta, 1e-4)

	for i := range eta {
		own := fit.Effects[0].Groups[int(s.group[i])]
		eta[i] = fit.Effects[0].Common.Intercept + own.Intercept
		for j, term := range fit.Terms {
			eta[i] += (fit.Effects[0].Common.Values[j] + own.Values[j]) * s.value(term, i)
		}
	}
	near(t, "predictor from the coefficients", fit.Predictor, eta, 1e-6)

	for _, change := range []float64{-0.03, 0.03} {
		for set := range sets {
			other := fit.Variances
			other[set] = max(other[set]*(1+change), change/1000)
			if _, likelihood := r.solve(w, z, other, fit.Dispersion); likelihood > best+1e-6 {
				t.Errorf("variances %v beat %v by %g", other, fit.Variances, likelihood-best)
			}
		}
		if _, likelihood := r.solve(w, z, fit.Variances, fit.Dispersion*(1+change)); s.Loss.Traits().Quadratic && likelihood > best {
			t.Errorf("the dispersion %v is not the best", fit.Dispersion)
		}
	}

	var fold []int
	for i := range w {
		if i%5 == 0 || i < 25 || s.group[i] == 1 && !s.Loss.Traits().ShiftInvariant {
			fold, w[i] = append(fold, i), 0
		}
	}
	eta, _ = r.solve(w, z, fit.Variances, fit.Dispersion)
	near(t, "predictor without a fold", fit.Without(fold), eta, 1e-3)
	if math.Abs(eta[0]-fit.Predictor[0]) < 1e-3 {
		t.Error("the fold changes nothing")
	}
}
