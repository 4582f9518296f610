package wire

import (
	"bufio"
	"context"
	"net"
	"slices"
	"sync"
	"time"
)

// A backlog keeps the frames that have been written until the peer confirms them.
type backlog struct {
	mu sync.Mutex
	// first is the number of the first packet.
	first   uint32
	packets []packet
	// delivered says that the goodbye has been confirmed.
	delivered bool
}

func (b *backlog) add(p packet) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.packets = append(b.packets, p)
}

func (b *backlog) unconfirmed() (first uint32, packets []packet) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.first, slices.Clone(b.packets)
}

// confirm forgets the frames before a number.
func (b *backlog) confirm(count uint32) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	fresh := count - b.first
	if uint64(fresh) > uint64(len(b.packets)) {
		return errMalformed
	}
	b.delivered = b.delivered || fresh > 0 && b.packets[fresh-1].last
	clear(b.packets[:fresh])
	b.first, b.packets = count, b.packets[fresh:]
	return nil
}

// write blames nobody for a failed write: the reader may yet find the peer's own account.
func (l *link) write(ctx context.Context, conn net.Conn) {
	out := bufio.NewWriterSize(conn, bufferSize)
	ticker := time.NewTicker(Heartbeat(l.mesh.deadline))
	defer ticker.Stop()
	first, again := l.sent.unconfirmed()
	writeFrame(out, header{kind: kindResume, count: first}, nil)
	var confirmed uint32
	for beat := true; l.mesh.ctx.Err() == nil; {
		over := ctx.Err() != nil
		owed := l.owed.Swap(false)
		if count := l.received.Load(); beat || owed && count != confirmed {
			writeFrame(out, header{kind: kindHeartbeat, count: count}, nil)
			beat, confirmed = false, count
		}
		if !over && l.writeNext(out, &again) {
			continue
		}
		if out.Flush() != nil || over && l.mesh.ctx.Err() == nil {
			return
		}
		select {
		case <-l.outbox.filled:
		case <-ticker.C:
			beat = true
		case <-ctx.Done():
		}
	}
	writeFrame(out, header{kind: kindFault}, l.lastWords())
	_ = out.Flush()
}

// writeNext writes a frame that must be sent again or else a new one, and reports whether there was either.
func (l *link) writeNext(out *bufio.Writer, again *[]packet) bool {
	if len(*again) > 0 {
		writePacket(out, (*again)[0])
		(*again)[0] = packet{}
		*again = (*again)[1:]
		return true
	}
	p, ok := l.outbox.pop()
	if ok {
		l.sent.add(p)
		writePacket(out, p)
	}
	return ok
}
