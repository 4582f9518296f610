package wire

import (
	"context"
	"errors"
	"net"
	"time"
)

// Heartbeat is how often an idle connection carries something, where a party may be silent for a deadline.
func Heartbeat(deadline time.Duration) time.Duration { return deadline / 16 }

// Patience is how long a connection may be silent before it is replaced: four heartbeats.
func Patience(deadline time.Duration) time.Duration { return deadline / 4 }

type transient struct{ error }

func (t transient) Unwrap() error { return t.error }

// Transient marks a failure to connect that may pass, as one of the network may and a refusal will not.
// It leaves nil as it is.
func Transient(err error) error {
	if err == nil {
		return nil
	}
	return transient{err}
}

// IsTransient reports whether an error is, or wraps, a Transient one.
func IsTransient(err error) bool { return errors.As(err, new(transient)) }

// Persist tries to connect at least once, and again after each Transient failure until ctx ends.
func Persist(ctx context.Context, connect func() (net.Conn, error)) (net.Conn, error) {
	// Most breaks are over at once. A longer one should not flood a proxy's log.
	const firstPause, longestPause = 20 * time.Millisecond, time.Second
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		conn, err := connect()
		if !IsTransient(err) {
			return conn, err
		}
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(pause):
		}
	}
}
