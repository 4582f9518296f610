package release

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/study"
)

// checkRows refuses a small table, or else every small group, cell and level. The other parties hear of the first, and
// of no label, since each describes few rows.
func checkRows(p *job.Party) error {
	d, limits := p.Data, p.Limits()
	if err := checkSize(d.Rows, limits); err != nil {
		return err
	}
	faults := []error{checkGroups(d, limits.MinGroupRows), checkCells(d, limits.MinFoldRows)}
	return errors.Join(append(faults, checkIndicators(p, limits.MinIndicatorRows)...)...)
}

func checkGroups(d *riata.Data, least int) error {
	sizes := make([]int, len(d.Group.Levels))
	for _, g := range d.Group.Codes {
		sizes[g]++
	}
	var small []string
	for g, label := range d.Group.Levels {
		if sizes[g] < least {
			small = append(small, strconv.Quote(label))
		}
	}
	if small == nil {
		return nil
	}
	return naming(OverLimit("min-group-rows", "a group of %q has fewer than %d rows", d.Group.Name, least), "it is", small)
}

// checkIndicators returns a refusal for each column that sets too few rows apart.
func checkIndicators(p *job.Party, least int) []error {
	var columns []string
	indicators := map[string][]string{}
	for _, c := range Disclosed(p) {
		if !c.isRare(least) {
			continue
		}
		columns = append(columns, c.Source)
		if c.Name != c.Source {
			indicators[c.Source] = append(indicators[c.Source], strconv.Quote(c.Name))
		}
	}
	var faults []error
	for _, name := range slices.Compact(columns) {
		faults = append(faults, naming(OverLimit("min-indicator-rows", setsApart, name, least), "the indicator is", indicators[name]))
	}
	return faults
}

// naming adds to a refusal, for the owner alone, the labels that it is about.
func naming(refusal error, lead string, labels []string) error {
	switch len(labels) {
	case 0:
		return refusal
	case 1:
		return fmt.Errorf("%w; %s %s", refusal, lead, labels[0])
	}
	return fmt.Errorf("%w; %s %s, and likewise %s", refusal, lead, labels[0], strings.Join(labels[1:], ", "))
}

const setsApart = "%q sets fewer than %d rows apart from all the others"

// RefuseRare refuses the j-th of the site's Disclosed columns, in the name of the site whose limit it breaks.
func RefuseRare(p *job.Party, j, site, least int) error {
	name := Disclosed(p)[j].Source
	if site != p.Self {
		return p.RefuseFor(site, OverLimit("min-indicator-rows", "%s's column "+setsApart, p.Name(p.Self), name, least))
	}
	refusal := job.WithFeature(p.Data, j, OverLimit("min-indicator-rows", setsApart, name, least))
	if j < len(p.Data.Dense) {
		return fmt.Errorf("%w; it is rare among the rows that matched, so approve again with a larger --merge-rare", refusal)
	}
	return refusal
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
	return slices.IndexFunc(Disclosed(p), func(c Exposed) bool { return c.isRare(least) })
}

func (e Exposed) isRare(least int) bool {
	_, odd := Outsiders(e.Values)
	return odd > 0 && odd < least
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
	sizes := map[cell]int{}
	for i, fold := range d.Fold.Codes {
		c := cell{fold: fold}
		if d.Group.IsText() {
			c.group = d.Group.Codes[i]
		}
		sizes[c]++
	}
	var small []string
	for c, size := range sizes {
		switch label := d.Fold.Levels[c.fold]; {
		case size >= least:
		case d.Group.IsText():
			small = append(small, fmt.Sprintf("%q and %q", label, d.Group.Levels[c.group]))
		default:
			small = append(small, strconv.Quote(label))
		}
	}
	slices.Sort(small)
	switch {
	case small == nil:
		return nil
	case d.Group.IsText():
		refusal := OverLimit("min-fold-rows", "a fold of %q has fewer than %d rows of a group of %q", d.Fold.Name, least, d.Group.Name)
		return naming(refusal, "they are", small)
	}
	return naming(OverLimit("min-fold-rows", "a fold of %q has fewer than %d of the site's rows", d.Fold.Name, least), "it is", small)
}

// Outsiders counts the observed values that differ from the leader, which most of them share, or all of them
// if there is no such value or no other. A column with few outsiders describes those rows, whatever its type:
// the mean of one that is observed once is that row's value.
func Outsiders(values []float64) (leader float64, odd int) {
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
	odd = observed
	for _, v := range values {
		if v == leader {
			odd--
		}
	}
	if odd == 0 || 2*odd >= observed {
		return leader, observed
	}
	return leader, odd
}
