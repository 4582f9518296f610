package data

import (
	"fmt"

	"example.com/riata/internal/names"
)

// A Note tells of something in the data or the fit that the analyst should know.
type Note struct {
	Kind NoteKind `json:"kind"`
	// Text is a whole sentence. It quotes names from the data in Go's syntax.
	Text string `json:"text"`
}

// NoteKind says what a Note is about.
type NoteKind string

// The kinds of Note.
const (
	NoteColumnLeftOut NoteKind = "column-left-out"
	NoteOutcomeCopy   NoteKind = "outcome-copy"
	NoteSpelling      NoteKind = "spelling"
	NoteMissingCode   NoteKind = "missing-code"
	NoteRepeatedIDs   NoteKind = "repeated-ids"
	NoteRowsDropped   NoteKind = "rows-dropped"
	NoteMissingValues NoteKind = "missing-values"
	NoteStrata        NoteKind = "strata"
	NoteCauses        NoteKind = "causes"
	NoteTinyGroup     NoteKind = "tiny-group"
	NoteUniformGroup  NoteKind = "uniform-group"
	NoteSeparation    NoteKind = "separation"
	NoteAmbiguity     NoteKind = "ambiguous-split"
	NoteEmptyModel    NoteKind = "empty-model"
	NotePathEnd       NoteKind = "path-end"
	NoteUnconverged   NoteKind = "unconverged"
	NoteAdapted       NoteKind = "adapted"
	NoteUnseen        NoteKind = "unseen"
	NoteDenseLimit    NoteKind = "dense-limit"
)

// SpellingNote names the first few pairs of labels that differ only as names.Plain allows. They are not
// merged, since such labels can be meant to differ, as the genotypes Aa and aa are.
func SpellingNote(column string, labels []string) []Note {
	const shown = 3
	var notes []Note
	seen := make(map[string]string, len(labels))
	for _, label := range labels {
		plain := names.Plain(label)
		other, found := seen[plain]
		if !found {
			seen[plain] = label
		} else if len(notes) < shown {
			notes = append(notes, Note{NoteSpelling, fmt.Sprintf("Column %q has both %.60q and %.60q, which are taken as different labels.", column, other, label)})
		}
	}
	return notes
}
