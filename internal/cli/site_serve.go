package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"example.com/riata/federate"
	"example.com/riata/federate/study"
)

type siteServeCmd struct {
	Study    string `arg:"" help:"The study file, as approved."`
	Listen   string `placeholder:"HOST:PORT" help:"Where to listen, if the study has no relay (default: 127.0.0.1, at this site's port in the study file). :PORT accepts other machines."`
	homeFlag `embed:""`
	// A rehearsal's site says on standard output when it is serving, and ends when its parent does.
	Rehearsal bool `hidden:""`
}

func (c *siteServeCmd) Run(e *env) error {
	s, err := study.Read(c.Study)
	if err != nil {
		return err
	}
	self, err := c.home().Find(s)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(e.ctx)
	defer stop()
	if c.Rehearsal {
		go func() {
			_, _ = io.Copy(io.Discard, e.stdin)
			stop()
		}()
	}
	var printing sync.Mutex
	site := federate.Site{Home: c.home(), Study: s, Observe: func(event federate.Event) {
		printing.Lock()
		defer printing.Unlock()
		c.print(e, s.Sites[self].Name, event)
	}}
	switch {
	case s.Relay != nil && c.Listen != "":
		return errors.New("the study has a relay, so the site listens on no port; leave out --listen")
	case s.Relay != nil:
		return site.Attend(ctx)
	}
	listener, err := e.listen(c.Listen, s.Sites[self].Address)
	if err != nil {
		return err
	}
	return site.Serve(ctx, listener)
}

func (c *siteServeCmd) print(e *env, name string, event federate.Event) {
	switch {
	case !c.Rehearsal:
		e.printEvent(event)
	case event.Name == "serving":
		fmt.Fprintln(e.stdout)
	}
	if strings.Contains(event.Detail, event.Private) {
		return
	}
	for line := range strings.SplitSeq(event.Private, "\n") {
		e.notef("At %s only: %s", name, line)
	}
}

func (e *env) printEvent(event federate.Event) {
	e.notef("%s", strings.TrimSpace(fmt.Sprintf("%s %s %s", event.Time.Local().Format(time.TimeOnly), event.Name, event.Detail)))
}
