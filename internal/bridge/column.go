package bridge

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"example.com/riata"
	"example.com/riata/internal/bridge/message"
	"example.com/riata/internal/data"
	"example.com/riata/internal/names"
)

// column holds numbers or text, and the type that its frame gives it. A date may come as seconds since
// 1970, and a type that cannot be used comes with no cells. With only a name, it refers to a column of the matrix.
type column struct {
	Name     string
	Position int
	Values   message.InPlace[float64]
	Codes    message.InPlace[int32]
	Levels   []string
	Declared riata.Declaration
	// Nested marks a grouping that lies within the one before it.
	Nested bool
	// Series says that the name is a series' own, which one that was worked out from another keeps.
	Series bool
	// literal says that none of its labels is a mark of a missing value.
	literal bool
}

func (c *column) hasCells() bool    { return c.Values != nil || c.Codes != nil }
func (c *column) isReference() bool { return !c.hasCells() && c.Declared == riata.Undeclared }

// read returns the column under a name, with its marks as missing values. rows is the table's length.
func (c *column) read(name string, rows int, marks riata.Marks) (riata.Column, error) {
	read := riata.Column{Name: name, Values: c.Values, Codes: c.Codes, Levels: c.Levels, Declared: c.Declared}
	for k, label := range read.Levels {
		read.Levels[k] = validText(label)
	}
	if c.literal {
		marks = riata.Marks{Literal: read.Levels}
	}
	switch {
	case slices.ContainsFunc(c.Codes, func(code int32) bool { return code < -1 || int(code) >= len(c.Levels) }):
		return read, message.ErrDamaged
	case !c.hasCells():
		read.Values = make([]float64, rows)
		return read, nil
	case c.Declared == riata.DeclaredDate && c.Codes == nil:
		return dates(name, c.Values), nil
	case c.Declared == riata.DeclaredText || c.Declared == riata.DeclaredCategory:
		read.Declared = data.Meant(read, marks.Missing, marks.Literal)
	}
	return data.WithMarks(read, marks.Missing, marks.Literal), nil
}

// dates writes seconds since 1970 as text, in UTC, with a time of day only where it is not midnight.
func dates(name string, seconds []float64) riata.Column {
	const secondsInDay = 24 * 60 * 60
	written := make([]string, len(seconds))
	for i, s := range seconds {
		switch {
		case math.IsNaN(s) || math.IsInf(s, 0):
		case math.Mod(s, secondsInDay) == 0:
			written[i] = time.Unix(int64(s), 0).UTC().Format(time.DateOnly)
		default:
			written[i] = time.UnixMicro(int64(math.Round(s * 1e6))).UTC().Format(time.RFC3339Nano)
		}
	}
	c := riata.Text(name, written)
	c.Declared = riata.DeclaredDate
	return c
}

// validText writes each byte that is not UTF-8 as R prints it. A model file could not tell such labels apart.
func validText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var valid strings.Builder
	for text != "" {
		letter, size := utf8.DecodeRuneInString(text)
		if letter == utf8.RuneError && size == 1 {
			fmt.Fprintf(&valid, "<%02x>", text[0])
		} else {
			valid.WriteRune(letter)
		}
		text = text[size:]
	}
	return valid.String()
}

// sameCells reports whether two columns hold the same in every row, however each is stored.
func sameCells(a, b *riata.Column) bool {
	if !a.IsText() && !b.IsText() {
		return slices.EqualFunc(a.Values, b.Values, sameNumber)
	}
	if a.Len() != b.Len() {
		return false
	}
	for i := range a.Len() {
		if labelAt(a, i) != labelAt(b, i) {
			return false
		}
	}
	return true
}

func sameNumber(u, v float64) bool { return u == v || math.IsNaN(u) && math.IsNaN(v) }

// labelAt returns a row's label, which is empty where it is missing.
func labelAt(c *riata.Column, i int) string {
	switch {
	case c.IsText() && c.Codes[i] >= 0:
		return c.Levels[c.Codes[i]]
	case c.IsText() || math.IsNaN(c.Values[i]):
		return ""
	}
	return names.Number(c.Values[i])
}
