package memory

import (
	"slices"
	"sync"
	"weak"

	"example.com/riata/internal/data"
	"example.com/riata/internal/design"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/model"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/tune"
)

// FoldsByRow returns the fold of each of the table's rows, or -1.
func FoldsByRow(d *data.Data, o spec.Options) ([]int32, error) {
	if err := spec.CheckSole(d, o); err != nil {
		return nil, err
	}
	l := NewLayout(d, o.Threads)
	r, err := l.Response(0, o)
	if err != nil {
		return nil, err
	}
	of, err := l.Folds(r, engine.PlanFolds(o))
	if err != nil {
		return nil, err
	}
	byRow := slices.Repeat([]int32{-1}, d.Rows)
	for at, i := range l.Order {
		byRow[i] = of[at]
	}
	return byRow, nil
}

// Folds returns each row's fold, in the layout's order: those of the fold column, or else dealt ones.
func (l *Layout) Folds(r *outcome.Response, plan engine.FoldPlan) ([]int32, error) {
	if err := engine.CheckEvents(r.Family, &model.Model{Outcome: r.Name, Labels: r.Labels, Groups: l.groups(r)}); err != nil {
		return nil, err
	}
	if l.Data.Roles.Fold == "" {
		return l.Deal(r, plan)
	}
	of, folds := l.number(l.Data.Fold, r)
	if folds < 2 {
		return nil, engine.OneFold(l.Data.Roles.Fold)
	}
	return of, nil
}

func countFolds(of []int32) int {
	if of == nil {
		return 0
	}
	return int(slices.Max(of)) + 1
}

// Deal returns each row's fold under a plan. The rows of a cluster share one.
func (l *Layout) Deal(r *outcome.Response, plan engine.FoldPlan) ([]int32, error) {
	unitOf, units := l.units(r, plan.ByLabel)
	classes := max(2, len(r.Labels))
	stratumOf := func(u unit) int { return int(u.group)*classes + int(u.class) }
	sizes := make([]tune.Size, len(l.Labels)*classes)
	for k, u := range slices.Backward(units) {
		sizes[stratumOf(u)].Rows++
		sizes[stratumOf(u)].First = k
	}
	byKey := map[tune.Key]tune.Size{}
	for k, size := range sizes {
		byKey[tune.Key{Group: l.Labels[k/classes], Class: k % classes}] = size
	}
	plan.Even = plan.Even || l.Data.Roles.Cluster != ""
	dealer, err := plan.Dealer(byKey)
	if err != nil {
		return nil, err
	}
	strata, dealt := make([]*tune.Stratum, len(sizes)), make([]int32, len(units))
	for k, u := range units {
		stratum := &strata[stratumOf(u)]
		if *stratum == nil {
			*stratum = dealer.Stratum(l.Labels[u.group], int(u.class))
		}
		dealt[k] = int32((*stratum).Next())
	}
	for at, k := range unitOf {
		if k >= 0 {
			unitOf[at] = dealt[k]
		}
	}
	return unitOf, nil
}

// A unit is a row, or a cluster of rows. A cluster counts in the group of its last row, and as an event if
// it has one.
type unit struct{ group, class int32 }

// units returns each row's unit, or -1, and the units, in the order of their first rows in the table.
// byLabel orders clusters by their labels, and takes rows in the layout's order.
func (l *Layout) units(r *outcome.Response, byLabel bool) (unitOf []int32, units []unit) {
	d := l.Data
	unitOf = slices.Repeat([]int32{-1}, len(l.Order))
	ofCluster := slices.Repeat([]int32{-1}, len(d.Cluster.Levels))
	if d.Roles.Cluster != "" && byLabel {
		numbers, count := l.number(d.Cluster, r)
		for at, k := range numbers {
			if k >= 0 {
				ofCluster[d.Cluster.Codes[l.Order[at]]] = k
			}
		}
		units = make([]unit, count)
	}
	visits := make([]int, d.Rows) // each from 1, so that 0 is no row
	for at, i := range l.Order {
		if byLabel {
			i = at
		}
		visits[i] = at + 1
	}
	for _, next := range visits {
		at := next - 1
		if at < 0 || r.Weights[at] == 0 {
			continue
		}
		i, k := l.Order[at], int32(len(units))
		if d.Roles.Cluster != "" {
			known := &ofCluster[d.Cluster.Codes[i]]
			if *known < 0 {
				*known = k
			}
			k = *known
		}
		if int(k) == len(units) {
			units = append(units, unit{})
		}
		unitOf[at], units[k].class = k, max(units[k].class, int32(r.Class(at)))
		if d.Roles.Group != "" {
			units[k].group = d.Group.Codes[i]
		}
	}
	return unitOf, units
}

// number numbers, in order, the labels that a column has in the response's rows. Other rows get -1.
func (l *Layout) number(c data.Column, r *outcome.Response) (of []int32, count int) {
	numbers := make([]int32, len(c.Levels))
	for at, i := range l.Order {
		if r.Weights[at] > 0 {
			numbers[c.Codes[i]] = 1
		}
	}
	for code, present := range numbers {
		numbers[code], count = int32(count), count+int(present)
	}
	of = slices.Repeat([]int32{-1}, len(l.Order))
	for at, i := range l.Order {
		if r.Weights[at] > 0 {
			of[at] = numbers[c.Codes[i]]
		}
	}
	return of, count
}

// A folding splits a sample into folds.
type folding struct {
	// of holds each row's fold, in the layout's order, or -1 for a row that takes no part.
	of    []int32
	views []foldView
}

// A foldView is the design outside one fold. It is shared while in use, but not kept alive, because it
// holds a copy of each column that has missing values.
type foldView struct {
	sync.Mutex
	weak.Pointer[design.Design]
}

// folding returns the last job's folding, if its folds are these.
func (l *Layout) folding(of []int32) *folding {
	if l.lastFolding == nil || !slices.Equal(l.lastFolding.of, of) {
		l.lastFolding = newFolding(of)
	}
	return l.lastFolding
}

func newFolding(of []int32) *folding {
	return &folding{of, make([]foldView, countFolds(of))}
}

func (v *foldView) get(build func() *design.Design) *design.Design {
	v.Lock()
	defer v.Unlock()
	x := v.Value()
	if x == nil {
		x = build()
		v.Pointer = weak.Make(x)
	}
	return x
}
