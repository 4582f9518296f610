// Package shapes generates the seeded problems on which riata is timed.
package shapes

import (
	"fmt"
	"maps"
	"slices"

	"example.com/riata"
)

// A Shape describes a problem, and the path to fit to it.
type Shape struct {
	// Groups of 1 is the plain lasso. Rows is per group, on average if Uneven.
	Groups   int `json:"groups"`
	Rows     int `json:"rows"`
	Features int `json:"features"`
	// Subgroups, if not 0, divides each group evenly: by a grouping nested in it, or one that is Crossed with it.
	Subgroups int  `json:"subgroups"`
	Crossed   bool `json:"crossed"`
	// Classes counts those of a multinomial outcome, and Together selects a feature for them all.
	Classes  int  `json:"classes"`
	Together bool `json:"together"`
	// Correlation is that of neighbouring columns. Density, if not 0, makes the features sparse ones.
	Correlation float64 `json:"correlation"`
	Density     float64 `json:"density"`
	// Common and Deviations count the true effects: those of all groups, and each group's own.
	Common     int          `json:"common"`
	Deviations int          `json:"deviations"`
	Family     riata.Family `json:"family"`
	// MinRatio ends the path of 100 lambdas.
	MinRatio float64 `json:"min_ratio"`
	// SetSize, if above 1, asks for the group lasso over runs of that many features.
	SetSize int `json:"set_size"`
	// Uneven makes the k-th group's size go as 1/k. Shuffled mixes the groups' rows.
	Uneven   bool `json:"uneven"`
	Shuffled bool `json:"shuffled"`
}

var named = map[string]Shape{
	"small":    {Groups: 5, Rows: 100, Features: 100, Correlation: 0.5, Common: 10, Deviations: 3},
	"paper":    {Groups: 100, Rows: 150, Features: 1000, Common: 100, Deviations: 10},
	"omics":    {Groups: 20, Rows: 50, Features: 20000, Correlation: 0.7, Common: 50, Deviations: 5},
	"tall":     {Groups: 10, Rows: 20000, Features: 200, Correlation: 0.5, Common: 20, Deviations: 5, MinRatio: 0.001},
	"many":     {Groups: 2000, Rows: 20, Features: 100, Correlation: 0.3, Common: 10, Deviations: 2},
	"text":     {Groups: 3, Rows: 10000, Features: 30000, Density: 0.003, Common: 300, Deviations: 50},
	"logistic": {Groups: 10, Rows: 1000, Features: 500, Correlation: 0.3, Common: 25, Deviations: 5, Family: riata.Binomial},

	"deep":            {Groups: 25, Rows: 300, Features: 300, Correlation: 0.5, Common: 30, Deviations: 5, MinRatio: 0.003},
	"tall-logistic":   {Groups: 10, Rows: 20000, Features: 100, Correlation: 0.5, Common: 20, Deviations: 5, MinRatio: 0.001, Family: riata.Binomial},
	"sparse-logistic": {Groups: 3, Rows: 10000, Features: 30000, Density: 0.003, Common: 300, Deviations: 50, MinRatio: 0.02, Family: riata.Binomial},

	"poisson":     {Groups: 10, Rows: 500, Features: 300, Correlation: 0.3, Common: 20, Deviations: 5, Family: riata.Poisson},
	"cox":         {Groups: 5, Rows: 500, Features: 200, Correlation: 0.3, Common: 20, Deviations: 5, Family: riata.Cox},
	"group-lasso": {Groups: 10, Rows: 500, Features: 1000, Correlation: 0.5, Common: 50, Deviations: 10, SetSize: 5},

	"nested":      {Groups: 10, Subgroups: 10, Rows: 1000, Features: 500, Correlation: 0.3, Common: 25, Deviations: 5},
	"crossed":     {Groups: 20, Subgroups: 5, Crossed: true, Rows: 500, Features: 500, Correlation: 0.3, Common: 25, Deviations: 5},
	"multinomial": {Groups: 10, Rows: 1000, Features: 300, Correlation: 0.3, Common: 25, Deviations: 5, Family: riata.Multinomial, Classes: 5},
	"together":    {Groups: 10, Rows: 1000, Features: 300, Correlation: 0.3, Common: 25, Deviations: 5, Family: riata.Multinomial, Classes: 5, Together: true},

	"plain-wide":   {Groups: 1, Rows: 1000, Features: 20000, Correlation: 0.5, Common: 50},
	"plain-tall":   {Groups: 1, Rows: 50000, Features: 400, Correlation: 0.5, Common: 40, MinRatio: 0.001},
	"plain-sparse": {Groups: 1, Rows: 30000, Features: 30000, Density: 0.003, Common: 300},

	"cv-paper": {Groups: 20, Rows: 100, Features: 200, Common: 20, Deviations: 5},
	"cv-omics": {Groups: 10, Rows: 40, Features: 1500, Correlation: 0.7, Common: 20, Deviations: 3},
	"cv-tall":  {Groups: 10, Rows: 2000, Features: 50, Correlation: 0.5, Common: 10, Deviations: 3},

	"uneven":        {Groups: 60, Rows: 150, Features: 500, Correlation: 0.3, Common: 40, Deviations: 5, Uneven: true},
	"correlated":    {Groups: 10, Rows: 300, Features: 500, Correlation: 0.95, Common: 25, Deviations: 5},
	"odd":           {Groups: 37, Rows: 113, Features: 733, Correlation: 0.3, Common: 41, Deviations: 7},
	"shuffled":      {Groups: 40, Rows: 250, Features: 1000, Correlation: 0.3, Common: 50, Deviations: 5, Shuffled: true},
	"wide-logistic": {Groups: 8, Rows: 100, Features: 10000, Correlation: 0.5, Common: 20, Deviations: 3, Family: riata.Binomial},
	"widest":        {Groups: 4, Rows: 75, Features: 100000, Correlation: 0.5, Common: 20, Deviations: 3},
	"taller":        {Groups: 10, Rows: 200000, Features: 20, Correlation: 0.5, Common: 8, Deviations: 3, MinRatio: 0.001},
	"more":          {Groups: 20000, Rows: 20, Features: 20, Correlation: 0.3, Common: 8, Deviations: 2},
}

// Named returns a shape by its name.
func Named(name string) (Shape, error) {
	s, known := named[name]
	if !known {
		return s, fmt.Errorf("no shape %q; there are %v", name, slices.Sorted(maps.Keys(named)))
	}
	if s.Family == "" {
		s.Family = riata.Gaussian
	}
	if s.MinRatio == 0 {
		s.MinRatio = 0.01
	}
	return s, nil
}

// Options returns the settings that every tool can match: tau 1, and no intercept or scaling.
func (s Shape) Options() riata.Options {
	o := riata.Options{Family: s.Family, MinRatio: s.MinRatio, NoIntercept: true, NoStandardize: true, Together: s.Together}
	if s.Groups > 1 {
		o.Taus = []riata.Float{1}
	}
	if s.SetSize > 1 {
		o.Common, o.Sets = "group-lasso", map[string][]string{}
		if s.Groups > 1 {
			o.Deviation = o.Common
		}
		for j := range s.Features {
			set := fmt.Sprint(j / s.SetSize)
			o.Sets[set] = append(o.Sets[set], FeatureName(j))
		}
	}
	return o
}
