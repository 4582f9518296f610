package model

import (
	"math"
	"slices"

	"example.com/riata/internal/data"
)

// An Explanation splits one row's linear predictor: it is Base, plus the Contributions, plus Rest.
type Explanation struct {
	// Base is the linear predictor of a row of this group and offset with every feature at its mean.
	Base float64
	// Contributions holds the largest, in descending size, and Rest is the sum of the others.
	Contributions []Contribution
	Rest          float64
}

// A Contribution is a feature's effect times the distance of its Value from the training mean. For a
// feature with a curve, it is the height of the whole curve there.
type Contribution struct {
	Feature                  string
	Value, Common, Deviation float64
}

// Explain splits each row's linear predictor among the features, and keeps the top largest parts, or all
// of them if top is not positive. It needs the same columns as Predict. A row's deviation sums those of all its groups.
// A multinomial model explains each row's likeliest class, and Model.Class gives any other.
func (m *Model) Explain(t *data.Table, top int) ([]Explanation, error) {
	r, err := m.read(t)
	if err != nil {
		return nil, err
	}
	p, parts := &Predictions{Response: make([]float64, r.rows), Class: make([]int32, r.rows)}, m.ByClass()
	if m.Classes == nil {
		_, err = m.link(r)
	} else {
		err = m.classify(r, p)
	}
	if err != nil {
		return nil, err
	}
	if top <= 0 {
		top = len(m.Means)
	}
	features, leaders := m.Encoding.Features(), m.leaders()
	value := m.Encoding.Lookup(r.inputs)
	explanations := make([]Explanation, r.rows)
	var all, largest []Contribution
	groups := make([]int, len(r.members))
	for i := range explanations {
		e := &explanations[i]
		for k := range groups {
			groups[k] = int(r.members[k][i])
		}
		part, last := parts[p.Class[i]], -1
		level, own := part.sumOver(groups...)
		e.Base, all, largest = part.Intercept+level+r.offset[i], all[:0], largest[:0]
		part.Common.VisitWith(own, func(j int, common, deviation float64) bool {
			e.Base += (common + deviation) * m.Means[j]
			distance := value(i, j) - m.Means[j]
			if distance == 0 || math.IsNaN(distance) {
				return true
			}
			if leaders[j] != last {
				last = leaders[j]
				all = append(all, Contribution{Feature: features[last], Value: value(i, last)})
			}
			all[len(all)-1].Common += common * distance
			all[len(all)-1].Deviation += deviation * distance
			return true
		})
		for _, c := range all {
			largest = rank(largest, c)
			if len(largest) > top {
				e.Rest += largest[top].total()
				largest = largest[:top]
			}
		}
		e.Contributions = slices.Clone(largest)
	}
	return explanations, nil
}

func (c Contribution) total() float64 { return c.Common + c.Deviation }

// rank inserts c among contributions that are in descending size.
func rank(sorted []Contribution, c Contribution) []Contribution {
	at := len(sorted)
	for at > 0 && math.Abs(sorted[at-1].total()) < math.Abs(c.total()) {
		at--
	}
	return slices.Insert(sorted, at, c)
}
