package release

import (
	"crypto/rand"
	"fmt"
	"slices"

	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/study"
)

// An account is what one fit has been allowed, and has spent. The same tables, terms and allowances give the
// same results, so a fit that repeats them shares the account, and pays nothing more.
type account struct {
	// Edition stands for the tables, and Terms for every site's limits. Nonce stands for this site's
	// allowance, and Nonces for all the sites'.
	Edition string `json:"edition"`
	Terms   string `json:"terms"`
	Nonce   string `json:"nonce"`
	Nonces  string `json:"nonces"`

	Allowance Load     `json:"allowance"`
	Spent     Load     `json:"spent"`
	Columns   []column `json:"columns,omitempty"`
}

// An Account is a site's claim on its budget for one fit.
type Account struct {
	// Allowance is the most that the fit may say of the site's columns. It must not leave the site.
	Allowance Load
	party     *job.Party
	census    census
	nonces    string
}

// OpenAccount sets a fit's allowance at what earlier results have left, and pays for the decision. Every party
// calls it, with every party's limits. A helper's allowance is Unlimited.
func OpenAccount(p *job.Party, limits []study.Limits) (*Account, error) {
	mine := &account{Edition: p.Edition, Terms: digest("%v", limits)}
	if p.Data != nil {
		mine.Nonce = rand.Text()
	}
	err := consult(p.Site, func(l *ledger) error {
		for _, earlier := range l.record(p).accounts() {
			if earlier.Edition == mine.Edition && earlier.Terms == mine.Terms {
				mine.Nonce = earlier.Nonce
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	nonces, err := job.Announce(p, mine.Nonce)
	a := &Account{Allowance: Load{Unlimited, Unlimited, Unlimited}, party: p, nonces: digest("%q", nonces)}
	if err != nil || p.Data == nil {
		return a, err
	}
	a.census = censusOf(p)
	return a, amend(p.Site, func(l *ledger) error {
		if earlier := a.in(l); earlier != nil {
			a.Allowance = earlier.Allowance
			return nil
		}
		a.Allowance, _ = l.left(p, a.census)
		mine.Nonces, mine.Allowance, mine.Columns = a.nonces, a.Allowance, a.census.discrete
		mine.Spent = Load{Columns: DecisionBits, Groups: DecisionBits}
		d := l.enterFit(l.record(p), p)
		d.Accounts = append(d.Accounts, mine)
		return nil
	})
}

func (r *record) accounts() []*account {
	var all []*account
	for _, d := range r.Releases {
		all = append(all, d.Accounts...)
	}
	return all
}

func (a *Account) in(l *ledger) *account {
	for _, stored := range l.record(a.party).accounts() {
		if stored.Nonces == a.nonces {
			return stored
		}
	}
	return nil
}

// Charge pays for results that are about to be opened. Every party calls it, and none goes on until all have paid.
func (a *Account) Charge(load Load) error {
	p := a.party
	if p.Data == nil {
		return p.Await()
	}
	err := amend(p.Site, func(l *ledger) error {
		stored := a.in(l)
		if stored == nil {
			return fmt.Errorf("the ledger in %s was replaced during the job", p.Site)
		}
		// Another server may have used the folder since the account was opened.
		left, _ := l.left(p, a.census)
		spent := &stored.Spent
		if load.Columns > spent.Columns+left.Columns || load.Groups > spent.Groups+left.Groups || load.Equations > spent.Equations+left.Equations {
			return OverLimit("max-bit-share", "another study has meanwhile spent the budget that this fit counted on")
		}
		*spent = Load{max(spent.Columns, load.Columns), max(spent.Groups, load.Groups), max(spent.Equations, load.Equations)}
		return nil
	})
	if err != nil {
		return err
	}
	p.Audit("charged", fmt.Sprintf("%.0f bits, and %.0f coefficients that others receive", load.Columns, load.Equations))
	return p.Await()
}

// censusOf adapts the census to what the other parties know.
func censusOf(p *job.Party) census {
	c := takeCensus(p)
	if p.Unsure() {
		return c.ofSubset(p)
	}
	if p.Study.Split == study.Columns {
		// Rows that the outcome's site left out unseen hide nothing.
		for k := range c.discrete {
			c.discrete[k].entropy *= min(1, float64(p.Layout.Rows)/float64(p.Data.Rows))
		}
		return c
	}
	// In a row split no other site has any column of these rows, so it would have to solve for all at once.
	if c.continuous {
		return census{}
	}
	whole := 0.0
	for _, one := range c.discrete {
		whole += one.entropy
	}
	for k := range c.discrete {
		c.discrete[k].Share, c.discrete[k].Group = c.discrete[k].entropy/whole, false
	}
	return c
}

// left returns what earlier results about any of the party's people have left of the budget, and the column
// with the least.
func (l *ledger) left(p *job.Party, c census) (left Load, poorest string) {
	// A column that two studies name differently is known by its counts, and one whose people differ by its name.
	byName, byCounts, equations := map[string]float64{}, map[string]float64{}, 0.0
	for _, disclosures := range l.about(cohortOf(p)) {
		for _, d := range disclosures {
			for _, a := range d.Accounts {
				a.addTo(byName, byCounts)
				equations += a.Spent.Equations
			}
		}
	}
	limits := p.Limits()
	left = Load{Unlimited, Unlimited, Unlimited}
	for _, one := range c.discrete {
		room := max(0, limits.MaxBitShare*one.entropy-max(byName[one.Name], byCounts[one.Counts])) / one.Share
		if room < min(left.Columns, left.Groups) {
			poorest = one.source
		}
		if one.Group {
			left.Groups = min(left.Groups, room)
		} else {
			left.Columns = min(left.Columns, room)
		}
	}
	if c.continuous {
		// Twice the default share leaves a third of the unknowns free.
		left.Equations = min(Unlimited, max(0, 2*limits.MaxActiveShare*float64(p.Layout.Rows)-equations))
	}
	return left, poorest
}

func (a *account) addTo(byName, byCounts map[string]float64) {
	alike := map[string]float64{}
	for _, one := range a.Columns {
		bits := one.Share * a.Spent.Columns
		if one.Group {
			bits = a.Spent.Groups
		}
		byName[one.Name] += bits
		alike[one.Counts] = max(alike[one.Counts], bits)
	}
	for counts, bits := range alike {
		byCounts[counts] += bits
	}
}

// requireRoom refuses a fit for which not even the emptiest result could be released.
func (l *ledger) requireRoom(p *job.Party) error {
	if slices.ContainsFunc(l.record(p).accounts(), func(a *account) bool { return a.Edition == p.Edition || p.Edition == "" }) {
		return nil // it may be a repeat
	}
	if left, poorest := l.left(p, censusOf(p)); min(left.Columns, left.Groups) < leastBits(p.Study, p.Self) {
		return OverLimit("max-bit-share", "any result could give away the column %q, which varies too little or has been in too many results; "+
			"leave it out with --columns, merge its rare values with --merge-rare, or add rows", poorest)
	}
	return nil
}
