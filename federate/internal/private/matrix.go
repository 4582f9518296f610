package private

import (
	"slices"

	"example.com/riata/internal/mpc"
	"example.com/riata/internal/parallel"
)

// A matrix in shares is a vector of its rows, end to end. A symmetric one may be kept as its lower triangle.

func triangle(size int) int { return size * (size + 1) / 2 }

// lower returns the lower triangle of a square matrix.
func lower(x mpc.Vec, size int) mpc.Vec {
	out := mpc.Zeros(triangle(size))
	for j := range size {
		out.Slice(triangle(j), triangle(j+1)).Set(x.Slice(j*size, j*size+j+1))
	}
	return out
}

// symmetric undoes lower.
func symmetric(x mpc.Vec, size int) mpc.Vec {
	j, k := 0, -1
	return x.Gather(size*size, func(int) int {
		k++
		if k == size {
			j, k = j+1, 0
		}
		return triangle(max(j, k)) + min(j, k)
	})
}

// pieces cuts x into runs of the given lengths, in place.
func pieces(x mpc.Vec, lengths []int) []mpc.Vec {
	parts, from := make([]mpc.Vec, len(lengths)), 0
	for k, length := range lengths {
		parts[k], from = x.Slice(from, from+length), from+length
	}
	return parts
}

// span returns so many places from the first.
func span(first, count int) []int {
	places := make([]int, count)
	for k := range places {
		places[k] = first + k
	}
	return places
}

// submatrix returns some rows and columns of a matrix whose rows have the given length.
func submatrix(x mpc.Vec, length int, rows, columns []int) mpc.Vec {
	return x.Gather(len(rows)*len(columns), func(i int) int { return rows[i/len(columns)]*length + columns[i%len(columns)] })
}

// beside joins matrices of so many rows side by side.
func beside(rows int, matrices ...mpc.Vec) mpc.Vec {
	runs := make([]mpc.Vec, 0, rows*len(matrices))
	for i := range rows {
		for _, x := range matrices {
			runs = append(runs, x.Row(i, x.Len()/rows))
		}
	}
	return mpc.Concat(runs...)
}

// shortenAll shortens several products in one message, or in none if they are all empty.
func (s *session) shortenAll(products []mpc.Partial, places uint) []mpc.Vec {
	lengths := make([]int, len(products))
	for k, product := range products {
		lengths[k] = len(product)
	}
	if total(lengths) == 0 {
		return make([]mpc.Vec, len(products))
	}
	return pieces(s.Shorten(slices.Concat(products...), places), lengths)
}

// threadsFor returns the threads that are worth starting for so many multiplications.
func (p *plan) threadsFor(work int) int {
	if work < 1<<18 {
		return 1
	}
	return p.options.Threads
}

// product returns a b', for matrices of so many rows.
func (f *fit) product(a, b mpc.Vec, rows, columns int) mpc.Partial {
	length := a.Len() / max(1, rows)
	out := make(mpc.Partial, rows*columns)
	parallel.For(f.threadsFor(len(out)*length), rows, func(_, j int) {
		for k := range columns {
			out[j*columns+k] = f.Dot(a.Row(j, length), b.Row(k, length))
		}
	})
	return out
}

// lowerProduct returns the lower triangle of a b', for matrices of so many rows.
func (f *fit) lowerProduct(a, b mpc.Vec, size int) mpc.Partial {
	const strip = 512 // so much of every row stays in the cache
	length, out := a.Len()/max(1, size), make(mpc.Partial, triangle(size))
	for from := 0; from < length; from += strip {
		to := min(from+strip, length)
		parallel.For(f.threadsFor(len(out)*(to-from)), size, func(_, j int) {
			row, sums := a.Slice(j*length+from, j*length+to), out[triangle(j):triangle(j+1)]
			for k := range sums {
				sums[k] = sums[k].Add(f.Dot(row, b.Slice(k*length+from, k*length+to)))
			}
		})
	}
	return out
}

// multiply returns, end to end, the product of each matrix with its vector.
func (f *fit) multiply(vectors []mpc.Vec, matrix func(k int) (entries mpc.Vec, rows int)) mpc.Partial {
	starts, work := make([]int, len(vectors)+1), 0
	for k := range vectors {
		entries, rows := matrix(k)
		starts[k+1], work = starts[k]+rows, work+entries.Len()
	}
	out := make(mpc.Partial, starts[len(vectors)])
	strips := max(1, 8/len(vectors)) // so that a lone matrix is spread over the cores too
	parallel.For(f.threadsFor(work), strips*len(vectors), func(_, job int) {
		k, strip := job/strips, job%strips
		entries, rows := matrix(k)
		for i := rows * strip / strips; i < rows*(strip+1)/strips; i++ {
			out[starts[k]+i] = f.Dot(entries.Row(i, vectors[k].Len()), vectors[k])
		}
	})
	return out
}
