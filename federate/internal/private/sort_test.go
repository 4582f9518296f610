package private

import (
	"cmp"
	"fmt"
	"io"
	"maps"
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

// A rut gives the same key whenever it is asked for its second, which is the one that draws a shuffle.
type rut struct {
	io.Reader
	keys int
}

func (r *rut) Read(key []byte) (int, error) {
	r.keys++
	if r.keys == 2 {
		clear(key)
		return len(key), nil
	}
	return r.Reader.Read(key)
}

// orders counts those that the first party is opened in many sorts of three keys, when its own shuffle is always the same.
func orders(t *testing.T, bothShuffle bool) map[string]int {
	sim, counts := example{table: simulated(60, 4, 1, 1), roles: plain, options: lambda(0.1)}.simulation(t), map[string]int{}
	for run := range byte(120) {
		protocol := Protocol{join: func(config mpc.Config) *mpc.Party {
			config.Entropy = rand.NewChaCha8([32]byte{run, byte(config.Self)})
			if config.Self == 0 || !bothShuffle {
				config.Entropy = &rut{Reader: config.Entropy}
			}
			return mpc.Join(config)
		}}
		err := sim.Run(job.Fit, func(mesh *wire.Mesh, p *job.Party) error {
			s := protocol.begin(mesh.Context(), p)
			if opened := s.sortBy(s.Constant(3, mpc.Int)).opened; p.Self == 0 {
				counts[fmt.Sprint(opened)]++
			}
			return s.Err()
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return counts
}

func TestTheOpenedOrderIsUniformEvenToAPartyThatShuffles(t *testing.T) {
	if counts := orders(t, true); len(counts) != 6 || slices.Min(slices.Collect(maps.Values(counts))) < 10 {
		t.Errorf("the orders came %v times", counts)
	}
	if counts := orders(t, false); len(counts) != 1 {
		t.Errorf("without the other party's shuffle, the order should be the keys' own: %v", counts)
	}
}
