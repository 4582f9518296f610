package intake

import (
	"maps"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/study"
	"example.com/riata/internal/data"
	"example.com/riata/internal/parallel"
)

// encode sets the party's Data to the given rows of its table.
func encode(p *job.Party, terms job.Terms, l *Local, s share, rows []int) (err error) {
	switch {
	case l == nil && p.Study.Split == study.Rows:
		_, err = agreeEncoding(p, categoriesOf{})
		return err
	case l == nil:
		return nil
	case p.Kind == job.Predict:
		p.People = l.peopleAt(rows)
		p.Data, err = l.encodeNew(p, s, rows)
		return err
	}
	if err := l.encodeOwn(p, s, rows); err != nil {
		return err
	}
	d := p.Data
	keepCodesAtSite(p, d)
	if err := terms.Screen(p); err != nil || p.Study.Split == study.Columns {
		return err
	}
	agreed, err := agreeEncoding(p, categoriesOf{d.Encoding, l.empty(d.Encoding, rows), d.Fold.Levels, l.mergedInto})
	if err != nil {
		return err
	}
	d.Encoding, d.Fold, d.Dense = agreed.Encoding, relevel(d.Fold, agreed.Folds), nil
	if err := s.setReferences(d.Encoding, agreed.MergedInto); err != nil {
		return err
	}
	d.Dense, err = l.features(d.Encoding, rows)
	return err
}

// keepCodesAtSite moves the notes that quote a value from the model, which others may receive, to the site's log.
func keepCodesAtSite(p *job.Party, d *riata.Data) {
	quotesValue := func(note riata.Note) bool { return note.Kind == data.NoteMissingCode }
	for _, note := range d.Notes {
		if quotesValue(note) {
			p.Audit("note", note.Text)
		}
	}
	d.Notes = slices.DeleteFunc(d.Notes, quotesValue)
}

// encodeOwn encodes the rows of a fit under the site's own levels.
func (l *Local) encodeOwn(p *job.Party, s share, rows []int) error {
	if len(rows) == 0 {
		return job.Refuse("none of its rows has both an outcome and a positive weight")
	}
	d, err := l.learn(s, rows)
	if err != nil {
		return err
	}
	if p.Study.Split == study.Columns {
		if err := s.setReferences(d.Encoding, l.mergedInto); err != nil {
			return err
		}
	}
	d.Dense, err = l.features(d.Encoding, rows)
	p.Data, p.People = d, l.peopleAt(rows)
	return err
}

// learn reads the roles and the encoding from the given rows. It keeps the table in the file's order, so
// that an error's row number is the file's.
func (l *Local) learn(s share, rows []int) (*riata.Data, error) {
	used := make([]bool, len(l.order))
	for _, i := range rows {
		used[i] = true
	}
	roles := s.roles
	roles.ID, roles.Outcomes, roles.Event = "", nil, ""
	// What merging leaves of a category may look like numbers.
	roles.Categorical = slices.AppendSeq(slices.Clip(roles.Categorical), maps.Keys(l.mergedInto))
	t := &riata.Table{}
	position := make(map[string]int, len(l.columns))
	for k, c := range l.columns {
		position[c.Name] = k
	}
	for _, name := range slices.Concat(s.features, []string{roles.Group, roles.Weights, roles.Offset, roles.Fold}) {
		if k, unused := position[name]; unused && (name != "" || slices.Contains(s.features, "")) {
			t.Columns = append(t.Columns, l.columns[k])
			delete(position, name)
		}
	}
	all, err := data.Describe(t, roles, used)
	if err != nil {
		return nil, err
	}
	d := &riata.Data{
		Rows: len(rows), Roles: s.roles, Encoding: all.Encoding, Notes: slices.Concat(l.notes, all.Notes),
		Group: takeColumn(all.Group, rows), Fold: takeColumn(all.Fold, rows),
		Weights: take(all.Weights, rows), Offset: take(all.Offset, rows),
	}
	for _, name := range s.roles.Outcomes {
		d.Outcomes = append(d.Outcomes, takeColumn(*l.column(name), rows))
	}
	if event := l.column(s.roles.Event); event != nil {
		d.Event = takeColumn(*event, rows)
	}
	return d, nil
}

// features returns the given rows under an encoding, and refuses an infinity among them.
func (l *Local) features(e riata.Encoding, rows []int) ([][]float64, error) {
	dense, err := e.Encode(&riata.Table{Columns: l.columns})
	if err != nil {
		return nil, err
	}
	parallel.For(0, len(dense), func(_, j int) { dense[j] = take(dense[j], rows) })
	for j, values := range dense {
		if k := slices.IndexFunc(values, func(v float64) bool { return math.IsInf(v, 0) }); k >= 0 {
			return nil, &riata.InputError{Column: e.Features()[j], Row: rows[k] + 1, Problem: "the value is infinite"}
		}
	}
	return dense, nil
}

func (l *Local) empty(e riata.Encoding, rows []int) []string {
	blank := map[string]bool{}
	for k := range l.columns {
		c := &l.columns[k]
		blank[c.Name] = !slices.ContainsFunc(rows, func(i int) bool { return !isMissing(c, i) })
	}
	var found []string
	for _, v := range e {
		if blank[v.Name] {
			found = append(found, v.Name)
		}
	}
	return found
}

// relevel recodes a column under levels that include its own.
func relevel(c riata.Column, levels []string) riata.Column {
	codes := make([]int32, len(c.Levels))
	for k, level := range c.Levels {
		codes[k] = int32(slices.Index(levels, level))
	}
	for i, code := range c.Codes {
		c.Codes[i] = codes[code]
	}
	c.Levels = levels
	return c
}
