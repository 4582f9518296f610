package federate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"example.com/riata"
	"example.com/riata/federate/internal/intake"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/release"
	"example.com/riata/internal/wire"
)

// progressInterval spaces the reports of progress within one stage.
const progressInterval = 100 * time.Millisecond

// A session is one job at one site.
type session struct {
	*server
	name string
	kind job.Kind
	mesh *wire.Mesh

	protocol job.Protocol
	party    *job.Party
	local    *intake.Local
	fit      fitted

	progressMu sync.Mutex
	reported   time.Time
	stage      string
}

func (s *session) lead() int { return len(s.Study.Sites) }

func (s *session) run() {
	failure := job.Guard(s.work)
	if failure != nil {
		_ = s.mesh.Blame(s.self, job.PublicReason(failure))
	}
	e := Event{Job: s.name, Name: "finished", Detail: fmt.Sprintf("sent %d bytes", s.mesh.Stats().Bytes)}
	if err := s.mesh.Close(); err != nil {
		e.Name, e.Detail = "failed", err.Error()+"; "+e.Detail
	}
	if _, named := errors.AsType[*wire.Fault](failure); failure != nil && !named {
		e.Private = failure.Error()
	}
	// The server keeps its last session, to answer a late caller. That needs none of its rows or shares.
	s.party, s.local = nil, nil
	_ = s.record(e)
}

// audit stops the job if the log cannot be written.
func (s *session) audit(event, detail string) {
	if s.record(Event{Job: s.name, Name: event, Detail: detail}) != nil {
		_ = s.mesh.Blame(s.self, "cannot write its audit log")
	}
}

func (s *session) work() error {
	start := time.Now()
	s.audit("started", fmt.Sprintf("a %s, by the %s protocol", s.kind, s.Study.Protocol))
	if err := s.prepare(); err != nil {
		// The lead gathers every site's answer before it stops the job, so that one check names all faults.
		_ = s.tell(bulletin{Unready: job.PublicReason(err)})
		_, _ = s.mesh.Receive(s.lead())
		return err
	}
	defer s.supervise()()
	if err := s.tell(bulletin{}); err != nil {
		return err
	}
	if _, err := s.mesh.Receive(s.lead()); err != nil {
		return err
	}
	s.connect()
	joined, err := intake.Join(s.mesh.Context(), s.party, s.protocol, s.local, s.fit.Job)
	if err != nil {
		return err
	}
	s.local = nil // the matched rows are a copy
	done := &outcome{Layout: s.party.Layout, Shared: joined.Shared, Reused: joined.Reused}
	s.audit("joined", fmt.Sprintf("%d rows and %d features in all", done.Layout.Rows, done.Layout.Features))
	if err := s.protocol.Check(s.party); err != nil {
		return joined.Locate(err)
	}
	done.Setup = s.traffic(start, Traffic{})
	switch s.kind {
	case job.Fit:
		err = s.runFit(done)
	case job.Predict:
		err = s.runPrediction(done)
	}
	if err != nil {
		return joined.Locate(err)
	}
	return s.tell(bulletin{Done: done})
}

// consentInterval is how often a running job looks at whether its approval still stands.
const consentInterval = 250 * time.Millisecond

// supervise stops the job if it outlasts the owner's limit, or the owner's consent. Call stop when the job ends.
func (s *session) supervise() (stop func()) {
	hours, start := s.party.Limits().MaxHours, time.Now()
	ctx, cancel := context.WithCancel(s.mesh.Context())
	var watcher sync.WaitGroup
	watcher.Go(func() {
		ticker := time.NewTicker(consentInterval)
		defer ticker.Stop()
		for {
			_, err := s.Home.approval(s.Study)
			if time.Since(start).Hours() >= hours {
				err = release.OverLimit("max-hours", "the job has run for more than %g hours", hours)
			}
			if err != nil {
				_ = s.party.RefuseFor(s.self, err)
			}
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
		}
	})
	return func() {
		cancel()
		watcher.Wait()
	}
}

// prepare does all that needs no other site.
func (s *session) prepare() (err error) {
	s.protocol = protocols[s.Study.Protocol]
	s.party = &job.Party{
		Links: s.mesh, Study: s.Study, Self: s.self, Kind: s.kind,
		State: s.Home.store(s.Study), Site: job.Store(s.Home), Progress: s.progress, Audit: s.audit,
	}
	s.party.Approval, err = s.Home.approval(s.Study)
	if err != nil {
		return err
	}
	if s.kind == job.Predict {
		if err := s.recallFit(); err != nil {
			return err
		}
	}
	if !s.Study.Sites[s.self].Helper {
		s.local, err = readTable(s.mesh.Context(), s.party, s.Read)
		// The hash is taken last, so that it covers a change while the file was being read.
		if err := cmp.Or(requirePinned(s.party), err); err != nil {
			return err
		}
		s.party.Fingerprint = s.local.Fingerprint()
	}
	return s.protocol.Admit(s.party)
}

// connect calls each earlier site. The later ones call this one.
func (s *session) connect() {
	s.audit("connecting", "to the other sites")
	for to := range s.self {
		s.mesh.Call(to, nil, func(ctx context.Context) (net.Conn, error) {
			return s.line.call(ctx, to, hello{Job: s.name, From: s.self})
		})
	}
}

func (s *session) noteLink(peer int, connected bool) {
	if name := partyNames(s.Study)[peer]; connected {
		s.audit("reconnected", "to "+name)
	} else {
		s.audit("disconnected", "from "+name)
	}
}

func (s *session) tell(b bulletin) error {
	text, err := json.Marshal(b)
	if err != nil {
		return err
	}
	return s.mesh.Send(s.lead(), text)
}

func (s *session) progress(p riata.Progress) {
	s.progressMu.Lock()
	defer s.progressMu.Unlock()
	if s.self == 0 && (p.Stage != s.stage || time.Since(s.reported) > progressInterval) {
		s.stage, s.reported = p.Stage, time.Now()
		_ = s.tell(bulletin{Progress: &p})
	}
}

// traffic measures the job from a time, less what came before it.
func (s *session) traffic(start time.Time, before Traffic) Traffic {
	stats := s.mesh.Stats()
	return Traffic{stats.Rounds - before.Rounds, stats.Bytes - before.Bytes, time.Since(start)}
}
