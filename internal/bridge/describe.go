package bridge

import (
	"cmp"
	"context"
	"math"
	"strings"

	"example.com/riata"
	"example.com/riata/internal/bridge/message"
	"example.com/riata/internal/each"
	"example.com/riata/internal/model"
)

type labelled struct {
	// Groups is empty without a group column, and Classes is absent unless the outcome is multinomial.
	Features, Groups, Classes []string
	// Parents gives the group that each is nested in, counted from 1, or 0.
	Parents []int
	Scales  []float64
	// Path holds the model's own solution, and is absent where the request was about a path.
	Path *sentPath
}

// effects returns the names of the coefficients and, for a model, their values.
func effects(_ context.Context, s *source) (*labelled, error) {
	m, err := unpackToPredict(s.State)
	if err != nil {
		return nil, err
	}
	l := &labelled{Features: m.Encoding.Features(), Groups: []string{}, Scales: m.Scales}
	if m.Roles.Group != "" {
		numbers := map[string]int{}
		for g, group := range m.Groups {
			l.Groups, l.Parents = append(l.Groups, group.Name), append(l.Parents, numbers[group.Parent])
			numbers[group.Name] = g + 1
		}
	}
	if classCount(m) > 0 {
		l.Classes = m.Labels
	}
	if m.Deviations != nil {
		l.Path, err = flatten(&riata.Path{Base: *m, Solutions: []riata.Solution{m.Solution}}, 1)
	}
	return l, err
}

// A coefficientRow is a row of riata coef. Its counts are NaN where they are not known.
type coefficientRow struct {
	riata.Coefficient
	Rows, Carriers, Events, Lower, Upper float64
}

func coefficients(_ context.Context, s *source) (message.Table, error) {
	m, err := s.model()
	if err != nil {
		return message.Table{}, err
	}
	var rows []coefficientRow
	effectOf := model.EffectFinder(m)
	for c := range m.Coefficients() {
		e := effectOf(c)
		row := coefficientRow{c, float64(e.Rows), float64(e.Carriers), float64(e.Events), e.Lower, e.Upper}
		if e.Rows == 0 {
			row.Rows, row.Carriers, row.Events = math.NaN(), math.NaN(), math.NaN()
		}
		if !hasEvents(m) {
			row.Events = math.NaN()
		}
		rows = append(rows, row)
	}
	return tableOf(rows, []*riata.Model{m}, supportColumns, intervalColumns), nil
}

// tidyFindings holds a model's tables, each with one observation in a row.
type tidyFindings struct {
	Groups     message.Table
	Comparison *tidyComparison
	Stability  *tidyStability
}

type tidyStability struct {
	riata.StabilityResult
	Terms message.Table
}

type termRow struct {
	riata.TermFrequency
	Clear float64
}

type groupRow struct {
	Group  string
	Rows   int
	Events int
	riata.Estimate
	Level, LevelSE float64
	Adapted        bool
	// These three are empty unless there are several groupings.
	Grouping, Label, Parent string
}

type tidyComparison struct {
	Score   riata.Score
	Overall []methodRow
	ByGroup []methodGroupRow
}

type methodRow struct {
	Method riata.Method
	riata.Estimate
	Difference, DifferenceSE float64
}

type methodGroupRow struct {
	Group  string
	Method riata.Method
	riata.Estimate
	Difference, DifferenceSE float64
}

func findings(_ context.Context, s *source) (*tidyFindings, error) {
	m, err := s.model()
	if err != nil {
		return nil, err
	}
	var groups []groupRow
	for k, g := range m.Groups {
		level := m.Level(k)
		if m.AbsorbsLevels() || m.Classes != nil {
			level = math.NaN()
		}
		groups = append(groups, groupRow{
			g.Name, g.Rows, g.Events, orMissing(g.Error), level, cmp.Or(g.LevelSE, math.NaN()), g.Adapted, g.Grouping, g.Label, g.Parent,
		})
	}
	f := &tidyFindings{Groups: tableOf(groups, []*riata.Model{m})}
	if m.Stability != nil {
		terms := each.Map(m.Stability.Terms, func(t riata.TermFrequency) termRow { return termRow{t, t.Clear()} })
		table := tableOf(terms, []*riata.Model{m}, eventColumns)
		table.Without = append(table.Without, "faint")
		f.Stability = &tidyStability{*m.Stability, table}
	}
	if c := m.Comparison; c != nil {
		f.Comparison = &tidyComparison{Score: c.Score}
		for _, r := range c.Methods {
			f.Comparison.Overall = append(f.Comparison.Overall, methodRow{r.Method, r.Overall, r.Difference.Mean, r.Difference.SE})
			for g, score := range r.Groups {
				difference := orMissing(nil)
				if g < len(r.GroupDifferences) {
					difference = orMissing(r.GroupDifferences[g])
				}
				f.Comparison.ByGroup = append(f.Comparison.ByGroup, methodGroupRow{c.Groups[g], r.Method, orMissing(score), difference.Mean, difference.SE})
			}
		}
	}
	return f, nil
}

func orMissing(e *riata.Estimate) riata.Estimate {
	if e == nil {
		return riata.Estimate{Mean: math.NaN(), SE: math.NaN()}
	}
	return *e
}

func (summarize Summarizer) text(_ context.Context, s *source) (string, error) {
	m, err := s.model()
	if err != nil {
		return "", err
	}
	var text strings.Builder
	summarize(&text, m)
	return text.String(), nil
}
