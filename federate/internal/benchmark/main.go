// Command benchmark measures the open protocol and record matching on real servers, and prints Markdown.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"time"

	"example.com/riata"
	"example.com/riata/federate"
	"example.com/riata/federate/internal/harness"
	"example.com/riata/federate/internal/job/jobtest"
	"example.com/riata/federate/internal/open"
	"example.com/riata/federate/study"
	"example.com/riata/theory"
)

const (
	sites = 3
	delay = 25 * time.Millisecond
)

// scratch is a folder for keys and state, and stands in for a test in a simulation.
type scratch string

func (scratch) Helper()                  {}
func (scratch) Fatal(args ...any)        { log.Panic(args...) }
func (scratch) Context() context.Context { return context.Background() }
func (s scratch) TempDir() string        { return must(os.MkdirTemp(string(s), "")) }

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func main() {
	ids := flag.Int("ids", 1_000_000, "ids at each site, for the largest hidden join; 0 skips matching")
	fits := flag.Bool("fits", true, "measure the fits")
	slow := flag.Bool("delay", true, "also fit through the delaying proxy")
	flag.Parse()
	folder := scratch(scratch("").TempDir())
	defer os.RemoveAll(string(folder))
	if *fits {
		fmt.Println("| 100 lambdas, 10 folds, 3 sites | method | round trips | fewer than plain | MB | loopback | 25 ms each way |")
		fmt.Println("|---|---|--:|--:|--:|--:|--:|")
		folder.fit(study.Columns, 1, 10_000, 42, *slow)
		folder.fit(study.Columns, 1, 1000, 300, *slow)
		folder.fit(study.Rows, 6, 1000, 100, *slow)
	}
	if *ids > 0 {
		folder.match(*ids)
	}
}

func simulate(groups, rows, features int) *riata.Table {
	return must(jobtest.Simulated(theory.Simulation{
		Groups: groups, Rows: rows, Features: features, CommonNonzeros: min(10, features), DeviationNonzeros: 2,
		Correlation: 0.7, SignalToNoise: 3, Seed: 1,
	}))
}

// interleave puts neighbouring columns, which are the most correlated, at different sites.
func interleave(t *riata.Table) []*riata.Table {
	tables := []*riata.Table{jobtest.Columns(t, "id", "group", "y"), jobtest.Columns(t, "id"), jobtest.Columns(t, "id")}
	for j, c := range jobtest.Columns(t, "x*").Columns {
		tables[j%sites].Columns = append(tables[j%sites].Columns, c)
	}
	return tables
}

func (s scratch) serve(config harness.Config, job func(federate.Lead, context.Context) (*federate.Report, error)) *federate.Report {
	c := must(harness.Start(s.TempDir(), config))
	defer c.Close()
	return must(job(c.Lead, s.Context()))
}

func (s scratch) fit(split study.Split, groups, rows, features int, slow bool) {
	joined := simulate(groups, rows, features)
	config := harness.Config{Tables: interleave(joined), Study: study.Study{
		Protocol: study.Open, Split: split, Roles: riata.Roles{ID: "id", Outcomes: []string{"y"}, Group: "group"},
		Options: riata.Options{MinRatio: 0.01, Taus: []riata.Float{riata.Inf}},
	}}
	if split == study.Rows {
		config.Tables, config.Study.Options.Taus = jobtest.ByGroups(joined, sites), []riata.Float{1}
	}
	want := must(riata.Fit(s.Context(), must(riata.NewData(joined, config.Study.Roles)), config.Study.Options))
	report := s.serve(config, federate.Lead.Run)
	if report.Model.CV.Index != want.CV.Index {
		log.Panicf("the study chose lambda %v, and the joined fit %v", report.Model.Lambda, want.Lambda)
	}
	name, work, fewer, delayed := fmt.Sprintf("%d x %d by %s", joined.Rows(), features, split), report.Work, "", "not run"
	if split == study.Columns {
		plain := s.plain(config)
		fewer = fmt.Sprintf("%.1fx", float64(plain.Rounds)/float64(work.Rounds))
		fmt.Printf("| %s | plain block descent | %d | | %.0f | %.2f s (links in memory) | not run; waits %.0f s |\n",
			name, plain.Rounds/2, float64(plain.Bytes)/1e6, plain.Elapsed.Seconds(), (time.Duration(plain.Rounds) * delay).Seconds())
	}
	config.Delay = delay
	if slow {
		delayed = fmt.Sprintf("%.1f s", s.serve(config, federate.Lead.Run).Work.Elapsed.Seconds())
	}
	fmt.Printf("| %s | riata | %d | %s | %.0f | %.2f s | %s |\n", name, work.Rounds/2, fewer, float64(work.Bytes)/1e6, work.Elapsed.Seconds(), delayed)
}

// plain does the same fits to the same tolerance, warm-started, one at a time and unaccelerated. No study
// file can ask for that, so its parties are simulated.
func (s scratch) plain(config harness.Config) (t federate.Traffic) {
	sim := must(jobtest.Join(s, config.Study, config.Tables...))
	start := time.Now()
	must(sim.Fit(open.Protocol{Plain: true}))
	for _, stats := range sim.Stats {
		t = federate.Traffic{Rounds: max(t.Rounds, stats.Rounds), Bytes: t.Bytes + stats.Bytes, Elapsed: time.Since(start)}
	}
	return t
}

// match checks studies of two sites, each with a feature, that have nine in ten of their ids in common.
func (s scratch) match(most int) {
	fmt.Println("\n| study check, 2 sites | ids at each | matched | rounds | MB | loopback |\n|---|--:|--:|--:|--:|--:|")
	for _, c := range []struct {
		matching study.Matching
		ids      int
	}{{study.Hidden, most / 4}, {study.Hidden, most / 2}, {study.Hidden, most}, {study.Revealed, most / 4}} {
		rows := make([]int, c.ids+c.ids/10)
		for i := range rows {
			rows[i] = i
		}
		all := simulate(1, len(rows), 2)
		config := harness.Config{
			Tables: []*riata.Table{jobtest.Rows(jobtest.Columns(all, "id", "y", "x0"), rows[:c.ids]), jobtest.Rows(jobtest.Columns(all, "id", "x1"), rows[c.ids/10:]), nil},
			Study:  study.Study{Matching: c.matching, Roles: riata.Roles{ID: "id", Outcomes: []string{"y"}}, Options: riata.Options{Lambdas: []float64{0.1}}},
		}
		report := s.serve(config, federate.Lead.Check)
		fmt.Printf("| %s | %d | %d | %d | %.0f | %.1f s |\n", c.matching, c.ids, report.Rows, report.Setup.Rounds, float64(report.Setup.Bytes)/1e6, report.Setup.Elapsed.Seconds())
	}
}
