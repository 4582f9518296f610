// Package job is the seam between the study machinery and the protocols. A protocol sees one Party:
// its own rows, what is public about the others, and a link to each of them.
package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"

	"example.com/riata"
	"example.com/riata/federate/study"
)

// Kind says what the lead asked for.
type Kind string

// The kinds of job.
const (
	Check   Kind = "check"
	Fit     Kind = "fit"
	Predict Kind = "predict"
)

// Slot names the rows that a kind of job joins: checks and fits share theirs.
func (k Kind) Slot() string {
	if k == Predict {
		return "new-rows"
	}
	return "rows"
}

// People recognises the person in each row again, in another study. It holds a key for each row under
// each view: the id, the whole row's values, or those of one column that tells most rows apart.
type People map[string][]uint64

// ByID is the view of People that goes by the study's id column.
const ByID = "id"

// Terms is the part of a Protocol that guards what joining the tables discloses.
type Terms interface {
	// Admit applies the owner's terms before anything about the data leaves the site, and again once the
	// party has its Edition, before any id is matched. The party has no Data or Layout yet.
	Admit(p *Party) error
	// Screen judges the rows of a fit before any of their labels or counts leaves the site. The party's
	// Data has only the site's own levels, and there is no Layout yet.
	Screen(p *Party) error
}

// A Protocol fits and predicts across sites. Every site, the helper included, applies the Terms, calls
// Check, and then the job's own method, if it has one. ctx ends as soon as any party fails. Only an error
// from Refuse or Party.Malformed is shown outside the site.
type Protocol interface {
	Terms
	// Check refuses what the protocol cannot or may not do with these rows. It sends no row value.
	Check(p *Party) error
	// Fit returns this site's part of the model, or nil at a helper.
	Fit(ctx context.Context, p *Party) (*riata.Model, error)
	// Predict returns the linear predictor of each row, offset included, at the site that receives
	// predictions, and nil elsewhere.
	Predict(ctx context.Context, p *Party) (*Scores, error)
}

// Scores is the result of a joint prediction.
type Scores struct {
	Linear []float64
	// Unseen marks the rows whose group the model has not seen. It is nil if the recipient may not know.
	Unseen []bool
}

// Links carries ordered, authenticated messages straight to and from each other site. A site is
// numbered by its position in the study file.
type Links interface {
	// Send never blocks, and keeps message, which holds at most wire.MaxMessage bytes.
	Send(to int, message []byte) error
	// Receive waits for as long as every party is alive.
	Receive(from int) ([]byte, error)
	// Blame stops the job everywhere, naming a site, and returns the error to pass up.
	Blame(site int, reason string) error
}

// A Party is one site's view of one job.
type Party struct {
	Links
	Study    *study.Study
	Self     int
	Kind     Kind
	Approval study.Approval
	// Fingerprint is a hash of the site's whole table for this job, whatever the order of its rows.
	// It must not leave the site.
	Fingerprint string

	// Data is nil at a helper. Its features are dense, with NaN for a missing value, and it has only
	// the roles that Layout puts at this site. Every row has an outcome and a positive weight. In a
	// column split, row i is the same person at every site, but for Skipped and Hidden. In a row split, every site has the same Encoding.
	//
	// In a prediction it holds the new rows under Part's encoding, with missing values filled in, and
	// Group.Codes indexes Part.Groups, or is -1 for an unseen group.
	Data   *riata.Data
	Layout Layout
	// Hidden is set after a join that hides who matched. Data then holds all the rows that the site could bring, of
	// which Layout.Rows are in the joined table, and nobody knows which.
	Hidden *Hidden
	// IDs holds the id of each row of Data, if the study has ids. They must not leave the site.
	IDs []string
	// People describes the rows of Data. It must not leave the site.
	People People
	// Skipped is set at the outcome's site of a private column split. It marks, among the matched rows, those
	// that have no outcome. They are not in this site's Data, but are in the others', who do not know them.
	Skipped []bool
	// Selection is set there too, and is the same in any two studies whose rows are the same people.
	Selection string
	// Edition is the same at every site, and changes whenever any site's table does. It says nothing of them.
	Edition string
	// Part is what Fit returned here. It is set only in a prediction.
	Part *riata.Model

	// State lasts as long as the study, across jobs and restarts. Site is shared by all the site's studies.
	State, Site Store
	// Progress is shown to the lead if this is the study's first site. It never blocks.
	Progress func(riata.Progress)
	// Audit adds a line to the site's audit log. The text must hold no id, key or row value.
	Audit func(event, detail string)
}

// A Refusal is an error that every party and the audit log may read.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Refuse returns a Refusal. It may name columns, limits and the Layout's groups, but no id, key, level or
// row value. An error that wraps it may add those, for the owner alone.
func Refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// PublicReason is all that others may learn of an error. It continues a sentence that starts with a site's name.
func PublicReason(err error) string {
	if refusal, ok := errors.AsType[Refusal](err); ok {
		return "refused: " + string(refusal)
	}
	return "failed; the site's own output says why"
}

// Guard turns a panic into an error, so that the site goes on serving.
func Guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}

// Malformed stops the job, naming a site whose message made no sense.
func (p *Party) Malformed(from int) error { return p.Blame(from, "sent a malformed message") }

// Limits returns the owner's limits as they apply.
func (p *Party) Limits() study.Limits { return p.Approval.Limits.WithDefaults(p.Study) }

// RefuseFor stops the job in the name of the site whose limit every party has seen broken.
func (p *Party) RefuseFor(site int, refusal error) error { return p.Blame(site, PublicReason(refusal)) }

// Await returns once every site has reached this point.
func (p *Party) Await() error {
	_, err := Announce(p, true)
	return err
}

// Name returns a site's name.
func (p *Party) Name(site int) string { return p.Study.Sites[site].Name }

// Everyone numbers the sites, the helper included.
func (p *Party) Everyone() []int {
	all := make([]int, len(p.Study.Sites))
	for site := range all {
		all[site] = site
	}
	return all
}

// Broadcast sends one message to every other site.
func (p *Party) Broadcast(message []byte) error {
	for to := range p.Study.Sites {
		if to == p.Self {
			continue
		}
		if err := p.Send(to, message); err != nil {
			return err
		}
	}
	return nil
}

// Announce tells every site a value, as JSON, and returns each site's in one round.
func Announce[T any](p *Party, mine T) ([]T, error) {
	message, err := json.Marshal(mine)
	if err != nil {
		return nil, err
	}
	if err := p.Broadcast(message); err != nil {
		return nil, err
	}
	all := make([]T, len(p.Study.Sites))
	for from := range all {
		text := message
		if from != p.Self {
			text, err = p.Receive(from)
			if err != nil {
				return nil, err
			}
		}
		if json.Unmarshal(text, &all[from]) != nil {
			return nil, p.Malformed(from)
		}
	}
	return all, nil
}
