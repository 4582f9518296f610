package private

import (
	"bytes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/release"
	"example.com/riata/federate/study"
	"example.com/riata/internal/mpc"
	"example.com/riata/internal/wire"
)

// A transcript is all that one party receives in a job.
type transcript struct {
	mpc.Link
	sizes []int
	words []uint64
}

func (v *transcript) Receive(from int) ([]byte, error) {
	message, err := v.Link.Receive(from)
	v.sizes = append(v.sizes, len(message))
	for word := range slices.Chunk(message, 8) {
		var padded [8]byte
		copy(padded[:], word)
		v.words = append(v.words, binary.LittleEndian.Uint64(padded[:]))
	}
	return message, err
}

// opened replaces the last term of an opening, which the others determine, by the value itself. An order has few values for
// each row, which would often agree by chance, so it counts as one word.
func (v *transcript) opened(why mpc.Purpose, values []mpc.Word) {
	v.words = v.words[:len(v.words)-2*len(values)]
	if why == openShuffled {
		digest := sha256.Sum256(fmt.Append(nil, values))
		v.words = append(v.words, binary.LittleEndian.Uint64(digest[:]))
		return
	}
	for _, value := range values {
		v.words = append(v.words, math.Float64bits(value.Float()))
	}
}

type streams func(key []byte) cipher.Stream

// watched records a party's transcript. All the randomness that the party knows is the same in every run: its own, and
// the key from its neighbour. The rest depends on run. A join and a fit have different keys.
func watched(seen *transcript, observer int, run byte, newStream streams) Protocol {
	var sessions [4]byte
	return Protocol{join: func(config mpc.Config) *mpc.Party {
		sessions[config.Self]++
		seed := [32]byte{byte(config.Self), sessions[config.Self]}
		known := rand.NewChaCha8(seed)
		seed[2] = run
		config.NewStream, config.Entropy = newStream, rand.NewChaCha8(seed)
		switch {
		case config.Self == observer:
			seen.Link, config.Link, config.Entropy, config.Witness = config.Link, seen, known, seen.opened
		case observer < 3 && config.Self == (observer+2)%3:
			config.Entropy = io.MultiReader(io.LimitReader(known, 32), config.Entropy)
		}
		return mpc.Join(config)
	}}
}

func observe(t *testing.T, e example, observer int, run byte, newStream streams) (*transcript, *riata.Model) {
	seen := &transcript{}
	model, err := e.simulation(t).Fit(watched(seen, observer, run, newStream))
	if err != nil {
		t.Fatal(err)
	}
	return seen, model
}

// leak looks for anything that the observer could compute, and that is steady over runs but differs
// between the inputs: a word, or the sum, difference or exclusive or of any two words. Two words have a
// steady difference exactly when they change alike from run to run, so a hash table finds every such pair.
func leak(a, b [3]*transcript) error {
	for _, other := range slices.Concat(a[1:], b[:]) {
		if !slices.Equal(other.sizes, a[0].sizes) {
			return errors.New("the messages' sizes differ")
		}
	}
	minus, xor := func(x, y uint64) uint64 { return x - y }, func(x, y uint64) uint64 { return x ^ y }
	for _, relation := range []struct {
		combine func(x, y uint64) uint64
		sign    uint64
	}{{minus, 1}, {minus, 1<<64 - 1}, {xor, 1}} {
		// The entry for no change at all pairs a steady word with zero.
		first := map[[2]uint64][2]uint64{{}: {}}
		for i, word := range a[0].words {
			change := [2]uint64{relation.combine(a[1].words[i], word), relation.combine(a[2].words[i], word)}
			sign := relation.sign
			earlier, found := first[[2]uint64{sign * change[0], sign * change[1]}]
			if found && relation.combine(sign*word, earlier[0]) != relation.combine(sign*b[0].words[i], earlier[1]) {
				return fmt.Errorf("word %d of %d tells the inputs apart", i, len(a[0].words))
			}
			if !found {
				first[change] = [2]uint64{word, b[0].words[i]}
			}
		}
	}
	return nil
}

// lookalikes returns two studies with the same results. The second has its rows in another order, so
// other groups too, and a column that stays out of the model is shuffled, so other moments.
func lookalikes(split study.Split, sites int) (pair [2]example) {
	for k := range pair {
		pair[k] = example{
			table: simulated(120, 4, 4, 13), split: split, sites: sites, limits: study.Limits{MinRows: 30},
			roles: grouped, options: riata.Options{Lambdas: []float64{1.2}, Taus: []riata.Float{4}, GroupIntercepts: riata.None, Tolerance: 1e-8},
		}
	}
	for _, c := range pair[1].table.Columns {
		slices.Reverse(c.Values)
		slices.Reverse(c.Codes)
	}
	slices.Reverse(column(pair[1].table, "x2")[:2])
	return pair
}

func compareViews(t *testing.T, pair [2]example, observer int, newStream streams) error {
	var views [2][3]*transcript
	var models [2]*riata.Model
	for k, e := range pair {
		for run := range views[k] {
			views[k][run], models[k] = observe(t, e, observer, byte(1+run+3*k), newStream)
		}
	}
	if a, b := models[0], models[1]; len(a.Common.Index) == 0 || a.Iterations != b.Iterations || !slices.Equal(a.Common.Index, b.Common.Index) {
		t.Fatalf("the results should be the same, and not empty: %+v and %+v", a.Solution, b.Solution)
	}
	return errors.Join(leak(views[0], views[1]), leak(views[1], views[0]))
}

// The budget rounds this model, and must not show more of it on the way.
func TestNoViewTellsEqualRoundedResultsApart(t *testing.T) {
	t.Parallel()
	pair := lookalikes(study.Columns, 2)
	for k := range pair {
		pair[k].guarded, pair[k].limits.MaxBitShare = true, 0.12
	}
	if m, err := pair[0].fit(t); err != nil || !slices.ContainsFunc(m.Notes, func(n riata.Note) bool { return n.Kind == release.NoteRounded }) {
		t.Fatalf("the model should be rounded: %+v, %v", m, err)
	}
	for observer := range 3 {
		if err := compareViews(t, pair, observer, nil); err != nil {
			t.Errorf("party %d: %v", observer, err)
		}
	}
}

// A listener keeps the lists of counts that a party is sent.
type listener struct {
	mpc.Link
	counts [][]int
}

func (l *listener) Receive(from int) ([]byte, error) {
	message, err := l.Link.Receive(from)
	var counts []int
	if json.Unmarshal(message, &counts) == nil {
		l.counts = append(l.counts, counts)
	}
	return message, err
}

// The plan is the table of groups by folds, so a check would give the helper a cell of one person.
func TestRouteThroughTheTableOfGroupsByFolds(t *testing.T) {
	table := edited(simulated(120, 3, 2, 15), "x2", func(i int, _ float64) float64 { return float64(min(1, i%2*i/119+(1-i%2)*(i/60))) })
	hear := func(limits study.Limits) ([][]int, error) {
		e := example{table: table, roles: riata.Roles{Outcomes: []string{"y"}, Group: "g", Fold: "x2"}, sites: 2, limits: limits}
		helper := &listener{}
		protocol := Protocol{join: func(config mpc.Config) *mpc.Party {
			if config.Self == 2 {
				helper.Link, config.Link = config.Link, helper
			}
			return mpc.Join(config)
		}}
		err := e.simulation(t).Run(job.Check, func(_ *wire.Mesh, p *job.Party) error {
			if p.Data != nil {
				if err := protocol.Screen(p); err != nil {
					return err
				}
			}
			return protocol.Check(p)
		})
		return helper.counts, err
	}
	if counts, err := hear(study.Limits{MinFoldRows: -1}); err != nil || len(counts) != 1 || !slices.Equal(counts[0], []int{30, 30, 59, 1}) {
		t.Errorf("with the guard off, the helper heard %v and %v", counts, err)
	}
	counts, err := hear(study.Limits{})
	refused(t, err, `a fold of "x2" has fewer than 5 rows of a group`)
	if counts != nil {
		t.Errorf("by default, the helper heard %v", counts)
	}
}

func TestNoViewTellsEqualResultsApart(t *testing.T) {
	t.Parallel()
	for _, study := range []struct {
		split     study.Split
		sites     int
		observers []int
	}{{study.Columns, 4, []int{0, 1, 2, 3}}, {study.Columns, 2, []int{2}}, {study.Rows, 2, []int{0, 1, 2}}} {
		for _, observer := range study.observers {
			if err := compareViews(t, lookalikes(study.split, study.sites), observer, nil); err != nil {
				t.Errorf("%d sites by %s, party %d: %v", study.sites, study.split, observer, err)
			}
		}
	}
}

// A spoiltStream leaves out its first mask, or gives every mask from its start.
type spoiltStream struct {
	cipher.Stream
	key    []byte
	reused bool
	draws  int
}

func (s *spoiltStream) XORKeyStream(dst, src []byte) {
	s.draws++
	if s.reused {
		s.Stream = mpc.NewStream(s.key)
	}
	if s.reused || s.draws > 1 {
		s.Stream.XORKeyStream(dst, src)
	}
}

func TestComparingViewsFindsARemovedOrReusedMask(t *testing.T) {
	for _, reused := range []bool{false, true} {
		err := compareViews(t, lookalikes(study.Columns, 3), 1, func(key []byte) cipher.Stream {
			return &spoiltStream{Stream: mpc.NewStream(key), key: key, reused: reused}
		})
		if err == nil || !strings.Contains(err.Error(), "tells the inputs apart") {
			t.Errorf("with reused %v: %v", reused, err)
		}
	}
}

// traffic returns what each party receives in a fit that is stopped after so many iterations.
func traffic(t *testing.T, e example, iterations int) [3]transcript {
	var seen [3]transcript
	e.options.MaxIterations, e.options.Tolerance = iterations, 1e-8
	_, err := e.simulation(t).Fit(Protocol{join: func(config mpc.Config) *mpc.Party {
		seen[config.Self].Link, config.Link = config.Link, &seen[config.Self]
		return mpc.Join(config)
	}})
	if err == nil || !strings.Contains(err.Error(), "did not converge") {
		t.Fatalf("got %v", err)
	}
	return seen
}

// untilCheckpoint drops the last pass bits, which a party may not read before another has stopped the job.
func untilCheckpoint(v transcript) []int {
	sizes := v.sizes
	for len(sizes) > 0 && sizes[len(sizes)-1] <= 32 {
		sizes = sizes[:len(sizes)-1]
	}
	return sizes
}

func TestMessageSizesDependOnPublicValuesOnly(t *testing.T) {
	e := example{roles: grouped, options: riata.Options{Lambdas: []float64{0.1, 0.05}, Folds: 3}}
	bothSplits(t, "sizes", e, func(t *testing.T, e example) {
		var seen [2][3]transcript
		for k, seed := range []uint64{0, 4} { // whose pilots have the same pass bits, which are public
			e.table = simulated(180, 5, 3, seed)
			slices.Reverse(column(e.table, "y")[:180*k])
			seen[k] = traffic(t, e, 6)
		}
		for party := range 3 {
			if !slices.Equal(untilCheckpoint(seen[0][party]), untilCheckpoint(seen[1][party])) {
				t.Errorf("party %d can tell the tables apart", party)
			}
		}
	})
}

func TestBytesPerIterationDoNotGrowWithRows(t *testing.T) {
	var bytes [2]int
	for k, rows := range []int{200, 20_000} {
		e := example{table: simulated(rows, 6, 2, 14), roles: grouped, options: lambda(0.05)}
		bytes[k] = total(untilCheckpoint(traffic(t, e, 12)[1])) - total(untilCheckpoint(traffic(t, e, 6)[1]))
	}
	if bytes[0] <= 0 || bytes[0] != bytes[1] {
		t.Errorf("six iterations take %v bytes", bytes)
	}
}

func TestEveryDisclosureIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../../docs/privacy.md")
	if err != nil {
		t.Fatal(err)
	}
	const helper = 2
	toHelper := []mpc.Purpose{openPlan, openWeights, openPrecision, openPass, openLimit, openSteps, openShuffled}
	for why, parties := range (audience{everyone: []int{0, 1, helper}, sites: []int{0, 1}, rowSplit: true}).disclosures() {
		if !bytes.Contains(page, []byte("\n| "+why+" |")) {
			t.Errorf("%q has no row", why)
		}
		if slices.Contains(parties, helper) != slices.Contains(toHelper, why) {
			t.Errorf("%q goes to %v", why, parties)
		}
	}
}
