package riata

import "example.com/riata/internal/export"

// SQL returns a query that gives each row of a database's table the prediction of [Model.Predict], in the
// column prediction, before the table's own columns. It runs on SQLite 3.35 or later and on DuckDB. table holds
// the table's name, after that of its schema if it has one. Names and labels are quoted, and so stay text.
func SQL(m *Model, table ...string) (string, error) { return export.SQL(m, table...) }
