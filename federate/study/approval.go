package study

import (
	"time"

	"example.com/riata/table"
)

// ApprovalLife is how long an approval lasts unless it says otherwise.
const ApprovalLife = 90 * 24 * time.Hour

// An Approval is an owner's consent to one exact study file, with the settings that only the owner
// controls. It never leaves the site.
type Approval struct {
	// Hash is the Hash of the approved study.
	Hash string `json:"hash"`
	// Data is the path of the site's table, and is empty at a helper.
	Data string `json:"data,omitempty"`
	// NewData is the path of the rows that the study may predict. If it is empty, the site refuses.
	NewData string `json:"new_data,omitempty"`
	// Columns holds patterns for the only columns, beside the id, that the study may use. Nil allows all.
	Columns []string `json:"columns,omitempty"`
	// MergeRare, if set, merges each feature's values that fewer rows have, so that they neither leave the site nor set its budget.
	MergeRare int `json:"merge_rare,omitempty"`
	// Reading settles what those files cannot tell about themselves.
	Reading table.Options `json:"reading"`
	// AllowOpen consents to what the open protocol discloses.
	AllowOpen bool `json:"allow_open,omitempty"`
	// PredictionsTo names the site that may receive predictions, and so learn this site's new rows.
	PredictionsTo string `json:"predictions_to,omitempty"`
	// Expires is when the consent ends. The default is ApprovalLife after it is given.
	Expires time.Time `json:"expires,omitzero"`
	Limits  Limits    `json:"limits"`

	// DataHash and NewDataHash pin the files by their SHA-256, and Serial tells this approval from every
	// other. Approving sets all three.
	DataHash    string `json:"data_hash,omitempty"`
	NewDataHash string `json:"new_data_hash,omitempty"`
	Serial      string `json:"serial,omitempty"`
}
