package blocks

import (
	"math"
	"slices"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/solve"
)

const (
	lanes = kernel.Lanes
	// stripWidth is how many features are read together. It was set by timing.
	stripWidth = 24
)

// A screen takes the slope of every variable, under several residuals, in one pass over X. The cells' products add up
// to the blocks'. Each column of a residual has a lane, and the lanes come in bundles of as many as the kernels take.
type screen struct {
	*model
	bundles [][]float64 // by row and lane
	sums    [][]float64 // by bundle: by block and lane
	strips  []strip     // by worker
	found   []finding   // by task
}

// A strip holds a few features' products with the residuals.
type strip struct {
	values [][]float64
	shifts []float64
	// byCell and each bundle's byBlock are by cell or block, then by feature, then by lane. peaks is by block and feature.
	byCell        []float64
	byBlock       [][]float64
	peaks, slopes []float64
}

// A request asks for the slopes of the variables that are marked in use in the set, and of those whose slope under some
// residual, times that residual's scale, is at least threshold times their l1 weight. Under rising, the threshold
// follows the steepest so far.
type request struct {
	resids    [][]float64
	scales    []float64
	threshold float64
	rising    bool
	set       *workingSet
	inUse     []bool
}

func newScreen(m *model) *screen {
	return &screen{model: m, strips: make([]strip, m.team.Size()), found: make([]finding, m.X.Tasks())}
}

// pass answers a request. A variable's slopes are by residual, and then by column.
func (s *screen) pass(r request) []finding {
	s.interleave(r)
	strips, tasks := s.ones/stripWidth+1, len(s.found)
	s.team.For(tasks, func(worker, task int) {
		t, f, own := &s.strips[worker], &s.found[task], r
		f.variables, f.slopes, f.origins = f.variables[:0], f.slopes[:0], f.origins[:0]
		for at := task * strips / tasks; at < (task+1)*strips/tasks; at++ {
			from, to := at*stripWidth, min((at+1)*stripWidth, s.ones+1)
			s.multiply(t, s.features[from:to])
			s.scan(t, from, to, &own, f)
		}
	})
	return s.found
}

func (s *screen) interleave(r request) {
	count := (len(r.resids)*s.columns + lanes - 1) / lanes
	s.bundles, s.sums = slices.Grow(s.bundles[:0], count)[:count], slices.Grow(s.sums[:0], count)[:count]
	s.team.For(count, func(_, at int) {
		bundle, sums := each.Zeros(s.bundles[at], s.X.Rows*lanes), each.Zeros(s.sums[at], len(s.blocks)*lanes)
		for lane := at * lanes; lane < min((at+1)*lanes, len(r.resids)*s.columns); lane++ {
			resid, scale, out := r.resids[lane/s.columns][lane%s.columns*s.X.Rows:], r.scales[lane/s.columns], bundle[lane%lanes:]
			for cell, holders := range s.holders {
				sum := 0.0
				for i := s.X.Starts[cell]; i < s.X.Starts[cell+1]; i++ {
					out[i*lanes] = scale * resid[i]
					sum += out[i*lanes]
				}
				for _, b := range holders {
					sums[int(b)*lanes+lane%lanes] += sum
				}
			}
		}
		s.bundles[at], s.sums[at] = bundle, sums
	})
}

// multiply fills a strip with its features' products, centred but not scaled, and with the largest of each in any lane.
func (s *screen) multiply(t *strip, features []kernel.Coordinate) {
	width := len(features)
	size := width * lanes
	t.values, t.shifts, t.peaks = t.values[:0], t.shifts[:0], each.Zeros(t.peaks, (len(s.blocks)+1)*width)
	for j := range features {
		t.values, t.shifts = append(t.values, features[j].Values), append(t.shifts, features[j].Shift)
	}
	t.byBlock = slices.Grow(t.byBlock[:0], len(s.bundles))[:len(s.bundles)]
	for at, bundle := range s.bundles {
		byBlock := each.Zeros(t.byBlock[at], len(s.blocks)*size)
		if s.X.Sparse() {
			s.multiplySparse(t, features, bundle)
		} else {
			t.byCell = each.Zeros(t.byCell, size)
		}
		for cell, holders := range s.holders {
			products := t.byCell
			if lo, hi := s.X.Span(cell); s.X.Sparse() {
				products = t.byCell[cell*size:][:size]
			} else {
				kernel.LaneDots(t.values, lo, bundle[lo*lanes:hi*lanes], products)
			}
			for _, b := range holders {
				kernel.Axpy(1, products, byBlock[int(b)*size:])
			}
		}
		for b := range s.blocks {
			peaks, own := t.peaks[b*width:][:width], t.peaks[len(s.blocks)*width:]
			if at == 0 {
				own = peaks
			}
			kernel.LanePeaks(byBlock[b*size:], t.shifts, (*[lanes]float64)(s.sums[at][b*lanes:]), t.byCell, own)
			for j := 0; at > 0 && j < width; j++ {
				peaks[j] = max(peaks[j], own[j])
			}
		}
		t.byBlock[at] = byBlock
	}
}

func (s *screen) multiplySparse(t *strip, features []kernel.Coordinate, bundle []float64) {
	size := len(features) * lanes
	t.byCell = each.Zeros(t.byCell, len(s.holders)*size)
	for j, c := range features {
		if c.Index != nil {
			kernel.SparseLaneDots(c.Index, c.Values, bundle, s.X.Starts[1:], t.byCell[j*lanes:], size)
			continue
		}
		for cell := range s.holders {
			lo, hi := s.X.Span(cell)
			kernel.LaneDots(t.values[j:j+1], lo, bundle[lo*lanes:hi*lanes], t.byCell[cell*size+j*lanes:])
		}
	}
}

// scan reports the strip's variables that the request asks for.
func (s *screen) scan(t *strip, from, to int, r *request, f *finding) {
	variables, width := r.set.variables, to-from
	next, _ := slices.BinarySearchFunc(variables, variable{feature: int32(from)}, variable.compare)
	t.slopes = each.Zeros(t.slopes, len(r.resids)*s.columns)
	mostSize := 1.0 // of slopes whose peak is 1
	if s.Together {
		mostSize = math.Sqrt(float64(s.columns))
	}
	for j := from; j < to; j++ {
		gain, share := s.features[j].Gain, s.l1Share(j)
		if r.rising {
			share = max(share, solve.LeastL1Share)
		}
		for b := range s.blocks {
			v, origin, at := variable{int32(j), int32(b)}, -1, b*width+j-from
			if next < len(variables) && variables[next] == v {
				origin = next
				next++
			}
			weight, inUse := share*s.weight(v), origin >= 0 && r.inUse[origin]
			if !inUse && !(mostSize*gain*t.peaks[at] >= r.threshold*weight) {
				continue
			}
			near := false
			for k, scale := range r.scales {
				own := t.slopes[k*s.columns:][:s.columns]
				for column := range own {
					lane := uint(k*s.columns + column)
					own[column] = gain / scale * t.byBlock[lane/lanes][uint(at)*lanes+lane%lanes]
				}
				near = near || !s.Together || scale*s.size(own) >= r.threshold*weight
			}
			if !inUse && (!near || origin < 0 && !s.allowed(v)) {
				continue
			}
			f.add(v, t.slopes, origin)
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
