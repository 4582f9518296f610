package bridge

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"example.com/riata"
	"example.com/riata/internal/bridge/message"
)

var update = flag.Bool("update", false, "write the golden states of this version")

func golden(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func goldenModel(t *testing.T, name string) *riata.Model {
	return must(riata.Load(bytes.NewReader(golden(t, "state-1-"+name+".json"))))(t)
}

// This fails if a model gains a field that the state cannot carry.
func TestStateHoldsTheWholeModel(t *testing.T) {
	weights := map[string]float64{"0": 1, "1": 2, "2": 3}
	for _, o := range []riata.Options{
		{Seed: math.MaxUint64, GroupWeights: weights, Relax: true, Factors: []riata.Factor{{Match: "x3", Factor: riata.Inf}}},
		{Family: riata.Cox},
		{Structuring: riata.Structuring{Common: "group-lasso", Sets: map[string][]string{"a": {"x0", "x1"}}}},
		{Structuring: riata.Structuring{Radii: []riata.Float{riata.Inf, 0.1}}},
	} {
		small := riata.Options{Family: o.Family, PathLength: 5, MinRatio: 0.1, Folds: 3, OuterFolds: 2, Resamples: 4}
		if o.Radii == nil {
			o.PathLength, o.MinRatio, o.Folds = small.PathLength, small.MinRatio, small.Folds
		}
		d := newRequest(o).data(t)
		m := must(riata.Fit(t.Context(), d, o))(t)
		m.Comparison, m.Stability = must(riata.Compare(t.Context(), d, small))(t), must(riata.Stability(t.Context(), d, small))(t)
		if got := saved(t, must(unpack(written(must(pack(m))(t))))(t)); got != saved(t, m) {
			t.Errorf("got\n%s\nwant\n%s", got, saved(t, m))
		}
	}
}

// The golden files are what old pickles hold, so each must open for good. The model file beside the first version
// of each was saved by the riata that wrote that version.
func TestGoldenStatesOpenWhole(t *testing.T) {
	for name, first := range map[string]int{"analysed": 1, "cox": 1, "constrained": 1, "nested": 3, "classes": 3} {
		want := must(riata.Load(bytes.NewReader(golden(t, fmt.Sprintf("state-%d-%s.json", first, name)))))(t)
		if *update {
			file := filepath.Join("testdata", fmt.Sprintf("state-%d-%s.bin", stateVersion, name))
			must(0, os.WriteFile(file, written(must(pack(want))(t)), 0o644))(t)
		}
		for version := first; version <= stateVersion; version++ {
			m := must(unpack(golden(t, fmt.Sprintf("state-%d-%s.bin", version, name))))(t)
			if got := saved(t, m); got != saved(t, want) {
				t.Errorf("version %d of %s is\n%s\nwant\n%s", version, name, got, saved(t, want))
			}
		}
	}
}

func TestGoldenStateWithoutNamesOpens(t *testing.T) {
	m := must(unpack(golden(t, "state-1.bin")))(t)
	if m.Rows != rows || len(m.Groups) != 3 || m.CV.Folds != 3 || m.Common.At(0)+m.Deviations[2].At(0) <= 0 {
		t.Errorf("got %+v", m)
	}
}

func TestGoldenAnalysisOpens(t *testing.T) {
	m := must(unpack(golden(t, "state-1-comparison.bin")))(t)
	again := must(unpack(written(must(pack(m))(t))))(t)
	for _, got := range []*riata.Model{m, again} {
		if !reflect.DeepEqual(got.Comparison, goldenModel(t, "analysed").Comparison) || got.Groups != nil || got.Labels != nil {
			t.Errorf("got %+v", got)
		}
	}
}

func TestGoldenPathOpens(t *testing.T) {
	request, _, err := message.Parse(golden(t, "state-1-path.bin"))
	var s source
	must(0, must(request, err)(t).Decode(&s))(t)
	if got, want := saved(t, must(s.model())(t)), saved(t, goldenModel(t, "path")); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestUnusableStatesAreRefused(t *testing.T) {
	whole := golden(t, "state-2-cox.bin")
	newer := bytes.Replace(whole, []byte("riata-state-2"), []byte("riata-state-7"), 1)
	if _, err := unpack(newer); err == nil || !strings.Contains(err.Error(), "version 7") {
		t.Errorf("a newer state gives %v", err)
	}
	if _, err := unpack(whole[:len(whole)/2]); err == nil {
		t.Error("half a state loads")
	}
}
