package solve

import (
	"cmp"
	"math"
	"slices"
)

// TieMargin is the share of the penalty weights within which two splits cost the same.
const TieMargin = 1e-9

// A splitter divides each feature's totals t_g = b0 + b_g between the common part and the deviations. The loss is
// flat along that division, so b0 minimises
//
//	l1_0 * |b0| + sum of l1_g * |t_g - b0|,
//
// and is a weighted median of 0 and the totals.
type splitter struct {
	*model
	groups []int // those that have rows
	set    *workingSet
	// divisions are the columns of set that are in the common part and in every group's deviation.
	// No other can be divided afresh.
	divisions []division
	peers     []int32
	knots     []knot
}

// A division is a column's common variable, and its deviation in each group that has rows.
type division struct {
	common     int
	deviations []int32
	weight     float64 // of the deviations
}

type knot struct {
	at, weight float64
	variable   int
}

func newSplitter(m *model) *splitter {
	s := &splitter{model: m}
	for g, share := range m.x.Shares {
		if share > 0 {
			s.groups = append(s.groups, g)
		}
	}
	return s
}

func (s *splitter) adopt(set *workingSet) {
	if set == s.set {
		return
	}
	s.set, s.divisions, s.peers = set, s.divisions[:0], s.peers[:0]
	for k, j := range set.block(0) {
		if set.l2[k] > 0 || j == s.ones && s.levelRidge > 0 || j != s.ones && s.ridge > 0 && s.deviation[j] > 0 {
			continue // a ridge term settles the division
		}
		first, weight := len(s.peers), 0.0
		for _, g := range s.groups {
			v := set.find(g+1, j)
			if v < 0 {
				break
			}
			s.peers, weight = append(s.peers, int32(v)), weight+set.l1[v]
		}
		if len(s.peers)-first == len(s.groups) {
			s.divisions = append(s.divisions, division{k, s.peers[first:], weight})
		} else {
			s.peers = s.peers[:first]
		}
	}
}

// resplit gives each feature its cheapest division, and reports whether any changed. With ties set, it
// also settles equally cheap divisions by the tie rule.
//
// If held is not nil, resplit marks in it each deviation that is the only zero among a feature's
// coefficients. Such a one pins the division, and its own optimality follows from the others'. If movable is
// not nil, a feature is left as it is unless movable marks all its variables.
func (s *splitter) resplit(set *workingSet, coef []float64, ties bool, held, movable []bool) (moved bool) {
	s.adopt(set)
	for _, d := range s.divisions {
		if movable != nil && !movable[d.common] {
			continue
		}
		k, total, commonWeight := d.common, d.weight, set.l1[d.common]
		up, down, zeros, zero := d.signWeights(coef, set.l1, (total+commonWeight)/2*(1+10*TieMargin))
		if zeros == len(d.deviations) || 2*max(up, down)+commonWeight < total*(1-TieMargin) {
			continue
		}
		rate := SplitRate(coef[k], commonWeight, total-2*up, total-2*down)
		margin, commonMoves := TieMargin*(total+commonWeight), coef[k] != 0 || commonWeight == 0
		tied := ties || zeros == 0 && commonMoves && total > 0
		changed := (rate < -margin || tied && rate <= margin) && d.within(movable) && s.divide(d, coef, ties, held)
		if changed {
			moved = true
		} else if held != nil && zeros == 1 && commonMoves {
			held[zero] = true
		}
	}
	return moved
}

func (d division) within(marked []bool) bool {
	return marked == nil || !slices.ContainsFunc(d.deviations, func(v int32) bool { return !marked[v] })
}

// SplitRate returns the least rate at which the l1 penalty grows as a common coefficient moves with the totals
// fixed. rise and fall are the rates of the deviations' penalty as it goes up and down.
func SplitRate(common, commonWeight, rise, fall float64) float64 {
	rise, fall = rise+commonWeight, fall+commonWeight
	if common < 0 {
		rise -= 2 * commonWeight
	} else if common > 0 {
		fall -= 2 * commonWeight
	}
	return min(rise, fall)
}

// signWeights returns the weights of the positive and of the negative deviations, and counts those at 0, of
// which it names one. Once those weigh more than enough, which settles the division, it calls them all 0.
func (d division) signWeights(coef, weights []float64, enough float64) (up, down float64, zeros int, zero int32) {
	for _, v := range d.deviations {
		switch {
		case coef[v] > 0:
			up += weights[v]
		case coef[v] < 0:
			down += weights[v]
		default:
			zeros, zero, enough = zeros+1, v, enough-weights[v]
			if enough < 0 {
				return 0, 0, len(d.deviations), zero
			}
		}
	}
	return up, down, zeros, zero
}

// divide re-splits a feature, and reports whether that changed it.
func (s *splitter) divide(d division, coef []float64, ties bool, held []bool) bool {
	k, l1 := d.common, s.set.l1
	s.knots = append(s.knots[:0], knot{0, l1[k], -1})
	common := 0.0 // the mean, where nothing is penalised
	for i, v := range d.deviations {
		s.knots = append(s.knots, knot{coef[k] + coef[v], l1[v], int(v)})
		common += s.x.Shares[s.groups[i]] * (coef[k] + coef[v])
	}
	if total := l1[k] + d.weight; total > 0 {
		common = weightedMedian(s.knots, total, ties && s.set.cols[k] == s.ones)
	}
	if common == coef[k] {
		return false
	}
	coef[k] = common
	for _, knot := range s.knots {
		if knot.variable >= 0 {
			coef[knot.variable] = knot.at - common
			if held != nil && knot.at == common {
				held[knot.variable] = true
			}
		}
	}
	return true
}

// Split returns the common coefficient that the tie rule gives to a feature with the given totals by
// group, under the given l1 weights, not all 0. An intercept has a common weight of 0.
func Split(totals, weights []float64, commonWeight float64, intercept bool) float64 {
	knots, total := []knot{{weight: commonWeight}}, commonWeight
	for g, weight := range weights {
		knots, total = append(knots, knot{at: totals[g], weight: weight}), total+weight
	}
	return weightedMedian(knots, total, intercept)
}

// weightedMedian minimises the weighted sum of distances to the knots. Of a tied interval it takes the
// midpoint if asked, and otherwise the end that more knots lie on, then the one further from 0.
func weightedMedian(knots []knot, total float64, midpoint bool) float64 {
	slices.SortFunc(knots, func(a, b knot) int { return cmp.Compare(a.at, b.at) })
	margin, below := TieMargin*total, 0.0
	low, high := math.NaN(), math.NaN()
	for _, k := range knots {
		below += k.weight
		if math.IsNaN(low) && 2*below >= total-margin {
			low = k.at
		}
		high = k.at
		if 2*below > total+margin {
			break
		}
	}
	if midpoint {
		return (low + high) / 2
	}
	lead := 0
	for _, k := range knots {
		switch k.at {
		case low:
			lead++
		case high:
			lead--
		}
	}
	if lead > 0 || lead == 0 && math.Abs(low) > math.Abs(high) {
		return low
	}
	return high
}
