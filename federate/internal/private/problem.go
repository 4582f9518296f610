package private

import (
	"slices"

	"example.com/riata/internal/mpc"
)

// A problem is the objective on one view, but for lambda. Each vector has one entry for each term.
type problem struct {
	*terms
	*view
	// lassoWeights and ridgeWeights multiply lambda in the penalty. slackWeights multiplies it in the certificate.
	lassoWeights, ridgeWeights, slackWeights mpc.Vec
	// usable is 0 for a deviation or a level that is held at 0, and otherwise 1.
	usable mpc.Vec
	// levelRidge has one entry, the ridge of random levels over their number, or none.
	levelRidge mpc.Vec
}

// levelSlack holds a random level closer than other free terms. Its error shows in the held-out scores, where
// it would break the ties between taus that give one model.
const levelSlack = 1.0 / 8

// newProblem prepares the objective on a view, but for any random levels. A free term has no weight to measure its
// slack by, and takes half that of the cheapest penalised one.
func (f *fit) newProblem(t *terms, v *view) *problem {
	n := len(t.list)
	lassos, ridges, cheapest := make([]float64, n), make([]float64, n), 1.0
	for i, one := range t.list {
		lassos[i], ridges[i] = f.prices(one, v)
		if lassos[i] > 0 {
			cheapest = min(cheapest, lassos[i])
		}
	}
	slacks := slices.Clone(lassos)
	for i, one := range t.list {
		slacks[i] = max(slacks[i], cheapest/2)
		if f.isLevel(one) {
			slacks[i] *= levelSlack
		}
	}
	weights := t.perTerm(f.weights)
	repriced := weights
	if v.repricing.Len() > 0 {
		repriced = f.Product(weights, mpc.Concat(f.Fill(1, 1), v.repricing).Gather(n, func(i int) int { return t.list[i].group + 1 }))
	}
	p := &problem{terms: t, view: v, usable: f.usable(t, v)}
	f.Together(
		func() { p.lassoWeights = f.Scale(repriced, func(i int) float64 { return lassos[i] }) },
		func() { p.slackWeights = f.Scale(repriced, func(i int) float64 { return slacks[i] }) },
		func() {
			p.ridgeWeights = mpc.Zeros(n)
			if f.options.Ridge > 0 {
				p.ridgeWeights = f.Scale(f.Product(repriced, weights), func(i int) float64 { return ridges[i] })
			}
		})
	return p
}

// usable applies the no-variation rule: beside a group's intercept or baseline, a column that is constant in the
// group has no deviation there.
func (f *fit) usable(t *terms, v *view) mpc.Vec {
	both := mpc.Concat(f.Ones(1), v.varies)
	return both.Gather(len(t.list), func(i int) int {
		if one := t.list[i]; one.group != common && one.column != f.ones() && (f.groupIntercepts() || f.family().Survival) {
			return 1 + one.group*f.width() + one.column
		}
		return 0
	})
}

// coefficients returns each group's totals, with -1 on the outcome. A row times those is its residual, negated.
func (f *fit) coefficients(t *terms, x mpc.Vec) []mpc.Vec {
	totals, last := t.totals(x), f.Fill(1, -1)
	out := make([]mpc.Vec, len(f.groups))
	for g := range out {
		out[g] = totals.Row(g, f.width())
		out[g].Row(f.response(), 1).Set(last)
	}
	return out
}

// slopesOfSquares sets the tasks' slopes under squared loss.
func (f *fit) slopesOfSquares(tasks []*task) {
	var blocks []block
	var vectors []mpc.Vec
	for _, t := range tasks {
		blocks, vectors = append(blocks, t.groups...), append(vectors, f.coefficients(t.terms, t.x)...)
	}
	truncate := func(x mpc.Partial) mpc.Vec { return f.Truncate(x, mpc.Fraction) }
	slopes := truncate(f.apply(blocks, vectors, truncate))
	for k, t := range tasks {
		t.slopes = slopes.Row(k, len(t.ownAt))
	}
}
