package private

import (
	"math"

	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/release"
	"example.com/riata/internal/mpc"
)

// This file prices a model in shares, by the rules of package release.

// leaves reports whether one cell of a grid goes to any party other than a site.
func (f *fit) leaves(site int, t *terms, row, column int) bool {
	intercept := column == f.ones() && !f.options.NoIntercept && (row == 0 || len(f.groups) > 1)
	switch {
	case !intercept && t.place(row-1, column) < 0:
		return false
	case release.WholeLeaves(f.site.Study, site):
		return true
	case f.rowSplit:
		return row == 0 || f.site.Layout.Groups[row-1].Site != site
	case column == f.ones():
		return f.site.Layout.OutcomeAt != site
	}
	first, count := f.featuresOf(site)
	return column < first || column >= first+count
}

// A tally counts, in each row of some grids, the marked cells that leave a site.
type tally struct {
	features, intercepts mpc.Vec
	// cells counts those of one grid that leave it, marked or not, by kind.
	cells [kinds]int
}

// The kinds of cell. Each has its own code for its zeros, since in one model the random levels are nearly all
// non-zero, and the deviations nearly all zero.
const (
	commonKind = iota
	levelKind
	deviationKind
	kinds
)

func (f *fit) kindOf(cell int) int {
	switch {
	case cell < f.width():
		return commonKind
	case cell%f.width() == f.ones():
		return levelKind
	}
	return deviationKind
}

// byKind returns the count of each kind in each grid of so many rows.
func (t tally) byKind(rows int) mpc.Vec {
	grids := t.features.Len() / rows
	first := func(counts mpc.Vec) mpc.Vec { return counts.Gather(grids, func(grid int) int { return grid * rows }) }
	rest := func(counts mpc.Vec) mpc.Vec { return counts.Sums(rows).Sub(first(counts)) }
	return transposed(mpc.Concat(first(t.features.Add(t.intercepts)), rest(t.intercepts), rest(t.features)), kinds, grids)
}

func (f *fit) tally(site int, t *terms, marks mpc.Vec) tally {
	var out tally
	leaves := make([]mpc.Word, f.gridSize())
	for i := range leaves {
		if f.leaves(site, t, i/f.width(), i%f.width()) {
			leaves[i] = mpc.Int(1)
			out.cells[f.kindOf(i)]++
		}
	}
	leaving := marks.TimesEach(func(i int) mpc.Word { return leaves[i%len(leaves)] })
	out.intercepts = leaving.Gather(marks.Len()/f.width(), func(row int) int { return row*f.width() + f.ones() })
	out.features = leaving.Sums(f.width()).Sub(out.intercepts)
	return out
}

// bitLoads returns, for each grid and site, the bits that count against its columns and against its group column.
// nonZero marks the cells that rounding has left.
//
// A group's own terms bear on its rows alone. So they are held to the group's share of the budget, which is the
// same as charging the whole table as if every group had as much.
func (f *fit) bitLoads(t *terms, nonZero mpc.Vec, bits func(grid int) precision) mpc.Vec {
	rows, grids := len(f.groups)+1, nonZero.Len()/f.gridSize()
	sizes := make([]int, len(f.groups))
	for g, group := range f.groups {
		sizes[g] = group.Rows
	}
	groupEntropy := release.Entropy(sizes...)
	loads := make([]mpc.Vec, 2*len(f.sites))
	f.Each(len(f.sites), func(k int) {
		site := f.sites[k]
		counts := f.tally(site, t, nonZero)
		all := counts.features.Add(counts.intercepts)
		total := f.cheapestCodes(counts.byKind(rows), counts.cells, bits)
		heaviest := func(counts mpc.Vec, weight func(size int) float64) mpc.Vec {
			if f.rowSplit || len(f.groups) == 1 {
				return total
			}
			byRow := counts.TimesEach(func(i int) mpc.Word {
				if i%rows == 0 {
					return mpc.Word{}
				}
				return mpc.Fixed(float64(bits(i/rows)) * weight(sizes[i%rows-1]))
			})
			for grid := range grids {
				byRow.Row(grid*rows, 1).Set(total.Row(grid, 1))
			}
			return f.Max(byRow, rows)
		}
		columns, groups := heaviest(counts.features, func(size int) float64 { return float64(f.rows) / float64(size) }), total
		if site == f.site.Layout.GroupAt {
			groups = heaviest(all, func(size int) float64 { return groupEntropy / release.Entropy(size, f.rows-size) })
		}
		loads[2*k], loads[2*k+1] = columns, groups
	})
	return transposed(mpc.Concat(loads...), len(loads), grids)
}

// cheapestCodes returns the price of each grid, from its counts of non-zero cells among so many of each kind.
func (f *fit) cheapestCodes(counts mpc.Vec, cells [kinds]int, bits func(grid int) precision) mpc.Vec {
	codes := release.SupportCodes()
	prices := counts.Stretch(len(codes)).TimesEach(func(i int) mpc.Word {
		code := codes[i%len(codes)]
		return mpc.Fixed(float64(bits(i/len(codes)/kinds)) + code.Active - code.Zero)
	})
	prices = prices.Add(f.Constant(prices.Len(), func(i int) mpc.Word {
		kind := i / len(codes) % kinds
		price := float64(cells[kind]) * codes[i%len(codes)].Zero
		if kind != commonKind && cells[kind] > 0 {
			price += math.Log2(float64(len(codes))) // which code it was; the decisions have paid for the first
		}
		return mpc.Fixed(price)
	}))
	return f.Max(prices.Neg(), len(codes)).Neg().Sums(kinds)
}

// equations returns, for each grid and site, the number of active features' coefficients that leave the site.
func (f *fit) equations(t *terms, active mpc.Vec) mpc.Vec {
	var counts []mpc.Vec
	for _, site := range f.sites {
		counts = append(counts, f.tally(site, t, active).features.Sums(len(f.groups)+1))
	}
	return transposed(mpc.Concat(counts...), len(counts), counts[0].Len())
}

// activeAt returns, for each grid and site, the number of active features' coefficients that involve its rows.
func (f *fit) activeAt(active mpc.Vec) mpc.Vec {
	var counts []mpc.Vec
	for _, site := range f.sites {
		involved := make([]mpc.Word, len(f.groups)+1)
		for _, g := range f.groupsAt(site) {
			involved[g+1] = mpc.Int(1)
		}
		counts = append(counts, active.TimesEach(func(i int) mpc.Word {
			if i%f.width() >= f.features {
				return mpc.Word{}
			}
			return involved[i%f.gridSize()/f.width()]
		}).Sums(f.gridSize()))
	}
	return transposed(mpc.Concat(counts...), len(counts), counts[0].Len())
}

// groupsAt returns common, and then the groups of which a site holds rows.
func (f *fit) groupsAt(site int) []int {
	groups := []int{common}
	for g, group := range f.site.Layout.Groups {
		if group.Site == job.Nowhere || group.Site == site {
			groups = append(groups, g)
		}
	}
	return groups
}

// A detail is how much the chooser is told beside the coefficients.
type detail int

const (
	roughSummary detail = iota // lambda, rho and the errors, to about a standard error
	exactSummary
	wholeCurves
)

// summaryLoads returns, as bitLoads does for one grid, the price of all that is opened beside the coefficients.
// points counts the lambdas that were scored.
func (f *fit) summaryLoads(d detail, points int) mpc.Vec {
	return f.Constant(2*len(f.sites), func(i int) mpc.Word {
		summary := release.SummaryOf(f.site.Study, f.sites[i/2], len(f.taus))
		if d == roughSummary {
			return mpc.Fixed(summary.RoughBits())
		}
		numbers := summary.Exact
		if d == wholeCurves && numbers > 0 {
			numbers += len(f.taus) + 2*points
		}
		return mpc.Fixed(summary.Decisions + float64(numbers*release.ExactBits))
	})
}

func pointsOf(paths []*path) int {
	points := 0
	for _, p := range paths {
		points += len(p.values)
	}
	return points
}
