// Package memory is the backend whose rows are at hand. It fits from the rows themselves or, where that
// is faster, from their moments.
package memory

import (
	"context"
	"fmt"
	"sync"

	"example.com/riata/internal/data"
	"example.com/riata/internal/engine"
	"example.com/riata/internal/model"
	"example.com/riata/internal/parallel"
	"example.com/riata/internal/spec"
)

// Prepare returns the job of data that have one outcome. With folds, it can cross-validate.
func Prepare(ctx context.Context, d *data.Data, o spec.Options, folds bool) (*Job, error) {
	if err := spec.CheckSole(d, o); err != nil {
		return nil, err
	}
	d, err := asFitted(d, o)
	if err != nil {
		return nil, err
	}
	return NewLayout(d, o.Threads).Job(ctx, 0, o, folds)
}

// asFitted returns the data with any curves, and with a frequency table of labels expanded.
func asFitted(d *data.Data, o spec.Options) (*data.Data, error) {
	if f := o.Family.For(d.Roles).Family(); f.Labelled || f.HasClasses() {
		d = d.Expanded()
	}
	return d.WithCurves(o.Smooth)
}

// Fit returns the model of data that have one outcome.
func Fit(ctx context.Context, d *data.Data, o spec.Options) (*model.Model, error) {
	j, err := Prepare(ctx, d, o, spec.CrossValidates(o))
	if err != nil {
		return nil, err
	}
	return j.fit(ctx)
}

// FitEach fits each of the data's outcomes, and passes the models to emit in order.
func FitEach(ctx context.Context, d *data.Data, o spec.Options, emit func(k int, m *model.Model) error) error {
	if err := o.Validate(); err != nil {
		return err
	}
	d, err := asFitted(d, o)
	if err != nil {
		return err
	}
	l := NewLayout(d, o.Threads)
	for k := range d.Outcomes { // a fault in the last outcome should not wait for the others to be fitted
		if _, err := l.Response(k, o); err != nil {
			return err
		}
	}
	// With outcomes enough, each has a thread to itself, and none waits for the others between the rounds of its search.
	width := parallel.Threads(o.Threads)
	if len(d.Outcomes) < sideBySide*width {
		width = 1
	}
	var preparing sync.Mutex // jobs share the layout's latest views
	fit := func(ctx context.Context, k int) (*model.Model, error) {
		own := o
		own.Progress = engine.AsPart(o.Progress, k, len(d.Outcomes))
		if width > 1 {
			own.Threads, own.Progress = 1, nil
		}
		preparing.Lock()
		j, err := l.Job(ctx, k, own, spec.CrossValidates(o))
		preparing.Unlock()
		if err != nil {
			return nil, err
		}
		m, err := j.fit(ctx)
		if err != nil && len(d.Outcomes) > 1 {
			err = fmt.Errorf("outcome %q: %w", d.Outcomes[k].Name, err)
		}
		return m, err
	}
	return parallel.InOrder(ctx, width, len(d.Outcomes), fit, func(k int, m *model.Model) error {
		if width > 1 && o.Progress != nil {
			o.Progress(spec.Progress{Stage: m.Outcome, Done: k + 1, Total: len(d.Outcomes)})
		}
		return emit(k, m)
	})
}

// sideBySide is the least number of outcomes for each thread at which the last one's wait for the others is short.
const sideBySide = 4

// Arrange reorders the data's features by group, in place, where that spares fits with these options a copy.
func Arrange(d *data.Data, o spec.Options) {
	if d.Dense == nil || o.Validate() != nil {
		return
	}
	l := NewLayout(d, o.Threads)
	if o.Blend || !l.worthReducing(o.WithDefaults(), spec.CrossValidates(o)) {
		d.Reorder(l.Order, o.Threads)
	}
}
