package federate

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/study"
	"example.com/riata/internal/wire"
)

// A Fault names the party that stopped a job, and says why.
type Fault = wire.Fault

// A Lead starts a study's jobs, at sites that are already serving it.
type Lead struct {
	// Home holds the key that the study file names as the lead's.
	Home  Home
	Study *study.Study
	// Dial, if set, opens the connections to the sites, or to the relay.
	Dial Dialer
	// Progress, if set, is called as the job goes on, one call at a time.
	Progress func(riata.Progress)
}

// A Report describes a finished job.
type Report struct {
	// Rows, Features and Groups are the size of the joined table.
	Rows, Features, Groups int
	// Sites follows the study file's order.
	Sites []SiteReport
	// Rematched says that this job matched the rows, because none had since the tables last changed.
	Rematched bool
	// Setup covers reading, connecting and matching, and Work the protocol.
	Setup, Work Traffic
	// Model is the whole model, after a Run, if the study file gives it to the lead.
	Model *riata.Model
}

// A SiteReport is one site's piece of the joined table.
type SiteReport struct {
	Rows, Features int
	// Shared counts the ids that the site has in common with the first, in a column split whose matching is revealed.
	Shared int
}

// Traffic is the cost of a stage.
type Traffic struct {
	// Rounds is the longest chain of messages that each waited for the one before. Two make a round trip.
	Rounds int
	// Bytes counts what all the sites sent.
	Bytes   int64
	Elapsed time.Duration
}

// Check does all that comes before fitting, and so finds whatever would stop a Run from starting.
func (l Lead) Check(ctx context.Context) (*Report, error) { return l.start(ctx, job.Check) }

// Run fits the model. Each site keeps its own part, and the study file says who receives the whole.
func (l Lead) Run(ctx context.Context) (*Report, error) { return l.start(ctx, job.Fit) }

// Predict applies the last Run's model to the new rows that each owner has approved. The predictions
// are written at the site that the study file names, and nowhere else.
func (l Lead) Predict(ctx context.Context) (*Report, error) { return l.start(ctx, job.Predict) }

func (l Lead) start(ctx context.Context, kind job.Kind) (*Report, error) {
	identity, key, err := l.Home.identity()
	if err != nil {
		return nil, err
	}
	if key != l.Study.Lead {
		return nil, fmt.Errorf("the key in %s is not that of the study's lead", l.Home)
	}
	sites := len(l.Study.Sites)
	mesh := wire.NewMesh(ctx, sites, partyNames(l.Study), l.Study.Deadline())
	if err := l.gather(ctx, mesh, identity, hello{Job: rand.Text(), Kind: kind, From: sites}); err != nil {
		_ = mesh.Close()
		return nil, err
	}
	outcomes := make([]*outcome, sites)
	var listeners sync.WaitGroup
	for site := range sites {
		listeners.Go(func() { outcomes[site] = l.follow(mesh, site) })
	}
	listeners.Wait()
	var report *Report
	if !slices.Contains(outcomes, nil) {
		report = l.report(mesh, kind, outcomes)
	}
	if err := mesh.Close(); err != nil {
		return nil, err
	}
	return report, nil
}

// gather calls every site and waits until each is ready or has said why not. It returns all the faults.
func (l Lead) gather(ctx context.Context, mesh *wire.Mesh, identity wire.Identity, h hello) error {
	reasons := make([]string, len(l.Study.Sites))
	var calls sync.WaitGroup
	for site := range reasons {
		calls.Go(func() {
			if err := connectLead(ctx, mesh, line{l.Dial, identity, l.Study}, site, h); err != nil {
				reasons[site] = err.Error()
				return
			}
			b := receiveBulletin(mesh, site)
			if b != nil {
				reasons[site] = wire.Printable(b.Unready)
			}
		})
	}
	calls.Wait()
	faults := []error{context.Cause(mesh.Context())}
	for site, reason := range reasons {
		if reason != "" && ctx.Err() == nil {
			faults = append(faults, &Fault{Party: partyNames(l.Study)[site], Reason: reason})
			_ = mesh.Blame(site, reason)
		}
	}
	return errors.Join(faults...)
}

// connectLead starts a job at a site. Nothing is at stake yet, so it tries for only a heartbeat before it says what is wrong.
func connectLead(ctx context.Context, mesh *wire.Mesh, l line, site int, h hello) error {
	ctx, cancel := context.WithTimeout(ctx, l.study.Deadline())
	defer cancel()
	tries, stop := context.WithTimeout(ctx, wire.Heartbeat(l.study.Deadline()))
	defer stop()
	conn, err := wire.Persist(tries, func() (net.Conn, error) { return l.call(ctx, site, h) })
	if err != nil {
		return err
	}
	h.Resume = true
	mesh.Call(site, conn, func(ctx context.Context) (net.Conn, error) { return l.call(ctx, site, h) })
	return nil
}

// receiveBulletin returns nil once the job has failed.
func receiveBulletin(mesh *wire.Mesh, site int) *bulletin {
	text, err := mesh.Receive(site)
	if err != nil {
		return nil
	}
	var b bulletin
	if json.Unmarshal(text, &b) != nil {
		_ = mesh.Blame(site, "sent a malformed message")
		return nil
	}
	return &b
}

// follow tells a site to go ahead, and returns its outcome, or nil if the job fails.
func (l Lead) follow(mesh *wire.Mesh, site int) *outcome {
	_ = mesh.Send(site, nil)
	for {
		switch b := receiveBulletin(mesh, site); {
		case b == nil:
			return nil
		case b.Done != nil:
			return b.Done
		case b.Progress != nil && l.Progress != nil && site == 0:
			b.Progress.Stage = wire.Printable(b.Progress.Stage)
			l.Progress(*b.Progress)
		}
	}
}

// report returns nil if it has blamed a site.
func (l Lead) report(mesh *wire.Mesh, kind job.Kind, outcomes []*outcome) *Report {
	first := l.Study.DataSites()[0]
	layout, shared := outcomes[first].Layout, outcomes[first].Shared
	if len(layout.SiteRows) != len(outcomes) || len(layout.SiteFeatures) != len(outcomes) {
		_ = mesh.Blame(first, "sent a malformed message")
		return nil
	}
	r := &Report{Rows: layout.Rows, Features: layout.Features, Groups: len(layout.Groups)}
	r.Rematched = l.Study.Split == study.Columns && !outcomes[first].Reused
	var parts []*riata.Model
	for site, o := range outcomes {
		r.Sites = append(r.Sites, SiteReport{Rows: layout.SiteRows[site], Features: layout.SiteFeatures[site]})
		if site < len(shared) {
			r.Sites[site].Shared = shared[site]
		}
		r.Setup.include(o.Setup)
		r.Work.include(o.Work)
		parts = append(parts, o.Part)
	}
	if kind == job.Fit && l.Study.ReceivesModel(l.Study.Lead) {
		r.Model, _ = assemble(l.Study, mesh, layout, parts)
	}
	return r
}

// include adds one site's traffic, which runs at the same time as the others'.
func (t *Traffic) include(site Traffic) {
	*t = Traffic{max(t.Rounds, site.Rounds), t.Bytes + site.Bytes, max(t.Elapsed, site.Elapsed)}
}
