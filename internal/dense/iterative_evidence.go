package dense

import (
	"math"
	"math/rand/v2"

	"example.com/riata/internal/kernel"
)

// probes is how many outcomes are drawn. Their chance adds this fraction to the variance that the data's own chance gives an estimate.
const probes = 12

// evidence takes each set's tr(PK) as the mean of z'PKPz over outcomes z drawn from the model itself, which is Monte Carlo
// REML (Garcia-Cortes, Moreno, Varona and Altarriba 1992). The draws are the same in every iteration, so the search still settles.
// The information takes one solve for each set, with its KPz as the outcome.
func (f *iterative) evidence() *evidence {
	count := len(f.prior.bySet)
	e, expected := newEvidence(count), newMatrix(probes, count)
	f.products(f.pulls, f.pulls, e.observed)
	f.team.For(probes+count, func(_, task int) {
		if task < probes {
			pulls := f.settle(f.w, f.draw(uint64(task)), f.starts[task], roughly)
			f.products(pulls, pulls, expected[task])
		} else if s := Set(task - probes); f.prior.searched[s] {
			b, hz := make([]float64, f.size()), make([]float64, len(f.w))
			f.eachOf(s, func(lo, hi int) { copy(b[lo:hi], f.pulls[lo:]) })
			f.times(b, hz)
			f.bend(f.w, hz)
			clear(b)
			f.products(f.pulls, f.settle(f.w, hz, b, roughly), e.information[s])
		}
	})
	for _, own := range expected {
		kernel.Axpy(1.0/probes, own, e.expected)
	}
	mirror(e.information)

	left, bent := make([]float64, len(f.w)), make([]float64, len(f.w))
	f.predict(left)
	kernel.Mix(1, f.z, -1, left)
	copy(bent, left)
	f.bend(f.w, bent)
	e.residual = kernel.Dot(left, bent)
	for at, b := range f.b {
		e.residual += b * b * f.precisions[at]
	}
	return e
}

// eachOf visits the runs of a set's coefficients.
func (f *iterative) eachOf(s Set, visit func(lo, hi int)) {
	lo, hi := f.span(s)
	f.eachRun(s.grouping(), lo, hi, visit)
}

// products adds to out the inner product of two vectors in each set that is searched.
func (f *iterative) products(a, b, out []float64) {
	for s, searched := range f.prior.searched {
		if searched {
			f.eachOf(Set(s), func(lo, hi int) { out[s] += kernel.Dot(a[lo:hi], b[lo:]) })
		}
	}
}

// draw returns Hz for an outcome with the model's covariance, from random signs.
func (f *iterative) draw(seed uint64) []float64 {
	r := rand.NewPCG(seed, 0)
	sign := func() float64 { return float64(r.Uint64()>>63)*2 - 1 }
	b, hz := make([]float64, f.size()), make([]float64, len(f.w))
	for s, variance := range f.prior.bySet {
		deviation := math.Sqrt(variance)
		f.eachOf(Set(s), func(lo, hi int) {
			for e := lo; e < hi; e++ {
				b[e] = deviation * sign()
			}
		})
	}
	f.times(b, hz)
	for i, w := range f.w {
		hz[i] = w*hz[i] + math.Sqrt(w)*sign()
	}
	f.balance(f.w, hz)
	return hz
}
