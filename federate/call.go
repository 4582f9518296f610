package federate

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"

	"example.com/riata/federate/study"
	"example.com/riata/internal/wire"
)

// A Dialer opens a connection to the address of a site or a relay, as net.Dialer.DialContext does. Without one,
// connections go through the proxy that HTTPS_PROXY names.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

// A line makes one party's outgoing connections. Each error continues a sentence that starts with the name of
// whoever was called, and is wire.Transient if another try might succeed.
type line struct {
	dial     Dialer
	identity wire.Identity
	study    *study.Study
}

// A callee is a site or the relay, as its callers know it.
type callee struct {
	kind, address string
	key           study.PublicKey
	version       int
}

// call connects to a site, through the relay if the study has one, and greets it.
func (l line) call(ctx context.Context, to int, h hello) (net.Conn, error) {
	site := l.study.Sites[to]
	far := callee{"site", site.Address, site.Key, wireVersion}
	var raw net.Conn
	var err error
	if relay := l.study.Relay; relay != nil {
		far.address = relay.Address
		raw, err = l.askRelay(ctx, request{Call: site.Name})
		if err != nil {
			err = fmt.Errorf("cannot be reached: the relay %w", err)
		}
	} else {
		raw, err = l.open(ctx, site.Address)
	}
	if err != nil {
		return nil, err
	}
	h.Version, h.Study = wireVersion, l.study.Hash()
	return l.greet(ctx, raw, far, h)
}

// askRelay returns a connection on which the relay has granted a request.
func (l line) askRelay(ctx context.Context, r request) (net.Conn, error) {
	relay := l.study.Relay
	raw, err := l.open(ctx, relay.Address)
	if err != nil {
		return nil, err
	}
	r.Version, r.Study = relayVersion, l.study.Hash()
	return l.greet(ctx, raw, callee{"relay", relay.Address, relay.Key, relayVersion}, r)
}

func (l line) open(ctx context.Context, address string) (conn net.Conn, err error) {
	if l.dial == nil {
		conn, err = wire.Dial(ctx, "tcp", address)
	} else {
		conn, err = l.dial(ctx, "tcp", address)
		err = wire.Transient(err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot be reached at %s: %w", address, err)
	}
	return conn, nil
}

// greet starts TLS on a connection, and exchanges a greeting for a welcome. It closes the connection if that fails.
func (l line) greet(ctx context.Context, raw net.Conn, far callee, greeting any) (net.Conn, error) {
	conn := l.identity.Client(raw, far.address, far.key[:])
	var w welcome
	err := far.explain(&w, wire.Within(ctx, raw, func() error {
		if err := wire.WriteGreeting(conn, greeting); err != nil {
			return err
		}
		return wire.ReadGreeting(conn, &w)
	}))
	if err != nil {
		raw.Close()
		return nil, err
	}
	return conn, nil
}

func (far callee) explain(w *welcome, err error) error {
	alert, _ := errors.AsType[*net.OpError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case errors.Is(err, wire.ErrWrongKey):
		return fmt.Errorf("has the wrong key: the server at %s does not hold the one in the study file, "+
			"or a firewall on the way inspects TLS", far.address)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return wire.Transient(fmt.Errorf("stalled: it did not answer at %s in time", far.address))
	case alert != nil && alert.Op == "remote error":
		return errors.New("does not accept the caller's key: it serves a study file that does not have it")
	case notTLS:
		return fmt.Errorf("did not answer as a riata %s at %s: %w", far.kind, far.address, err)
	case err != nil:
		return wire.Transient(fmt.Errorf("did not answer as a riata %s at %s: %w", far.kind, far.address, err))
	case w.Version != far.version:
		return fmt.Errorf("speaks version %d of the study protocol, and the caller version %d; use the same riata everywhere", w.Version, far.version)
	case w.Later:
		return wire.Transient(errors.New(wire.Printable(w.Refusal)))
	case w.Refusal != "":
		return errors.New("refused: " + wire.Printable(w.Refusal))
	}
	return nil
}
