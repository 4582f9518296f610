package riata_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"example.com/riata"
	"example.com/riata/internal/needs"
)

func TestGroupingsAndClassesMatchGlmnetMultinomAndLme4(t *testing.T) {
	if exec.Command("Rscript", "-e", "for (p in c('glmnet', 'jsonlite', 'lme4', 'nnet')) stopifnot(nzchar(system.file(package = p)))").Run() != nil {
		needs.Lacking(t, "R with glmnet, jsonlite, lme4 and nnet")
	}
	t.Parallel()
	problems := map[string]map[string]any{}
	for name, c := range map[string]struct {
		o         riata.Options
		groupings []string
	}{
		"nested":   {riata.Options{Family: riata.Gaussian}, []string{"district/school/class"}},
		"crossed":  {riata.Options{Family: riata.Binomial}, []string{"school", "sex"}},
		"both":     {riata.Options{Family: riata.Poisson}, []string{"district/school", "sex"}},
		"classes":  {riata.Options{Family: riata.Multinomial}, []string{"district/school"}},
		"together": {riata.Options{Family: riata.Multinomial, Together: true}, []string{"district", "sex"}},
	} {
		s := newSurvey(1, c.o.Family, 2, 30, 6)
		c.o.GroupIntercepts, c.o.PathLength = riata.Shrunk, 12 // the tolerance is the default
		problems[name] = s.forPeers("excess", must(riata.FitPath(t.Context(), s.data(c.o.Family, c.groupings...), c.o)))
	}

	s, o := newSurvey(2, riata.Multinomial, 2, 40, 5), at(riata.Multinomial, 0)
	o.GroupIntercepts = riata.Free
	table, roles := s.table(riata.Multinomial, "district")
	classes := must(riata.Fit(t.Context(), must(riata.NewData(table, roles)), o))
	problems["multinom"] = s.forPeers("multinom", &riata.Path{Base: *classes})

	s, o = newSurvey(3, riata.Gaussian, 8, 6, 5), at(riata.Gaussian, 0)
	for i := range s.y {
		s.y[i] += s.sex[i]
	}
	o.Taus = []riata.Float{riata.Inf}
	mixed := must(riata.Fit(t.Context(), s.data(riata.Gaussian, "district/school", "sex"), o))
	problems["lmer"] = map[string]any{"tool": "lmer", "x": s.x, "y": s.y, "groupings": map[string]any{"district": s.district, "school": s.school, "sex": s.sex}}

	file := filepath.Join(t.TempDir(), "problems.json")
	if err := os.WriteFile(file, must(json.Marshal(problems)), 0o600); err != nil {
		t.Fatal(err)
	}
	run := exec.Command("Rscript", filepath.Join("testdata", "blocks.R"), file)
	run.Stderr = t.Output()
	var found map[string][]float64
	if err := json.Unmarshal(must(run.Output()), &found); err != nil {
		t.Fatal(err)
	}
	for name, p := range problems {
		if p["tool"] == "excess" {
			t.Logf("%s: riata less glmnet, over the null objective: from %.1e to %.1e", name, slices.Min(found[name]), slices.Max(found[name]))
			near(t, name, found[name], make([]float64, 12), 1e-6)
		}
	}
	near(t, "probabilities", slices.Concat(must(classes.Predict(table)).Probabilities...), found["multinom"], 1e-6)
	var variances []float64
	for _, grouping := range mixed.Groupings {
		variances = append(variances, grouping.Levels.Variance)
	}
	t.Log(variances, found["lmer"])
	near(t, "variances", append(variances, mixed.Groupings[0].Levels.Noise), found["lmer"], 1e-4)
}

// forPeers returns what testdata/blocks.R reads of a path.
func (s *survey) forPeers(tool string, path *riata.Path) map[string]any {
	var members [][]float64
	for g := range path.Base.Groups {
		members = append(members, column(len(s.y), func(i int) float64 { return indicator(s.holds(&path.Base, g, i)) }))
	}
	var lambdas []float64
	var coefficients [][][][]float64
	for _, solution := range path.Solutions {
		var classes [][][]float64
		for k := range max(1, len(solution.Classes)) {
			own := solution
			if solution.Classes != nil {
				own = solution.OfClass(k)
			}
			blocks := [][]float64{append([]float64{own.Intercept}, column(len(s.x), own.Common.At)...)}
			for g, deviation := range own.Deviations {
				blocks = append(blocks, append([]float64{own.GroupIntercepts[g]}, column(len(s.x), deviation.At)...))
			}
			classes = append(classes, blocks)
		}
		lambdas, coefficients = append(lambdas, solution.Lambda), append(coefficients, classes)
	}
	return map[string]any{
		"tool": tool, "family": path.Base.Family, "together": path.Base.Options.Together,
		"x": s.x, "y": s.y, "members": members, "lambdas": lambdas, "coefficients": coefficients,
	}
}
