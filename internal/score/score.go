// Package score judges a linear predictor on held-out rows.
package score

import (
	"math"

	"example.com/riata/internal/design"
	"example.com/riata/internal/family"
	"example.com/riata/internal/tune"
)

// An Outcome holds what is known of rows ordered by group. Under Cox, Y is the time. Offset and Entry
// may be nil.
type Outcome struct {
	Y, Event, Entry, Offset, Weights []float64
	Starts                           []int
}

// A Func scores the held-out rows of group g, or of design.All. eta covers every row, and excludes the
// offset. Calls may run concurrently.
type Func func(g int, eta []float64) tune.Score

// HeldOut lists each group's held-out rows, ascending.
type HeldOut [][]int

// Sum turns a score of one group into a Func.
func (h HeldOut) Sum(group Func) Func {
	return func(g int, eta []float64) tune.Score {
		if g != design.All {
			return group(g, eta)
		}
		var total tune.Score
		for g, rows := range h {
			if len(rows) > 0 {
				total.Add(group(g, eta))
			}
		}
		return total
	}
}

func (o *Outcome) link(eta []float64, i int) float64 {
	if o.Offset == nil {
		return eta[i]
	}
	return eta[i] + o.Offset[i]
}

// Mean returns the weighted mean of a loss of the outcome and the linear predictor.
func Mean(o *Outcome, held HeldOut, loss func(y, eta float64) float64) Func {
	return held.Sum(func(g int, eta []float64) (s tune.Score) {
		for _, i := range held[g] {
			s.Sum += o.Weights[i] * loss(o.Y[i], o.link(eta, i))
			s.Weight += o.Weights[i]
		}
		return s
	})
}

// Partial returns minus twice the held-out rows' part of the log partial likelihood, per unit of their
// weight. That part is the likelihood of all rows less that of the training rows, which stays steady in
// a fold too small to form risk sets of its own (Verweij and van Houwelingen, 1993).
//
// whole and training are the two losses, each under weights that sum to 1.
func Partial(o *Outcome, held HeldOut, whole, training family.Loss) Func {
	type sums struct{ weight, events float64 }
	all, out := make([]sums, len(held)), make([]sums, len(held))
	var total, heldTotal, rows float64
	for g := range held {
		for i := o.Starts[g]; i < o.Starts[g+1]; i++ {
			if w := o.Weights[i]; w > 0 {
				all[g] = sums{all[g].weight + w, all[g].events + w*o.Event[i]}
				rows++
			}
		}
		for _, i := range held[g] {
			out[g] = sums{out[g].weight + o.Weights[i], out[g].events + o.Weights[i]*o.Event[i]}
		}
		total, heldTotal = total+all[g].weight, heldTotal+out[g].weight
	}
	// Dividing the weights by their sum shrank every risk set by that sum. This restores them: counts to
	// the copies that they stand for, and other weights to an average of 1, so that their unit is immaterial.
	if family.AreCounts(o.Weights) {
		rows = total
	}
	restore := func(loss, sum, events float64) float64 { return sum*loss + events*math.Log(sum*rows/total) }
	return held.Sum(func(g int, eta []float64) tune.Score {
		if len(held[g]) == 0 {
			return tune.Score{}
		}
		eta = eta[o.Starts[g]:o.Starts[g+1]]
		resid := make([]float64, len(eta))
		part := restore(whole.Eval(g, eta, resid), total, all[g].events) -
			restore(training.Eval(g, eta, resid), total-heldTotal, all[g].events-out[g].events)
		return tune.Score{Sum: 2 * part, Weight: out[g].weight}
	})
}
