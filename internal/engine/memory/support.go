package memory

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"example.com/riata/internal/coef"
	"example.com/riata/internal/data"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/model"
	"example.com/riata/internal/parallel"
	"example.com/riata/internal/validate"
)

// mostBlendTerms bounds the evidence of a blend, which has a term for every feature in every group.
const mostBlendTerms = 20_000

// termsOf lists a model's terms, with a curve counted once.
func (j *Job) termsOf(m *model.Model) []engine.Term {
	var found []engine.TermValue
	first, inData := m.Encoding.FirstFeatures(), j.Base.Encoding.FirstFeatures() // a blend adds curves to the data's encoding
	for class, part := range m.ByClass() {
		add := func(block int, effects coef.Effects) {
			for _, t := range part.Trends(effects) {
				k := data.VariableOf(first, t.Feature)
				found = append(found, engine.TermValue{Term: engine.Term{Block: block, Feature: inData[k] + t.Feature - first[k], Class: class}, Value: math.Abs(t.Size)})
			}
		}
		add(0, part.Common)
		for k, own := range part.Deviations {
			add(1+j.Listed[k], own)
		}
	}
	if m.Blend != nil && len(found) > mostBlendTerms {
		slices.SortStableFunc(found, func(a, b engine.TermValue) int { return cmp.Compare(b.Value, a.Value) })
		found = found[:mostBlendTerms]
	}
	terms := make([]engine.Term, len(found))
	for k, t := range found {
		terms[k] = t.Term
	}
	return terms
}

// Support returns what each term rests on, in all of the job's rows.
func (j *Job) Support(terms []engine.Term, threads int) []model.TermEvidence {
	var features []int
	byFeature := map[int][]int{}
	for k, t := range terms {
		if byFeature[t.Feature] == nil {
			features = append(features, t.Feature)
		}
		byFeature[t.Feature] = append(byFeature[t.Feature], k)
	}
	names, found := j.Base.Encoding.Features(), make([]model.TermEvidence, len(terms))
	c := counter{Job: j, cluster: j.clusters()}
	parallel.For(threads, len(features), func(_, at int) {
		feature := features[at]
		values, scale, offCentre := j.Layout.Data.Feature(feature), j.Base.Scales[feature], j.Base.Means[feature]-j.Centers[feature]
		sd := scale
		if spread := j.Size(feature) * scale; j.Options.NoStandardize {
			sd = math.Sqrt(max(0, (spread-offCentre)*(spread+offCentre)))
		}
		binary := !slices.ContainsFunc(values, func(x float64) bool { return x != 0 && x != 1 && !math.IsNaN(x) })
		for _, k := range byFeature[feature] {
			found[k] = model.TermEvidence{Term: j.Name(terms[k], names), Support: c.count(terms[k], values), SD: sd, Indicator: binary}
		}
	})
	return found
}

// A counter counts each row that takes part once. One carrier of weight 500 is still one carrier.
type counter struct {
	*Job
	cluster []int32
}

// spans yields the bounds of a block's rows.
func (j *Job) spans(block int) iter.Seq2[int, int] {
	return func(yield func(lo, hi int) bool) {
		if block == 0 {
			yield(0, len(j.Layout.Order))
			return
		}
		for _, g := range j.Blocks[block].Groups {
			if !yield(j.Layout.Starts[g], j.Layout.Starts[g+1]) {
				return
			}
		}
	}
}

func carries(x float64) bool { return x != 0 && !math.IsNaN(x) }

// count takes the feature's values by the table's row.
func (c counter) count(t engine.Term, values []float64) model.Support {
	f, order := c.Family, c.Layout.Order
	counted := f.CountsEvents()
	var rows, carriers, events, others float64
	for lo, hi := range c.spans(t.Block) {
		for at := lo; at < hi; at++ {
			if c.Response.Weights[at] == 0 {
				continue
			}
			rows++
			carrier := carries(values[order[at]])
			if carrier {
				carriers++
			}
			if !counted {
				continue
			}
			own, trials := c.events(at, t.Class)
			others += trials - own
			if carrier {
				events += own
			}
		}
	}
	s := model.Support{Rows: int(rows), Carriers: int(carriers), Events: int(math.Round(events))}
	s.Thin = s.Carriers < model.FewestRows || counted && s.Events < model.FewestRows || counted && !f.Survival && math.Round(others) < model.FewestRows ||
		!c.varies(t.Block, values) || c.cluster != nil && !c.manyClusters(t.Block, values)
	return s
}

// events returns whether a row is an event or of a class, or how many of its trials are.
func (c counter) events(at, class int) (events, trials float64) {
	r := c.Response
	switch {
	case c.Family.Shares:
		return r.Weights[at] * r.Y[at], r.Weights[at]
	case c.Family.HasClasses():
		return validate.Indicator(r.Class(at) == class), 1
	}
	return r.Event[at], 1
}

// varies reports whether FewestRows of a block's known values are away from the commonest.
func (c counter) varies(block int, values []float64) bool {
	var total, most float64
	counts := map[float64]float64{}
	for lo, hi := range c.spans(block) {
		for at := lo; at < hi && total-most < model.FewestRows; at++ {
			x := values[c.Layout.Order[at]]
			if math.IsNaN(x) || c.Response.Weights[at] == 0 {
				continue
			}
			counts[x]++
			total, most = total+1, max(most, counts[x])
		}
	}
	// A feature with one value throughout is an intercept, in a model that has none.
	return total-most >= model.FewestRows || total == most && c.Options.NoIntercept
}

// manyClusters reports whether a block's carriers are from FewestRows clusters.
func (c counter) manyClusters(block int, values []float64) bool {
	seen := map[int32]bool{}
	for lo, hi := range c.spans(block) {
		for at := lo; at < hi && len(seen) < model.FewestRows; at++ {
			if c.Response.Weights[at] > 0 && carries(values[c.Layout.Order[at]]) {
				seen[c.cluster[at]] = true
			}
		}
	}
	return len(seen) >= model.FewestRows
}
