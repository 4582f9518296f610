package private

import (
	"math"
	"math/rand/v2"

	"example.com/riata/internal/mpc"
)

// The lasso may divide an effect in any way between two columns that repeat one another, such as "unknown" in two
// answers of one form. A local fit gives it all to the first, so here the others are held at 0.

const (
	// mostCompared bounds the features of a table in which every pair is compared.
	mostCompared = 512
	// Two columns repeat if so many random projections of them agree, but for sign, to 2^-agreementBits.
	projections, agreementBits = 2, 26
)

// originals returns the integer 0 for each column that repeats an earlier one of the same price, and 1 for the others.
func (f *fit) originals(whole *view) mpc.Vec {
	marks := f.Ones(f.width())
	if f.options.Ridge > 0 || f.options.NoStandardize || f.features > mostCompared {
		return marks
	}
	var earlier, later []int
	for k := range f.features {
		for j := range k {
			if f.common[j] == f.common[k] && f.deviation[j] == f.deviation[k] && f.common[j] > 0 {
				earlier, later = append(earlier, j), append(later, k)
			}
		}
	}
	if len(later) == 0 {
		return marks
	}
	gaps := make([]mpc.Vec, projections)
	f.Each(projections, func(k int) {
		sizes := f.Abs(f.project(whole, uint64(k)))
		gaps[k] = sizes.At(earlier).Sub(sizes.At(later))
	})
	// Dropping some places keeps the squares within range.
	const dropped = 12
	all := f.Shorten(mpc.Concat(gaps...).Partial(), dropped)
	distances := columnSums(f.Mask(all, all), len(later))
	same := f.IsNegative(distances.Sub(f.Ones(len(later)).Times(mpc.Power(2*(mpc.Fraction-dropped-agreementBits)))), mpc.Exact)
	counts := mpc.Zeros(f.width())
	counts.AddAt(later, same)
	return f.IsNegative(counts.Sub(marks), mpc.Small)
}

// project returns each standardised column's product with a random vector, which is public and of about unit length.
func (f *fit) project(v *view, seed uint64) mpc.Vec {
	random := rand.New(rand.NewPCG(seed, 1))
	draw := func(n int, size float64) mpc.Vec {
		return f.Constant(n, func(int) mpc.Word {
			return mpc.Nearest(math.Floor(size) * float64(random.IntN(1<<12)-1<<11) / (1 << 11))
		})
	}
	if !f.family().Squared {
		sums := f.backward(v.standardised, draw(f.rows, math.Ldexp(1/math.Sqrt(float64(f.rows)), mpc.Fraction)))
		return columnSums(f.Truncate(sums, featureBits), f.width())
	}
	vectors := make([]mpc.Vec, len(v.groups))
	for g := range vectors {
		vectors[g] = draw(f.width(), 1<<mpc.Fraction)
	}
	truncate := func(x mpc.Partial) mpc.Vec { return f.Truncate(x, mpc.Fraction) }
	return columnSums(truncate(f.apply(v.groups, vectors, truncate)), f.width())
}

// holdRepeats holds at 0, in each of a path's problems, the terms of columns that are not originals.
func (f *fit) holdRepeats(p *path, originals mpc.Vec) {
	problems := append([]*problem{p.whole}, p.folds...)
	usable := f.Mask(joined(problems, func(one *problem) mpc.Vec { return one.usable }), p.perTerm(originals).Tile(len(problems)))
	for k, one := range problems {
		one.usable = usable.Row(k, len(p.list))
	}
}
