package blocks

import (
	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

// These were set by timing.
const (
	// tileRows bounds a tile, so that a large cell can be shared among the cores.
	tileRows = 1024
	// A product is cut into at most mostTasks, of at least taskEntries.
	mostTasks, taskEntries = 16, 1 << 15
)

// A denseMatrix works cell by cell. It adds up the coefficients of the blocks that hold a cell, and so reads each
// feature there once, however many of those blocks have it.
type denseMatrix struct {
	*model
	tiles   []tile
	entries int
	inBlock [][]link // the variables of each block, with their features
	workers []tileScratch
	// By variable: its feature's size, and scratch space.
	sizes, sums []float64
	scaled      []float32
}

// A tile is some rows of one cell, with the features that its blocks have in the set, or lately had.
type tile struct {
	span
	cell     int
	features []int32
	values   [][]float64
	// shifts and gains are the features', and links place the variables among them.
	shifts, gains []float64
	links         []link
	// totals holds a value for each column, and then for each feature.
	totals []float64
	pack
}

type link struct{ variable, place int32 }

type tileScratch struct {
	places       []int32 // by feature, plus 1
	rows, totals [][]float64
	in           []float32
}

func newDenseMatrix(s *model) *denseMatrix {
	m := &denseMatrix{model: s, inBlock: make([][]link, len(s.blocks)), workers: make([]tileScratch, s.team.Size())}
	for cell := range s.holders {
		lo, hi := s.X.Span(cell)
		count := (hi - lo + tileRows - 1) / tileRows
		for at := range count {
			m.tiles = append(m.tiles, tile{span: span{lo + at*(hi-lo)/count, lo + (at+1)*(hi-lo)/count}, cell: cell})
		}
	}
	for w := range m.workers {
		m.workers[w].places = make([]int32, s.ones+1)
	}
	return m
}

func (m *denseMatrix) eachTile(run func(t *tile, s *tileScratch)) {
	tasks := min(mostTasks, len(m.tiles), 1+m.entries*m.columns/taskEntries)
	m.team.For(tasks, func(worker, task int) {
		for at := task * len(m.tiles) / tasks; at < (task+1)*len(m.tiles)/tasks; at++ {
			run(&m.tiles[at], &m.workers[worker])
		}
	})
}

func (m *denseMatrix) follow(set *workingSet) {
	m.sizes = m.sizes[:0]
	for b := range m.inBlock {
		m.inBlock[b] = m.inBlock[b][:0]
	}
	for v, at := range set.variables {
		m.inBlock[at.block] = append(m.inBlock[at.block], link{int32(v), at.feature})
		m.sizes = append(m.sizes, m.X.Size(int(at.feature)))
	}
	m.eachTile(m.relink)
	m.entries = 0
	for at := range m.tiles {
		t := &m.tiles[at]
		m.entries += len(t.features) * (t.hi - t.lo)
	}
}

// relink gives a tile the set's features. It starts afresh once too many of those that it has are idle.
func (m *denseMatrix) relink(t *tile, s *tileScratch) {
	const spare, idleShare = 16, 8 // set by timing
	m.link(t, s)
	s.in = each.Zeros(s.in, len(t.features))
	used := 0
	for _, l := range t.links {
		used += 1 - int(s.in[l.place])
		s.in[l.place] = 1
	}
	if len(t.features) > spare+used+used/idleShare {
		t.features, t.values, t.shifts, t.gains, t.filled = t.features[:0], t.values[:0], t.shifts[:0], t.gains[:0], 0
		m.link(t, s)
	}
}

// link places the variables among a tile's features, and adds those that it lacks.
func (m *denseMatrix) link(t *tile, s *tileScratch) {
	for place, j := range t.features {
		s.places[j] = int32(place + 1)
	}
	t.links = t.links[:0]
	for _, b := range m.holders[t.cell] {
		for _, l := range m.inBlock[b] {
			if j := l.place; s.places[j] == 0 {
				c := &m.features[j]
				t.features, t.values = append(t.features, j), append(t.values, c.Values[t.lo:t.hi])
				t.shifts, t.gains = append(t.shifts, c.Shift), append(t.gains, c.Gain)
				s.places[j] = int32(len(t.features))
			}
			t.links = append(t.links, link{l.variable, s.places[l.place] - 1})
		}
	}
	for _, j := range t.features {
		s.places[j] = 0
	}
}

// clearTotals returns room for so many vectors over a tile's features.
func (t *tile) clearTotals(count int, s *tileScratch) [][]float64 {
	width := len(t.features)
	t.totals, s.totals = each.Zeros(t.totals, count*width), s.totals[:0]
	for k := range count {
		s.totals = append(s.totals, t.totals[k*width:][:width])
	}
	return s.totals
}

func (m *denseMatrix) mul(coefs, etas [][]float64) {
	m.eachTile(func(t *tile, s *tileScratch) {
		totals := t.clearTotals(len(coefs)*m.columns, s)
		s.rows = s.rows[:0]
		for _, eta := range etas {
			s.rows = m.appendColumns(s.rows, eta, t.lo, t.hi)
		}
		for at, total := range totals {
			coef, columns, k := coefs[at/m.columns], m.columns, at%m.columns
			for _, l := range t.links {
				total[l.place] += coef[int(l.variable)*columns+k]
			}
			kernel.Mul(total, t.gains, total)
			if shift := kernel.Dot(total, t.shifts); shift != 0 {
				floats.AddConst(-shift, s.rows[at])
			}
		}
		if len(totals) == 1 {
			kernel.Combine(t.values, 0, totals[0], s.rows[0])
		} else {
			kernel.Product(totals, t.values, 0, t.hi-t.lo, s.rows)
		}
	})
}

func (m *denseMatrix) mulT(resid, slopes []float64) {
	m.eachTile(func(t *tile, s *tileScratch) {
		totals := t.clearTotals(m.columns, s)
		s.rows = m.appendColumns(s.rows[:0], resid, t.lo, t.hi)
		if len(totals) == 1 {
			kernel.Dots(t.values, 0, s.rows[0], totals[0])
		} else {
			kernel.Cross(s.rows, t.values, t.hi-t.lo, totals)
		}
		for k, total := range totals {
			kernel.Axpy(-floats.Sum(s.rows[k]), t.shifts, total)
			kernel.Mul(total, t.gains, total)
		}
	})
	for at := range m.tiles {
		t := &m.tiles[at]
		for k := range m.columns {
			total := t.totals[k*len(t.features):]
			for _, l := range t.links {
				slopes[int(l.variable)*m.columns+k] += total[l.place]
			}
		}
	}
}
