package blocks

import (
	"math"
	"slices"

	"example.com/riata/internal/design"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/solve"
)

// stripWidth is how many features are read together. It was set by timing.
const stripWidth = 48

// A screen takes the slope of every variable in one pass over X. The cells' products add up to the blocks'.
type screen struct {
	*model
	features []kernel.Coordinate // over all rows, and then the column of ones
	sums     []float64           // of the residual, by block and column
	strips   []strip             // by worker
	found    []finding           // by task
}

// A strip holds a few features' products with the residual, by cell or block, then by column, then by feature.
type strip struct {
	byCell, byBlock []float64
	values          [][]float64
	resid, out      [][]float64
	slopes          []float64
}

func newScreen(m *model) *screen {
	s := &screen{model: m, strips: make([]strip, m.team.Size()), found: make([]finding, m.X.Tasks())}
	for j := range m.ones + 1 {
		s.features = append(s.features, m.X.Coordinate(design.All, j))
	}
	return s
}

// A request says which variables a pass should report: those in use in the set, and those whose slope is at least
// threshold times their l1 weight. Under rising it is only those that beat each one before, and the unpenalised.
type request struct {
	set       *workingSet
	threshold float64
	rising    bool
}

func (s *screen) pass(resid []float64, r request) []finding {
	s.sums = zeros(s.sums, len(s.blocks)*s.columns)
	s.sumByBlock(resid, s.sums)
	strips, tasks := s.ones/stripWidth+1, len(s.found)
	s.team.For(tasks, func(worker, task int) {
		t, f, own := &s.strips[worker], &s.found[task], r
		f.variables, f.slopes, f.known = f.variables[:0], f.slopes[:0], f.known[:0]
		for at := task * strips / tasks; at < (task+1)*strips/tasks; at++ {
			from, to := at*stripWidth, min((at+1)*stripWidth, s.ones+1)
			s.multiply(t, s.features[from:to], resid)
			s.scan(t, from, to, &own, f)
		}
	})
	return s.found
}

// multiply fills a strip with the products of the features as they are stored.
func (s *screen) multiply(t *strip, features []kernel.Coordinate, resid []float64) {
	size := len(features) * s.columns
	t.byBlock = zeros(t.byBlock, len(s.blocks)*size)
	if s.X.Sparse() {
		s.multiplySparse(t, features, resid)
	}
	for cell, holders := range s.holders {
		if s.X.Shares[cell] == 0 {
			continue
		}
		var products []float64
		if s.X.Sparse() {
			products = t.byCell[cell*size:][:size]
		} else {
			products = s.multiplyDense(t, features, resid, cell)
		}
		for _, b := range holders {
			kernel.Axpy(1, products, t.byBlock[int(b)*size:])
		}
	}
}

func (s *screen) multiplyDense(t *strip, features []kernel.Coordinate, resid []float64, cell int) []float64 {
	lo, hi := s.X.Span(cell)
	t.byCell, t.values, t.out = zeros(t.byCell, len(features)*s.columns), t.values[:0], t.out[:0]
	for j := range features {
		t.values = append(t.values, features[j].Values[lo:hi])
	}
	for k := range s.columns {
		t.out = append(t.out, t.byCell[k*len(features):][:len(features)])
	}
	t.resid = s.byColumn(resid, lo, hi, t.resid)
	cross(t.resid, t.values, t.out)
	return t.byCell
}

// cross sets out[k][j], which must be 0, to the product of vectors[k] and values[j].
func cross(vectors, values, out [][]float64) {
	if len(vectors) == 1 {
		kernel.Dots(values, 0, vectors[0], out[0])
	} else {
		kernel.Cross(vectors, values, len(vectors[0]), out)
	}
}

func (s *screen) multiplySparse(t *strip, features []kernel.Coordinate, resid []float64) {
	size := len(features) * s.columns
	t.byCell = zeros(t.byCell, len(s.holders)*size)
	for j, c := range features {
		for k := range s.columns {
			out, r := t.byCell[k*len(features)+j:], resid[k*s.X.Rows:]
			for at, value := range c.Values {
				row := at
				if c.Index != nil {
					row = int(c.Index[at])
				}
				out[int(s.cellOf[row])*size] += value * r[row]
			}
		}
	}
}

// scan reports the strip's variables that the request asks for.
func (s *screen) scan(t *strip, from, to int, r *request, f *finding) {
	set, width := r.set, to-from
	next, _ := slices.BinarySearchFunc(set.variables, variable{feature: int32(from)}, variable.compare)
	t.slopes = zeros(t.slopes, s.columns)
	for j := from; j < to; j++ {
		shift, gain, share := s.features[j].Shift, s.features[j].Gain, s.l1Share(j)
		if r.rising {
			share = max(share, solve.LeastL1Share)
		}
		for b := range s.blocks {
			v, known := variable{int32(j), int32(b)}, -1
			if next < len(set.variables) && set.variables[next] == v {
				known = next
				next++
			}
			for k := range t.slopes {
				t.slopes[k] = gain * (t.byBlock[(b*s.columns+k)*width+j-from] - shift*s.sums[b*s.columns+k])
			}
			weight := share * s.weight(v)
			near := s.size(t.slopes) >= r.threshold*weight
			if known < 0 && !(near && s.allowed(v)) || known >= 0 && !near && !set.inUse(known) {
				continue
			}
			f.add(v, t.slopes, known)
			if r.rising && weight > 0 {
				r.threshold = max(r.threshold, s.reach(v, t.slopes)/weight)
			}
		}
	}
}

// size is the dual norm of a variable's slopes.
func (m *model) size(slopes []float64) (size float64) {
	if m.Together {
		return math.Sqrt(dot(slopes, slopes))
	}
	for _, slope := range slopes {
		size = max(size, math.Abs(slope))
	}
	return size
}

// reach is the size of those slopes that a variable at 0 is free to follow.
func (m *model) reach(v variable, slopes []float64) float64 {
	open := slices.Clone(slopes)
	for k, slope := range slopes {
		if lower, upper := m.limits(v, k); slope < 0 && lower == 0 || slope > 0 && upper == 0 {
			open[k] = 0
		}
	}
	return m.size(open)
}
