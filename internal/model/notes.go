package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/riata/internal/data"
	"example.com/riata/internal/names"
)

// MissingNote tells how many of each feature's values, in so many rows, took the training mean.
func MissingNote(counts map[string]int, rows int) []data.Note {
	if len(counts) == 0 {
		return nil
	}
	const shown = 5
	features := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	var parts []string
	for _, name := range features[:min(shown, len(features))] {
		parts = append(parts, fmt.Sprintf("%.60q in %d", name, counts[name]))
	}
	text := fmt.Sprintf("Missing numbers took their feature's training mean: %s of %s", strings.Join(parts, ", "), names.Plural(rows, "1 row", "%d rows"))
	if more := len(features) - shown; more > 0 {
		text += fmt.Sprintf(", and %s", names.Plural(more, "1 more feature", "%d more features"))
	}
	return []data.Note{{Kind: data.NoteMissingValues, Text: text + "."}}
}

// PredictionNotes tells what a reader of predictions should know, given the sum of their Missing counts
// over so many rows.
func (m *Model) PredictionNotes(missing map[string]int, rows int) []data.Note {
	return slices.Concat(MissingNote(missing, rows), m.StrataNotes(), m.CauseNotes())
}
