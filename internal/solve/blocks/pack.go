package blocks

import (
	"math"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

// A pack is a float32 copy of a tile, row by row, with each feature scaled to size 1. A product with the Hessian of a
// quadratic loss then reads a quarter of the bytes. Its rounding only slows the descent: certificates come from the design.
type pack struct {
	cells, weights []float32
	stride, filled int
	out            []float32
}

// aliasing is a stride whose multiples put every row in the same few sets of a cache.
const aliasing = 128

// refill copies in the features that the tile has gained. w is the curvature of every row.
func (m *denseMatrix) refill(t *tile, w []float64) {
	if t.weights == nil {
		t.weights = make([]float32, each.RoundUp(t.hi-t.lo, kernel.SandwichRows))
		for i, weight := range w[t.lo:t.hi] {
			t.weights[i] = float32(weight)
		}
	}
	if len(t.features) > t.stride {
		const growth = 4 // fresh memory is dear, so a pack that is nearing every feature takes them all at once
		stride := growth * len(t.features)
		if 2*stride > m.ones {
			stride = m.ones + 1
		}
		stride = each.RoundUp(stride, kernel.SandwichColumns)
		if stride%aliasing == 0 {
			stride += kernel.SandwichColumns
		}
		cells := make([]float32, stride*len(t.weights))
		for i := range t.weights {
			copy(cells[i*stride:], t.cells[i*t.stride:][:t.filled])
		}
		t.cells, t.stride = cells, stride
	}
	for t.filled < len(t.features) { // a cache line of each row at a time
		first, end := t.filled, min(len(t.features), each.RoundUp(t.filled+1, kernel.SandwichColumns))
		for place := first; place < end; place++ {
			shift, gain, column := t.shifts[place], t.gains[place]/m.X.Size(int(t.features[place])), t.cells[place:]
			for i, x := range t.values[place] {
				if t.weights[i] > 0 { // another row's value may not fit
					column[i*t.stride] = float32((x - shift) * gain)
				}
			}
		}
		t.filled = end
	}
}

// bendRoughly takes the Hessian times a step from the slopes, to the precision of float32.
func (m *denseMatrix) bendRoughly(step, w, slopes []float64) {
	m.sums, m.scaled = each.Zeros(m.sums, len(step)), each.Zeros(m.scaled, len(step))
	kernel.Mul(step, m.sizes, m.sums)
	length := math.Sqrt(kernel.Dot(m.sums, m.sums)) // which float32 might not hold
	for v, value := range m.sums {
		m.scaled[v] = float32(value * (1 / length))
	}
	m.eachTile(func(t *tile, s *tileScratch) {
		m.refill(t, w)
		width := each.RoundUp(len(t.features), kernel.SandwichColumns)
		s.in, t.out = each.Zeros(s.in, width), each.Zeros(t.out, width)
		in, scaled := s.in, m.scaled
		for _, l := range t.links {
			in[l.place] += scaled[l.variable]
		}
		kernel.Sandwich(t.cells, t.stride, t.weights, in, t.out)
	})
	sums := m.sums
	clear(sums)
	for at := range m.tiles {
		out := m.tiles[at].out
		for _, l := range m.tiles[at].links {
			sums[l.variable] += float64(out[l.place])
		}
	}
	kernel.WeightedAxpy(-length, m.sizes, sums, slopes)
}
