package cli

import (
	"errors"
	"io"
	"iter"

	"example.com/riata"
	"example.com/riata/internal/display"
	"example.com/riata/internal/model"
)

type coefCmd struct {
	Models []string `arg:"" name:"model" help:"A model saved by riata fit. Several, or a folder of them, give one --table."`
	Output string   `short:"o" placeholder:"FILE" help:"Write here, not on standard output."`
	Table  bool     `xor:"shape" help:"List the effects for a paper: each common one once, per unit and per SD, with ratios, reference levels, intervals and support."`
	Curves bool     `xor:"shape" help:"List each curve's heights over its feature's range, in place of the coefficients."`
}

func (c *coefCmd) Run(e *env) error {
	paths, err := modelFiles(c.Models)
	if err != nil {
		return err
	}
	if err := checkOutput(c.Output, paths...); err != nil {
		return err
	}
	many := len(paths) > 1 || paths[0] != c.Models[0]
	if many && c.Curves {
		return errors.New("--curves takes one model")
	}
	var m *riata.Model
	var tables []effectTable
	for _, path := range paths {
		m, err = e.loadModel(path)
		if err != nil {
			return err
		}
		tables = append(tables, effectTable{m.Effects(), m.RatioName(), m.Family.Family().CountsEvents()})
	}
	return e.writeOutput(c.Output, func(w io.Writer) error {
		switch {
		case c.Curves:
			return writeCurves(w, m)
		case c.Table || many:
			return writeEffects(w, tables)
		}
		header, cells := furtherColumns(m)
		return writeCoefficients(w, m.Coefficients(), header, cells)
	})
}

// writeCoefficients ends each line with the further columns, if there are any.
func writeCoefficients(w io.Writer, coefficients iter.Seq[riata.Coefficient], further []string, cells func(*display.CSV, riata.Coefficient)) error {
	out := display.NewCSV(w, append([]string{"group", "feature", "common", "deviation", "total"}, further...)...)
	for c := range coefficients {
		out.Text(c.Group, c.Feature).Number(c.Common, c.Deviation, c.Total)
		if further != nil {
			cells(out, c)
		}
		out.EndRow()
	}
	return out.Flush()
}

// furtherColumns returns those that a model has the matter for.
func furtherColumns(m *riata.Model) (header []string, cells func(*display.CSV, riata.Coefficient)) {
	add := func(wanted bool, columns ...string) bool {
		if wanted {
			header = append(header, columns...)
		}
		return wanted
	}
	nested, classes := add(m.Groupings != nil, "grouping", "inherited"), add(m.Classes != nil, "class")
	support, intervals := add(m.Evidence != nil, "rows", "carriers", "events"), add(m.Options.Intervals, "lower", "upper")
	effectOf, events := model.EffectFinder(m), m.Family.Family().CountsEvents()
	return header, func(out *display.CSV, c riata.Coefficient) {
		if nested {
			out.Text(c.Grouping).Number(c.Inherited)
		}
		if classes {
			out.Text(c.Class)
		}
		effect := effectOf(c)
		if support {
			writeSupport(out, effect.Support, events)
		}
		if intervals {
			out.Number(effect.Lower, effect.Upper)
		}
	}
}

// writeSupport writes rows, carriers and events, each empty where it is not known.
func writeSupport(out *display.CSV, s riata.Support, events bool) *display.CSV {
	switch {
	case s.Rows == 0:
		return out.Text("", "", "")
	case !events:
		return out.Int(s.Rows).Int(s.Carriers).Text("")
	}
	return out.Int(s.Rows).Int(s.Carriers).Int(s.Events)
}

// An effectTable is what the table for a paper needs of one model.
type effectTable struct {
	effects []riata.Effect
	ratio   string
	events  bool
}

func writeEffects(w io.Writer, tables []effectTable) error {
	out := display.NewCSV(w, "outcome", "group", "feature", "class", "reference", "common", "deviation", "estimate", "lower", "upper", "debiased",
		"sd", "per_sd", "per_sd_lower", "per_sd_upper", "ratio_name", "ratio", "ratio_lower", "ratio_upper",
		"ratio_per_sd", "ratio_per_sd_lower", "ratio_per_sd_upper", "rows", "carriers", "events", "thin", "curve", "against")
	for _, t := range tables {
		for _, e := range t.effects {
			out.Text(e.Outcome, e.Group, e.Feature, e.Class, e.Reference).Number(e.Common, e.Deviation, e.Estimate, e.Lower, e.Upper, e.Debiased).
				Number(e.SD, e.PerSD, e.PerSDLower, e.PerSDUpper).Text(t.ratio).Number(e.Ratio, e.RatioLower, e.RatioUpper).
				Number(e.RatioPerSD, e.RatioPerSDLower, e.RatioPerSDUpper)
			writeSupport(out, e.Support, t.events).Bool(e.Thin).Bool(e.Curved).Text(e.Against).EndRow()
		}
	}
	return out.Flush()
}

func writeCurves(w io.Writer, m *riata.Model) error {
	header := []string{"group", "feature", "value", "common", "deviation", "total"}
	if m.Groupings != nil {
		header = append(header, "inherited")
	}
	if m.Classes != nil {
		header = append(header, "class")
	}
	out := display.NewCSV(w, header...)
	for _, feature := range m.Curves() {
		heights, err := model.Heights(m, feature)
		if err != nil {
			return err
		}
		for _, h := range heights {
			out.Text(h.Group, feature).Number(h.Value, h.Common, h.Deviation, h.Total)
			if m.Groupings != nil {
				out.Number(h.Inherited)
			}
			if m.Classes != nil {
				out.Text(h.Class)
			}
			out.EndRow()
		}
	}
	return out.Flush()
}
