//go:build unix

package main

import (
	"context"
	"fmt"
	"math"

	"example.com/riata"
	"example.com/riata/bench/shapes"
	"example.com/riata/internal/tune"
)

// shapeTasks returns the named generated problems as tasks.
func shapeTasks(names []string) (tasks []task, err error) {
	for _, name := range names {
		shape, err := shapes.Named(name)
		if err != nil {
			return nil, err
		}
		t := task{name: name, suite: "shapes", family: shape.Family}
		t.table, t.roles = shape.Generate().Table()
		tasks = append(tasks, t)
	}
	return tasks, nil
}

// searches prints how much worse the default search's choice scores than that of one which solves every tau in every
// fold, on the same grid, to the usual end of a path or as far as the chosen curve went.
func searches(ctx context.Context, tasks []task, o riata.Options) error {
	worst := 0.0
	for _, t := range tasks {
		data, err := riata.NewData(t.table, t.roles)
		if err != nil {
			return err
		}
		o.Family = t.family
		quick, err := riata.Fit(ctx, data, o)
		if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		whole, lambdas := o, quick.CV.Curves[quick.CV.Curve].Lambdas
		step := math.Log(tune.MinRatio) / (tune.PathLength - 1)
		whole.PathLength = max(tune.PathLength, 1+int(math.Round(math.Log(lambdas[len(lambdas)-1]/lambdas[0])/step)))
		whole.MinRatio = math.Exp(step * float64(whole.PathLength-1))
		exhaustive, err := riata.Fit(ctx, data, whole)
		if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		loss := 100 * (quick.CV.Error.Mean/exhaustive.CV.Error.Mean - 1)
		worst = max(worst, loss)
		fmt.Printf("%-28s %+.3f%%\n", t.name, loss)
	}
	fmt.Printf("%-28s %+.3f%%\n", fmt.Sprint("worst of ", len(tasks)), worst)
	return nil
}
