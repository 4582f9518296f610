package tune

import (
	"context"
	"errors"
	"math"
	"slices"
	"sort"

	"example.com/riata/internal/coef"
)

// A Grid is the set of models to cross-validate.
type Grid struct {
	// Lambdas[k] is the descending path of Taus[k].
	Taus    []float64
	Lambdas [][]float64
	// Relaxations lists the relaxed fits to score at each lambda. It starts with 0, the plain fit.
	Relaxations []float64
	// Extend lengthens each path, at the same spacing, while its score is still improving.
	Extend bool
	// Reach is the share of a path's largest lambda from which its last feature may enter. An extended path goes
	// on to MinRatio of that, however flat its score, unless it is overfitting by then.
	Reach float64
	// Coarse scores every third lambda of the extended paths, and then the others beside the best. Its Scorer
	// must end each path by itself, as a Table does.
	Coarse bool
	// Kept lists the taus whose own best is wanted. A coarse search neither drops them nor leaves them coarse.
	Kept []float64
	// Slack, if not 0, leaves out those others where they promise to gain less than this share of the score.
	Slack float64
	Rule
}

// A Segment is some lambdas of a path, to fit outside each fold and to score in it.
type Segment struct {
	// Tau indexes Grid.Taus.
	Tau     int
	Lambdas []float64
	// Between says that the lambdas lie among those already scored. Otherwise they follow on from them.
	Between bool
}

// A Scorer scores segments, in any order or all at once. For each it returns a Curve for each relaxation,
// whose Tau and Relaxation it need not set. A curve with fewer lambdas than were asked for ends its path.
type Scorer func(ctx context.Context, segments []Segment) ([][]Curve, error)

// ErrNoScore is returned when no fold has a score.
var ErrNoScore = errors.New("no fold has a score")

// floor is the least share of its largest lambda to which a path is extended.
const floor = 1e-6

const (
	// stride is the spacing of a coarse search. Between such lambdas a score was seen to dip by 0.1% at most.
	stride = 3
	// nearBest is how much worse than the best a coarse curve may be, and still be worth a closer look.
	nearBest = 0.002
)

// Search cross-validates a grid. It returns a curve for each tau and, within that, each relaxation.
func Search(ctx context.Context, grid Grid, score Scorer) ([]Curve, error) {
	s := search{Grid: grid}
	var pending []Segment
	for k, tau := range grid.Taus {
		pending = append(pending, Segment{Tau: k, Lambdas: s.firstSegment(grid.Lambdas[k])})
		for _, relaxation := range grid.Relaxations {
			s.curves = append(s.curves, Curve{Tau: coef.Float(tau), Relaxation: relaxation})
		}
	}
	for pending != nil {
		whole, err := s.score(ctx, score, pending)
		if err != nil {
			return nil, err
		}
		pending = s.extensions(whole)
	}
	_, err := s.score(ctx, score, s.refinements())
	return s.curves, err
}

type search struct {
	Grid
	curves []Curve
}

func (s *search) firstSegment(path []float64) []float64 {
	if !s.Coarse || len(path) < 2 {
		return path
	}
	var spaced []float64
	for run := range slices.Chunk(slices.Concat(path, Beyond(path, floor*s.Reach)), stride) {
		spaced = append(spaced, run[0])
	}
	return spaced
}

// of returns a tau's curves.
func (s *search) of(tau int) []Curve { return s.curves[tau*len(s.Relaxations):][:len(s.Relaxations)] }

// score adds segments to the curves, and returns the taus whose paths did not end there.
func (s *search) score(ctx context.Context, score Scorer, segments []Segment) (whole []int, err error) {
	if segments == nil {
		return nil, nil
	}
	scored, err := score(ctx, segments)
	if err != nil {
		return nil, err
	}
	for k, segment := range segments {
		for r, more := range scored[k] {
			if slices.ContainsFunc(more.Mean, math.IsNaN) {
				return nil, ErrNoScore
			}
			s.of(segment.Tau)[r].merge(more)
		}
		if len(scored[k][0].Lambdas) == len(segment.Lambdas) {
			whole = append(whole, segment.Tau)
		}
	}
	return whole, nil
}

// merge adds the scores at further lambdas, each in its place.
func (c *Curve) merge(more Curve) {
	c.Folds = more.Folds
	for k, lambda := range more.Lambdas {
		at := sort.Search(len(c.Lambdas), func(i int) bool { return c.Lambdas[i] < lambda })
		c.Lambdas, c.Mean, c.SE = slices.Insert(c.Lambdas, at, lambda), slices.Insert(c.Mean, at, more.Mean[k]), slices.Insert(c.SE, at, more.SE[k])
		for u, i := range c.Unconverged {
			if i >= at {
				c.Unconverged[u]++
			}
		}
		if slices.Contains(more.Unconverged, k) {
			c.Unconverged = append(c.Unconverged, at)
		}
	}
	slices.Sort(c.Unconverged)
}

// extensions returns the next lambdas of those paths that should go on: a quarter as many as each began with.
func (s *search) extensions(taus []int) (segments []Segment) {
	for _, tau := range taus {
		curves := s.of(tau)
		if s.Coarse || !s.Extend || len(curves[0].Lambdas) < 2 || !s.goesOn(curves, ImprovingSteps) {
			continue
		}
		if more := Beyond(curves[0].Lambdas, floor*s.Reach); more != nil {
			segments = append(segments, Segment{Tau: tau, Lambdas: more[:min(len(more), (len(s.Lambdas[tau])+3)/4)]})
		}
	}
	return segments
}

// goesOn reports whether a path is short of its reach, or has improved over its last few lambdas.
func (g *Grid) goesOn(curves []Curve, steps int) bool {
	const rounding = 1.01
	lambdas := curves[0].Lambdas
	short := lambdas[len(lambdas)-1] > rounding*MinRatio*g.Reach*lambdas[0] && !g.overfits(curves[0])
	return short || slices.ContainsFunc(curves, func(c Curve) bool { return g.improving(c, steps) })
}

// refinements returns the lambdas that a coarse search passed over, beside each score that may be chosen.
func (s *search) refinements() (segments []Segment) {
	if !s.Coarse {
		return nil
	}
	best := Rule{Maximize: s.Maximize}
	leader, at := best.Choose(s.curves)
	least := s.Loss(s.curves[leader].Mean[at])
	for tau := range s.Taus {
		var between []float64
		least := least
		if own := s.of(tau); slices.Contains(s.Kept, s.Taus[tau]) {
			leader, at := best.Choose(own)
			least = s.Loss(own[leader].Mean[at])
		}
		for _, c := range s.of(tau) {
			i := s.best(c)
			if c.Folds > 0 || s.Loss(c.Mean[i]) > least+nearBest*math.Abs(least) {
				continue
			}
			if s.Slack == 0 || s.Loss(c.Mean[i])-c.dip(i) < least-s.Slack*math.Abs(least) {
				between = slices.Concat(between, c.before(i), c.before(i+1))
			}
			if s.OneSE {
				_, i = s.Choose([]Curve{c})
				between = append(between, c.before(i)...)
			}
		}
		slices.Sort(between)
		slices.Reverse(between)
		if between != nil {
			segments = append(segments, Segment{Tau: tau, Lambdas: slices.Compact(between), Between: true})
		}
	}
	return segments
}

// dip returns how much better than its i-th score, which is its best, a parabola says that a curve gets.
func (c *Curve) dip(i int) float64 {
	if i == 0 || i == len(c.Mean)-1 {
		return 0
	}
	left, right := c.Mean[i-1]-c.Mean[i], c.Mean[i+1]-c.Mean[i]
	return (left - right) * (left - right) / (8 * math.Abs(left+right))
}

// before returns the lambdas that a coarse curve lacks, just before its i-th.
func (c *Curve) before(i int) []float64 {
	if i == 0 || i == len(c.Lambdas) {
		return nil
	}
	return Lambdas(c.Lambdas[i-1], stride+1, c.Lambdas[i]/c.Lambdas[i-1])[1:stride]
}

// Overfitting is how much worse than its best a score must be before no feature that has yet to enter can
// be expected to make up for it.
const Overfitting = 0.3

func (g *Grid) overfits(c Curve) bool {
	best := c.Mean[g.best(c)]
	return g.Loss(c.Mean[len(c.Mean)-1])-g.Loss(best) > Overfitting*math.Abs(best)
}
