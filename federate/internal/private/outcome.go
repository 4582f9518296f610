package private

import (
	"cmp"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
	"example.com/riata/internal/data"
	"example.com/riata/internal/family"
	"example.com/riata/internal/mpc"
	"example.com/riata/internal/outcome"
)

// This file reads the outcome and the other roles at the sites that hold them.

func (p *plan) family() *outcome.Family { return p.options.Family.Family() }

// keepsRows reports whether the fit needs the rows in shares, and not only their moments.
func (p *plan) keepsRows() bool { return p.wide() || p.weighted() || !p.family().Squared }

func (p *plan) weighted() bool { return p.roles.Weights != "" }

// shifted reports whether each linear predictor has a part that is not fitted. Under squared loss that is taken from
// the outcome instead. A count is measured in a unit of its own, and so always has one.
func (p *plan) shifted() bool {
	return !p.family().Squared && (p.roles.Offset != "" || p.family().Overdispersed)
}

// effectUnit and lossUnit are what 1 stands for in a coefficient and in the loss. The outcome's unit is that of lambda.
func (f *fit) effectUnit() float64 {
	if f.family().Squared {
		return f.outcome.unit
	}
	return 1
}

func (f *fit) lossUnit() float64 { return f.outcome.unit * f.effectUnit() }

// eventColumn returns the column that says which rows are events, at a site that has it.
func eventColumn(d *riata.Data, fam *outcome.Family) (c riata.Column, held bool) {
	if d == nil || len(d.Outcomes) == 0 || !fam.HasEvents() {
		return c, false
	}
	c = d.Outcomes[0]
	if fam.Survival {
		c = d.Event
	}
	return data.Categories(c, slices.Repeat([]bool{true}, d.Rows)), true
}

// agreeLabels has the sites agree which label is the event. A site of a row split need not have rows with both, and
// that would say much. So the sites name theirs in turn, only until two are known.
func (f *fit) agreeLabels() error {
	if !f.family().HasEvents() {
		return nil
	}
	own, held := eventColumn(f.site.Data, f.family())
	var all []string
	for _, site := range f.outcomeOwners() {
		if len(all) < 2 {
			all = job.SortLabels(append(all, announce(f.session, openLabels, site, f.sites, own.Levels)...))
		}
	}
	if f.site.Data == nil || f.Err() != nil {
		return nil
	}
	name := cmp.Or(f.roles.Event, f.roles.Outcomes[0])
	labels, err := data.EventLabels(name, job.SortLabels(append(all, own.Levels...)), f.family().EventRule(f.options.EventLabel))
	if err != nil {
		return job.Refuse("%v", err)
	}
	f.labels = labels
	for i := 0; held && i < len(own.Codes); i++ {
		f.events = append(f.events, own.Levels[own.Codes[i]] == labels[1])
	}
	return nil
}

func (f *fit) outcomeOwners() []int {
	if f.rowSplit {
		return f.sites
	}
	return []int{f.site.Layout.OutcomeAt}
}

// ownOutcome returns the column that the loss compares with, at a site that has it: the outcome less any offset under
// squared loss, or else the count, or 1 for an event.
func (f *fit) ownOutcome() []float64 {
	d := f.site.Data
	switch {
	case d == nil || len(d.Outcomes) == 0:
		return nil
	case f.family().Squared:
		return job.OwnColumns(d)[len(d.Dense)]
	case !f.family().HasEvents():
		return d.Outcomes[0].Values
	}
	values := make([]float64, len(f.events))
	for i, event := range f.events {
		if event {
			values[i] = 1
		}
	}
	return values
}

// ownColumns returns the site's features, and then its outcome if it has that.
func (f *fit) ownColumns() [][]float64 {
	if f.site.Data == nil {
		return nil
	}
	columns := slices.Clip(f.site.Data.Dense)
	if y := f.ownOutcome(); y != nil {
		columns = append(columns, y)
	}
	return columns
}

// outcomeFrame adapts the outcome's frame to the loss. Only squared loss allows a centre, and events have no unit.
func (f *fit) outcomeFrame(fr frame) frame {
	switch {
	case f.family().Squared:
		return fr
	case f.family().HasEvents():
		return frame{unit: 1}
	}
	return frame{unit: unitOf(exponent(math.Abs(fr.center) + fr.unit))}
}

// The further values that a row may have, beside its shared columns.
const (
	extraWeight = iota
	// extraShift is the offset less the logarithm of the outcome's unit, in doublings, with rowBits places.
	extraShift
	// extraTime is an integer that falls as the time rises, and is odd for an event.
	extraTime
	extraKinds
)

// An extra is a further column, as its holder makes it: one word for each of the site's rows.
type extra struct {
	kind, holder int
	values       []mpc.Word
}

// timeBits bounds an extraTime.
const timeBits = 64

func (f *fit) extras() (extras []extra) {
	d, l := f.site.Data, &f.site.Layout
	add := func(needed bool, kind, holder int, value func(i int) mpc.Word) {
		if !needed {
			return
		}
		one := extra{kind: kind, holder: holder}
		for i := 0; d != nil && (f.rowSplit || holder == f.Self()) && i < d.Rows; i++ {
			one.values = append(one.values, value(i))
		}
		extras = append(extras, one)
	}
	add(f.weighted(), extraWeight, l.WeightsAt, func(i int) mpc.Word { return mpc.Fixed(d.Weights[i]) })
	add(f.shifted(), extraShift, l.OutcomeAt, func(i int) mpc.Word {
		shift := -math.Log2(f.outcome.unit)
		if d.Offset != nil {
			shift += d.Offset[i] / math.Ln2
		}
		return mpc.Nearest(math.Ldexp(shift, rowBits))
	})
	add(f.family().Survival, extraTime, l.OutcomeAt, func(i int) mpc.Word {
		// The bits of floating-point numbers that are not negative are in the same order as the numbers.
		key := mpc.Int(math.MaxInt64 - int(math.Float64bits(math.Abs(d.Outcomes[0].Values[i]))))
		if f.events[i] {
			return key.Add(key).Add(mpc.Int(1))
		}
		return key.Add(key)
	})
	return extras
}

// checkOutcome refuses an outcome, offset or weight that the family or fixed point cannot take. Any value that it quotes is
// for the owner alone.
func checkOutcome(d *riata.Data, o riata.Options) error {
	fam := o.Family.Family()
	if slices.ContainsFunc(d.Weights, func(w float64) bool { return w < minWeight || w > maxWeight }) {
		return job.Refuse("the private protocol needs each weight to be 0 or from %.2g to %g; rescale %q", minWeight, maxWeight, d.Roles.Weights)
	}
	if fam.Survival && o.Ties != riata.Breslow && family.AreCounts(d.Weights) && slices.ContainsFunc(d.Weights, func(w float64) bool { return w > 1 }) {
		return job.Refuse("the private protocol does not support Efron's rule for weights that are counts of rows; give --ties breslow")
	}
	if len(d.Outcomes) == 0 {
		return nil
	}
	if !fam.Squared && slices.ContainsFunc(d.Offset, func(v float64) bool { return math.Abs(v) > maxOffset }) {
		return job.Refuse("the private protocol needs the offset %q to be on the link's scale, and at most %g in size", d.Roles.Offset, maxOffset)
	}
	if c, held := eventColumn(d, fam); held && (len(c.Levels) > 2 || slices.Contains(c.Levels, riata.MissingLevel) || c.Len() != d.Rows) {
		return job.Refuse("its column %q must have one of two labels in every row", cmp.Or(d.Roles.Event, c.Name))
	}
	y := d.Outcomes[0]
	switch {
	case fam.Labelled:
	case y.IsText():
		return job.Refuse("its outcome %q holds text, and the %s family needs numbers", y.Name, fam.Name)
	case fam.Fault != nil && slices.ContainsFunc(y.Values, func(v float64) bool { return fam.Fault(v, math.NaN()) != "" }):
		return job.Refuse("its outcome %q has a negative value, which the %s family does not allow", y.Name, fam.Name)
	}
	return nil
}
