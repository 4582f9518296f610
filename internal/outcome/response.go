package outcome

import (
	"math"
	"slices"

	"example.com/riata/internal/family"
	"example.com/riata/internal/score"
)

// A Response is one outcome in rows that are ordered by group. A row that takes no part has weight 0 and
// outcome 0.
type Response struct {
	score.Outcome
	Family *Family
	Name   string
	// Labels names the non-event and the event, or the classes. Censored lists the labels that make up the
	// non-event, where a status has several causes.
	Labels, Censored []string
	Ties             family.Ties
	// Strata holds each row's stratum, and may be nil. Joint says that some stratum has rows of several groups.
	Strata []int32
	Joint  bool
}

// Loss returns the mean loss under weights that sum to 1.
func (r *Response) Loss(weights []float64) family.Loss { return r.Family.Loss(r, weights) }

// Class is the index of row i's label: 1 if it is an event, and otherwise 0, unless the family has classes.
func (r *Response) Class(i int) int {
	if r.Family.HasClasses() {
		return int(r.Y[i])
	}
	if r.Event == nil {
		return 0
	}
	return int(r.Event[i])
}

// HoldOut returns the weights of the rows outside a fold, and the rows in it.
func (r *Response) HoldOut(foldOf []int32, fold int) ([]float64, score.HeldOut) {
	weights, held := slices.Clone(r.Weights), make(score.HeldOut, len(r.Starts)-1)
	var rows []int
	for g := range held {
		first := len(rows)
		for i := r.Starts[g]; i < r.Starts[g+1]; i++ {
			if int(foldOf[i]) == fold {
				weights[i], rows = 0, append(rows, i)
			}
		}
		held[g] = rows[first:]
	}
	return weights, held
}

// Bound returns the bound that the weighted rows from lo to hi are all at, or nil, and then counts them.
func (r *Response) Bound(weights []float64, lo, hi int) (bound *Bound, rows int) {
	values := r.Y
	if r.Family.Survival {
		values = r.Event
	}
	for i := lo; i < hi; i++ {
		if weights[i] == 0 {
			continue
		}
		if rows == 0 {
			bound = r.Family.BoundAt(values[i])
		}
		if bound == nil || values[i] != bound.Value {
			return nil, 0
		}
		rows++
	}
	return bound, rows
}

// Flat reports whether the weighted rows are all of one kind, so that no finite fit to them exists. It
// then returns a linear predictor to use instead: that of the same rows and half a row of another kind.
func (r *Response) Flat(weights []float64) (eta float64, flat bool) {
	return r.flat(weights, 0, len(weights))
}

func (r *Response) flat(weights []float64, lo, hi int) (eta float64, flat bool) {
	bound, rows := r.Bound(weights, lo, hi)
	if bound == nil {
		return 0, false
	}
	eta = math.Copysign(math.Log(2*float64(rows)), r.Family.Link(bound.Value))
	for i := lo; i < hi && r.Offset != nil; i++ {
		if weights[i] > 0 {
			eta -= r.Offset[i] / float64(rows)
		}
	}
	return eta, true
}
