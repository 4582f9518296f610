package passes

import (
	"context"
	"math"
	"slices"

	"example.com/riata/internal/each"
	"example.com/riata/internal/kernel"
	"example.com/riata/internal/moments"
	"example.com/riata/internal/parallel"
	"example.com/riata/internal/solve"
	"example.com/riata/internal/tune"
)

// tileModels is how many models meet a chunk of rows at once: a whole number of the kernels' tiles.
const tileModels = 24

// sums is what a pass finds of a point. A model of all rows keeps each fold's part apart, so that it
// knows the gradient outside any one.
type sums struct {
	parts int
	// loss has an entry, and products a point's width of them, for each group and part. products is
	// minus the gradient.
	loss, products []float64
	scores         []tune.Score
	anchor         *anchor
	// drift is the largest difference between the point's linear predictor and the anchor's.
	drift float64
}

// An anchor is a point whose Hessian is known: the moments of the features, weighted by its curvature.
type anchor struct {
	*point
	number int
	grid   *moments.Grid
	eta    []float64
}

// evaluate makes one pass, and sets each model's sums.
func (f *Fitter) evaluate(ctx context.Context, models []*model) error {
	for _, m := range models {
		m.sums = &sums{parts: 1, scores: make([]tune.Score, f.Groups)}
		if m.Fold == AllRows {
			m.parts = f.Folds
		}
		m.loss, m.products = make([]float64, f.Groups*m.parts), make([]float64, f.Groups*m.parts*f.width())
		m.passes++
	}
	anchors := f.chooseAnchors(models)
	threads := parallel.Threads(f.Settings.Threads)
	workers := make([]worker, threads)
	f.pass.saturated = 0
	add := func(batch moments.Rows) error {
		f.pass.load(f, batch)
		parallel.For(threads, len(anchors), func(w, a int) {
			workers[w].accumulator.Threads = max(1, threads/len(anchors))
			workers[w].weigh(ctx, f, anchors[a])
		})
		parallel.For(threads, (len(models)+tileModels-1)/tileModels, func(w, tile int) {
			for k := 0; k < len(f.pass.chunks) && ctx.Err() == nil; k++ {
				workers[w].add(f, &f.pass.chunks[k], models[tile*tileModels:min(len(models), (tile+1)*tileModels)])
			}
		})
		return ctx.Err()
	}
	if err := f.Scan(ctx, func(batch moments.Rows) error { return f.pass.buffer.Push(batch, f.Groups*f.Folds, add) }); err != nil {
		return err
	}
	return f.pass.buffer.Flush(add)
}

// chooseAnchors gives each model the nearest of a few of their points, each of which is the farthest
// from those before it. An anchor costs as much as several models, so at first there are few.
func (f *Fitter) chooseAnchors(models []*model) []*anchor {
	fit := int(anchorBytes / (float64(f.Groups*f.Folds) * moments.Bytes(f.width())))
	passes := 0
	for _, m := range models {
		passes = max(passes, m.passes)
	}
	const perPass, modelsEach = 4, 100 // set by timing
	most := max(LeastAnchors, min(fit, perPass*(passes+1)+len(models)/modelsEach))
	var anchors []*anchor
	away := slices.Repeat([]float64{math.Inf(1)}, len(models))
	for next := len(models) / 2; len(anchors) < most && away[next] > 0; next = slices.Index(away, slices.Max(away)) {
		a := &anchor{point: models[next].at, number: len(anchors), grid: moments.NewGrid(f.Groups, f.Folds)}
		anchors = append(anchors, a)
		models[next].anchored++
		for k, m := range models {
			d := f.distance(m.at, a.point)
			if a.far != m.at.far {
				d += solve.TrustRadius // only an anchor that is not far can certify, and only one that is can restrain
			}
			if d < away[k] || m.anchor == nil {
				away[k], m.anchor = d, a
			}
		}
	}
	return anchors
}

// A worker holds one thread's scratch space.
type worker struct {
	accumulator moments.Accumulator
	curvature   []float64
	eta, resid  [tileModels][chunkRows]float64
}

// weigh adds the batch to an anchor's Hessian.
func (w *worker) weigh(ctx context.Context, f *Fitter, a *anchor) {
	rows := f.pass.rows
	a.eta, w.curvature = each.Resize(a.eta, len(rows.Cell)), each.Resize(w.curvature, len(rows.Cell))
	clear(a.eta)
	for _, c := range f.pass.chunks {
		kernel.Combine(c.columns, 0, a.coef[c.group*f.width():], a.eta[c.lo:c.hi])
		curvature, resid := w.curvature[c.lo:c.hi], w.resid[0][:c.hi-c.lo]
		c.loss.Curvature(0, a.eta[c.lo:c.hi], curvature)
		if a.far {
			// A badly fitted row has next to no curvature, and would ask for a vast step.
			c.loss.Eval(0, a.eta[c.lo:c.hi], resid)
			for i, r := range resid {
				curvature[i] = max(curvature[i], math.Abs(r)/solve.TrustRadius)
			}
		}
	}
	for i, weight := range rows.Weights {
		// A row whose curvature underflows must still count towards what varies in its group.
		w.curvature[i] = max(w.curvature[i], solve.LeastCurvature*weight)
	}
	rows.Weights = w.curvature
	_ = w.accumulator.Add(ctx, a.grid.Cells, rows) // the caller sees a cancelled context for itself
}

// add adds a chunk of rows to some models' sums.
func (w *worker) add(f *Fitter, c *chunk, models []*model) {
	n, width := c.hi-c.lo, f.width()
	var coefs, etas, resids, products [tileModels][]float64
	for k, m := range models {
		coefs[k], etas[k] = m.at.coef[c.group*width:][:width], w.eta[k][:n]
		clear(etas[k])
	}
	kernel.Product(coefs[:len(models)], c.columns, 0, n, etas[:len(models)])

	trained, weights := 0, f.pass.rows.Weights[c.lo:c.hi]
	for k, m := range models {
		resid := w.resid[k][:n]
		loss := c.loss.Eval(0, etas[k], resid)
		if m.Fold == c.fold {
			m.scores[c.group].Add(tune.Score{Sum: f.Judge(loss-c.loss.Traits().Saturated, resid, weights), Weight: c.weight})
			continue
		}
		part := c.group*m.parts + c.fold%m.parts
		m.loss[part] += loss
		resids[trained], products[trained] = resid, m.products[part*width:][:width]
		trained++
		kernel.Axpy(-1, m.anchor.eta[c.lo:c.hi], etas[k])
		_, _, lo, hi := kernel.Summary(etas[k], weights, 0)
		m.drift = max(m.drift, -lo, hi)
	}
	kernel.Cross(resids[:trained], c.columns, n, products[:trained])
}

// outside returns a group's loss on the rows outside a fold, and sets products to theirs.
func (s *sums) outside(g, fold int, products []float64) (loss float64) {
	clear(products)
	for part := range s.parts {
		if s.parts == 1 || part != fold {
			loss += s.loss[g*s.parts+part]
			kernel.Axpy(1, s.products[(g*s.parts+part)*len(products):][:len(products)], products)
		}
	}
	return loss
}
