package mpc

import "math"

// Fill returns n copies of a public fixed-point number.
func (p *Party) Fill(n int, value float64) Vec {
	word := Fixed(value)
	return p.Constant(n, func(int) Word { return word })
}

// Ones returns n copies of the integer 1.
func (p *Party) Ones(n int) Vec { return p.Constant(n, func(int) Word { return Int(1) }) }

// Product multiplies fixed-point numbers, element by element.
func (p *Party) Product(x, y Vec) Vec { return p.Truncate(p.Mul(x, y), Fraction) }

// Scale multiplies element i by the public real number factor(i).
func (p *Party) Scale(x Vec, factor func(i int) float64) Vec {
	return p.Product(x, p.Constant(x.Len(), func(i int) Word { return Fixed(factor(i)) }))
}

// Mask multiplies x by secret integers, such as those of IsNegative.
func (p *Party) Mask(flags, x Vec) Vec { return p.Reshare(p.Mul(flags, x)) }

// IsNegative returns the integer 1 where x < 0, and 0 elsewhere.
func (p *Party) IsNegative(x Vec, window Window) Vec {
	return p.Reshare(p.Choose(p.Negative(x, window), p.Ones(x.Len())))
}

// NegativePart returns min(x, 0).
func (p *Party) NegativePart(x Vec) Vec { return p.Reshare(p.Choose(p.Negative(x, Exact), x)) }

// Min returns the lesser of x and y, element by element.
func (p *Party) Min(x, y Vec) Vec { return y.Add(p.NegativePart(x.Sub(y))) }

// Abs returns the magnitudes of x.
func (p *Party) Abs(x Vec) Vec { return x.Sub(p.NegativePart(x).Times(Int(2))) }

// Max returns the greatest of each run of width elements.
func (p *Party) Max(x Vec, width int) Vec {
	for runs := x.Len() / width; width > 1; width = (width + 1) / 2 {
		if width > 2 && runs*width*(width-1)/2 <= mostPairs {
			return p.maxOfAllPairs(x, width)
		}
		half := (width + 1) / 2
		left := x.Gather(runs*half, func(i int) int { return i/half*width + i%half })
		right := x.Gather(runs*half, func(i int) int { return i/half*width + width - 1 - i%half })
		x = left.Sub(p.NegativePart(left.Sub(right)))
	}
	return x
}

// mostPairs is about as many comparisons as take a round's time to send.
const mostPairs = 2048

// maxOfAllPairs is Max in nine rounds, where halving takes five for each half. It keeps the element that loses to no
// other. The earlier wins a tie.
func (p *Party) maxOfAllPairs(x Vec, width int) Vec {
	var earlier, later []int
	for k := range x.Len() {
		for j := k - k%width; j < k; j++ {
			earlier, later = append(earlier, j), append(later, k)
		}
	}
	less := p.IsNegative(x.At(earlier).Sub(x.At(later)), Exact)
	// An element starts with a loss to each before it, less one, so that only the winner ends below 0.
	losses := p.Constant(x.Len(), func(k int) Word { return Int(k%width - 1) })
	losses.AddAt(earlier, less)
	losses.AddAt(later, less.Neg())
	return p.Reshare(p.Choose(p.Negative(losses, Small), x).Sums(width))
}

// AnyNegative returns the integer 1 for each run of width elements that holds a negative one.
func (p *Party) AnyNegative(x Vec, width int) Vec {
	counts := p.Reshare(p.Choose(p.Negative(x, Exact), p.Ones(x.Len())).Sums(width))
	return p.IsNegative(counts.Neg(), Small)
}

// Round returns the integer nearest to x/2^places. Unlike Truncate's, its result is not random, so
// repeating a job reveals no further digits.
func (p *Party) Round(x Vec, places uint) Vec {
	x = x.Add(p.Ones(x.Len()).Times(Power(places - 1)))
	near := p.Truncate(x.Partial(), places)
	return near.Sub(p.IsNegative(x.Sub(near.Times(Power(places))), Window{0, places + 2}))
}

// InvSqrt returns x^(-1/2), for x from 4^low to 4^high, where -14 <= low < high <= 14. For a smaller x,
// zero included, the result is positive and below 12 * 2^-low.
func (p *Party) InvSqrt(x Vec, low, high int, accuracy Accuracy) Vec {
	// Comparing with each power of 4 gives a start that is within a factor of sqrt(2).
	n, steps := x.Len(), high-low
	power := func(i int) int { return high - i%steps }
	below := p.Negative(x.Stretch(steps).Sub(p.Constant(n*steps, func(i int) Word {
		return Power(uint(Fraction + 2*power(i)))
	})), Window{uint(Fraction + 2*low - 4), uint(2*steps + 6)})
	rises := p.Constant(n*steps, func(i int) Word { return Fixed(math.Ldexp(newtonStart, -power(i))) })
	y := p.Reshare(p.Choose(below, rises).Sums(steps)).Add(p.Fill(n, math.Ldexp(newtonStart, -high)))

	// These are Newton's steps in Goldschmidt's form, which carries the root along and so saves a product's rounds.
	three, root := p.Fill(n, 3), p.Product(x, y)
	for step := range accuracy {
		factor := three.Sub(p.Product(root, y))
		p.Together(func() { y = p.Truncate(p.Mul(y, factor), Fraction+1) }, func() {
			if step+1 < accuracy {
				root = p.Truncate(p.Mul(root, factor), Fraction+1)
			}
		})
	}
	return y
}

// newtonStart/2^k is the first guess for x between 4^k and 4^(k+1).
const newtonStart = 0.65

// Accuracy is a number of Newton steps, each of four rounds.
type Accuracy int

// The accuracies of InvSqrt.
const (
	Fair Accuracy = 2 // at most 4.1% low, and never high
	Full Accuracy = 6 // to the last few bits
)
