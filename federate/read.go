package federate

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/internal/intake"
	"example.com/riata/federate/internal/job"
	"example.com/riata/internal/data"
	"example.com/riata/internal/names"
	"example.com/riata/table"
)

// A reader gives the table at a path, as Site.Read does.
type reader func(path string) (*riata.Table, error)

// readTable reads and vets the party's table, as riata fit would, or for a prediction as riata predict would.
// standIn may be nil.
func readTable(ctx context.Context, p *job.Party, standIn reader) (*intake.Local, error) {
	t, notes, err := readFile(ctx, p, standIn)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", job.Refuse("it cannot read its table; the site's own output says why"), err)
	}
	local, _, err := admitTable(p, t, notes)
	return local, err
}

// admitTable vets a table, and makes of it what the approval says.
func admitTable(p *job.Party, t *riata.Table, notes []riata.Note) (*intake.Local, []Merge, error) {
	local, err := intake.Vet(p.Study, t, notes, p.Approval.Columns)
	if err != nil {
		return nil, nil, err
	}
	merges, err := local.MergeRare(p)
	return local, merges, err
}

func readFile(ctx context.Context, p *job.Party, standIn reader) (*riata.Table, []riata.Note, error) {
	path, _ := approvedFile(p)
	if standIn != nil {
		t, err := standIn(path)
		return t, nil, err
	}
	o := p.Approval.Reading.Annotated(p.Study.Roles)
	o.Kinds = table.ForRoles(p.Study.Roles)
	if p.Kind == job.Predict {
		o.Kinds = table.ForModel(p.Part)
	}
	file, err := table.Read(ctx, path, o)
	if err != nil {
		return nil, nil, err
	}
	if p.Kind == job.Predict {
		return &file.Table, nil, nil
	}
	if err := checkOutcome(file, p.Study.Roles.Outcomes[0], slices.Concat(o.Literal, p.Study.Roles.Literal)); err != nil {
		return nil, nil, err
	}
	notes := leaveOutNonFeatures(file, p.Study.Roles)
	return &file.Table, notes, nil
}

// approvedFile returns the path of the file that the party's job reads, and the hash that the approval pins.
func approvedFile(p *job.Party) (path, hash string) {
	if p.Kind == job.Predict {
		return p.Approval.NewData, p.Approval.NewDataHash
	}
	return p.Approval.Data, p.Approval.DataHash
}

// requirePinned refuses a file whose content is not what the owner approved.
func requirePinned(p *job.Party) error {
	path, pinned := approvedFile(p)
	hash, err := hashContent(path)
	if err != nil {
		return fmt.Errorf("%w: %w", job.Refuse("it cannot read its table; the site's own output says why"), err)
	}
	if hash != pinned {
		return fmt.Errorf("%w (%s)", job.Refuse("its file has changed since its owner approved it, and needs a fresh approval"), path)
	}
	return nil
}

// hashContent returns the SHA-256 of a file or, for a folder of parts, of its entries' names and hashes.
func hashContent(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	if !info.IsDir() {
		_, err = io.Copy(hash, file)
		return hex.EncodeToString(hash.Sum(nil)), err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		part, err := hashContent(filepath.Join(path, entry.Name()))
		if err != nil {
			return "", err
		}
		fmt.Fprintf(hash, "%q %s\n", entry.Name(), part)
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// checkOutcome refuses an outcome that holds a code for a missing value, if the site has the outcome.
func checkOutcome(file *table.File, name string, literal []string) error {
	outcome := file.Column(name)
	if outcome == nil {
		return nil
	}
	codes := data.SurveyCodes(*outcome, slices.Repeat([]bool{true}, outcome.Len()))
	return file.Locate(codes.CheckOutcome(name, literal))
}

// leaveOutNonFeatures removes the ids, row names, dates and copies of the outcome that have no role in the study.
func leaveOutNonFeatures(file *table.File, roles riata.Roles) []riata.Note {
	var header []string
	for _, c := range file.Columns {
		header = append(header, c.Name)
	}
	matching := func(patterns ...string) []string {
		return slices.DeleteFunc(slices.Clone(patterns), func(p string) bool { return p == "" || names.Select(p, header) == nil })
	}
	// The site may lack any of the roles, so it drops the columns that have one.
	own := riata.Roles{
		Outcomes:    matching(roles.Outcomes[0]),
		Drop:        slices.Concat(matching(roles.Drop...), matching(roles.ID, roles.Group, roles.Weights, roles.Offset, roles.Fold, roles.Event)),
		Categorical: matching(roles.Categorical...),
		Reference:   roles.Reference,
	}
	changed, notes := file.Roles(own)
	file.Columns = slices.DeleteFunc(file.Columns, func(c riata.Column) bool {
		return changed.ID != "" && c.Name == changed.ID || slices.Contains(changed.Drop[len(own.Drop):], c.Name)
	})
	return notes
}
