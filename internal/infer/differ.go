package infer

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/riata/internal/design"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/parallel"
)

// Each feature has a score in each cell, which is about 0 if the cell shares the pooled effect. The test takes the sum of
// their standardised squares, which finds many small deviations, and the largest, which finds one. Its reference is the
// same statistics with the signs of whole clusters' residuals flipped at random, and the pooled model taken out again
// (Hemerik, Goeman and Finos, 2020).

const (
	// A table of over largeTable cells gets fewDraws, which still tell a p-value of 0.005.
	manyDraws, fewDraws, largeTable = 999, 199, 4e6
	// batchSize is how many draws share a pass over X.
	batchSize = 20
	// mostScores bounds the scores that a batch holds at once.
	mostScores = 1 << 21
	// mostRefitted bounds the pooled model's features that are fitted again, and refitWork their square times the rows.
	mostRefitted, refitWork = 200, 5e8
)

// CellsDiffer returns the p-value of the hypothesis that all cells have the same effects, and the number of draws
// behind it. The fit is a pooled one, or one for each class against the rest, and effects holds the size of every
// feature's standardised coefficients.
func CellsDiffer(ctx context.Context, fits []*Fit, effects []float64, seed uint64) (p float64, draws int, err error) {
	f, tests := fits[0], make([]*flipTest, len(fits))
	for k, fit := range fits {
		tests[k] = newFlipTest(fit, effects)
	}
	draws = manyDraws
	if f.X.Rows*len(f.Features) > largeTable {
		draws = fewDraws
	}
	// The first of each is the data's own.
	sums, peaks := make([]float64, draws+1), make([]float64, draws+1)
	parallel.For(f.Threads, len(sums)/batchSize, func(_, batch int) {
		if ctx.Err() != nil {
			return
		}
		for _, t := range tests { // every class gets the same signs, which keeps the classes' residuals as correlated as they are
			rng, scores := rand.New(rand.NewPCG(seed, uint64(batch))), make([][]float64, batchSize)
			for k := range scores {
				scores[k] = t.flip(rng)
			}
			t.sweepAll(scores)
			if batch == 0 {
				scores[0] = slices.Clone(t.residual)
			}
			t.statistics(scores, sums[batch*batchSize:], peaks[batch*batchSize:])
		}
	})
	standardise(sums)
	standardise(peaks)
	const rounding = 1e-9
	for k := range sums {
		if max(sums[k], peaks[k]) >= max(sums[0], peaks[0])-rounding {
			p++
		}
	}
	return p / float64(len(sums)), draws, ctx.Err()
}

// standardise treats every draw alike, and so keeps them exchangeable. Values that differ only by rounding become 0.
func standardise(values []float64) {
	mean, spread := stat.MeanStdDev(values, nil)
	if spread <= collinear*max(1, mean) {
		spread = math.Inf(1)
	}
	for k, v := range values {
		values[k] = (v - mean) / spread
	}
}

type flipTest struct {
	*region
	// restored is the residual, with the variance that fitting took from it.
	restored []float64
	// By cell and feature, shares holds the cell's part of the information, and precisions the inverse of the score's
	// variance, or 0 if the feature is constant there.
	shares, precisions [][]float64
}

func newFlipTest(f *Fit, effects []float64) *flipTest {
	t := &flipTest{region: f.region(f.everyCell())}
	t.refit(effects)
	t.restore()
	t.weigh()
	return t
}

// refit undoes the shrinkage of the largest effects. Where the cells' features covary differently, it would look like deviations.
func (t *flipTest) refit(effects []float64) {
	room := int(min(mostRefitted, math.Sqrt(refitWork/float64(len(t.rows))), t.units()/unitsPerFeature, t.freedom()/2))
	features := slices.Clone(t.Features)
	if len(features) > room {
		features = slices.DeleteFunc(features, func(j int) bool { return effects[j] == 0 })
		size := func(j int) float64 { return math.Abs(effects[j]) * t.X.Size(j) }
		slices.SortStableFunc(features, func(a, b int) int { return cmp.Compare(size(b), size(a)) })
	}
	for _, j := range features[:max(0, min(room, len(features)))] {
		t.extend(t.column(j))
	}
	t.sweep(t.residual)
}

// restore widens each cluster's mean residual by its own leverage, and the rest by the basis's share of the rows.
func (t *flipTest) restore() {
	weights, leverages := t.leverages(t.root)
	means := make([]float64, t.clusters)
	for at, c := range t.cluster {
		if t.root[at] > 0 {
			means[c] += t.root[at] * t.residual[at] / weights[c]
		}
	}
	t.restored = make([]float64, len(t.rows))
	rest := math.Sqrt(t.size / (t.size - float64(len(t.basis))))
	for at, c := range t.cluster {
		mean := t.root[at] * means[c]
		t.restored[at] = mean/math.Sqrt(1-leverages[c]) + (t.residual[at]-mean)*rest
	}
}

// weigh gives each score the larger of its modelled and its observed variance. Flips cannot mimic the skew of a few
// carriers' residuals, and the observed variance keeps such a score from standing out.
func (t *flipTest) weigh() {
	t.shares, t.precisions = make([][]float64, t.X.Groups()), make([][]float64, t.X.Groups())
	totals, column, squares := make([]float64, len(t.Features)), make([]float64, len(t.rows)), make([]float64, len(t.rows))
	kernel.Mul(t.root, t.residual, squares)
	kernel.Mul(squares, squares, squares)
	var panel design.Panel
	t.eachCell(func(g, from, to int) {
		lo, hi := t.X.Span(g)
		x, curvature := column[from:to], t.curvature[lo:hi]
		weight := kernel.Dot(t.root[from:to], t.root[from:to])
		t.shares[g], t.precisions[g] = make([]float64, len(t.Features)), make([]float64, len(t.Features))
		panel.Aim(t.X, g, t.Features)
		for k := 0; k < len(t.Features) && weight > 0; k++ {
			panel.Column(k, x)
			mean := 0.0
			if !t.Uncentred {
				mean = kernel.Dot(x, curvature) / weight
			}
			_, information, _, _ := kernel.Summary(x, curvature, mean)
			_, observed, _, _ := kernel.Summary(x, squares[from:to], mean)
			if variance := max(t.dispersion*information, observed); information > collinear*weight*mean*mean && variance > 0 {
				t.shares[g][k], t.precisions[g][k] = information, 1/variance
				totals[k] += information
			}
		}
	})
	for _, g := range t.cells {
		for k, total := range totals {
			if t.shares[g][k] > 0 {
				t.shares[g][k] /= total
			}
		}
	}
}

// flip returns a draw of the residuals.
func (t *flipTest) flip(rng *rand.Rand) []float64 {
	signs, flipped := make([]float64, t.clusters), make([]float64, len(t.rows))
	for c := range signs {
		signs[c] = float64(rng.Uint64()&2) - 1
	}
	for at, c := range t.cluster {
		flipped[at] = signs[c] * t.restored[at]
	}
	return flipped
}

// statistics adds to the sum and the peak for each vector of residuals, which it overwrites.
func (t *flipTest) statistics(residuals [][]float64, sums, peaks []float64) {
	for _, v := range residuals {
		kernel.Mul(v, t.root, v)
	}
	width := min(len(t.Features), max(1, mostScores/len(t.cells)/len(residuals)))
	byCell, parts := make([][][]float64, t.X.Groups()), make([][]float64, len(residuals))
	for _, g := range t.cells {
		byCell[g] = slices.Collect(slices.Chunk(make([]float64, len(residuals)*width), width))
	}
	var panel design.Panel
	for first := 0; first < len(t.Features); first += width {
		features := t.Features[first:min(first+width, len(t.Features))]
		t.eachCell(func(g, from, to int) {
			for k, v := range residuals {
				parts[k] = v[from:to]
			}
			panel.Aim(t.X, g, features)
			panel.MulTMany(parts, byCell[g])
		})
		pooled := make([]float64, len(features))
		for k := range residuals {
			clear(pooled)
			for _, g := range t.cells {
				kernel.Axpy(1, byCell[g][k][:len(features)], pooled)
			}
			for _, g := range t.cells {
				scores, shares, precisions := byCell[g][k], t.shares[g][first:], t.precisions[g][first:]
				for j, total := range pooled {
					excess := scores[j] - shares[j]*total
					square := excess * excess * precisions[j]
					sums[k] += square
					if square > peaks[k] {
						peaks[k] = square
					}
				}
			}
		}
	}
}
