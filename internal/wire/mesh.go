// Package wire joins the parties of a study with ordered, counted, size-capped message links that outlast
// their connections, and names the party at fault when one of them dies, stalls or sends nonsense.
package wire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// MaxMessage is the size in bytes of the largest message that a link carries.
const MaxMessage = 256 << 20

// linger is how long a failed party waits for the others to read its last words.
const linger = time.Second

var errClosed = errors.New("the links are closed")

// Stats is one party's traffic.
type Stats struct {
	// Bytes counts the payload that this party sent.
	Bytes int64 `json:"bytes"`
	// Rounds is the longest chain of messages, each sent after the one before it had been received,
	// that ends at this party. Multiplied by the one-way delay, it is the time lost to latency.
	Rounds int `json:"rounds"`
}

// Mesh is one party's links to all the others. Its methods are safe for concurrent use.
type Mesh struct {
	// Observe, if set before any link starts, hears that one has lost its connection, or has a new one.
	Observe func(peer int, connected bool)

	self     int
	names    []string
	deadline time.Duration
	links    []*link

	ctx    context.Context
	cancel context.CancelCauseFunc

	bytes  atomic.Int64
	mu     sync.Mutex
	rounds uint32
}

// NewMesh returns the mesh of party self, with no connection attached yet. A party that is silent
// for longer than deadline is at fault. Every mesh must be closed.
func NewMesh(ctx context.Context, self int, names []string, deadline time.Duration) *Mesh {
	m := &Mesh{self: self, names: names, deadline: deadline, links: make([]*link, len(names))}
	m.ctx, m.cancel = context.WithCancelCause(ctx)
	for peer := range names {
		if peer != self {
			m.links[peer] = newLink(m, peer)
		}
	}
	return m
}

// InMemory returns a connected mesh for each name.
func InMemory(ctx context.Context, names []string) []*Mesh {
	meshes := make([]*Mesh, len(names))
	for i := range meshes {
		meshes[i] = NewMesh(ctx, i, names, time.Hour)
		for j := range i {
			near, far := net.Pipe()
			meshes[i].Attach(j, near)
			meshes[j].Attach(i, far)
		}
	}
	return meshes
}

// Attach hands the mesh an authenticated connection that peer has opened. It replaces any earlier one.
func (m *Mesh) Attach(peer int, conn net.Conn) { m.links[peer].attach(conn) }

// Call makes this party the one that connects to peer, whenever their link has no connection. first is one
// that it has already made, or nil.
func (m *Mesh) Call(peer int, first net.Conn, redial Redial) { m.links[peer].start(first, redial) }

// Interrupted reports whether the link to peer is waiting for a new connection.
func (m *Mesh) Interrupted(peer int) bool { return m.links[peer].interrupted.Load() }

// Context is cancelled, with the fault as its cause, as soon as any party fails.
func (m *Mesh) Context() context.Context { return m.ctx }

// Send queues a message and never blocks, so two parties may send to each other at once. The caller
// must not change message afterwards.
func (m *Mesh) Send(to int, message []byte) error {
	if len(message) > MaxMessage {
		return fmt.Errorf("a message of %d bytes is past the limit of %d", len(message), MaxMessage)
	}
	if m.ctx.Err() != nil {
		return context.Cause(m.ctx)
	}
	m.bytes.Add(int64(len(message)))
	m.links[to].outbox.put(chunks(message, m.advance(0)+1)...)
	return nil
}

// Receive waits for the next message from a party.
func (m *Mesh) Receive(from int) ([]byte, error) {
	next, ok := m.links[from].inbox.take(m.ctx)
	if !ok {
		return nil, context.Cause(m.ctx)
	}
	if next.last {
		return nil, m.Blame(from, "left before the job was finished")
	}
	m.advance(next.round)
	return next.data, nil
}

func (m *Mesh) advance(round uint32) uint32 {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.rounds = max(m.rounds, round)
	return m.rounds
}

// Stats reports the traffic so far.
func (m *Mesh) Stats() Stats { return Stats{Bytes: m.bytes.Load(), Rounds: int(m.advance(0))} }

// Blame stops the job at every party, naming the one at fault. The reason continues a sentence that
// starts with that party's name, and every party reads it. Blame returns the job's first fault.
func (m *Mesh) Blame(party int, reason string) error {
	m.cancel(&Fault{Party: m.names[party], Reason: reason})
	return context.Cause(m.ctx)
}

// Close delivers what is queued and waits until every party has closed too. After a fault it tells
// the others, and returns that fault.
func (m *Mesh) Close() error {
	var links sync.WaitGroup
	for _, l := range m.links {
		if l != nil {
			links.Go(l.close)
		}
	}
	links.Wait()
	err := context.Cause(m.ctx)
	m.cancel(errClosed)
	return err
}
