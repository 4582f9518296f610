package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"example.com/riata/federate/study"
)

// designFlags say what a study fits, and how.
type designFlags struct {
	Split      string        `group:"Study" enum:"columns,rows" default:"columns" help:"columns: the sites hold different columns of the same people. rows: each holds whole groups."`
	Protocol   string        `group:"Study" enum:"private,open" default:"private" help:"private computes on secret shares, and limits what results reveal. open sends row-level values between the sites, and needs every owner's consent."`
	Matching   string        `group:"Study" enum:",hidden,revealed" default:"" placeholder:"hidden" help:"hidden: a site learns only how many of its people are in the study. revealed: it learns which, as it must under the open protocol."`
	MinOverlap int           `group:"Study" default:"20" placeholder:"20" help:"The fewest matched rows to fit or to predict."`
	Deadline   time.Duration `group:"Study" default:"60s" placeholder:"60s" help:"How long a party may be silent or cut off before the others stop."`

	roleFlags  `embed:""`
	modelFlags `embed:""`
}

func (f *designFlags) study(name string) (s study.Study, err error) {
	s = study.Study{
		Name: name, Split: study.Split(f.Split), Protocol: study.Protocol(f.Protocol), Matching: study.Matching(f.Matching),
		MinOverlap: f.MinOverlap, DeadlineSeconds: f.Deadline.Seconds(),
	}
	s.Roles, err = f.roles()
	if err != nil {
		return s, err
	}
	s.Options, err = f.options(0)
	return s, err
}

type studyCreateCmd struct {
	Name          string   `arg:"" help:"The study's name."`
	Output        string   `short:"o" required:"" placeholder:"study.json" help:"The study file to write."`
	Site          []string `group:"Study" required:"" sep:"none" placeholder:"NAME,HOST:PORT,KEY" help:"A site with data, and the public key that its owner made. Repeat for each. With --relay, give NAME,KEY."`
	Helper        string   `group:"Study" placeholder:"NAME,HOST:PORT,KEY" help:"A third party with no data, which a private study of two sites needs."`
	Relay         string   `group:"Study" placeholder:"HOST:PORT,KEY" help:"A server that runs riata relay. Every party then calls it, and none needs an open port."`
	ModelTo       []string `group:"Study" placeholder:"NAME" help:"Who receives the whole model: sites, or lead (default: nobody; each site keeps its own part)."`
	PredictionsTo string   `group:"Study" placeholder:"NAME" help:"The site that receives predictions (default: none are made). Each owner must also allow it."`
	homeFlag      `embed:""`
	designFlags   `embed:""`
}

func (c *studyCreateCmd) Run(e *env) error {
	s, err := c.study(c.Name)
	if err != nil {
		return err
	}
	s.Results = study.Results{Model: c.ModelTo, Predictions: c.PredictionsTo}
	if c.Relay != "" {
		address, key, _ := strings.Cut(c.Relay, ",")
		s.Relay = &study.Relay{Address: strings.TrimSpace(address)}
		if err := s.Relay.Key.UnmarshalText([]byte(strings.TrimSpace(key))); err != nil {
			return fmt.Errorf("--relay takes HOST:PORT,KEY, and %w", err)
		}
	}
	for _, text := range c.Site {
		if err := addSite(&s, text, false); err != nil {
			return err
		}
	}
	if c.Helper != "" {
		if err := addSite(&s, c.Helper, true); err != nil {
			return err
		}
	}
	s.Lead, err = c.home().PublicKey()
	if err != nil {
		return err
	}
	written, err := e.writeStudy(c.Output, s)
	if err != nil {
		return err
	}
	e.notef("Send every owner this exact file. Its hash is %s", written.Hash())
	return nil
}

func addSite(s *study.Study, text string, helper bool) error {
	fields := strings.Split(text, ",")
	if len(fields) == 2 && s.Relay != nil {
		fields = slices.Insert(fields, 1, "")
	}
	if len(fields) != 3 {
		return fmt.Errorf("site %d must be given as NAME,HOST:PORT,KEY or, with --relay, as NAME,KEY", len(s.Sites)+1)
	}
	site := study.Site{Name: strings.TrimSpace(fields[0]), Address: strings.TrimSpace(fields[1]), Helper: helper}
	if err := site.Key.UnmarshalText([]byte(strings.TrimSpace(fields[2]))); err != nil {
		return fmt.Errorf("site %s: %w", site.Name, err)
	}
	s.Sites = append(s.Sites, site)
	return nil
}

// writeStudy writes a study file, and returns the study as its owners will read it.
func (e *env) writeStudy(path string, s study.Study) (*study.Study, error) {
	text, err := s.Marshal()
	if err != nil {
		return nil, err
	}
	if err := e.writeOutput(path, func(w io.Writer) error { _, err := w.Write(text); return err }); err != nil {
		return nil, err
	}
	return study.Parse(text)
}
