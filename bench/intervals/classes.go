package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/riata"
)

// classTruth holds the effects by class, group and feature.
type classTruth [][groups][]float64

// drawClasses gives each of the binomial design's effects and deviations to one class, at random.
func (d design) drawClasses(seed uint64) (*sample, classTruth) {
	s, rng := d.draw(families[1], seed, !*test), rand.New(rand.NewPCG(seed, 2))
	s.family.name = riata.Multinomial
	truth := make(classTruth, *classes)
	for k := range truth {
		for g := range groups {
			truth[k][g] = make([]float64, d.features)
		}
	}
	for j := range d.features {
		k := rng.IntN(*classes)
		for g := range groups {
			truth[k][g][j] = s.truth[g][j]
		}
	}
	eta := make([]float64, d.rows)
	for k := range truth {
		for i, noise := range s.normals(rng) {
			g := s.groupOf(i)
			// The largest of the linear predictors, each with Gumbel's noise, is a multinomial draw.
			value := 0.2*float64((g+k)%groups) - math.Log(-math.Log(distuv.UnitNormal.CDF(noise)))
			for j, effect := range truth[k][g] {
				value += effect * s.x[j][i]
			}
			if k == 0 || value > eta[i] {
				eta[i], s.y[i] = value, float64(k)
			}
		}
	}
	return s, truth
}

// contrast returns what an interval is for: the class's effect less the mean of those in which the model has none,
// averaged over the groups that share the effect.
func (t classTruth) contrast(m *riata.Model, e riata.Effect) float64 {
	class, feature := slices.Index(m.Labels, e.Class), must(strconv.Atoi(e.Feature[1:]))
	var contrasts []float64
	for g, group := range m.Groups {
		var references []float64
		for k := range t {
			if part := m.Class(k); part.Common.At(feature) == 0 && part.Deviations[g].At(feature) == 0 {
				references = append(references, t[k][g][feature])
			}
		}
		if references != nil && (group.Name == e.Group || e.Group == "" && m.Class(class).Deviations[g].At(feature) == 0) {
			contrasts = append(contrasts, t[class][g][feature]-floats.Sum(references)/float64(len(references)))
		}
	}
	return floats.Sum(contrasts) / float64(len(contrasts))
}

func measureClasses() {
	fmt.Println("| design | classes | selected | with an interval | covered | of real effects | test rejects |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|")
	for _, d := range designs {
		if !regexp.MustCompile(*only).MatchString(d.name) {
			continue
		}
		var given, all, real, rejected share
		for run := range uint64(*runs) {
			s, truth := d.drawClasses(*seed + run)
			m := s.fit(func(int) bool { return true }, true)
			rejected.add(m.Evidence.Test.P <= 0.05)
			for _, e := range m.Effects() {
				given.add(!math.IsNaN(e.Lower))
				if math.IsNaN(e.Lower) {
					continue
				}
				value := truth.contrast(m, e)
				all.add(e.Lower <= value && value <= e.Upper)
				if value != 0 {
					real.add(e.Lower <= value && value <= e.Upper)
				}
			}
		}
		fmt.Printf("| %s | %d | %.0f | %v | %v | %v | %v |\n", d.name, *classes, given.count, given, all, real, rejected)
	}
}
