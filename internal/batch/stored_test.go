package batch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"example.com/riata"
)

// forEachGolden runs a test on a copy of each finished plan that a riata of version 1 plans wrote. Their
// folders of models are from its merge.
func forEachGolden(t *testing.T, test func(t *testing.T, p *Plan)) {
	for _, name := range []string{"fit", "compare", "stability", "sparse", "shards"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			check(t, os.CopyFS(dir, os.DirFS("testdata/version-1")))
			t.Chdir(dir)
			p, err := Open(name)
			check(t, err)
			check(t, p.Check(true))
			test(t, p)
		})
	}
}

func failOn(t *testing.T) func(error) { return func(err error) { t.Error(err) } }

// mergeBeside passes compare each merged model, and the one that the plan's folder holds.
func mergeBeside(t *testing.T, p *Plan, compare func(got, want *riata.Model)) {
	merged := 0
	check(t, p.Merge(t.Context(), 1, failOn(t), func(k int, got *riata.Model) error {
		text, err := os.ReadFile(p.Path("models", p.Outcomes[k].Name+".json"))
		check(t, err)
		want, err := riata.Load(bytes.NewReader(text))
		check(t, err)
		got.Marks = p.Marks
		compare(got, want)
		merged++
		return nil
	}))
	if merged == 0 || merged != len(p.Outcomes) {
		t.Errorf("merged %d of %d outcomes", merged, len(p.Outcomes))
	}
}

// agree compares what two models found, to well within the plans' tolerance.
func agree(t *testing.T, got, want *riata.Model) {
	near := func(what string, got, want float64) {
		if !(math.Abs(got-want) <= 1e-3) && got != want {
			t.Errorf("%s is %v, not %v", what, got, want)
		}
	}
	near("lambda", got.Lambda, want.Lambda)
	near("tau", float64(got.Tau), float64(want.Tau))
	near("the objective", got.Objective, want.Objective)
	for j := range want.Encoding.Width() {
		for g := range want.Groups {
			near(fmt.Sprint("effect ", j, " in group ", g), got.Common.At(j)+got.Deviations[g].At(j), want.Common.At(j)+want.Deviations[g].At(j))
		}
	}
	if want.Comparison != nil {
		for k, method := range want.Comparison.Methods {
			near(string(method.Method), got.Comparison.Methods[k].Overall.Mean, method.Overall.Mean)
		}
	}
	for k := 0; got.Stability != nil && k < len(got.Stability.Terms); k++ { // version 1 asked only how often a term was selected
		term := &got.Stability.Terms[k]
		term.Faint, term.Support, term.Stable = 0, riata.Support{}, term.Frequency >= got.Stability.Threshold
	}
	if !reflect.DeepEqual(got.Stability, want.Stability) {
		t.Errorf("stability is %+v, not %+v", got.Stability, want.Stability)
	}
}

func TestVersion1ResultsMergeAsTheyDid(t *testing.T) {
	forEachGolden(t, func(t *testing.T, p *Plan) {
		mergeBeside(t, p, func(got, want *riata.Model) {
			for k := 0; got.Comparison != nil && k < len(got.Comparison.Methods); k++ {
				got.Comparison.Methods[k].GroupDifferences = nil // version 1 had none
			}
			if p.Shards != nil { // their merge is a fit
				agree(t, got, want)
			} else if !reflect.DeepEqual(got, want) {
				t.Errorf("got  %+v\nwant %+v", got, want)
			}
		})
	})
}

// Each half of the tasks is done again in turn, and merged with the other half's old results.
func TestHalfDoneVersion1PlansEndAsTheyWould(t *testing.T) {
	for half := range 2 {
		forEachGolden(t, func(t *testing.T, p *Plan) {
			undone := p.Part(0, half, 2)
			for _, task := range undone {
				check(t, os.Remove(p.resultPath(task)))
			}
			if pending := p.Pending(p.Tasks(), failOn(t)); !slices.Equal(pending, undone) {
				t.Fatalf("%v are pending, not %v", pending, undone)
			}
			check(t, p.Work(t.Context(), undone, 1, quiet))
			mergeBeside(t, p, func(got, want *riata.Model) { agree(t, got, want) })
		})
	}
}

func TestMakingAVersion1PlanAgainKeepsItsResults(t *testing.T) {
	forEachGolden(t, func(t *testing.T, old *Plan) {
		stored, err := readPlan(old.dir)
		check(t, err)
		var given riata.Options
		check(t, json.Unmarshal(stored.Options, &given))
		p, err := New(old.dir, convert(old.Inputs, func(in Input) string { return in.Path }), given)
		check(t, err)
		p.Marks = old.Marks
		outcome := old.Outcomes[0]
		if old.Shards != nil {
			check(t, p.SaveShards(outcome.Name, *old.Shards))
		} else {
			content, err := os.ReadFile(old.Path(matrixFile))
			check(t, err)
			check(t, p.SaveOutcomes(t.Context(), parseMatrix(content), outcome.OuterFolds > 0, outcome.Resamples > 0))
		}
		p, err = Open(old.dir)
		check(t, err)
		check(t, p.Check(true))
		if pending := p.Pending(p.Tasks(), failOn(t)); len(pending) > 0 || !reflect.DeepEqual(p.Options, old.Options) {
			t.Errorf("%v are pending, with the options %+v", pending, p.Options)
		}
	})
}

func TestVersion1KeepsItsDefaultIntercepts(t *testing.T) {
	for _, c := range []struct {
		version int
		options string
		want    riata.Intercepts
	}{
		{1, `{}`, riata.Shrunk},
		{1, `{"group_intercepts":"none"}`, riata.None},
		{1, `{"constrained":true}`, riata.Free},
		{1, `{"radii":[1,2]}`, riata.Free},
		{1, `{"estimator":"independent"}`, riata.Free},
		{Version, `{}`, ""},
	} {
		p, err := storedPlan{Version: c.version, Options: []byte(c.options)}.restore("")
		check(t, cmp.Or(err, p.Options.Validate()))
		if p.Options.GroupIntercepts != c.want {
			t.Errorf("version %d, %s: got %q, want %q", c.version, c.options, p.Options.GroupIntercepts, c.want)
		}
	}
}

// filled returns a value in which every field that belongs in a file is set, each to a value of its own.
func filled[T any]() *T {
	count := 0
	var fill func(v reflect.Value)
	fill = func(v reflect.Value) {
		count++
		switch kind := v.Kind(); {
		case kind == reflect.Struct:
			for field, value := range v.Fields() {
				if field.IsExported() && field.Tag.Get("json") != "-" {
					fill(value)
				}
			}
		case kind == reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem())
		case kind == reflect.Slice || kind == reflect.Array:
			if kind == reflect.Slice {
				v.Set(reflect.MakeSlice(v.Type(), 2, 2))
			}
			for i := range v.Len() {
				fill(v.Index(i))
			}
		case kind == reflect.Map:
			key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			fill(key)
			fill(value)
			v.Set(reflect.MakeMap(v.Type()))
			v.SetMapIndex(key, value)
		case kind == reflect.String:
			v.SetString(fmt.Sprint("text ", count))
		case kind == reflect.Bool:
			v.SetBool(true)
		case v.CanInt() || v.CanUint() || v.CanFloat():
			v.Set(reflect.ValueOf(count).Convert(v.Type()))
		}
	}
	value := new(T)
	fill(reflect.ValueOf(value).Elem())
	return value
}

func throughJSON[T any](t *testing.T, value T) (read T) {
	text, err := json.Marshal(value)
	check(t, err)
	check(t, json.Unmarshal(text, &read))
	return read
}

// A field that is added to a type in memory fails this test until its stored form has it too.
func TestStoredFormsKeepEveryField(t *testing.T) {
	same := func(got, want any) {
		t.Helper()
		if !reflect.DeepEqual(got, want) {
			t.Errorf("a field is not stored:\ngot  %+v\nwant %+v", got, want)
		}
	}
	var file bytes.Buffer
	check(t, writeMatrix(&file, filled[riata.Data]()))
	same(parseMatrix(file.Bytes()), filled[riata.Data]())
	same(throughJSON(t, storeOuterFold(filled[riata.ComparePart]())).restore(), filled[riata.ComparePart]())
	same(throughJSON(t, storeResample(filled[riata.StabilityPart]())).restore(), filled[riata.StabilityPart]())

	p := filled[Plan]()
	p.dir = t.TempDir()
	check(t, p.save(func() error { return nil }))
	opened, err := Open(p.dir)
	check(t, err)
	same(opened, p)
}

func TestAPlanNeedsAFolderThatCanBeMade(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(file, nil, 0o666))
	for _, dir := range []string{file, filepath.Join(file, "a", "plan")} {
		if _, err := New(dir, nil, riata.Options{}); err == nil {
			t.Errorf("%s is taken for a plan's folder", dir)
		}
	}
	_, err := New(filepath.Join(t.TempDir(), "a", "b", "plan"), nil, riata.Options{})
	check(t, err)
}
