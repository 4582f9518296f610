package levels

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// A nestedLikelihood is a likelihood of several rhos. It eliminates one chain of nested groupings from Henderson's
// equations, from the innermost out, and then the intercept. A group with the curvature W, and the products u with the
// other columns, adds log(1 + rho W), takes rho u u'/(1 + rho W) from their products, and passes W and u, over
// 1 + rho W, to its parent. The other columns are the crossed groups' indicators, any fixed features and the residual.
type nestedLikelihood struct {
	*likelihood
	scale float64
	chain []int
	// crossed holds the grouping of each indicator.
	crossed []int
	// products are those of the other columns, and left what the elimination leaves of them.
	products, left *mat.SymDense
	root           node
}

// A node is a group, or a cell if it has no children. columns lists, ascending, those in which its u is not 0, and
// places finds them in its parent's list.
type node struct {
	children        []*node
	columns, places []int
	curvature       float64
	u               []float64
}

// newNestedLikelihood takes the levels of any grouping that is neither in the chain nor crossed as known.
func (s Sample) newNestedLikelihood(groupings []Grouping, chain, crossed []int, c *Column) *nestedLikelihood {
	r, groups := c.Residuals, 0
	r.Levels = slices.Clone(r.Levels)
	for g, levels := range c.ByGrouping {
		groups += groupings[g].Groups
		if !slices.Contains(chain, g) && !slices.Contains(crossed, g) {
			floats.Sub(r.Levels, levels)
		}
	}
	l := &nestedLikelihood{likelihood: s.newLikelihood(&r), scale: c.Scale, chain: chain}
	if 2*float64(len(l.means)) > s.Count { // too few rows are left to measure the noise within the cells
		l.dispersion = s.dispersion(s.Weight*r.Deviance/max(s.Count-float64(groups), s.Count/2), floats.Sum(r.Curvatures))
	}
	firsts := make([]int, len(crossed))
	for k, g := range crossed {
		firsts[k] = len(l.crossed)
		l.crossed = append(l.crossed, slices.Repeat([]int{g}, groupings[g].Groups)...)
	}
	size := len(l.crossed) + l.within.SymmetricDim()
	l.products, l.left = mat.NewSymDense(size, nil), mat.NewSymDense(size, nil)
	l.products.SliceSym(len(l.crossed), size).(*mat.SymDense).CopySym(l.within)

	nodes, at := map[[2]int]*node{}, 0
	for cell, curvature := range r.Curvatures {
		if curvature == 0 {
			continue
		}
		leaf := &node{curvature: l.curvatures[at]}
		for k, g := range crossed {
			leaf.columns, leaf.u = append(leaf.columns, firsts[k]+int(groupings[g].OfCell[cell])), append(leaf.u, leaf.curvature)
		}
		for j, mean := range l.means[at] {
			leaf.columns, leaf.u = append(leaf.columns, len(l.crossed)+j), append(leaf.u, leaf.curvature*mean)
		}
		leaf.addOuter(1/leaf.curvature, l.products)
		parent := &l.root
		for _, g := range chain {
			key := [2]int{g, int(groupings[g].OfCell[cell])}
			if nodes[key] == nil {
				nodes[key] = &node{}
				parent.children = append(parent.children, nodes[key])
			}
			parent = nodes[key]
		}
		parent.children = append(parent.children, leaf)
		at++
	}
	l.root.link()
	return l
}

// link finds the columns of a node and of those below it.
func (n *node) link() {
	if n.children == nil {
		return
	}
	for _, child := range n.children {
		child.link()
		n.columns = append(n.columns, child.columns...)
	}
	slices.Sort(n.columns)
	n.columns = slices.Clone(slices.Compact(n.columns))
	n.u = make([]float64, len(n.columns))
	for _, child := range n.children {
		for _, column := range child.columns {
			place, _ := slices.BinarySearch(n.columns, column)
			child.places = append(child.places, place)
		}
	}
}

// addOuter adds a u u' to out.
func (n *node) addOuter(a float64, out *mat.SymDense) {
	raw := out.RawSymmetric()
	for i, column := range n.columns {
		row, factor := raw.Data[column*raw.Stride:], a*n.u[i]
		for j, other := range n.columns[i:] {
			row[other] += factor * n.u[i+j]
		}
	}
}

// eliminate sets a node's curvature and u from its children, which are at the given depth of the chain. It returns their log determinant.
func (l *nestedLikelihood) eliminate(n *node, depth int, rhos []float64) (logDet float64) {
	n.curvature = 0
	clear(n.u)
	for _, child := range n.children {
		passed := 1.0
		if depth < len(l.chain) {
			logDet += l.eliminate(child, depth+1, rhos)
			rho := l.scale * rhos[l.chain[depth]]
			passed = 1 / (1 + rho*child.curvature)
			logDet -= math.Log(passed)
			child.addOuter(-rho*passed, l.left)
		}
		n.curvature += passed * child.curvature
		for i, place := range child.places {
			n.u[place] += passed * child.u[i]
		}
	}
	return logDet
}

// at returns the likelihood's value, which is infinite where rounding hides it, and the noise that goes with it.
func (l *nestedLikelihood) at(rhos []float64) (value, noise float64) {
	l.left.CopySym(l.products)
	value = l.eliminate(&l.root, 0, rhos)
	value += math.Log(l.root.curvature)
	l.root.addOuter(-1/l.root.curvature, l.left)

	raw := l.left.RawSymmetric()
	for i, g := range l.crossed { // in units of each level's standard deviation, so that a rho of 0 is harmless
		root := math.Sqrt(l.scale * rhos[g])
		for j := range i + 1 {
			raw.Data[j*raw.Stride+i] *= root
		}
		floats.Scale(root, raw.Data[i*raw.Stride:][i:raw.N])
		raw.Data[i*raw.Stride+i]++
	}
	// An exact fit must still have a logarithm.
	const rounding, tiny = 1e-13, 1e-300
	last := raw.N - 1
	raw.Data[last*raw.Stride+last] += rounding*l.products.At(last, last) + tiny
	factor, sound := lapack64.Potrf(raw)
	if !sound {
		return math.Inf(1), l.dispersion
	}
	for k := range last {
		value += 2 * math.Log(factor.Data[k*factor.Stride+k])
	}
	pivot := factor.Data[last*factor.Stride+last]
	squares := pivot * pivot
	if !l.Family.Squared {
		return value + squares/l.dispersion, l.dispersion
	}
	freedom := l.Count - float64(l.within.SymmetricDim())
	return value + freedom*math.Log(squares), squares / freedom
}
