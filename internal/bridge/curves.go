package bridge

import (
	"context"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/bridge/message"
	"example.com/riata/internal/each"
	"example.com/riata/internal/model"
	"example.com/riata/internal/report"
)

// curved lists the features that have a curve, the largest first: for several classes, each one's in turn.
func curved(_ context.Context, s *source) ([]string, error) {
	m, err := s.model()
	if err != nil {
		return nil, err
	}
	features := []string{}
	for _, feature := range slices.Concat(each.Map(m.ByClass(), report.RankedCurves)...) {
		if !slices.Contains(features, feature) {
			features = append(features, feature)
		}
	}
	return features, nil
}

func curve(_ context.Context, r *struct {
	source
	Feature string
	Values  []float64
}) (message.Table, error) {
	m, err := r.model()
	if err != nil {
		return message.Table{}, err
	}
	heights, err := model.Heights(m, r.Feature, r.Values...)
	return tableOf(heights, []*riata.Model{m}), err
}

// A trend is the standardised effect of a feature, with a curve counted once. Block 0 is the common part, and a
// nested group's trend includes those of the groups that it lies in. Each class's features follow the last one's.
type trend struct {
	Block, Feature int
	Size           float64
	Thin           bool
}

func trends(_ context.Context, s *source) ([]trend, error) {
	m, err := s.model()
	if err != nil {
		return nil, err
	}
	all, features, evidence := []trend{}, m.Encoding.Features(), m.Evidence.ByTerm()
	groups := append([]string{""}, m.GroupNames()...)
	for k, part := range m.ByClass() {
		blocks := []riata.Effects{part.Common}
		for g := range m.Groups {
			var sum riata.Effects
			for _, member := range m.Lineage(g) {
				sum = sum.Plus(part.Deviations[member])
			}
			blocks = append(blocks, sum)
		}
		for block, effects := range blocks {
			for _, t := range part.Trends(effects) {
				term := riata.Term{Group: groups[block], Feature: features[t.Feature]}
				if m.Classes != nil {
					term.Class = m.Labels[k]
				}
				// One with no evidence of its own is inherited, and ranks through its parent's.
				thin := m.Evidence != nil && (evidence[term] == nil || evidence[term].Thin)
				all = append(all, trend{block, k*len(features) + t.Feature, t.Size, thin})
			}
		}
	}
	return all, nil
}
