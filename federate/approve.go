package federate

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/study"
)

// Disclosure says what leaves a site under the open protocol. study.Approval.AllowOpen consents to it.
const Disclosure = "the open protocol sends row-level values out of this site: outcomes, groups and weights, " +
	"and fitted values or gradients from which its columns can be worked out"

const approvalName = "approval"

// consent is an approval as the site keeps it.
type consent struct {
	study.Approval
	Revoked bool `json:"revoked,omitempty"`
}

// Approve records the owner's consent to a study, in place of any earlier consent to it. The approval's
// Hash must be the study's. It takes effect from the next job, even at a site that is already serving. It pins
// the files as they now are, and allows their rows to be matched once.
func (h Home) Approve(s *study.Study, a study.Approval) error {
	self, err := h.Find(s)
	if err != nil {
		return err
	}
	if err := vetApproval(s, s.Sites[self], a); err != nil {
		return err
	}
	// What an earlier version left must be read while the approval still names the file of that time.
	if err := h.migrate(context.Background()); err != nil {
		return err
	}
	a.Serial = rand.Text()
	if err := pin(&a); err != nil {
		return err
	}
	if err := os.MkdirAll(h.Folder(s), 0o700); err != nil {
		return err
	}
	if err := requirePrivate(h.Folder(s)); err != nil {
		return err
	}
	detail, err := describeApproval(s, a)
	if err != nil {
		return err
	}
	if _, err := h.audit(s, Event{Name: "approved", Detail: detail}); err != nil {
		return err
	}
	return h.store(s).Save(approvalName, consent{Approval: a})
}

func vetApproval(s *study.Study, site study.Site, a study.Approval) error {
	switch {
	case a.Hash != s.Hash():
		return fmt.Errorf("the study file's hash is %s, not the one given: it is not the file that was agreed", s.Hash())
	case site.Helper && (a.Data != "" || a.NewData != ""):
		return fmt.Errorf("%s is the study's helper, and holds no data", site.Name)
	case !site.Helper && a.Data == "":
		return fmt.Errorf("%s holds data in this study, so its approval must name the file", site.Name)
	case a.PredictionsTo != "" && s.Results.Predictions == "":
		return fmt.Errorf("the approval allows predictions to %s, and the study file makes none", a.PredictionsTo)
	case a.PredictionsTo != "" && a.PredictionsTo != s.Results.Predictions:
		return fmt.Errorf("the approval allows predictions to %s, and the study file gives them to %s", a.PredictionsTo, s.Results.Predictions)
	case !a.Expires.IsZero() && a.Expires.Before(time.Now()):
		return errors.New("the approval would already have expired")
	}
	return requireConsent(s, a)
}

// pin fixes the approval's end, and the place and content of its files.
func pin(a *study.Approval) error {
	if a.Expires.IsZero() {
		a.Expires = time.Now().Add(study.ApprovalLife).UTC().Truncate(time.Second)
	}
	var faults []error
	for path, hash := range map[*string]*string{&a.Data: &a.DataHash, &a.NewData: &a.NewDataHash} {
		if *path == "" {
			continue
		}
		var hashErr, pathErr error
		*hash, hashErr = hashContent(*path)
		*path, pathErr = filepath.Abs(*path)
		faults = append(faults, hashErr, pathErr)
	}
	return errors.Join(faults...)
}

func describeApproval(s *study.Study, a study.Approval) (string, error) {
	limits, err := json.Marshal(a.Limits.WithDefaults(s))
	if err != nil {
		return "", errors.New("every limit must be a finite number")
	}
	text := fmt.Sprintf("study %s until %s; limits %s", s.Hash(), a.Expires.Format(time.RFC3339), limits)
	if a.Columns != nil {
		text += fmt.Sprintf("; only the columns %q", a.Columns)
	}
	if a.MergeRare > 0 {
		text += fmt.Sprintf("; values in fewer than %d rows are merged", a.MergeRare)
	}
	if a.PredictionsTo != "" {
		text += "; predictions may show new rows to " + a.PredictionsTo
	}
	if s.Protocol == study.Open {
		text += "; the owner accepts that " + Disclosure
	}
	return text, nil
}

// Revoke withdraws the owner's consent to a study, and stops any job that is running. The ledger keeps what has
// already been released.
func (h Home) Revoke(s *study.Study) error {
	if _, err := h.Find(s); err != nil {
		return err
	}
	if err := h.migrate(context.Background()); err != nil {
		return err
	}
	var c consent
	found, err := h.store(s).Load(approvalName, &c)
	if err != nil {
		return err
	}
	if !found {
		return fmt.Errorf("%s has no approval of this study file", h)
	}
	c.Revoked = true
	if err := h.store(s).Save(approvalName, c); err != nil {
		return err
	}
	_, err = h.audit(s, Event{Name: "revoked", Detail: "study " + s.Hash()})
	return err
}

func requireConsent(s *study.Study, a study.Approval) error {
	if s.Protocol == study.Open && !a.AllowOpen {
		return job.Refuse("%s, and its owner has not allowed that (--disclose-row-values)", Disclosure)
	}
	return nil
}

// approval returns the owner's consent as it stands now.
func (h Home) approval(s *study.Study) (study.Approval, error) {
	var c consent
	found, err := h.store(s).Load(approvalName, &c)
	switch {
	case err != nil:
		return c.Approval, err
	case !found || c.Hash != s.Hash():
		return c.Approval, job.Refuse("the owner has not approved the study file with hash %s", s.Hash())
	case c.Revoked:
		return c.Approval, job.Refuse("the owner has revoked the approval of this study")
	case time.Now().After(c.Expires):
		return c.Approval, job.Refuse("the owner's approval expired at %s", c.Expires.UTC().Format(time.RFC3339))
	}
	if err := errors.Join(requirePrivate(string(h)), requirePrivate(h.Folder(s))); err != nil {
		return c.Approval, fmt.Errorf("%w: %w", job.Refuse("its folder is not private"), err)
	}
	return c.Approval, requireConsent(s, c.Approval)
}
