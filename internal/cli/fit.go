package cli

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/display"
)

type fitCmd struct {
	Data          []string `arg:"" help:"The table: CSV or the like, Excel, Parquet, Matrix Market or svmlight. - is standard input, and several files are stacked."`
	Output        string   `short:"o" placeholder:"model.json" help:"Save the model. With many outcomes, name a folder."`
	Compare       bool     `help:"Also compare with pooled and separate fits, as riata compare does, and keep the result in the model."`
	Stability     bool     `help:"Also measure how stable each effect is, as riata stability does, and keep the result in the model."`
	Stream        string   `enum:"auto,always,never" default:"auto" help:"Whether to read the rows in batches, with memory that does not grow with them: ${enum}. auto does so for a large, tall table."`
	intervalsFlag `embed:""`
	heldOutFlag   `embed:""`
	reportFlag    `embed:""`
	topFlag       `embed:""`

	analysisFlags `embed:""`
	traceFlag     `embed:""`
}

type intervalsFlag struct {
	Intervals bool `help:"Add 95% intervals that allow for selection, and a test of whether the groups' effects differ."`
}

// topFlag limits the lists in a summary.
type topFlag struct {
	Top uint16 `default:"10" placeholder:"10" help:"The length of the summary's lists."`
}

func (c *fitCmd) Run(e *env) error {
	roles, options, err := c.settings()
	if err != nil {
		return err
	}
	options.Intervals, options.HeldOut = c.Intervals, c.HeldOut != ""
	if err := cmp.Or(options.Validate(), c.checkHeldOut(options, c.inputs(c.Data...), c.Output, c.Report, c.Trace)); err != nil {
		return err
	}
	if err := checkOutputPlace(c.Output, c.inputs(c.Data...)); err != nil {
		return err
	}
	if err := c.check(c.Output, c.inputs(c.Data...)); err != nil {
		return err
	}
	if err := c.checkTrace(c.inputs(c.Data...), c.Output, c.Report); err != nil {
		return err
	}
	return c.fit(e, roles, options)
}

func (c *fitCmd) fitInMemory(e *env, roles riata.Roles, options riata.Options) error {
	if c.Compare && roles.Group == "" {
		return errors.New("--compare needs --group")
	}
	data, file, err := c.loadAll(e, c.Data, roles)
	if err != nil {
		return err
	}
	data.Arrange(options)
	results, err := c.newResults(e, outcomeNames(data))
	if err != nil {
		return err
	}
	if options.Family.Family().Squared && len(data.Outcomes) == 1 && isZeroOne(data.Outcomes[0].Values) {
		e.notef("note: The outcome is always 0 or 1. For a logistic regression, pass --family binomial.")
	}
	results.bar = e.track("fitting", &options)
	traced := options
	writeTrace, err := c.record(e, &traced, len(data.Outcomes))
	if err != nil {
		return err
	}
	held := &heldOutRows{path: c.HeldOut, file: file}
	err = riata.FitEach(e.ctx, data, traced, func(k int, m *riata.Model) error {
		if err := c.examine(e, data.Outcome(k), options, m); err != nil {
			return err
		}
		held.add(m)
		return results.add(k, m)
	})
	if err == nil { // a table that lacked an outcome would not say so
		err = held.write(e)
	}
	return results.finish(cmp.Or(file.Locate(err), writeTrace()))
}

func isZeroOne(values []float64) bool {
	return values != nil && !slices.ContainsFunc(values, func(v float64) bool { return v != 0 && v != 1 && !math.IsNaN(v) })
}

// examine adds to a model the further analyses that were asked for.
func (c *fitCmd) examine(e *env, data *riata.Data, options riata.Options, m *riata.Model) (err error) {
	if c.Compare {
		m.Comparison, err = compare(e, data, options)
		if err != nil {
			return err
		}
	}
	if c.Stability {
		m.Stability, err = stability(e, data, options)
	}
	return err
}

// results saves and sums up a fit's models as they come, so that a later failure loses none.
type results struct {
	*fitCmd
	e        *env
	bar      *progress
	paths    []string
	reports  *reports
	saved    int
	overview overview
}

func (c *fitCmd) newResults(e *env, outcomes []string) (*results, error) {
	paths, err := outputPaths(c.Output, ".json", outcomes, c.inputs(c.Data...))
	if err != nil {
		return nil, err
	}
	reports, err := e.newReports(c.Report, outcomes, c.inputs(c.Data...))
	return &results{fitCmd: c, e: e, bar: &progress{}, paths: paths, reports: reports}, err
}

func (r *results) add(k int, m *riata.Model) error {
	if err := r.save(k, m); err != nil {
		return err
	}
	if len(m.Notes) > 0 || len(r.paths) == 1 {
		r.bar.finish()
	}
	if len(r.paths) > 1 {
		r.overview.add(r.e, m)
		if r.bar.terminal == nil {
			r.e.notef("Fitted %s (%d of %d)", m.Outcome, len(r.overview.list.rows)-1, len(r.paths))
		}
		return nil
	}
	printSummary(r.e.summaryBeside(r.Output, r.Report, r.Trace, r.HeldOut), m, int(r.Top))
	r.e.notef("")
	r.e.printModelNotes(m.Notes)
	return nil
}

// save writes the files of outcome k.
func (r *results) save(k int, m *riata.Model) error {
	m.Marks = r.marks()
	if r.paths[k] != "" {
		if err := r.e.writeOutput(r.paths[k], m.Save); err != nil {
			return err
		}
		r.saved++
	}
	return r.reports.add(k, m)
}

// finish reports what was done, also where the fit ended with an error, which it returns.
func (r *results) finish(err error) error {
	r.bar.finish()
	if err == nil { // a report that lacked an outcome would not say so
		err = r.reports.finish()
	}
	if r.overview.list != nil {
		r.overview.list.print(r.e.summaryBeside(r.HeldOut))
	}
	switch {
	case r.saved > 0 && len(r.paths) > 1:
		r.e.notef("Saved %s in %s", display.Counted(r.saved, "model"), r.Output)
	case r.saved > 0 && !isStandardStream(r.Output):
		r.e.notef("Saved the model as %s", r.paths[0])
	case r.Output == "" && r.Report == "" && r.HeldOut == "" && err == nil:
		r.e.notef("Nothing was saved; -o keeps the fit for riata predict and riata coef.")
	}
	if err == nil {
		r.announce(r.e)
	}
	return err
}
