package federate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/internal/intake"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/private"
	"example.com/riata/federate/internal/release"
	"example.com/riata/federate/study"
	"example.com/riata/internal/names"
)

// An EarlierStudy is one whose results have left the site.
type EarlierStudy = release.Earlier

// A Merge says what an approval's MergeRare does to one feature.
type Merge = intake.Merge

// An Inspection is what a study would make of a site's table, if every row were matched.
type Inspection struct {
	// Rows counts those that a fit could use.
	Rows int
	// Roles names the columns with a role that the site has, and Features its others that the study uses.
	Roles    riata.Roles
	Features []string
	// Earlier lists the studies of any of the same people, oldest first.
	Earlier []EarlierStudy
	// Matchings counts the times that this study has matched its rows.
	Matchings int
	// Bits is what is left of the budget, and Poorest the column that sets it. It is empty if none does.
	Bits    float64
	Poorest string
	// Coefficients is about how many non-zero ones others could receive for those bits, rounded as far as they may be.
	Coefficients int
	// Fault, if set, would stop a job, and may join several. It may quote the table, so it is for the owner alone.
	Fault error
	// TooRare says that it is of rare groups, folds or values, and would stop one whichever rows matched.
	TooRare bool
	// MergeRare is the approval's, and Merges is what that does.
	MergeRare int
	Merges    []Merge
	// Advised, if set, is the Inspection under a larger MergeRare that would mend a fault or raise a low budget.
	Advised *Inspection
}

// Inspect reads the table that an approval would name, and holds it to the approval's limits. It calls no other
// site and approves nothing. It fails only if the approval itself makes no sense: a fault of the table is the Fault.
func (h Home) Inspect(ctx context.Context, s *study.Study, a study.Approval) (*Inspection, error) {
	self, err := h.Find(s)
	if err != nil {
		return nil, err
	}
	if err := h.migrate(ctx); err != nil {
		return nil, err
	}
	p := job.Party{Study: s, Self: self, Kind: job.Check, Approval: a, Site: job.Store(h)}
	t, notes, err := readFile(ctx, &p, nil)
	if err != nil {
		return &Inspection{Fault: err}, nil
	}
	if err := requireColumns(t, a); err != nil {
		return nil, err
	}
	found, carriers, err := inspect(p, t, notes)
	if err != nil || carriers <= max(1, a.MergeRare) {
		return found, err
	}
	p.Approval.MergeRare = carriers
	merged, _, err := inspect(p, t, notes)
	if err != nil {
		return nil, err
	}
	if len(merged.Merges) > 0 && (found.Fault != nil || merged.Bits > found.Bits) {
		found.Advised = merged
	}
	return found, nil
}

// inspect also returns the fewest carriers that each flag and level should have, or 0.
func inspect(p job.Party, t *riata.Table, notes []riata.Note) (_ *Inspection, carriers int, _ error) {
	local, merges, err := admitTable(&p, t, notes)
	if err == nil {
		err = intake.Alone(&p, local)
	}
	if err != nil {
		return &Inspection{Fault: err}, 0, nil
	}
	standing, err := release.Look(&p)
	if err != nil {
		return nil, 0, err
	}
	found := &Inspection{
		Rows: p.Data.Rows, Roles: p.Data.Roles, Earlier: standing.Earlier, Matchings: standing.Matchings,
		MergeRare: p.Approval.MergeRare, Merges: merges,
	}
	for _, v := range p.Data.Encoding {
		found.Features = append(found.Features, v.Name)
	}
	if p.Study.Protocol != study.Private {
		return found, 0, nil
	}
	found.Bits, found.Poorest, found.Coefficients = standing.Bits, standing.Poorest, standing.Coefficients
	found.Fault, found.TooRare = errors.Join(private.Inspect(&p), standing.Fault), standing.TooRare
	return found, standing.Carriers, nil
}

// requireColumns refuses a misspelt name among the allowed columns.
func requireColumns(t *riata.Table, a study.Approval) error {
	var header []string
	for _, c := range t.Columns {
		header = append(header, c.Name)
	}
	if t.Sparse != nil {
		header = slices.Concat(header, t.Sparse.Names)
	}
	for _, pattern := range a.Columns {
		if names.Select(pattern, header) == nil {
			return &riata.InputError{Problem: fmt.Sprintf("%s has no column %q that a study can use", a.Data, pattern), Hint: names.Hint(pattern, header)}
		}
	}
	return nil
}
