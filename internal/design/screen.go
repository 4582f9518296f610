package design

import (
	"math"
	"slices"

	"example.com/riata/internal/kernel"
	"example.com/riata/internal/parallel"
)

// Lanes is how many vectors travel together, interleaved row by row.
const Lanes = kernel.Lanes

// Limits say which gradients Screen reports: that of column j over all rows if it exceeds
// Common[j], and that over group g if it exceeds Group[g]*Deviation[j]. The column of ones is always
// reported.
type Limits struct {
	Common, Deviation, Group []float64
}

// A Visitor receives column j's gradients over group g, or All. It returns a factor on the Limits
// for the rest of its task.
type Visitor func(task, g, j int, gradient *[Lanes]float64) float64

// A Query asks for the gradients X'r of Lanes residuals that exceed Factor times the Limits in any lane.
// It keeps its working memory from one pass to the next.
type Query struct {
	X *Design
	// Resid is rows by Lanes.
	Resid  []float64
	Limits Limits
	Factor float64
	Visit  Visitor

	sums [][Lanes]float64 // of Resid, by group
	sum  [Lanes]float64
	// pooled says that no group's gradient can be reported, so that short groups need not be read apart.
	pooled bool
	strips []strip // by worker
}

// A strip is a few of a query's columns, which are read group by group.
type strip struct {
	*Query
	from, to          int
	factor            float64
	values            [][]float64
	raw, total, peaks []float64
}

// stripWidth is how many columns are read together. The values were set by timing.
func (d *Design) stripWidth() int {
	const dense, leastSparse, sparseProducts = 24, 16, 512
	if d.sparse {
		return max(leastSparse, sparseProducts/d.Groups())
	}
	return dense
}

func (d *Design) strips() int { return (d.Features + d.stripWidth() - 1) / d.stripWidth() }

// Tasks bounds a Visitor's task numbers. Tasks may run at once; each covers a run of columns, a later
// task later ones, and visits each group's columns in ascending order.
func (d *Design) Tasks() int {
	const most = 64 // enough to keep the cores evenly busy
	return max(1, min(most, d.strips(), d.Rows*d.Features/taskSize))
}

// Screen answers the queries, whose designs must be views of one Store, in one pass over it. Each piece of the
// matrix serves them all while it is in cache, and each is answered exactly as it would be alone.
func Screen(team *parallel.Team, queries ...*Query) {
	for _, q := range queries {
		q.prepare(team.Size())
	}
	d := queries[0].X
	tasks, strips, width := d.Tasks(), d.strips(), d.stripWidth()
	team.For(tasks, func(worker, task int) {
		for _, q := range queries {
			q.strips[worker].factor = q.Factor
		}
		for k := task * strips / tasks; k < (task+1)*strips/tasks; k++ {
			for _, q := range queries {
				q.strips[worker].load(k*width, min((k+1)*width, d.Features))
			}
			for g := range d.Groups() {
				for _, q := range queries {
					if !q.pooled {
						q.strips[worker].scanGroup(task, g)
					}
				}
			}
			for _, q := range queries {
				q.strips[worker].scanCommon(task)
			}
		}
	})
	for _, q := range queries {
		q.visitOnes(tasks - 1)
	}
}

func (q *Query) prepare(workers int) {
	d := q.X
	const shortGroup = 256 // rows; set by timing
	q.sums, q.sum = q.sums[:0], [Lanes]float64{}
	q.pooled = !d.sparse && d.Rows < shortGroup*d.Groups() && !slices.ContainsFunc(q.Limits.Group, func(w float64) bool { return !math.IsInf(w, 1) })
	for g := range d.Groups() {
		lo, hi := d.Span(g)
		q.sums = append(q.sums, sumLanes(q.Resid[lo*Lanes:hi*Lanes]))
		for l, sum := range q.sums[g] {
			q.sum[l] += sum
		}
	}
	width, held := min(d.stripWidth(), d.Features), 1
	if d.sparse {
		held = d.Groups() // every group's products are taken at once
	}
	for len(q.strips) < workers {
		q.strips = append(q.strips, strip{
			Query: q, values: make([][]float64, width),
			raw: make([]float64, held*width*Lanes), total: make([]float64, width*Lanes), peaks: make([]float64, width),
		})
	}
}

func (q *Query) visitOnes(task int) {
	q.Visit(task, All, q.X.Features, &q.sum)
	for g := range q.sums {
		q.Visit(task, g, q.X.Features, &q.sums[g])
	}
}

func (t *strip) load(from, to int) {
	columns := t.X.columns[from:to]
	t.from, t.to = from, to
	t.values, t.total, t.peaks = t.values[:len(columns)], t.total[:len(columns)*Lanes], t.peaks[:len(columns)]
	clear(t.total)
	for k, c := range columns {
		t.values[k] = c.values
	}
	if t.X.sparse {
		t.sparseDots(columns, t.X.Starts, t.Resid)
	}
}

// scanGroup reports a group's large gradients, and adds them all to the common ones.
func (t *strip) scanGroup(task, g int) {
	d, raw := t.X, t.raw[:len(t.total)]
	if d.counted[g] == 0 {
		return
	}
	if lo, hi := d.Starts[g], d.Starts[g+1]; d.sparse {
		raw = t.raw[g*len(raw):][:len(raw)]
	} else {
		kernel.LaneDots(t.values, lo, t.Resid[lo*Lanes:hi*Lanes], raw)
	}
	kernel.LanePeaks(raw, d.shifts[t.from:t.to], &t.sums[g], t.total, t.peaks)
	t.report(task, g, raw, t.Limits.Group[g], t.Limits.Deviation)
}

func (t *strip) scanCommon(task int) {
	var uncentred [Lanes]float64
	if t.pooled {
		kernel.LaneDots(t.values, 0, t.Resid, t.total)
		uncentred = t.sum
	}
	kernel.LanePeaks(t.total, t.X.shifts[t.from:t.to], &uncentred, t.raw[:len(t.total)], t.peaks)
	t.report(task, All, t.total, 1, t.Limits.Common)
}

func (t *strip) report(task, g int, products []float64, weight float64, limits []float64) {
	gains, limits, scale := t.X.gains[t.from:][:len(t.peaks)], limits[t.from:][:len(t.peaks)], t.factor*weight
	for k, peak := range t.peaks {
		if peak*gains[k] > scale*limits[k] {
			gradient := (*[Lanes]float64)(products[k*Lanes:])
			for l := range gradient {
				gradient[l] *= gains[k]
			}
			t.factor = t.Visit(task, g, t.from+k, gradient)
			scale = t.factor * weight
		}
	}
}

// sparseDots takes the products of every group. It reads each column from end to end, as it is stored.
func (t *strip) sparseDots(columns []column, starts []int, r []float64) {
	stride := len(columns) * Lanes
	for k, c := range columns {
		out := t.raw[k*Lanes:]
		if c.index != nil {
			kernel.SparseLaneDots(c.index, c.values, r, starts[1:], out, stride)
			continue
		}
		for g, hi := range starts[1:] {
			kernel.LaneDots(t.values[k:k+1], starts[g], r[starts[g]*Lanes:hi*Lanes], out[g*stride:])
		}
	}
}

// sumLanes returns each lane's sum over the rows of r.
func sumLanes(r []float64) (sums [Lanes]float64) {
	var a, b, c, d, e, f, g, h float64
	for ; len(r) >= Lanes; r = r[Lanes:] {
		a, b, c, d, e, f, g, h = a+r[0], b+r[1], c+r[2], d+r[3], e+r[4], f+r[5], g+r[6], h+r[7]
	}
	return [Lanes]float64{a, b, c, d, e, f, g, h}
}
