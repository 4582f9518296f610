package data

import (
	"fmt"
	"math"
	"slices"
)

// Data is a table made ready for fitting by NewData. It is read-only, and safe to share among
// goroutines. Every slice by row keeps the table's order and length, and is nil where the role is absent.
type Data struct {
	Rows  int
	Roles Roles
	// Encoding says how the table's columns became the features.
	Encoding Encoding
	// Dense holds one slice per feature, unless Sparse holds the features. Arrange may reorder its rows.
	Dense  [][]float64
	Sparse *Sparse
	place  []int // where Arrange has put each row in Dense

	// Outcomes holds the outcome columns. Each fit leaves out the rows that lack its outcome.
	Outcomes []Column
	// Group, Fold, Cluster and Strata are text, with sorted levels. A row in no fit has the code -1.
	Group, Fold, Cluster, Strata Column
	// Groupings is nil unless there are several. Group then holds their cells.
	Groupings []Partition
	nestings  [][]string // Roles.nestings, where there are several groupings
	// Event is the Cox status as it was given. With trials, Weights include them, and Outcomes are shares of them.
	Event                  Column
	Weights, Offset, Entry []float64

	// Expanded data have each row's place among so many of the table's.
	origins   []int
	tableRows int

	// Notes tells of the columns that were left out, and of other doubts about the table.
	Notes []Note
}

// Outcome returns the data with its k-th outcome alone. It copies nothing.
func (d *Data) Outcome(k int) *Data {
	one := *d
	one.Outcomes = d.Outcomes[k : k+1]
	return &one
}

// NewData gives a table's columns their roles, and encodes the features. Numeric columns are used in
// place, unless so many values are zero that the features are better stored as a sparse matrix.
//
// Ids, row names, dates and copies of an outcome are left out, with notes. Other text is a category, with
// two exceptions that Roles.Categorical overrules. A column that is mostly numbers is taken for numbers, so
// that a stray word in it is an error. A column whose labels are nearly all different is left out.
func NewData(t *Table, r Roles) (*Data, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	r, notes := r.settle(t, true)
	columns := t.Names()
	features, outcomes, err := r.Resolve(columns)
	if err != nil {
		return nil, err
	}
	d := &Data{Rows: t.Rows(), Roles: r, Notes: notes}
	if len(r.GroupColumns(columns)) > 1 {
		d.nestings = r.nestings(columns)
	}
	if d.Rows == 0 {
		return nil, &InputError{Problem: "the table has no rows"}
	}
	for _, k := range outcomes {
		d.Outcomes = append(d.Outcomes, t.Column(k))
	}
	column := func(name string) Column { return t.Column(slices.Index(columns, name)) }
	used, err := d.ReadRoles(column)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(used, true) {
		return nil, NoUsableRow(d.Outcomes[0].Name)
	}
	if err := d.checkOutcomes(used); err != nil {
		return nil, err
	}
	if d.Roles.IDDecidesFolds() {
		d.clusterByID(column(r.ID), used)
	}
	inputs, err := d.learnEncoding(t, d.withoutDerived(t, features, used), used)
	if err != nil {
		return nil, err
	}
	if len(inputs) == 0 {
		return nil, noFeatures(d.Notes)
	}
	if t.Sparse != nil && len(inputs) == len(t.Sparse.Names) && !slices.ContainsFunc(inputs, func(in Input) bool { return !in.Sparse }) {
		d.Sparse = t.Sparse
	} else {
		d.Store(inputs)
	}
	return d, nil
}

// Describe is NewData for one holder's share of a table, which need have neither an outcome nor a feature.
// It reads the other roles and learns the encoding from the rows in use, and stores no features. r names no outcome.
func Describe(t *Table, r Roles, used []bool) (*Data, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	r, notes := r.Settle(t)
	columns := t.Names()
	features, _, err := r.assign(columns)
	if err != nil {
		return nil, err
	}
	d := &Data{Rows: len(used), Roles: r, Notes: notes}
	column := func(name string) Column { return t.Column(slices.Index(columns, name)) }
	if err := d.checkTypes(column); err != nil {
		return nil, err
	}
	used = slices.Clone(used)
	if err := d.readOtherRoles(column, used); err != nil {
		return nil, err
	}
	if _, err := d.learnEncoding(t, features, used); err != nil {
		return nil, err
	}
	return d, nil
}

// checkOutcomes refuses an outcome that seems to hold a code for a missing value.
func (d *Data) checkOutcomes(used []bool) error {
	weights := weightsOf(used)
	for _, outcome := range d.Outcomes {
		codes := surveyCodes(Input{Values: outcome.Values}, weights)
		if err := codes.CheckOutcome(outcome.Name, d.Roles.Literal); err != nil {
			return err
		}
	}
	return nil
}

// checkTypes refuses a role for a column that holds neither numbers nor labels.
func (d *Data) checkTypes(column func(name string) Column) error {
	r, columns := d.Roles, slices.Clone(d.Outcomes)
	for _, name := range slices.Concat([]string{r.Event, r.Cluster, r.Strata, d.foldColumn()}, slices.Concat(d.groupColumns()...)) {
		if name != "" {
			columns = append(columns, column(name))
		}
	}
	for k := range columns {
		if fault := columns[k].usable(); fault != nil {
			return fault
		}
	}
	return nil
}

// ReadRoles checks and stores the columns that have a role, and marks the rows that some fit will use.
func (d *Data) ReadRoles(column func(name string) Column) (used []bool, err error) {
	if err := d.checkTypes(column); err != nil {
		return nil, err
	}
	r := d.Roles
	used = make([]bool, d.Rows)
	for k, outcome := range d.Outcomes {
		d.Outcomes[k] = outcome.asOutcome()
	}
	if r.Event != "" {
		d.Event = column(r.Event)
	}
	for i := range used {
		for k := range d.Outcomes {
			used[i] = d.HasOutcome(k, i)
			if used[i] {
				break
			}
		}
	}
	if err := d.readOtherRoles(column, used); err != nil {
		return nil, err
	}
	return used, nil
}

// readOtherRoles reads the roles but the outcome and the status, and takes the rows of weight 0 out of use.
func (d *Data) readOtherRoles(column func(name string) Column, used []bool) (err error) {
	r := d.Roles
	for _, role := range []struct {
		name   string
		values *[]float64
	}{{r.Weights, &d.Weights}, {r.Offset, &d.Offset}, {r.Entry, &d.Entry}} {
		if role.name != "" {
			*role.values, err = FiniteNumbers(column(role.name), used)
			if err != nil {
				return err
			}
		}
		if role.values == &d.Weights {
			if err := d.applyWeights(used); err != nil {
				return err
			}
			if err := d.readTrials(column, used); err != nil {
				return err
			}
		}
	}
	groupColumn, err := d.readStrata(column, used)
	if err != nil {
		return err
	}
	var outermost Column
	if r.Group != "" {
		outermost, err = d.readGroups(groupColumn, used)
		if err != nil {
			return err
		}
	}
	if r.Event != "" && r.Strata == "" && d.Groupings != nil { // inner and crossed groups then have levels
		d.Roles.Strata, d.Strata = outermost.Name, outermost
	}
	if r.Fold == r.Group {
		d.Fold = outermost
	} else if r.Fold != "" {
		d.Fold, err = completeCategories(column(r.Fold), used)
		if err != nil {
			return err
		}
	}
	if r.Cluster != "" {
		d.Cluster, err = completeCategories(column(r.Cluster), used)
	}
	if err == nil && r.HasMatchedSets() {
		err = d.keepSetsWhole()
	}
	return err
}

// HasOutcome reports whether row i has outcome k and, for Cox, a status.
func (d *Data) HasOutcome(k, i int) bool {
	return !d.Outcomes[k].missing(i) && (d.Roles.Event == "" || !d.Event.missing(i))
}

// applyWeights takes the rows of weight 0 out of use.
func (d *Data) applyWeights(used []bool) error {
	for i, w := range d.Weights {
		if used[i] && w < 0 {
			return &InputError{Column: d.Roles.Weights, Row: i + 1, Problem: fmt.Sprintf("the weight %v is negative", w)}
		}
		if used[i] && w > LargestValue {
			return OutOfRange(d.Roles.Weights, i, w)
		}
		used[i] = used[i] && w > 0
	}
	return nil
}

// FiniteNumbers returns a column that must hold a finite number in every row in use.
func FiniteNumbers(c Column, used []bool) ([]float64, error) {
	values, err := c.Numbers()
	if err != nil {
		return nil, err
	}
	for i, v := range values {
		if used[i] && math.IsNaN(v) {
			return nil, missingValue(c.Name, i)
		}
		if used[i] && math.IsInf(v, 0) {
			return nil, InfiniteValue(c.Name, i)
		}
	}
	return values, nil
}

// completeCategories returns a column that must hold a label in every row in use.
func completeCategories(c Column, used []bool) (Column, error) {
	for i := range used {
		if used[i] && c.missing(i) {
			return Column{}, missingValue(c.Name, i)
		}
	}
	return Categories(c, used), nil
}

func NoUsableRow(outcome string) error {
	return &InputError{Column: outcome, Problem: "no row has both an outcome and a positive weight"}
}

func missingValue(column string, i int) error {
	return &InputError{Column: column, Row: i + 1, Problem: "the value is missing", Hint: "only features, groups and outcomes may be"}
}

func InfiniteValue(column string, i int) error {
	return &InputError{Column: column, Row: i + 1, Problem: "the value is infinite", Hint: "correct it, or leave it blank"}
}

// LargestValue bounds the numbers whose squares can be summed.
const LargestValue = 1e150

func OutOfRange(column string, i int, v float64) error {
	if math.IsInf(v, 0) {
		return InfiniteValue(column, i)
	}
	return &InputError{Column: column, Row: i + 1, Problem: fmt.Sprintf("%v is too large to work with", v), Hint: "rescale the column"}
}

// UsedRows lists the rows that have some outcome and a positive weight.
func (d *Data) UsedRows() []int {
	rows := make([]int, 0, d.Rows)
	for i := range d.Rows {
		for k := 0; k < len(d.Outcomes) && (d.Weights == nil || d.Weights[i] > 0); k++ {
			if d.HasOutcome(k, i) {
				rows = append(rows, i)
				break
			}
		}
	}
	return rows
}
