package data

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/riata/internal/each"
	"example.com/riata/internal/names"
)

// An EventRule says which of a column's two labels is the event.
type EventRule struct {
	// Label names the event, and may be empty.
	Label string
	// Status marks a survival status. Every row may be an event, and the order of the labels says nothing. It
	// may have several causes, if Label names one: the others then count as censored.
	Status bool
	// Order is the column's DeclaredOrder, which Events finds for itself.
	Order []string
}

// Events returns 1 for each row in use that has the event's label and otherwise 0, and the two labels.
func Events(c Column, used []bool, rule EventRule) (values []float64, labels []string, err error) {
	rule.Order = c.DeclaredOrder()
	c = Categories(c.asOutcome(), used)
	labels, err = EventLabels(c.Name, c.Levels, rule)
	if err != nil {
		return nil, nil, err
	}
	event := int32(slices.Index(c.Levels, labels[1]))
	values = make([]float64, len(used))
	for i, code := range c.Codes {
		if used[i] && code == event {
			values[i] = 1
		}
	}
	return values, labels, nil
}

// asOutcome gives a logical column the labels 0 and 1, which an outcome of TRUE and FALSE has in a file.
func (c Column) asOutcome() Column {
	if c.Declared == DeclaredLogical {
		c.Declared = Undeclared
	}
	return c
}

// EventLabels returns the labels of the non-event and the event, given a column's sorted levels.
func EventLabels(column string, levels []string, rule EventRule) ([]string, error) {
	if len(levels) > 2 && rule.Status {
		return rule.causeLabels(column, levels)
	}
	if len(levels) > 2 {
		return nil, tooManyLabels(column, levels)
	}
	levels = inOrder(levels, rule.Order)
	event, err := rule.event(column, levels)
	switch {
	case err != nil:
		return nil, err
	case len(levels) == 2:
		return []string{levels[1-event], levels[event]}, nil
	case rule.Status && event == 0:
		return []string{"", levels[0]}, nil // nobody was censored
	}
	return nil, &InputError{Column: column, Problem: fmt.Sprintf("every row is %q, so there are no events to tell from non-events", levels[0])}
}

// event returns the index of the event among one or two levels. It is 1 where a sole level is no event.
func (rule EventRule) event(column string, levels []string) (int, error) {
	if rule.Label != "" {
		if at := findLevel(rule.Label, levels); at >= 0 {
			return at, nil
		}
		return 0, noSuchLabel(column, rule.Label, levels, "event_label")
	}
	if !rule.Status {
		return 1, nil
	}
	doubt := &InputError{Column: column, Hint: "name the label of the rows that had the event", Setting: "event_label"}
	if nonEventName().MatchString(column) {
		doubt.Problem = fmt.Sprintf("has %s, and by its name it may mark the rows that had no event", names.QuoteSome(levels))
		return 0, doubt
	}
	codes := make([]int, len(levels))
	for k, level := range levels {
		codes[k] = statusCode(level)
	}
	switch {
	case slices.Contains(codes, unknownStatus):
	case len(codes) == 1 && codes[0] == 1:
		return 0, nil
	case len(codes) == 1, codes[1] == codes[0]+1:
		return 1, nil
	case codes[0] == codes[1]+1:
		return 0, nil
	}
	doubt.Problem = fmt.Sprintf("has %s, and nothing says which is the event", names.QuoteSome(levels))
	return 0, doubt
}

// nonEventName matches the names of columns in which 1 often marks a row without the event, as CDISC's
// CNSR does. It passes over license and census.
var nonEventName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i:cens[ou]r|cnsr|alive|living|survived|survivor|(event|disease|relapse|progression).?free$)|` +
		`(?i:(^|[^a-z])cens?($|[^a-z]))|[a-z]Cens($|[^a-z])`)
})

const unknownStatus = -1

// statusCode returns the 0, 1 or 2 that a status stands for.
func statusCode(label string) int {
	label = strings.ToLower(strings.TrimSpace(label))
	switch v, isNumber := names.Value(label); {
	case isNumber && (v == 0 || v == 1 || v == 2):
		return int(v)
	case slices.Contains([]string{"false", "no", "n", "f"}, label), strings.HasPrefix(label, "0:"):
		return 0
	case slices.Contains([]string{"true", "yes", "y", "t"}, label), strings.HasPrefix(label, "1:"):
		return 1
	}
	return unknownStatus
}

func tooManyLabels(column string, levels []string) error {
	const mostWithMarks = 6 // more labels than this are not two and some marks
	fault := &InputError{Column: column, Problem: "must have two labels, but has " + names.QuoteSome(levels)}
	if len(levels) <= mostWithMarks {
		fault.Hint, fault.Setting = "recode it as two, use the multinomial family or, if a label means unknown, name that as missing", "missing"
	}
	if each.All(levels, isCountOrShare) && len(levels) > mostWithMarks {
		fault.Hint, fault.Setting = "if these are counts or proportions of successes, name the column of trials", "trials"
	}
	return fault
}

func isCountOrShare(label string) bool {
	v, isNumber := names.Value(label)
	return isNumber && v >= 0 && (v <= 1 || isWhole(v))
}
