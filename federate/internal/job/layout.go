package job

import (
	"fmt"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/study"
	"example.com/riata/internal/names"
)

// Nowhere is the holder of a role that the study does not use.
const Nowhere = -1

// Layout is what every site knows of the joined table. It is the same at all of them.
type Layout struct {
	// Rows and Features are the size of the joined table.
	Rows, Features int
	// Hidden counts further matched rows, which only the outcome's site knows to have no outcome. Selection is
	// that site's Party.Selection.
	Hidden    int
	Selection string
	// SiteRows and SiteFeatures are the size of each site's piece, and 0 for a helper. In a column
	// split the joined features are the sites' own, in the study file's order.
	SiteRows, SiteFeatures []int
	// Groups is in the model's order. Without a group column it holds one group, with no name. In a
	// prediction it is nil.
	Groups []Group
	// In a column split, each role is read at the first site that has its column. In a row split every
	// site has them all, and these name the first.
	OutcomeAt, GroupAt, WeightsAt, OffsetAt, FoldAt int
}

// A Group is the public description of one group.
type Group struct {
	Name string
	Rows int
	// Site holds the group's rows in a row split. It is Nowhere in a column split, or without a group column.
	Site int
}

// shape is what one site tells the others of its rows.
type shape struct {
	Rows, Features                        int
	Outcome, Group, Weights, Offset, Fold bool
	Groups                                []Group
	// Hidden counts the site's skipped rows, which Rows includes.
	Hidden    int
	Selection string
}

// Agree sets the party's Layout from every site's Data, in one round.
func (p *Party) Agree() error {
	shapes, err := Announce(p, p.shape())
	if err != nil {
		return err
	}
	first := func(has func(shape) bool) int { return slices.IndexFunc(shapes, has) }
	p.Layout = Layout{
		OutcomeAt: first(func(s shape) bool { return s.Outcome }),
		GroupAt:   first(func(s shape) bool { return s.Group }),
		WeightsAt: first(func(s shape) bool { return s.Weights }),
		OffsetAt:  first(func(s shape) bool { return s.Offset }),
		FoldAt:    first(func(s shape) bool { return s.Fold }),
	}
	if err := p.agreeSizes(shapes); err != nil || p.Kind == Predict {
		return err
	}
	return p.agreeGroups(shapes)
}

func (p *Party) shape() shape {
	d := p.Data
	if d == nil {
		return shape{}
	}
	s := shape{
		Rows: d.Rows, Features: d.Encoding.Width(), Outcome: len(d.Outcomes) > 0, Group: d.Group.IsText(),
		Weights: d.Weights != nil, Offset: d.Offset != nil, Fold: d.Fold.IsText(), Selection: p.Selection,
	}
	if p.Skipped != nil {
		s.Rows, s.Hidden = len(p.Skipped), len(p.Skipped)-d.Rows
	}
	if h := p.Hidden; h != nil {
		s.Rows = h.Rows
		for g, rows := range h.GroupRows(d.Group.Levels) {
			if rows > 0 { // a group with no joined row is not named
				s.Groups = append(s.Groups, Group{Name: d.Group.Levels[g], Rows: rows})
			}
		}
	} else if p.Kind != Predict {
		for _, name := range d.Group.Levels {
			s.Groups = append(s.Groups, Group{Name: name})
		}
		for _, g := range d.Group.Codes {
			s.Groups[g].Rows++
		}
	}
	return s
}

func (p *Party) agreeSizes(shapes []shape) error {
	l := &p.Layout
	if at := l.OutcomeAt; at != Nowhere && p.Study.Split == study.Columns {
		l.Hidden, l.Selection = shapes[at].Hidden, shapes[at].Selection
		if l.Hidden < 0 || l.Hidden >= shapes[at].Rows {
			return p.Malformed(at)
		}
	}
	for _, s := range shapes {
		l.SiteRows, l.SiteFeatures = append(l.SiteRows, max(0, s.Rows-l.Hidden)), append(l.SiteFeatures, s.Features)
	}
	sites := p.Study.DataSites()
	// Each site holds the others to its own size, so that a wrong one is blamed on its sender.
	own := shapes[sites[0]]
	if p.Data != nil {
		own = shapes[p.Self]
	}
	for _, site := range sites {
		s := shapes[site]
		fits := s.Rows == own.Rows
		if p.Study.Split == study.Rows {
			l.Rows, l.Features, fits = l.Rows+s.Rows, s.Features, s.Features == own.Features
		} else {
			l.Rows, l.Features = s.Rows-l.Hidden, l.Features+s.Features
		}
		if !fits || s.Rows < 1 || s.Features < 0 {
			return p.Malformed(site)
		}
	}
	return nil
}

func (p *Party) agreeGroups(shapes []shape) error {
	l := &p.Layout
	if l.GroupAt == Nowhere {
		l.Groups = []Group{{Rows: l.Rows, Site: Nowhere}}
		return nil
	}
	holders := []int{l.GroupAt}
	if p.Study.Split == study.Rows {
		holders = p.Study.DataSites()
	}
	byName := map[string]Group{}
	var labels []string
	for _, site := range holders {
		rows := 0
		for _, g := range shapes[site].Groups {
			if other, taken := byName[g.Name]; taken && other.Site != Nowhere {
				return p.Blame(site, fmt.Sprintf("holds rows of the group %q, and so does %s; a row split needs each group whole at one site",
					g.Name, p.Name(other.Site)))
			}
			g.Site = Nowhere
			if p.Study.Split == study.Rows {
				g.Site = site
			}
			byName[g.Name], labels, rows = g, append(labels, g.Name), rows+max(g.Rows, 1)
		}
		if rows != l.SiteRows[site] {
			return p.Malformed(site)
		}
	}
	for _, name := range SortLabels(labels) {
		l.Groups = append(l.Groups, byName[name])
	}
	return nil
}

// SortLabels returns the distinct labels in a model's order. It reuses their slice.
func SortLabels(labels []string) []string {
	missing := slices.Contains(labels, riata.MissingLevel)
	labels = slices.DeleteFunc(labels, func(label string) bool { return label == riata.MissingLevel })
	names.Sort(labels)
	if missing {
		labels = append(labels, riata.MissingLevel)
	}
	return slices.Compact(labels)
}

// KeepOwnGroups makes a model the site's part, by dropping the groups of a row split's other sites. Assemble says
// how the parts make the whole.
func (p *Party) KeepOwnGroups(m *riata.Model) {
	groups, intercepts, deviations := m.Groups, m.GroupIntercepts, m.Deviations
	m.Groups, m.GroupIntercepts, m.Deviations = nil, nil, nil
	for g, group := range p.Layout.Groups {
		if group.Site == Nowhere || group.Site == p.Self {
			m.Groups, m.GroupIntercepts = append(m.Groups, groups[g]), append(m.GroupIntercepts, intercepts[g])
			m.Deviations = append(m.Deviations, deviations[g])
		}
	}
}
