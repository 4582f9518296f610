package moments

import (
	"context"

	"example.com/riata/internal/parallel"
)

const (
	// pieceRows bounds the rows that one task reduces, so that they stay in cache between the pass
	// that finds their means and the pass that centres them.
	pieceRows = 2048
	// chunkValues is the least number of values that are sorted by cell at a time.
	chunkValues = 1 << 21
)

// Accumulator adds rows to cells. It keeps its scratch space between calls, and its results do not
// depend on Threads.
type Accumulator struct {
	Threads int

	sorter   Sorter
	reducers []reducer
}

// Add merges each row into its cell.
func (a *Accumulator) Add(ctx context.Context, cells []Cell, rows Rows) error {
	if a.reducers == nil {
		a.reducers = make([]reducer, parallel.Threads(a.Threads))
	}
	// A merge costs as much as dozens of rows, so a chunk should bring each cell more than that.
	width := len(rows.Columns)
	chunkRows := max(chunkValues/width, len(cells)*min(4*width, 256))
	if rows.inOrder() {
		chunkRows = max(chunkRows, 64*pieceRows)
	}
	for lo := 0; lo < len(rows.Cell); lo += chunkRows {
		if err := ctx.Err(); err != nil {
			return err
		}
		chunk := rows.slice(lo, min(lo+chunkRows, len(rows.Cell)))
		starts := chunk.starts(len(cells))
		if !chunk.inOrder() {
			chunk = a.sorter.arrange(chunk, starts, a.Threads)
		}
		a.reduce(cells, chunk, starts)
	}
	return nil
}

// piece is a run of one cell's rows. It merges once the piece before it in that cell has.
type piece struct {
	cell, lo, hi   int
	previous, done chan struct{}
}

func (a *Accumulator) reduce(cells []Cell, rows Rows, starts []int) {
	var pieces []piece
	for cell := range cells {
		lo, n := starts[cell], starts[cell+1]-starts[cell]
		count := (n + pieceRows - 1) / pieceRows
		var previous chan struct{}
		for k := range count {
			done := make(chan struct{})
			pieces = append(pieces, piece{cell, lo + k*n/count, lo + (k+1)*n/count, previous, done})
			previous = done
		}
	}
	// Tasks are handed out in order, so the piece that one waits for is always under way.
	parallel.For(a.Threads, len(pieces), func(worker, task int) {
		p := pieces[task]
		part := a.reducers[worker].reduce(rows, p.lo, p.hi)
		if p.previous != nil {
			<-p.previous
		}
		cells[p.cell].Merge(part)
		close(p.done)
	})
}
