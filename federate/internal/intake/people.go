package intake

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
)

const (
	// sampleRows is how many rows decide whether a column tells rows apart.
	sampleRows = 4096
	// anchors is how many such columns are kept. One that an extract leaves out then loses nothing.
	anchors = 4
)

func (l *Local) recognise(id string) {
	var ids []string
	if c := l.column(id); c != nil {
		ids = labels(c)
	}
	l.people = recognise(l.file, id, ids)
}

// recognise returns keys for every row of a table, in the file's order. They come from all its columns,
// whichever the study uses, so that a person is still known under another id, or with none.
func recognise(columns []riata.Column, id string, ids []string) job.People {
	people := job.People{}
	if ids != nil {
		people[job.ByID] = make([]uint64, len(ids))
		for i, text := range ids {
			people[job.ByID][i] = textKey(text)
		}
	}
	columns = slices.Clone(columns)
	slices.SortStableFunc(columns, func(a, b riata.Column) int { return cmp.Compare(a.Name, b.Name) })
	var names []string
	whole, kept := make([]uint64, columns[0].Len()), 0
	for k := range columns {
		c := &columns[k]
		if c.Name == id && id != "" {
			continue
		}
		keys := valueKeys(c)
		sample := slices.Sorted(slices.Values(keys[:min(len(keys), sampleRows)]))
		distinct := len(slices.Compact(sample))
		if 2*distinct > len(sample) && kept < anchors {
			people["column "+c.Name] = keys
			kept++
		}
		// Another id would make the same person a stranger.
		if distinct == len(sample) && isLabel(c) {
			continue
		}
		names = append(names, c.Name)
		for i, key := range keys {
			whole[i] = scramble(whole[i] ^ key)
		}
	}
	if names != nil {
		people[fmt.Sprintf("row %x", textKey(fmt.Sprintf("%q", names)))] = whole
	}
	return people
}

// isLabel reports whether a column holds text or whole numbers.
func isLabel(c *riata.Column) bool {
	return !slices.ContainsFunc(c.Values, func(v float64) bool { return v != math.Trunc(v) })
}

func valueKeys(c *riata.Column) []uint64 {
	levels := make([]uint64, len(c.Levels))
	for code, level := range c.Levels {
		levels[code] = textKey(level)
	}
	keys := make([]uint64, c.Len())
	for i := range keys {
		switch {
		case isMissing(c, i):
			keys[i] = 1
		case c.IsText():
			keys[i] = levels[c.Codes[i]]
		default:
			keys[i] = scramble(math.Float64bits(c.Values[i]))
		}
	}
	return keys
}

func textKey(text string) uint64 {
	sum := sha256.Sum256([]byte(text))
	return binary.LittleEndian.Uint64(sum[:])
}

// scramble is a fixed bijection that spreads each bit over all the others. The ledger stores its results.
func scramble(x uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
	for range 3 {
		x = (x ^ x>>32 + 1) * odd
	}
	return x
}

// peopleAt returns the keys of some of the table's rows.
func (l *Local) peopleAt(rows []int) job.People {
	people := job.People{}
	for view, keys := range l.people {
		people[view] = take(keys, rows)
	}
	return people
}
