package private

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"example.com/riata"
	"example.com/riata/federate/internal/release"
	"example.com/riata/internal/mpc"
)

// A budget is the sites' allowances. They stay in shares, since each would give away the counts of a column.
type budget struct {
	account *release.Account
	// bits is laid out as bitLoads is, and maxEquations has an integer for each site.
	bits, maxEquations mpc.Vec
}

// openAccount has each site pay for the decision, and share its allowance.
func (f *fit) openAccount() (err error) {
	f.account, err = release.OpenAccount(f.site, f.limits)
	if err != nil {
		return err
	}
	mine := f.account.Allowance
	for _, site := range f.sites {
		shared := f.Input(site, 3, []mpc.Word{mpc.Fixed(math.Floor(mine.Columns)), mpc.Fixed(math.Floor(mine.Groups)), mpc.Int(int(mine.Equations))})
		f.bits, f.maxEquations = mpc.Concat(f.bits, shared.Slice(0, 2)), mpc.Concat(f.maxEquations, shared.Slice(2, 3))
	}
	return nil
}

// bitMargins returns what each load leaves of its allowance.
func (f *fit) bitMargins(loads, summary mpc.Vec) mpc.Vec {
	return f.bits.Sub(summary).Tile(loads.Len() / f.bits.Len()).Sub(loads)
}

// activeMargins returns, for each grid and site, how many more coefficients it could have: in this model, and in all.
func (f *fit) activeMargins(t *terms, active mpc.Vec) (inModel, inAll mpc.Vec) {
	grids := active.Len() / f.gridSize()
	limits := f.Constant(len(f.sites), func(k int) mpc.Word {
		site := f.sites[k]
		return mpc.Int(int(min(release.Unlimited, f.limits[site].MaxActiveShare*float64(f.site.Layout.SiteRows[site])+1e-9)))
	})
	return limits.Tile(grids).Sub(f.activeAt(active)), f.maxEquations.Tile(grids).Sub(f.equations(t, active))
}

// over marks the grids that break a limit, even when they are rounded to a precision.
func (f *fit) over(t *terms, active, nonZero mpc.Vec, rounding precision) mpc.Vec {
	loads := f.bitLoads(t, nonZero, func(int) precision { return rounding })
	inModel, inAll := f.activeMargins(t, active)
	var margins []mpc.Vec
	grids, bits := active.Len()/f.gridSize(), f.bitMargins(loads, f.summaryLoads(roughSummary, 0))
	for grid := range grids {
		margins = append(margins, bits.Row(grid, f.bits.Len()), inModel.Row(grid, len(f.sites)), inAll.Row(grid, len(f.sites)))
	}
	all := mpc.Concat(margins...)
	return f.AnyNegative(all, all.Len()/grids)
}

// screen opens, for each path, whether its fullest model would break a limit.
func (f *fit) screen(paths []*path) {
	marks := make([]mpc.Vec, len(paths))
	f.Each(len(paths), func(k int) {
		t := paths[k].terms
		marks[k] = f.over(t, f.grid(t, f.Ones(len(t.list))), f.Ones(f.gridSize()), release.CoarsestBits)
	})
	for k, might := range f.flags(openLimit, mpc.Concat(marks...)) {
		paths[k].screened = might
	}
}

// breakLimits marks the solutions on all rows that may not be released at a precision.
func (f *fit) breakLimits(p *path, solutions []solution, rounding precision) mpc.Vec {
	all := joined(solutions, func(s solution) mpc.Vec { return f.grid(p.terms, s.x) })
	var active, nonZero mpc.Vec
	f.Together(func() { active = f.nonZero(f.Round(all, mpc.Fraction-resultBits)) }, func() {
		finenesses := joined(solutions, func(s solution) mpc.Vec { return s.fineness })
		nonZero = f.nonZero(f.round(p.whole.view, all, finenesses, func(int) precision { return rounding }))
	})
	return f.over(p.terms, active, nonZero, rounding)
}

// lastResortPays opens whether a screened choice is within the budget once its ties are settled, which can add a term,
// and is still better than a rival's error once it is rounded.
func (f *fit) lastResortPays(c choice, rival mpc.Vec) bool {
	// Rounding to a step adds a 12th of its square to the error, times the framed column's variance, which is about a half.
	step := 1 / float64(f.stepsPerUnit(0, lastResort))
	perTerm := mpc.Nearest(math.Ldexp(step*step/24, curveBits))
	s := f.pickSolution(c.at, c.solutions)
	grid := f.settled(c.path, s.x)
	rounded := f.pick(c.at, c.means).Add(f.Product(f.nonZero(grid).Sums(grid.Len()).Times(perTerm), s.cost))
	o := f.offers(c.path, solution{inFixedPoint(grid), s.gauge}, []precision{lastResort})[0]
	return !f.breaks(mpc.Concat(f.bitMargins(o.loads, f.summaryLoads(roughSummary, 0)), rival.Sub(rounded)))
}

// refuseFirst stops the job in the name of the first site with a negative margin, if there is one.
func (f *fit) refuseFirst(margins mpc.Vec, refusal error) error {
	return f.refuseMarked(f.AnyNegative(margins, margins.Len()/len(f.sites)), refusal)
}

// refuseMarked does so given a mark for each site.
func (f *fit) refuseMarked(marks mpc.Vec, refusal error) error {
	if k := slices.Index(f.flags(openLimit, marks), true); k >= 0 {
		return cmp.Or(f.failure(), f.site.RefuseFor(f.sites[k], refusal))
	}
	return nil
}

// tooActive marks each site whose limit on this model's non-zero coefficients is broken, and then each whose limit on all is.
func (f *fit) tooActive(t *terms, active mpc.Vec) mpc.Vec {
	return f.IsNegative(mpc.Concat(f.activeMargins(t, active)), mpc.Small)
}

// checkActive refuses a model with such a mark.
func (f *fit) checkActive(marks mpc.Vec) error {
	err := f.refuseMarked(marks.Row(0, len(f.sites)), release.OverLimit("max-active-share",
		"the model has more non-zero coefficients than it allows for its rows; raise lambda"))
	if err != nil {
		return err
	}
	return f.refuseMarked(marks.Row(1, len(f.sites)), release.OverLimit("max-active-share",
		"with those of earlier studies, the model's non-zero coefficients would come near to determining its rows; raise lambda"))
}

// An offer is a model as the sites can afford to release it.
type offer struct {
	precision
	detail
	// steps is the rounded grid, nonZero marks its cells, and loads is its whole price, laid out as bitLoads is.
	steps, nonZero, loads mpc.Vec
	// unit is what 1 stands for in a coefficient, once that has been opened.
	unit float64
}

// afford finds how finely a grid may be released. o is its exact offer, and points counts the lambdas that were scored.
func (f *fit) afford(p *path, grid solution, o offer, points int) (offer, error) {
	// The curves are the least needed, so they may take only half of what the model leaves.
	curves, summary, rough := f.summaryLoads(wholeCurves, points), f.summaryLoads(exactSummary, 0), f.summaryLoads(roughSummary, 0)
	margins := mpc.Concat(f.bitMargins(o.loads, curves.Times(mpc.Int(2))), f.bitMargins(o.loads, summary), f.bitMargins(o.loads, rough))
	if k := slices.Index(f.flags(openLimit, f.AnyNegative(margins, f.bits.Len())), false); k >= 0 {
		o.detail = wholeCurves - detail(k)
		if f.folds == 0 {
			o.detail = min(o.detail, exactSummary)
		}
		o.loads = o.loads.Add(f.summaryLoads(o.detail, points))
		return o, nil
	}
	return f.affordRounded(p, grid)
}

// affordRounded takes the finest precision that every site allows. It goes no finer than a quarter of a standard
// error, which adds half a percent to the sampling variance, and leaves the rest of the budget to other studies.
func (f *fit) affordRounded(p *path, grid solution) (offer, error) {
	coarsest := precision(release.CoarsestBits)
	if f.folds > 0 {
		coarsest = lastResort
	}
	var ladder []precision
	for bits := precision(release.FinestBits); bits >= coarsest; bits-- {
		ladder = append(ladder, bits)
	}
	offers, summary := f.offers(p, grid, ladder), f.summaryLoads(roughSummary, 0)
	var margins []mpc.Vec
	for _, o := range offers {
		// The standard error is sqrt(2*noise/rows). A precision is needless if half of it is fine enough.
		coarserStep := release.SamplingRange / math.Ldexp(1, int(o.precision)-1)
		needed := f.Fill(1, (4*coarserStep)*(4*coarserStep)/2).Sub(grid.noise)
		margins = append(margins, f.bitMargins(o.loads, summary), needed)
	}
	all := mpc.Concat(margins...)
	allowed := f.Ones(len(offers)).Sub(f.AnyNegative(all, all.Len()/len(offers)))
	k := slices.Index(f.flags(openLimit, f.first(allowed)), true)
	if err := f.failure(); err != nil {
		return offer{}, err
	}
	if k < 0 {
		k = len(offers) - 1
		refusal := release.OverLimit("max-bit-share", "even when rounded, the model could give away one of its discrete columns, "+
			"which riata site check names to its owner; in a new study, %s", f.remedies())
		if err := f.refuseFirst(f.bitMargins(offers[k].loads, summary), refusal); err != nil {
			return offer{}, err
		}
	}
	offers[k].loads = offers[k].loads.Add(summary)
	return offers[k], nil
}

// remedies lists the ways in which this study could ask less of a budget.
func (f *fit) remedies() string {
	ways := []string{"leave out that column, or have its owner approve with --merge-rare"}
	if f.folds == 0 {
		ways = append(ways, "raise lambda or cross-validate")
	}
	if len(f.groups) > 1 && !math.IsInf(slices.Max(f.taus), 1) {
		ways = append(ways, "pool the groups' effects with --tau inf")
	}
	if f.groupIntercepts() && f.options.GroupIntercepts != riata.Shrunk {
		ways = append(ways, "give fewer groups a level with --group-intercepts shrunk")
	}
	return strings.Join(ways, ", or ")
}

// offers rounds and prices a grid at each precision.
func (f *fit) offers(p *path, s solution, ladder []precision) []offer {
	grid := s.x
	bits := func(k int) precision { return ladder[k] }
	steps := f.round(p.whole.view, grid.Tile(len(ladder)), s.fineness.Tile(len(ladder)), bits)
	nonZero := f.nonZero(steps)
	loads := f.bitLoads(p.terms, nonZero, bits)
	offers := make([]offer, len(ladder))
	for k := range offers {
		offers[k] = offer{precision: ladder[k], steps: steps.Row(k, grid.Len()), nonZero: nonZero.Row(k, grid.Len()), loads: loads.Row(k, f.bits.Len())}
	}
	return offers
}

// pay opens to each site its own price, and returns once every site's ledger has it.
func (f *fit) pay(o offer, equations mpc.Vec) error {
	const almostHalf = 0.499 // so that rounding goes up, but never past a whole allowance
	bits := f.Round(o.loads.Add(f.Fill(o.loads.Len(), almostHalf)), mpc.Fraction)
	var load release.Load
	for k, site := range f.sites {
		if own := floats(f.Open(openPrice, mpc.Concat(bits.Row(k, 2), equations.Row(k, 1)), []int{site}), 0); own != nil {
			load = release.Load{Columns: own[0], Groups: own[1], Equations: own[2]}
		}
	}
	if err := f.failure(); err != nil {
		return err
	}
	return f.account.Charge(load)
}
