package bridge

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/bridge/message"
)

// state is a model as the packages hold it, and so as pickle and saveRDS store it: a message of its
// own, whose name gives its version.
type state = message.InPlace[byte]

const (
	stateName    = "riata-state-%d"
	stateVersion = 3
)

var errDamagedState = errors.New("the model is damaged, or was made by a newer riata")

// storedState is a model file, with the parts that grow with the features kept beside it as arrays. Every
// call reads the state, and JSON would make a wide model's predictions several times slower.
//
// It is version 3. Version 2 is the same without Evidence, Taus and Classes.
type storedState struct {
	// Outline is the model file of a model with no effects, whose only variables are the Described.
	Outline []byte `json:"outline"`
	// Groups counts the model's groups. An analysis has none, and its outline one that stands in.
	Groups int `json:"groups"`
	// Variables names every variable, and Described gives the positions of those with more than a name.
	Variables []string       `json:"variables"`
	Described []int          `json:"described"`
	Means     []float64      `json:"means"`
	Scales    []float64      `json:"scales"`
	Solution  storedSolution `json:"solution"`
	// Evidence is that part of the model file, which predictions need not read.
	Evidence []byte `json:"evidence"`
}

func pack(m *riata.Model) (message.Plan, error) {
	stored := storedState{
		Groups: len(m.Groups), Variables: make([]string, len(m.Encoding)),
		Means: m.Means, Scales: m.Scales, Solution: storeSolution(m.Solution),
	}
	outline := *m
	outline.Encoding, outline.Evidence = nil, nil
	var rest riata.Variable
	for k, v := range m.Encoding {
		stored.Variables[k] = v.Name
		rest = v
		rest.Name = ""
		if !reflect.ValueOf(&rest).Elem().IsZero() {
			stored.Described = append(stored.Described, k)
			outline.Encoding = append(outline.Encoding, v)
		}
	}
	ones := slices.Repeat([]float64{1}, outline.Encoding.Width())
	outline.Means, outline.Scales = ones, ones
	if len(m.Groups) == 0 {
		outline.Groups, outline.Labels = make([]riata.Group, 1), standInLabels
	}
	outline.Solution = emptySolution(&outline)
	var err error
	stored.Outline, err = outline.MarshalJSON()
	if err == nil && m.Evidence != nil {
		stored.Evidence, err = json.Marshal(m.Evidence)
	}
	return message.Encode(fmt.Sprintf(stateName, stateVersion), &stored), err
}

// standInLabels lets the outline of an analysis, which has no labels, load whatever its family.
var standInLabels = []string{"0", "1"}

func unpack(packed state) (*riata.Model, error) {
	stored, err := readState(packed)
	if err != nil {
		return nil, err
	}
	return stored.model()
}

// unpackToPredict is unpack without the model's Evidence.
func unpackToPredict(packed state) (*riata.Model, error) {
	stored, err := readState(packed)
	if err != nil {
		return nil, err
	}
	stored.Evidence = nil
	return stored.model()
}

func readState(packed state) (*storedState, error) {
	value, _, err := message.Parse(packed)
	if err != nil {
		return nil, errDamagedState
	}
	var version int
	if _, err := fmt.Sscanf(value.Name, stateName, &version); err != nil || version < 1 {
		return nil, errDamagedState
	}
	stored := new(storedState)
	switch version {
	case 1:
		stored, err = upgradeState(value)
	case 2, stateVersion:
		err = value.Decode(stored)
	default:
		return nil, fmt.Errorf("the model has state version %d, and this riata reads up to version %d; use a newer riata", version, stateVersion)
	}
	if err != nil {
		return nil, errDamagedState
	}
	return stored, nil
}

func (s *storedState) model() (*riata.Model, error) {
	m := new(riata.Model)
	if err := m.UnmarshalJSON(s.Outline); err != nil {
		return nil, err
	}
	if len(s.Described) != len(m.Encoding) || s.Groups != 0 && s.Groups != len(m.Groups) {
		return nil, errDamagedState
	}
	if s.Groups == 0 {
		m.Groups, m.Labels = nil, nil
	}
	described := m.Encoding
	m.Encoding = make(riata.Encoding, len(s.Variables))
	for k, name := range s.Variables {
		m.Encoding[k].Name = name
	}
	for i, k := range s.Described {
		if k < 0 || k >= len(m.Encoding) {
			return nil, errDamagedState
		}
		m.Encoding[k] = described[i]
	}
	m.Means, m.Scales, m.Solution = s.Means, s.Scales, s.Solution.solution()
	features := m.Encoding.Width()
	// An analysis, and the base of a path, have no solution.
	unsolved := m.Deviations == nil && m.Classes == nil && m.Common.Index == nil
	if len(m.Means) != features || len(m.Scales) != features || !unsolved && !isSolved(m) {
		return nil, errDamagedState
	}
	if s.Evidence != nil && json.Unmarshal(s.Evidence, &m.Evidence) != nil {
		return nil, errDamagedState
	}
	return m, nil
}
