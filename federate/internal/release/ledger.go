package release

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"example.com/riata/federate/internal/job"
)

const ledgerName = "ledger"

// A ledger is all that a site remembers of what has left it.
type ledger struct {
	// Secret keys the digests that other sites see.
	Secret string `json:"secret"`
	// Studies is by the study file's hash, and Cohorts by the cohort's digest.
	Studies map[string]*record `json:"studies"`
	Cohorts map[string]*cohort `json:"cohorts"`
}

// A record is the ledger's page for one study file.
type record struct {
	Name          string `json:"name"`
	Fits          int    `json:"fits"`
	PredictedRows int    `json:"predicted_rows"`
	// Table is the fingerprint of the site's table when results were last opened, and Edition stands for
	// every site's table then. Both are empty until the first results.
	Table   string `json:"table,omitempty"`
	Edition string `json:"edition,omitempty"`
	// Predicted maps a digest of each predicted row's id to one of the tables that it was predicted from.
	Predicted map[string]string `json:"predicted,omitempty"`
	// Matchings holds the last matching of the training rows, and of the new ones, by job.Kind.Slot.
	Matchings map[string]matching `json:"matchings,omitempty"`
	Releases  []*disclosure       `json:"releases,omitempty"`
}

// A matching is one joining of the sites' tables.
type matching struct {
	Edition string `json:"edition"`
	// Tokens stands for each site's table.
	Tokens []string `json:"tokens,omitempty"`
	// Approval is the serial of the approval that it used up.
	Approval string `json:"approval"`
	Count    int    `json:"count"`
}

// A disclosure is what has been released about one set of people in one study.
type disclosure struct {
	Time time.Time `json:"time"`
	// Cohort is empty where the people can no longer be told.
	Cohort string `json:"cohort"`
	// Rows, Hidden and Selection are the job.Layout's, for this site.
	Rows      int    `json:"rows"`
	Hidden    int    `json:"hidden,omitempty"`
	Selection string `json:"selection,omitempty"`
	// Fitted is false if only the sizes of groups or folds have left.
	Fitted   bool       `json:"fitted"`
	Accounts []*account `json:"accounts,omitempty"`
}

// consult applies a rule to the site's ledger, and forgets what the rule changed.
func consult(site job.Store, rule func(l *ledger) error) error {
	return site.Locked(func() error {
		l, err := load(site)
		if err != nil {
			return err
		}
		return rule(l)
	})
}

// amend applies a rule to the site's ledger and, unless it refuses, saves what the rule changed.
func amend(site job.Store, rule func(l *ledger) error) error {
	return consult(site, func(l *ledger) error {
		if err := rule(l); err != nil {
			return err
		}
		if l.hasSubsets() {
			return site.SaveAs(job.NewestState, ledgerName, l)
		}
		return site.Save(ledgerName, l)
	})
}

func load(site job.Store) (*ledger, error) {
	l := &ledger{Secret: rand.Text(), Studies: map[string]*record{}, Cohorts: map[string]*cohort{}}
	if _, err := site.Load(ledgerName, l); err != nil {
		return nil, err
	}
	if !l.sound() {
		return nil, fmt.Errorf("%s is damaged", site.Path(ledgerName+".json"))
	}
	return l, nil
}

func (l *ledger) sound() bool {
	for _, r := range l.Studies {
		if r == nil {
			return false
		}
		for _, d := range r.Releases {
			if d == nil || d.Cohort != "" && !l.Cohorts[d.Cohort].sound() {
				return false
			}
		}
	}
	return l.Studies != nil && l.Cohorts != nil
}

// record returns the page of the party's study, and begins one if need be.
func (l *ledger) record(p *job.Party) *record {
	hash := p.Study.Hash()
	if l.Studies[hash] == nil {
		l.Studies[hash] = &record{Name: p.Study.Name}
	}
	return l.Studies[hash]
}

// enter returns the record's disclosure about the party's people, and begins one if need be.
func (l *ledger) enter(r *record, p *job.Party) *disclosure {
	people := cohortOf(p)
	name := people.digest()
	l.Cohorts[name] = people
	for _, d := range r.Releases {
		if d.Cohort == name && (!d.Fitted || d.Selection == p.Layout.Selection) {
			return d
		}
	}
	d := &disclosure{Time: time.Now().UTC().Truncate(time.Second), Cohort: name, Rows: p.Data.Rows}
	if people.Subset != nil {
		d.Rows = people.Subset.Rows
	}
	r.Releases = append(r.Releases, d)
	return d
}

// about returns, by study, the disclosures that concern any of a cohort's people.
func (l *ledger) about(people *cohort) map[*record][]*disclosure {
	found, related := map[*record][]*disclosure{}, map[string]bool{}
	for name, other := range l.Cohorts {
		related[name] = name == people.digest() || people.overlaps(other)
	}
	for _, r := range l.Studies {
		for _, d := range r.Releases {
			if related[d.Cohort] {
				found[r] = append(found[r], d)
			}
		}
	}
	return found
}

// Digest stands for a list of tokens.
func Digest(tokens []string) string { return digest("%q", tokens) }

func digest(format string, values ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, format, values...))
	return hex.EncodeToString(sum[:16])
}
