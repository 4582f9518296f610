package model

import (
	"slices"

	"example.com/riata/internal/coef"
	"example.com/riata/internal/data"
	"example.com/riata/internal/each"
)

// A Grouping is one of a model's several groupings. Its groups are those that name its Column.
type Grouping struct {
	Column string `json:"column"`
	// Within names the grouping that this one is nested in, which is the one before it, or is empty.
	Within string `json:"within,omitempty"`
	// Levels is nil unless its groups' intercepts are random levels.
	Levels *Levels `json:"levels,omitempty"`
}

// GroupColumns lists the columns that hold the groups, if any do.
func (m *Model) GroupColumns() (columns []string) {
	if m.Groupings == nil && m.Roles.Group != "" {
		return []string{m.Roles.Group}
	}
	for _, grouping := range m.Groupings {
		columns = append(columns, grouping.Column)
	}
	return columns
}

// Lineage returns the groups that group g is nested in, the outermost first, and then g. Its total effects are
// the common ones plus the deviations of all these.
func (m *Model) Lineage(g int) []int {
	lineage := []int{g}
	for parent := m.Groups[g].Parent; parent != ""; parent = m.Groups[lineage[0]].Parent {
		lineage = slices.Insert(lineage, 0, slices.IndexFunc(m.Groups, func(group Group) bool { return group.Name == parent }))
	}
	return lineage
}

// parents returns the index of each group's parent, or -1.
func (m *Model) parents() []int {
	index, parents := map[string]int{}, make([]int, len(m.Groups))
	for g, group := range m.Groups {
		parents[g] = -1
		if parent, known := index[group.Parent]; known && group.Parent != "" {
			parents[g] = parent
		}
		if _, taken := index[group.Name]; !taken { // a label may spell out another group's path
			index[group.Name] = g
		}
	}
	return parents
}

// Memberships returns, for each grouping and each of a table's rows, an index into Groups, or -1 where training
// did not see the group. A group counts as unseen under any parent but its own. Without a group column, every
// row is in the one group.
func (m *Model) Memberships(t *data.Table) ([][]int32, error) {
	columns, err := data.IndexColumns(t)
	if err != nil {
		return nil, err
	}
	return m.memberships(columns)
}

func (m *Model) memberships(columns *data.ColumnIndex) (members [][]int32, err error) {
	if m.Roles.Group == "" {
		return [][]int32{make([]int32, columns.Table.Rows())}, nil
	}
	for k, name := range m.GroupColumns() {
		at, err := columns.Find(name)
		if err != nil {
			return nil, err
		}
		c := columns.Table.Column(at)
		switch {
		case m.Groupings == nil:
			members = append(members, data.Match(c, m.GroupNames()))
		case m.Groupings[k].Within == "":
			members = append(members, m.match(c, nil))
		default:
			members = append(members, m.match(c, members[k-1]))
		}
		members[k] = m.withSubtypes(columns, members[k])
	}
	return members, nil
}

// match finds each row's group in the grouping of a column, given its group in the enclosing one if there is one.
func (m *Model) match(c data.Column, outer []int32) []int32 {
	type key struct{ parent, label int32 }
	var labels []string
	codes, groups := map[string]int32{}, map[key]int32{}
	for g, parent := range m.parents() {
		group := &m.Groups[g]
		if group.Grouping != c.Name {
			continue
		}
		if _, known := codes[group.Label]; !known {
			codes[group.Label], labels = int32(len(labels)), append(labels, group.Label)
		}
		groups[key{int32(parent), codes[group.Label]}] = int32(g) + 1 // so that an absent one gives -1 below
	}
	members := data.Match(c, labels)
	for i, code := range members {
		parent := int32(-1)
		if outer != nil {
			parent = outer[i]
		}
		members[i] = groups[key{parent, code}] - 1
	}
	return members
}

// sumOver returns the sum of some groups' intercepts, and of their deviations. A negative index adds nothing.
func (m *Model) sumOver(groups ...int) (intercept float64, deviation coef.Effects) {
	for _, g := range groups {
		if g >= 0 {
			intercept, deviation = intercept+m.GroupIntercepts[g], deviation.Plus(m.Deviations[g])
		}
	}
	return intercept, deviation
}

// soundGroupings reports whether each group names a grouping, and a parent in the one that encloses it.
func (m *Model) soundGroupings() bool {
	columns := m.GroupColumns()
	for k, grouping := range m.Groupings {
		if grouping.Within != "" && (k == 0 || grouping.Within != columns[k-1]) || slices.Index(columns, grouping.Column) != k {
			return false
		}
	}
	for g, parent := range m.parents() {
		group, within := m.Groups[g], ""
		if parent >= 0 {
			within = m.Groups[parent].Grouping
		}
		k := slices.Index(columns, group.Grouping)
		if group.Parent != "" && (parent < 0 || m.Groupings == nil) || m.Groupings != nil && (k < 0 || m.Groupings[k].Within != within) {
			return false
		}
	}
	return len(m.Taus) == len(m.Groupings) && (m.Groupings == nil || len(columns) > 1 && m.Roles.Group != "") &&
		each.All(m.Groupings, func(g Grouping) bool { return g.Levels.sound() })
}

func (l *Levels) sound() bool { return l == nil || min(l.Rho, l.Variance, l.Noise) >= 0 }
