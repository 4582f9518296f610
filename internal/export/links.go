package export

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/riata/internal/coef"
	"example.com/riata/internal/curve"
	"example.com/riata/internal/data"
	"example.com/riata/internal/model"
)

// intercept stands for the constant among the features.
const intercept = -1

// mostColumns is below SQLite's limit of 2,000 for any step.
const mostColumns = 1900

// activeFeatures lists, in order, the features that have an effect in some class or group.
func activeFeatures(classes []*model.Model) (features []int) {
	for _, class := range classes {
		for _, active := range class.ActiveFeatures() {
			features = append(features, active.Feature)
		}
	}
	slices.Sort(features)
	return slices.Compact(features)
}

// links adds the steps that give each class's linear predictor, as link0 and so on, and returns the last. The
// features come in parts, each within the engines' limits on columns and depth.
func (q *query) links() string {
	features := append([]int{intercept}, activeFeatures(q.classes)...)
	var parts []string
	for run := range slices.Chunk(features, min(longestChain, max(1, mostColumns/len(q.classes)))) {
		parts = append(parts, q.part(len(parts), run))
	}
	if len(parts) == 1 {
		return parts[0]
	}
	columns := []string{q.row}
	for k := range q.classes { // SUM would pass over a NULL
		columns = append(columns, fmt.Sprintf("CASE WHEN COUNT(link%d) = COUNT(*) THEN SUM(link%[1]d) END AS link%[1]d", k))
	}
	for p := range parts {
		parts[p] = "SELECT * FROM " + parts[p]
	}
	union := chain(parts, "\n    UNION ALL ", "SELECT * FROM (%s) AS parts")
	return q.with("links", selection(columns, "FROM ("+union+") AS parts", "GROUP BY "+q.row))
}

// part adds the steps that sum the given features' effects, and returns the last.
func (q *query) part(p int, features []int) string {
	in := &inputs{query: q, first: q.Encoding.FirstFeatures(), read: map[int]category{}}
	terms, effects := make([]string, len(features)), make([][][]string, len(q.classes))
	for at, j := range features {
		terms[at] = in.term(j)
	}
	for k, class := range q.classes {
		effects[k] = make([][]string, len(features))
		for at, j := range features {
			if common := effectOf(j, class.Intercept, class.Common); common != 0 {
				effects[k][at] = []string{number(common)}
			}
		}
	}
	offset := features[0] == intercept && q.Roles.Offset != ""
	if offset {
		in.addNumber("offset_", q.Roles.Offset, "NULL")
	}
	clauses := []string{"FROM " + in.step(p) + " AS t"}
	for grouping := range q.groupings {
		clauses = append(clauses, q.deviations(p, grouping, features, effects)...)
	}
	columns := []string{"t." + q.row}
	for k := range q.classes {
		var products []string
		for at, effect := range effects[k] {
			if effect != nil {
				products = append(products, terms[at]+" * ("+strings.Join(effect, " + ")+")")
			}
		}
		if offset {
			products = append(products, "t.offset_")
		}
		columns = append(columns, fmt.Sprintf("%s AS link%d", sum(products), k))
	}
	return q.with(fmt.Sprint("part", p), selection(columns, clauses...))
}

func effectOf(j int, constant float64, e coef.Effects) float64 {
	if j == intercept {
		return constant
	}
	return e.At(j)
}

// deviations adds the table of one grouping's deviations in some features, and returns the clauses that join it.
// It adds a reference to each to effects, which are by class and then by feature.
func (q *query) deviations(p, grouping int, features []int, effects [][][]string) (clauses []string) {
	groups, columns := q.groupsOf(grouping), []string{"g"}
	rows, deviates := make([][]string, len(groups)), make([]bool, len(groups))
	for k, class := range q.classes {
		for at, j := range features {
			of := func(g int) float64 { return effectOf(j, class.GroupIntercepts[g], class.Deviations[g]) }
			if !slices.ContainsFunc(groups, func(g int) bool { return of(g) != 0 }) {
				continue
			}
			column := fmt.Sprint("b", len(columns))
			columns, effects[k][at] = append(columns, column), append(effects[k][at], fmt.Sprintf("COALESCE(d%d.%s, 0)", grouping, column))
			for r, g := range groups {
				rows[r], deviates[r] = append(rows[r], number(of(g))), deviates[r] || of(g) != 0
			}
		}
	}
	var kept []string
	for r, g := range groups {
		if deviates[r] {
			kept = append(kept, fmt.Sprintf("%d, %s", g, strings.Join(rows[r], ", ")))
		}
	}
	if kept == nil {
		return nil
	}
	table := q.withValues(fmt.Sprintf("deviations%d_%d", p, grouping), columns, kept)
	return []string{q.join(q.groupings[grouping], fmt.Sprint("g", grouping)), fmt.Sprintf("LEFT JOIN %s AS d%d ON d%[2]d.g = g%[2]d.g", table, grouping)}
}

// inputs gathers the columns that one part reads, in three layers: the cells, their values, and the curves' angles.
type inputs struct {
	*query
	first                 []int
	cells, values, angles []string
	// read holds the variables that are there. A number's entry is empty.
	read map[int]category
}

// term returns the value of feature j, and adds the columns that it needs.
func (in *inputs) term(j int) string {
	if j == intercept {
		return "1e0"
	}
	k := data.VariableOf(in.first, j)
	v, name, order := &in.Encoding[k], fmt.Sprint("x", k), j-in.first[k]
	if _, isRead := in.read[k]; !isRead {
		in.read[k] = in.add(name, v, in.Means[in.first[k]])
	}
	switch {
	case v.Levels != nil:
		level := len(v.Levels) - (in.first[k+1] - j) // of two levels, only the second has an indicator
		return "CASE WHEN " + oneOf("t."+name, in.read[k].spellings[level]) + " THEN 1e0 ELSE 0 END"
	case order > 0:
		return fmt.Sprintf("CASE WHEN t.%s_missing THEN %s ELSE COS(%d * t.%[1]s_angle) * %[4]s END", name, number(in.Means[j]), order, number(curve.Amplitude(order-1)))
	}
	return "t." + name
}

func (in *inputs) add(name string, v *data.Variable, mean float64) (c category) {
	if v.Levels != nil {
		c = in.category(v.Name, v.Levels)
		in.cells, in.values = append(in.cells, c.key+" AS "+name), append(in.values, name)
		return c
	}
	in.addNumber(name, v.Name, number(mean))
	if v.Knots != nil {
		in.values = append(in.values, in.isMissing(name+"_cell", name+"_text")+" AS "+name+"_missing")
		in.angles = append(in.angles, angle(name, v.Knots)+" AS "+name+"_angle")
	}
	return c
}

func (in *inputs) addNumber(name, column, standIn string) {
	in.cells = append(in.cells, fmt.Sprintf("%s AS %s_cell, %s AS %[2]s_text", cell(column), name, text(column)))
	in.values = append(in.values, in.number(name+"_cell", name+"_text", standIn)+" AS "+name)
}

// angle is pi times the position of x among the knots, as package curve defines it.
func angle(x string, knots []float64) string {
	step := math.Pi / float64(len(knots)-1)
	cases := []string{fmt.Sprintf("WHEN %s < %s THEN 0", x, number(knots[0]))}
	for k, next := range knots[1:] {
		cases = append(cases, fmt.Sprintf("WHEN %s < %s THEN (%d + (%[1]s - (%[4]s)) / %s) * %s", x, number(next), k, number(knots[k]), number(next-knots[k]), number(step)))
	}
	return fmt.Sprintf("CASE %s WHEN %s IS NOT NULL THEN %s END", strings.Join(cases, " "), x, number(math.Pi))
}

// step adds the layers as steps, and returns the last.
func (in *inputs) step(p int) string {
	if in.cells == nil {
		return in.source
	}
	cells := selection(append([]string{"t." + in.row}, in.cells...), "FROM "+in.source+" AS t")
	values := in.with(fmt.Sprint("values", p), selection(append([]string{in.row}, in.values...), "FROM (\n"+cells+"\n  ) AS cells"))
	if in.angles == nil {
		return values
	}
	return in.with(fmt.Sprint("angles", p), selection(append([]string{"*"}, in.angles...), "FROM "+values))
}
