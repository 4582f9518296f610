package intake

import (
	"fmt"
	"maps"
	"slices"

	"example.com/riata/federate/internal/job"
	"example.com/riata/internal/names"
)

// Alone sets the party's Data as if the site's own table were the whole of the joined one. It sends nothing.
func Alone(p *job.Party, l *Local) error {
	s, err := l.ownShare(p)
	if err != nil {
		return err
	}
	if _, err := l.hidesMissing(p, s); err != nil {
		return err
	}
	return l.present(p, s, keep(l.order, l.usable(s, l.order)))
}

// Recall sets the party's Data to the rows of the study's last matching, as version 1 of the state kept it.
// It fails if the table has changed since.
func Recall(p *job.Party, l *Local, rows int) error {
	var kept memory
	if _, err := p.State.Load(job.Fit.Slot(), &kept); err != nil {
		return err
	}
	s, err := l.ownShare(p)
	if err != nil {
		return err
	}
	used := keep(l.order, l.usable(s, l.order))
	if matched := kept.Match.Everywhere; len(matched) == len(l.order) {
		used = keep(l.order, matched)
	} else if len(matched) == len(used) {
		used = keep(used, matched)
	}
	if kept.Fingerprint != l.Fingerprint() || len(used) > rows {
		return fmt.Errorf("%s has changed since it was matched", p.Approval.Data)
	}
	return l.present(p, s, used)
}

// LastEdition returns the edition of the tables at a study's last matching in a slot, or "".
func LastEdition(folder job.Store, slot string) (string, error) {
	var kept memory
	_, err := folder.Load(slot, &kept)
	return kept.Edition, err
}

// present makes some rows the party's Data, with a Layout that knows of no other site.
func (l *Local) present(p *job.Party, s share, rows []int) error {
	if err := l.encodeOwn(p, s, rows); err != nil {
		return err
	}
	p.Layout = job.Layout{Rows: len(rows), SiteRows: slices.Repeat([]int{len(rows)}, len(p.Study.Sites))}
	return nil
}

// ownShare is agreeColumns for a site that supposes another to have each column that it lacks.
func (l *Local) ownShare(p *job.Party) (share, error) {
	roles, own := p.Study.Roles, l.names()
	headers := make([][]string, len(p.Study.Sites))
	headers[p.Self] = own
	elsewhere := (p.Self + 1) % len(headers)
	single := []string{roles.Group, roles.Weights, roles.Offset, roles.Fold, roles.Event}
	wanted := slices.Concat(roles.Outcomes, single, slices.Sorted(maps.Keys(roles.Reference)), roles.Categorical, roles.Drop)
	for _, pattern := range wanted {
		if pattern != "" && names.Select(pattern, slices.Concat(own, headers[elsewhere])) == nil {
			headers[elsewhere] = append(headers[elsewhere], pattern)
		}
	}
	return agreeColumns(p, headers)
}
