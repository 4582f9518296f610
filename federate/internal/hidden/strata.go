package hidden

import (
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/release"
	"example.com/riata/federate/study"
	"example.com/riata/internal/mpc"
)

// agreeStrata opens the cells' sizes to the anchor, if none is too small, and it tells the others.
func (j *join) agreeStrata(l *lineup, sums mpc.Vec) error {
	p, o := j.site, j.offers[j.anchor]
	j.result.Strata = []job.Stratum{{Rows: j.result.Rows}}
	if o.Groups+o.Folds == 0 && sums.Len() == l.length {
		return nil
	}
	var ends []int32
	if j.Self() == j.anchor {
		ends = completed(l.ends, l.length)
	}
	sizes := j.Permute(j.Hide(j.anchor, l.length, ends), sums).Runs(l.length, 0, l.cells())
	sizes = sizes.Differences(sizes.Len())
	if err := j.checkCells(l, sizes); err != nil {
		return err
	}
	j.result.Strata = nil
	for k, rows := range j.integers(openStrata, sizes, j.result.Rows, j.anchor) {
		if rows > 0 {
			j.result.Strata = append(j.result.Strata, j.stratum(l, k, rows))
		}
	}
	if j.Err() != nil {
		return j.Err()
	}
	if j.Self() == j.anchor {
		if err := release.Divided(p); err != nil {
			return err
		}
	}
	told, err := job.Announce(p, j.result.Strata)
	if err != nil {
		return err
	}
	j.result.Strata = told[j.anchor]
	left := j.result.Rows
	for _, s := range j.result.Strata {
		if s.Rows < 1 || s.Rows > left || s.Class>>1 != 0 {
			return p.Malformed(j.anchor)
		}
		left -= s.Rows
	}
	if left > 0 {
		return p.Malformed(j.anchor)
	}
	return nil
}

// stratum labels the k-th of the classes' cells, at the anchor.
func (j *join) stratum(l *lineup, k, rows int) job.Stratum {
	s, d, cell := job.Stratum{Class: k / l.cells(), Rows: rows}, j.site.Data, k%l.cells()
	if j.offers[j.anchor].Groups > 0 {
		s.Group = d.Group.Levels[cell/l.folds]
	}
	if j.offers[j.anchor].Folds > 0 {
		s.Fold = d.Fold.Levels[cell%l.folds]
	}
	return s
}

// checkCells holds the groups and the cells to every site's limits, before their sizes are opened even to the anchor.
// With groups of one person, those would say who matched.
func (j *join) checkCells(l *lineup, sizes mpc.Vec) error {
	cells := mpc.Zeros(l.cells())
	for class := range sizes.Len() / l.cells() {
		cells.SetSum(cells, sizes.Row(class, l.cells()))
	}
	p, o := j.site, j.offers[j.anchor]
	for _, check := range []struct {
		applies            bool
		sizes              mpc.Vec
		limit              func(study.Limits) int
		flag, what, column string
	}{
		{o.Groups > 0, cells.Sums(l.folds), func(l study.Limits) int { return l.MinGroupRows }, "min-group-rows", "a group", p.Study.Roles.Group},
		{o.Folds > 0, cells, func(l study.Limits) int { return l.MinFoldRows }, "min-fold-rows", "one group's part of a fold", p.Study.Roles.Fold},
	} {
		if !check.applies {
			continue
		}
		least, whose := j.strictest(j.anchor, check.limit)
		small := j.few(check.sizes, j.Ones(check.sizes.Len()).Times(mpc.Int(least)))
		if j.integers(openLimit, j.IsNegative(small.Sums(small.Len()).Neg(), mpc.Small), 1, p.Everyone()...)[0] == 1 && j.Err() == nil {
			return p.RefuseFor(whose, release.OverLimit(check.flag, "%s of %q has fewer than %d rows among those matched", check.what, check.column, least))
		}
	}
	return j.Err()
}

// few marks the counts that are above 0 and below their bounds.
func (j *join) few(counts, bounds mpc.Vec) mpc.Vec {
	signs := j.IsNegative(mpc.Concat(counts.Neg(), counts.Sub(bounds)), mpc.Small)
	return j.Mask(signs.Row(0, counts.Len()), signs.Row(1, counts.Len()))
}
