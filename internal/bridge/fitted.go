package bridge

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/riata"
	"example.com/riata/internal/bridge/message"
	"example.com/riata/internal/engine"
)

// fitted is a model's state, and those facts about it that are cheap to send.
type fitted struct {
	State    message.Plan
	Warnings []string
	// RowWarnings are those on the rows that the model was adapted to.
	RowWarnings []string

	Outcome                 string
	Family                  riata.Family
	Labels                  []string
	Grouped                 bool
	Lambda, Tau, Relaxation float64
	Objective, Gap          float64
	Iterations              int
	CV                      *crossValidation
	Levels                  *riata.Levels
	Blend                   *riata.Blend
	Groupings               []groupingRow
	// Rows is absent unless the model was just fitted, and the request asked for them.
	Rows *riata.RowFits
	// Other is the model that the other rule would have selected, where that was asked for.
	Other *fitted
}

// A groupingRow describes one of several groupings. Its last three are NaN unless it has random levels.
type groupingRow struct {
	Column, Within string
	Tau            riata.Float
	riata.Levels
}

type crossValidation struct {
	Score riata.Score
	Error riata.Estimate
	// LambdaMin and LambdaOneSE are what the two rules pick, both at the best tau.
	LambdaMin, LambdaOneSE float64
	Points                 message.Table
}

type point struct {
	Tau                          riata.Float
	Relaxation, Lambda, Mean, SE float64
	// Folds is 0 unless the curve was dropped after so many.
	Folds int
	// Taus lists the tau of each of several groupings, of which Tau is the harmonic mean.
	Taus string
}

func newFitted(m *riata.Model) (*fitted, error) {
	packed, err := pack(m)
	if err != nil {
		return nil, err
	}
	f := &fitted{
		State: packed, Warnings: warnings(m.Notes),
		Outcome: m.Outcome, Family: m.Family, Labels: m.Labels, Grouped: m.Roles.Group != "", Levels: m.Levels, Blend: m.Blend,
		Lambda: m.Lambda, Tau: float64(m.Tau), Relaxation: m.Relaxation, Objective: m.Objective, Gap: m.Gap, Iterations: m.Iterations,
	}
	if cv := m.CV; cv != nil {
		chosen := func(rule riata.Rule) float64 {
			choice := engine.NewCV(cv.Score, cv.Folds, slices.Clone(cv.Curves), rule)
			return choice.Curves[choice.Curve].Lambdas[choice.Index]
		}
		f.CV = &crossValidation{Score: cv.Score, Error: cv.Error, LambdaMin: chosen(riata.Best), LambdaOneSE: chosen(riata.OneSE)}
		var points []point
		for _, c := range cv.Curves {
			taus := listed(c.Taus)
			for i, lambda := range c.Lambdas {
				points = append(points, point{c.Tau, c.Relaxation, lambda, c.Mean[i], c.SE[i], c.Folds, taus})
			}
		}
		f.CV.Points = tableOf(points, []*riata.Model{m})
	}
	for k, grouping := range m.Groupings {
		levels := cmp.Or(grouping.Levels, &riata.Levels{Rho: math.NaN(), Variance: math.NaN(), Noise: math.NaN()})
		f.Groupings = append(f.Groupings, groupingRow{grouping.Column, grouping.Within, m.Taus[k], *levels})
	}
	if m.Evidence != nil {
		f.Rows = m.Evidence.Rows
	}
	return f, nil
}

func listed(taus []riata.Float) string {
	words := make([]string, len(taus))
	for k, tau := range taus {
		words[k] = strings.TrimPrefix(fmt.Sprintf("%g", float64(tau)), "+")
	}
	return strings.Join(words, ", ")
}
