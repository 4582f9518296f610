// Command groupings plants effects at each of three nested levels, and counts where default fits find them.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"example.com/riata"
)

var (
	seeds    = flag.Int("seeds", 10, "the number of tables")
	fan      = flag.Int("fan", 4, "the regions, the districts in each, and the schools in each of those")
	rows     = flag.Int("rows", 30, "the rows in a school")
	features = flag.Int("features", 30, "the number of features, at least 12")
	size     = flag.Float64("size", 1, "each effect, in standard deviations of the noise")
)

// levels names where an effect may lie. Feature j has one at level j%len(levels), if j is below planted.
var levels = []string{"common", "region", "district", "school"}

const planted = 12

// simulate returns a table, and the label of the block that each planted feature acts in.
func simulate(rng *rand.Rand) (*riata.Table, []string) {
	schools := *fan * *fan * *fan
	block := func(school, level int) int {
		return school / int(math.Pow(float64(*fan), float64(len(levels)-1-level)))
	}
	t, y := &riata.Table{}, make([]float64, schools**rows)
	for level := 1; level < len(levels); level++ {
		labels, heights := make([]float64, len(y)), normals(rng, schools)
		for i := range y {
			labels[i] = float64(block(i%schools, level))
			y[i] += heights[block(i%schools, level)] / 2
		}
		t.Columns = append(t.Columns, riata.Numbers(levels[level], labels))
	}
	var labels []string
	for j := range *features {
		x, level := normals(rng, len(y)), j%len(levels)
		own := block(rng.IntN(schools), level)
		for i := range y {
			if j < planted && block(i%schools, level) == own {
				y[i] += *size * x[i]
			}
		}
		t.Columns, labels = append(t.Columns, riata.Numbers(fmt.Sprint("x", j), x)), append(labels, fmt.Sprint(own))
	}
	for i := range y {
		y[i] += rng.NormFloat64()
	}
	t.Columns = append(t.Columns, riata.Numbers("y", y))
	return t, labels[:planted]
}

func normals(rng *rand.Rand, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = rng.NormFloat64()
	}
	return values
}

// largest returns the level and the label of the block in which a feature's coefficient is largest, or "" if it has none.
func largest(m *riata.Model, j int) (level, label string) {
	most := math.Abs(m.Common.At(j))
	if most > 0 {
		level, label = levels[0], "0"
	}
	for g, own := range m.Deviations {
		if math.Abs(own.At(j)) > most {
			most, level, label = math.Abs(own.At(j)), m.Groups[g].Grouping, m.Groups[g].Label
		}
	}
	return level, label
}

func main() {
	flag.Parse()
	right, paths := make([]int, len(levels)), 0
	for seed := range *seeds {
		t, labels := simulate(rand.New(rand.NewPCG(uint64(seed), 0)))
		d, err := riata.NewData(t, riata.Roles{Outcomes: []string{"y"}, Group: "region/district/school"})
		if err != nil {
			log.Fatal(err)
		}
		m, err := riata.Fit(context.Background(), d, riata.Options{})
		if err != nil {
			log.Fatal(err)
		}
		for j, want := range labels {
			if level, label := largest(m, j); level == levels[j%len(levels)] && label == want {
				right[j%len(levels)]++
			}
		}
		paths += len(m.CV.Curves)
		fmt.Println("taus", m.Taus)
	}
	for k, level := range levels {
		fmt.Printf("%-8s %d of %d are largest in their own block\n", level, right[k], *seeds*planted/len(levels))
	}
	fmt.Printf("%.1f sets of taus were tried, on average\n", float64(paths)/float64(*seeds))
}
