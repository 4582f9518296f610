package cli

import (
	"fmt"
	"strconv"
	"strings"

	"example.com/riata/federate"
	"example.com/riata/internal/display"
)

// printBudget lets an owner see, before anything is spent, whether the study's model can fit in the budget.
func (t terms) printBudget() {
	found := t.table
	t.printMerges()
	if found.Poorest != "" {
		t.line("Budget", "others may receive %.0f more bits about these people, if all match. The column %q sets that. "+
			"It is room for up to about %s, counting each group's level. A fuller model is cut short or refused.",
			found.Bits, found.Poorest, display.Counted(found.Coefficients, "rounded coefficient"))
	}
	if found.Advised != nil {
		t.line("Advice", "%s", advice(found))
	}
}

func (t terms) printMerges() {
	for _, m := range t.table.Merges {
		t.line("Merged", "%s", describeMerge(m))
	}
}

func advice(found *federate.Inspection) string {
	better := found.Advised
	var merges []string
	for _, m := range better.Merges {
		merges = append(merges, describeMerge(m))
	}
	text := fmt.Sprintf("add --merge-rare %d to merge %s", better.MergeRare, strings.Join(merges, "; "))
	if better.Poorest != "" && better.Coefficients > found.Coefficients {
		text += fmt.Sprintf(". If all rows match, that raises the budget from %d to about %s", found.Coefficients, display.Counted(better.Coefficients, "coefficient"))
	}
	return text
}

func describeMerge(m federate.Merge) string {
	text := fmt.Sprintf("%s of %q", display.Counted(m.Rows, "row"), m.Column)
	if m.Levels != nil {
		var labels []string
		for _, level := range m.Levels {
			labels = append(labels, strconv.Quote(level))
		}
		text += " (" + strings.Join(labels, ", ") + ")"
	}
	text += " into " + strconv.Quote(m.Into)
	if m.Constant {
		text += ", which leaves that column no effect"
	}
	return text
}
