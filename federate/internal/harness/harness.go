// Package harness runs a study's real servers on loopback, in one process, for tests and benchmarks. It
// can delay their traffic, and cut off, kill or stall a party at a chosen moment.
package harness

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"example.com/riata"
	"example.com/riata/federate"
	"example.com/riata/federate/study"
)

// Config describes a study to serve.
type Config struct {
	// Study needs no name, lead or sites. The sites are named a, b, c and so on, and the lead receives the model.
	Study study.Study
	// Tables has one table for each site, and nil for a helper. NewTables, if set, has the rows to predict.
	Tables, NewTables []*riata.Table
	Limits            study.Limits
	// MergeRare is that of every approval.
	MergeRare int
	// Delay, if set, puts a proxy before each site that adds this much in each direction.
	Delay time.Duration
	// Relay has the sites listen on no port, and meet at a relay.
	Relay bool
}

// A Cluster is a study whose sites are serving. Its parties are numbered as sites, and then the lead.
type Cluster struct {
	Lead  federate.Lead
	Homes []federate.Home

	mergeRare int
	plugs     []*plug
	stop      context.CancelFunc
	servers   sync.WaitGroup

	mu     sync.Mutex
	events [][]federate.Event
	// watch is called with each event, before the site goes on.
	watch func(site int, e federate.Event)
}

// Start makes keys and approvals under a folder, which may hold those of earlier studies, and starts the sites. Close the cluster afterwards.
func Start(folder string, config Config) (_ *Cluster, err error) {
	ctx, stop := context.WithCancel(context.Background())
	c := &Cluster{stop: stop, mergeRare: config.MergeRare, events: make([][]federate.Event, len(config.Tables))}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	s := config.Study
	s.Name, s.Results.Model = "harness", append(slices.Clip(s.Results.Model), study.LeadName)
	listeners := make([]net.Listener, len(config.Tables))
	for k, t := range config.Tables {
		site := study.Site{Name: string(rune('a' + k)), Helper: t == nil}
		c.Homes, c.plugs = append(c.Homes, federate.Home(filepath.Join(folder, site.Name))), append(c.plugs, &plug{})
		site.Key, err = c.Homes[k].MakeKey()
		if err != nil {
			return nil, err
		}
		if !config.Relay {
			listeners[k], site.Address, err = c.listen(ctx, config.Delay)
		}
		if err != nil {
			return nil, err
		}
		s.Sites = append(s.Sites, site)
	}
	var relay net.Listener
	relayHome := federate.Home(filepath.Join(folder, "relay"))
	if config.Relay {
		var keyErr error
		s.Relay = &study.Relay{}
		s.Relay.Key, keyErr = relayHome.MakeKey()
		relay, s.Relay.Address, err = c.listen(ctx, config.Delay)
		if err := errors.Join(keyErr, err); err != nil {
			return nil, err
		}
	}
	c.plugs = append(c.plugs, &plug{})
	c.Lead = federate.Lead{Home: federate.Home(filepath.Join(folder, study.LeadName)), Dial: c.plugs[len(s.Sites)].dial}
	s.Lead, err = c.Lead.Home.MakeKey()
	if err != nil {
		return nil, err
	}
	text, err := s.Marshal()
	if err != nil {
		return nil, err
	}
	c.Lead.Study, err = study.Parse(text)
	if err != nil {
		return nil, err
	}
	if relay != nil {
		c.servers.Go(func() { _ = federate.Relay{Home: relayHome, Studies: []*study.Study{c.Lead.Study}}.Serve(ctx, relay) })
	}
	for k, listener := range listeners {
		if err := c.serve(ctx, k, listener, config); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// listen returns a site's listener, and the address at which others reach it.
func (c *Cluster) listen(ctx context.Context, by time.Duration) (net.Listener, string, error) {
	open := func() (net.Listener, error) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err == nil {
			context.AfterFunc(ctx, func() { listener.Close() })
		}
		return listener, err
	}
	listener, err := open()
	if err != nil {
		return nil, "", err
	}
	front := listener
	if by > 0 {
		front, err = open()
		if err != nil {
			return nil, "", err
		}
		c.servers.Go(func() { delay(front, listener.Addr().String(), by) })
	}
	return listener, front.Addr().String(), nil
}

func (c *Cluster) serve(ctx context.Context, k int, listener net.Listener, config Config) error {
	s, home := c.Lead.Study, c.Homes[k]
	if config.Tables[k] != nil {
		// An approval names files. These are empty, and stand for the tables in memory.
		if err := errors.Join(os.WriteFile(c.file(k, "rows"), nil, 0o600), os.WriteFile(c.file(k, "new-rows"), nil, 0o600)); err != nil {
			return err
		}
	}
	if err := c.Approve(k, config.Limits); err != nil {
		return err
	}
	site := federate.Site{Home: home, Study: s, Dial: c.plugs[k].dial, Observe: func(e federate.Event) { c.observe(k, e) }}
	site.Read = func(path string) (*riata.Table, error) {
		if filepath.Base(path) == "rows" {
			return config.Tables[k], nil
		}
		return config.NewTables[k], nil
	}
	c.servers.Go(func() { // a site that cannot serve fails the job
		if listener == nil {
			_ = site.Attend(ctx)
		} else {
			_ = site.Serve(ctx, pluggedListener{listener, c.plugs[k]})
		}
	})
	return nil
}

func (c *Cluster) file(site int, name string) string {
	return filepath.Join(string(c.Homes[site]), name)
}

// Approve gives a site's consent afresh, to everything that the study asks.
func (c *Cluster) Approve(site int, limits study.Limits) error {
	s := c.Lead.Study
	a := study.Approval{Hash: s.Hash(), AllowOpen: s.Protocol == study.Open, PredictionsTo: s.Results.Predictions, Limits: limits, MergeRare: c.mergeRare}
	if !s.Sites[site].Helper {
		a.Data, a.NewData = c.file(site, "rows"), c.file(site, "new-rows")
	}
	return c.Homes[site].Approve(s, a)
}

func (c *Cluster) observe(site int, e federate.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.events[site] = append(c.events[site], e)
	if c.watch != nil {
		c.watch(site, e)
	}
}

// Events returns what a site has logged with a given name, since the cluster started or was mended.
func (c *Cluster) Events(site int, name string) []federate.Event {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.events[site]), func(e federate.Event) bool { return e.Name != name })
}

// Await returns a site's first event of a name, and false if there is none within a time.
func (c *Cluster) Await(site int, name string, patience time.Duration) (federate.Event, bool) {
	for start := time.Now(); time.Since(start) < patience; time.Sleep(2 * time.Millisecond) {
		if events := c.Events(site, name); len(events) > 0 {
			return events[0], true
		}
	}
	return federate.Event{}, false
}

// Fail makes a party fail some reads after it logs an event. For the lead, the event is the first site's.
func (c *Cluster) Fail(party int, failure Failure, event string, reads int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watch = func(site int, e federate.Event) {
		if site == party%len(c.Homes) && e.Name == event {
			c.plugs[party].pull(failure, reads)
			c.watch = nil
		}
	}
}

// FailNow makes a party fail at once.
func (c *Cluster) FailNow(party int, failure Failure) { c.plugs[party].pull(failure, 0) }

// FailedAt returns when a party's failure struck, or the zero time.
func (c *Cluster) FailedAt(party int) time.Time {
	p := c.plugs[party]
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.at
}

// Mend ends every failure, and forgets the events so far.
func (c *Cluster) Mend() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watch = nil
	clear(c.events)
	for _, p := range c.plugs {
		p.mend()
	}
}

// Close stops the sites, and waits for them.
func (c *Cluster) Close() {
	c.Mend()
	c.stop()
	c.servers.Wait()
}
