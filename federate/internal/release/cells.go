package release

import (
	"fmt"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/study"
)

// checkRows refuses a small table, group, cell or level. It keeps their labels from the other parties, since
// each describes few rows.
func checkRows(p *job.Party) error {
	d, limits := p.Data, p.Limits()
	if err := checkSize(d.Rows, limits); err != nil {
		return err
	}
	sizes := make([]int, len(d.Group.Levels))
	for _, g := range d.Group.Codes {
		sizes[g]++
	}
	if g := slices.IndexFunc(sizes, func(rows int) bool { return rows < limits.MinGroupRows }); g >= 0 {
		refusal := OverLimit("min-group-rows", "a group of %q has fewer than %d rows", d.Group.Name, limits.MinGroupRows)
		return fmt.Errorf("%w; it is %q", refusal, d.Group.Levels[g])
	}
	if err := checkCells(d, limits.MinFoldRows); err != nil {
		return err
	}
	least := limits.MinIndicatorRows
	if j := firstRare(p, least); j >= 0 {
		return RefuseRare(p, j, p.Self, least)
	}
	return nil
}

// RefuseRare refuses the j-th of the site's Disclosed columns, in the name of the site whose limit it breaks.
func RefuseRare(p *job.Party, j, site, least int) error {
	const rare = "%q sets fewer than %d rows apart from all the others"
	name := Disclosed(p)[j].Source
	if site != p.Self {
		return p.RefuseFor(site, OverLimit("min-indicator-rows", "%s's column "+rare, p.Name(p.Self), name, least))
	}
	return job.WithFeature(p.Data, j, OverLimit("min-indicator-rows", rare, name, least))
}

// Respect holds the site's columns to every other site's limit too. In a column split, the coefficient of a
// column that sets one person apart is that person's value at another site.
func Respect(p *job.Party, limits []study.Limits) error {
	if p.Data == nil || p.Study.Split == study.Rows || p.Unsure() { // a hidden join has done so
		return nil
	}
	for _, site := range p.Study.DataSites() {
		least := limits[site].MinIndicatorRows
		if least <= p.Limits().MinIndicatorRows {
			continue
		}
		if j := firstRare(p, least); j >= 0 {
			return RefuseRare(p, j, site, least)
		}
	}
	return nil
}

// firstRare returns the first column that sets some rows apart, but too few, or -1.
func firstRare(p *job.Party, least int) int {
	return slices.IndexFunc(Disclosed(p), func(c Exposed) bool {
		odd := outsiders(c.Values)
		return odd > 0 && odd < least
	})
}

func checkSize(rows int, limits study.Limits) error {
	if rows < limits.MinRows {
		return OverLimit("min-rows", "the fit would use %d of the site's rows, and it needs %d", rows, limits.MinRows)
	}
	return nil
}

// checkCells guards the table of groups by the labels of a fold column, which every party is told.
func checkCells(d *riata.Data, least int) error {
	type cell struct{ group, fold int32 }
	cells := make([]cell, len(d.Fold.Codes))
	sizes := map[cell]int{}
	for i, fold := range d.Fold.Codes {
		cells[i].fold = fold
		if d.Group.IsText() {
			cells[i].group = d.Group.Codes[i]
		}
		sizes[cells[i]]++
	}
	i := slices.IndexFunc(cells, func(c cell) bool { return sizes[c] < least })
	if i < 0 {
		return nil
	}
	label := d.Fold.Levels[cells[i].fold]
	if !d.Group.IsText() {
		return fmt.Errorf("%w; it is %q", OverLimit("min-fold-rows", "a fold of %q has fewer than %d of the site's rows", d.Fold.Name, least), label)
	}
	refusal := OverLimit("min-fold-rows", "a fold of %q has fewer than %d rows of a group of %q", d.Fold.Name, least, d.Group.Name)
	return fmt.Errorf("%w; they are %q and %q", refusal, label, d.Group.Levels[cells[i].group])
}

// outsiders counts the observed values that differ from the one that most of them share, or all of them
// if there is no such value or no other. A column with few outsiders describes those rows, whatever its type:
// the mean of one that is observed once is that row's value.
func outsiders(values []float64) int {
	var leader float64
	lead, observed := 0, 0
	for _, v := range values {
		switch {
		case math.IsNaN(v):
			continue
		case lead == 0:
			leader, lead = v, 1
		case v == leader:
			lead++
		default:
			lead--
		}
		observed++
	}
	odd := observed
	for _, v := range values {
		if v == leader {
			odd--
		}
	}
	if odd == 0 || 2*odd >= observed {
		return observed
	}
	return odd
}
