package passes

import (
	"math"
	"slices"

	"example.com/riata/internal/each"
	"example.com/riata/internal/family"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/moments"
	"example.com/riata/internal/parallel"
)

// chunkRows keeps a chunk, and the linear predictors of a tile of models on it, in the second-level cache.
const chunkRows = 256

// A pass holds the batch at hand, cut into chunks.
type pass struct {
	buffer moments.Buffer
	sorter moments.Sorter
	// rows holds the features as they were read, ordered by cell, and always has weights.
	rows   moments.Rows
	values []float64
	chunks []chunk
	// saturated is the least that the loss of the rows so far could be.
	saturated float64
}

// A chunk is a run of rows of one group and fold. Its columns are those that a point's coefficients multiply.
type chunk struct {
	group, fold, lo, hi int
	columns             [][]float64
	loss                family.Loss
	weight              float64
}

func (p *pass) load(f *Fitter, batch moments.Rows) {
	features := f.features()
	rows, starts := p.sorter.Sort(batch, f.Groups*f.Folds, f.Settings.Threads)
	if rows.Weights == nil {
		rows.Weights = slices.Repeat([]float64{1}, len(rows.Cell))
	}
	outcome := rows.Columns[features:]
	rows.Columns = rows.Columns[:features]
	p.rows, p.values, p.chunks = rows, each.Resize(p.values, len(rows.Cell)*f.width()), p.chunks[:0]
	for cell := range f.Groups * f.Folds {
		lo, n := starts[cell], starts[cell+1]-starts[cell]
		count := (n + chunkRows - 1) / chunkRows
		for k := range count {
			p.chunks = append(p.chunks, chunk{group: cell / f.Folds, fold: cell % f.Folds, lo: lo + k*n/count, hi: lo + (k+1)*n/count})
		}
	}
	means := f.Frame(AllRows).Means
	parallel.For(f.Settings.Threads, len(p.chunks), func(_, k int) {
		c := &p.chunks[k]
		c.columns = slices.Collect(slices.Chunk(p.values[c.lo*f.width():c.hi*f.width()], c.hi-c.lo))
		c.fill(rows.Columns, means, f.Gaps)
		var offset []float64
		if len(outcome) > 1 {
			offset = outcome[1][c.lo:c.hi]
		}
		weights := rows.Weights[c.lo:c.hi]
		c.loss = f.Loss(outcome[0][c.lo:c.hi], offset, weights, []int{0, c.hi - c.lo})
		c.weight = kernel.Dot(weights, c.columns[features])
	})
	for _, c := range p.chunks {
		p.saturated += c.loss.Traits().Saturated
	}
}

func (c *chunk) fill(features [][]float64, means []float64, gaps []int) {
	ones := c.columns[len(features)]
	for i := range ones {
		ones[i] = 1
	}
	for j, feature := range features {
		copy(c.columns[j], feature[c.lo:])
		kernel.Axpy(-means[j], ones, c.columns[j])
	}
	for k, j := range gaps {
		missing := c.columns[len(features)+1+k]
		clear(missing)
		for i, v := range c.columns[j] {
			if math.IsNaN(v) {
				c.columns[j][i], missing[i] = 0, 1
			}
		}
	}
}
