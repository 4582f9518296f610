package each

// Map returns what a function gives for each item.
func Map[T, U any](items []T, of func(T) U) []U {
	mapped := make([]U, len(items))
	for k, item := range items {
		mapped[k] = of(item)
	}
	return mapped
}
