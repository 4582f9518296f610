package dense

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/riata/internal/curve"
	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/parallel"
)

// The limits of the forms. At either of the first two, a fit takes some ten seconds on two cores.
const (
	mostRows  = 4096 // of the form by rows
	mostTerms = 1536 // of the form by columns
	// A table of terms or of coefficients may take a gigabyte, or twice what the features do.
	mostCells = 1 << 27
	// Every feature gets a curve if the fit then takes no more operations than this: half a second's.
	readyWork = 2e10
	// Otherwise, this is the chance that some feature whose effect is straight gets one.
	screeningLevel = 0.05
	// A test on this many rows finds a curve that explains a thousandth of the noise.
	screenedRows = 1 << 15
	// This many distinct values can tell the terms of a curve from a level and a slope.
	fewestValues = curve.Terms + 2
	// usualIterations weighs the work of an iteration against work that is done once.
	usualIterations = 8
)

// workByRows counts the operations of a fit with q terms, and is infinite past the form's limits.
func (p *Problem) workByRows(q int) float64 {
	if p.rows() > mostRows || p.groups()*q > mostCells/8 { // a coefficient takes more room in a model
		return math.Inf(1)
	}
	n := float64(p.rows())
	return n*n*float64(q) + usualIterations*n*n*n
}

// holdsTerms reports whether there is room for a table of q terms.
func (p *Problem) holdsTerms(q int) bool {
	stored := 0
	for j := range p.Columns {
		stored += len(p.Columns[j].Values)
	}
	return p.rows()*q <= max(mostCells, 2*stored+p.rows())
}

func (p *Problem) workByColumns(q int) float64 {
	if q > mostTerms || !p.holdsTerms(q) {
		return math.Inf(1)
	}
	passes := 2.0 // over the rows: for the moments, and for the folds
	if !p.Loss.Traits().Quadratic {
		passes += usualIterations
	}
	work := usualIterations * math.Pow(float64(q), 3)
	for g := range p.groups() {
		m := p.Starts[g+1] - p.Starts[g]
		work += min(usualIterations*groupWorkByRows(m, q), usualIterations*groupWorkByMoments(q)+passes*float64(m*q*q))
	}
	return work
}

// groupWorkByRows and groupWorkByMoments count a group's operations in one iteration, with their share of the folds'.
func groupWorkByRows(rows, terms int) float64 {
	m, q := float64(rows), float64(terms)
	return m * (m*m + 3*m*q + 2*q*q)
}

func groupWorkByMoments(terms int) float64 { return 3 * math.Pow(float64(terms), 3) }

// workByIterating counts the operations of the iterative form. Past mostTerms, it may take about a minute's.
func (p *Problem) workByIterating(q int) float64 {
	const (
		products, mostWork = 3000, 2e12 // a usual fit's products with the Hessian
		copies             = 64         // of the coefficients, in the solves and in the model
	)
	coefficients := (1 + len(p.Blocks)) * p.columns() * q
	work := products * 4 * float64(p.rows()*p.columns()*q+4*coefficients)
	if q > mostTerms && work > mostWork || q > 1 && copies*coefficients > mostCells || !p.holdsTerms(q) {
		return math.Inf(1)
	}
	return work
}

func (p *Problem) work(q int) float64 {
	if p.Blocks != nil {
		return p.workByIterating(q)
	}
	return min(p.workByRows(q), p.workByColumns(q))
}

// room returns how many parts of some width, up to wanted, fit beside q terms.
func (p *Problem) room(q, width, wanted int) int {
	return sort.Search(wanted, func(k int) bool { return math.IsInf(p.work(q+(k+1)*width), 1) })
}

// A plan says which terms a fit has.
type plan struct {
	*Problem
	columns []int
	// knots is by column. waiting holds those of the curves that must first show that they are needed.
	knots, waiting []curve.Knots
	width          int
}

func newPlan(p *Problem, team *parallel.Team) *plan {
	l := &plan{Problem: p, knots: make([]curve.Knots, len(p.Columns))}
	l.chooseColumns()
	l.width = 1 + len(l.columns)
	if p.NoCurves {
		return l
	}
	found := make([]curve.Knots, len(p.Columns))
	l.eachColumn(team, 1, p.rows(), func(j int, scratch matrix) { found[j] = l.ownKnots(&p.Columns[j], scratch[0]) })
	more := 0
	for _, j := range l.columns {
		if p.Columns[j].Knots != nil && !math.IsInf(p.work(l.width+curve.Terms), 1) {
			l.knots[j] = p.Columns[j].Knots
			l.width += curve.Terms
		}
		if found[j] != nil {
			more += curve.Terms
		}
	}
	if more > 0 && p.work(l.width+more) > max(readyWork, 2*p.work(l.width)) {
		l.waiting = found
		return l
	}
	for j, knots := range found {
		if knots != nil {
			l.knots[j] = knots
		}
	}
	return l
}

// chooseColumns keeps all columns or, past the forms' limits, the free ones and then those with the most
// values that are not 0. It does not look at the outcome, which would flatter the held-out rows.
func (l *plan) chooseColumns() {
	l.columns = make([]int, len(l.Columns))
	for j := range l.columns {
		l.columns[j] = j
	}
	if !math.IsInf(l.work(1+len(l.columns)), 1) {
		return
	}
	rank := func(j int) int {
		if l.Columns[j].Free {
			return math.MaxInt
		}
		return len(l.Columns[j].Values)
	}
	slices.SortStableFunc(l.columns, func(a, b int) int { return cmp.Compare(rank(b), rank(a)) })
	l.columns = l.columns[:l.room(1, 1, len(l.columns))]
	slices.Sort(l.columns)
}

// eachColumn visits the chosen columns, with some scratch columns.
func (l *plan) eachColumn(team *parallel.Team, columns, rows int, visit func(j int, scratch matrix)) {
	scratch := make([]matrix, team.Size())
	team.For(len(l.columns), func(worker, k int) {
		if scratch[worker] == nil {
			scratch[worker] = newMatrix(columns, rows)
		}
		visit(l.columns[k], scratch[worker])
	})
}

// ownKnots returns the knots of a column that was given none, unless nearly all its values are its least or its greatest.
func (l *plan) ownKnots(c *Column, scratch []float64) curve.Knots {
	if c.Knots != nil || len(c.Values) < fewestValues-1 || len(c.Values)*10 < l.rows() {
		return nil
	}
	c.expand(scratch)
	for i, weight := range l.Weights {
		if weight == 0 {
			scratch[i] = math.NaN()
		}
	}
	if knots := curve.NewKnots(scratch, fewestValues); len(knots) > 2 {
		return knots
	}
	return nil
}

// admitCurves gives a curve to each waiting column whose terms explain more of a fit's residuals than
// chance would: a score test, with Bonferroni's correction. It reports whether there is any.
func (l *plan) admitCurves(a *working, fit *Fit, team *parallel.Team) bool {
	copy(a.eta, fit.Predictor)
	rows := curve.Sample(l.rows(), screenedRows)
	slices.Sort(rows)
	rows = slices.Compact(rows)
	all, statistics := a.residuals(), make([]float64, len(l.Columns))
	for first := 0; first < len(all); first += l.rows() { // each class is a test of its own
		w, residuals := each.Pick(a.w[first:], rows), each.Pick(all[first:], rows)
		l.eachColumn(team, 2*curve.Terms, len(rows), func(j int, scratch matrix) {
			if l.waiting[j] != nil {
				l.Columns[j].pick(rows, scratch[0])
				statistics[j] = max(statistics[j], curveStatistic(l.waiting[j], w, residuals, scratch)/fit.Dispersion)
			}
		})
	}
	tested := slices.DeleteFunc(slices.Clone(l.columns), func(j int) bool { return l.waiting[j] == nil })
	threshold := distuv.ChiSquared{K: curve.Terms}.Quantile(1 - screeningLevel/float64(len(tested)*l.Problem.columns()))
	passed := slices.DeleteFunc(tested, func(j int) bool { return !(statistics[j] > threshold) })
	slices.SortStableFunc(passed, func(a, b int) int { return cmp.Compare(statistics[b], statistics[a]) })
	passed = passed[:l.room(l.width, curve.Terms, len(passed))]
	for _, j := range passed {
		l.knots[j] = l.waiting[j]
	}
	return len(passed) > 0
}

// curveStatistic returns r'C inv(C'WC) C'r, for the centred curve C of the values in the first row of scratch.
func curveStatistic(knots curve.Knots, w, residuals []float64, scratch matrix) float64 {
	columns, weighted := scratch[:curve.Terms], scratch[curve.Terms:]
	knots.Expand(columns[0], columns)
	for k, column := range columns {
		mean := meanOfPresent(column, w)
		standardise(column, mean, mean, 1)
		kernel.Mul(column, w, weighted[k])
	}
	information, score := newMatrix(curve.Terms, curve.Terms), make([]float64, curve.Terms)
	kernel.Cross(columns, weighted, len(w), information)
	kernel.Dots(columns, 0, residuals, score)
	return whiten(nil, information).solve(score, score)
}
