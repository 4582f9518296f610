package export

import (
	"fmt"
	"slices"
)

// findGroups adds a step for each grouping, whose column g is an index into the model's groups, or NULL for one
// that training did not see.
func (q *query) findGroups() {
	index := map[string]int{}
	for g, group := range q.Groups {
		index[group.Name] = g
	}
	for k, column := range q.GroupColumns() {
		members := q.groupsOf(k)
		labels := make([]string, len(members))
		for at, g := range members {
			labels[at] = q.Groups[g].Label
			if q.Groupings == nil {
				labels[at] = q.Groups[g].Name
			}
		}
		levels := slices.Compact(slices.Sorted(slices.Values(labels))) // each outer group may have rows that lack an inner label
		c := q.category(column, levels)
		var rows []string
		for at, g := range members {
			level, _ := slices.BinarySearch(levels, labels[at])
			for _, spelling := range c.spellings[level] {
				rows = append(rows, fmt.Sprintf("%s, %d, %d", literal(spelling), g, index[q.Groups[g].Parent]))
			}
		}
		known := q.withValues(fmt.Sprint("labels", k), []string{"label", "g", "parent"}, rows)
		clauses, match := []string{"FROM " + q.source + " AS t"}, "LEFT JOIN "+known+" AS k ON k.label = "+c.key
		if q.Groupings != nil && q.Groupings[k].Within != "" {
			clauses, match = append(clauses, q.join(q.groupings[k-1], "o")), match+" AND k.parent = o.g"
		}
		found := selection([]string{"t." + q.row, q.groupOfRow() + " AS g"}, append(clauses, match)...)
		q.groupings = append(q.groupings, q.with(fmt.Sprint("groups", k), found))
	}
}

// groupsOf lists the groups of grouping k.
func (q *query) groupsOf(k int) (members []int) {
	for g, group := range q.Groups {
		if q.Groupings == nil || group.Grouping == q.Groupings[k].Column {
			members = append(members, g)
		}
	}
	return members
}

// groupOfRow is the group that a row's label names. Under subtypes, it is the one that its matched set has.
func (q *query) groupOfRow() string {
	if !q.HasSubtypes() {
		return "k.g"
	}
	set := text(q.Roles.Strata)
	return fmt.Sprintf("CASE WHEN NOT %s AND MIN(k.g) %s = MAX(k.g) %[2]s THEN MIN(k.g) %[2]s ELSE k.g END", oneOf(set, q.marks), "OVER (PARTITION BY "+set+")")
}
