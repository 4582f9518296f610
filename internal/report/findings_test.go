package report

import (
	"fmt"
	"html"
	"math"
	"regexp"
	"strings"
	"testing"

	"example.com/riata"
)

// findingsOf returns the findings as plain text, with a bullet before each ranked effect.
func findingsOf(t *testing.T, m *riata.Model) string {
	_, rest, _ := strings.Cut(render(t, m), `<ul class="findings">`)
	list, _, _ := strings.Cut(rest, "</ul>")
	list = strings.NewReplacer("<ol><li>", " • ", "</li><li>", " • ").Replace(list)
	return html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(list, ""))
}

func TestNoiseIsSeldomAFinding(t *testing.T) {
	const runs = 40
	selected, named := 0, 0
	for seed := range uint64(runs) {
		s := newStudy(100 + seed)
		for i := range 120 {
			s.text("arm", fmt.Sprint("arm ", i%3))
			for j := range 8 {
				s.normal(fmt.Sprint("x", j))
			}
			s.normal("y")
		}
		m := s.fit(t, riata.Roles{Group: "arm"}, riata.Options{})
		selected += min(1, len(m.Effects()))
		named += int(indicator(strings.Contains(findingsOf(t, m), "“x")))
	}
	if selected < runs/4 || named > 2 {
		t.Errorf("of %d fits to noise, %d select something and %d name it in a finding", runs, selected, named)
	}
}

func TestTheTestDecidesWhetherGroupsDiffer(t *testing.T) {
	m := screenModel(t)
	const deviation = "• “mut.NRAS” in “skin”"
	for p, want := range map[float64]string{0.004: "The effects differ between groups (p\u00a0=\u00a00.0040)", 0.3: "no clear evidence that the effects differ"} {
		m.Evidence.Test = &riata.GroupTest{P: p, Draws: 999}
		if got := findingsOf(t, m); !strings.Contains(got, want) || strings.Contains(got, deviation) != (p < 0.05) || strings.Contains(got, "mut.VHL") {
			t.Errorf("at p = %v the findings are %s", p, got)
		}
	}
	m.Evidence.Test = nil
	if got := findingsOf(t, m); !strings.Contains(got, "No test was run") || strings.Contains(got, deviation) {
		t.Errorf("without a test the findings are %s", got)
	}
}

func TestOnlyEffectsWhoseIntervalExcludesZeroAreNamed(t *testing.T) {
	m := screenModel(t)
	terms := m.Evidence.ByTerm()
	terms[riata.Term{Feature: "gex.1"}].Total = &riata.Inference{Estimate: 3, Interval: riata.Interval{Lower: -1, Upper: 7}}
	terms[riata.Term{Feature: "gex.2"}].Total = &riata.Inference{Estimate: -3, Interval: riata.Interval{Lower: -4, Upper: -2}}
	got := findingsOf(t, m)
	if strings.Count(got, "•") != 1 || !regexp.MustCompile(`• “gex.2”.*corrected, -3.00 per unit \(95% interval -4.00 to -2.00\)`).MatchString(got) {
		t.Errorf("the findings are %s", got)
	}
}

func TestATinyGroupDoesNotStandOut(t *testing.T) {
	m := sites(t, riata.Options{}, 0, 5, 10, 25)
	m.Groups[3].Rows = 2
	if got := findingsOf(t, m); strings.Contains(got, "site 3") || !strings.Contains(got, "common level: “site 0”") {
		t.Errorf("the findings are %s", got)
	}
}

func TestACurveStopsBeforeItsLastRowsPlunge(t *testing.T) {
	b := &riata.Baseline{}
	for atRisk, hazard := 100.0, 0.0; atRisk > 0; atRisk-- {
		hazard += 1 / atRisk
		b.Times, b.Hazard = append(b.Times, 101-atRisk), append(b.Hazard, hazard)
	}
	if line := typicalSurvival(b); math.Abs(line.X[len(line.X)-1]-90.5) > 1 {
		t.Errorf("the curve ends at %v, where about 10 should remain", line.X[len(line.X)-1])
	}
}

func TestSurvivalCurvesAreTheModels(t *testing.T) {
	m := patientModel(t)
	for _, group := range m.Groups {
		line := typicalSurvival(group.Baseline)
		// The mean of the therapy's indicator is a half, so the typical curve is the two therapies' on the log hazard scale.
		rows := &riata.Table{Columns: []riata.Column{
			riata.Text("size", []string{group.Name, group.Name}), riata.Text("therapy", []string{"none", "hormonal"}), riata.Numbers("nodes", []float64{math.NaN(), math.NaN()}),
		}}
		want, err := m.Survival(rows, line.X)
		check(t, err)
		for k, got := range line.Y {
			if typical := math.Exp(-math.Sqrt(math.Log(want[0][k]) * math.Log(want[1][k]))); math.Abs(got-typical) > 1e-9 {
				t.Fatalf("in %s at %v the curve is at %v, not %v", group.Name, line.X[k], got, typical)
			}
		}
	}
}

func TestAMarkerOfOneGroupIsNamedWhereItCarriesTheModel(t *testing.T) {
	s := newStudy(10)
	for i := range 240 {
		s.text("tissue", []string{"blood", "lung", "skin"}[i%3])
		s.number("y", -8*s.number("fusion", indicator(i%24 == 0))+0*s.normal("gex")+s.NormFloat64())
	}
	got := findingsOf(t, s.fit(t, riata.Roles{Group: "tissue"}, riata.Options{Taus: []riata.Float{0.5}}))
	if strings.Count(got, "•") != 1 || !regexp.MustCompile(`It is not shown.* • “fusion” in “blood”: -[78].* from 10 carriers`).MatchString(got) {
		t.Errorf("the findings are %s", got)
	}
}
