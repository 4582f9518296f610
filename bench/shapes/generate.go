package shapes

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/riata"
	"example.com/riata/internal/hugepage"
)

// A Problem is the data of a Shape.
type Problem struct {
	Shape
	// Dense holds the features column after column, unless Sparse does.
	Dense  []float64
	Sparse *riata.Sparse
	// Group numbers the groups from 0. For Cox, Y is the time, and Event is not nil.
	Group, Y, Event []float64
	// Subgroup numbers the groups of the second grouping from 0, and is nil if there is none.
	Subgroup []float64
}

// Generate draws the problem. The same shape always gives the same data.
func (s Shape) Generate() *Problem {
	r := rand.New(rand.NewPCG(1, 2))
	p := &Problem{Shape: s, Group: s.groups(r)}
	if s.Density > 0 {
		p.drawSparse(r)
	} else {
		p.drawDense(r)
	}
	if s.Subgroups > 0 {
		p.divideGroups()
	}
	if s.Classes > 0 {
		p.drawClasses(r)
	} else {
		p.drawOutcome(r, p.signal(r))
	}
	return p
}

func (s Shape) groups(r *rand.Rand) []float64 {
	ends := make([]float64, s.Groups)
	for g := range ends {
		ends[g] = 1
		if s.Uneven {
			ends[g] /= float64(g + 1)
		}
	}
	floats.CumSum(ends, ends)
	group := make([]float64, 0, s.Groups*s.Rows)
	for g, end := range ends {
		for len(group) < int(math.Round(end/ends[s.Groups-1]*float64(s.Groups*s.Rows))) {
			group = append(group, float64(g))
		}
	}
	if s.Shuffled {
		r.Shuffle(len(group), func(i, k int) { group[i], group[k] = group[k], group[i] })
	}
	return group
}

// divideGroups cuts each group's rows into equal runs.
func (p *Problem) divideGroups() {
	sizes, seen := make([]int, p.Groups), make([]int, p.Groups)
	for _, g := range p.Group {
		sizes[int(g)]++
	}
	for _, label := range p.Group {
		g := int(label)
		subgroup := seen[g] * p.Subgroups / sizes[g]
		if !p.Crossed {
			subgroup += g * p.Subgroups
		}
		p.Subgroup = append(p.Subgroup, float64(subgroup))
		seen[g]++
	}
}

func (p *Problem) drawDense(r *rand.Rand) {
	n, fresh := len(p.Group), math.Sqrt(1-p.Correlation*p.Correlation)
	p.Dense = hugepage.Make[float64](n * p.Features) // as numpy and the file readers allocate
	for i := range p.Dense {
		p.Dense[i] = r.NormFloat64()
		if i >= n {
			p.Dense[i] = p.Correlation*p.Dense[i-n] + fresh*p.Dense[i]
		}
	}
}

func (p *Problem) drawSparse(r *rand.Rand) {
	s := &riata.Sparse{Rows: len(p.Group), ColStart: []int{0}}
	skip := func() int { return int(r.ExpFloat64() / -math.Log1p(-p.Density)) }
	for j := range p.Features {
		for i := skip(); i < s.Rows; i += 1 + skip() {
			s.RowIndex, s.Values = append(s.RowIndex, int32(i)), append(s.Values, 1)
		}
		s.Names, s.ColStart = append(s.Names, FeatureName(j)), append(s.ColStart, len(s.Values))
	}
	p.Sparse = s
}

// signal draws standard normal common effects, and deviations of half that size, in whole sets.
func (p *Problem) signal(r *rand.Rand) []float64 {
	signal := make([]float64, len(p.Group))
	p.addEffects(r, p.Common, p.Group, signal)
	if p.Subgroup != nil {
		p.addEffects(r, 0, p.Subgroup, signal)
	}
	floats.Scale(1/stat.StdDev(signal, nil), signal)
	return signal
}

// addEffects adds so many common effects to the signal, and the deviations of one grouping.
func (p *Problem) addEffects(r *rand.Rand, common int, group, signal []float64) {
	groups := 1 + int(floats.Max(group))
	effects := map[int][]float64{} // by feature, then by group
	draw := func(count int, size float64, from, to int) {
		run := max(1, p.SetSize)
		for _, set := range r.Perm(p.Features / run)[:count/run] {
			for j := set * run; j < (set+1)*run; j++ {
				if effects[j] == nil {
					effects[j] = make([]float64, groups)
				}
				floats.AddConst(size*r.NormFloat64(), effects[j][from:to])
			}
		}
	}
	draw(common, 1, 0, groups)
	for g := range groups {
		draw(p.Deviations, 0.5, g, g+1)
	}
	for j := range p.Features {
		switch effect := effects[j]; {
		case effect == nil:
		case p.Sparse != nil:
			for _, i := range p.Sparse.RowIndex[p.Sparse.ColStart[j]:p.Sparse.ColStart[j+1]] {
				signal[i] += effect[int(group[i])]
			}
		default:
			for i, x := range p.column(j) {
				signal[i] += x * effect[int(group[i])]
			}
		}
	}
}

// ratio is that of signal to noise, for Gaussian outcomes and for labels.
const ratio = 5

// drawClasses gives each class a signal of its own, and each row the class whose signal plus Gumbel noise is largest.
func (p *Problem) drawClasses(r *rand.Rand) {
	p.Y = make([]float64, len(p.Group))
	best := slices.Repeat([]float64{math.Inf(-1)}, len(p.Y))
	for class := range p.Classes {
		for i, eta := range p.signal(r) {
			if utility := eta*math.Sqrt(ratio) - math.Log(r.ExpFloat64()); utility > best[i] {
				p.Y[i], best[i] = float64(class), utility
			}
		}
	}
}

// drawOutcome takes a signal of variance 1.
func (p *Problem) drawOutcome(r *rand.Rand, signal []float64) {
	family := p.Family.Family()
	for _, eta := range signal {
		var y, event float64
		switch {
		case family.Squared:
			y = eta + r.NormFloat64()/math.Sqrt(ratio)
		case family.Labelled:
			y, _ = family.Draw(r, eta*math.Sqrt(ratio))
		default:
			y, event = family.Draw(r, eta)
		}
		if family.Survival {
			p.Event = append(p.Event, event)
		}
		p.Y = append(p.Y, y)
	}
}

func (p *Problem) column(j int) []float64 { return p.Dense[j*len(p.Group):][:len(p.Group)] }

// FeatureName names the j-th feature.
func FeatureName(j int) string { return fmt.Sprint("x", j) }

// Table returns the arguments of riata.NewData. It copies no data.
func (p *Problem) Table() (*riata.Table, riata.Roles) {
	t := &riata.Table{Columns: []riata.Column{riata.Numbers("y", p.Y)}, Sparse: p.Sparse}
	roles := riata.Roles{Outcomes: []string{"y"}}
	if p.Groups > 1 {
		t.Columns, roles.Group = append(t.Columns, riata.Numbers("group", p.Group)), "group"
	}
	if p.Subgroup != nil {
		t.Columns = append(t.Columns, riata.Numbers("subgroup", p.Subgroup))
		if p.Crossed {
			roles.Crossed = []string{"subgroup"}
		} else {
			roles.Group = "group/subgroup"
		}
	}
	if p.Event != nil {
		t.Columns, roles.Event = append(t.Columns, riata.Numbers("event", p.Event)), "event"
	}
	for j := range len(p.Dense) / len(p.Group) {
		t.Columns = append(t.Columns, riata.Numbers(FeatureName(j), p.column(j)))
	}
	return t, roles
}
