package bridge

import (
	"fmt"
	"slices"
	"strconv"

	"example.com/riata"
	"example.com/riata/internal/bridge/message"
	"example.com/riata/internal/data"
)

// matrix is the caller's x: a dense or sparse matrix, or a data frame.
type matrix struct {
	Rows, Width int
	// A column with no name is called Stem and its number, counted from First, as its language would.
	Names []string
	Stem  string
	First int
	// Frame marks the caller's whole table, which may hold the outcome and the groups beside the features.
	Frame bool
	// Dense holds the numeric and logical columns end to end, and Text the others, by ascending Position.
	Dense   message.InPlace[float64]
	Text    []column
	Logical []int // positions
	// Index holds the frame's named row labels, which are not among its columns.
	Index  []column
	Sparse *struct {
		ColStart []int
		RowIndex message.InPlace[int32]
		Values   message.InPlace[float64]
	}
}

// names returns every column's name.
func (x *matrix) names() []string {
	all := make([]string, x.Width)
	copy(all, x.Names)
	for k, name := range all {
		all[k] = validText(name)
		if name == "" {
			all[k] = x.Stem + strconv.Itoa(x.First+k)
		}
	}
	return all
}

// table lays a riata.Table over the shared memory.
type table struct {
	riata.Table
	rows  int
	names []string
	// frame marks the caller's whole table, and framed counts the first of Columns that it gave.
	frame  bool
	framed int
	// marks gives the marks of a column, by its name.
	marks func(name string) riata.Marks
}

func newTable(x *matrix, marks func(name string) riata.Marks) (*table, error) {
	if x.Rows < 0 || x.Width < 0 {
		return nil, message.ErrDamaged
	}
	t := &table{rows: x.Rows, names: x.names(), frame: x.Frame, marks: marks}
	fill := t.fillDense
	if x.Sparse != nil {
		fill = t.fillSparse
	}
	if err := fill(x); err != nil {
		return nil, err
	}
	for k := range x.Index {
		x.Index[k].Declared = riata.DeclaredIndex
		if _, err := t.add("the index", &x.Index[k]); err != nil {
			return nil, err
		}
	}
	if x.Frame {
		t.framed = len(t.Columns)
	}
	return t, nil
}

func (t *table) fillSparse(x *matrix) error {
	s, missing := x.Sparse, t.marks("").Missing
	if slices.Contains(missing, "0") {
		return &riata.InputError{Problem: "0 cannot stand for a missing value in a sparse matrix", Setting: "missing"}
	}
	if len(s.ColStart) != x.Width+1 || !slices.IsSorted(s.ColStart) || s.ColStart[0] < 0 ||
		s.ColStart[x.Width] > min(len(s.RowIndex), len(s.Values)) {
		return &riata.InputError{Problem: "the sparse matrix is malformed"}
	}
	values := data.WithMarks(riata.Numbers("", s.Values), missing, nil).Values
	t.Sparse = &riata.Sparse{Names: slices.Clip(t.names), Rows: x.Rows, ColStart: s.ColStart, RowIndex: s.RowIndex, Values: values}
	return nil
}

func (t *table) fillDense(x *matrix) error {
	const roles = 16 // room for add, so that a wide table is not copied
	t.Columns = make([]riata.Column, x.Width, x.Width+roles)
	missing := t.marks("").Missing
	dense, text := x.Dense, x.Text
	for k, name := range t.names {
		switch {
		case len(text) > 0 && text[0].Position == k:
			var err error
			t.Columns[k], err = t.read(name, name, &text[0])
			if err != nil {
				return err
			}
			text = text[1:]
		case len(dense) < x.Rows:
			return message.ErrDamaged
		default:
			t.Columns[k] = data.WithMarks(riata.Numbers(name, dense[:x.Rows:x.Rows]), missing, nil)
			dense = dense[x.Rows:]
		}
	}
	for _, k := range x.Logical {
		if k < 0 || k >= x.Width {
			return message.ErrDamaged
		}
		t.Columns[k].Declared = riata.DeclaredLogical
	}
	if len(dense)+len(text) > 0 {
		return message.ErrDamaged
	}
	return nil
}

// read returns the argument called role as a column, with the marks of the column called name.
func (t *table) read(role, name string, c *column) (riata.Column, error) {
	read, err := c.read(name, t.rows, t.marks(name))
	if err == nil && (read.Len() != t.rows || read.IsText() && len(read.Codes) != t.rows) {
		err = &riata.InputError{Problem: fmt.Sprintf("%s has %d values, but the data have %d rows", role, read.Len(), t.rows)}
	}
	return read, err
}

// add makes the argument called role a column of the table, unless the table holds it under its name
// already, and returns the column's name.
func (t *table) add(role string, c *column) (string, error) {
	return t.addUnless(role, c, t.namesake)
}

// take is add for a role that is no feature, and so also finds a copy in the frame under another name.
// Without this, an outcome passed as d$y or df.y.values would be its own best feature.
func (t *table) take(role string, c *column) (string, error) {
	return t.addUnless(role, c, func(given *riata.Column) string {
		if name := t.namesake(given); name != "" {
			return name
		}
		return t.copyInFrame(given)
	})
}

// addUnless adds the column unless find names one that stands for it.
func (t *table) addUnless(role string, c *column, find func(*riata.Column) string) (string, error) {
	if c == nil {
		return "", nil
	}
	if c.isReference() {
		return validText(c.Name), nil
	}
	given, err := t.read(role, validText(c.Name), c)
	if err != nil {
		return "", err
	}
	held := ""
	if c.hasCells() {
		held = find(&given)
	}
	if held != "" {
		k := t.position(held)
		if k >= 0 && given.Declared == riata.DeclaredCategory { // the argument's order of levels is the one meant
			given.Name = held
			t.Columns[k] = given
		}
		return held, nil
	}
	if given.Name == "" {
		given.Name = role
	}
	for slices.Contains(t.names, given.Name) {
		given.Name += "_"
	}
	t.Columns, t.names = append(t.Columns, given), append(t.names, given.Name)
	return given.Name, nil
}

// position returns the index in Columns of the one with this name, or -1.
func (t *table) position(name string) int {
	return slices.IndexFunc(t.Columns, func(c riata.Column) bool { return c.Name == name })
}

// column returns the table's column of this name, writing a sparse one out in full.
func (t *table) column(name string) (c riata.Column, found bool) {
	if !slices.Contains(t.names, name) {
		return c, false
	}
	return t.Column(slices.Index(t.Names(), name)), true
}

// namesake returns given's name if the table has the same cells under it.
func (t *table) namesake(given *riata.Column) string {
	held, found := t.column(given.Name)
	if found && sameCells(&held, given) {
		return held.Name
	}
	return ""
}

// copyInFrame names the frame's first column with the same cells as given, if there is one.
func (t *table) copyInFrame(given *riata.Column) string {
	for k := range t.Columns[:t.framed] {
		if sameCells(&t.Columns[k], given) {
			return t.Columns[k].Name
		}
	}
	if !t.frame || t.Sparse == nil {
		return ""
	}
	values, fault := given.Numbers()
	if fault != nil {
		return ""
	}
	filled := 0
	for _, v := range values {
		if v != 0 {
			filled++
		}
	}
	for j, name := range t.Sparse.Names {
		if holdsAll(t.Sparse, j, values, filled) {
			return name
		}
	}
	return ""
}

// holdsAll reports whether a sparse column equals values, of which filled are not zero.
func holdsAll(s *riata.Sparse, j int, values []float64, filled int) bool {
	rows, entries := s.Column(j)
	for k, i := range rows {
		if i < 0 || int(i) >= len(values) || !sameNumber(entries[k], values[i]) {
			return false
		}
		if entries[k] != 0 {
			filled--
		}
	}
	return filled == 0
}

// supply gives the table the column that a model knows as name, from the argument called role.
func (t *table) supply(role string, c *column, name string) error {
	switch {
	case c == nil && (name == "" || slices.Contains(t.names, name)):
		return nil
	case c == nil:
		return &riata.InputError{Problem: fmt.Sprintf("the model was fitted with %s, so new rows need that too", role),
			Hint: fmt.Sprintf("pass %s, or a column %q", role, name)}
	case name == "":
		return &riata.InputError{Problem: "the model was fitted without " + role}
	}
	supplied, err := t.resolve(role, c, name)
	if err != nil {
		return err
	}
	k := t.position(name)
	switch {
	case k >= 0:
		t.Columns[k] = supplied
		return nil
	case slices.Contains(t.names, name): // a sparse column gives way
		t.Sparse.Names[slices.Index(t.Sparse.Names, name)] = ""
	}
	t.Columns, t.names = append(t.Columns, supplied), append(t.names, name)
	return nil
}

// supplyIfGiven is supply for a role that new rows may lack.
func (t *table) supplyIfGiven(role string, c *column, name string) error {
	if c == nil {
		return nil
	}
	return t.supply(role, c, name)
}

// resolve returns the cells that an argument holds or refers to, under a name.
func (t *table) resolve(role string, c *column, name string) (riata.Column, error) {
	if !c.isReference() {
		return t.read(role, name, c)
	}
	held, found := t.column(validText(c.Name))
	if !found {
		return held, &riata.InputError{Problem: fmt.Sprintf("there is no column %q", c.Name)}
	}
	held.Name = name
	return held, nil
}
