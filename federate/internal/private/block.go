package private

import (
	"slices"

	"example.com/riata/internal/mpc"
)

// A block multiplies by Z'Z, where Z is some standardised rows over the root of the training rows' count,
// with the outcome as its last column. At coefficients that end in -1, that gives the loss's gradient.
//
// A tall block keeps the product itself in rows. A wide one keeps Z and its transpose.
type block struct {
	rows, columns mpc.Vec
	wide          bool
}

// A centring maps a row of the shared columns to a row of the model's, with missing values filled in:
// column j gains byMark[j] times its mark of being observed, and byOnes[j] times the column of ones.
type centring struct{ byMark, byOnes mpc.Vec }

func (f *fit) centring(means mpc.Vec) centring {
	c := centring{byMark: means.Neg(), byOnes: mpc.Zeros(f.width())}
	if f.options.NoIntercept {
		c.byOnes.Set(means)
	}
	// The ones are shared as the integer 1, and here take the scale of the other columns.
	c.byMark.Row(f.ones(), 1).Set(mpc.Zeros(1))
	c.byOnes.Row(f.ones(), 1).Set(f.Ones(1).Times(mpc.Nearest(quantum(f.rows) - 1)))
	return c
}

// centre applies the centring to each row of x, exactly.
func (f *fit) centre(c centring, x mpc.Vec) mpc.Vec {
	width, count := f.width(), x.Len()/f.sharedWidth()
	pick := func(column func(j int) int) mpc.Vec {
		return x.Gather(count*width, func(i int) int { return i/width*f.sharedWidth() + column(i%width) })
	}
	return f.Reshare(pick(func(j int) int { return j }).Partial().
		Plus(f.Mul(c.byMark.Tile(count), pick(f.observed))).
		Plus(f.Mul(c.byOnes.Tile(count), pick(func(int) int { return f.ones() }))))
}

// blocks returns a block for each set of cells. moments holds the sets' own.
func (f *fit) blocks(sets [][]int, moments mpc.Vec, c centring, gains mpc.Vec) []block {
	if f.keepsRows() {
		return f.rowBlocks(sets, c, gains)
	}
	width, shared, pairs := f.width(), f.sharedWidth(), len(f.source.pairs)
	places := make([]int, shared*shared)
	for i := range places {
		places[i] = f.source.place(i/shared, i%shared)
	}
	gram := moments.Gather(len(sets)*len(places), func(i int) int { return i/len(places)*pairs + places[i%len(places)] })
	gram = f.centre(c, transposed(f.centre(c, gram), shared, width))

	// A column with a large gain has small moments, so those keep extra places until both gains are in.
	const finePlaces = 72
	gram = f.Truncate(gram.Partial(), 2*mpc.Fraction-finePlaces)
	gram = f.Truncate(f.Mul(gram, gains.Tile(len(sets)*width)), gainBits)
	gram = f.Truncate(f.Mul(gram, gains.Stretch(width).Tile(len(sets))), finePlaces+gainBits-mpc.Fraction)
	blocks := make([]block, len(sets))
	for k := range blocks {
		blocks[k] = block{rows: gram.Row(k, width*width)}
	}
	return blocks
}

// standardise returns rows of the shared columns as the model's.
func (f *fit) standardise(rows mpc.Vec, c centring, gains mpc.Vec) mpc.Vec {
	return f.Truncate(f.Mul(f.centre(c, rows), gains.Tile(rows.Len()/f.sharedWidth())), gainBits)
}

func (f *fit) rowBlocks(sets [][]int, c centring, gains mpc.Vec) []block {
	width, table := f.width(), f.standardise(f.source.rows, c, gains)
	if f.weighted() {
		table = f.Product(table, f.weighing.roots.Stretch(width))
	}
	setOf := make([]int, len(f.cells))
	for k, set := range sets {
		for _, cell := range set {
			setOf[cell] = k
		}
	}
	rows := make([][]mpc.Vec, len(sets))
	for i, cell := range f.source.cellOf {
		rows[setOf[cell]] = append(rows[setOf[cell]], table.Row(i, width))
	}
	matrices := make([]mpc.Vec, len(sets))
	for k := range matrices {
		matrices[k] = mpc.Concat(rows[k]...)
	}
	return f.blocksOf(matrices)
}

// blocksOf returns the block of each Z, which is wide unless Z has more rows than columns.
func (f *fit) blocksOf(matrices []mpc.Vec) []block {
	width, blocks := f.width(), make([]block, len(matrices))
	var sums mpc.Partial
	var tall []int
	for k, z := range matrices {
		blocks[k] = block{z, transposed(z, z.Len()/width, width), true}
		if z.Len() > width*width {
			sums, tall = append(sums, f.lowerProduct(blocks[k].columns, blocks[k].columns, width)...), append(tall, k)
		}
	}
	if len(tall) > 0 {
		grams := f.Truncate(sums, mpc.Fraction)
		for i, k := range tall {
			blocks[k] = block{rows: symmetric(grams.Row(i, triangle(width)), width)}
		}
	}
	return blocks
}

func anyWide(blocks []block) bool {
	return slices.ContainsFunc(blocks, func(b block) bool { return b.wide })
}

func allWide(blocks []block) bool {
	return !slices.ContainsFunc(blocks, func(b block) bool { return !b.wide })
}

// diagonal returns that of each block's product.
func (f *fit) diagonal(blocks []block) mpc.Vec {
	width := f.width()
	tall, sums := mpc.Zeros(len(blocks)*width), make(mpc.Partial, len(blocks)*width)
	for k, b := range blocks {
		if !b.wide {
			tall.Row(k, width).Set(b.rows.Gather(width, func(j int) int { return j*width + j }))
			continue
		}
		for j := range width {
			column := b.columns.Row(j, b.columns.Len()/width)
			sums[k*width+j] = f.Dot(column, column)
		}
	}
	if anyWide(blocks) {
		return tall.Add(f.Truncate(sums, mpc.Fraction))
	}
	return tall
}

// forward multiplies each block's rows by its own coefficients.
func (f *fit) forward(blocks []block, coefficients []mpc.Vec) mpc.Partial {
	return f.multiply(coefficients, func(k int) (mpc.Vec, int) { return blocks[k].rows, blocks[k].rows.Len() / f.width() })
}

// heights returns the length of each block's part of the result of forward.
func (f *fit) heights(blocks []block) []int {
	lengths := make([]int, len(blocks))
	for k, b := range blocks {
		lengths[k] = b.rows.Len() / f.width()
	}
	return lengths
}

// backward multiplies each block's columns by its own part of x.
func (f *fit) backward(blocks []block, x mpc.Vec) mpc.Partial {
	return f.multiply(pieces(x, f.heights(blocks)), func(k int) (mpc.Vec, int) { return blocks[k].columns, f.width() })
}

// apply returns Z'Z times the coefficients, for each block. truncate drops the places of Z.
func (f *fit) apply(blocks []block, coefficients []mpc.Vec, truncate func(mpc.Partial) mpc.Vec) mpc.Partial {
	product := f.forward(blocks, coefficients)
	if !anyWide(blocks) {
		return product
	}
	width, out := f.width(), make(mpc.Partial, len(blocks)*f.width())
	var wide []block
	var places []int
	var residuals mpc.Partial
	for k, height := range f.heights(blocks) {
		if blocks[k].wide {
			wide, places, residuals = append(wide, blocks[k]), append(places, k), append(residuals, product[:height]...)
		} else {
			copy(out[k*width:], product[:height])
		}
		product = product[height:]
	}
	sums := f.backward(wide, truncate(residuals))
	for i, k := range places {
		copy(out[k*width:], sums[i*width:(i+1)*width])
	}
	return out
}

// squaresBits is the number of binary places in a sum of squared residuals, which may reach 2^36.
const squaresBits = 36

// squares returns each block's sum of squared residuals, over the count of training rows.
func (f *fit) squares(blocks []block, coefficients []mpc.Vec) mpc.Vec {
	product := f.forward(blocks, coefficients)
	residuals, coarse := make([]mpc.Vec, len(blocks)), []mpc.Vec(nil)
	f.Together(func() {
		if anyWide(blocks) {
			residuals = pieces(f.Truncate(slices.Clone(product), mpc.Fraction), f.heights(blocks))
		}
	}, func() {
		coarse = pieces(f.Truncate(slices.Clone(product), 2*mpc.Fraction-squaresBits), f.heights(blocks))
	})
	sums := make(mpc.Partial, len(blocks))
	for k, b := range blocks {
		if !b.wide {
			residuals[k] = coefficients[k]
		}
		sums[k] = f.Dot(coarse[k], residuals[k])
	}
	return f.Truncate(sums, mpc.Fraction)
}
