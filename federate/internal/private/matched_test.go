package private

import (
	"crypto/cipher"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/riata"
	"example.com/riata/federate/internal/hidden"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/job/jobtest"
	"example.com/riata/federate/study"
	"example.com/riata/internal/mpc"
	"example.com/riata/internal/wire"
)

// hide makes a study whose sites have the given rows of a table, of which each has the id of its number.
func hide(t *testing.T, e example, joiner hidden.Joiner, has func(site, row int) bool) *jobtest.Simulation {
	e.roles.ID, e.limits.MaxBitShare = "id", 1e9
	joined := e
	joined.roles.ID = ""
	parts, ids := make([]*riata.Data, max(3, e.sites)), make([][]string, max(3, e.sites))
	for site := range e.sites {
		parts[site] = e.divide(rowsOf(joined.joined(t), func(row int) bool { return has(site, row) }))[site]
		for row := range e.table.Rows() {
			if has(site, row) {
				ids[site] = append(ids[site], fmt.Sprint(row))
			}
		}
	}
	sim := jobtest.New(t, study.Study{Matching: study.Hidden, Roles: e.roles, Options: e.options}, parts...)
	for site, p := range sim.Parties {
		p.Approval.Limits, p.IDs = e.limits, ids[site]
	}
	sim.Join = func(p *job.Party) error { return joiner.Join(p, len(p.IDs)) }
	return sim
}

func TestMatchedFramesAreThoseOfTheJoinedRows(t *testing.T) {
	joined := func(row int) bool { return row%3 > 0 }
	table := simulated(90, 12, 1, 31)
	for k, change := range []func(row int, x float64) float64{
		func(_ int, x float64) float64 { return 1e140 * x },
		func(_ int, x float64) float64 { return 1e-140 * x },
		func(_ int, x float64) float64 { return 1e12 + x },
		func(row int, x float64) float64 { return []float64{1e8, x, x}[row%3] },
		func(row int, x float64) float64 { return []float64{x / 1e8, x, x}[row%3] },
		func(row int, x float64) float64 { return []float64{x, math.NaN()}[row%5/4] },
	} {
		edited(table, fmt.Sprint("x", k), change)
	}
	for _, noIntercept := range []bool{false, true} {
		e := example{table: table, roles: plain, options: lambda(0.1), sites: 2}
		e.options.NoIntercept = noIntercept
		for _, protocol := range []Protocol{e.twin(), {}} {
			sim := hide(t, e, hidden.Joiner{Share: protocol.join}, func(site, row int) bool { return site == 0 || joined(row) })
			err := sim.Run(job.Fit, func(mesh *wire.Mesh, p *job.Party) error {
				f := &fit{session: protocol.begin(mesh.Context(), p)}
				if err := f.take(f.agreePlan, f.orderRows, f.agreeFrames); err != nil || p.Self > 0 {
					return err
				}
				for j, values := range p.Data.Dense {
					var own []float64
					for row, v := range values {
						if joined(row) {
							own = append(own, v)
						}
					}
					if got, want := f.frames[j], f.ownFrame(own); got.unit != want.unit || got.center != want.center {
						t.Errorf("with no intercept %v, column %d has the frame %+v, want %+v", noIntercept, j, got, want)
					}
				}
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
		}
	}
}

// twins returns a table in which rows 2k and 2k+1 are alike.
func twins() example {
	e := lookalikes(study.Columns, 2)[0]
	rows := make([]int, 2*e.table.Rows())
	for i := range rows {
		rows[i] = i / 2
	}
	e.table = jobtest.Rows(e.table, rows)
	return e
}

// compareMatchings has an observer hold both of each pair of twins, and the other site one: the first, or else either.
func compareMatchings(t *testing.T, observer int, newStream streams) error {
	e := twins()
	var views [2][3]*transcript
	for k := range views {
		for run := range views[k] {
			seen := &transcript{}
			protocol := watched(seen, observer, byte(1+run+3*k), newStream)
			joiner := hidden.Joiner{Share: protocol.join, Entropy: rand.NewChaCha8([32]byte{})}
			sim := hide(t, e, joiner, func(site, row int) bool { return site == observer || row%2 == k*(row/2%3%2) })
			if _, err := sim.Fit(protocol); err != nil {
				t.Fatal(err)
			}
			views[k][run] = seen
		}
	}
	return errors.Join(leak(views[0], views[1]), leak(views[1], views[0]))
}

func TestNoSitesViewTellsWhoMatched(t *testing.T) {
	t.Parallel()
	for _, observer := range []int{0, 1} {
		if err := compareMatchings(t, observer, nil); err != nil {
			t.Errorf("site %d: %v", observer, err)
		}
	}
}

func TestComparingMatchingsFindsARemovedOrReusedMask(t *testing.T) {
	t.Parallel()
	for _, reused := range []bool{false, true} {
		spoilt := func(key []byte) cipher.Stream {
			return &spoiltStream{Stream: mpc.NewStream(key), key: key, reused: reused}
		}
		if err := compareMatchings(t, 0, spoilt); err == nil || !strings.Contains(err.Error(), "tells the inputs apart") {
			t.Errorf("with reused %v: %v", reused, err)
		}
	}
}
