package score

import (
	"cmp"
	"slices"

	"example.com/riata/internal/design"
	"example.com/riata/internal/tune"
)

// AUC returns the share of pairs of an event and a non-event in which the event has the higher
// predictor. A tie counts a half. For design.All, pairs may span groups. Y is the share of a row that is events.
func AUC(o *Outcome, held HeldOut) Func {
	everyRow := slices.Concat(held...)
	return func(g int, eta []float64) (s tune.Score) {
		rows := everyRow
		if g != design.All {
			rows = held[g]
		}
		ranks, levels := o.ranks(eta, rows)
		byRank := make([][2]float64, levels)
		for k, i := range rows {
			byRank[ranks[k]][0] += o.Weights[i] * (1 - o.Y[i])
			byRank[ranks[k]][1] += o.Weights[i] * o.Y[i]
		}
		var others, events float64
		for _, at := range byRank {
			s.Sum += at[1] * (others + at[0]/2)
			others, events = others+at[0], events+at[1]
		}
		s.Weight = others * events
		return s
	}
}

// Concordance returns Harrell's C-index: over pairs of an event and a row of its group that was at risk
// then and outlasted it, the share in which the event has the higher predictor. A tie counts a half.
func Concordance(o *Outcome, held HeldOut) Func {
	sweeps := make([][]step, len(held))
	for g, rows := range held {
		sweeps[g] = o.sweep(rows)
	}
	return held.Sum(func(g int, eta []float64) (s tune.Score) {
		ranks, levels := o.ranks(eta, held[g])
		atRisk, count := make(fenwick, levels+1), 0
		for _, step := range sweeps[g] {
			rank, w := ranks[step.row], o.Weights[held[g][step.row]]
			switch {
			case step.kind == leave:
				atRisk.add(rank, -w)
				count--
			case step.kind != compare:
				atRisk.add(rank, w)
				count++
			case count > 0:
				s.Sum += w * (atRisk.below(rank) + atRisk.below(rank+1)) / 2
				s.Weight += w * atRisk.below(levels)
			}
		}
		return s
	})
}

// A step is something that happens to a row as time runs backwards.
type step struct {
	time      float64
	kind, row int
}

// The kinds of step, in their order at one time.
const (
	leave = iota
	joinCensored
	compare
	joinEvent
)

func (o *Outcome) sweep(rows []int) []step {
	var steps []step
	for k, i := range rows {
		if o.Event[i] > 0 {
			steps = append(steps, step{o.Y[i], compare, k}, step{o.Y[i], joinEvent, k})
		} else {
			steps = append(steps, step{o.Y[i], joinCensored, k})
		}
		if o.Entry != nil {
			steps = append(steps, step{o.Entry[i], leave, k})
		}
	}
	slices.SortFunc(steps, func(a, b step) int { return cmp.Or(cmp.Compare(b.time, a.time), a.kind-b.kind) })
	return steps
}

// ranks numbers the distinct predictors of the rows from 0, ascending.
func (o *Outcome) ranks(eta []float64, rows []int) (ranks []int, levels int) {
	distinct := make([]float64, len(rows))
	for k, i := range rows {
		distinct[k] = o.link(eta, i)
	}
	slices.Sort(distinct)
	distinct = slices.Compact(distinct)
	ranks = make([]int, len(rows))
	for k, i := range rows {
		ranks[k], _ = slices.BinarySearch(distinct, o.link(eta, i))
	}
	return ranks, len(distinct)
}

// A fenwick tree holds a weight at each rank.
type fenwick []float64

func (f fenwick) add(rank int, w float64) {
	for i := rank + 1; i < len(f); i += i & -i {
		f[i] += w
	}
}

func (f fenwick) below(rank int) (sum float64) {
	for i := rank; i > 0; i -= i & -i {
		sum += f[i]
	}
	return sum
}
