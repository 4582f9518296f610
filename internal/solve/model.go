package solve

import (
	"cmp"
	"math"
	"slices"

	"example.com/riata/internal/design"
	"example.com/riata/internal/family"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/parallel"
)

// A model is a Problem in the form that the engines use. Its coefficients come in blocks: block 0 is
// the common part and block g+1 is group g's deviation. An intercept is the coefficient of the
// design's column of ones, and a penalty weight of +Inf marks a coefficient that is held at 0.
type model struct {
	x      *design.Design
	loss   family.Loss
	traits family.Traits
	team   *parallel.Team
	ones   int // the column of ones

	ridge, unit       float64
	common, deviation []float64 // factors by feature
	groupWeights      []float64 // by group
	interceptWeights  []float64 // by block
	groupIntercepts   bool
	levelRidge        float64
	within            []Block // by block; nil for no restriction

	dual     family.Dual // nil where the loss has no conjugate
	profiler *Profiler

	// runs cuts the groups into tasks with enough rows to be worth a thread: task t is runs[t]:runs[t+1].
	runs []int

	// Scratch space.
	byGroup, levels []float64
	readings        []reading // by worker
	marked          []bool
	commonList      []int
	partial         vectors
}

func newModel(p *Problem, team *parallel.Team) *model {
	x, inf := p.X, math.Inf(1)
	m := &model{
		x: x, loss: p.Loss, traits: p.Loss.Traits(), team: team, ones: x.Features, ridge: p.Ridge, levelRidge: p.LevelRidge,
		unit:   cmp.Or(p.Unit, 1),
		common: factors(x, p.CommonFactors), deviation: factors(x, p.DeviationFactors),
		groupWeights:     slices.Repeat([]float64{inf}, x.Groups()),
		interceptWeights: slices.Repeat([]float64{inf}, x.Groups()+1),
		groupIntercepts:  p.InterceptWeights != nil || p.Loss.Traits().ShiftInvariant,
		readings:         make([]reading, team.Size()),
		byGroup:          make([]float64, x.Groups()),
	}
	if p.Within != nil {
		m.within = p.Within.blocks(m.blocks())
	}
	allFree := m.groupIntercepts && p.LevelRidge == 0
	for g, share := range x.Shares {
		if share == 0 {
			continue
		}
		if p.DeviationWeights != nil {
			m.groupWeights[g] = p.DeviationWeights[g]
		}
		// A shift-invariant loss ignores intercepts, but its diagonal curvature does not. Free ones let
		// coordinate descent ignore them too.
		if m.traits.ShiftInvariant {
			m.interceptWeights[g+1] = 0
		} else if p.InterceptWeights != nil {
			m.interceptWeights[g+1] = p.InterceptWeights[g]
		}
		allFree = allFree && m.interceptWeights[g+1] == 0
	}
	if p.Intercept && !allFree {
		m.interceptWeights[0] = 0
	}

	m.dual, _ = p.Loss.(family.Dual)
	m.runs = []int{0}
	const leastRows, mostTasks = 64, 64
	rows := max(leastRows, x.Rows/mostTasks)
	for g := 1; g <= x.Groups(); g++ {
		if g == x.Groups() || x.Starts[g]-x.Starts[m.runs[len(m.runs)-1]] >= rows {
			m.runs = append(m.runs, g)
		}
	}
	return m
}

func factors(x *design.Design, given []float64) []float64 {
	out := slices.Repeat([]float64{1}, x.Features)
	copy(out, given)
	for j := range out {
		if x.Void(j) {
			out[j] = math.Inf(1)
		}
	}
	return out
}

func (m *model) blocks() int { return len(m.interceptWeights) }

// groupOf returns a block's group, which for the common block is design.All.
func groupOf(block int) int { return block - 1 }

// weight is the penalty weight of column j in a block, before the no-variation rule.
func (m *model) weight(block, j int) float64 {
	switch {
	case j == m.ones:
		return m.interceptWeights[block]
	case block == 0:
		return m.common[j]
	}
	if w := m.groupWeights[block-1] * m.deviation[j]; !math.IsNaN(w) {
		return w
	}
	return math.Inf(1)
}

// penalty splits a finite weight into its l1 and ridge parts.
func (m *model) penalty(block, j int) (l1, l2 float64) {
	w := m.weight(block, j)
	if j == m.ones {
		return w, 0
	}
	return w * (1 - m.ridge), w * m.ridge / m.unit
}

// allowed reports whether a coefficient may leave 0.
func (m *model) allowed(block, j int) bool {
	if math.IsInf(m.weight(block, j), 1) {
		return false
	}
	if m.within != nil && j != m.ones {
		if _, found := slices.BinarySearch(m.within[block].Index, int32(j)); !found {
			return false
		}
	}
	return block == 0 || j == m.ones || !m.groupIntercepts || !m.x.Constant(block-1, j)
}

// eachGroup runs a function for every group, on all threads if the work, in matrix entries, repays it.
func (m *model) eachGroup(work int, run func(worker, g int)) {
	team := m.team
	const sharedWork = 1 << 13 // set by timing
	if work < sharedWork {
		team = nil
	}
	team.For(len(m.runs)-1, func(worker, task int) {
		for g := m.runs[task]; g < m.runs[task+1]; g++ {
			run(worker, g)
		}
	})
}

// sumGroups adds up a function of each group's rows, in a fixed order.
func (m *model) sumGroups(term func(g, lo, hi int) float64) float64 {
	m.eachGroup(4*m.x.Rows, func(_, g int) { m.byGroup[g] = term(g, m.x.Starts[g], m.x.Starts[g+1]) })
	sum := 0.0
	for _, value := range m.byGroup {
		sum += value
	}
	return sum
}

// evaluate returns the loss at eta, and sets resid to minus its gradient.
func (m *model) evaluate(eta, resid []float64) float64 {
	if m.traits.Joint {
		return m.loss.Eval(0, eta, resid)
	}
	return m.sumGroups(func(g, lo, hi int) float64 { return m.loss.Eval(g, eta[lo:hi], resid[lo:hi]) })
}

// curvature sets w to the loss's curvature at eta, plus extra times the row weights.
func (m *model) curvature(eta, w []float64, extra float64) {
	if m.traits.Joint {
		m.loss.Curvature(0, eta, w)
	} else {
		m.eachGroup(4*m.x.Rows, func(_, g int) {
			lo, hi := m.x.Span(g)
			m.loss.Curvature(g, eta[lo:hi], w[lo:hi])
		})
	}
	if !m.traits.Quadratic {
		kernel.Axpy(max(extra, LeastCurvature), m.x.Weights, w)
	}
}
