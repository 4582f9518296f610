package blocks

import (
	"example.com/riata/internal/design/hierarchy"
	"example.com/riata/internal/each"
)

// The damping of a variable, as a share of its curvature, bounds how far a step follows a direction in which the
// loss is flat. An l1 term slopes along it, up to the next zero. Both were set by counting iterations.
const penalisedDamping, freeDamping = 0.2, 1e-5

// A preconditioner solves, on a face, with the part of the Hessian that joins the variables of one feature and one column.
type preconditioner struct {
	hierarchy.Factors
	hierarchy.Scratch
}

// factor takes extra, a further curvature in every row, per unit of weight.
func (p *preconditioner) factor(f *face, extra float64) {
	p.Own = each.Zeros(p.Own, len(f.coef))
	for _, m := range f.moving {
		p.Own[m.entry] = 1 / (f.ridge[m.entry] + f.diagonal[m.entry] + extra*f.spread[m.entry])
	}
	for _, v := range f.Related {
		for e := int(v) * f.columns; e < int(v+1)*f.columns; e++ {
			damping := freeDamping
			if f.bound[e] > 0 {
				damping = penalisedDamping
			}
			p.Own[e] = f.on[e] / (f.ridge[e] + damping*f.diagonal[e] + extra*f.spread[e])
		}
	}
	f.Factor(f.diagonal, &p.Factors)
}
