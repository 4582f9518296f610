package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"example.com/riata/internal/coef"
	"example.com/riata/internal/curve"
	"example.com/riata/internal/data"
	"example.com/riata/internal/each"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/tune"
)

// FormatVersion is the newest version of the model format. Version 2 adds curves and blends, and version 3
// several groupings and further kinds of outcome. Save writes the oldest version that holds a model, for earlier releases to read.
const FormatVersion = 3

const formatName = "riata-model"

type formatHeader struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// modelFields is the stored form of versions 1 to 3. It converts to a Model, so the compiler stops any change to
// one that is not made to the other, and a test holds every key within it. A key may be added, but never changed.
type modelFields struct {
	Outcome       string        `json:"outcome"`
	Family        outcome.Name  `json:"family"`
	Labels        []string      `json:"labels,omitempty"`
	Censored      []string      `json:"censored,omitempty"`
	Roles         data.Roles    `json:"roles"`
	Options       spec.Options  `json:"options"`
	Rows          int           `json:"rows"`
	Dropped       int           `json:"dropped,omitempty"`
	Groups        []Group       `json:"groups"`
	Groupings     []Grouping    `json:"groupings,omitempty"`
	Strata        []Stratum     `json:"strata,omitempty"`
	SharedStrata  bool          `json:"shared_strata,omitempty"`
	Encoding      data.Encoding `json:"encoding"`
	Means         []float64     `json:"means"`
	Scales        []float64     `json:"scales"`
	coef.Solution `json:"solution"`
	Levels        *Levels          `json:"levels,omitempty"`
	Radii         []coef.Float     `json:"radii,omitempty"`
	Ambiguities   []Ambiguity      `json:"ambiguities,omitempty"`
	Blend         *Blend           `json:"blend,omitempty"`
	Notes         []data.Note      `json:"notes,omitempty"`
	CV            *CV              `json:"cv,omitempty"`
	Trace         *Trace           `json:"trace,omitempty"`
	Evidence      *Evidence        `json:"evidence,omitempty"`
	Comparison    *Comparison      `json:"comparison,omitempty"`
	Stability     *StabilityResult `json:"stability,omitempty"`
	Marks         Marks            `json:"marks,omitzero"`
}

// Save writes the model as JSON.
func (m *Model) Save(w io.Writer) error {
	text, err := m.MarshalJSON()
	if err != nil {
		return err
	}
	_, err = w.Write(append(text, '\n'))
	return err
}

// Load reads a model that Save wrote. It refuses one that is damaged, or from a newer version of riata.
func Load(r io.Reader) (*Model, error) {
	text, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	m := new(Model)
	if err := m.UnmarshalJSON(text); err != nil {
		return nil, err
	}
	return m, nil
}

// MarshalJSON implements json.Marshaler, in the format of Save.
func (m *Model) MarshalJSON() ([]byte, error) {
	if err := m.checkWhole(); err != nil {
		return nil, err
	}
	return json.Marshal(struct {
		formatHeader
		*modelFields
	}{formatHeader{formatName, m.formatVersion()}, (*modelFields)(m)})
}

func (m *Model) formatVersion() int {
	switch {
	case m.Groupings != nil || m.Classes != nil || m.Roles.Strata != "" || m.Roles.Trials != "" || m.Censored != nil:
		return 3
	case m.Blend != nil || m.Encoding.HasCurves():
		return 2
	}
	return 1
}

// UnmarshalJSON implements json.Unmarshaler, with the checks of Load.
func (m *Model) UnmarshalJSON(text []byte) error {
	var file struct {
		formatHeader
		modelFields
	}
	err := json.Unmarshal(text, &file)
	if err != nil {
		// A newer format may not fit these types, and its version is then the better thing to report.
		if err := json.Unmarshal(text, &file.formatHeader); err != nil {
			return fmt.Errorf("not a riata model, or a damaged one: %w", err)
		}
	}
	switch {
	case file.Format != formatName || file.Version < 1:
		return errors.New("not a riata model")
	case file.Version > FormatVersion:
		return fmt.Errorf("the model has format version %d, and this riata reads up to version %d; use a newer riata",
			file.Version, FormatVersion)
	case err == nil:
		*m = Model(file.modelFields)
		m.Options = spec.OfVersion1(m.Options)
		err = m.check()
	}
	if err != nil {
		return fmt.Errorf("the model is damaged: %w", err)
	}
	return nil
}

// check holds a loaded model to the shapes that its users index by.
func (m *Model) check() error {
	features, groups, parts := m.Encoding.Width(), len(m.Groups), append(m.ByClass(), m)
	for _, part := range []struct {
		name  string
		sound bool
	}{
		{"family", m.Family != "" && m.Family.Family() != nil && (!m.Family.Family().Labelled || len(m.Labels) == 2)},
		{"knots", each.All(m.Encoding, func(v data.Variable) bool { return v.Knots == nil || v.Levels == nil && curve.Knots(v.Knots).Valid() })},
		{"blend", m.Blend == nil || m.CV != nil && len(m.Blend.Taus) == len(m.Blend.Lambdas)},
		{"means or scales", len(m.Means) == features && len(m.Scales) == features},
		{"classes", m.Family.Family() != nil && m.checkWhole() == nil && (m.Family.Family().Columns == nil) == (m.Classes == nil) && (m.Classes == nil || len(m.Classes) > 1)},
		{"groups", groups > 0 && each.All(parts, func(p *Model) bool { return len(p.GroupIntercepts) == groups && len(p.Deviations) == groups })},
		{"groupings", m.soundGroupings()},
		{"common effects", each.All(parts, func(p *Model) bool { return p.Common.Within(features) })},
		{"deviations", each.All(parts, func(p *Model) bool {
			return each.All(p.Deviations, func(e coef.Effects) bool { return e.Within(features) })
		})},
		{"levels", m.Levels.sound()},
		{"baselines", m.soundBaselines()},
		{"cross-validation", m.CV == nil || m.CV.sound()},
		{"evidence", m.Evidence == nil || m.Evidence.sound(len(m.Classes))},
		{"trace", m.Trace == nil || m.Trace.sound()},
		{"comparison", m.Comparison == nil ||
			each.All(m.Comparison.Methods, func(r MethodResult) bool {
				return len(r.Groups) == len(m.Comparison.Groups) && (r.GroupDifferences == nil || len(r.GroupDifferences) == len(r.Groups))
			})},
	} {
		if !part.sound {
			return fmt.Errorf("bad %s", part.name)
		}
	}
	return nil
}

func (cv *CV) sound() bool {
	return cv.Curve >= 0 && cv.Curve < len(cv.Curves) && cv.Index >= 0 && cv.Index < len(cv.Curves[cv.Curve].Lambdas) &&
		each.All(cv.Curves, func(c tune.Curve) bool { return len(c.Mean) == len(c.Lambdas) && len(c.SE) == len(c.Lambdas) })
}

func (t *Trace) sound() bool {
	n := len(t.Lambdas)
	return len(t.Common) == n && len(t.Deviations) == n && each.All(t.Lines, func(l TraceLine) bool { return len(l.Values) == n })
}
