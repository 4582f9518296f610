package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"

	"example.com/riata"
)

// An answer is a peer's result. Its coefficients are those of the columns that it was given.
type answer struct {
	Name         string
	Seconds      float64
	Coefficients []float64
}

// peers says where the other programs are, and how many times to run each.
type peers struct {
	folder, python, scripts string
	runs                    int
}

// fistaIterations is what the peers take under squared loss. The error that they reach is printed beside riata's.
const fistaIterations = 108

func (with peers) compare(s shape, spuScript string, hasMPyC bool) {
	folder, p := with.folder, s.prepare()
	report := p.run(folder, 0, with.runs)
	joined := p.joined(report.Model)
	ours := report.Work.Elapsed.Seconds()
	fmt.Printf("%s, %d iterations.\n\n| program | seconds | over riata's | largest error |\n|---|---|---|---|\n", s.name, report.Model.Iterations)
	fmt.Printf("| riata, over TLS, certified | %.3f | 1 | %.0e |\n", ours, p.largestError(report.Model))

	problem, answers := filepath.Join(folder, "problem.json"), filepath.Join(folder, "answers.json")
	outcomeScale := p.write(problem, joined, p.largestError(report.Model), with.runs)
	run := func(script string, args ...string) error {
		command := exec.Command(with.python, append([]string{filepath.Join(with.scripts, script)}, args...)...)
		command.Env = append(os.Environ(), "PROBLEM="+problem, "ANSWERS="+answers)
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%s did not run: %w\n%s", script, err, output)
		}
		return nil
	}
	var parties errgroup.Group
	failures, addresses := []error{run(spuScript)}, freeAddresses(3)
	for party := 0; party < 3 && hasMPyC; party++ {
		parties.Go(func() error { return run("with_mpyc.py", append(slices.Clip(addresses), "-I", strconv.Itoa(party))...) })
	}
	for _, err := range append(failures, parties.Wait()) {
		if err != nil {
			log.Print(err)
		}
	}

	file := must(os.Open(answers))
	defer os.Remove(answers)
	defer file.Close()
	for decoder := json.NewDecoder(file); decoder.More(); {
		var a answer
		must(0, decoder.Decode(&a))
		worst := 0.0
		for j, b := range a.Coefficients {
			worst = max(worst, math.Abs(b*outcomeScale-joined.Common.At(j)*joined.Scales[j]))
		}
		fmt.Printf("| %s | %.3f | %.1f | %.0e |\n", a.Name, a.Seconds, a.Seconds/ours, worst)
	}
}

// write saves the problem, as problem.py describes it, and returns the unit of the coefficients.
func (p problem) write(path string, joined *riata.Model, accuracy float64, runs int) (outcomeScale float64) {
	rows, squared := math.Sqrt(float64(p.data.Rows)), joined.Family.Family().Squared
	var columns [][]float64
	for _, values := range append(slices.Clip(p.data.Dense), p.data.Outcomes[0].Values) {
		column := slices.Clone(values)
		floats.AddConst(-floats.Sum(column)/float64(len(column)), column)
		norm := floats.Norm(column, 2)
		floats.Scale(1/norm, column)
		if !squared {
			floats.Scale(rows, column)
		}
		columns, outcomeScale = append(columns, column), norm/rows
	}
	if !squared {
		columns[len(columns)-1], outcomeScale = p.data.Outcomes[0].Values, 1
	}
	var solution []float64
	for j, scale := range joined.Scales {
		solution = append(solution, joined.Common.At(j)*scale/outcomeScale)
	}
	text := must(json.Marshal(map[string]any{
		"Columns": columns, "Penalty": joined.Lambda / outcomeScale, "Iterations": fistaIterations,
		"Solution": solution, "Accuracy": accuracy / outcomeScale, "Runs": runs,
	}))
	must(0, os.WriteFile(path, text, 0o600))
	return outcomeScale
}

// freeAddresses returns MPyC's flags for so many unused ports on loopback.
func freeAddresses(count int) (flags []string) {
	for range count {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		defer listener.Close()
		flags = append(flags, "-P", listener.Addr().String())
	}
	return flags
}
