package infer

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/riata/internal/design"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/parallel"
)

// Each feature has a score in each group, which is about 0 if the group shares the pooled effect. The test takes the sum of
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
	// members lists the cells of each group, by grouping.
	members [][][]int
	// By grouping, group and feature, shares holds the group's part of the information, and precisions the inverse of the
	// score's variance, or 0 if the feature is constant there.
	shares, precisions [][][]float64
}

func newFlipTest(f *Fit, effects []float64) *flipTest {
	t := &flipTest{region: f.region(f.everyCell()).additive()}
	t.refit(effects)
	t.restore()
	for _, of := range f.GroupOf {
		groups := t.groups(of)
		shares, precisions := t.weigh(groups)
		t.members, t.shares, t.precisions = append(t.members, groups), append(t.shares, shares), append(t.precisions, precisions)
	}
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
func (t *flipTest) weigh(groups [][]int) (shares, precisions [][]float64) {
	totals, squares := make([]float64, len(t.Features)), make([]float64, t.X.Rows)
	for at, i := range t.rows {
		squares[i] = t.root[at] * t.residual[at] * t.root[at] * t.residual[at]
	}
	var panel design.Panel
	column := make([]float64, t.X.Rows)
	for _, cells := range groups {
		means, weight := t.means(cells)
		information, observed := make([]float64, len(t.Features)), make([]float64, len(t.Features))
		for _, g := range cells {
			lo, hi := t.X.Span(g)
			panel.Aim(t.X, g, t.Features)
			for k, mean := range means {
				panel.Column(k, column[lo:hi])
				_, modelled, _, _ := kernel.Summary(column[lo:hi], t.curvature[lo:hi], mean)
				_, seen, _, _ := kernel.Summary(column[lo:hi], squares[lo:hi], mean)
				information[k], observed[k] = information[k]+modelled, observed[k]+seen
			}
		}
		precision := make([]float64, len(t.Features))
		for k, mean := range means {
			variance := max(t.dispersion*information[k], observed[k])
			if information[k] > collinear*weight*mean*mean && variance > 0 {
				precision[k] = 1 / variance
			} else {
				information[k] = 0
			}
		}
		kernel.Axpy(1, information, totals)
		shares, precisions = append(shares, information), append(precisions, precision)
	}
	for _, share := range shares {
		for k, total := range totals {
			share[k] /= cmp.Or(total, 1)
		}
	}
	return shares, precisions
}

// means returns each feature's in some cells, or 0 if the model has no constant, and those cells' curvature.
func (t *flipTest) means(cells []int) (means []float64, weight float64) {
	means, part := make([]float64, len(t.Features)), make([]float64, len(t.Features))
	for _, g := range cells {
		lo, hi := t.X.Span(g)
		t.X.MulT(g, t.Features, t.curvature[lo:hi], part)
		kernel.Axpy(1, part, means)
		weight += floats.Sum(t.curvature[lo:hi])
	}
	if t.Uncentred || weight == 0 {
		clear(means)
	} else {
		kernel.Scale(1/weight, means)
	}
	return means, weight
}

// groups lists the cells of each group of one grouping.
func (t *flipTest) groups(of []int32) (groups [][]int) {
	seen := map[int32]int32{}
	for _, cell := range t.cells {
		k := number(seen, of[cell])
		if int(k) == len(groups) {
			groups = append(groups, nil)
		}
		groups[k] = append(groups[k], cell)
	}
	return groups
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
		pooled, scores := make([]float64, len(features)), make([]float64, len(features))
		for k := range residuals {
			total := func(cells []int, sum []float64) {
				clear(sum)
				for _, g := range cells {
					kernel.Axpy(1, byCell[g][k][:len(sum)], sum)
				}
			}
			total(t.cells, pooled)
			for grouping, groups := range t.members {
				for g, cells := range groups {
					total(cells, scores)
					sum, peak := squaredExcess(scores, pooled, t.shares[grouping][g][first:], t.precisions[grouping][g][first:])
					sums[k], peaks[k] = sums[k]+sum, max(peaks[k], peak)
				}
			}
		}
	}
}

// squaredExcess returns the sum and the largest of a group's standardised squares, over and above its share of the pooled scores.
func squaredExcess(scores, pooled, shares, precisions []float64) (sum, peak float64) {
	for j, total := range pooled {
		excess := scores[j] - shares[j]*total
		square := excess * excess * precisions[j]
		sum += square
		if square > peak {
			peak = square
		}
	}
	return sum, peak
}
