package memory

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"example.com/riata/internal/design"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/model"
	"example.com/riata/internal/outcome"
	"example.com/riata/internal/parallel"
	"example.com/riata/internal/score"
	"example.com/riata/internal/tune"
)

const (
	// weightSteps divides the range of the dense half's weight more finely than held-out rows can tell.
	weightSteps = 20
	// The weight's prior is centred on a half, with both ends three standard deviations away.
	weightSpread = 1.0 / 6
	// The prior may cost this share of the loss. A half that does worse has failed somewhere, if only in one fold.
	mostConceded = 0.1
)

// A blendFold holds linear predictors without one fold's rows.
type blendFold struct {
	// read lists the rows that a score reads, and the predictors are set in those alone.
	read                 rowsByGroup
	sparse, dense, mixed []float64
	// loss is the family's own score, which is convex in the weight, and judge is the one asked for.
	loss, judge score.Func
}

// scoresEveryRow reports whether a fold's score needs the training rows' predictor too, as risk sets do.
func (j *Job) scoresEveryRow() bool { return j.Family.Deviance == nil && len(j.Columns) == 1 }

func (j *Job) newPredictor() []float64 { return make([]float64, len(j.Columns)*len(j.Layout.Order)) }

// predictorsByFold returns room for a linear predictor in each fold. Folds that read only their own rows share it.
func (j *Job) predictorsByFold() [][]float64 {
	etas := slices.Repeat([][]float64{j.newPredictor()}, j.Folds)
	for k := 1; k < len(etas) && j.scoresEveryRow(); k++ {
		etas[k] = slices.Clone(etas[0])
	}
	return etas
}

// keep copies the rows of a linear predictor that a fold's score reads.
func (j *Job) keep(f *blendFold, eta, out []float64) {
	j.eachEntry(f.read, func(at int) { out[at] = eta[at] })
}

// prepareFolds sets the folds' scores, and the dense half's predictors.
func (b *Blend) prepareFolds(ctx context.Context) error {
	b.folds = make([]blendFold, b.Folds)
	sparse, dense, mixed, every := b.predictorsByFold(), b.predictorsByFold(), b.predictorsByFold(), b.Layout.everyRow()
	parallel.For(b.Options.Threads, b.Folds, func(_, k int) {
		if ctx.Err() != nil {
			return
		}
		training, held := b.Response.HoldOut(b.FoldOf, k)
		f := blendFold{read: held, sparse: sparse[k], dense: dense[k], mixed: mixed[k], judge: b.Judge(held, training)}
		if b.scoresEveryRow() {
			f.read = every
		}
		b.keep(&f, b.dense.Without(slices.Concat(held...)), f.dense)
		f.loss = f.judge
		if own := b.Family.Scores[0]; own != b.Options.Score {
			f.loss = b.Response.Judge(own, held, training, outcome.Free{})
		}
		b.folds[k] = f
	})
	return ctx.Err()
}

// chooseWeight returns the dense half's weight.
func (b *Blend) chooseWeight() float64 {
	var known [weightSteps + 1][]tune.Score
	return shrunkWeight(func(step int) []tune.Score {
		if known[step] == nil {
			known[step] = b.scores(float64(step)/weightSteps, func(f *blendFold) score.Func { return f.loss }, design.All)[0]
		}
		return known[step]
	})
}

// shrunkWeight chooses a weight, given the folds' losses at each of its steps.
//
// Two good fits predict much alike, so the weight that scores best is a noisy one, and an even split often
// beats it on new rows. So the loss is joined by a normal prior about a half. With h the loss's curvature
// there, and se the standard error of its slope among the folds, the best weight has the variance (se/h)^2,
// and the prior counts for as much as that warrants.
func shrunkWeight(byFold func(step int) []tune.Score) float64 {
	const half = weightSteps / 2
	unit, _ := tune.Summarize(byFold(half)) // losses are relative, so that no square overflows
	loss := func(step int) float64 {
		mean, _ := tune.Summarize(byFold(step))
		return mean / unit
	}
	least := func(convex func(step int) float64) int {
		return sort.Search(weightSteps, func(step int) bool { return !(convex(step+1) < convex(step)) })
	}
	best, curvature := least(loss), loss(half+1)+loss(half-1)-2
	if !(curvature > 0) { // the halves predict the same
		return float64(best) / weightSteps
	}
	slopes := slices.Clone(byFold(half + 1))
	for k, before := range byFold(half - 1) {
		slopes[k].Sum = (slopes[k].Sum - before.Sum) / (2 * unit)
	}
	_, se := tune.Summarize(slopes)
	step := least(func(step int) float64 {
		distance := float64(step-half) / weightSteps / weightSpread
		return loss(step) + se*se/curvature*distance*distance/2
	})
	for step != best && loss(step) > (1+mostConceded)*loss(best) {
		step += cmp.Compare(best, step)
	}
	return float64(step) / weightSteps
}

// scores returns, for each of the given groups, the folds' scores at a weight of the dense half.
func (b *Blend) scores(weight float64, by func(*blendFold) score.Func, groups ...int) [][]tune.Score {
	scores := make([][]tune.Score, len(groups))
	for k := range scores {
		scores[k] = make([]tune.Score, len(b.folds))
	}
	parallel.For(b.Options.Threads, len(b.folds), func(_, fold int) {
		f := &b.folds[fold]
		b.eachEntry(f.read, func(at int) { f.mixed[at] = weight*f.dense[at] + (1-weight)*f.sparse[at] })
		for k, g := range groups {
			scores[k][fold] = by(f)(g, f.mixed)
		}
	})
	return scores
}

// errors returns the cross-validated score of each of the given groups, at a weight of the dense half.
func (b *Blend) errors(weight float64, groups ...int) (errors []*model.Estimate) {
	for _, scores := range b.scores(weight, func(f *blendFold) score.Func { return f.judge }, groups...) {
		errors = append(errors, engine.Estimate(scores))
	}
	return errors
}

// groupErrors returns the blend's cross-validated score in each of the model's groups.
func (b *Blend) groupErrors() []*model.Estimate {
	return b.Errors(slices.Concat(b.scores(b.weight, func(f *blendFold) score.Func { return f.judge }, b.Present...)...))
}
