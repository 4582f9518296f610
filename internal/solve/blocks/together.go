package blocks

import (
	"math"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
)

// together is the Euclidean norm of each variable's coefficients. Away from 0 it is smooth, with a curvature of
// bound/|b| across the direction of b, and none along it.
type together struct {
	// directions holds that of each variable on the face: of its coefficients or, if those are 0, of its slopes.
	directions []float64
	// across holds the curvature, and softening the factor for soften, by variable.
	across, softening []float64
}

// dot is the inner product of vectors too short to repay a kernel's call.
func dot(x, y []float64) (sum float64) {
	for k, value := range x {
		sum += value * y[k]
	}
	return sum
}

func (t *together) survey(f *face) {
	f.reset()
	t.directions = each.Zeros(t.directions, len(f.coef))
	t.across, t.softening = each.Zeros(t.across, len(f.variables)), each.Zeros(t.softening, len(f.variables))
	for v := range f.variables {
		first := v * f.columns
		perSize := f.perSize[first]
		b, slopes, bound, ridge := f.entries(f.coef, v), f.entries(f.slope, v), f.bound[first], f.ridge[first]
		size, slope := math.Sqrt(dot(b, b)), math.Sqrt(dot(slopes, slopes))
		if size == 0 && slope <= bound && bound > 0 {
			continue
		}
		f.count(size, slope, dot(b, slopes), bound, ridge, math.Inf(1), false, perSize)
		along, length := b, size
		if size == 0 {
			along, length = slopes, slope
		}
		direction, steepest := f.entries(t.directions, v), f.entries(f.steepest, v)
		curvature, landing := 0.0, 0.0
		for k := range b {
			if bound > 0 {
				direction[k] = along[k] / length
			}
			steepest[k] = slopes[k] - ridge*b[k] - bound*direction[k]
			f.violation = max(f.violation, math.Abs(steepest[k])*perSize)
			curvature += (f.diagonal[first+k] + ridge) / float64(f.columns)
		}
		for k := range b {
			pull := slopes[k] + (curvature-ridge)*b[k]
			landing += pull * pull
		}
		t.softening[v] = 1
		if bound > 0 {
			t.softening[v] = math.Sqrt(curvature * size / (curvature*size + bound))
		}
		if size > 0 {
			t.across[v] = bound / size
		}
		for k := range b {
			if landing < bound*bound {
				f.leaving = append(f.leaving, room{entry: first + k})
			} else {
				f.moving, f.on[first+k] = append(f.moving, room{first + k, math.Inf(-1), math.Inf(1)}), 1
			}
		}
	}
}

func (*together) leave(f *face, direction []float64) {
	for _, r := range f.leaving {
		direction[r.entry] = -f.coef[r.entry]
	}
}

func (t *together) advance(f *face, direction []float64, length float64, point []float64) (sum float64) {
	kernel.Axpy(length, direction, point)
	for v := range f.variables {
		from, to, squares := f.entries(f.coef, v), f.entries(point, v), 0.0
		if f.bound[v*f.columns] > 0 && dot(to, f.entries(t.directions, v)) <= 0 {
			clear(to)
		}
		for k := range to {
			squares += (to[k] - from[k]) * (to[k] + from[k])
		}
		if squares != 0 {
			sum += squares * (f.ridge[v*f.columns]/2 + f.bound[v*f.columns]/(math.Sqrt(dot(to, to))+math.Sqrt(dot(from, from))))
		}
	}
	return sum
}

func (t *together) curve(f *face, step, out []float64) {
	for v, across := range t.across {
		direction, own := f.entries(t.directions, v), f.entries(step, v)
		along := dot(direction, own)
		for k, u := range direction {
			out[v*f.columns+k] += across * (own[k] - along*u)
		}
	}
}

func (t *together) soften(f *face, vector []float64) {
	for v, factor := range t.softening {
		direction, own := f.entries(t.directions, v), f.entries(vector, v)
		along := dot(direction, own)
		for k, u := range direction {
			own[k] = along*u + factor*(own[k]-along*u)
		}
	}
}
