package outcome

import (
	"math"
	"strings"

	"example.com/riata/internal/data"
	"example.com/riata/internal/each"
)

// Values is an outcome by the table's row.
type Values struct {
	// Event is nil unless the family has events. Where the outcome is a label, it is Y.
	Y, Event []float64
	// Labels and Censored are as in a Response.
	Labels, Censored []string
}

// CheckRoles refuses roles that the family lacks, or has no use for.
func (f *Family) CheckRoles(r data.Roles) error {
	switch {
	case f.Survival && r.Event == "":
		return &data.InputError{Problem: "the " + string(f.Name) + " family needs a column that says which times are events", Setting: "event"}
	case !f.Survival && (r.Event != "" || r.Entry != ""):
		return &data.InputError{Problem: "an event or entry column needs the cox family", Setting: "family"}
	case r.Trials != "" && !f.Shares:
		return &data.InputError{Column: r.Trials, Problem: "trials need the binomial family", Setting: "family"}
	case r.Strata != "" && f.Shares:
		return &data.InputError{Column: r.Strata, Problem: "matched sets need a row for each subject, not counts out of trials", Setting: "strata"}
	case r.Strata != "" && !f.Relative():
		return &data.InputError{Column: r.Strata, Problem: "strata need the cox family or, as matched sets, the binomial one", Setting: "family"}
	case f.Shares && r.Trials == "", f.Matched && r.Strata == "":
		return &data.InputError{Problem: "the " + string(f.Name) + " family lacks its column of trials or strata", Setting: "family"}
	case f.HasClasses() && r.Offset != "":
		return &data.InputError{Column: r.Offset, Problem: "an offset adds the same to every class, and so would change nothing", Setting: "offset"}
	}
	return nil
}

// EventRule says how to tell the family's event, given the label that the caller named, if any.
func (f *Family) EventRule(label string) data.EventRule {
	return data.EventRule{Label: label, Status: f.Survival}
}

// Read returns outcome k of the data, having checked the rows in use.
func (f *Family) Read(d *data.Data, k int, used []bool, eventLabel string) (v Values, err error) {
	if f.HasClasses() {
		v.Y, v.Labels, err = data.Classes(d.Outcomes[k], used, d.Weights)
		return v, err
	}
	if f.Labelled || f.Matched {
		v.Y, v.Labels, err = data.Events(d.Outcomes[k], used, f.EventRule(eventLabel))
		v.Event = v.Y
		return v, err
	}
	v.Y, err = f.Numbers(d, k, used)
	if err == nil && f.Survival {
		v.Event, v.Labels, err = data.Events(d.Event, used, f.EventRule(eventLabel))
	}
	if err == nil && f.Survival {
		v.Censored = data.OtherCauses(d.Event, used, v.Labels[1])
	}
	return v, err
}

// Numbers returns a numeric outcome, having checked the rows in use.
func (f *Family) Numbers(d *data.Data, k int, used []bool) ([]float64, error) {
	c := d.Outcomes[k]
	values, fault := c.Numbers()
	if fault != nil {
		switch {
		case f.Squared && len(c.Levels) == 2:
			fault.Hint, fault.Setting = "for an outcome with two labels, use the binomial family", "family"
		case f.Squared && len(c.Levels) > 2 && each.All(c.Levels, isWord):
			fault.Hint, fault.Setting = "for an outcome with several classes, use the multinomial family", "family"
		}
		return nil, fault
	}
	for i, y := range values {
		if used[i] && math.Abs(y) > data.LargestValue {
			return nil, data.OutOfRange(c.Name, i, y)
		}
		if !used[i] || f.Fault == nil {
			continue
		}
		entry := math.NaN()
		if d.Entry != nil {
			entry = d.Entry[i]
		}
		if problem := f.Fault(y, entry); problem != "" {
			return nil, &data.InputError{Column: c.Name, Row: i + 1, Problem: problem}
		}
	}
	return values, nil
}

// isWord reports whether a label is no attempt at a number.
func isWord(label string) bool {
	return !strings.ContainsAny(label[:min(1, len(label))], "0123456789+-.<>")
}
