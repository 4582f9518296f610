package hidden

import (
	"cmp"
	"crypto/aes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/match"
	"example.com/riata/federate/internal/release"
)

// A tag is AES-256 of an id's SHA-256. Its first 96 bits are of the id without its spaces, so that two ids among 2^24
// collide with a chance of 2^-48. The last 32 are of the id as it is written.
const (
	tagBytes     = aes.BlockSize
	spellingBits = 32
	keyBytes     = 32
)

// A pair is the anchor and one other site.
type pair struct {
	other, matcher int
	// fillers is how many slots each of the two has beyond its rows. anchorSlots and otherSlots count them all.
	fillers, anchorSlots, otherSlots int

	// rowAt holds the row of Data in each slot, or -1, at either site of the pair.
	rowAt []int32
	// partner holds, at the matcher, the other site's slot with the tag of each of the anchor's, or -1.
	partner []int32
}

func (j *join) makePairs() {
	sites := j.site.Study.DataSites()
	j.result.Tables = make([]job.Table, len(j.offers))
	for _, other := range slices.Backward(sites) {
		if other == j.anchor {
			continue
		}
		p := &pair{other: other}
		p.matcher = job.Computing[slices.IndexFunc(job.Computing[:], func(party int) bool { return party != j.anchor && party != other })]
		// Of two sites, the matcher's count is the joined table's. Of more, it would be news, so fillers blur it.
		if len(sites) > 2 {
			p.fillers = min(j.offers[j.anchor].Size, j.offers[other].Size)
		}
		p.anchorSlots, p.otherSlots = j.offers[j.anchor].Size+p.fillers, j.offers[other].Size+p.fillers
		j.pairs = slices.Insert(j.pairs, 0, p)
		j.result.Tables[other] = job.Table{Size: j.offers[other].Size, Slots: p.otherSlots, Matcher: p.matcher}
	}
	j.result.Tables[j.anchor] = job.Table{Size: j.offers[j.anchor].Size, Slots: j.pairs[0].anchorSlots, Matcher: j.pairs[0].matcher}
}

func (j *join) exchangeTags() error {
	digests, secrets := hashIDs(j.site.IDs), make([][]byte, len(j.pairs))
	for k, p := range j.pairs {
		secret, err := j.drawSecret(p)
		if err != nil {
			return err
		}
		secrets[k] = j.Announce(openKey, j.anchor, []int{j.anchor, p.other}, secret)
	}
	// Every site makes its tags before any waits, so that they work at the same time.
	tags := make([][]byte, len(j.pairs))
	for k, p := range j.pairs {
		if j.Self() != j.anchor && j.Self() != p.other {
			continue
		}
		if len(secrets[k]) != keyBytes+8 {
			return j.site.Malformed(j.anchor)
		}
		tags[k], p.rowAt = makeTags(secrets[k], digests, j.offers[j.Self()].Size, p.fillers, j.Self())
		if j.result.RowAt == nil {
			j.result.RowAt = p.rowAt
		}
	}
	for k, p := range j.pairs {
		anchors, others := j.Announce(openTags, j.anchor, []int{p.matcher}, tags[k]), j.Announce(openTags, p.other, []int{p.matcher}, tags[k])
		if err := j.compare(p, anchors, others); err != nil {
			return err
		}
	}
	return nil
}

// drawSecret returns, at the anchor, a pair's key and a number that says how many of their fillers match. That is the
// same for the same ids, so that repeating a job does not average it out.
func (j *join) drawSecret(p *pair) ([]byte, error) {
	if j.Self() != j.anchor {
		return nil, nil
	}
	key := make([]byte, keyBytes)
	if _, err := io.ReadFull(j.entropy, key); err != nil || p.fillers == 0 {
		return append(key, make([]byte, 8)...), err
	}
	token, err := release.Token(j.site, []string{"fillers", fmt.Sprint(j.offers[j.anchor].Token, j.offers[p.other].Token, p.other)})
	blur := sha256.Sum256([]byte(token))
	return append(key, blur[:8]...), err
}

// An idDigest is a block for an id without its spaces, and then an unrelated one for the id as it is written.
type idDigest [2 * aes.BlockSize]byte

func hashIDs(ids []string) []idDigest {
	digests := make([]idDigest, len(ids))
	for i, id := range ids {
		loose := match.Loose(id)
		digests[i] = sha256.Sum256([]byte(loose))
		if loose != id {
			exact := sha256.Sum256([]byte(id))
			copy(digests[i][aes.BlockSize:], exact[aes.BlockSize:])
		}
	}
	return digests
}

type slot struct {
	high, low uint64
	row       int32
}

func readSlot(tag []byte, row int) slot {
	return slot{binary.BigEndian.Uint64(tag), binary.BigEndian.Uint64(tag[8:]), int32(row)}
}

// compareIDs leaves the spelling aside.
func compareIDs(a, b slot) int {
	if a.high != b.high {
		return cmp.Compare(a.high, b.high)
	}
	return cmp.Compare(a.low>>spellingBits, b.low>>spellingBits)
}

// makeTags returns a site's tags, sorted, and the row behind each. There is one for each row of its file, whether
// or not that can be used, and one for each filler.
func makeTags(secret []byte, digests []idDigest, size, fillers, site int) (tags []byte, rowAt []int32) {
	block, _ := aes.NewCipher(secret[:keyBytes]) // only a wrong length fails
	common := int(binary.LittleEndian.Uint64(secret[keyBytes:]) % uint64(fillers+1))
	slots := make([]slot, 0, size+fillers)
	var tag, spelling [tagBytes]byte
	for row := range digests {
		block.Encrypt(tag[:], digests[row][:])
		block.Encrypt(spelling[:], digests[row][aes.BlockSize:])
		copy(tag[tagBytes-spellingBits/8:], spelling[:])
		slots = append(slots, readSlot(tag[:], row))
	}
	for k := range cap(slots) - len(digests) {
		clear(tag[:])
		binary.LittleEndian.PutUint64(tag[:], uint64(k))
		if k >= common {
			tag[tagBytes-1] = byte(site + 1)
		}
		block.Encrypt(tag[:], tag[:])
		slots = append(slots, readSlot(tag[:], -1))
	}
	slices.SortFunc(slots, compareIDs)
	tags, rowAt = make([]byte, 0, len(slots)*tagBytes), make([]int32, len(slots))
	for k, s := range slots {
		tags, rowAt[k] = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(tags, s.high), s.low), s.row
	}
	return tags, rowAt
}

// compare sets the pair's partner, at its matcher.
func (j *join) compare(p *pair, anchors, others []byte) error {
	switch {
	case j.Self() != p.matcher || j.Err() != nil:
		return nil
	case len(anchors) != p.anchorSlots*tagBytes:
		return j.site.Malformed(j.anchor)
	case len(others) != p.otherSlots*tagBytes:
		return j.site.Malformed(p.other)
	}
	p.partner = slices.Repeat([]int32{-1}, p.anchorSlots)
	for a, b := 0, 0; a < p.anchorSlots && b < p.otherSlots; {
		mine, theirs := readSlot(anchors[a*tagBytes:], a), readSlot(others[b*tagBytes:], b)
		switch order := compareIDs(mine, theirs); {
		case order < 0:
			a++
		case order > 0:
			b++
		case mine.low != theirs.low:
			return j.site.Blame(p.other, fmt.Sprintf("and %s write some of their shared ids with different spacing; write them alike at both", j.site.Name(j.anchor)))
		default:
			p.partner[a] = int32(b)
			a, b = a+1, b+1
		}
	}
	return nil
}
