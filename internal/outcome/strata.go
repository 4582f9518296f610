package outcome

import (
	"slices"
	"sync"

	"example.com/riata/internal/design"
	"example.com/riata/internal/family"
	"example.com/riata/internal/score"
	"example.com/riata/internal/tune"
)

// SetStrata gives the response each row's stratum, which is numbered from 0 and below count.
func (r *Response) SetStrata(codes []int32, count int) {
	r.Strata, r.Joint = codes, false
	groupOf := slices.Repeat([]int{-1}, count)
	for g, lo := range r.Starts[:len(r.Starts)-1] {
		for i := lo; i < r.Starts[g+1]; i++ {
			if r.Weights[i] > 0 {
				r.Joint = r.Joint || groupOf[codes[i]] >= 0 && groupOf[codes[i]] != g
				groupOf[codes[i]] = g
			}
		}
	}
}

// StratumOfRows returns each row's stratum or, where there are none, its group.
func (r *Response) StratumOfRows() (codes []int32) {
	if r.Strata != nil {
		return r.Strata
	}
	for g, lo := range r.Starts[:len(r.Starts)-1] {
		codes = append(codes, slices.Repeat([]int32{int32(g)}, r.Starts[g+1]-lo)...)
	}
	return codes
}

// stratified returns the response's loss, given one whose groups are the strata.
func (r *Response) stratified(loss func(*family.Strata) family.Coupled) family.Loss {
	if r.Joint {
		s := family.NewStrata(r.Strata, []int{0, len(r.Strata)})
		return s.Jointly(loss(s))
	}
	s := family.NewStrata(r.Strata, r.Starts)
	return s.ByGroup(loss(s))
}

// judgeStrata scores by comparisons within strata. A group's score has only those among its own rows, so where
// strata cross the groups, the whole is more than the sum of theirs.
func (r *Response) judgeStrata(s Score, held score.HeldOut, training []float64) score.Func {
	if !r.Joint {
		return r.judgeNested(s, held, training)
	}
	apart, together := *r, *r
	apart.Joint, together.Joint, together.Starts = false, false, []int{0, len(r.Strata)}
	whole := together.judgeNested(s, score.HeldOut{slices.Concat(held...)}, training)
	byGroup := sync.OnceValue(func() score.Func { return apart.judgeNested(s, held, training) })
	return func(g int, eta []float64) tune.Score {
		if g == design.All {
			return whole(g, eta)
		}
		return byGroup()(g, eta)
	}
}

// judgeNested is judgeStrata where each stratum is within a group.
func (r *Response) judgeNested(s Score, held score.HeldOut, training []float64) score.Func {
	switch {
	case s == CIndex:
		return r.withinStrata(held, score.Concordance)
	case s == AUC:
		return r.withinStrata(held, score.AUC)
	case r.Family.Survival:
		return score.Partial(&r.Outcome, held, r.Loss(shares(r.Weights)), r.Loss(shares(training)))
	}
	// Matched sets are held out whole, and so have a likelihood of their own.
	weights, totals := make([]float64, len(r.Weights)), make([]float64, len(held))
	for g, rows := range held {
		for _, i := range rows {
			weights[i] = r.Weights[i]
			totals[g] += r.Weights[i]
		}
	}
	loss := r.Loss(weights)
	return held.Sum(func(g int, eta []float64) tune.Score {
		eta = eta[r.Starts[g]:r.Starts[g+1]]
		return tune.Score{Sum: 2 * loss.Eval(g, eta, make([]float64, len(eta))), Weight: totals[g]}
	})
}

// withinStrata sums a score of pairs over each group's strata.
func (r *Response) withinStrata(held score.HeldOut, pairs func(*score.Outcome, score.HeldOut) score.Func) score.Func {
	var strata score.HeldOut
	first := make([]int, len(held)+1)
	for g, rows := range held {
		place := map[int32]int{}
		for _, i := range rows {
			k, seen := place[r.Strata[i]]
			if !seen {
				k, strata = len(strata), append(strata, nil)
				place[r.Strata[i]] = k
			}
			strata[k] = append(strata[k], i)
		}
		first[g+1] = len(strata)
	}
	judge := pairs(&r.Outcome, strata)
	return held.Sum(func(g int, eta []float64) (sum tune.Score) {
		for k := first[g]; k < first[g+1]; k++ {
			sum.Add(judge(k, eta))
		}
		return sum
	})
}
