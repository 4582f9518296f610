package family

import (
	"cmp"
	"slices"
	"sync"

	"example.com/riata/internal/each"
)

// Strata orders rows by part, and within each part by stratum. The parts are the groups, unless strata cross
// those: all rows are then one part.
type Strata struct {
	// Stratum k is Rows[Starts[k]:Starts[k+1]], and has the code Codes[k].
	Rows, Starts []int
	Codes        []int32
	// Part g holds the strata from first[g] up to first[g+1].
	first []int
}

// NewStrata takes each row's stratum, and the bounds of the parts. A stratum that is in two parts becomes two.
func NewStrata(codes []int32, parts []int) *Strata {
	s := &Strata{Rows: make([]int, len(codes))}
	for i := range s.Rows {
		s.Rows[i] = i
	}
	for g, lo := range parts[:len(parts)-1] {
		s.first = append(s.first, len(s.Starts))
		rows := s.Rows[lo:parts[g+1]]
		slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(codes[a], codes[b]) })
		for at, i := range rows {
			if at == 0 || codes[i] != codes[rows[at-1]] {
				s.Starts, s.Codes = append(s.Starts, lo+at), append(s.Codes, codes[i])
			}
		}
	}
	s.first, s.Starts = append(s.first, len(s.Starts)), append(s.Starts, len(codes))
	return s
}

// Gather returns values in the order of Rows. Nil stays nil.
func (s *Strata) Gather(values []float64) []float64 { return each.Pick(values, s.Rows) }

// ByGroup turns a shift-invariant loss of the gathered rows, whose groups are the strata, into a loss of the
// rows in their own order, whose groups are the parts.
func (s *Strata) ByGroup(inner Coupled) Coupled { return groupedStrata{s.wrap(inner)} }

// Jointly is ByGroup for one part that holds every group.
func (s *Strata) Jointly(inner Coupled) JointHessian { return jointStrata{s.wrap(inner)} }

type stratified struct {
	*Strata
	inner   Coupled
	scratch sync.Pool
}

func (s *Strata) wrap(inner Coupled) *stratified {
	l, longest := &stratified{Strata: s, inner: inner}, 0
	for k, lo := range s.Starts[:len(s.Codes)] {
		longest = max(longest, s.Starts[k+1]-lo)
	}
	l.scratch.New = func() any { return &[2][]float64{make([]float64, longest), make([]float64, longest)} }
	return l
}

// eachStratum gives visit each of part g's strata with its rows of in, and puts what it writes into those of out.
func (l *stratified) eachStratum(g int, in, out []float64, visit func(k int, in, out []float64)) {
	buffers := l.scratch.Get().(*[2][]float64)
	defer l.scratch.Put(buffers)
	lo := l.Starts[l.first[g]]
	for k := l.first[g]; k < l.first[g+1]; k++ {
		rows := l.Rows[l.Starts[k]:l.Starts[k+1]]
		given, written := buffers[0][:len(rows)], buffers[1][:len(rows)]
		for at, i := range rows {
			given[at] = in[i-lo]
		}
		visit(k, given, written)
		for at := 0; at < len(rows) && out != nil; at++ {
			out[rows[at]-lo] = written[at]
		}
	}
}

func (l *stratified) Eval(g int, eta, resid []float64) (loss float64) {
	l.eachStratum(g, eta, resid, func(k int, eta, resid []float64) { loss += l.inner.Eval(k, eta, resid) })
	return loss
}

func (l *stratified) Curvature(g int, eta, w []float64) { l.eachStratum(g, eta, w, l.inner.Curvature) }

func (l *stratified) hessian(g int, eta []float64, extra float64) func(v []float64) {
	var products []func([]float64)
	l.eachStratum(g, eta, nil, func(k int, eta, _ []float64) { products = append(products, l.inner.Hessian(k, eta, extra)) })
	return func(v []float64) {
		l.eachStratum(g, v, v, func(k int, in, out []float64) {
			copy(out, in)
			products[k-l.first[g]](out)
		})
	}
}

type groupedStrata struct{ *stratified }

func (l groupedStrata) Traits() Traits { return l.inner.Traits() }

func (l groupedStrata) Hessian(g int, eta []float64, extra float64) func(v []float64) {
	return l.hessian(g, eta, extra)
}

type jointStrata struct{ *stratified }

func (l jointStrata) Traits() Traits {
	return Traits{Joint: true, Saturated: l.inner.Traits().Saturated}
}

func (l jointStrata) JointHessian(eta []float64, extra float64) func(v []float64) {
	return l.hessian(0, eta, extra)
}
