package stream

import (
	"fmt"
	"math"
	"slices"

	"example.com/riata/internal/data"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/tune"
)

// A batch is some rows of a stream, with their roles read and checked.
type batch struct {
	*data.Data // has no features
	columns    *data.ColumnIndex
	// features lists the table's columns that have no role.
	features []int
	// used marks the rows that some outcome's fit takes, and own those that this one's does.
	used, own []bool
	dropped   int
	// The outcome is in label for the binomial family, and otherwise in y.
	y     []float64
	label data.Column
}

func (s *streamer) read(t *data.Table) (*batch, error) {
	if t.Sparse != nil {
		return nil, ErrNeedsRows
	}
	columns, err := data.IndexColumns(t)
	if err != nil {
		return nil, err
	}
	if s.survey.Outcomes == nil {
		var notes []data.Note
		s.roles, notes = s.roles.Settle(t)
		s.notes = append(s.notes, notes...)
	}
	features, outcomes, err := s.roles.Resolve(columns.Names)
	if err != nil {
		return nil, err
	}
	if refusal := s.roles.CheckOneGrouping(columns.Names, Support.Name); refusal != nil {
		return nil, fmt.Errorf("%w: %s", ErrNeedsRows, refusal.Error())
	}
	b := &batch{Data: &data.Data{Rows: t.Rows(), Roles: s.roles}, columns: columns, features: features}
	for _, k := range outcomes {
		b.Outcomes = append(b.Outcomes, t.Columns[k])
	}
	b.Outcomes, err = s.survey.alignOutcomes(b.Outcomes)
	if err != nil {
		return nil, err
	}
	b.used, err = b.ReadRoles(func(name string) data.Column { return t.Columns[columns.At[name]] })
	if err != nil {
		return nil, err
	}
	if s.roles.Group == "" {
		b.Group = data.Column{Codes: make([]int32, b.Rows), Levels: []string{""}}
	}
	b.own = slices.Clone(b.used)
	for i := range b.own {
		if !b.HasOutcome(s.index, i) {
			b.own[i] = false
			b.dropped++
		}
	}
	if s.family.Labelled {
		b.label = data.Categories(b.Outcomes[s.index], b.own)
		return b, nil
	}
	b.y, err = s.family.Numbers(b.Data, s.index, b.own)
	return b, err
}

// weight is 0 for a row that this outcome's fit does not take.
func (b *batch) weight(i int) float64 {
	switch {
	case !b.own[i]:
		return 0
	case b.Weights != nil:
		return b.Weights[i]
	}
	return 1
}

// A schema is how a stream's columns become numbers.
type schema struct {
	encoding data.Encoding
	// labels names the non-event and the event of a binomial outcome.
	labels []string
}

// encode returns the batch's features, and sets y to a binomial outcome's 0 and 1.
func (b *batch) encode(s schema) ([][]float64, error) {
	inputs, err := s.encoding.Inputs(b.columns)
	if err != nil {
		return nil, err
	}
	counted := make([]float64, b.Rows)
	for i, own := range b.own {
		if own {
			counted[i] = 1
		}
	}
	for k, in := range inputs {
		if _, _, lo, hi := kernel.Summary(in.Values, counted[:len(in.Values)], 0); max(-lo, hi) > data.LargestValue {
			i := 0
			for !b.own[i] || !(math.Abs(in.Values[i]) > data.LargestValue) {
				i++
			}
			return nil, data.OutOfRange(s.encoding[k].Name, i, in.Values[i])
		}
	}
	if s.labels != nil {
		b.y = counted
		event := int32(slices.Index(b.label.Levels, s.labels[1]))
		for i, code := range b.label.Codes {
			if code != event {
				b.y[i] = 0
			}
		}
	}
	return s.encoding.Dense(inputs, b.Rows), nil
}

// A cellKey names the rows of one group, fold and class. The fold is a label of the fold column, or else dealt.
type cellKey struct {
	Group, Fold  string
	Dealt, Class int
}

// deals reports whether the rows are dealt into folds, and balances whether that needs their counts.
func (s *streamer) deals() bool    { return spec.CrossValidates(s.options) && s.roles.Fold == "" }
func (s *streamer) balances() bool { return s.deals() && s.family.Labelled }

// newDealer returns the dealer that a fit in memory would use for the surveyed rows.
func (s *streamer) newDealer(found schema) *tune.Dealer {
	plan := engine.PlanFolds(s.options)
	if s.balances() {
		if dealer, err := plan.Dealer(s.survey.sizes(found)); err == nil { // checkFolds refuses too few rows
			return dealer
		}
	}
	dealer, _ := plan.Dealer(nil)
	return dealer
}

// place returns each row's cell, as numbered by number, or -1. The batch has been encoded.
func (s *streamer) place(b *batch, dealer *tune.Dealer, number func(cellKey) int32) []int32 {
	type key struct{ group, fold, class int32 }
	cells, numbers := slices.Repeat([]int32{-1}, b.Rows), map[key]int32{}
	strata := make([][2]*tune.Stratum, len(b.Group.Levels))
	deals, given := s.deals(), spec.CrossValidates(s.options) && !s.deals()
	for i, own := range b.own {
		if !own {
			continue
		}
		k := key{group: b.Group.Codes[i]}
		if s.family.Labelled {
			k.class = int32(b.y[i])
		}
		if stratum := &strata[k.group][k.class]; deals {
			if *stratum == nil {
				*stratum = dealer.Stratum(b.Group.Levels[k.group], int(k.class))
			}
			k.fold = int32((*stratum).Next())
		} else if given {
			k.fold = b.Fold.Codes[i]
		}
		cell, known := numbers[k]
		if !known {
			named := cellKey{Group: b.Group.Levels[k.group], Dealt: int(k.fold), Class: int(k.class)}
			if given {
				named.Fold, named.Dealt = b.Fold.Levels[k.fold], 0
			}
			cell = number(named)
			numbers[k] = cell
		}
		cells[i] = cell
	}
	return cells
}
