package harness

import (
	"context"
	"net"
	"sync"
	"time"
)

// A Failure is what befalls a party, as the others see it.
type Failure string

// The failures.
const (
	Cut   Failure = "cut"   // every connection closes at once, and new ones work
	Kill  Failure = "kill"  // every connection closes at once, and new ones too
	Stall Failure = "stall" // every connection stays open, and nothing passes
)

// A plug is all of one party's connections, to be pulled together.
type plug struct {
	mu      sync.Mutex
	conns   []net.Conn
	failure Failure
	at      time.Time
	// mended is closed when a failure ends.
	mended chan struct{}
	// fuse counts down the reads before pending strikes.
	fuse    int
	pending Failure
}

// pull makes the party fail after some more reads.
func (p *plug) pull(failure Failure, reads int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pending, p.fuse = failure, reads
	p.burn(0)
}

func (p *plug) burn(reads int) {
	p.fuse -= reads
	if p.pending == "" || p.fuse > 0 {
		return
	}
	p.failure, p.pending, p.at, p.mended = p.pending, "", time.Now(), make(chan struct{})
	if p.failure != Stall {
		p.closeAll()
	}
}

func (p *plug) closeAll() {
	for _, conn := range p.conns {
		conn.Close()
	}
	p.conns = nil
}

// mend drops the old connections, as a restart would, and lets new ones work.
func (p *plug) mend() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pending = ""
	if p.failure != "" {
		p.failure = ""
		p.closeAll()
		close(p.mended)
	}
}

// pass returns when traffic may flow, or has no connection left to flow on.
func (p *plug) pass(reads int) {
	p.mu.Lock()
	p.burn(reads)
	stalled, mended := p.failure == Stall, p.mended
	p.mu.Unlock()
	if stalled {
		<-mended
	}
}

func (p *plug) wrap(conn net.Conn, err error) (net.Conn, error) {
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns = append(p.conns, conn)
	if p.failure == Kill {
		p.closeAll()
	}
	return pluggedConn{conn, p}, nil
}

func (p *plug) dial(ctx context.Context, network, address string) (net.Conn, error) {
	p.pass(0)
	return p.wrap(new(net.Dialer).DialContext(ctx, network, address))
}

type pluggedListener struct {
	net.Listener
	plug *plug
}

func (l pluggedListener) Accept() (net.Conn, error) { return l.plug.wrap(l.Listener.Accept()) }

type pluggedConn struct {
	net.Conn
	plug *plug
}

func (c pluggedConn) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	c.plug.pass(1)
	return n, err
}

func (c pluggedConn) Write(b []byte) (int, error) {
	c.plug.pass(0)
	return c.Conn.Write(b)
}

func (c pluggedConn) Close() error {
	c.plug.pass(0)
	return c.Conn.Close()
}
