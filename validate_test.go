package riata_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/riata"
	"example.com/riata/internal/needs"
)

// scoresInR has each family's measures in their order, for rows d.
var scoresInR = map[riata.Family]string{
	riata.Gaussian: `m <- function(v) weighted.mean(v, d$w); f <- lm(y ~ link, d, weights = w)
		c(1 - m((d$y - d$link)^2) / m((d$y - m(d$y))^2), sqrt(m((d$y - d$link)^2)), m(abs(d$y - d$link)), coef(f)[2], m(d$y - d$link))`,
	riata.Binomial: `f <- glm(y ~ 0 + offset(link), binomial, d, weights = w)
		c(concordance(y ~ link, d, weights = w)$concordance, weighted.mean((d$y - plogis(d$link))^2, d$w), deviance(f) / sum(d$w),
		coef(glm(y ~ link, binomial, d, weights = w))[2], coef(update(f, ~ 1 + offset(link))))`,
	riata.Poisson: `f <- glm(y ~ 0 + offset(link), poisson, d, weights = w); e <- d$y - exp(d$link)
		c(1 - deviance(f) / deviance(update(f, ~ 1)), deviance(f) / sum(d$w), sqrt(weighted.mean(e^2, d$w)), weighted.mean(abs(e), d$w),
		coef(update(f, ~ link))[2], coef(update(f, ~ 1 + offset(link))))`,
	riata.Cox: `d <- d[rep(seq_len(nrow(d)), d$w), ]; w <- rttright(Surv(y, event) ~ 1, d, times = 8.5)
		c(concordance(Surv(y, event) ~ link + strata(group), d, reverse = TRUE)$concordance, weighted.mean(((d$y > 8.5) - d$survival)^2, w),
		coef(coxph(Surv(y, event) ~ link + strata(group), d)))`,
}

// inR evaluates an expression of a sample's rows d, with their predictions.
func inR(t *testing.T, s *sample, m *riata.Model, expression string) (values []float64) {
	t.Helper()
	table, _ := s.table()
	at := func(values []float64, i int) float64 {
		if values == nil {
			return 1
		}
		return values[i]
	}
	var rows bytes.Buffer
	curves, _ := m.Survival(table, []float64{8.5})
	for i, link := range s.predict(m).Link {
		survival := 1.0
		if curves != nil {
			survival = curves[i][0]
		}
		fmt.Fprintln(&rows, s.y[i], at(s.event, i), at(s.entry, i), at(s.weights, i), s.group[i], link, survival)
	}
	script := `if (!require(survival, quietly = TRUE)) quit(status = 3)
		d <- read.table(file("stdin"), col.names = c("y", "event", "entry", "w", "group", "link", "survival"))
		cat(format({` + expression + `}, digits = 15))`
	command := exec.Command("Rscript", "-e", strings.ReplaceAll(script, "\t", ""))
	command.Stdin = &rows
	out, err := command.CombinedOutput()
	if command.ProcessState == nil || command.ProcessState.ExitCode() == 3 {
		needs.Lacking(t, "R with survival")
	}
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for field := range strings.FieldsSeq(string(out)) {
		values = append(values, must(strconv.ParseFloat(field, 64)))
	}
	return values
}

func TestScoresMatchR(t *testing.T) {
	for _, family := range families {
		m, other := simulate(1, family, 200, 4, 3).fit(t, at(family, 0.05)), simulate(2, family, 150, 4, 3)
		other.weights, m.Roles.Weights = column(150, func(i int) float64 { return float64(1 + i%3) }), "weight"
		for i := range other.y { // so that predictions tie
			other.x[0][i], other.x[1][i], other.x[2][i], other.x[3][i] = math.Round(other.x[0][i]), math.Round(other.x[1][i]), 2, 0
		}
		table, _ := other.table()
		var got []float64
		for _, measure := range must(riata.Validate(m, table, 8.5*indicator(family == riata.Cox))).Overall.Measures {
			got = append(got, measure.Value)
		}
		near(t, string(family), got, inR(t, other, m, scoresInR[family]), 1e-6)
	}
}

func TestConcordanceAndResidualsMatchRWithLateEntryAndClusters(t *testing.T) {
	s := simulate(3, riata.Cox, 240, 3, 2)
	s.entry = column(240, func(i int) float64 { return math.Floor(s.y[i] * float64(i%3) / 4) })
	m := s.fit(t, at(riata.Cox, 0.03))
	table, _ := s.table()
	table.Columns, m.Roles.Cluster = append(table.Columns, riata.Numbers("patient", column(240, func(i int) float64 { return float64(i / 2) }))), "patient"
	c := must(riata.Validate(m, table, 0)).Overall.Get(riata.MeasureCIndex)
	want := inR(t, s, m, `c <- concordance(Surv(entry, y, event) ~ link + strata(group), d, reverse = TRUE, cluster = (seq_len(240) - 1) %/% 2)
		c(c$concordance, 2 * qt(0.975, 119) * sqrt(c$var), residuals(coxph(Surv(entry, y, event) ~ offset(link) + strata(group), d), "deviance"))`)
	near(t, "the C-index", []float64{c.Value}, want[:1], 1e-9)
	near(t, "its interval's width", []float64{(c.Interval.Upper - c.Interval.Lower) / want[1]}, []float64{1}, 0.02)
	near(t, "the residuals", must(riata.Residuals(m, table)).Deviance, want[2:], 1e-8)
}

func TestAGroupIsScoredAsItsRowsAloneWouldBe(t *testing.T) {
	for _, family := range families {
		m, other := simulate(1, family, 200, 4, 3).fit(t, at(family, 0.05)), simulate(2, family, 200, 4, 4)
		whole, _ := other.table()
		time := 5 * indicator(family == riata.Cox)
		v := must(riata.Validate(m, whole, time))
		noted(t, v.Notes, riata.NoteUnseen, "a group was not seen")
		for g, scores := range v.Groups {
			own, _ := other.where(func(i int) bool { return other.group[i] == float64(g) }).table()
			if alone := must(riata.Validate(m, own, time)).Overall; !reflect.DeepEqual(alone.Measures, scores.Measures) || scores.Group != fmt.Sprint(g) {
				t.Errorf("%s, group %d: %+v, and alone %+v", family, g, scores, alone)
			}
		}
	}
}

func TestRowsTooFewOrTooAlikeGiveFiniteScores(t *testing.T) {
	for _, family := range families {
		s := simulate(1, family, 100, 3, 2)
		m := s.fit(t, at(family, 0.05))
		for _, rows := range [][]int{{0}, {2}, {0, 0, 0}, {2, 2, 2, 2}, {0, 2}, {0, 1, 2, 3}} {
			table, _ := s.rows(rows).table()
			m.Evidence.Validation = must(riata.Validate(m, table, 0))
			if _, err := m.MarshalJSON(); err != nil || m.Evidence.Validation.Overall.Rows != len(rows) {
				t.Errorf("%s, rows %v: %v", family, rows, err)
			}
		}
	}
}

func TestRoundingErrorIsNoScore(t *testing.T) {
	for _, family := range families {
		for _, groups := range []int{0, 3} {
			s := simulate(4, family, 90, 3, groups)
			table, _ := s.table()
			m := s.fit(t, riata.Options{Family: family, Lambdas: []float64{100}})
			for _, measure := range must(riata.Validate(m, table, 0)).Overall.Measures {
				shown := []float64{measure.Value}
				if measure.Baseline != nil {
					shown = append(shown, *measure.Baseline, measure.Value-*measure.Baseline)
				}
				for _, interval := range []*riata.Interval{measure.Interval, measure.Gain} {
					if interval != nil {
						shown = append(shown, interval.Upper-interval.Lower)
					}
				}
				if slices.ContainsFunc(shown, func(v float64) bool { return v != 0 && math.Abs(v) < 1e-13 }) {
					t.Errorf("%s in %d groups: %s shows %v", family, groups, measure.Name, shown)
				}
			}
		}
	}
}

// On the training rows the slope is 1, and a pair tells p(1-p) times the square of its difference in the link.
func TestACalibrationSlopeInPairsHasTheClassicalInterval(t *testing.T) {
	const rows = 1000
	rng := rand.New(rand.NewPCG(3, 3))
	x := column(rows, func(int) float64 { return rng.NormFloat64() })
	table := &riata.Table{Columns: []riata.Column{
		riata.Numbers("x", x), riata.Numbers("y", column(rows, func(i int) float64 { return rng.ExpFloat64() / math.Exp(x[i]) })),
		riata.Numbers("event", column(rows, func(int) float64 { return 1 })), riata.Numbers("pair", column(rows, func(i int) float64 { return float64(i / 2) })),
	}}
	d := must(riata.NewData(table, riata.Roles{Outcomes: []string{"y"}, Event: "event", Strata: "pair"}))
	m := must(riata.Fit(t.Context(), d, riata.Options{Family: riata.Cox, Lambdas: []float64{0}}))
	information := 0.0
	for i := 0; i < rows; i += 2 {
		lead := m.Effects()[0].Estimate * (x[i] - x[i+1])
		information += lead * lead / (2 + 2*math.Cosh(lead))
	}
	slope := must(riata.Validate(m, table, 0)).Overall.Get(riata.MeasureSlope)
	near(t, "the reach", []float64{(slope.Interval.Upper - slope.Value) * math.Sqrt(information) / 1.96}, []float64{1}, 0.02)
}
