package private

import (
	"math"
	"testing"

	"example.com/riata"
	"example.com/riata/federate/internal/hidden"
	"example.com/riata/federate/internal/job/jobtest"
	"example.com/riata/theory"
)

func sent(sim *jobtest.Simulation) (c cost) {
	for _, stats := range sim.Stats {
		c.bytes, c.rounds = c.bytes+float64(stats.Bytes), max(c.rounds, float64(stats.Rounds))
	}
	return c
}

// fitAsEstimated runs a study, and holds its traffic to within a factor of 2 of the estimate.
func fitAsEstimated(t *testing.T, sim *jobtest.Simulation) (estimate cost) {
	t.Helper()
	if _, err := sim.Fit(Protocol{}); err != nil {
		t.Fatal(err)
	}
	estimate = outline(sim.Parties[0]).cost(sim.Parties[0])
	t.Logf("estimated %v, sent %v", estimate, sent(sim))
	near(t, "log2 of estimated over real bytes", math.Log2(estimate.bytes/sent(sim).bytes), 0, 1)
	near(t, "log2 of estimated over real rounds", math.Log2(estimate.rounds/sent(sim).rounds), 0, 1)
	return estimate
}

// A default study's rounds are its time over a real network.
func TestCorrelationDoesNotMultiplyTheCost(t *testing.T) {
	for _, groups := range []int{1, 3} {
		var costs [2]cost
		for k, correlation := range []float64{0, 0.99} {
			table, err := jobtest.Simulated(theory.Simulation{
				Groups: groups, Rows: 900 / groups, Features: 12, CommonNonzeros: 4, DeviationNonzeros: groups - 1, Correlation: correlation, SignalToNoise: 5, Seed: 1,
			})
			if err != nil {
				t.Fatal(err)
			}
			e := example{table: table, roles: riata.Roles{Outcomes: []string{"y"}, ID: "id", Group: "group"}}
			sim := e.simulation(t)
			fitAsEstimated(t, sim)
			costs[k] = sent(sim)
		}
		if costs[1].rounds > 1.3*costs[0].rounds || costs[1].bytes > 2.2*costs[0].bytes || costs[0].rounds > float64(1200*groups) {
			t.Errorf("with %d groups, the costs without and with correlation were %+v", groups, costs)
		}
	}
}

func TestEachFamilysCostIsEstimated(t *testing.T) {
	for _, family := range rowFamilies {
		for _, e := range []example{drawn(family, 600, 8, 1, 1), changed(drawn(family, 300, 5, 3, 1), inFolds)} {
			e.options.Folds = 3
			fitAsEstimated(t, e.simulation(t))
		}
	}
}

// Here the join, and the rows that it leaves out, are nearly all of the cost.
func TestAHiddenJoinsCostIsEstimated(t *testing.T) {
	for _, sites := range []int{2, 3} {
		for _, oneIn := range []int{1, 20} {
			e := example{table: simulated(12000, 9, 1, 3), roles: plain, options: lambda(0.1), sites: sites}
			fitAsEstimated(t, hide(t, e, hidden.Joiner{}, func(site, row int) bool { return row%oneIn == 0 || row%sites == site }))
		}
	}
}
