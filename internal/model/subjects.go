package model

import (
	"cmp"
	"math"
	"slices"

	"example.com/riata/internal/data"
	"example.com/riata/internal/each"
)

// Subjects returns, for each row of a table, the row with which its subject's history starts. Rows are one
// subject's history if the model has an entry time, and they share its id and follow each other in time. Rows
// that overlap, as a patient's two eyes do, each stand alone.
func (m *Model) Subjects(t *data.Table) ([]int, error) {
	histories, _, err := m.histories(t)
	if err != nil {
		return nil, err
	}
	first := make([]int, t.Rows())
	for _, rows := range histories {
		for _, i := range rows {
			first[i] = rows[0]
		}
	}
	return first, nil
}

// histories returns each subject's rows in order of entry, and the entry times if any subject has several rows.
func (m *Model) histories(t *data.Table) (histories [][]int, entry []float64, err error) {
	columns, err := data.IndexColumns(t)
	if err != nil {
		return nil, nil, err
	}
	// numbers gives NaN for each row where the table lacks the column.
	numbers := func(name string) ([]float64, *data.InputError) {
		k, found := columns.At[name]
		if !found || k < 0 {
			return slices.Repeat([]float64{math.NaN()}, t.Rows()), nil
		}
		c := t.Column(k)
		return c.Numbers()
	}
	id := ""
	if m.Roles.HasSubjects() {
		id = m.Roles.ID
	}
	byID := rowsByLabel(columns, id)
	if len(byID) == t.Rows() {
		return byID, nil, nil
	}
	entry, fault := numbers(m.Roles.Entry)
	if fault != nil {
		return nil, nil, fault
	}
	stop, fault := numbers(m.Outcome)
	if fault != nil {
		return nil, nil, fault
	}
	for _, rows := range byID {
		slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(entry[a], entry[b]) })
		if followEachOther(rows, entry, stop) {
			histories = append(histories, rows)
		} else {
			histories = slices.AppendSeq(histories, slices.Chunk(rows, 1))
		}
	}
	return histories, entry, nil
}

// followEachOther reports whether each row starts after the one before, and not before that has stopped.
func followEachOther(rows []int, entry, stop []float64) bool {
	const rounding = 1e-9 // a stop and the next start may have been worked out in different ways
	for k, i := range rows[1:] {
		if !(entry[i] > entry[rows[k]]) || stop[rows[k]] > entry[i]+rounding*math.Abs(entry[i]) {
			return false
		}
	}
	return true
}

// rowsByLabel gathers the rows that share a label in the named column. Any row that has none is alone.
func rowsByLabel(columns *data.ColumnIndex, name string) (byID [][]int) {
	ids := data.Column{Codes: make([]int32, columns.Table.Rows()), Levels: []string{data.MissingLevel}}
	if k, found := columns.At[name]; found && k >= 0 && name != "" {
		ids = data.Categories(columns.Table.Column(k), slices.Repeat([]bool{true}, len(ids.Codes)))
	}
	place := slices.Repeat([]int{-1}, len(ids.Levels))
	for i, id := range ids.Codes {
		if place[id] < 0 || ids.Levels[id] == data.MissingLevel {
			place[id], byID = len(byID), append(byID, nil)
		}
		byID[place[id]] = append(byID[place[id]], i)
	}
	return byID
}

// HasSubtypes reports whether the groups are subtypes of the cases of matched sets, which controls take from their set.
func (m *Model) HasSubtypes() bool {
	return m.Family.Family().Matched && m.Roles.Group != "" && !m.SharedStrata
}

// withSubtypes gives each row of an unseen group the one group that the other rows of its matched set are in, if
// the table has the sets. A control that took the common effects alone could not be compared with its case.
func (m *Model) withSubtypes(columns *data.ColumnIndex, groups []int32) []int32 {
	if !m.HasSubtypes() {
		return groups
	}
	for _, rows := range rowsByLabel(columns, m.Roles.Strata) {
		seen := slices.DeleteFunc(each.Pick(groups, rows), func(g int32) bool { return g < 0 })
		if len(seen) == 0 || slices.Min(seen) != slices.Max(seen) {
			continue
		}
		for _, i := range rows {
			groups[i] = seen[0]
		}
	}
	return groups
}
