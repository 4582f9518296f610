package score

// Pairs holds, for each row, the weight of the comparable pairs that it is in, and of those that are ranked rightly.
// Each pair is counted at both its rows. They give a ranking score's variance, as well as its value.
type Pairs struct{ Right, All []float64 }

// NewPairs returns room for so many rows.
func NewPairs(rows int) Pairs { return Pairs{make([]float64, rows), make([]float64, rows)} }

// AddLabelled adds the pairs of AUC among the given rows. Y may be a share of events.
func (p Pairs) AddLabelled(o *Outcome, rows []int, eta []float64) {
	ranks, levels := o.ranks(eta, rows)
	// These hold the weight below each rank.
	events, others := make([]float64, levels+1), make([]float64, levels+1)
	for k, i := range rows {
		events[ranks[k]+1] += o.Weights[i] * o.Y[i]
		others[ranks[k]+1] += o.Weights[i] * (1 - o.Y[i])
	}
	for rank := range levels {
		events[rank+1] += events[rank]
		others[rank+1] += others[rank]
	}
	for k, i := range rows {
		below, above := (others[ranks[k]]+others[ranks[k]+1])/2, events[levels]-(events[ranks[k]]+events[ranks[k]+1])/2
		p.Right[i] += o.Weights[i] * (o.Y[i]*below + (1-o.Y[i])*above)
		p.All[i] += o.Weights[i] * (o.Y[i]*others[levels] + (1-o.Y[i])*events[levels])
	}
}

// AddTimed adds the pairs of Concordance among the given rows.
func (p Pairs) AddTimed(o *Outcome, rows []int, eta []float64) {
	ranks, levels := o.ranks(eta, rows)
	atRisk, events, count := make(fenwick, levels+1), make(fenwick, levels+1), 0
	// A row outlasts the events that are compared between its joining and its leaving.
	outlast := func(k int, sign float64) {
		i, all := rows[k], events.below(levels)
		p.Right[i] += sign * o.Weights[i] * (all - (events.below(ranks[k])+events.below(ranks[k]+1))/2)
		p.All[i] += sign * o.Weights[i] * all
	}
	for _, step := range o.sweep(rows) {
		rank, i := ranks[step.row], rows[step.row]
		switch w := o.Weights[i]; {
		case step.kind == leave:
			atRisk.add(rank, -w)
			outlast(step.row, 1)
			count--
		case step.kind != compare:
			atRisk.add(rank, w)
			outlast(step.row, -1)
			count++
		case count > 0:
			events.add(rank, w)
			p.Right[i] += w * (atRisk.below(rank) + atRisk.below(rank+1)) / 2
			p.All[i] += w * atRisk.below(levels)
		}
	}
	for k := 0; k < len(rows) && o.Entry == nil; k++ {
		outlast(k, 1)
	}
}
