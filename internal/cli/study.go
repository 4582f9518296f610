package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/riata"
	"example.com/riata/federate"
	"example.com/riata/federate/study"
	"example.com/riata/internal/display"
)

type studyCmd struct {
	Create   studyCreateCmd   `cmd:"" help:"Write the study file that every owner approves."`
	Check    studyCheckCmd    `cmd:"" help:"Reach every site, match the rows, and name anything that would stop a fit."`
	Fit      studyRunCmd      `cmd:"" name:"run" help:"Fit the model across the sites."`
	Predict  studyPredictCmd  `cmd:"" help:"Predict the new rows that the owners have approved."`
	Rehearse studyRehearseCmd `cmd:"" help:"Run a whole study on this machine, with one site process for each file."`
}

// leadFlags are those of every command that starts a job.
type leadFlags struct {
	Study    string `arg:"" help:"The study file."`
	homeFlag `embed:""`
}

func (f *leadFlags) lead() (federate.Lead, error) {
	s, err := study.Read(f.Study)
	return federate.Lead{Home: f.home(), Study: s}, err
}

// follow runs a job with a progress bar, and prints each of its faults on a line of its own.
func (e *env) follow(lead *federate.Lead, start func() (*federate.Report, error)) (*federate.Report, error) {
	bar := e.progress(lead.Study.Name)
	lead.Progress = func(p riata.Progress) {
		if strings.HasPrefix(p.Stage, "estimate") {
			e.notef("%s", p.Stage)
		}
		bar.update(p.Done, p.Total)
	}
	report, err := start()
	bar.finish()
	return report, e.lastFault(eachFault(err))
}

// eachFault takes apart what errors.Join has joined.
func eachFault(err error) []error {
	joined, ok := err.(interface{ Unwrap() []error })
	switch {
	case err == nil:
		return nil
	case !ok || !strings.Contains(err.Error(), "\n"): // one sentence can wrap two errors too
		return []error{err}
	}
	var faults []error
	for _, part := range joined.Unwrap() {
		faults = append(faults, eachFault(part)...)
	}
	return faults
}

// lastFault prints all but the last, which it returns for the command to end with.
func (e *env) lastFault(faults []error) error {
	if len(faults) == 0 {
		return nil
	}
	for _, fault := range faults[:len(faults)-1] {
		e.notef("riata: %v", fault)
	}
	return faults[len(faults)-1]
}

type studyCheckCmd struct {
	leadFlags `embed:""`
}

func (c *studyCheckCmd) Run(e *env) error {
	lead, err := c.lead()
	if err != nil {
		return err
	}
	report, err := e.follow(&lead, func() (*federate.Report, error) { return lead.Check(e.ctx) })
	if err != nil {
		return err
	}
	s := lead.Study
	first := s.DataSites()[0]
	for i, site := range report.Sites {
		line := display.Counted(site.Rows, "row") + ", " + display.Counted(site.Features, "feature")
		if s.Sites[i].Helper {
			line = "helper"
		} else if s.RevealsMatches() && i != first {
			line += fmt.Sprintf(", %s in common with %s", display.Counted(site.Shared, "id"), s.Sites[first].Name)
		}
		fmt.Fprintf(e.stdout, "%s: %s\n", s.Sites[i].Name, line)
	}
	_, err = fmt.Fprintf(e.stdout, "Ready: %s, %s, %s.\n", display.Counted(report.Rows, "row"), display.Counted(report.Features, "feature"), display.Counted(report.Groups, "group"))
	return err
}

type studyRunCmd struct {
	leadFlags   `embed:""`
	modelOutput `embed:""`
}

// modelOutput is what becomes of a study's whole model.
type modelOutput struct {
	Output  string `short:"o" placeholder:"model.json" help:"Save the whole model."`
	topFlag `embed:""`
}

func (c *studyRunCmd) Run(e *env) error {
	lead, err := c.lead()
	if err != nil {
		return err
	}
	if c.Output != "" && !lead.Study.ReceivesModel(lead.Study.Lead) {
		return errors.New("the study file does not give the lead the whole model, so -o has nothing to save")
	}
	if err := checkOutput(c.Output, c.Study); err != nil {
		return err
	}
	return c.run(e, lead)
}

func (c *modelOutput) run(e *env, lead federate.Lead) error {
	report, err := e.follow(&lead, func() (*federate.Report, error) { return lead.Run(e.ctx) })
	if err != nil {
		return err
	}
	m := report.Model
	if c.Output != "" {
		if err := e.writeOutput(c.Output, m.Save); err != nil {
			return err
		}
	}
	if m != nil {
		printSummary(e.summaryBeside(c.Output), m, int(c.Top))
		e.notef("")
		e.printModelNotes(m.Notes)
	}
	setup, work := report.Setup, report.Work
	e.notef("Fitted %s across %d sites by the %s protocol: %s, %.1f MB, %v.", display.Counted(report.Rows, "row"), len(lead.Study.DataSites()),
		lead.Study.Protocol, display.Counted(setup.Rounds+work.Rounds, "round"), float64(setup.Bytes+work.Bytes)/1e6,
		(setup.Elapsed + work.Elapsed).Round(time.Millisecond))
	if m == nil {
		e.notef("Each site has its own part of the model, as %s in its folder for the study.", federate.PartFile)
	} else if !isStandardStream(c.Output) {
		e.notef("Saved the model as %s", c.Output)
	}
	return nil
}

type studyPredictCmd struct {
	leadFlags `embed:""`
}

func (c *studyPredictCmd) Run(e *env) error {
	lead, err := c.lead()
	if err != nil {
		return err
	}
	report, err := e.follow(&lead, func() (*federate.Report, error) { return lead.Predict(e.ctx) })
	if err != nil {
		return err
	}
	e.notef("Predicted %s. %s has them, as %s in its folder for the study. Each is %s.",
		display.Counted(report.Rows, "row"), lead.Study.Results.Predictions, federate.PredictionsFile, predictionScale(lead.Study.Options))
	return nil
}

func predictionScale(o riata.Options) string {
	switch family := o.Family.Family(); {
	case family.Survival:
		return "a relative risk"
	case family.Labelled && o.EventLabel != "":
		return fmt.Sprintf("the probability of %q", o.EventLabel)
	case family.Labelled:
		return "the probability of the event, which is the outcome's second label"
	case family.Overdispersed:
		return "an expected count"
	}
	return "the outcome's mean"
}
