package federate

import (
	"crypto/tls"
	"io"
	"net"
	"time"
)

// splice copies each connection to the other, until either has ended or has been silent for a deadline. It
// returns the count of bytes, and leaves both closed.
func splice(a, b *tls.Conn, deadline time.Duration) int64 {
	hangUp := func() {
		a.NetConn().Close()
		b.NetConn().Close()
	}
	defer hangUp()
	copied := make(chan int64)
	for from, to := range map[*tls.Conn]*tls.Conn{a: b, b: a} {
		go func() {
			n, _ := io.Copy(to, idleLimit{from, deadline})
			_ = to.CloseWrite() // a full close could discard the last bytes
			copied <- n
		}()
	}
	first := <-copied
	defer time.AfterFunc(deadline, hangUp).Stop()
	return first + <-copied
}

// idleLimit fails a read that waits for longer than a limit.
type idleLimit struct {
	conn  net.Conn
	limit time.Duration
}

func (l idleLimit) Read(b []byte) (int, error) {
	_ = l.conn.SetReadDeadline(time.Now().Add(l.limit))
	return l.conn.Read(b)
}
