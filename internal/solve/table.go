package solve

import (
	"math/bits"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

// A table is a matrix with room to grow. Its memory is recycled.
type table struct {
	rows  [][]float64
	store *vectors
}

// stores holds the memory of tables that are no longer in use, by storeClass.
var stores [2 * bits.UintSize]pool[vectors]

// Tables of up to smallTable entries stay with their groups. Those of many small groups then lie in order, as
// the processor's prefetching needs.
const smallTable = 1024

// Tables of over largeTable entries are left to the collector. A pool would keep one of every size that they grew through.
const largeTable = 1 << 15

// storeClass rounds a size up to 2 or 3 times a power of two, and numbers those sizes.
func storeClass(size int) (class, capacity int) {
	shift := max(0, bits.Len(uint(size-1))-2)
	multiple := max(2, (size-1)>>shift) + 1
	return 2*shift + multiple - 3, multiple << shift
}

// enlarge makes room for the given height and width, and keeps the first rows. The contents of the rest are arbitrary.
func (t *table) enlarge(kept, height, width int) {
	stride := 0
	if len(t.rows) > 0 {
		stride = len(t.rows[0])
	}
	if height == 0 || height <= len(t.rows) && width <= stride {
		return
	}
	stride = each.RoundUp(roomFor(max(width, 1), stride), kernel.Lanes) // whole cache lines
	// Spare rows save regrowth, but many groups never need a second, and a wide one is dear.
	const spareRows = 4
	height = max(roomFor(height, len(t.rows)), min(spareRows, smallTable/4/stride))
	if stride%256 == 0 {
		stride += 8 // rows a power of two apart would share cache sets
	}
	store := new(vectors)
	if height*stride > smallTable && height*stride <= largeTable {
		class, capacity := storeClass(height * stride)
		store = stores[class].get()
		store.all = each.Resize(store.all, capacity)
	}
	rows := store.shape(height, stride)
	for i, row := range t.rows[:kept] {
		copy(rows[i], row)
	}
	t.release()
	t.rows, t.store = rows, store
}

// release gives up a large table's memory, and leaves it empty.
func (t *table) release() {
	if t.store != nil && cap(t.store.all) > smallTable {
		if class, _ := storeClass(cap(t.store.all)); cap(t.store.all) <= largeTable {
			stores[class].Put(t.store)
		}
		*t = table{}
	}
}

// A square is a square matrix that grows and shrinks by rows and columns.
type square struct {
	table
	size int
}

// reserve makes room for more rows and columns.
func (s *square) reserve(count int) { s.enlarge(s.size, s.size+count, s.size+count) }

func (s *square) live() [][]float64 { return s.rows[:s.size] }

// grow adds rows and columns, whose contents are arbitrary.
func (s *square) grow(count int) {
	s.reserve(count)
	s.size += count
}

// shrink drops a row and a column, and moves the last of each into its place.
func (s *square) shrink(row, col int) {
	s.size--
	s.rows[row], s.rows[s.size] = s.rows[s.size], s.rows[row]
	for _, r := range s.live() {
		r[col] = r[s.size]
	}
}

// mirror copies the rows from first on, up to the diagonal, into their columns.
func (s *square) mirror(first int) {
	const tile = 8 // columns that fill a cache line
	for lo := first; lo < s.size; lo += tile {
		sources := s.rows[lo:min(lo+tile, s.size)]
		for j, row := range s.rows[:lo+len(sources)] {
			for i := max(0, j+1-lo); i < len(sources); i++ {
				row[lo+i] = sources[i][j]
			}
		}
	}
}

// roomFor returns a length of at least wanted. It doubles while small, and then grows by a quarter.
func roomFor(wanted, present int) int {
	if wanted <= present {
		return present
	}
	return max(wanted+wanted/8, present+max(present/4, min(present, 32)))
}

// vectors is reusable storage for a few vectors of one length.
type vectors struct {
	rows [][]float64
	all  []float64
}

func (v *vectors) shape(count, length int) [][]float64 {
	v.rows, v.all = each.Resize(v.rows, count), each.Resize(v.all, count*length)
	for i := range v.rows {
		v.rows[i] = v.all[i*length:][:length]
	}
	return v.rows
}

func (v *vectors) zeros(count, length int) [][]float64 {
	v.shape(count, length)
	clear(v.all)
	return v.rows
}

// gather sets out to the values at the given positions.
func gather[T any](values []T, positions []int, out []T) {
	out = out[:len(positions)]
	for i, k := range positions {
		out[i] = values[k]
	}
}

// gathered is gather into out's storage.
func gathered[T any](values []T, positions []int, out []T) []T {
	out = each.Resize(out, len(positions))
	gather(values, positions, out)
	return out
}

// cut returns elements lo:hi of each row, in out's storage.
func cut(rows [][]float64, lo, hi int, out [][]float64) [][]float64 {
	out = each.Resize(out, len(rows))
	for i, row := range rows {
		out[i] = row[lo:hi]
	}
	return out
}
