// Package private fits and predicts across sites, and opens only the results that package release allows.
//
// Three parties hold every value as secret shares, and solve the lasso on them. The protocol holds
// against any one curious party that follows it; any two of the three together can recover the
// inputs. disclosure.go lists all that it ever opens, and docs/privacy.md says why.
//
// Every party runs the same code, and every branch depends on public values alone.
package private

import (
	"cmp"
	"context"

	"example.com/riata"
	"example.com/riata/federate/internal/hidden"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/release"
	"example.com/riata/internal/mpc"
)

// Protocol is the private protocol. Its zero value is ready for use.
type Protocol struct {
	// join replaces mpc.Join in tests.
	join func(mpc.Config) *mpc.Party
}

// Admit refuses a study that cannot be fitted privately, a changed table and a spent quota.
func (Protocol) Admit(p *job.Party) error {
	if err := checkSupport(p.Study); err != nil || p.Kind == job.Predict {
		return err
	}
	return release.Admit(p)
}

// Screen holds the site's own rows to what the protocol can fit, and to the owner's limits.
func (Protocol) Screen(p *job.Party) error {
	if err := release.Screen(p); err != nil {
		return err
	}
	return checkValues(p.Data, p.Study.Options)
}

// Inspect finds what the protocol could not fit in a study and a site's own rows. It needs no other site.
func Inspect(p *job.Party) error {
	return cmp.Or(checkSupport(p.Study), checkValues(p.Data, p.Study.Options))
}

// Check holds the joined table to the owner's limits. It spends no quota, since another site may yet refuse.
func (protocol Protocol) Check(p *job.Party) error {
	if p.Kind == job.Predict {
		return nil
	}
	if err := cmp.Or(checkLayout(p), release.Joined(p)); err != nil {
		return err
	}
	if err := forecast(p); err != nil || p.Kind == job.Fit {
		return err
	}
	// A fit begins with these steps. They share no value, so a check can take them too.
	f := &fit{session: protocol.begin(context.Background(), p)}
	return f.take(f.agreePlan, f.agreeLabels, f.estimate)
}

// A session is one party's side of one job.
type session struct {
	*mpc.Party
	ctx  context.Context
	site *job.Party
	audience
	// learned counts the values that have been opened to this party.
	learned job.Tally
	// joined brings columns through a hidden join, and is nil without one.
	joined *hidden.Rows
}

func (protocol Protocol) begin(ctx context.Context, p *job.Party) *session {
	join, who := protocol.join, newAudience(p)
	if join == nil {
		join = mpc.Join
	}
	learned := job.Tally{}
	party := join(mpc.Config{Link: p.Links, Self: p.Self, Computing: job.Computing, Allowed: who.disclosures(), Witness: learned.Add})
	return &session{Party: party, ctx: ctx, site: p, audience: who, learned: learned}
}

// end logs what was opened to the site, whether or not the job succeeded.
func (s *session) end() { s.site.Audit("opened", s.learned.String()) }

// failure returns what has stopped the job, if anything has.
func (s *session) failure() error { return cmp.Or(s.Err(), context.Cause(s.ctx)) }

// A fit is one party's side of a fit.
type fit struct {
	*session
	*plan
	// frames has one entry for each of the site's features, and outcome is the outcome's.
	frames  []frame
	outcome frame
	// weights and units hold each column's penalty weight and its reciprocal, and are all 1 unless the
	// features are left unscaled.
	weights, units mpc.Vec
	source         *source
	// byCell sorts the matched rows of a column split that does not hide them, if they need it.
	byCell *mpc.Permutation
	// spread is the random levels', and rhos is the grid that it was estimated on, or nil.
	spread spread
	rhos   *rhoGrid
	// labels names the non-event and the event at a site with data, and events marks the site's own rows that are one.
	labels []string
	events []bool
	// observations is the number that the rows stand for. table is nil under squared loss.
	observations float64
	weighing     weighing
	table        *rowTable
	meter
	budget
}

// Fit returns the site's part of the model.
func (protocol Protocol) Fit(ctx context.Context, p *job.Party) (*riata.Model, error) {
	f := &fit{session: protocol.begin(ctx, p)}
	defer f.end()
	if err := f.take(f.agreePlan, f.agreeLabels, f.estimate, f.charge, f.orderRows, f.agreeFrames, f.shareData, f.weigh, f.arrange); err != nil {
		return nil, err
	}
	part, err := f.solve()
	err = cmp.Or(f.Err(), err)
	if err != nil {
		return nil, err
	}
	return part, nil
}

// take stops at the first step that fails.
func (f *fit) take(steps ...func() error) error {
	for _, step := range steps {
		if err := cmp.Or(step(), f.failure()); err != nil {
			return cmp.Or(f.failure(), err)
		}
	}
	return nil
}

// charge spends one of the site's fits. A row split is about to open its frames, so its people are recorded now.
func (f *fit) charge() error {
	if err := release.Begin(f.site); err != nil {
		return err
	}
	if f.rowSplit {
		if err := release.Record(f.site); err != nil {
			return err
		}
	}
	return f.site.Await()
}

// solve makes the model from the shared data.
func (f *fit) solve() (*riata.Model, error) {
	whole, folds, err := f.views()
	if err != nil {
		return nil, err
	}
	// Until here, a column split may still be refused for a column, which its owner can then mend.
	record := func() error { return release.Record(f.site) }
	if err := f.take(record, f.openAccount, f.site.Await); err != nil {
		return nil, err
	}
	return (&backend{fit: f, whole: whole, inside: folds}).model()
}
