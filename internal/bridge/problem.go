package bridge

import (
	"fmt"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/bridge/message"
)

// problem is the request of every method that fits.
type problem struct {
	X       matrix
	Y       []column
	Roles   roles
	Options options
	// Only, if given, names those of the outcomes to fit. The others are still no features.
	Only []string
	// Single refuses a pattern that names several outcomes, before any is fitted.
	Single bool
}

// roles holds the arguments that give a value for each row.
type roles struct {
	Groups, Weights, Offset, Event, Entry, Fold, Cluster, ID *column
}

// options is riata.Options, and the spellings that users of glmnet and scikit-learn expect.
type options struct {
	riata.Options
	Drop, Categorical      []string
	Missing, Literal       []string
	IndependentRows        bool
	Reference              map[string]string
	Tau                    []riata.Float
	Tol, Alpha             *float64
	Standardize, Intercept *bool
	// PenaltyFactors holds a factor for each column of x.
	PenaltyFactors []riata.Float
	// Exclude lists columns that get no effect, by name or glob, and ExcludeAt by their numbers from x's First.
	Exclude   []string
	ExcludeAt []int
	// RadiusGroups names the group of each radius after the first, where the caller named them.
	RadiusGroups []string
}

func (given *options) marks() riata.Marks {
	return riata.Marks{Missing: given.Missing, Literal: given.Literal}
}

func (p *problem) prepare() (*riata.Data, riata.Options, error) {
	t, err := newTable(&p.X, func(string) riata.Marks { return p.Options.marks() })
	if err != nil {
		return nil, riata.Options{}, err
	}
	o, err := p.Options.resolve(t.names[:p.X.Width], p.X.First)
	if err != nil {
		return nil, o, err
	}
	d, err := t.data(p.Y, p.Roles, riata.Roles{
		Drop: p.Options.Drop, Categorical: p.Options.Categorical, Reference: p.Options.Reference, Literal: p.Options.Literal,
		IndependentRows: p.Options.IndependentRows,
	})
	if err != nil {
		return nil, o, err
	}
	if p.Only != nil {
		d.Outcomes = slices.DeleteFunc(d.Outcomes, func(y riata.Column) bool { return !slices.Contains(p.Only, y.Name) })
	}
	if len(d.Outcomes) == 0 {
		return nil, o, &riata.InputError{Problem: "none of these outcomes was fitted"}
	}
	if p.Single && len(d.Outcomes) > 1 {
		return nil, o, &riata.InputError{Problem: fmt.Sprintf("y names %d columns", len(d.Outcomes)), Hint: "use fit_each"}
	}
	if p.Options.RadiusGroups != nil {
		o.Radii, err = sortRadii(o.Radii, p.Options.RadiusGroups, d.Group.Levels)
	}
	if err == nil {
		d.Arrange(o)
	}
	return d, o, err
}

// sortRadii puts the named radii of the deviations in the order of the groups.
func sortRadii(radii []riata.Float, named, groups []string) ([]riata.Float, error) {
	if len(radii) != 1+len(named) {
		return nil, message.ErrDamaged
	}
	sorted := []riata.Float{radii[0]}
	for _, group := range groups {
		k := slices.Index(named, group)
		if k < 0 {
			return nil, &riata.InputError{Problem: fmt.Sprintf("the group %q has no radius", group),
				Hint: "give the common part's radius first, then one under each group's name", Setting: "radii"}
		}
		sorted = append(sorted, radii[1+k])
	}
	return sorted, nil
}

// data adds the outcomes and the given roles to the table and to r.
func (t *table) data(outcomes []column, given roles, r riata.Roles) (*riata.Data, error) {
	for k := range outcomes {
		name, err := t.take("y", &outcomes[k])
		if err != nil {
			return nil, err
		}
		r.Outcomes = append(r.Outcomes, name)
	}
	for _, role := range []struct {
		argument string
		given    *column
		name     *string
		add      func(string, *column) (string, error)
	}{
		{"groups", given.Groups, &r.Group, t.take},
		{"weights", given.Weights, &r.Weights, t.add}, // these two may well be features too
		{"offset", given.Offset, &r.Offset, t.add},
		{"event", given.Event, &r.Event, t.take},
		{"entry", given.Entry, &r.Entry, t.take},
		{"fold", given.Fold, &r.Fold, t.take},
		{"cluster", given.Cluster, &r.Cluster, t.take},
		{"id", given.ID, &r.ID, t.take},
	} {
		name, err := role.add(role.argument, role.given)
		if err != nil {
			return nil, err
		}
		*role.name = name
	}
	d, err := riata.NewData(&t.Table, r)
	if err != nil || !t.frame {
		return d, err
	}
	return d, refuseNamesakes(outcomes, d.Encoding)
}

// refuseNamesakes fails if an outcome has a feature's name. np.log(df.y) and df.y > 0 keep the name y,
// and the frame's own y would then predict them.
func refuseNamesakes(outcomes []column, features riata.Encoding) error {
	given := make(map[string]bool, len(outcomes))
	for _, y := range outcomes {
		given[y.Name] = y.hasCells()
	}
	for _, v := range features {
		if given[v.Name] {
			return &riata.InputError{
				Column: v.Name, Problem: "would be a feature, but the outcome has its name and may have been made from it",
				Hint: "drop the column, or give the outcome another name", Setting: "drop",
			}
		}
	}
	return nil
}

func (given *options) resolve(columns []string, first int) (riata.Options, error) {
	o := given.Options
	fault := func(setting, format string, args ...any) (riata.Options, error) {
		return o, &riata.InputError{Problem: fmt.Sprintf(format, args...), Setting: setting}
	}
	o.Taus = append(o.Taus, given.Tau...)
	o.NoStandardize = o.NoStandardize || given.Standardize != nil && !*given.Standardize
	o.NoIntercept = o.NoIntercept || given.Intercept != nil && !*given.Intercept
	if o.Lambdas != nil && len(o.Lambdas) == 0 {
		return fault("lambdas", "the list of lambdas is empty")
	}
	if given.Tol != nil {
		o.Tolerance = *given.Tol
		if o.Tolerance == 0 {
			return fault("tolerance", "the tolerance must be above 0")
		}
	}
	if alpha := given.Alpha; alpha != nil {
		o.Ridge = 1 - *alpha
		if !(*alpha >= 0 && *alpha <= 1) {
			return fault("ridge", "the l1 share of the penalty must be from 0 to 1, not %v", *alpha)
		}
	}
	if given.PenaltyFactors != nil && len(given.PenaltyFactors) != len(columns) {
		return fault("factors", "there are %d penalty factors for %d columns", len(given.PenaltyFactors), len(columns))
	}
	for k, factor := range given.PenaltyFactors {
		if factor != 1 {
			o.Factors = append(o.Factors, riata.Factor{Match: columns[k], Factor: factor})
		}
	}
	excluded := given.Exclude
	for _, k := range given.ExcludeAt {
		if k < first || k >= first+len(columns) {
			return fault("exclude", "there is no column %d among the %d, which count from %d", k, len(columns), first)
		}
		excluded = append(excluded, columns[k-first])
	}
	for _, pattern := range excluded {
		o.Factors = append(o.Factors, riata.Factor{Match: pattern, Factor: riata.Inf})
	}
	return o, nil
}
