package bridge

import (
	"testing"

	"example.com/riata"
	"example.com/riata/internal/bridge/message"
)

// A pickle comes back from the disk, so any bytes must give a model that can be used, or an error.
func FuzzDecoder(f *testing.F) {
	for _, name := range []string{"1-cox", "1-comparison", "1-path", "2-analysed", "2-cox", "2-constrained", "3-nested", "3-classes"} {
		f.Add(golden(f, "state-"+name+".bin"))
	}
	f.Add(written(message.Encode("fit", newFrameRequest([]string{"1", "?", "2"}, riata.DeclaredText))))
	f.Fuzz(func(t *testing.T, content []byte) {
		useModel(t, &source{State: content})
		value, _, err := message.Parse(content)
		if err != nil {
			return
		}
		var s source
		if value.Decode(&s) == nil {
			useModel(t, &s)
		}
		// A request may state any size, and is then entitled to that much memory.
		const largestSide = 1000
		var p problem
		if value.Decode(&p) == nil && p.X.Rows <= largestSide && p.X.Width <= largestSide {
			_, _, _ = p.prepare()
		}
	})
}

func useModel(t *testing.T, s *source) {
	m, err := s.model()
	if err != nil {
		return
	}
	if _, err := coefficients(t.Context(), s); err != nil {
		t.Errorf("a model that opened has no coefficients: %v", err)
	}
	if _, err := findings(t.Context(), s); err != nil {
		t.Errorf("a model that opened has no findings: %v", err)
	}
	if described, err := effects(t.Context(), s); err == nil {
		written(message.Encode("", described))
	}
	if _, err := paper(t.Context(), &selection{source: *s, Top: 1}); err != nil {
		t.Errorf("a model that opened has no table: %v", err)
	}
	if _, err := heat(t.Context(), &selection{source: *s}); err != nil {
		t.Errorf("a model that opened has no heat map: %v", err)
	}
	width := len(m.Encoding)
	rows := &newRows{source: *s, X: matrix{Rows: 1, Width: width, Dense: make([]float64, width)}}
	if m.Roles.Group != "" && len(m.Groups) > 0 {
		rows.Roles.Groups = []column{{Codes: []int32{0}, Levels: []string{m.Groups[0].Name}}}
	}
	_, _ = predict(t.Context(), rows)
}
