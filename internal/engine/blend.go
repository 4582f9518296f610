package engine

import (
	"slices"

	"example.com/riata/internal/coef"
	"example.com/riata/internal/data"
	"example.com/riata/internal/dense"
	"example.com/riata/internal/model"
	"example.com/riata/internal/solve"
)

// A Blend is what a backend found of a blend's two halves.
type Blend struct {
	// CV is the search for the sparse half, with the blend's Error.
	CV *model.CV
	// Sparse holds the solution at each of the Choices.
	Choices []Choice
	Sparse  []*solve.Solution
	// Features holds the feature of each of the dense fit's columns.
	Dense    *dense.Fit
	Features []int

	SparseHalf, DenseHalf model.Half
	// Eta and Errors are as in a Result.
	Eta    []float64
	Errors []*model.Estimate
}

// BlendModel builds the one model that is a blend's weighted mean. Its Lambda and Tau are the best sparse model's.
func (f *Fitter) BlendModel(b *Blend) *model.Model {
	chosen := ChoiceOf(b.CV)
	best := slices.IndexFunc(b.Choices, func(c Choice) bool { return c.Tau == chosen.Tau })
	m := f.Model(chosen, &Result{Solution: b.Sparse[best], Eta: b.Eta, Errors: b.Errors})
	m.Blend = &model.Blend{Sparse: b.SparseHalf, Dense: b.DenseHalf, Variances: variancesOf(b.Dense.Variances)}
	m.Blend.Variances.Dispersion = b.Dense.Dispersion
	for k := range f.Groupings {
		m.Blend.ByGrouping = append(m.Blend.ByGrouping, variancesOf(b.Dense.ByGrouping[k]))
	}
	sparse := make([]coef.Solution, len(b.Sparse))
	for k, c := range b.Choices {
		sparse[k] = f.solution(b.Sparse[k], c)
		m.Blend.Taus, m.Blend.Lambdas = append(m.Blend.Taus, coef.Float(c.Tau)), append(m.Blend.Lambdas, c.Lambda)
		m.Gap = max(m.Gap, sparse[k].Gap)
	}
	s := newMixer(m, b)
	if m.Classes == nil {
		mixed := s.mixBlocks(f.Listed, b.Dense.Effects[0], sparse)
		m.Intercept, m.Common, m.GroupIntercepts, m.Deviations = mixed.Intercept, mixed.Common, mixed.GroupIntercepts, mixed.Deviations
	}
	for k := range m.Classes {
		own := make([]coef.Solution, len(sparse))
		for at := range own {
			own[at] = sparse[at].OfClass(k)
		}
		m.Classes[k] = s.mixBlocks(f.Listed, b.Dense.Effects[k], own)
	}
	if b.DenseHalf.Weight > 0 {
		m.Notes = append(slices.DeleteFunc(m.Notes, func(n data.Note) bool { return n.Kind == data.NoteEmptyModel }), omittedNote(b.Dense)...)
	}
	return m
}

func variancesOf(v dense.Variances) model.Variances {
	return model.Variances{
		CommonSlopes: v[dense.CommonSlopes], GroupLevels: v[dense.GroupLevels], GroupSlopes: v[dense.GroupSlopes],
		CommonCurves: v[dense.CommonCurves], GroupCurves: v[dense.GroupCurves],
	}
}

func omittedNote(fit *dense.Fit) []data.Note {
	if fit.Omitted == 0 {
		return nil
	}
	return note(data.NoteDenseLimit, "The table is too large in both rows and features for the blend's dense half, "+
		"which left out the %d features that are most often 0. The sparse half saw them all.", fit.Omitted)
}

// A mixer takes weighted means of the halves' coefficients, in an encoding that has the curves of both.
type mixer struct {
	*Blend
	// ofFeature and ofTerm hold the place of each sparse feature and dense term. A term that is left out has -1.
	ofFeature, ofTerm []int
	sums              []float64
}

// newMixer gives the model the dense half's curves, unless they are all flat.
func newMixer(m *model.Model, b *Blend) *mixer {
	s := &mixer{Blend: b}
	old, first := m.Encoding, m.Encoding.FirstFeatures()
	m.Encoding = slices.Clone(old)
	curved := b.DenseHalf.Weight*(b.Dense.Variances[dense.CommonCurves]+b.Dense.Variances[dense.GroupCurves]) > 0
	for _, t := range b.Dense.Terms {
		if t.Knots != nil && curved {
			k, _ := slices.BinarySearch(first, b.Features[t.Column])
			m.Encoding[k].Knots = t.Knots
		}
	}
	means, scales := make([]float64, m.Encoding.Width()), slices.Repeat([]float64{1}, m.Encoding.Width())
	for k, start := range m.Encoding.FirstFeatures()[:len(old)] {
		for j := first[k]; j < first[k+1]; j++ {
			place := start + j - first[k]
			s.ofFeature, means[place], scales[place] = append(s.ofFeature, place), m.Means[j], m.Scales[j]
		}
	}
	for _, t := range b.Dense.Terms {
		place := s.ofFeature[b.Features[t.Column]]
		switch {
		case t.Knots != nil && curved:
			place += 1 + t.Order
			means[place] = t.Mean
		case t.Knots != nil:
			place = -1
		}
		s.ofTerm = append(s.ofTerm, place)
	}
	m.Means, m.Scales, s.sums = means, scales, make([]float64, len(means))
	return s
}

// mixBlocks returns one linear predictor of the blend, in the common block and those listed.
func (s *mixer) mixBlocks(listed []int, own dense.Effects, sparse []coef.Solution) coef.Class {
	mixed := coef.Class{GroupIntercepts: make([]float64, len(listed)), Deviations: make([]coef.Effects, len(listed))}
	mixed.Intercept, mixed.Common = s.mix(own.Common, sparse, func(one *coef.Solution) (float64, coef.Effects) { return one.Intercept, one.Common })
	for k, g := range listed {
		mixed.GroupIntercepts[k], mixed.Deviations[k] = s.mix(own.Groups[g], sparse, func(one *coef.Solution) (float64, coef.Effects) {
			return one.GroupIntercepts[k], one.Deviations[k]
		})
	}
	return mixed
}

// mix returns one block of the blend, given the dense half's and the way to each sparse model's.
func (s *mixer) mix(own dense.Coefficients, sparse []coef.Solution, block func(*coef.Solution) (float64, coef.Effects)) (intercept float64, e coef.Effects) {
	clear(s.sums)
	intercept = s.DenseHalf.Weight * own.Intercept
	for t, place := range s.ofTerm {
		if place >= 0 {
			s.sums[place] = s.DenseHalf.Weight * own.Values[t]
		}
	}
	share := s.SparseHalf.Weight / float64(len(sparse))
	for k := range sparse {
		level, effects := block(&sparse[k])
		intercept += share * level
		for at, j := range effects.Index {
			s.sums[s.ofFeature[j]] += share * effects.Value[at]
		}
	}
	for j, sum := range s.sums {
		if sum != 0 {
			e.Index, e.Value = append(e.Index, int32(j)), append(e.Value, sum)
		}
	}
	return intercept, e
}
