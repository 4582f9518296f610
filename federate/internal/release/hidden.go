package release

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"

	"example.com/riata/federate/internal/job"
)

// After a hidden join a site knows only that so many of its people are in the study. This file holds the rules' forms
// for that case. Each refuses whatever might break its exact form.

// A subset says how many of a cohort were in a study, where the site does not know which.
type subset struct {
	Rows int `json:"rows"`
	// Selection is the job.Hidden's. Two subsets with the same one are the same people.
	Selection string `json:"selection"`
	// Groups and Folds count the rows under each of the cohort's codes, if those sizes were opened.
	Groups []int `json:"groups,omitempty"`
	Folds  []int `json:"folds,omitempty"`
}

func subsetOf(p *job.Party) *subset {
	if !p.Unsure() {
		return nil
	}
	h, d := p.Hidden, p.Data
	s := &subset{Rows: h.Rows, Selection: h.Selection}
	if len(h.Strata) > 0 && d.Group.IsText() {
		s.Groups = h.GroupRows(d.Group.Levels)
	}
	if len(h.Strata) > 0 && h.Strata[0].Fold != "" && d.Fold.IsText() {
		s.Folds = h.Count(d.Fold.Levels, func(s job.Stratum) string { return s.Fold })
	}
	return s
}

// Counted holds the joined rows' number to the owner's limits. It comes before anything else about them is opened.
func Counted(p *job.Party) error {
	if p.Data == nil {
		return nil
	}
	if err := checkSize(p.Hidden.Rows, p.Limits()); err != nil {
		return err
	}
	return consult(p.Site, func(l *ledger) error { return l.compare(p) })
}

// Divided records the sizes of the site's groups and folds among the joined rows, before it tells the others.
func Divided(p *job.Party) error {
	return amend(p.Site, func(l *ledger) error {
		if err := l.compare(p); err != nil {
			return err
		}
		l.enter(l.record(p), p)
		return nil
	})
}

// A portion is so many people, who are among those of a cohort with one code, or among all of them.
type portion struct {
	*cohort
	codes      []int32
	code, size int
}

func (c *cohort) size() int {
	if c.Subset != nil {
		return c.Subset.Rows
	}
	size := 0
	for _, people := range c.Keys {
		size = len(people)
	}
	return size
}

// portions returns the sets whose totals a study of so many of the cohort's people gives out: all, each group and each fold.
func (c *cohort) portions(rows int) []portion {
	all := []portion{{cohort: c, size: rows}}
	for k, codes := range [][]int32{c.Groups, c.Folds} {
		var sizes []int
		if c.Subset != nil {
			sizes = [][]int{c.Subset.Groups, c.Subset.Folds}[k]
		} else if len(codes) > 0 {
			sizes = make([]int, slices.Max(codes)+1)
			for _, code := range codes {
				sizes[code]++
			}
		}
		for code, size := range sizes {
			if size > 0 {
				all = append(all, portion{c, codes, code, size})
			}
		}
	}
	return all
}

func (p portion) keys(view string) keys {
	if p.codes == nil {
		return p.Keys[view]
	}
	var own keys
	for i, key := range p.Keys[view] {
		if int(p.codes[i]) == p.code {
			own = append(own, key)
		}
	}
	return own
}

func (c *cohort) sameSelection(other *cohort) bool {
	return c.Subset != nil && other.Subset != nil && c.Subset.Selection == other.Subset.Selection
}

// mayBeClose reports whether two portions could differ by some people, but by fewer than least.
func (p portion) mayBeClose(q portion, least int) bool {
	if distance(p.size, q.size) >= least || p.sameSelection(q.cohort) && p.keys(job.ByID).distance(q.keys(job.ByID)) == 0 {
		return false
	}
	for view := range p.Keys {
		if p.overlapsIn(view, q.cohort) && p.size+q.size-2*p.keys(view).shared(q.keys(view)) < least {
			return true
		}
	}
	return false
}

func (l *ledger) hasSubsets() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(l.Cohorts)), func(c *cohort) bool { return c != nil && c.Subset != nil })
}

// compareSizes is singlesOut where the site does not know who is in one of the sets. It goes by their sizes.
func (l *ledger) compareSizes(people *cohort, rows, least int) error {
	if len(l.Cohorts) == 0 || people.Subset == nil && !l.hasSubsets() {
		return nil
	}
	if l.fitted()[people.digest()] && rows == people.size() {
		return nil
	}
	mine, sizes := people.portions(rows), map[string]int{}
	unsure, repeated := people.Subset != nil, false
	for _, disclosures := range l.about(people) {
		for _, d := range disclosures {
			other := l.Cohorts[d.Cohort]
			size, name := min(d.Rows, other.size()), d.Cohort
			if other.Subset != nil {
				unsure, name = true, other.Subset.Selection
			} else if people.Subset == nil {
				repeated = repeated || people.Keys[job.ByID].distance(other.Keys[job.ByID]) == 0
				sizes[name] = size
				continue
			}
			sizes[name], repeated = size, repeated || people.sameSelection(other)
			for _, theirs := range other.portions(size) {
				if slices.ContainsFunc(mine, func(p portion) bool { return p.mayBeClose(theirs, least) }) {
					return mayBeTooClose(least)
				}
			}
		}
	}
	if unsure && !repeated && addsUp(rows, slices.Collect(maps.Values(sizes)), least) {
		return mayBeTooClose(least)
	}
	return nil
}

func mayBeTooClose(least int) error {
	return OverLimit("min-difference", "going by their numbers, these people, or a group or fold of them, may differ by fewer than %d from "+
		"those of results that have already left the site, and comparing the results would reveal the difference", least)
}

// addsUp reports whether adding and subtracting two or more of the sizes comes within least of a target.
func addsUp(target int, sizes []int, least int) bool {
	var single []int
	several := map[int]bool{}
	for _, size := range sizes {
		for _, sum := range slices.AppendSeq(slices.Clone(single), maps.Keys(several)) {
			if distance(target, sum+size) < least || distance(target, sum-size) < least || len(several) > maxBranches {
				return true
			}
			several[sum+size], several[sum-size] = true, true
		}
		single = append(single, size, -size)
	}
	return false
}

// NoDiscord is above the discord of any column.
const NoDiscord = 1 << 50

// LeastDiscord returns how many ordered pairs of a column's rows must differ for it to have some Entropy, if it has at
// most so many rows, or NoDiscord if no number would do. For a given discord, the entropy is least where all values but
// one are equally common (Harremoës and Topsøe 2001). So the bound is exact for a flag.
func LeastDiscord(rows int, bits float64) int {
	entropy := func(commonest int) float64 {
		return logFactorial(rows) - float64(rows/commonest)*logFactorial(commonest) - logFactorial(rows%commonest)
	}
	commonest := sort.Search(rows, func(k int) bool { return entropy(k+1) < bits })
	if commonest == 0 {
		return NoDiscord
	}
	rest := rows % commonest
	return rows*rows - rows/commonest*commonest*commonest - rest*rest
}

// ofSubset gives a census of all the site's rows the entropies of the joined ones. The site knows only the least of
// those, and takes every column to have it.
func (c census) ofSubset(p *job.Party) census {
	// The poorest in the whole table is the best guess at the one to name.
	slices.SortStableFunc(c.discrete, func(a, b column) int { return cmp.Compare(a.entropy/a.Share, b.entropy/b.Share) })
	if p.Hidden.Entropy < Unlimited && !slices.ContainsFunc(c.discrete, func(one column) bool { return !one.Group }) {
		for _, exposed := range Disclosed(p) {
			c.discrete = append(c.discrete, column{Name: exposed.Name, Counts: digest("%q", exposed.Name), Share: exposed.Share, source: exposed.Source})
		}
	}
	for k := range c.discrete {
		one := &c.discrete[k]
		one.entropy = math.Floor(p.Hidden.Entropy) * one.Share
		if one.Group {
			one.entropy = Entropy(p.Hidden.GroupRows(p.Data.Group.Levels)...)
		}
	}
	c.discrete = slices.DeleteFunc(c.discrete, func(one column) bool {
		return one.entropy >= Unlimited || one.Group && len(p.Layout.Groups) < 2
	})
	return c
}
