package tune

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// This file drops the taus that are clearly beaten on the first few folds, by paired t tests, as in the racing of
// Maron and Moore (1993).

// heats are the numbers of folds after which a path's end is guessed again, and taus may be dropped.
var heats = []int{1, 3, 5}

const (
	// fewestToRace is the least number of rows. With fewer, a few folds' scores have tails too heavy for a t test.
	fewestToRace = 1000
	// A tau is dropped if, with this confidence, it would not beat another by this share of the score on all folds.
	confidence, margin = 0.99, 0.001
	// With fewestGroups, each group's score in each fold is a unit of a second test, which one fold can already pass.
	fewestGroups = 8
)

// race scores whole coarse paths.
func (t *Table) race(ctx context.Context, segments []Segment) (scored [][]Curve, err error) {
	var walkers []*walker
	for _, s := range segments {
		walkers = append(walkers, &walker{tau: s.Tau, path: s.Lambdas, length: 1})
	}
	if err := t.scout(ctx, walkers); err != nil {
		return nil, err
	}
	running := walkers
	for _, folds := range heats {
		if 2*folds > t.Folds {
			break
		}
		racing := t.Rows >= fewestToRace && len(t.Kept) < len(t.Taus) && len(running) > 1
		if folds == 1 && !racing { // the scouts have made that guess already
			continue
		}
		if err := t.walk(ctx, running, folds); err != nil {
			return nil, err
		}
		if !racing {
			break
		}
		running = t.heat(running, folds)
	}
	if err := t.walk(ctx, running, t.Folds); err != nil {
		return nil, err
	}
	leader := slices.MinFunc(running, t.compare)
	for _, w := range walkers {
		if w.curves[0].Folds > 0 {
			t.place(w, leader)
		}
		scored = append(scored, w.curves)
	}
	return scored, nil
}

// heat returns the walkers that go on, and marks the others' curves.
func (t *Table) heat(walkers []*walker, folds int) (running []*walker) {
	for _, r := range slices.SortedFunc(slices.Values(walkers), t.compare) {
		beaten := !slices.Contains(t.Kept, t.Taus[r.tau]) && slices.ContainsFunc(running, func(ahead *walker) bool { return t.beats(ahead, r, folds) })
		if !beaten {
			running = append(running, r)
		}
		for k := 0; beaten && k < len(r.curves); k++ {
			r.curves[k].Folds = folds
		}
	}
	return running
}

// top returns a walker's best score, its relaxation and its lambda.
func (t *Table) top(r *walker) (score float64, relaxation int, lambda float64) {
	for k, c := range r.curves {
		if i := t.best(c); k == 0 || t.Loss(c.Mean[i]) < t.Loss(score) {
			score, relaxation, lambda = c.Mean[i], k, c.Lambdas[i]
		}
	}
	return score, relaxation, lambda
}

// compare puts the better walker first and, in a tie, the larger tau.
func (t *Table) compare(a, b *walker) int {
	first, _, _ := t.top(a)
	second, _, _ := t.top(b)
	if math.Abs(first-second) <= SameScore*math.Abs(first) {
		return cmp.Compare(b.tau, a.tau)
	}
	return cmp.Compare(t.Loss(first), t.Loss(second))
}

// topScores returns the first folds' scores at a walker's best setting, and each group's in each of them if they were kept.
func (t *Table) topScores(r *walker, folds int) (byFold, byGroup []Score) {
	_, relaxation, lambda := t.top(r)
	grouped := true
	for _, column := range t.columns[r.tau][:folds] {
		cell := column[lambda]
		byFold = append(byFold, cell.Scores[relaxation])
		if cell.Groups != nil {
			byGroup = append(byGroup, cell.Groups[relaxation]...)
		}
		grouped = grouped && cell.Groups != nil && len(cell.Groups[relaxation]) >= fewestGroups
	}
	if !grouped {
		return byFold, nil
	}
	return byFold, byGroup
}

// beats reports whether the first folds show that one walker will end ahead of another. A backend that scores no
// groups should still make the same choice, so those settle a near tie only where the search has Slack.
func (t *Table) beats(ahead, behind *walker, folds int) bool {
	aheadFolds, aheadGroups := t.topScores(ahead, folds)
	behindFolds, behindGroups := t.topScores(behind, folds)
	if slices.ContainsFunc(aheadFolds, func(s Score) bool { return s.Weight == 0 }) {
		return false
	}
	score, _, _ := t.top(ahead)
	return t.leastLead(aheadFolds, behindFolds, folds) > -margin*math.Abs(score) ||
		t.leastLead(aheadGroups, behindGroups, folds) > -min(margin, 2*t.Slack)*math.Abs(score)
}

// leastLead returns a lower confidence bound on a lead over all folds, from paired scores in the first few.
func (t *Table) leastLead(ahead, behind []Score, folds int) float64 {
	if len(ahead) != len(behind) {
		return math.Inf(-1)
	}
	var differences []Score
	total, squares := 0.0, 0.0
	for k, s := range behind {
		if s.Weight > 0 {
			differences = append(differences, Score{s.Sum - ahead[k].Sum, s.Weight})
			total, squares = total+s.Weight, squares+s.Weight*s.Weight
		}
	}
	units := total * total / squares // Kish's effective number: one large group and many tiny ones are few
	if !(units >= 2) {
		return math.Inf(-1)
	}
	mean, se := Summarize(differences)
	se *= math.Sqrt(float64(len(differences)-1) / (units - 1))
	se *= math.Sqrt(1 - float64(folds)/float64(t.Folds)) // these folds are among those of the final score
	return t.Loss(mean) - distuv.StudentsT{Sigma: 1, Nu: units - 1}.Quantile(confidence)*se
}

// place moves a dropped walker's curves by as much as the other folds moved the leader's score, and no nearer to
// the best than that is. The folds' luck would otherwise swamp the distance between the two.
func (t *Table) place(r, leader *walker) {
	whole, _, _ := t.top(leader)
	scores, _ := t.topScores(leader, r.curves[0].Folds)
	partial, _ := Summarize(scores)
	own, _, _ := t.top(r)
	shift := t.Loss(max(t.Loss(whole-partial), t.Loss(whole-own)))
	for _, c := range r.curves {
		floats.AddConst(shift, c.Mean)
	}
}
