package engine

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/riata/internal/data"
	"example.com/riata/internal/each"
	"example.com/riata/internal/model"
	"example.com/riata/internal/names"
	"example.com/riata/internal/spec"
)

// tinyGroup is the number of rows under which a group is named as too small to speak for itself.
const tinyGroup = 5

func note(kind data.NoteKind, format string, args ...any) []data.Note {
	return []data.Note{{Kind: kind, Text: fmt.Sprintf(format, args...)}}
}

// sampleNotes tells of the rows and the groups.
func (f *Fitter) sampleNotes() (notes []data.Note) {
	m := &f.Base
	if m.Dropped > 0 {
		notes = note(data.NoteRowsDropped, "%s left out.", names.Plural(m.Dropped, "1 row with no outcome was", "%d rows with no outcome were"))
	}
	for _, v := range m.Encoding {
		notes = append(notes, data.SpellingNote(v.Name, v.Levels)...)
	}
	notes = append(notes, f.missingNote()...)
	if m.Roles.Group == "" {
		return notes
	}
	if f.Groupings == nil {
		notes = append(notes, data.SpellingNote(m.Roles.Group, m.GroupNames())...)
	}
	for _, p := range f.Groupings {
		notes = append(notes, data.SpellingNote(p.Column, data.SortLevels(p.Labels))...)
	}
	groups := f.Groups()
	notes = append(notes, groupNote(groups, data.NoteTinyGroup, fmt.Sprintf("fewer than %d rows", tinyGroup), "any deviation there rests on very little",
		func(k int) bool {
			return groups[k].Rows < tinyGroup && (!f.Family.Shares || groups[k].Weight < tinyGroup)
		})...)
	for _, bound := range f.Family.Bounds {
		atBound := func(place int) bool { return f.Bound(f.Present[place]) == f.Family.BoundAt(bound.Value) }
		notes = append(notes, groupNote(groups, data.NoteUniformGroup, bound.Rows, bound.Consequence, func(k int) bool {
			return f.Bound != nil && each.All(f.cellsOf(k), atBound)
		})...)
	}
	return notes
}

// missingNote counts the numbers that took their feature's mean.
func (f *Fitter) missingNote() []data.Note {
	if !slices.ContainsFunc(f.Missing, func(share float64) bool { return share > 0 }) {
		return nil
	}
	counts := map[string]int{}
	for j, name := range f.Base.Encoding.Features() {
		if f.Missing[j] > 1e-12 { // a pooled share may be rounding error
			counts[name] = max(1, int(math.Round(f.Missing[j]*float64(f.Base.Rows))))
		}
	}
	notes := model.MissingNote(counts, f.Base.Rows)
	if notes != nil && f.Base.Roles.Weights != "" {
		notes[0].Text += " Rows are counted by their share of the weight."
	}
	return notes
}

// groupNote returns a note on those of the model's groups to which it applies, if there are any.
func groupNote(groups []model.Group, kind data.NoteKind, has, consequence string, applies func(k int) bool) []data.Note {
	var named []string
	for k, group := range groups {
		if applies(k) {
			named = append(named, group.Name)
		}
	}
	if named == nil {
		return nil
	}
	return note(kind, "%s %s %s %s, so %s.",
		names.Plural(len(named), "Group", "Groups"), names.QuoteSome(named), names.Plural(len(named), "has", "have"), has, consequence)
}

// separationNote names the selected features that alone tell the events from the other rows. A tie at
// the boundary counts only for an unpenalised feature, since any rare indicator may well have one.
func (f *Fitter) separationNote(m *model.Model) []data.Note {
	if !f.Family.Labelled && !f.Family.Matched || f.Overlap == nil {
		return nil
	}
	var separating []int
	for _, active := range m.ActiveFeatures() {
		overlap := f.Overlap(active.Feature)
		if overlap < 0 || overlap == 0 && f.Blocks[0].Factor(active.Feature) == 0 {
			separating = append(separating, active.Feature)
		}
	}
	if separating == nil {
		return nil
	}
	return note(data.NoteSeparation,
		"%s %s the events from the other rows, so the data set no limit to the effect. Check that the outcome has not leaked into the features.",
		names.QuoteSome(each.Pick(m.Encoding.Features(), separating)), names.Plural(len(separating), "separates", "each separate"))
}

func ambiguityNote(ambiguities []model.Ambiguity) []data.Note {
	var named []string
	for _, a := range ambiguities {
		named = append(named, a.Feature)
	}
	if named == nil {
		return nil
	}
	return note(data.NoteAmbiguity, "The data do not determine how %s of %s %s into common and deviation, so read each group's total there.",
		names.Plural(len(named), "the effect", "the effects"), names.QuoteSome(named), names.Plural(len(named), "splits", "split"))
}

// fitNotes tells of the solution and of how it was chosen.
func (f *Fitter) fitNotes(m *model.Model) (notes []data.Note) {
	if each.All(m.ByClass(), func(part *model.Model) bool { return len(part.ActiveFeatures()) == 0 }) {
		notes = note(data.NoteEmptyModel, "No feature was selected.")
	}
	if m.CV == nil {
		return notes
	}
	chosen := m.CV.Curves[m.CV.Curve]
	if m.CV.Index == len(chosen.Lambdas)-1 && rule(m.CV.Score, spec.Best).Improving(chosen) {
		notes = append(notes, note(data.NotePathEnd, "The cross-validated score was still improving at the smallest lambda tried.")...)
	}
	missed := 0
	for _, c := range m.CV.Curves {
		missed += len(c.Unconverged)
	}
	if missed > 0 {
		notes = append(notes, note(data.NoteUnconverged,
			"At %d of the cross-validated settings a fold's fit did not converge, so the scores there are approximate.", missed)...)
	}
	return notes
}

// explained gives the cause, where an option names a column that was left out.
func explained(err error, notes []data.Note) error {
	fault, isInput := errors.AsType[*data.InputError](err)
	for _, n := range notes {
		if isInput && fault.Column != "" && n.Kind == data.NoteColumnLeftOut && strings.Contains(n.Text, strconv.Quote(fault.Column)) {
			fault.Hint = strings.TrimSuffix(n.Text, ".")
		}
	}
	return err
}
