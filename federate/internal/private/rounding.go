package private

import (
	"math"

	"example.com/riata/federate/internal/release"
	"example.com/riata/internal/mpc"
)

// A grid holds one model by column: a row for the common part, and then one for each group. Several may lie
// end to end.

// resultBits is the number of binary places in an exact result, in the outcome's unit.
const resultBits = 24

// A precision is the price of one coefficient in bits, which sets how finely it is rounded.
type precision int

const (
	exact precision = release.ExactBits
	// lastResort is for a cross-validated model that would otherwise be cut short at a high cost, or that its ties have
	// put over the budget.
	lastResort precision = release.CoarsestBits - 1
)

func (p *plan) gridSize() int { return (len(p.groups) + 1) * p.width() }

// grid lays a solution out by column.
func (p *plan) grid(t *terms, x mpc.Vec) mpc.Vec {
	return x.Gather(p.gridSize(), func(i int) int { return t.place(i/p.width()-1, i%p.width()) })
}

// stepsPerUnit says how finely one row of a grid is rounded. A group's terms are known less well than the common ones.
func (p *plan) stepsPerUnit(row int, bits precision) int {
	if bits == exact {
		return 2 << resultBits // a further place keeps the midpoint of a tie
	}
	rows := p.rows
	if row > 0 {
		rows = p.groups[row-1].Rows
	}
	return max(1, int(math.Ldexp(math.Sqrt(float64(rows)), int(bits))/release.SamplingRange))
}

// round turns grids of standardised coefficients into whole numbers of steps, each at its own precision and
// fineness.
//
// The steps are those of the framed columns, and the intercepts are about the frames' centres. Frames are
// coarse, so a site can read its coefficients without an exact mean or scale, and none can be read from them.
func (f *fit) round(v *view, grids, finenesses mpc.Vec, bits func(grid int) precision) mpc.Vec {
	width, rows := f.width(), len(f.groups)+1
	count := grids.Len() / width
	steps := func(row int) mpc.Word { return mpc.Int(f.stepsPerUnit(row%rows, bits(row/rows))) }
	inUnits := func(x mpc.Vec) mpc.Vec {
		if !f.gauged() {
			return x
		}
		return f.Product(x, finenesses.Stretch(x.Len()/finenesses.Len()))
	}
	var framed, rounded, means, outcomeMean mpc.Vec
	f.Together(func() {
		framed = inUnits(f.Truncate(f.Mul(grids, v.gains.Tile(count)), gainBits)).TimesEach(func(i int) mpc.Word { return steps(i / width) })
		rounded = f.Round(framed, mpc.Fraction)
	}, func() {
		means = f.framedMeans(v)
		outcomeMean = inUnits(means.Gather(count, func(row int) int {
			if row%rows == 0 && f.family().Squared {
				return f.response()
			}
			return -1
		}))
	})
	if f.options.NoIntercept {
		return rounded
	}
	// The intercepts take up what rounding the effects does to the mean.
	effects := rounded.Gather(count*f.features, func(i int) int { return i/f.features*width + i%f.features })
	intercepts := framed.Gather(count, func(row int) int { return row*width + f.ones() })
	if f.features > 0 {
		intercepts = intercepts.Sub(f.Reshare(f.Mul(effects, means.Slice(0, f.features).Tile(count)).Sums(f.features)))
	}
	intercepts = f.Round(intercepts.Add(outcomeMean.TimesEach(steps)), mpc.Fraction)
	for row := range count {
		rounded.Row(row*width+f.ones(), 1).Set(intercepts.Row(row, 1))
	}
	return rounded
}

// framedMeans returns each column's mean about its frame's centre, in the frame's unit.
func (f *fit) framedMeans(v *view) mpc.Vec {
	return f.Scale(v.means, func(int) float64 { return math.Sqrt(float64(f.rows)) })
}

// nonZero marks the integers that are not 0.
func (f *fit) nonZero(x mpc.Vec) mpc.Vec {
	signs := f.IsNegative(mpc.Concat(x, x.Neg()), mpc.Small)
	return signs.Row(0, x.Len()).Add(signs.Row(1, x.Len()))
}

// openRough opens an integer that is not negative to the chooser, as the nearest power of a ratio.
func (f *fit) openRough(why mpc.Purpose, x mpc.Vec, ratio float64) float64 {
	const greatestBits = 90
	count := int(greatestBits / math.Log2(ratio))
	edges := f.Constant(count, func(i int) mpc.Word { return mpc.Nearest(math.Ceil(math.Pow(ratio, float64(i)-0.5))) })
	passed := f.Open(why, f.atMost(edges, x.Tile(count)).Sums(count), []int{f.chooser})
	if passed == nil || passed[0].Float() < 1 {
		return 0
	}
	return math.Pow(ratio, passed[0].Float()-1)
}
