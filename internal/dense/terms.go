package dense

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/curve"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/parallel"
)

// A class is a run of terms that no set divides.
type class int

const (
	constant class = iota
	free
	slopes
	curves
	classes
)

// A scope says which coefficients a Set holds: the common ones or the groups' own, of some classes.
type scope struct {
	first, last class
	grouped     bool
}

var scopes = [sets]scope{
	CommonSlopes: {slopes, slopes, false},
	GroupLevels:  {constant, constant, true},
	GroupSlopes:  {free, slopes, true},
	CommonCurves: {curves, curves, false},
	GroupCurves:  {curves, curves, true},
}

var groupedSets = [...]Set{GroupLevels, GroupSlopes, GroupCurves}

// kind returns the set of the first grouping that s is the like of.
func (s Set) kind() Set {
	if s < sets {
		return s
	}
	return groupedSets[int(s-sets)%len(groupedSets)]
}

// grouping is negative for a common set.
func (s Set) grouping() int {
	switch {
	case s >= sets:
		return 1 + int(s-sets)/len(groupedSets)
	case scopes[s].grouped:
		return 0
	}
	return -1
}

// A part is the constant, a column's slope, or its curve.
type part struct {
	column int
	knots  curve.Knots
	first  int // term
}

func (p part) width() int {
	if p.knots != nil {
		return curve.Terms
	}
	return 1
}

// terms is the matrix T, as a recipe for its columns.
type terms struct {
	*Problem
	parts [classes][]part
	// Class c is terms bounds[c]:bounds[c+1].
	bounds [classes + 1]int
	// Term j is (x - centers[j]) / scales[j], with means[j] for a missing x. squares[j] is its mean square.
	// Writing a term sets these.
	means, centers, scales, squares []float64
}

// newTerms lays out the slopes of the given columns, and a curve for each column that has knots.
func newTerms(p *Problem, columns []int, knots []curve.Knots) *terms {
	t := &terms{Problem: p}
	t.parts[constant] = []part{{column: -1}}
	for _, j := range columns {
		c := slopes
		if p.Columns[j].Free {
			c = free
		}
		t.parts[c] = append(t.parts[c], part{column: j})
		if knots[j] != nil {
			t.parts[curves] = append(t.parts[curves], part{column: j, knots: knots[j]})
		}
	}
	width := 0
	for c, parts := range t.parts {
		for k := range parts {
			parts[k].first = width
			width += parts[k].width()
		}
		t.bounds[c+1] = width
	}
	stats := newMatrix(4, width)
	t.means, t.centers, t.scales, t.squares = stats[0], stats[1], stats[2], stats[3]
	return t
}

func (p *Problem) rows() int    { return len(p.Weights) }
func (p *Problem) groups() int  { return len(p.Starts) - 1 }
func (p *Problem) columns() int { return max(1, p.Classes) }
func (t *terms) width() int     { return t.bounds[classes] }

func (p *Problem) groupings() int {
	if p.Blocks == nil {
		return 1
	}
	return 1 + p.Blocks[len(p.Blocks)-1].Grouping
}

// span returns the terms of a set.
func (t *terms) span(s Set) (lo, hi int) {
	return t.bounds[scopes[s.kind()].first], t.bounds[scopes[s.kind()].last+1]
}

// expand writes x in every row.
func (c *Column) expand(out []float64) {
	if c.Rows == nil {
		copy(out, c.Values)
		return
	}
	clear(out)
	for k, i := range c.Rows {
		out[i] = c.Values[k]
	}
}

// pick writes x in the given rows.
func (c *Column) pick(rows []int, out []float64) {
	for k, i := range rows {
		at, stored := i, true
		if c.Rows != nil {
			at, stored = slices.BinarySearch(c.Rows, int32(i))
		}
		out[k] = 0
		if stored {
			out[k] = c.Values[at]
		}
	}
}

// write sets the first columns of out to a part's terms.
func (t *terms) write(p part, out matrix) {
	if p.column < 0 {
		for i := range out[0] {
			out[0][i] = 1
		}
		t.setTerm(p.first, out[0], 1, 0, 1)
		return
	}
	c := &t.Columns[p.column]
	c.expand(out[0])
	if p.knots == nil {
		t.setTerm(p.first, out[0], c.Mean, c.Center, c.Scale)
		return
	}
	p.knots.Expand(out[0], out)
	for k, x := range out[:curve.Terms] {
		mean, center := meanOfPresent(x, t.Weights), 0.0
		if t.Intercept || t.Loss.Traits().ShiftInvariant {
			center = mean
		}
		t.setTerm(p.first+k, x, mean, center, 1)
	}
}

func (t *terms) setTerm(j int, x []float64, mean, center, scale float64) {
	standardise(x, mean, center, scale)
	t.means[j], t.centers[j], t.scales[j] = mean, center, scale
	_, t.squares[j], _, _ = kernel.Summary(x, t.Weights, 0)
}

func standardise(x []float64, mean, center, scale float64) {
	gain := 1 / scale
	for i, v := range x {
		if v-v != 0 { // missing, or infinite in a row that takes no part
			v = mean
		}
		x[i] = (v - center) * gain
	}
}

func meanOfPresent(x, weights []float64) float64 {
	sum, weight := kernel.Dot(x, weights), floats.Sum(weights)
	if math.IsNaN(sum) {
		sum, weight = 0, 0
		for i, v := range x {
			if !math.IsNaN(v) {
				sum += weights[i] * v
				weight += weights[i]
			}
		}
	}
	return sum / weight
}

// eachBundle writes all terms, a few at a time, and visits them with the number of the first. Visits may
// run concurrently.
func (t *terms) eachBundle(team *parallel.Team, visit func(first int, columns matrix)) {
	var bundles [][]part
	for _, parts := range t.parts {
		if len(parts) > 0 {
			bundles = slices.AppendSeq(bundles, slices.Chunk(parts, curve.Terms/parts[0].width()))
		}
	}
	scratch := make([]matrix, team.Size())
	team.For(len(bundles), func(worker, task int) {
		if scratch[worker] == nil {
			scratch[worker] = newMatrix(curve.Terms, t.rows())
		}
		written := 0
		for _, p := range bundles[task] {
			t.write(p, scratch[worker][written:])
			written += p.width()
		}
		visit(bundles[task][0].first, scratch[worker][:written])
	})
}

// byRow returns T.
func (t *terms) byRow(team *parallel.Team) matrix {
	rows := newMatrix(t.rows(), t.width())
	t.eachBundle(team, func(first int, columns matrix) {
		for i, row := range rows {
			row = row[first:][:len(columns)]
			for k, column := range columns {
				row[k] = column[i]
			}
		}
	})
	return rows
}

// describe lists the terms after the constant.
func (t *terms) describe() []Term {
	all := make([]Term, 0, t.width()-1)
	for _, p := range slices.Concat(t.parts[free:]...) {
		for k := range p.width() {
			all = append(all, Term{Column: p.column, Knots: p.knots, Order: k, Mean: t.means[p.first+k]})
		}
	}
	return all
}

// unscale turns coefficients of T into Coefficients, in place. It clears those of classes whose variance is 0.
func (t *terms) unscale(b []float64, variances [classes]float64) Coefficients {
	for c, variance := range variances {
		if variance == 0 {
			clear(b[t.bounds[c]:t.bounds[c+1]])
		}
	}
	for j := range b {
		b[j] /= t.scales[j]
	}
	return Coefficients{Intercept: b[0] - kernel.Dot(b, t.centers), Values: b[1:]}
}
