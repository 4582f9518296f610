package dense

import "example.com/riata/internal/kernel"

// evidence works with coefficients alone. A set's KPz is T b, where b holds T'Pz in the set's terms: summed
// over the groups for a common set, and each group's own for a grouped one. Then a'T'PT b is the sum of
// a'N b over the groups, less the product of the sums of N a and N b under the posterior covariance.
func (f *arrow) evidence() *evidence {
	q := f.width()
	e := newEvidence(int(sets))
	e.residual = f.residual
	common := f.commonEvidence(e)
	parts, sums := make([]*evidence, len(f.batches)), newMatrix(len(f.batches)*int(sets), q)
	scratch := make([]matrix, f.team.Size())
	f.team.For(len(f.batches), func(worker, k int) {
		parts[k] = newEvidence(int(sets))
		f.addGroupInformation(f.batches[k], common, parts[k], sums[k*int(sets):])
		scratch[worker] = f.addGroupExpected(f.batches[k], scratch[worker], parts[k].expected)
	})
	total, white := newMatrix(int(sets), q), newMatrix(int(sets), q)
	for k := range parts {
		e.add(parts[k])
		for s, sum := range total {
			kernel.Axpy(1, sums[k*int(sets)+s], sum)
		}
	}
	f.posterior.timesRows(nil, total, white)
	for s := range sets {
		for r := range sets {
			e.information[s][r] -= kernel.Dot(white[s], white[r])
		}
	}
	return e
}

// commonEvidence sets what is observed and expected of the common sets, and returns their b.
func (f *arrow) commonEvidence(e *evidence) matrix {
	b, covariance := newMatrix(int(sets), f.width()), newMatrix(f.width(), f.width())
	f.posterior.inverse(f.team, covariance)
	mirror(f.information)
	for s := range sets {
		lo, hi := f.span(s)
		for j := lo; j < hi && !scopes[s].grouped; j++ {
			variance := f.commonDeviations[j] * f.commonDeviations[j]
			b[s][j] = f.common[j] / variance
			e.observed[s] += b[s][j] * b[s][j]
			e.expected[s] += kernel.Dot(covariance[j], f.information[j]) / variance
		}
	}
	return b
}

// addGroupInformation adds a batch's a'N b to the information, and its N b to sums.
func (f *arrow) addGroupInformation(groups batch, common matrix, e *evidence, sums matrix) {
	b, product, information := newMatrix(int(sets), f.width()), newMatrix(int(sets), f.width()), make(matrix, sets)
	for s := range sets {
		copy(b[s], common[s])
		information[s] = e.information[s]
	}
	for g := groups.first; g < groups.end; g++ {
		for s := range sets {
			if scopes[s].grouped {
				lo, hi := f.span(s)
				copy(b[s][lo:hi], f.pulls[g][lo:])
				e.observed[s] += kernel.Dot(b[s][lo:hi], b[s][lo:])
			}
		}
		zero(product)
		f.blocks[g].addTimes(b, product)
		kernel.Cross(b, product, f.width(), information)
		for s, row := range product {
			kernel.Axpy(1, row, sums[s])
		}
	}
}

// addGroupExpected whitens a batch's roots in one product. It returns the scratch, which it may have grown.
func (f *arrow) addGroupExpected(groups batch, scratch matrix, expected []float64) matrix {
	var roots matrix
	blocks := f.blocks[groups.first:groups.end]
	for _, b := range blocks {
		roots = append(roots, b.root()...)
	}
	if len(scratch) < len(roots) {
		scratch = append(scratch, newMatrix(len(roots)-len(scratch), f.width())...)
	}
	white := scratch[:len(roots)]
	f.posterior.timesRows(nil, roots, white)
	for _, b := range blocks {
		b.addExpected(white[:len(b.root())], expected)
		white = white[len(b.root()):]
	}
	return scratch
}
