package memory

import (
	"fmt"
	"math"
	"slices"

	"example.com/riata/internal/data"
	"example.com/riata/internal/design"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/model"
	"example.com/riata/internal/names"
)

// describeStrata adds to a sample what follows from the response's strata and causes.
func (j *Job) describeStrata(s *engine.Sample) error {
	r, d := j.Response, j.Layout.Data
	s.Base.SharedStrata, s.Base.Censored = r.Joint, r.Censored
	if r.Family.Survival {
		s.Baselines, s.Base.Notes = j.baselines, slices.Concat(s.Base.Notes, j.subjectNotes())
	}
	if !r.Family.Matched {
		return nil
	}
	idle, err := r.CheckSets(&d.Strata, d.Roles.Weights)
	if idle > 0 {
		s.Base.Notes = append(slices.Clip(s.Base.Notes), data.Note{Kind: data.NoteStrata, Text: fmt.Sprintf(
			"%s a case or a control, and so %s not inform the fit.", names.Plural(idle, "1 matched set lacks", "%d matched sets lack"), names.Plural(idle, "does", "do"))})
	}
	return err
}

// subjectNotes tells of start-stop rows whose subject is not named. Delayed entry alone seldom has a row start just
// where the one before it was censored, and never in half of the rows that start late.
func (j *Job) subjectNotes() []data.Note {
	r, roles := j.Response, j.Layout.Data.Roles
	if r.Entry == nil || roles.ID != "" || roles.Cluster != "" || roles.Fold != "" || roles.IndependentRows {
		return nil
	}
	late, continued, earliest := 0, 0, slices.Min(r.Entry)
	for i := 1; i < len(r.Entry); i++ {
		if r.Entry[i] > earliest {
			late++
		}
		if r.Entry[i] == r.Y[i-1] && r.Event[i-1] == 0 {
			continued++
		}
	}
	if 2*continued <= late {
		return nil
	}
	return []data.Note{{Kind: data.NoteRepeatedIDs, Text: "The rows look like start-stop rows, but no column is named as their id. " +
		"Name the subject's, so that it is no feature, its rows share a fold, and it gets one survival curve."}}
}

// baselines is the sample's Baselines.
func (j *Job) baselines(m *model.Model, eta []float64) {
	r, found := j.Response, map[int]*model.Baseline{}
	r.Baselines(eta, func(k int, times, hazard []float64) {
		for t := range hazard {
			hazard[t] = min(hazard[t], math.MaxFloat64) // the model file has no infinity
		}
		found[k] = &model.Baseline{Times: times, Hazard: hazard}
	})
	if r.Strata == nil {
		for k, g := range j.Present {
			m.Groups[k].Baseline = found[g]
		}
		return
	}
	strata := make([]model.Stratum, len(j.Layout.Data.Strata.Levels))
	for i, k := range r.Strata {
		if r.Weights[i] > 0 {
			strata[k] = model.Stratum{Name: j.Layout.Data.Strata.Levels[k], Rows: strata[k].Rows + 1, Events: strata[k].Events + r.Class(i), Baseline: found[int(k)]}
		}
	}
	m.Strata = slices.DeleteFunc(strata, func(s model.Stratum) bool { return s.Rows == 0 })
}

// absorbed returns the sample's Absorbed.
func (j *Job) absorbed(x *design.Design) (features []int) {
	r := j.Response
	if !r.Family.Relative() {
		return nil
	}
	strata := r.StratumOfRows()
	sizes := make([]int, slices.Max(strata)+1)
	for i, k := range strata {
		if r.Weights[i] > 0 {
			sizes[k]++
		}
	}
	for feature := range x.Features {
		if !x.Void(feature) && j.constantInStrata(feature, x.Means[feature], strata, sizes) {
			features = append(features, feature)
		}
	}
	return features
}

// constantInStrata reads only the feature's stored values, and stops at the first sign that it varies.
func (j *Job) constantInStrata(feature int, mean float64, strata []int32, sizes []int) bool {
	type run struct {
		value float64
		rows  int
	}
	runs := map[int32]run{}
	rows, values := j.Layout.store().Column(feature)
	for i, x := range values {
		if rows != nil {
			i = int(rows[i])
		}
		if math.IsNaN(x) {
			x = mean
		}
		if j.Response.Weights[i] == 0 {
			continue
		}
		seen := runs[strata[i]]
		if seen.rows > 0 && seen.value != x {
			return false
		}
		runs[strata[i]] = run{x, seen.rows + 1}
	}
	for k, seen := range runs {
		if seen.value != 0 && seen.rows < sizes[k] {
			return false
		}
	}
	return true
}
