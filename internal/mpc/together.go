package mpc

import (
	"errors"
	"iter"
)

// Together runs independent tasks so that they share their rounds, and so takes as many as the longest of them. The
// tasks take turns on this goroutine, each until it has sent a message and would wait for the answer. The turns are
// the same at every party, which keeps their messages and masks in step.
//
// A task may compute, and may call Together. It may not take an input, reorder rows or open a value, since parties
// that do not compute keep no turns.
func (p *Party) Together(tasks ...func()) {
	outer := p.yield
	var turns []func() (struct{}, bool)
	for _, task := range tasks {
		next, _ := iter.Pull(func(yield func(struct{}) bool) {
			var own func()
			own = func() {
				yield(struct{}{})
				p.yield = own
			}
			p.yield = own
			task()
		})
		turns = append(turns, next)
	}
	for {
		var waiting []func() (struct{}, bool)
		for _, turn := range turns {
			if _, paused := turn(); paused {
				waiting = append(waiting, turn)
			}
		}
		turns, p.yield = waiting, outer
		if len(turns) == 0 {
			return
		}
		p.pause()
	}
}

// Each runs task(0) to task(n-1) together.
func (p *Party) Each(n int, task func(k int)) {
	tasks := make([]func(), n)
	for k := range tasks {
		tasks[k] = func() { task(k) }
	}
	p.Together(tasks...)
}

// pause lets the other tasks of Together send, before this one waits.
func (p *post) pause() {
	if p.yield != nil {
		p.yield()
	}
}

var errNotAlone = errors.New("an input, a reordering or an opening shared its rounds with another task")

func (p *post) alone() {
	if p.yield != nil {
		p.fail(errNotAlone)
	}
}
