package model

import (
	"math"
	"slices"
	"sort"

	"example.com/riata/internal/coef"
	"example.com/riata/internal/data"
)

// Predictions holds one entry for each row of a table.
type Predictions struct {
	// Response is the mean, the event's probability, the expected count or the relative risk.
	Response []float64
	// Link is the linear predictor, with the offset.
	Link []float64
	// Class, Probabilities and Links are nil unless the outcome is multinomial. Class holds each row's likeliest, as
	// an index into the model's Labels, and Response and Link are that class's. The other two are by class and then by row.
	Class                []int32
	Probabilities, Links [][]float64
	// UnseenGroup marks rows with a group that training did not see. They take the common part, and those of their other groups.
	UnseenGroup []bool
	// UnseenLevel marks rows with a category that training did not see, which sets no indicator.
	UnseenLevel []bool
	// Missing counts, for each feature with an effect, the rows in which it took its training mean.
	Missing map[string]int
}

// newRows is a table as a model sees it.
type newRows struct {
	rows   int
	inputs []data.Input
	// members is as Memberships gives it, and groups is its first.
	members [][]int32
	groups  []int32
	offset  []float64
	// missing is filled in by link.
	missing map[string]int
}

// read finds in a table the columns that the model needs. The offset is 0 where the model has none.
func (m *Model) read(t *data.Table) (*newRows, error) {
	columns, err := data.IndexColumns(t)
	if err != nil {
		return nil, err
	}
	r := &newRows{rows: t.Rows(), offset: make([]float64, t.Rows()), missing: map[string]int{}}
	r.inputs, err = m.Encoding.Inputs(columns)
	if err != nil {
		return nil, err
	}
	r.members, err = m.memberships(columns)
	if err != nil {
		return nil, err
	}
	r.groups = r.members[0]
	if m.Roles.Offset != "" {
		k, err := columns.Find(m.Roles.Offset)
		if err != nil {
			return nil, err
		}
		r.offset, err = data.FiniteNumbers(t.Column(k), slices.Repeat([]bool{true}, r.rows))
		if err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (m *Model) GroupNames() []string {
	labels := make([]string, len(m.Groups))
	for g := range m.Groups {
		labels[g] = m.Groups[g].Name
	}
	return labels
}

// Predict returns the model's predictions for a table's rows. It finds the features, the group and the
// offset by name, and ignores other columns. A missing number takes its training mean.
func (m *Model) Predict(t *data.Table) (*Predictions, error) {
	if err := m.checkWhole(); err != nil {
		return nil, err
	}
	r, err := m.read(t)
	if err != nil {
		return nil, err
	}
	p := &Predictions{Response: make([]float64, r.rows), UnseenGroup: make([]bool, r.rows), UnseenLevel: make([]bool, r.rows)}
	p.Missing = r.missing
	respond := m.respond
	if m.Classes != nil {
		respond = m.classify
	}
	if err := respond(r, p); err != nil {
		return nil, err
	}
	for _, groups := range r.members {
		for i, g := range groups {
			p.UnseenGroup[i] = p.UnseenGroup[i] || g < 0
		}
	}
	for _, in := range r.inputs {
		for i, code := range in.Codes {
			p.UnseenLevel[i] = p.UnseenLevel[i] || code < 0
		}
	}
	return p, nil
}

// respond sets the predictions of a model with one linear predictor.
func (m *Model) respond(r *newRows, p *Predictions) (err error) {
	p.Link, err = m.link(r)
	if err != nil {
		return err
	}
	mean := m.Family.Family().Mean
	for i, eta := range p.Link {
		p.Response[i] = mean(eta)
		if math.IsInf(p.Response[i], 0) {
			return overflow(i)
		}
	}
	return nil
}

func overflow(i int) error {
	return &data.InputError{Row: i + 1, Problem: "the prediction overflows", Hint: "look for a value far outside the training data"}
}

// link returns the linear predictor of each row, with the offset.
func (m *Model) link(r *newRows) ([]float64, error) {
	eta, part := slices.Clone(r.offset), *m
	for _, groups := range r.members {
		if err := part.addEffects(r, groups, eta); err != nil {
			return nil, err
		}
		part.Intercept, part.Common = 0, coef.Effects{} // the common part counts once
	}
	if i := slices.IndexFunc(eta, func(v float64) bool { return v-v != 0 }); i >= 0 {
		return nil, overflow(i)
	}
	return eta, nil
}

// addEffects adds to eta the common part, and that of each row's group in one grouping.
func (m *Model) addEffects(r *newRows, groups []int32, eta []float64) error {
	for i, g := range groups {
		eta[i] += m.InterceptOf(int(g))
	}
	totals := make([]float64, len(m.Groups)+1) // by group+1, so that an unseen group comes first
	first := m.Encoding.FirstFeatures()
	var fault error
	active := m.ActiveFeatures()
	for len(active) > 0 && fault == nil {
		k := data.VariableOf(first, active[0].Feature)
		v, in := &m.Encoding[k], r.inputs[k]
		own := active[:sort.Search(len(active), func(a int) bool { return active[a].Feature >= first[k+1] })]
		active = active[len(own):]
		if in.Codes != nil {
			m.addCategory(v, in, first[k], groups, eta)
			continue
		}
		if v.Knots != nil {
			fault = m.addCurve(v, in, first[k], groups, eta)
			continue
		}
		for g := range totals {
			totals[g] = own[0].Common
		}
		for _, d := range own[0].Deviations {
			totals[d.Group+1] += d.Value
		}
		mean, missing := m.Means[first[k]], 0
		for i, x := range in.Values {
			if in.Sparse {
				i = int(in.Rows[i])
			}
			if x-x != 0 { // missing or infinite
				if !math.IsNaN(x) {
					fault = data.InfiniteValue(v.Name, i)
				}
				x = mean
				missing++
			}
			eta[i] += x * totals[groups[i]+1]
		}
		if missing > 0 {
			r.missing[v.Name] = missing
		}
	}
	return fault
}

// addCategory adds to eta the effects of a variable's indicators, the first of which is feature first.
func (m *Model) addCategory(v *data.Variable, in data.Input, first int, groups []int32, eta []float64) {
	in.Each(v, func(j, i int, _ float64) {
		eta[i] += m.Common.At(first + j)
		if g := groups[i]; g >= 0 {
			eta[i] += m.Deviations[g].At(first + j)
		}
	})
}
