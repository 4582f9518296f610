package private

import (
	"math"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
	"example.com/riata/internal/mpc"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/tune"
)

// common is the group of a term that all groups share.
const common = -1

// A term is one coefficient. Its column is a feature or the ones.
type term struct {
	group, column int
	// factor is the term's penalty weight, before any s_g. It is 0 for a free term.
	factor float64
}

// terms lists the coefficients of one model, and where each group finds its own.
type terms struct {
	list []term
	// commonAt[j] and ownAt[g*width+j] are places in list, or -1.
	commonAt, ownAt []int
	// levels holds the place of each group's random level, if there are any.
	levels []int
	// list holds so many common terms, and then so many of each group's own. Every group has the same columns.
	commons, owns int
}

func (p *plan) hasIntercept() bool { return !p.options.NoIntercept && !p.family().Survival }

func (p *plan) groupIntercepts() bool {
	return p.hasIntercept() && len(p.groups) > 1 && p.options.GroupIntercepts != riata.None
}

func (p *plan) freeIntercepts() bool {
	return p.groupIntercepts() && p.options.GroupIntercepts == riata.Free
}

// termsAt returns the model's terms at one tau. Free group intercepts leave no work for a common one.
func (p *plan) termsAt(tau float64) *terms {
	var list []term
	add := func(present bool, t term) {
		if present && !math.IsInf(t.factor, 1) {
			list = append(list, t)
		}
	}
	for j, factor := range p.common {
		add(true, term{common, j, factor})
	}
	add(p.hasIntercept() && !p.freeIntercepts(), term{common, p.ones(), 0})
	for g := range p.groups {
		for j, factor := range p.deviation {
			add(!math.IsInf(tau, 1), term{g, j, tau * factor})
		}
		add(p.freeIntercepts() || p.randomLevels(), term{g, p.ones(), 0})
		add(p.groupIntercepts() && p.options.GroupIntercepts == riata.Shrunk, term{g, p.ones(), tune.InterceptPrice})
	}
	return p.index(list)
}

func (p *plan) index(list []term) *terms {
	t := &terms{list: list, commonAt: make([]int, p.width()), ownAt: make([]int, len(p.groups)*p.width())}
	for _, places := range [][]int{t.commonAt, t.ownAt} {
		for i := range places {
			places[i] = -1
		}
	}
	for i, one := range list {
		if one.group == common {
			t.commonAt[one.column] = i
			t.commons++
		} else {
			t.ownAt[one.group*p.width()+one.column] = i
		}
		if p.isLevel(one) {
			t.levels = append(t.levels, i)
		}
	}
	t.owns = (len(list) - t.commons) / len(p.groups)
	return t
}

func (p *plan) isLevel(t term) bool {
	return t.group != common && t.column == p.ones() && p.randomLevels()
}

// ownPlaces returns those of a group's own terms in list.
func (t *terms) ownPlaces(group int) []int { return span(t.commons+group*t.owns, t.owns) }

// columnsAt returns the columns of some terms.
func (t *terms) columnsAt(places []int) []int {
	columns := make([]int, len(places))
	for k, i := range places {
		columns[k] = t.list[i].column
	}
	return columns
}

// perTerm gives each term the entry of its column.
func (t *terms) perTerm(byColumn mpc.Vec) mpc.Vec {
	return byColumn.Gather(len(t.list), func(i int) int { return t.list[i].column })
}

// place returns a term's place in list, or -1.
func (t *terms) place(group, column int) int {
	if group == common {
		return t.commonAt[column]
	}
	return t.ownAt[group*len(t.commonAt)+column]
}

// totals returns each group's coefficients, common part included, by column.
func (t *terms) totals(x mpc.Vec) mpc.Vec {
	out := x.Gather(len(t.ownAt), func(i int) int { return t.ownAt[i] })
	shared := x.Gather(len(t.commonAt), func(j int) int { return t.commonAt[j] })
	for g := range len(t.ownAt) / shared.Len() {
		row := out.Row(g, shared.Len())
		row.SetSum(row, shared)
	}
	return out
}

// collect is the transpose of totals: it adds each group's values to the terms that act on that group.
func (t *terms) collect(byGroup mpc.Vec) mpc.Vec {
	width := len(t.commonAt)
	return mpc.Concat(columnSums(byGroup, width), byGroup).Gather(len(t.list), func(i int) int { return (t.list[i].group+1)*width + t.list[i].column })
}

// prices returns what multiplies lambda*|b| and lambda*b*b/2 in a term's penalty.
func (p *plan) prices(t term, v *view) (lasso, ridge float64) {
	price := t.factor
	if t.group != common {
		price *= spec.GroupWeight(p.options, p.groups[t.group].Name, v.shares[t.group])
	}
	if t.column == p.ones() {
		return price, 0
	}
	return price * (1 - p.options.Ridge), price * p.options.Ridge
}

func (p *plan) checkPrices(t *terms, v *view) error {
	if len(t.list) == 0 {
		return job.Refuse("the model has no intercept and no feature")
	}
	for _, one := range t.list {
		if lasso, ridge := p.prices(one, v); one.factor > 0 && (lasso < minPrice || lasso+ridge > maxPrice) {
			return job.Refuse("a term's penalty weight (its factor times alpha, tau and s_g) is %.2g, and the private protocol needs it from %.2g to %g",
				lasso, minPrice, maxPrice)
		}
	}
	return nil
}
