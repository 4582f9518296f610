package export

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"example.com/riata/internal/data"
	"example.com/riata/internal/model"
	"example.com/riata/internal/names"
)

// A reader reads cells as predict reads a file's, whatever type the database gave their column: a CSV file
// imported into SQLite is all text, and a frame's whole numbers become 7.0 beside a missing one.
type reader struct {
	// marks lists the texts that stand for a missing value, and codes the numbers.
	marks, codes []string
}

func newReader(m *model.Model) reader {
	r := reader{marks: []string{""}}
	for _, mark := range data.UsualMissing {
		if !slices.Contains(m.Marks.Literal, mark) && !slices.Contains(m.Marks.JoinedLiteral, mark) {
			r.marks = append(r.marks, mark)
		}
	}
	for _, mark := range slices.Concat(m.Marks.Missing, m.Marks.JoinedMissing) {
		r.marks = append(r.marks, mark)
		if code, isNumber := names.Value(mark); isNumber {
			r.codes = append(r.codes, number(code))
		}
	}
	return r
}

// cell refers to a column of the table. SQLite would take an unqualified name that it lacks for a string.
func cell(column string) string { return "t." + identifier(column) }

// text is a cell's text, which is empty for NULL.
func text(column string) string { return "TRIM(COALESCE(CAST(" + cell(column) + " AS TEXT), ''))" }

// spellsNumber tests a text. SQLite would cast any other to 0.
func spellsNumber(text string) string { return "LTRIM(" + text + ", '0123456789.eE+-') = ''" }

// isMissing tests a number's cell, given it and its text. DuckDB may write a NaN with a sign.
func (r reader) isMissing(raw, text string) string {
	test := oneOf(text, append(slices.Clip(r.marks), "-nan"))
	if r.codes == nil {
		return test
	}
	return fmt.Sprintf("CASE WHEN %s THEN TRUE WHEN %s THEN CAST(%s AS DOUBLE) IN (%s) END", test, spellsNumber(text), raw, strings.Join(r.codes, ", "))
}

// number is a cell's value, or the stand-in if it is missing. It is NULL where predict would refuse the cell.
func (r reader) number(raw, text, standIn string) string {
	return fmt.Sprintf("CASE WHEN %s THEN %s WHEN %s THEN CAST(%s AS DOUBLE) WHEN UPPER(%[5]s) = 'TRUE' THEN 1 WHEN UPPER(%[5]s) = 'FALSE' THEN 0 END",
		r.isMissing(raw, text), standIn, spellsNumber(text), raw, text)
}

// A category tells a column's levels by a key, which is an expression of the cell.
type category struct {
	key string
	// spellings lists, by level, the keys that stand for it.
	spellings [][]string
}

// category tries the ways in which a database may write each level, and keeps those that the model would match.
// The number 7 matches the level "007", but the text "7" does not. Only there does the key tell the cell's type.
func (r reader) category(column string, levels []string) category {
	tried := r.candidates(levels)
	labels, values := slices.Clone(tried), make([]float64, len(tried))
	for k, label := range tried {
		values[k], _ = names.Value(label)
		if slices.Contains(r.marks, label) && !slices.Contains(levels, label) {
			labels[k] = ""
		}
	}
	asText, asNumber := data.Match(data.Text(column, labels), levels), data.Match(data.Numbers(column, values), levels)
	for k, label := range labels {
		if _, isNumber := names.Value(label); !isNumber || asNumber[k] < 0 {
			asNumber[k] = asText[k]
		}
	}
	c := category{key: text(column), spellings: make([][]string, len(levels))}
	if slices.ContainsFunc(levels, func(level string) bool { return level != strings.Trim(level, " ") }) {
		c.key = "COALESCE(CAST(" + cell(column) + " AS TEXT), '')"
	}
	if slices.ContainsFunc(levels, func(level string) bool { _, isNumber := names.Value(level); return isNumber }) { // a decimal is padded with zeros
		c.key = fmt.Sprintf("CASE WHEN TYPEOF(%s) LIKE 'DECIMAL%%' THEN COALESCE(CAST(CAST(%[1]s AS DOUBLE) AS TEXT), '') ELSE %s END", cell(column), c.key)
	}
	add := func(prefix string, matches []int32) {
		for k, level := range matches {
			if level >= 0 {
				c.spellings[level] = append(c.spellings[level], prefix+tried[k])
			}
		}
	}
	if slices.Equal(asText, asNumber) {
		add("", asText)
		return c
	}
	c.key = fmt.Sprintf("CASE WHEN SUBSTR(UPPER(TYPEOF(%s)), 1, 4) IN ('TEXT', 'VARC', 'ENUM') THEN 'text ' ELSE 'number ' END || %s", cell(column), c.key)
	add("text ", asText)
	add("number ", asNumber)
	return c
}

// Between these sizes, neither engine writes a number with an exponent.
const leastInFull, mostInFull = 1e-4, 1e15

// candidates lists, each once, the texts that may stand for one of the levels or for a missing value.
func (r reader) candidates(levels []string) (tried []string) {
	for _, level := range slices.Concat(levels, r.marks) {
		tried = append(tried, level, norm.NFD.String(level))
		v, isValue := names.ValueOrTruth(level)
		if !isValue {
			continue
		}
		// DuckDB writes a number in full or with a bare exponent, and SQLite gives even that a point.
		plain, brief := strconv.FormatFloat(v, 'f', -1, 64), strconv.FormatFloat(v, 'e', -1, 64)
		tried = append(tried, plain)
		if !strings.Contains(plain, ".") {
			tried = append(tried, plain+".0")
		}
		if size := math.Abs(v); v != 0 && size < leastInFull || size >= mostInFull {
			tried = append(tried, brief, strings.Replace(brief, "e", ".0e", 1-strings.Count(brief, ".")))
		}
		if truth := map[float64][]string{0: {"FALSE", "False", "false"}, 1: {"TRUE", "True", "true"}}[v]; truth != nil {
			tried = append(tried, truth...)
		}
	}
	slices.Sort(tried)
	return slices.Compact(tried)
}
