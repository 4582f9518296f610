package mpc

// A Vec is one party's view of a secret vector. The secret is s0+s1+s2, and computing party i holds
// s[i] and s[i+1]. Linear operations need no messages. As with slices, copies share their storage.
type Vec struct{ own, next []Word }

// A Partial is a secret vector of which each computing party holds one term. Products come in this
// form, so that a sum of any number of them costs a single Reshare or Truncate.
type Partial []Word

// Zeros returns a vector of n zeros.
func Zeros(n int) Vec {
	both := make([]Word, 2*n)
	return Vec{both[:n:n], both[n:]}
}

// Len returns the number of elements.
func (x Vec) Len() int { return len(x.own) }

// Slice returns elements from to to-1, in place.
func (x Vec) Slice(from, to int) Vec { return Vec{x.own[from:to], x.next[from:to]} }

// Row returns the i-th run of width elements, in place.
func (x Vec) Row(i, width int) Vec { return x.Slice(i*width, (i+1)*width) }

// Set overwrites the start of x with y.
func (x Vec) Set(y Vec) {
	copy(x.own, y.own)
	copy(x.next, y.next)
}

// Concat joins vectors end to end.
func Concat(parts ...Vec) Vec {
	n := 0
	for _, part := range parts {
		n += part.Len()
	}
	out, at := Zeros(n), 0
	for _, part := range parts {
		out.Slice(at, n).Set(part)
		at += part.Len()
	}
	return out
}

// Gather returns the n elements x[index(i)]. A negative index gives zero. index is called in order.
func (x Vec) Gather(n int, index func(i int) int) Vec {
	out := Zeros(n)
	for i := range n {
		if from := index(i); from >= 0 {
			out.own[i], out.next[i] = x.own[from], x.next[from]
		}
	}
	return out
}

// At returns the elements at the places listed.
func (x Vec) At(places []int) Vec {
	return x.Gather(len(places), func(i int) int { return places[i] })
}

// Tile returns the whole of x, times times over.
func (x Vec) Tile(times int) Vec {
	out := Zeros(times * x.Len())
	for i := range times {
		out.Row(i, x.Len()).Set(x)
	}
	return out
}

// Stretch repeats each element times times.
func (x Vec) Stretch(times int) Vec {
	out := Zeros(times * x.Len())
	for i := range x.own {
		for k := i * times; k < (i+1)*times; k++ {
			out.own[k], out.next[k] = x.own[i], x.next[i]
		}
	}
	return out
}

// AddTimes adds y times a public integer to x, in place.
func (x Vec) AddTimes(y Vec, factor Word) {
	for i := range x.own {
		x.own[i], x.next[i] = x.own[i].Add(y.own[i].Mul(factor)), x.next[i].Add(y.next[i].Mul(factor))
	}
}

// AddAt adds y[i] to x[places[i]], in place.
func (x Vec) AddAt(places []int, y Vec) {
	for i, to := range places {
		x.own[to], x.next[to] = x.own[to].Add(y.own[i]), x.next[to].Add(y.next[i])
	}
}

// AddWeighted adds y[i] times the public integer weights[i] to x[places[i]], in place. It skips a negative place.
func (x Vec) AddWeighted(places []int, y Vec, weights []Word) {
	for i, to := range places {
		if to >= 0 {
			x.own[to], x.next[to] = x.own[to].Add(y.own[i].Mul(weights[i])), x.next[to].Add(y.next[i].Mul(weights[i]))
		}
	}
}

// Add returns x+y.
func (x Vec) Add(y Vec) Vec {
	out := Zeros(x.Len())
	out.SetSum(x, y)
	return out
}

// SetSum overwrites x with y+z. Any of the three may be the same vector.
func (x Vec) SetSum(y, z Vec) {
	for i := range x.own {
		x.own[i], x.next[i] = y.own[i].Add(z.own[i]), y.next[i].Add(z.next[i])
	}
}

// Sub returns x-y.
func (x Vec) Sub(y Vec) Vec {
	out := Zeros(x.Len())
	out.SetDifference(x, y)
	return out
}

// SetDifference overwrites x with y-z. Any of the three may be the same vector.
func (x Vec) SetDifference(y, z Vec) {
	for i := range x.own {
		x.own[i], x.next[i] = y.own[i].Sub(z.own[i]), y.next[i].Sub(z.next[i])
	}
}

// Neg returns -x.
func (x Vec) Neg() Vec {
	out := Zeros(x.Len())
	out.SetDifference(out, x)
	return out
}

// Times multiplies every element by a public integer.
func (x Vec) Times(factor Word) Vec { return x.TimesEach(func(int) Word { return factor }) }

// TimesEach multiplies element i by the public integer factor(i).
func (x Vec) TimesEach(factor func(i int) Word) Vec {
	out := Zeros(x.Len())
	for i := range x.own {
		f := factor(i)
		out.own[i], out.next[i] = x.own[i].Mul(f), x.next[i].Mul(f)
	}
	return out
}

// Sums returns the sum of each run of width elements.
func (x Vec) Sums(width int) Vec { return Vec{Partial(x.own).Sums(width), Partial(x.next).Sums(width)} }

// Partial returns a copy of x in the form of a product.
func (x Vec) Partial() Partial { return append(Partial(nil), x.own...) }

// Plus adds y to x in place, and returns x.
func (x Partial) Plus(y Partial) Partial {
	for i := range x {
		x[i] = x[i].Add(y[i])
	}
	return x
}

// PlusTimes adds y times a public integer to x in place, and returns x.
func (x Partial) PlusTimes(y Vec, factor Word) Partial {
	for i := range x {
		x[i] = x[i].Add(y.own[i].Mul(factor))
	}
	return x
}

// Times multiplies x by a public integer in place, and returns x.
func (x Partial) Times(factor Word) Partial {
	for i := range x {
		x[i] = x[i].Mul(factor)
	}
	return x
}

// Minus subtracts y from x in place, and returns x.
func (x Partial) Minus(y Partial) Partial {
	for i := range x {
		x[i] = x[i].Sub(y[i])
	}
	return x
}

// Sums returns the sum of each run of width elements.
func (x Partial) Sums(width int) Partial {
	out := make(Partial, len(x)/width)
	for i := range out {
		for _, term := range x[i*width : (i+1)*width] {
			out[i] = out[i].Add(term)
		}
	}
	return out
}
