// Package jobtest simulates every party of a study in one process, with no network.
package jobtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/release"
	"example.com/riata/federate/study"
	"example.com/riata/internal/wire"
)

// TB is the part of testing.TB that a simulation uses.
type TB interface {
	Helper()
	Fatal(args ...any)
	TempDir() string
	Context() context.Context
}

// A Simulation holds the parties of a study. Their State lasts from one job to the next.
type Simulation struct {
	tb      TB
	Parties []*job.Party
	// Stats is each party's traffic in the last job.
	Stats []wire.Stats
	// Join, if set, begins each job at each party.
	Join func(p *job.Party) error
}

// New completes a study with one site for each Data, named a, b, c and so on. A nil Data is a helper.
// The rows must already be matched, unless Join is set.
func New(tb TB, s study.Study, data ...*riata.Data) *Simulation {
	tb.Helper()
	s.Name, s.Lead, s.Sites = "simulated", study.PublicKey{0xff}, nil
	s.Matching = cmp.Or(s.Matching, study.Revealed)
	for i, d := range data {
		s.Sites = append(s.Sites, study.Site{
			Name: string(rune('a' + i)), Address: "127.0.0.1:0", Key: study.PublicKey{byte(i + 1)}, Helper: d == nil,
		})
	}
	text, err := s.Marshal()
	if err != nil {
		tb.Fatal(err)
	}
	parsed, err := study.Parse(text)
	if err != nil {
		tb.Fatal(err)
	}
	sim := &Simulation{tb: tb}
	for i, d := range data {
		sim.Parties = append(sim.Parties, &job.Party{
			Study: parsed, Self: i, Data: d, Fingerprint: fmt.Sprint("table ", i),
			State: job.Store(tb.TempDir()), Site: job.Store(tb.TempDir()),
			Approval: study.Approval{Hash: parsed.Hash(), AllowOpen: s.Protocol == study.Open},
			Progress: func(riata.Progress) {}, Audit: func(string, string) {},
		})
	}
	return sim
}

// Run links the parties afresh, agrees their Layout, and calls run at each of them at once. run may
// wrap the party's Links to record or alter its view. The error is that of the party that failed first.
func (sim *Simulation) Run(kind job.Kind, run func(mesh *wire.Mesh, p *job.Party) error) error {
	return sim.link(kind, func(mesh *wire.Mesh, p *job.Party) error {
		if sim.Join != nil {
			if err := sim.Join(p); err != nil {
				return err
			}
		}
		if err := p.Agree(); err != nil {
			return err
		}
		return run(mesh, p)
	})
}

func (sim *Simulation) link(kind job.Kind, run func(mesh *wire.Mesh, p *job.Party) error) error {
	var names []string
	for _, p := range sim.Parties {
		names = append(names, p.Name(p.Self))
	}
	sim.Stats = make([]wire.Stats, len(names))
	var first sync.Once
	var failure error
	var parties sync.WaitGroup
	for i, mesh := range wire.InMemory(sim.tb.Context(), names) {
		parties.Go(func() {
			p := sim.Parties[i]
			p.Links, p.Kind = mesh, kind
			if err := run(mesh, p); err != nil {
				if _, named := errors.AsType[*wire.Fault](err); !named {
					err = fmt.Errorf("%s: %w", names[i], err)
				}
				first.Do(func() { failure = err })
				_ = mesh.Blame(i, "failed")
			}
			if err := mesh.Close(); err != nil {
				first.Do(func() { failure = err })
			}
			sim.Stats[i] = mesh.Stats()
		})
	}
	parties.Wait()
	return failure
}

// Fit runs a protocol's fit, leaves each party its Part, and returns the whole model.
func (sim *Simulation) Fit(protocol job.Protocol) (*riata.Model, error) {
	err := sim.Run(job.Fit, func(mesh *wire.Mesh, p *job.Party) (err error) {
		err = vet(protocol, p)
		if err == nil {
			p.Part, err = protocol.Fit(mesh.Context(), p)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	s := sim.Parties[0].Study
	var parts []*riata.Model
	for _, site := range s.DataSites() {
		parts = append(parts, sim.Parties[site].Part)
	}
	return job.Assemble(s, parts), nil
}

// Predict runs a protocol's prediction, after Fit, on each site's new rows.
func (sim *Simulation) Predict(protocol job.Protocol, data ...*riata.Data) (*job.Scores, error) {
	for i, p := range sim.Parties {
		p.Data, p.People = data[i], job.People{job.ByID: {1}} // nobody who was in the fit
	}
	scores := make([]*job.Scores, len(data))
	err := sim.Run(job.Predict, func(mesh *wire.Mesh, p *job.Party) (err error) {
		if err := vet(protocol, p); err != nil {
			return err
		}
		if err := release.Predict(p); err != nil {
			return err
		}
		scores[p.Self], err = protocol.Predict(mesh.Context(), p)
		return err
	})
	s := sim.Parties[0].Study
	return scores[s.Index(s.Results.Predictions)], err
}

func vet(protocol job.Protocol, p *job.Party) error {
	if err := protocol.Admit(p); err != nil {
		return err
	}
	if p.Kind != job.Predict && p.Data != nil {
		if err := protocol.Screen(p); err != nil {
			return err
		}
	}
	return protocol.Check(p)
}
