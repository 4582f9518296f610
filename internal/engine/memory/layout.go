package memory

import (
	"math"
	"slices"
	"sync"

	"example.com/riata/internal/data"
	"example.com/riata/internal/design"
	"example.com/riata/internal/each"
	"example.com/riata/internal/spec"
)

// A Layout is the data's rows in use, ordered by group as the solver needs them.
type Layout struct {
	Data *data.Data
	// Order lists the data's rows. Group g is Order[Starts[g]:Starts[g+1]], and is named Labels[g].
	Order, Starts []int
	Labels        []string
	store         func() *design.Store
	// The next job reuses these if its rows, and its folds, are the same as the last one's.
	lastWeights []float64
	lastView    *design.Design
	lastFolding *folding
}

// NewLayout orders the rows by group, and otherwise leaves them as they are.
func NewLayout(d *data.Data, threads int) *Layout {
	rows := d.UsedRows()
	l := &Layout{Data: d, Order: rows, Starts: []int{0, len(rows)}, Labels: []string{""}}
	if d.Roles.Group != "" {
		l.Labels = d.Group.Levels
		l.Order, l.Starts = make([]int, len(rows)), make([]int, len(l.Labels)+1)
		for _, i := range rows {
			l.Starts[d.Group.Codes[i]+1]++
		}
		for g := range l.Labels {
			l.Starts[g+1] += l.Starts[g]
		}
		next := slices.Clone(l.Starts)
		for _, i := range rows {
			l.Order[next[d.Group.Codes[i]]] = i
			next[d.Group.Codes[i]]++
		}
	}
	l.store = sync.OnceValue(func() *design.Store {
		if s := l.Data.Sparse; s != nil {
			return design.NewSparse(s.ColStart, s.RowIndex, s.Values, s.Rows, l.Order, l.Starts)
		}
		return design.NewDense(l.Data.Dense, l.Data.DenseRows(l.Order), l.Starts, threads)
	})
	return l
}

// Gather returns values given by the data's row in the layout's order. Nil stays nil.
func (l *Layout) Gather(values []float64) []float64 { return each.Pick(values, l.Order) }

// Scatter undoes Gather, into the given slice. Both may hold several columns, one after the other.
func (l *Layout) Scatter(values, byRow []float64) {
	for column := range slices.Chunk(values, len(l.Order)) {
		for at, i := range l.Order {
			byRow[i] = column[at]
		}
		byRow = byRow[l.Data.Rows:]
	}
}

// View returns the features under the given weights.
func (l *Layout) View(weights []float64, o spec.Options, threads int) *design.Design {
	center := !o.NoIntercept || o.Family.For(l.Data.Roles).Family().Relative() // a baseline absorbs the shift, and a large mean would cost digits
	return l.store().View(weights, design.ViewOptions{Center: center, Scale: !o.NoStandardize, Threads: threads})
}

// whole returns the view under one outcome's weights, which are 0 for the rows that take no part.
func (l *Layout) whole(weights []float64, o spec.Options) (*design.Design, error) {
	if slices.Equal(l.lastWeights, weights) {
		return l.lastView, nil
	}
	x := l.View(weights, o, o.Threads)
	for j, mean := range x.Means {
		if sum := mean*mean + x.Scales[j]; math.IsNaN(sum) || math.IsInf(sum, 0) {
			return nil, l.hugeValue(j)
		}
	}
	l.lastWeights, l.lastView, l.lastFolding = weights, x, nil
	return x, nil
}

// hugeValue names the value that kept feature j from having a finite mean or spread.
func (l *Layout) hugeValue(j int) error {
	values := l.Data.Feature(j)
	row, largest := 0, 0.0
	for _, i := range l.Order {
		if size := math.Abs(values[i]); size > largest {
			row, largest = i, size
		}
	}
	return data.OutOfRange(l.Data.Encoding.Features()[j], row, values[row])
}
