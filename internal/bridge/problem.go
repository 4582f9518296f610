package bridge

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"example.com/riata"
	"example.com/riata/internal/bridge/message"
	"example.com/riata/internal/outcome"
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
	// Groups holds a column for each grouping. They are crossed, but for those that are Nested.
	Groups                                                           []column
	Weights, Offset, Event, Entry, Trials, Strata, Fold, Cluster, ID *column
}

func (p *problem) prepare() (*riata.Data, riata.Options, error) {
	t, err := newTable(&p.X, func(string) riata.Marks { return p.Options.marks() })
	if err != nil {
		return nil, riata.Options{}, err
	}
	o, err := p.Options.resolve(t.names[:p.X.Width])
	if err != nil {
		return nil, o, err
	}
	for k := range p.Y {
		p.Y[k].literal = p.Options.LiteralOutcome
	}
	t.disownOffset(p.Roles.Offset, o.Family.Family())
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
	columns := t.names[:p.X.Width]
	if err := cmp.Or(p.Options.addLimits(&o, columns, d.Encoding), p.Options.exclude(&o, columns, p.X.First, d.Encoding)); err != nil {
		return nil, o, err
	}
	if p.Options.RadiusGroups != nil {
		o.Radii, err = sortRadii(o.Radii, p.Options.RadiusGroups, d.Group.Levels)
	}
	if err == nil {
		d.Arrange(o)
	}
	return d, o, err
}

// disownOffset takes its name from an offset that may be a function of the column so called. np.log(df.years) keeps the
// name years, and new rows' own years would then pass for their offset.
func (t *table) disownOffset(c *column, f *outcome.Family) {
	if c != nil && c.Series && f != nil && !f.Squared && !slices.Contains(t.names, c.Name) && !outcome.IsCalledOffset(c.Name) {
		c.Name = ""
	}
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
	groupings, err := t.groupings(given.Groups)
	if err != nil {
		return nil, err
	}
	if len(groupings) > 0 {
		r.Group = groupings[0]
		r.Crossed = append(r.Crossed, groupings[1:]...)
	}
	for _, role := range []struct {
		argument string
		given    *column
		name     *string
		add      func(string, *column) (string, error)
	}{
		{"weights", given.Weights, &r.Weights, t.add}, // these two may well be features too
		{"offset", given.Offset, &r.Offset, t.add},
		{"trials", given.Trials, &r.Trials, t.take},
		{"strata", given.Strata, &r.Strata, t.take},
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

// groupings adds the groups' columns to the table, and returns the crossed groupings as Roles spells them.
func (t *table) groupings(columns []column) (crossed []string, err error) {
	for k := range columns {
		role := "groups"
		if len(columns) > 1 {
			role += strconv.Itoa(k + 1)
		}
		name, err := t.take(role, &columns[k])
		if err != nil {
			return nil, err
		}
		if columns[k].Nested && k > 0 {
			crossed[len(crossed)-1] += "/" + name
		} else {
			crossed = append(crossed, name)
		}
	}
	return crossed, nil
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
