// Package report writes a model's findings as one HTML file, with no script and no link to anything
// outside it. Every list is capped, so the file stays small whatever the size of the model.
package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"sync"

	"example.com/riata"
	"example.com/riata/internal/display"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	styleSource string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"style":     func() template.CSS { return template.CSS(styleSource) },
		"short":     short,
		"long":      long,
		"thousands": display.Thousands,
	}).Parse(pageSource))
})

type page struct {
	Outcome, Subtitle string
	Grouped           bool
	Findings          []sentence
	Notes             []string
	Curves            *figure
	Paths             []figure
	Halves, Levels    *listing
	FeatureCurves     *gallery
	Common            *listing
	Heat              *heatMap
	Errors            *listing
	Spread            *figure
	Methods, ByGroup  *listing
	Stability         *listing
	Settings          [][2]string
}

// subject is a model, with what every section needs to know of it.
type subject struct {
	*riata.Model
	features []string
	grouped  bool
}

// Write writes the report of the models. Each may be a Holder.
func Write(w io.Writer, models ...*riata.Model) error {
	if len(models) != 1 {
		return fmt.Errorf("a report holds one outcome, not %d", len(models))
	}
	m := models[0]
	s := subject{m, m.Encoding.Features(), m.Roles.Group != ""}
	p := page{Outcome: m.Outcome, Subtitle: s.subtitle(), Grouped: s.grouped}
	if Fitted(m) {
		p.Findings = s.findings()
		p.Curves, p.Paths = s.curves(), s.paths()
		p.Common, p.Heat = s.commonEffects(), s.heatMap()
		p.Errors, p.Spread = s.groupErrors()
		p.Halves, p.Levels, p.Settings = s.halves(), s.levels(), s.settings()
		var err error
		p.FeatureCurves, err = s.featureCurves()
		if err != nil {
			return err
		}
	}
	if c := m.Comparison; c != nil && len(c.Methods) > 1 {
		p.Findings = append(p.Findings, say("Did sharing help?", "%s", Verdict(c)))
		p.Methods, p.ByGroup = methodScores(c), groupScores(c)
	}
	if m.Stability != nil {
		p.Findings = append(p.Findings, stabilityFinding(m.Stability))
		p.Stability = frequencies(m.Stability)
	}
	for _, note := range m.Notes[:min(len(m.Notes), shownRows)] {
		p.Notes = append(p.Notes, clip(note.Text, 600))
	}
	if more := len(m.Notes) - len(p.Notes); more > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("The model file holds %s more.", display.Counted(more, "note")))
	}
	return pageTemplate().Execute(w, p)
}

// Holder returns a model with no solution, in which to report a comparison or a stability analysis alone.
func Holder(d *riata.Data, o riata.Options) *riata.Model {
	return &riata.Model{Outcome: d.Outcomes[0].Name, Family: o.WithDefaults().Family, Roles: d.Roles, Notes: d.Notes}
}

// Fitted reports whether m has a solution, and so is no Holder.
func Fitted(m *riata.Model) bool { return len(m.Deviations) > 0 }

var familyNames = map[riata.Family]string{
	riata.Gaussian: "Linear", riata.Binomial: "Logistic", riata.Poisson: "Poisson", riata.Cox: "Cox",
}

func (s subject) subtitle() string {
	text := familyNames[s.Family] + " regression"
	if Fitted(s.Model) {
		text += fmt.Sprintf(" on %s and %s", display.Counted(s.Rows, "row"), display.Counted(CountFeatures(s.Model), "feature"))
	}
	if s.grouped && Fitted(s.Model) {
		text += fmt.Sprintf(", in %s by %s", display.Counted(len(s.Groups), "group"), quoted(s.Roles.Group))
	}
	return text
}

func (s subject) settings() [][2]string {
	var rows [][2]string
	add := func(applies bool, name, format string, args ...any) {
		if applies {
			rows = append(rows, [2]string{name, fmt.Sprintf(format, args...)})
		}
	}
	o := s.Options
	add(s.Radii == nil && s.Blend == nil, "Lambda", "%s", display.Rounded(s.Lambda, 4))
	add(s.Radii == nil && s.Blend == nil && s.grouped, "Tau", "%s", tauName(s.Tau))
	if len(s.Radii) > 0 {
		add(true, "Radius of the common part", "%s", display.Rounded(float64(s.Radii[0]), 4))
	}
	if s.Levels != nil && s.Blend == nil {
		add(true, "Rho", "%s, the levels' variance over the noise's", display.Rounded(s.Levels.Rho, 3))
	}
	add(o.Common != "", "Structure of the common part", "%s", o.Common)
	add(o.Deviation != "", "Structure of the deviations", "%s", o.Deviation)
	add(o.Estimator != "", "Estimator", "%s", o.Estimator)
	add(o.Ridge > 0, "Elastic net", "alpha %.4g", 1-o.Ridge)
	add(o.Relax, "Relaxed", "%.0f%% of the shrinkage undone", 100*s.Relaxation)
	if s.CV != nil {
		add(true, "Cross-validation", "%d folds, seed %d", s.CV.Folds, o.Seed)
	}
	add(s.Roles.Weights != "", "Weights", "%s", short(s.Roles.Weights))
	add(s.Roles.Offset != "", "Offset", "%s", short(s.Roles.Offset))
	add(o.NoStandardize, "Features", "not standardised")
	add(s.Dropped > 0, "Rows with no outcome", "%s, left out", display.Thousands(s.Dropped))
	add(true, "Optimality gap", "%.1g", s.Gap)
	return rows
}

func tauName(tau riata.Float) string {
	if tau == riata.Inf {
		return "∞ (no deviations)"
	}
	return fmt.Sprintf("%g", float64(tau))
}

var scoreNames = map[riata.Score]string{
	riata.Deviance: "deviance", riata.MSE: "mean squared error", riata.MAE: "mean absolute error",
	riata.AUC: "AUC", riata.CIndex: "C-index",
}

func direction(score riata.Score) string {
	if score.HigherIsBetter() {
		return "Higher is better."
	}
	return "Lower is better."
}

// short and long fit a name from the data to a cell and to its tooltip.
func short(name string) string { return display.Printable(display.Shorten(name)) }
func long(name string) string  { return clip(name, 120) }

func clip(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "…"
	}
	return display.Printable(text)
}
