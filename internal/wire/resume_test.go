package wire

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// A cable joins south, which calls, to north. Each of its connections carries a limited number of bytes each way.
type cable struct {
	north, south *Mesh
	calls        atomic.Int32
	// lasts gives the bytes that a connection carries. After that it is closed or, if silent, swallows all that it is sent.
	lasts  func() int64
	silent bool
	// fail, if set, may fail a call.
	fail func() error
}

func (c *cable) connect(ctx context.Context) []*Mesh {
	c.north, c.south = NewMesh(ctx, 0, trio[:2], time.Minute), NewMesh(ctx, 1, trio[:2], time.Minute)
	c.south.Call(0, nil, func(context.Context) (net.Conn, error) {
		if c.calls.Add(1) > 1 && c.fail != nil {
			if err := c.fail(); err != nil {
				return nil, err
			}
		}
		near, nearEnd := net.Pipe()
		far, farEnd := net.Pipe()
		go c.carry(nearEnd, farEnd, c.lasts())
		go c.carry(farEnd, nearEnd, c.lasts())
		go c.north.Attach(1, far)
		return near, nil
	})
	return []*Mesh{c.north, c.south}
}

func (c *cable) carry(from, to net.Conn, bytes int64) {
	if _, err := io.CopyN(to, from, bytes); err == nil && c.silent {
		_, _ = io.Copy(io.Discard, from)
		return
	}
	from.Close()
	to.Close()
}

func TestMessagesOutlastTheirConnections(t *testing.T) {
	for seed := range uint64(60) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			// Most runs are cut among small frames, goodbyes included, and some within the chunks of large messages.
			scale := int64(40)
			if seed%10 < 2 {
				scale = 2 * chunkSize
			}
			messages := make([][]byte, 20)
			for i := range messages {
				messages[i] = make([]byte, random.Int64N(scale))
				_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(messages[i])
			}
			c := &cable{silent: seed%2 == 1, lasts: func() int64 { return 2*headerSize + random.Int64N(8*scale) }}
			errs := everyone(c.connect(t.Context()), func(self int, m *Mesh) {
				for i, message := range messages {
					_ = m.Send(1-self, message)
					if got, err := m.Receive(1 - self); err != nil || !bytes.Equal(got, message) {
						t.Errorf("seed %d: message %d came as %d bytes of %d, with the error %v", seed, i, len(got), len(message), err)
						return
					}
				}
				if got := m.Stats(); got.Bytes != int64(len(bytes.Join(messages, nil))) || got.Rounds != len(messages) {
					t.Errorf("seed %d: repeats were counted in %+v", seed, got)
				}
			})
			time.Sleep(2 * linger) // a call that came too late is still being turned away
			if err := errors.Join(errs...); err != nil || c.calls.Load() < 2 {
				t.Errorf("seed %d: ended after %d calls with %v", seed, c.calls.Load(), err)
			}
		})
	}
}

func TestAnOutageIsBorneUntilTheDeadline(t *testing.T) {
	for _, c := range []struct {
		outage time.Duration
		err    error
		want   string
	}{
		{58 * time.Second, Transient(errors.New("cannot be reached")), ""},
		{62 * time.Second, Transient(errors.New("cannot be reached")), "north went away: its connection was lost, and did not come back within 1m0s"},
		{time.Second, errors.New("refused"), "north went away: its connection was lost, and it then refused"},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			line := &cable{}
			line.lasts = func() int64 { return 100 * int64(line.calls.Load()*line.calls.Load()) }
			line.fail = func() error {
				if time.Since(start) < c.outage {
					return c.err
				}
				return nil
			}
			errs := everyone(line.connect(t.Context()), func(self int, m *Mesh) {
				_ = m.Send(1-self, make([]byte, 200))
				_, _ = m.Receive(1 - self)
			})
			if err := errs[1]; (err == nil) != (c.want == "") || err != nil && !strings.HasPrefix(err.Error(), c.want) {
				t.Errorf("after an outage of %v: got %v, want %q", c.outage, err, c.want)
			}
		})
	}
}

func TestASenderKeepsLittleOfWhatHasArrived(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		everyone(InMemory(t.Context(), trio[:2]), func(self int, m *Mesh) {
			if self == 1 {
				_, _ = m.Receive(0)
				return
			}
			_ = m.Send(1, make([]byte, 20*confirmEvery))
			time.Sleep(time.Millisecond) // until all else has blocked, and before any heartbeat
			if _, kept := m.links[1].sent.unconfirmed(); len(kept)*chunkSize > confirmEvery {
				t.Errorf("it keeps %d chunks", len(kept))
			}
		})
	})
}

func TestACallerThatHasStoppedReadingStillReconnects(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		line := &cable{lasts: func() int64 { return 30 * headerSize }}
		meshes := line.connect(t.Context())
		line.south.links[0].inbox.put(packet{data: make([]byte, MaxMessage)})
		errs := everyone(meshes, func(self int, m *Mesh) {
			if self == 1 {
				time.Sleep(5 * time.Minute) // it computes, with its inbox full
				_, _ = m.Receive(0)
			}
			_ = m.Send(1-self, nil)
			_, _ = m.Receive(1 - self)
		})
		time.Sleep(2 * linger)
		if err := errors.Join(errs...); err != nil {
			t.Error(err)
		}
	})
}
