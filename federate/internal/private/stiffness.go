package private

import "example.com/riata/internal/mpc"

// stiffnessBits is the number of binary places in a stiffness.
const stiffnessBits = 4

// The iteration is quickest at a stiffness that follows the cube root of lambda's share of the largest, as was found by trial.
// It starts at its last place, and doubles for each edge whose inverse the share is above.
var stiffnessEdges = []float64{1024, 128, 16}

// stiffest is that of the largest lambda.
func (f *fit) stiffest() mpc.Vec { return f.Ones(1).Times(mpc.Power(uint(len(stiffnessEdges)))) }

// bandOf returns the number of edges that a lambda is below, given its share of the first of its path.
func bandOf(share float64) (band int) {
	for _, edge := range stiffnessEdges {
		if share*edge < 1 {
			band++
		}
	}
	return band
}

// stiffnesses returns that of each of a path's lambdas.
func (f *fit) stiffnesses(p *path, values mpc.Vec) mpc.Vec {
	edges := len(stiffnessEdges)
	raised := values.Stretch(edges).TimesEach(func(i int) mpc.Word { return mpc.Nearest(stiffnessEdges[i%edges]) })
	above := f.IsNegative(p.largest.Tile(raised.Len()).Sub(raised), mpc.Exact)
	return above.TimesEach(func(i int) mpc.Word { return mpc.Power(uint(i % edges)) }).Sums(edges).Add(f.Ones(values.Len()))
}
