package private

import (
	"math"
	"slices"

	"example.com/riata/internal/mpc"
)

// A scale multiplies each term by about the inverse root of its curvature times a stiffness. Its roots have rootBits
// places, and are 0 for a term that is held at 0. Its inverses are in fixed point, and undo the roots as they were rounded.
type scale struct{ roots, inverses mpc.Vec }

// A metric is what the iteration needs of a loss's curvature.
type metric struct {
	scale
	resolvent
	// columns is the scale that the terms' was made from. It has an entry for each column, and then one for the random levels.
	columns scale
	follows bool
}

// With so few places, products can be shortened. A column's root has all but factorBits of a term's.
const rootBits, factorBits, matrixBits = 24, 4, 34

// A metric can follow the zeros of its tasks: a term that all of them use is 4^followBits times less stiff, and one that none
// uses is as much more. The iteration is then nearly Newton's method on the model's terms, however they are correlated.
const followBits = 2

// groupRoots returns about the inverse root of each group's share of the rows' weight, in quarters. The last entry is for the
// random levels, which are as loose as a term in use would be in an average group.
func (p *plan) groupRoots() (quarters []int) {
	const lightest = 16 // no group counts for less than the average over this
	groups := float64(len(p.groups))
	for _, share := range p.shares() {
		quarters = append(quarters, int(math.Round(4/math.Sqrt(max(share, 1/(lightest*groups))))))
	}
	return append(quarters, int(math.Round(4*math.Sqrt(groups)))<<followBits)
}

// columnScale rounds each column's curvature times the stiffness to a power of two, from 2^flattest to 2^steepest. The levels'
// has their ridge added, which suits them whatever the loss.
func (f *fit) columnScale(t *task, hessian []block) scale {
	const flattest, steepest = -16, 24
	curvatures := f.Mask(columnSums(f.diagonal(hessian), f.width()), t.lambda.stiffness.Tile(f.width()))
	if len(t.levels) > 0 {
		quarters := f.groupRoots()[len(f.groups)]
		ridge := t.levelRidge.Times(mpc.Int(len(t.levels) * quarters * quarters << stiffnessBits / 16))
		curvatures = mpc.Concat(curvatures, curvatures.Row(f.ones(), 1).Add(ridge))
	}
	stairs := f.climb(curvatures, steepest-flattest, func(k int) float64 { return math.Ldexp(math.Sqrt2, flattest+k+stiffnessBits) })
	root := func(k int) float64 { return math.Round(math.Sqrt(math.Ldexp(1, 2*(rootBits-factorBits)-flattest-k))) }
	return scale{
		stairs.value(func(k int) mpc.Word { return mpc.Nearest(root(k)) }),
		stairs.value(func(k int) mpc.Word { return mpc.Fixed(1 << (rootBits - factorBits) / root(k)) }),
	}
}

// verdicts marks the terms that are to be loose, and those that are to be stiff. Without voters, only the unpenalised are loose.
func (f *fit) verdicts(t *task, voters []mpc.Vec) (loose, stiff mpc.Vec) {
	n := len(t.list)
	loose, stiff = t.usable.TimesEach(func(i int) mpc.Word { return oneIf(t.list[i].factor == 0) }), mpc.Zeros(n)
	if len(voters) > 0 {
		x := mpc.Concat(voters...)
		votes := make(mpc.Partial, n)
		for own := range slices.Chunk(f.Choose(f.Negative(mpc.Concat(x, x.Neg()), t.window()), f.Ones(2*x.Len())), n) {
			votes.Plus(own)
		}
		counts, ones := f.Reshare(votes), f.Ones(n)
		const voteBits = 5
		both := f.IsNegative(mpc.Concat(ones.Times(mpc.Int(len(voters)-1)).Sub(counts), counts.Sub(ones)), mpc.Window{Width: voteBits})
		loose, stiff = both.Row(0, n), both.Row(1, n).Sub(ones).Add(t.usable)
	}
	unlessLevel := func(i int) mpc.Word { return oneIf(!f.isLevel(t.list[i])) }
	return loose.TimesEach(unlessLevel), stiff.TimesEach(unlessLevel)
}

func oneIf(condition bool) mpc.Word {
	if condition {
		return mpc.Int(1)
	}
	return mpc.Word{}
}

// A spectrum bounds the eigenvalues of the scaled curvature in the common terms, and in any group's own.
type spectrum struct{ common, own float64 }

// termScale gives each term its column's scale, for its group and its verdict.
func (f *fit) termScale(t *task, columns scale, loose, stiff mpc.Vec, follows bool) (s scale, top spectrum) {
	const step = 1 << followBits
	groupRoots, n := f.groupRoots(), len(t.list)
	entries, quarters, traces := make([]int, n), make([]int, n), make([]float64, len(f.groups)+1)
	for i, one := range t.list {
		entries[i], quarters[i] = one.column, 4
		switch {
		case f.isLevel(one):
			entries[i], quarters[i] = f.width(), groupRoots[len(f.groups)]
		case one.group != common:
			quarters[i] = groupRoots[one.group]
		}
		// The rounding leaves a column a curvature of at most sqrt(2) over the least stiffness, and one group may have it all.
		factor := float64(quarters[i]) / 4
		if (follows || one.factor == 0) && !f.isLevel(one) {
			factor *= step
		}
		traces[one.group+1] += factor * factor * math.Sqrt2 * (1 << stiffnessBits)
	}
	factors := func(of func(quarters, steps float64) mpc.Word) mpc.Vec {
		marked := func(marks mpc.Vec, steps float64) mpc.Vec {
			return marks.TimesEach(func(i int) mpc.Word { return of(float64(quarters[i]), steps) })
		}
		return marked(t.usable.Sub(loose).Sub(stiff), 1).Add(marked(loose, step)).Add(marked(stiff, 1.0/step))
	}
	f.Together(func() {
		s.roots = f.Mask(at(columns.roots, entries), factors(func(quarters, steps float64) mpc.Word { return mpc.Nearest(math.Ldexp(quarters*steps/4, factorBits)) }))
	}, func() {
		s.inverses = f.Product(at(columns.inverses, entries), factors(func(quarters, steps float64) mpc.Word { return mpc.Fixed(4 / (quarters * steps)) }))
	})
	return s, spectrum{traces[0], slices.Max(traces[1:])}
}

// slabEntries is about how many entries of matrices are worked on at a time.
const slabEntries = 1 << 21

// A team is some tasks with the same terms that share a metric, which is that of the first one's curvature.
type team []*task

// teamsInSlab is how many teams are measured at a time.
func (p *plan) teamsInSlab() int {
	entries := p.metricEntries()
	if !p.family().Squared {
		entries += p.rows * p.width()
	}
	return max(1, slabEntries/entries)
}

// measure gives each team a new metric, which may follow its zeros.
func (f *fit) measure(teams []team, follows bool) {
	for slab := range slices.Chunk(teams, f.teamsInSlab()) {
		f.Each(len(slab), func(k int) { f.measureTeam(slab[k], follows, len(slab)) })
	}
}

func (f *fit) measureTeam(tasks team, follows bool, copies int) {
	leader, m := tasks[0], &metric{follows: follows}
	var hessian []block
	var loose, stiff mpc.Vec
	f.Together(func() {
		hessian = f.hessian(leader)
		if f.family().Squared && leader.metric != nil {
			m.columns = leader.columns
		} else {
			m.columns = f.columnScale(leader, hessian)
		}
	}, func() { loose, stiff = f.verdicts(leader, tasks.voters(follows)) })
	var top spectrum
	m.scale, top = f.termScale(leader, m.columns, loose, stiff, follows)
	f.Together(func() { f.adopt(tasks, func(*task) *metric { return m }) }, func() { m.resolvent = f.newResolvent(leader.terms, hessian, m.roots, top, copies) })
}

// voters returns the coefficients whose zeros a metric is to follow. Once a task is slow its last ones count too, so that
// a term which comes and goes is left in between, and two metrics cannot take turns for ever.
func (tasks team) voters(follows bool) (voters []mpc.Vec) {
	for k := 0; follows && k < len(tasks); k++ {
		t := tasks[k]
		voters = append(voters, t.x)
		if t.iterations >= slowIterations && t.followed.Len() > 0 {
			voters = append(voters, t.followed)
		}
		t.followed = t.x
	}
	return voters
}

// teamsBy puts tasks with one key together, up to so many at a time.
func teamsBy[K comparable](tasks []*task, most int, key func(*task) K) (teams []team) {
	places := map[K]int{}
	for _, t := range tasks {
		place, formed := places[key(t)]
		if !formed || len(teams[place]) == most {
			place, teams = len(teams), append(teams, nil)
			places[key(t)] = place
		}
		teams[place] = append(teams[place], t)
	}
	return teams
}

// A metricKey names a first metric of squared loss, which serves every finite tau and every lambda of a band.
type metricKey struct {
	view                *view
	band, commons, owns int
}

// shareMetrics gives tasks under squared loss their first metrics, which are kept for later tasks.
func (f *fit) shareMetrics(tasks []*task) {
	key := func(t *task) metricKey { return metricKey{t.view, t.lambda.bands[0], t.commons, t.owns} }
	kept := func(t *task) *metric { return t.metrics[key(t)] }
	lacking := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return kept(t) != nil })
	served := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return kept(t) == nil })
	f.Together(func() { f.measure(teamsBy(lacking, len(tasks), key), false) }, func() {
		if len(served) > 0 {
			f.adopt(served, kept)
		}
	})
	for _, t := range lacking {
		t.metrics[key(t)] = t.metric
	}
}
