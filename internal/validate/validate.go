// Package validate judges predictions against outcomes: discrimination, calibration and residuals, with intervals.
// A fit's own folds and a table of new rows go through it alike.
package validate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/each"
	"example.com/riata/internal/family"
	"example.com/riata/internal/model"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/parallel"
	"example.com/riata/internal/score"
)

// Rows holds outcomes and their predictions, in any order. A row of weight 0 takes no part, and any
// other is one observation.
type Rows struct {
	Family                   *outcome.Family
	Ties                     family.Ties
	Y, Event, Entry, Weights []float64
	// Sets numbers the baseline hazards or the matched sets, within which alone a relative family compares rows.
	// Clusters numbers the independent units. Where the predictions are of folds, Folds numbers those, and Cells the
	// combinations of groups. Any may be nil.
	Sets, Clusters, Folds, Cells []int32

	// Link holds each class's linear predictor, with the offset, or the only one. Null, which may be nil, is the baseline's.
	Link, Null [][]float64
	// Risk is the predicted chance of an event by Time, or NaN. It is nil unless the outcome is a time with no late entry.
	Risk []float64
	Time float64

	// shares holds the weights over their sum.
	shares []float64
	// reach is the multiple of a jackknife's standard error that an interval takes, once that is known.
	reach float64
}

// NewRows returns a response's rows, which have yet to be predicted.
func NewRows(r *outcome.Response) *Rows {
	rows := &Rows{Family: r.Family, Ties: r.Ties, Y: r.Y, Event: r.Event, Entry: r.Entry, Weights: r.Weights}
	if r.Family.Relative() {
		rows.Sets = r.StratumOfRows()
	}
	return rows
}

// A Group lists the rows of one of a model's groups.
type Group struct {
	Name string
	Rows []int
}

// Validate scores all the rows, and each group's.
func (r *Rows) Validate(groups []Group, threads int) *model.Validation {
	all, v := r.pick(indices(len(r.Y))), &model.Validation{}
	byGroup := make([]model.Scores, len(groups))
	tasks := []func(){
		func() { v.Overall = all.scores("") },
		func() { v.Calibration = all.bins() },
	}
	if r.Family.Survival {
		tasks = append(tasks, func() { v.Survival = all.thirds() })
	}
	if r.Family.Labelled || r.Family.Shares {
		tasks = append(tasks, func() { v.ROC = all.roc() })
	}
	parallel.For(threads, len(tasks)+len(groups), func(_, k int) {
		if k < len(tasks) {
			tasks[k]()
		} else if g := k - len(tasks); slices.ContainsFunc(groups[g].Rows, func(i int) bool { return r.Weights[i] > 0 }) {
			byGroup[g] = r.pick(groups[g].Rows).scores(groups[g].Name)
		}
	})
	v.Groups = append(v.Groups, slices.DeleteFunc(byGroup, func(s model.Scores) bool { return s.Rows == 0 })...)
	if v.Overall.Get(model.MeasureBrier) != nil {
		v.Time = r.Time
	}
	return v
}

func indices(count int) []int {
	all := make([]int, count)
	for i := range all {
		all[i] = i
	}
	return all
}

// pick returns those of the given rows that take part.
func (r *Rows) pick(rows []int) *Rows {
	rows = slices.DeleteFunc(slices.Clone(rows), func(i int) bool { return r.Weights[i] == 0 })
	byClass := func(links [][]float64) (picked [][]float64) {
		for _, link := range links {
			picked = append(picked, each.Pick(link, rows))
		}
		return picked
	}
	p := &Rows{
		Family: r.Family, Ties: r.Ties, Y: each.Pick(r.Y, rows), Event: each.Pick(r.Event, rows), Entry: each.Pick(r.Entry, rows),
		Weights: each.Pick(r.Weights, rows), Sets: each.Pick(r.Sets, rows), Clusters: each.Pick(r.Clusters, rows), Folds: each.Pick(r.Folds, rows),
		Cells: each.Pick(r.Cells, rows),
		Link:  byClass(r.Link), Null: byClass(r.Null), Risk: each.Pick(r.Risk, rows), Time: r.Time,
	}
	p.shares = floats.ScaleTo(make([]float64, len(rows)), 1/floats.Sum(p.Weights), p.Weights)
	return p
}

// outcome returns the rows as one group, with no offset.
func (r *Rows) outcome() *score.Outcome {
	return &score.Outcome{Y: r.Y, Event: r.Event, Entry: r.Entry, Weights: r.Weights, Starts: []int{0, len(r.Y)}}
}

// loss returns the family's mean loss of a link.
func (r *Rows) loss() family.Loss {
	response := outcome.Response{Outcome: *r.outcome(), Family: r.Family, Ties: r.Ties, Strata: r.Sets}
	return response.Loss(r.shares)
}

// bySet lists the rows of each set, or all rows if there are no sets.
func (r *Rows) bySet() (sets [][]int) {
	if r.Sets == nil {
		return [][]int{indices(len(r.Y))}
	}
	s := family.NewStrata(r.Sets, []int{0, len(r.Sets)})
	for k := range s.Codes {
		sets = append(sets, s.Rows[s.Starts[k]:s.Starts[k+1]])
	}
	return sets
}

func (r *Rows) scores(group string) model.Scores {
	s := model.Scores{Group: group, Rows: len(r.Y), Events: int(floats.Sum(r.Event)), Measures: []model.Measure{}}
	if r.Family.Shares {
		s.Events = int(math.Round(floats.Dot(r.Y, r.Weights)))
	}
	for _, m := range r.measures() {
		own := m.of(r.Link).beside(0)
		if !own.finite() {
			continue
		}
		found := model.Measure{Name: m.name, Value: own.value, Interval: r.interval(own, m.scale)}
		if null := m.baseline(); null.finite() {
			gain := own.less(null)
			if gain.value == 0 {
				null.value = own.value
			}
			found.Baseline, found.Gain = &null.value, r.interval(gain, plain)
		}
		s.Measures = append(s.Measures, found)
	}
	return s
}
