// Package intake turns a site's own table into its piece of the joined table: it vets the table,
// agrees the columns with the other sites, matches the rows and encodes them.
package intake

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/match"
	"example.com/riata/federate/study"
	"example.com/riata/internal/names"
)

// Local is a site's table once it has passed the checks that need no other site.
type Local struct {
	// file holds every column, and columns those that the owner allows.
	file, columns []riata.Column
	notes         []riata.Note
	// mergedInto holds, for each category, the level that its rare ones have joined.
	mergedInto map[string]string
	// order lists the table's rows by id, and ids follows it.
	order []int
	ids   []string
	// people is in the file's order.
	people job.People
}

// CompareIDs gives the order of the joined table's rows: shorter ids first, and then by their bytes. That
// sorts both 9 before 10 and r009 before r010.
func CompareIDs(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }

// Vet checks a table, and puts its rows in the order of their ids. Without ids the order is the file's.
// allowed is the approval's list of columns.
func Vet(s *study.Study, t *riata.Table, notes []riata.Note, allowed []string) (*Local, error) {
	l := &Local{columns: denseColumns(t), notes: notes, order: make([]int, t.Rows())}
	for i := range l.order {
		l.order[i] = i
	}
	switch {
	case len(l.order) == 0:
		return nil, job.Refuse("its table has no rows")
	case len(l.order) > match.MaxIDs:
		return nil, job.Refuse("its table has more than %d rows", match.MaxIDs)
	}
	l.file = l.columns
	l.restrict(s.Roles, allowed)
	if s.Split == study.Rows {
		if _, _, err := s.Roles.Resolve(l.names()); err != nil {
			return nil, job.Refuse("%v", err)
		}
	}
	if s.Roles.ID == "" {
		l.recognise("")
		return l, nil
	}
	id := l.column(s.Roles.ID)
	if id == nil {
		return nil, job.Refuse("%v", &riata.InputError{
			Problem: fmt.Sprintf("its table has no id column %q", s.Roles.ID), Hint: names.Hint(s.Roles.ID, l.names()),
		})
	}
	ids := labels(id)
	if err := requireDistinct(ids); err != nil {
		return nil, err
	}
	slices.SortFunc(l.order, func(a, b int) int { return CompareIDs(ids[a], ids[b]) })
	l.ids = take(ids, l.order)
	l.recognise(s.Roles.ID)
	return l, nil
}

// restrict forgets the columns that the owner has not allowed, so that not even their names leave the site.
// One that the study drops by name stays, since it is never read, and the study would miss it.
func (l *Local) restrict(roles riata.Roles, allowed []string) {
	if allowed == nil {
		return
	}
	header := l.names()
	withRole := slices.Concat(roles.Outcomes, []string{roles.Group, roles.Weights, roles.Offset, roles.Fold, roles.Event})
	stays := make([]bool, len(header))
	for k, name := range header {
		stays[k] = name == roles.ID || slices.Contains(roles.Drop, name) && !slices.Contains(withRole, name)
	}
	for _, pattern := range allowed {
		for _, k := range names.Select(pattern, header) {
			stays[k] = true
		}
	}
	l.columns, l.notes = keep(l.columns, stays), nil
}

func denseColumns(t *riata.Table) []riata.Column {
	columns := slices.Clone(t.Columns)
	if s := t.Sparse; s != nil {
		for j, name := range s.Names {
			values := make([]float64, s.Rows)
			for k := s.ColStart[j]; k < s.ColStart[j+1]; k++ {
				values[s.RowIndex[k]] = s.Values[k]
			}
			columns = append(columns, riata.Numbers(name, values))
		}
	}
	return columns
}

// requireDistinct keeps the row numbers for the owner, and names no id at all.
func requireDistinct(ids []string) error {
	first := make(map[string]int, len(ids))
	for i, id := range ids {
		loose := match.Loose(id)
		earlier, repeated := first[loose]
		switch {
		case loose == "":
			return fmt.Errorf("%w (row %d)", job.Refuse("its table has a row with no id"), i+1)
		case repeated && ids[earlier] == id:
			return fmt.Errorf("%w (rows %d and %d)", job.Refuse("its table has repeated ids"), earlier+1, i+1)
		case repeated:
			return fmt.Errorf("%w (rows %d and %d)", job.Refuse("its table has ids that differ only in spacing"), earlier+1, i+1)
		}
		first[loose] = i
	}
	return nil
}

func (l *Local) names() []string {
	all := make([]string, len(l.columns))
	for k, c := range l.columns {
		all[k] = c.Name
	}
	return all
}

// column returns nil if there is no such column.
func (l *Local) column(name string) *riata.Column {
	k := slices.IndexFunc(l.columns, func(c riata.Column) bool { return c.Name == name })
	if k < 0 || name == "" {
		return nil
	}
	return &l.columns[k]
}

// Fingerprint hashes the whole table, in the order of its ids.
func (l *Local) Fingerprint() string {
	hash := sha256.New()
	var raw []byte
	for _, c := range l.columns {
		raw = fmt.Appendf(raw[:0], "%q %t %d\n", c.Name, c.IsText(), c.Len())
		for _, i := range l.order {
			switch {
			case isMissing(&c, i):
				raw = append(raw, 0)
			case c.IsText():
				label := c.Levels[c.Codes[i]]
				raw = append(binary.AppendUvarint(append(raw, 1), uint64(len(label))), label...)
			default:
				raw = binary.LittleEndian.AppendUint64(append(raw, 1), math.Float64bits(c.Values[i]))
			}
		}
		hash.Write(raw)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func isMissing(c *riata.Column, i int) bool {
	if c.IsText() {
		return c.Codes[i] < 0
	}
	return math.IsNaN(c.Values[i])
}

// labels returns a column as text, with "" for a missing value.
func labels(c *riata.Column) []string {
	text := make([]string, c.Len())
	for i := range text {
		switch {
		case isMissing(c, i):
		case c.IsText():
			text[i] = c.Levels[c.Codes[i]]
		default:
			text[i] = names.Number(c.Values[i])
		}
	}
	return text
}

func take[T any](all []T, rows []int) []T {
	if all == nil {
		return nil
	}
	taken := make([]T, len(rows))
	for k, i := range rows {
		taken[k] = all[i]
	}
	return taken
}

func takeColumn(c riata.Column, rows []int) riata.Column {
	c.Values, c.Codes = take(c.Values, rows), take(c.Codes, rows)
	return c
}

// discreet lets the other parties read which column an InputError is about, but not what it says,
// which may quote a value.
func discreet(err error) error {
	if input, ok := errors.AsType[*riata.InputError](err); ok && input.Column != "" {
		return fmt.Errorf("%w: %w", job.Refuse("its column %q cannot be used; the site's own output says why", input.Column), err)
	}
	return err
}
