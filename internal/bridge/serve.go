// Package bridge is what the Python and R packages talk to. Each starts `riata bridge` as a child
// and keeps it alive, since a Go runtime loaded into their own process would hang after a fork
// and swallow Ctrl-C.
//
// Requests and replies are messages in shared memory. The child's standard input and output carry
// only signals, made of int64 in the machine's byte order. One call is:
//
//	parent: reserve, bytes    child: ready, 0, the segment's size
//	parent: call, 0           child: working, 0, size, ten times a second; then ready, the reply's offset, size
//	parent: release, 0
//
// The request starts the segment. It is a record, named after the method. To interrupt a call, the
// parent ends the child, and starts another for the next.
package bridge

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"example.com/riata/internal/bridge/message"
)

// Protocol changes whenever a package of one version cannot talk to a program of another.
const Protocol = 3

// The signals.
const (
	reserve = iota + 1
	call
	release
	working
	ready
)

const (
	heartbeat = 100 * time.Millisecond
	// idleSpell is how long the child keeps its memory for the next call.
	idleSpell = time.Minute
)

type server struct {
	methods methods
	out     io.Writer
	idle    *time.Timer

	mu      sync.Mutex // keeps freeMemory out of a call
	segment segment
	inUse   bool
}

// serve answers calls until in ends. shared is the segment's file.
func serve(in io.Reader, out io.Writer, shared *os.File, summary Summarizer) error {
	s := &server{methods: newMethods(summary), out: out, segment: segment{file: shared}}
	s.idle = time.AfterFunc(idleSpell, s.freeMemory)
	defer s.idle.Stop()
	for {
		var signal [2]int64
		err := binary.Read(in, binary.NativeEndian, signal[:])
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := s.obey(signal[0], int(signal[1])); err != nil {
			return err
		}
	}
}

func (s *server) obey(signal int64, size int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch signal {
	case reserve:
		s.inUse = true
		if err := s.segment.reserve(size); err != nil {
			return err
		}
		return s.send(ready, 0)
	case call:
		return s.answer()
	case release:
		s.inUse = false
		s.idle.Reset(idleSpell)
		return nil
	}
	return fmt.Errorf("unknown signal %d", signal)
}

func (s *server) answer() error {
	request, rest, err := message.Parse(s.segment.bytes)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	stopBeating := s.beat(cancel)
	reply := s.methods.call(ctx, request)
	stopBeating()
	offset := len(s.segment.bytes) - len(rest)
	if err := s.segment.reserve(offset + reply.Size()); err != nil {
		return err
	}
	reply.Write(s.segment.bytes[offset:])
	return s.send(ready, offset)
}

// beat wakes the parent now and then, so that it can notice an interrupt with no more than a
// blocking read, on any system. If the parent is gone, it abandons the work.
func (s *server) beat(abandon func()) (stop func()) {
	var mu sync.Mutex
	var timer *time.Timer
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(heartbeat, func() {
		mu.Lock()
		defer mu.Unlock()
		if timer == nil {
			return
		}
		if s.send(working, 0) != nil {
			abandon()
		}
		timer.Reset(heartbeat)
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		timer.Stop()
		timer = nil
	}
}

func (s *server) send(signal int64, offset int) error {
	return binary.Write(s.out, binary.NativeEndian, []int64{signal, int64(offset), int64(len(s.segment.bytes))})
}

func (s *server) freeMemory() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.inUse {
		s.segment.empty()
		debug.FreeOSMemory()
	}
}
