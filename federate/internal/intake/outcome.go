package intake

import (
	"fmt"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/release"
	"example.com/riata/federate/study"
	"example.com/riata/internal/display"
)

// hidesMissing reports whether the site's rows with no outcome are matched like any other, and left out only in
// shares. That needs the site to sort the rows, and so to hold any group and fold column.
func (l *Local) hidesMissing(p *job.Party, s share) (bool, error) {
	if p.Study.Protocol != study.Private || p.Study.Split != study.Columns || p.Study.HidesMatches() || p.Limits().AllowMissingOutcomes {
		return false, nil
	}
	if !slices.Contains(l.haveOutcome(s, l.order), false) {
		return false, nil
	}
	if roles := p.Study.Roles; roles.Group == s.roles.Group && roles.Fold == s.roles.Fold {
		return true, nil
	}
	// The first site's ids are never compared with another's alone, so the others cannot tell such a row from none.
	if p.Self == p.Study.DataSites()[0] {
		return false, nil
	}
	return false, release.OverLimit("allow-missing-outcomes", "some of its rows have no outcome, and matching without them would tell %s which; "+
		"hold the group and fold columns at this site, or make it the first", p.Name(p.Study.DataSites()[0]))
}

// haveOutcome marks the rows that have an outcome, which is all of them if the site does not read it.
func (l *Local) haveOutcome(s share, rows []int) []bool {
	have := slices.Repeat([]bool{true}, len(rows))
	for _, name := range s.roles.Outcomes {
		outcome := l.column(name)
		for k, i := range rows {
			have[k] = !isMissing(outcome, i)
		}
	}
	return have
}

// noteMissing counts the rows that have no outcome.
func (l *Local) noteMissing(s share, rows []int, site string) {
	if lacking := len(rows) - len(keep(rows, l.haveOutcome(s, rows))); lacking > 0 {
		l.notes = append(l.notes, riata.Note{Kind: riata.NoteRowsDropped, Text: fmt.Sprintf(
			"Site %s left out %s with no outcome.", site, display.Counted(lacking, "row"))})
	}
}

// usable marks the rows that a fit can use.
func (l *Local) usable(s share, rows []int) []bool {
	usable := l.haveOutcome(s, rows)
	if weights := l.column(s.roles.Weights); weights != nil && !weights.IsText() {
		for k, i := range rows {
			usable[k] = usable[k] && weights.Values[i] != 0
		}
	}
	return usable
}
