// Command intervals measures the coverage and the width of riata's intervals on simulated data, beside those from one
// even split, and the size and the power of its test of differing groups. It prints a Markdown table.
//
//	go run ./bench/intervals -runs 100
//	RIATA_DATASETS=folder go run ./bench/intervals -shuffle colon -runs 200
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"regexp"
	"slices"

	"example.com/riata"
)

var (
	runs    = flag.Int("runs", 20, "the data sets of each design and family")
	seed    = flag.Uint64("seed", 0, "the first data set's seed")
	only    = flag.String("only", "", "a regular expression for the lines to run, as in 'clusters cox'")
	split   = flag.Bool("split", true, "also fit one even split")
	test    = flag.Bool("test", false, "measure the test of differing groups, where they do not")
	shuffle = flag.String("shuffle", "", "shuffle a public data set instead: colon or gdsc")
	classes = flag.Int("classes", 0, "measure a multinomial outcome with so many classes instead")
	threads = flag.Int("threads", 0, "the cores to use")
)

func main() {
	flag.Parse()
	if *shuffle != "" {
		shuffleData(*shuffle)
		return
	}
	if *classes > 0 {
		measureClasses()
		return
	}
	fmt.Println("| design | family | selected | covered | of real effects | of groups' totals | width | split's width | split covers | test rejects |")
	fmt.Println("|---|---|--:|--:|--:|--:|--:|--:|--:|--:|")
	for _, d := range designs {
		for _, f := range families {
			if regexp.MustCompile(*only).MatchString(d.name + " " + string(f.name)) {
				measure(d, f)
			}
		}
	}
}

// A tally counts the intervals of one method.
type tally struct {
	all, real, totals share
	// widths holds those of common effects, and then those of deviating groups.
	widths [2][]float64
}

type share struct{ hits, count float64 }

func (s *share) add(hit bool) {
	s.count++
	if hit {
		s.hits++
	}
}

func (s share) String() string {
	if s.count == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f%%", 100*s.hits/s.count)
}

// add takes an interval for a feature's effect in some groups, which it should hold the mean of.
func (t *tally) add(s *sample, e effect, lower, upper float64) {
	covers, mean := func(v float64) bool { return lower <= v && v <= upper }, 0.0
	for _, g := range e.groups {
		mean += s.truth[g][e.feature] / float64(len(e.groups))
		t.totals.add(covers(s.truth[g][e.feature]))
	}
	t.all.add(covers(mean))
	if mean != 0 {
		t.real.add(covers(mean))
	}
	kind := 0
	if e.Group != "" {
		kind = 1
	}
	t.widths[kind] = append(t.widths[kind], upper-lower)
}

func (t *tally) medians() string {
	median := func(values []float64) string {
		if values == nil {
			return "-"
		}
		slices.Sort(values)
		return fmt.Sprintf("%.2f", values[len(values)/2])
	}
	return median(t.widths[0]) + ", " + median(t.widths[1])
}

func measure(d design, f family) {
	var own, halves tally
	var rejected share
	for run := range uint64(*runs) {
		s := d.draw(f, *seed+run, !*test)
		m := s.fit(func(int) bool { return true }, true)
		rejected.add(m.Evidence.Test.P <= 0.05)
		for _, e := range s.effects(m) {
			if !math.IsNaN(e.Lower) {
				own.add(s, e, e.Lower, e.Upper)
			}
		}
		if *split {
			s.evenSplit(&halves)
		}
	}
	fmt.Printf("| %s | %s | %.0f | %v | %v | %v | %s | %s | %v | %v |\n",
		d.name, f.name, own.all.count, own.all, own.real, own.totals, own.medians(), halves.medians(), halves.all, rejected)
}

func fit(t *riata.Table, roles riata.Roles, o riata.Options) *riata.Model {
	o.Threads = *threads
	return must(riata.Fit(context.Background(), must(riata.NewData(t, roles)), o))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
