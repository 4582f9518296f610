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
	// cellOf is each row's cell at a party that deals rows. It alone is not public, unless nobody knows whose the rows are.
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

// thin reports whether the fullest model has so few rows for each term that its small lambdas are slow, and seldom wanted.
func (p *plan) thin() bool {
	const rowsPerTerm = 4
	if math.IsInf(p.taus[0], 1) {
		return p.rows < rowsPerTerm*p.width()
	}
	return p.rows < rowsPerTerm*p.width()*len(p.groups)
}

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
	for k := 0; f.hidden && f.site.Layout.FoldAt != job.Nowhere && f.folds > 0 && k < len(f.site.Hidden.Strata); k++ {
		foldLabels = append(foldLabels, f.site.Hidden.Strata[k].Fold)
	}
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
		if f.folds > 0 && !f.hidden {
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
func (f *fit) fillsInShares() bool {
	return f.folds > 0 || f.rowSplit || f.hidden || f.site.Layout.Hidden > 0 || f.weighted()
}

// featuresOf returns the run of features that a party holds.
func (f *fit) featuresOf(party int) (first, count int) {
	widths := f.site.Layout.SiteFeatures
	if !f.rowSplit {
		first = total(widths[:party])
	}
	return first, widths[party]
}

func total(counts []int) int {
	sum := 0
	for _, count := range counts {
		sum += count
	}
	return sum
}
