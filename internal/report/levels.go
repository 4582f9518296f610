package report

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/chart"
	"example.com/riata/internal/display"
	"example.com/riata/internal/each"
)

// StandsOut is how many standard errors from the common level a group's must lie to be named.
const StandsOut = 2

// StandingOut lists the groups whose level is that far out, or is not 0 and has no standard error, the furthest first.
// It leaves out those with too few rows or events to be named.
func StandingOut(m *riata.Model) (groups []int) {
	events := slices.ContainsFunc(m.Groups, func(g riata.Group) bool { return g.Events > 0 })
	for g, group := range m.Groups {
		if math.Abs(m.Level(g)) > StandsOut*group.LevelSE && !thinGroup(group, events) {
			groups = append(groups, g)
		}
	}
	slices.SortStableFunc(groups, func(a, b int) int { return cmp.Compare(math.Abs(m.Level(b)), math.Abs(m.Level(a))) })
	return groups
}

func thinGroup(g riata.Group, events bool) bool {
	return g.Rows < riata.FewestRows || events && g.Events < riata.FewestRows
}

// A grouping is the groups of one column, which has a parent if it is nested in another.
type grouping struct {
	riata.Grouping
	groups []int
}

func (s *subject) groupings() []grouping {
	columns := s.Groupings
	if columns == nil {
		columns = []riata.Grouping{{Column: s.Roles.Group, Levels: s.Levels}}
	}
	return each.Map(columns, func(column riata.Grouping) grouping {
		of := grouping{Grouping: column}
		for g, group := range s.Groups {
			if s.Groupings == nil || group.Grouping == column.Column {
				of.groups = append(of.groups, g)
			}
		}
		return of
	})
}

// A level is that of one group, for one class if the model has classes.
type level struct {
	riata.Estimate
	group riata.Group
	class string
	thin  bool
}

func (l level) standsOut() bool { return !l.thin && l.SE > 0 && math.Abs(l.Mean) > StandsOut*l.SE }

// rounding is the share of a level that arithmetic alone can leave.
const rounding = 1e-9

// hasLevels reports whether the groups may differ in level.
func (s *subject) hasLevels() bool {
	return len(s.Groups) > 1 && !s.AbsorbsLevels() && !s.Options.NoIntercept && s.Options.GroupIntercepts != riata.None
}

// levelsOf lists a grouping's levels from the furthest, with those that rest on too little last. They are NaN, once
// for each group, unless some level is more than what rounding leaves of a deviation's centring.
func (s *subject) levelsOf(of grouping) (levels []level) {
	some := false
	for k, class := range s.ByClass() {
		for _, g := range of.groups {
			group, own := s.Groups[g], class.Level(g)
			if s.Blend != nil {
				group.LevelSE = 0 // it is that of one of the blend's fits
			}
			thin := thinGroup(group, s.events > 0) || k < len(group.Counts) && group.Counts[k] < riata.FewestRows
			levels = append(levels, level{riata.Estimate{Mean: own, SE: group.LevelSE}, group, s.className(k), thin})
			some = some || math.Abs(own) > rounding*math.Abs(class.GroupIntercepts[g])
		}
	}
	if !some || !s.hasLevels() {
		return each.Map(of.groups, func(g int) level { return level{Estimate: riata.Estimate{Mean: math.NaN()}, group: s.Groups[g]} })
	}
	slices.SortStableFunc(levels, func(a, b level) int {
		return cmp.Or(falseFirst(a.thin, b.thin), cmp.Compare(math.Abs(b.Mean), math.Abs(a.Mean)))
	})
	return levels
}

func differ(levels []level) bool { return len(levels) > 0 && !math.IsNaN(levels[0].Mean) }

func (s *subject) levelsDiffer() bool {
	return slices.ContainsFunc(s.groupings(), func(of grouping) bool { return differ(s.levelsOf(of)) })
}

// origin names what a grouping's levels are measured from.
func (s *subject) origin(of grouping) string {
	return cmp.Or(when(of.Within != "", "the level of their "+s.quoted(of.Within)), "the common level")
}

func (s *subject) levelFindings() []finding {
	if !s.hasLevels() {
		return nil
	}
	return each.Map(s.groupings(), s.levelFinding)
}

func (s *subject) levelFinding(of grouping) finding {
	levels, by := s.levelsOf(of), when(s.Groupings != nil, " by "+s.quoted(of.Column))
	if !differ(levels) {
		return finding{Lead: "The model gives the groups" + by + " the same level, given the features."}
	}
	furthest := func(levels []level) string {
		return when(len(levels) > 0, fmt.Sprintf(" Furthest from %s%s: %s.", s.origin(of), when(s.RatioName() != "", ", as "+s.RatioName()+"s"),
			listed(each.Map(levels[:min(named, len(levels))], func(l level) string {
				return s.quoted(l.group.Name) + when(l.class != "", " for "+s.quoted(l.class)) + " at " + s.shown(l.Mean)
			}))))
	}
	if !slices.ContainsFunc(levels, func(l level) bool { return l.SE > 0 }) {
		furthestLevel := math.Abs(levels[0].Mean)
		return say("The groups"+by+" have levels of their own.", "These have no standard errors, so a small difference may be chance.%s",
			furthest(slices.DeleteFunc(levels, func(l level) bool { return l.thin || math.Abs(l.Mean) <= rounding*furthestLevel })))
	}
	spread := ""
	if of.Levels != nil && of.Levels.Variance > 0 {
		spread = fmt.Sprintf("Given the features, the levels have an estimated standard deviation of %s in %s.", rounded(math.Sqrt(of.Levels.Variance)), s.scale())
	}
	levels = slices.DeleteFunc(levels, func(l level) bool { return !l.standsOut() })
	if len(levels) == 0 {
		return finding{Lead: "No group" + by + " stands out in level.", Text: spread}
	}
	count := len(slices.Compact(slices.Sorted(slices.Values(each.Map(levels, func(l level) string { return l.group.Name })))))
	return finding{Lead: outOf(count, len(of.groups), "group") + by + agree(count, " stands", " stand") + " out in level.", Text: spread + furthest(levels)}
}

func (s *subject) levels(p *sheet) parts {
	if !s.grouped {
		return nil
	}
	return each.Map(s.groupings(), func(of grouping) template.HTML { return p.listing(s.levelListing(of)) })
}

func (s *subject) levelListing(of grouping) *listing {
	levels := s.levelsOf(of)
	l := &listing{Title: "Groups by " + s.label(of.Column), Search: "Search by group", count: len(levels), Intro: "The size of each group.",
		columns: []column{nameColumn("Group"), nameColumn("Class"), {Title: "Rows"}, {Title: "Events"}, {Title: "In the class"},
			errorColumn("Level"), {Title: capital(s.RatioName())}}}
	l.Heading = when(s.Groupings != nil, l.Title)
	if differ(levels) {
		l.plot = &chart.Forest{XLabel: "Level"}
		l.Intro = fmt.Sprintf("How far the groups' predicted %s lies above %s, where every feature is at its mean, from the furthest.%s%s", s.scale(), s.origin(of),
			when(levels[0].SE > 0, " A small group's is drawn towards 0. Each has its standard error, and a line of two each way. "+
				"A level whose line misses 0 is in bold."),
			when(levels[len(levels)-1].thin, fmt.Sprintf(" Groups with fewer than %d rows%s come last, in grey.", riata.FewestRows, when(s.events > 0, " or events"))))
	}
	l.row = func(k int) row {
		own := levels[k]
		height, asRatio := errorCell(&own.Estimate, display.Signed), cell{}
		inClass := cell{}
		if class := slices.Index(s.Labels, own.class); own.class != "" && class < len(own.group.Counts) {
			inClass = countCell(own.group.Counts[class], true)
		}
		height.Strong = own.standsOut()
		if s.RatioName() != "" {
			asRatio = s.pointCell(own.Mean)
		}
		return row{Faint: own.thin, estimate: errorBar(s.label(own.group.Name)+when(own.class != "", ", for "+s.label(own.class)), own.Estimate, StandsOut),
			Cells: []cell{s.nameCell(own.group.Name), s.nameCell(own.class), countCell(own.group.Rows, true), countCell(own.group.Events, s.events > 0),
				inClass, height, asRatio}}
	}
	return l
}
