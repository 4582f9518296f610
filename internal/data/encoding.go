package data

import (
	"slices"
	"sort"

	"example.com/riata/internal/curve"
	"example.com/riata/internal/names"
)

// MissingLevel is the label of the category, or the group, of rows that have none.
const MissingLevel = "(missing)"

// An Encoding lists the columns that a model reads, in the order of the features they give.
type Encoding []Variable

// A Variable is one column of the table. A number gives one feature, and then the six terms of its curve if
// it has one. A category of two levels gives one indicator, of the second, and any other category gives
// one for each level.
type Variable struct {
	Name string `json:"name"`
	// Levels is nil for a number. It is sorted, or in the declared order, but a named reference comes first.
	Levels []string `json:"levels,omitempty"`
	// Referenced says that the first level was named as the reference, so that a fit gives it no effect.
	Referenced bool `json:"referenced,omitempty"`
	// Knots is nil unless the number has a curve. They are its distinct ninths in training, ascending.
	Knots []float64 `json:"knots,omitempty"`
}

// indicators returns the levels that have a feature of their own.
func (v *Variable) indicators() []string {
	if len(v.Levels) == 2 {
		return v.Levels[1:]
	}
	return v.Levels
}

// width returns the number of features that the variable gives.
func (v *Variable) width() int {
	if v.Knots != nil {
		return 1 + curve.Terms
	}
	return max(1, len(v.indicators()))
}

// Width returns the number of features.
func (e Encoding) Width() int {
	width := 0
	for i := range e {
		width += e[i].width()
	}
	return width
}

// Features returns the features' names. An indicator is named column=level, and a curve's terms column~curve1 and so on.
func (e Encoding) Features() []string {
	names := make([]string, 0, len(e))
	for _, v := range e {
		if len(v.Levels) == 0 {
			names = append(append(names, v.Name), v.curveFeatures()...)
		}
		for _, level := range v.indicators() {
			names = append(names, v.Name+"="+level)
		}
	}
	return names
}

// FirstFeatures returns the index of each variable's first feature, and then the number of features.
func (e Encoding) FirstFeatures() []int {
	first := make([]int, len(e)+1)
	for k := range e {
		first[k+1] = first[k] + e[k].width()
	}
	return first
}

// Encode returns the features of a table's rows, one slice each, with NaN for a missing number. It finds
// the columns by name, and shares the numeric ones with the table.
func (e Encoding) Encode(t *Table) ([][]float64, error) {
	columns, err := IndexColumns(t)
	if err != nil {
		return nil, err
	}
	inputs, err := e.Inputs(columns)
	if err != nil {
		return nil, err
	}
	return e.Dense(inputs, t.Rows()), nil
}

// Inputs finds each variable in a table.
func (e Encoding) Inputs(columns *ColumnIndex) ([]Input, error) {
	inputs := make([]Input, len(e))
	for k, v := range e {
		at, err := columns.Find(v.Name)
		if err != nil {
			return nil, err
		}
		if len(v.Levels) > 0 {
			inputs[k].Codes = Match(columns.Table.Column(at), v.Levels)
			continue
		}
		in, fault := inputOf(columns.Table, at)
		if fault != nil {
			return nil, fault
		}
		if in.Sparse && v.Knots != nil { // a curve has a height at 0 too
			in = Input{Values: columns.Table.Column(at).Values}
		}
		inputs[k] = in
	}
	return inputs, nil
}

// A ColumnIndex finds a table's columns by name.
type ColumnIndex struct {
	Table *Table
	Names []string
	At    map[string]int // -1 for a name that is repeated
}

func IndexColumns(t *Table) (*ColumnIndex, error) {
	c := &ColumnIndex{Table: t, Names: t.Names()}
	c.At = make(map[string]int, len(c.Names))
	for k, name := range c.Names {
		if _, repeated := c.At[name]; repeated {
			k = -1
		}
		c.At[name] = k
	}
	return c, t.check()
}

// Find returns the position of a column that is about to be used.
func (c *ColumnIndex) Find(name string) (int, error) {
	k, found := c.At[name]
	if !found {
		return 0, noSuchColumn(name, "", c.Names)
	}
	if k < 0 {
		return 0, repeatedColumn(name)
	}
	if k < len(c.Table.Columns) {
		if fault := c.Table.Columns[k].usable(); fault != nil {
			return 0, fault
		}
	}
	return k, nil
}

// Lookup returns a function that gives row i's value of feature j.
func (e Encoding) Lookup(inputs []Input) func(i, j int) float64 {
	var variable []int
	var level []int32
	for k := range e {
		for w := range e[k].width() {
			variable = append(variable, k)
			level = append(level, int32(len(e[k].Levels)-len(e[k].indicators())+w))
		}
	}
	return func(i, j int) float64 {
		in := &inputs[variable[j]]
		switch {
		case in.Codes != nil:
			if in.Codes[i] == level[j] {
				return 1
			}
		case level[j] > 0:
			return curve.Knots(e[variable[j]].Knots).At(in.Values[i])[level[j]-1]
		case !in.Sparse:
			return in.Values[i]
		default:
			if at, found := slices.BinarySearch(in.Rows, int32(i)); found {
				return in.Values[at]
			}
		}
		return 0
	}
}

// Finder returns a function that lists the features a pattern names, by column or by indicator, in no
// set order and perhaps more than once. A pattern that names none is an error in the given setting.
func (e Encoding) Finder() func(pattern, setting string) ([]int, error) {
	known, first := e.Features(), e.FirstFeatures()
	spans := make([][2]int, len(known))
	for j := range spans {
		spans[j] = [2]int{j, j + 1}
	}
	for k, v := range e {
		if len(v.Levels) > 0 {
			known, spans = append(known, v.Name), append(spans, [2]int{first[k], first[k+1]})
		}
		for j := first[k]; j < first[k+1] && v.Knots != nil; j++ { // a curve is named whole, or not at all
			known[j], spans[j] = v.Name, [2]int{first[k], first[k+1]}
		}
	}
	exact := make(map[string]int, len(known)) // a factor for each of many features must not cost their square
	for k, name := range known {
		exact[name] = k
	}
	return func(pattern, setting string) ([]int, error) {
		k, found := exact[pattern]
		matches := []int{k}
		if !found {
			matches = names.Select(pattern, known)
		}
		if matches == nil {
			return nil, &InputError{Column: pattern, Problem: "is not among the features", Hint: names.Hint(pattern, known), Setting: setting}
		}
		var features []int
		for _, k := range matches {
			for j := spans[k][0]; j < spans[k][1]; j++ {
				features = append(features, j)
			}
		}
		return features, nil
	}
}

// VariableOf returns the index of the variable that feature j belongs to, given an encoding's FirstFeatures.
func VariableOf(first []int, j int) int { return sort.SearchInts(first, j+1) - 1 }
