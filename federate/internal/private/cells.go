package private

import (
	"slices"

	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/release"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/tune"
)

// A card is what decides a row's cell: its group and its class, and its fold if a column gives that.
type card struct{ group, class, fold int }

// dealers returns the parties that know which cell their rows are in.
func (f *fit) dealers() []int {
	if f.rowSplit {
		return f.sites
	}
	if l := &f.site.Layout; max(l.GroupAt, l.FoldAt) != job.Nowhere {
		return []int{max(l.GroupAt, l.FoldAt)}
	}
	return []int{f.site.Layout.OutcomeAt}
}

func (f *fit) agreeCells(foldLabels []string) error {
	f.cells, f.siteCells = make([]int, len(f.groups)*f.cellsPerGroup()), make([][]int, len(f.everyone))
	if f.hidden {
		return f.dealStrata(foldLabels)
	}
	var cards []card
	if slices.Contains(f.dealers(), f.Self()) {
		cards = f.ownCards(foldLabels)
	}
	events, before := f.agreeEvents(cards)
	for _, party := range f.dealers() {
		var counts []int
		if party == f.Self() {
			if err := f.deal(cards, events, before); err != nil {
				return err
			}
			counts = f.countCells()
		}
		counts = f.announceCounts(party, counts, len(f.cells))
		if total(counts) != f.site.Layout.SiteRows[party] {
			f.malformed(party)
			return f.Err()
		}
		f.siteCells[party] = counts
		for cell, count := range counts {
			f.cells[cell] += count
		}
	}
	return f.checkFolds()
}

// announceCounts returns zeros after a failure.
func (f *fit) announceCounts(party int, counts []int, n int) []int {
	counts = announce(f.session, openPlan, party, f.everyone, counts)
	if len(counts) != n || slices.Min(counts) < 0 || slices.Max(counts) > f.rows {
		f.malformed(party)
		return make([]int, n)
	}
	return counts
}

func (f *fit) countCells() []int {
	counts := make([]int, len(f.cells))
	for _, cell := range f.cellOf {
		counts[cell]++
	}
	return counts
}

func (p *plan) groupNumbers() map[string]int {
	numbers := map[string]int{}
	for g, group := range p.groups {
		numbers[group.Name] = g
	}
	return numbers
}

// dealStrata deals the rows of a hidden join, which every party can, since their order is public.
func (f *fit) dealStrata(foldLabels []string) error {
	cards, numbers := make([]card, 0, f.rows), f.groupNumbers()
	for _, s := range f.site.Hidden.Strata {
		cards = append(cards, slices.Repeat([]card{{numbers[s.Group], s.Class, slices.Index(foldLabels, s.Fold)}}, s.Rows)...)
	}
	if err := f.deal(cards, f.countEvents(cards), [2]int{}); err != nil {
		return err
	}
	f.cells = f.countCells()
	return f.checkFolds()
}

func (f *fit) ownCards(foldLabels []string) []card {
	d, numbers := f.site.Data, f.groupNumbers()
	var classes []int
	if !f.rowSplit || f.poolsClasses() {
		classes = f.site.Classes()
	}
	foldOf := make([]int, len(d.Fold.Levels))
	for code, label := range d.Fold.Levels {
		foldOf[code] = slices.Index(foldLabels, label)
	}
	cards := slices.Repeat([]card{{fold: -1}}, d.Rows)
	for i := range cards {
		if d.Group.IsText() {
			cards[i].group = numbers[d.Group.Levels[d.Group.Codes[i]]]
		}
		if classes != nil {
			cards[i].class = classes[i]
		}
		if len(foldLabels) > 0 {
			cards[i].fold = foldOf[d.Fold.Codes[i]]
		}
	}
	return cards
}

// poolsClasses reports whether every site of a row split would deal by class.
func (f *fit) poolsClasses() bool {
	return f.rowSplit && !slices.ContainsFunc(f.sites, func(site int) bool { return !f.site.DealsByClass(f.limits[site].MaxBitShare) })
}

func (f *fit) countEvents(cards []card) []int {
	events := make([]int, len(f.groups))
	for _, c := range cards {
		events[c.group] += c.class
	}
	return events
}

// agreeEvents returns the events in each group and, where the sites deal one group in turn, the rows of each class at
// those before this one.
func (f *fit) agreeEvents(cards []card) (events []int, before [2]int) {
	events = f.countEvents(cards)
	inTurn := f.rowSplit && f.site.Layout.GroupAt == job.Nowhere
	if inTurn {
		before[0] = total(f.site.Layout.SiteRows[:f.Self()])
	}
	if !f.poolsClasses() {
		return events, before
	}
	all := make([]int, len(events))
	for _, site := range f.sites {
		if site == f.Self() && inTurn {
			before = [2]int{before[0] - all[0], all[0]}
		}
		for g, count := range f.announceCounts(site, events, len(events)) {
			all[g] += count
		}
	}
	return all, before
}

// deal puts each row in the cell that riata.Fit would give it in the joined table.
func (f *fit) deal(cards []card, events []int, before [2]int) error {
	sizes := map[tune.Key]tune.Size{}
	for g, group := range f.groups {
		for class, rows := range []int{group.Rows - events[g], events[g]} {
			if rows > 0 {
				sizes[tune.Key{Group: group.Name, Class: class}] = tune.Size{Rows: rows, First: g} // the true order of first rows is secret
			}
		}
	}
	dealer, err := engine.PlanFolds(f.options).Dealer(sizes)
	if err != nil && f.folds > 0 {
		return job.Refuse("%v", err)
	}
	for class, rows := range before {
		if rows > 0 && f.folds > 0 {
			dealer.Stratum("", class).Dealt = rows
		}
	}
	f.cellOf = make([]int32, len(cards))
	for i, c := range cards {
		if c.fold < 0 && f.folds > 0 {
			c.fold = dealer.Stratum(f.groups[c.group].Name, c.class).Next()
		}
		f.cellOf[i] = int32(c.group*f.cellsPerGroup() + max(0, c.fold))
	}
	return nil
}

// foldRows counts the rows that a fold holds out.
func (p *plan) foldRows(fold int) int {
	rows := 0
	for g := range p.groups {
		rows += p.cells[g*p.folds+fold]
	}
	return rows
}

func (f *fit) checkFolds() error {
	for cell, rows := range f.cells {
		if g := f.groups[cell/f.cellsPerGroup()]; f.folds > 0 && rows == g.Rows {
			return job.Refuse("the private protocol does not support a fold that holds out a whole group, as one does %q", g.Name)
		}
	}
	for fold := range f.folds {
		rows, least := f.foldRows(fold), max(1, f.limits[f.Self()].MinFoldRows)
		if rows < least && f.site.Data != nil {
			return release.OverLimit("min-fold-rows", "one of the %d folds has fewer than %d rows; use fewer folds", f.folds, least)
		}
		if float64(f.rows-rows) < minTrainingShare*float64(f.rows) {
			return job.Refuse("a fold holds out %d of the %d rows, which leaves the private protocol too few to train on", rows, f.rows)
		}
	}
	return nil
}
