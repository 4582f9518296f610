package report

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/riata"
)

func sections(page string) string {
	var ids []string
	for _, match := range regexp.MustCompile(`<section id="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		ids = append(ids, match[1])
	}
	return strings.Join(ids, " ")
}

func wantText(t *testing.T, page string, texts ...string) {
	t.Helper()
	page = html.UnescapeString(page)
	for _, text := range texts {
		if !strings.Contains(page, text) {
			t.Errorf("the page lacks %q", text)
		}
	}
	for _, bad := range []string{"NaN", "Inf", "ZgotmplZ", "%!"} {
		if strings.Contains(page, bad) {
			t.Errorf("the page holds %q", bad)
		}
	}
}

func TestFindingsComeFromTheModel(t *testing.T) {
	m := invented(5, 50, plainName)
	page := render(t, m)
	if got := sections(page); got != "findings common levels deviations groups comparison stability cross-validation settings" {
		t.Errorf("the sections are %s", got)
	}
	wantText(t, page, "predicts held-out rows better than the model at the largest lambda", "2.000\u00a0±\u00a00.10, against 4.000", "in 5 of 5 groups", "7 effects are stable", "Yes:",
		fmt.Sprintf("<ol><li>“feature %d”: -5.00 per unit", m.Common.Index[0]), fmt.Sprintf("<ol><li>“feature %d” in “group 4”", m.Deviations[4].Index[0]))

	m.Family, m.Labels, m.CV.Score, m.CV.Null = riata.Binomial, []string{"no", "yes"}, riata.AUC, 0.65
	wantText(t, render(t, m), "better than guessing", "against 0.5000", "Higher is better", "being “yes”", "Odds ratio", "0.00674")
}

func TestSectionsFollowWhatWasRun(t *testing.T) {
	full := invented(3, 50, plainName)
	empty := *full
	empty.CV, empty.Trace, empty.Comparison, empty.Stability = nil, nil, nil, &riata.StabilityResult{Resamples: 4}
	empty.Common, empty.Deviations = riata.Effects{}, make([]riata.Effects, 3)
	for _, c := range []struct {
		model          *riata.Model
		sections, text string
	}{
		{&empty, "findings levels settings", "No feature has an effect common to all groups"},
		{&riata.Model{Family: riata.Cox, Comparison: full.Comparison}, "findings comparison", "Cox regression"},
		{&riata.Model{Family: riata.Poisson, Stability: full.Stability}, "findings stability", "half-samples"},
	} {
		page := render(t, c.model)
		wantText(t, page, c.text)
		if got := sections(page); got != c.sections {
			t.Errorf("the sections are %s, not %s", got, c.sections)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	page := render(t, invented(3, 50, func(kind string, k int) string { return markupName(kind, k) + "\u202e" }))
	if strings.Contains(page, "<img") || strings.Contains(page, "\u202e") || strings.Count(page, "</svg>") != strings.Count(page, "<svg") {
		t.Error("a name became markup")
	}
	wantText(t, page, markup)
}

func TestLargeModelsGiveSmallPages(t *testing.T) {
	page := render(t, invented(3000, 5000, longName))
	if len(page) > 5_000_000 {
		t.Errorf("the page has %d bytes", len(page))
	}
	wantText(t, page, "To keep this file small, the table and its CSV hold the first", " of 5,000 rows")
}

func TestManyOutcomesGiveOneBoundedFile(t *testing.T) {
	models := slices.Repeat([]*riata.Model{invented(3, 50, plainName)}, mostChapters+1)
	page := render(t, models...)
	if len(page) > 20_000_000 || strings.Count(page, "<article") != 1+mostChapters {
		t.Errorf("the page has %d bytes and %d chapters", len(page), strings.Count(page, "<article"))
	}
	wantText(t, page, "<h1>201 outcomes", "only the first 200 have a report", "figures are left out", "Sharing clearly helped for 201 of 201")
	ids := map[string]bool{}
	for _, id := range regexp.MustCompile(` id="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		if ids[id[1]] {
			t.Fatalf("the id %s is repeated", id[1])
		}
		ids[id[1]] = true
	}
	for _, link := range regexp.MustCompile(`href="#([^"]*)"`).FindAllStringSubmatch(page, -1) {
		if !ids[link[1]] {
			t.Fatalf("the link to %s leads nowhere", link[1])
		}
	}
}

func TestVerdict(t *testing.T) {
	for _, c := range []struct {
		score      riata.Score
		difference float64
		want       string
	}{{riata.MSE, 0.3, "Yes"}, {riata.MSE, 0.1, "Not clearly"}, {riata.MSE, -0.3, "No:"}, {riata.AUC, 0.3, "No:"}} {
		got := Verdict(&riata.Comparison{Score: c.score, Methods: []riata.MethodResult{
			{Method: riata.Pooled, Difference: riata.Estimate{Mean: c.difference, SE: 0.1}}, {Method: riata.Shared},
		}})
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestLevelsAreFoundWhereNoSlopeDeviates(t *testing.T) {
	pooled := riata.Options{Taus: []riata.Float{riata.Inf}}
	wantText(t, render(t, sites(t, pooled, 0, 5, 10, 25)), "groups stand out in level", "“site 3” at +1", `id="levels"`, "No group deviates in the effect of")
	pooled.GroupIntercepts = riata.Shrunk
	wantText(t, render(t, sites(t, pooled, 0, 5, 10, 25)), "have no standard errors", "“site 3” at +")
	pooled.GroupIntercepts, pooled.Rho = riata.Random, new(0.0)
	wantText(t, render(t, sites(t, pooled, 0, 0)), "gives the groups the same level")
}

func TestABlendShowsItsFitsAndCurves(t *testing.T) {
	m := sites(t, riata.Options{Blend: true}, 0, 5)
	page := render(t, m)
	wantText(t, page, fmt.Sprintf("%.0f%% a dense one", 100*m.Blend.Dense.Weight), `id="blend"`, `id="curves"`, "follows a curve")
	if strings.Contains(page, "<img") {
		t.Error("a curve's name is not escaped")
	}
}

func TestOnlyPartlyScoredCurvesAreDashed(t *testing.T) {
	m := invented(3, 50, plainName)
	m.CV.Curves = append(m.CV.Curves, riata.Curve{Tau: 2, Lambdas: []float64{1, 0.2}, Mean: []float64{4, 3}, SE: []float64{1, 1}})
	const dashes = `stroke-dasharray="5 4"`
	whole := render(t, m)
	m.CV.Curves[1].Folds = 3
	if strings.Contains(whole, dashes) || !strings.Contains(render(t, m), dashes) {
		t.Error("the dashes do not follow the folds")
	}
}
