package release

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"slices"

	"example.com/riata/federate/internal/job"
)

// A cohort is a set of people, as a site can recognise them again. Each slice has an entry for each person.
type cohort struct {
	// Keys is job.People.
	Keys map[string]keys `json:"keys"`
	// Groups and Folds divide the people, if the site holds such a column.
	Groups []int32 `json:"groups,omitempty"`
	Folds  []int32 `json:"folds,omitempty"`
	// Subset is set if only some of the people were in the study, and the site does not know which.
	Subset *subset `json:"subset,omitempty"`

	// name keeps the digest, which is slow to take.
	name string
}

// keys is stored as base64, at half the size of a list of numbers.
type keys []uint64

func (k keys) MarshalText() ([]byte, error) {
	raw, err := binary.Append(nil, binary.LittleEndian, []uint64(k))
	return base64.StdEncoding.AppendEncode(nil, raw), err
}

func (k *keys) UnmarshalText(text []byte) error {
	raw, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	*k = make(keys, len(raw)/8)
	return binary.Read(bytes.NewReader(raw), binary.LittleEndian, []uint64(*k))
}

func cohortOf(p *job.Party) *cohort {
	c := &cohort{Keys: map[string]keys{}, Groups: p.Data.Group.Codes, Folds: p.Data.Fold.Codes, Subset: subsetOf(p)}
	for view, people := range p.People {
		c.Keys[view] = people
	}
	return c
}

func (c *cohort) digest() string {
	if c.name == "" {
		c.name = digest("%x %x %x", c.Keys, c.Groups, c.Folds)
		if c.Subset != nil {
			c.name = digest("%s %v", c.name, *c.Subset)
		}
	}
	return c.name
}

func (c *cohort) sound() bool {
	if c == nil {
		return false
	}
	sizes := []int{len(c.Groups), len(c.Folds)}
	for _, people := range c.Keys {
		sizes = append(sizes, len(people))
	}
	sizes = slices.DeleteFunc(sizes, func(size int) bool { return size == 0 })
	return len(slices.Compact(sizes)) <= 1
}

func (k keys) counts() map[uint64]int {
	counts := make(map[uint64]int, len(k))
	for _, key := range k {
		counts[key]++
	}
	return counts
}

// rich reports whether the keys tell nine in ten of their people apart. Strangers then share few by chance.
func (k keys) rich() bool { return 10*len(k.counts()) >= 9*len(k) }

// shared counts the keys that both have, repeats included.
func (k keys) shared(other keys) int {
	left, shared := k.counts(), 0
	for _, key := range other {
		if left[key] > 0 {
			left[key]--
			shared++
		}
	}
	return shared
}

// distance counts the keys that only one of the two has.
func (k keys) distance(other keys) int { return len(k) + len(other) - 2*k.shared(other) }

// coincidence is the distance within which two lists of keys that do not tell people apart, such as the
// values of one flag, are taken for the same people.
const coincidence = 10

// sharesIDs reports whether any id is in both cohorts.
func (c *cohort) sharesIDs(other *cohort) bool {
	return c.Keys[job.ByID].shared(other.Keys[job.ByID]) > 0
}

// overlapsIn reports whether two cohorts have people in common, as one view sees them. Values also recur by
// chance, so they count only if most do.
func (c *cohort) overlapsIn(view string, other *cohort) bool {
	mine, theirs := c.Keys[view], other.Keys[view]
	switch {
	case len(mine) == 0 || len(theirs) == 0:
		return false
	case view == job.ByID:
		return c.sharesIDs(other)
	case mine.rich() && theirs.rich():
		return 2*mine.shared(theirs) > min(len(mine), len(theirs))
	}
	return mine.distance(theirs) < coincidence
}

func (c *cohort) overlaps(other *cohort) bool {
	for view := range c.Keys {
		if c.overlapsIn(view, other) {
			return true
		}
	}
	return false
}

// divide returns the keys under each code, or all of them if there are no codes.
func (k keys) divide(codes []int32) []keys {
	if len(codes) == 0 {
		return []keys{k}
	}
	parts := make([]keys, slices.Max(codes)+1)
	for i, code := range codes {
		parts[code] = append(parts[code], k[i])
	}
	return slices.DeleteFunc(parts, func(part keys) bool { return part == nil })
}

// changedRows counts the ids that both cohorts have, but with other values in the same columns.
func (c *cohort) changedRows(other *cohort) int {
	changed := map[uint64]bool{}
	for view, values := range c.Keys {
		if view == job.ByID || other.Keys[view] == nil {
			continue
		}
		before := make(map[uint64]uint64, len(values))
		for i, id := range other.Keys[job.ByID] {
			before[id] = other.Keys[view][i]
		}
		for i, id := range c.Keys[job.ByID] {
			if value, known := before[id]; known && value != values[i] {
				changed[id] = true
			}
		}
	}
	return len(changed)
}
