package wire

import (
	"context"
	"sync"
)

// packetOverhead charges each queued packet for its bookkeeping, so that empty ones count too.
const packetOverhead = 64

// packet is a message or a chunk of one or, with last set, the end of a link.
type packet struct {
	data  []byte
	round uint32
	// remaining counts a chunk's bytes and those of the chunks after it.
	remaining int
	last      bool
}

// queue holds packets in order, for one consumer at a time.
type queue struct {
	mu      sync.Mutex
	packets []packet
	bytes   int
	filled  chan struct{}
	drained chan struct{}
}

func newQueue() *queue {
	return &queue{filled: make(chan struct{}, 1), drained: make(chan struct{}, 1)}
}

func (q *queue) put(packets ...packet) {
	q.mu.Lock()
	q.packets = append(q.packets, packets...)
	for _, p := range packets {
		q.bytes += len(p.data) + packetOverhead
	}
	q.mu.Unlock()
	signal(q.filled)
}

// take waits for a packet, and gives up when ctx ends.
func (q *queue) take(ctx context.Context) (packet, bool) {
	for ctx.Err() == nil {
		p, ok := q.pop()
		if ok {
			return p, true
		}
		select {
		case <-q.filled:
		case <-ctx.Done():
		}
	}
	return packet{}, false
}

func (q *queue) pop() (packet, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.packets) == 0 {
		return packet{}, false
	}
	p := q.packets[0]
	q.packets[0] = packet{}
	q.packets = q.packets[1:]
	q.bytes -= len(p.data) + packetOverhead
	signal(q.drained)
	return p, true
}

func (q *queue) size() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.bytes
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
