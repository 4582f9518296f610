package cli

import (
	"cmp"
	"fmt"
	"io"

	"example.com/riata"
	"example.com/riata/table"
)

type predictCmd struct {
	Model  string   `arg:"" help:"A model saved by riata fit."`
	Data   []string `arg:"" help:"The rows to predict, in any format that riata fit reads. Columns are matched by name."`
	Output string   `short:"o" placeholder:"FILE" help:"Write here, not on standard output."`
	ID     string   `name:"id" placeholder:"COL" help:"The column that labels the rows (default: the one named in the fit)."`

	Link    bool      `help:"Add the linear predictor, as the column link."`
	Explain bool      `xor:"shape" help:"List each row's largest contributions, split into common and deviation."`
	Top     uint16    `default:"5" placeholder:"5" help:"With --explain, the number of contributions to a row."`
	Times   []float64 `placeholder:"T" help:"Cox: add the probability of surviving past each of these times."`
	Curves  bool      `xor:"shape" help:"Cox: list each row's survival curve, or each subject's if rows are start-stop, at --times or else at 100 times up to the last event."`

	sourceFlags `embed:""`
}

func (c *predictCmd) Run(e *env) error {
	if err := checkOutput(c.Output, append(c.inputs(c.Data...), c.Model)...); err != nil {
		return err
	}
	m, err := e.loadModel(c.Model)
	if err != nil {
		return err
	}
	if (c.Curves || c.Times != nil) && !m.Family.Family().Survival {
		return fmt.Errorf("--times and --curves need a Cox model, and %s is %s", c.Model, m.Family)
	}
	m.Roles.ID = cmp.Or(c.ID, m.Roles.ID)
	p := &predictionWriter{predictCmd: c, model: m, times: c.Times}
	if c.Curves && c.Times == nil {
		p.times = evenTimes(m)
	}
	err = e.writeOutput(c.Output, func(w io.Writer) error {
		watched := &watchedWriter{to: w}
		err := c.eachBatch(e, m, func(batch *table.File) error {
			if err := p.write(watched, batch); err != nil {
				return batch.Locate(err)
			}
			return watched.err()
		})
		if err != nil {
			return err
		}
		return p.out.Flush()
	})
	if err == nil {
		p.printNotes(e)
	}
	return err
}

// eachBatch reads the rows a batch at a time, so that a file of any length fits; a join needs them all at once, and
// so do a subject's rows and a matched set's.
func (c *predictCmd) eachBatch(e *env, m *riata.Model, use func(*table.File) error) error {
	id, bySubject := m.Roles.ID, m.Roles.HasSubjects() && (c.Curves || c.Times != nil)
	c.addMarks(m.Marks)
	o, err := c.options(e)
	if err != nil {
		return err
	}
	o.Kinds = table.ForModel(m).With(table.Text, id)
	if bySubject {
		o.Kinds = o.Kinds.With(table.Number, m.Roles.Entry, m.Outcome)
	}
	if !c.streamable() || bySubject || m.HasSubtypes() {
		file, err := c.readJoined(e, c.Data, o, id, o.Kinds)
		if err != nil {
			return err
		}
		return use(file)
	}
	paths, err := expand(c.Data)
	if err != nil {
		return err
	}
	if !isStandardStream(c.Output) {
		bar := e.progress("predicting")
		defer bar.finish()
		o.Progress = bar.update
	}
	for _, path := range paths {
		err := table.Scan(e.ctx, path, o, func(batch *table.File) error {
			e.printNotes(batch)
			return use(batch)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// evenTimes spreads times from 0 to the last event in training.
func evenTimes(m *riata.Model) []float64 {
	const steps = 100
	last := 0.0
	for _, g := range m.Baselines() {
		if g.Baseline != nil && len(g.Baseline.Times) > 0 {
			last = max(last, g.Baseline.Times[len(g.Baseline.Times)-1])
		}
	}
	times := make([]float64, steps)
	for k := range times {
		times[k] = last * float64(k+1) / steps
	}
	return times
}
