package federate

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"example.com/riata/federate/study"
	"example.com/riata/internal/wire"
)

// relayVersion changes with anything that a party and a relay send to each other.
const relayVersion = 1

// maxPerKey bounds one party's connections to a relay, in one study. A job needs at most 22, and those that a
// break leaves behind last for a deadline.
const maxPerKey = 128

// A request opens every connection to a relay. With neither Call nor Answer, a site is waiting for calls.
type request struct {
	Version int    `json:"version"`
	Study   string `json:"study"`
	// Call names a site to be joined to, and Answer the ticket of a call to take.
	Call   string `json:"call,omitempty"`
	Answer string `json:"answer,omitempty"`
}

// A ring tells a waiting site of a call. One with no ticket is a heartbeat.
type ring struct {
	Ticket string `json:"ticket,omitempty"`
}

// A Relay joins parties that can only connect outwards. Each site keeps a connection open to it, hears there of
// each call, and answers with another, which the relay joins to the caller's. The two parties then run their own
// TLS inside, so the relay sees who calls whom, and the sizes and times of what they send.
type Relay struct {
	// Home holds the key that the study files name as the relay's.
	Home Home
	// Studies are all that it serves.
	Studies []*study.Study
	// Observe, if set, is called with each event, from any goroutine.
	Observe func(Event)
}

// A member is a key's place in one study.
type member struct {
	study string
	key   study.PublicKey
}

// A pendingCall is known by the site called and its ticket.
type pendingCall struct {
	site   member
	ticket string
}

// exchange is a Relay that is serving.
type exchange struct {
	Relay
	door    door
	studies map[string]*study.Study

	mu      sync.Mutex
	open    map[member]int
	waiting map[member]bell
	pending map[pendingCall]chan answered
}

// A bell rings a waiting site, until it is gone.
type bell struct {
	rings chan<- ring
	gone  <-chan struct{}
}

// answered lends a site's connection to the call that it answers, until done is closed.
type answered struct {
	conn *tls.Conn
	done chan struct{}
}

// Serve forwards connections until ctx ends, and then returns nil. It closes the listener.
func (r Relay) Serve(ctx context.Context, listener net.Listener) error {
	defer listener.Close()
	x, err := newExchange(r)
	if err != nil {
		return err
	}
	x.note("serving", "on "+listener.Addr().String())
	return x.door.accept(ctx, listener, func(c *caller) { x.handle(ctx, c) })
}

// Check finds what would keep the relay from serving its studies.
func (r Relay) Check() error {
	_, err := newExchange(r)
	return err
}

func newExchange(r Relay) (*exchange, error) {
	identity, key, err := r.Home.identity()
	if err != nil {
		return nil, err
	}
	if len(r.Studies) == 0 {
		return nil, errors.New("a relay needs a study to serve")
	}
	x := &exchange{
		Relay: r, studies: map[string]*study.Study{},
		open: map[member]int{}, waiting: map[member]bell{}, pending: map[pendingCall]chan answered{},
	}
	var pinned []ed25519.PublicKey
	for _, s := range r.Studies {
		switch {
		case s.Relay == nil:
			return nil, fmt.Errorf("the study %s has no relay; create it with --relay", s.Name)
		case s.Relay.Key != key:
			return nil, fmt.Errorf("the relay of the study %s does not have the key in %s, which is %v", s.Name, r.Home, key)
		}
		x.studies[s.Hash()], pinned = s, append(pinned, partyKeys(s)...)
		x.door.patience = max(x.door.patience, s.Deadline())
	}
	x.door.config, x.door.refused = identity.Config(pinned...), func(detail string) { x.note("refused", detail) }
	return x, nil
}

func (x *exchange) note(name, detail string) {
	if x.Observe != nil {
		x.Observe(Event{Time: time.Now(), Name: name, Detail: detail})
	}
}

func (x *exchange) handle(ctx context.Context, c *caller) {
	var r request
	conn, key := x.door.greet(ctx, c, &r)
	if conn == nil {
		return
	}
	defer c.Close()
	defer context.AfterFunc(ctx, func() { c.Close() })()
	s, who := x.studies[r.Study], member{r.Study, key}
	defer x.count(who, -1)
	switch open := x.count(who, 1); {
	case r.Version != relayVersion:
		x.refuse(conn, fmt.Sprintf("the caller speaks version %d of the relay's protocol", r.Version))
	case s == nil || key != s.Lead && s.Holding(key) < 0:
		x.refuse(conn, "it was not given the caller's study file, or that has changed since")
	case open > maxPerKey:
		x.postpone(conn, "has too many connections from the caller")
	case r.Call != "" && s.Index(r.Call) >= 0:
		x.putThrough(s, conn, key, s.Sites[s.Index(r.Call)])
	case r.Call != "" || s.Holding(key) < 0:
		x.refuse(conn, "only the study's sites take calls")
	case r.Answer != "":
		x.takeAnswer(conn, pendingCall{who, r.Answer})
	default:
		x.keepWaiting(ctx, s, conn, who)
	}
}

func (x *exchange) count(who member, change int) int {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.open[who] += change
	if x.open[who] == 0 {
		delete(x.open, who)
	}
	return x.open[who]
}

func (x *exchange) grant(conn *tls.Conn) bool {
	return x.door.answer(conn, welcome{Version: relayVersion})
}

func (x *exchange) refuse(conn *tls.Conn, why string) {
	x.door.answer(conn, welcome{Version: relayVersion, Refusal: why})
}

func (x *exchange) postpone(conn *tls.Conn, why string) {
	x.door.answer(conn, welcome{Version: relayVersion, Refusal: why, Later: true})
}

// keepWaiting rings a site for each call, until its connection is lost. A newer one takes the calls meanwhile.
func (x *exchange) keepWaiting(ctx context.Context, s *study.Study, conn *tls.Conn, site member) {
	rings := make(chan ring, maxPerKey)
	ctx, hungUp := context.WithCancel(ctx)
	defer hungUp()
	x.mu.Lock()
	x.waiting[site] = bell{rings, ctx.Done()}
	x.mu.Unlock()
	defer func() {
		x.mu.Lock()
		defer x.mu.Unlock()
		if x.waiting[site].rings == rings {
			delete(x.waiting, site)
		}
	}()
	if !x.grant(conn) {
		return
	}
	name := partyOf(s, site.key)
	x.note("waiting", fmt.Sprintf("%s, from %v", name, conn.RemoteAddr()))
	defer x.note("gone", name)
	go func() {
		defer hungUp()
		_, _ = io.Copy(io.Discard, idleLimit{conn, s.Deadline()})
	}()
	beat := time.NewTicker(wire.Heartbeat(s.Deadline()))
	defer beat.Stop()
	for {
		var next ring
		select {
		case next = <-rings:
		case <-beat.C:
		case <-ctx.Done():
			return
		}
		_ = conn.SetWriteDeadline(time.Now().Add(s.Deadline()))
		if wire.WriteGreeting(conn, next) != nil {
			return
		}
	}
}

// putThrough rings a site, and joins the caller to the connection with which it answers.
func (x *exchange) putThrough(s *study.Study, conn *tls.Conn, from study.PublicKey, to study.Site) {
	call, answers := pendingCall{member{s.Hash(), to.Key}, rand.Text()}, make(chan answered, 1)
	x.mu.Lock()
	x.pending[call] = answers
	site := x.waiting[call.site]
	x.mu.Unlock()
	var a answered
	select {
	case site.rings <- ring{call.ticket}:
		select {
		case a = <-answers:
		case <-time.After(wire.Patience(s.Deadline()) / 2):
		case <-site.gone:
		}
	default:
	}
	if a.conn == nil && x.claim(call) == nil { // the answer came at the last moment
		a = <-answers
	}
	if a.conn == nil {
		x.postpone(conn, "has no connection from it; is it serving this study file?")
		return
	}
	defer close(a.done)
	if x.grant(a.conn) && x.grant(conn) {
		sent := splice(conn, a.conn, s.Deadline())
		x.note("forwarded", fmt.Sprintf("%d bytes between %s and %s", sent, partyOf(s, from), to.Name))
	}
}

// claim returns where a call's answer goes, or nil if it has been answered or given up.
func (x *exchange) claim(call pendingCall) chan answered {
	x.mu.Lock()
	defer x.mu.Unlock()
	answers := x.pending[call]
	delete(x.pending, call)
	return answers
}

func (x *exchange) takeAnswer(conn *tls.Conn, call pendingCall) {
	answers := x.claim(call)
	if answers == nil {
		x.postpone(conn, "has no such call")
		return
	}
	done := make(chan struct{})
	answers <- answered{conn, done}
	<-done
}

func partyOf(s *study.Study, key study.PublicKey) string {
	if site := s.Holding(key); site >= 0 {
		return s.Name + "'s " + s.Sites[site].Name
	}
	return s.Name + "'s " + study.LeadName
}
