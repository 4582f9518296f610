// Package release decides what may leave a site. It keeps one ledger for the whole site, across studies,
// and every rule reads and writes that ledger under a lock, and syncs it, before its job goes on.
//
// A job meets the rules in this order:
//
//	Admit                  the quota of fits, and tables that have changed since the first results
//	Match                  one matching for each approval
//	Screen, Joined         the people and the small cells, before any label or count leaves
//	Counted, Divided       the same, within a join that hides who matched
//	Respect                the other sites' limits on this site's columns
//	Begin, Record          the quota, and the people behind the results
//	OpenAccount, Charge    the budget of bits
//	Predict                training rows, and the quota of predictions
//
// The rules know nothing of how a protocol computes. One that works in shares asks for an allowance, holds
// its results to that by the prices in price.go, and pays before it opens them.
package release

import (
	"fmt"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
)

// The notes that the rules add to a model.
const (
	NoteRounded  riata.NoteKind = "rounded"
	NotePathCut  riata.NoteKind = "path-cut"
	NoteWithheld riata.NoteKind = "withheld"
)

// OverLimit refuses a job on account of a limit, and names the flag by which an owner may loosen it.
func OverLimit(flag, format string, args ...any) error {
	return job.Refuse("%s (the owner's limit --%s)", fmt.Sprintf(format, args...), flag)
}
