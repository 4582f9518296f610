package private

import (
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/study"
	"example.com/riata/internal/wire"
)

func refused(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a refusal with %q", err, words)
	}
}

func edited(table *riata.Table, name string, value func(i int, old float64) float64) *riata.Table {
	values := column(table, name)
	for i, old := range values {
		values[i] = value(i, old)
	}
	return table
}

// Every other site loosens the limit, and the second one's default must still hold.
func TestEachSiteEnforcesItsOwnLimits(t *testing.T) {
	usual := simulated(120, 6, 3, 15)
	for words, e := range map[string]example{
		"--min-rows":      {table: simulated(49, 3, 1, 1), roles: plain, options: lambda(0.5), limits: study.Limits{MinRows: 49}},
		`it is "g1"`:      {table: simulated(91, 3, 10, 1), roles: grouped, options: lambda(0.5), limits: study.Limits{MinGroupRows: 9}},
		"--min-fold-rows": {table: usual, roles: plain, options: riata.Options{Lambdas: []float64{2, 1}, Folds: 25}, limits: study.Limits{MinFoldRows: 4}},
		"--min-lambda":    {table: usual, roles: plain, options: lambda(3e-4), limits: study.Limits{MinLambdaRatio: 1e-5}},
		"--max-active":    {table: simulated(54, 24, 1, 1), roles: plain, options: lambda(0.02), limits: study.Limits{MaxActiveShare: 0.5}},
		`"x2" sets fewer`: {
			table: edited(simulated(120, 6, 3, 1), "x2", func(i int, _ float64) float64 { return 7 + float64(i/118) }),
			roles: plain, options: lambda(0.5), limits: study.Limits{MinIndicatorRows: 2},
		},
		`"x3" sets fewer`: {
			table: edited(simulated(120, 6, 3, 1), "x3", func(i int, x float64) float64 { return []float64{math.NaN(), x}[i/119] }),
			roles: plain, options: lambda(0.5), limits: study.Limits{MinIndicatorRows: 1},
		},
	} {
		t.Run(words, func(t *testing.T) {
			if _, err := e.fit(t); err != nil {
				t.Errorf("with the limit loosened: %v", err)
			}
			sim := e.simulation(t)
			sim.Parties[1].Approval.Limits = study.Limits{}
			_, err := sim.Fit(Protocol{})
			refused(t, err, words)
			if err != nil && !strings.HasPrefix(err.Error(), "b") {
				t.Errorf("the refusal names another site: %v", err)
			}
		})
	}
}

func TestThePathEndsAtTheFloor(t *testing.T) {
	exact := simulated(100, 2, 1, 16)
	edited(exact, "y", func(i int, _ float64) float64 { return 2 * column(exact, "x0")[i] })
	model, err := example{table: exact, roles: plain, options: riata.Options{PathLength: 5, Folds: 2}}.fit(t)
	if err != nil {
		t.Fatal(err)
	}
	near(t, "the last ratio", model.Lambda/model.CV.Curves[0].Lambdas[0], 1e-3, 1e-9)
	if len(model.Notes) != 1 || model.Notes[0].Kind != riata.NotePathEnd {
		t.Errorf("the notes are %v", model.Notes)
	}
}

func TestQuotaAndFreezeOutlastJobs(t *testing.T) {
	sim := example{table: simulated(60, 3, 1, 17), roles: plain, options: lambda(0.5), limits: study.Limits{MaxFits: 3}}.simulation(t)
	fit := func() error {
		_, err := sim.Fit(Protocol{})
		return err
	}
	check := sim.Run(job.Check, func(_ *wire.Mesh, p *job.Party) error { return Protocol{}.Check(p) })
	if err := slices.DeleteFunc([]error{check, fit(), fit()}, func(err error) bool { return err == nil }); len(err) > 0 {
		t.Fatal(err)
	}
	site := sim.Parties[2]
	site.Edition = "other tables"
	refused(t, fit(), "c: the rows have changed at another site")
	site.Edition, site.Fingerprint = "", "another table"
	refused(t, Protocol{}.Admit(site), "the rows have changed here")

	for _, p := range sim.Parties {
		p.Approval.Limits = study.Limits{}
	}
	site.Approval.Limits = study.Limits{AllowChangedData: true, MaxFits: 3}
	if err := fit(); err != nil {
		t.Fatal(err)
	}
	refused(t, fit(), "c: the study has had its 3 fits")
}

func TestARefusedStudyIsNotFrozen(t *testing.T) {
	table := edited(simulated(60, 3, 1, 17), "x1", func(i int, x float64) float64 { return x + 1e12*float64(i/59) })
	sim := example{table: table, roles: plain, options: riata.Options{Lambdas: []float64{1, 0.5}, Folds: 3}}.simulation(t)
	_, err := sim.Fit(Protocol{})
	refused(t, err, `b: on some training rows, "x1" varies by under`)
	sim.Parties[1].Data.Dense[0][59] = 0
	for _, p := range sim.Parties {
		p.Edition = "mended"
	}
	if _, err := sim.Fit(Protocol{}); err != nil {
		t.Error(err)
	}
}

func TestVersionOneOfTheProfileIsStillRead(t *testing.T) {
	var kept profile
	if found, err := job.Store("testdata").Load(profileName, &kept); !found || err != nil || kept.Unit != 4 {
		t.Errorf("read %+v, %v and %v", kept, found, err)
	}
}

func TestWhatIsNotSupportedIsRefusedByName(t *testing.T) {
	usual := simulated(150, 4, 3, 18)
	for words, o := range map[string]riata.Options{
		"the multinomial family":   {Family: "multinomial"},
		"the auc score":            {Family: riata.Binomial, Score: riata.AUC},
		"structures other than l1": {Structuring: riata.Structuring{Common: "fused"}},
		"the option outer_folds":   {OuterFolds: 3},
		"the option relax":         {Relax: true},
		"the mae score":            {Score: riata.MAE},
		"pure ridge":               {Ridge: 1},
		"tolerance below":          {Tolerance: 1e-9},
		`"z*" is not among`:        {Unpenalized: []string{"x1", "z*"}},
		"penalty weight":           {Factors: []riata.Factor{{Match: "x1", Factor: 1e6}}, Lambdas: []float64{1}},
		"lambda is too large":      {Lambdas: []float64{1e300}},
		"rescale the outcome or":   {Lambdas: []float64{1e5}, Ridge: 0.9, Unit: 1, Factors: []riata.Factor{{Match: "x1", Factor: 30}}},
		"--min-lambda-ratio":       {Lambdas: []float64{0}},
		"not converge in 1 itera":  {Lambdas: []float64{0.1}, MaxIterations: 1},
	} {
		_, err := example{table: usual, roles: grouped, options: o}.fit(t)
		refused(t, err, words)
	}
	_, err := example{table: usual, roles: riata.Roles{Outcomes: []string{"y"}, Group: "g", Fold: "g"}}.fit(t)
	refused(t, err, "holds out a whole group")
	refused(t, checkSupport(&study.Study{Roles: riata.Roles{Event: "e", Entry: "t"}, Options: riata.Options{Family: riata.Cox}}), "the option entry")
}

func TestWhatFixedPointCannotHoldIsRefused(t *testing.T) {
	folds := riata.Options{Lambdas: []float64{0.5, 0.1}, Folds: 3}
	twins := simulated(150, 3, 3, 19)
	edited(twins, "x1", func(i int, _ float64) float64 { return column(twins, "x0")[i] + 0.0015*column(twins, "y")[i] })
	scaled := func(by float64) *riata.Table {
		return edited(simulated(150, 3, 3, 19), "x1", func(_ int, x float64) float64 { return by * x })
	}
	for words, e := range map[string]example{
		`"x1" varies by under`: {
			table:   edited(simulated(150, 3, 3, 19), "x1", func(i int, x float64) float64 { return x + 1e12*float64(i/149) }),
			options: folds,
		},
		`"x2" varies by under`: {
			table:   edited(simulated(150, 3, 3, 19), "x2", func(_ int, x float64) float64 { return x + 1e6 }),
			options: with(folds, func(o *riata.Options) { o.NoIntercept = true }),
		},
		`that of "x1" is not`: {table: scaled(1e9), options: with(folds, func(o *riata.Options) { o.NoStandardize = true })},
		`"x1" holds a value`:  {table: scaled(1e200), options: folds},
		"add up to more than": {table: twins, options: riata.Options{Lambdas: []float64{1}, Unpenalized: []string{"x0", "x1"}}},
	} {
		e.roles = grouped
		bothSplits(t, words, e, func(t *testing.T, e example) {
			for _, protocol := range []Protocol{e.twin(), {}} {
				_, err := e.simulation(t).Fit(protocol)
				refused(t, err, words)
			}
		})
	}
}

func TestCostIsEstimatedAndLimited(t *testing.T) {
	for name, e := range map[string]example{
		"tall":   {table: simulated(5000, 20, 1, 20), roles: plain, options: lambda(0.05)},
		"groups": {table: simulated(900, 12, 3, 20), roles: grouped, options: riata.Options{PathLength: 4, MinRatio: 0.02, Folds: 3, Taus: []riata.Float{1}}},
		"wide":   {table: simulated(60, 150, 1, 20), roles: plain, options: lambda(0.05), limits: study.Limits{MinRows: 20, MaxActiveShare: 3}},
	} {
		bothSplits(t, name, e, func(t *testing.T, e example) {
			sim := e.simulation(t)
			estimate := fitAsEstimated(t, sim)
			for words, limits := range map[string]study.Limits{
				"would send about": {MinRows: 20, MaxTraffic: estimate.bytes / 4e9},
				"would hold about": {MinRows: 20, MaxMemory: estimate.memory / 2e9},
			} {
				sim.Parties[1].Approval.Limits = limits
				_, err := sim.Fit(Protocol{})
				refused(t, err, words)
				if sim.Stats[1].Bytes > 1000 {
					t.Errorf("the refusal came after %d bytes", sim.Stats[1].Bytes)
				}
			}
		})
	}
}

func TestASlowFitStopsAtTheTrafficLimit(t *testing.T) {
	table := simulated(150, 3, 1, 21)
	edited(table, "x1", func(i int, x float64) float64 { return column(table, "x0")[i] + 0.003*x })
	options := riata.Options{Lambdas: []float64{0.1}, Unpenalized: []string{"x0", "x1"}}
	_, err := example{table: table, roles: plain, options: options, limits: study.Limits{MaxTraffic: 3e-4}}.fit(t)
	refused(t, err, "has not converged within")
}
