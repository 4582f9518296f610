package bridge

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/riata"
	"example.com/riata/internal/bridge/message"
)

const rows, width = 90, 4

type record = struct {
	Name   string
	Values []float64
}

// request is a problem as a package would send it.
type request struct {
	X struct {
		Rows, Width int
		Stem        string
		Dense       []float64
	}
	Y     []record
	Roles struct {
		Groups []*record
		Event  *record
	}
	Options riata.Options
}

func newRequest(o riata.Options) *request {
	rng := rand.New(rand.NewPCG(1, 2))
	r := &request{Y: make([]record, 1), Options: o}
	r.X.Rows, r.X.Width, r.X.Stem, r.Roles.Groups = rows, width, "x", []*record{{}}
	for range rows * width {
		r.X.Dense = append(r.X.Dense, rng.NormFloat64())
	}
	event := &record{}
	for i := range rows {
		r.Roles.Groups[0].Values = append(r.Roles.Groups[0].Values, float64(i%3))
		r.Y[0].Values = append(r.Y[0].Values, math.Exp(r.X.Dense[i]*float64(i%3)/2+rng.NormFloat64()/4))
		event.Values = append(event.Values, float64(min(1, i%4)))
	}
	if o.Family == riata.Cox {
		r.Roles.Event = event
	}
	return r
}

// data is the same problem as a Go program would give it.
func (r *request) data(t *testing.T) *riata.Data {
	table := &riata.Table{}
	for j, name := range []string{"x0", "x1", "x2", "x3"} {
		table.Columns = append(table.Columns, riata.Numbers(name, r.X.Dense[j*rows:][:rows]))
	}
	table.Columns = append(table.Columns, riata.Numbers("y", r.Y[0].Values), riata.Numbers("groups", r.Roles.Groups[0].Values))
	roles := riata.Roles{Outcomes: []string{"y"}, Group: "groups"}
	if r.Roles.Event != nil {
		table.Columns, roles.Event = append(table.Columns, riata.Numbers("event", r.Roles.Event.Values)), "event"
	}
	return must(riata.NewData(table, roles))(t)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func written(plan message.Plan) []byte {
	out := make([]byte, plan.Size())
	plan.Write(out)
	return out
}

// ask plays the parent's part in one call, and decodes the result.
func ask[Result any](t *testing.T, method string, request any) (Result, *failure) {
	t.Helper()
	shared := must(os.CreateTemp("", "riata"))(t)
	defer os.Remove(shared.Name())
	defer shared.Close()
	sent := written(message.Encode(method, request))
	must(shared.Write(sent))(t)
	var answers bytes.Buffer
	orders := must(binary.Append(nil, binary.NativeEndian, []int64{reserve, int64(len(sent)), call, 0, release, 0}))(t)
	if err := serve(bytes.NewReader(orders), &answers, shared, nil); err != nil {
		t.Fatal(err)
	}
	var last [3]int64
	must(binary.Decode(answers.Bytes()[answers.Len()-24:], binary.NativeEndian, last[:]))(t)
	value, _, err := message.Parse(must(io.ReadAll(io.NewSectionReader(shared, last[1], 1<<20)))(t))
	var got struct {
		Result  Result
		Failure *failure
	}
	if err == nil {
		err = value.Decode(&got)
	}
	return must(got.Result, err)(t), got.Failure
}

func saved(t *testing.T, m *riata.Model) string { return string(must(m.MarshalJSON())(t)) }

func TestPathIsGos(t *testing.T) {
	r := newRequest(riata.Options{PathLength: 8})
	want := must(riata.FitPath(t.Context(), r.data(t), r.Options))(t)
	flat, fault := ask[returnedPath](t, "path", r)
	if fault != nil {
		t.Fatal(fault)
	}
	models := must((&source{Path: &flat, At: []int{0, 3, 7}}).models())(t)
	for k, i := range []int{0, 3, 7} {
		if got := saved(t, models[k]); got != saved(t, want.Model(i)) {
			t.Errorf("lambda %d:\n%s\n%s", i, got, saved(t, want.Model(i)))
		}
	}
}

func TestAWarningNamesItsOutcomesUnlessItConcernsAll(t *testing.T) {
	got := newFittedOutcomes([]*fitted{
		{Outcome: "a", Warnings: []string{"All.", "Two."}},
		{Outcome: "b", Warnings: []string{"One.", "All."}},
		{Outcome: "c", Warnings: []string{"All.", "Two."}},
	}).Warnings
	if want := []string{"All.", `Outcomes "a", "c": Two.`, `Outcome "b": One.`}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestFailuresHaveKinds(t *testing.T) {
	short := newRequest(riata.Options{})
	short.Y[0].Values = short.Y[0].Values[1:]
	missing := struct{ File string }{filepath.Join(t.TempDir(), "none")}
	for _, c := range []struct {
		method     string
		request    any
		kind, text string
	}{
		{"fit", short, "input", "y has 89 values, but the data have 90 rows"},
		{"load", missing, "file", "none"},
		{"fly", short, "input", `no method "fly"`},
	} {
		if _, fault := ask[*int](t, c.method, c.request); fault == nil || fault.Kind != c.kind || !strings.Contains(fault.Message, c.text) {
			t.Errorf("%s gives %+v", c.method, fault)
		}
	}
}

func TestSegmentGrowsAndEmpties(t *testing.T) {
	file := must(os.CreateTemp("", "riata"))(t)
	defer os.Remove(file.Name())
	s := segment{file: file}
	must(0, s.reserve(1))(t)
	first := s.bytes
	first[5] = 7
	must(0, s.reserve(len(first)+1))(t)
	if s.bytes[5] != 7 || first[5] != 7 {
		t.Fatal("growing lost the request")
	}
	s.empty()
	must(0, s.reserve(len(first)+1))(t)
	s.bytes[len(first)] = 9
	if !slices.Contains(must(os.ReadFile(file.Name()))(t), 9) {
		t.Fatal("the segment is no longer shared")
	}
}
