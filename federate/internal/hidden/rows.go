package hidden

import (
	"slices"

	"example.com/riata/federate/internal/job"
	"example.com/riata/internal/mpc"
)

// slabSlots is about how many slots are shared and reordered at a time.
const slabSlots = 1 << 19

// Rows brings the sites' columns through a finished join, in shares.
type Rows struct {
	party  *mpc.Party
	joined *job.Hidden
	// final is the public order in which the joined rows are wanted, or nil.
	final  []int32
	orders map[int]mpc.Permutation
	marks  map[int]mpc.Vec
}

// NewRows returns the Rows of a party. Its i-th is the join's order[i], unless order is nil.
func NewRows(party *mpc.Party, joined *job.Hidden, order []int32) *Rows {
	return &Rows{party, joined, order, map[int]mpc.Permutation{}, map[int]mpc.Vec{}}
}

// inSlots lays out so many columns by slot, with 0 in the fillers.
func inSlots(rowAt []int32, columns int, value func(column, row int) mpc.Word) []mpc.Word {
	words := make([]mpc.Word, columns*len(rowAt))
	for column := range columns {
		for slot, row := range rowAt {
			if row >= 0 {
				words[column*len(rowAt)+slot] = value(column, int(row))
			}
		}
	}
	return words
}

// slabs cuts an owner's columns into runs that are shared together.
func (r *Rows) slabs(owner, columns int, visit func(first, count int)) {
	size := max(1, slabSlots/r.joined.Tables[owner].Slots)
	for first := 0; first < columns && r.party.Err() == nil; first += size {
		visit(first, min(size, columns-first))
	}
}

func (r *Rows) share(owner, first, count int, value func(column, row int) mpc.Word) mpc.Vec {
	var words []mpc.Word
	if r.party.Self() == owner {
		words = inSlots(r.joined.RowAt, count, func(column, row int) mpc.Word { return value(first+column, row) })
	}
	return r.party.Input(owner, count*r.joined.Tables[owner].Slots, words)
}

// Input returns the joined rows of an owner's columns, end to end. The owner is asked for each row of its Data. Those
// that are not joined are dropped before any arithmetic, so their words may be anything.
func (r *Rows) Input(owner, columns int, value func(column, row int) mpc.Word) mpc.Vec {
	table, rows := r.joined.Tables[owner], r.joined.Rows
	if _, hidden := r.orders[owner]; !hidden {
		order := slices.Clone(r.joined.Orders[owner])
		for i := 0; i < len(r.final) && order != nil; i++ {
			order[i] = r.joined.Orders[owner][r.final[i]]
		}
		r.orders[owner] = r.party.Hide(table.Matcher, table.Slots, order)
	}
	out := mpc.Zeros(columns * rows)
	r.slabs(owner, columns, func(first, count int) {
		out.Slice(first*rows, out.Len()).Set(r.party.Permute(r.orders[owner], r.share(owner, first, count, value)).Runs(table.Slots, 0, rows))
	})
	return out
}

// joinedSlots marks an owner's slots that are in the joined table.
func (r *Rows) joinedSlots(owner int) mpc.Vec {
	if _, shared := r.marks[owner]; !shared {
		order := r.joined.Orders[owner]
		marks := make([]mpc.Word, len(order))
		for _, slot := range order[:min(len(order), r.joined.Rows)] {
			marks[slot] = mpc.Int(1)
		}
		r.marks[owner] = r.party.Input(r.joined.Tables[owner].Matcher, r.joined.Tables[owner].Slots, marks)
	}
	return r.marks[owner]
}

// Totals returns each column's sum over the joined rows, at a fifth of the cost of Input.
func (r *Rows) Totals(owner, columns int, value func(column, row int) mpc.Word) mpc.Partial {
	marks, totals := r.joinedSlots(owner), make(mpc.Partial, columns)
	r.slabs(owner, columns, func(first, count int) {
		slab := r.share(owner, first, count, value)
		for k := range count {
			totals[first+k] = r.party.Dot(marks, slab.Row(k, marks.Len()))
		}
	})
	return totals
}
