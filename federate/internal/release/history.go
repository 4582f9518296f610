package release

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/study"
)

// An Earlier study is one whose results have left the site.
type Earlier struct {
	Name, Hash string
	// Time is that of its last release.
	Time time.Time
	// People counts the site's rows in that release. If Untraced is set, the site cannot tell who they were.
	People   int
	Untraced bool
	Fits     int
	// Bits counts what its results have been charged.
	Bits float64
}

// A Standing is what the ledger says of a table that the owner means to approve.
type Standing struct {
	// Earlier lists the studies of any of its people, oldest first.
	Earlier []Earlier
	// Matchings counts the times that this study's training rows have been matched.
	Matchings int
	// Bits is what is left of the budget if every row is matched, or Unlimited. Poorest is the column that sets it.
	Bits    float64
	Poorest string
	// Coefficients is about how many non-zero ones those bits leave room for.
	Coefficients int
	// Carriers is the fewest rows that each flag and level should have, to pass the limit on those and leave a useful budget.
	Carriers int
	// Fault is the refusal that a private fit of every row would meet, if any.
	Fault error
	// TooRare says that it is of rare groups, folds or values, and would be met whichever rows matched.
	TooRare bool
}

// Look reads the ledger for a party that has its own rows, and has met no other site.
func Look(p *job.Party) (Standing, error) {
	var s Standing
	err := consult(p.Site, func(l *ledger) error {
		left, poorest := l.left(p, censusOf(p))
		s.Bits, s.Poorest = min(left.Columns, left.Groups), poorest
		s.Coefficients = affordable(p.Study, p.Self, s.Bits)
		s.Matchings = l.record(p).Matchings[job.Fit.Slot()].Count
		s.Fault = checkRows(p)
		if p.Data.Rows >= p.Limits().MinRows { // in a smaller table everything is rare
			s.Carriers, s.TooRare = ampleCarriers(p), s.Fault != nil && !p.Study.RevealsMatches()
		}
		s.Fault = cmp.Or(s.Fault, l.requireRoom(p))
		if s.Fault == nil && p.Study.Split == study.Rows { // a column split's people are known only once matched
			s.Fault = l.compare(p)
		}
		related := l.about(cohortOf(p))
		for hash, r := range l.Studies {
			e := Earlier{Name: r.Name, Hash: hash, Fits: r.Fits}
			for _, d := range r.Releases {
				if d.Cohort == "" || slices.Contains(related[r], d) {
					e.Time, e.People, e.Untraced = d.Time, d.Rows, d.Cohort == ""
				}
			}
			for _, a := range r.accounts() {
				e.Bits += a.Spent.Columns
			}
			if e.People > 0 {
				s.Earlier = append(s.Earlier, e)
			}
		}
		return nil
	})
	slices.SortFunc(s.Earlier, func(a, b Earlier) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Hash, b.Hash)) })
	return s, err
}

// ampleCarriers returns the fewest carriers of a flag that is allowed, and whose budget has room for a usual model. A site
// cannot know how full this study's will be.
func ampleCarriers(p *job.Party) int {
	const (
		usualCoefficients = 30
		commonShare       = 10 // a level with a tenth of the rows is not rare: it is the table that is small
	)
	rows, limits := p.Data.Rows, p.Limits()
	if p.Study.Split == study.Rows { // its budget comes from all the columns together
		return limits.MinIndicatorRows
	}
	ample := sort.Search(rows/commonShare, func(carriers int) bool {
		bits := min(Unlimited, limits.MaxBitShare*Entropy(carriers, rows-carriers))
		return affordable(p.Study, p.Self, bits) >= usualCoefficients+len(p.Data.Group.Levels)
	})
	return max(limits.MinIndicatorRows, ample)
}
