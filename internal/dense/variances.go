package dense

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// startingShares are the variances that the sets' terms add to a row at first, over that of its noise.
var startingShares = [sets]float64{CommonSlopes: 1, GroupLevels: 0.1, GroupSlopes: 0.05, CommonCurves: 0.2, GroupCurves: 0.02}

const (
	// A share of the noise that leaves a coefficient as good as free, and still keeps ten digits in a factor.
	diffuseShare = 1e6
	// Where the scale of the noise is known, only separation asks for a larger share than this.
	separatingShare = 100
	// No step multiplies a variance by more than this, or divides one that matters by more.
	longestStep = 30
	// A reach that was cut grows back by this power, more slowly than it is cut, so that no cycle lasts.
	regain = 1.5
)

// A search climbs the marginal likelihood by Fisher scoring, within bounds on each variance.
type search struct {
	prior
	starts, ceilings []float64
	// reach is the factor by which each variance may change in a step, and last is its last change.
	reach, last []float64
	// freedom is the number of rows less the number of free coefficients, or 0 if the dispersion is 1.
	freedom                     float64
	dispersion, leastDispersion float64
}

// newSearch takes the mean curvature, whose inverse is the variance of a row's noise.
func newSearch(t *terms, rows, curvature float64) *search {
	count := int(sets) + len(groupedSets)*(t.groupings()-1)
	all := newMatrix(5, count)
	s := &search{dispersion: 1, starts: all[0], ceilings: all[1], reach: all[2], last: all[3]}
	s.prior = prior{groups: make([][classes]float64, t.groupings()), bySet: all[4], searched: make([]bool, count)}
	diffuse, groups := diffuseShare/curvature, t.countGroups()
	fixed := float64(len(t.parts[free]))
	if fixed > 0 {
		s.common[free] = diffuse * fixed / floats.Sum(t.squares[t.bounds[free]:t.bounds[free+1]])
	}
	stratified := t.Loss.Traits().ShiftInvariant
	if t.Intercept && !stratified {
		s.common[constant] = diffuse
		fixed++
	}
	for k, count := range groups {
		if stratified || t.Intercept && t.Levels == FreeLevels && count > 1 {
			s.groups[k][constant] = diffuse
			fixed += t.freeLevels(k, groups)
		}
	}
	ceiling := float64(separatingShare)
	if t.Loss.Traits().Quadratic || t.Counts != nil || t.Trials > 0 {
		s.freedom, ceiling = max(rows-fixed, 1), diffuseShare
	}
	if t.Counts != nil {
		s.leastDispersion = unitOfCount(t.Counts, t.Weights, rows)
	}
	if t.Trials > 0 {
		s.leastDispersion = min(1, rows/t.Trials)
	}
	for set := range Set(count) {
		lo, hi := t.span(set)
		size, grouping := floats.Sum(t.squares[lo:hi]), set.grouping()
		wanted := grouping < 0 || groups[grouping] > 1 && !slices.Contains(t.Pooled, grouping)
		if set.kind() == GroupLevels {
			wanted = groups[grouping] > 1 && t.Intercept && t.Levels == RandomLevels && !stratified
		}
		if wanted && size > 0 {
			s.starts[set] = startingShares[set.kind()] / (max(curvature, 1) * size)
			s.ceilings[set] = ceiling / (curvature * size)
			s.reach[set] = longestStep
			s.set(set, s.starts[set])
		}
	}
	return s
}

// countGroups returns how many of each grouping's groups have weight.
func (p *Problem) countGroups() []float64 {
	counts := make([]float64, p.groupings())
	weighty := func(g int) bool { return floats.Sum(p.Weights[p.Starts[g]:p.Starts[g+1]]) > 0 }
	for g := 0; g < p.groups() && p.Blocks == nil; g++ {
		if weighty(g) {
			counts[0]++
		}
	}
	for _, block := range p.Blocks {
		if slices.ContainsFunc(block.Groups, weighty) {
			counts[block.Grouping]++
		}
	}
	return counts
}

// freeLevels counts the coefficients that a grouping's free levels add to those of the intercept, or of the grouping around it.
func (p *Problem) freeLevels(grouping int, groups []float64) float64 {
	if slices.ContainsFunc(p.Blocks, func(b Block) bool { return b.Grouping == grouping && b.Parent > 0 }) {
		return groups[grouping] - groups[grouping-1]
	}
	return groups[grouping] - 1
}

// unitOfCount returns the least dispersion of counts. Zeros can always be fitted more closely, which would
// pass for ever less noise. But an outcome that is a multiple of a Poisson count has the dispersion of its
// first step above 0. For rates and costs, whose steps are blurred, that is taken a little way into the
// positive values: a quarter as far as there are zeros, and at most to their first quartile.
func unitOfCount(counts, weights []float64, rows float64) float64 {
	var positive []float64
	for i, y := range counts {
		if y > 0 && weights[i] > 0 {
			positive = append(positive, y*weights[i]*rows)
		}
	}
	zeros := int(rows) - len(positive)
	if zeros == 0 {
		return min(1, slices.Min(positive))
	}
	slices.Sort(positive)
	return positive[min(zeros, len(positive))/4]
}

// propose returns the next change in the variances, and the gain in log likelihood that it promises.
//
// The gradient is (observed/dispersion - expected) / 2. Average information (Gilmour, Thompson and Cullis,
// 1995) stands in for the expected information, whose traces cost too much. Far from the optimum it is too
// large by about observed/expected, so that ratio is taken out.
func (s *search) propose(e *evidence) (step []float64, gain float64) {
	count := len(s.bySet)
	if s.freedom > 0 {
		s.dispersion = max(e.residual/s.freedom, s.leastDispersion)
	}
	if s.dispersion == 0 {
		return make([]float64, count), 0
	}
	all, information := newMatrix(5, count), newMatrix(count, count)
	gradient, lo, hi, observed, correction := all[0], all[1], all[2], all[3], all[4]
	for k := range count {
		observed[k] = e.observed[k] / s.dispersion
		if s.starts[k] == 0 || !(observed[k] > 0 && e.expected[k] > 0) {
			continue
		}
		gradient[k] = (observed[k] - e.expected[k]) / 2
		correction[k] = math.Sqrt(e.expected[k] / observed[k])
		lo[k], hi[k] = s.bounds(Set(k), e.expected[k])
	}
	for k := range count {
		for l := range count {
			average := e.information[k][l] / s.dispersion
			if s.freedom > 0 && s.dispersion > s.leastDispersion {
				average -= observed[k] * observed[l] / s.freedom // the dispersion follows the variances
			}
			information[k][l] = average * correction[k] * correction[l] / 2
		}
	}
	return maximiseInBox(gradient, information, lo, hi)
}

// bounds limits a variance's step. Only a set with under one effective parameter may go straight to 0.
func (s *search) bounds(k Set, expected float64) (lo, hi float64) {
	v := s.bySet[k]
	lo = v/s.reach[k] - v
	if v*expected < 1 && s.reach[k] == longestStep {
		lo = -v
	}
	hi = max(v, 1/expected) * (s.reach[k] - 1)
	return lo, min(hi, s.ceilings[k]-v)
}

// take makes a step. A variance that turns back undoes at most half of its last step, and its reach is cut.
func (s *search) take(step []float64) {
	for k := range step {
		if s.starts[k] == 0 {
			continue
		}
		if step[k]*s.last[k] < 0 && math.Abs(step[k]) > math.Abs(s.last[k])/2 {
			step[k] = -s.last[k] / 2
			s.reach[k] = math.Sqrt(s.reach[k])
		} else if step[k]*s.last[k] > 0 {
			s.reach[k] = min(math.Pow(s.reach[k], regain), longestStep)
		}
		s.set(Set(k), max(s.bySet[k]+step[k], 0))
	}
	s.last = step
}

// maximiseInBox maximises g'x - x'Hx/2 between bounds, by coordinate ascent.
func maximiseInBox(g []float64, h matrix, lo, hi []float64) (x []float64, gain float64) {
	x = make([]float64, len(g))
	const sweeps = 100 // of a few numbers, which costs nothing beside a factorisation
	for range sweeps {
		for k := range x {
			if h[k][k] > 0 {
				x[k] = min(max(x[k]+(g[k]-floats.Dot(h[k], x))/h[k][k], lo[k]), hi[k])
			}
		}
	}
	for k := range x {
		gain += x[k] * (g[k] - floats.Dot(h[k], x)/2)
	}
	return x, gain
}
