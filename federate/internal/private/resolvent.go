package private

import (
	"slices"

	"example.com/riata/internal/mpc"
)

// This file builds (I + R A' H A R)^-1, where H is each group's curvature, A maps the terms to each group's totals, and R is a
// scale. The common terms meet every group and the groups meet only those, so each group's own terms are eliminated
// first, and the common ones are solved for in the Schur complement S:
//
//	u = v_g,   M = (I + E)^-1,  B = -M F,   S = I + C + sum of F' B     E, F and C are the own, mixed and common blocks
//	x_0 = S^-1 (v_0 + sum of B' u),   x_g = M u + B x_0
//
// A group with fewer rows than terms works on its rows instead, by Woodbury's identity. With Y and F those rows, in its own
// columns and in the common ones, it adds nothing to C, and
//
//	u = -Y v_g,   M = (I + Y Y')^-1,  B = M F,   x_g = v_g + Y' (M u - B x_0)
//
// So does a whole table with fewer rows than common terms, which then needs no S.

// A resolvent acts on a vector that holds the terms and then so many zeros, for rows. Each stage takes a round.
type resolvent struct {
	rows   int
	stages []stage
}

// A stage adds each of its links' products to the vector, all at once. changed lists the places that they add to.
type stage struct {
	links   []link
	changed []int
}

// A link multiplies the entries at some places by a matrix, for the entries at others. Its to counts places in changed.
type link struct {
	matrix   mpc.Vec
	from, to []int
}

// then adds a stage, given links whose to counts places in the vector.
func (r *resolvent) then(links ...link) {
	var s stage
	for _, l := range links {
		s.changed = append(s.changed, l.to...)
	}
	slices.Sort(s.changed)
	s.changed = slices.Compact(s.changed)
	for _, l := range links {
		to := make([]int, len(l.to))
		for k, place := range l.to {
			to[k], _ = slices.BinarySearch(s.changed, place)
		}
		s.links = append(s.links, link{l.matrix, l.from, to})
	}
	if len(s.changed) > 0 {
		r.stages = append(r.stages, s)
	}
}

// reserve returns the places of so many further rows.
func (r *resolvent) reserve(t *terms, rows int) []int {
	r.rows += rows
	return span(len(t.list)+r.rows-rows, rows)
}

// newResolvent takes the roots of a scale, and what it bounds the eigenvalues of the scaled curvature by.
func (f *fit) newResolvent(t *terms, hessian []block, roots mpc.Vec, top spectrum, copies int) resolvent {
	if allWide(hessian) && total(f.heights(hessian)) < t.commons {
		return f.byRows(t, hessian, roots, inversion{top.common + top.own, true, copies})
	}
	parts, commonBlock := f.eliminations(t, hessian, roots)
	triangles, sizes := make([]mpc.Vec, len(parts)), make([]int, len(parts))
	for g, part := range parts {
		triangles[g], sizes[g] = part.triangle, part.size
	}
	inverses, products := f.invert(triangles, sizes, inversion{top.own, true, copies}), make([]mpc.Partial, len(parts))
	for g, part := range parts {
		products[g] = f.product(part.mixed, inverses[g], t.commons, part.size)
	}
	backs := f.shortenAll(products, matrixBits) // each is B', but for its sign

	var r resolvent
	var into, within, outOf []link
	var mixed, signed []mpc.Vec
	shared := span(0, t.commons)
	inputs := slices.Clone(shared)
	for g, part := range parts {
		places, back := t.ownPlaces(g), backs[g].Neg()
		mixed, signed = append(mixed, part.mixed), append(signed, back)
		if part.rows.Len() > 0 {
			own := places
			places, signed[g] = r.reserve(t, part.size), backs[g]
			into, outOf = append(into, link{part.rows.Neg(), own, places}), append(outOf, link{transposed(part.rows, part.size, t.owns), places, own})
		}
		matrix := beside(part.size, f.lessIdentity(inverses[g], part.size), transposed(back, t.commons, part.size))
		within, inputs = append(within, link{matrix, slices.Concat(places, shared), places}), append(inputs, places...)
	}
	r.then(into...)
	if t.commons > 0 {
		back := beside(t.commons, signed...)
		schur := f.Shorten(commonBlock.Plus(f.lowerProduct(beside(t.commons, mixed...), back, t.commons)), matrixBits)
		inverse := f.invert([]mpc.Vec{schur}, []int{t.commons}, inversion{top.common, false, copies})[0]
		coupling := f.shortenAll([]mpc.Partial{f.product(inverse, transposed(back, t.commons, total(sizes)), t.commons, total(sizes))}, matrixBits)[0]
		r.then(link{beside(t.commons, f.lessIdentity(inverse, t.commons), coupling), inputs, shared})
	}
	r.then(within...)
	r.then(outOf...)
	return r
}

// An elimination is what a group brings to the resolvent. triangle is the lower one of E or of Y Y', which has size rows.
type elimination struct {
	size int
	// mixed is F', and rows is Y, or empty.
	triangle, mixed, rows mpc.Vec
}

// eliminations returns each group's, and the lower triangle of C with twice matrixBits places.
func (f *fit) eliminations(t *terms, hessian []block, roots mpc.Vec) ([]elimination, mpc.Partial) {
	width, shared, common := f.width(), t.columnsAt(span(0, t.commons)), roots.Slice(0, t.commons)
	// Each matrix is first scaled on one side: a wide block's rows, a tall one's own rows, and the tall ones' sum.
	products, pooled := make([]mpc.Partial, len(hessian)), mpc.Zeros(width*width)
	for g, b := range hessian {
		own := t.ownPlaces(g)
		if b.wide {
			products[g] = f.scaledRows(t, b.columns, roots, slices.Concat(span(0, t.commons), own))
		} else {
			products[g] = f.scaledRows(t, b.rows, roots, own)
			pooled.SetSum(pooled, b.rows)
		}
	}
	if !allWide(hessian) {
		products = append(products, f.Mul(lower(submatrix(pooled, width, shared, shared), t.commons), lower(common.Stretch(t.commons), t.commons)))
	}
	scaled := f.shortenAll(products, mpc.Fraction+rootBits-matrixBits)

	finer := mpc.Power(matrixBits - rootBits)
	commonBlock, parts := make(mpc.Partial, triangle(t.commons)), make([]elimination, len(hessian))
	if !allWide(hessian) {
		commonBlock = f.Mul(scaled[len(hessian)], lower(common.Tile(t.commons), t.commons)).Times(finer)
	}
	products = make([]mpc.Partial, 2*len(hessian))
	for g, height := range f.heights(hessian) {
		parts[g].size = t.owns
		if !hessian[g].wide {
			own, all := t.ownPlaces(g), span(0, t.owns)
			products[2*g] = f.Mul(lower(submatrix(scaled[g], width, all, t.columnsAt(own)), t.owns), lower(roots.At(own).Tile(t.owns), t.owns)).Times(finer)
			products[2*g+1] = f.Mul(transposed(submatrix(scaled[g], width, all, shared), t.owns, t.commons), common.Stretch(t.owns)).Times(finer)
			continue
		}
		mixed, own := scaled[g].Slice(0, t.commons*height), scaled[g].Slice(t.commons*height, scaled[g].Len())
		if height < t.owns {
			parts[g] = elimination{size: height, mixed: mixed, rows: transposed(own, t.owns, height)}
			products[2*g] = f.lowerProduct(parts[g].rows, parts[g].rows, height)
			continue
		}
		products[2*g], products[2*g+1] = f.lowerProduct(own, own, t.owns), f.product(mixed, own, t.commons, t.owns)
		commonBlock.Plus(f.lowerProduct(mixed, mixed, t.commons))
	}
	scaled = f.shortenAll(products, matrixBits)
	for g := range parts {
		parts[g].triangle = scaled[2*g]
		if parts[g].rows.Len() == 0 {
			parts[g].mixed = scaled[2*g+1]
		}
	}
	return parts, commonBlock
}

// scaledRows takes a matrix with a row for each column, and returns the rows of some terms, each times its root.
func (f *fit) scaledRows(t *terms, matrix, roots mpc.Vec, places []int) mpc.Partial {
	length := matrix.Len() / f.width()
	return f.Mul(submatrix(matrix, length, t.columnsAt(places), span(0, length)), roots.At(places).Stretch(length))
}

// byRows is the resolvent I - Y' (I + Y Y')^-1 Y, where Y is every row in every term.
func (f *fit) byRows(t *terms, hessian []block, roots mpc.Vec, wanted inversion) (r resolvent) {
	heights, products, places := f.heights(hessian), make([]mpc.Partial, len(hessian)), make([][]int, len(hessian))
	for g, b := range hessian {
		places[g] = slices.Concat(span(0, t.commons), t.ownPlaces(g))
		products[g] = f.scaledRows(t, b.columns, roots, places[g])
	}
	var into, outOf []link
	var mixed []mpc.Vec
	n := total(heights)
	sums := make(mpc.Partial, triangle(n))
	for g, columns := range f.shortenAll(products, mpc.Fraction+rootBits-matrixBits) {
		first, height := r.rows, heights[g]
		own := transposed(columns.Slice(t.commons*height, columns.Len()), t.owns, height)
		kernel := f.lowerProduct(own, own, height)
		for i := range height {
			copy(sums[triangle(first+i)+first:], kernel[triangle(i):triangle(i+1)])
		}
		rows := r.reserve(t, height)
		mixed = append(mixed, transposed(columns.Slice(0, t.commons*height), t.commons, height))
		into, outOf = append(into, link{beside(height, mixed[g], own).Neg(), places[g], rows}), append(outOf, link{columns, rows, places[g]})
	}
	shared := mpc.Concat(mixed...)
	inverse := f.invert([]mpc.Vec{f.Shorten(sums.Plus(f.lowerProduct(shared, shared, n)), matrixBits)}, []int{n}, wanted)[0]
	r.then(into...)
	r.then(link{f.lessIdentity(inverse, n), span(len(t.list), n), span(len(t.list), n)})
	r.then(outOf...)
	return r
}

// resolve returns each resolvent times its run of x, with matrixBits further places. The last stages share the caller's round.
func (f *fit) resolve(resolvents []resolvent, x []mpc.Vec) (out mpc.Partial) {
	vectors, depth := make([]mpc.Vec, len(x)), 0
	for k, r := range resolvents {
		vectors[k], depth = mpc.Concat(x[k], mpc.Zeros(r.rows)), max(depth, len(r.stages))
	}
	stages := make([]stage, len(x))
	for left := depth; ; left-- {
		for k, r := range resolvents {
			if left <= len(r.stages) {
				stages[k] = r.stages[len(r.stages)-left]
			}
		}
		sums := f.applyStages(stages, vectors)
		if left > 1 {
			for k, change := range f.shortenAll(sums, matrixBits) {
				vectors[k].AddAt(stages[k].changed, change)
			}
			continue
		}
		for k, vector := range vectors {
			own := vector.Slice(0, x[k].Len()).Partial().Times(mpc.Power(matrixBits))
			for i, place := range stages[k].changed {
				own[place] = own[place].Add(sums[k][i])
			}
			out = append(out, own...)
		}
		return out
	}
}

// applyStages returns what each stage adds to its vector.
func (f *fit) applyStages(stages []stage, vectors []mpc.Vec) []mpc.Partial {
	var links []link
	var inputs []mpc.Vec
	for k, s := range stages {
		for _, l := range s.links {
			links, inputs = append(links, l), append(inputs, vectors[k].At(l.from))
		}
	}
	products := f.multiply(inputs, func(k int) (mpc.Vec, int) { return links[k].matrix, len(links[k].to) })
	sums := make([]mpc.Partial, len(stages))
	for k, s := range stages {
		sums[k] = make(mpc.Partial, len(s.changed))
		for _, l := range s.links {
			for i, place := range l.to {
				sums[k][place] = sums[k][place].Add(products[i])
			}
			products = products[len(l.to):]
		}
	}
	return sums
}
