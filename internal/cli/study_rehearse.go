package cli

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/alecthomas/kong"

	"example.com/riata/federate"
	"example.com/riata/federate/study"
	"example.com/riata/internal/display"
)

type studyRehearseCmd struct {
	Data        []string `arg:"" help:"One table for each site."`
	Keep        string   `placeholder:"FOLDER" help:"Keep the study file, and each site's key, results and audit log, in this new folder."`
	mergeFlag   `embed:""`
	modelOutput `embed:""`
	designFlags `embed:""`

	Limits  limitFlags   `embed:"" group:"Limits"`
	Dialect dialectFlags `embed:"" group:"Reading"`
}

func (c *studyRehearseCmd) Run(e *env, given *kong.Context) error {
	draft, err := c.study("rehearsal")
	if err != nil {
		return err
	}
	if err := checkOutput(c.Output, c.Data...); err != nil {
		return err
	}
	folder := c.Keep
	if kept, _ := os.ReadDir(folder); len(kept) > 0 {
		return fmt.Errorf("%s is not empty; give --keep a new folder", folder)
	}
	if folder != "" {
		err = os.MkdirAll(folder, 0o700)
	} else {
		folder, err = os.MkdirTemp("", "riata-rehearsal-")
		defer os.RemoveAll(folder)
	}
	if err != nil {
		return err
	}
	home := func(name string) federate.Home { return federate.Home(filepath.Join(folder, name)) }
	if err := c.cast(&draft, home); err != nil {
		return err
	}
	path := filepath.Join(folder, "study.json")
	s, err := e.writeStudy(path, draft)
	if err != nil {
		return err
	}
	approval := study.Approval{Hash: s.Hash(), AllowOpen: s.Protocol == study.Open, Limits: c.Limits.limits(given), MergeRare: int(c.MergeRare)}
	approval.Reading, err = c.Dialect.options()
	if err != nil {
		return err
	}
	if err := c.inspect(e, s, approval, home); err != nil {
		return err
	}
	var ready []io.Reader
	for i, site := range s.Sites {
		approval.Data = ""
		if !site.Helper {
			approval.Data = c.Data[i]
		}
		if err := home(site.Name).Approve(s, approval); err != nil {
			return err
		}
		output, stop, err := startSite(e, path, home(site.Name))
		if err != nil {
			return err
		}
		defer stop()
		ready = append(ready, output)
	}
	for i, output := range ready {
		if _, err := output.Read(make([]byte, 1)); err != nil {
			return fmt.Errorf("site %s did not start", s.Sites[i].Name)
		}
	}
	return c.run(e, federate.Lead{Home: home(study.LeadName), Study: s})
}

// inspect says what each owner would learn from riata site check, and stops at rare values, of which a job would name one.
func (c *studyRehearseCmd) inspect(e *env, s *study.Study, a study.Approval, home func(name string) federate.Home) error {
	var faults []error
	for i, path := range c.Data {
		name := s.Sites[i].Name
		a.Data = path
		found, err := home(name).Inspect(e.ctx, s, a)
		if err != nil {
			return err
		}
		for _, m := range found.Merges {
			e.notef("At %s only: merged %s", name, describeMerge(m))
		}
		switch {
		case found.TooRare:
			for _, fault := range eachFault(found.Fault) {
				faults = append(faults, fmt.Errorf("site %s refused: %w", name, fault))
			}
			if found.Advised != nil {
				faults = append(faults, fmt.Errorf("for site %s, %s", name, advice(found)))
			}
		case found.Advised != nil:
			e.notef("At %s only: %s", name, advice(found))
		case found.Fault == nil && found.Poorest != "" && found.Coefficients < found.Rows: // a larger budget cannot bind
			e.notef("At %s only: if all rows match, %q sets a budget of about %s", name, found.Poorest, display.Counted(found.Coefficients, "coefficient"))
		}
	}
	return e.lastFault(faults)
}

// cast gives the study its lead, a site named after each file, and a helper if it needs one.
func (c *studyRehearseCmd) cast(s *study.Study, home func(name string) federate.Home) (err error) {
	s.Results.Model = []string{study.LeadName}
	s.Lead, err = home(study.LeadName).MakeKey()
	if err != nil {
		return err
	}
	taken := []string{"", study.LeadName, "helper"}
	for i, path := range c.Data {
		stem, _, _ := strings.Cut(filepath.Base(path), ".")
		words := strings.FieldsFunc(stem, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
		name := fmt.Sprintf("%.40s", strings.Join(words, "-"))
		for slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(name, other) }) {
			name += fmt.Sprint(i + 1)
		}
		taken, s.Sites = append(taken, name), append(s.Sites, study.Site{Name: name})
	}
	if len(s.Sites) == 2 && s.Protocol == study.Private {
		s.Sites = append(s.Sites, study.Site{Name: "helper", Helper: true})
	}
	for i := range s.Sites {
		// Each port stays taken until all are chosen, so that no two are the same.
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		defer listener.Close()
		s.Sites[i].Address = listener.Addr().String()
		s.Sites[i].Key, err = home(s.Sites[i].Name).MakeKey()
		if err != nil {
			return err
		}
	}
	return nil
}

// startSite starts a site's process, which writes to output once it is serving. It ends when its input
// closes, so it cannot outlive this process.
func startSite(e *env, studyPath string, home federate.Home) (output io.Reader, stop func(), err error) {
	program, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	site := exec.Command(program, "site", "serve", "--rehearsal", "--dir="+string(home), "--", studyPath)
	site.Stderr = e.stderr
	input, err := site.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	output, err = site.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	return output, func() { input.Close(); _ = site.Wait() }, site.Start()
}
