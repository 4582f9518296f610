package bridge

import (
	"slices"

	"example.com/riata"
	"example.com/riata/internal/bridge/message"
)

// optional names columns of results that mean something only for some models.
type optional struct {
	applies func(*riata.Model) bool
	columns []string
}

var (
	classColumns    = optional{func(m *riata.Model) bool { return m.Family.Family().HasClasses() }, []string{"class", "against"}}
	groupingColumns = optional{func(m *riata.Model) bool { return m.Groupings != nil }, []string{"grouping", "label", "parent", "inherited", "taus"}}
	ratioColumns    = optional{
		func(m *riata.Model) bool { return m.RatioName() != "" },
		[]string{"ratio", "ratio_lower", "ratio_upper", "ratio_per_sd", "ratio_per_sd_lower", "ratio_per_sd_upper"},
	}
	supportColumns  = optional{func(m *riata.Model) bool { return m.Evidence != nil }, []string{"rows", "carriers", "events"}}
	eventColumns    = optional{hasEvents, []string{"events"}}
	intervalColumns = optional{
		hasIntervals,
		[]string{"debiased", "lower", "upper", "per_sd_lower", "per_sd_upper", "ratio_lower", "ratio_upper", "ratio_per_sd_lower", "ratio_per_sd_upper"},
	}
)

func hasIntervals(m *riata.Model) bool { return m.Options.Intervals && m.Evidence != nil }
func hasEvents(m *riata.Model) bool    { return m.Family.Family().CountsEvents() }

// tableOf sends rows without the columns of classes, groupings and ratios, and any others, that apply to none of the models.
func tableOf(rows any, models []*riata.Model, others ...optional) message.Table {
	t := message.Table{Rows: rows}
	for _, set := range append(others, classColumns, groupingColumns, ratioColumns) {
		if !slices.ContainsFunc(models, set.applies) {
			t.Without = append(t.Without, set.columns...)
		}
	}
	return t
}
