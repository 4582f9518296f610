package blocks

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/kernel"
)

// A matrix is the working set's columns of the augmented design.
type matrix interface {
	// follow takes the columns of a new set.
	follow(set *workingSet)
	// mul adds the matrix times coef to eta, and mulT adds its transpose times resid to slopes.
	mul(coef, eta []float64)
	mulT(resid, slopes []float64)
}

// A sparseMatrix keeps each variable's stored entries. A column is gain * (x - shift) in its block's rows.
type sparseMatrix struct {
	*screen
	set     *workingSet
	stored  []stored // by variable
	cut     map[variable]stored
	rows    []int32   // every row
	byBlock []float64 // by block and column
}

type stored struct {
	rows        []int32
	values      []float64
	shift, gain float64
}

func newSparseMatrix(s *screen) *sparseMatrix {
	m := &sparseMatrix{screen: s, cut: map[variable]stored{}, rows: make([]int32, s.X.Rows)}
	for i := range m.rows {
		m.rows[i] = int32(i)
	}
	return m
}

func (m *sparseMatrix) follow(set *workingSet) {
	m.set, m.stored = set, m.stored[:0]
	for _, v := range set.variables {
		c, known := m.cut[v]
		if !known {
			c = m.column(v)
			m.cut[v] = c
		}
		m.stored = append(m.stored, c)
	}
}

// column returns a variable's entries, which are a copy only if its block's rows are not in one run.
func (m *sparseMatrix) column(v variable) stored {
	if int(v.feature) == m.ones {
		return stored{shift: -1, gain: 1}
	}
	whole := m.features[v.feature]
	if whole.Index == nil {
		whole.Index = m.rows
	}
	c := stored{shift: whole.Shift, gain: whole.Gain}
	for at, run := range m.blocks[v.block].runs {
		lo, _ := slices.BinarySearch(whole.Index, int32(run.lo))
		hi, _ := slices.BinarySearch(whole.Index, int32(run.hi))
		if at == 0 {
			c.rows, c.values = whole.Index[lo:hi:hi], whole.Values[lo:hi:hi]
		} else {
			c.rows, c.values = append(c.rows, whole.Index[lo:hi]...), append(c.values, whole.Values[lo:hi]...)
		}
	}
	return c
}

func (m *sparseMatrix) mul(coef, eta []float64) {
	m.team.For(m.columns, func(_, k int) {
		out := eta[k*m.X.Rows:][:m.X.Rows]
		for v, c := range m.stored {
			if a := coef[v*m.columns+k] * c.gain; a != 0 {
				values := c.values[:len(c.rows)]
				for at, i := range c.rows {
					out[i] += a * values[at]
				}
			}
		}
	})
	m.byBlock = zeros(m.byBlock, len(m.blocks)*m.columns)
	for v, c := range m.stored {
		for k := range m.columns {
			m.byBlock[int(m.set.variables[v].block)*m.columns+k] -= coef[v*m.columns+k] * c.gain * c.shift
		}
	}
	for cell, holders := range m.holders {
		lo, hi := m.X.Span(cell)
		for k := range m.columns {
			sum := 0.0
			for _, b := range holders {
				sum += m.byBlock[int(b)*m.columns+k]
			}
			floats.AddConst(sum, eta[k*m.X.Rows:][lo:hi])
		}
	}
}

func (m *sparseMatrix) mulT(resid, slopes []float64) {
	const variablesInTask = 512
	m.byBlock = zeros(m.byBlock, len(m.blocks)*m.columns)
	m.sumByBlock(resid, m.byBlock)
	m.team.Ranges(len(m.stored), variablesInTask, func(lo, hi int) {
		for v := lo; v < hi; v++ {
			c, sums := &m.stored[v], m.byBlock[int(m.set.variables[v].block)*m.columns:]
			for k := range m.columns {
				r, values, sum := resid[k*m.X.Rows:], c.values[:len(c.rows)], 0.0
				for at, i := range c.rows {
					sum += values[at] * r[i]
				}
				slopes[v*m.columns+k] += c.gain * (sum - c.shift*sums[k])
			}
		}
	})
}

// squares returns the sum over a variable's rows of w times its column squared. total is that of w alone.
func (s *screen) squares(v variable, w []float64, total float64) (sum float64) {
	if int(v.feature) == s.ones {
		return total
	}
	c := &s.features[v.feature]
	for _, run := range s.blocks[v.block].runs {
		if c.Index == nil {
			_, squares, _, _ := kernel.Summary(c.Values[run.lo:run.hi], w[run.lo:run.hi], c.Shift)
			sum += squares
			continue
		}
		at, _ := slices.BinarySearch(c.Index, int32(run.lo))
		for ; at < len(c.Index) && int(c.Index[at]) < run.hi; at++ {
			weight, centred := w[c.Index[at]], c.Values[at]-c.Shift
			sum += weight * centred * centred
			total -= weight
		}
	}
	if c.Index != nil {
		sum += max(0, total) * c.Shift * c.Shift
	}
	return sum * c.Gain * c.Gain
}
