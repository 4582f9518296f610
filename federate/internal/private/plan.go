package private

import (
	"cmp"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/release"
	"example.com/riata/federate/study"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/names"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/tune"
)

// A plan is all that the parties know in common about a fit. Every message's size follows from it and
// from the pass bits.
//
// The shared columns are the features, a column of ones, the outcome and then, for each feature in
// gaps, a column that marks the rows in which it was observed. A cell is the rows of one group and fold.
type plan struct {
	options        riata.Options
	roles          riata.Roles
	rows, features int
	groups         []riata.Group
	taus           []float64
	// folds is 0 where nothing is cross-validated.
	folds int
	// gaps lists the features with missing values, which each view fills in with its own mean.
	gaps []int
	// common and deviation are the features' penalty factors.
	common, deviation []float64
	// siteCells holds the rows in each cell at each party that deals rows to cells, and cells their sum.
	siteCells [][]int
	cells     []int
	// limits holds each party's.
	limits []study.Limits
	// cellOf is each row's cell at a party that deals rows. It alone is not public.
	cellOf []int32
}

func (p *plan) ones() int     { return p.features }
func (p *plan) response() int { return p.features + 1 }

// width counts the columns of the model, and sharedWidth those that are shared.
func (p *plan) width() int       { return p.features + 2 }
func (p *plan) sharedWidth() int { return p.width() + len(p.gaps) }

func (p *plan) cellsPerGroup() int { return max(1, p.folds) }

// observed returns the shared column that marks where column j was observed.
func (p *plan) observed(j int) int {
	if k, found := slices.BinarySearch(p.gaps, j); found {
		return p.width() + k
	}
	return p.ones()
}

// wide reports whether multiplying by the rows costs less than by each group's Gram matrix.
func (p *plan) wide() bool { return len(p.groups)*p.width() > 2*p.rows }

// outline returns the part of the plan that needs no message.
func outline(p *job.Party) *plan {
	l := &p.Layout
	out := &plan{options: searchOptions(p.Study.Options).WithDefaults(), roles: p.Study.Roles, rows: l.Rows, features: l.Features}
	out.options.NoIntercept = out.options.NoIntercept && !out.family().Survival // which has none, and still centres
	for _, g := range l.Groups {
		out.groups = append(out.groups, riata.Group{Name: g.Name, Rows: g.Rows, Weight: float64(g.Rows)})
	}
	out.taus = engine.Taus(out.options, out.groups, spec.CrossValidates(out.options))
	if spec.CrossValidates(out.options) {
		out.folds = min(out.options.Folds, l.Rows)
	}
	out.common, out.deviation = slices.Repeat([]float64{1}, l.Features), slices.Repeat([]float64{1}, l.Features)
	return out
}

// A declaration is a party's contribution to the plan.
type declaration struct {
	Limits study.Limits
	// Gaps numbers the site's own features.
	Gaps       []int
	FoldLabels []string
}

func (f *fit) agreePlan() error {
	f.plan = outline(f.site)
	if err := spec.CheckGroups(f.options, (&riata.Model{Groups: f.groups}).GroupNames()); err != nil {
		return job.Refuse("%v", err)
	}
	var foldLabels []string
	mine := f.declare()
	for _, party := range f.everyone {
		d := announce(f.session, openPlan, party, f.everyone, mine)
		first, count := f.featuresOf(party)
		for _, j := range d.Gaps {
			if j < 0 || j >= count {
				f.malformed(party)
			}
			f.gaps = append(f.gaps, first+j)
		}
		f.limits, foldLabels = append(f.limits, d.Limits.WithDefaults(f.site.Study)), append(foldLabels, d.FoldLabels...)
	}
	slices.Sort(f.gaps)
	f.gaps = slices.Compact(f.gaps)
	names.Sort(foldLabels)
	foldLabels = slices.Compact(foldLabels)
	if len(foldLabels) > 0 {
		f.folds = len(foldLabels)
	}
	if err := cmp.Or(f.failure(), release.Respect(f.site, f.limits), f.agreeFactors()); err != nil {
		return err
	}
	return f.agreeCells(foldLabels)
}

func (f *fit) declare() declaration {
	d := declaration{Limits: f.site.Approval.Limits}
	if data := f.site.Data; data != nil && f.fillsInShares() {
		if f.folds > 0 {
			d.FoldLabels = data.Fold.Levels
		}
		for j, values := range data.Dense {
			if slices.ContainsFunc(values, math.IsNaN) {
				d.Gaps = append(d.Gaps, j)
			}
		}
	}
	return d
}

// fillsInShares reports whether no site alone knows the mean that stands in for a missing value.
func (f *fit) fillsInShares() bool { return f.folds > 0 || f.rowSplit || f.site.Layout.Hidden > 0 || f.weighted() }

// featuresOf returns the run of features that a party holds.
func (f *fit) featuresOf(party int) (first, count int) {
	widths := f.site.Layout.SiteFeatures
	if !f.rowSplit {
		first = total(widths[:party])
	}
	return first, widths[party]
}

// dealers returns the parties that know which cell their rows are in.
func (f *fit) dealers() []int {
	if f.rowSplit {
		return f.sites
	}
	if l := &f.site.Layout; max(l.GroupAt, l.FoldAt) != job.Nowhere {
		return []int{max(l.GroupAt, l.FoldAt)}
	}
	if f.site.Layout.Hidden > 0 {
		return []int{f.site.Layout.OutcomeAt}
	}
	return []int{f.chooser}
}

func (f *fit) agreeCells(foldLabels []string) error {
	f.cells, f.siteCells = make([]int, len(f.groups)*f.cellsPerGroup()), make([][]int, len(f.everyone))
	for _, party := range f.dealers() {
		counts := make([]int, len(f.cells))
		if party == f.Self() {
			if err := f.deal(foldLabels); err != nil {
				return err
			}
			for _, cell := range f.cellOf {
				counts[cell]++
			}
		}
		counts = announce(f.session, openPlan, party, f.everyone, counts)
		if len(counts) != len(f.cells) || slices.Min(counts) < 0 || slices.Max(counts) > f.rows || total(counts) != f.site.Layout.SiteRows[party] {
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

// deal puts each of the site's rows in the cell that riata.Fit would give it in the joined table.
func (f *fit) deal(foldLabels []string) error {
	d, sizes := f.site.Data, map[tune.Key]tune.Size{}
	for g, group := range f.groups {
		sizes[tune.Key{Group: group.Name}] = tune.Size{Rows: group.Rows, First: g} // the true order of first rows is secret
	}
	dealer, err := engine.PlanFolds(f.options).Dealer(sizes)
	if err != nil && f.folds > 0 {
		return job.Refuse("%v", err)
	}
	if f.rowSplit && !d.Group.IsText() && f.folds > 0 {
		dealer.Stratum("", 0).Dealt = total(f.site.Layout.SiteRows[:f.Self()])
	}
	groupOf, foldOf := make([]int, len(d.Group.Levels)), make([]int, len(d.Fold.Levels))
	for code, label := range d.Group.Levels {
		groupOf[code] = slices.IndexFunc(f.groups, func(g riata.Group) bool { return g.Name == label })
	}
	for code, label := range d.Fold.Levels {
		foldOf[code] = slices.Index(foldLabels, label)
	}
	f.cellOf = make([]int32, d.Rows)
	for i := range f.cellOf {
		group, fold := 0, 0
		if d.Group.IsText() {
			group = groupOf[d.Group.Codes[i]]
		}
		if len(foldLabels) > 0 {
			fold = foldOf[d.Fold.Codes[i]]
		} else if f.folds > 0 {
			fold = dealer.Stratum(f.groups[group].Name, 0).Next()
		}
		f.cellOf[i] = int32(group*f.cellsPerGroup() + fold)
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

func total(counts []int) int {
	sum := 0
	for _, count := range counts {
		sum += count
	}
	return sum
}
