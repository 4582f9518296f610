package intake

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/internal/hidden"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/match"
	"example.com/riata/federate/internal/release"
)

// Summary is what a site may tell the lead of the join.
type Summary struct {
	// Shared is the match's count of pairwise overlaps, which only the matcher has.
	Shared []int
	// Reused says that an earlier job's matching still held.
	Reused bool
	// rows holds the table's row for each row of the party's Data.
	rows []int
}

// Locate makes an error about the party's Data fit to pass on, and has it count the table's rows.
func (s Summary) Locate(err error) error {
	if input, ok := errors.AsType[*riata.InputError](err); ok && input.Row > 0 && input.Row <= len(s.rows) {
		input.Row = s.rows[input.Row-1] + 1
	}
	return discreet(err)
}

// memory is what a site keeps of its table between jobs.
type memory struct {
	// Token stands in for the fingerprint outside the site, where a hash could be tested against guesses.
	Fingerprint, Token string
	// Match was made when the study's tables were at Edition.
	Edition string
	Match   match.Result
	// Hides says that Match covers the rows with no outcome too.
	Hides bool `json:",omitempty"`
}

// introduction is a site's first message to the others.
type introduction struct {
	Header         []string
	Token, Edition string
	// Fit names the job that made the part that this site would predict with.
	Fit string
}

// Join sets the party's Data, IDs, People, Edition and Layout. l is nil at a helper. In a prediction, fit names
// the job that made the party's Part.
func Join(ctx context.Context, p *job.Party, terms job.Terms, l *Local, fit string) (Summary, error) {
	var kept memory
	if _, err := p.State.Load(p.Kind.Slot(), &kept); err != nil {
		return Summary{}, err
	}
	if kept.Token == "" || kept.Fingerprint != p.Fingerprint {
		// A job that dies before this is saved must not leave the table with another token next time.
		token, err := release.Token(p, []string{p.Study.Hash(), p.Kind.Slot(), p.Fingerprint})
		if err != nil {
			return Summary{}, err
		}
		kept = memory{Fingerprint: p.Fingerprint, Token: token}
	}
	all, err := introduce(p, l, introduction{Token: kept.Token, Edition: kept.Edition, Fit: fit})
	if err != nil {
		return Summary{}, err
	}
	if err := terms.Admit(p); err != nil {
		return Summary{}, err
	}
	s, err := agreeShare(p, all)
	if err != nil {
		return Summary{}, err
	}
	// A site that needs no matching to find its rows judges them first, so that a refusal spends no approval.
	if p.Study.RevealsMatches() {
		if err := kept.admit(p, l, s, all); err != nil {
			return Summary{}, err
		}
	}
	summary := Summary{Reused: !slices.ContainsFunc(take(all, p.Study.DataSites()), func(i introduction) bool { return i.Edition != p.Edition })}
	if l != nil {
		summary.rows, err = kept.rows(ctx, p, l, s, summary.Reused)
		if err != nil {
			return summary, err
		}
		summary.Shared = kept.Match.Shared
	}
	if err := encode(p, terms, l, s, summary.rows); err != nil {
		return summary, discreet(err)
	}
	if !p.Study.RevealsMatches() {
		if err := kept.admit(p, l, s, all); err != nil {
			return summary, err
		}
	}
	if p.Study.HidesMatches() {
		if err := joinHidden(p, l); err != nil {
			return summary, err
		}
	}
	return summary, p.Agree()
}

// joinHidden joins the tables afresh for each job, so that nothing that could say who matched is ever stored.
func joinHidden(p *job.Party, l *Local) error {
	size := 0
	if l != nil {
		size = len(l.order)
	}
	if err := (hidden.Joiner{}).Join(p, size); err != nil || p.Hidden.Matched == nil {
		return err
	}
	p.IDs = keep(p.IDs, p.Hidden.Matched)
	for view, keys := range p.People {
		p.People[view] = keep(keys, p.Hidden.Matched)
	}
	return nil
}

// admit has every owner's terms allow these tables to be joined, and then forgets any other matching.
func (m *memory) admit(p *job.Party, l *Local, s share, all []introduction) (err error) {
	stale := m.Edition != p.Edition
	if stale && l != nil {
		m.Hides, err = l.hidesMissing(p, s)
		if err != nil {
			return err
		}
	}
	var tokens []string
	for _, other := range all {
		tokens = append(tokens, other.Token)
	}
	if err := release.Match(p, tokens); err != nil || !stale {
		return err
	}
	m.Edition, m.Match = "", match.Result{}
	if l == nil || !p.Study.RevealsMatches() {
		m.Edition = p.Edition
	}
	return p.State.Save(p.Kind.Slot(), m)
}

// rows returns the table's rows that are in the joined one, or that may be if the matching is hidden, and sets the party's IDs and Skipped.
func (m *memory) rows(ctx context.Context, p *job.Party, l *Local, s share, matched bool) ([]int, error) {
	rows := l.order
	p.IDs = l.ids
	narrow := func(marks []bool) { rows, p.IDs = keep(rows, marks), keep(p.IDs, marks) }
	if !m.Hides {
		l.noteMissing(s, rows, p.Name(p.Self))
		narrow(l.usable(s, rows))
	}
	if !p.Study.RevealsMatches() {
		return rows, nil
	}
	if !matched {
		if err := m.match(ctx, p); err != nil {
			return nil, err
		}
	}
	narrow(m.Match.Everywhere)
	if m.Hides {
		l.noteMissing(s, rows, p.Name(p.Self))
		usable := l.usable(s, rows)
		narrow(usable)
		for _, used := range usable {
			p.Skipped = append(p.Skipped, !used)
		}
		if len(rows) < p.Study.MinOverlap {
			return nil, job.Refuse("%d of the matched rows have an outcome, and the study needs %d", len(rows), p.Study.MinOverlap)
		}
	}
	var err error
	if len(p.Skipped) > len(rows) {
		p.Selection, err = release.Token(p, p.IDs)
	}
	return rows, err
}

// match finds the ids that every site has. The same tables are matched twice only if a job died halfway.
func (m *memory) match(ctx context.Context, p *job.Party) error {
	p.Audit("matching", "by an oblivious pseudorandom function")
	found, err := match.Run(ctx, p, p.IDs)
	if err != nil {
		return err
	}
	if m.Edition == p.Edition && !slices.Equal(found.Everywhere, m.Match.Everywhere) {
		return job.Refuse("tables that were said to be unchanged now have other ids in common")
	}
	m.Edition, m.Match = p.Edition, found
	return p.State.Save(p.Kind.Slot(), m)
}

func introduce(p *job.Party, l *Local, mine introduction) ([]introduction, error) {
	if l != nil {
		mine.Header = l.names()
	}
	all, err := job.Announce(p, mine)
	hash := sha256.New()
	for _, other := range all {
		hash.Write([]byte(other.Token))
	}
	p.Edition = hex.EncodeToString(hash.Sum(nil))
	return all, err
}

func agreeShare(p *job.Party, all []introduction) (share, error) {
	var headers [][]string
	for _, other := range all {
		headers = append(headers, other.Header)
	}
	if p.Kind != job.Predict {
		return agreeColumns(p, headers)
	}
	sites := p.Study.DataSites()
	for _, site := range sites {
		if all[site].Fit != all[sites[0]].Fit {
			return share{}, job.Refuse("%s and %s hold parts of different fits; run the study again", p.Name(sites[0]), p.Name(site))
		}
	}
	return agreeNewColumns(p, headers)
}

func keep[T any](all []T, marks []bool) []T {
	var kept []T
	for k, value := range all {
		if marks[k] {
			kept = append(kept, value)
		}
	}
	return kept
}
