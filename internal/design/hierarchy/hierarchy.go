// Package hierarchy solves with the part of a Hessian that joins one column's coefficients in nested or crossed blocks
// of rows. A block's column is the sum of its children's, which is what slows a method that takes them one by one.
//
// With d_b a block's curvature, and m_b its coefficient plus the mean under d of each family's m, that part is
//
//	d_0 m_0^2 + sum over the families of (the sum of d_c m_c^2 over its children c, less d_b times their mean squared).
//
// This is exact for nested blocks, and for crossed ones whose cells are in proportion. It is solved by Gaussian
// elimination up the tree and substitution down it. Under a force f from above, m_b is offset_b + compliance_b * f.
package hierarchy

import (
	"slices"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

// A Forest relates nodes, each of which comes after its parent. A family is children of one parent that share no row.
// A vector holds Width entries for each node, and each of those is a system of its own.
type Forest struct {
	Width int
	// FamilyOf holds each node's family, where 0 is none. Node v is the parent of families FirstFamily[v]:FirstFamily[v+1].
	FamilyOf, FirstFamily []int32
	// Related lists the nodes to be solved together, ascending. It has the parent of each.
	Related []int32
}

// Factors are those of a Forest's system. They are read-only once set.
type Factors struct {
	// Own is the compliance of each entry apart from the others: 1 over its ridge term if it is Related, and over all
	// of its curvature if not. 0 holds an entry at 0.
	Own []float64
	// passed is the share of a related entry's offset that pushes on its parent, d/(1 + compliance*d). give is 1 over
	// the part of a parent's curvature that a family cannot take up.
	passed, give []float64
}

// Scratch is the working memory of one goroutine's calls to Solve.
type Scratch struct{ offsets, fields []float64 }

// Factor completes f, whose Own is set, given each entry's curvature d, which must be positive.
func (t *Forest) Factor(diagonal []float64, f *Factors) {
	const leastSlack = 1e-9 // of a parent's curvature: above the rounding error of its children's sum
	width := t.Width
	f.passed, f.give = each.Zeros(f.passed, len(t.Related)*width), each.Zeros(f.give, int(t.FirstFamily[len(t.FamilyOf)])*width)
	for at, v := range slices.Backward(t.Related) {
		first, end, family := int(t.FirstFamily[v]), int(t.FirstFamily[v+1]), int(t.FamilyOf[v])
		for k := range width {
			d, compliance := diagonal[int(v)*width+k], f.Own[int(v)*width+k]
			for e := first*width + k; e < end*width; e += width {
				taken := f.give[e]
				f.give[e] = 1 / max(d-taken, leastSlack*d)
				compliance += taken * f.give[e] / d
			}
			passed := d / (1 + compliance*d)
			f.passed[at*width+k] = passed
			f.give[family*width+k] += d * compliance * passed
		}
	}
}

// Solve replaces forces by the moves that they cause.
func (t *Forest) Solve(f *Factors, forces []float64, s *Scratch) {
	width := t.Width
	s.offsets, s.fields = each.Zeros(s.offsets, len(f.passed)), each.Zeros(s.fields, len(f.give))
	offsets, fields := s.offsets, s.fields
	kernel.Mul(forces, f.Own, forces)
	for at, v := range slices.Backward(t.Related) {
		first, end, family := int(t.FirstFamily[v]), int(t.FirstFamily[v+1]), int(t.FamilyOf[v])
		for k := range width {
			offset := forces[int(v)*width+k]
			for e := first*width + k; e < end*width; e += width {
				offset += fields[e] * f.give[e]
			}
			offsets[at*width+k] = offset
			fields[family*width+k] += offset * f.passed[at*width+k]
		}
	}
	clear(fields[:width])
	for at, v := range t.Related {
		first, end, family := int(t.FirstFamily[v]), int(t.FirstFamily[v+1]), int(t.FamilyOf[v])
		for k := range width {
			force := f.passed[at*width+k] * (fields[family*width+k] - offsets[at*width+k])
			forces[int(v)*width+k] += force * f.Own[int(v)*width+k]
			for e := first*width + k; e < end*width; e += width {
				fields[e] = (fields[e] + force) * f.give[e]
			}
		}
	}
}
