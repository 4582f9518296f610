package blocks

import (
	"slices"

	"example.com/riata/internal/kernel"
)

// The damping of a variable, as a share of its curvature, bounds how far a step follows a direction in which the
// loss is flat. An l1 term slopes along it, up to the next zero. Both were set by counting iterations.
const penalisedDamping, freeDamping = 0.2, 1e-5

// A preconditioner solves with the part of the Hessian that joins the variables of one feature and one column. A
// block's column is the sum of its children's, which is what slows a method that takes them one by one.
//
// With d_b a block's curvature, and m_b its coefficient plus the mean under d of each family's m, that part is
//
//	d_0 m_0^2 + sum over the families of (the sum of d_c m_c^2 over its children c, less d_b times their mean squared).
//
// This is exact for nested blocks, and for crossed ones whose cells are in proportion. It is solved by Gaussian
// elimination up the tree and substitution down it. Under a force f from above, m_b is offset_b + compliance_b * f.
type preconditioner struct {
	// own is the compliance of each entry alone, which is 0 off the face. By related variable and column, passed is the
	// share of the offset that pushes on the parent, d/(1 + compliance*d).
	own, passed, offsets []float64
	// By family and column: give is 1 over the part of the parent's curvature that the family cannot take up.
	give, fields []float64
}

// factor prepares to solve on a face. extra is a further curvature in every row, per unit of weight.
func (p *preconditioner) factor(s *face, extra float64) {
	const leastSlack = 1e-9 // of a parent's curvature: above the rounding error of its children's sum
	width := s.columns
	p.own, p.passed, p.give = zeros(p.own, len(s.coef)), zeros(p.passed, len(s.related)*width), zeros(p.give, len(s.families)*width)
	for _, m := range s.moving {
		p.own[m.entry] = 1 / (s.ridge[m.entry] + s.diagonal[m.entry] + extra*s.spread[m.entry])
	}
	for at, v := range slices.Backward(s.related) {
		first, end, family := int(s.firstFamily[v]), int(s.firstFamily[v+1]), int(s.familyOf[v])
		for k := range width {
			e := int(v)*width + k
			d := s.diagonal[e]
			if p.own[e] != 0 {
				damping := freeDamping
				if s.bound[e] > 0 {
					damping = penalisedDamping
				}
				p.own[e] = 1 / (s.ridge[e] + damping*d + extra*s.spread[e])
			}
			compliance := p.own[e]
			for f := first*width + k; f < end*width; f += width {
				taken := p.give[f]
				p.give[f] = 1 / max(d-taken, leastSlack*d)
				compliance += taken * p.give[f] / d
			}
			passed := d / (1 + compliance*d)
			p.passed[at*width+k] = passed
			p.give[family*width+k] += d * compliance * passed
		}
	}
}

// solve replaces slopes by the step that they ask for, which is 0 off the face.
func (p *preconditioner) solve(s *workingSet, slopes []float64) {
	width := s.columns
	p.offsets, p.fields = zeros(p.offsets, len(p.passed)), zeros(p.fields, len(p.give))
	kernel.Mul(slopes, p.own, slopes)
	for at, v := range slices.Backward(s.related) {
		first, end, family := int(s.firstFamily[v]), int(s.firstFamily[v+1]), int(s.familyOf[v])
		for k := range width {
			offset := slopes[int(v)*width+k]
			for f := first*width + k; f < end*width; f += width {
				offset += p.fields[f] * p.give[f]
			}
			p.offsets[at*width+k] = offset
			p.fields[family*width+k] += offset * p.passed[at*width+k]
		}
	}
	clear(p.fields[:width])
	for at, v := range s.related {
		first, end, family := int(s.firstFamily[v]), int(s.firstFamily[v+1]), int(s.familyOf[v])
		for k := range width {
			force := p.passed[at*width+k] * (p.fields[family*width+k] - p.offsets[at*width+k])
			slopes[int(v)*width+k] += force * p.own[int(v)*width+k]
			for f := first*width + k; f < end*width; f += width {
				p.fields[f] = (p.fields[f] + force) * p.give[f]
			}
		}
	}
}
