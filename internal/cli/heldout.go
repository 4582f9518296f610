package cli

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata"
	"example.com/riata/internal/display"
	"example.com/riata/internal/spec"
	"example.com/riata/table"
)

type heldOutFlag struct {
	HeldOut string `placeholder:"FILE" help:"Write each row's out-of-fold prediction, with its fitted value and residual, as CSV."`
}

// checkHeldOut fails early if there will be no folds, or if the file could not be written or would take another's place.
func (f heldOutFlag) checkHeldOut(o riata.Options, inputs []string, outputs ...string) error {
	switch {
	case f.HeldOut == "":
		return nil
	case !spec.CrossValidates(o):
		return errors.New("--held-out needs cross-validation, which a fit of one given setting does not run; name several lambdas, or none")
	case slices.ContainsFunc(outputs, func(other string) bool { return sameOutput(other, f.HeldOut) }):
		return errors.New("--held-out needs a file of its own")
	}
	return checkOutput(f.HeldOut, inputs...)
}

// heldOutRows gathers the outcomes' out-of-fold predictions into one table, with a line for each row and outcome.
type heldOutRows struct {
	path string
	file *table.File
	// fits holds each outcome's model, less all that the table does not need.
	fits []riata.Model
}

func (h *heldOutRows) add(m *riata.Model) {
	if h.path != "" {
		h.fits = append(h.fits, riata.Model{Outcome: m.Outcome, Labels: m.Labels, Roles: m.Roles, Groupings: m.Groupings, Evidence: &riata.Evidence{Rows: m.Evidence.Rows}})
	}
}

func (h *heldOutRows) write(e *env) error {
	if h.path == "" {
		return nil
	}
	first := &h.fits[0]
	id := cmp.Or(first.Roles.ID, h.file.RowNames)
	named := slices.DeleteFunc(append([]string{id}, first.GroupColumns()...), func(name string) bool { return name == "" })
	named = slices.Compact(named)
	var classes []string
	for _, m := range h.fits {
		if m.Evidence.Rows.Classes != nil {
			classes = append(classes, slices.DeleteFunc(slices.Clone(m.Labels), func(label string) bool { return slices.Contains(classes, label) })...)
		}
	}
	header := slices.Concat(named, []string{"prediction", "link", "fold", "fitted", "residual", "outcome", "observed"})
	if id == "" {
		header = slices.Insert(header, 0, "row")
	}
	if first.Roles.Event != "" {
		header = append(header, "event")
	}
	for _, label := range classes {
		header = append(header, "probability_"+label)
	}
	return e.writeOutput(h.path, func(w io.Writer) error {
		out := display.NewCSV(w, header...)
		for k := range h.fits {
			h.writeOutcome(out, &h.fits[k], id == "", named, classes)
		}
		return out.Flush()
	})
}

func (h *heldOutRows) writeOutcome(out *display.CSV, m *riata.Model, numbered bool, named, classes []string) {
	var labels []*riata.Column
	for _, name := range named {
		labels = append(labels, h.file.Column(name))
	}
	rows, observed, event := m.Evidence.Rows, h.file.Column(m.Outcome), h.file.Column(m.Roles.Event)
	for i, fold := range rows.Fold {
		if numbered {
			out.Int(i + 1)
		}
		for _, c := range labels {
			out.Text(table.Label(c, i))
		}
		switch {
		case fold < 0:
			out.Text("", "", "", "", "")
		case classes != nil:
			out.Text(likeliest(m.Labels, rows.HeldOutClasses, i), "").Int(int(fold) + 1).Text(likeliest(m.Labels, rows.Classes, i)).Number(rows.Residuals[i])
		default:
			out.Number(rows.HeldOut[i], rows.HeldOutLink[i], float64(fold+1), rows.Fitted[i], rows.Residuals[i])
		}
		out.Text(m.Outcome, table.Label(observed, i))
		if m.Roles.Event != "" {
			out.Text(table.Label(event, i))
		}
		for _, label := range classes {
			probability := math.NaN()
			if k := slices.Index(m.Labels, label); k >= 0 {
				probability = rows.HeldOutClasses[k][i]
			}
			out.Number(probability)
		}
		out.EndRow()
	}
}

func likeliest(labels []string, probabilities [][]float64, i int) string {
	row := make([]float64, len(labels))
	for k := range row {
		row[k] = probabilities[k][i]
	}
	return labels[floats.MaxIdx(row)]
}
