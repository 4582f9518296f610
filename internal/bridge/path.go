package bridge

import (
	"context"
	"fmt"
	"math"
	"sort"

	"example.com/riata"
	"example.com/riata/internal/bridge/message"
	"example.com/riata/internal/coef"
	"example.com/riata/internal/parallel"
)

// flatPath is a riata.Path whose coefficients are one compressed matrix, which scipy and Matrix
// take as it is. Solution i has the entries Starts[i]:Starts[i+1], and feature j of block b has
// the index b*Features+j, where block 0 is the common part. The blocks of each class follow those of the one before.
//
// The packages store it as it is, so its names are fixed. Its version is that of its State.
type flatPath[State, Floats, Indices any] struct {
	State    State    `json:"state"`
	Warnings []string `json:"warnings"`
	Features int      `json:"features"`
	Blocks   int      `json:"blocks"`
	// Classes is 0 unless the outcome is multinomial. Solutions has no coefficients but the common intercepts, and
	// those of classes are in ClassIntercepts.
	Classes         int              `json:"classes"`
	ClassIntercepts Floats           `json:"class_intercepts"`
	Solutions       []storedSolution `json:"solutions"`
	GroupIntercepts Floats           `json:"group_intercepts"`
	Starts          []int            `json:"starts"`
	Index           Indices          `json:"index"`
	Value           Floats           `json:"value"`
}

type (
	sentPath     = flatPath[message.Plan, message.Deferred[float64], message.Deferred[int32]]
	returnedPath = flatPath[state, message.InPlace[float64], message.InPlace[int32]]
)

func fitPath(ctx context.Context, p *struct {
	problem
	// AsGiven puts the solutions in the order of the caller's lambdas.
	AsGiven bool
}) (*sentPath, error) {
	d, o, err := p.prepare()
	if err != nil {
		return nil, err
	}
	path, err := riata.FitPath(ctx, d, o)
	if err != nil {
		return nil, err
	}
	if p.AsGiven && len(o.Lambdas) > 1 {
		solved := path.Solutions
		path.Solutions = make([]riata.Solution, len(solved))
		for k, lambda := range o.Lambdas {
			path.Solutions[k] = solved[sort.Search(len(solved), func(i int) bool { return solved[i].Lambda <= lambda })]
		}
	}
	path.Base.Marks = p.Options.marks()
	return flatten(path, o.Threads)
}

// fewEntries is the size under which waking another thread costs more than it saves.
const fewEntries = 1 << 16

func flatten(path *riata.Path, threads int) (*sentPath, error) {
	base, solutions := &path.Base, path.Solutions
	packed, err := pack(base)
	if err != nil {
		return nil, err
	}
	flat := &sentPath{
		State: packed, Warnings: warnings(base.Notes), Features: base.Encoding.Width(), Blocks: 1, Classes: classCount(base),
		Solutions: make([]storedSolution, len(solutions)), Starts: make([]int, len(solutions)+1),
	}
	if base.Roles.Group != "" {
		flat.Blocks += len(base.Groups)
	}
	eachBlock := func(i int, visit func(block int, e riata.Effects)) {
		for k, c := range predictors(&solutions[i]) {
			visit(k*flat.Blocks, c.Common)
			for g, deviation := range c.Deviations {
				visit(k*flat.Blocks+g+1, deviation)
			}
		}
	}
	var classes []coef.Class
	for i, s := range solutions {
		flat.Starts[i+1] = flat.Starts[i]
		eachBlock(i, func(_ int, e riata.Effects) { flat.Starts[i+1] += len(e.Index) })
		classes = append(classes, predictors(&s)...)
		s.Common, s.Deviations, s.GroupIntercepts, s.Classes = riata.Effects{}, nil, nil, nil
		flat.Solutions[i] = storeSolution(s)
	}
	entries := flat.Starts[len(solutions)]
	if max(entries, max(1, flat.Classes)*flat.Blocks*flat.Features) > math.MaxInt32 {
		return nil, fmt.Errorf("a path of %d groups by %d features is too large for one sparse matrix; fit one lambda at a time",
			len(base.Groups), flat.Features)
	}
	if entries < fewEntries {
		threads = 1
	}
	// place visits every block with the position of its first entry.
	place := func(write func(at, block int, e riata.Effects)) {
		parallel.For(threads, len(solutions), func(_, i int) {
			at := flat.Starts[i]
			eachBlock(i, func(block int, e riata.Effects) {
				write(at, block, e)
				at += len(e.Index)
			})
		})
	}
	flat.Value = message.Deferred[float64]{Len: entries, Fill: func(out []float64) {
		place(func(at, _ int, e riata.Effects) { copy(out[at:], e.Value) })
	}}
	flat.Index = message.Deferred[int32]{Len: entries, Fill: func(out []int32) {
		place(func(at, block int, e riata.Effects) {
			for k, j := range e.Index {
				out[at+k] = int32(block*flat.Features) + j
			}
		})
	}}
	flat.GroupIntercepts = joined(len(base.Groups), len(classes), func(k int) []float64 { return classes[k].GroupIntercepts })
	flat.ClassIntercepts = joined(1, flat.Classes*len(solutions), func(k int) []float64 { return []float64{classes[k].Intercept} })
	return flat, nil
}

// joined lays n rows of one width end to end.
func joined(width, n int, row func(int) []float64) message.Deferred[float64] {
	return message.Deferred[float64]{Len: n * width, Fill: func(out []float64) {
		for i := range n {
			copy(out[i*width:], row(i))
		}
	}}
}

// modelAt puts the path's i-th solution into its base model.
func modelAt(flat *returnedPath, base *riata.Model, i int) (*riata.Model, error) {
	n, groups, features := len(flat.Solutions), len(base.Groups), base.Encoding.Width()
	if i < 0 || i >= n {
		return nil, fmt.Errorf("the path has %d lambdas, and no solution %d", n, i)
	}
	classes := make([]coef.Class, max(1, classCount(base)))
	if len(flat.Starts) != n+1 || len(flat.GroupIntercepts) != n*len(classes)*groups || len(flat.ClassIntercepts) != n*classCount(base) ||
		flat.Starts[i] < 0 || flat.Starts[i+1] > min(len(flat.Index), len(flat.Value)) || flat.Blocks < 1 || flat.Blocks > 1+groups {
		return nil, errDamagedState
	}
	for k := range classes {
		classes[k] = emptyClass(groups)
		copy(classes[k].GroupIntercepts, flat.GroupIntercepts[(i*len(classes)+k)*groups:])
	}
	for k := flat.Starts[i]; k < flat.Starts[i+1]; k++ {
		index := int(flat.Index[k])
		if index < 0 || index >= len(classes)*flat.Blocks*features {
			return nil, errDamagedState
		}
		c, block := &classes[index/features/flat.Blocks], index/features%flat.Blocks
		e := &c.Common
		if block > 0 {
			e = &c.Deviations[block-1]
		}
		e.Index, e.Value = append(e.Index, int32(index%features)), append(e.Value, flat.Value[k])
	}
	s := flat.Solutions[i].solution()
	if classCount(base) == 0 {
		classes[0].Intercept = s.Intercept
		setOwnClass(&s, classes[0])
	} else {
		for k := range classes {
			classes[k].Intercept = flat.ClassIntercepts[i*len(classes)+k]
		}
		s.Classes = classes
		setOwnClass(&s, emptyClass(groups))
	}
	m := (&riata.Path{Base: *base, Solutions: []riata.Solution{s}}).Model(0)
	if !isSolved(m) {
		return nil, errDamagedState
	}
	return m, nil
}

// pick returns one model of a path.
func pick(_ context.Context, s *source) (*fitted, error) {
	m, err := s.model()
	if err != nil {
		return nil, err
	}
	return newFitted(m)
}
