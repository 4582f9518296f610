package wire

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// A Redial opens and authenticates a connection to a peer. Its error continues a sentence that starts with the
// peer's name, and ends the job unless it is Transient.
type Redial func(ctx context.Context) (net.Conn, error)

// link carries the messages to and from one peer, over one connection after another. A reader and a writer serve
// it apart from the protocol, so a party that computes for an hour still sends heartbeats and takes in messages.
//
// A new connection repeats the very bytes that were not confirmed, and the peer drops those that it has. So the
// protocol never sees the break, and computes nothing, and draws no mask, a second time.
type link struct {
	mesh          *Mesh
	peer          int
	inbox, outbox *queue
	sent          backlog
	receipt

	started sync.Once
	// redial is nil at the end that is called, to which offers brings each new connection.
	redial        Redial
	offers        chan net.Conn
	interrupted   atomic.Bool
	closing, done chan struct{}
}

func newLink(m *Mesh, peer int) *link {
	return &link{
		mesh: m, peer: peer, inbox: newQueue(), outbox: newQueue(),
		offers: make(chan net.Conn), closing: make(chan struct{}), done: make(chan struct{}),
	}
}

// start reports whether this call was the one to start the link.
func (l *link) start(conn net.Conn, redial Redial) (first bool) {
	l.started.Do(func() {
		first, l.redial, l.heard = true, redial, time.Now()
		go l.run(conn)
	})
	return first
}

func (l *link) attach(conn net.Conn) {
	if l.start(conn, nil) {
		return
	}
	select {
	case l.offers <- conn:
	case <-l.done:
		l.turnAway(conn)
	}
}

// turnAway closes a connection that came too late. If the job has failed it first says why, or the
// peer would name this party.
func (l *link) turnAway(conn net.Conn) {
	defer conn.Close()
	if l.mesh.ctx.Err() == nil {
		return
	}
	_ = conn.SetDeadline(time.Now().Add(linger))
	out := bufio.NewWriter(conn)
	writeFrame(out, header{kind: kindFault}, l.lastWords())
	if out.Flush() == nil {
		_, _ = io.Copy(io.Discard, conn) // closing with unread input could discard those words
	}
}

func (l *link) close() {
	l.started.Do(func() { close(l.done) })
	close(l.closing)
	l.outbox.put(packet{last: true})
	<-l.done
}

// run serves connections until both ends have said goodbye, or the job has failed.
func (l *link) run(conn net.Conn) {
	defer close(l.done)
	var err error
	if conn == nil {
		conn, err = l.reconnect()
	}
	if err != nil {
		l.blame(fmt.Sprintf("%v (called by %s)", err, l.mesh.names[l.mesh.self]))
	}
	for conn != nil {
		conn, err = l.serve(conn)
		if err != nil && l.mesh.ctx.Err() == nil {
			conn = l.recover(err)
		}
	}
}

// serve uses one connection. It returns the one that replaced it, or why it was lost, or neither if the link is over.
func (l *link) serve(conn net.Conn) (next net.Conn, lost error) {
	ctx, stop := context.WithCancel(l.mesh.ctx)
	defer stop()
	// Closing with unread input resets the connection, which can discard what was just written. So once the link is
	// over, the last words get a moment.
	closed := make(chan struct{})
	defer close(closed)
	context.AfterFunc(ctx, func() {
		select {
		case <-closed:
		case <-time.After(linger):
			conn.Close()
		}
	})
	var workers sync.WaitGroup
	ended := make(chan error, 1)
	// A reader that is held back by a full inbox can learn of a break only from the writer.
	writing, stopped := context.WithCancel(ctx)
	workers.Go(func() {
		defer stopped()
		l.write(ctx, conn)
	})
	workers.Go(func() { ended <- l.judge(l.read(writing, conn)) })
	select {
	case lost = <-ended:
	case next = <-l.offers:
	}
	stop()
	if (lost != nil || next != nil) && l.mesh.ctx.Err() == nil {
		conn.Close()
	}
	workers.Wait()
	conn.Close()
	return next, lost
}

// judge ends the job if the peer has reported a fault or committed one. It returns any other error.
func (l *link) judge(err error) error {
	var told *Fault
	var bad frameError
	switch {
	case errors.As(err, &told):
		if !l.peerLeft {
			l.mesh.cancel(told)
		}
	case errors.As(err, &bad):
		l.blame(string(bad))
	default:
		return err
	}
	return nil
}

// recover returns a new connection, or nil once the peer is blamed.
func (l *link) recover(lost error) net.Conn {
	l.observe(false)
	conn, err := l.reconnect()
	switch {
	case err == nil:
		l.observe(true)
	case !IsTransient(err):
		l.blame(fmt.Sprintf("went away: its connection was lost, and it then %v", err))
	case errors.Is(lost, os.ErrDeadlineExceeded):
		l.blame(fmt.Sprintf("stalled: nothing was heard from it for %v", l.mesh.deadline))
	default:
		l.blame(fmt.Sprintf("went away: its connection was lost, and did not come back within %v", l.mesh.deadline))
	}
	return conn
}

// reconnect waits for a connection until the peer has been silent for the whole deadline.
func (l *link) reconnect() (net.Conn, error) {
	ctx, cancel := context.WithDeadline(l.mesh.ctx, l.heard.Add(l.mesh.deadline))
	defer cancel()
	if err := ctx.Err(); err != nil && l.interrupted.Load() {
		return nil, Transient(err)
	}
	if l.redial == nil {
		select {
		case conn := <-l.offers:
			return conn, nil
		case <-ctx.Done():
			return nil, Transient(ctx.Err())
		}
	}
	return Persist(ctx, func() (net.Conn, error) {
		attempt, cancel := context.WithTimeout(context.WithoutCancel(ctx), Patience(l.mesh.deadline))
		defer cancel()
		// If another party fails meanwhile, a call gets time to finish. Cut short, it could not say who
		// failed, and the party called would name this one.
		defer context.AfterFunc(l.mesh.ctx, func() { time.AfterFunc(linger, cancel) })()
		defer time.AfterFunc(time.Until(l.heard.Add(l.mesh.deadline)), cancel).Stop()
		return l.redial(attempt)
	})
}

func (l *link) observe(connected bool) {
	l.interrupted.Store(!connected)
	if l.mesh.Observe != nil && !l.peerLeft {
		l.mesh.Observe(l.peer, connected)
	}
}

// blame spares a peer that has said goodbye, since the job needs nothing more from it.
func (l *link) blame(reason string) {
	if !l.peerLeft {
		_ = l.mesh.Blame(l.peer, reason)
	}
}

// lastWords passes on only a Fault. Any other cause is local, and may quote this party's data.
func (l *link) lastWords() []byte {
	fault := &Fault{Party: l.mesh.names[l.mesh.self], Reason: "was stopped"}
	errors.As(context.Cause(l.mesh.ctx), &fault)
	words, _ := json.Marshal(Fault{Party: fault.Party, Reason: Printable(fault.Reason)})
	return words
}
