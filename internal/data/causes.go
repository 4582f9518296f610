package data

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/riata/internal/names"
)

// mostCauses is more than any status has. A column with more labels is a time or an id, named by mistake.
const mostCauses = 100

// causeLabels is EventLabels for a status with several causes. The non-event's label lists all the others.
func (rule EventRule) causeLabels(column string, levels []string) ([]string, error) {
	fault := &InputError{Column: column, Problem: "must have two labels, but has " + names.QuoteSome(levels)}
	if len(levels) > mostCauses {
		return nil, fault
	}
	if at := slices.IndexFunc(levels, unknownName().MatchString); at >= 0 && at != findLevel(rule.Label, levels) {
		fault.Hint = fmt.Sprintf("if %.60q means that the status is unknown, name it as missing; if it is a cause, rename it", levels[at])
		fault.Setting = "missing"
		return nil, fault
	}
	if rule.Label == "" {
		fault.Hint = "if these are causes, name the one to fit, and the others count as censored; if a label means unknown, name that as missing"
		fault.Setting, fault.OtherSetting = "event_label", "missing"
		return nil, fault
	}
	event, err := rule.event(column, levels)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(levels, func(l string) bool { return l != levels[event] && names.Plain(l) == names.Plain(levels[event]) }); at >= 0 {
		fault.Problem, fault.Hint = fmt.Sprintf("has both %.60q and %.60q", levels[event], levels[at]), "spell each cause in one way"
		return nil, fault
	}
	return []string{strings.Join(slices.Delete(slices.Clone(levels), event, event+1), ", "), levels[event]}, nil
}

// unknownName matches the labels and codes that say nothing of whether a row had the event. Censoring such rows would bias the fit.
var unknownName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\W*(unknown|unk|missing|not.?(reported|available|known|recorded)|n/?a|-\d+|9{2,}|)\W*$`)
})

// OtherCauses returns a status's labels but the event's, or nil if there is at most one.
func OtherCauses(status Column, used []bool, event string) []string {
	levels := Categories(status.asOutcome(), used).Levels
	if len(levels) <= 2 {
		return nil
	}
	return slices.DeleteFunc(levels, func(label string) bool { return label == event })
}
