package federate

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/study"
	"example.com/riata/internal/wire"
)

// A job is named in these characters, as crypto/rand.Text writes them.
const jobLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"

// A Site serves one approved study from its own data. It runs one job at a time.
type Site struct {
	Home  Home
	Study *study.Study
	// Read, if set, stands in for reading the file at a path that the approval names.
	Read func(path string) (*riata.Table, error)
	// Dial, if set, opens the connections to other sites, or to the relay.
	Dial Dialer
	// Observe, if set, is called with each event as it is logged, from any goroutine.
	Observe func(Event)
}

// server is a Site that is serving.
type server struct {
	Site
	self int
	line line
	door door
	// turn holds a token while a job runs.
	turn chan struct{}

	mu      sync.Mutex
	current *session
}

// Serve answers the study's parties until ctx ends, and then returns nil. It closes the listener. A
// job that fails is logged, and the site goes on serving. A study with a relay takes Attend instead.
func (site Site) Serve(ctx context.Context, listener net.Listener) error {
	defer listener.Close()
	if site.Study.Relay != nil {
		return errors.New("the study has a relay, so its sites listen on no port")
	}
	s, err := newServer(ctx, site)
	if err != nil {
		return err
	}
	if err := s.record(Event{Name: "serving", Detail: "on " + listener.Addr().String()}); err != nil {
		return err
	}
	return s.door.accept(ctx, listener, func(c *caller) { s.handle(ctx, c) })
}

func newServer(ctx context.Context, site Site) (s *server, err error) {
	s = &server{Site: site, turn: make(chan struct{}, 1)}
	s.self, err = site.Home.Find(site.Study)
	if err != nil {
		return nil, err
	}
	if err := site.Home.migrate(ctx); err != nil {
		return nil, err
	}
	if _, err := site.Home.approval(site.Study); err != nil {
		return nil, err
	}
	identity, _, err := site.Home.identity()
	if err != nil {
		return nil, err
	}
	s.line = line{site.Dial, identity, site.Study}
	s.door.config, s.door.patience = identity.Config(partyKeys(site.Study)...), site.Study.Deadline()
	s.door.refused = func(detail string) { _ = s.record(Event{Name: "refused", Detail: detail}) }
	return s, nil
}

func (s *server) record(e Event) error {
	e, err := s.Home.audit(s.Study, e)
	if s.Observe != nil {
		s.Observe(e)
	}
	return err
}

// handle greets a caller, and either starts a job with it or adds it to the current one.
func (s *server) handle(ctx context.Context, c *caller) {
	var h hello
	conn, key := s.door.greet(ctx, c, &h)
	if conn == nil {
		return
	}
	current, fresh, refusal := s.admit(ctx, h, key)
	welcomed := s.door.answer(conn, welcome{Version: wireVersion, Refusal: refusal})
	if welcomed || fresh { // a new job waits for a lead that it has just lost, as for any other
		current.mesh.Attach(h.From, conn)
	}
	if fresh {
		current.run()
		<-s.turn
	}
}

// admit returns the session that a caller belongs to and whether that is new, or why it has none.
func (s *server) admit(ctx context.Context, h hello, key study.PublicKey) (_ *session, fresh bool, refusal string) {
	leads := h.From == len(s.Study.Sites) && key == s.Study.Lead
	switch {
	case h.Version != wireVersion:
		return nil, false, fmt.Sprintf("the caller speaks version %d of the study protocol", h.Version)
	case h.Study != s.Study.Hash():
		return nil, false, fmt.Sprintf("it serves the study file with hash %s, and the caller's file is different", s.Study.Hash())
	case h.Job == "" || len(h.Job) > 32 || strings.Trim(h.Job, jobLetters) != "":
		return nil, false, "the job's name is malformed"
	case !leads && (h.From <= s.self || h.From != s.Study.Holding(key)):
		return nil, false, "the caller's key is not that of the party it claims to be"
	}
	s.mu.Lock()
	current := s.current
	s.mu.Unlock()
	starts := leads && !h.Resume
	switch {
	case current != nil && current.name == h.Job && (!starts || current.mesh.Context().Err() == nil):
		return current, false, ""
	case !starts:
		return nil, false, "the lead has not started that job here, or the site has restarted since"
	case h.Kind != job.Check && h.Kind != job.Fit && h.Kind != job.Predict:
		return nil, false, "that kind of job is unknown"
	case !s.takeTurn(current):
		return nil, false, "it is busy with another job"
	}
	return s.begin(ctx, h), true, ""
}

// takeTurn gives the last job a moment to stop. It ends one that has lost the lead, which the site may notice only
// after the lead has called again.
func (s *server) takeTurn(last *session) bool {
	patience, ticks := time.After(s.Study.Deadline()*3/4), time.Tick(10*time.Millisecond)
	for {
		select {
		case s.turn <- struct{}{}:
			return true
		case <-patience:
			return false
		case <-ticks:
			if last != nil && last.mesh.Interrupted(last.lead()) {
				_ = last.mesh.Blame(last.lead(), "went away, and has started another job")
			}
		}
	}
}

func (s *server) begin(ctx context.Context, h hello) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = &session{server: s, name: h.Job, kind: h.Kind}
	s.current.mesh = wire.NewMesh(ctx, s.self, partyNames(s.Study), s.Study.Deadline())
	s.current.mesh.Observe = s.current.noteLink
	return s.current
}
