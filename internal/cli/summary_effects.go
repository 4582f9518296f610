package cli

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"example.com/riata"
	"example.com/riata/internal/display"
)

// A ranked is an effect with the size of its own term, common or deviation, per standard deviation of the feature.
type ranked struct {
	riata.Effect
	size float64
}

// rank returns a model's effects, the largest first.
func rank(m *riata.Model) (terms []ranked) {
	effects := m.Effects()
	for _, part := range m.ByClass() {
		for _, own := range append([]riata.Effects{part.Common}, part.Deviations...) {
			for _, t := range m.Trends(own) { // in the order of the effects
				e := effects[len(terms)]
				if !t.Curved && !math.IsNaN(e.SD) {
					t.Size = t.Slope * e.SD
				}
				terms = append(terms, ranked{e, math.Abs(t.Size)})
			}
		}
	}
	slices.SortStableFunc(terms, func(a, b ranked) int { return cmp.Compare(b.size, a.size) })
	return terms
}

func apart(terms []ranked) (common, deviations []ranked) {
	for _, t := range terms {
		if t.Group == "" {
			common = append(common, t)
		} else {
			deviations = append(deviations, t)
		}
	}
	return common, deviations
}

func (t ranked) support() (riata.Term, riata.Support) { return t.Term, t.Support }

// supported returns the terms that may be shown, with short labels for their names.
func supported(terms []ranked) ([]ranked, map[string]string) {
	terms = slices.DeleteFunc(slices.Clone(terms), func(t ranked) bool { return t.Thin })
	return terms, termLabels(terms, func(t ranked) riata.Term { return t.Term })
}

func termLabels[T any](items []T, term func(T) riata.Term) map[string]string {
	var all []string
	for _, item := range items {
		all = append(all, term(item).Feature, term(item).Group, term(item).Class)
	}
	return display.Labels(all)
}

func (t ranked) name(labels map[string]string) string {
	if t.Curved {
		return labels[t.Feature] + " (curve)"
	}
	return labels[t.Feature]
}

// printThin counts the terms that a list leaves out, and names them if they are few.
func printThin[T any](w io.Writer, terms []T, of func(T) (riata.Term, riata.Support)) {
	const few = 3
	var thin []string
	for _, t := range terms {
		switch term, support := of(t); {
		case !support.Thin:
		case term.Group == "":
			thin = append(thin, display.Shorten(term.Feature))
		default:
			thin = append(thin, display.Shorten(term.Feature)+" in "+display.Shorten(term.Group))
		}
	}
	which := display.Thousands(len(thin))
	if len(thin) <= few {
		which = strings.Join(thin, ", ")
	}
	if thin != nil {
		linef(w, "Not ranked, as they rest on fewer than %d carriers or events: %s", riata.FewestRows, which)
	}
}

// carriers is empty where they are not known, and for a number that is seldom 0.
func carriers(s riata.Support, indicator bool) string {
	if s.Rows == 0 || !indicator && 2*s.Carriers > s.Rows {
		return ""
	}
	return display.Thousands(s.Carriers)
}

func printCommon(w io.Writer, m *riata.Model, effects []ranked, top int) {
	title := "Effects"
	if m.Roles.Group != "" {
		title = "Effects common to all groups"
	}
	all, _ := apart(effects)
	linef(w, "")
	if len(all) == 0 {
		linef(w, "%s: none", title)
		return
	}
	terms, labels := supported(all)
	linef(w, "%s: %s%s", title, display.Thousands(len(all)), shown(top, len(terms), "largest"))
	printEffects(w, m, terms[:min(top, len(terms))], labels)
	printThin(w, all, ranked.support)
}

// printEffects lists total effects. Their intervals go with the ratio, where the family has one.
func printEffects(w io.Writer, m *riata.Model, terms []ranked, labels map[string]string) {
	if len(terms) == 0 {
		return
	}
	list := newGrid("lllrrlrrrrl", "group", "feature", "class", "effect", "95% interval", "against", "per SD", m.RatioName(), "carriers", "events", "")
	for _, t := range terms {
		var interval, against, perSD, events, bar string
		if (m.RatioName() == "" || m.Classes != nil) && !math.IsNaN(t.Lower) {
			interval = display.Signed(t.Lower) + " to " + display.Signed(t.Upper)
			against = display.Shorten(t.Against)
		}
		if !math.IsNaN(t.PerSD) {
			perSD = display.Signed(t.PerSD)
		}
		carried := carriers(t.Support, t.Indicator)
		if carried != "" && t.Events > 0 {
			events = display.Thousands(t.Events)
		}
		if t.Group == "" {
			bar = meter(t.size / terms[0].size)
		}
		ratio := display.Estimate(t.Ratio, t.RatioLower, t.RatioUpper, true)
		if t.Curved || m.Classes != nil { // a curve has no one ratio, and a class has one against each other class
			ratio = ""
		}
		list.add(labels[t.Group], t.name(labels), labels[t.Class], display.Signed(t.Estimate), interval, against, perSD, ratio, carried, events, bar)
	}
	list.print(w)
	if m.Options.Intervals && slices.ContainsFunc(terms, func(t ranked) bool { return math.IsNaN(t.Lower) && !t.Curved }) {
		linef(w, "An effect has no interval where the rows set it no limit, or cannot tell it from another or from its group's level.")
		if m.Classes != nil {
			linef(w, "Nor has a class's, where the feature has an effect in every class.")
		}
	}
}

func printDeviations(w io.Writer, m *riata.Model, effects []ranked, top int) {
	_, all := apart(effects)
	linef(w, "")
	if len(all) == 0 {
		linef(w, "Deviations: none; every group has the common effects")
		return
	}
	counts := map[string]int{}
	for _, t := range all {
		counts[t.Group]++
	}
	terms, labels := supported(all)
	groups, largest := byGroup(terms, labels)
	listed := 2 * top // a group takes one line, and most studies should see all of theirs
	linef(w, "Deviations from them: %s, in %s of %s%s", display.Thousands(len(all)), display.Thousands(len(counts)),
		display.Counted(len(m.Groups), "group"), shown(listed, len(groups), "groups with the largest"))
	score := ""
	if m.CV != nil {
		score = string(m.CV.Score)
	}
	list := newGrid("lrrrl", "group", "rows", score, "count", "largest (ranked per SD)")
	for _, name := range groups[:min(listed, len(groups))] {
		group, heldOut := m.Groups[slices.IndexFunc(m.Groups, func(g riata.Group) bool { return g.Name == name })], ""
		if group.Error != nil {
			heldOut = display.Rounded(group.Error.Mean, 3)
		}
		list.add(labels[name], display.Thousands(group.Rows), heldOut, display.Thousands(counts[name]), strings.Join(largest[name], ", "))
	}
	if len(groups) > 0 {
		list.print(w)
	}
	printThin(w, all, ranked.support)
	if m.Options.Intervals && len(terms) > 0 {
		linef(w, "")
		linef(w, "Total effects where a group deviates%s", shown(top, len(terms), "largest deviations"))
		printEffects(w, m, terms[:min(top, len(terms))], labels)
	}
}

// byGroup lists the groups in the order of their largest deviations, and describes a few of each one's.
func byGroup(terms []ranked, labels map[string]string) (groups []string, largest map[string][]string) {
	const named = 3
	largest = map[string][]string{}
	for _, t := range terms {
		if largest[t.Group] == nil {
			groups = append(groups, t.Group)
		}
		if len(largest[t.Group]) == named {
			continue
		}
		text := t.name(labels) + " " + display.Signed(t.Deviation)
		if t.Class != "" {
			text += " for " + labels[t.Class]
		}
		if carriers(t.Support, t.Indicator) != "" {
			text += fmt.Sprintf(" (%s)", display.Counted(t.Carriers, "carrier"))
		}
		largest[t.Group] = append(largest[t.Group], text)
	}
	return groups, largest
}
