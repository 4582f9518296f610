// Package hidden joins the tables of a column split so that no party learns who is in the joined one.
//
// One site, the anchor, is paired with each other site. The two share a fresh key, and send their ids' tags under it,
// sorted, to a third party, their matcher, which has no key (Kamara, Mohassel, Raykova and Sadeghian 2014). All else
// is done in shares. The matchers' findings are brought to the anchor's order of rows, multiplied, and summed along it,
// which gives each joined row its place. Each place goes back to the tags' order, and is opened to the matcher.
//
// That holds against any one party that follows the protocol. purposes lists all that is opened, and
// docs/privacy.md says why. Every party makes the same calls, and every branch depends on public values alone.
package hidden

import (
	"cmp"
	"crypto/rand"
	"io"
	"slices"

	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/match"
	"example.com/riata/federate/internal/release"
	"example.com/riata/federate/study"
	"example.com/riata/internal/mpc"
)

// These are the only values that a join reveals. Each has a row in docs/privacy.md.
const (
	openKey     mpc.Purpose = "key of the tags"
	openTags    mpc.Purpose = "tags"
	openPlaces  mpc.Purpose = "places"
	openCount   mpc.Purpose = "count"
	openLimit   mpc.Purpose = "small cells"
	openStrata  mpc.Purpose = "strata"
	openRare    mpc.Purpose = "rare column"
	openEntropy mpc.Purpose = "entropy"
	openMatched mpc.Purpose = "predicted rows"
)

// A Joiner makes hidden joins. Its zero value is ready for use.
type Joiner struct {
	// Share replaces mpc.Join, and Entropy crypto/rand as the source of the tags' keys, in tests.
	Share   func(mpc.Config) *mpc.Party
	Entropy io.Reader
}

// An offer is what a party says of its table before the join.
type offer struct {
	Size int
	// Token stands for its ids.
	Token  string
	Limits study.Limits
	// Groups and Folds count the labels of those columns, if it has them.
	Groups, Folds int
	Classes       bool
	// Shares holds that of each of its disclosed columns.
	Shares []float64
}

// A join is one party's side of one.
type join struct {
	*mpc.Party
	site    *job.Party
	result  *job.Hidden
	entropy io.Reader
	offers  []offer
	anchor  int
	pairs   []*pair
}

// Join sets the party's Hidden, and holds the joined rows to the limits that no site can test alone. The party's Data
// and IDs hold all the rows that it could bring, and size counts those of its file.
func (joiner Joiner) Join(p *job.Party, size int) error {
	p.Audit("matching", "by tags that a third party compares, so that no site learns who matched")
	j := &join{site: p, result: &job.Hidden{Orders: map[int][]int32{}}, entropy: cmp.Or[io.Reader](joiner.Entropy, rand.Reader)}
	if err := j.agree(size); err != nil {
		return err
	}
	share, opened := joiner.Share, job.Tally{}
	if share == nil {
		share = mpc.Join
	}
	defer func() { p.Audit("opened in matching", opened.String()) }()
	j.Party = share(mpc.Config{Link: p.Links, Self: p.Self, Computing: job.Computing, Allowed: j.purposes(), Witness: opened.Add})
	for _, step := range []func() error{j.exchangeTags, j.place, j.takeCensus} {
		if err := cmp.Or(step(), j.Err()); err != nil {
			return cmp.Or(j.Err(), err)
		}
	}
	return nil
}

// purposes is the allow-list: who may learn what.
func (j *join) purposes() map[mpc.Purpose][]int {
	var matchers []int
	for _, pair := range j.pairs {
		matchers = append(matchers, pair.matcher)
	}
	sites, everyone := j.site.Study.DataSites(), j.site.Everyone()
	allowed := map[mpc.Purpose][]int{openKey: sites, openTags: matchers, openPlaces: matchers, openCount: everyone}
	if j.site.Kind == job.Predict {
		allowed[openMatched] = []int{j.anchor}
	} else {
		allowed[openLimit], allowed[openStrata], allowed[openRare], allowed[openEntropy] = everyone, []int{j.anchor}, sites, sites
	}
	return allowed
}

func (j *join) offer(size int) (mine offer, err error) {
	p := j.site
	if p.Data == nil {
		return mine, nil
	}
	mine = offer{Size: size, Limits: p.Approval.Limits}
	if p.Kind == job.Predict {
		return mine, nil
	}
	mine.Groups, mine.Classes = len(p.Data.Group.Levels), p.Classes() != nil
	if p.CrossValidates() {
		mine.Folds = len(p.Data.Fold.Levels)
	}
	for _, column := range release.Disclosed(p) {
		mine.Shares = append(mine.Shares, column.Share)
	}
	mine.Token, err = release.Token(p, p.IDs)
	return mine, err
}

// agree exchanges the offers, and so fixes the size of every message.
func (j *join) agree(size int) error {
	p := j.site
	mine, err := j.offer(size)
	if err != nil {
		return err
	}
	j.offers, err = job.Announce(p, mine)
	if err != nil {
		return err
	}
	var tokens []string
	for _, site := range p.Study.DataSites() {
		o := &j.offers[site]
		o.Limits, tokens = o.Limits.WithDefaults(p.Study), append(tokens, o.Token)
		switch {
		case o.Size < 1 || o.Size > match.MaxIDs || min(o.Groups, o.Folds) < 0 || max(o.Groups, o.Folds) > o.Size:
			return p.Malformed(site)
		case o.Size < p.Study.MinOverlap:
			return p.RefuseFor(site, job.Refuse("its table has too little overlap with any: the study needs %d rows, and it has %d", p.Study.MinOverlap, o.Size))
		case o.Groups*o.Folds > o.Size:
			return p.RefuseFor(site, job.Refuse("its groups and folds make more cells than it has rows"))
		}
	}
	j.result.Selection = release.Digest(tokens)
	j.chooseAnchor()
	j.makePairs()
	return nil
}

// chooseAnchor takes the site that can put the rows in order: the one with the groups, or else with the folds.
func (j *join) chooseAnchor() {
	s := j.site.Study
	for _, candidate := range []int{
		slices.IndexFunc(j.offers, func(o offer) bool { return o.Groups > 0 }),
		slices.IndexFunc(j.offers, func(o offer) bool { return o.Folds > 0 }),
		s.DataSites()[0],
	} {
		if slices.Contains(s.DataSites(), candidate) {
			j.anchor = candidate
			break
		}
	}
	if j.site.Kind == job.Predict {
		j.anchor = s.Index(s.Results.Predictions)
	}
}

// strictest returns the greatest of the sites' values of a limit, and whose it is. Of equals, it takes a given site's.
func (j *join) strictest(site int, limit func(study.Limits) int) (least, whose int) {
	whose = site
	for _, other := range j.site.Study.DataSites() {
		if limit(j.offers[other].Limits) > limit(j.offers[whose].Limits) {
			whose = other
		}
	}
	return min(limit(j.offers[whose].Limits), match.MaxIDs), whose
}

// integers opens x, whose elements must be from 0 to most, and returns nil at the parties not listed.
func (j *join) integers(why mpc.Purpose, x mpc.Vec, most int, to ...int) []int {
	words := j.Open(why, x, to)
	if words == nil {
		return nil
	}
	values := make([]int, len(words))
	for i, word := range words {
		value := word.Float()
		if value < 0 || value > float64(most) {
			j.Blame(j.anchor, "or another party sent a malformed share")
			break
		}
		values[i] = int(value)
	}
	return values
}
