package riata

import (
	"io"

	"example.com/riata/internal/data"
	"example.com/riata/internal/engine/memory"
	"example.com/riata/internal/model"
)

// Numbers returns a numeric column. NaN is a missing value.
func Numbers(name string, values []float64) Column { return data.Numbers(name, values) }

// Text returns a categorical column. The empty string is a missing value.
func Text(name string, labels []string) Column { return data.Text(name, labels) }

// Data is a table made ready for fitting by [NewData]. It is read-only, and safe to share among goroutines.
// Its fields Rows, Roles, Encoding, Outcomes and Notes say what was made of the table.
type Data data.Data

// NewData gives a table's columns their roles, and encodes the features. Numeric columns are used in
// place, unless so many values are zero that the features are better stored as a sparse matrix.
//
// Text is a category. Ids, dates and copies of the outcome are left out, with a note, and a column that is
// mostly numbers is refused at its first word. Roles.Categorical overrules those rules.
func NewData(t *Table, r Roles) (*Data, error) {
	d, err := data.NewData(t, r)
	return (*Data)(d), err
}

func (d *Data) inner() *data.Data { return (*data.Data)(d) }

// Outcome returns the data with its k-th outcome alone. It copies nothing.
func (d *Data) Outcome(k int) *Data { return (*Data)(d.inner().Outcome(k)) }

// Arrange reorders the features by group, in place, where that spares fits with these options a copy of
// them. The fits give the same results. It scrambles the numeric columns of the Table that d was made
// from, so call it only if you are done with those, and before d is shared.
func (d *Data) Arrange(o Options) { memory.Arrange(d.inner(), o) }

// Folds returns each row's fold as [Fit] deals them, counting from 0, or -1 for a row that takes no part.
// The data must have one outcome. Of a frequency table, Fit deals the counts instead.
func (d *Data) Folds(o Options) ([]int32, error) { return memory.FoldsByRow(d.inner(), o) }

// Load reads a model that Model.Save wrote. It refuses one that is damaged, or from a newer version of riata.
func Load(r io.Reader) (*Model, error) { return model.Load(r) }
