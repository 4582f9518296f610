package solve

import (
	"example.com/riata/internal/design"
	"example.com/riata/internal/each"
	"example.com/riata/internal/family"
	"example.com/riata/internal/kernel"
)

// An arrow is a quadratic model of the loss on the working set, and solves its lasso without reading X: the
// "covariance updates" of Friedman, Hastie and Tibshirani (2010). With C the common columns, D_g group g's and W the
// curvature, the Hessian is an arrow: a square D_g'W D_g for each group, and a common border. Each round solves
// every group's lasso exactly, and then the lasso in the common part, whose Hessian is the Schur complement
//
//	C'WC - sum over g of C_g'W D_g (D_g'W D_g)^-1 D_g'W C_g
//
// of the groups' members. The products and their factors are kept from one lambda to the next, so W is frozen for as
// long as it serves. The model's curvature is W times scale, and its slopes and lambda are kept over scale.
type arrow struct {
	*model
	splitter   *splitter
	set        *workingSet
	commons    gram
	deviations []deviation
	reduced    reduced
	scratch    []scratch // by worker
	ratios     []float64 // of the others' slopes to their bounds, when they last applied
	admitted   []bool    // by variable

	w           []float64
	scale       float64
	ridgeLambda float64 // the lambda, over scale, of the ridge terms in the factors

	at     point // has no eta
	centre *expansion
	models int     // how many centres there have been
	pulls  vectors // by run of groups
	// held marks the deviations that stay at 0 this round; blocked lists those that cut a step short.
	held    []bool
	blocked []int

	// Scratch space.
	changes []change
	kinks   []knot
	product []float64
	fits    vectors
	view    [][]float64
	offsets []int
}

// newArrow takes over the memory of an old one.
func newArrow(m *model, s *splitter, old *leftover) *arrow {
	a := &arrow{model: m, splitter: s, deviations: each.Resize(old.deviations, m.x.Groups()), scratch: each.Resize(old.workers, m.team.Size()), w: make([]float64, m.x.Rows)}
	a.commons.panel.Aim(m.x, design.All, nil)
	a.commons.panel.Team, a.reduced.active.inverse.team = m.team, m.team
	for run, first := range m.runs[:len(m.runs)-1] {
		for g := first; g < m.runs[run+1]; g++ {
			d := &a.deviations[g]
			d.arrow, d.group, d.run, d.w, d.hessian, d.model = a, g, run, a.w[m.x.Starts[g]:m.x.Starts[g+1]], nil, 0
			d.panel.Aim(m.x, g, nil)
			d.reset()
			d.active.reset()
		}
	}
	return a
}

// release gives up the memory of the products and their factors. The arrow is then unusable.
func (a *arrow) release() {
	a.commons.release()
	a.reduced.release()
	a.reduced.active.inverse.release()
	for g := range a.deviations {
		d := &a.deviations[g]
		d.release()
		d.border.release()
		d.active.inverse.release()
		d.arrow, d.scratch, d.changes = nil, nil, d.changes[:0]
	}
	for w := range a.scratch {
		a.scratch[w].arena = a.scratch[w].arena[:0]
	}
}

// eachDeviation runs a function for every group that has slots. work estimates its cost for each variable.
func (a *arrow) eachDeviation(work int, run func(g int, d *deviation)) {
	a.eachGroup(work*(len(a.set.cols)-a.set.starts[1]), func(worker, g int) {
		if d := &a.deviations[g]; d.size > 0 {
			d.scratch = &a.scratch[worker]
			run(g, d)
		}
	})
}

// roundWork is about how many entries a round reads for each variable.
func (a *arrow) roundWork() int { return a.commons.size + 2*len(a.set.cols)/a.blocks() }

// adopt moves to a new working set.
func (a *arrow) adopt(set *workingSet) {
	size := len(set.cols)
	a.set, a.held, a.admitted = set, each.Resize(a.held, size), each.Resize(a.admitted, size)
	a.ratios = each.Resize(a.ratios, size)
	clear(a.admitted)
	mark := func(h *gram) {
		for _, k := range h.variables {
			a.admitted[k] = true
		}
	}
	a.eachDeviation(a.roundWork(), func(g int, d *deviation) {
		d.adopt(set, g+1, d.free)
		mark(&d.gram)
	})
	a.absorbChanges()
	var freed []int
	a.commons.adopt(set, 0, func(slot int) {
		a.reduced.free(slot)
		freed = append(freed, slot)
	})
	mark(&a.commons)
	if len(freed) == 0 {
		return
	}
	a.eachDeviation(len(freed), func(_ int, d *deviation) {
		for _, row := range d.border.rows[:d.size] {
			for i, slot := range freed {
				row[slot] = row[a.commons.size+len(freed)-1-i]
			}
		}
	})
}

// freeze takes the curvature at eta, plus extra times the row weights, and discards all the products.
func (a *arrow) freeze(eta []float64, extra, lambda float64) {
	a.curvature(eta, a.w, extra)
	a.scale = 1
	clear(a.admitted)
	a.commons.reset()
	a.commons.index(a.set)
	coupled, _ := a.loss.(family.Coupled)
	for g := range a.deviations {
		d := &a.deviations[g]
		d.reset()
		if coupled != nil {
			d.hessian = coupled.Hessian(g, eta[a.x.Starts[g]:a.x.Starts[g+1]], extra)
		}
	}
	a.discardFactors(lambda)
}

// discardFactors leaves no members, so that they join again with ridge terms for the given lambda.
func (a *arrow) discardFactors(lambda float64) {
	a.ridgeLambda = lambda
	for g := range a.deviations {
		d := &a.deviations[g]
		d.active.reset()
		d.changes = d.changes[:0]
	}
	a.reduced.size = 0
	a.reduced.discardInverse()
	a.extendReduced()
}

// weigh multiplies vectors over all rows by the frozen curvature.
func (a *arrow) weigh(vectors [][]float64) {
	if a.deviations[0].hessian == nil {
		a.team.For(len(vectors), func(_, i int) { kernel.Mul(vectors[i], a.w, vectors[i]) })
		return
	}
	a.eachGroup(16*a.x.Rows, func(_, g int) {
		for _, v := range vectors {
			a.deviations[g].weigh(v[a.x.Starts[g]:a.x.Starts[g+1]])
		}
	})
}

func (a *arrow) absorbChanges() {
	a.changes = a.changes[:0]
	for g := range a.deviations {
		if d := &a.deviations[g]; len(d.changes) > 0 {
			a.changes, d.changes = append(a.changes, d.changes...), d.changes[:0]
		}
	}
	if len(a.changes) > 0 {
		a.reduced.absorb(a.changes, a.team)
	}
	for w := range a.scratch {
		a.scratch[w].arena = a.scratch[w].arena[:0]
	}
}
