package private

import (
	"fmt"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/release"
	"example.com/riata/federate/study"
	"example.com/riata/internal/levels"
)

// A cost is what a fit asks of its busiest party.
type cost struct {
	bytes, memory, rounds float64
}

// What the steps cost the dealer, which sends the most. A test holds the estimate to the traffic of real fits.
const (
	wordBytes, shareBytes = 16, 32
	// termBytes is for each coefficient and iteration, and certificateBytes for each coefficient and step.
	termBytes, certificateBytes = 200, 750
	// entryBytes is for each entry of a matrix that is inverted.
	entryBytes = 200
	// The rounds of an iteration, of a step under squared loss, and of standardising and releasing.
	iterationRounds, stepRounds, fixedRounds = 5, 18, 280
)

// A passCost is what a loss's gradient costs for each row, and its curvature for each entry of the table.
type passCost struct{ rowBytes, entryBytes, rounds float64 }

func (p *plan) passCost() passCost {
	switch family := p.family(); {
	case family.Squared:
		return passCost{}
	case family.Survival:
		return passCost{2700, 80, 75}
	}
	return passCost{650, 16, 35}
}

// iterationBytes is the traffic of one iteration of one task with so many terms.
func (p *plan) iterationBytes(terms int) float64 {
	bytes := terms*(termBytes-wordBytes) + len(p.groups)*p.width()*wordBytes
	if p.wide() {
		bytes += p.rows * wordBytes
	}
	return float64(bytes)
}

// gradientBytes is that of a gradient and its certificate.
func (p *plan) gradientBytes(terms int) float64 {
	return float64(terms*certificateBytes) + float64(p.rows)*p.passCost().rowBytes
}

// metricBytes is that of one metric.
func (p *plan) metricBytes() float64 {
	const scaleBytes = 5000 // for each column
	bytes := float64(p.width())*scaleBytes + float64(p.rows*p.width())*p.passCost().entryBytes
	for _, g := range p.groups {
		size := min(g.Rows, p.width())
		bytes += float64(size * size * entryBytes)
		if p.wide() {
			bytes += float64(size * p.width() * 4 * wordBytes)
		}
	}
	return bytes
}

// stepBytes is that of so many iterations of some tasks, and of the gradient that follows.
func (p *plan) stepBytes(tasks []*task, iterations int) (bytes float64) {
	for _, t := range tasks {
		bytes += float64(iterations)*p.iterationBytes(len(t.list)) + p.gradientBytes(len(t.list))
	}
	return bytes
}

// solving returns the cost of one task that takes so many iterations, but for a metric that it shares.
func (p *plan) solving(terms int, iterations float64, searching bool) (c cost) {
	const metricRounds = 50
	c.rounds = metricRounds
	follows := p.followsZeros() && !p.family().Squared
	for step, done := 0, 0; float64(done) < iterations; step, done = step+1, p.nextCheckpoint(done, searching, follows) {
		taken := float64(p.nextCheckpoint(done, searching, follows) - done)
		c.bytes += taken*p.iterationBytes(terms) + p.gradientBytes(terms)
		c.rounds += taken*iterationRounds + stepRounds + p.passCost().rounds
		if !p.family().Squared && remeasures(step, searching) {
			c.bytes, c.rounds = c.bytes+p.metricBytes(), c.rounds+metricRounds
		}
	}
	return c
}

// iterations returns how many a fold typically takes, and a model that is released. They are known only afterwards.
func (p *plan) iterations() (fold, whole float64) {
	const thinRows = 10 // for each deviation. With fewer, many are nearly separated, and slow
	switch {
	case len(p.groups) > 1 && (p.wide() || !p.family().Squared && p.rows < thinRows*len(p.groups)*p.features):
		return 130, 280
	case p.wide():
		return 80, 130
	case len(p.groups) > 1:
		return 65, 110
	case p.family().Squared:
		return 40, 48
	}
	return 42, 84
}

// preparing returns the cost of sharing and standardising the table.
func (p *plan) preparing(rowSplit bool) cost {
	width, shared := float64(p.width()), float64(p.sharedWidth())
	groups, views, cells := float64(len(p.groups)), float64(p.folds+1), float64(len(p.groups)*p.cellsPerGroup())
	const columnBytes = 6000 // for each column, in each view and in the release
	c := cost{rounds: fixedRounds, bytes: (views + groups) * width * columnBytes}
	table := float64(p.rows) * shared
	if !rowSplit || p.keepsRows() {
		c.bytes, c.memory = c.bytes+table*wordBytes*min(cells, 3)*0.75, table*shareBytes
	}
	// Standardising a view takes a few products for each entry, and a few copies while it lasts.
	if p.keepsRows() {
		c.bytes += views * table * 3 * wordBytes
		c.memory += (2*views + 6) * table * shareBytes
	} else {
		entries := groups * width * width
		c.bytes += ((2*views-1)*entries*8 + cells*shared*shared/2) * wordBytes
		c.memory += ((2*views+8)*entries + cells*shared*shared/2) * shareBytes
	}
	if p.family().Survival {
		const swapBytes, swapRounds = 100, 2.5
		doublings := math.Ceil(math.Log2(float64(p.rows)))
		c.bytes += float64(p.rows) * (doublings*doublings*swapBytes/2 + views*p.passCost().rowBytes)
		c.rounds += doublings * doublings * swapRounds
	}
	return c
}

func (p *plan) cost(rowSplit bool) cost {
	c, views := p.preparing(rowSplit), float64(p.folds+1)
	add := func(one cost, tasks, batches float64) {
		c.bytes, c.rounds = c.bytes+one.bytes*tasks, c.rounds+one.rounds*batches
	}
	fold, whole := p.iterations()
	if p.groupIntercepts() || p.shifted() {
		add(p.solving(1+len(p.groups), fold, false), 1, 1)
	}
	if p.randomLevels() && p.options.Rho == nil {
		// Each estimate searches a grid, and each pilot is a pooled lasso.
		const searchRounds, searchBytes = 120, 300_000
		add(cost{bytes: searchBytes, rounds: searchRounds}, levels.Pilots+1, levels.Pilots+1)
		add(p.solving(p.features+1+len(p.groups), fold, false), levels.Pilots, levels.Pilots)
	}
	var sizes []int
	for _, tau := range p.taus {
		terms := p.features + 1 + len(p.groups)
		if !math.IsInf(tau, 1) {
			terms += len(p.groups) * p.features
		}
		sizes = append(sizes, terms)
	}
	all, most, lambdas := total(sizes), slices.Max(sizes), 0
	if p.folds > 0 {
		lambdas = p.pathLength() + p.looksAhead(all)
	}
	for _, terms := range sizes {
		// The limits often need each lambda on all rows too.
		add(p.solving(terms, fold, true), float64(lambdas)*(float64(p.folds)+0.5), 0)
	}
	add(p.solving(most, whole, false), 1, 1)
	// Settling ties compares every pair of groups, in each column.
	c.bytes += float64((most-p.features)*len(p.groups)) * 5 * wordBytes
	const workingVectors = 60
	size, metrics := 1, 2.0
	if p.folds > 0 {
		size, metrics = p.batchSize(all, lambdas), 2+views*float64(len(p.ladder(1).rungs))
		add(p.solving(most, whole, true), 0, math.Ceil(float64(lambdas)/float64(size)))
	}
	if p.family().Squared {
		c.bytes += metrics * p.metricBytes()
	} else {
		metrics = views * float64(size*len(p.taus))
		c.memory += workingVectors * min(metrics*float64(p.rows), float64(max(p.rows, slabRows))) * shareBytes
	}
	c.memory += (workingVectors*views*float64(size*all) + (2*metrics+8)*float64(p.metricEntries())) * shareBytes
	return c
}

func (c cost) String() string {
	return fmt.Sprintf("about %s from each party, in %.0f rounds", byteSize(c.bytes), math.Ceil(c.rounds/100)*100)
}

func byteSize(bytes float64) string {
	if bytes < 1e9 {
		return fmt.Sprintf("%.0f MB", math.Ceil(bytes/1e6))
	}
	return fmt.Sprintf("%.1f GB", bytes/1e9)
}

const cheaper = "name fewer lambdas, taus or folds, or drop columns"

func (c cost) within(limits study.Limits) error {
	if c.bytes > limits.MaxTraffic*1e9 {
		return release.OverLimit("max-traffic", "the fit would send %v, and %g GB are allowed; %s", c, limits.MaxTraffic, cheaper)
	}
	if c.memory > limits.MaxMemory*1e9 {
		return release.OverLimit("max-memory", "the fit would hold about %s of shares, and %g GB are allowed; %s", byteSize(c.memory), limits.MaxMemory, cheaper)
	}
	return nil
}

// forecast estimates a fit from the layout alone, so that a check can report it too.
func forecast(p *job.Party) error {
	c := outline(p).cost(p.Study.Split == study.Rows)
	p.Audit("estimate", c.String())
	p.Progress(riata.Progress{Stage: "estimate: " + c.String()})
	return c.within(p.Limits())
}

// A meter follows a fit's progress in lambdas, and its solver's traffic.
type meter struct {
	done, planned int
	spent         float64
}

// estimate repeats the forecast once the missing values and the fold column are known.
func (f *fit) estimate() error {
	f.planned = 1
	return f.cost(f.rowSplit).within(f.limits[f.Self()])
}

// spend refuses work that would pass the limit on traffic, since the estimate may be low.
func (f *fit) spend(bytes float64) error {
	f.spent += bytes
	if limit := f.limits[f.Self()].MaxTraffic; f.spent > limit*1e9 {
		return release.OverLimit("max-traffic", "the fit has not converged within the %g GB that are allowed; raise lambda or the tolerance, or %s", limit, cheaper)
	}
	return nil
}

func (f *fit) report(stage string) {
	f.site.Progress(riata.Progress{Stage: stage, Done: f.done, Total: f.planned})
}

// advance counts lambdas that have been certified.
func (f *fit) advance(lambdas int) {
	f.done += lambdas
	f.report("fitting in shares")
}
