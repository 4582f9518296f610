// Package parallel spreads independent tasks over threads.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Threads resolves a thread count, where 0 means every core.
func Threads(requested int) int {
	if requested > 0 {
		return requested
	}
	return runtime.GOMAXPROCS(0)
}

// For calls run once for each task in [0, tasks), on at most Threads(threads) goroutines, and
// returns when all are done. worker is below Threads(threads), and indexes scratch space.
func For(threads, tasks int, run func(worker, task int)) {
	workers := min(Threads(threads), tasks)
	if workers <= 1 {
		for task := range tasks {
			run(0, task)
		}
		return
	}
	var next atomic.Int64
	drain := func(worker int) {
		for task := int(next.Add(1)) - 1; task < tasks; task = int(next.Add(1)) - 1 {
			run(worker, task)
		}
	}
	var helpers sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		helpers.Go(func() { drain(worker) })
	}
	drain(0)
	helpers.Wait()
}

// Share runs tasks in parallel, and tells each how many threads it may use. It stops at the first error.
func Share(ctx context.Context, threads, tasks int, do func(ctx context.Context, task, threads int) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	share := func(first, count int) {
		For(threads, count, func(_, task int) {
			if ctx.Err() != nil {
				return
			}
			if err := do(ctx, first+task, max(1, Threads(threads)/count)); err != nil {
				cancel(err)
			}
		})
	}
	// A few tasks left over from whole rounds would leave threads idle at the end, so they go first, with several each.
	const fewRounds = 5
	odd := tasks % Threads(threads)
	if 2*odd > Threads(threads) || tasks > fewRounds*Threads(threads) {
		odd = 0
	}
	share(0, odd)
	share(odd, tasks-odd)
	return context.Cause(ctx)
}

// InOrder does tasks on so many threads, and passes their results to emit in order, on the caller's goroutine.
// It stops at the first error in that order, and returns once no task is running.
func InOrder[T any](ctx context.Context, threads, tasks int, do func(context.Context, int) (T, error), emit func(int, T) error) error {
	type result struct {
		value T
		err   error
	}
	if threads == 1 {
		for task := range tasks {
			value, err := do(ctx, task)
			if err == nil {
				err = emit(task, value)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make([]chan result, tasks)
	for task := range results {
		results[task] = make(chan result, 1)
	}
	running.Go(func() {
		For(threads, tasks, func(_, task int) {
			r := result{err: ctx.Err()}
			if r.err == nil {
				r.value, r.err = do(ctx, task)
			}
			results[task] <- r
		})
	})
	for task, next := range results {
		r := <-next
		if r.err == nil {
			r.err = emit(task, r.value)
		}
		if r.err != nil {
			return r.err
		}
	}
	return nil
}
