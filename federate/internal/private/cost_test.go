package private

import (
	"math"
	"testing"

	"example.com/riata"
	"example.com/riata/federate/internal/job/jobtest"
	"example.com/riata/theory"
)

// A default study's rounds are its time over a real network.
func TestCorrelationDoesNotMultiplyTheCost(t *testing.T) {
	var rounds, bytes [2]float64
	for k, correlation := range []float64{0, 0.99} {
		table, err := jobtest.Simulated(theory.Simulation{Groups: 1, Rows: 1000, Features: 20, CommonNonzeros: 5, Correlation: correlation, SignalToNoise: 5, Seed: 1})
		if err != nil {
			t.Fatal(err)
		}
		sim := example{table: jobtest.Columns(table, "y", "x*"), roles: riata.Roles{Outcomes: []string{"y"}}}.simulation(t)
		if _, err := sim.Fit(Protocol{}); err != nil {
			t.Fatal(err)
		}
		rounds[k], bytes[k] = float64(sim.Stats[2].Rounds), float64(sim.Stats[2].Bytes)
	}
	t.Log(rounds, bytes)
	if rounds[1] > 2*rounds[0] || bytes[1] > 2.5*bytes[0] || rounds[0] > 1600 {
		t.Errorf("without and with correlation, the rounds were %v and the bytes %v", rounds, bytes)
	}
}

func TestEachFamilysCostIsEstimated(t *testing.T) {
	for _, family := range rowFamilies {
		for _, e := range []example{drawn(family, 600, 8, 1, 1), changed(drawn(family, 300, 5, 3, 1), inFolds)} {
			e.options.Folds = 3
			sim := e.simulation(t)
			if _, err := sim.Fit(Protocol{}); err != nil {
				t.Fatal(err)
			}
			estimate, busiest := outline(sim.Parties[0]).cost(false), sim.Stats[2]
			t.Log(family, estimate.bytes/float64(busiest.Bytes), estimate.rounds/float64(busiest.Rounds))
			near(t, "log2 of estimated over real bytes", math.Log2(estimate.bytes/float64(busiest.Bytes)), 0, 1)
			near(t, "log2 of estimated over real rounds", math.Log2(estimate.rounds/float64(busiest.Rounds)), 0, 1)
		}
	}
}
