package federate

import (
	"example.com/riata"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/study"
)

// wireVersion changes with anything that the parties send to each other, in any protocol.
const wireVersion = 4

// hello opens every connection. From the lead it starts a job, and from a site it joins one.
type hello struct {
	Version int      `json:"version"`
	Study   string   `json:"study"`
	Job     string   `json:"job"`
	Kind    job.Kind `json:"kind,omitempty"`
	// From is the caller's position: a site's in the study file, or one past them for the lead.
	From int `json:"from"`
	// Resume says that the lead has lost its connection to a job, and starts none.
	Resume bool `json:"resume,omitempty"`
}

// welcome answers a hello, or a request to a relay.
type welcome struct {
	Version int    `json:"version"`
	Refusal string `json:"refusal,omitempty"`
	// Later says that the caller may try again.
	Later bool `json:"later,omitempty"`
}

// bulletin is what a site tells the lead. The first says whether it is ready, and the last has Done.
type bulletin struct {
	// Unready continues a sentence that starts with the site's name.
	Unready  string          `json:"unready,omitempty"`
	Progress *riata.Progress `json:"progress,omitempty"`
	Done     *outcome        `json:"done,omitempty"`
}

// outcome is a site's account of a finished job.
type outcome struct {
	Layout job.Layout
	Shared []int
	Reused bool
	// Setup covers all that comes before the protocol, and Work the protocol.
	Setup, Work Traffic
	Part        *riata.Model
}

// partyNames names each end of a job's links: the sites, and then the lead.
func partyNames(s *study.Study) []string {
	var names []string
	for _, site := range s.Sites {
		names = append(names, "site "+site.Name)
	}
	return append(names, "the lead")
}
