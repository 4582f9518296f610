package bridge

import (
	"errors"

	"example.com/riata"
)

// source names the models that a request is about: one, one for each of several outcomes, or those At some
// lambdas of a path.
type source struct {
	State  state
	States []state
	Path   *returnedPath
	At     []int
}

func (s *source) models() ([]*riata.Model, error) { return s.open(unpack) }

func (s *source) open(unpack func(state) (*riata.Model, error)) ([]*riata.Model, error) {
	if s.Path != nil {
		return s.modelsOfPath()
	}
	states := s.States
	if len(states) == 0 {
		states = []state{s.State}
	}
	models := make([]*riata.Model, len(states))
	for k, packed := range states {
		m, err := unpack(packed)
		if err != nil {
			return nil, err
		}
		if len(m.Deviations) != len(m.Groups) { // the base of a path
			return nil, errDamagedState
		}
		models[k] = m
	}
	return models, nil
}

func (s *source) modelsOfPath() ([]*riata.Model, error) {
	base, err := unpack(s.Path.State)
	if err == nil && len(s.At) == 0 {
		err = errors.New("no lambda is chosen")
	}
	models := make([]*riata.Model, len(s.At))
	for k := 0; k < len(models) && err == nil; k++ {
		models[k], err = modelAt(s.Path, base, s.At[k])
	}
	return models, err
}

func (s *source) model() (*riata.Model, error) {
	models, err := s.models()
	if err != nil {
		return nil, err
	}
	return models[0], nil
}
