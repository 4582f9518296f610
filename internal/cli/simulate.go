package cli

import (
	"cmp"
	"errors"
	"io"
	"iter"

	"example.com/riata"
	"example.com/riata/internal/await"
	"example.com/riata/internal/display"
	"example.com/riata/table"
	"example.com/riata/theory"
)

type simulateCmd struct {
	Groups        int     `default:"5" help:"The number of groups."`
	Rows          int     `default:"100" help:"The rows in each group."`
	Features      int     `default:"100" help:"The number of features."`
	Common        *int    `placeholder:"10" help:"The number of non-zero common effects."`
	Deviations    *int    `placeholder:"2" help:"The number of non-zero deviations in each group."`
	Correlation   float64 `default:"0" help:"The correlation of neighbouring features."`
	SignalToNoise float64 `name:"snr" default:"5" help:"The variance of the signal over that of the noise; 0 adds no noise."`
	Family        string  `enum:"${families}" default:"gaussian" help:"The outcome's kind: ${enum}."`
	Seed          uint64  `default:"0" help:"The seed."`
	Output        string  `short:"o" placeholder:"FILE" help:"Write the table here, not on standard output."`
	Truth         string  `placeholder:"FILE" help:"Write the true coefficients here, laid out as by riata coef."`
}

func (c *simulateCmd) Run(e *env) error {
	if sameOutput(c.Truth, cmp.Or(c.Output, "-")) {
		return errors.New("the table and --truth need different files")
	}
	if err := cmp.Or(checkOutput(c.Output), checkOutput(c.Truth)); err != nil {
		return err
	}
	draw, err := await.Result(e.ctx, theory.Simulation{
		Groups: c.Groups, Rows: c.Rows, Features: c.Features,
		CommonNonzeros:    *cmp.Or(c.Common, new(min(10, c.Features))),
		DeviationNonzeros: *cmp.Or(c.Deviations, new(min(2, c.Features))),
		Correlation:       c.Correlation, SignalToNoise: c.SignalToNoise, Family: c.Family, Seed: c.Seed,
	}.Draw)
	if err != nil {
		return err
	}
	t, _ := draw.Table()
	err = e.writeOutput(c.Output, func(w io.Writer) error { return writeTable(e, w, t) })
	if err != nil || c.Truth == "" {
		return err
	}
	return e.writeOutput(c.Truth, func(w io.Writer) error { return writeCoefficients(w, trueCoefficients(draw), nil, nil) })
}

func trueCoefficients(d *theory.Draw) iter.Seq[riata.Coefficient] {
	return func(yield func(riata.Coefficient) bool) {
		for g, deviations := range d.Deviations {
			for j, deviation := range deviations {
				if d.Common[j] == 0 && deviation == 0 {
					continue
				}
				if !yield(riata.Coefficient{
					Group: d.GroupName(g), Feature: theory.FeatureName(j),
					Common: d.Common[j], Deviation: deviation, Total: d.Common[j] + deviation,
				}) {
					return
				}
			}
		}
	}
}

func writeTable(e *env, w io.Writer, t *riata.Table) error {
	header := make([]string, len(t.Columns))
	for k := range header {
		header[k] = t.Columns[k].Name
	}
	watched := &watchedWriter{to: w}
	out := display.NewCSV(watched, header...)
	for i := 0; i < t.Rows() && e.ctx.Err() == nil && watched.err() == nil; i++ {
		for k := range t.Columns {
			if c := &t.Columns[k]; c.IsText() {
				out.Text(table.Label(c, i))
			} else {
				out.Number(c.Values[i])
			}
		}
		out.EndRow()
	}
	return cmp.Or(e.ctx.Err(), out.Flush())
}
