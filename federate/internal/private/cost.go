package private

import "math"

// A cost is what some work asks of the parties. Its bytes are those that they all send, and its memory is each one's.
type cost struct {
	bytes, memory, rounds float64
}

// busiestShare is about the dealer's part of the bytes, which is the greatest.
const busiestShare = 0.46

func (c cost) plus(more cost, times float64) cost {
	return cost{c.bytes + times*more.bytes, c.memory + times*more.memory, c.rounds + times*more.rounds}
}

// effort weighs rounds against bytes, as does a link of 160 Mbit/s with a delay of 25 ms.
func (c cost) effort() float64 { return c.bytes + 500e3*c.rounds }

// What the steps cost. Tests hold the estimate to the traffic of real fits.
const (
	// productBytes is for a value that is reshared or shortened, and shareBytes is what it takes to hold.
	productBytes, shareBytes = 48, 32
	// These are for each term: in an iteration, in a certificate, in a new metric, and in that if it has a ridge.
	iterationBytes, certificateBytes, adoptionBytes, dampingBytes = 250, 1100, 900, 2000
	// scaleBytes is for each column of a new metric.
	scaleBytes = 8000
	// The rounds of an iteration but for its resolvent, of a certificate, and of a metric but for its inverses.
	iterationRounds, certificateRounds, metricRounds = 4, 22, 16
)

// A passCost is what a loss costs for each row: for a gradient, for a held-out score, for a curvature, and for each column of that.
type passCost struct{ gradient, score, curvature, column, rounds float64 }

func (p *plan) passCost() (c passCost) {
	switch family := p.family(); {
	case family.Squared:
		return c
	case family.Survival:
		c = passCost{4400, 2700, 2400, 5 * productBytes, 75}
	case family.Labelled:
		c = passCost{1650, 0, 2 * productBytes, productBytes, 30}
	default:
		c = passCost{850, 0, 2 * productBytes, productBytes, 22}
	}
	if p.wide() {
		const rootBytes = 4500
		c.curvature, c.column = c.curvature+rootBytes, c.column+productBytes
	}
	return c
}

// byRows reports whether a resolvent is likely to work on all the rows at once, and thinRows counts the rows of the groups
// that it works on alone.
func (p *plan) byRows(t *terms) bool { return p.rows < t.commons }

func (p *plan) thinRows(t *terms) (rows int) {
	for _, g := range p.groups {
		if p.wide() && g.Rows < t.owns {
			rows += g.Rows
		}
	}
	return rows
}

// stepping returns the cost of so many iterations of some tasks, and of the gradient that follows.
func (p *plan) stepping(tasks []*task, iterations int) (c cost) {
	stages := 1
	for _, t := range tasks {
		products := 0
		switch thin := p.thinRows(t.terms); {
		case p.byRows(t.terms):
			products, stages = 2*p.rows, max(stages, 3)
		case thin > 0:
			products, stages = t.commons+2*thin, 4
		case t.owns > 0:
			products, stages = t.commons, max(stages, 2)
		}
		c.bytes += float64(iterations*(len(t.list)*iterationBytes+products*productBytes)+len(t.list)*certificateBytes) + float64(p.rows)*p.passCost().gradient
		if p.wide() {
			c.bytes += float64(2 * productBytes * (p.rows + len(t.ownAt)))
		}
	}
	c.rounds = float64(iterations*(iterationRounds+stages)+certificateRounds) + p.passCost().rounds
	return c
}

// measuring returns that of a metric for each team.
func (p *plan) measuring(teams []team) cost {
	pass, slabs := p.passCost(), math.Ceil(float64(len(teams))/float64(p.teamsInSlab()))
	var bytes, ownEntries, commonEntries float64
	for _, tasks := range teams {
		t := tasks[0]
		products, inverted := 0, 0
		for _, g := range p.groups {
			size := t.owns
			switch {
			case p.byRows(t.terms):
				products, size = products+g.Rows*(t.commons+t.owns), 0
			case p.wide():
				size = min(size, g.Rows)
				products += min(g.Rows, p.width())*(t.commons+t.owns) + size*(size/2+2*t.commons)
			default:
				products += size * (p.width() + size/2 + 3*t.commons)
			}
			inverted += size * size
		}
		shared := min(p.rows, t.commons)
		ownEntries, commonEntries = ownEntries+float64(inverted), commonEntries+float64(shared*shared)
		bytes += float64((products+shared*shared)*productBytes+len(tasks)*len(t.list)*adoptionBytes+len(p.dampedAmong(tasks))*dampingBytes) +
			float64(p.rows)*(pass.curvature+pass.column*float64(p.width()))
		if !p.family().Squared || t.metric == nil {
			bytes += float64(p.width() * scaleBytes)
		}
	}
	return cost{bytes: bytes, rounds: slabs * (metricRounds + pass.rounds/4)}.plus(inverting(ownEntries/slabs), slabs).plus(inverting(commonEntries/slabs), slabs)
}

// inverting returns the cheapest cost of inverting matrices of so many entries in all.
func inverting(entries float64) cost {
	if halvingPays(entries) {
		return halving(entries).plus(inverting(entries/4), 2)
	}
	return refining(entries)
}

// refining is that of Newton's method alone, and halving is what inverting by halves adds to the halves' own.
func refining(entries float64) cost {
	const steps = 13
	return cost{bytes: entries * steps * productBytes, rounds: steps * min(entries, 1)}
}

func halving(entries float64) cost { return cost{bytes: entries * productBytes * 3 / 4, rounds: 4} }

// halvingPays reports whether that is the lesser effort. It also takes far less arithmetic.
func halvingPays(entries float64) bool {
	return halving(entries).plus(refining(entries/4), 2).effort() < refining(entries).effort()
}
