package bridge

import (
	"slices"
	"testing"

	"example.com/riata"
	"example.com/riata/internal/each"
)

func TestTheTopKeepsAGroupsCommonEffectAndPassesOverThinOnes(t *testing.T) {
	effect := func(group, feature string, own float64, thin bool) riata.Effect {
		return riata.Effect{Term: riata.Term{Group: group, Feature: feature}, Estimate: own, Deviation: own, SD: 1, Support: riata.Support{Thin: thin}}
	}
	effects := []riata.Effect{
		effect("", "dose", 0.1, false), effect("west", "dose", -3, false), effect("east", "dose", 0.2, false),
		effect("", "age", 1, false), effect("", "rare", 9, true),
	}
	got := each.Map(top(effects, 3), func(e riata.Effect) string { return e.Group + " " + e.Feature })
	if want := []string{" dose", "west dose", " age"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
