package federate

import (
	"net"
	"os"
	"strings"
	"sync"
	"testing"

	"example.com/riata"
	"example.com/riata/federate/study"
	"example.com/riata/internal/wire"
)

// A pair is an open study of two sites. Each has a listener on loopback, which the test may serve as it likes.
type pair struct {
	*testing.T
	study     *study.Study
	homes     []Home // the sites', and then the lead's
	listeners []net.Listener
	events    chan Event
}

func newHome(t *testing.T) (Home, study.PublicKey) {
	home := Home(t.TempDir())
	key, err := home.MakeKey()
	if err != nil {
		t.Fatal(err)
	}
	return home, key
}

func newPair(t *testing.T) *pair {
	p := &pair{T: t, events: make(chan Event, 1000)}
	s := study.Study{Name: "pair", Protocol: study.Open, MinOverlap: 1, Roles: riata.Roles{ID: "id", Outcomes: []string{"y"}}}
	s.Options.Lambdas = []float64{0.1}
	for _, name := range []string{"a", "b"} {
		home, key := newHome(t)
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		p.must(err)
		t.Cleanup(func() { listener.Close() })
		p.homes, p.listeners = append(p.homes, home), append(p.listeners, listener)
		s.Sites = append(s.Sites, study.Site{Name: name, Address: listener.Addr().String(), Key: key})
	}
	home, key := newHome(t)
	p.homes, s.Lead = append(p.homes, home), key
	p.study = p.reissue(s)
	return p
}

func (p *pair) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *pair) want(err error, text string) {
	p.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		p.Fatalf("got the error %v, want one with %q", err, text)
	}
}

func (p *pair) reissue(s study.Study) *study.Study {
	text, err := s.Marshal()
	p.must(err)
	parsed, err := study.Parse(text)
	p.must(err)
	return parsed
}

func (p *pair) approval(site int, s *study.Study) study.Approval {
	path := string(p.homes[site]) + "/data.csv"
	p.must(os.WriteFile(path, []byte([]string{"id,y,u\n1,2,3\n2,4,1\n3,9,2\n", "id,v\n3,7\n2,5\n1,1\n"}[site]), 0o600))
	return study.Approval{Hash: s.Hash(), Data: path, AllowOpen: true}
}

func (p *pair) serve(site int, s *study.Study) {
	p.must(p.homes[site].Approve(s, p.approval(site, s)))
	p.start(site, s)
}

func (p *pair) start(site int, s *study.Study) {
	var served sync.WaitGroup
	served.Go(func() {
		if err := (Site{Home: p.homes[site], Study: s, Observe: func(e Event) { p.events <- e }}).Serve(p.Context(), p.listeners[site]); err != nil {
			p.Error(err)
		}
	})
	p.Cleanup(served.Wait)
	p.await("serving")
}

func (p *pair) serveBoth() *pair {
	p.serve(0, p.study)
	p.serve(1, p.study)
	return p
}

func (p *pair) await(name string) Event {
	for {
		e := <-p.events
		if e.Name == name {
			return e
		}
	}
}

func (p *pair) run(s *study.Study) (*Report, error) {
	return Lead{Home: p.homes[2], Study: s}.Run(p.Context())
}

func (p *pair) identity(home Home) wire.Identity {
	id, _, err := home.identity()
	p.must(err)
	return id
}

func (p *pair) call(as Home, h hello) (net.Conn, error) {
	return line{nil, p.identity(as), p.study}.call(p.Context(), 0, h)
}

func (p *pair) requireWorking() {
	p.Helper()
	report, err := p.run(p.study)
	p.must(err)
	if report.Rows != 3 || report.Model != nil {
		p.Fatalf("a study that gives the lead nothing reported %+v", report)
	}
}
