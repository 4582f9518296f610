package bridge

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/riata"
	"example.com/riata/internal/names"
)

func warnings(notes []riata.Note) []string {
	texts := make([]string, len(notes))
	for i, note := range notes {
		texts[i] = note.Text
	}
	return texts
}

// flagged words a warning about the marked rows, if there are any.
func flagged(rows []bool, what string) []string {
	count := 0
	for _, marked := range rows {
		if marked {
			count++
		}
	}
	if count == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s: %d of %d, first row %d.", what, count, len(rows), slices.Index(rows, true)+1)}
}

// outcomeWarnings gathers the warnings of several outcomes, so that each is raised once.
type outcomeWarnings struct {
	outcomes  int
	distinct  []string
	concerned map[string][]string
}

func (w *outcomeWarnings) add(outcome string, texts []string) {
	if w.concerned == nil {
		w.concerned = map[string][]string{}
	}
	w.outcomes++
	for _, text := range texts {
		if w.concerned[text] == nil {
			w.distinct = append(w.distinct, text)
		}
		w.concerned[text] = append(w.concerned[text], strconv.Quote(outcome))
	}
}

// texts gives each warning after its outcomes, unless it concerns them all.
func (w *outcomeWarnings) texts() []string {
	texts := append([]string{}, w.distinct...)
	for i, text := range texts {
		concerned := w.concerned[text]
		if len(concerned) < w.outcomes {
			texts[i] = fmt.Sprintf("%s %s: %s", names.Plural(len(concerned), "Outcome", "Outcomes"), strings.Join(concerned, ", "), text)
		}
	}
	return texts
}
