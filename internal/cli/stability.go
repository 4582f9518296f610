package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/display"
)

type stabilityCmd struct {
	Data           []string `arg:"" help:"The table, as for riata fit."`
	Output         string   `short:"o" placeholder:"FILE" help:"Write every term's frequency as CSV; - is standard output, in place of the summary."`
	stabilityFlags `embed:""`
	reportFlag     `embed:""`
	topFlag        `embed:""`

	analysisFlags `embed:""`
}

type stabilityFlags struct {
	Resamples       *int     `placeholder:"100" help:"The number of half-samples to fit."`
	Threshold       *float64 `placeholder:"0.75" help:"The share of them that must select a term for it to be stable."`
	FalseSelections *float64 `placeholder:"1" help:"The expected number of falsely stable terms to allow."`
}

func (f *stabilityFlags) apply(o *riata.Options) error {
	return cmp.Or(
		positive(&o.Resamples, f.Resamples, "resamples"),
		positive(&o.Threshold, f.Threshold, "threshold"),
		positive(&o.FalseSelections, f.FalseSelections, "false-selections"),
	)
}

func (c *stabilityCmd) Run(e *env) error {
	roles, options, err := c.settings()
	if err := cmp.Or(err, c.apply(&options)); err != nil {
		return err
	}
	return eachOutcome[*riata.StabilityResult]{
		analyse: stability,
		print:   func(w io.Writer, result *riata.StabilityResult) { printStability(w, result, int(c.Top)) },
		header:  []string{"outcome", "group", "feature", "frequency", "positive", "stable", "clear", "rows", "carriers", "events", "class"},
		write:   writeStability,
		attach:  func(m *riata.Model, result *riata.StabilityResult) { m.Stability = result },
		report:  c.reportFlag,
	}.run(e, &c.sourceFlags, c.Data, c.Output, roles, options)
}

func stability(e *env, data *riata.Data, options riata.Options) (*riata.StabilityResult, error) {
	defer e.track("resampling "+data.Outcomes[0].Name, &options).finish()
	return riata.Stability(e.ctx, data, options)
}

func writeStability(out *display.CSV, outcome string, s *riata.StabilityResult) {
	events := slices.ContainsFunc(s.Terms, func(t riata.TermFrequency) bool { return t.Events > 0 })
	for _, t := range s.Terms {
		out.Text(outcome, t.Group, t.Feature).Number(t.Frequency, t.Positive).Bool(t.Stable).Number(t.Clear())
		writeSupport(out, t.Support, events).Text(t.Class).EndRow()
	}
}

func printStability(w io.Writer, s *riata.StabilityResult, top int) {
	stable := 0
	for _, t := range s.Terms {
		if t.Stable {
			stable++
		}
	}
	linef(w, "Stable: %s of %s, selected in at least %.4g%% of %d half-samples", display.Thousands(stable), display.Counted(s.Candidates, "term"), 100*s.Threshold, s.Resamples)
	linef(w, "The expected number that are stable by chance is at most %s.", display.Rounded(s.FalseSelections, 2))
	terms := slices.DeleteFunc(slices.Clone(s.Terms), func(t riata.TermFrequency) bool { return t.Thin })
	slices.SortStableFunc(terms, func(a, b riata.TermFrequency) int { return cmp.Compare(b.Clear(), a.Clear()) })
	list := newGrid("llllrrrll", "feature", "class", "deviation in", "sign", "carriers", "selected", "clearly", "", "")
	terms = terms[:min(len(terms), max(top, min(stable, 5*top)))]
	faint := slices.ContainsFunc(terms, func(t riata.TermFrequency) bool { return t.Faint > 0 })
	labels := termLabels(terms, func(t riata.TermFrequency) riata.Term { return t.Term })
	for _, t := range terms {
		sign, mark, clearly := "±", "", ""
		switch {
		case t.Positive >= 0.95:
			sign = "+"
		case t.Positive <= 0.05:
			sign = "-"
		}
		if t.Stable {
			mark = "stable"
		}
		if faint {
			clearly = fmt.Sprintf("%.0f%%", 100*t.Clear())
		}
		list.add(labels[t.Feature], labels[t.Class], labels[t.Group], sign, carriers(t.Support, false), fmt.Sprintf("%.0f%%", 100*t.Frequency), clearly, meter(t.Clear()), mark)
	}
	if len(terms) > 0 {
		list.print(w)
	}
	if faint {
		linef(w, "A selection counts only where the term stood clear of its own noise.")
	}
	printThin(w, s.Terms, func(t riata.TermFrequency) (riata.Term, riata.Support) { return t.Term, t.Support })
}
