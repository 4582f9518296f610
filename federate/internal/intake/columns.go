package intake

import (
	"cmp"
	"maps"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/study"
	"example.com/riata/internal/names"
)

// A share is the columns that one site brings to the joined table.
type share struct {
	// roles names the columns that this site reads, and Categorical holds exact names.
	roles    riata.Roles
	features []string
	// references are set last, since in a row split the level may be at another site.
	references map[string]string
}

// agreeColumns reads the study's roles against the header of the joined table, just as a fit would.
func agreeColumns(p *job.Party, headers [][]string) (share, error) {
	roles := p.Study.Roles
	withRole := []string{roles.ID, roles.Outcomes[0], roles.Group, roles.Weights, roles.Offset, roles.Fold, roles.Event}
	var joined []string
	holder := map[string]int{}
	for site, header := range headers {
		for _, name := range header {
			first, seen := holder[name]
			if !seen {
				holder[name] = site
			}
			if !seen || first == site {
				joined = append(joined, name)
			}
		}
	}
	if err := roles.CheckOneGrouping(joined, "a study"); err != nil {
		return share{}, job.Refuse("%v", err)
	}
	features, outcomes, err := roles.Resolve(joined)
	if err != nil {
		return share{}, job.Refuse("among all the sites, %v", err)
	}
	if len(outcomes) != 1 || joined[outcomes[0]] != roles.Outcomes[0] {
		return share{}, job.Refuse("a study names its outcome in full, and %q is a pattern", roles.Outcomes[0])
	}
	own := make(map[string]bool, len(headers[p.Self]))
	for _, name := range headers[p.Self] {
		own[name] = true
	}
	var s share
	for _, name := range take(joined, features) {
		switch {
		case p.Study.Sites[p.Self].Helper:
		case p.Study.Split == study.Rows && !own[name]:
			return share{}, job.Refuse("its table has no column %q, which %s has", name, p.Name(holder[name]))
		case p.Study.Split == study.Columns && own[name] && holder[name] != p.Self:
			return share{}, job.Refuse("its table has the column %q, and so has %s's; rename one, or drop both", name, p.Name(holder[name]))
		case own[name]:
			s.features = append(s.features, name)
		}
	}
	for k, name := range withRole {
		if !own[name] || p.Study.Split == study.Columns && holder[name] != p.Self {
			withRole[k] = ""
		}
	}
	s.roles = riata.Roles{ID: roles.ID, Group: withRole[2], Weights: withRole[3], Offset: withRole[4], Fold: withRole[5], Event: withRole[6]}
	if withRole[1] != "" {
		s.roles.Outcomes = roles.Outcomes
	}
	if roles.Event != "" && (s.roles.Event != "") != (s.roles.Outcomes != nil) {
		return share{}, job.Refuse("the event column %q must be at the same site as the time %q", roles.Event, roles.Outcomes[0])
	}
	s.roles.Literal = roles.Literal
	if err := s.selectCategorical(roles.Categorical, joined); err != nil {
		return s, err
	}
	return s, s.selectReferences(roles.Reference, take(joined, features))
}

func (s *share) selectReferences(references map[string]string, features []string) error {
	s.references = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(references)) {
		if !slices.Contains(features, name) {
			return job.Refuse("among all the sites, there is no feature %q to have a reference level", name)
		}
		if slices.Contains(s.features, name) {
			s.roles.Categorical, s.references[name] = append(s.roles.Categorical, name), references[name]
		}
	}
	return nil
}

func (s *share) selectCategorical(patterns, joined []string) error {
	for _, pattern := range patterns {
		found := take(joined, names.Select(pattern, joined))
		if len(found) == 0 {
			return job.Refuse("among all the sites, there is no column %q to be categorical", pattern)
		}
		for _, name := range found {
			if slices.Contains(s.features, name) {
				s.roles.Categorical = append(s.roles.Categorical, name)
			}
		}
	}
	return nil
}

// categoriesOf is what a site tells the others of its rows' categories in a row split.
type categoriesOf struct {
	Encoding riata.Encoding
	// Empty names the columns that have no value here, and so may be of either kind.
	Empty []string
	Folds []string
	// MergedInto holds the level that each category's rare ones have joined.
	MergedInto map[string]string
}

// agreeEncoding gives every site of a row split the levels that any of them has.
func agreeEncoding(p *job.Party, mine categoriesOf) (categoriesOf, error) {
	all, err := job.Announce(p, mine)
	if err != nil || p.Study.Sites[p.Self].Helper {
		return categoriesOf{}, err
	}
	agreed := categoriesOf{Encoding: slices.Clone(mine.Encoding), MergedInto: map[string]string{}}
	for _, site := range p.Study.DataSites() {
		theirs := all[site]
		agreed.Folds = append(agreed.Folds, theirs.Folds...)
		for name, level := range theirs.MergedInto {
			// A category has one reference. OtherLevel holds more merged rows than any level that a site could name instead.
			if agreed.MergedInto[name] == "" || level == OtherLevel {
				agreed.MergedInto[name] = level
			}
		}
		if name := firstDifference(mine.Encoding, theirs.Encoding); name != "" {
			return agreed, job.Refuse("the column %q looks like names or ids at only one of %s and %s; drop it, or declare it categorical",
				name, p.Name(p.Self), p.Name(site))
		}
		for k, v := range theirs.Encoding {
			agreed.Encoding[k].Levels = slices.Concat(agreed.Encoding[k].Levels, v.Levels)
		}
	}
	for k := range agreed.Encoding {
		v := &agreed.Encoding[k]
		for _, site := range p.Study.DataSites() {
			if v.Levels == nil || all[site].Encoding[k].Levels != nil {
				continue
			}
			if !slices.Contains(all[site].Empty, v.Name) {
				return agreed, job.Refuse("the column %q holds numbers at %s and text elsewhere; correct it, or declare it categorical", v.Name, p.Name(site))
			}
			v.Levels = append(v.Levels, riata.MissingLevel)
		}
		v.Levels = job.SortLabels(v.Levels)
		// A site that has every level may have been told their order by its file.
		for _, site := range slices.Backward(p.Study.DataSites()) {
			theirs := all[site].Encoding[k].Levels
			if sorted := job.SortLabels(slices.Clone(theirs)); len(theirs) == len(v.Levels) && len(sorted) == len(theirs) && !slices.Equal(sorted, theirs) {
				v.Levels = theirs
			}
		}
	}
	agreed.Folds = job.SortLabels(agreed.Folds)
	return agreed, nil
}

// firstDifference names a column that only one of two encodings has, if there is one.
func firstDifference(a, b riata.Encoding) string {
	if len(a) < len(b) {
		a, b = b, a
	}
	for k, v := range a {
		if k >= len(b) || b[k].Name != v.Name {
			return cmp.Or(v.Name, "(unnamed)")
		}
	}
	return ""
}
