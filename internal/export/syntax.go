package export

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Users' text enters a query through identifier and literal alone, and never a comment.

func identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// oneOf tests whether a text is one of some others. DuckDB would plan each long IN list as a join, which takes
// it half a minute for a thousand columns.
func oneOf(text string, others []string) string {
	if len(others) == 1 {
		return text + " = " + literal(others[0])
	}
	test := "CASE " + text
	for _, other := range others {
		test += " WHEN " + literal(other) + " THEN 1"
	}
	return test + " ELSE 0 END = 1"
}

// number has an exponent, without which DuckDB would take it for a decimal, and round or overflow its products.
func number(v float64) string {
	if v == 0 {
		return "0"
	}
	return strconv.FormatFloat(v, 'e', -1, 64)
}

// longestChain keeps a sum far below the depth of 1,000 at which both engines refuse an expression, and a
// union below SQLite's 500 terms.
const longestChain = 100

// chain joins items by an associative operator. Where they are many, it wraps runs of them first.
func chain(items []string, operator, wrapper string) string {
	if len(items) <= longestChain {
		return strings.Join(items, operator)
	}
	var runs []string
	for run := range slices.Chunk(items, longestChain) {
		runs = append(runs, fmt.Sprintf(wrapper, strings.Join(run, operator)))
	}
	return chain(runs, operator, wrapper)
}

func sum(terms []string) string {
	if terms == nil {
		return "0e0"
	}
	return chain(terms, "\n      + ", "(%s)")
}

// selection returns a SELECT with a line for each column and each clause.
func selection(columns []string, clauses ...string) string {
	return "  SELECT\n    " + strings.Join(columns, ",\n    ") + "\n  " + strings.Join(clauses, "\n  ")
}
