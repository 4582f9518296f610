package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"example.com/riata"
	"example.com/riata/internal/batch"
	"example.com/riata/internal/display"
	"example.com/riata/internal/engine/stream"
	"example.com/riata/table"
)

type batchCmd struct {
	Plan   batchPlanCmd   `cmd:"" help:"Split a job into tasks, in a new folder."`
	Submit batchSubmitCmd `cmd:"" help:"Do the tasks that are not yet done, here or on Slurm, and merge them."`
	Status batchStatusCmd `cmd:"" help:"Count the tasks that are done, and show the logs of jobs that failed."`
	Work   batchWorkCmd   `cmd:"" help:"Do one part of the tasks, as a scheduler's job does."`
	Merge  batchMergeCmd  `cmd:"" help:"Write the models from the tasks' results."`
}

type batchPlanCmd struct {
	Data       []string `arg:"" help:"The table, as for riata fit."`
	Output     string   `short:"o" required:"" placeholder:"FOLDER" help:"The plan's folder, which every machine that works on it must see."`
	Compare    bool     `help:"Add a task for each outer fold of riata compare."`
	Stability  bool     `help:"Add a task for each resample of riata stability."`
	Shards     bool     `help:"Make tasks of the files instead: each is reduced to its moments, and one gaussian outcome is fitted from those."`
	OuterFolds *int     `placeholder:"5" help:"The folds on which --compare judges each method."`

	intervalsFlag  `embed:""`
	stabilityFlags `embed:""`
	analysisFlags  `embed:""`
}

func (c *batchPlanCmd) Run(e *env) error {
	roles, options, err := c.settings()
	options.Intervals = c.Intervals
	if err := cmp.Or(err, c.apply(&options), positive(&options.OuterFolds, c.OuterFolds, "outer-folds"), options.Validate()); err != nil {
		return err
	}
	plan, err := batch.New(c.Output, c.inputs(c.Data...), options)
	if err != nil {
		return err
	}
	plan.Marks = c.marks()
	if c.Shards {
		err = c.planShards(e, plan, roles)
	} else {
		err = c.planOutcomes(e, plan, roles)
	}
	if err == nil {
		e.notef("Planned %s for %s in %s; riata batch submit runs them.", display.Counted(len(plan.Tasks()), "task"), display.Counted(len(plan.Outcomes), "outcome"), c.Output)
	}
	return err
}

func (c *batchPlanCmd) planOutcomes(e *env, plan *batch.Plan, roles riata.Roles) error {
	data, file, err := c.loadAll(e, c.Data, roles)
	if err != nil {
		return err
	}
	return file.Locate(plan.SaveOutcomes(e.ctx, data, c.Compare, c.Stability))
}

func (c *batchPlanCmd) planShards(e *env, plan *batch.Plan, roles riata.Roles) error {
	paths, err := expand(c.Data)
	if err != nil {
		return err
	}
	if c.Compare || c.Stability || !c.streamable() || (&stream.ShardedFit{Roles: roles, Options: plan.Options}).Check() != nil {
		return errors.New("--shards fits a squared loss alone, so not with --family, --score mae, --cluster, --compare, --stability, --intervals or a second file")
	}
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("--shards needs files, which each task can read again, and %s is not one", path)
		}
	}
	reading, err := c.sourceFlags.options(e)
	if err != nil {
		return err
	}
	stream, err := table.OpenStream(e.ctx, paths, roles, reading)
	if err != nil {
		return err
	}
	if len(stream.Outcomes) > 1 {
		return fmt.Errorf("--shards fits one outcome, and %d are named; make a plan for each", len(stream.Outcomes))
	}
	return plan.SaveShards(stream.Outcomes[0], batch.Shards{Roles: roles, Reading: reading})
}

// planFlags name a plan.
type planFlags struct {
	Folder  string `arg:"" help:"The plan's folder."`
	Threads int    `placeholder:"N" help:"Cores to use here (default: all)."`
}

func (f *planFlags) open(thorough bool) (*batch.Plan, error) {
	plan, err := batch.Open(f.Folder)
	if err != nil {
		return nil, err
	}
	return plan, plan.Check(thorough)
}

// finished ends the messages of a batch command that has done all it was to do.
const finished = "Finished."

func (e *env) warn(err error) { e.notef("%v", err) }

type batchWorkCmd struct {
	planFlags `embed:""`
	Part      int `help:"Which part to do, from 0."`
	Parts     int `default:"1" help:"The number of parts that the tasks are dealt into."`
	Stage     int `placeholder:"N" help:"A plan of shards has the stages 1 and 2, and all of the first comes first (default: both)."`
}

func (c *batchWorkCmd) Run(e *env) error {
	if c.Part < 0 || c.Part >= c.Parts || c.Stage < 0 || c.Stage > 2 {
		return errors.New("--part must be from 0 to one less than --parts, and --stage 1 or 2")
	}
	plan, err := c.open(false)
	if err != nil {
		return err
	}
	err = plan.Work(e.ctx, plan.Pending(plan.Part(c.Stage, c.Part, c.Parts), e.warn), c.Threads, batch.Watcher{
		Started: func(t batch.Task) { e.notef("%s: started", t) },
		Ended: func(t batch.Task, err error) {
			if err != nil {
				e.notef("%s: failed: %s", t, withFlag(err))
			} else {
				e.notef("%s: done", t)
			}
		},
	})
	if err == nil {
		e.notef(finished)
	}
	return err
}

type batchMergeCmd struct {
	planFlags `embed:""`
}

func (c *batchMergeCmd) Run(e *env) error {
	plan, err := c.open(true)
	if err != nil {
		return err
	}
	results, err := c.prepareModels(e, plan)
	if err != nil {
		return err
	}
	if err := c.merge(e, plan, results); err != nil {
		return err
	}
	e.notef(finished)
	return nil
}

// prepareModels makes the folder of the plan's models, and checks that each can be written.
func (f *planFlags) prepareModels(e *env, plan *batch.Plan) (*results, error) {
	const top = 10
	outcomes := make([]string, len(plan.Outcomes))
	for k, outcome := range plan.Outcomes {
		outcomes[k] = outcome.Name
	}
	fit := &fitCmd{Output: filepath.Join(f.Folder, "models") + string(filepath.Separator), topFlag: topFlag{top}}
	fit.addMarks(plan.Marks)
	return fit.newResults(e, outcomes)
}

// merge saves and sums up the models as riata fit does.
func (f *planFlags) merge(e *env, plan *batch.Plan, results *results) error {
	return results.finish(plan.Merge(e.ctx, f.Threads, e.warn, results.add))
}
