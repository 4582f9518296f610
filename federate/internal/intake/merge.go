package intake

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/release"
	"example.com/riata/internal/data"
	"example.com/riata/internal/names"
)

// OtherLevel is the label of rare levels that together are not rare.
const OtherLevel = "(other)"

// NoteMerged names the columns whose rare values a site has merged.
const NoteMerged riata.NoteKind = "merged"

// A Merge says what became of a feature's rare values. It is for the owner alone.
type Merge struct {
	Column string
	// Levels lists a category's rare ones. It is nil for a number.
	Levels []string
	// Rows counts those that were changed, and Into is the label or the number that they now have, or riata.MissingLevel.
	Rows int
	Into string
	// Constant says that the column has no other value left.
	Constant bool
}

// MergeRare edits each feature so that none sets apart fewer rows than the approval's MergeRare. It comes before all else, so
// the limits and the ledger judge the result as they would a file that the owner had edited.
//
// The model never holds a rare label, and yet predicts from one as it was trained to. Such a label sets no indicator, and
// the level that it joined becomes the reference, which has no effect. A number is left constant, and has none either.
func (l *Local) MergeRare(p *job.Party) ([]Merge, error) {
	least := p.Approval.MergeRare
	if least <= 1 || p.Kind == job.Predict {
		return nil, nil
	}
	s, err := l.ownShare(p)
	if err != nil {
		return nil, err
	}
	rows := keep(l.order, l.usable(s, l.order))
	if len(rows) < least {
		return nil, job.Refuse("it has %d rows to fit, so --merge-rare %d would leave no feature", len(rows), least)
	}
	d, err := l.learn(s, rows)
	if err != nil {
		return nil, discreet(err)
	}
	var merges []Merge
	var changed []string
	l.mergedInto = map[string]string{}
	for _, v := range d.Encoding {
		var m Merge
		c := l.column(v.Name)
		if v.Levels == nil {
			m = flatten(c, rows, least)
		} else {
			m = mergeLevels(c, v.Levels, s.references[v.Name], rows, least)
		}
		if m.Rows == 0 {
			continue
		}
		if m.Levels != nil {
			l.mergedInto[v.Name] = m.Into
		}
		l.file[slices.IndexFunc(l.file, func(other riata.Column) bool { return other.Name == v.Name })] = *c
		merges, changed = append(merges, m), append(changed, v.Name)
	}
	if merges != nil {
		l.recognise(p.Study.Roles.ID)
		l.notes = append(l.notes, riata.Note{Kind: NoteMerged, Text: fmt.Sprintf(
			"Site %s merged the values that fewer than %d of its rows have, in %s.", p.Name(p.Self), least, names.QuoteSome(changed))})
	}
	return merges, nil
}

// mergeLevels moves the rare levels to the study's reference, if there is one. Otherwise they make OtherLevel or, if
// that would still be rare, join the commonest.
func mergeLevels(c *riata.Column, levels []string, reference string, rows []int, least int) Merge {
	codes, sizes := data.Match(*c, levels), make([]int, len(levels))
	for _, i := range rows {
		sizes[codes[i]]++
	}
	into, named := int32(slices.Index(sizes, slices.Max(sizes))), false
	if at := data.Match(riata.Text("", []string{reference}), levels)[0]; at >= 0 && reference != "" {
		into, named = at, true
	}
	stays := func(code int32) bool { return sizes[code] >= least || named && code == into }
	rare := slices.DeleteFunc(slices.Clone(rows), func(i int) bool { return stays(codes[i]) })
	m := Merge{Column: c.Name, Rows: len(rare), Into: levels[into]}
	for k, level := range levels {
		if !stays(int32(k)) {
			m.Levels = append(m.Levels, level)
		}
	}
	switch left := len(levels) - len(m.Levels); {
	case len(rare) == 0:
	case named || len(rare) < least:
		m.Constant = left == 1
		copyCell(c, rows[slices.Index(take(codes, rows), into)], rare)
	default:
		m.Into, m.Constant = OtherLevel, left == 0
		relabel(c, rare, OtherLevel)
	}
	return m
}

// flatten gives a number its commonest value in the few rows that have another. One that few rows have at all is emptied.
func flatten(c *riata.Column, rows []int, least int) Merge {
	values, _ := c.Numbers() // the encoding has found them to be numbers
	observed := slices.DeleteFunc(slices.Clone(rows), func(i int) bool { return math.IsNaN(values[i]) })
	usual, odd := release.Outsiders(take(values, rows))
	switch {
	case odd == 0 || odd >= least:
		return Merge{}
	case len(observed) < least:
		*c = riata.Numbers(c.Name, slices.Repeat([]float64{math.NaN()}, c.Len()))
		return Merge{Column: c.Name, Rows: len(observed), Into: riata.MissingLevel, Constant: true}
	}
	copyCell(c, observed[slices.Index(take(values, observed), usual)], observed)
	return Merge{Column: c.Name, Rows: odd, Into: names.Number(usual), Constant: true}
}

// copyCell gives some rows the value of another. Like relabel, it leaves the table that was read as it is.
func copyCell(c *riata.Column, from int, to []int) {
	c.Codes, c.Values = slices.Clone(c.Codes), slices.Clone(c.Values)
	for _, i := range to {
		if c.IsText() {
			c.Codes[i] = c.Codes[from]
		} else {
			c.Values[i] = c.Values[from]
		}
	}
}

func relabel(c *riata.Column, rows []int, label string) {
	if !c.IsText() {
		*c = data.Categories(*c, slices.Repeat([]bool{true}, c.Len()))
	}
	if !slices.Contains(c.Levels, label) {
		c.Levels = append(slices.Clip(c.Levels), label)
	}
	c.Codes = slices.Clone(c.Codes)
	code := int32(slices.Index(c.Levels, label))
	for _, i := range rows {
		c.Codes[i] = code
	}
}

// setReferences applies the study's references and, in other categories, those that merging has made.
func (s share) setReferences(e riata.Encoding, mergedInto map[string]string) error {
	references := map[string]string{}
	for _, v := range e {
		// Under a revealed matching, no row with that level may be left.
		if label, merged := mergedInto[v.Name]; merged && slices.Contains(v.Levels, label) {
			references[v.Name] = label
		}
	}
	maps.Copy(references, s.references)
	return e.SetReferences(references)
}
