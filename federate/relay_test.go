package federate

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"example.com/riata/federate/study"
	"example.com/riata/internal/wire"
)

// A relayed study is a pair's, whose first listener is now its relay's.
type relayed struct {
	*pair
	home Home
}

func newRelayed(t *testing.T) relayed {
	r := relayed{pair: newPair(t)}
	s := *r.study
	s.Relay, s.DeadlineSeconds = &study.Relay{Address: r.listeners[0].Addr().String()}, 8
	r.home, s.Relay.Key = newHome(t)
	s.Sites[0].Address, s.Sites[1].Address = "", ""
	r.study = r.reissue(s)
	return r
}

// run serves until the test ends, or until stop is called.
func (r relayed) run(serve func(ctx context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(r.Context())
	var served sync.WaitGroup
	served.Go(func() {
		if err := serve(ctx); err != nil {
			r.Error(err)
		}
	})
	r.Cleanup(served.Wait)
	return func() {
		cancel()
		served.Wait()
	}
}

func (r relayed) relay(listener net.Listener, studies ...*study.Study) (stop func()) {
	return r.run(func(ctx context.Context) error { return Relay{Home: r.home, Studies: studies}.Serve(ctx, listener) })
}

func (r relayed) site(k int, s *study.Study) Site {
	r.must(r.homes[k].Approve(s, r.approval(k, s)))
	return Site{Home: r.homes[k], Study: s, Observe: func(e Event) { r.events <- e }}
}

func (r relayed) attendBoth() {
	for k := range r.study.Sites {
		r.run(r.site(k, r.study).Attend)
		r.await("serving")
	}
}

func (r relayed) ask(as Home, s *study.Study, asked request) error {
	conn, err := line{nil, r.identity(as), s}.askRelay(r.Context(), asked)
	if err == nil {
		conn.Close()
	}
	return err
}

func TestARelayServesOnlyTheKeysOfItsStudies(t *testing.T) {
	r := newRelayed(t)
	other := *r.study
	var outsider Home
	outsider, other.Lead = newHome(t)
	r.relay(r.listeners[0], r.study, r.reissue(other))
	r.attendBoth()

	stranger, _ := newHome(t)
	r.want(r.ask(stranger, r.study, request{Call: "a"}), "does not accept the caller's key")
	r.want(r.ask(outsider, r.study, request{Call: "a"}), "was not given the caller's study file")
	r.want(r.ask(r.homes[2], r.study, request{}), "only the study's sites take calls")
	r.want(r.ask(r.homes[2], r.study, request{Call: "127.0.0.1:1"}), "only the study's sites take calls")
	r.want(r.ask(r.homes[1], r.study, request{Answer: "GUESS"}), "has no such call")

	altered := *r.study
	altered.Name = "altered"
	r.want(r.site(0, r.reissue(altered)).Attend(t.Context()), "the relay refused: it was not given the caller's study file")
	altered.Relay = &study.Relay{Address: r.study.Relay.Address, Key: other.Lead}
	r.want(r.site(0, r.reissue(altered)).Attend(t.Context()), "the relay has the wrong key")
	r.want(Relay{Home: stranger, Studies: []*study.Study{r.study}}.Check(), "does not have the key in")
	r.requireWorking()
}

func TestASiteThatIsNotAtTheRelayIsNamed(t *testing.T) {
	r := newRelayed(t)
	r.relay(r.listeners[0], r.study)
	r.run(r.site(0, r.study).Attend)
	r.await("serving")
	_, err := r.pair.run(r.study)
	r.want(err, "site b cannot be reached: the relay has no connection from it")
}

func TestSitesComeBackToARelayThatRestarts(t *testing.T) {
	r := newRelayed(t)
	stop := r.relay(r.listeners[0], r.study)
	r.attendBoth()
	stop()
	for !strings.Contains(r.await("waiting").Detail, "cannot be reached") { // a site logs why it cannot come back
	}
	listener, err := net.Listen("tcp", r.study.Relay.Address)
	r.must(err)
	r.relay(listener, r.study)
	r.await("serving")
	r.await("serving")
	r.requireWorking()
}

// The test takes site a's place at the relay, and so reads just what the relay forwards.
func TestARelayForwardsOnlyTheSitesOwnTLS(t *testing.T) {
	r := newRelayed(t)
	r.relay(r.listeners[0], r.study)
	site := line{nil, r.identity(r.homes[0]), r.study}
	waiting, err := site.askRelay(t.Context(), request{})
	r.must(err)
	defer waiting.Close()
	const name = "SECRETNAME"
	called := make(chan error, 1)
	go func() {
		_, err := r.call(r.homes[2], hello{Job: name})
		called <- err
	}()
	var rung ring
	for rung.Ticket == "" {
		r.must(wire.ReadGreeting(waiting, &rung))
	}
	r.want(r.ask(r.homes[1], r.study, request{Answer: rung.Ticket}), "has no such call")
	call, err := site.askRelay(t.Context(), request{Answer: rung.Ticket})
	r.must(err)
	var seen bytes.Buffer
	var h hello
	r.must(wire.ReadGreeting(tls.Server(tapped{call, io.TeeReader(call, &seen)}, site.identity.Config(r.study.Lead[:])), &h))
	call.Close()
	r.want(<-called, "did not answer as a riata site")
	if h.Job != name || bytes.Contains(seen.Bytes(), []byte(name)) || bytes.Contains(seen.Bytes(), []byte(r.study.Hash())) {
		t.Errorf("the site read %+v, and the relay forwarded %q", h, seen.Bytes())
	}
}

type tapped struct {
	net.Conn
	reader io.Reader
}

func (t tapped) Read(b []byte) (int, error) { return t.reader.Read(b) }

func TestACallerNamesTheServer(t *testing.T) {
	r := newRelayed(t)
	s := *r.study
	s.Relay = &study.Relay{Address: "relay.example:443", Key: s.Relay.Key}
	names := make(chan string, 1)
	dial := func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		config := &tls.Config{GetConfigForClient: func(h *tls.ClientHelloInfo) (*tls.Config, error) {
			names <- h.ServerName
			return nil, far.Close()
		}}
		go tls.Server(far, config).Handshake() //nolint:errcheck // It hangs up.
		return near, nil
	}
	_, _ = line{dial, r.identity(r.homes[0]), r.reissue(s)}.askRelay(t.Context(), request{})
	if got := <-names; got != "relay.example" {
		t.Errorf("the server name was %q", got)
	}
}
