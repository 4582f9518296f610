package structured

import (
	"math"

	"example.com/riata/internal/design"
	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

const (
	// leastScale stands in for that of an empty column.
	leastScale = 1e-150
	// The rows of a strip, and the most tasks and the entries of each in a product, were set by timing.
	stripRows, mostTasks, taskEntries = 1024, 16, 1 << 15
)

// A pack is a float32 copy of the working set's columns, row by row, with a column that is both common
// and a deviation stored once. A product with the Hessian then reads a quarter of the bytes or fewer.
// Its rounding only slows the descent: gradients and certificates come from the design itself.
type pack struct {
	groups  []packedGroup
	strips  []strip
	workers []packScratch
	partial [][]float64 // by task: the common part's sums
	stale   bool
	size    int
}

type packedGroup struct {
	cols        []int
	scales      []float64 // that the columns were divided by
	common, own []int32   // the place in cols of each of the two panels' columns
	stride      int
	cells       []float32
	curvature   []float32
}

// A strip is some of one group's rows: a share of a product for one thread.
type strip struct {
	group, lo, hi int
	own           []float64 // its sums for the group's deviations
}

type packScratch struct {
	places  []int32 // by column, plus 1
	columns []float64
	in, out []float32
}

// newPack returns nil where a pack would be no faster than the design.
func newPack(w *workingSet) *pack {
	if !kernel.FastSandwich() || !w.dense() {
		return nil
	}
	p := &pack{groups: make([]packedGroup, w.x.Groups()), workers: make([]packScratch, w.team.Size())}
	for g := range p.groups {
		rows := each.RoundUp(w.panels[g+1].Rows(), kernel.SandwichRows)
		p.groups[g].curvature = make([]float32, rows)
		for lo := 0; lo < rows && w.x.Shares[g] > 0; lo += stripRows {
			p.strips = append(p.strips, strip{group: g, lo: lo, hi: min(rows, lo+stripRows)})
		}
	}
	return p
}

// weigh takes the curvature, scaled to about 1.
func (p *pack) weigh(w *workingSet) {
	unit := float64(w.x.Rows) / w.meanCurvature[0]
	w.eachGroup(func(g int) {
		for i, c := range w.rows(w.curvature, g) {
			p.groups[g].curvature[i] = float32(c * unit)
		}
	})
}

// refresh follows a change in the working set.
func (p *pack) refresh(w *workingSet) {
	w.spread(len(p.groups), p.size/8, func(worker, g int) {
		if w.x.Shares[g] > 0 {
			p.groups[g].refresh(w, g, &p.workers[worker])
		}
	})
	p.size, p.stale = 0, false
	for i := range p.groups {
		p.size += len(p.groups[i].cols) * len(p.groups[i].curvature)
	}
}

func (pg *packedGroup) refresh(w *workingSet, g int, s *packScratch) {
	if s.places == nil {
		s.places = make([]int32, w.x.Features+1)
	}
	before := len(pg.cols)
	for k, j := range pg.cols {
		s.places[j] = int32(k + 1)
	}
	find := func(places []int32, panel *design.Panel) []int32 {
		for _, j := range panel.Cols {
			if s.places[j] == 0 {
				pg.cols = append(pg.cols, j)
				s.places[j] = int32(len(pg.cols))
			}
			places = append(places, s.places[j]-1)
		}
		return places
	}
	pg.common, pg.own = find(pg.common[:0], w.panels[0]), find(pg.own[:0], w.panels[g+1])
	for _, j := range pg.cols {
		s.places[j] = 0
	}
	if len(pg.cols) > leastRoom+(len(pg.common)+len(pg.own))*(idleShare+1)/idleShare { // too many have left the set
		pg.cols = pg.cols[:0]
		pg.refresh(w, g, s)
		return
	}
	pg.grow(before, w.x.Features+1)
	pg.fill(w.x, g, before, s)
}

// grow makes room for the columns, and keeps the first few.
func (pg *packedGroup) grow(kept, most int) {
	pg.scales = append(pg.scales[:kept], make([]float64, len(pg.cols)-kept)...)
	if len(pg.cols) <= pg.stride {
		return
	}
	// Fresh memory is dear, so a pack grows fast, and one that is nearing every column takes them all at once.
	const growth = 3
	stride := growth * len(pg.cols)
	if growth*stride > most {
		stride = most
	}
	stride = each.RoundUp(stride, kernel.SandwichColumns)
	cells := make([]float32, stride*len(pg.curvature))
	for i := range pg.curvature {
		copy(cells[i*stride:], pg.cells[i*pg.stride:][:kept])
	}
	pg.cells, pg.stride = cells, stride
}

// fill copies in the columns from first on, a cache line of each row at a time.
func (pg *packedGroup) fill(x *design.Design, g, first int, s *packScratch) {
	if first == len(pg.cols) {
		return
	}
	panel := x.Panel(g)
	rows := panel.Rows()
	for ; first < len(pg.cols); first += len(panel.Cols) {
		panel.Set(pg.cols[first:min(len(pg.cols), each.RoundUp(first+1, kernel.SandwichColumns))])
		s.columns = each.Resize(s.columns, rows*len(panel.Cols))
		var gains [kernel.SandwichColumns]float64
		for k := range panel.Cols {
			column := s.columns[k*rows:][:rows]
			panel.Column(k, column)
			pg.scales[first+k] = max(leastScale, math.Sqrt(kernel.Dot(column, column)/float64(rows)))
			gains[k] = 1 / pg.scales[first+k]
		}
		for i := range rows {
			row := pg.cells[i*pg.stride+first:][:len(panel.Cols)]
			for k := range row {
				row[k] = float32(s.columns[k*rows+i] * gains[k%len(gains)])
			}
		}
	}
}

// multiply sets w.out to the Hessian times w.in.
func (p *pack) multiply(w *workingSet) {
	if p.stale {
		p.refresh(w)
	}
	// Predictors are about this size, which float32 might not hold.
	size := math.Sqrt(w.checker.scale / w.meanCurvature[0])
	down, up := 1/size, size*w.meanCurvature[0]/float64(w.x.Rows)
	in, tasks := w.byBlock(w.in, 0), min(mostTasks, len(p.strips), 1+p.size/taskEntries)
	p.partial = each.Resize(p.partial, tasks)
	w.team.For(tasks, func(worker, task int) {
		partial, s := each.Resize(p.partial[task], len(in)), &p.workers[worker]
		p.partial[task] = partial
		clear(partial)
		for i := task * len(p.strips) / tasks; i < (task+1)*len(p.strips)/tasks; i++ {
			strip := &p.strips[i]
			pg, own := &p.groups[strip.group], w.byBlock(w.in, strip.group+1)
			width := each.RoundUp(len(pg.cols), kernel.SandwichColumns)
			v, out := each.Resize(s.in, width), each.Resize(s.out, width)
			s.in, s.out, strip.own = v, out, each.Resize(strip.own, len(own))
			clear(v)
			clear(out)
			for k, at := range pg.common {
				v[at] = float32(in[k] * down * pg.scales[at])
			}
			for k, at := range pg.own {
				v[at] += float32(own[k] * down * pg.scales[at])
			}
			kernel.Sandwich(pg.cells[strip.lo*pg.stride:], pg.stride, pg.curvature[strip.lo:strip.hi], v, out)
			for k, at := range pg.common {
				partial[k] += float64(out[at]) * pg.scales[at]
			}
			for k, at := range pg.own {
				strip.own[k] = float64(out[at]) * pg.scales[at]
			}
		}
	})
	clear(w.out)
	for _, partial := range p.partial {
		kernel.Axpy(up, partial, w.out)
	}
	for i := range p.strips {
		kernel.Axpy(up, p.strips[i].own, w.byBlock(w.out, p.strips[i].group+1))
	}
}
