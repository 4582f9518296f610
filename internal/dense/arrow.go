package dense

import (
	"slices"

	"example.com/riata/internal/kernel"
	"example.com/riata/internal/parallel"
)

// arrow is the form for more rows than terms. Groups meet only through the common coefficients, so each
// group's own are integrated out first. With V the covariance of its z given the common coefficients, a
// group then adds the information N = T' inv(V) T and the score T' inv(V) z to one system for those.
type arrow struct {
	*terms
	team    *parallel.Team
	t       matrix
	blocks  []block
	batches []batch
	// white stacks the whitened terms of the groups that are held by rows.
	white matrix

	commonDeviations, groupDeviations []float64
	// information sums N, and posterior whitens the common coefficients' posterior precision.
	information matrix
	posterior   whitener
	// score sums the groups' scores. pulls holds each group's T'Pz.
	score, common []float64
	pulls         matrix
	residual      float64
}

// A block is one group, in the form that is cheaper for it. Vectors by row cover its own rows.
type block interface {
	weigh(team *parallel.Team, w []float64)
	respond(z []float64)
	factor(team *parallel.Team, p *prior, deviations []float64)
	// addScore adds T' inv(V) z to score, and returns z' inv(V) z.
	addScore(score []float64) float64
	// addTimes adds N b to out, for each row b.
	addTimes(b, out matrix)
	// root returns a matrix R for addExpected: N if the block holds that, and otherwise R'R is N.
	root() matrix
	// addExpected adds the block's part of each grouped set's tr(PK), given the root's rows whitened by the
	// common coefficients' posterior.
	addExpected(white matrix, expected []float64)
	without(rows []int) remainder
}

// A remainder is a block less some rows. Its N is the block's, plus change, less the outer products of
// the rows of lost. Its score is the block's plus scoreChange.
type remainder struct {
	change, lost matrix
	scoreChange  []float64
}

// A batch is a run of groups that make one task.
type batch struct{ first, end int }

func newArrow(t *terms, team *parallel.Team) *arrow {
	q := t.width()
	f := &arrow{
		terms: t, team: team, t: t.byRow(team), blocks: make([]block, t.groups()),
		information: newMatrix(q, q), posterior: newMatrix(q, q),
		score: make([]float64, q), common: make([]float64, q), pulls: newMatrix(t.groups(), q),
	}
	const batchRows = 96 // enough for products with the posterior to run at full speed
	first := 0
	for g := range f.blocks {
		if f.Starts[g+1]-f.Starts[first] >= batchRows || g == len(f.blocks)-1 {
			f.batches = append(f.batches, batch{first, g + 1})
			first = g + 1
		}
	}
	f.eachGroup(func(_ *parallel.Team, g, lo, hi int) {
		if groupWorkByRows(hi-lo, q) < groupWorkByMoments(q) {
			f.blocks[g] = newRowBlock(t, f.t[lo:hi])
		} else {
			f.blocks[g] = newMomentBlock(t, f.t[lo:hi])
		}
	})
	for _, b := range f.blocks {
		if b, byRows := b.(*rowBlock); byRows {
			f.white = append(f.white, b.white...)
		}
	}
	return f
}

// eachGroup shares the batches among the team, but for one with most of the rows, which gets all of it.
func (f *arrow) eachGroup(visit func(team *parallel.Team, g, lo, hi int)) {
	run := func(team *parallel.Team, b batch) {
		for g := b.first; g < b.end; g++ {
			visit(team, g, f.Starts[g], f.Starts[g+1])
		}
	}
	largest := slices.IndexFunc(f.batches, func(b batch) bool { return 3*(f.Starts[b.end]-f.Starts[b.first]) > 2*f.rows() })
	if largest >= 0 {
		run(f.team, f.batches[largest])
	}
	f.team.For(len(f.batches), func(_, k int) {
		if k != largest {
			run(nil, f.batches[k])
		}
	})
}

func (f *arrow) weigh(w []float64) {
	f.eachGroup(func(team *parallel.Team, g, lo, hi int) { f.blocks[g].weigh(team, w[lo:hi]) })
}

func (f *arrow) respond(z []float64) {
	f.eachGroup(func(_ *parallel.Team, g, lo, hi int) { f.blocks[g].respond(z[lo:hi]) })
}

func (f *arrow) factor(p *prior) {
	f.commonDeviations, f.groupDeviations = f.deviations(p.common), f.deviations(p.groups[0])
	f.eachGroup(func(team *parallel.Team, g, _, _ int) { f.blocks[g].factor(team, p, f.groupDeviations) })
	zero(f.information)
	addOuter(f.team, f.white, nil, f.information)
	for _, b := range f.blocks {
		if b, byMoments := b.(*momentBlock); byMoments {
			addLower(1, b.information, f.information)
		}
	}
	whitenRidge(f.team, f.information, f.commonDeviations, f.posterior)
}

// addLower adds a times the lower triangle of m to out.
func addLower(a float64, m, out matrix) {
	for i, row := range m {
		kernel.Axpy(a, row[:i+1], out[i])
	}
}

func (f *arrow) solve() {
	squares := make([]float64, f.groups())
	f.eachGroup(func(_ *parallel.Team, g, _, _ int) {
		clear(f.pulls[g])
		squares[g] = f.blocks[g].addScore(f.pulls[g])
	})
	clear(f.score)
	f.residual = 0
	for g, score := range f.pulls {
		kernel.Axpy(1, score, f.score)
		f.residual += squares[g]
	}
	f.residual -= f.posterior.solve(f.score, f.common)
	less := matrix{slices.Clone(f.common)}
	kernel.Scale(-1, less[0])
	f.eachGroup(func(_ *parallel.Team, g, _, _ int) { f.blocks[g].addTimes(less, f.pulls[g:g+1]) })
}

// setOwn turns a group's T'Pz into its own coefficients.
func (f *arrow) setOwn(pull, own []float64) {
	kernel.Mul(pull, f.groupDeviations, own)
	kernel.Mul(own, f.groupDeviations, own)
}

// setFitted sets eta in group g's rows. It overwrites total.
func (f *arrow) setFitted(g int, common, pull, total, eta []float64) {
	f.setOwn(pull, total)
	kernel.Axpy(1, common, total)
	kernel.Dots(f.t[f.Starts[g]:f.Starts[g+1]], 0, total, eta[f.Starts[g]:])
}

func (f *arrow) predict(eta []float64) {
	f.team.For(len(f.batches), func(_, k int) {
		total := make([]float64, f.width())
		for g := f.batches[k].first; g < f.batches[k].end; g++ {
			f.setFitted(g, f.common, f.pulls[g], total, eta)
		}
	})
}

func (f *arrow) coefficients() (common []float64, own matrix) {
	own = newMatrix(f.groups(), f.width())
	for g, pull := range f.pulls {
		f.setOwn(pull, own[g])
	}
	return slices.Clone(f.common), own
}

func (f *arrow) without(rows []int) []float64 {
	q := f.width()
	information, common := newMatrix(q, q), slices.Clone(f.score)
	addLower(1, f.information, information)
	remainders := make([]remainder, f.groups())
	var lost matrix
	var local []int
	for g, b := range f.blocks {
		local = local[:0]
		for ; len(rows) > 0 && rows[0] < f.Starts[g+1]; rows = rows[1:] {
			local = append(local, rows[0]-f.Starts[g])
		}
		if len(local) > 0 {
			remainders[g] = b.without(local)
			addLower(1, remainders[g].change, information)
			lost = append(lost, remainders[g].lost...)
			kernel.Axpy(1, remainders[g].scoreChange, common)
		}
	}
	addOuter(nil, lost, slices.Repeat([]float64{-1}, len(lost)), information)
	whitenRidge(nil, information, f.commonDeviations, information).solve(common, common)

	eta, scratch := make([]float64, f.rows()), newMatrix(3, q)
	back, pull, total := scratch[:1], scratch[1:2], scratch[2]
	copy(back[0], f.common)
	kernel.Axpy(-1, common, back[0])
	for g, r := range remainders {
		copy(pull[0], f.pulls[g])
		f.blocks[g].addTimes(back, pull)
		kernel.Axpy(1, r.scoreChange, pull[0])
		for j, row := range r.change {
			pull[0][j] -= kernel.Dot(row, common)
		}
		for _, row := range r.lost {
			kernel.Axpy(kernel.Dot(row, common), row, pull[0])
		}
		f.setFitted(g, common, pull[0], total, eta)
	}
	return eta
}
