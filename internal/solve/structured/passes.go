package structured

import "example.com/riata/internal/kernel"

// evaluate sets eta, the residuals, the loss and the parts' gradients from their coefficients. Each
// group's columns are still in cache for the second product.
func (e *engine) evaluate() {
	coef := e.coefficients(e.flat)
	predict := func(g int) {
		e.multiply(g, [][]float64{coef}, [][]float64{e.eta})
		e.evaluateGroup(g)
	}
	if e.problem.Loss.Traits().Joint { // no residual is known until every group's eta is
		e.eachGroup(predict)
		e.loss, e.measured = e.totalLoss(), true
		e.measure(e.resid)
		return
	}
	e.multiplyT([][]float64{e.resid}, [][]float64{e.gradient}, predict)
	e.distribute(e.gradient)
	e.loss, e.measured = e.totalLoss(), true
}

// evaluateGroup sets a group's residuals and loss from eta, unless the loss is joint.
func (e *engine) evaluateGroup(g int) {
	if !e.problem.Loss.Traits().Joint {
		e.losses[g] = e.problem.Loss.Eval(g, e.rows(e.eta, g), e.rows(e.resid, g))
	}
}

// totalLoss follows evaluateGroup on every group, and does its work for a joint loss.
func (e *engine) totalLoss() float64 {
	if e.problem.Loss.Traits().Joint {
		return e.problem.Loss.Eval(0, e.eta, e.resid)
	}
	return sum(e.losses)
}

// multiplyT sets each of gradients to the design's transpose times a residual, all in one pass.
// before, if not nil, is called for each group first.
func (e *engine) multiplyT(resids, gradients [][]float64, before func(g int)) {
	product := func(s int) {
		lo, hi := e.x.Span(s - 1)
		var in, out [longestBatch][]float64
		for k := range resids {
			in[k], out[k] = resids[k][lo:hi], e.block(gradients[k], s)
		}
		e.whole[s].MulTMany(in[:len(resids)], out[:len(resids)])
	}
	e.team.For(e.x.Groups(), func(_, g int) {
		if before != nil {
			before(g)
		}
		product(g + 1)
	})
	if e.problem.DeviationWeights == nil {
		product(0)
		return
	}
	for _, gradient := range gradients {
		common := e.block(gradient, 0)
		clear(common)
		for s := 1; s < e.blocks(); s++ {
			kernel.Axpy(1, e.block(gradient, s), common)
		}
	}
}

// distribute gives the parts their members of a gradient in the numbering.
func (e *engine) distribute(gradient []float64) {
	e.eachPart(func(_ int, p *part) {
		for k, id := range p.ids {
			p.gradient[k] = gradient[id] * p.gains[k]
		}
	})
}

// measure sets the parts' gradients from a residual.
func (e *engine) measure(resid []float64) {
	e.multiplyT([][]float64{resid}, [][]float64{e.gradient}, nil)
	e.distribute(e.gradient)
}

// dense reports whether the design stores most of its entries.
func (e *engine) dense() bool { return e.whole[0].Stored() >= e.x.Rows*len(e.whole[0].Cols)/2 }
