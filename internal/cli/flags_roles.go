package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/riata"
)

// roleFlags say what the columns are for.
type roleFlags struct {
	Y           []string `group:"Columns" short:"y" required:"" sep:"none" placeholder:"COL" help:"The outcome; for Cox, the time. A glob such as 'drug.*', or a repeat, fits many."`
	Group       []string `group:"Columns" sep:"none" placeholder:"COL" help:"The groups. A/B nests B in A, and a repeat crosses groupings. Without it, the fit is the ordinary lasso."`
	ID          string   `group:"Columns" name:"id" placeholder:"COL" help:"The rows' labels. Rows with the same one share a fold."`
	Drop        []string `group:"Columns" sep:"none" placeholder:"GLOB" help:"Columns to leave out. One that has a role stays. Repeatable."`
	Categorical []string `group:"Columns" sep:"none" placeholder:"GLOB" help:"Columns that are categories, whatever they look like. Repeatable."`
	Reference   []string `group:"Columns" sep:"none" placeholder:"COL=LEVEL" help:"The level that a category's effects are measured from. Repeatable."`
	Weights     string   `group:"Columns" placeholder:"COL" help:"Weights, which act as row counts."`
	Offset      string   `group:"Columns" placeholder:"COL" help:"A term added to the linear predictor, such as log exposure."`
	Event       string   `group:"Columns" placeholder:"COL" help:"Cox: the status, as 0/1, 1/2, false/true or no/yes. Other labels, or several causes, need --event-label."`
	Entry       string   `group:"Columns" placeholder:"COL" help:"Cox: the time of a delayed start, or the start of a start-stop row. Name the subject with --id."`
	Strata      string   `group:"Columns" placeholder:"COL" help:"Cox: a baseline hazard for each label, in place of one for each group. Binomial: matched sets, for conditional logistic regression."`
	Trials      string   `group:"Columns" placeholder:"COL" help:"Binomial: the number of trials, of which the outcome is a count or a proportion."`

	FoldColumn      string `group:"Cross-validation" placeholder:"COL" xor:"fold-source" help:"Take each row's fold from this column."`
	Cluster         string `group:"Cross-validation" placeholder:"COL" xor:"fold-source" help:"Keep rows with the same label, such as one patient's, in the same fold."`
	IndependentRows bool   `group:"Cross-validation" xor:"fold-source" help:"Rows that repeat an id need not share a fold."`
	LeaveGroupOut   bool   `group:"Cross-validation" xor:"fold-source" help:"Hold out one group of the first grouping at a time, to judge predictions for a new group."`
}

func (f *roleFlags) roles() (riata.Roles, error) {
	r := riata.Roles{
		Outcomes: f.Y, ID: f.ID, Drop: f.Drop, Categorical: f.Categorical,
		Weights: f.Weights, Offset: f.Offset, Event: f.Event, Entry: f.Entry, Strata: f.Strata, Trials: f.Trials,
		Fold: f.FoldColumn, Cluster: f.Cluster, IndependentRows: f.IndependentRows,
	}
	if groupings := f.groupings(); len(groupings) > 0 {
		r.Group, r.Crossed = groupings[0], append(r.Crossed, groupings[1:]...)
	}
	if err := f.addReferences(&r); err != nil {
		return r, err
	}
	if f.LeaveGroupOut {
		if r.Group == "" {
			return r, errors.New("--leave-group-out needs --group")
		}
		r.Fold = r.Group
	}
	return r, nil
}

// groupings passes over an empty --group, which a script may give for none.
func (f *roleFlags) groupings() []string {
	return slices.DeleteFunc(slices.Clone(f.Group), func(name string) bool { return name == "" })
}

// addReferences splits each pair at its first equals sign, since levels such as >=65 have one more often than names.
func (f *roleFlags) addReferences(r *riata.Roles) error {
	for _, pair := range f.Reference {
		column, level, _ := strings.Cut(pair, "=")
		if column == "" || level == "" {
			return fmt.Errorf("--reference must be given as COL=LEVEL, not %q", pair)
		}
		if other, found := r.Reference[column]; found && other != level {
			return fmt.Errorf("--reference gives %q both %q and %q", column, other, level)
		}
		if r.Reference == nil {
			r.Reference = map[string]string{}
		}
		r.Reference[column] = level
	}
	return nil
}
