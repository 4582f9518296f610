package job

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/riata/internal/mpc"
)

// Computing names the parties that hold shares: the first three. A study has a helper only when it has just two sites.
var Computing = [3]int{0, 1, 2}

// A Tally counts the shared values that have been opened to a party, for its audit log.
type Tally map[mpc.Purpose]int

// Add serves as an mpc.Config's Witness.
func (t Tally) Add(why mpc.Purpose, values []mpc.Word) { t[why] += len(values) }

func (t Tally) String() string {
	var counts []string
	for _, why := range slices.Sorted(maps.Keys(t)) {
		counts = append(counts, fmt.Sprintf("%s: %d", why, t[why]))
	}
	return cmp.Or(strings.Join(counts, ", "), "nothing")
}
