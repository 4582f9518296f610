package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/data"
)

// Class returns a multinomial model's part for class k of its Labels, with that class's coefficients in the fields
// where another model has its own. It can list and explain them, but it cannot predict or be saved.
func (m *Model) Class(k int) *Model {
	one := *m
	one.Solution = m.OfClass(k)
	return &one
}

// ByClass returns the part of each class or, if the model has no classes, the model itself.
func (m *Model) ByClass() []*Model {
	if m.Classes == nil {
		return []*Model{m}
	}
	parts := make([]*Model, len(m.Classes))
	for k := range parts {
		parts[k] = m.Class(k)
	}
	return parts
}

// className returns the label of the k-th of ByClass, which is empty if the model has no classes.
func (m *Model) className(k int) string {
	if m.Classes == nil {
		return ""
	}
	return m.Labels[k]
}

// classCount returns the number of Classes that a whole model of its family has.
func (m *Model) classCount() int {
	if m.Family.Family().Columns == nil {
		return 0
	}
	return len(m.Labels)
}

// checkWhole refuses the part of one class.
func (m *Model) checkWhole() error {
	if len(m.Classes) != m.classCount() {
		return &data.InputError{Problem: "this is one class's part of a multinomial model", Hint: "use the whole model"}
	}
	return nil
}

// classify sets the predictions of a model with classes. A tie goes to the first class.
func (m *Model) classify(r *newRows, p *Predictions) error {
	for _, part := range m.ByClass() {
		eta, err := part.link(r)
		if err != nil {
			return err
		}
		p.Links, p.Probabilities = append(p.Links, eta), append(p.Probabilities, make([]float64, r.rows))
	}
	p.Class, p.Link = make([]int32, r.rows), make([]float64, r.rows)
	eta := make([]float64, len(m.Classes))
	for i := range r.rows {
		for k := range eta {
			eta[k] = p.Links[k][i]
		}
		normaliser := floats.LogSumExp(eta)
		for k := range eta {
			p.Probabilities[k][i] = math.Exp(eta[k] - normaliser)
		}
		likeliest := slices.Index(eta, slices.Max(eta))
		p.Class[i], p.Link[i], p.Response[i] = int32(likeliest), eta[likeliest], p.Probabilities[likeliest][i]
	}
	return nil
}
