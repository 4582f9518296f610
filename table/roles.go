package table

import (
	"maps"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/data"
	"example.com/riata/internal/names"
)

// ForRoles reads a file for fitting: labels keep their spelling, and dropped columns are skipped.
func ForRoles(r riata.Roles) Kinds {
	return func(columns []string) []Kind {
		kinds := make([]Kind, len(columns))
		if k := slices.IndexFunc(columns, data.IsID); k >= 0 {
			kinds[k] = Text
		}
		mark(kinds, columns, Text, r.Categorical...)
		markNamed(kinds, columns, Text, slices.Collect(maps.Keys(r.Reference))...)
		mark(kinds, columns, Skip, r.Drop...)
		markRoles(kinds, columns, r)
		return kinds
	}
}

// ForEncoding reads the columns of an encoding as they were in training, whatever they look like in this
// file, and those that have a role. It skips the rest.
func ForEncoding(e riata.Encoding, r riata.Roles) Kinds {
	return func(columns []string) []Kind {
		trained := make(map[string]Kind, len(e))
		for _, v := range e {
			trained[v.Name] = Number
			if v.Levels != nil {
				trained[v.Name] = Text
			}
		}
		kinds := make([]Kind, len(columns))
		for k, name := range columns {
			var known bool
			kinds[k], known = trained[name]
			if !known {
				kinds[k] = Skip
			}
		}
		markRoles(kinds, columns, r)
		return kinds
	}
}

// ForModel reads a file for prediction.
func ForModel(m *riata.Model) Kinds {
	return ForEncoding(m.Encoding, riata.Roles{Crossed: m.GroupColumns(), ID: m.Roles.ID, Offset: m.Roles.Offset, Strata: m.Roles.Strata})
}

// With returns kinds changed so that the named columns are read as kind.
func (kinds Kinds) With(kind Kind, named ...string) Kinds {
	return func(columns []string) []Kind {
		result := (&Options{Kinds: kinds}).kinds(columns)
		changed := make(map[string]bool, len(named))
		for _, name := range named {
			changed[name] = true
		}
		for k, name := range columns {
			if changed[name] {
				result[k] = kind
			}
		}
		return result
	}
}

func markRoles(kinds []Kind, columns []string, r riata.Roles) {
	mark(kinds, columns, Auto, r.Outcomes...)
	markNamed(kinds, columns, Auto, r.Event)
	markNamed(kinds, columns, Text, r.GroupColumns(columns)...)
	markNamed(kinds, columns, Text, r.ID, r.Fold, r.Cluster, r.Strata)
	markNamed(kinds, columns, Number, r.Weights, r.Offset, r.Entry, r.Trials)
}

func mark(kinds []Kind, columns []string, kind Kind, patterns ...string) {
	for _, pattern := range patterns {
		for _, k := range names.Select(pattern, columns) {
			kinds[k] = kind
		}
	}
}

func markNamed(kinds []Kind, columns []string, kind Kind, named ...string) {
	for _, name := range named {
		if k := slices.Index(columns, name); k >= 0 && name != "" {
			kinds[k] = kind
		}
	}
}

// Data makes the file ready for fitting, as riata.NewData does.
func (f *File) Data(r riata.Roles) (*riata.Data, error) {
	d, err := riata.NewData(f.indexed(), f.withoutLineLabels(r))
	if err != nil {
		return nil, f.Locate(err)
	}
	return d, nil
}

// Roles returns r as Data would settle it, so that ids, row names, dates and copies of an outcome are not
// features, with notes that say so.
func (f *File) Roles(r riata.Roles) (riata.Roles, []riata.Note) {
	r, notes := f.withoutLineLabels(r).Settle(f.indexed())
	r.IndependentRows = r.IndependentRows || slices.Contains(f.counters, r.ID)
	return r, notes
}

// indexed returns the table with its row names declared as its index.
func (f *File) indexed() *riata.Table {
	k := slices.IndexFunc(f.Columns, func(c riata.Column) bool { return c.Name == f.RowNames })
	if k < 0 {
		return &f.Table
	}
	t := riata.Table{Columns: slices.Clone(f.Columns), Sparse: f.Sparse}
	t.Columns[k].Declared = riata.DeclaredIndex
	return &t
}

// withoutLineLabels drops svmlight's label and query, unless r has a use for them.
func (f *File) withoutLineLabels(r riata.Roles) riata.Roles {
	if !f.openEnded {
		return r
	}
	columns := f.Names()
	declared := make([]Kind, len(columns))
	mark(declared, columns, Text, r.Categorical...)
	features, _, _ := r.Resolve(columns) // a fault is for NewData to report
	for _, k := range features {
		if name := columns[k]; declared[k] != Text && (name == labelColumn || name == queryColumn) {
			r.Drop = append(slices.Clip(r.Drop), name)
		}
	}
	return r
}

// IDColumn names the column that labels the rows unless another is asked for, and is empty if there is none.
func (f *File) IDColumn() string {
	if k := slices.IndexFunc(f.Columns, func(c riata.Column) bool { return data.IsID(c.Name) }); k >= 0 {
		return f.Columns[k].Name
	}
	return f.RowNames
}

// Names lists the columns, the sparse ones last.
func (f *File) Names() []string {
	all := make([]string, len(f.Columns))
	for k := range f.Columns {
		all[k] = f.Columns[k].Name
	}
	if f.Sparse != nil {
		all = append(all, f.Sparse.Names...)
	}
	return all
}
