package blocks

import (
	"slices"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

// A matrix is the working set's columns of the augmented design.
type matrix interface {
	// follow takes the columns of a new set.
	follow(set *workingSet)
	// mul adds the matrix times each of coefs to each of etas, and mulT adds its transpose times resid to slopes.
	mul(coefs, etas [][]float64)
	mulT(resid, slopes []float64)
}

// newMatrix returns the faster kind. Where cells are tiny, calls cell by cell cost more than reading a feature once for each block.
func newMatrix(m *model) matrix {
	const fewestEntries = 256 // of a cell, on average; set by timing
	if m.X.Sparse() || m.X.Rows*(m.ones+1) < fewestEntries*m.X.Groups() {
		return newSparseMatrix(m)
	}
	return newDenseMatrix(m)
}

// A sparseMatrix keeps each variable's stored entries. A column is gain * (x - shift) in its block's rows.
type sparseMatrix struct {
	*model
	set *workingSet
	// stored is by variable, and before by those of the set before.
	stored, before []stored
	rows           []int32   // every row
	byBlock        []float64 // by block and column
}

type stored struct {
	rows        []int32
	values      []float64
	shift, gain float64
}

func newSparseMatrix(s *model) *sparseMatrix {
	m := &sparseMatrix{model: s, rows: make([]int32, s.X.Rows)}
	for i := range m.rows {
		m.rows[i] = int32(i)
	}
	return m
}

func (m *sparseMatrix) follow(set *workingSet) {
	m.set, m.stored, m.before = set, m.before[:0], m.stored
	for at, v := range set.variables {
		if origin := set.origins[at]; origin >= 0 {
			m.stored = append(m.stored, m.before[origin])
		} else {
			m.stored = append(m.stored, m.column(v))
		}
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

// run returns a vector's part in the rows, if they are one run that is long enough for the kernels.
func (c *stored) run(vector []float64) []float64 {
	const shortest = 32
	if n := len(c.rows); n >= shortest && int(c.rows[n-1]-c.rows[0]) == n-1 {
		return vector[c.rows[0]:][:n]
	}
	return nil
}

func (c *stored) addTo(a float64, out []float64) {
	if run := c.run(out); run != nil {
		kernel.Axpy(a, c.values, run)
		return
	}
	values := c.values[:len(c.rows)]
	for at, i := range c.rows {
		out[i] += a * values[at]
	}
}

func (c *stored) dot(r []float64) (sum float64) {
	if run := c.run(r); run != nil {
		return kernel.Dot(c.values, run)
	}
	values := c.values[:len(c.rows)]
	for at, i := range c.rows {
		sum += values[at] * r[i]
	}
	return sum
}

func (m *sparseMatrix) mul(coefs, etas [][]float64) {
	m.team.For(len(coefs)*m.columns, func(_, task int) {
		k := task % m.columns
		coef, out, constants := coefs[task/m.columns], etas[task/m.columns][k*m.X.Rows:], make([]float64, len(m.blocks))
		for v := range m.stored {
			if c := &m.stored[v]; coef[v*m.columns+k] != 0 {
				a := coef[v*m.columns+k] * c.gain
				c.addTo(a, out)
				constants[m.set.variables[v].block] -= a * c.shift
			}
		}
		for cell, holders := range m.holders {
			sum := 0.0
			for _, b := range holders {
				sum += constants[b]
			}
			for i := m.X.Starts[cell]; i < m.X.Starts[cell+1]; i++ {
				out[i] += sum
			}
		}
	})
}

func (m *sparseMatrix) mulT(resid, slopes []float64) {
	const variablesInTask = 512
	m.byBlock = each.Zeros(m.byBlock, len(m.blocks)*m.columns)
	m.sumByBlock(resid, m.byBlock)
	m.team.Ranges(len(m.stored), variablesInTask, func(lo, hi int) {
		for v := lo; v < hi; v++ {
			c, sums := &m.stored[v], m.byBlock[int(m.set.variables[v].block)*m.columns:]
			for k := range m.columns {
				slopes[v*m.columns+k] += c.gain * (c.dot(resid[k*m.X.Rows:]) - c.shift*sums[k])
			}
		}
	})
}

// squares returns the sum over a variable's rows of w times its column squared. total is that of w alone.
func (s *model) squares(v variable, w []float64, total float64) (sum float64) {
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
