package mpc

// PrefixSums returns the running sums within each run of width elements, each with its own element.
func (x Vec) PrefixSums(width int) Vec {
	out := Concat(x)
	for i := range out.own {
		if i%width > 0 {
			out.own[i], out.next[i] = out.own[i].Add(out.own[i-1]), out.next[i].Add(out.next[i-1])
		}
	}
	return out
}

// Runs returns elements from to to-1 of each run of width elements.
func (x Vec) Runs(width, from, to int) Vec {
	out := Zeros(x.Len() / width * (to - from))
	for run := range x.Len() / width {
		out.Row(run, to-from).Set(x.Row(run, width).Slice(from, to))
	}
	return out
}

// Differences undoes PrefixSums.
func (x Vec) Differences(width int) Vec {
	return x.Sub(x.Gather(x.Len(), func(i int) int {
		if i%width == 0 {
			return -1
		}
		return i - 1
	}))
}

// Inverse returns the order that undoes another.
func Inverse(order []int32) []int32 {
	inverse := make([]int32, len(order))
	for i, row := range order {
		inverse[row] = int32(i)
	}
	return inverse
}
