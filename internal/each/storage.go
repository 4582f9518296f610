package each

// Resize returns s with the given length, in its own storage if that fits. The contents are arbitrary.
func Resize[T any](s []T, length int) []T {
	if length <= cap(s) {
		return s[:length]
	}
	// A first use gets no more than it asks for. What has grown once will grow again, and gets up to as much to spare.
	return make([]T, length, max(length, min(2*length, 3*cap(s))))
}

// Zeros is Resize, with the contents cleared.
func Zeros[T any](s []T, length int) []T {
	s = Resize(s, length)
	clear(s)
	return s
}

// RoundUp returns the least multiple of unit that is at least n, which must not be negative.
func RoundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
