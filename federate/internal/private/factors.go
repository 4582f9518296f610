package private

import (
	"slices"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
	"example.com/riata/internal/spec"
)

// siteFactors is the penalty factors of one site's features, and the patterns that named any of them.
type siteFactors struct {
	Common, Deviation []riata.Float
	Matched           []string
}

// agreeFactors has each site match the study's patterns against its own features' names.
func (f *fit) agreeFactors() error {
	unmatched := slices.Clone(f.options.Unpenalized)
	for _, factor := range f.options.Factors {
		unmatched = append(unmatched, factor.Match)
	}
	var mine siteFactors
	if f.site.Data != nil {
		mine = ownFactors(f.site.Data.Encoding, f.options)
	}
	for _, site := range f.featureOwners() {
		heard := announce(f.session, openPlan, site, f.everyone, mine)
		first, count := f.featuresOf(site)
		if len(heard.Common) != count || len(heard.Deviation) != count {
			f.malformed(site)
			return f.Err()
		}
		for j := range count {
			f.common[first+j], f.deviation[first+j] = float64(heard.Common[j]), float64(heard.Deviation[j])
		}
		unmatched = slices.DeleteFunc(unmatched, func(pattern string) bool { return slices.Contains(heard.Matched, pattern) })
	}
	if len(unmatched) > 0 {
		return job.Refuse("%q is not among any site's features", unmatched[0])
	}
	return nil
}

func ownFactors(encoding riata.Encoding, o riata.Options) (own siteFactors) {
	elsewhere := func(pattern string) bool {
		_, _, err := spec.PenaltyFactors(encoding, riata.Options{Unpenalized: []string{pattern}})
		if err == nil {
			own.Matched = append(own.Matched, pattern)
		}
		return err != nil
	}
	o.Unpenalized = slices.DeleteFunc(slices.Clone(o.Unpenalized), elsewhere)
	o.Factors = slices.DeleteFunc(slices.Clone(o.Factors), func(factor riata.Factor) bool { return elsewhere(factor.Match) })
	common, deviation, _ := spec.PenaltyFactors(encoding, o) // every pattern that is left has a match
	own.Common, own.Deviation = slices.Repeat([]riata.Float{1}, encoding.Width()), slices.Repeat([]riata.Float{1}, encoding.Width())
	for j := range common {
		own.Common[j], own.Deviation[j] = riata.Float(common[j]), riata.Float(deviation[j])
	}
	return own
}
