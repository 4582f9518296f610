package cli

import (
	"cmp"
	"io"

	"example.com/riata"
	"example.com/riata/internal/display"
	"example.com/riata/internal/report"
)

// An eachOutcome is an analysis that runs on one outcome after another, prints a summary of each, and
// can write them all as one CSV table.
type eachOutcome[Result any] struct {
	analyse func(*env, *riata.Data, riata.Options) (Result, error)
	print   func(io.Writer, Result)
	header  []string
	write   func(out *display.CSV, outcome string, result Result)
	attach  func(*riata.Model, Result)
	report  reportFlag
}

func (a eachOutcome[Result]) run(e *env, source *sourceFlags, paths []string, output string, roles riata.Roles, options riata.Options) error {
	if err := cmp.Or(options.Validate(), checkOutput(output, source.inputs(paths...)...), a.report.check(output, source.inputs(paths...))); err != nil {
		return err
	}
	data, file, err := source.loadAll(e, paths, roles)
	if err != nil {
		return err
	}
	data.Arrange(options)
	e.printModelNotes(data.Notes)
	outcomes := outcomeNames(data)
	reports, err := e.newReports(a.report.Report, outcomes, source.inputs(paths...))
	if err != nil {
		return err
	}
	summary := e.summaryBeside(a.report.Report)
	results := make([]Result, len(outcomes))
	for k, outcome := range outcomes {
		results[k], err = a.analyse(e, data.Outcome(k), options)
		if err != nil {
			return file.Locate(err)
		}
		holder := report.Holder(data.Outcome(k), options)
		a.attach(holder, results[k])
		if err := reports.add(k, holder); err != nil {
			return err
		}
		if takesStandardOutput(output) {
			continue
		}
		if k > 0 {
			linef(summary, "")
		}
		if len(outcomes) > 1 {
			linef(summary, "%s", outcome)
		}
		a.print(summary, results[k])
	}
	if err := reports.finish(); err != nil {
		return err
	}
	a.report.announce(e)
	if output == "" {
		return nil
	}
	return e.writeOutput(output, func(w io.Writer) error {
		out := display.NewCSV(w, a.header...)
		for k, result := range results {
			a.write(out, outcomes[k], result)
		}
		return out.Flush()
	})
}
