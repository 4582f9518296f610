package solve

import (
	"math"

	"example.com/riata/internal/design"
	"example.com/riata/internal/each"
)

const (
	lanes = design.Lanes
	// forecastLane carries the residual expected at the end of the next batch; the others, the batch.
	forecastLane = lanes - 1
	// nearBound is the share of its bound from which a gradient is reported. It is short of 1 so that a
	// variable that ties is always in the working set.
	nearBound = 0.99
)

// A checker certifies a batch of points from one pass over X, and finds the variables that belong in the next
// working set. With r a point's residual, made orthogonal to the unpenalised columns, the duality gap is
//
//	objective - min over eta of (loss(eta) + s r'eta) + sum of (|x_j'r| - lambda l1_j)_+^2 / (2 lambda l2_j).
//
// The sum is over variables with a ridge term. s <= 1 is the largest scale at which every other variable has
// |x_j'r| s <= lambda l1_j: the rescaled residual of Fercoq, Gramfort and Salmon (2015). Random levels add
// their term's conjugate.
type checker struct {
	*model
	query  design.Query // the residuals last proposed, over their lambdas
	limits design.Limits

	nullObjective, nullGradient float64
	negligible                  float64 // a gap that is not worth any work to narrow
	rounding                    float64 // of the difference between an objective and its bound

	set          *workingSet // of the points being checked
	resid        [forecastLane][]float64
	certificates []certificate
	w            []float64
	findings     []finding // by task
}

// A finding is what part of a pass saw, lane by lane, with each gradient over its lambda.
type finding struct {
	variables []variable
	ratio     [lanes]float64 // the largest gradient over its bound, among variables with no ridge term
	conjugate [lanes]float64 // of the penalties with a ridge term
	outside   [lanes]float64 // the largest violation that the working set's own slopes may not show
	_         [64]byte       // keeps tasks off each other's cache lines
}

// A certificate is a point's objective, and its gap as a Solution reports it.
type certificate struct {
	loss, objective, gap float64
	// withinSlack says that Settings.Slack accepts the point, whatever its gap.
	withinSlack bool
}

func newChecker(m *model, free *workingSet, tolerance float64, spare []float64) *checker {
	c := &checker{model: m, query: design.Query{X: m.x, Resid: each.Resize(spare, m.x.Rows*lanes)}, w: make([]float64, m.x.Rows)}
	c.negligible = tolerance / (2 * ridgeTightening)
	c.findings = make([]finding, m.x.Tasks())
	groupCols := make([][]int, m.x.Groups())
	for g := range groupCols {
		groupCols[g] = free.block(g + 1)
		if m.hasLevel(g + 1) {
			groupCols[g] = groupCols[g][:len(groupCols[g])-1]
		}
	}
	m.profiler = NewProfiler(m.x, free.block(0), groupCols, m.levelRidge)

	bounds := func(factors []float64) []float64 {
		out := make([]float64, len(factors))
		for j, factor := range factors {
			out[j] = factor
			if !math.IsInf(factor, 1) {
				out[j] *= nearBound * (1 - m.ridge)
			}
		}
		return out
	}
	c.limits = design.Limits{Common: bounds(m.common), Deviation: bounds(m.deviation), Group: m.groupWeights}
	return c
}

// completeDual profiles the unpenalised columns out of the residual in p.dual, under curvature w, and takes the
// loss's dual there.
func (m *model) completeDual(p *point, levels, w []float64) {
	p.bound = math.Inf(-1)
	if m.dual == nil {
		return
	}
	m.profiler.Project(w, p.dual, levels)
	p.bound = m.dualAt(p.dual, 1)
}

func (m *model) dualAt(resid []float64, scale float64) float64 {
	return m.sumGroups(func(g, lo, hi int) float64 { return m.dual.Dual(g, resid[lo:hi], scale) })
}

// dualPoint gives a point its own residual as a dual point, unless its engine has left one, and puts that in a lane.
func (c *checker) dualPoint(lane int, set *workingSet, p *point) (loss float64, resid []float64) {
	if len(p.dual) == 0 {
		p.dual = each.Resize(p.dual, c.x.Rows)
		p.loss = c.evaluate(p.eta, p.dual)
		if c.dual != nil && c.profiler.anyColumn {
			c.curvature(p.eta, c.w, 0)
		}
		c.completeDual(p, c.levelsByGroup(set, p.coef), c.w)
	}
	c.resid[lane] = p.dual
	return p.loss, p.dual
}

// setQuery lays out the first residuals, each times its scale, and the forecast, which may be nil.
func (c *checker) setQuery(scales, forecast []float64) {
	resids, factors := [lanes][]float64{forecastLane: forecast}, [lanes]float64{forecastLane: 1}
	copy(resids[:len(scales)], c.resid[:])
	copy(factors[:], scales)
	interleaveScaled(c.team, resids, factors, c.query.Resid)
}

// takeDualPoints sets each point's objective and dual point, in its lane, and returns the scales to propose.
func (c *checker) takeDualPoints(set *workingSet, points []*point) (scales []float64) {
	c.certificates = c.certificates[:0]
	for lane, p := range points {
		loss, _ := c.dualPoint(lane, set, p)
		c.certificates = append(c.certificates, certificate{loss: loss, objective: loss + p.lambda*set.penalty(p.coef) + set.levelTerm(p.coef)})
		scales = append(scales, 1/p.lambda)
	}
	return scales
}

// propose asks for the gradients that near their bounds, under the first residuals or the forecast.
func (c *checker) propose(set *workingSet, scales, forecast []float64) {
	c.setQuery(scales, forecast)
	for t := range c.findings {
		c.findings[t] = finding{variables: c.findings[t].variables[:0]}
	}
	c.set, c.query.Limits, c.query.Factor, c.query.Visit = set, c.limits, 1, c.record
}

// found returns the variables that the last pass reported.
func (c *checker) found() [][]variable {
	found := make([][]variable, len(c.findings))
	for t := range c.findings {
		found[t] = c.findings[t].variables
	}
	return found
}

// certify completes the certificates of the points whose dual points the last pass was for.
func (c *checker) certify(points []*point, slack float64) []certificate {
	for lane, p := range points {
		ratio, outside, conjugate := 1.0, 0.0, 0.0
		for t := range c.findings {
			f := &c.findings[t]
			ratio, outside, conjugate = max(ratio, f.ratio[lane]), max(outside, f.outside[lane]), conjugate+f.conjugate[lane]
		}
		cert := &c.certificates[lane]
		cert.gap = c.gap(cert.objective+p.lambda*conjugate, p, 1/ratio)
		cert.withinSlack = p.settled && c.ridge == 0 && ratio < 1+slack
		if math.IsInf(cert.gap, 1) {
			cert.gap = max(c.violation(c.set, p), p.lambda*outside) / c.nullGradient
		}
	}
	return c.certificates
}

// record is the design.Visitor that fills in the findings.
func (c *checker) record(task, g, j int, gradient *[lanes]float64) float64 {
	f, block := &c.findings[task], g+1
	l1, l2 := c.penalty(block, j)
	if !c.allowed(block, j) || l1 == 0 && l2 == 0 {
		return 1
	}
	peak := math.Abs(gradient[forecastLane])
	for lane, value := range gradient[:forecastLane] {
		size := math.Abs(value)
		if size > peak {
			peak = size
		}
		excess := size - l1
		if excess > f.outside[lane] && (l2 == 0 || c.set.find(block, j) < 0) {
			f.outside[lane] = excess
		}
		if l2 > 0 && excess > 0 {
			f.conjugate[lane] += excess * excess / (2 * l2)
		} else if l2 == 0 && size > f.ratio[lane]*l1 {
			f.ratio[lane] = size / l1
		}
	}
	if peak >= nearBound*l1 {
		f.variables = append(f.variables, variable{int32(block), int32(j)})
	}
	return 1
}

// gap returns the duality gap of a point's scaled dual point over the null objective, or +Inf if it gives none.
func (c *checker) gap(objective float64, p *point, scale float64) float64 {
	if c.dual == nil {
		return math.Inf(1)
	}
	// The dual is concave, so it lies above its chord. That spares taking it again where the scale is nearly 1.
	bound := scale*p.bound + (1-scale)*c.traits.Saturated
	if !((1-scale)*math.Abs(p.bound-c.traits.Saturated) <= c.negligible*c.nullObjective) {
		bound = c.dualAt(p.dual, scale)
	}
	bound -= scale * scale * c.levelConjugate(p.dual)
	if math.IsInf(bound, -1) || math.IsNaN(bound) {
		return math.Inf(1)
	}
	return max(0, objective-max(bound, c.traits.Saturated)-c.rounding) / c.nullObjective
}

// violation returns the largest violation of the optimality conditions within the working set.
func (c *checker) violation(set *workingSet, p *point) float64 {
	resid, slopes := c.w, make([]float64, len(set.cols))
	c.evaluate(p.eta, resid)
	c.takeSlopes(set, func(int) bool { return true }, [][]float64{resid}, [][]float64{slopes})
	set.addLevelSlopes(p.coef, slopes)
	worst := 0.0
	for k, b := range p.coef {
		worst = max(worst, violation(b, slopes[k]-p.lambda*set.l2[k]*b, p.lambda*set.l1[k]))
	}
	return worst
}
