package job

import (
	"slices"

	"example.com/riata/internal/data"
	"example.com/riata/internal/spec"
)

// Hidden is one party's knowledge of a join that hides who matched. Package hidden makes it, and uses it.
//
// Each site has dealt its rows, among fillers, to slots in a random order. Its matcher, another party, knows which
// slot goes where in the joined table, and not who is in any. So the two together can put a column in place, in shares.
type Hidden struct {
	// Rows counts the joined rows, and Strata gives their order. Within a stratum they are in the order of their ids.
	Rows   int
	Strata []Stratum
	// Selection is the same in any two joins of the same lists of ids.
	Selection string
	// Tables has an entry for each party, which is zero for a helper.
	Tables []Table

	// RowAt holds the row of Data in each of this site's slots, or -1.
	RowAt []int32
	// Orders holds, for each site that this party is the matcher of, its slots: first those of the joined rows, in order.
	Orders map[int][]int32
	// Entropy is at most that of any of this site's discrete columns on the joined rows, over the column's share.
	Entropy float64
	// Matched marks the rows of Data that are in a prediction, at its recipient.
	Matched []bool
}

// A Table is what every party knows of one site's side of a hidden join.
type Table struct {
	// Size counts the rows of its file.
	Size, Slots, Matcher int
}

// A Stratum is a run of joined rows with one group, one label of the fold column and one class.
type Stratum struct {
	Group, Fold string
	Class, Rows int
}

// Whole reports whether every party knows that all of a site's rows are joined.
func (h *Hidden) Whole(site int) bool { return h.Tables[site].Size == h.Rows }

// Count adds up the rows of the strata that have each of some labels.
func (h *Hidden) Count(labels []string, labelOf func(Stratum) string) []int {
	byLabel := map[string]int{}
	for _, s := range h.Strata {
		byLabel[labelOf(s)] += s.Rows
	}
	counts := make([]int, len(labels))
	for k, label := range labels {
		counts[k] = byLabel[label]
	}
	return counts
}

// GroupRows counts the joined rows in each of some groups.
func (h *Hidden) GroupRows(labels []string) []int {
	return h.Count(labels, func(s Stratum) string { return s.Group })
}

// Unsure reports whether the site has rows in Data that may or may not be in the joined table.
func (p *Party) Unsure() bool { return p.Hidden != nil && p.Data != nil && p.Data.Rows > p.Hidden.Rows }

// CrossValidates reports whether the job has folds.
func (p *Party) CrossValidates() bool {
	return p.Kind != Predict && spec.CrossValidates(p.Study.Options.WithDefaults())
}

// Classes returns the class by which each row of Data is dealt to a fold: 1 for an event. That tells every party
// the events in each group, so it is nil unless the site has the outcome, and its owner has lifted the budget of bits.
func (p *Party) Classes() []int {
	d, family := p.Data, p.Study.Options.Family.Family()
	if d == nil || len(d.Outcomes) == 0 || !p.DealsByClass(p.Limits().MaxBitShare) {
		return nil
	}
	classes := make([]int, d.Rows)
	// An outcome that cannot be read is the protocol's to refuse.
	read, _ := family.Read((*data.Data)(d), 0, slices.Repeat([]bool{true}, d.Rows), p.Study.Options.EventLabel)
	for i, event := range read.Event {
		if event > 0 {
			classes[i] = 1
		}
	}
	return classes
}

// DealsByClass reports whether a site with the outcome, and with a given budget, has Classes.
func (p *Party) DealsByClass(maxBitShare float64) bool {
	return maxBitShare >= 1 && p.Study.Options.Family.Family().HasEvents() && p.CrossValidates() && p.Study.Roles.Fold == ""
}
