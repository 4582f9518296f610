// Command fit times riata on a generated problem, through the public package:
//
//	go run ./bench/fit -cpuprofile cpu.pprof paper
//
// The clock covers NewData and the fit. bench/peers calls it, and reads the files that -out writes.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"example.com/riata"
	"example.com/riata/bench/profile"
	"example.com/riata/bench/shapes"
)

var (
	runs      = flag.Int("runs", 5, "how many times to fit")
	threads   = flag.Int("threads", 0, "cores to use; 0 is all")
	cv        = flag.Bool("cv", false, "cross-validate over lambda and tau, in place of one path")
	blend     = flag.Bool("blend", false, "with -cv, fit the blend")
	intervals = flag.Bool("intervals", false, "with -cv, add intervals and the test of differing groups")
	defaults  = flag.Bool("defaults", false, "keep the intercepts and the scaling")
	search    = flag.Bool("search", false, "with -cv, leave the path's end to the default search")
	change    = flag.String("shape", "{}", `changes to the shape, as JSON: {"rows": 50}`)
	profileTo = flag.String("cpuprofile", "", "write a profile of the fits to this file")
	out       = flag.String("out", "", "write the result to this folder or, with -runs 0, the problem")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("usage: fit [flags] SHAPE...")
	}
	for _, name := range flag.Args() {
		if err := run(name); err != nil {
			log.Fatal(err)
		}
	}
}

func run(name string) error {
	shape, err := shapes.Named(name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(*change), &shape); err != nil {
		return err
	}
	problem := shape.Generate()
	if *runs == 0 {
		return writeProblem(*out, problem)
	}
	return profile.During(*profileTo, func() error { return measure(name, shape, problem) })
}

func measure(name string, shape shapes.Shape, problem *shapes.Problem) error {
	table, roles := problem.Table()
	options := shape.Options()
	options.Threads, options.NoIntercept, options.NoStandardize = *threads, !*defaults, !*defaults
	var r result
	for range *runs {
		r.path = nil
		runtime.GC()
		start := time.Now()
		if err := r.fit(table, roles, options); err != nil {
			return err
		}
		r.Seconds = append(r.Seconds, time.Since(start).Seconds())
	}
	sorted := slices.Sorted(slices.Values(r.Seconds))
	fmt.Printf("%-14s best %.4f s, median %.4f s; %s\n", name, sorted[0], sorted[len(sorted)/2], r.describe())
	if *out == "" {
		return nil
	}
	r.PeakBytes = peakBytes()
	return r.write(*out, shape)
}

type result struct {
	Seconds []float64 `json:"seconds"`
	// Error is the least cross-validated error.
	Error     float64 `json:"error,omitempty"`
	PeakBytes int     `json:"peak_bytes,omitempty"`
	path      *riata.Path
}

func (r *result) fit(table *riata.Table, roles riata.Roles, options riata.Options) error {
	data, err := riata.NewData(table, roles)
	if err != nil {
		return err
	}
	if !*cv {
		r.path, err = riata.FitPath(context.Background(), data, options)
		return err
	}
	options.Taus, options.Blend, options.Intervals = nil, *blend, *intervals
	if *search {
		options.MinRatio = 0
	}
	model, err := riata.Fit(context.Background(), data, options)
	if err == nil {
		r.Error = model.CV.Error.Mean
	}
	return err
}

func (r *result) describe() string {
	if r.path == nil {
		return fmt.Sprintf("cross-validated error %.5g", r.Error)
	}
	var iterations, deviations int
	var gap float64
	for _, s := range r.path.Solutions {
		iterations, gap = iterations+s.Iterations, max(gap, s.Gap)
	}
	last := r.path.Solutions[len(r.path.Solutions)-1]
	common := 0
	for _, class := range append(slices.Clone(last.Classes), riata.Class{Common: last.Common, Deviations: last.Deviations}) {
		common += len(class.Common.Index)
		for _, d := range class.Deviations {
			deviations += len(d.Index)
		}
	}
	return fmt.Sprintf("%d iterations, worst gap %.1e; ends with %d common effects and %d deviations, objective %.9g",
		iterations, gap, common, deviations, last.Objective)
}

// peakBytes returns the most memory that this process has held, or 0 if the system is not Linux.
func peakBytes() int {
	status, _ := os.ReadFile("/proc/self/status")
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int
	_, _ = fmt.Sscan(line, &kilobytes)
	return 1024 * kilobytes
}
