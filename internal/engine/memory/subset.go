package memory

import (
	"example.com/riata/internal/data"
	"example.com/riata/internal/each"
)

// GroupData returns a function that gives one group's rows as data of their own, with no group column.
// Each call takes time in proportion to that group alone.
func (l *Layout) GroupData() func(g int) *data.Data {
	d := l.Data
	var entries [][]sparseEntry
	if d.Sparse != nil {
		entries = l.entriesByGroup()
	}
	return func(g int) *data.Data {
		rows := l.Order[l.Starts[g]:l.Starts[g+1]]
		own := &data.Data{
			Rows: len(rows), Roles: d.Roles, Encoding: d.Encoding, Outcomes: []data.Column{data.PickRows(d.Outcomes[0], rows)},
			Fold: data.PickRows(d.Fold, rows), Cluster: data.PickRows(d.Cluster, rows), Event: data.PickRows(d.Event, rows), Strata: data.PickRows(d.Strata, rows),
			Weights: each.Pick(d.Weights, rows), Offset: each.Pick(d.Offset, rows), Entry: each.Pick(d.Entry, rows),
		}
		own.Roles.Group, own.Roles.Crossed = "", nil
		stored := d.DenseRows(rows)
		for _, values := range d.Dense {
			own.Dense = append(own.Dense, each.Pick(values, stored))
		}
		if d.Sparse != nil {
			own.Sparse = sparseOf(entries[g], d.Sparse.Names, len(rows))
		}
		return own
	}
}

type sparseEntry struct {
	row, column int32
	value       float64
}

// entriesByGroup splits the sparse features' entries among the groups, by column and then by row within
// the group.
func (l *Layout) entriesByGroup() [][]sparseEntry {
	d := l.Data
	position := make([]int, d.Rows) // from 1, so that 0 is a row outside the layout
	for at, i := range l.Order {
		position[i] = at + 1
	}
	entries := make([][]sparseEntry, len(l.Labels))
	for j := range d.Sparse.Names {
		rows, values := d.Sparse.Column(j)
		for k, i := range rows {
			if g := d.Group.Codes[i]; position[i] > 0 {
				entries[g] = append(entries[g], sparseEntry{int32(position[i] - 1 - l.Starts[g]), int32(j), values[k]})
			}
		}
	}
	return entries
}

func sparseOf(entries []sparseEntry, names []string, rows int) *data.Sparse {
	s := &data.Sparse{Names: names, Rows: rows, ColStart: make([]int, len(names)+1), RowIndex: make([]int32, len(entries)), Values: make([]float64, len(entries))}
	for k, entry := range entries {
		s.ColStart[entry.column+1]++
		s.RowIndex[k], s.Values[k] = entry.row, entry.value
	}
	for j := range names {
		s.ColStart[j+1] += s.ColStart[j]
	}
	return s
}
