package federate

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"example.com/riata/internal/wire"
)

// Attend is Serve for a study with a relay: the site listens on no port, and takes its calls there. It connects again
// whenever it loses the relay. It returns an error only if it was refused before it had ever connected.
func (site Site) Attend(ctx context.Context) error {
	if site.Study.Relay == nil {
		return errors.New("the study has no relay")
	}
	s, err := newServer(ctx, site)
	if err != nil {
		return err
	}
	a := &attendant{server: s}
	defer a.calls.Wait()
	for {
		conn, err := wire.Persist(ctx, func() (net.Conn, error) { return a.connect(ctx) })
		switch {
		case err == nil:
			a.served = true
			a.report("serving", "through the relay at "+site.Study.Relay.Address)
			a.takeCalls(ctx, conn)
		case ctx.Err() == nil:
			return fmt.Errorf("the relay %w", err)
		}
		if ctx.Err() != nil {
			return nil
		}
		a.report("waiting", "the connection to the relay was lost")
		a.last = "" // the first try that fails says why
	}
}

// An attendant is a server that waits at a relay.
type attendant struct {
	*server
	calls  sync.WaitGroup
	served bool
	// last is the name of the last event, so that an outage logs one line and not one for each try.
	last string
}

func (a *attendant) report(name, detail string) {
	if name != a.last {
		a.last = name
		_ = a.record(Event{Name: name, Detail: detail})
	}
}

func (a *attendant) ask(ctx context.Context, r request) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, wire.Patience(a.Study.Deadline()))
	defer cancel()
	return a.line.askRelay(ctx, r)
}

func (a *attendant) connect(ctx context.Context) (net.Conn, error) {
	conn, err := a.ask(ctx, request{})
	if err == nil || ctx.Err() != nil || !a.served && !wire.IsTransient(err) {
		return conn, err
	}
	name := "waiting"
	if !wire.IsTransient(err) {
		name = "turned away"
	}
	a.report(name, fmt.Sprintf("the relay %v; trying again", err))
	return nil, wire.Transient(err)
}

// takeCalls answers each ring until the connection is lost. It echoes them, so that the relay knows it is there.
func (a *attendant) takeCalls(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	for {
		_ = conn.SetDeadline(time.Now().Add(wire.Patience(a.Study.Deadline())))
		var r ring
		if wire.ReadGreeting(conn, &r) != nil || wire.WriteGreeting(conn, ring{}) != nil {
			return
		}
		if r.Ticket == "" {
			continue
		}
		a.calls.Go(func() {
			if call, err := a.ask(ctx, request{Answer: r.Ticket}); err == nil { // otherwise the caller tries again
				a.handle(ctx, a.door.beginHandshake(call))
			}
		})
	}
}
