package release

import (
	"maps"
	"slices"

	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/study"
)

// Screen holds the site's rows to the owner's limits, before any of their labels or counts leaves it. The
// party's Data has only the site's own levels, and there is no Layout yet.
func Screen(p *job.Party) error {
	if p.Study.HidesMatches() {
		// Counted, Divided and the join itself judge the joined rows. What is too small among all is so among those, or absent.
		return checkRows(p)
	}
	judge := func(l *ledger) error {
		// Who the people are comes first: whether their values pass says something of those values.
		if err := l.compare(p); err != nil {
			return err
		}
		return checkRows(p)
	}
	if !p.Data.Group.IsText() && !p.Data.Fold.IsText() {
		return consult(p.Site, judge)
	}
	// Even a check tells the others the sizes of the groups and folds.
	return amend(p.Site, func(l *ledger) error {
		if err := judge(l); err != nil {
			return err
		}
		l.enter(l.record(p), p)
		return nil
	})
}

// Joined holds the joined table to the owner's limits. It spends nothing, since another site may yet refuse.
func Joined(p *job.Party) error {
	if p.Data == nil {
		return nil
	}
	limits := p.Limits()
	if err := checkSize(p.Layout.SiteRows[p.Self], limits); err != nil {
		return err
	}
	for _, g := range p.Layout.Groups {
		if p.Layout.GroupAt != job.Nowhere && g.Site == job.Nowhere && g.Rows < limits.MinGroupRows {
			return OverLimit("min-group-rows", "the group %q has fewer than %d rows", g.Name, limits.MinGroupRows)
		}
	}
	return consult(p.Site, func(l *ledger) error {
		if err := l.compareSelections(p); err != nil {
			return err
		}
		return l.requireRoom(p)
	})
}

// Record enters the people of a fit, and binds the study to every site's table as it now is. It comes before
// anything about their values is opened.
func Record(p *job.Party) error {
	if p.Data == nil {
		return nil
	}
	return amend(p.Site, func(l *ledger) error {
		if p.Study.Protocol == study.Private {
			// Another server may have used the folder since Screen and Joined.
			if err := l.compare(p); err != nil {
				return err
			}
			if err := l.compareSelections(p); err != nil {
				return err
			}
		}
		r := l.record(p)
		r.Table, r.Edition = p.Fingerprint, p.Edition
		l.enterFit(r, p)
		return nil
	})
}

func (l *ledger) enterFit(r *record, p *job.Party) *disclosure {
	d := l.enter(r, p)
	d.Fitted = true
	d.Rows, d.Hidden, d.Selection = p.Layout.SiteRows[p.Self], p.Layout.Hidden, p.Layout.Selection
	return d
}

func tooClose(least int) error {
	return OverLimit("min-difference", "these people, or a group or fold of them, differ by fewer than %d from those of results "+
		"that have already left the site, and comparing the results would reveal the difference", least)
}

// compare refuses people who, with those already released, would single out a few.
func (l *ledger) compare(p *job.Party) error {
	people, limits := cohortOf(p), p.Limits()
	least, fitted := limits.MinDifference, l.fitted()
	if least <= 1 {
		return nil
	}
	if len(fitted) == 0 || !fitted[people.digest()] {
		if err := l.compareMembers(people, limits); err != nil {
			return err
		}
	}
	rows := people.size()
	if p.Self != p.Layout.OutcomeAt {
		rows -= p.Layout.Hidden
	}
	return l.compareSizes(people, rows, least)
}

func (l *ledger) compareMembers(people *cohort, limits study.Limits) error {
	least := limits.MinDifference
	for name := range l.fitted() {
		other := l.Cohorts[name]
		// Of any number of changed rows, just one may be in a hidden join.
		changed, unsure := people.changedRows(other), people.Subset != nil || other.Subset != nil
		if changed > 0 && (changed < least || unsure) && !limits.AllowChangedData {
			return OverLimit("allow-changed-data", "the values of fewer than %d of these people may have changed since earlier results, "+
				"and comparing the results would reveal the change", least)
		}
	}
	if l.nearUnknown(people.size(), least) {
		return tooClose(least)
	}
	for _, view := range slices.Sorted(maps.Keys(people.Keys)) {
		if people.Subset == nil && l.singlesOut(people, view, limits) {
			return tooClose(least)
		}
	}
	return nil
}

// fitted marks the cohorts whose values, and not only whose counts, are behind a release.
func (l *ledger) fitted() map[string]bool {
	fitted := map[string]bool{}
	for _, r := range l.Studies {
		for _, d := range r.Releases {
			if d.Fitted && d.Cohort != "" {
				fitted[d.Cohort] = true
			}
		}
	}
	return fitted
}

// singlesOut compares a cohort with the earlier ones as one view sees them.
func (l *ledger) singlesOut(people *cohort, view string, limits study.Limits) bool {
	mine := people.Keys[view]
	rich, fitted := mine.rich(), l.fitted()
	var old []keys
	for _, name := range slices.Sorted(maps.Keys(l.Cohorts)) {
		other := l.Cohorts[name]
		// Where the ids agree, they say more than values that are poor, or that are free to change.
		byIDs := view != job.ByID && (!rich || limits.AllowChangedData || !fitted[name]) && people.sharesIDs(other)
		if other.Subset != nil || byIDs || !people.overlapsIn(view, other) {
			continue
		}
		theirs := other.Keys[view]
		if apart := mine.distance(theirs); apart > 0 && apart < limits.MinDifference {
			return true
		}
		old = slices.Concat(old, theirs.divide(other.Groups), theirs.divide(other.Folds))
	}
	if !rich || old == nil {
		return false
	}
	for _, codes := range [][]int32{people.Groups, people.Folds} {
		// How small a set may be on its own is a matter for the other limits.
		fresh, least := mine.divide(codes), limits.MinDifference
		for _, set := range fresh {
			least = min(least, len(set.counts()))
		}
		if isolates(old, fresh, least) {
			return true
		}
	}
	return false
}

// nearUnknown compares by their number alone with people who can no longer be told.
func (l *ledger) nearUnknown(rows, least int) bool {
	for _, r := range l.Studies {
		for _, d := range r.Releases {
			if apart := distance(d.Rows, rows); d.Cohort == "" && apart > 0 && apart < least {
				return true
			}
		}
	}
	return false
}

// compareSelections covers rows that the outcome's site left out unseen. This site knows how many they are,
// and whether the people who remain are the same as before, so it refuses whatever might be too close.
func (l *ledger) compareSelections(p *job.Party) error {
	if p.Self == p.Layout.OutcomeAt || p.Study.Split == study.Rows {
		return nil
	}
	people, least, now := cohortOf(p), p.Limits().MinDifference, &p.Layout
	for _, disclosures := range l.about(people) {
		for _, d := range disclosures {
			hidden := d.Hidden + now.Hidden
			if people.Subset != nil || l.Cohorts[d.Cohort].Subset != nil { // compareSizes covers those
				continue
			}
			if !d.Fitted || hidden == 0 || d.Selection == now.Selection {
				continue
			}
			matched := people.Keys[job.ByID].distance(l.Cohorts[d.Cohort].Keys[job.ByID])
			if max(distance(d.Rows, now.Rows), matched-hidden) < least {
				return OverLimit("min-difference", "once %s has left out the rows with no outcome, these people may differ by fewer than %d "+
					"from those of results that have already left the site", p.Name(now.OutcomeAt), least)
			}
		}
	}
	return nil
}

// Token stands for some of the site's data outside it. It is the same whenever they are, and says nothing else.
func Token(p *job.Party, data []string) (token string, err error) {
	err = amend(p.Site, func(l *ledger) error {
		token = digest("%q %q", l.Secret, data)
		return nil
	})
	return token, err
}

func distance(a, b int) int { return max(a-b, b-a) }
