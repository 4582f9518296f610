package cli

import (
	"io"

	"example.com/riata"
	"example.com/riata/internal/display"
)

type adaptCmd struct {
	Model  string   `arg:"" help:"A model saved by riata fit, with groups."`
	Data   []string `arg:"" help:"Rows of the new groups, with their outcomes. Columns are matched by name."`
	Output string   `short:"o" required:"" placeholder:"new.json" help:"Save the model with the new groups here."`

	sourceFlags `embed:""`
}

func (c *adaptCmd) Run(e *env) error {
	if err := checkOutput(c.Output, append(c.inputs(c.Data...), c.Model)...); err != nil {
		return err
	}
	m, err := e.loadModel(c.Model)
	if err != nil {
		return err
	}
	file, err := c.readObserved(e, &modelSet{models: []*riata.Model{m}}, c.Data)
	if err != nil {
		return err
	}
	adapted, notes, err := riata.Adapt(e.ctx, m, &file.Table)
	if err != nil {
		return file.Locate(err)
	}
	if err := e.writeOutput(c.Output, adapted.Save); err != nil {
		return err
	}
	printArrivals(e.summaryBeside(c.Output), m, adapted)
	e.printModelNotes(notes)
	return nil
}

// printArrivals lists the groups that a model gained.
func printArrivals(w io.Writer, before, m *riata.Model) {
	const listed = 20
	had := map[string]bool{}
	for _, group := range before.Groups {
		had[group.Name] = true
	}
	added := len(m.Groups) - len(before.Groups)
	linef(w, "Added %s to the model of %s%s", display.Counted(added, "group"), display.Shorten(m.Outcome), shown(listed, added, "first"))
	survival, heading := m.Family.Family().Survival, "level"
	if survival {
		heading = "events"
	}
	list, count := newGrid("lrrr", "group", "rows", heading, "deviations"), 0
	for g, group := range m.Groups {
		if had[group.Name] || count == listed {
			continue
		}
		count++
		cell := display.Signed(m.Level(g))
		if survival {
			cell = display.Thousands(group.Events)
		}
		list.add(display.Shorten(group.Name), display.Thousands(group.Rows), cell, display.Thousands(len(m.Trends(m.Deviations[g]))))
	}
	list.print(w)
}
