package release

import (
	"maps"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/internal/job"
)

// A column is a discrete column, or one level of a category, as the budget sees it.
type column struct {
	// Name and Counts each recognise the column in another study. Counts is a digest of how often each value occurs.
	Name   string `json:"name"`
	Counts string `json:"counts"`
	// Share is what each bit of a load counts against the column.
	Share float64 `json:"share"`
	Group bool    `json:"group,omitempty"`

	entropy float64
	// source is the table's column, which other parties may be told.
	source string
}

// A census sorts a site's columns by what protects them.
type census struct {
	discrete   []column
	continuous bool
}

// manyValues is a number of distinct values past which a column is continuous, whatever they are.
const manyValues = 4096

// An Exposed column is one that results bear on.
type Exposed struct {
	// Name is a feature's, and Source is that of the table's column.
	Name, Source string
	// Values has NaN for a missing value.
	Values []float64
	// Share is what each bit of a load counts against the column.
	Share float64
}

// Discrete reports whether the column's values recur enough for it to have a budget of bits.
func (e Exposed) Discrete() bool {
	_, discrete := tally(e.Values)
	return discrete
}

// Disclosed returns the site's features, and then those that it has of the outcome, the status, the weights and the
// offset. Under squared loss the offset counts as part of a second outcome.
func Disclosed(p *job.Party) []Exposed {
	d := p.Data
	var columns []Exposed
	for _, v := range d.Encoding {
		for _, name := range (riata.Encoding{v}).Features() {
			columns = append(columns, Exposed{name, v.Name, d.Dense[len(columns)], 1})
		}
	}
	add := func(name string, values []float64, share float64) {
		if values != nil {
			columns = append(columns, Exposed{name, name, values, share})
		}
	}
	offset := d.Offset
	for _, outcome := range d.Outcomes {
		if offset != nil && !outcome.IsText() && p.Study.Options.Family.Family().Squared {
			add(outcome.Name, job.OwnColumns(d)[len(d.Dense)], outcomeWeight)
			offset = nil
		}
		add(outcome.Name, asNumbers(outcome), outcomeWeight)
	}
	add(d.Event.Name, asNumbers(d.Event), outcomeWeight)
	add(d.Roles.Weights, d.Weights, 1)
	add(d.Roles.Offset, offset, 1)
	return columns
}

// asNumbers gives text as its codes.
func asNumbers(c riata.Column) []float64 {
	values := c.Values
	for _, code := range c.Codes {
		values = append(values, float64(code))
	}
	return values
}

func takeCensus(p *job.Party) census {
	var c census
	d := p.Data
	for _, exposed := range Disclosed(p) {
		counts, discrete := tally(exposed.Values)
		c.continuous = c.continuous || !discrete
		if !discrete || len(counts) < 2 {
			continue
		}
		one := newColumn(exposed.Source, counts)
		one.Name, one.Share = exposed.Name, exposed.Share
		c.discrete = append(c.discrete, one)
	}
	if len(d.Group.Levels) > 1 {
		sizes := make([]int, len(d.Group.Levels))
		for _, g := range d.Group.Codes {
			sizes[g]++
		}
		group := newColumn(d.Group.Name, sizes)
		group.Group = true
		c.discrete = append(c.discrete, group)
	}
	return c
}

func newColumn(name string, counts []int) column {
	slices.Sort(counts)
	return column{Name: name, Counts: digest("%d", counts), Share: 1, entropy: Entropy(counts...), source: name}
}

// tally counts each observed value. A column is discrete if the average value occurs at least twice, or if its
// values are whole numbers so close together that any of them does.
func tally(values []float64) (counts []int, discrete bool) {
	seen := map[float64]int{}
	observed, whole := 0, true
	for _, v := range values {
		if math.IsNaN(v) {
			continue
		}
		seen[v]++
		observed++
		whole = whole && v == math.Trunc(v)
		if len(seen) > manyValues {
			return nil, false
		}
	}
	return slices.Collect(maps.Values(seen)), 2*len(seen) <= observed || whole && len(seen) < observed
}
