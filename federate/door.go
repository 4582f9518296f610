package federate

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"example.com/riata/federate/study"
	"example.com/riata/internal/wire"
)

// strangersPerMinute bounds the log lines that callers with no key can cause.
const strangersPerMinute = 30

// maxHandshakes bounds the connections that callers with no key can hold. A study has at most 11 callers.
const maxHandshakes = 64

// A door lets in the callers that hold a pinned key, for a site or a relay.
type door struct {
	config *tls.Config
	// patience is how long a caller has to show its key and be answered.
	patience time.Duration
	// refused logs a caller that was turned away.
	refused func(detail string)

	mu        sync.Mutex
	minute    time.Time
	strangers int
	// handshakes holds the callers that have not yet shown a key, oldest first.
	handshakes []*caller
}

// A caller is a connection that can be told from others, whatever the listener gave.
type caller struct{ net.Conn }

// partyKeys returns the keys of a study's lead and sites.
func partyKeys(s *study.Study) []ed25519.PublicKey {
	keys := []ed25519.PublicKey{s.Lead[:]}
	for _, site := range s.Sites {
		keys = append(keys, site.Key[:])
	}
	return keys
}

// accept handles each caller until ctx ends, and then returns nil once the handlers have.
func (d *door) accept(ctx context.Context, listener net.Listener, handle func(*caller)) error {
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	var handlers sync.WaitGroup
	defer handlers.Wait()
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			c := d.beginHandshake(conn)
			handlers.Go(func() { handle(c) })
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default: // such as too many open files, which passes
			time.Sleep(100 * time.Millisecond)
		}
	}
}

// beginHandshake makes room by dropping the oldest caller, so that idle strangers cannot keep a party out.
func (d *door) beginHandshake(conn net.Conn) *caller {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.handshakes) == maxHandshakes {
		d.handshakes[0].Close()
		d.handshakes = d.handshakes[1:]
	}
	c := &caller{conn}
	d.handshakes = append(d.handshakes, c)
	return c
}

func (d *door) endHandshake(c *caller) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.handshakes = slices.DeleteFunc(d.handshakes, func(other *caller) bool { return other == c })
}

// greet reads a caller's greeting, and returns nil if it has turned the caller away. The connection has a deadline.
func (d *door) greet(ctx context.Context, c *caller, greeting any) (*tls.Conn, study.PublicKey) {
	defer d.endHandshake(c)
	conn := tls.Server(c.Conn, d.config)
	_ = conn.SetDeadline(time.Now().Add(d.patience))
	stop := context.AfterFunc(ctx, func() { c.Close() })
	err := wire.ReadGreeting(conn, greeting)
	stop()
	if err != nil {
		d.noteStranger(c, err)
		wire.HangUp(c.Conn)
		return nil, study.PublicKey{}
	}
	return conn, study.PublicKey(wire.PeerKey(conn.ConnectionState()))
}

// answer welcomes a greeted caller or, given a refusal, turns it away. It reports whether the caller is in.
func (d *door) answer(conn *tls.Conn, w welcome) bool {
	err := wire.WriteGreeting(conn, w)
	if w.Refusal != "" && !w.Later {
		d.refused(fmt.Sprintf("%v: %s", conn.RemoteAddr(), w.Refusal))
	}
	if err != nil || w.Refusal != "" {
		conn.NetConn().Close()
		return false
	}
	_ = conn.SetDeadline(time.Time{})
	return true
}

func (d *door) noteStranger(c *caller, err error) {
	d.mu.Lock()
	if time.Since(d.minute) > time.Minute {
		d.minute, d.strangers = time.Now(), 0
	}
	d.strangers++
	quiet := d.strangers > strangersPerMinute
	d.mu.Unlock()
	if !quiet {
		d.refused(fmt.Sprintf("%v: %s", c.RemoteAddr(), wire.Printable(err.Error())))
	}
}
