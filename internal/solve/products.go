package solve

import (
	"example.com/riata/internal/design"
	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

// A reading is some of the working set's columns over one block's rows, and one thread's memory to multiply them.
type reading struct {
	panel design.Panel
	cols  []int
	// own is each column's variable in the block, and common its place among the common ones. Either may be -1.
	own, common []int
	vectors     vectors
	rows        [][]float64
}

// mergesBlocks reports whether a column that is both common and a deviation is worth reading only once, group by
// group. That takes long columns, and enough groups to share among the threads.
func (m *model) mergesBlocks(set *workingSet) bool {
	const leastRows, leastGroups = 128, 4 // set by timing
	groups := m.x.Groups()
	return !m.x.Sparse() && groups >= leastGroups && m.x.Rows >= leastRows*groups && len(set.cols)-set.starts[1] >= groups
}

// read calls use with readings that cover the marked variables. Those of different groups may be in use at once, but
// one over design.All comes first and alone. commons must list the marked variables of the common part.
func (m *model) read(set *workingSet, marked []bool, commons []int, use func(r *reading, g int)) {
	block := func(r *reading, g int, commons []int) {
		cols, own, common := r.cols[:0], r.own[:0], r.common[:0]
		next := 0
		for k := set.starts[g+1]; g != design.All && k < set.starts[g+2]; k++ {
			if !marked[k] {
				continue
			}
			for ; next < len(commons) && set.cols[commons[next]] < set.cols[k]; next++ {
				cols, own, common = append(cols, set.cols[commons[next]]), append(own, -1), append(common, next)
			}
			cols, own, common = append(cols, set.cols[k]), append(own, k), append(common, -1)
			if next < len(commons) && set.cols[commons[next]] == set.cols[k] {
				common[len(common)-1] = next
				next++
			}
		}
		for ; next < len(commons); next++ {
			cols, own, common = append(cols, set.cols[commons[next]]), append(own, -1), append(common, next)
		}
		r.cols, r.own, r.common = cols, own, common
		if len(cols) > 0 {
			r.panel.Aim(m.x, g, cols)
			use(r, g)
		}
	}
	if !m.mergesBlocks(set) {
		r := &m.readings[0]
		r.panel.Team = m.team
		block(r, design.All, commons)
		r.panel.Team, commons = nil, nil
	}
	m.eachGroup(len(set.cols)*m.x.Rows/m.x.Groups(), func(worker, g int) { block(&m.readings[worker], g, commons) })
}

// markedCommons lists the marked variables of the common part.
func (m *model) markedCommons(set *workingSet, marked []bool) []int {
	m.commonList = m.commonList[:0]
	for k, is := range marked[:set.starts[1]] {
		if is {
			m.commonList = append(m.commonList, k)
		}
	}
	return m.commonList
}

// setPredictors sets the points' linear predictors from their coefficients. Its cost is that of the non-zeros.
func (m *model) setPredictors(set *workingSet, points []*point) {
	etas, marked := make([][]float64, len(points)), m.mark(set, func(int) bool { return false })
	for i, p := range points {
		p.eta = each.Resize(p.eta, m.x.Rows)
		etas[i] = p.eta
		clear(p.eta)
		for k, b := range p.coef[:len(marked)] {
			marked[k] = marked[k] || b != 0
		}
	}
	commons := m.markedCommons(set, marked)
	m.read(set, marked, commons, func(r *reading, g int) {
		coefs := r.vectors.zeros(len(points), len(r.cols))
		for j, k := range r.own {
			for i := 0; k >= 0 && i < len(points); i++ {
				coefs[i][j] = points[i].coef[k]
			}
			for i := 0; r.common[j] >= 0 && i < len(points); i++ {
				coefs[i][j] += points[i].coef[commons[r.common[j]]]
			}
		}
		lo, hi := m.x.Span(g)
		r.rows = cut(etas, lo, hi, r.rows)
		r.panel.MulMany(coefs, r.rows)
	})
}

// mark returns which variables are wanted, until it is next called.
func (m *model) mark(set *workingSet, wanted func(k int) bool) []bool {
	m.marked = each.Resize(m.marked, len(set.cols))
	for k := range m.marked {
		m.marked[k] = wanted(k)
	}
	return m.marked
}

// takeSlopes sets the wanted variables' slopes under each residual, and leaves the others' as they are.
func (m *model) takeSlopes(set *workingSet, wanted func(k int) bool, resids, slopes [][]float64) {
	marked := m.mark(set, wanted)
	commons, parts := m.markedCommons(set, marked), 1
	if m.mergesBlocks(set) {
		parts = m.x.Groups()
	}
	partial := m.partial.zeros(parts, len(resids)*len(commons))
	m.read(set, marked, commons, func(r *reading, g int) {
		lo, hi := m.x.Span(g)
		r.rows = cut(resids, lo, hi, r.rows)
		products := r.vectors.shape(len(resids), len(r.cols))
		r.panel.MulTMany(r.rows, products)
		for i, row := range products {
			for j, product := range row {
				if k := r.own[j]; k >= 0 {
					slopes[i][k] = product
				}
				if c := r.common[j]; c >= 0 {
					partial[max(g, 0)][i*len(commons)+c] = product
				}
			}
		}
	})
	for _, part := range partial[1:] {
		kernel.Axpy(1, part, partial[0])
	}
	for i, row := range slopes {
		for c, k := range commons {
			row[k] = partial[0][i*len(commons)+c]
		}
	}
}
