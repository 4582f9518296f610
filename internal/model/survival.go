package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"example.com/riata/internal/data"
	"example.com/riata/internal/each"
	"example.com/riata/internal/names"
)

// A Baseline is the cumulative hazard of a row of relative risk 1, as a step function of time.
type Baseline struct {
	Times  []float64 `json:"times"`
	Hazard []float64 `json:"hazard"`
}

// At returns the cumulative hazard at a time.
func (b *Baseline) At(time float64) float64 {
	if steps := sort.Search(len(b.Times), func(s int) bool { return b.Times[s] > time }); steps > 0 {
		return b.Hazard[steps-1]
	}
	return 0
}

// A Stratum is a set of training rows that share a baseline hazard.
type Stratum struct {
	Name   string `json:"name"`
	Rows   int    `json:"rows"`
	Events int    `json:"events,omitempty"`
	// Baseline is nil if the stratum has no event.
	Baseline *Baseline `json:"baseline,omitempty"`
}

// AbsorbsLevels reports whether the baselines, or the matched sets, leave the groups no levels of their own.
func (m *Model) AbsorbsLevels() bool { return m.Family.Family().Relative() && !m.SharedStrata }

// Baselines lists a Cox model's strata or, if it has none, its groups.
func (m *Model) Baselines() []Stratum {
	if m.Strata != nil || !m.Family.Family().Survival {
		return m.Strata
	}
	strata := make([]Stratum, len(m.Groups))
	for g, group := range m.Groups {
		strata[g] = Stratum{Name: group.Name, Rows: group.Rows, Events: group.Events, Baseline: group.Baseline}
	}
	return strata
}

// StrataNotes tells which rows a model's relative risks, or odds, can compare.
func (m *Model) StrataNotes() []data.Note {
	var text string
	switch f := m.Family.Family(); {
	case f.Matched:
		text = fmt.Sprintf("Each matched set of %q has a level of its own, which is not estimated. "+
			"So a prediction is not a probability, but odds relative to the other rows of a set.", m.Roles.Strata)
	case len(m.Strata) > 1 && m.Roles.Strata != "":
		text = fmt.Sprintf("Each stratum of %q has its own baseline hazard, so relative risks cannot be compared across strata.", m.Roles.Strata)
	case f.Survival && m.Roles.Strata == "" && len(m.Groups) > 1:
		text = fmt.Sprintf("Each group of %q has its own baseline hazard, so relative risks cannot be compared "+
			"across groups, and that column has no effect of its own. To compare groups, make the column a feature", m.Roles.Group)
		if slices.ContainsFunc(m.Groups, func(g Group) bool { return g.Baseline != nil }) {
			text += ", or use their survival curves"
		}
		text += "."
	default:
		return nil
	}
	return []data.Note{{Kind: data.NoteStrata, Text: text}}
}

// CauseNotes tells what a fit to one of several causes means.
func (m *Model) CauseNotes() []data.Note {
	if m.Censored == nil {
		return nil
	}
	return []data.Note{{Kind: data.NoteCauses, Text: fmt.Sprintf("The fit is of the cause-specific hazard of %q, so the other labels of %q, %s, count as censored. "+
		"One minus a survival curve overstates the chance of this cause, since another may come first.", m.Labels[1], m.Roles.Event, names.QuoteSome(m.Censored))}}
}

// Survival returns, for each row of a table, the probability of surviving past each of the times. The curve is
// nil for a row whose stratum, or else group, was not seen in training, or had no event there.
//
// The start-stop rows of one subject share a curve; see Subjects. Each row's values hold from its entry time until
// the next row's. The first row's also hold before that, and the last row's ever after.
func (m *Model) Survival(t *data.Table, times []float64) ([][]float64, error) {
	if !m.Family.Family().Survival {
		return nil, &data.InputError{Problem: "only a Cox model has survival curves, and this one is " + string(m.Family)}
	}
	if slices.ContainsFunc(times, math.IsNaN) {
		return nil, &data.InputError{Problem: "a survival time is not a number"}
	}
	r, err := m.read(t)
	if err != nil {
		return nil, err
	}
	eta, err := m.link(r)
	if err != nil {
		return nil, err
	}
	baselines, err := m.RowBaselines(t)
	if err != nil {
		return nil, err
	}
	subjects, entry, err := m.histories(t)
	if err != nil {
		return nil, err
	}
	curves := make([][]float64, len(eta))
	for _, rows := range subjects {
		if !each.All(rows, func(i int) bool { return baselines[i] != nil }) {
			continue
		}
		curve := make([]float64, len(times))
		for k, time := range times {
			curve[k] = math.Exp(-hazardAlong(rows, entry, eta, baselines, time))
		}
		for _, i := range rows {
			curves[i] = curve
		}
	}
	return curves, nil
}

// hazardAlong returns a subject's cumulative hazard at a time, given its rows in order of entry.
func hazardAlong(rows []int, entry, eta []float64, baselines []*Baseline, time float64) (hazard float64) {
	for k, i := range rows {
		before, until := 0.0, time
		if k > 0 {
			before = baselines[i].At(min(time, entry[i]))
		}
		if k+1 < len(rows) {
			until = min(time, entry[rows[k+1]])
		}
		hazard += math.Exp(eta[i] + math.Log(max(baselines[i].At(until)-before, 0)))
	}
	return hazard
}

// RowBaselines returns the baseline of each of a table's rows, or nil where it has none.
func (m *Model) RowBaselines(t *data.Table) ([]*Baseline, error) {
	strata, codes := m.Baselines(), make([]int32, t.Rows())
	if name := cmp.Or(m.Roles.Strata, m.Roles.Group); name != "" {
		columns, err := data.IndexColumns(t)
		if err != nil {
			return nil, err
		}
		k, err := columns.Find(name)
		if err != nil {
			return nil, err
		}
		labels := make([]string, len(strata))
		for s := range strata {
			labels[s] = strata[s].Name
		}
		codes = data.Match(t.Column(k), labels)
	}
	baselines := make([]*Baseline, len(codes))
	for i, s := range codes {
		if s >= 0 {
			baselines[i] = strata[s].Baseline
		}
	}
	return baselines, nil
}

// soundBaselines reports whether a loaded model's baselines, and what goes with them, are whole.
func (m *Model) soundBaselines() bool {
	f := m.Family.Family()
	return f != nil && (m.Censored == nil || len(m.Labels) == 2) && (m.Strata == nil || f.Survival && m.Roles.Strata != "") &&
		each.All(m.Groups, func(g Group) bool { return g.Baseline.sound() }) && each.All(m.Strata, func(s Stratum) bool { return s.Baseline.sound() })
}

func (b *Baseline) sound() bool {
	return b == nil || len(b.Times) == len(b.Hazard) && each.All(b.Hazard, func(h float64) bool { return h >= 0 })
}
