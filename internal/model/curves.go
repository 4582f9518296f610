package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/riata/internal/coef"
	"example.com/riata/internal/curve"
	"example.com/riata/internal/data"
	"example.com/riata/internal/names"
)

// curveSteps is the steps of a FeatureCurve from one knot to the next, which draws the finest term smoothly.
const curveSteps = 8

// A FeatureCurve is what a feature adds to the linear predictor at each of its Values, measured from its
// mean over the training rows. It is the contribution that Explain gives.
type FeatureCurve struct {
	Feature string
	Values  []float64
	Common  []float64
	// Deviations follows the model's Groups. A group's curve is Common plus its own, which is nil if it has none.
	Deviations [][]float64
}

// Curves lists the features that have a curve, in the common part or in some group.
func (m *Model) Curves() (features []string) {
	first, used := m.Encoding.FirstFeatures(), make([]bool, len(m.Encoding))
	for _, class := range m.ByClass() {
		for _, active := range class.ActiveFeatures() {
			used[data.VariableOf(first, active.Feature)] = true
		}
	}
	for k, v := range m.Encoding {
		if used[k] && v.Knots != nil {
			features = append(features, v.Name)
		}
	}
	return features
}

// leaders returns the feature that each is reported under: a curve's terms go under their column's own.
func (m *Model) leaders() []int {
	leaders, first := make([]int, len(m.Means)), m.Encoding.FirstFeatures()
	for k, v := range m.Encoding {
		for j := first[k]; j < first[k+1]; j++ {
			leaders[j] = j
			if v.Knots != nil {
				leaders[j] = first[k]
			}
		}
	}
	return leaders
}

// Curve returns a feature's curve at the given values or, if there are none, on a grid over its training
// range that is finest where the rows were densest.
func (m *Model) Curve(feature string, values ...float64) (*FeatureCurve, error) {
	k := slices.IndexFunc(m.Encoding, func(v data.Variable) bool { return v.Name == feature && v.Knots != nil })
	if k < 0 {
		return nil, &data.InputError{Column: feature, Problem: "has no curve in this model", Hint: names.Hint(feature, m.Curves())}
	}
	knots, first := curve.Knots(m.Encoding[k].Knots), m.Encoding[:k].Width()
	if len(values) == 0 {
		values = knots.Grid(curveSteps)
	}
	c := &FeatureCurve{Feature: feature, Values: values, Common: make([]float64, len(values)), Deviations: make([][]float64, len(m.Groups))}
	copy(c.Common, m.curveAt(m.Common, knots, first, values))
	for g, own := range m.Deviations {
		c.Deviations[g] = m.curveAt(own, knots, first, values)
	}
	return c, nil
}

// A curveRow holds the features of a variable with a curve: its value, and then the terms.
type curveRow [1 + curve.Terms]float64

// curveRowAt returns the features at x of the curve that starts at feature first. A missing x has their means.
func (m *Model) curveRowAt(knots curve.Knots, first int, x float64) (row curveRow) {
	if math.IsNaN(x) {
		return curveRow(m.Means[first:])
	}
	row[0] = x
	*(*[curve.Terms]float64)(row[1:]) = knots.At(x)
	return row
}

// curveAt returns one block's curve, or nil if it has none.
func (m *Model) curveAt(e coef.Effects, knots curve.Knots, first int, values []float64) []float64 {
	var effects curveRow
	for t := range effects {
		effects[t] = e.At(first + t)
	}
	if effects == (curveRow{}) {
		return nil
	}
	heights := make([]float64, len(values))
	for i, x := range values {
		for t, term := range m.curveRowAt(knots, first, x) {
			heights[i] += effects[t] * (term - m.Means[first+t])
		}
	}
	return heights
}

// addCurve adds to eta the effects of the variable whose features start at first.
func (m *Model) addCurve(v *data.Variable, in data.Input, first int, groups []int32, eta []float64) error {
	totals := make([]curveRow, len(m.Groups)+1) // by group+1, so that an unseen group comes first
	for t := range totals[0] {
		totals[0][t] = m.Common.At(first + t)
		for g, own := range m.Deviations {
			totals[g+1][t] = totals[0][t] + own.At(first+t)
		}
	}
	for i, x := range in.Values {
		if math.IsInf(x, 0) {
			return data.InfiniteValue(v.Name, i)
		}
		for t, term := range m.curveRowAt(v.Knots, first, x) {
			eta[i] += term * totals[groups[i]+1][t]
		}
	}
	return nil
}

// A Trend is one feature's effect in a block, with a curve counted once.
type Trend struct {
	// Feature indexes Encoding.Features. For a curve it is the column's own.
	Feature int
	// Slope is the coefficient, or the slope of the line nearest to the curve.
	Slope float64
	// Size is the Slope times the feature's scale, or about the curve's standard deviation, with the Slope's sign.
	Size   float64
	Curved bool
}

// Trends returns the effects of the common part or of a deviation, in the order of the features.
func (m *Model) Trends(e coef.Effects) []Trend {
	var first []int
	if m.Encoding.HasCurves() {
		first = m.Encoding.FirstFeatures()
	}
	trends := make([]Trend, 0, len(e.Index))
	for at, j := range e.Index {
		k := data.VariableOf(first, int(j))
		if k < 0 || m.Encoding[k].Knots == nil {
			trends = append(trends, Trend{Feature: int(j), Slope: e.Value[at], Size: e.Value[at] * m.Scales[j]})
			continue
		}
		if len(trends) > 0 && trends[len(trends)-1].Feature == first[k] {
			continue
		}
		values := curve.Knots(m.Encoding[k].Knots).Typical()
		if heights := m.curveAt(e, m.Encoding[k].Knots, first[k], values); heights != nil {
			_, slope := stat.LinearRegression(values, heights, nil, false)
			trends = append(trends, Trend{first[k], slope, math.Copysign(stat.PopStdDev(heights, nil), slope), true})
		}
	}
	return trends
}
