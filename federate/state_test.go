package federate

import (
	"os"
	"testing"

	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/study"
)

func TestVersionOneOfTheStateStaysReadable(t *testing.T) {
	p, store := &pair{T: t}, job.Store("testdata/state-1")
	var a study.Approval
	_, err := store.Load("approval", &a)
	p.must(err)
	var fit fitted
	_, err = store.Load("fit", &fit)
	p.must(err)
	if a.Data != "/data/a.csv" || !a.AllowOpen || len(a.Hash) != 64 || fit.Job == "" || fit.Part.Lambda != 0.02 {
		t.Errorf("read %+v and %+v", a, fit)
	}
}

func TestVersionTwoOfAnApprovalIsUnchanged(t *testing.T) {
	p, golden, again := &pair{T: t}, job.Store("testdata/state-2"), job.Store(t.TempDir())
	var c consent
	_, err := golden.Load(approvalName, &c)
	p.must(err)
	p.must(again.Save(approvalName, c))
	want, err := os.ReadFile(golden.Path("approval.json"))
	p.must(err)
	if got, _ := os.ReadFile(again.Path("approval.json")); string(got) != string(want) {
		t.Errorf("it is now %s", got)
	}
}

func TestNewerOrDamagedStateIsRefused(t *testing.T) {
	p, store := &pair{T: t}, job.Store(t.TempDir())
	for text, want := range map[string]string{
		`{"riata_site_state": 4, "value": []}`: "has version 4, and this riata reads up to version 3",
		`{"riata_site_state": 1, "val`:         "is damaged",
		`{}`:                                   "is damaged",
	} {
		p.must(os.WriteFile(store.Path("approval.json"), []byte(text), 0o600))
		_, err := store.Load("approval", &study.Approval{})
		p.want(err, want)
	}
}
