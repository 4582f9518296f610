package private

import (
	"math"
	"slices"

	"example.com/riata/internal/mpc"
)

// stiffnessBits is the number of binary places in a stiffness.
const stiffnessBits = 4

// A ladder gives the stiffness at which the iteration is quickest, by lambda's share of the largest. That is the first of
// its rungs, or the next for each edge whose inverse the share is above.
type ladder struct {
	edges []float64
	rungs []int
}

// crowded reports whether the features are so many that the model's own are nearly dependent.
func (p *plan) crowded() bool { return 2*p.features > p.rows }

// ladder follows the cube root of the share or, in a crowded table, 16 times the share. Both were found by trial. The
// fewer the deviations, the stiffer the iteration must be to hold the groups together.
func (p *plan) ladder(tau float64) ladder {
	if p.crowded() {
		return ladder{[]float64{64, 16}, []int{2, 8, 32}}
	}
	tension := 1.0
	if len(p.groups) > 1 {
		tension = min(tau*math.Sqrt(tau), 128) / 2
	}
	return ladder{[]float64{4096 * tension, 512 * tension, 64 * tension}, []int{1, 2, 4, 8}}
}

// stiffest returns the last rung.
func (f *fit) stiffest() mpc.Vec { return f.Ones(1).Times(mpc.Int(slices.Max(f.ladder(1).rungs))) }

// band returns the number of edges that a lambda is below, given its share of the first of its path.
func (l ladder) band(share float64) (band int) {
	for _, edge := range l.edges {
		if share*edge < 1 {
			band++
		}
	}
	return band
}

// stiffnesses returns that of each of a path's lambdas.
func (f *fit) stiffnesses(p *path, values mpc.Vec) mpc.Vec {
	l := f.ladder(p.tau)
	edges := len(l.edges)
	raised := values.Stretch(edges).TimesEach(func(i int) mpc.Word { return mpc.Nearest(l.edges[i%edges]) })
	above := f.IsNegative(p.largest.Tile(raised.Len()).Sub(raised), mpc.Exact)
	rises := above.TimesEach(func(i int) mpc.Word { return mpc.Int(l.rungs[i%edges+1] - l.rungs[i%edges]) }).Sums(edges)
	return rises.Add(f.Ones(values.Len()).Times(mpc.Int(l.rungs[0])))
}
