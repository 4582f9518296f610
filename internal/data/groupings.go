package data

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Partition is one of several groupings of the rows. Its groups are in the order of their parents, and then
// of their labels.
type Partition struct {
	Column string `json:"column"`
	// Within names the grouping that this one is nested in, which is the one before it, or is empty.
	Within string `json:"within,omitempty"`
	// Labels holds each group's label in Column. Names holds a name that no other grouping's group has.
	Labels []string `json:"labels"`
	Names  []string `json:"names"`
	// Parents holds each group's index in the grouping Within, and is nil if there is none.
	Parents []int32 `json:"parents,omitempty"`
	// OfCell holds the group of each cell, which is a distinct combination of all the groupings' labels.
	OfCell []int32 `json:"of_cell"`
}

// nestings returns the columns of each of the crossed groupings, the outermost first.
func (r Roles) nestings(columns []string) (nestings [][]string) {
	for _, given := range append([]string{r.Group}, r.Crossed...) {
		if given != "" {
			nestings = append(nestings, splitNesting(given, columns))
		}
	}
	return nestings
}

// splitNesting splits A/B at each slash that is not part of a column's own name.
func splitNesting(given string, columns []string) []string {
	if slices.Contains(columns, given) {
		return []string{given}
	}
	for at := strings.LastIndexByte(given, '/'); at > 0; at = strings.LastIndexByte(given[:at], '/') {
		if slices.Contains(columns, given[:at]) && at+1 < len(given) {
			return append([]string{given[:at]}, splitNesting(given[at+1:], columns)...)
		}
	}
	if outer, inner, _ := strings.Cut(given, "/"); outer != "" && slices.Contains(columns, inner) {
		return []string{outer, inner} // so that the error names the column that is lacking
	}
	return []string{given}
}

// GroupColumns returns the columns that Group and Crossed name, among those of a table.
func (r Roles) GroupColumns(columns []string) []string { return slices.Concat(r.nestings(columns)...) }

// checkGroupings refuses groupings that no table could have.
func (r Roles) checkGroupings(columns []string) error {
	if r.Group == "" && len(r.Crossed) > 0 {
		return &InputError{Problem: "there are crossed groupings, but no first one for them to cross", Setting: "group"}
	}
	named := r.GroupColumns(columns)
	for k, name := range named {
		if slices.Contains(named[:k], name) {
			return &InputError{Column: name, Problem: "is named as a grouping twice", Setting: "group"}
		}
	}
	return nil
}

// CheckOneGrouping refuses nested and crossed groupings on behalf of the named backend.
func (r Roles) CheckOneGrouping(columns []string, backend string) error {
	switch {
	case len(r.Crossed) > 0:
		return &InputError{Problem: backend + " does not support crossed groupings", Setting: "group"}
	case len(r.GroupColumns(columns)) > 1:
		return &InputError{Problem: backend + " does not support nested groups", Setting: "group"}
	}
	return nil
}

// groupColumns returns the roles' nestings. Where the table's columns were not known, there is one grouping.
func (d *Data) groupColumns() [][]string {
	if d.nestings == nil {
		return d.Roles.nestings(nil)
	}
	return d.nestings
}

// foldColumn names the column that gives the folds, unless the groups do.
func (d *Data) foldColumn() string {
	if d.Roles.Fold == d.Roles.Group {
		return ""
	}
	return d.Roles.Fold
}

// readGroups sets Group and, if there are several, Groupings. It returns the first grouping's own column.
func (d *Data) readGroups(column func(name string) Column, used []bool) (first Column, err error) {
	var columns []Column
	for _, nesting := range d.groupColumns() {
		for depth, name := range nesting {
			c := Categories(column(name), used)
			columns = append(columns, c)
			if depth == 0 {
				d.Groupings = append(d.Groupings, Partition{Column: name})
				continue
			}
			if err := checkNested(columns[len(columns)-2], c); err != nil {
				return first, err
			}
			d.Groupings = append(d.Groupings, Partition{Column: name, Within: nesting[depth-1]})
		}
	}
	if len(columns) == 1 {
		d.Group, d.Groupings = columns[0], nil
		return d.Group, nil
	}
	var codes [][]int32
	d.Group, codes = Cells(columns...)
	for k := range d.Groupings {
		var outer *Partition
		if d.Groupings[k].Within != "" {
			outer = &d.Groupings[k-1]
		}
		d.Groupings[k].number(columns[k].Levels, codes[k], outer)
	}
	return columns[0], nil
}

// checkNested refuses a label of the inner column that lies in two of the outer's groups. Rows that lack
// an inner label form a group within each outer one.
func checkNested(outer, inner Column) error {
	parents := slices.Repeat([]int32{-1}, len(inner.Levels))
	for i, code := range inner.Codes {
		if code < 0 || inner.Levels[code] == MissingLevel {
			continue
		}
		parent := parents[code]
		if parent >= 0 && parent != outer.Codes[i] && (outer.Levels[parent] == MissingLevel || outer.Levels[outer.Codes[i]] == MissingLevel) {
			return &InputError{
				Column: outer.Name, Setting: "group",
				Problem: fmt.Sprintf("is missing in some rows of %.60q, but not in others", inner.Levels[code]), Hint: "fill it in from those others",
			}
		}
		if parent >= 0 && parent != outer.Codes[i] {
			return &InputError{
				Column: inner.Name, Row: i + 1, Setting: "group",
				Problem: fmt.Sprintf("is not nested in %q, since %.60q lies in both %.60q and %.60q",
					outer.Name, inner.Levels[code], outer.Levels[parent], outer.Levels[outer.Codes[i]]),
				Hint: "name the outer column first, cross the two if they do not nest, or give different groups different labels",
			}
		}
		parents[code] = outer.Codes[i]
	}
	return nil
}

// Cells returns a column with a level for each combination of the levels of some categories, in their order, and
// each cell's code in each of them. A row that has the code -1 in the first keeps it.
func Cells(columns ...Column) (cells Column, codes [][]int32) {
	cells = Column{Name: columns[0].Name, Codes: columns[0].Codes}
	for _, c := range columns[1:] {
		cells.Name += ", " + c.Name
		cells.Codes, _ = numberPairs(cells.Codes, c.Codes)
	}
	count := int(slices.Max(cells.Codes)) + 1
	cells.Levels, codes = make([]string, count), make([][]int32, len(columns))
	for k, c := range columns {
		codes[k] = make([]int32, count)
		for i, cell := range cells.Codes {
			if cell >= 0 {
				codes[k][cell] = c.Codes[i]
			}
		}
		for cell, code := range codes[k] {
			if k > 0 {
				cells.Levels[cell] += ", "
			}
			cells.Levels[cell] += groupName(c.Name, c.Levels[code])
		}
	}
	return cells, codes
}

// numberPairs numbers the distinct pairs of codes in sorted order, and lists them. A first code of -1 gets -1.
func numberPairs(first, second []int32) (numbers []int32, pairs [][2]int32) {
	index := map[[2]int32]int32{}
	for i, code := range first {
		if code >= 0 {
			index[[2]int32{code, second[i]}] = 0
		}
	}
	pairs = slices.SortedFunc(maps.Keys(index), func(a, b [2]int32) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	for k, pair := range pairs {
		index[pair] = int32(k)
	}
	numbers = slices.Repeat([]int32{-1}, len(first))
	for i, code := range first {
		if code >= 0 {
			numbers[i] = index[[2]int32{code, second[i]}]
		}
	}
	return numbers, pairs
}

func groupName(column, label string) string { return column + "=" + label }

// number lists the partition's groups, given each cell's code among the column's levels. outer may be nil.
func (p *Partition) number(levels []string, codes []int32, outer *Partition) {
	parents := make([]int32, len(codes))
	if outer != nil {
		parents = outer.OfCell
	}
	var pairs [][2]int32
	p.OfCell, pairs = numberPairs(parents, codes)
	for _, pair := range pairs {
		parent, label := pair[0], levels[pair[1]]
		name := groupName(p.Column, label)
		if outer != nil {
			name, p.Parents = outer.Names[parent]+"/"+name, append(p.Parents, parent)
		}
		p.Labels, p.Names = append(p.Labels, label), append(p.Names, name)
	}
}

// Ungrouped returns the data without their groups. It copies nothing.
func (d *Data) Ungrouped() *Data {
	plain := *d
	plain.Roles.Group, plain.Roles.Crossed, plain.Group, plain.Groupings, plain.nestings = "", nil, Column{}, nil, nil
	return &plain
}
