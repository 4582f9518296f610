package design

import (
	"math"
	"slices"

	"example.com/riata/internal/parallel"
)

// All stands in for a group number where an operation should cover every row.
const All = -1

// lazyCentreLimit bounds |mean|/spread for a column that is centred lazily. Products of such
// columns lose that ratio squared to cancellation, so a column past the limit is centred in a copy.
const lazyCentreLimit = 100

// ViewOptions say how a Design presents its columns.
type ViewOptions struct {
	Center, Scale bool
	Threads       int
	// Fixed, if set, takes the place of the view's own means, centres and scales, and of Center and Scale.
	Fixed *Standardisation
}

// A Standardisation fills column j's missing values with Means[j], and presents the column as
// (x - Centers[j]) / Scales[j].
type Standardisation struct {
	Means, Centers, Scales []float64
}

// A Design is a Store under row weights, in which column j acts as (x - Centers[j]) / Scales[j] and
// column Features is all ones. It is read-only, and safe to share among goroutines.
type Design struct {
	Rows, Features int
	// Starts bounds the groups: group g is rows Starts[g]:Starts[g+1].
	Starts []int
	// Weights sum to 1, and Shares are their sums by group.
	Weights, Shares []float64
	// Total is the sum of the weights as they were given.
	Total float64
	// A column that holds an infinity has a mean that is not finite.
	Standardisation
	// Missing holds the weight of each column's missing values.
	Missing []float64

	store   *Store
	sparse  bool
	columns []column
	// Column j is (columns[j] - shifts[j]) * gains[j]. A void column has a gain of 0.
	shifts, gains []float64
	sizes         []float64
	// counted is each group's number of rows of positive weight.
	counted []int
}

// View returns the Store under the given weights, which may be nil. A fold or a subsample is a weight
// of 0 on the rows left out, and means and scales then come from the other rows alone.
func (s *Store) View(weights []float64, o ViewOptions) *Design {
	rows, features := s.starts[len(s.starts)-1], len(s.columns)
	ones := slices.Repeat([]float64{1}, rows)
	if weights == nil {
		weights = ones
	}
	d := &Design{
		Rows: rows, Features: features, Starts: s.starts, store: s, sparse: s.sparse,
		Standardisation: Standardisation{make([]float64, features), make([]float64, features), make([]float64, features)},
		columns:         slices.Concat(s.columns, []column{{values: ones}}),
		shifts:          make([]float64, features+1), gains: make([]float64, features+1),
	}
	d.sizes, d.Missing = make([]float64, features+1), make([]float64, features)
	d.gains[features], d.sizes[features] = 1, 1
	d.weigh(weights)

	reference := max(0, slices.IndexFunc(d.Weights, func(w float64) bool { return w > 0 }))
	counted := 0
	for _, count := range d.counted {
		counted += count
	}
	const denseEntries, sparseColumns = 2 * taskSize, 1024 // of a task
	chunk := max(1, denseEntries/max(rows, 1))
	if s.sparse {
		chunk = sparseColumns
	}
	parallel.For(o.Threads, (features+chunk-1)/chunk, func(_, task int) {
		for j := task * chunk; j < min((task+1)*chunk, features); j++ {
			d.standardise(j, reference, counted, o)
		}
	})
	return d
}

func (d *Design) weigh(weights []float64) {
	d.Weights = make([]float64, d.Rows)
	d.Shares, d.counted = make([]float64, d.Groups()), make([]int, d.Groups())
	total := 0.0
	for g := range d.Shares {
		for _, w := range weights[d.Starts[g]:d.Starts[g+1]] {
			d.Shares[g] += w
			if w > 0 {
				d.counted[g]++
			}
		}
		total += d.Shares[g]
	}
	for g := range d.Shares {
		d.Shares[g] /= total
	}
	for i, w := range weights {
		d.Weights[i] = w / total
	}
	d.Total = total
}

func (d *Design) standardise(j, reference, counted int, o ViewOptions) {
	c := &d.columns[j]
	mean, spread := c.summary(d.Weights, reference, counted)
	if math.IsNaN(mean) {
		d.Missing[j] = c.missingWeight(d.Weights)
		if o.Fixed != nil {
			*c = c.filled(o.Fixed.Means[j])
		} else {
			*c = c.filled(c.meanOfPresent(d.Weights))
		}
		mean, spread = c.summary(d.Weights, reference, counted)
	}
	d.Means[j], d.Scales[j] = mean, 1
	if o.Center {
		d.Centers[j] = mean
	}
	if o.Scale && spread > 0 {
		d.Scales[j] = spread
	}
	if o.Fixed != nil {
		d.Means[j], d.Centers[j], d.Scales[j] = o.Fixed.Means[j], o.Fixed.Centers[j], o.Fixed.Scales[j]
	}

	center := d.Centers[j]
	if spread == 0 && mean == center {
		return
	}
	d.shifts[j], d.gains[j] = center, 1/d.Scales[j]
	d.sizes[j] = math.Sqrt(spread*spread+(mean-center)*(mean-center)) * d.gains[j]
	if math.Abs(center) > lazyCentreLimit*max(spread, math.Abs(mean-center)) {
		values := c.dense(d.Rows)
		for i := range values {
			values[i] -= center
		}
		*c, d.shifts[j] = column{values: values}, 0
	}
}

// SharesStore reports whether two designs are views of one Store.
func (d *Design) SharesStore(other *Design) bool { return d.store == other.store }

// BoundByMemory reports whether a pass mostly waits for the Store's own columns to come from memory, so that views
// gain by sharing one.
func (d *Design) BoundByMemory() bool {
	// The entries that a core's own cache holds, and the fewest columns that outweigh a path's vectors over the rows.
	const cached, wide = 1 << 17, 256
	own := 0
	for j, c := range d.store.columns {
		if !d.sparse && d.Rows > 0 && &c.values[0] == &d.columns[j].values[0] {
			own++
		}
	}
	return own*d.Rows > cached && own >= wide && 10*own > 9*d.Features
}

// Groups is the number of groups, empty ones included.
func (d *Design) Groups() int { return len(d.Starts) - 1 }

// Span returns the rows of group g, or of All.
func (d *Design) Span(g int) (lo, hi int) {
	if g == All {
		return 0, d.Rows
	}
	return d.Starts[g], d.Starts[g+1]
}

// Void reports whether column j is 0 in every row of positive weight. It then acts as 0 in all rows.
func (d *Design) Void(j int) bool { return d.gains[j] == 0 }

// Size is the weighted root mean square of column j.
func (d *Design) Size(j int) float64 { return d.sizes[j] }

// Constant reports whether column j does not vary among group g's rows of positive weight.
func (d *Design) Constant(g, j int) bool {
	_, constant := d.Level(g, j)
	return constant
}

// Level returns the one value that column j presents in group g, if it is Constant there.
func (d *Design) Level(g, j int) (value float64, constant bool) {
	lo, hi := d.Span(g)
	value, constant = d.columns[j].within(lo, hi).constant(d.Weights, lo, d.counted[g])
	return (value - d.shifts[j]) * d.gains[j], constant
}

// Mul adds X_g[:, cols] coef to eta, which covers group g's rows. For repeated use, keep a Panel.
func (d *Design) Mul(g int, cols []int, coef, eta []float64) {
	p := d.borrow(g, cols)
	p.Mul(coef, eta)
	panels.Put(p)
}

// MulT sets out to X_g[:, cols]' r.
func (d *Design) MulT(g int, cols []int, r, out []float64) {
	p := d.borrow(g, cols)
	p.MulT(r, out)
	panels.Put(p)
}
