package bridge

import (
	"context"
	"fmt"
	"math"
	"sort"

	"example.com/riata"
	"example.com/riata/internal/bridge/message"
	"example.com/riata/internal/parallel"
)

// flatPath is a riata.Path whose coefficients are one compressed matrix, which scipy and Matrix
// take as it is. Solution i has the entries Starts[i]:Starts[i+1], and feature j of block b has
// the index b*Features+j, where block 0 is the common part.
//
// The packages store it as it is, so its names are fixed. Its version is that of its State.
type flatPath[State, Floats, Indices any] struct {
	State    State    `json:"state"`
	Warnings []string `json:"warnings"`
	Features int      `json:"features"`
	Blocks   int      `json:"blocks"`
	// Solutions has no coefficients but the common intercepts.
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
		State: packed, Warnings: warnings(base.Notes), Features: base.Encoding.Width(), Blocks: 1,
		Solutions: make([]storedSolution, len(solutions)), Starts: make([]int, len(solutions)+1),
	}
	if base.Roles.Group != "" {
		flat.Blocks += len(base.Groups)
	}
	eachBlock := func(i int, visit func(block int, e riata.Effects)) {
		visit(0, solutions[i].Common)
		for g, deviation := range solutions[i].Deviations {
			visit(g+1, deviation)
		}
	}
	for i := range solutions {
		flat.Starts[i+1] = flat.Starts[i]
		eachBlock(i, func(_ int, e riata.Effects) { flat.Starts[i+1] += len(e.Index) })
		s := solutions[i]
		s.Common, s.Deviations, s.GroupIntercepts = riata.Effects{}, nil, nil
		flat.Solutions[i] = storeSolution(s)
	}
	entries := flat.Starts[len(solutions)]
	if max(entries, flat.Blocks*flat.Features) > math.MaxInt32 {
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
	flat.GroupIntercepts = joined(len(base.Groups), len(solutions), func(i int) []float64 { return solutions[i].GroupIntercepts })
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
	if len(flat.Starts) != n+1 || len(flat.GroupIntercepts) != n*groups ||
		flat.Starts[i] < 0 || flat.Starts[i+1] > min(len(flat.Index), len(flat.Value)) {
		return nil, errDamagedState
	}
	s := flat.Solutions[i].solution()
	s.GroupIntercepts = flat.GroupIntercepts[i*groups:][:groups]
	blocks := make([]riata.Effects, 1+groups)
	for k := flat.Starts[i]; k < flat.Starts[i+1]; k++ {
		index := int(flat.Index[k])
		if index < 0 || index >= len(blocks)*features {
			return nil, errDamagedState
		}
		e := &blocks[index/features]
		e.Index, e.Value = append(e.Index, int32(index%features)), append(e.Value, flat.Value[k])
	}
	s.Common, s.Deviations = blocks[0], blocks[1:]
	if !fits(&s, features) {
		return nil, errDamagedState
	}
	return (&riata.Path{Base: *base, Solutions: []riata.Solution{s}}).Model(0), nil
}

// pick returns one model of a path.
func pick(_ context.Context, s *source) (*fitted, error) {
	m, err := s.model()
	if err != nil {
		return nil, err
	}
	return newFitted(m)
}
