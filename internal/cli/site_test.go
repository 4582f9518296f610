package cli

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"example.com/riata"
)

// ownerSays runs a command line, and returns its status and all that it printed.
func ownerSays(t *testing.T, line string) (int, string) {
	var out strings.Builder
	status := run(&env{ctx: t.Context(), stdout: &out, stderr: &out}, strings.Fields(line))
	return status, out.String()
}

// writeRareFiles writes a.csv, with two small wards, and b.csv, with rare values in three columns.
func writeRareFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	a, b := "id,y,ward\n", "id,school,drug,flag\n"
	for i := range 600 {
		pick := func(usual string, rare map[int]string) string {
			if label, ok := rare[i]; ok {
				return label
			}
			return fmt.Sprint(usual, i%3)
		}
		a += fmt.Sprintf("%d,%v,%s\n", i, float64(i*i%97)/7, pick("ward", map[int]string{1: "burns", 2: "eyes"}))
		b += fmt.Sprintf("%d,%s,%s,%d\n", i, pick("school", map[int]string{3: "home", 4: "abroad"}),
			pick("drug", map[int]string{5: "trial", 6: "trial", 7: "trial", 8: "trial"}), max(0, 1-i))
	}
	for name, text := range map[string]string{"a.csv": a, "b.csv": b} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAnOwnerHearsOfEveryRareValueAndOfARemedyThatWorks(t *testing.T) {
	writeRareFiles(t)
	require := func(line string, status int, wants ...string) string {
		t.Helper()
		got, said := ownerSays(t, line)
		for _, want := range wants {
			if got != status || !strings.Contains(said, want) {
				t.Fatalf("riata %s: status %d, want %d and %q in:\n%s", line, got, status, want, said)
			}
		}
		return said
	}
	atB := []string{`"school=abroad", and likewise "school=home"`, `"flag" sets fewer than 3 rows apart`, `4 rows of "drug" ("trial")`, `"flag" into "0", which leaves`}
	require("study rehearse a.csv b.csv --id id --y y --group ward --keep kept", 1, append(atB, `"burns", and likewise "eyes"`)...)

	const owner = " kept/study.json --dir kept/b --data b.csv "
	require("site approve"+owner, 1, atB...)
	remedy := regexp.MustCompile(`--merge-rare \d+`).FindString(require("site check"+owner, 1, atB...))
	if said := require("site check"+owner+remedy, 0, "No fault found", `Merged       2 rows of "school"`); strings.Contains(said, "Advice") {
		t.Errorf("it has more advice for an owner who took the first:\n%s", said)
	}
	require("site check"+owner+"--merge-rare 3", 1, "could give away the column \"drug\"", remedy)
	require("site check"+owner+"--merge-rare 601", 1, "would leave no feature")

	// In a row split one rare level does not set the budget, so no more is merged than the limit asks.
	require("study rehearse a.csv a.csv --split rows --y y", 1, `add --merge-rare 10 to merge 2 rows of "ward"`)
}

func TestPredictionsSayTheirScale(t *testing.T) {
	for family, want := range map[riata.Family]string{"": "mean", riata.Binomial: `probability of "died"`, riata.Poisson: "count", riata.Cox: "relative risk"} {
		if got := predictionScale(riata.Options{Family: family, EventLabel: "died"}); !strings.Contains(got, want) {
			t.Errorf("a prediction of the family %q is %s", family, got)
		}
	}
}
