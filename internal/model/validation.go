package model

import (
	"math"
	"slices"

	"example.com/riata/internal/data"
)

// A Validation judges predictions of rows that took no part in the fit that made them.
type Validation struct {
	// Time is the one at which a survival model's Brier score and calibration are taken, or 0 if they are not.
	Time    float64 `json:"time,omitempty"`
	Overall Scores  `json:"overall"`
	// Groups has an entry for each group with rows, and is nil without a group column.
	Groups []Scores `json:"groups,omitempty"`
	// Calibration cuts the rows into at most 10 bins, by ascending prediction.
	Calibration []Bin `json:"calibration,omitempty"`
	// ROC holds at most 101 false and true positive rates, where there is an AUC.
	ROC [][2]float64 `json:"roc,omitempty"`
	// Survival holds a Kaplan-Meier curve for each third of the rows, from the lowest predicted risk to the highest.
	Survival []SurvivalCurve `json:"survival,omitempty"`
	// Notes tells of the rows of a table that were left out, or that the model could predict only in part.
	Notes []data.Note `json:"-"`
}

// Scores holds the measures of one set of rows. A measure that the rows cannot give is left out.
type Scores struct {
	Group  string `json:"group,omitempty"`
	Rows   int    `json:"rows"`
	Events int    `json:"events,omitempty"`
	// Measures starts with the family's main one.
	Measures []Measure `json:"measures"`
}

// Get returns a measure, or nil.
func (s *Scores) Get(name MeasureName) *Measure {
	if k := slices.IndexFunc(s.Measures, func(m Measure) bool { return m.Name == name }); k >= 0 {
		return &s.Measures[k]
	}
	return nil
}

// A Measure is one score of some predictions.
type Measure struct {
	Name  MeasureName `json:"name"`
	Value float64     `json:"value"`
	// Interval is nil where the rows are too few for one.
	Interval *Interval `json:"interval,omitempty"`
	// Baseline is the score of the groups' levels alone, and Gain the interval of Value less Baseline, paired by row.
	Baseline *float64  `json:"baseline,omitempty"`
	Gain     *Interval `json:"gain,omitempty"`
}

// MeasureName names a Measure.
type MeasureName string

// The measures.
const (
	MeasureR2        MeasureName = "r2"                    // the share of the squared error or deviance about the rows' mean that is explained
	MeasureRMSE      MeasureName = "rmse"                  // the root mean squared error
	MeasureMAE       MeasureName = "mae"                   // the mean absolute error
	MeasureDeviance  MeasureName = "deviance"              // the mean deviance
	MeasureAUC       MeasureName = "auc"                   // the area under the ROC curve
	MeasureCIndex    MeasureName = "cindex"                // Harrell's, over pairs that share a baseline hazard
	MeasureBrier     MeasureName = "brier"                 // the mean squared error of a probability
	MeasureAccuracy  MeasureName = "accuracy"              // the share of rows whose likeliest class is their own
	MeasureSlope     MeasureName = "calibration_slope"     // of the outcome on the linear predictor; ideally 1
	MeasureIntercept MeasureName = "calibration_intercept" // the shift that the linear predictor lacks; ideally 0
)

// A Bin sets the mean prediction of some rows against their outcome. For survival both are the risk of an event by the
// validation's Time.
type Bin struct {
	Rows      int     `json:"rows"`
	Predicted float64 `json:"predicted"`
	Observed  float64 `json:"observed"`
	// Interval is that of Observed.
	Interval
}

// A SurvivalCurve is a step function, thinned to at most 100 times.
type SurvivalCurve struct {
	Rows     int       `json:"rows"`
	Times    []float64 `json:"times"`
	Survival []float64 `json:"survival"`
	AtRisk   []int     `json:"at_risk"`
}

// A ScoreRow is a Measure as a line of a table, with NaN for what it lacks. Group is empty for all rows.
type ScoreRow struct {
	Group                          string
	Measure                        MeasureName
	Rows, Events                   int
	Value, Lower, Upper            float64
	Baseline, GainLower, GainUpper float64
}

// Table returns every measure: those of all rows, and then each group's.
func (v *Validation) Table() (rows []ScoreRow) {
	for _, s := range append([]Scores{v.Overall}, v.Groups...) {
		for _, m := range s.Measures {
			row := ScoreRow{Group: s.Group, Measure: m.Name, Rows: s.Rows, Events: s.Events, Value: m.Value, Baseline: math.NaN()}
			if m.Baseline != nil {
				row.Baseline = *m.Baseline
			}
			row.Lower, row.Upper = m.Interval.ends()
			row.GainLower, row.GainUpper = m.Gain.ends()
			rows = append(rows, row)
		}
	}
	return rows
}

// ends are NaN for a nil interval.
func (i *Interval) ends() (lower, upper float64) {
	if i == nil {
		return math.NaN(), math.NaN()
	}
	return i.Lower, i.Upper
}
