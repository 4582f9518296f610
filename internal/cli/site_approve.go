package cli

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"example.com/riata/federate"
	"example.com/riata/federate/study"
	"example.com/riata/internal/display"
)

// tableFlags say which of an owner's data a study may use, and within what limits.
type tableFlags struct {
	Study     string   `arg:"" help:"The study file."`
	Data      string   `placeholder:"FILE" help:"This site's table. A helper has none."`
	Columns   []string `placeholder:"GLOB" help:"The only columns, beside the id, that the study may use or hear of (default: all)."`
	mergeFlag `embed:""`
	homeFlag  `embed:""`

	Limits  limitFlags   `embed:"" group:"Limits"`
	Dialect dialectFlags `embed:"" group:"Reading"`
}

func (f *tableFlags) approval(given *kong.Context) (*study.Study, study.Approval, error) {
	a := study.Approval{Data: f.Data, Columns: f.Columns, MergeRare: int(f.MergeRare), Limits: f.Limits.limits(given)}
	s, err := study.Read(f.Study)
	if err != nil {
		return nil, a, err
	}
	a.Reading, err = f.Dialect.options()
	return s, a, err
}

type mergeFlag struct {
	MergeRare uint32 `placeholder:"N" help:"Merge each feature's levels or values that fewer than N rows have, so that they neither leave the site nor set its budget."`
}

type limitFlags study.Limits

// limits keeps a limit that was given as 0 from passing for its default.
func (f *limitFlags) limits(given *kong.Context) study.Limits {
	for _, step := range given.Path {
		flag := step.Flag
		if flag == nil || flag.Tag.Get("type") != "limit" || !flag.Target.IsZero() {
			continue
		}
		flag.Target.Set(reflect.ValueOf(-1).Convert(flag.Target.Type()))
	}
	return study.Limits(*f)
}

type siteApproveCmd struct {
	Hash               string  `placeholder:"SHA256" help:"The file's hash, as the other owners have it. Without it, nothing is approved."`
	NewData            string  `placeholder:"FILE" help:"Rows that the study may predict."`
	AllowPredictionsTo string  `placeholder:"SITE" help:"Let this site receive predictions, from which it may learn your values in each new row."`
	DiscloseRowValues  bool    `help:"Allow the open protocol, which sends this site's outcomes, groups, weights, and fitted values or gradients to the other sites."`
	Days               float64 `default:"90" placeholder:"90" help:"How long the approval lasts."`
	tableFlags         `embed:""`
}

// maxDays keeps an approval's end within a time.Duration.
const maxDays = 36_500

func (c *siteApproveCmd) Run(e *env, given *kong.Context) error {
	s, a, err := c.approval(given)
	if err != nil {
		return err
	}
	self, err := c.home().Find(s)
	if err != nil {
		return err
	}
	if !(c.Days > 0 && c.Days <= maxDays) {
		return fmt.Errorf("--days must be above 0, and at most %d", maxDays)
	}
	a.Hash, a.NewData, a.AllowOpen, a.PredictionsTo = strings.ToLower(c.Hash), c.NewData, c.DiscloseRowValues, c.AllowPredictionsTo
	a.Expires = time.Now().Add(time.Duration(c.Days * float64(24*time.Hour))).UTC()
	t := terms{w: e.stdout, study: s, self: self, approval: a}
	if a.Data != "" && !s.Sites[self].Helper {
		t.table, err = c.home().Inspect(e.ctx, s, a)
		if err != nil {
			return err
		}
	}
	t.print()
	if c.Hash == "" {
		return fmt.Errorf("nothing is approved yet; if every owner has the same hash, run this again with --hash %s", s.Hash())
	}
	if err := c.home().Approve(s, a); err != nil {
		return err
	}
	e.notef("Approved %s as %s. Results and the audit log will be in %s", s.Name, s.Sites[self].Name, c.home().Folder(s))
	return nil
}

type siteCheckCmd struct {
	tableFlags `embed:""`
}

func (c *siteCheckCmd) Run(e *env, given *kong.Context) error {
	s, a, err := c.approval(given)
	if err != nil {
		return err
	}
	if a.Data == "" {
		return errors.New("name the table to check with --data")
	}
	found, err := c.home().Inspect(e.ctx, s, a)
	if err != nil {
		return err
	}
	t := terms{w: e.stdout, table: found}
	if found.Fault != nil {
		t.printMerges()
		faults := eachFault(found.Fault)
		if found.Advised != nil {
			faults = append(faults, errors.New(advice(found)))
		}
		return e.lastFault(faults)
	}
	_, err = fmt.Fprintf(e.stdout, "No fault found in %s and %s. Limits are applied again to the rows that match.\n",
		display.Counted(found.Rows, "row"), display.Counted(len(found.Features), "feature column"))
	t.printBudget()
	return err
}

// approvedStudy names a study that a site has approved.
type approvedStudy struct {
	Study    string `arg:"" help:"The study file, as approved."`
	homeFlag `embed:""`
}

type siteRevokeCmd struct {
	approvedStudy `embed:""`
}

func (c *siteRevokeCmd) Run(e *env) error {
	s, err := study.Read(c.Study)
	if err != nil {
		return err
	}
	if err := c.home().Revoke(s); err != nil {
		return err
	}
	e.notef("Revoked %s. Any running job stops, and no other starts. What has already been released cannot be recalled.", s.Name)
	return nil
}

type siteAuditCmd struct {
	approvedStudy `embed:""`
}

func (c *siteAuditCmd) Run(e *env) error {
	s, err := study.Read(c.Study)
	if err != nil {
		return err
	}
	lines, head, err := c.home().VerifyAudit(s)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(e.stdout, "The chain of %s in %s is unbroken. The last has the hash %s\n", display.Counted(lines, "line"), federate.AuditFile, head)
	return err
}
