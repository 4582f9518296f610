package structured

import (
	"math"
	"slices"

	"example.com/riata/internal/design"
	"example.com/riata/internal/each"
	"example.com/riata/internal/family"
	"example.com/riata/internal/kernel"
	"example.com/riata/penalty"
)

const (
	// leastCurvature, times a row's weight, keeps a step finite where the loss is flat.
	leastCurvature = 1e-10
	// firstScale is where backtracking starts. An intercept is nearly orthogonal to the rest, and may step up to
	// interceptStep times as far as the features. Both were set by timing.
	firstScale, interceptStep = 0.5, 3
)

// A workingSet is the coefficients being solved for, with the loss's quadratic model in them.
//
// The structures see them part after part, and the design sees them block after block.
type workingSet struct {
	*engine
	panels    []*design.Panel // by block
	offsets   []int           // of the blocks
	positions []int32         // by id: the place in the blocks' order, plus 1, or 0 outside the set

	// By part:
	places                            []int // in the blocks' order
	gains, rootMetrics                []float64
	steps, inverseSteps, inverseRoots []float64
	vectors
	// By block:
	in, out []float64

	curvature     []float64 // by row
	meanCurvature []float64 // by block
	scratch       []float64 // by row
	pack          *pack     // nil where the design is used as it is
	whiteners     []*whitener
	stored        int // entries of the panels

	// hessians holds each group's, for a loss whose curvature is only a bound. Cox's is far too high
	// where a few rows dominate their risk sets, and steps by it crawl.
	hessians []func(v []float64)

	scale    float64 // on the steps; found by backtracking
	residual float64 // of the optimality conditions, where the last solve ended
}

func newWorkingSet(e *engine) *workingSet {
	w := &workingSet{
		engine: e, positions: make([]int32, e.size()), offsets: make([]int, e.blocks()+1), scale: firstScale,
		curvature: make([]float64, e.x.Rows), scratch: make([]float64, e.x.Rows), meanCurvature: make([]float64, e.blocks()),
	}
	for s := range e.blocks() {
		w.panels = append(w.panels, e.x.Panel(s-1))
	}
	w.panels[0].Team = e.team
	if !e.settings.Dasher {
		w.whiteners = newWhiteners(e)
	}
	if _, coupled := e.problem.Loss.(family.Coupled); coupled {
		w.hessians = make([]func([]float64), e.x.Groups())
	} else {
		w.pack = newPack(w)
	}
	return w
}

// arrange follows a change in the parts' active members.
func (w *workingSet) arrange() {
	const wanted = -1
	fresh, size := make([][]int, w.blocks()), 0
	for _, p := range w.parts {
		for _, k := range p.active {
			id := p.ids[k]
			if w.positions[id] == 0 {
				s := w.locate(id)
				fresh[s] = append(fresh[s], w.column(s, id))
			}
			w.positions[id] = wanted
		}
		p.lo, p.hi = size, size+len(p.active)
		size = p.hi
	}
	w.stored = 0
	for s, panel := range w.panels {
		position := func(j int) *int32 { return &w.positions[w.id(s, j)] }
		if left := func(j int) bool { return *position(j) != wanted }; slices.ContainsFunc(panel.Cols, left) {
			kept := slices.DeleteFunc(slices.Clone(panel.Cols), left)
			for _, j := range panel.Cols {
				*position(j) = 0
			}
			panel.Set(kept)
		}
		for _, j := range fresh[s] {
			panel.Append(j)
		}
		for k, j := range panel.Cols {
			*position(j) = int32(w.offsets[s] + k + 1)
		}
		w.offsets[s+1] = w.offsets[s] + len(panel.Cols)
		w.stored += panel.Stored()
	}

	w.places = each.Resize(w.places, size)
	w.resizeIterates(size)
	for _, v := range []*[]float64{&w.gains, &w.rootMetrics, &w.steps, &w.inverseSteps, &w.inverseRoots, &w.in, &w.out} {
		*v = each.Resize(*v, size)
	}
	w.eachSubset(func(_ int, p *part) {
		if p.changed && len(p.active) > 0 {
			p.restricted, p.changed = penalty.Restrict(p.f, len(p.ids), p.active), false
		}
		root := math.Sqrt(p.metric)
		for i, k := range p.active {
			w.places[p.lo+i], w.gains[p.lo+i], w.rootMetrics[p.lo+i] = int(w.positions[p.ids[k]]-1), p.gains[k], root
		}
	})
	if w.pack != nil {
		w.pack.stale = true
	}
}

// eachSubset visits the parts that have members in the set.
func (w *workingSet) eachSubset(run func(i int, p *part)) {
	w.spread(len(w.parts), 4*len(w.places), func(_, i int) {
		if p := w.parts[i]; p.hi > p.lo {
			run(i, p)
		}
	})
}

// takeCurvature takes the loss's curvature at eta.
func (w *workingSet) takeCurvature() {
	if w.problem.Loss.Traits().Quadratic && w.meanCurvature[0] > 0 {
		return
	}
	totals, joint := make([]float64, w.x.Groups()), w.problem.Loss.Traits().Joint
	if joint {
		w.problem.Loss.Curvature(0, w.eta, w.curvature)
	}
	w.eachGroup(func(g int) {
		curvature := w.rows(w.curvature, g)
		if !joint {
			w.problem.Loss.Curvature(g, w.rows(w.eta, g), curvature)
		}
		for i, weight := range w.rows(w.x.Weights, g) {
			curvature[i] = max(curvature[i], leastCurvature*weight)
		}
		if w.hessians != nil {
			w.hessians[g] = w.problem.Loss.(family.Coupled).Hessian(g, w.rows(w.eta, g), leastCurvature)
		}
		totals[g] = sum(curvature)
		if totals[g] > 0 {
			w.meanCurvature[g+1] = totals[g] / w.x.Shares[g]
		}
	})
	w.meanCurvature[0] = sum(totals)
	if w.pack != nil {
		w.pack.weigh(w)
	}
}

// setSteps gives each member one over its curvature, pooled as far as its structure needs.
func (w *workingSet) setSteps() {
	w.eachSubset(func(_ int, p *part) {
		steps := w.steps[p.lo:p.hi]
		var column, weighted []float64
		for i, k := range p.active {
			s := w.locate(p.ids[k])
			if p.diagonal[k] == 0 {
				lo, hi := w.x.Span(s - 1)
				column, weighted = each.Resize(column, hi-lo), each.Resize(weighted, hi-lo)
				w.panels[s].Column(w.places[p.lo+i]-w.offsets[s], column)
				kernel.Mul(column, w.x.Weights[lo:hi], weighted)
				p.diagonal[k] = kernel.Dot(column, weighted)
				if p.diagonal[k] == 0 {
					p.diagonal[k] = w.share(s)
				}
			}
			steps[i] = p.diagonal[k] * w.meanCurvature[s] * p.gains[k] * p.gains[k]
			if p.ids[k] == w.starts[s] {
				steps[i] *= min(1, interceptStep*w.scale)
			}
		}
		if separable, ok := p.restricted.(penalty.Separable); ok {
			separable.Pool(steps)
		} else {
			mean := sum(steps) / float64(len(steps))
			for i := range steps {
				steps[i] = mean
			}
		}
		for i, curvature := range steps {
			steps[i], w.inverseSteps[p.lo+i], w.inverseRoots[p.lo+i] = 1/curvature, curvature, math.Sqrt(curvature)
		}
		p.leastStep = slices.Min(steps)
	})
}

// byBlock returns block s's part of a vector in the blocks' order.
func (w *workingSet) byBlock(v []float64, s int) []float64 { return v[w.offsets[s]:w.offsets[s+1]] }

// forward sets rows to the set's columns times w.in, and then calls after for each group.
func (w *workingSet) forward(rows []float64, after func(g int)) {
	clear(rows)
	w.panels[0].Mul(w.byBlock(w.in, 0), rows)
	w.eachPanel(func(g int) {
		w.panels[g+1].Mul(w.byBlock(w.in, g+1), w.rows(rows, g))
		after(g)
	})
}

func (w *workingSet) eachPanel(run func(g int)) {
	w.spread(w.x.Groups(), w.x.Rows+w.stored/16, func(_, g int) { run(g) })
}

// place sets eta, the residuals and the loss for coefficients x.
func (w *workingSet) place(x []float64) {
	for i, place := range w.places {
		w.in[place] = x[i] * w.gains[i]
	}
	w.forward(w.eta, w.evaluateGroup)
	w.loss = w.totalLoss()
}

// differentiate sets gradient to minus the loss's, from the residuals.
func (w *workingSet) differentiate(gradient []float64) {
	w.eachPanel(func(g int) { w.panels[g+1].MulT(w.rows(w.resid, g), w.byBlock(w.out, g+1)) })
	w.panels[0].MulT(w.resid, w.byBlock(w.out, 0))
	for i, place := range w.places {
		gradient[i] = w.out[place] * w.gains[i]
	}
}

// multiply sets w.out to the model's Hessian times w.in, and returns the number of entries it read.
func (w *workingSet) multiply() int {
	if w.pack != nil {
		w.pack.multiply(w)
		return w.pack.size / 4 // in the time of the design's entries
	}
	w.forward(w.scratch, func(g int) {
		rows := w.rows(w.scratch, g)
		if w.hessians != nil {
			w.hessians[g](rows)
		} else {
			kernel.Mul(rows, w.rows(w.curvature, g), rows)
		}
		w.panels[g+1].MulT(rows, w.byBlock(w.out, g+1))
	})
	w.panels[0].MulT(w.scratch, w.byBlock(w.out, 0))
	return 2 * w.stored
}
