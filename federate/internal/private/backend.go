package private

import (
	"context"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/mpc"
	"example.com/riata/internal/spec"
	"example.com/riata/internal/tune"
)

// A backend is one party's side of the shared table, as an engine.Blind. Every party runs its own fitter, on the
// same public facts, so all of them ask the same questions.
type backend struct {
	*fit
	whole  *view
	inside []*view // by fold
	// earlier holds the paths before rho was revised, if it was.
	paths, earlier []*path
	chosen         choice
	// notes tell of what the sites' limits did to the model. explainsEnd says that they alone can tell of the path's end.
	notes       []riata.Note
	explainsEnd bool
}

// newFitter returns the fitter of the party's own features, with the penalty of the joined table.
func (f *fit) newFitter() (*engine.Fitter, error) {
	given := searchOptions(f.site.Study.Options)
	s := engine.Sample{Folds: f.folds, Base: riata.Model{Outcome: f.site.Study.Roles.Outcomes[0], Roles: f.site.Study.Roles, Groups: f.groups, Labels: f.labels}}
	if d := f.site.Data; d != nil {
		s.Base.Encoding, s.Base.Notes = d.Encoding, d.Notes
	}
	own := given
	own.Factors, own.Unpenalized = nil, nil // they may name other sites' features
	fitter, err := engine.NewFitter(s, own)
	if err != nil {
		return nil, err
	}
	fitter.Base.Options.Factors, fitter.Base.Options.Unpenalized = given.Factors, given.Unpenalized
	for b := range fitter.Blocks {
		fitter.Blocks[b].Factors = f.deviation
	}
	fitter.Blocks[0].Factors = f.common
	fitter.Candidates, fitter.Prices = fitter.Blocks.Candidates(f.features), fitter.Blocks.Prices(f.options, f.features, nil)
	if f.options.NoStandardize { // the features' sizes are secret, so a path must reach any that are allowed
		fitter.Prices = spec.Range{Least: fitter.Prices.Least / maxUnit, Greatest: fitter.Prices.Greatest / minUnit}
	}
	return fitter, nil
}

// model returns the party's part of the model, or nil at a helper.
func (b *backend) model() (*riata.Model, error) {
	fitter, err := b.newFitter()
	if err != nil {
		return nil, err
	}
	b.observations = fitter.LevelSample().Count
	part, err := fitter.Fit(b.ctx, b)
	if err != nil || b.site.Data == nil {
		return nil, err
	}
	part.Notes = slices.DeleteFunc(part.Notes, func(n riata.Note) bool { return b.explainsEnd && n.Kind == riata.NotePathEnd })
	part.Notes = append(part.Notes, b.notes...)
	b.site.KeepOwnGroups(part)
	return part, b.site.State.Save(profileName, profile{b.effectUnit()})
}

func (*backend) Support() spec.Support { return support }

// Levels keeps rho in shares. Fit fills it in, where it is opened.
func (b *backend) Levels(_ context.Context, f *engine.Fitter) (found *engine.Levels, err error) {
	b.spread, err = b.estimateSpread(f, b.whole)
	return &engine.Levels{}, err
}

// preparePaths does so once, for each of the plan's taus.
func (b *backend) preparePaths(f *engine.Fitter) (err error) {
	if b.paths != nil {
		return nil
	}
	if f.RandomLevels() && b.rhos == nil {
		b.spread, err = b.givenSpread(f.Base.Levels.Rho)
	}
	if err == nil {
		b.paths, err = b.newPaths(b.whole, b.inside)
	}
	for k := 0; k < len(b.earlier) && err == nil; k++ {
		b.paths[k].earlier = b.earlier[k].solved
	}
	return err
}

// LargestLambdas opens only whether anything can enter. If so it returns 1, and the path is of shares of a secret.
func (b *backend) LargestLambdas(_ context.Context, f *engine.Fitter, _ []float64) ([]float64, error) {
	if err := b.preparePaths(f); err != nil {
		return nil, err
	}
	largest := make([]float64, len(b.paths))
	least := b.Fill(len(largest), max(0.5/(1<<curveBits), 8*b.resolution()))
	for k, void := range b.flags(openSteps, b.IsNegative(joined(b.paths, func(p *path) mpc.Vec { return p.largest }).Sub(least), mpc.Exact)) {
		b.paths[k].relative = !void
		if !void {
			largest[k] = 1
		}
	}
	return largest, b.failure()
}

// Scorer solves all the segments in the same rounds, and opens only how far each path is extended.
func (b *backend) Scorer(f *engine.Fitter, grid tune.Grid) tune.Scorer {
	trends := make([]engine.Trend, len(grid.Taus))
	byTrends := engine.ByTrends(grid, func(segment tune.Segment) (engine.Trend, error) { return trends[segment.Tau], nil })
	return func(ctx context.Context, segments []tune.Segment) ([][]tune.Curve, error) {
		if err := b.preparePaths(f); err != nil {
			return nil, err
		}
		if b.paths[0].values == nil {
			b.screen(b.paths)
		}
		var stretches []*stretch
		for _, segment := range segments {
			stretches = append(stretches, &stretch{path: b.paths[segment.Tau], more: segment.Lambdas})
		}
		if err := b.extend(stretches); err != nil {
			return nil, err
		}
		clear(trends)
		open := slices.DeleteFunc(slices.Clone(segments), func(s tune.Segment) bool { return !grid.Extend || b.paths[s.Tau].atFloor })
		b.findTrends(open, grid, trends)
		if err := b.failure(); err != nil {
			return nil, err
		}
		return byTrends(ctx, segments)
	}
}

// findTrends opens those of the segments' paths.
func (b *backend) findTrends(segments []tune.Segment, grid tune.Grid, trends []engine.Trend) {
	if len(segments) == 0 {
		return
	}
	marks := make([]mpc.Vec, len(segments))
	b.Each(len(segments), func(k int) {
		p := b.paths[segments[k].Tau]
		errors, overfits := b.releasable(p).Slice(0, p.asked), mpc.Zeros(1)
		falling := b.improving(errors)
		if grid.Reach < 1 {
			overfits = b.overfits(errors)
		}
		marks[k] = mpc.Concat(falling, overfits)
	})
	flags := b.flags(openSteps, mpc.Concat(marks...))
	for k, segment := range segments {
		switch {
		case flags[2*k]:
			trends[segment.Tau] = engine.Falling
		case !flags[2*k+1]:
			trends[segment.Tau] = engine.Level
		}
	}
}

func (b *backend) Revise() (raised bool) {
	if b.rhos == nil {
		return false
	}
	b.spread, raised = b.revised(b.spread, b.least(joined(b.paths, func(p *path) mpc.Vec { return p.means.Slice(0, p.asked) })))
	if raised {
		b.paths, b.earlier = nil, b.paths
		for _, v := range append(slices.Clip(b.inside), b.whole) {
			clear(v.metrics)
		}
	}
	return raised
}

func (b *backend) Choose(context.Context, *engine.Fitter) (err error) {
	for _, p := range b.paths {
		p.trim()
	}
	b.chosen, err = b.chooseAndSolve(b.paths)
	return err
}

func (b *backend) Fit(_ context.Context, f *engine.Fitter, c engine.Choice) (*engine.Result, error) {
	if err := b.preparePaths(f); err != nil {
		return nil, err
	}
	if b.chosen.path == nil {
		named := &stretch{path: b.paths[0], more: []float64{c.Lambda}}
		if err := b.shareLambdas([]*stretch{named}); err != nil {
			return nil, err
		}
		b.chosen = choice{path: named.path, lambda: named.lambda}
		if err := b.complete(&b.chosen); err != nil {
			return nil, err
		}
	}
	return b.release(f)
}
