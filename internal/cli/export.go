package cli

import (
	"io"

	"example.com/riata"
)

type exportCmd struct {
	Model  string `arg:"" help:"A model saved by riata fit."`
	SQL    string `name:"sql" required:"" placeholder:"TABLE" help:"The table or view that the query predicts. Its name is taken as it stands, dots and all."`
	Schema string `placeholder:"NAME" help:"The schema, or attached database, that holds the table."`
	Output string `short:"o" placeholder:"FILE" help:"Write here, not on standard output."`
}

func (c *exportCmd) Run(e *env) error {
	if err := checkOutput(c.Output, c.Model); err != nil {
		return err
	}
	m, err := e.loadModel(c.Model)
	if err != nil {
		return err
	}
	table := []string{c.SQL}
	if c.Schema != "" {
		table = []string{c.Schema, c.SQL}
	}
	query, err := riata.SQL(m, table...)
	if err != nil {
		return err
	}
	return e.writeOutput(c.Output, func(w io.Writer) error {
		_, err := io.WriteString(w, query)
		return err
	})
}
