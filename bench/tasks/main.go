//go:build unix

// Command tasks measures the held-out loss and the time of the default fit and of the blend on a suite of
// public prediction tasks, and prints Markdown tables.
//
//	RIATA_DATASETS=folder go run ./bench/tasks [-python PATH] [-only REGEXP] [-options JSON]
//
// Losses are over those in the folder's tasks/released.csv. A task that it lacks is measured against a fit
// with shrunk group intercepts and folds by label, which is the model whose losses that file records.
//
// With -rivals FILE it sets riata against lme4, mgcv, LightGBM, explainable boosting and ptlasso instead, and
// keeps each result in that file, so that a run can be stopped, resumed or shared out with -methods and -only.
// The Python must then have rivals/requirements.txt, and R those two packages and glmnet.
//
// With -adapt it holds groups out, and measures riata.Adapt on them.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"example.com/riata"
	"example.com/riata/bench/clock"
)

func main() {
	python := flag.String("python", "python3", "a Python that has numpy, whose permutations define the splits")
	only := flag.String("only", "", "run the tasks whose name or family matches this")
	options := flag.String("options", "{}", "riata.Options as JSON, for both methods")
	rivals := flag.String("rivals", "", "set riata against its rivals, and keep the results in this file")
	chosen := flag.String("methods", "", "with -rivals, measure only the methods that match this, such as 'default|blend'")
	splits := flag.Int("splits", 1, "with -rivals, how many of each task's splits to use")
	adapt := flag.Bool("adapt", false, "measure the ways to predict new groups from a few of their rows")
	search := flag.Bool("search", false, "set the default search against an exhaustive one, on the tasks or on the shapes that follow")
	flag.Parse()
	var o riata.Options
	if err := json.Unmarshal([]byte(*options), &o); err != nil {
		log.Fatal(err)
	}
	wanted, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	folder := os.Getenv("RIATA_DATASETS")
	if folder == "" {
		log.Fatal("set RIATA_DATASETS to the folder that holds the data sets")
	}
	ctx := context.Background()
	tasks, err := readSuite(ctx, folder)
	if err != nil {
		log.Fatal(err)
	}
	if *adapt {
		school, err := readSchool(ctx, folder)
		if err != nil {
			log.Fatal(err)
		}
		tasks = slices.Insert(tasks, 0, school)
	}
	if flag.NArg() > 0 {
		tasks, err = shapeTasks(flag.Args())
		if err != nil {
			log.Fatal(err)
		}
	}
	tasks = slices.DeleteFunc(tasks, func(t task) bool { return !wanted.MatchString(t.name) && !wanted.MatchString(t.suite) })
	switch {
	case *search:
		err = searches(ctx, tasks, o)
	case *adapt:
		err = arrivals(ctx, tasks, o)
	case *rivals != "":
		err = compete(ctx, &contest{tasks: tasks, python: *python, splits: *splits, options: o}, *rivals, *chosen)
	default:
		err = study(ctx, tasks, *python, o)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func compete(ctx context.Context, c *contest, path, chosen string) error {
	wanted, err := regexp.Compile(chosen)
	if err != nil {
		return err
	}
	c.ledger, err = openLedger(path)
	if err != nil {
		return err
	}
	if err := c.run(ctx, wanted); err != nil {
		return err
	}
	c.printSummary()
	fmt.Println()
	c.printLosses()
	return c.file.Close()
}

// A result is a method's mean loss and mean time over a task's splits.
type result struct {
	loss float64
	// processor is the processor time, in seconds, and seconds the wall time.
	processor, seconds float64
}

func study(ctx context.Context, tasks []task, python string, o riata.Options) error {
	fmt.Println("| task | family | default | blend | default, ms | blend, ms | blend's time over default's |")
	fmt.Println("|---|---|--:|--:|--:|--:|--:|")
	var suites []string
	plains, blends, times := map[string][]float64{}, map[string][]float64{}, map[string][]float64{}
	for _, t := range tasks {
		plain, blend, err := t.run(ctx, python, o)
		if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		slower := blend.seconds / plain.seconds
		fmt.Printf("| %s | %s | %.3f | %.3f | %.0f | %.0f | %.2f |\n", t.name, t.family, plain.loss, blend.loss, 1000*plain.seconds, 1000*blend.seconds, slower)
		if plains[t.suite] == nil {
			suites = append(suites, t.suite)
		}
		plains[t.suite] = append(plains[t.suite], plain.loss)
		blends[t.suite] = append(blends[t.suite], blend.loss)
		times[t.suite] = append(times[t.suite], slower)
	}
	fmt.Println("\n| tasks | default, geometric mean | worst | blend, geometric mean | worst | blend's time over default's, worst |")
	fmt.Println("|---|--:|--:|--:|--:|--:|")
	for _, s := range suites {
		fmt.Printf("| %d %s | %.3f | %.3f | %.3f | %.3f | %.2f |\n", len(plains[s]), s, stat.GeometricMean(plains[s], nil), slices.Max(plains[s]),
			stat.GeometricMean(blends[s], nil), slices.Max(blends[s]), slices.Max(times[s]))
	}
	return nil
}

// run returns the results of the default fit and of the blend, with their losses over the recorded one.
func (t *task) run(ctx context.Context, python string, o riata.Options) (plain, blend result, err error) {
	splits, err := t.splits(ctx, python)
	if err != nil {
		return plain, blend, err
	}
	o.Family = t.family
	blended := o
	blended.Blend = true
	methods := []riata.Options{o, blended}
	if t.recorded == 0 {
		methods = append(methods, riata.Options{Family: t.family, GroupIntercepts: riata.Shrunk, FoldsByLabel: true})
	}
	results := []result{2: {loss: t.recorded}}
	for _, s := range splits {
		for k, method := range methods {
			r, err := t.measure(ctx, s, method)
			if err != nil {
				return plain, blend, err
			}
			results[k].loss += r.loss / float64(len(splits))
			results[k].seconds += r.seconds / float64(len(splits))
		}
	}
	plain, blend = results[0], results[1]
	plain.loss /= results[2].loss
	blend.loss /= results[2].loss
	return plain, blend, nil
}

// measure times the way from a table in memory to a model.
func (t *task) measure(ctx context.Context, s split, o riata.Options) (result, error) {
	start, used := time.Now(), clock.Processor()
	m, err := t.fit(ctx, s.train, o)
	if err != nil {
		return result{}, err
	}
	seconds, processor := time.Since(start).Seconds(), (clock.Processor() - used).Seconds()
	p, err := m.Predict(s.test)
	if err != nil {
		return result{}, err
	}
	return result{loss(m, s.test, p.Link), processor, seconds}, nil
}

func (t *task) fit(ctx context.Context, rows *riata.Table, o riata.Options) (*riata.Model, error) {
	d, err := riata.NewData(rows, t.roles)
	if err != nil {
		return nil, err
	}
	return riata.Fit(ctx, d, o)
}
