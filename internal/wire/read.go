package wire

import (
	"bufio"
	"context"
	"io"
	"math"
	"net"
	"sync/atomic"
	"time"
)

// confirmEvery is how many bytes may arrive before the peer is told, and so about how many it keeps beyond those in flight.
const confirmEvery = 1 << 20

// A receipt is what a link has read, over all its connections. The writer uses only the atomic fields.
type receipt struct {
	// received counts the numbered frames, and owed asks the writer to confirm them.
	received atomic.Uint32
	owed     atomic.Bool

	unconfirmed int
	// partial holds the chunks so far of a message, and has the capacity for all of it.
	partial  []byte
	peerLeft bool
	heard    time.Time
}

// read returns nil once each end's goodbye has reached the other.
func (l *link) read(ctx context.Context, conn net.Conn) error {
	in := bufio.NewReaderSize(watchedConn{conn, l}, bufferSize)
	var repeats uint32
	for !l.peerLeft || !l.sent.delivered {
		if !l.awaitRoom(ctx) {
			return ctx.Err()
		}
		head, err := readHeader(in)
		switch {
		case err != nil:
		case head.kind == kindFault:
			err = readFault(in, head)
		case head.kind == kindHeartbeat:
			err = l.sent.confirm(head.count)
		case head.kind == kindResume:
			repeats = l.received.Load() - head.count
			if repeats > math.MaxInt32 { // it would skip frames
				err = errMalformed
			}
		case repeats > 0:
			repeats--
			_, err = in.Discard(min(head.size, chunkSize))
		case head.kind == kindGoodbye:
			l.peerLeft = true
			l.inbox.put(packet{last: true})
			l.count(confirmEvery)
		default:
			err = l.readChunk(in, head)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *link) readChunk(in io.Reader, head header) error {
	if l.partial == nil {
		l.partial = make([]byte, 0, head.size)
	}
	if head.size != cap(l.partial)-len(l.partial) {
		return errMalformed
	}
	start, size := len(l.partial), min(head.size, chunkSize)
	if _, err := io.ReadFull(in, l.partial[start:start+size]); err != nil {
		return err
	}
	l.partial = l.partial[:start+size]
	l.count(size + packetOverhead)
	if size < head.size {
		return nil
	}
	l.inbox.put(packet{data: l.partial, round: head.count})
	l.partial = nil
	return nil
}

// count notes a numbered frame.
func (l *link) count(bytes int) {
	l.received.Add(1)
	l.unconfirmed += bytes
	if l.unconfirmed >= confirmEvery {
		l.unconfirmed = 0
		l.owed.Store(true)
		signal(l.outbox.filled)
	}
}

// awaitRoom holds the reader back while the inbox is full, which bounds what a peer can make us store.
// It reports whether to read on.
func (l *link) awaitRoom(ctx context.Context) bool {
	for l.inbox.size() > MaxMessage {
		select {
		case <-l.inbox.drained:
		case <-l.closing:
			l.inbox.pop() // nobody will read it now
		case <-ctx.Done():
		}
		l.heard = time.Now()
		if ctx.Err() != nil {
			return false
		}
	}
	return true
}

// A watchedConn gives up on a silent connection while there is time to make another.
type watchedConn struct {
	conn net.Conn
	link *link
}

func (w watchedConn) Read(b []byte) (int, error) {
	l := w.link
	wait := min(Patience(l.mesh.deadline), l.mesh.deadline-time.Since(l.heard))
	_ = w.conn.SetReadDeadline(time.Now().Add(wait))
	n, err := w.conn.Read(b)
	if n > 0 {
		l.heard = time.Now()
	}
	return n, err
}
