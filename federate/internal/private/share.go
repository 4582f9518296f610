package private

import (
	"cmp"
	"math"
	"slices"

	"example.com/riata/federate/internal/hidden"
	"example.com/riata/internal/mpc"
	"example.com/riata/internal/parallel"
)

// A source is the joined table in shares. Its values are integers, and its moments are exact.
type source struct {
	// moments holds, for each cell, the product of each pair of shared columns.
	moments mpc.Vec
	pairs   []pair
	// at is each pair's place. A wide table keeps only the pairs that give sums and sums of squares.
	at map[pair]int
	// A wide table also keeps its rows, one after another, and each row's cell.
	rows   mpc.Vec
	cellOf []int
	// extras holds the further columns by kind, in the order of rows.
	extras [extraKinds]mpc.Vec
}

type pair struct{ j, k int }

func (s *source) place(j, k int) int { return s.at[pair{min(j, k), max(j, k)}] }

func (p *plan) newSource() *source {
	s := &source{at: map[pair]int{}}
	keep := func(j, k int) {
		key := pair{min(j, k), max(j, k)}
		if _, kept := s.at[key]; !kept {
			s.at[key], s.pairs = len(s.pairs), append(s.pairs, key)
		}
	}
	for j := range p.sharedWidth() {
		keep(j, j)
		for k := j + 1; k < p.sharedWidth() && !p.keepsRows(); k++ {
			keep(j, k)
		}
		keep(j, p.ones())
	}
	return s
}

func (f *fit) shareData() error {
	f.report("sharing the rows")
	f.source = f.newSource()
	if f.rowSplit {
		f.shareRows()
	} else {
		f.shareColumns()
	}
	return nil
}

// quantised returns the shared column j as the site holds it, in the order given, or else its own.
func (f *fit) quantised(j int, outcome []float64, order []int32) []mpc.Word {
	d := f.site.Data
	first, _ := f.featuresOf(f.Self())
	out := make([]mpc.Word, d.Rows)
	values, fr, marks := outcome, f.outcome, j >= f.width()
	switch {
	case j == f.ones():
		return slices.Repeat([]mpc.Word{mpc.Int(1)}, d.Rows)
	case marks:
		values = d.Dense[f.gaps[j-f.width()]-first]
	case j < f.features:
		values, fr = d.Dense[j-first], f.frames[j-first]
	}
	if f.fillsInShares() {
		fr.mean = fr.center // a missing value is 0 until a view fills it in
	}
	scale := quantum(f.rows)
	for i := range out {
		v := values[i]
		if order != nil {
			v = values[order[i]]
		}
		switch missing := math.IsNaN(v); {
		case marks && !missing:
			out[i] = mpc.Int(1)
		case !marks && missing:
			out[i] = mpc.Nearest((fr.mean - fr.center) / fr.unit * scale)
		case !marks:
			out[i] = mpc.Nearest((v - fr.center) / fr.unit * scale)
		}
	}
	return out
}

// orderByCell returns the site's rows sorted by cell, at a party that deals rows.
func (f *fit) orderByCell() []int32 {
	order := make([]int32, len(f.cellOf))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(f.cellOf[a], f.cellOf[b]) })
	return order
}

// orderOfMatched is orderByCell among all the matched rows, with the skipped ones last.
func (f *fit) orderOfMatched() []int32 {
	order := f.orderByCell()
	if f.site.Skipped == nil {
		return order
	}
	var used, skipped []int32
	for i, skip := range f.site.Skipped {
		if skip {
			skipped = append(skipped, int32(i))
		} else {
			used = append(used, int32(i))
		}
	}
	for k, i := range order {
		order[k] = used[i]
	}
	return append(order, skipped...)
}

// withSkipped spreads a column over all the matched rows, with 0 in the skipped ones.
func (f *fit) withSkipped(values []mpc.Word) []mpc.Word {
	if f.site.Skipped == nil {
		return values
	}
	all := make([]mpc.Word, len(f.site.Skipped))
	for i, skip := range f.site.Skipped {
		if !skip {
			all[i], values = values[0], values[1:]
		}
	}
	return all
}

// orderRows readies inputRows. Only the dealer ever knows which row is in which group or, after a hidden join, nobody.
func (f *fit) orderRows() error {
	matched := f.rows + f.site.Layout.Hidden
	if f.hidden {
		f.joined = hidden.NewRows(f.Party, f.site.Hidden, f.orderByCell())
	} else if !f.rowSplit && (len(f.cells) > 1 || matched > f.rows) {
		f.byCell = new(f.Hide(f.dealers()[0], matched, f.orderOfMatched()))
	}
	return nil
}

// inputRows shares so many of an owner's columns in a column split. It gives them end to end, with a word for each row of its
// Data. They come back with one for each joined row, sorted by cell.
func (f *fit) inputRows(owner, columns int, values []mpc.Word) mpc.Vec {
	if f.hidden {
		return f.joined.Input(owner, columns, func(j, row int) mpc.Word { return values[j*f.site.Data.Rows+row] })
	}
	var words []mpc.Word
	for j := 0; j < columns && owner == f.Self(); j++ {
		words = append(words, f.withSkipped(values[j*f.site.Data.Rows:][:f.site.Data.Rows])...)
	}
	matched := f.rows + f.site.Layout.Hidden
	x := f.Input(owner, columns*matched, words)
	if f.byCell == nil {
		return x
	}
	return f.Permute(*f.byCell, x).Runs(matched, 0, f.rows) // rows with no outcome are sorted to the end
}

// holder returns the site that has a shared column of a column split.
func (f *fit) holder(j int) int {
	if j == f.response() {
		return f.site.Layout.OutcomeAt
	}
	if j >= f.width() {
		j = f.gaps[j-f.width()]
	}
	return slices.IndexFunc(f.everyone, func(party int) bool {
		first, count := f.featuresOf(party)
		return j < first+count
	})
}

// slabValues is about how many values are shared and reordered at a time.
const slabValues = 1 << 19

// shareColumns shares each site's columns, with their rows sorted by cell.
func (f *fit) shareColumns() {
	longest := f.rows + f.site.Layout.Hidden
	for site := 0; site < len(f.everyone) && f.hidden; site++ {
		longest = max(longest, f.site.Hidden.Tables[site].Slots)
	}
	outcome := f.ownOutcome()
	columns := make([]mpc.Vec, 0, f.sharedWidth())
	for len(columns) < f.sharedWidth() && f.failure() == nil {
		first, count := len(columns), 0
		if first == f.ones() {
			columns = append(columns, f.Ones(f.rows))
			continue
		}
		owner := f.holder(first)
		var values []mpc.Word
		for j := first; j < f.sharedWidth() && j != f.ones() && f.holder(j) == owner && count*longest < slabValues; j++ {
			count++
			if owner == f.Self() {
				values = append(values, f.quantised(j, outcome, nil)...)
			}
		}
		slab := f.inputRows(owner, count, values)
		for k := range count {
			columns = append(columns, slab.Row(k, f.rows))
		}
	}
	if f.failure() != nil {
		return
	}
	f.report("taking moments")
	f.source.moments = f.Reshare(f.products(f.cells, func(j, k, from, to int) mpc.Word {
		return f.Dot(columns[j].Slice(from, to), columns[k].Slice(from, to))
	}))
	for _, e := range f.extras() {
		f.source.extras[e.kind] = f.inputRows(e.holder, 1, e.values)
	}
	if f.keepsRows() {
		f.keepRows(mpc.Concat(columns...), f.cells)
	}
}

// shareRows shares each site's own moments and, for a wide table, its rows.
func (f *fit) shareRows() {
	var columns [][]mpc.Word
	var moments []mpc.Word
	if f.site.Data != nil {
		outcome, order := f.ownOutcome(), f.orderByCell()
		for j := range f.sharedWidth() {
			columns = append(columns, f.quantised(j, outcome, order))
		}
		moments = f.products(f.siteCells[f.Self()], func(j, k, from, to int) mpc.Word {
			return mpc.DotWords(columns[j][from:to], columns[k][from:to])
		})
	}
	f.source.moments = f.pool(len(f.cells)*len(f.source.pairs), moments)
	for _, e := range f.extras() {
		values := make([]mpc.Word, len(e.values))
		for i, row := range f.orderByCell() {
			values[i] = e.values[row]
		}
		f.source.extras[e.kind] = joined(f.sites, func(site int) mpc.Vec { return f.Input(site, total(f.siteCells[site]), values) })
	}
	if f.keepsRows() {
		values := slices.Concat(columns...)
		for _, site := range f.sites {
			f.keepRows(f.Input(site, total(f.siteCells[site])*f.sharedWidth(), values), f.siteCells[site])
		}
	}
}

// keepRows adds columns, whose rows are sorted into cells of the given sizes, to a wide table.
func (f *fit) keepRows(columns mpc.Vec, cells []int) {
	f.source.rows = mpc.Concat(f.source.rows, transposed(columns, f.sharedWidth(), total(cells)))
	for cell, rows := range cells {
		f.source.cellOf = append(f.source.cellOf, slices.Repeat([]int{cell}, rows)...)
	}
}

// products returns the source's moments, from rows that are sorted into cells of the given sizes.
func (f *fit) products(cells []int, dot func(j, k, from, to int) mpc.Word) mpc.Partial {
	const stripRows = 128 // a strip of every column stays in the cache
	pairs, start := f.source.pairs, 0
	out := make(mpc.Partial, len(cells)*len(pairs))
	for cell, rows := range cells {
		sums := make([]mpc.Partial, parallel.Threads(f.options.Threads))
		parallel.For(f.options.Threads, (rows+stripRows-1)/stripRows, func(worker, strip int) {
			if sums[worker] == nil {
				sums[worker] = make(mpc.Partial, len(pairs))
			}
			from, to := start+strip*stripRows, start+min((strip+1)*stripRows, rows)
			for i := 0; i < len(pairs) && (i > 0 || f.ctx.Err() == nil); i++ {
				sums[worker][i] = sums[worker][i].Add(dot(pairs[i].j, pairs[i].k, from, to))
			}
		})
		for _, sum := range sums {
			out[cell*len(pairs):][:len(sum)].Plus(sum)
		}
		start += rows
	}
	return out
}
