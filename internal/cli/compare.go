package cli

import (
	"errors"
	"io"
	"strings"

	"example.com/riata"
	"example.com/riata/internal/display"
	"example.com/riata/internal/report"
)

type compareCmd struct {
	Data       []string `arg:"" help:"The table, as for riata fit."`
	Output     string   `short:"o" placeholder:"FILE" help:"Write every score as CSV; - is standard output, in place of the summary."`
	OuterFolds *int     `placeholder:"5" help:"The folds on which each method is judged. Each is tuned on --folds more, inside them."`
	reportFlag `embed:""`
	topFlag    `embed:""`

	analysisFlags `embed:""`
}

func (c *compareCmd) Run(e *env) error {
	if len(c.groupings()) == 0 {
		return errors.New("there is nothing to compare without --group")
	}
	roles, options, err := c.settings()
	if err != nil {
		return err
	}
	if err := positive(&options.OuterFolds, c.OuterFolds, "outer-folds"); err != nil {
		return err
	}
	return eachOutcome[*riata.Comparison]{
		analyse: compare,
		print:   func(w io.Writer, result *riata.Comparison) { printComparison(w, result, int(c.Top)) },
		header:  []string{"outcome", "group", "method", "score", "mean", "se", "difference", "difference_se"},
		write:   writeComparison,
		attach:  func(m *riata.Model, result *riata.Comparison) { m.Comparison = result },
		report:  c.reportFlag,
	}.run(e, &c.sourceFlags, c.Data, c.Output, roles, options)
}

func compare(e *env, data *riata.Data, options riata.Options) (*riata.Comparison, error) {
	defer e.track("comparing "+data.Outcomes[0].Name, &options).finish()
	return riata.Compare(e.ctx, data, options)
}

func writeComparison(out *display.CSV, outcome string, c *riata.Comparison) {
	for _, m := range c.Methods {
		out.Text(outcome, "", string(m.Method), string(c.Score)).
			Number(m.Overall.Mean, m.Overall.SE, m.Difference.Mean, m.Difference.SE).EndRow()
	}
	for g, group := range c.Groups {
		for _, m := range c.Methods {
			if score, difference := m.Groups[g], m.GroupDifferences[g]; score != nil {
				out.Text(outcome, group, string(m.Method), string(c.Score)).Number(score.Mean, score.SE, difference.Mean, difference.SE).EndRow()
			}
		}
	}
}

func printComparison(w io.Writer, c *riata.Comparison, top int) {
	linef(w, "Did sharing help? %s", report.Verdict(c))
	methods := newGrid("lrr", "method", "held-out "+string(c.Score), "minus shared")
	header := []string{"group"}
	for _, m := range c.Methods {
		difference := ""
		if m.Method != riata.Shared {
			difference = display.Signed(m.Difference.Mean) + " ± " + display.Rounded(m.Difference.SE, 2)
		}
		methods.add(string(m.Method), withError(m.Overall), difference)
		header = append(header, string(m.Method))
	}
	methods.print(w)

	top *= 2
	linef(w, "")
	linef(w, "By group, over the same %d outer folds%s", c.Folds, shown(top, len(c.Groups), "first"))
	groups := newGrid("l"+strings.Repeat("r", len(c.Methods)), header...)
	for g, name := range c.Groups[:min(top, len(c.Groups))] {
		cells := []string{display.Shorten(name)}
		for _, m := range c.Methods {
			cells = append(cells, "-")
			if m.Groups[g] != nil {
				cells[len(cells)-1] = withError(*m.Groups[g])
			}
		}
		groups.add(cells...)
	}
	groups.print(w)
}
