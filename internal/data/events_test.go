package data

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestTheEventIsKnownOrRefused(t *testing.T) {
	status := EventRule{Status: true}
	bits := declared(numbered("s", func(i int) float64 { return float64(i % 2) }), DeclaredLogical)
	for _, c := range []struct {
		column Column
		rule   EventRule
		event  string // empty for a refusal
	}{
		{cycle("s", "0", "1"), status, "1"},
		{cycle("s", "2", "1"), status, "2"},
		{bits, status, "1"},
		{bits, EventRule{Label: "False"}, "0"},
		{cycle("s", "Yes", "no"), status, "Yes"},
		{declared(cycle("s", "Y", "N"), DeclaredCategory), status, "Y"},
		{cycle("s", "1:DECEASED", "0:LIVING"), status, "1:DECEASED"},
		{cycle("s", "yes"), status, "yes"},
		{cycle("s", "LIVING", "DECEASED"), status, ""},
		{declared(cycle("s", "LIVING", "DECEASED"), DeclaredCategory), status, ""},
		{cycle("s", "LIVING", "DECEASED"), EventRule{Status: true, Label: "DECEASED"}, "DECEASED"},
		{cycle("s", "0", "2"), status, ""},
		{cycle("s", "yes", "Yes"), status, ""},
		{cycle("censored", "0", "1"), status, ""},
		{cycle("CNSR", "0", "1"), status, ""},
		{cycle("os_cens", "0", "1"), status, ""},
		{cycle("isAlive", "no", "yes"), status, ""},
		{cycle("CNSR", "0", "1"), EventRule{Status: true, Label: "0"}, "0"},
		{cycle("license_lost", "0", "1"), status, "1"},
		{cycle("y", "control", "case"), EventRule{}, "control"},
		{declared(cycle("y", "control", "case"), DeclaredCategory), EventRule{}, "case"},
	} {
		values, labels, err := Events(c.column, allRows(testRows), c.rule)
		if c.event == "" {
			wantRefusal(t, err, "event_label", c.column.Levels[0])
			continue
		}
		if err != nil || labels[1] != c.event || (values[0] == 1) != (Match(c.column, labels)[0] == 1) {
			t.Errorf("%s of %v: labels %v, %v", c.column.Name, c.column.Levels, labels, err)
		}
	}
}

func TestAStatusWithSeveralCauses(t *testing.T) {
	read := func(label string, status ...string) ([]float64, []string, error) {
		return Events(Text("status", status), slices.Repeat([]bool{true}, len(status)), EventRule{Label: label, Status: true})
	}
	events, labels, err := read("relapse", "none", "relapse", "death", "relapse")
	if err != nil || !slices.Equal(events, []float64{0, 1, 0, 1}) || !slices.Equal(labels, []string{"death, none", "relapse"}) {
		t.Errorf("got %v and %q, %v", events, labels, err)
	}
	for _, c := range []struct {
		label, want, setting string
		status               []string
	}{
		{"", "name the one to fit", "event_label", []string{"0", "1", "2"}},
		{"3", `"3"`, "event_label", []string{"0", "1", "2"}},
		{"", `"Alive", "Dead" and "Not Reported"`, "missing", []string{"Alive", "Dead", "Not Reported"}},
		{"Dead", `if "Not Reported" means`, "missing", []string{"Alive", "Dead", "Not Reported"}},
		{"1", `if "-9" means`, "missing", []string{"0", "1", "-9"}},
		{"Dead", `"Dead" and "dead"`, "", []string{"Alive", "Dead", "dead"}},
	} {
		_, _, err := read(c.label, c.status...)
		fault, _ := errors.AsType[*InputError](err)
		if fault == nil || !strings.Contains(fault.Error(), c.want) || fault.Setting != c.setting {
			t.Errorf("%q of %q: got %v, want %s and the setting %q", c.label, c.status, err, c.want, c.setting)
		}
	}
}
