package release

import (
	"os"
	"testing"

	"example.com/riata/federate/internal/job"
)

// partitions visits every way to write a number as a falling list of counts.
func partitions(left, most int, counts []int, visit func(counts []int)) {
	if left == 0 {
		visit(counts)
	}
	for count := min(left, most); count > 0; count-- {
		partitions(left-count, count, append(counts, count), visit)
	}
}

func TestNoColumnHasLessEntropyThanItsDiscordPromises(t *testing.T) {
	const most = 26
	for rows := 1; rows <= most; rows++ {
		partitions(rows, rows, nil, func(counts []int) {
			discord, bits := rows*rows, Entropy(counts...)
			for _, count := range counts {
				discord -= count * count
			}
			for bound := rows; bound <= most; bound++ {
				if discord >= LeastDiscord(bound, bits+1e-6) {
					t.Fatalf("among at most %d rows, %v would pass for more than its %v bits", bound, counts, bits)
				}
			}
			if len(counts) == 2 && LeastDiscord(rows, bits-1e-6) != discord {
				t.Fatalf("the bound is not exact for the flag %v", counts)
			}
		})
	}
}

func TestSizesThatAddUpAreFound(t *testing.T) {
	for target, want := range map[int]bool{100: false, 351: true, 360: false, 141: true, 1345: true, 845: true, 1150: true, 500: false} {
		if got := addsUp(target, []int{100, 250, 1000}, 10); got != want {
			t.Errorf("%d: got %v", target, got)
		}
	}
}

func TestVersionThreeOfTheLedgerIsUnchanged(t *testing.T) {
	site := job.Store(t.TempDir())
	want, err := os.ReadFile("testdata/ledger-3.json")
	if err == nil {
		err = os.WriteFile(site.Path("ledger.json"), want, 0o600)
	}
	if err == nil {
		err = amend(site, func(l *ledger) error {
			for name, people := range l.Cohorts {
				if people.size() != 3 || people.digest() != name {
					t.Errorf("read %+v, whose digest is %s", people, people.digest())
				}
			}
			return nil
		})
	}
	if got, _ := os.ReadFile(site.Path("ledger.json")); err != nil || string(got) != string(want) {
		t.Errorf("it is now %s, with the error %v", got, err)
	}
}
