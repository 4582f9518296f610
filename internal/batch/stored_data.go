package batch

import (
	"example.com/riata"
	"example.com/riata/internal/data"
)

// A storedHeader starts the matrix file.
type storedHeader struct {
	Data  *storedData `json:"data"`
	Sizes []int       `json:"sizes"` // of the arrays, in bytes
}

// An arrayPlace stands for an array that follows the header. It is written as null.
type arrayPlace *struct{}

// A storedData is a table without its arrays.
type storedData struct {
	Rows     int            `json:"Rows"`
	Roles    riata.Roles    `json:"Roles"`
	Encoding riata.Encoding `json:"Encoding"`
	Dense    []arrayPlace   `json:"Dense"`
	Sparse   *storedSparse  `json:"Sparse"`
	Outcomes []storedColumn `json:"Outcomes"`
	Group    storedColumn   `json:"Group"`
	Fold     storedColumn   `json:"Fold"`
	Cluster  storedColumn   `json:"Cluster"`
	Event    storedColumn   `json:"Event"`
	Strata   storedColumn   `json:"Strata,omitzero"`
	Weights  arrayPlace     `json:"Weights"`
	Offset   arrayPlace     `json:"Offset"`
	Entry    arrayPlace     `json:"Entry"`
	Notes    []storedNote   `json:"Notes"`

	Groupings []data.Partition `json:"Groupings,omitempty"`
}

type storedSparse struct {
	Names    []string   `json:"Names"`
	Rows     int        `json:"Rows"`
	ColStart arrayPlace `json:"ColStart"`
	RowIndex arrayPlace `json:"RowIndex"`
	Values   arrayPlace `json:"Values"`
}

type storedColumn struct {
	Name     string     `json:"Name"`
	Values   arrayPlace `json:"Values"`
	Codes    arrayPlace `json:"Codes"`
	Levels   []string   `json:"Levels"`
	Declared string     `json:"Declared,omitempty"`
}

type storedNote struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
}

func storeData(d *riata.Data) *storedData {
	s := &storedData{
		Rows: d.Rows, Roles: d.Roles, Encoding: d.Encoding, Groupings: d.Groupings,
		Dense:    convert(d.Dense, func([]float64) arrayPlace { return nil }),
		Outcomes: convert(d.Outcomes, storeColumn),
		Group:    storeColumn(d.Group), Fold: storeColumn(d.Fold), Cluster: storeColumn(d.Cluster), Event: storeColumn(d.Event), Strata: storeColumn(d.Strata),
		Notes: convert(d.Notes, func(n riata.Note) storedNote { return storedNote{Kind: string(n.Kind), Text: n.Text} }),
	}
	if d.Sparse != nil {
		s.Sparse = &storedSparse{Names: d.Sparse.Names, Rows: d.Sparse.Rows}
	}
	return s
}

// restore returns data whose arrays are all empty.
func (s *storedData) restore() *riata.Data {
	d := &riata.Data{
		Rows: s.Rows, Roles: s.Roles, Encoding: s.Encoding, Groupings: s.Groupings,
		Dense:    convert(s.Dense, func(arrayPlace) []float64 { return nil }),
		Outcomes: convert(s.Outcomes, storedColumn.restore),
		Group:    s.Group.restore(), Fold: s.Fold.restore(), Cluster: s.Cluster.restore(), Event: s.Event.restore(), Strata: s.Strata.restore(),
		Notes: convert(s.Notes, func(n storedNote) riata.Note { return riata.Note{Kind: riata.NoteKind(n.Kind), Text: n.Text} }),
	}
	if s.Sparse != nil {
		d.Sparse = &riata.Sparse{Names: s.Sparse.Names, Rows: s.Sparse.Rows}
	}
	return d
}

func storeColumn(c riata.Column) storedColumn {
	return storedColumn{Name: c.Name, Levels: c.Levels, Declared: string(c.Declared)}
}

func (s storedColumn) restore() riata.Column {
	return riata.Column{Name: s.Name, Levels: s.Levels, Declared: riata.Declaration(s.Declared)}
}
