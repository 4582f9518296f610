package tune

import (
	"cmp"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"
)

// A Dealer gives rows their folds in one pass, with memory that does not grow with the rows.
//
// Each stratum deals its rows in blocks, one row to each fold, through a permutation that depends only on the
// seed and the block's number. Strata are then told apart by their sizes. So neither a group's name nor how
// the groups' rows are interleaved changes anything, and a site or a shard can deal its own rows.
type Dealer struct {
	// ByLabel tells the strata apart by their groups' labels instead.
	ByLabel bool

	folds  int
	seed   uint64
	strata map[Key]*Stratum
	// flipped is 1 where the events are the commoner class, so that which label is the event changes nothing.
	flipped int
}

// A Key names a stratum by its group's label, and its class: a multinomial outcome's, or 1 for events and otherwise 0.
type Key struct {
	Group string
	Class int
}

// A Size counts a stratum's rows. First orders strata by their first rows.
type Size struct{ Rows, First int }

// A Stratum deals the rows of one group and class.
type Stratum struct {
	// Dealt counts the rows dealt so far. Set it to resume part way through.
	Dealt int
	// Turn is added to each fold, modulo their number. Rows that were dealt before Spread still need it.
	Turn int

	seed  uint64
	block int // the number of the block that hand holds
	hand  []int
	// After Balance, the rows of the last, short block go to these folds.
	tailBlock int
	tail      []int
}

// NewDealer returns a Dealer for the given number of folds.
func NewDealer(folds int, seed uint64) *Dealer {
	return &Dealer{folds: folds, seed: seed, strata: map[Key]*Stratum{}}
}

// Stratum returns the stratum of a group and a class.
func (d *Dealer) Stratum(group string, class int) *Stratum {
	key := Key{group, class}
	if d.strata[key] == nil {
		if !d.ByLabel {
			group = ""
		}
		d.strata[key] = &Stratum{seed: Seed(d.seed, group) + uint64(class^d.flipped), block: -1, tailBlock: -1, hand: make([]int, d.folds)}
	}
	return d.strata[key]
}

// inOrder visits the strata by class and size. A stratum is a twin if it has the class and size of the one
// before, and so is dealt alike. Those too small to reach every fold must not be, and go by their first rows.
func (d *Dealer) inOrder(sizes map[Key]Size, visit func(s *Stratum, rows int, twin bool)) {
	keys := slices.SortedFunc(maps.Keys(sizes), func(a, b Key) int {
		within := cmp.Or(cmp.Compare(sizes[a].Rows, sizes[b].Rows), cmp.Compare(sizes[a].First, sizes[b].First))
		if d.ByLabel {
			within = cmp.Compare(a.Group, b.Group)
		}
		return cmp.Or(cmp.Compare(a.Class^d.flipped, b.Class^d.flipped), within)
	})
	for k, key := range keys {
		rows := sizes[key].Rows
		twin := k > 0 && !d.ByLabel && rows >= d.folds && rows == sizes[keys[k-1]].Rows && key.Class == keys[k-1].Class
		if rows > 0 {
			visit(d.Stratum(key.Group, key.Class), rows, twin)
		}
	}
}

// Spread gives each stratum its Turn, so that the short last blocks fall in different folds.
func (d *Dealer) Spread(sizes map[Key]Size) {
	if d.ByLabel {
		return
	}
	turn, next := 0, 0
	d.inOrder(sizes, func(s *Stratum, _ int, twin bool) {
		if !twin {
			turn, next = next%d.folds, next+1
		}
		s.Turn = turn
	})
}

// Balance takes the place of Spread, before any row is dealt. The short last blocks then take the folds in
// turn, so that but for twins the folds' counts differ by at most one, in each class and in all.
func (d *Dealer) Balance(sizes map[Key]Size) {
	classes := map[int]int{}
	for key, size := range sizes {
		classes[key.Class] += size.Rows
	}
	if classes[1] > classes[0] && !d.ByLabel {
		d.flipped = 1
	}
	order := rand.New(rand.NewPCG(d.seed, 0)).Perm(d.folds)
	next := 0
	d.inOrder(sizes, func(s *Stratum, rows int, twin bool) {
		s.tailBlock, s.tail = rows/d.folds, make([]int, rows%d.folds)
		if twin {
			next -= len(s.tail)
		}
		for k := range s.tail {
			s.tail[k] = order[next%d.folds]
			next++
		}
	})
}

// Next returns the fold of the stratum's next row.
func (s *Stratum) Next() int {
	block, k := s.Dealt/len(s.hand), s.Dealt%len(s.hand)
	s.Dealt++
	if block != s.block {
		s.block = block
		cards := s.hand
		for fold := range cards {
			cards[fold] = fold
		}
		if block == s.tailBlock {
			cards = cards[:copy(cards, s.tail)]
		}
		shuffle(cards, mix(s.seed), mix(uint64(block)))
	}
	return (s.hand[k] + s.Turn) % len(s.hand)
}

// Seed derives the seed of a named piece of work, so that it does not depend on what else is run.
func Seed(seed uint64, name string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(name))
	return mix(mix(seed) ^ h.Sum64())
}

// mix is the finaliser of SplitMix64, which makes neighbouring seeds unrelated.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// shuffle allocates nothing, since it runs once for every few rows of a stream.
func shuffle(cards []int, seed1, seed2 uint64) {
	var source rand.PCG
	source.Seed(seed1, seed2)
	for i := len(cards) - 1; i > 0; i-- {
		k := source.Uint64() % uint64(i+1)
		cards[i], cards[k] = cards[k], cards[i]
	}
}
