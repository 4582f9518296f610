// Package report writes the findings of one model or of many as one HTML file, which refers to nothing outside
// itself and reads without script. It words, ranks and draws what the models hold, and estimates nothing.
package report

import (
	"errors"
	"fmt"
	"html/template"
	"io"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/display"
)

// chapterRoom is the most bytes that one outcome may take, which keeps its file under 5 MB.
const chapterRoom = 4_800_000

// Write writes the report of the models. Several get an index. Each may be a Holder.
func Write(w io.Writer, models ...*riata.Model) error {
	switch len(models) {
	case 0:
		return errors.New("there is no model to report on")
	case 1:
		s := newSubject(models[0])
		return writePage(w, s.chapter(&sheet{room: chapterRoom, name: s.Outcome}))
	}
	return writePage(w, indexed(models)...)
}

// Holder returns a model with no solution, in which to report a comparison or a stability analysis alone.
func Holder(d *riata.Data, o riata.Options) *riata.Model {
	return &riata.Model{Outcome: d.Outcomes[0].Name, Family: o.WithDefaults().Family, Roles: d.Roles, Notes: d.Notes}
}

// Fitted reports whether m has a solution, and so is no Holder.
func Fitted(m *riata.Model) bool { return len(m.Deviations) > 0 }

// subject is a model, with what every section needs to know of it.
type subject struct {
	*riata.Model
	labels
	grouped bool
	// events is 0 in a family that has none.
	events int
	// common and deviations are ranked, from the largest.
	common, deviations []riata.Effect
	// validation is nil where the model holds none.
	validation *riata.Validation
}

func newSubject(m *riata.Model) *subject {
	s := &subject{Model: m, grouped: m.Roles.Group != ""}
	if Fitted(m) {
		s.rankEffects()
		for _, g := range s.groupings()[0].groups {
			s.events += m.Groups[g].Events
		}
	}
	if m.Evidence != nil && m.Evidence.Validation != nil && len(m.Evidence.Validation.Overall.Measures) > 0 {
		s.validation = m.Evidence.Validation
	}
	s.labels = display.Labels(s.names())
	return s
}

// names lists the groups, features and classes that the report can mention.
func (s *subject) names() []string {
	names := slices.Concat(s.GroupNames(), s.Labels)
	for _, e := range slices.Concat(s.common, s.deviations) {
		names = append(names, e.Feature, e.Reference)
	}
	for k := 0; s.Trace != nil && k < len(s.Trace.Lines); k++ {
		names = append(names, s.Trace.Lines[k].Feature)
	}
	for k := 0; s.Stability != nil && k < len(s.Stability.Terms); k++ {
		names = append(names, s.Stability.Terms[k].Feature, s.Stability.Terms[k].Group)
	}
	for _, stratum := range s.Strata {
		names = append(names, stratum.Name)
	}
	if s.Comparison != nil {
		names = append(names, s.Comparison.Groups...)
	}
	return names
}

// chapter lays out one outcome. Its parts are made in order of need, so that the last lose out when room is short.
func (s *subject) chapter(p *sheet) chapter {
	findings := section{"findings", "Findings", parts{p.render("findings", s.findings()), s.notes(p)}}
	common := section{"common", capital(when(s.grouped, "common ") + "effects"), parts{p.listing(s.commonEffects())}}
	comparison := section{"comparison", "Did sharing help?", s.comparison(p)}
	stability := section{"stability", "Stability", parts{p.listing(s.frequencies())}}
	if !Fitted(s.Model) {
		return p.chapter(s.whole(s.Outcome), s.subtitle(), findings, comparison, stability)
	}
	levels := section{"levels", "Group levels", s.levels(p)}
	if !s.levelsDiffer() {
		levels.Title = "Groups"
	}
	prediction := section{"prediction", "How well it predicts", parts{p.listing(s.measures()), p.figures(s.validationFigures()...)}}
	byGroup := section{"groups", "Prediction by group", parts{p.listing(s.groupScores())}}
	survival := section{"survival", "Survival", parts{p.figures(s.survivalFigures()...)}}
	heat := p.figures(s.heatMap()...)
	curves := section{"curves", "Curves", s.featureCurves(p)}
	blend := section{"blend", "The blend", parts{p.listing(s.halves())}}
	tuning := section{"cross-validation", "Cross-validation and paths", parts{p.figures(append(s.scoreCurves(), s.paths()...)...)}}
	settings := section{"settings", "The fit", parts{p.render("facts", s.settings())}}
	deviations := section{"deviations", "Effects by group", parts{heat, p.lastListing(s.groupEffects())}}
	return p.chapter(s.whole(s.Outcome), s.subtitle(),
		findings, prediction, survival, common, curves, levels, deviations, byGroup, comparison, stability, blend, tuning, settings)
}

func (s *subject) notes(p *sheet) template.HTML {
	const mostNotes, longestNote = 20, 600
	var notes []string
	for _, note := range s.Notes[:min(len(s.Notes), mostNotes)] {
		notes = append(notes, isolateQuoted(clip(note.Text, longestNote)))
	}
	if more := len(s.Notes) - len(notes); more > 0 {
		notes = append(notes, fmt.Sprintf("The model file holds %s more.", display.Counted(more, "note")))
	}
	if notes == nil {
		return ""
	}
	return p.render("notes", notes)
}
