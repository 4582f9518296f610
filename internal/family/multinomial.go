package family

import (
	"math"

	"example.com/riata/internal/kernel"
)

type multinomial struct {
	class            []int
	weights, inverse []float64
	classes          int
}

// Multinomial returns the weighted sum of log(sum over k of e^eta_k) - eta_y, where y numbers each row's class from 0.
// It is Joint, and its vectors hold every row of one class, and then of the next.
func Multinomial(y []float64, classes int, weights []float64) Dual {
	l := &multinomial{class: make([]int, len(y)), weights: weights, inverse: inverses(weights), classes: classes}
	for i, class := range used(y, weights) {
		l.class[i] = int(class)
	}
	return l
}

func (l *multinomial) Traits() Traits { return Traits{Joint: true} }

// odds sets out to e^(eta - top) in a chunk of rows from first on, where top is each row's largest eta, and adds them up by row.
func odds(eta, out []float64, classes, first int, top, sums []float64) {
	rows := len(eta) / classes
	copy(top, eta[first:])
	for k := 1; k < classes; k++ {
		for i, value := range eta[k*rows+first:][:len(top)] {
			if value > top[i] {
				top[i] = value
			}
		}
	}
	clear(sums)
	for k := range classes {
		odds := out[k*rows+first:][:len(top)]
		kernel.MixTo(-1, top, 1, eta[k*rows+first:], odds)
		kernel.Exp(odds, odds)
		kernel.Axpy(1, odds, sums)
	}
}

func (l *multinomial) Eval(_ int, eta, resid []float64) (loss float64) {
	var tops, totals, factors [chunk]float64
	rows := len(l.class)
	for first := 0; first < rows; first += chunk {
		size := min(chunk, rows-first)
		top, sums, factor, weights := tops[:size], totals[:size], factors[:size], l.weights[first:][:size]
		odds(eta, resid, l.classes, first, top, sums)
		for i, sum := range sums {
			factor[i] = -weights[i] / sum
		}
		for k := range l.classes {
			kernel.Mul(factor, resid[k*rows+first:], resid[k*rows+first:])
		}
		for i, class := range l.class[first:][:size] {
			own := class*rows + first + i
			resid[own] += weights[i]
			top[i] -= eta[own]
		}
		kernel.Log(sums, sums)
		loss += kernel.Dot(sums, weights) + kernel.Dot(top, weights)
	}
	return loss
}

// Probabilities sets out to those of each class in each row, given a multinomial linear predictor.
func Probabilities(eta []float64, classes int, out []float64) {
	var tops, totals [chunk]float64
	rows := len(eta) / classes
	for first := 0; first < rows; first += chunk {
		sums := totals[:min(chunk, rows-first)]
		odds(eta, out, classes, first, tops[:len(sums)], sums)
		for i, sum := range sums {
			sums[i] = 1 / sum
		}
		for k := range classes {
			kernel.Mul(sums, out[k*rows+first:], out[k*rows+first:])
		}
	}
}

func (l *multinomial) Curvature(_ int, eta, w []float64) {
	Probabilities(eta, l.classes, w)
	for k := range l.classes {
		own := w[k*len(l.weights):][:len(l.weights)]
		for i, p := range own {
			own[i] = l.weights[i] * p * (1 - p)
		}
	}
}

// Dual is the entropy of the probabilities y - scale*resid/weight. Each row's residuals must add up to 0, as Eval's do.
func (l *multinomial) Dual(_ int, resid []float64, scale float64) (value float64) {
	var buffer [chunk]float64
	rows := len(l.class)
	for first := 0; first < rows && !math.IsInf(value, -1); first += chunk {
		size := min(chunk, rows-first)
		for k := range l.classes {
			p := buffer[:size]
			for i, class := range l.class[first:][:size] {
				p[i] = 0
				if class == k || l.weights[first+i] == 0 { // such a row needs only a finite logarithm
					p[i] = 1
				}
			}
			kernel.WeightedAxpy(-scale, l.inverse[first:][:size], resid[k*rows+first:][:size], p)
			value += entropy(p, l.weights[first:][:size])
		}
	}
	return value
}
