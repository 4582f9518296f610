package hidden_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/riata"
	"example.com/riata/federate/internal/hidden"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/job/jobtest"
	"example.com/riata/federate/internal/release"
	"example.com/riata/federate/study"
	"example.com/riata/internal/mpc"
	"example.com/riata/internal/wire"
)

// A setting is the people at each site, in order, and one column for each. A site with nobody is the helper.
type setting struct {
	people [][]int
	value  func(site, person int) float64
	// groupAt has the groups, which go by the person's number modulo 3, unless it is negative.
	groupAt int
	limits  study.Limits
	joiner  hidden.Joiner
}

var lifted = study.Limits{MinRows: -1, MinGroupRows: -1, MinIndicatorRows: -1, MinDifference: -1}

func (s setting) simulation(t *testing.T) *jobtest.Simulation {
	data := make([]*riata.Data, len(s.people))
	for site, people := range s.people {
		if people == nil {
			continue
		}
		var values []float64
		var groups []string
		for _, person := range people {
			values, groups = append(values, s.value(site, person)), append(groups, fmt.Sprint(person%3))
		}
		data[site] = &riata.Data{Rows: len(people), Encoding: riata.Encoding{{Name: fmt.Sprint("x", site)}}, Dense: [][]float64{values}}
		if site == s.groupAt {
			data[site].Group = riata.Text("g", groups)
		}
	}
	sim := jobtest.New(t, study.Study{Matching: study.Hidden, MinOverlap: 1, Roles: riata.Roles{ID: "id", Outcomes: []string{"y"}}}, data...)
	for site, p := range sim.Parties {
		p.Approval.Limits = s.limits
		for _, person := range s.people[site] {
			p.IDs = append(p.IDs, fmt.Sprint("person ", person))
		}
	}
	sim.Join = func(p *job.Party) error { return s.joiner.Join(p, len(p.IDs)+p.Self%2) } // some files have a row that cannot be used
	return sim
}

func (s setting) join(t *testing.T) ([]*job.Party, error) {
	sim := s.simulation(t)
	return sim.Parties, sim.Run(job.Fit, func(*wire.Mesh, *job.Party) error { return nil })
}

func own(_, person int) float64 { return float64(person) }

func upTo(n int) []int {
	people := make([]int, n)
	for i := range people {
		people[i] = i
	}
	return people
}

// share runs in shares or, for odd seeds, in the twin that traps overflow.
func share(seed uint64, parties int) func(mpc.Config) *mpc.Party {
	if seed%2 == 0 {
		return mpc.Join
	}
	return func(c mpc.Config) *mpc.Party { return mpc.Twin(c, parties) }
}

func TestEveryColumnArrivesInTheJoinedOrder(t *testing.T) {
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 1))
		sites, everyone := 2+int(seed/2%4), upTo(1+random.IntN(60))
		s := setting{value: own, groupAt: random.IntN(sites+1) - 1, limits: lifted}
		want := slices.Clone(everyone)
		for range sites {
			absent := []float64{0, 0.1, 0.9}[random.IntN(3)]
			people := slices.DeleteFunc(slices.Clone(everyone), func(person int) bool { return person > 0 && random.Float64() < absent })
			s.people, want = append(s.people, people), slices.DeleteFunc(want, func(person int) bool { return !slices.Contains(people, person) })
		}
		if sites == 2 {
			s.people = slices.Insert(s.people, random.IntN(3), nil)
		}
		if s.groupAt >= 0 && s.people[s.groupAt] != nil {
			slices.SortStableFunc(want, func(a, b int) int { return a%3 - b%3 })
		}
		s.joiner.Share = share(seed, len(s.people))
		err := s.simulation(t).Run(job.Fit, func(_ *wire.Mesh, p *job.Party) error {
			party := s.joiner.Share(mpc.Config{Link: p.Links, Self: p.Self, Computing: job.Computing, Allowed: map[mpc.Purpose][]int{"test": {0}}})
			rows := hidden.NewRows(party, p.Hidden, nil)
			for _, site := range p.Study.DataSites() {
				person := func(_, row int) mpc.Word { return mpc.Int(s.people[site][row]) }
				var got []int
				for _, word := range party.Open("test", mpc.Concat(rows.Input(site, 2, person), party.Reshare(rows.Totals(site, 1, person))), []int{0}) {
					got = append(got, int(word.Float()))
				}
				sum := 0
				for _, person := range want {
					sum += person
				}
				if p.Self == 0 && !slices.Equal(got, slices.Concat(want, want, []int{sum})) {
					t.Errorf("seed %d: site %d's column came as %v, want %v twice and its sum", seed, site, got, want)
				}
			}
			return party.Err()
		})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

// A column's first 40 rows are joined. The others are of every kind, and must change nothing.
func TestTheCensusIsOfTheJoinedRows(t *testing.T) {
	const rows, least = 40, 3
	nan := math.NaN()
	for seed, c := range []struct {
		counts []int
		// missing counts rows with no value.
		missing int
		rare    bool
	}{
		{[]int{40}, 0, false}, {[]int{39, 1}, 0, true}, {[]int{38, 2}, 0, true}, {[]int{38, 1, 1}, 0, true},
		{[]int{37, 3}, 0, false}, {[]int{37, 1, 1, 1}, 0, false}, {[]int{20, 20}, 0, false}, {[]int{10, 10, 10, 10}, 0, false},
		{[]int{2}, 38, true}, {[]int{3}, 37, false}, {nil, 40, false}, {[]int{18, 2}, 20, true}, {[]int{17, 3}, 20, false},
	} {
		values := slices.Repeat([]float64{nan}, c.missing)
		for value, count := range c.counts {
			values = append(values, slices.Repeat([]float64{float64(value)}, count)...)
		}
		values = append(values, slices.Repeat([]float64{0, 1, 2, nan}, 10)...)
		s := setting{people: [][]int{upTo(rows), upTo(2 * rows), nil}, groupAt: -1, limits: lifted}
		s.value = func(site, person int) float64 { return []float64{float64(person), values[person]}[site] }
		s.limits.MinIndicatorRows, s.joiner.Share = least, share(uint64(seed), 3)
		parties, err := s.join(t)
		if (err != nil) != c.rare || c.rare && !strings.Contains(err.Error(), `"x1" sets fewer than 3 rows apart`) {
			t.Errorf("%v: got the error %v", c, err)
		}
		if c.rare {
			continue
		}
		// The bound is exact for a flag with no missing value, but for the ladder's step.
		got, want := parties[1].Hidden.Entropy, release.Entropy(c.counts...)
		if len(c.counts) < 2 {
			want = release.Unlimited
		}
		if got > want || got < want/1.19 && len(c.counts) == 2 && c.missing == 0 || got < want/2 {
			t.Errorf("%v: the entropy is %v, and was given as %v", c, want, got)
		}
	}
}

// overheard returns the slots of the anchor that its matcher finds to be joined, and how many tags it finds in common.
func overheard(t *testing.T, sim *jobtest.Simulation, s *setting) (joined []int32, common int) {
	matcher := &eavesdropper{}
	s.joiner.Share = func(c mpc.Config) *mpc.Party {
		if c.Self == 2 {
			matcher.Link, c.Link = c.Link, matcher
		}
		return mpc.Join(c)
	}
	sim.Join = func(p *job.Party) error { return s.joiner.Join(p, len(p.IDs)) }
	if err := sim.Run(job.Fit, func(*wire.Mesh, *job.Party) error { return nil }); err != nil {
		t.Fatal(err)
	}
	tags := slices.DeleteFunc(matcher.heard, func(message []byte) bool { return len(message) < 16*len(s.people[1]) })
	for tag := range slices.Chunk(tags[0], 16) {
		common += bytes.Count(tags[1], tag)
	}
	h := sim.Parties[2].Hidden
	return h.Orders[0][:h.Rows], common
}

type eavesdropper struct {
	mpc.Link
	heard [][]byte
}

func (e *eavesdropper) Receive(from int) ([]byte, error) {
	message, err := e.Link.Receive(from)
	e.heard = append(e.heard, bytes.Clone(message))
	return message, err
}

// zeros gives every pair the same key each time.
type zeros struct{}

func (zeros) Read(b []byte) (int, error) {
	clear(b)
	return len(b), nil
}

// The matcher knows the slot of the one person whom both sites have. That must be uniform, whoever it is.
func TestAMatchersSlotsSayNothingOfWho(t *testing.T) {
	for _, entropy := range []io.Reader{nil, zeros{}} {
		s := &setting{people: [][]int{upTo(4), {2, 7, 8, 9}, nil}, value: own, groupAt: -1, limits: lifted, joiner: hidden.Joiner{Entropy: entropy}}
		sim, seen := s.simulation(t), map[int32]int{}
		for range 80 { // a slot is missed with a chance of 4e-10
			joined, _ := overheard(t, sim, s)
			seen[joined[0]]++
		}
		if uniform := len(seen) == 4; uniform != (entropy == nil) {
			t.Errorf("with the keys from %T, the slots were %v", entropy, seen)
		}
	}
}

func TestFillersBlurTheOverlapOfTwoOtherSites(t *testing.T) {
	counts := map[int]bool{}
	for range 10 {
		s := &setting{people: [][]int{upTo(50), upTo(70)[20:], upTo(25)}, value: own, groupAt: -1, limits: lifted}
		sim := s.simulation(t)
		_, first := overheard(t, sim, s)
		if _, again := overheard(t, sim, s); again != first || first < 30 || first > 80 {
			t.Errorf("of 30 ids in common, the matcher counted %d and then %d", first, again)
		}
		counts[first] = true
	}
	if len(counts) < 3 {
		t.Errorf("ten pairs of sites with the same ids showed the counts %v", counts)
	}
}

func TestBadIDsAreNamed(t *testing.T) {
	for want, spoil := range map[string]func(id string) string{
		"b and a write some of their shared ids with different spacing": func(id string) string { return strings.Replace(id, " 7", "\u00a07", 1) },
		"too little overlap: 0 ids":                                     strings.ToUpper,
	} {
		sim := setting{people: [][]int{upTo(9), upTo(9), nil}, value: own, groupAt: -1, limits: lifted}.simulation(t)
		for i, id := range sim.Parties[1].IDs {
			sim.Parties[1].IDs[i] = spoil(id)
		}
		if err := sim.Run(job.Fit, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEveryDisclosureIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../../docs/privacy.md")
	if err != nil {
		t.Fatal(err)
	}
	toHelper := map[mpc.Purpose]bool{}
	s := setting{people: [][]int{upTo(9), upTo(9), nil}, value: own, limits: lifted}
	s.joiner.Share = func(c mpc.Config) *mpc.Party {
		for why, parties := range c.Allowed {
			if c.Self == 2 {
				toHelper[why] = slices.Contains(parties, 2)
			}
		}
		return mpc.Join(c)
	}
	if _, err := s.join(t); err != nil {
		t.Fatal(err)
	}
	for why, told := range toHelper {
		if !bytes.Contains(page, []byte("\n| "+why+" |")) {
			t.Errorf("%q has no row", why)
		}
		if told != slices.Contains([]mpc.Purpose{"tags", "places", "count", "small cells"}, why) {
			t.Errorf("whether %q goes to the helper is %v", why, told)
		}
	}
}
