package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/riata"
)

const groups = 4

// A design has 4 strong and 10 weak common effects, and a strong and a weak deviation in each group.
type design struct {
	name           string
	rows, features int
	// neighbours is the correlation of adjacent features, and factor that of any two in a block of 20.
	neighbours, factor float64
	// The rows of a cluster share half of the variance of their noise, and of each feature.
	clusterSize int
	// size multiplies every effect.
	size float64
	// carried, if set, makes each feature an indicator of that share of the rows, with a standard deviation of 1.
	carried float64
}

var designs = []design{
	{name: "chain", rows: 400, features: 500, neighbours: 0.5},
	{name: "blocks", rows: 400, features: 500, factor: 0.5},
	{name: "tight chain", rows: 400, features: 500, neighbours: 0.8},
	{name: "clusters", rows: 400, features: 500, neighbours: 0.5, clusterSize: 4},
	{name: "carriers", rows: 400, features: 500, neighbours: 0.5, carried: 0.1},
	{name: "tall", rows: 1000, features: 25, neighbours: 0.5},
	{name: "large effects", rows: 600, features: 20, neighbours: 0.5, size: 2},
}

// A family draws an outcome from its linear predictor and its noise, which is standard normal.
type family struct {
	name riata.Family
	// strong is the size of a strong effect, at about 6 standard errors in 400 rows.
	strong float64
	draw   func(rng *rand.Rand, eta, noise float64) (y, event float64)
}

var families = []family{
	{riata.Gaussian, 0.4, func(_ *rand.Rand, eta, noise float64) (y, _ float64) { return eta + noise, 0 }},
	{riata.Binomial, 0.8, func(_ *rand.Rand, eta, noise float64) (y, _ float64) {
		return math.Floor(distuv.UnitNormal.CDF(noise) + 1/(1+math.Exp(-eta))), 0
	}},
	{riata.Poisson, 0.3, func(_ *rand.Rand, eta, noise float64) (y, _ float64) {
		for (distuv.Poisson{Lambda: math.Exp(eta)}).CDF(y) < distuv.UnitNormal.CDF(noise) {
			y++
		}
		return y, 0
	}},
	{riata.Cox, 0.5, func(rng *rand.Rand, eta, noise float64) (time, event float64) {
		failure, censoring := -math.Log(distuv.UnitNormal.CDF(noise))*math.Exp(-eta), 3*rng.ExpFloat64()
		if failure < censoring {
			return failure, 1
		}
		return censoring, 0
	}},
}

// A sample has its rows in order of group, and of cluster within that.
type sample struct {
	design
	family   family
	x        [][]float64
	y, event []float64
	// truth holds each group's effects.
	truth [groups][]float64
}

func (s *sample) groupOf(i int) int { return i * groups / s.rows }

// normals returns a standard normal value for each row.
func (d design) normals(rng *rand.Rand) []float64 {
	values, shared := make([]float64, d.rows), 0.0
	for i := range values {
		if i%d.clusterSize == 0 {
			shared = rng.NormFloat64()
		}
		values[i] = (shared + rng.NormFloat64()) / math.Sqrt2
	}
	return values
}

func (d design) draw(f family, seed uint64, deviating bool) *sample {
	const block, strong, weak, weakSize = 20, 4, 10, 0.3
	rng := rand.New(rand.NewPCG(seed, 1))
	d.clusterSize, d.size = cmp.Or(d.clusterSize, 1), cmp.Or(d.size, 1)
	s := &sample{design: d, family: f}
	var factor []float64
	for j := range d.features {
		if j%block == 0 {
			factor = d.normals(rng)
		}
		x := d.normals(rng)
		for i := range x {
			x[i] = math.Sqrt(1-d.factor)*x[i] + math.Sqrt(d.factor)*factor[i]
			if j > 0 {
				x[i] = math.Sqrt(1-d.neighbours*d.neighbours)*x[i] + d.neighbours*s.x[j-1][i]
			}
		}
		s.x = append(s.x, x)
	}
	for _, x := range s.x {
		for i := 0; i < len(x) && d.carried > 0; i++ {
			x[i] = math.Floor(distuv.UnitNormal.CDF(x[i])+d.carried) / math.Sqrt(d.carried*(1-d.carried))
		}
	}
	signed := func(size float64) float64 { return math.Copysign(size*d.size*f.strong, rng.NormFloat64()) }
	common := make([]float64, d.features)
	for k, j := range rng.Perm(d.features)[:strong+weak] {
		common[j] = signed(weakSize)
		if k < strong {
			common[j] = signed(1)
		}
	}
	for g := range s.truth {
		s.truth[g] = slices.Clone(common)
		if deviating {
			s.truth[g][rng.IntN(d.features)] += signed(1.5)
			s.truth[g][rng.IntN(d.features)] += signed(0.5)
		}
	}
	for i, noise := range d.normals(rng) {
		eta := 0.2 * float64(s.groupOf(i)-1)
		for j, effect := range s.truth[s.groupOf(i)] {
			eta += effect * s.x[j][i]
		}
		y, event := f.draw(rng, eta, noise)
		s.y, s.event = append(s.y, y), append(s.event, event)
	}
	return s
}

// fit is the default one, to the rows that are kept.
func (s *sample) fit(keep func(i int) bool, intervals bool) *riata.Model {
	t := &riata.Table{}
	add := func(name string, value func(i int) float64) string {
		var values []float64
		for i := range s.rows {
			if keep(i) {
				values = append(values, value(i))
			}
		}
		t.Columns = append(t.Columns, riata.Numbers(name, values))
		return name
	}
	roles := riata.Roles{Outcomes: []string{add("y", func(i int) float64 { return s.y[i] })}}
	roles.Group = add("group", func(i int) float64 { return float64(s.groupOf(i)) })
	if s.family.name.Family().Survival {
		roles.Event = add("event", func(i int) float64 { return s.event[i] })
	}
	if s.clusterSize > 1 {
		roles.Cluster = add("cluster", func(i int) float64 { return float64(i / s.clusterSize) })
	}
	for j, x := range s.x {
		add(fmt.Sprint("x", j), func(i int) float64 { return x[i] })
	}
	return fit(t, roles, riata.Options{Family: s.family.name, Intervals: intervals})
}

// An effect is that of a feature in the groups that share it.
type effect struct {
	riata.Effect
	feature int
	groups  []int
}

func (s *sample) effects(m *riata.Model) (effects []effect) {
	for _, e := range m.Effects() {
		own := effect{Effect: e, feature: must(strconv.Atoi(e.Feature[1:]))}
		for g, group := range m.Groups {
			if group.Name == e.Group || e.Group == "" && m.Deviations[g].At(own.feature) == 0 {
				own.groups = append(own.groups, g)
			}
		}
		if own.groups != nil {
			effects = append(effects, own)
		}
	}
	return effects
}
