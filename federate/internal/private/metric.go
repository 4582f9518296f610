package private

import (
	"math"
	"slices"

	"example.com/riata/internal/mpc"
)

// A scale multiplies each column by about the inverse root of its curvature times a stiffness. Roots and their inverses
// have rootBits places, and are 0 for a column with no term.
type scale struct{ roots, inverses mpc.Vec }

// A metric is what the iteration needs of a loss's curvature. With R the scale and s a group's weight, the group's
// resolvent is N = I - (I + R H R / s)^-1, with matrixBits places.
type metric struct {
	scale
	// overWeights is R / s, by group and column.
	overWeights mpc.Vec
	resolvents  []block
	follows     bool
}

// With so few places, products can be shortened.
const rootBits, matrixBits = 24, 34

// Without groups, a task's own metric can follow its zeros: a column in the model is 2^followBits times less stiff, and any
// other as much more. The iteration is then nearly Newton's method on the model's columns, however they are correlated.
const followBits = 3

func (p *plan) followsZeros() bool { return len(p.groups) == 1 }

// newScale rounds each column's curvature times the stiffness to a power of two, from 2^flattest to 2^steepest.
func (f *fit) newScale(t *task, hessian []block, follows bool) scale {
	const flattest, steepest = -16, 24
	var diagonal mpc.Vec
	factors := f.Ones(f.width()).Times(mpc.Power(followBits))
	f.Together(func() { diagonal = columnSums(f.diagonal(hessian), f.width()) }, func() {
		if follows {
			x := t.totals(t.x)
			used := columnSums(f.IsNegative(mpc.Concat(x, x.Neg()), mpc.Exact), f.width())
			factors = f.Ones(f.width()).Times(mpc.Power(2 * followBits))
			factors.AddTimes(used, mpc.Int(1-1<<(2*followBits)))
		}
		if f.crowded() && !follows && (f.freeIntercepts() || f.randomLevels()) {
			factors.Row(f.ones(), 1).Set(f.Ones(1)) // an intercept is always in the model, and needs none of that stiffness
		}
		factors = f.Mask(factors, t.lambda.stiffness.Tile(f.width()))
	})
	stairs := f.climb(f.Mask(diagonal, factors), steepest-flattest, func(k int) float64 {
		return math.Ldexp(math.Sqrt2, flattest+k+stiffnessBits+followBits)
	})
	power := func(sign int) mpc.Vec {
		roots := stairs.value(func(k int) mpc.Word { return mpc.Nearest(math.Sqrt(math.Ldexp(1, 2*rootBits+sign*(flattest+k)))) })
		return roots.TimesEach(func(j int) mpc.Word {
			if t.uses(j) {
				return mpc.Int(1)
			}
			return mpc.Word{}
		})
	}
	return scale{power(-1), power(1)}
}

// slabEntries is about how many entries of matrices are worked on at a time.
const slabEntries = 1 << 21

// measure gives each task the metric of its leader, whose zeros it may follow. A leader that has a shared metric
// keeps it.
func (f *fit) measure(tasks, leaders []*task, leaderOf func(*task) int, follows bool) {
	entries := 2 * f.metricEntries()
	if !f.family().Squared {
		entries += f.rows * f.width()
	}
	for first, size := 0, max(1, slabEntries/entries); first < len(leaders); first += size {
		led := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return leaderOf(t)/size != first/size })
		f.measureSlab(led, leaders[first:min(first+size, len(leaders))], func(t *task) int { return leaderOf(t) - first }, follows)
	}
}

func (f *fit) measureSlab(tasks, leaders []*task, leaderOf func(*task) int, follows bool) {
	metrics, hessians := make([]*metric, len(leaders)), make([][]block, len(leaders))
	f.Each(len(leaders), func(k int) {
		metrics[k] = leaders[k].metric
		if metrics[k] == nil || leaders[k].dual.Len() > 0 {
			hessians[k] = f.hessian(leaders[k])
			metrics[k] = &metric{scale: f.newScale(leaders[k], hessians[k], follows), follows: follows}
		}
	})
	f.Together(func() { f.adopt(tasks, func(t *task) scale { return metrics[leaderOf(t)].scale }) }, func() {
		f.Each(len(leaders), func(k int) {
			if hessians[k] != nil {
				f.resolve(metrics[k], hessians[k])
			}
		})
	})
	for _, t := range tasks {
		t.metric = metrics[leaderOf(t)]
	}
}

// leadersBy returns the first task with each key, and each task's place among those.
func leadersBy[K comparable](tasks []*task, key func(*task) K) (leaders []*task, leaderOf func(*task) int) {
	places := map[K]int{}
	for _, t := range tasks {
		if _, led := places[key(t)]; !led {
			places[key(t)], leaders = len(leaders), append(leaders, t)
		}
	}
	return leaders, func(t *task) int { return places[key(t)] }
}

// A metricKey names a metric of squared loss, which serves every tau and every lambda of a band.
type metricKey struct {
	view    *view
	band    int
	columns string
}

// shareMetrics gives tasks under squared loss their metrics, which are kept for later tasks.
func (f *fit) shareMetrics(tasks []*task) {
	key := func(t *task) metricKey { return metricKey{t.view, t.lambda.bands[0], t.columns} }
	leaders, leaderOf := leadersBy(tasks, key)
	for _, t := range leaders {
		t.metric = t.metrics[key(t)]
	}
	f.measure(tasks, leaders, leaderOf, false)
	for _, t := range leaders {
		t.metrics[key(t)] = t.metric
	}
}

// remeasure gives tasks the metrics at their coefficients. With fresh set, those of one problem have the same.
func (f *fit) remeasure(tasks []*task, fresh bool) error {
	leaders, leaderOf := leadersBy(tasks, func(t *task) any { return t.owner(fresh) })
	if err := f.spend(float64(len(leaders)) * f.metricBytes()); err != nil {
		return err
	}
	f.measure(tasks, leaders, leaderOf, f.followsZeros() && (!fresh || f.family().Squared))
	return nil
}

// owner returns what tells a task's coefficients from others': its problem, if they are still those that it started from.
func (t *task) owner(fresh bool) any {
	if fresh {
		return t.problem
	}
	return t
}

// resolve finds a metric's resolvents. A group with fewer rows than columns inverts the smaller matrix, by Woodbury's
// identity: with Y = Z R, N = Y' (I + Y Y' / s)^-1 Y / s.
func (f *fit) resolve(m *metric, hessian []block) {
	width, weights := f.width(), f.groupWeights()
	over := func(g int) float64 { return math.Ldexp(1, int(f.weightBits())) / float64(weights[g]) }
	var outer mpc.Vec
	f.Together(func() {
		m.overWeights = f.Scale(m.roots.Times(mpc.Power(mpc.Fraction-rootBits)).Tile(len(weights)), func(i int) float64 { return over(i / width) })
	}, func() {
		if slices.ContainsFunc(hessian, func(b block) bool { return !b.wide }) {
			outer = f.Reshare(f.Mul(lower(m.roots.Stretch(width), width), lower(m.roots.Tile(width), width)))
		}
	})
	m.resolvents = make([]block, len(hessian))
	var sums mpc.Partial
	sizes, lengths := make([]int, len(hessian)), make([]int, len(hessian))
	for g, b := range hessian {
		sizes[g] = b.rows.Len() / width
		if b.wide {
			sums, lengths[g] = append(sums, f.Mul(b.rows, m.roots.Times(mpc.Power(rootBits)).Tile(sizes[g]))...), b.rows.Len()
		} else {
			sums, lengths[g] = append(sums, f.Mul(lower(b.rows, width), outer)...), triangle(width)
		}
	}
	scaled := pieces(f.Truncate(sums, mpc.Fraction+2*rootBits-matrixBits), lengths)
	squares := slices.Clone(scaled)
	f.forWide(hessian, squares, func(g int) mpc.Partial { return f.lowerProduct(scaled[g], scaled[g], sizes[g]) })

	// The scale leaves each column a curvature of at most sqrt(2) over the least stiffness, and the trace bounds the spectrum.
	bound := float64(width) * math.Sqrt2 * (1 << stiffnessBits)
	if m.follows || f.crowded() {
		bound *= 1 << followBits
	}
	inverses := f.invert(squares, sizes, over, bound, anyWide(hessian))
	columns := make([]mpc.Vec, len(hessian))
	f.forWide(hessian, columns, func(g int) mpc.Partial {
		return f.product(transposed(scaled[g], sizes[g], width), inverses[g], sizes[g])
	})
	f.forWide(hessian, columns, func(g int) mpc.Partial {
		return columns[g].Partial().Times(mpc.Nearest(math.Ldexp(over(g), matrixBits)))
	})
	for g, b := range hessian {
		m.resolvents[g] = block{rows: scaled[g], columns: columns[g], wide: true}
		if !b.wide {
			m.resolvents[g] = block{rows: symmetric(f.identity(width, 1), width).Sub(inverses[g])}
		}
	}
}

// forWide replaces the entry of each wide block by a product of matrices.
func (f *fit) forWide(blocks []block, entries []mpc.Vec, product func(g int) mpc.Partial) {
	var sums mpc.Partial
	lengths := make([]int, len(blocks))
	for g, b := range blocks {
		if b.wide {
			own := product(g)
			sums, lengths[g] = append(sums, own...), len(own)
		}
	}
	if len(sums) == 0 {
		return
	}
	for g, piece := range pieces(f.Shorten(sums, matrixBits), lengths) {
		if blocks[g].wide {
			entries[g] = piece
		}
	}
}
