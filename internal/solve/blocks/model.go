package blocks

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/design"
	"example.com/riata/internal/family"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/parallel"
	"example.com/riata/internal/solve"
)

// A model is a Problem, with what follows from it about the blocks. X's groups are called cells here.
type model struct {
	*Problem
	team    *parallel.Team
	traits  family.Traits
	columns int
	ones    int // the column of ones, whose coefficients are the levels
	parts   []int

	features []kernel.Coordinate // over all rows, and then the column of ones
	holders  [][]int32           // by cell: the blocks that hold it, ascending
	cellOf   []int32             // by row
	blocks   []extent
	varying  sync.Map // by variable: the answers of varies
}

// An extent describes a block's rows.
type extent struct {
	// runs are its rows, and cells those of its cells that have weight, which adds up to share.
	runs  []span
	cells []int
	share float64
	// branch numbers, from 0, the grouping of block 0 that it descends from.
	branch int
}

type span struct{ lo, hi int }

// A variable is a feature, or the column of ones, in a block. It has a coefficient in each column.
type variable struct{ feature, block int32 }

func (v variable) compare(other variable) int {
	return cmp.Or(cmp.Compare(v.feature, other.feature), cmp.Compare(v.block, other.block))
}

func newModel(p *Problem, team *parallel.Team) *model {
	x := p.X
	m := &model{
		Problem: p, team: team, traits: p.Loss.Traits(), columns: max(1, p.Columns), ones: x.Features,
		holders: make([][]int32, x.Groups()), cellOf: make([]int32, x.Rows), blocks: make([]extent, len(p.Blocks)),
	}
	m.parts = family.Parts(p.Loss, x.Starts)
	if m.columns > 1 {
		m.parts = []int{0, m.columns * x.Rows}
	}
	m.features = make([]kernel.Coordinate, m.ones+1)
	for j := range m.features {
		m.features[j] = x.Coordinate(design.All, j)
	}
	every := make([]int, x.Groups())
	for cell := range every {
		every[cell] = cell
		for i := x.Starts[cell]; i < x.Starts[cell+1]; i++ {
			m.cellOf[i] = int32(cell)
		}
	}
	m.cover(0, every)
	var branches []int
	for b := 1; b < len(p.Blocks); b++ {
		block := &p.Blocks[b]
		m.cover(b, slices.Sorted(slices.Values(block.Groups)))
		m.blocks[b].branch = m.blocks[block.Parent].branch
		if block.Parent == 0 {
			if !slices.Contains(branches, block.Grouping) {
				branches = append(branches, block.Grouping)
			}
			m.blocks[b].branch = slices.Index(branches, block.Grouping)
		}
	}
	return m
}

// cover gives block b its cells, which ascend.
func (m *model) cover(b int, cells []int) {
	e := &m.blocks[b]
	for _, cell := range cells {
		m.holders[cell] = append(m.holders[cell], int32(b))
		lo, hi := m.X.Span(cell)
		if last := len(e.runs) - 1; last >= 0 && e.runs[last].hi == lo {
			e.runs[last].hi = hi
		} else {
			e.runs = append(e.runs, span{lo, hi})
		}
		if m.X.Shares[cell] > 0 {
			e.cells = append(e.cells, cell)
			e.share += m.X.Shares[cell]
		}
	}
}

// weight returns a variable's penalty weight. It is +Inf for most of those that are held at 0, and allowed knows the rest.
func (m *model) weight(v variable) float64 {
	b := &m.Blocks[v.block]
	if int(v.feature) == m.ones {
		if b.Level == nil || m.traits.ShiftInvariant {
			return math.Inf(1)
		}
		return b.Level.Weight
	}
	if w := b.Weight * solve.Factor(b.Factors, int(v.feature)); !math.IsNaN(w) {
		return w
	}
	return math.Inf(1)
}

// l1Share is the part of a weight that is the l1 norm's.
func (m *model) l1Share(feature int) float64 {
	if feature == m.ones {
		return 1
	}
	return 1 - m.Ridge
}

// A term is a variable's penalty, lambda * (l1*|b| + l2*b*b/2) + ridge*b*b/2.
type term struct{ l1, l2, ridge float64 }

func (m *model) term(v variable) term {
	w := m.weight(v)
	if int(v.feature) == m.ones {
		return term{l1: w, ridge: m.Blocks[v.block].Level.Ridge}
	}
	return term{l1: w * (1 - m.Ridge), l2: w * m.Ridge / cmp.Or(m.Unit, 1)}
}

// limits returns those of a variable's coefficient in one column.
func (m *model) limits(v variable, column int) (lower, upper float64) {
	lower, upper = math.Inf(-1), math.Inf(1)
	if int(v.feature) == m.ones {
		return lower, upper
	}
	if m.Within != nil {
		if _, found := slices.BinarySearch(effects(inColumn(m.Within, column), int(v.block)).Index, v.feature); !found {
			return 0, 0
		}
	}
	b := &m.Blocks[v.block]
	if b.Lower != nil {
		lower = b.Lower[v.feature]
	}
	if b.Upper != nil {
		upper = b.Upper[v.feature]
	}
	return lower, upper
}

// allowed reports whether any of a variable's coefficients may leave 0.
func (m *model) allowed(v variable) bool {
	if math.IsInf(m.weight(v), 1) || m.blocks[v.block].share == 0 || m.X.Void(int(v.feature)) {
		return false
	}
	room := false
	for k := 0; k < m.columns && !room; k++ {
		lower, upper := m.limits(v, k)
		room = lower < upper
	}
	levelled := m.traits.ShiftInvariant || v.block > 0 && m.Blocks[v.block].Level != nil
	return room && (int(v.feature) == m.ones || !levelled || m.varies(v))
}

// varies reports whether a feature does more in a block than its level, or its cells' baselines, could.
func (m *model) varies(v variable) bool {
	cells := m.blocks[v.block].cells
	first, constant := m.X.Level(cells[0], int(v.feature))
	if !constant || len(cells) == 1 {
		return !constant
	}
	if known, ok := m.varying.Load(v); ok {
		return known.(bool)
	}
	varies := slices.ContainsFunc(cells[1:], func(cell int) bool {
		value, constant := m.X.Level(cell, int(v.feature))
		return !constant || value != first && !m.traits.ShiftInvariant
	})
	m.varying.Store(v, varies)
	return varies
}

// evaluate returns the loss at eta, and sets resid to minus its gradient.
func (m *model) evaluate(eta, resid []float64) (loss float64) {
	for g, hi := range m.parts[1:] {
		loss += m.Loss.Eval(g, eta[m.parts[g]:hi], resid[m.parts[g]:hi])
	}
	return loss
}

// sumByBlock adds a vector over the rows to sums, which are by block and then by column.
func (m *model) sumByBlock(vector, sums []float64) {
	for cell, holders := range m.holders {
		lo, hi := m.X.Span(cell)
		for k := range m.columns {
			sum := floats.Sum(vector[k*m.X.Rows:][lo:hi])
			for _, b := range holders {
				sums[int(b)*m.columns+k] += sum
			}
		}
	}
}

// appendColumns appends rows lo:hi of each column of a vector over the rows.
func (m *model) appendColumns(list [][]float64, vector []float64, lo, hi int) [][]float64 {
	for k := range m.columns {
		list = append(list, vector[k*m.X.Rows:][lo:hi])
	}
	return list
}

// A rowState is a linear predictor, with the loss and the residual there.
type rowState struct {
	eta, resid []float64
	loss       float64
}

func (m *model) newRowState() rowState {
	return rowState{eta: make([]float64, m.columns*m.X.Rows), resid: make([]float64, m.columns*m.X.Rows)}
}
