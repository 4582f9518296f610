package hidden

import (
	"slices"

	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/release"
	"example.com/riata/internal/mpc"
)

// A lineup is the anchor's rows by cell, and by id within each, with an empty position after each cell. A cell is one
// group and one label of the fold column. Only the anchor knows who stands where.
type lineup struct {
	groups, folds, length int
	// positionOf holds that of each row of Data, and ends the empty one after each cell.
	positionOf, ends []int32
}

func (l *lineup) cells() int { return l.groups * l.folds }

func (j *join) lineUp() *lineup {
	o := j.offers[j.anchor]
	l := &lineup{groups: max(1, o.Groups), folds: max(1, o.Folds)}
	l.length = o.Size + l.cells()
	if j.Self() != j.anchor {
		return l
	}
	d, cells := j.site.Data, make([][]int32, l.cells())
	for i := range d.Rows {
		cell := 0
		if o.Groups > 0 {
			cell = int(d.Group.Codes[i]) * l.folds
		}
		if o.Folds > 0 {
			cell += int(d.Fold.Codes[i])
		}
		cells[cell] = append(cells[cell], int32(i))
	}
	l.positionOf = make([]int32, d.Rows)
	next := int32(0)
	for _, rows := range cells {
		for _, row := range rows {
			l.positionOf[row] = next
			next++
		}
		l.ends = append(l.ends, next)
		next++
	}
	return l
}

// toLineup returns, at the anchor, the order that takes a pair's slots and then the cells' ends to the lineup.
func (l *lineup) toLineup(p *pair) []int32 {
	if l.positionOf == nil {
		return nil
	}
	order := slices.Repeat([]int32{-1}, l.length)
	for slot, row := range p.rowAt {
		if row >= 0 {
			order[l.positionOf[row]] = int32(slot)
		}
	}
	for cell, end := range l.ends {
		order[end] = int32(p.anchorSlots + cell)
	}
	return completed(order, p.anchorSlots+l.cells())
}

// completed makes an order of n rows that starts as given, with the unused rows in place of each -1 and after it.
func completed(start []int32, n int) []int32 {
	order, used := slices.Concat(start, slices.Repeat([]int32{-1}, n-len(start))), make([]bool, n)
	for _, row := range start {
		if row >= 0 {
			used[row] = true
		}
	}
	next := 0
	for k := range order {
		for ; order[k] < 0; next++ {
			if !used[next] {
				order[k] = int32(next)
			}
		}
	}
	return order
}

// reorder pads x with zeros to n elements, puts them in an order that its owner alone knows, and keeps the first few.
func (j *join) reorder(owner int, order []int32, x mpc.Vec, n, keep int) mpc.Vec {
	return j.Permute(j.Hide(owner, n, order), mpc.Concat(x, mpc.Zeros(n-x.Len()))).Slice(0, keep)
}

// place finds each joined row's place, and tells the matchers.
func (j *join) place() error {
	l := j.lineUp()
	joined := j.joined(l)
	sums := joined.PrefixSums(joined.Len())
	j.result.Rows = j.integers(openCount, sums.Slice(sums.Len()-1, sums.Len()), j.leastSize(), j.site.Everyone()...)[0]
	if err := j.admitCount(); err != nil {
		return err
	}
	if j.site.Kind == job.Predict {
		j.tellRecipient(l, joined)
	} else if err := j.agreeStrata(l, sums); err != nil {
		return err
	}
	products := j.Mul(joined, sums)
	for class := l.length; class < len(products); class += l.length {
		products[:l.length].Plus(products[class:])
	}
	places := j.Reshare(products[:l.length])
	for _, p := range j.pairs {
		inSlots := j.reorder(j.anchor, mpc.Inverse(l.toLineup(p)), places, p.anchorSlots+l.cells(), p.anchorSlots)
		if err := j.keepOrders(p, j.integers(openPlaces, inSlots, j.result.Rows, p.matcher)); err != nil {
			return err
		}
	}
	return nil
}

func (j *join) leastSize() int {
	least := j.offers[j.anchor].Size
	for _, p := range j.pairs {
		least = min(least, j.offers[p.other].Size)
	}
	return least
}

// joined marks the positions of the lineup that every site has: in one run or, with classes, in one for each.
func (j *join) joined(l *lineup) mpc.Vec {
	// A filler may match, and so may stand past the anchor's last row.
	var own []mpc.Word
	if j.Self() == j.anchor {
		own = make([]mpc.Word, l.length)
		for _, position := range l.positionOf {
			own[position] = mpc.Int(1)
		}
	}
	joined, events := j.Input(j.anchor, l.length, own), mpc.Vec{}
	if j.offers[j.anchor].Classes {
		for row, class := range j.site.Classes() {
			own[l.positionOf[row]] = mpc.Int(class)
		}
		events = j.Input(j.anchor, l.length, own)
	}
	for _, p := range j.pairs {
		found := make([]mpc.Word, len(p.partner))
		for slot, partner := range p.partner {
			if partner >= 0 {
				found[slot] = mpc.Int(1)
			}
		}
		toLineup := func(x mpc.Vec) mpc.Vec {
			return j.reorder(j.anchor, l.toLineup(p), x, p.anchorSlots+l.cells(), l.length)
		}
		joined = j.Mask(joined, toLineup(j.Input(p.matcher, p.anchorSlots, found)))
		if j.offers[p.other].Classes {
			events = toLineup(j.partnersClasses(p))
		}
	}
	if events.Len() == 0 {
		return joined
	}
	events = j.Mask(joined, events)
	return mpc.Concat(joined.Sub(events), events)
}

// partnersClasses brings the other site's classes to the anchor's slots.
func (j *join) partnersClasses(p *pair) mpc.Vec {
	var classes []mpc.Word
	if j.Self() == p.other {
		own := j.site.Classes()
		classes = inSlots(p.rowAt, 1, func(_, row int) mpc.Word { return mpc.Int(own[row]) })
	}
	n := max(p.anchorSlots, p.otherSlots)
	return j.reorder(p.matcher, completed(p.partner, n), j.Input(p.other, p.otherSlots, classes), n, p.anchorSlots)
}

// admitCount lets no party go on until every site's ledger allows so many of its people.
func (j *join) admitCount() error {
	p := j.site
	switch rows, needed := j.result.Rows, p.Study.MinOverlap; {
	case j.Err() != nil:
		return j.Err()
	case rows < needed:
		return p.RefuseFor(j.pairs[0].other, job.Refuse("the sites have too little overlap: %d ids that can be used are at every site, and the study needs %d; "+
			"check that the ids have the same case, prefix and leading zeros", rows, needed))
	}
	p.Hidden = j.result
	if p.Kind == job.Predict {
		return nil
	}
	if err := release.Counted(p); err != nil {
		return err
	}
	return p.Await()
}

func (j *join) tellRecipient(l *lineup, joined mpc.Vec) {
	marks := j.integers(openMatched, joined, 1, j.anchor)
	for _, position := range l.positionOf {
		j.result.Matched = append(j.result.Matched, marks[position] == 1)
	}
}

// keepOrders turns the places of the anchor's slots, counted from 1, into the orders that a matcher keeps.
func (j *join) keepOrders(p *pair, places []int) error {
	if places == nil || j.Err() != nil {
		return nil
	}
	anchors, others := slices.Repeat([]int32{-1}, j.result.Rows), slices.Repeat([]int32{-1}, j.result.Rows)
	for slot, place := range places {
		if place > 0 {
			anchors[place-1], others[place-1] = int32(slot), p.partner[slot]
		}
	}
	if slices.Contains(others, -1) {
		return j.site.Malformed(j.anchor)
	}
	j.result.Orders[p.other] = completed(others, p.otherSlots)
	if p == j.pairs[0] {
		j.result.Orders[j.anchor] = completed(anchors, p.anchorSlots)
	}
	return nil
}
