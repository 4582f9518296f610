// Package export writes a model in a form that predicts without riata.
package export

import (
	"fmt"
	"slices"
	"strings"

	"example.com/riata/internal/data"
	"example.com/riata/internal/model"
)

// SQL returns a query that gives each row of a table its prediction, on SQLite 3.35 or later and on DuckDB.
// table holds the table's name, after that of its schema if it has one.
func SQL(m *model.Model, table ...string) (string, error) {
	if err := check(m, table); err != nil {
		return "", err
	}
	q := &query{Model: m, reader: newReader(m), classes: m.ByClass(), prefix: prefixFor(m, table)}
	path := make([]string, len(table))
	for k, name := range table {
		path[k] = identifier(name)
	}
	q.row = q.prefix + "row"
	q.source = q.with("table", selection([]string{"ROW_NUMBER() OVER () AS " + q.row, "*"}, "FROM "+strings.Join(path, ".")))
	q.findGroups()
	columns, joins := q.predictions(q.links())
	final := selection(append(columns, "t.*"), slices.Concat([]string{"FROM " + q.source + " AS t"}, joins, []string{"ORDER BY t." + q.row})...)
	text := "WITH " + strings.Join(q.steps, ",\n") + "\n" + final + "\n"
	if strings.ContainsRune(text, 0) {
		return "", &data.InputError{Problem: "a name or a label has the character NUL, which SQL cannot hold"}
	}
	return text, nil
}

// A query is a list of steps, each a named table. Those that follow the user's table have its rows' numbers.
type query struct {
	*model.Model
	reader
	classes []*model.Model
	// prefix starts the name of each step and of the column row. source is the step that numbers the rows.
	prefix, row, source string
	// groupings holds the step that gives each row's group in each grouping.
	groupings []string
	steps     []string
}

// with adds a step, and returns its name. SQLite would otherwise work a step out again wherever it is used.
func (q *query) with(name, body string, columns ...string) string {
	name = q.prefix + name
	head := name
	if columns != nil {
		head += "(" + strings.Join(columns, ", ") + ")"
	}
	q.steps = append(q.steps, head+" AS MATERIALIZED (\n"+body+"\n)")
	return name
}

// withValues adds a step that is a table of constants.
func (q *query) withValues(name string, columns, rows []string) string {
	return q.with(name, "  VALUES\n    ("+strings.Join(rows, "),\n    (")+")", columns...)
}

// join returns the clause that joins a step to the rows of t.
func (q *query) join(step, alias string) string {
	return fmt.Sprintf("JOIN %s AS %s ON %[2]s.%s = t.%[3]s", step, alias, q.row)
}

// predictions returns the final columns, and the joins that they need, given the step of the linear predictors.
func (q *query) predictions(links string) (columns, joins []string) {
	if q.Classes == nil {
		return []string{fmt.Sprintf(q.Family.Family().MeanFormula, "l.link0") + " AS prediction"}, []string{q.join(links, "l")}
	}
	var numbers, picks, likeliest, odds []string
	for k, label := range q.Labels {
		numbers, picks = append(numbers, fmt.Sprint(k)), append(picks, fmt.Sprintf("WHEN %d THEN t.link%[1]d", k))
		likeliest = append(likeliest, fmt.Sprintf("WHEN l.link%d THEN %s", k, literal(label)))
		odds = append(odds, fmt.Sprintf("EXP(l.link%d - m.largest)", k))
		columns = append(columns, fmt.Sprintf("%s / s.total AS %s", odds[k], identifier("probability_"+label)))
	}
	// The engines share no name for the largest of several numbers, but for the aggregate.
	classes := q.withValues("classes", []string{"class"}, numbers)
	largest := q.with("largest", selection([]string{"t." + q.row, "MAX(CASE c.class " + strings.Join(picks, " ") + " END) AS largest"},
		"FROM "+links+" AS t CROSS JOIN "+classes+" AS c", "GROUP BY t."+q.row))
	joins = []string{q.join(links, "l"), q.join(largest, "m")}
	totals := q.with("totals", selection([]string{"t." + q.row, sum(odds) + " AS total"}, append([]string{"FROM " + q.source + " AS t"}, joins...)...))
	prediction := "CASE WHEN s.total IS NOT NULL THEN CASE m.largest " + strings.Join(likeliest, " ") + " END END AS prediction"
	return append([]string{prediction}, columns...), append(joins, q.join(totals, "s"))
}

// columnsOf lists the names of the training table's columns, as far as the model knows them.
func columnsOf(m *model.Model) []string {
	columns := append(m.GroupColumns(), m.Outcome, m.Roles.Offset, m.Roles.Strata, m.Roles.ID)
	for _, v := range m.Encoding {
		columns = append(columns, v.Name)
	}
	return columns
}

// foldASCII gives one spelling to the names that both engines take for the same.
func foldASCII(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, name)
}

func check(m *model.Model, table []string) error {
	switch f := m.Family.Family(); {
	case len(table) == 0 || slices.Contains(table, ""):
		return &data.InputError{Problem: "the query needs the name of a table"}
	case f.HasClasses() && m.Classes == nil:
		return &data.InputError{Problem: "this is one class's part of a multinomial model", Hint: "use the whole model"}
	case !f.HasClasses() && f.MeanFormula == "":
		return &data.InputError{Problem: "the " + string(f.Name) + " family cannot be written in SQL"}
	}
	read, first := append(m.GroupColumns(), m.Roles.Offset), m.Encoding.FirstFeatures()
	for _, j := range activeFeatures(m.ByClass()) {
		read = append(read, m.Encoding[data.VariableOf(first, j)].Name)
	}
	spellings := map[string][]string{}
	for _, name := range columnsOf(m) {
		spellings[foldASCII(name)] = append(spellings[foldASCII(name)], name)
	}
	for _, name := range read {
		for _, other := range spellings[foldASCII(name)] {
			if other != name {
				return &data.InputError{
					Column: name, Problem: fmt.Sprintf("differs from %q only in case, so SQL cannot tell them apart", other), Hint: "rename one, and fit again",
				}
			}
		}
	}
	return nil
}

// prefixFor returns a start for the query's own names that neither the table nor a column has.
func prefixFor(m *model.Model, table []string) string {
	prefix, taken := "riata_", slices.Concat(table, columnsOf(m))
	for slices.ContainsFunc(taken, func(name string) bool { return strings.HasPrefix(foldASCII(name), prefix) }) {
		prefix += "_"
	}
	return prefix
}
