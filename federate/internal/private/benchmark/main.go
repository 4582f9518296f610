// Command benchmark times the private protocol on real servers on loopback. bench/private/run starts it.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"time"

	"example.com/riata"
	"example.com/riata/federate"
	"example.com/riata/federate/internal/harness"
	"example.com/riata/federate/internal/job/jobtest"
	"example.com/riata/federate/study"
	"example.com/riata/theory"
)

// A shape is a table, split by columns over three sites, and how to fit it.
type shape struct {
	name       string
	simulation theory.Simulation
	// ratio is the one lambda's share of the largest. At 0, options says what to cross-validate.
	ratio   float64
	options riata.Options
}

func simulation(groups, rows, features int) theory.Simulation {
	return theory.Simulation{
		Groups: groups, Rows: rows, Features: features, CommonNonzeros: 10, DeviationNonzeros: min(3, groups-1),
		Correlation: 0.5, SignalToNoise: 5, Seed: 1,
	}
}

var (
	small = shape{name: "10,000 x 40, one lambda", simulation: simulation(1, 10_000, 40), ratio: 0.02}
	wide  = shape{name: "200 x 2,000, one lambda", simulation: simulation(1, 200, 2_000), ratio: 0.1}
	tall  = shape{
		name: "200,000 x 100, 5 groups, 20 lambdas, 5 folds", simulation: simulation(5, 40_000, 100),
		options: riata.Options{PathLength: 20, MinRatio: 0.01, Folds: 5, Taus: []riata.Float{1}},
	}
	logistic       = small.as("10,000 x 40, logistic, one lambda", riata.Binomial, small.ratio)
	logisticSearch = small.as("10,000 x 40, logistic, the default search", riata.Binomial, 0)
)

func (s shape) as(name string, family riata.Family, ratio float64) shape {
	s.name, s.ratio, s.simulation.Family, s.options.Family = name, ratio, string(family), family
	return s
}

const delay = 25 * time.Millisecond

func main() {
	python := flag.String("python", "python3", "an interpreter that has SPU and MPyC")
	scripts := flag.String("scripts", ".", "the folder of the peers' programs")
	runs := flag.Int("runs", 3, "how many times each program is timed, for its best")
	flag.Parse()
	folder := must(os.MkdirTemp("", "riata-private"))
	defer os.RemoveAll(folder)
	switch flag.Arg(0) {
	case "peers":
		peers{folder, *python, *scripts, *runs}.compare(small, "with_spu.py", true)
	case "logistic-peers":
		rough := logistic
		rough.name, rough.options.Tolerance = rough.name+", at a tolerance of 0.01", 0.01
		for _, s := range []shape{logistic, rough} {
			peers{folder, *python, *scripts, *runs}.compare(s, "with_spu_logistic.py", false)
		}
	case "sizes":
		tabulate(folder, 0, small, logistic, logisticSearch, wide, tall)
	case "latency":
		tabulate(folder, delay, small, logistic, logisticSearch, wide)
	case "tall-latency":
		tabulate(folder, delay, tall)
	default:
		log.Panic("name a suite: peers, logistic-peers, sizes, latency or tall-latency")
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func tabulate(folder string, delay time.Duration, shapes ...shape) {
	fmt.Println("| table | delay each way | rounds | sent, all sites | seconds | largest error | matching, seconds |\n|---|---|---|---|---|---|---|")
	for _, s := range shapes {
		p := s.prepare()
		report := p.run(folder, delay, 1)
		fmt.Printf("| %s | %v | %d | %.0f MB | %.2f | %.0e | %.0f |\n", s.name, delay, report.Work.Rounds, float64(report.Work.Bytes)/1e6,
			report.Work.Elapsed.Seconds(), p.largestError(report.Model), report.Setup.Elapsed.Seconds())
	}
}

// A problem is a shape's table, and its study.
type problem struct {
	table *riata.Table
	data  *riata.Data
	study study.Study
}

func (s shape) prepare() problem {
	p := problem{table: must(jobtest.Simulated(s.simulation))}
	p.study = study.Study{Roles: riata.Roles{Outcomes: []string{"y"}, ID: "id", Group: "group"}, Options: s.options}
	if s.simulation.Groups == 1 {
		p.table, p.study.Roles.Group = jobtest.Columns(p.table, "id", "y", "x*"), ""
	}
	// A study's folds follow the order of the ids.
	for i := range p.table.Columns[0].Levels {
		p.table.Columns[0].Levels[i] = fmt.Sprintf("person-%07d", i)
	}
	p.data = must(riata.NewData(p.table, p.study.Roles))
	if s.ratio > 0 {
		largest := must(riata.FitPath(context.Background(), p.data, riata.Options{Family: s.options.Family, PathLength: 1})).Solutions[0].Lambda
		p.study.Options.Lambdas = []float64{s.ratio * largest}
	}
	return p
}

// joined fits the joined table, at the lambda and tau of a study's model. The searches can deal their folds differently.
func (p problem) joined(m *riata.Model) *riata.Model {
	tight := riata.Options{Family: m.Family, Lambdas: []float64{m.Lambda}, Tolerance: 1e-11}
	if len(m.Groups) > 1 {
		tight.Taus = []riata.Float{m.Tau}
	}
	return must(riata.Fit(context.Background(), p.data, tight))
}

// run returns the report of the fastest of some fits.
func (p problem) run(folder string, delay time.Duration, fits int) (best *federate.Report) {
	cluster := must(harness.Start(must(os.MkdirTemp(folder, "")), harness.Config{Study: p.study, Tables: jobtest.ByColumns(p.table, 3), Delay: delay}))
	defer cluster.Close()
	for range fits {
		if report := must(cluster.Lead.Run(context.Background())); best == nil || report.Work.Elapsed < best.Work.Elapsed {
			best = report
		}
	}
	return best
}

// largestError compares standardised total coefficients with the joined fit's.
func (p problem) largestError(m *riata.Model) (worst float64) {
	joined := p.joined(m)
	for g := range m.Groups {
		for j, scale := range joined.Scales {
			got, want := m.Common.At(j)+m.Deviations[g].At(j), joined.Common.At(j)+joined.Deviations[g].At(j)
			worst = max(worst, math.Abs(got-want)*scale)
		}
	}
	return worst
}
