package engine

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/data"
	"example.com/riata/internal/each"
	"example.com/riata/internal/model"
	"example.com/riata/internal/names"
	"example.com/riata/internal/solve"
	"example.com/riata/internal/spec"
)

// withoutShift takes the intercept out of each solution, where strata cross the groups. The loss ignores it,
// and it is free only so that the solver's steps may do so too.
func (f *Fitter) withoutShift(emit solve.Emit) solve.Emit {
	if !f.Base.SharedStrata {
		return emit
	}
	var shifted []float64
	return func(i int, s *solve.Solution, eta []float64) error {
		plain := *s
		plain.Intercept, shifted = 0, append(shifted[:0], eta...)
		floats.AddConst(-s.Intercept, shifted)
		return emit(i, &plain, shifted)
	}
}

// leaveOutAbsorbed holds the absorbed features at 0, since without a penalty a solver would leave them anywhere. Their
// deviations still tell groups apart where those share strata. A structure keeps the features that it was made for.
func (f *Fitter) leaveOutAbsorbed() {
	if f.Absorbed == nil || slices.ContainsFunc(f.Blocks, func(b spec.Block) bool { return b.Structure != nil }) {
		return
	}
	without := func(b spec.Block) []float64 {
		factors := slices.Repeat([]float64{1}, len(f.Centers))
		copy(factors, b.Factors)
		for _, j := range f.Absorbed {
			factors[j] = math.Inf(1)
		}
		return factors
	}
	f.Blocks[0].Factors = without(f.Blocks[0])
	for b, factors := 1, without(f.Blocks[1]); b < len(f.Blocks) && !f.Base.SharedStrata; b++ {
		f.Blocks[b].Factors = factors
	}
}

// strataNotes says what follows from the baselines or the matched sets, and from competing causes.
func (f *Fitter) strataNotes(m *model.Model) []data.Note {
	notes := slices.Concat(m.StrataNotes(), m.CauseNotes())
	if f.Absorbed == nil {
		return notes
	}
	within, absorbers, effect := "stratum", "baselines", "effect"
	switch {
	case f.Family.Matched:
		within, absorbers = "matched set", "sets"
	case m.Roles.Strata == "":
		within = "group"
	}
	if m.SharedStrata {
		effect = "common effect"
	}
	count := len(f.Absorbed)
	return append(notes, note(data.NoteStrata, "%s %s not vary within any %s, so the %s absorb %s, and no %s can be estimated.",
		names.QuoteSome(each.Pick(f.Base.Encoding.Features(), f.Absorbed)), names.Plural(count, "does", "do"),
		within, absorbers, names.Plural(count, "it", "them"), effect)...)
}
