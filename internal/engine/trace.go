package engine

import (
	"cmp"
	"math"
	"slices"

	"example.com/riata/internal/coef"
	"example.com/riata/internal/model"
	"example.com/riata/internal/solve"
)

// traceLines bounds each kind of line in a Trace.
const traceLines = 30

// trace follows the coefficients that are largest at the chosen index, and then those that enter next.
func (f *Fitter) trace(path []*solve.Solution, chosen int) *model.Trace {
	t := &model.Trace{}
	for _, s := range path {
		t.Lambdas = append(t.Lambdas, s.Lambda)
		common, deviations := 0, 0
		for _, class := range byClass(s) {
			common, deviations = common+len(class.Common.Index), deviations+countDeviations(class)
		}
		t.Common, t.Deviations = append(t.Common, common), append(t.Deviations, deviations)
	}
	features := f.Base.Encoding.Features()
	for _, common := range []bool{true, false} {
		for _, term := range largestTerms(path[chosen:], common) {
			line := model.TraceLine{Term: f.Name(term, features), Values: make([]float64, len(path))}
			for i, s := range path {
				line.Values[i] = coef.Effects(blockOf(byClass(s)[term.Class], term.Block)).At(term.Feature) / f.Base.Scales[term.Feature]
			}
			t.Lines = append(t.Lines, line)
		}
	}
	return t
}

// largestTerms returns the largest common effects, or deviations, of each solution in turn.
func largestTerms(path []*solve.Solution, common bool) (largest []Term) {
	for _, s := range path {
		found := slices.DeleteFunc(Terms(s), func(t TermValue) bool { return (t.Block == 0) != common })
		slices.SortFunc(found, func(a, b TermValue) int { return cmp.Compare(math.Abs(b.Value), math.Abs(a.Value)) })
		for _, next := range found {
			if !slices.Contains(largest, next.Term) {
				largest = append(largest, next.Term)
			}
			if len(largest) == traceLines {
				return largest
			}
		}
	}
	return largest
}

// A Term is a feature's coefficient in one of a fitter's blocks and columns.
type Term struct{ Block, Feature, Class int }

// Name names a term, given the features' names.
func (f *Fitter) Name(t Term, features []string) model.Term {
	named := model.Term{Group: f.Blocks[t.Block].Label, Feature: features[t.Feature]}
	if len(f.Columns) > 1 {
		named.Class = f.Columns[t.Class]
	}
	return named
}

// A TermValue is a term with its standardised coefficient.
type TermValue struct {
	Term
	Value float64
}

// Terms returns a solution's non-zero coefficients.
func Terms(s *solve.Solution) (found []TermValue) {
	for class, own := range byClass(s) {
		for b := range 1 + len(own.Deviations) {
			block := blockOf(own, b)
			for k, j := range block.Index {
				found = append(found, TermValue{Term{b, int(j), class}, block.Value[k]})
			}
		}
	}
	return found
}

// byClass returns the solution for each of a row's linear predictors.
func byClass(s *solve.Solution) []*solve.Solution {
	if s.Classes == nil {
		return []*solve.Solution{s}
	}
	return s.Classes
}

func blockOf(s *solve.Solution, b int) solve.Block {
	if b == 0 {
		return s.Common
	}
	return s.Deviations[b-1]
}
