package private

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/internal/hidden"
	"example.com/riata/federate/internal/job"
	"example.com/riata/internal/mpc"
)

const profileName = "profile"

// A profile is what a site keeps of a fit for predictions.
type profile struct {
	// Unit is the outcome's.
	Unit float64 `json:"unit"`
}

// maxScore bounds a site's partial score, in the outcome's unit.
const maxScore = 0x1p60

// Predict adds up the sites' partial scores in shares, and opens the sum to the recipient. A site does not
// know a row's group, so it scores the row in every group, and the holder of the groups picks in shares.
func (protocol Protocol) Predict(ctx context.Context, p *job.Party) (*job.Scores, error) {
	var kept profile
	if p.Part != nil {
		found, err := p.State.Load(profileName, &kept)
		if err != nil || !found {
			return nil, cmp.Or(err, job.Refuse("it has no private fit to predict with; run the study again"))
		}
	}
	s := protocol.begin(ctx, p)
	defer s.end()
	if s.rowSplit || s.recipient == nil {
		return nil, job.Refuse("a joint prediction needs a column split, and a site named to receive it")
	}
	effects := effectsByGroup(p.Part)
	choices := announce(s, openPlan, s.chooser, s.everyone, len(effects))
	if choices < 1 || choices > maxRows || p.Part != nil && choices != len(effects) {
		s.malformed(s.chooser)
		return nil, s.Err()
	}
	if s.hidden {
		s.joined = hidden.NewRows(s.Party, p.Hidden, nil)
	}
	sums, err := s.addScores(effects, choices, kept.Unit)
	if err != nil {
		return nil, err
	}
	var scores job.Scores
	for _, sum := range s.reals(openPredictions, sums, resultBits, s.recipient...) {
		scores.Linear = append(scores.Linear, sum*kept.Unit)
	}
	if err := s.failure(); err != nil || p.Self != s.recipient[0] {
		return nil, err
	}
	for i, g := range p.Data.Group.Codes {
		if !s.hidden || p.Hidden.Matched[i] {
			scores.Unseen = append(scores.Unseen, g < 0)
		}
	}
	return &scores, nil
}

// effectsByGroup returns the part's total effects, each row ending in its intercept: first for an unseen
// group and then, if the model has groups, for each of them.
func effectsByGroup(part *riata.Model) [][]float64 {
	if part == nil {
		return nil
	}
	plus := func(row []float64, effects riata.Effects, intercept float64) []float64 {
		row = slices.Clone(row)
		for k, j := range effects.Index {
			row[j] += effects.Value[k]
		}
		row[len(row)-1] += intercept
		return row
	}
	rows := [][]float64{plus(make([]float64, len(part.Means)+1), part.Common, part.Intercept)}
	for g := 0; g < len(part.Groups) && part.Roles.Group != ""; g++ {
		rows = append(rows, plus(rows[0], part.Deviations[g], part.GroupIntercepts[g]))
	}
	return rows
}

// inputNew shares so many of an owner's columns of the new rows.
func (s *session) inputNew(owner, columns int, value func(column, row int) mpc.Word) mpc.Vec {
	if s.hidden {
		return s.joined.Input(owner, columns, value)
	}
	rows := s.site.Layout.Rows
	var words []mpc.Word
	for i := 0; i < columns*rows && s.Self() == owner; i++ {
		words = append(words, value(i/rows, i%rows))
	}
	return s.Input(owner, columns*rows, words)
}

// ownScore returns the site's part of a row's linear predictor.
func ownScore(d *riata.Data, effects []float64, row int) float64 {
	score := effects[len(effects)-1]
	for j, values := range d.Dense {
		if effects[j] != 0 {
			score += effects[j] * values[row]
		}
	}
	if d.Offset != nil {
		score += d.Offset[row]
	}
	return score
}

// addScores returns the linear predictor of each row, in the outcome's unit.
func (s *session) addScores(effects [][]float64, choices int, unit float64) (mpc.Vec, error) {
	d, rows, holder := s.site.Data, s.site.Layout.Rows, s.site.Layout.GroupAt
	total, tooLarge := make(mpc.Partial, rows), false
	for first, size := 0, max(1, slabValues/rows); first < choices && s.failure() == nil; first += size {
		count := min(size, choices-first)
		sums := mpc.Zeros(count * rows)
		for _, site := range s.sites {
			sums.SetSum(sums, s.inputNew(site, count, func(k, row int) mpc.Word {
				score := ownScore(d, effects[first+k], row) / unit
				tooLarge = tooLarge || !(math.Abs(score) < maxScore)
				return mpc.Fixed(score)
			}))
		}
		if tooLarge {
			return mpc.Vec{}, job.Refuse("one of its new rows has a value too large to predict from")
		}
		if holder == job.Nowhere {
			return sums, s.failure()
		}
		picked := s.Mul(sums, s.inputNew(holder, count, func(k, row int) mpc.Word {
			if int(d.Group.Codes[row])+1 != first+k {
				return mpc.Word{}
			}
			return mpc.Int(1)
		}))
		for k := range count {
			total.Plus(picked[k*rows:])
		}
	}
	return s.Reshare(total), s.failure()
}
