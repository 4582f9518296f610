package riata_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"example.com/riata"
)

var update = flag.Bool("update", false, "write the golden model, if there is none for this format version")

const goldenModel = "testdata/model-v1.json"

func TestTheGoldenModelLoadsPredictsAndSaves(t *testing.T) {
	if _, err := os.Stat(goldenModel); err != nil && *update {
		d := must(riata.NewData(clinic()))
		o := riata.Options{PathLength: 3, MinRatio: 0.05, Taus: []riata.Float{1, riata.Inf}, Folds: 3, OuterFolds: 2, Resamples: 2}
		m := must(riata.Fit(t.Context(), d, o))
		m.Comparison, m.Stability = must(riata.Compare(t.Context(), d, o)), must(riata.Stability(t.Context(), d, riata.Options{Resamples: 2}))
		if err := os.WriteFile(goldenModel, append(must(json.MarshalIndent(m, "", " ")), '\n'), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	golden := must(os.ReadFile(goldenModel))
	m := must(riata.Load(bytes.NewReader(golden)))
	near(t, "prediction", must(m.Predict(patient("north", "m", "II", 3))).Response, []float64{5.299627429464867}, 1e-12)

	var file bytes.Buffer
	var got, want any
	// The file names no treatment of the groups' intercepts, and so means the default of its day.
	golden = bytes.Replace(golden, []byte(`"options": {`), []byte(`"options": {"group_intercepts": "shrunk",`), 1)
	if m.Save(&file) != nil || json.Unmarshal(file.Bytes(), &got) != nil || json.Unmarshal(golden, &want) != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the model is now saved as\n%s", &file)
	}
}

func TestModelsSurviveSaving(t *testing.T) {
	for _, family := range families {
		s := simulate(1, family, 90, 4, 3)
		m := s.fit(t, riata.Options{Family: family, PathLength: 8, Factors: []riata.Factor{{Match: "x3", Factor: riata.Inf}}})
		loaded := must(riata.Load(strings.NewReader(saved(m))))
		near(t, string(family), s.predict(loaded).Response, s.predict(m).Response, 0)
		if saved(loaded) != saved(m) {
			t.Errorf("%s changed", family)
		}
	}
}

func TestLoadRefusesWhatItCannotTrust(t *testing.T) {
	good := saved(clinicModel(t))
	for _, c := range []struct{ file, want string }{
		{`{"format":"riata-model","version":4,"means":"packed"}`, "format version 4"},
		{`{"rows":1}`, "not a riata model"},
		{"y,x\n1,2\n", "not a riata model"},
		{good[:len(good)/2], "damaged"},
		{strings.Replace(good, `"index":[0`, `"index":[99`, 1), "bad common effects"},
		{strings.Replace(good, `"means":[`, `"means":[0,`, 1), "bad means"},
		{strings.Replace(good, `"group_intercepts":[`, `"group_intercepts":[0,`, 1), "bad groups"},
	} {
		if _, err := riata.Load(strings.NewReader(c.file)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(must(os.ReadFile(goldenModel)))
	f.Fuzz(func(t *testing.T, file []byte) {
		m, err := riata.Load(bytes.NewReader(file))
		if err != nil {
			return
		}
		for range m.Coefficients() {
		}
		row := patient("north", "m", "II", 3)
		_, predictErr := m.Predict(row)
		if _, err := m.Explain(row, 2); err != nil && predictErr == nil {
			t.Errorf("a row that can be predicted cannot be explained: %v", err)
		}
	})
}
