package mpc

import (
	"bytes"
	"fmt"
	"unsafe"
)

// chunkBytes keeps each message well inside a link's size limit.
const chunkBytes = 32 << 20

// post carries one party's messages, and holds its first failure.
type post struct {
	link Link
	self int
	err  error
	// yield hands over to the next task of Together, and is nil outside it.
	yield func()
}

func (p *post) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// Blame stops the job on account of a party whose message made no sense.
func (p *post) Blame(party int, reason string) {
	if p.err == nil {
		p.err = p.link.Blame(party, reason)
	}
}

// sendMessage stays silent after a failure, when the masks can no longer be trusted to be in step.
func (p *post) sendMessage(to int, message []byte) {
	if p.err == nil {
		p.err = p.link.Send(to, message)
	}
}

func (p *post) receiveMessage(from int) (message []byte) {
	if p.err == nil {
		message, p.err = p.link.Receive(from)
	}
	return message
}

// An element travels in its memory layout, which is little-endian on every supported processor.
type element interface{ Word | uint64 | int32 | byte }

func asBytes[T element](values []T) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(one)))
}

// give sends values that the caller will not change again.
func give[T element](p *post, to int, values []T) {
	for raw := asBytes(values); len(raw) > 0; raw = raw[min(len(raw), chunkBytes):] {
		p.sendMessage(to, raw[:min(len(raw), chunkBytes)])
	}
}

func send[T element](p *post, to int, values []T) { give(p, to, bytes.Clone(asBytes(values))) }

func receive[T element](p *post, from, n int) []T {
	values := make([]T, n)
	for raw := asBytes(values); len(raw) > 0 && p.err == nil; raw = raw[min(len(raw), chunkBytes):] {
		message := p.receiveMessage(from)
		if want := min(len(raw), chunkBytes); len(message) != want {
			p.Blame(from, fmt.Sprintf("sent a malformed message, of %d bytes in place of %d", len(message), want))
		}
		copy(raw, message)
	}
	return values
}
