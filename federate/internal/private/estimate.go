package private

import (
	"fmt"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/internal/hidden"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/release"
	"example.com/riata/federate/study"
	"example.com/riata/internal/levels"
)

// This file estimates a whole job before it starts, by taking stand-ins for its tasks through the solver's own schedule.

// A pace lists the share of some tasks that typically take each step. The truth is known only afterwards.
type pace []float64

// paces returns those of a search's tasks, of a pilot or an empty model, and of the model that is released.
func (p *plan) paces() (search, rough, final pace) {
	steps := func(n int) pace { return slices.Repeat(pace{1}, n) }
	switch {
	case p.family().Squared && p.wide():
		return pace{1, 0.9, 0.6, 0.35, 0.15}, steps(3), steps(5)
	case p.family().Squared && len(p.groups) == 1:
		return pace{1, 0.6, 0.1}, steps(2), steps(2)
	case p.family().Squared:
		return pace{1, 0.8, 0.35, 0.1, 0.03}, steps(2), steps(4)
	case p.thin():
		return pace{1, 1, 1, 0.7, 0.4, 0.2, 0.1}, steps(5), steps(8)
	}
	return pace{1, 1, 0.9, 0.4, 0.1}, steps(5), steps(6)
}

// solving returns the cost of solveWithin, but for any first metric that tasks under squared loss share.
func (p *plan) solving(tasks []*task, steps pace) cost {
	var course descent
	for _, t := range tasks {
		t.metric = &metric{}
	}
	c, done := p.stepping(tasks[:1], 0), 0
	for step, share := range steps {
		left := tasks[len(tasks)-int(math.Ceil(share*float64(len(tasks)))):]
		left[0].iterations = done
		if teams := p.due(left, course, step); teams != nil {
			c, course.unmeasured = c.plus(p.measuring(teams), 1), 0
		}
		next := p.nextCheckpoint(done, tasks[0].searching)
		price := p.stepping(left, next-done)
		c, done = c.plus(price, 1), next
		course.calm, course.unmeasured = course.calm+1, course.unmeasured+price.effort()
	}
	return c
}

// solvingOne does so for a lone task.
func (p *plan) solvingOne(model *terms, warm bool, steps pace) cost {
	t, first := &task{problem: &problem{terms: model}, warm: warm}, cost{}
	if p.family().Squared && !warm {
		first = p.measuring([]team{{t}})
	}
	return p.solving([]*task{t}, steps).plus(first, 1)
}

// searching returns the cost of cross-validating the models. The limits often need each lambda on all rows too.
func (p *plan) searching(models []*terms, steps pace) cost {
	var problems []*problem
	all := 0
	for _, t := range models {
		all += len(t.list)
		for range p.folds + 1 {
			problems = append(problems, &problem{terms: t})
		}
	}
	lambdas := p.pathLength() + p.looksAhead(all)
	size := p.batchSize(all, lambdas)
	var tasks []*task
	for range size {
		for _, one := range problems {
			tasks = append(tasks, &task{problem: one, warm: true, searching: true})
		}
	}
	const scoringRounds, workingVectors = 120, 60
	batch := p.solving(tasks, steps).plus(cost{bytes: float64(len(tasks)*p.rows) * p.passCost().score, rounds: scoringRounds}, 1)
	c := cost{bytes: batch.bytes * float64(lambdas) / float64(size), rounds: batch.rounds * math.Ceil(float64(lambdas)/float64(size))}
	metrics := len(tasks)
	if p.family().Squared {
		// Each view has a first metric for each band, with deviations and without.
		var first []team
		for _, t := range slices.CompactFunc(slices.Clone(models), func(a, b *terms) bool { return a.owns == b.owns }) {
			first = append(first, team{{problem: &problem{terms: t}}})
		}
		metrics = (p.folds + 1) * len(stiffnessEdges)
		c = c.plus(p.measuring(slices.Repeat(first, metrics)), 1)
		c.bytes += float64(lambdas*(p.folds+1)*all) * adoptionBytes
		metrics += len(tasks) / teamSize
	} else {
		c.memory = workingVectors * float64(min(len(tasks)*p.rows, max(p.rows, slabRows))) * shareBytes
	}
	c.memory += float64(workingVectors*(p.folds+1)*size*all+metrics*p.metricEntries()) * shareBytes
	return c
}

// preparing returns the cost of joining, sharing and standardising the table.
func (p *plan) preparing(site *job.Party) (c cost) {
	width, shared := float64(p.width()), float64(p.sharedWidth())
	groups, views, cells := float64(len(p.groups)), float64(p.folds+1), float64(len(p.groups)*p.cellsPerGroup())
	const columnBytes, fixedRounds = 14000, 260 // for each column in each view and group, and for standardising and releasing
	c = cost{rounds: fixedRounds, bytes: (views + groups) * width * columnBytes}
	table := float64(p.rows) * shared
	switch {
	case site.Hidden != nil:
		bytes, rounds := hidden.Traffic(site, p.sharedWidth()-p.width())
		c = c.plus(cost{bytes, table * shareBytes, rounds}, 1)
	case site.Study.Split == study.Columns && cells > 1:
		c = c.plus(cost{bytes: table * 2 * productBytes, memory: table * shareBytes}, 1)
	case site.Study.Split == study.Columns || p.keepsRows():
		c = c.plus(cost{bytes: table * productBytes / 3, memory: table * shareBytes}, 1)
	}
	// Standardising a view takes a few products for each entry, and a few copies while it lasts.
	if p.keepsRows() {
		c.bytes += views * table * 3 * productBytes
		c.memory += (2*views + 6) * table * shareBytes
	} else {
		entries := groups * width * width
		c.bytes += ((2*views-1)*entries*8 + cells*shared*shared/2) * productBytes
		c.memory += ((2*views+8)*entries + cells*shared*shared/2) * shareBytes
	}
	if p.weighted() {
		const weighingBytes, weighingRounds = 5000, 150
		c = c.plus(cost{bytes: table*(2*productBytes+views*2*productBytes) + float64(p.rows)*weighingBytes, rounds: weighingRounds}, 1)
	}
	if p.family().Survival {
		const swapBytes, swapRounds = 160, 2.5
		doublings := math.Ceil(math.Log2(float64(p.rows)))
		c.bytes += float64(p.rows) * (doublings*doublings*swapBytes/2 + views*p.passCost().gradient)
		c.rounds += doublings * doublings * swapRounds
	}
	return c
}

func (p *plan) cost(site *job.Party) cost {
	c := p.preparing(site)
	search, rough, final := p.paces()
	var models []*terms
	for _, tau := range p.taus {
		models = append(models, p.termsAt(tau))
	}
	if p.groupIntercepts() || p.shifted() {
		free := slices.DeleteFunc(slices.Clone(models[0].list), func(t term) bool { return t.factor > 0 })
		c = c.plus(p.solvingOne(p.index(free), false, rough), 1)
	}
	if p.randomLevels() && p.options.Rho == nil {
		// Each estimate searches a grid, and each pilot is a pooled lasso.
		grid, pilots := cost{bytes: 600e3, rounds: 120}, float64(levels.Pilots)
		if !p.family().Squared {
			const groupBytes = 700e3
			grid.bytes, pilots = grid.bytes+groupBytes*float64(len(p.groups)), pilots+1
		}
		c = c.plus(grid, levels.Pilots+1).plus(p.solvingOne(p.termsAt(math.Inf(1)), false, rough), pilots)
	}
	if p.folds > 0 {
		const choosingRounds = 250
		searches := 1.0
		if p.randomLevels() && p.options.Rho == nil && p.options.Lambdas == nil && p.family().Squared {
			searches = 1.15 // most keep their rho, and those that revise it come to 1.7
		}
		c = c.plus(p.searching(models, search), searches).plus(cost{rounds: choosingRounds}, 1)
	}
	c = c.plus(p.solvingOne(models[0], p.folds > 0, final), 1)
	// Settling ties compares every pair of groups, in each column.
	const pairBytes, workingVectors = 180, 60
	c.bytes += float64(models[0].owns*len(p.groups)*len(p.groups)) * pairBytes
	c.memory += float64(workingVectors*len(models[0].list)+6*p.metricEntries()) * shareBytes
	if !p.family().Squared {
		c.memory += workingVectors * float64(p.rows) * shareBytes
	}
	return c
}

func (c cost) String() string {
	return fmt.Sprintf("about %s from each party, in %.0f rounds (%s in all)", byteSize(busiestShare*c.bytes), math.Ceil(c.rounds/100)*100, byteSize(c.bytes))
}

func byteSize(bytes float64) string {
	if bytes < 1e9 {
		return fmt.Sprintf("%.0f MB", math.Ceil(bytes/1e6))
	}
	return fmt.Sprintf("%.1f GB", bytes/1e9)
}

const cheaper = "name fewer lambdas, taus or folds, or drop columns"

func (c cost) within(limits study.Limits) error {
	if busiestShare*c.bytes > limits.MaxTraffic*1e9 {
		return release.OverLimit("max-traffic", "the fit would send %v, and %g GB are allowed from one party; %s", c, limits.MaxTraffic, cheaper)
	}
	if c.memory > limits.MaxMemory*1e9 {
		return release.OverLimit("max-memory", "the fit would hold about %s of shares, and %g GB are allowed; %s", byteSize(c.memory), limits.MaxMemory, cheaper)
	}
	return nil
}

// forecast estimates a fit from the layout alone, so that a check can report it too.
func forecast(p *job.Party) error {
	c := outline(p).cost(p)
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
	return f.cost(f.site).within(f.limits[f.Self()])
}

// spend refuses work that would pass the limit on traffic, since the estimate may be low.
func (f *fit) spend(bytes float64) error {
	f.spent += busiestShare * bytes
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
