package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"example.com/riata"
	"example.com/riata/table"
)

type predictCmd struct {
	Model  string   `arg:"" help:"A model saved by riata fit. Several .json files, or a folder of them, give a column for each outcome."`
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
	s, data, err := findModels(c.Model, c.Data)
	switch {
	case err != nil:
		return err
	case data == nil:
		return errors.New("name the rows to predict, after the models")
	case s.many && (c.Explain || c.Curves):
		return errors.New("--explain and --curves take one model")
	}
	if err := checkOutput(c.Output, append(c.inputs(data...), s.paths...)...); err != nil {
		return err
	}
	if err := s.load(e); err != nil {
		return err
	}
	for k, m := range s.models {
		if (c.Curves || c.Times != nil) && !m.Family.Family().Survival {
			return fmt.Errorf("--times and --curves need a Cox model, and %s is %s", s.paths[k], m.Family)
		}
		m.Roles.ID = cmp.Or(c.ID, m.Roles.ID)
	}
	p := newPredictionWriter(c, s)
	err = e.writeOutput(c.Output, func(w io.Writer) error {
		watched := &watchedWriter{to: w}
		err := c.eachBatch(e, s, data, func(batch *table.File) error {
			if err := p.write(watched, batch); err != nil {
				return err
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
func (c *predictCmd) eachBatch(e *env, s *modelSet, data []string, use func(*table.File) error) error {
	id := s.models[0].Roles.ID
	bySubject := func(m *riata.Model) bool { return m.Roles.HasSubjects() && (c.Curves || c.Times != nil) }
	c.addMarks(s.models[0].Marks)
	o, err := c.options(e)
	if err != nil {
		return err
	}
	o.Kinds, err = s.kinds(func(m *riata.Model) table.Kinds {
		kinds := table.ForModel(m).With(table.Text, id)
		if bySubject(m) {
			return kinds.With(table.Number, m.Roles.Entry, m.Outcome)
		}
		return kinds
	})
	if err != nil {
		return err
	}
	if !c.streamable() || slices.ContainsFunc(s.models, bySubject) || slices.ContainsFunc(s.models, (*riata.Model).HasSubtypes) {
		file, err := c.readJoined(e, data, o, id, o.Kinds)
		if err != nil {
			return err
		}
		return use(file)
	}
	paths, err := expand(data)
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
