package federate_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/riata"
	"example.com/riata/federate/internal/harness"
	"example.com/riata/federate/internal/job/jobtest"
	"example.com/riata/federate/study"
)

// deadline is long enough that a busy machine is not taken for a stalled one.
const deadline = 2 * time.Second

// A phase is a moment in a job: some reads after a site has logged an event.
type phase struct {
	event string
	reads int
}

// Each case spends most of its time waiting out the deadline, so they all run at once.
func TestAFailedPartyIsNamedToAllTheOthers(t *testing.T) {
	var cases sync.WaitGroup
	defer cases.Wait()
	slots := make(chan struct{}, 32)
	run := func(protocol study.Protocol, split study.Split, victim int, p phase) {
		for _, failure := range []harness.Failure{harness.Kill, harness.Stall} {
			cases.Go(func() {
				slots <- struct{}{}
				defer func() { <-slots }()
				t.Run(fmt.Sprintf("%s %s: %s party %d at %v", protocol, split, failure, victim, p), func(t *testing.T) {
					testFailure(t, protocol, split, victim, failure, p)
				})
			})
		}
	}
	phases := []phase{{"", 0}, {"started", 0}, {"connecting", 0}, {"matching", 0}, {"joined", 0}, {"fitting", 2}, {"fitting", 9}, {"fitted", 0}, {"predicting", 0}}
	for k, protocol := range []study.Protocol{study.Open, study.Private} {
		for i, p := range phases {
			run(protocol, study.Columns, (i+k)%3, p)
		}
		run(protocol, study.Rows, k, phase{"fitting", 6})
		run(protocol, study.Columns, 3, phase{"connecting", 0})
	}
}

func testFailure(t *testing.T, protocol study.Protocol, split study.Split, victim int, failure harness.Failure, p phase) {
	table, s := people(t, 1), oneLambda(protocol)
	s.Split, s.DeadlineSeconds = split, deadline.Seconds()
	tables := jobtest.ByGroups(table, 3)
	if split == study.Columns {
		tables, s.Results.Predictions = threeWays(table), "a"
	}
	c := start(t, harness.Config{Study: s, Tables: tables, NewTables: tables, Limits: exactly})
	job := c.Lead.Run
	if p.event == "predicting" {
		must(c.Lead.Run(t.Context()))(t)
		job = c.Lead.Predict
	}
	c.Fail(victim, failure, p.event, p.reads)
	if p.event == "" {
		c.FailNow(victim, failure)
	}
	name, ended := []string{"site a ", "site b ", "site c ", "the lead "}[victim], make(chan error, 1)
	go func() {
		_, err := job(t.Context())
		ended <- err
	}()
	const patience = 30 * deadline
	for site := range tables {
		if site == victim {
			continue
		}
		e, stopped := c.Await(site, "failed", patience)
		if !stopped || !strings.HasPrefix(e.Detail, name) {
			t.Fatalf("site %d logged %q, want it to name %s", site, e.Detail, name)
		}
		if e.Time.Before(c.FailedAt(victim).Add(deadline/2)) && failure == harness.Stall {
			t.Errorf("site %d gave up after only %v", site, e.Time.Sub(c.FailedAt(victim)))
		}
	}
	if victim < len(tables) {
		if err := <-ended; err == nil || !strings.HasPrefix(err.Error(), name) {
			t.Fatalf("the lead got %v, want it to name %s", err, name)
		}
	}
	c.Mend()
	if victim == len(tables) {
		t.Log("the lead ended with:", <-ended)
	}
	requireSamePredictions(t, must(c.Lead.Run(t.Context()))(t).Model, fitLocally(t, table, s), table)
}

func TestAJobOutlastsACut(t *testing.T) {
	phases := []phase{{"started", 0}, {"connecting", 0}, {"connecting", 2}, {"matching", 0}, {"joined", 0}, {"fitting", 9}, {"fitting", 20}, {"fitted", 0}}
	for k, p := range phases {
		for _, relay := range []bool{false, true} {
			protocol, victim := study.Private, k%4
			if relay == (k%4 == 1) && k > 3 {
				protocol = study.Open
			}
			t.Run(fmt.Sprintf("%s, relay %v: party %d at %v", protocol, relay, victim, p), func(t *testing.T) {
				table, s := people(t, 1), oneLambda(protocol)
				s.DeadlineSeconds = 10
				limits := exactly
				limits.MaxFits = 1
				c := start(t, harness.Config{Study: s, Tables: threeWays(table), Limits: limits, Relay: relay})
				c.Fail(victim, harness.Cut, p.event, p.reads)
				requireSamePredictions(t, must(c.Lead.Run(t.Context()))(t).Model, fitLocally(t, table, s), table)
				if c.FailedAt(victim).IsZero() {
					t.Error("nothing was cut")
				}
				for site := range c.Homes {
					if n := len(c.Events(site, "started")); n != 1 {
						t.Errorf("site %d started %d jobs", site, n)
					}
				}
			})
		}
	}
}

func TestARerunResumes(t *testing.T) {
	table, s := people(t, 2), study.Study{Protocol: study.Open, Roles: roles, Options: riata.Options{PathLength: 40, Folds: 4}}
	s.DeadlineSeconds = deadline.Seconds()
	y, group := jobtest.Columns(table, "y").Columns[0], jobtest.Columns(table, "group").Columns[0]
	for i, g := range group.Codes {
		y.Values[i] += float64(g)
	}
	tables := threeWays(table)
	c := start(t, harness.Config{Study: s, Tables: tables})
	whole := must(c.Lead.Run(t.Context()))(t)

	interrupt := func() {
		const pastThePilots = 100
		c.Mend()
		c.Fail(2, harness.Kill, "fitting", pastThePilots)
		_, err := c.Lead.Run(t.Context())
		requireError(t, err, "site c went away")
		c.Await(0, "failed", time.Minute)
		c.Mend()
	}
	interrupt()
	resumed := must(c.Lead.Run(t.Context()))(t)
	if len(c.Events(0, "resumed")) != 1 || resumed.Work.Bytes >= whole.Work.Bytes || resumed.Rematched {
		t.Errorf("the rerun sent %d bytes, and a whole run %d", resumed.Work.Bytes, whole.Work.Bytes)
	}
	if resumed.Model.Lambda != whole.Model.Lambda || resumed.Model.Tau != whole.Model.Tau {
		t.Errorf("the rerun chose lambda %v, and a whole run %v", resumed.Model.Lambda, whole.Model.Lambda)
	}
	if got, want := resumed.Model.Levels.Rho, whole.Model.Levels.Rho; got != want || want == 0 {
		t.Errorf("the rerun has a rho of %v, and a whole run %v", got, want)
	}
	requireSamePredictions(t, resumed.Model, fitLocally(t, table, s), table)

	interrupt()
	tables[1].Columns[1].Values[0] += 10
	approveAll(t, c, study.Limits{})
	changed := must(c.Lead.Run(t.Context()))(t)
	if len(c.Events(0, "resumed")) != 0 {
		t.Error("the rerun used scores from before a site's table changed")
	}
	requireSamePredictions(t, changed.Model, fitLocally(t, table, s), table)
}
