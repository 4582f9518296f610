package private

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/riata/federate/internal/job"
	"example.com/riata/internal/mpc"
	"example.com/riata/internal/wire"
)

func TestSortingInSharesIsStableAndOpensOnlyAShuffle(t *testing.T) {
	e := example{table: simulated(60, 4, 1, 1), roles: plain, options: lambda(0.1), sites: 4}
	for _, n := range []int{1, 2, 3, 8, 37} {
		random := rand.New(rand.NewPCG(uint64(n), 0))
		keys, rows := make([]mpc.Word, n), make([]float64, n)
		for i := range keys {
			keys[i], rows[i] = mpc.Nearest(float64(random.IntN(9)-4)*0x1p93), float64(i)
		}
		want := slices.Clone(rows)
		slices.SortStableFunc(want, func(a, b float64) int { return cmp.Compare(keys[int(a)].Float(), keys[int(b)].Float()) })
		var opened [][]int32
		for _, protocol := range []Protocol{e.twin(), {}} {
			err := e.simulation(t).Run(job.Fit, func(mesh *wire.Mesh, p *job.Party) error {
				s := protocol.begin(mesh.Context(), p)
				sorted := s.sortBy(s.Input(3, n, keys))
				there := sorted.apply(s.Constant(n, mpc.Int).Tile(2))
				got := floats(s.Open(openSteps, mpc.Concat(there, sorted.undo(there)), s.everyone), 0)
				if !slices.Equal(got, slices.Concat(want, want, rows, rows)) {
					t.Errorf("party %d of %d keys: got %v, want %v", p.Self, n, got, want)
				}
				if p.Self == 0 {
					opened = append(opened, sorted.opened)
				}
				return s.Err()
			})
			if err != nil {
				t.Fatal(err)
			}
		}
		if n > 20 && slices.Equal(opened[0], opened[1]) {
			t.Errorf("two sorts of the same keys both opened %v", opened[0])
		}
	}
}
