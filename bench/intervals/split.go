package main

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	losses "example.com/riata/internal/family"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/score"
)

// evenSplit selects on half of the clusters, and gives Wald's intervals from an unpenalised fit to the others. It adds
// none if that fit has no finite solution, which can only flatter the split.
func (s *sample) evenSplit(t *tally) {
	first := func(i int) bool { return i/s.clusterSize%2 == 0 }
	effects := s.effects(s.fit(first, false))
	r := &outcome.Response{Family: s.family.name.Family(), Outcome: score.Outcome{Y: s.y, Event: s.event, Weights: make([]float64, s.rows)}}
	var columns [][]float64
	column := func(in []int, x func(i int) float64) {
		values := make([]float64, s.rows)
		for i := range values {
			if slices.Contains(in, s.groupOf(i)) {
				values[i] = x(i)
			}
		}
		columns = append(columns, values)
	}
	for _, e := range effects {
		column(e.groups, func(i int) float64 { return s.x[e.feature][i] })
	}
	for g := range groups + 1 {
		r.Starts = append(r.Starts, g*s.rows/groups)
		if g < groups && !r.Family.Survival {
			column([]int{g}, func(int) float64 { return 1 })
		}
	}
	for i := range r.Weights {
		if !first(i) {
			r.Weights[i] = 1
		}
	}
	estimates, errors := wald(r, columns, s.clusterSize)
	for k := 0; estimates != nil && k < len(effects); k++ {
		margin := distuv.UnitNormal.Quantile(0.975) * errors[k]
		t.add(s, effects[k], estimates[k]-margin, estimates[k]+margin)
	}
}

// wald returns the columns' coefficients and standard errors by Newton's method, or nil.
func wald(r *outcome.Response, columns [][]float64, clusterSize int) (estimates, errors []float64) {
	const mostSteps, settled = 25, 1e-7
	n, p, rows := len(r.Y), len(columns), floats.Sum(r.Weights)
	if p == 0 || float64(p) >= rows {
		return nil, nil
	}
	loss := r.Loss(floats.ScaleTo(make([]float64, n), 1/rows, r.Weights))
	x, curved := mat.NewDense(p, n, slices.Concat(columns...)), mat.NewDense(p, n, nil)
	b, eta, resid := mat.NewVecDense(p, nil), mat.NewVecDense(n, nil), make([]float64, n)
	for range mostSteps {
		eta.MulVec(x.T(), b)
		curved.Copy(x)
		for g, lo := range r.Starts[:groups] {
			own := eta.RawVector().Data[lo:r.Starts[g+1]]
			loss.Eval(g, own, resid[lo:][:len(own)])
			multiply := hessian(loss, g, own)
			for k := range p {
				multiply(curved.RawRowView(k)[lo:][:len(own)])
			}
		}
		var information, inverse mat.Dense
		var gradient, step mat.VecDense
		information.Mul(curved, x.T())
		if inverse.Inverse(&information) != nil {
			return nil, nil
		}
		gradient.MulVec(x, mat.NewVecDense(n, resid))
		step.MulVec(&inverse, &gradient)
		b.AddScaledVec(b, min(1, 1/mat.Norm(&step, math.Inf(1))), &step)
		if mat.Norm(&step, 2) < settled {
			return b.RawVector().Data, standardErrors(r, x, &inverse, resid, clusterSize)
		}
	}
	return nil, nil
}

func hessian(loss losses.Loss, g int, eta []float64) func(v []float64) {
	if coupled, is := loss.(losses.Coupled); is {
		return coupled.Hessian(g, eta, 0)
	}
	curvature := make([]float64, len(eta))
	loss.Curvature(g, eta, curvature)
	return func(v []float64) { floats.Mul(v, curvature) }
}

// standardErrors are the model's or, with clusters, the sandwich estimate.
func standardErrors(r *outcome.Response, x, inverse *mat.Dense, resid []float64, clusterSize int) (errors []float64) {
	p, _ := x.Dims()
	rows := floats.Sum(r.Weights)
	var influence mat.Dense
	influence.Mul(inverse, x)
	for k := range p {
		variance := inverse.At(k, k) / rows
		if r.Family.Squared {
			variance *= floats.Dot(resid, resid) * rows * rows / (rows - float64(p))
		}
		if clusterSize > 1 {
			variance = 0
			for lo := 0; lo < len(resid); lo += clusterSize {
				sum := floats.Dot(influence.RawRowView(k)[lo:lo+clusterSize], resid[lo:lo+clusterSize])
				variance += sum * sum * rows / (rows - float64(p))
			}
		}
		errors = append(errors, math.Sqrt(variance))
	}
	return errors
}
