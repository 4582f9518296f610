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
const rootBits, factorBits, matrixBits = 24, 4, 38

// A metric can follow the zeros of its tasks: a term that all of them use has its root multiplied by followStep, and one that
// none uses has it divided. The iteration is then nearly Newton's method on the model's terms, however they are correlated.
//
// What keeps a task slow after that is an effect that drifts between terms, with no curvature and a nearly level penalty.
// It moves by the square of the root, so a slow task's loose terms take driftStep.
const followStep, driftStep = 4, 16

// groupRoots returns the inverse root of each group's share of the rows' weight, to the nearest quarter. The last entry is for
// the random levels, which are as loose as a term in use would be in an average group.
func (p *plan) groupRoots() (roots []float64) {
	const lightest = 16 // no group counts for less than the average over this
	groups := float64(len(p.groups))
	for _, share := range p.shares() {
		roots = append(roots, math.Round(4/math.Sqrt(max(share, 1/(lightest*groups))))/4)
	}
	return append(roots, math.Round(followStep*math.Sqrt(groups)))
}

// columnScale rounds each column's curvature times the stiffness to a power of two, from 2^flattest to 2^steepest. A term
// that is looser than its ridge is slow, so enough of that is added.
func (f *fit) columnScale(t *task, hessian []block) scale {
	const flattest, steepest = -16, 24
	curvatures := f.Mask(columnSums(f.diagonal(hessian), f.width()), t.lambda.stiffness.Tile(f.width()))
	if len(t.levels) > 0 {
		root := f.groupRoots()[len(f.groups)]
		ridge := t.levelRidge.Times(mpc.Nearest(math.Ldexp(float64(len(t.levels))*root*root, stiffnessBits)))
		curvatures = mpc.Concat(curvatures, curvatures.Row(f.ones(), 1).Add(ridge))
	}
	for i := 0; i < t.commons && f.options.Ridge > 0; i++ {
		curvatures.Row(t.list[i].column, 1).AddTimes(t.ridge.Row(i, 1), mpc.Int(followStep*followStep<<stiffnessBits))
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
		x, ones := mpc.Concat(voters...), f.Ones(n)
		votes := make(mpc.Partial, n)
		for own := range slices.Chunk(f.Choose(f.Negative(mpc.Concat(x, x.Neg()), t.window()), f.Ones(2*x.Len())), n) {
			votes.Plus(own)
		}
		const voteBits = 5
		counts := f.Reshare(votes)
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
	// The rounding leaves a column a curvature of at most this, and one group may have it all. An inverse loses a binary place
	// for each that its spectrum has, so no factor may take that too near matrixBits.
	const curvature, sparedBits = math.Sqrt2 * (1 << stiffnessBits), 8
	greatest := math.Floor(math.Sqrt((1 << (matrixBits - sparedBits)) / curvature / float64(f.width())))
	step := float64(followStep)
	if t.iterations >= f.driftIterations() {
		step = driftStep
	}
	groupRoots, n := f.groupRoots(), len(t.list)
	entries, roots, traces := make([]int, n), make([]float64, n), make([]float64, len(f.groups)+1)
	factor := func(i int, step float64) float64 { return min(roots[i]*step, greatest) }
	for i, one := range t.list {
		entries[i], roots[i] = one.column, 1
		switch {
		case f.isLevel(one):
			entries[i], roots[i] = f.width(), groupRoots[len(f.groups)]
		case one.group != common:
			roots[i] = groupRoots[one.group]
		}
		loosest := factor(i, 1)
		if (follows || one.factor == 0) && !f.isLevel(one) {
			loosest = factor(i, step)
		}
		traces[one.group+1] += loosest * loosest * curvature
	}
	factors := func(word func(factor float64) mpc.Word) mpc.Vec {
		marked := func(marks mpc.Vec, step float64) mpc.Vec {
			return marks.TimesEach(func(i int) mpc.Word { return word(factor(i, step)) })
		}
		return marked(t.usable.Sub(loose).Sub(stiff), 1).Add(marked(loose, step)).Add(marked(stiff, 1.0/followStep))
	}
	f.Together(func() {
		s.roots = f.Mask(columns.roots.At(entries), factors(func(factor float64) mpc.Word { return mpc.Nearest(math.Ldexp(factor, factorBits)) }))
	}, func() {
		s.inverses = f.Product(columns.inverses.At(entries), factors(func(factor float64) mpc.Word { return mpc.Fixed(1 / factor) }))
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
